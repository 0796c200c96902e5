//! Presets: named sets of defaults.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::suggestion;
use crate::text::{BadValue, expected};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    #[default]
    Classic,
    Agent,
}

impl Preset {
    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Agent => "agent",
        }
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Preset {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let name = text.trim().to_ascii_lowercase();
        let all = [Self::Classic, Self::Agent];
        let found = all.into_iter().find(|preset| preset.name() == name);
        found.ok_or_else(|| {
            expected(format!("classic or agent{}", suggestion(&name, all.map(Self::name))))
        })
    }
}
