//! Runs the examples of `docs/guide.md`, and looks for the output that it shows.

use std::fs;

use super::remote::sshd_in;
use super::waiting::free_port;
use crate::support::{World, has};

const MAKEFILE: &str = "watch:
\t@while :; do grep -q 'n + n' app.py && echo 3 passed || echo 1 failed; echo Watching for changes; \\
\t  cp app.py seen; while cmp -s app.py seen; do sleep .05; done; done
release:
\t@sleep 2; echo Built release
check:
\t@sleep 1; echo '2 checks failed'; exit 1
";

const APP: &str = "def twice(n):\n    return n + n\nprint(twice(21))\n";

#[test]
fn the_guides_examples_give_what_it_shows() {
    let world = World::new();
    let Some(sshd) = sshd_in(&world).filter(|_| has("python3") && has("make") && has("curl"))
    else {
        return;
    };
    world.write("Makefile", MAKEFILE);
    world.write("app.py", APP);
    world.write(
        "../bin/ssh",
        format!("#!/bin/sh\nPATH=${{PATH#*:}} exec ssh -F {} \"$@\"", sshd.config.display()),
    );
    world.bash("chmod +x ../bin/ssh").is(0, "");
    let guide = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/guide.md")).unwrap();
    let guide = guide.replace("8000", &free_port().to_string());
    let blocks = guide.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(examples.len() > 15);
    for example in examples {
        let mut lines = example.lines();
        let ran = world.bash(lines.next().unwrap());
        assert_eq!(ran.errors, "", "{example}");
        for shown in lines.flat_map(|line| line.split("...")) {
            assert!(ran.text.contains(shown), "{example}\nhas no `{shown}` in {ran:?}");
        }
    }
    assert_eq!(world.count_running("python3") + world.count_running("make"), 0);
}
