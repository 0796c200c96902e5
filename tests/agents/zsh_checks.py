"""The conversation on the shell route, for a user whose shell is zsh."""

import shutil
import subprocess
from pathlib import Path

from agents import AGENTS, write
from checks import SHORT, Checks, Conversation, directory_persists, failing_flood, undo_still_works
from replies import Mismatch

ZSHENV = 'path=("$HOME/zsh tools" $path)\nown_function() { print hello from zshenv }\n'
# Its flood must not cut the snapshot that Claude Code takes.
ZSHRC = f"{SHORT[0]}\ngreet() {{ print hello from zshrc }}\nalias salute='print hello from an alias'\n"


def prepare(home: Path) -> dict[str, str]:
    zsh = shutil.which("zsh")
    if not zsh:
        raise Mismatch("zsh is not installed")
    write(home / ".zshenv", ZSHENV)
    write(home / ".zshrc", ZSHRC)
    write(home / "zsh tools/own-tool", "#!/bin/sh\necho hello from zshenv\n")
    (home / "zsh tools/own-tool").chmod(0o755)
    # Codex takes the shell from the user's account.
    write(home / "passwd", f"root:x:0:0::{home}:{zsh}\n")
    subprocess.run(["mount", "--bind", home / "passwd", "/etc/passwd"], check=True)
    return {"SHELL": zsh}


def runs_in_zsh(talk: Conversation) -> None:
    talk.reply(talk.run('words=(first second); echo "$words[1] ${ZSH_VERSION:+zsh}"')).expect_lines(
        ["first zsh"]
    )


def zshenv_is_kept(talk: Conversation) -> None:
    talk.reply(talk.run("own_function")).expect_lines(["hello from zshenv"])


def path_is_kept(talk: Conversation) -> None:
    talk.reply(talk.run("own-tool")).expect_lines(["hello from zshenv"])


def zshrc_is_kept(talk: Conversation) -> None:
    talk.reply(talk.run("greet; salute")).expect_lines(["hello from zshrc", "hello from an alias"])


def checks_for(name: str, route: str) -> Checks:
    checks: Checks = {
        "commands run in zsh": runs_in_zsh,
        "the functions of .zshenv are kept": zshenv_is_kept,
        "a failing flood": failing_flood,
    }
    is_ours = route == "shell" and not AGENTS[name].has_hook
    # With or without tailcap, Claude Code sets PATH to its own, and the others read no .zshrc.
    if name == "claude-code":
        checks |= {
            "the functions and aliases of .zshrc are kept": zshrc_is_kept,
            "cd persists": directory_persists,
        }
    else:
        checks["the PATH of .zshenv is kept"] = path_is_kept
    return checks | {"setup --undo takes the change back": undo_still_works} if is_ours else {}
