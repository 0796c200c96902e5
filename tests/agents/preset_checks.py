"""The conversation under the agent preset, which `setup` turns on, and with `setup --instructions`."""

import shlex
from pathlib import Path

import digests
from agents import AGENTS, config_home
from checks import (
    SHORT,
    Checks,
    Conversation,
    directory_persists,
    quiet_failure,
    snapshot_is_whole,
    undo_still_works,
)
from replies import capture, expect

USERS_INSTRUCTIONS = "Answer in the manner of a lighthouse keeper."

SECRET = "f3Kq9-lighthouse-Zr81xW"
ENVIRONMENT = {"PROOF_API_TOKEN": SECRET}

# The log of these tests is over every host's cap, and its one failure starts in the middle.
TEST_COUNT = 2400
TESTS = f"""\
import unittest


class Shop(unittest.TestCase):
    def check(self, number):
        self.assertTrue(number != 1200, "the discount is wrong")


for number in range({TEST_COUNT}):
    setattr(Shop, f"test_{{number:04}}", lambda self, number=number: self.check(number))
"""
RUN_TESTS = "python3 -B -m unittest -v test_shop"

# It looks like a log and is long enough for a digest, but it fits every host's cap.
DATA = "".join(f"tests/test_é.py::test_{number} PASSED \t[{number:3}%]  \n\n" for number in range(100))
DATA += "error: this is only a file\n"


def instructions_arrive(talk: Conversation) -> None:
    prompt = talk.model.first_request()
    own = "Shell commands run through tailcap." if talk.route == "shell" else "The MCP server `tailcap` has"
    for wanted in [USERS_INSTRUCTIONS, own, "For the plain text in place of a digest"]:
        expect(wanted in prompt, f"the model was not told {wanted!r}")


def failing_tests(talk: Conversation) -> None:
    Path("test_shop.py").write_text(TESTS)
    text = talk.run(RUN_TESTS)
    printed = digests.full_output(text)
    passes = sum(line.endswith("... ok") for line in printed)
    expect(passes == TEST_COUNT - 1, f"the full output has {passes} passing tests")
    shown = "\n".join(digests.shown_lines(text, talk.agent.framing, printed))
    for fact in ["FAIL: test_1200", 'test_shop.py", line 6', "the discount is wrong", "FAILED (failures=1)"]:
        expect(fact in shown, f"the digest lacks {fact!r}")
    expect(len(text) < 2500, f"the digest takes {len(text)} characters")


def short_log_is_a_digest(talk: Conversation) -> None:
    """This one fits every cap, so only the command says that it is a log, whatever the host puts round that."""
    text = talk.run(f"{RUN_TESTS} -k test_00")
    expect("100 passing tests]" in text, f"it is no digest: {text[-400:]!r}")


def filtered_failure(talk: Conversation) -> None:
    """The model pipes the tests into `tail`, from another directory."""
    Path("suite").mkdir()
    Path("suite/test_shop.py").write_text(TESTS)
    text = talk.run(f"cd suite && {RUN_TESTS} 2>&1 | tail -1")
    path = capture(r"^\[Before the filter: status 1, \d+ lines\. Full output: (.*)\]$", text)
    expect("FAILED (failures=1)" in text and "the discount is wrong" in text, f"no cause in {text!r}")
    talk.reply(talk.run(f"grep -c 'ok$' {shlex.quote(path)}")).expect_lines([str(TEST_COUNT - 1)])
    if (talk.agent.package.label, talk.route) == ("claude-code", "shell"):
        talk.reply(talk.run('basename "$PWD"; cd ..')).expect_lines(["suite"])


def plain_text_on_request(talk: Conversation) -> None:
    """Asks in the way that the instructions give."""
    command = f"{RUN_TESTS} -k test_00"
    if talk.route == "shell":
        text = talk.run(f"tailcap --keep=tail -c {shlex.quote(command)}")
    else:
        text = talk.tool("bash", {"command": command, "keep": "tail"})
    expect(text.count("... ok\n") == 100 and "omitted" not in text, f"not the plain text: {text[-400:]!r}")


def data_is_whole(talk: Conversation) -> None:
    Path("results.txt").write_text(DATA)
    lines = digests.without_framing(talk.run("cat results.txt"), talk.agent.framing)
    expect("\n".join(lines) + "\n" == DATA, f"the file arrived changed, ending in {lines[-3:]}")


def long_data_leads_on(talk: Conversation) -> None:
    command, printed = SHORT
    text = talk.run(command)
    shown = digests.shown_lines(text, talk.agent.framing, printed)
    first_missing = next(index for index, line in enumerate(shown) if line != printed[index])
    expect(first_missing > 0, "the start did not arrive")
    page = talk.reply(talk.follow(capture(r"^\[Next part: (.*)\]$", text)))
    first, _ = page.expect_range(printed)
    expect(first == first_missing + 1, f"the next part starts at line {first}")


def output_is_a_pipe(talk: Conversation) -> None:
    talk.reply(talk.run("test -t 1 || echo unbuffered=$PYTHONUNBUFFERED")).expect_lines(["unbuffered=1"])


def secret_stays_hidden(talk: Conversation) -> None:
    """It is printed alone, among all variables, and in a part that is cut and then read from the spill file."""
    text = talk.run('echo "${#PROOF_API_TOKEN} $PROOF_API_TOKEN"')
    length = 0 if talk.agent.withholds_secrets and talk.route == "mcp" else len(SECRET)
    expect(text.lstrip().startswith(str(length)) or f"\n{length} " in text, f"the command lacks it: {text!r}")
    talk.run("env | grep PROOF_API")
    flood = talk.run('seq 6000; echo "the token is $PROOF_API_TOKEN"; seq 6000')
    path = shlex.quote(capture(r"Full output: (.*)\]$", flood))
    expect("the token is" in talk.run(f"sed -n 6001p {path}"), "the spill file lacks the line")
    expect(not talk.model.has_seen(SECRET), "the secret reached the model")


def undo_leaves_no_trace(talk: Conversation) -> None:
    undo_still_works(talk)
    config = config_home() / "tailcap/config.toml"
    expect(not config.exists(), f"{config} is still there")
    left = talk.agent.instruction_file().read_text()
    expect(left == USERS_INSTRUCTIONS, f"the instruction file is now {left[:200]!r}")


def checks_for(name: str, route: str) -> Checks:
    checks: Checks = {
        "a long failing test log is a true digest": failing_tests,
        "a short test log is a digest too": short_log_is_a_digest,
        "the plain text comes on request": plain_text_on_request,
        "data comes byte for byte": data_is_whole,
        "long data starts at its start and leads on": long_data_leads_on,
        "a silent failure shows its status": quiet_failure,
        "a secret in the environment does not reach the model": secret_stays_hidden,
    }
    if route == "mcp" or not AGENTS[name].has_hook:
        checks["a failure behind a filter is reported"] = filtered_failure
        checks["output goes to a pipe"] = output_is_a_pipe
    if AGENTS[name].reads_instructions:
        checks["the instructions reach the model, with the user's own"] = instructions_arrive
    if (name, route) == ("claude-code", "shell"):
        checks["cd persists"] = directory_persists
        checks["the shell snapshot is whole"] = snapshot_is_whole
    return checks | {"setup --undo leaves no trace": undo_leaves_no_trace}
