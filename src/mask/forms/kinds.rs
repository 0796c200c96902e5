//! The kinds of secret that belong to no vendor.

use crate::mask::scan::run_len;
use crate::mask::words;

pub const PASSWORD: &str = "password";

pub const SECRET: &str = "secret";

pub const AUTHORIZATION: &str = "authorization";

/// The kinds that come from a secret's place and not from its form.
pub const GENERAL_KINDS: [&str; 3] = [PASSWORD, SECRET, AUTHORIZATION];

/// Whether `value` is a template, a variable or a call that stands for the secret, or is masked
/// already.
pub fn is_lookup(value: &[u8]) -> bool {
    let is_name = |text: &[u8]| {
        let name =
            &text[..run_len(text, |byte| byte.is_ascii_alphanumeric() || b"_.:".contains(&byte))];
        (!name.is_empty() && !words::is_random(name)).then_some(name.len())
    };
    let is_call =
        is_name(value).is_some_and(|len| len >= 3 && matches!(value.get(len), Some(b'(' | b'[')));
    let is_wrapped = matches!(
        value,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%' | b's']
    );
    let is_variable = matches!(value, [b'$' | b'@' | b'&' | b'*' | b'!', rest @ ..] if is_name(rest) == Some(rest.len()));
    let has_template = [&b"${"[..], b"$(", b"{{", b"#{", b"[masked:"]
        .iter()
        .any(|sign| memchr::memmem::find(value, sign).is_some());
    is_call || is_wrapped || is_variable || has_template
}
