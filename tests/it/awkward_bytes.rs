//! Output that is not tidy text.

use crate::support::{Run, World};

#[test]
fn a_character_split_between_writes_is_whole() {
    World::new().c(r"printf '\342\202'; sleep .2; printf '\254\n'").is(0, "€\n");
}

#[test]
fn a_line_of_emoji_is_cut_between_characters() {
    let world = World::new();
    let ran = world.command(&["filter"]).fed("😀".repeat(20_000));
    ran.says(0, "😀[... ").says(0, " ...]😀").says(0, "(50KB limit; line 1 clipped)");
}

#[test]
fn a_giant_line_hides_neither_neighbour_and_its_hint_goes_on_from_the_marker() {
    let world = World::new();
    let ran = world.c("echo warning; seq -s, 90000; echo done");
    ran.says(0, "warning\n1,2,").says(0, ",90000\ndone\n").says(0, "of 528893 bytes clipped");
    assert!(
        ran.footer()
            .starts_with("[Showing lines 1-3 of 3 (50KB limit; line 2 clipped). Full output: ")
    );
    let before_marker = ran.text.split_once("[...").unwrap().0;
    let next_page = world.bash(ran.after("Page through it: "));
    assert!(
        ran.full_output()
            .starts_with((before_marker.to_owned() + &next_page.text[..1000]).as_bytes())
    );
}

#[test]
fn redraws_count_as_one_line() {
    let world = World::new();
    let ran = world.c(r"for i in {1..5000}; do printf '\r\e[32m%d%%\e[0m' $i; done; echo");
    ran.is(0, "5000%\n");
    assert_eq!(world.spill_files().len(), 0);
}

#[test]
fn binary_output_gets_a_short_note_and_stays_whole() {
    let world = World::new();
    let ran = world.c("cat /bin/ls; echo END");
    assert!(
        ran.says(0, "binary output").output().ends_with("END\n") && ran.text.len() < 1000,
        "{ran:?}"
    );
    assert!(ran.full_output() == [std::fs::read("/bin/ls").unwrap(), b"END\n".to_vec()].concat());
}

#[test]
fn an_invalid_byte_can_be_recovered() {
    let world = World::new();
    let ran = world.c(r"printf 'caf\351\n'");
    assert_eq!(ran.says(0, "caf\u{FFFD}\n\n[Replaced 1 byte").full_output(), b"caf\xe9\n");
}

#[test]
fn the_terminals_width_wraps_nothing() {
    World::new().c(r"printf '%0300d\n' 7").is(0, &format!("{:0300}\n", 7));
}

#[test]
fn raw_keeps_every_byte() {
    let world = World::new();
    let ran = world.tailcap(&["--raw", "-c", r"printf '\e[1ma\rb\0\n'"]);
    assert_eq!(ran.says(0, "\x1b[1ma\rb␀\n").full_output(), b"\x1b[1ma\rb\0\n");
}
