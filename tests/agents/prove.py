#!/usr/bin/env python3
"""Runs real agents against a scripted model, and checks what reaches the model through tailcap.

Each run has an empty environment, a new home and a network namespace with only loopback.
Needs npm, unshare, and either root or unprivileged user namespaces. Crush and the terminal scenario also need
micromamba, the terminal scenario git and an SSH client, the zsh scenario zsh, and the sandbox
scenario bubblewrap, socat, slirp4netns and iptables.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import packages
from agents import AGENTS
from scenarios import SCENARIOS

NODE = packages.node(platform.machine())
ROUTES = [(name, route) for name, agent in AGENTS.items() for route in agent.routes]
TRIAL_SECONDS = 900


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tailcap-tests"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the tailcap to try")
    parser.add_argument("agents", nargs="*", metavar="AGENT[:ROUTE]", help=f"of {', '.join(AGENTS)} (all)")
    parser.add_argument(
        "--only", nargs="+", choices=SCENARIOS, default=SCENARIOS, help="these scenarios (all)"
    )
    parser.add_argument("--cache", type=Path, default=cache, help="where agents are installed (%(default)s)")
    parser.add_argument("--jobs", type=int, default=2, help="trials at once (%(default)s)")
    parser.add_argument("--keep", action="store_true", help="keep the results even when all is well")
    arguments = parser.parse_args()
    for unknown in set(arguments.agents) - set(AGENTS) - {":".join(route) for route in ROUTES}:
        parser.error(f"no such agent or route: {unknown}")
    for missing in [program for program in ["npm", "unshare", arguments.binary] if not which(program)]:
        parser.error(f"cannot run {missing}")
    arguments.cache = arguments.cache.resolve()
    return arguments


def which(program: str | Path) -> str | None:
    return shutil.which(program.resolve() if isinstance(program, Path) else program)


def try_route(name: str, route: str, scenario: str, scratch: Path, cache: Path) -> tuple[int, int]:
    """Gives the numbers of checks passed and failed. One that never ran has failed."""
    directory = scratch / f"{name}-{route}-{scenario}"
    # Paths must stay text, in the agent's settings and in every hint.
    home = directory / "the user's home"
    for made in [home, directory / "project", directory / "tmp", directory / "results"]:
        made.mkdir(parents=True)
    path = f"{scratch / 'bin'}:{NODE.executable(cache).parent}:/usr/bin:/bin:/usr/sbin"
    environment = {"HOME": str(home), "TMPDIR": str(directory / "tmp"), "LANG": "C.UTF-8", "PATH": path}
    environment["XDG_RUNTIME_DIR"] = tempfile.mkdtemp(dir=scratch)
    if scenario == "agent":
        # The preset is in tailcap's config file, which must be found even if the agent passes on few variables.
        environment["XDG_CONFIG_HOME"] = str(home / "moved config")

    command = [which("unshare") or "unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command += [] if os.geteuid() == 0 else ["--map-root-user"]
    command += [sys.executable, "-B", str(Path(__file__).resolve().with_name("trial.py")), name, route]
    command += [scenario, str(cache), str(directory)]
    with subprocess.Popen(
        command,
        env=environment,
        cwd=directory / "project",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as trial:
        try:
            report, _ = trial.communicate(timeout=TRIAL_SECONDS)
        except subprocess.TimeoutExpired:
            trial.kill()
            report, _ = trial.communicate()
    if trial.returncode != 0:
        report += f"FAIL {name} {route} {scenario}: the trial ended with status {trial.returncode}\n"
    print(report, end="", flush=True)
    passed = sum(line.startswith("ok ") for line in report.splitlines())
    return passed, max(len(SCENARIOS[scenario].checks_for(name, route)) - passed, int(trial.returncode != 0))


def main() -> int:
    arguments = parse_arguments()
    named = set(arguments.agents or AGENTS)
    routes = [(name, route) for name, route in ROUTES if {name, f"{name}:{route}"} & named]
    wanted = [(*route, it) for it in arguments.only for route in routes if SCENARIOS[it].checks_for(*route)]
    if not wanted:
        sys.exit("none of these scenarios applies to these agents")
    needed = [package for _, _, scenario in wanted for package in SCENARIOS[scenario].needs]
    for package in [NODE, *(AGENTS[name].package for name, _, _ in wanted), *needed]:
        package.install(arguments.cache)

    # Under /tmp, since a socket's path must be short.
    scratch = Path(tempfile.mkdtemp(prefix="tailcap-agents-", dir="/tmp"))
    (scratch / "bin").mkdir()
    # A copy, so that a build during the run changes nothing.
    shutil.copy(arguments.binary, scratch / "bin/tailcap")
    with ThreadPoolExecutor(max(arguments.jobs, 1)) as pool:
        trials = [pool.submit(try_route, *trial, scratch, arguments.cache) for trial in wanted]
    passed, failed = map(sum, zip(*(trial.result() for trial in trials), strict=True))
    if failed or arguments.keep:
        print(f"Each agent's log, and each result as it reached the model: {scratch}")
    else:
        shutil.rmtree(scratch)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
