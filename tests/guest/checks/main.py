"""Runs as root in the guest: sets the scene, then runs each group of checks."""

import socket
from collections.abc import Callable

import every_sandbox
import package
import plain_daemon
import system_form
import tools_inside
import user_form
from harness import ALICE, ROOT, Tally
from sandbox import SECRET, SERVER_PORT, Sandbox


def set_the_scene() -> None:
    ROOT.bash(
        """set -e
        useradd --create-home --shell /bin/bash alice
        useradd --create-home --shell /bin/bash bob
        useradd --create-home --shell /bin/bash --base-dir /var carol
        install -d -o alice /opt/alices
        dpkg --force-unsafe-io --install /payload/tailcap.deb
        loginctl enable-linger alice carol
        systemctl start user@$(id -u alice).service user@$(id -u carol).service"""
    ).ok()
    ALICE.bash(f"echo hunter2 >{SECRET}").ok()
    ALICE.bash("for top in ~/workspace ~/project; do git init -q $top/repo; touch $top/.envrc; done").ok()
    ALICE.run("systemctl", "--user", "set-environment", "LOGIN_KEY=hunter2").ok()
    ALICE.run("systemctl", "--user", "enable", "--now", "tailcap.socket").ok()


def check_form(tally: Tally, form: str, start: Callable[[], Sandbox]) -> None:
    try:
        sandbox = start()
    except Exception:  # noqa: BLE001 (any fault is one failed check)
        tally.fail(f"{form}: starting")
    else:
        tally.run(form, tools_inside.checks + every_sandbox.checks, sandbox)
        sandbox.stop()


def main() -> None:
    tally = Tally()
    set_the_scene()
    with socket.create_server(("127.0.0.1", SERVER_PORT)):
        tally.run("package", package.checks)
        tally.run("plain daemon", plain_daemon.checks)
        # Each form is checked with another sandbox beside it.
        user_form.start("neighbour", "/opt/alices")
        check_form(tally, "system sandbox", system_form.start)
        check_form(tally, "user sandbox", user_form.start_limited)
        tally.run("system form", system_form.checks)
        tally.run("user form", user_form.checks)
    print(f"{tally.passed} passed, {tally.failed} failed")


if __name__ == "__main__":
    main()
