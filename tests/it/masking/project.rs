//! The secrets that a command loads or sets by itself.

use super::{Guarded, random};
use crate::support::{Run, World};

const FROM_FILE: &str = "[masked:PAY_TOKEN.dotenv]";

/// A repository whose `.env` has the secret that is returned, as does its log.
fn project() -> (Guarded, String) {
    let (world, secret) = (Guarded::new(), random(24));
    world.write(".git/HEAD", "");
    world.write(".env", format!("PORT=80\nPAY_TOKEN={secret}\n"));
    world.write("logs/app.log", format!("sent {secret}\nPAY_TOKEN={secret}\n"));
    (world, secret)
}

#[test]
fn a_secret_of_an_env_file_is_masked_in_traces_and_logs() {
    let (world, secret) = project();
    for script in [
        "set -x; . ./.env",
        "export $(cat .env | xargs); env",
        "cat .env | xargs env | grep PAY",
        "cat logs/app.log",
        "cd logs; grep -r PAY .",
        "grep PORT .env; set -x; . ./.env",
        "cat .env >copy; cat logs/app.log",
        "source /dev/null && eval 'cat logs/app.log' </dev/null && pwd -P >|cwd",
    ] {
        let ran = world.c(script);
        world.assert_hidden(&secret, &ran.says(0, FROM_FILE).says(0, "edit around").text);
    }
    for call in [&["read", "logs/app.log"][..], &["grep", "sent"]] {
        world.assert_hidden(
            &secret,
            &world.tailcap(&[call, &["--mask=env"]].concat()).says(0, FROM_FILE).text,
        );
    }
    world.command(&["filter", "--mask=env"]).fed(&secret).says(0, FROM_FILE);
    let mut from_below = world.command(&["--mask=env", "-c", "cat app.log"]);
    from_below.current_dir(world.path("work/logs")).ran().says(0, FROM_FILE);
}

#[test]
fn a_view_of_the_env_file_is_left_whole() {
    let (world, secret) = project();
    let line = format!("PAY_TOKEN={secret}\n");
    for script in
        ["cat .env", "cat -n .env*", "cd logs && tail -1 ../.env | sort", "sed -n 2p \"$PWD/.env\""]
    {
        assert!(world.c(script).text.ends_with(&line), "{script}");
    }
    let both = world.c("cat .env; head -1 logs/app.log");
    both.says(0, &format!("{line}sent {FROM_FILE}"));
    world.tailcap(&["read", ".env", "--mask=env"]).is(0, &format!("PORT=80\n{line}"));
    for searched in [world.c("grep -rn PAY_ ."), world.tailcap(&["grep", "PAY_", "--mask=env"])] {
        searched.says(0, &line).says(0, &format!("PAY_TOKEN={FROM_FILE}"));
    }
}

#[test]
fn env_files_are_found_by_their_usual_names_and_read_as_people_save_them() {
    let secret = random(24);
    let text = format!("# keys\r\nexport PAY_TOKEN = \"{secret}\" # live\r\n");
    let in_utf16: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, content, start) in [
        (".env.production", text.clone().into_bytes(), ":"),
        ("prod.env", format!("\u{feff}PAY_TOKEN='{secret}'").into(), ":"),
        (".envrc", in_utf16, ":"),
        ("api/.env", text.clone().into(), "cd api && cd .."),
        ("conf/vars", text.clone().into(), ": --env-file=conf/vars"),
        ("../home/keys.sh", format!("PAY_TOKEN={secret}").into(), ". ~/keys.sh"),
    ] {
        let world = World::new();
        world.write(name, content);
        world.write("log", &secret);
        world.tailcap(&["--mask=env", "-c", &format!("{start}; cat log")]).says(0, FROM_FILE);
    }
}

#[test]
fn what_every_project_has_in_its_env_file_is_no_secret() {
    let world = World::new();
    let shared = format!("SECRET_KEY={}\n", random(24));
    let text = format!(
        "{shared}DB_PASSWORD=postgres\nAPI_KEY=your-api-key-here\nA_TOKEN=${{OTHER_TOKEN}}\n"
    );
    world.write(".env.example", shared);
    world.write(".env", &text);
    world.write("README", &text);
    world.bash("mkfifo .env.local; mkdir .env.d").is(0, "");
    world.tailcap(&["--mask=env", "-c", "cat README"]).is(0, &text);
}

#[test]
fn a_secret_that_the_command_line_sets_is_masked() {
    let (world, secret) = (Guarded::new(), random(24));
    for script in [
        format!("export PAY_TOKEN={secret}\nprintenv PAY_TOKEN"),
        format!("export A=1 PAY_TOKEN='{secret}' && eval 'set -x; : $PAY_TOKEN'"),
        format!("env PAY_TOKEN=\"{secret}\" sh -c 'echo $PAY_TOKEN'"),
    ] {
        world
            .assert_hidden(&secret, &world.c(&script).says(0, "[masked:PAY_TOKEN.elsewhere]").text);
    }
}

#[test]
fn the_start_up_files_of_zsh_are_read_whatever_it_is_called() {
    if !crate::support::has("zsh") {
        return;
    }
    let world = World::new();
    world.write("../home/.zshenv", format!("export PAY_TOKEN={}\n", random(24)));
    for name in ["zsh-5.9", "zsh5"] {
        let call = format!("tailcap --mask=env --shell ./{name} -c 'printenv PAY_TOKEN'");
        world.bash(&format!("ln -s $(command -v zsh) {name}; {call}")).says(0, FROM_FILE);
    }
}

#[test]
fn a_secret_that_a_start_up_file_sets_is_masked() {
    for (file, shell, flags) in [
        (".bash_profile", "bash", "-lc"),
        (".zshenv", "zsh", "-c"),
        (".zprofile", "zsh", "-lc"),
        ("keys", "bash", "-c"),
    ] {
        let (world, secret) = (World::new(), random(24));
        world.write(&format!("../home/{file}"), format!("export PAY_TOKEN={secret}\n"));
        let mut call =
            world.command(&["--mask=env", "--shell", shell, flags, "printenv PAY_TOKEN"]);
        call.env("BASH_ENV", world.path("home/keys")).ran().says(0, FROM_FILE);
    }
}
