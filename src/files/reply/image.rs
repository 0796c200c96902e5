//! The reply to `read` of an image.

use std::path::Path;

use super::naming::Naming;
use crate::mask::Tally;
use crate::output::notes::FileNote;
use crate::output::{Draft, Excerpt, Extent, Image, Limits, Room};

pub struct ImageFile<'a> {
    pub image: Image,
    pub path: &'a Path,
    pub naming: &'a Naming,
    pub format: String,
    pub bytes: u64,
    /// The size of the image's `data`, if that was made anew.
    pub shown: Option<(u32, u32)>,
}

impl Excerpt for ImageFile<'_> {
    fn draft(&self, _: &Room, _: &Limits) -> Draft {
        const LONGEST_NAME: usize = 60;
        let name = self.naming.short(self.path, LONGEST_NAME);
        let footer = FileNote::Image {
            name: name.text,
            format: self.format.clone(),
            size: (self.image.width, self.image.height),
            bytes: self.bytes,
            shown: self.shown,
        };
        Draft {
            footer: Some(footer.into()),
            masked: Tally::of(&name.markers),
            extent: Extent {
                image: Some(self.image.clone()),
                total_bytes: Some(self.bytes),
                ..Extent::default()
            },
            ..Draft::default()
        }
    }
}
