"""How the model makes its calls, and the conversation under the classic preset."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from agents import AGENTS, Agent
from dialects import Json
from model import Model
from replies import Mismatch, Reply, capture, expect

# Each is over every host's cap, and over tailcap's own limits.
SHORT = "seq 12000", [str(number) for number in range(1, 12_001)]
WIDE = "seq -f 'wide %0900g' 100", [f"wide {number:0900}" for number in range(1, 101)]
WIDE_CHARACTERS = (
    "for n in $(seq 100); do printf '%s ' $n; printf '語%.0s' $(seq 300); echo; done",
    [f"{number} {'語' * 300}" for number in range(1, 101)],
)
ERROR = "main.c:7:1: error: expected a semicolon"

# A variable of many lines, which makes a flood of `env`.
BULKY_ENVIRONMENT = {"PROOF_BULK": "\n".join(SHORT[1])}

# Only the login shell that takes Claude Code's snapshot defines this function.
BASHRC = "if shopt -q login_shell; then seq 12000; greet() { echo hello from bashrc; }; fi\n"


def text_in(result: str) -> str:
    """The text of an MCP result that the agent shows as JSON."""
    try:
        return str(json.loads(result)["content"][0]["text"])
    except (ValueError, TypeError):
        raise Mismatch(f"the result is not whole: {result[:200]!r}") from None


@dataclass(frozen=True)
class Conversation:
    model: Model
    agent: Agent
    route: str
    # Whether the model calls a tool from a script, as most of Codex's models must.
    uses_scripts: bool = False

    def tool(self, name: str, arguments: Json) -> str:
        if self.uses_scripts:
            script = f"text(await tools.mcp__tailcap__{name}({json.dumps(arguments)}))"
            return text_in(
                capture(r"(?s)^Output:\n(.*)", self.model.call("functions/exec", {"script": script}))
            )
        result = self.model.call(self.agent.mcp_tool.format(name), arguments)
        return text_in(result) if self.agent.shows_json else result

    def run(self, command: str, timeout: int | None = None) -> str:
        if self.route == "mcp":
            return self.tool("bash", {"command": command})
        arguments = self.agent.shell_arguments | {self.agent.command_argument: command}
        if timeout:
            arguments["timeout"] = timeout * self.agent.timeout_scale
        return self.model.call(self.agent.shell_tool or "", arguments)

    def reply(self, text: str) -> Reply:
        return Reply.of(text, self.agent.framing)

    def follow(self, hint: str) -> str:
        """Makes a hinted call to the letter: a command, or over MCP `tool name=value ...`."""
        if self.route == "shell":
            return self.run(hint)
        name, *words = shlex.split(hint)
        pairs = (word.split("=", 1) for word in words)
        return self.tool(name, {key: int(value) if value.isdigit() else value for key, value in pairs})

    def read_until(self, path: str, printed: list[str], wanted: int) -> None:
        """Pages through a file by its hints until `wanted` lines have arrived, each once."""
        read = (
            f"tailcap read {shlex.quote(path)}" if self.route == "shell" else f"read path={shlex.quote(path)}"
        )
        seen, argument = 0, ""
        while seen < wanted:
            page = self.reply(self.follow(f"{read} {argument}"))
            if not page.notes:
                page.expect_lines(printed[seen:])
                return
            first, last = page.expect_range(printed)
            expect(first == seen + 1, f"the page after line {seen} starts at line {first}")
            seen, argument = last, capture(r"Use (\S+) to continue", page.footer()[4])

    def expect_tail(self, text: str, printed: list[str]) -> None:
        """One footer, ours; its range is what arrived; and its file gives the lines that did not."""
        reply = self.reply(text)
        first, last = reply.expect_range(printed)
        expect(1 < first <= last == len(printed), f"lines {first}-{last} are not a tail")
        self.read_until(capture(r"^Full output: (.*)", reply.footer()[4]), printed, first - 1)


Checks = dict[str, Callable[[Conversation], None]]


def flood(command: str, printed: list[str]) -> Callable[[Conversation], None]:
    return lambda talk: talk.expect_tail(talk.run(command), printed)


def failing_flood(talk: Conversation) -> None:
    printed = [ERROR, *SHORT[1]]
    text = talk.run(f"echo '{ERROR}'; {SHORT[0]}; bash -c 'exit 3'")
    talk.expect_tail(text, printed)
    expect(
        re.search(r"Exit status 3|(Exit|exit|exited with) code 3", text), "the model is not told the status"
    )
    context = talk.reply(talk.follow(capture(r"^\[See the first error in context: (.*)\]$", text)))
    expect(ERROR in context.lines, "the hinted page lacks the error")


def quiet_failure(talk: Conversation) -> None:
    text = talk.run("bash -c 'exit 7'")
    expect(re.search(r"Exit status 7|(Exit|exit|exited with) code 7", text), f"no status in {text!r}")


def json_is_text(talk: Conversation) -> None:
    takes_spaces_out = talk.agent.package.label == "copilot-cli" and talk.route == "mcp"
    for value in ["7", "true", '{"a": 1}']:
        arrives = value.replace(" ", "") if takes_spaces_out else value
        talk.reply(talk.run(f"echo '{value}'")).expect_lines([arrives])


def slow_in_shell(talk: Conversation) -> None:
    text = talk.run(f"{SHORT[0]}; sleep 7; {WIDE[0]}")
    log = capture(r"^\[Still running after \d+s\. Live log: (.*)\]$", text)
    expect(log in talk.reply(text).footer()[4], "the live log is not the footer's file")
    talk.expect_tail(text, SHORT[1] + WIDE[1])


def timed_out_by_host(talk: Conversation) -> None:
    text = talk.run(f"{SHORT[0]}; sleep 20", timeout=8)
    # Claude Code lets the command go on, and names a file with what it has printed.
    if moved := re.search(r"(/[^\n:]+\.output)\b", text):
        text = talk.run(f"cat {shlex.quote(moved[1])}")
    log = capture(r"(?:Live log|Full output): (.*)\]$", text)
    talk.read_until(log, SHORT[1], len(SHORT[1]))


def slow_over_mcp(talk: Conversation) -> None:
    """It outlasts the minute that some hosts allow, and the others get it in one call."""
    text = talk.run(f"{SHORT[0]}; sleep 65; {WIDE[0]}")
    if talk.agent.package.label not in ["pi", "opencode", "cline"]:
        talk.expect_tail(text, SHORT[1] + WIDE[1])
        return
    talk.expect_tail(text, SHORT[1])
    hint = capture(r'(session action="wait" name="[^"]+")', text)
    talk.expect_tail(talk.follow(hint), WIDE[1])


def lookalikes_are_capped(talk: Conversation) -> None:
    for command in ["env", f"SNAPSHOT_FILE=x; {SHORT[0]} # Snapshot file"]:
        text = talk.run(command)
        expect(
            len(re.findall(r"^\[Showing lines", text, re.MULTILINE)) == 1, f"`{command}` has no one footer"
        )
        expect("Full output: " in talk.reply(text).footer()[4], f"`{command}` was not capped by tailcap")


def directory_persists(talk: Conversation) -> None:
    talk.run(f"mkdir inner && cd inner && {SHORT[0]}")
    talk.reply(talk.run('basename "$PWD"')).expect_lines(["inner"])


def snapshot_is_whole(talk: Conversation) -> None:
    talk.reply(talk.run("greet")).expect_lines(["hello from bashrc"])


def undo_still_works(talk: Conversation) -> None:
    """Some agents rewrite their settings as they run."""
    setup = ["tailcap", "setup", talk.agent.package.label, "--via", talk.route]
    undone = subprocess.check_output([*setup, "--undo"], text=True)
    expect(
        re.search(
            r"^-(shell|shellPath|\S*\.(tailcap|CLAUDE_CODE_SHELL|BASH_ENV|postToolUse))\b",
            undone,
            re.MULTILINE,
        ),
        f"nothing went: {undone!r}",
    )
    expect("This gives" in subprocess.check_output(setup, text=True), "the change is still there")


def checks_for(name: str, route: str) -> Checks:
    checks = {
        "a flood of short lines": flood(*SHORT),
        "a flood of wide lines": flood(*WIDE),
        "a flood of three-byte characters": flood(*WIDE_CHARACTERS),
        "a failing flood": failing_flood,
        "a silent failure shows its status": quiet_failure,
        "output that is JSON arrives as text": json_is_text,
    }
    if route == "mcp":
        checks["a slow command"] = slow_over_mcp
    elif not AGENTS[name].has_hook:
        checks["a slow command"] = slow_in_shell
        checks["a command that looks like a probe is capped"] = lookalikes_are_capped
        if name == "claude-code":
            checks["cd persists"] = directory_persists
            checks["the shell snapshot is whole"] = snapshot_is_whole
        # Codex has no timeout.
        if name != "codex":
            checks["the host's timeout leaves a way to the output"] = timed_out_by_host
    return checks | {"setup --undo takes the change back": undo_still_works}
