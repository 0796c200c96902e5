"""The situations in which an agent is tried: how the user's world is made, and what is checked in it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cap_checks
import checks
import codex_checks
import confined_checks
import preset_checks
import rule_checks
import terminal_checks
import zsh_checks
from agents import write
from packages import SSH_SERVER, Package


@dataclass(frozen=True)
class World:
    agent: str
    home: Path
    cache: Path


@dataclass(frozen=True)
class Scenario:
    # Takes the agent's name and the route. Where it gives no check, the scenario does not apply.
    checks_for: Callable[[str, str], checks.Checks]
    setup_flags: list[str]
    # Runs before setup, and returns the variables that the user has.
    prepare: Callable[[World], dict[str, str]] = lambda _: {}
    needs: tuple[Package, ...] = ()
    uses_scripts: bool = False
    # Gives the agent rules of its own in place of the approvals, and returns its flags for them.
    rules: Callable[[World], list[str]] | None = None


def choose_scripting_model(world: World) -> dict[str, str]:
    settings = world.home / ".codex/config.toml"
    write(settings, settings.read_text().replace('model = "mock"', 'model = "gpt-6.2-sol"'))
    return {}


def script_checks(name: str, route: str) -> checks.Checks:
    floods = {"a failing flood": checks.failing_flood, "a flood of wide lines": checks.flood(*checks.WIDE)}
    left_alone: checks.Checks = {"the script gets the real output": codex_checks.script_gets_the_real_output}
    return (floods if route == "mcp" else left_alone) if name == "codex" else {}


CLASSIC = ["--preset", "classic"]

SCENARIOS = {
    "classic": Scenario(checks.checks_for, CLASSIC),
    # The agent preset needs no flag, since it is what setup gives.
    "agent": Scenario(preset_checks.checks_for, ["--instructions"], lambda _: preset_checks.ENVIRONMENT),
    "rules": Scenario(
        rule_checks.checks_for, [], rules=lambda it: rule_checks.prepare(it.agent, it.home, False)
    ),
    "sandbox": Scenario(
        rule_checks.sandbox_checks_for, [], rules=lambda it: rule_checks.prepare(it.agent, it.home, True)
    ),
    "confined": Scenario(
        confined_checks.checks_for,
        [*CLASSIC, "--sandbox", "auto"],
        lambda it: confined_checks.prepare(it.home),
    ),
    "codex": Scenario(codex_checks.checks_for, [], lambda it: codex_checks.prepare(it.home)),
    "cap": Scenario(cap_checks.checks_for, CLASSIC, lambda it: cap_checks.LOWERINGS[it.agent][1](it.home)),
    "zsh": Scenario(zsh_checks.checks_for, CLASSIC, lambda it: zsh_checks.prepare(it.home)),
    "terminal": Scenario(
        terminal_checks.checks_for,
        [],
        lambda it: terminal_checks.prepare(it.home, SSH_SERVER.executable(it.cache)),
        needs=(SSH_SERVER,),
    ),
    "scripts": Scenario(script_checks, CLASSIC, choose_scripting_model, uses_scripts=True),
}
