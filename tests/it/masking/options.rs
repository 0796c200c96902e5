//! Turning masking on, and saying what to mask.

use super::{Guarded, MARKER, random, token};
use crate::support::Run;

const SHOW: &str = "echo $GITHUB_TOKEN";

#[test]
fn the_agent_preset_masks_and_classic_does_not() {
    let world = Guarded::new();
    world.tailcap(&["--preset=agent", "-c", SHOW]).says(0, MARKER);
    for flags in [&[][..], &["--preset=agent", "--mask=off"]] {
        world.command(flags).args(["-c", SHOW]).ran().is(0, &format!("{}\n", world.token));
    }
}

#[test]
fn the_flag_is_understood_however_it_is_typed() {
    let world = Guarded::new();
    world.write("other", token());
    for (line, is_all) in [
        ("--mask -c cat<other", true),
        ("--mask env -c cat<other", false),
        ("--mask ALL -c cat<other", true),
        ("run --mask cat other", true),
        ("run --timeout 50 --mask env cat other", false),
        ("--mask run cat other", true),
    ] {
        let ran = world.tailcap(&line.split(' ').collect::<Vec<_>>());
        ran.says(0, if is_all { "[masked:github-token]" } else { "ghp_" });
    }
    world.tailcap(&["run", "echo", "--mask", "env"]).is(0, "--mask env\n");
    world.tailcap(&["--mask=evn", "-c", "true"]).fails(125, "expected off, env or all");
}

#[test]
fn more_variables_and_patterns_can_be_named() {
    let (world, customer) = (Guarded::new(), random(16));
    let script = "echo $CUSTOMER ACME-123456 b-1,2";
    let run =
        |flags: &[&str]| world.command(flags).args(["-c", script]).env("CUSTOMER", &customer).ran();
    assert_eq!(
        run(&["--mask-env", "A,CUSTOMER"]).output(),
        "[masked:CUSTOMER] ACME-123456 b-1,2\n"
    );
    world.configure(
        "mask = 'all'\nmask_env = ['A', 'CUSTOMER']\nmask_pattern = ['ACME-\\d{4,8}', 'b-1,2$']",
    );
    assert_eq!(run(&[]).output(), "[masked:CUSTOMER] [masked:pattern] [masked:pattern]\n");
}

#[test]
fn a_bad_pattern_is_an_error_before_anything_runs() {
    let world = Guarded::new();
    for (pattern, cause) in
        [("(", "unclosed group"), ("a*", "empty text"), (r"(\w{500}){500}", "size limit")]
    {
        world.tailcap(&["--mask", "--mask-pattern", pattern, "-c", "touch ran"]).fails(125, cause);
    }
    assert!(!world.path("work/ran").exists());
}

#[test]
fn an_error_does_not_quote_a_secret() {
    let world = Guarded::new();
    let token = world.token.as_str();
    world.tailcap(&["run", "--mask=env", token]).fails(127, MARKER);
    world.tailcap(&["--preset=agent", "--timeout", token, "-c", "true"]).fails(125, MARKER);
    world.tailcap(&["filter", "--mask", "env", token]).fails(125, MARKER);
}

#[test]
fn doctor_lists_the_names_and_no_value() {
    let world = Guarded::new();
    let others =
        [("DATABASE_URL", "postgres://app:hunter22@db"), ("TOKENIZERS_PARALLELISM", "false")];
    let ran = world.command(&["doctor", "--preset=agent"]).envs(others).ran();
    assert!(
        ran.text.contains("env: masks the secrets of .env files, and DATABASE_URL, GITHUB_TOKEN\n")
            && !ran.text.contains("hunter22"),
        "{ran:?}"
    );
    assert!(world.tailcap(&["doctor"]).text.contains("off; --mask=env would mask GITHUB_TOKEN\n"));
}
