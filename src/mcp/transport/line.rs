//! One line from the client: it becomes a message, or the errors that answer it.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode};
use serde_json::{Value, json};

use crate::config::formats::count_values;
use crate::text::{shorten, size};

/// Room for the longest command, even if JSON turns each of its bytes into six.
const LONGEST: usize = 8 << 20;

/// A parsed value takes about a hundred bytes, so the length alone does not bound memory.
const MOST_VALUES: usize = 100_000;

/// A message has one member that is not a plain value, so its id is near the start of the line or
/// near the end.
const END_BYTES: usize = 2048;

/// The most messages of a batch that are answered.
const MOST_IDS: usize = 1000;

const PLAIN_VALUE: &str = r#"(?:-?[\d.]+|"(?:[^"\\]|\\.)*")"#;

#[derive(Default)]
pub struct Line {
    /// Only its start, once the line is too long.
    bytes: Vec<u8>,
    end: Vec<u8>,
    is_too_long: bool,
    /// The id that has been answered, which may be null.
    answered: Option<Value>,
}

impl Line {
    pub fn push(&mut self, bytes: &[u8]) {
        self.end.extend_from_slice(&bytes[bytes.len().saturating_sub(END_BYTES)..]);
        self.end.drain(..self.end.len().saturating_sub(END_BYTES));
        if !self.is_too_long {
            self.bytes.extend_from_slice(bytes);
        }
        if self.bytes.len() > LONGEST {
            self.is_too_long = true;
            self.bytes = self.bytes[..END_BYTES].to_vec();
        }
    }

    /// Whether it is too long and has no answer yet.
    pub fn is_refusal_owed(&self) -> bool {
        self.is_too_long && self.answered.is_none()
    }

    pub fn has_id(&self) -> bool {
        self.id_at_start().is_some()
    }

