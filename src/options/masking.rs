//! What the settings about masking mean for one call.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::Arc;

use super::Settings;
use crate::command::CommandLine;
use crate::mask::{self, Mask, Secret, Secrets};

impl Settings {
    /// What to mask for a call that has these variables. `None` if there is nothing to look for.
    pub fn secrets<T: AsRef<OsStr>>(
        &self,
        variables: impl IntoIterator<Item = (T, T)>,
    ) -> Option<Arc<Secrets>> {
        if self.mask == Mask::Off {
            return None;
        }
        self.secrets_with(self.secrets_among(variables))
    }

    /// Like [`Settings::secrets`], with the `values` that [`Settings::secrets_among`] found.
    pub fn secrets_with(&self, values: Vec<Secret>) -> Option<Arc<Secrets>> {
        self.secrets_viewing(values, Vec::new())
    }

    /// See [`Secrets::viewing`].
    pub fn secrets_viewing(
        &self,
        values: Vec<Secret>,
        lines: Vec<Vec<u8>>,
    ) -> Option<Arc<Secrets>> {
        let secrets = Secrets::new(self.mask, values, self.mask_pattern.clone()).viewing(lines);
        if self.mask != Mask::Off && !secrets.is_empty() { Some(Arc::new(secrets)) } else { None }
    }

    /// The secrets that these variables hold, in the order of their names.
    pub fn secrets_among<T: AsRef<OsStr>>(
        &self,
        variables: impl IntoIterator<Item = (T, T)>,
    ) -> Vec<Secret> {
        let mut secrets = Vec::new();
        for (name, value) in variables {
            let name = name.as_ref().to_string_lossy();
            let is_named = self.mask_env.iter().any(|named| *named == name);
            secrets.extend(Secret::in_variable(&name, value.as_ref().as_encoded_bytes(), is_named));
        }
        secrets.sort_by(|one, other| one.name.cmp(&other.name));
        secrets
    }

    /// While masking is on, refuses a command that could write a marker where the secret was. It
    /// may search for one.
    pub fn refuse_markers(&self, command: &CommandLine) -> Result<(), mask::Refusal> {
        let mut markers: Vec<_> =
            command.words().iter().flat_map(|word| mask::markers_in_command(word)).collect();
        if self.mask == Mask::Off || markers.is_empty() {
            return Ok(());
        }
        let mut searched = HashMap::<_, usize>::new();
        for marker in
            command.searched_texts().iter().flat_map(|text| mask::markers_in_command(text))
        {
            *searched.entry(marker).or_default() += 1;
        }
        markers.retain(|marker| match searched.get_mut(marker) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            Some(0) | None => true,
        });
        markers.first().map_or(Ok(()), |marker| Err(mask::Refusal(marker.to_string())))
    }
}
