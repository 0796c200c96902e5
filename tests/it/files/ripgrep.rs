//! ripgrep as an oracle: on a tree with many files, each mode of `grep` gives its lines in its
//! order.

use super::{follow, joined};
use crate::support::{World, has};

/// Most files are small. A few match too often, or have too long a line, to be searched ahead of
/// their turn.
fn tree() -> World {
    let (world, mut seed) = (World::new(), 7u64);
    let mut below = |bound: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) % bound
    };
    let words =
        ["alpha", "beta", "Gamma", "delta {", "}", "", "alpha alpha", "é", "omega", "  beta;"];
    for number in 0..120 {
        let lines = if number % 59 == 5 { 9000 } else { below(14) };
        let mut text: String = (0..lines).flat_map(|_| [words[below(10) as usize], "\n"]).collect();
        text += ["", "beta"][below(2) as usize];
        if number == 40 {
            text = format!("\n\n\n\n{}\n\n\n\n\nbeta\n", "-".repeat(3 << 20));
        }
        world.write(
            &format!("d{}/e{}/f{number}.{}", below(4), below(3), ["rs", "md"][number % 2]),
            text,
        );
    }
    world.write(".ignore", "d2/e1\nf1?.md\n");
    world
}

const UNLIMITED: &str = "--limit=999999 --max-lines=999999 --max-bytes=60MB";

fn by_ripgrep(world: &World, arguments: &str) -> String {
    let format = "--sort=path --hidden -Hn --no-context-separator";
    // Only the space after the line number differs.
    let ran =
        world.bash(&format!(r"rg {format} {arguments} | sed -E 's/^([^:-]+[:-][0-9]+[:-])/\1 /'"));
    assert!(!ran.text.is_empty(), "{arguments}: {ran:?}");
    ran.text
}

#[test]
fn every_mode_agrees() {
    if !has("rg") {
        return;
    }
    let world = tree();
    for arguments in [
        "alpha",
        "omega d3 d0/e1 d1",
        "-i gamma -A2",
        "'^omega$' -B3 -A1",
        "-F 'delta {' -C2 -g '*.rs'",
        "-l beta",
        "-l 'é|omega' --no-ignore",
        "--count alpha",
        "--count beta",
        r"-U 'alpha\nbeta'",
        r"-U 'delta \{\n[^}-]*\}' -C1",
        r"-U '(?s)Gamma.{1,9}omega$' -l",
        r"-U 'alpha\s' --count",
        r"-U 'beta\z'",
        "-U omega -A1",
        "-U '^omega$'",
    ] {
        let ours = world.bash(&format!("tailcap grep {arguments} {UNLIMITED}")).text;
        let theirs = by_ripgrep(&world, arguments);
        let difference = ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs);
        assert!(
            ours == theirs,
            "{arguments}: {difference:?}, {} and {} bytes",
            ours.len(),
            theirs.len()
        );
    }
}

#[test]
fn pages_join_to_the_whole_in_every_mode() {
    if !has("rg") {
        return;
    }
    let world = tree();
    for (arguments, limit) in
        [("omega", "4KB"), ("-l beta", "300"), ("--count alpha", "300"), (r"-U 'é\nbeta'", "2KB")]
    {
        let pages = follow(
            &world,
            &format!("tailcap grep {arguments} . --limit=9999"),
            &format!("--max-bytes={limit}"),
        );
        assert!(pages.len() > 2 && joined(&pages) == by_ripgrep(&world, arguments), "{arguments}");
    }
}

#[test]
fn find_lists_the_same_files() {
    if has("rg") {
        let world = tree();
        world.bash("tailcap find '*' | grep -v '/$'").is(0, &by_ripgrep(&world, "--files"));
    }
}

#[test]
fn a_file_that_is_read_ahead_agrees() {
    if !has("rg") {
        return;
    }
    let world = World::new();
    let mut text = String::new();
    for number in 0..300_000 {
        text += &format!("row {number} of many\n");
        if number % 100_000 == 7 {
            text += &format!("{}\n\n", "-".repeat(700_000));
        }
    }
    world.write("large", text + "row 7 without a newline");
    for arguments in ["'^row [0-9]*7 '", "--count .", "--count '^$'", "-l newline"] {
        let ours = world.bash(&format!("tailcap grep {arguments} large {UNLIMITED}")).text;
        assert!(ours == by_ripgrep(&world, &format!("{arguments} large")), "{arguments}");
    }
}
