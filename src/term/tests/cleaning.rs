//! What the transcript keeps, collapses and reports.

use super::{clean, clean_as, losses, numbered_lines};
use crate::term::{Losses, Newline, Size, Transcript};

#[test]
fn plain_text_passes_byte_for_byte_with_or_without_colour() {
    let text = b"\ta\t \n\n\x0c\x07caf\xe9 \0 \xe2\x82\r\n  end\xf0";
    let coloured = [b"\x1b[1;31m", &text[..4], b"\x1b[m\x1b[K", &text[4..]].concat();
    let laid_out = [&text[..text.len() - 1], b"\x1b7\xf0"].concat();
    for input in [&text[..], &coloured, &laid_out] {
        assert_eq!(clean_as(Newline::Bare, input), (text.to_vec(), Losses::default()));
    }
}

#[test]
fn the_width_never_wraps_a_line() {
    for line in ["7".repeat(300), "x".repeat(120), format!("a{}", "日".repeat(200))] {
        assert_eq!(clean(&format!("\r{line}\nb\n")), format!("{line}\nb\n"));
    }
}

#[test]
fn only_the_terminals_carriage_return_is_removed() {
    let (text, _) = clean_as(Newline::Translated, b"a\r\nb\r\r\nraw\nmode\r\n");
    assert_eq!(text, b"a\nb\r\nraw\n   mode\n");
}

#[test]
fn a_progress_line_ends_as_its_last_frame() {
    let frames: String = (0..=5000).map(|step| format!("\r\x1b[32m{step}\x1b[0m █")).collect();
    assert_eq!(clean(&format!("a\n{frames}\nb\n")), "a\n5000 █\nb\n");
    assert_eq!(clean("working...\r          \rok\r\n"), "ok\n");
    assert_eq!(clean("abcdef\rXY\n"), "XYcdef\n");
}

#[test]
fn a_progress_line_wider_than_the_terminal_ends_as_its_last_frame() {
    for width in [121, 150, 240, 500] {
        let frame = |step: usize| format!("{step}{}", "#".repeat(width - 1));
        for (before, after) in [("\r", ""), ("", "\r"), ("\r\x1b[K", ""), ("\x1b[2K\x1b[1G", "")] {
            let frames: String =
                (0..9).map(|step| format!("{before}{}{after}", frame(step))).collect();
            assert_eq!(clean(&format!("{frames}\nb\n")).replace('\r', ""), frame(8) + "\nb\n");
            assert_eq!(clean(&format!("{frames}\r\x1b[Kdone\nb\n")), "done\nb\n");
            assert_eq!(clean(&format!("a\n{frames}\r\x1b[K")), "a\n");
        }
    }
}

#[test]
fn a_line_editor_keeps_its_wrapped_line() {
    let row = "a".repeat(120);
    assert_eq!(clean(&format!("{row} \rbc\n")), format!("{row}bc\n"));
    assert_eq!(clean(&format!("{row}b\rbc\n")), format!("{row}bc\n"));
    assert_eq!(clean(&format!("\x1b[?2004h{row}bc\rxy\n")), format!("{row}xy\n"));
}

#[test]
fn a_prompt_never_overwrites_the_line_before_it() {
    let row = "a".repeat(120);
    let bash = format!("\x1b[?2004h{row} \x1b[A\r\n\x1b[?2004l\routput\n");
    assert_eq!(clean(&bash), format!("{row}\noutput\n"));
    let zsh = clean(&format!("output%{:119}\r \r\x1b[J$ ", ""));
    assert_eq!(zsh, format!("{:120}\n$ ", "output%"));
}

#[test]
fn lines_redrawn_from_below_end_in_their_last_state() {
    let before = numbered_lines(5000, "\n");
    for redraw in ["\x1b[2A", "\x1b[2F\x1b[J", "\x1bM\x1bM", "\x1b[A\x1b[2K\x1b[A\x1b[2K"] {
        let input = format!("{before}a 1\nb 1\n{redraw}a 2\nb 2\n");
        assert_eq!(clean(&input), format!("{before}a 2\nb 2\n"));
    }
    assert_eq!(clean("a 1\nb 1\n\x1b[2A\x1b[Ja 2\n"), "a 2\n");
    assert_eq!(clean("x \x1b[s1\ny 1\x1b[u2\n\n"), "x 2\ny 1\n");
}