    fn id_at_start(&self) -> Option<Value> {
        static ID: LazyLock<Option<Regex>> =
            LazyLock::new(|| after_plain_members(&format!(r#""id"\s*:\s*({PLAIN_VALUE})"#)));
        captured(ID.as_ref()?, &self.bytes)
    }

    fn id_at_end(&self) -> Option<Value> {
        static ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let members = format!(r#"(?:\s*,\s*"\w+"\s*:\s*{PLAIN_VALUE})*"#);
            Regex::new(&format!(r#"(?-u)[^\\]"id"\s*:\s*({PLAIN_VALUE}){members}\s*\}}\s*$"#)).ok()
        });
        captured(ID.as_ref()?, &self.end)
    }

    /// Whether the line answers a request. Answering that in turn could go on for ever.
    fn is_response(&self) -> bool {
        static OUTCOME: LazyLock<Option<Regex>> =
            LazyLock::new(|| after_plain_members(r#""(?:result|error)"\s*:"#));
        OUTCOME.as_ref().is_some_and(|outcome| outcome.is_match(&self.bytes))
    }

    pub fn refuse_as_too_long(&mut self) -> Vec<Value> {
        let limit = size::exact(LONGEST as u64);
        self.refuse(ErrorCode::INVALID_REQUEST, &format!("the line is over the limit of {limit}"))
    }

    /// Returns the message, or else the errors to send. There are none for a blank line, or for a
    /// response or a notification that cannot be read.
    pub fn finish(mut self) -> Result<ClientJsonRpcMessage, Vec<Value>> {
        if self.is_too_long {
            return Err(self.refuse_as_too_long());
        }
        let invalid = ErrorCode::INVALID_REQUEST;
        if count_values(&self.bytes) > MOST_VALUES {
            return Err(self
                .refuse(invalid, &format!("the line is over the limit of {MOST_VALUES} values")));
        }
        let text = self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes);
        if text.trim_ascii().is_empty() {
            return Err(Vec::new());
        }
        let value: Value = match serde_json::from_slice(text) {
            Ok(value) => value,
            Err(error) => {
                let problem = format!("the line is not valid JSON in UTF-8 ({})", explain(&error));
                return Err(self.refuse(ErrorCode::PARSE_ERROR, &problem));
            }
        };
        if let Some(batch) = value.as_array() {
            let problem = "a batch is not supported; send each message on its own line";
            let ids = batch.iter().filter_map(|message| message.get("id")).take(MOST_IDS);
            let errors: Vec<_> = ids.map(|id| error_for(id, invalid, problem)).collect();
            return Err(if errors.is_empty() { self.refuse(invalid, problem) } else { errors });
        }
        let has_method = value.get("method").is_some();
        let is_notification = value.get("id").is_none() && value["method"].is_string();
        match serde_json::from_value(value) {
            Ok(request @ ClientJsonRpcMessage::Request(_)) => Ok(request),
            Ok(notification @ ClientJsonRpcMessage::Notification(_)) if is_notification => Ok(notification),
            Ok(answer @ (ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)))
                if !has_method => Ok(answer),
            Ok(_) | Err(_) if is_notification => Err(Vec::new()),
            Ok(_) | Err(_) => Err(self.refuse(
                invalid,
                r#"a request is an object with "jsonrpc":"2.0", a string or whole number as "id", a string as "method" and an object as "params""#,
            )),
        }
    }

    fn refuse(&mut self, code: ErrorCode, problem: &str) -> Vec<Value> {
        let id = self.id_at_start().or_else(|| self.id_at_end()).unwrap_or_default();
        if self.is_response() || self.answered.replace(id.clone()).as_ref() == Some(&id) {
            return Vec::new();
        }
        vec![error_for(&id, code, problem)]
    }
}

/// Matches a line whose object has `member` after nothing but plain values, even if a comma is
/// missing.
fn after_plain_members(member: &str) -> Option<Regex> {
    Regex::new(&format!(r#"(?-u)^[^{{\[]*\{{(?:\s*"\w+"\s*:\s*{PLAIN_VALUE}\s*,?)*?\s*{member}"#))
        .ok()
}

fn captured(pattern: &Regex, text: &[u8]) -> Option<Value> {
    let id = pattern.captures(text)?.get(1).filter(|id| id.len() < END_BYTES)?;
    serde_json::from_slice(id.as_bytes()).ok()
}

fn error_for(id: &Value, code: ErrorCode, problem: &str) -> Value {
    let error = json!({ "code": code, "message": format!("Nothing was done: {problem}.") });
    json!({ "jsonrpc": "2.0", "id": id, "error": error })
}

fn explain(error: &serde_json::Error) -> String {
    // The parser's words for half a surrogate pair do not always say what is wrong.
    let words =
        error.to_string().replace("unexpected end of hex escape", "lone surrogate in hex escape");
    shorten(&words.replace("line 1 ", ""), 200)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_messages_own_id_is_answered_however_the_line_arrives() {
        for (text, ids) in [
            (r#"{"params":{"id":1,"text":"\"id\":2,}\\"},"id":3}"#, json!([3])),
            (r#"{"id" : "a\"b" "method":"#, json!(["a\"b"])),
            (r#"{"id":4 "method":"ping"}"#, json!([4])),
            (r#"[{"id":5},{"params":[{"id":6}]},{"id":"7"}]"#, json!([5, "7"])),
            (r#"{"id":{"id":8},"method":"id"}"#, json!([null])),
            (r#"]]}"id":9"#, json!([null])),
            (r#"{"id":10,"result":{"#, json!([])),
        ] {
            for size in [1, 3, text.len()] {
                let mut line = Line::default();
                for piece in text.as_bytes().chunks(size) {
                    line.push(piece);
                }
                let errors = line.finish().unwrap_err();
                assert_eq!(
                    Value::from_iter(errors.iter().map(|error| error["id"].clone())),
                    ids,
                    "{text}"
                );
            }
        }
    }
}
