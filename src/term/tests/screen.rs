//! The rendered screen, and queries.

use super::numbered_lines;
use crate::term::{QueryFilter, Screen, Size};

fn screen_of(output: &str) -> Screen {
    let mut screen = Screen::new(Size::default());
    screen.feed(output.as_bytes());
    screen
}

#[test]
fn queries_are_answered_once_and_hidden_from_viewers() {
    for (query, answer) in [
        ("\x1b[6n", "\x1b[1;2R"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[c", "\x1b[?62;22c"),
        ("\x1b[>c", "\x1b[>1;10;0c"),
        ("\x1b[18t", "\x1b[8;40;120t"),
        ("\x1b[?25$p", "\x1b[?25;1$y"),
        ("\x1b[?2026$p", "\x1b[?2026;0$y"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x07"),
        ("\x1b]10;?\x1b\\", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
    ] {
        let output = format!("é{query}\x1b[1m\x1b]0;t\x1b\\b");
        for len in [1, 3, 99] {
            let mut screen = screen_of("");
            let mut filter = QueryFilter::default();
            let reads = || output.as_bytes().chunks(len);
            let answers: Vec<u8> = reads().flat_map(|read| screen.feed(read)).collect();
            let shown: Vec<u8> = reads().flat_map(|read| filter.strip(read)).collect();
            assert_eq!(answers, answer.as_bytes());
            assert_eq!(shown, output.replace(query, "").as_bytes());
            assert_eq!(screen.lines()[0], "éb");
        }
    }
}

#[test]
fn a_flood_of_queries_gets_a_bounded_answer() {
    assert!(screen_of("").feed("\x1b[6n".repeat(9000).as_bytes()).len() < 5000);
}

#[test]
fn skipping_a_flood_changes_nothing_on_the_screen() {
    for start in ["\x1b[1m", "old\x1b[9;9Hold\x1b[H", "\x1b[5;9r", "\x1b[?1049h"] {
        let output = format!("{start}a\r\n\x1b[31m{}", numbered_lines(500, "\r\n"));
        let mut slow = screen_of("");
        for read in output.as_bytes().chunks(9) {
            slow.feed(read);
        }
        assert_eq!(screen_of(&output).restore_sequence(), slow.restore_sequence());
    }
}

#[test]
fn the_restore_sequence_repaints_both_screens_and_the_modes() {
    let mut screen = screen_of("shell\r\n$ \x1b[?1049h\x1b[?1h\x1b[3;4H\x1b[31m日本\x1b[2;2H");
    let sequence = screen.restore_sequence();
    assert!(!sequence.contains(['\u{90}', '\u{9b}']), "{sequence:?}");
    let mut viewer = screen_of(&format!("stale{sequence}"));
    assert!(viewer.is_full_screen() && viewer.application_cursor_keys());
    for next in ["", "\x1b[?1049lx"] {
        screen.feed(next.as_bytes());
        viewer.feed(next.as_bytes());
        assert_eq!((viewer.lines(), viewer.cursor()), (screen.lines(), screen.cursor()));
    }
}

#[test]
fn an_unterminated_string_hides_only_its_own_line() {
    assert_eq!(screen_of("\x1b]0;open\r\n\u{9d}seen").lines()[1], "seen");
}

#[test]
fn stray_bytes_around_a_dropped_sequence_do_not_join() {
    let mut screen = screen_of("");
    screen.feed(b"\xc3\x1b]0;title\x07\xa9");
    assert_eq!(screen.lines()[0], "\u{FFFD}\u{FFFD}");
}
