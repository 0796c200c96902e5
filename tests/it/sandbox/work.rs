//! Real work inside a sandbox.

use super::servers::{ELSEWHERE, Server, free_port};
use super::{Kernel, Sandbox};
use crate::support::{World, has};

const WHEEL: &str = r#"import zipfile
with zipfile.ZipFile("greet-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greet.py", "WORD = 'from pip'")
    wheel.writestr("greet-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n")
    wheel.writestr("greet-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("greet-1.0.dist-info/RECORD", "")
"#;

#[test]
fn pip_installs_from_a_registry_once_it_is_allowed() {
    if !has("python3") {
        return;
    }
    let sandbox = Sandbox::start(&[]);
    sandbox.write("../registry/simple/greet", "<a href='/greet-1.0-py3-none-any.whl'>greet</a>");
    sandbox.write("../registry/make.py", WHEEL);
    sandbox.bash("cd ../registry; python3 make.py").is(0, "");
    let registry = Server::start(ELSEWHERE, sandbox.path("registry"));
    sandbox.run("python3 -m venv .venv").is(0, "");
    let install = format!(
        ".venv/bin/pip install --disable-pip-version-check -i http://{}/simple greet",
        registry.address
    );
    sandbox.explains(&install, "not on its list");
    sandbox.run(".venv/bin/python -c 'import greet; print(greet.WORD)'").is(0, "from pip\n");
}

#[test]
fn npm_installs_from_a_registry_once_it_is_allowed() {
    if !has("npm") {
        return;
    }
    let sandbox = Sandbox::start(&[]);
    let registry = Server::start(ELSEWHERE, sandbox.path("registry"));
    let url = format!("http://{}", registry.address);
    let version = serde_json::json!({ "name": "greet", "version": "1.0.0", "dist": { "tarball": format!("{url}/greet.tgz") } });
    let listing = serde_json::json!({ "name": "greet", "dist-tags": { "latest": "1.0.0" }, "versions": { "1.0.0": version } });
    sandbox.write("../registry/greet", listing.to_string());
    sandbox.write("../registry/package/package.json", version.to_string());
    sandbox.write("../registry/package/index.js", "module.exports = 'from npm'");
    sandbox.bash("cd ../registry; tar czf greet.tgz package").is(0, "");
    sandbox.write("package.json", r#"{"scripts": {"test": "node -p \"require('greet')\""}}"#);
    sandbox.explains(
        &format!("npm install --no-audit --no-update-notifier --registry {url} greet"),
        "not on its list",
    );
    sandbox.run("npm test --silent --no-update-notifier").is(0, "from npm\n");
}

#[test]
fn a_build_a_debugger_and_a_session_work_on_each_kernel() {
    for kernel in Kernel::all().filter(|_| has("make") && has("cc") && has("gdb")) {
        let sandbox = Sandbox::on(kernel, World::new(), &[]);
        sandbox.write("hello.c", "int puts(const char *); int main(void) { puts(\"from C\"); }");
        sandbox
            .run(
                "nice make -s -j2 hello && ./hello; tar cf a.tar hello && tar xf a.tar; cat \
                 <(echo piped)",
            )
            .is(0, "from C\npiped\n");
        sandbox.run("gdb -nx -batch -ex run ./hello").says(0, "exited normally");
        sandbox
            .tailcap(&["--sandbox=box", "--preset=agent", "-c", "make nothing 2>&1 | tail -n 1"])
            .says(0, "Before the filter: status 2");
        sandbox
            .tailcap(&["--sandbox=box", "-c", "test -t 1 && tailcap read hello.c"])
            .says(0, "from C");
        sandbox
            .session(&["exec", "s", "read -p 'Name? ' n; echo hi $n", "--start", "--sandbox=box"])
            .says(75, "Waiting for input");
        sandbox
            .session(&["send", "s", "bob", "--key=Enter", "--sandbox=box"])
            .is(0, "bob\nhi bob\n");
    }
}

#[test]
fn a_dev_server_is_reached_from_inside_and_through_a_published_port() {
    if !has("python3") || !has("curl") {
        return;
    }
    let (published, private) = (free_port(), free_port());
    let sandbox = Sandbox::start(&["--publish", &published.to_string()]);
    sandbox.write("page", "served\n");
    assert!(!sandbox.run(&format!("curl http://127.0.0.1:{published}/")).text.contains("sandbox"));
    for (port, status_outside) in [(published, 0), (private, 7)] {
        let serve = format!("python3 -m http.server --bind 127.0.0.1 {port}");
        sandbox
            .session(&[
                "exec",
                &format!("s{port}"),
                &serve,
                "--start",
                "--sandbox=box",
                &format!("--port={port}"),
            ])
            .says(75, "Listening");
        let fetch = format!("curl -s http://localhost:{port}/page");
        sandbox.run(&fetch).is(0, "served\n");
        sandbox.bash(&fetch).is(status_outside, if status_outside == 0 { "served\n" } else { "" });
    }
}
