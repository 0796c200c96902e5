//! The client's first line. It is one flat object, with the fields of the request itself, of the
//! settings that apply to it, and of the caller.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Reason};
use crate::options::{OPERATIONS, Op, OsText, Project, Settings, SpillConfig, read_field};

#[derive(Clone, Debug)]
pub struct Request {
    pub op: Op,
    pub caller: Caller,
    pub settings: Settings,
    /// The client will send `received` once it has passed a session's reply on.
    pub acknowledges: bool,
}

/// What a new process would have inherited from the client.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    pub cwd: Option<OsText>,
    pub env: Option<BTreeMap<String, OsText>>,
    pub umask: Option<u32>,
    /// Where a call about sessions comes from. Each project has its own names for them.
    pub project: Option<Project>,
    /// The call never means a session of another project.
    #[serde(default)]
    pub own_project_only: bool,
}

fn fields_of(value: &impl Serialize) -> Map<String, Value> {
    if let Ok(Value::Object(fields)) = serde_json::to_value(value) { fields } else { Map::new() }
}

#[derive(Debug, thiserror::Error)]
enum BadRequest {
    #[error("malformed request: {0}")]
    Json(#[from] serde_json::Error),
    #[error("malformed request: missing field `{0}`")]
    Missing(String),
    #[error("malformed request: unknown variant `{name}`, expected one of `{}`", known.join("`, `"))]
    UnknownOperation { name: String, known: Vec<&'static str> },
    #[error(
        "this daemon (tailcap {version}) serves protocol {VERSION}, not {0}; restart it with the \
         client's version",
        version = env!("CARGO_PKG_VERSION")
    )]
    OtherProtocol(u64),
}

impl Reason for BadRequest {}

impl Request {
    /// The request's own arguments, as they go onto the socket.
    fn argument_fields(&self) -> Map<String, Value> {
        let mut fields = fields_of(&self.op);
        let operation = self.op.operation();
        fields.retain(|name, _| operation.arguments().any(|it| it.name == name && it.is_on_socket));
        fields
    }

    /// Reads a request. One that has no `spill` field gets `own_spill`.
    pub fn parse(line: &[u8], own_spill: &SpillConfig) -> Result<Self, Failure> {
        let fields: Map<String, Value> = serde_json::from_slice(line).map_err(BadRequest::Json)?;
        // The version comes first, because a request of another version may not parse as one of
        // ours.
        let protocol: u64 = required(&fields, "protocol")?;
        if protocol != u64::from(VERSION) {
            return Err(BadRequest::OtherProtocol(protocol).into());
        }
        let op = parse_op(&fields)?;
        op.check()?;
        Ok(Self {
            settings: Settings::from_fields(&fields, op.operation().scope, own_spill)?,
            acknowledges: read_field(&fields, "acknowledges")?.unwrap_or(false),
            caller: Caller::deserialize(Value::Object(fields)).map_err(BadRequest::Json)?,
            op,
        })
    }
}

fn required<T: serde::de::DeserializeOwned>(
    fields: &Map<String, Value>,
    name: &str,
) -> Result<T, Failure> {
    read_field(fields, name)?.ok_or_else(|| BadRequest::Missing(name.to_owned()).into())
}

fn parse_op(fields: &Map<String, Value>) -> Result<Op, Failure> {
    let name: String = required(fields, "op")?;
    let operation =
        OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(|| {
            BadRequest::UnknownOperation {
                name,
                known: OPERATIONS.iter().map(|operation| operation.name).collect(),
            }
        })?;
    let mut arguments = Map::new();
    for argument in operation.arguments().filter(|argument| argument.is_on_socket) {
        let value = if argument.is_required {
            Some(required(fields, argument.name)?)
        } else {
            read_field(fields, argument.name)?
        };
        arguments.extend(value.map(|value| (argument.name.to_owned(), value)));
    }
    (operation.from_fields)(arguments.into()).map_err(|error| BadRequest::Json(error).into())
}

impl Serialize for Request {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let operation = self.op.operation();
        let mut fields = fields_of(
            &json!({ "protocol": VERSION, "op": operation.name, "acknowledges": self.acknowledges }),
        );
        fields.extend(self.settings.to_fields(operation.scope));
        fields.extend(self.argument_fields());
        // The caller's `cwd` overwrites the request's `cwd` argument. It is the same path, made
        // absolute.
        fields.extend(fields_of(&self.caller));
        fields.serialize(serializer)
    }
}

pub const VERSION: u32 = 1;
