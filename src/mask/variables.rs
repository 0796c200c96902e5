//! Which variables hold a secret, and which part of their value it is.

use serde::{Deserialize, Serialize};

use serde_json::Value;

use super::forms::url;
use super::marker::{Relation, is_label_byte};
use super::names::{self, Sign};
use super::paths::is_path;
use super::scan::{is_among, run_len, trailing_len};
use super::words::{self, SHORTEST_ALONE, SHORTEST_RANDOM};

/// A value that must not be shown.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    /// The variable that holds it.
    pub name: String,
    pub(super) value: Vec<u8>,
    /// Set if the value is too ordinary to be masked wherever it appears.
    pub(super) only: Option<Context>,
    pub(super) relation: Relation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Context {
    /// After this name and a separator.
    Name(String),
    /// Between these two parts of a URL.
    Url { before: String, after: String },
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Secret({})", self.name)
    }
}

impl Secret {
    /// The secrets in one variable. `is_named` says that the user asked for it to be masked.
    pub fn in_variable(name: &str, given: &[u8], is_named: bool) -> Vec<Self> {
        let value = given.trim_ascii();
        let mut found = Vec::new();
        for (password, context) in passwords_in(value) {
            found.push((password.to_vec(), context.clone(), Relation::Part));
            let decoded: Vec<_> = percent_encoding::percent_decode(password).collect();
            if decoded != password {
                found.push((decoded, context, Relation::Encoded));
            }
        }
        let is_url =
            !found.is_empty() && memchr::memmem::find(value, b"://").is_some() && !is_json(value);
        if (is_named || (!is_url && is_secret(name, value))) && !value.is_empty() {
            // A shell cannot expand a name with a dot or a dash.
            let is_expandable =
                name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            let relation =
                if value == given && is_expandable { Relation::Whole } else { Relation::Part };
            found.push((value.to_vec(), Context::Name(name.to_owned()), relation));
        }
        let label = || name.replace(|letter| !u8::try_from(letter).is_ok_and(is_label_byte), "_");
        let mut secrets = Vec::new();
        for (value, context, relation) in found {
            let only = is_ordinary(&value, is_named).then_some(context);
            secrets.push(Self { name: label(), value, only, relation });
        }
        if is_json(value) {
            let mut fields = Vec::new();
            add_secret_fields("", &serde_json::from_slice(value).unwrap_or_default(), &mut fields);
            secrets.extend(
                fields
                    .into_iter()
                    .map(|field| Self { name: label(), ..field.related(Relation::Part) }),
            );
        }
        secrets
    }

    /// The same secret, where its variable is no nearer to it than `relation` says.
    pub fn related(self, relation: Relation) -> Self {
        Self { relation: self.relation.max(relation), ..self }
    }

    /// Whether a value that was read from a file or a command only stands for a secret, or is a
    /// word that any project might use.
    pub fn is_stand_in(&self) -> bool {
        let is_word = self.only.is_some() && words::is_plain_word(&self.value);
        is_word || words::is_placeholder(&self.value) || super::forms::is_lookup(&self.value)
    }

    pub fn has_same_value(&self, other: &Self) -> bool {
        self.value == other.value
    }

    pub fn len(&self) -> usize {
        self.value.len()
    }
}

/// Whether `value` may well be printed for other reasons.
fn is_ordinary(value: &[u8], is_named: bool) -> bool {
    match value.len() {
        ..SHORTEST_RANDOM => true,
        SHORTEST_RANDOM..SHORTEST_ALONE => words::is_made_of_words(value),
        _ => !is_named && words::is_plain_word(value),
    }
}

fn is_json(value: &[u8]) -> bool {
    matches!(value, [b'{', .., b'}'] | [b'[', .., b']'])
}

/// Judges each string in `value` as if it were a variable with the name of its `field`.
fn add_secret_fields(field: &str, value: &Value, secrets: &mut Vec<Secret>) {
    match value {
        Value::String(text) => secrets.extend(Secret::in_variable(field, text.as_bytes(), false)),
        Value::Array(items) => {
            items.iter().for_each(|item| add_secret_fields(field, item, secrets))
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                // Composer and npm list tokens by host, under a field such as `github-oauth`.
                let is_host = name.contains('.') && value.is_string();
                add_secret_fields(if is_host { field } else { name }, value, secrets);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn is_secret(name: &str, value: &[u8]) -> bool {
    let Some(sign) = names::sign(name.as_bytes()) else { return false };
    let is_switch = is_among(value, "0 1 true false yes no on off none null nil undefined");
    let is_number = value.iter().all(u8::is_ascii_digit);
    let is_convincing = match sign {
        Sign::Password => true,
        Sign::Token => !is_number || value.len() > 6,
        Sign::Maybe => {
            !is_number
                && value.len() >= SHORTEST_ALONE
                && words::is_random(&value[words::public_prefix_len(value)..])
        }
    };
    is_convincing && !is_switch && !is_path(value)
}

/// The passwords in URLs and connection strings, such as `postgres://app:PASSWORD@db` and
/// `Host=db;Pwd=PASSWORD`.
fn passwords_in(value: &[u8]) -> Vec<(&[u8], Context)> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let mut passwords = Vec::new();
    for scheme_end in memchr::memmem::find_iter(value, "://") {
        let authority = &value[scheme_end + "://".len()..];
        if let Some(login) = url::Login::at_start_of(authority) {
            let before = format!("//{}", text(&authority[..login.secret.start]));
            let after = text(&authority[login.secret.end..login.host_end]);
            passwords.push((&authority[login.secret], Context::Url { before, after }));
        }
    }
    if let Some(login) = url::Login::without_scheme(value).filter(|_| passwords.is_empty()) {
        let before = text(&value[..login.secret.start]);
        let after = text(&value[login.secret.end..login.host_end]);
        passwords.push((&value[login.secret], Context::Url { before, after }));
    }
    for equals in memchr::memchr_iter(b'=', value) {
        let key = &value[equals - trailing_len(&value[..equals], is_label_byte)..equals];
        let rest = &value[equals + 1..];
        let password =
            &rest[..run_len(rest, |byte| !matches!(byte, b'&' | b';' | b' ' | b'\n' | b'"'))];
        let is_secret =
            is_among(key, "pwd") || names::sign(key).is_some_and(|sign| sign > Sign::Maybe);
        if is_secret
            && password.iter().any(u8::is_ascii_alphanumeric)
            && !is_path(password)
            && password[0] != b'$'
        {
            passwords.push((password, Context::Name(text(key))));
        }
    }
    passwords
}
