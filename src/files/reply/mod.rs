//! Formats the results of `read`, `grep` and `find` as excerpts, with their footers.

mod context;
mod coverage;
mod guesses;
mod image;
mod listing;
mod matches;
mod names;
mod naming;
mod page;
mod snippet;

pub use self::coverage::Coverage;
pub use self::guesses::Guesses;
pub use self::image::ImageFile;
pub use self::listing::{Listing, Paging};
pub use self::matches::Matches;
pub use self::names::Names;
pub use self::naming::{Naming, display_path};
pub use self::page::Page;
pub use self::snippet::{LINE_CHARS, Role, Snippet};
