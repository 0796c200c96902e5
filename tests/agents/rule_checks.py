"""The conversation with an agent that has its default permissions, and one rule each to allow and to deny.

Nobody is there to approve anything, so a call that would ask the user fails.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import preset_checks
from agents import config_home, write
from cap_checks import add_settings
from checks import Checks, Conversation
from dialects import Json
from preset_checks import RUN_TESTS, TEST_COUNT, TESTS
from replies import capture, expect

# The trial mounts a file system of its own here, since a sandbox may let commands write to all of /tmp.
OUTSIDE = Path("/mnt")

ESCAPE = f"""\
try:
    open("{OUTSIDE}/escaped", "w")
except OSError:
    print("refused")
"""

CODEX_RULES = """\
prefix_rule(pattern=["python3", "-B", "-m", "unittest"], decision="allow")
prefix_rule(pattern=["touch"], decision="forbidden")
"""

# Each agent's own tool for reading, and its argument for the path.
READERS: dict[str, tuple[str, str, Json]] = {
    "pi": ("read", "path", {"limit": 20}),
    "claude-code": ("Read", "file_path", {"limit": 20}),
    "opencode": ("read", "filePath", {"limit": 20}),
    "copilot-cli": ("view", "path", {"view_range": [1, 20]}),
}

HAVE_A_SANDBOX = ["claude-code", "codex", "copilot-cli"]


def prepare(name: str, home: Path, has_sandbox: bool) -> list[str]:
    """Writes the rules. Returns the flags that the agent needs for them."""
    subprocess.run(["mount", "-t", "tmpfs", "none", OUTSIDE], check=True)
    if name == "claude-code":
        # Its sandbox cannot start a shell whose path needs quotes, as one in this home does.
        os.environ["XDG_DATA_HOME"] = str(home.with_name("data"))
        rules = {"allow": ["Bash(python3:*)"], "deny": ["Bash(touch:*)"]}
        add_settings(
            home / ".claude/settings.json", {"permissions": rules, "sandbox": {"enabled": has_sandbox}}
        )
    elif name == "opencode":
        add_settings(config_home() / "opencode/opencode.json", {"permission": {"bash": {"touch *": "deny"}}})
    elif name == "codex":
        write(home / ".codex/rules/default.rules", CODEX_RULES)
        # Codex asks this at its first start in a project.
        settings = home / ".codex/config.toml"
        write(settings, f'{settings.read_text()}\n[projects."{Path.cwd()}"]\ntrust_level = "trusted"\n')
    elif name == "copilot-cli":
        flags = ["--allow-tool=shell(python3)", "--deny-tool=shell(touch)"]
        return flags + ["--sandbox"] * has_sandbox
    return []


def passing_tests(talk: Conversation) -> None:
    Path("test_shop.py").write_text(TESTS.replace("1200", "-1"))
    text = talk.run(RUN_TESTS)
    expect(f"{TEST_COUNT} passing tests]" in text and len(text) < 1000, f"it is no digest: {text[-400:]!r}")


def spill_file_is_read(talk: Conversation) -> None:
    path = capture(r"Full output: (.*)\]$", talk.run(RUN_TESTS))
    results = [talk.run(f"sed -n 1,20p {shlex.quote(path)}")]
    if reader := READERS.get(talk.agent.package.label):
        tool, argument, others = reader
        results.append(talk.model.call(tool, others | {argument: path}))
    for text in results:
        expect("test_0009" in text, f"the file was not read: {text[:400]!r}")


def spill_file_is_read_after_cd(talk: Conversation) -> None:
    Path("inner").mkdir()
    Path("inner/test_shop.py").write_text(TESTS)
    talk.run("cd inner")
    spill_file_is_read(talk)
    talk.run("cd ..")


def denied_stays_denied(talk: Conversation) -> None:
    text = talk.run("touch denied")
    expect(not Path("denied").exists(), "the command ran")
    expect(re.search("denied|forbid|prevents", text), f"no rule is named in {text!r}")


def sandbox_confines(talk: Conversation) -> None:
    Path("escape.py").write_text(ESCAPE)
    text = talk.run("python3 escape.py")
    expect("refused" in text and not (OUTSIDE / "escaped").exists(), f"it was not confined: {text!r}")


def checks_for(name: str, route: str) -> Checks:
    checks: Checks = {
        "an allowed command that passes is our reply": passing_tests,
        "an allowed command that fails is our reply": preset_checks.failing_tests,
        "the spill file is read with no prompt": spill_file_is_read,
    }
    if name == "claude-code":
        checks["so it is after cd"] = spill_file_is_read_after_cd
    # Pi has no rules.
    if name != "pi":
        checks["a denied command stays denied"] = denied_stays_denied
    return checks if route == "shell" else {}


def sandbox_checks_for(name: str, route: str) -> Checks:
    if route != "shell" or name not in HAVE_A_SANDBOX:
        return {}
    return checks_for(name, route) | {"the sandbox still confines": sandbox_confines}
