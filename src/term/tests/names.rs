//! The spelling of keys and sizes.

use crate::term::{Key, Size};

#[test]
fn keys_send_what_an_xterm_would() {
    for (name, bytes) in [
        ("enter", "\r"),
        ("ESC", "\x1b"),
        ("C-c", "\x03"),
        ("Ctrl-D", "\x04"),
        ("^[", "\x1b"),
        ("^", "^"),
        ("Q", "Q"),
        ("é", "é"),
        ("M-x", "\x1bx"),
        ("Alt-C-a", "\x1b\x01"),
        ("Up", "\x1b[A"),
        ("C-Left", "\x1b[1;5D"),
        ("F1", "\x1bOP"),
        ("f12", "\x1b[24~"),
    ] {
        assert_eq!(name.parse::<Key>().unwrap().bytes(false), bytes.as_bytes(), "{name}");
    }
    assert_eq!("Up".parse::<Key>().unwrap().bytes(true), b"\x1bOA");
}

#[test]
fn an_unknown_key_is_answered_with_the_valid_names() {
    for name in ["", "F13", "C-", "C-é", "éé"] {
        assert!(name.parse::<Key>().unwrap_err().to_string().contains("PageUp"));
    }
}

#[test]
fn a_size_reads_as_it_prints_and_a_bad_one_names_the_cause() {
    assert_eq!("120x40".parse(), Ok(Size::default()));
    assert_eq!(Size::default().to_string(), "120x40");
    for (text, cause) in [("80", "COLSxROWS"), ("1x24", "columns"), ("80x1001", "rows")] {
        assert!(text.parse::<Size>().unwrap_err().to_string().contains(cause));
    }
}
