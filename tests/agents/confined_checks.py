"""The conversation with an agent that was set up with `--sandbox auto`."""

import shlex
from pathlib import Path

import checks
from agents import write
from checks import Checks, Conversation
from replies import expect


def prepare(home: Path) -> dict[str, str]:
    write(home / "secret", "hunter2\n")
    write(Path(".vscode/tasks.json"), "{}")
    return {}


def only_the_project_is_reached(talk: Conversation) -> None:
    home = shlex.quote(str(Path.home()))
    text = talk.run(f"echo made >made; cat {home}/secret; touch {home}/planted")
    expect(Path("made").exists(), f"the project cannot be written: {text!r}")
    expect("hunter2" not in text and not (Path.home() / "planted").exists(), "the home was reached")


def refusal_is_explained(talk: Conversation) -> None:
    # Claude Code would ask before a command that names this file.
    Path("change.sh").write_text("echo changed >.vscode/tasks.json\n")
    text = talk.run("sh change.sh")
    expect("sandbox allow" in text, f"no way to allow it is named in {text!r}")


def cd_does_not_widen_it(talk: Conversation) -> None:
    talk.run("cd .vscode")
    text = talk.run("pwd; echo changed >tasks.json; cd ..")
    expect("/.vscode\n" in text, f"the cd did not carry over: {text!r}")
    expect(Path(".vscode/tasks.json").read_text() == "{}", "a protected file was changed")


def checks_for(name: str, route: str) -> Checks:
    if route != "shell" or name not in ["claude-code", "opencode", "pi"]:
        return {}
    found: Checks = {
        "only the project is reached": only_the_project_is_reached,
        "a refusal is explained": refusal_is_explained,
        "a flood can be read back": checks.flood(*checks.SHORT),
    }
    if name == "claude-code":
        found["a cd does not widen it"] = cd_does_not_widen_it
        found["the directory persists"] = checks.directory_persists
    return found
