//! What counts as lost, and what is only a frame of a progress display.

use super::{clean, losses, numbered_lines};
use crate::term::{Losses, has_quoted_escape};

#[test]
fn styling_queries_and_modes_lose_nothing() {
    let harmless = "N\x08N_\x08x \x1b[1mb\x1b[?25l\x1b[6n\x1b[2 \
        q\x1b(B\x1b=\x1b]11;?\x07\x1b]9;4;1;5\x1b\\c\n";
    assert_eq!((clean(harmless).as_str(), losses(harmless)), ("Nx bc\n", Losses::default()));
    let decorated = "\x1b]0;title\x07\x1b]8;;file:///\x1b\\name\x1b]8;;\x1b\\\n";
    assert_eq!(losses(decorated), Losses { decoration: true, ..Losses::default() });
}

#[test]
fn a_progress_display_loses_nothing() {
    let wide = |step| format!("\r{step}% {} left: {step}", "-".repeat(150));
    for display in [
        "10%\r50%\r100%\n",
        "Downloading a.tar\rDownloading b.tar\r\x1b[KDone\n",
        "\rstep 1\rstep 2\n",
        "\r9\r10\r11",
        "seen 1 files\rseen 2 files\r\n",
        "\rloss=0.5,acc=0.1\rloss=0.4,acc=0.2\rloss=0.3,acc=0.3\n",
        "\r  1,024   1%  9.1kB/s\r  9,999,999 100%  2.0MB/s (xfr#1)\n",
        "[1/3] CXX a.o\x1b[K\r[2/3] LINK b\x1b[K\rok\x1b[K\n",
        "wait |\x08/\x08-\x08\\\x08done\n",
        "count   1\x08\x08\x08  2\x08\x08\x08  3\n",
        "a 1\nb 1\n\x1b[2Aa 2\nb 2\n\x1b[2Aa 3\nb 3\n",
        "ab12: Download complete\n\x1b[A\x1b[2Kab12: Extracting [=>  ]\n",
        "> pri\r> print\n",
        "Counting objects: 100% (1/1)\rCounting objects: 100% (1/1), done.\n",
        "10%\rdone\n",
        "\x1b[?2026h a.ts [queued]\n Tests 0 failed\n\x1b[?2026l\x1b[K\x1b[A\x1b[K\x1b[A\x1b[Kok\n",
        "Working...\rDone      \n",
        "50%\r\x1b[Kdone\n",
        "5% got 1,024 B\r9% got 2,048 B\rall done       \n",
        "0 failed, 1/9\r\x1b[K0 failed, 2/9\n",
        "\x1b[?7l50% ######################################################################\r99%\n",
        &(wide(1) + &wide(2) + "\r\x1b[Kdone\n"),
    ] {
        assert!(!losses(display).is_certain(), "{display:?}");
    }
}

#[test]
fn any_other_text_that_is_overwritten_is_lost() {
    let lines = numbered_lines(30, "\n");
    for output in [
        "name,qty\ralpha,1\rbeta,2\r",
        "1,2\r3,4\r5,6\r\n",
        "a\t50%\rb\t20%\r\n",
        "35%\r alpha\n20%\r beta\n",
        "3/10\r 7\n",
        "35%\r 20%\n",
        "\x1b[?2026herror: no disk\n\x1b[?2026l\x1b[A\x1b[Kok\n",
        "\x1b[?2026ha\n\x1b[?2026lthe answer\n\x1b[A\x1b[Kok\n",
        "1/3,alpha\r2/3,beta\r3/3,gamma\r",
        "1/3,100\r2/3,200\r3/3,300\r",
        "Loading dock;4\rPacking room;7\rShipping;9\r",
        "first line\rsecond line\n",
        "row1\rrow2\rrow3\n",
        &numbered_lines(30, "\r"),
        "error: the disk is 100% full\rCopying 5%\n",
        "born 1/2/2003\r\x1b[K",
        "secret\x08\x08\x08\x08\x08\x08******\n",
        "a\n\x1b[A\x1b[K",
        "line 1\nline 2\n\x1b[2A\x1b[Jline 3\nline 4\n",
        "item 1\nitem 2\r\x1b[K\x1b[A",
        "日本語\r中文字\n",
        &format!("{lines}\x1b[H{}", lines.replace('\n', "0\n")),
        &format!("\x1b[?7l{}\n", "0".repeat(300)),
        &format!("\x1b[1;5r\x1b[40;1H{lines}"),
        "\x1b[1;3rone\ntwo\nthree\x1b[H\x1bM",
        "one\ntwo\n\x1b[H\x1b[M",
        &format!("gone\r\x1b[K{}gone\n", "\n".repeat(100)),
    ] {
        assert!(losses(output).overwritten, "{output:?}");
    }
}

#[test]
fn a_sequence_that_may_hide_text_is_a_loss() {
    for output in [
        "\x1bPq#0~~\x1b\\",
        "\x1b]0;open",
        "\x1b]52;c;aGk=\x07",
        "\x1b_note\x1b\\",
        "key = \"\x1b\";\n",
        "nmap x i\x1bdd\n",
        "a\x1b[hello\n",
        "a\x1b\nb\n",
        "\x1b(0hello\x1b(B",
    ] {
        assert!(losses(output).sequences, "{output:?}");
    }
    assert!(losses("\x1b[?1049hmenu\x1b[?1049l").full_screen);
}

#[test]
fn an_escape_in_a_string_of_source_code_is_told_from_colour() {
    let verdicts =
        |line: &str| [false, true].map(|is_file| has_quoted_escape(line.as_bytes(), || is_file));
    assert_eq!(verdicts("a\nRED = \"\x1b[1m\x1b[31m\"\n"), [true, true]);
    assert_eq!(verdicts("CLEAR='\x1b[K'"), [true, true]);
    assert_eq!(verdicts("echo \"\x1b[31mfailed\x1b[0m\"\n"), [false, true]);
    assert_eq!(verdicts("x = \"\x1b[01;31m\x1b[K\"\x1b[m\n"), [false, true]);
    assert_eq!(
        verdicts("\x1b[1ma.c:\x1b[m unused '\x1b[1m\x1b[m'\nit's \x1b[32mok\x1b[m\n"),
        [false, false]
    );
}
