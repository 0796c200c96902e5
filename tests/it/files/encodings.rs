//! Text as editors save it, through both `read` and `grep`.

use super::{follow, joined};
use crate::support::{World, seq};

const TEXT: &str = "one\n\n  café “two”\nend\n";
const ROW: &str = "f:3:   café “two”\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[track_caller]
fn is_understood(saved: impl AsRef<[u8]>, shown: &str, note: Option<&str>) {
    let world = World::new();
    world.write("f", saved);
    let noted = |prefix: &str| note.map(|note| format!("\n[{prefix}{note}]\n")).unwrap_or_default();
    world.tailcap(&["read", "f"]).is(0, &(shown.to_owned() + &noted("")));
    for (pattern, row) in [
        ("CAFÉ .two”$", ROW),
        (r"caf\w\b", ROW),
        ("^one$", "f:1: one\n"),
        ("^$", "f:2: \n"),
        ("end$", "f:4: end\n"),
    ] {
        world.tailcap(&["grep", "-i", pattern]).is(0, &(row.to_owned() + &noted("f: ")));
    }
}

#[test]
fn a_byte_order_mark_decides_the_encoding_and_is_not_shown() {
    let marked = format!("\u{FEFF}{TEXT}");
    is_understood(&marked, TEXT, None);
    is_understood(utf16(&marked, u16::to_le_bytes), TEXT, None);
    is_understood(utf16(&marked, u16::to_be_bytes), TEXT, None);
}

#[test]
fn an_encoding_that_is_not_recognised_has_a_way_to_the_text() {
    let world = World::new();
    world.write(
        "f",
        format!("\u{FEFF}{TEXT}")
            .chars()
            .flat_map(|c| u32::from(c).to_le_bytes())
            .collect::<Vec<_>>(),
    );
    let refused = world.tailcap(&["read", "f"]);
    refused.fails(2, "f is in UTF-32");
    world.bash(refused.errors.split_once("with: ").unwrap().1).is(0, TEXT);
    world.write("f", utf16(TEXT, u16::to_be_bytes));
    world.tailcap(&["read", "f", "--encoding=utf-16be"]).is(0, TEXT);
}

#[test]
fn a_guessed_encoding_has_a_note() {
    is_understood(
        b"one\n\n  caf\xe9 \x93two\x94\nend\n",
        TEXT,
        Some("Encoding guessed: Windows-1252 (Latin-1)."),
    );
}

#[test]
fn every_kind_of_line_end_ends_a_line() {
    let windows = TEXT.replace('\n', "\r\n");
    is_understood(&windows, &windows, None);
    is_understood(utf16(&format!("\u{FEFF}{windows}"), u16::to_le_bytes), &windows, None);
    is_understood(TEXT.trim_end(), TEXT.trim_end(), None);
    is_understood(TEXT.replace('\n', "\r"), TEXT, Some("CR line ends are shown as LF."));
}

#[test]
fn a_cr_can_be_searched_for_and_is_not_trailing_space() {
    let world = World::new();
    world.write("f", "unix\nwindows\r\nspace \r\n");
    world.tailcap(&["grep", r"s\r$"]).is(0, "f:2: windows\n");
    world.tailcap(&["grep", r"\s+$"]).is(0, "f:3: space \n");
}

#[test]
fn latin1_that_shows_late_is_noted_and_can_be_named() {
    let world = World::new();
    world.write("f", [seq(1, 50_000).as_bytes(), b"caf\xe9"].concat());
    world.tailcap(&["read", "f", "--limit=1"]).says(0, "1\n\n[Showing lines 1-1 of 50001");
    world.tailcap(&["read", "f", "--offset=50001"]).says(0, "caf\u{FFFD}\n\n[Replaced 1 byte");
    world.tailcap(&["grep", "é$", "--encoding=latin1"]).says(0, "f:50001: café\n");
}

#[test]
fn utf8_with_a_stray_byte_stays_utf8() {
    let world = World::new();
    world.write("f", [b"\xff ", "naïve\n".as_bytes()].concat());
    world.tailcap(&["read", "f"]).says(0, "\u{FFFD} naïve\n\n[Replaced 1 byte");
}

#[test]
fn a_long_line_pages_in_any_encoding() {
    let world = World::new();
    let text = format!("a\n{}\nz\n", "é1".repeat(40_000));
    for saved in [
        utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes),
        text.chars().map(|c| c as u8).collect(),
    ] {
        world.write("f", saved);
        assert_eq!(joined(&follow(&world, "tailcap read f", "")), text);
    }
}

#[test]
fn legacy_encodings_are_detected_or_can_be_named() {
    for (encoding, text, word) in [
        (
            encoding_rs::GBK,
            "// 这个函数用来计算两个数的和，并返回结果。\nint add();\n// 结束\n",
            "函数",
        ),
        (
            encoding_rs::SHIFT_JIS,
            "// この関数は二つの数を足して、結果を返します。\nint add();\n// 終わり\n",
            "関数",
        ),
        (
            encoding_rs::WINDOWS_1251,
            "// Эта функция складывает два числа.\nint add();\n// Да\n",
            "функция",
        ),
    ] {
        let (world, note) = (World::new(), format!("Encoding guessed: {}.", encoding.name()));
        world.write("f", encoding.encode(text).0);
        assert_eq!(world.tailcap(&["read", "f"]).says(0, &note).output(), text);
        world.tailcap(&["read", "f", "--offset=3"]).says(0, text.lines().last().unwrap());
        world.tailcap(&["grep", word]).says(0, text.lines().next().unwrap()).says(0, &note);
        world.tailcap(&["read", "f", "--encoding", encoding.name()]).is(0, text);
        world.tailcap(&["grep", "-c", word, "--encoding", encoding.name()]).is(0, "f:1\n");
        world.tailcap(&["grep", word, "--encoding=latin-1"]).says(1, "No matches");
        world.tailcap(&["read", "f", "--encoding=morse"]).fails(2, "cannot decode morse");
    }
}