#[test]
fn characters_and_lines_can_be_inserted_and_deleted() {
    assert_eq!(clean("acd\r\x1b[C\x1b[@b\x1b[P\n"), "abd\n");
    assert_eq!(clean("ac\x08\x1b[4hb\x1b[4l\n"), "abc\n");
    assert_eq!(clean("a\nc\nd\n\x1b[2A\x1b[Lb\n\x1b[M\n"), "a\nb\nd\n");
    assert_eq!(clean("-\x1b[3b\x1b(0qk\x1b(Bq"), "----─┐q");
}

#[test]
fn wide_and_combining_characters_take_their_true_columns() {
    assert_eq!(clean("日本語\x1b[4Dab\n"), "日ab語\n");
    assert_eq!(clean("日本\r\x1b[Cx\n"), " x本\n");
    assert_eq!(clean("e\u{301}e\u{301}z\rx\n"), "xe\u{301}z\n");
}

#[test]
fn a_status_bar_below_a_scroll_region_leaves_only_the_log() {
    let status = |line: &str| format!("{line}\n\x1b7\x1b[40;0fProgress: {line}\x1b8");
    let lines = numbered_lines(100, "\n");
    let log: String = lines.lines().map(status).collect();
    let input = format!("\n\x1b7\x1b[0;39r\x1b8\x1b[1A{log}\x1b7\x1b[0;40r\x1b8\x1b[J");
    assert_eq!(clean(&input), lines);
}

#[test]
fn clearing_keeps_earlier_output_and_repainting_does_not() {
    for clear in ["\x1b[H\x1b[2J\x1b[3J", "\x1b[2J\x1b[H", "\x1b[H\x1b[J", "\x1bc"] {
        let input = format!("a\n{clear}b\n");
        assert_eq!((clean(&input).as_str(), losses(&input)), ("a\nb\n", Losses::default()));
    }
    let frames: String =
        (0..9).map(|step| format!("\x1b[Hup {step}\x1b[K\nload\x1b[K\n\x1b[J")).collect();
    assert_eq!(clean(&format!("a\n\x1b[H\x1b[2J{frames}")), "a\nup 8\nload\n");
}

#[test]
fn what_follows_a_death_on_the_alternate_screen_is_kept() {
    let death = "before\x1b[?1049h\x1b[5;1Hmenu\nSegmentation fault\nafter\n";
    assert_eq!(clean(death), "before\nmenu\nSegmentation fault\nafter\n");
    assert_eq!(losses(death), Losses::default());
}

#[test]
fn an_abandoned_alternate_screen_gives_only_its_last_picture() {
    let frames = "\x1b[?1049hone\x1b[2J\x1b[Htwo\n";
    assert_eq!((clean(frames).as_str(), losses(frames).full_screen), ("two\n", true));
    let scrolled = format!("\x1b[?1049h{}", numbered_lines(9000, "\n"));
    assert_eq!(
        (clean(&scrolled).lines().next(), losses(&scrolled).full_screen),
        (Some("8962"), true)
    );
}

#[test]
fn an_unterminated_control_string_ends_at_the_newline() {
    assert_eq!(clean(&format!("a\x1b]0;{}\nb\n", "x".repeat(20_000))), "a\nb\n");
}

#[test]
fn absurd_counts_stay_within_one_screen() {
    for action in "@ABCDEFGHILMPSTXZ`abdefr".chars() {
        let text = clean(&format!("a\x1b[99999999999999999999;99999999999{action}b"));
        assert!(text.len() < 200, "{action}");
    }
}

#[test]
fn endless_input_is_passed_on_and_not_held() {
    for start in ["", "\x1b7"] {
        for unit in ["x", "\u{301}", "\t", "\n", "\x07"] {
            let mut transcript = Transcript::new(Size::default(), Newline::Bare);
            let mut emitted = 0;
            let read = unit.repeat(4096);
            transcript.feed(start.as_bytes(), &mut |_| {});
            for _ in 0..40 {
                transcript.feed(read.as_bytes(), &mut |text| emitted += text.len());
            }
            let held = transcript.pending().len();
            assert!(held < 50_000, "{unit:?}");
            assert_eq!(emitted + held, 40 * read.len(), "{unit:?}");
        }
    }
}
