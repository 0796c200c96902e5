//! The settings as the JSON fields that carry them to a daemon, a worker or a drainer.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{SETTINGS, Scope, Setting, Settings, SpillConfig, Transport};

fn own_fields(scope: Scope) -> impl Iterator<Item = &'static Setting> {
    SETTINGS.iter().filter(move |setting| {
        setting.transport == Transport::OwnField && setting.applies_to(scope)
    })
}

/// Reads one field of a message. A null counts as a missing field.
pub fn read_field<T: DeserializeOwned>(
    fields: &Map<String, Value>,
    name: &str,
) -> Result<Option<T>, MalformedField> {
    let value = fields.get(name).filter(|value| !value.is_null());
    value.map(T::deserialize).transpose().map_err(MalformedField::Type)
}

impl Settings {
    /// The fields for a call of this scope.
    pub fn to_fields(&self, scope: Scope) -> Map<String, Value> {
        let fixed = [
            ("limits", json!(self.limits)),
            ("spill", serde_json::to_value(&self.spill).unwrap_or_default()),
            ("state_status", json!(self.state_status)),
            ("notices", json!(self.notices)),
            ("live", json!(self.live)),
            ("rules", json!(self.own_rules)),
        ];
        let declared = own_fields(scope).map(|setting| (setting.name, (setting.to_json)(self)));
        fixed.into_iter().chain(declared).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// The reverse of [`Settings::to_fields`]. A missing field has its default, and `spill` has
    /// `own_spill`.
    pub fn from_fields(
        fields: &Map<String, Value>,
        scope: Scope,
        own_spill: &SpillConfig,
    ) -> Result<Self, MalformedField> {
        let mut settings = Self {
            limits: read_field(fields, "limits")?.unwrap_or_default(),
            spill: read_field(fields, "spill")?.unwrap_or_else(|| own_spill.clone()),
            state_status: read_field(fields, "state_status")?.unwrap_or(false),
            notices: read_field(fields, "notices")?.unwrap_or(false),
            live: read_field(fields, "live")?.unwrap_or(false),
            own_rules: read_field(fields, "rules")?.unwrap_or_default(),
            ..Self::default()
        };
        for setting in own_fields(scope) {
            let value = fields.get(setting.name).filter(|value| !value.is_null());
            if let Some((set, value)) = setting.set_from_json.zip(value) {
                set(&mut settings, value)
                    .map_err(|problem| MalformedField::Setting(setting.name, problem))?;
            }
        }
        Ok(settings)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum MalformedField {
    #[error("malformed request: {0}")]
    Type(serde_json::Error),
    #[error("bad {0}: {1}")]
    Setting(&'static str, serde_json::Error),
}
