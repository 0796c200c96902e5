//! What the text before the cursor suggests, where the program that wrote it cannot be inspected.

const PASSWORDS: [&str; 12] = [
    "[sudo]",
    "password",
    "passphrase",
    "passcode",
    "verification code",
    "passwort",
    "mot de passe",
    "contraseña",
    "senha",
    "пароль",
    "密码",
    "パスワード",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenLine {
    Password,
    Question,
    /// Such as `building ... `, which the program will finish by itself.
    Progress,
    Other,
}

impl OpenLine {
    pub fn of(line: &str) -> Self {
        let text = line.trim_end().to_lowercase();
        let asks_for_value = text.ends_with([':', '：']);
        if asks_for_value && PASSWORDS.iter().any(|word| text.contains(word)) {
            Self::Password
        } else if text.ends_with("...") || text.ends_with('…') {
            Self::Progress
        } else if asks_for_value
            || text.ends_with(['?', '？'])
            || text.contains("? ")
            || has_choices(&text)
        {
            Self::Question
        } else {
            Self::Other
        }
    }
}

/// As in `Overwrite [y/N]`. A count such as `[3/10]` is none.
fn has_choices(text: &str) -> bool {
    let choices = text.strip_suffix([']', ')']).and_then(|text| text.rsplit_once(['[', '(']));
    choices.is_some_and(|(_, choices)| {
        choices.contains('/') && choices.chars().all(|it| it.is_alphabetic() || it == '/')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_are_told_from_work_in_progress() {
        for (line, kind) in [
            ("[sudo] Passwort für dev: ", OpenLine::Password),
            ("Enter passphrase for key '/k':", OpenLine::Password),
            ("Resetting the password ... ", OpenLine::Progress),
            ("Sure (yes/no/[fingerprint])? ", OpenLine::Question),
            ("Overwrite [y/N] ", OpenLine::Question),
            ("Name: ", OpenLine::Question),
            ("Compiling [3/10] ", OpenLine::Other),
            ("", OpenLine::Other),
        ] {
            assert_eq!(OpenLine::of(line), kind, "{line}");
        }
    }
}
