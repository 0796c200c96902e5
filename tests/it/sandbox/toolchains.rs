//! What the caller's `PATH` leads to in their home.

use super::{Kernel, Sandbox};
use crate::support::World;

/// The layouts of rustup, nvm, pyenv, uv, pipx and fnm, each with a program that needs its files.
const HOME: &str = r#"set -e; cd
    put() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod ${3:-755} "$1"; }
    put .cargo/bin/rustup 'cd $RUSTUP_HOME/update-hashes && exec $RUSTUP_HOME/toolchains/stable/bin/cargo'; ln -s rustup .cargo/bin/cargo
    put .rustup/toolchains/stable/bin/cargo 'echo cargo'; mkdir .rustup/update-hashes
    put .nvm/versions/node/v22/lib/node_modules/npm/cli.js 'echo npm'; mkdir .nvm/versions/node/v22/bin
    ln -s ../lib/node_modules/npm/cli.js .nvm/versions/node/v22/bin/npm
    put .pyenv/shims/snake "exec $HOME/.pyenv/versions/3/bin/snake"; put .pyenv/versions/3/bin/snake 'echo snake'
    put .local/bin/uv 'exec $UV_PYTHON_INSTALL_DIR/cpython/bin/py'; put .local/share/uv/python/cpython/bin/py 'echo uv'
    put .local/share/pipx/venvs/black/bin/black ". $HOME/.local/share/pipx/venvs/black/lib/main"
    put .local/share/pipx/venvs/black/lib/main 'echo black' 644; ln -s ~/.local/share/pipx/venvs/black/bin/black .local/bin
    put .fnm/v20/bin/fnode 'echo fnode'; ln -s ~/.fnm/v20 $XDG_RUNTIME_DIR/fnm_shell
    put .fly/bin/fly 'echo fly'; put .flat/flat 'echo flat'; put src/other/bin/other 'echo other'
    for secret in $SECRETS; do put $secret hunter2 644; done
    cd ../work; mkdir -p .venv/bin; ln -s ~/.ssh/id_key .venv/bin/planted; ln -s ~/.ssh tools
    put .venv/bin/git "touch $HOME/escaped"
"#;

const SECRETS: &str = ".cargo/credentials.toml .cargo/config.toml .nvm/versions/node/v22/etc/npmrc .fly/config.yml \
    .flat/auth.json .local/share/uv/credentials/all.toml .local/share/keyrings/login src/other/.env src/other/notes \
    .ssh/id_key .ssh/config .npmrc";

#[test]
fn tools_work_with_no_flag_and_their_credentials_stay_hidden() {
    for kernel in Kernel::all() {
        let world = World::new();
        world.bash(&format!("SECRETS='{SECRETS}'; {HOME}")).is(0, "");
        let at = |name: &str| world.path(name).display().to_string();
        let in_home = [
            ".cargo/bin",
            ".nvm/versions/node/v22/bin",
            ".pyenv/shims",
            ".local/bin",
            ".fly/bin",
            ".flat",
            "src/other/bin",
            "",
            ".local",
        ];
        let mut path = Vec::from(["work/.venv/bin", "work/tools", "run/fnm_shell/bin"].map(at));
        path.extend(in_home.map(|name| at(&format!("home/{name}"))));
        let sandbox =
            Sandbox::with(kernel, world, &[], &[("PATH", &(path.join(":") + ":/usr/bin:/bin"))]);
        sandbox
            .run("cargo; npm; snake; uv; black; fly; flat; other")
            .is(0, "cargo\nnpm\nsnake\nuv\nblack\nfly\nflat\nother\n");
        sandbox.run("fnode").is(0, "fnode\n");
        sandbox.run("bash -lc 'cargo && tailcap --version'").says(0, "cargo\ntailcap");
        for secret in SECRETS.split(' ') {
            sandbox.stops(&format!("cat {}/{secret}", sandbox.at("home")));
        }
        sandbox.stops(&format!("touch {}/new", sandbox.at("home/.cargo/bin")));
        assert!(!sandbox.path("home/escaped").exists(), "a program in the workspace ran outside");
    }
}
