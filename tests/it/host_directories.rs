//! Spill files go where the host reads without asking.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{Run, World};

/// The directory of the spill file of a call by `host`, made from `work/inner`.
fn spill_directory(world: &World, host: &str, flags: &[&str]) -> PathBuf {
    world.write("inner/file", "");
    let mut command = world.command(&["--preset", "agent", "--host", host]);
    command.current_dir(world.path("work/inner")).env("CLAUDE_CODE_SESSION_ID", "session");
    let ran = command.args(flags).args(["-c", "seq 90000"]).ran();
    let path = Path::new(ran.after("Full output: "));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    path.parent().unwrap().to_owned()
}

fn make(path: PathBuf) -> PathBuf {
    std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o755)
        .recursive(true)
        .create(&path)
        .unwrap();
    path
}

fn claude_root(world: &World) -> PathBuf {
    world.path(&format!("spill/claude-{}", nix::unistd::geteuid()))
}

#[test]
fn each_host_gets_its_own_directory_unless_the_user_has_chosen() {
    let world = World::new();
    let work = world.path("work").display().to_string();
    let slug = work.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
    make(claude_root(&world).join(&slug).join("session"));
    make(claude_root(&world).join(format!("{slug}-inner/another-session")));
    make(world.path("home/.gemini/tmp"));
    make(world.path("home/.qwen"));
    world.write(
        "../home/.gemini/projects.json",
        format!(r#"{{"projects": {{"{work}": "work-1"}}}}"#),
    );
    for (host, wanted) in [
        ("claude-code", claude_root(&world).join(&slug)),
        ("opencode", make(world.path("spill/opencode"))),
        ("gemini-cli", world.path("home/.gemini/tmp/work-1")),
        ("qwen-code", world.path("home/.qwen/tmp")),
        ("codex", world.path("spill")),
    ] {
        assert_eq!(spill_directory(&world, host, &[]), wanted);
        assert_eq!(spill_directory(&world, host, &["--preset", "classic"]), world.path("spill"));
        assert_eq!(spill_directory(&world, host, &["--spill-dir", &work]), world.path("work"));
    }
    let cleaned = world.tailcap(&["clean", "--all"]);
    assert_eq!(cleaned.text.matches("removed 1 spill file").count(), 4, "{cleaned:?}");
}

#[test]
fn a_directory_that_another_user_could_have_made_is_not_used() {
    let world = World::new();
    let directory = world.path("spill/opencode");
    let is_avoided = || spill_directory(&world, "opencode", &[]) == world.path("spill");
    assert!(is_avoided() && !directory.exists());
    symlink(world.path("work"), &directory).unwrap();
    assert!(is_avoided());
    fs::remove_file(&directory).unwrap();
    fs::set_permissions(make(directory.clone()), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(is_avoided());
    fs::set_permissions(&directory, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(!is_avoided());
    if nix::unistd::geteuid().is_root() {
        std::os::unix::fs::chown(&directory, Some(65534), None).unwrap();
        assert!(is_avoided());
    }
}

#[test]
fn the_directories_of_all_projects_are_swept_together() {
    let world = World::new();
    make(claude_root(&world));
    let first = spill_directory(&world, "claude-code", &[]);
    let abandoned = claude_root(&world).join("-abandoned");
    fs::rename(first, &abandoned).unwrap();
    spill_directory(&world, "claude-code", &["--spill-expiry", "0"]);
    crate::support::wait_until("the sweep", || fs::read_dir(&abandoned).unwrap().count() == 0);
}

#[test]
fn with_no_file_the_digest_still_finds_an_error_in_the_middle() {
    let world = World::new();
    let passes = "seq -f 'test t%g ... ok' 20000";
    let script = format!("{passes}; echo 'error: boom'; {passes}; exit 1");
    let ran = world.tailcap(&["--preset", "agent", "--spill-dir", "/no/such", "-c", &script]);
    ran.says(1, "error: boom\n").says(1, "The rest was not saved: ");
}
