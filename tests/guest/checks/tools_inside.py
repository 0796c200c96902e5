"""What must keep working inside a sandbox of either form."""

import json

from harness import ALICE, Checks
from sandbox import Sandbox

checks = Checks()


@checks
def commands_run_as_the_user_on_a_terminal_and_change_the_workspace(
    box: Sandbox,
) -> None:
    box.c("test -t 1 && id -un && echo made >made && touch ~/own").prints("alice\n")
    ALICE.run("cat", "made", cwd=box.workspace).prints("made\n")
    box.tailcap("run", "--", "sh", "-c", "pwd; exit 3").fails(box.workspace, 3)
    piped = 'echo piped | tailcap --sandbox "$1" -c cat'
    ALICE.bash(piped, box.name, cwd=box.workspace).prints("piped\n")


@checks
def a_session_keeps_its_state_and_sees_a_prompt(box: Sandbox) -> None:
    box.tailcap("session", "start", "work").ok()
    box.tailcap("session", "exec", "work", "kept=7; tty").says("/dev/pts/")
    asked = box.tailcap("session", "exec", "work", "read x; echo $x$kept", "--json", "--wait=120")
    assert json.loads(asked.text)["state"] == "waiting_for_input", asked
    box.tailcap("session", "send", "work", "a", "--key=Enter", "--wait=120").says("a7")
    box.tailcap("session", "stop", "work").ok()


@checks
def make_gcc_and_git_work(box: Sandbox) -> None:
    box.c(
        """set -e
        mkdir c; cd c
        echo 'int puts(const char *); int main(void) { puts("from C"); }' >hello.c
        nice make -s -j2 CC=gcc hello
        git init -q -b main; git add hello.c
        git -c user.name=test -c user.email=test@example.invalid commit -qm first
        ./hello; git log --format=%s; ps -o user= $$"""
    ).says("from C\nfirst\nalice\n")


@checks
def cargo_works(box: Sandbox) -> None:
    box.c("cargo new -q --vcs none rust && cd rust && cargo run -q").says("Hello, world!")


@checks
def node_works_and_can_use_the_private_loopback(box: Sandbox) -> None:
    script = """
        const net = require("net");
        const server = net.createServer((peer) => peer.end("over loopback\\n"));
        server.listen(0, "127.0.0.1", () => {
            const client = net.connect(server.address().port, "127.0.0.1");
            client.on("end", () => server.close()).pipe(process.stdout);
        });"""
    box.tailcap("run", "--", "node", "-e", script).says("over loopback\n")


@checks
def mcp_runs_its_commands_there(box: Sandbox) -> None:
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    call = {"name": "bash", "arguments": {"command": "cat /proc/self/cgroup"}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ]
    lines = "\n".join(json.dumps({"jsonrpc": "2.0", **message}) for message in messages)
    talk = 'coproc tailcap mcp --sandbox "$1"; echo "$2" >&${COPROC[1]}; head -n 2 <&${COPROC[0]}'
    ALICE.bash(talk, box.name, lines, cwd=box.workspace).says("/tailcap-sandbox")


@checks
def setup_points_an_agent_at_it(box: Sandbox) -> None:
    shown = ALICE.run("tailcap", "setup", "claude-code", "--sandbox", box.name)
    shown.says(f"run in the sandbox {box.name}")
    shown.says("--sandbox")
