"""What worked in Codex's own shell tool without tailcap, and must still work."""

import json
from pathlib import Path

from agents import write
from checks import SHORT, Checks, Conversation
from replies import capture, expect


def prepare(home: Path) -> dict[str, str]:
    write(home / ".bashrc", "greet() { echo hello from bashrc; }\n")
    write(home / "own.sh", "own_function() { echo hello from BASH_ENV; }\n")
    return {"BASH_ENV": str(home / "own.sh")}


def start(talk: Conversation, command: str, has_terminal: bool = False) -> tuple[str, int]:
    text = talk.model.call("exec_command", {"cmd": command, "yield_time_ms": 4000, "tty": has_terminal})
    return text, int(capture(r"session ID (\d+)", text))


def type_in(talk: Conversation, session: int, text: str) -> str:
    return talk.model.call("write_stdin", {"session_id": session, "chars": text, "yield_time_ms": 3000})


def functions_are_kept(talk: Conversation) -> None:
    talk.reply(talk.run("greet; own_function")).expect_lines(["hello from bashrc", "hello from BASH_ENV"])


def repl_works(talk: Conversation) -> None:
    _, session = start(talk, "python3 -q", has_terminal=True)
    expect("42" in type_in(talk, session, "6 * 7\n"), "the REPL did not answer")


def server_is_seen_and_interrupted(talk: Conversation) -> None:
    text, session = start(talk, f"{SHORT[0]}; echo ready; sleep 100")
    expect("\nready\n" in text and len(text) < 2000, f"the first result is {text[-400:]!r}")
    expect("code 130" in type_in(talk, session, "\x03"), "Ctrl-C did not end it")


def sh_keeps_its_pipelines(talk: Conversation) -> None:
    text = talk.model.call("exec_command", {"cmd": f"bash -c '{SHORT[0]}' | wc -l", "shell": "sh"})
    talk.reply(text).expect_lines([str(len(SHORT[1]))])


def script_gets_the_real_output(talk: Conversation) -> None:
    call = json.dumps({"cmd": "seq 3000"})
    script = f"text((await tools.exec_command({call})).output.trim().split('\\n').length)"
    text = talk.model.call("functions/exec", {"script": script})
    expect(text.endswith("3000"), f"the script got {text!r}")


def checks_for(name: str, route: str) -> Checks:
    checks: Checks = {
        "the user's functions are kept": functions_are_kept,
        "a REPL works": repl_works,
        "a server's ready line arrives, and Ctrl-C ends it": server_is_seen_and_interrupted,
        "a bash inside a pipeline of sh is left alone": sh_keeps_its_pipelines,
    }
    return checks if (name, route) == ("codex", "shell") else {}
