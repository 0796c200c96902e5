//! What terminal clean-up drops can be recovered, and a progress bar costs nothing.

use crate::support::{Ran, Run, World, seq};

/// Follows the note's hint, and returns the whole file that it names.
#[track_caller]
fn recovered(world: &World, ran: &Ran) -> String {
    let hint = ran.after("as it was written: ");
    assert_eq!(world.bash(hint).status, 0, "{hint}");
    String::from_utf8(std::fs::read(hint.rsplit(' ').next().unwrap()).unwrap()).unwrap()
}

#[test]
fn rows_that_end_in_cr_are_kept() {
    let world = World::new();
    for preset in ["classic", "agent"] {
        for rows in ["name,qty\ralpha,1\rbeta,2\r", "first line\rsecond line\r", "12\r13\r14\r"] {
            world.write("rows", rows);
            let ran = world.tailcap(&["--preset", preset, "-c", "cat rows"]);
            assert_eq!(recovered(&world, ran.says(0, "overwritten or erased")), rows);
        }
    }
}

#[test]
fn text_that_left_the_screen_is_kept() {
    let world = World::new();
    let alternate = world.c(r"printf '\033[?1049h'; seq 5000");
    assert!(recovered(&world, alternate.says(0, "full-screen")).ends_with(&seq(1, 5000)));
    let unwrapped = world.c(r"printf '\033[?7l%0300dEND\n' 1");
    assert!(recovered(&world, &unwrapped).ends_with(&format!("{:0300}END\n", 1)));
    let scrolled = world.c(r"printf '\033[5;10r\033[5;1H'; seq -f 'row %g' 50");
    assert!((1..=50).all(|row| scrolled.text.contains(&format!("row {row}\n"))), "{scrolled:?}");
    let pushed_down = world.c(r"printf '\033[1;2ralpha\nbeta\033[H\033[2L'");
    assert!(recovered(&world, &pushed_down).contains("alpha\nbeta"));
}

#[test]
fn a_file_that_lacks_text_is_not_the_only_one_named() {
    let world = World::new();
    let ran = world.c(r"seq 3000; printf '\033[?1049hhidden\033[?1049l'; seq 10");
    assert!(ran.footer().contains("Full output: "));
    assert!(recovered(&world, &ran).contains("hidden"));
}

#[test]
fn an_escape_in_source_code_gets_a_way_back() {
    let world = World::new();
    let source = "RED = \"\x1b[31m\"\nprint(RED)\n";
    world.write("colours.py", source);
    assert_eq!(
        recovered(&world, world.c("cat colours.py").says(0, "Escape sequences were dropped")),
        source
    );
}

#[test]
fn an_escape_or_a_title_anywhere_in_a_long_file_gets_a_way_back() {
    let world = World::new();
    for line in ["RED = \"\x1b[31m\"\n", "\x1b]0;a title\x07\n"] {
        for before in [1, 100_000, 200_000] {
            world.write("long", format!("{}{line}{}", seq(1, before), seq(before, 200_000)));
            assert!(
                recovered(&world, &world.c("cat long")).contains(line),
                "{line:?} after {before}"
            );
        }
    }
}

#[test]
fn a_loss_late_in_a_long_output_is_kept_from_shortly_before_it() {
    let world = World::new();
    let ran = world.c(r"seq 300000; printf 'name,qty\ralpha,1\r\n'; seq 300000");
    let copy = recovered(&world, ran.says(0, "That part as it was written"));
    assert!(copy.contains("300000\nname,qty\ralpha,1\r\n1\n") && copy.ends_with("300000\n"));
}

#[test]
fn a_session_filter_and_json_name_the_copy_too() {
    let (world, rows) = (World::with_session(), "name,qty\ralpha,1\r");
    world.write("rows", rows);
    assert!(recovered(&world, &world.exec("cat rows")).contains(rows));
    world.exec("echo next").is(0, "next\n");
    let json = world.command(&["filter", "--json"]).fed(rows).json();
    assert_eq!(std::fs::read_to_string(json["unprocessed_path"].as_str().unwrap()).unwrap(), rows);
}

#[test]
fn progress_displays_cost_no_note_and_no_file() {
    let world = World::new();
    for (script, shown) in [
        (
            r"for i in 10 55 100; do printf '\rReceiving objects: %3d%%' $i; done; echo",
            "Receiving objects: 100%\n",
        ),
        (
            r"for c in / - '\' '|'; do printf '\r%s Resolving' $c; done; printf '\r\e[Kdone\n'",
            "done\n",
        ),
        (r"printf 'a 1/3\nb 1/3\n'; printf '\e[2Aa %d/3\nb %d/3\n' 2 2 3 3", "a 3/3\nb 3/3\n"),
    ] {
        world.c(script).is(0, shown);
    }
    assert_eq!(world.spill_files().len(), 0);
}

#[test]
fn data_that_looks_like_progress_is_not_dropped_in_silence() {
    let world = World::new();
    world.write("shares.csv", "alpha,7,35%\r\nbeta,9,20%\r\n");
    world.write("steps.csv", "1/3,alpha\r2/3,beta\r3/3,gamma\r");
    world.write("steps.txt", "1/3 alpha\r2/3 beta\r3/3 gamma\r");
    world.write("long.txt", "1/3 item\r2/3 item\r3/3 item\n".repeat(20_000));
    for (command, data) in [
        ("awk -F, '{print $3, $1}' shares.csv", "35%\r alpha"),
        ("awk -F, '{print $3, $3, $1}' shares.csv | sort", "35%\r 35%\r alpha"),
        ("while IFS=, read name _ share; do echo $share $name; done <shares.csv", "20%\r beta"),
        ("cat steps.csv", "2/3,beta"),
        ("printf %s \"$(rev steps.csv | rev)\"", "2/3,beta"),
        ("cd . && head steps.txt", "2/3 beta"),
        ("cat long.txt", "\r2/3 item"),
    ] {
        for preset in ["classic", "agent"] {
            let ran = world.tailcap(&["--preset", preset, "-c", command]);
            assert!(
                recovered(&world, ran.says(0, "overwritten or erased")).contains(data),
                "{command}"
            );
        }
    }
}
