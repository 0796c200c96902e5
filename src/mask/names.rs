//! Which names mark their value as a secret.

use super::scan::is_among;
use super::words;

/// How surely a name's value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// Only if the value looks random, as for `STRIPE_KEY`.
    Maybe,
    /// A secret that a program made, as for `GITHUB_TOKEN`.
    Token,
    /// A secret that a person may have chosen.
    Password,
}

/// Anywhere in a name, these suggest a setting about secrets. They can also be part of a product's
/// name.
const SETTINGS: &str =
    "max min num use enable enabled disable disabled skip allow require is has ask through";

/// Anywhere in a name, these say that its value is meant to be seen.
const PUBLIC: &str = "public publishable";

/// Just before `token`, these make it a place in a list or a handle.
const OTHER_TOKENS: &str = "next page continuation cancellation";

/// After the secret word, these say that the value describes the secret, or tells where it is.
const DESCRIPTORS: &str = "file files filename path dir directory folder location url uri endpoint \
    host port sock socket name names id ids arn ref type kind format mode method provider helper \
    command cmd program store backend field param prefix suffix pattern regex re label prompt hint \
    message error length len size count limit bits ttl timeout expiry expires expiration lifetime \
    age at time version policy required reset audience issuer scope scopes domain region username \
    hash digest fingerprint algorithm alg cache chars class oid";

/// After the secret word, these may describe the secret, or say whose it is or how it is sent.
const WEAK_DESCRIPTORS: &str = "user header";

/// Before `key`, with or without a gap, these make it a secret. So does any word that is a sign by
/// itself.
const SECRET_KEYS: &str = "api access private priv master encryption signing license licence \
    account client admin deploy subscription service role consumer secret auth";

/// Joined to `pass` or `pw`, these make it a password, which `bypass` and `compass` are not.
const PASSWORD_OWNERS: &str =
    "db pg sql mysql redis ldap ssh smtp mail ftp proxy root admin user store key";

/// Before `key`, these make it no secret.
const OTHER_KEYS: &str = "cache sort primary foreign partition row object idempotency gpg pgp host \
    project pub authorized site index group meta registry";

/// `None` if the name is not that of a secret.
pub fn sign(name: &[u8]) -> Option<Sign> {
    // Every variable is judged at every start, and few have any of these.
    let small = name.to_ascii_lowercase();
    let has_stem = |three: &[u8]| {
        matches!(
            three,
            b"pas" | b"tok" | b"sec" | b"key" | b"cre" | b"aut" | b"bea" | b"jwt" | b"sal" | b"ook"
        ) || matches!(three, b"mne" | b"hea" | b"ses" | [_, b'p', b'w'])
    };
    if !small.windows(3).any(has_stem) && !words::split(name).any(|word| is_among(word, "pat")) {
        return None;
    }
    let words: Vec<_> = words::split(name).collect();
    let signs =
        || (0..words.len()).filter_map(|at| Some((at, sign_of_word(&words[..at], words[at])?)));
    let (last, _) = signs().next_back()?;
    let mut surest = signs().map(|(_, sign)| sign).max();
    for (at, word) in words.iter().enumerate() {
        if is_among(word, PUBLIC) {
            return None;
        }
        if is_among(word, SETTINGS) {
            surest = surest.min(Some(Sign::Maybe));
        }
        if at > last {
            surest = surest.min(surest_with_suffix(&words[..=last], word));
        }
    }
    surest
}

/// How sure a sign can be, where a name has `suffix` somewhere after its words `up_to_sign`.
fn surest_with_suffix(up_to_sign: &[&[u8]], suffix: &[u8]) -> Option<Sign> {
    let follows = |list: &str| up_to_sign.last().is_some_and(|sign| is_among(sign, list));
    let is_access_key =
        matches!(up_to_sign, [.., kind, _] if is_among(kind, "access")) && follows("key");
    // Half of a pair of credentials, and a URL that is a credential by itself.
    if (is_access_key && is_among(suffix, "id")) || (follows("webhook") && is_among(suffix, "url"))
    {
        Some(Sign::Token)
    } else if is_among(suffix, WEAK_DESCRIPTORS) || (follows("secret") && is_among(suffix, "id")) {
        Some(Sign::Maybe)
    } else {
        (!is_among(suffix, DESCRIPTORS)).then_some(Sign::Password)
    }
}

fn sign_of_word(before: &[&[u8]], word: &[u8]) -> Option<Sign> {
    let without = |ends: &str| {
        ends.split(' ').find_map(|end| {
            let (start, rest) = word.split_at(word.len().checked_sub(end.len())?);
            rest.eq_ignore_ascii_case(end.as_bytes()).then_some(start)
        })
    };
    let is_joined =
        |starts: &str, ends: &str| without(ends).is_some_and(|start| is_among(start, starts));
    let follows = |list: &str| before.last().is_some_and(|previous| is_among(previous, list));
    if without("password passwd passphrase passcode").is_some()
        || is_among(word, "pass mnemonic")
        || is_joined(PASSWORD_OWNERS, "pass pwd pw")
    {
        Some(Sign::Password)
    } else if is_among(word, "pwd pw") {
        // Alone, or as in `npm_config_pwd`, it is a directory. The value settles the second case.
        (!before.is_empty()).then_some(Sign::Password)
    } else if is_among(word, "token") && follows(OTHER_TOKENS) {
        None
    } else if without("token secret apikey accesskey privatekey").is_some()
        || is_among(word, "credential credentials")
        || is_joined(SECRET_KEYS, "key")
        || (is_among(word, "key") && follows(SECRET_KEYS))
    {
        Some(Sign::Token)
    } else if is_among(word, "key keys") {
        (!follows(OTHER_KEYS)).then_some(Sign::Maybe)
    } else if is_among(word, "session") {
        // The command lines of Bitwarden and 1Password keep the key to an unlocked vault there.
        follows("bw op").then_some(Sign::Maybe)
    } else {
        is_among(
            word,
            "auth oauth authorization bearer pat jwt creds secrets tokens salt cookie webhook \
             headers",
        )
        .then_some(Sign::Maybe)
    }
}
