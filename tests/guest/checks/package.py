"""What the installed .deb holds."""

from pathlib import Path

from harness import ALICE, ROOT, Checks, seq

checks = Checks()


@checks
def the_binary_and_its_bash_link_do_the_main_job() -> None:
    for program in ("tailcap", "tailcap-bash"):
        ran = ALICE.run(program, "-c", "seq 5000")
        ran.says("5000\n\n[Showing lines 3001-5000 of 5000 (2000 line limit).")
        assert Path(ran.log()).read_text() == seq(5000)
    assert Path("/usr/bin/tailcap-bash").readlink() == Path("tailcap")


@checks
def the_man_pages_are_installed() -> None:
    pages = [
        "tailcap.1",
        "tailcap-session.1",
        "tailcap.5",
        "tailcap-sandbox.7",
        "tailcap-daemon.8",
    ]
    for page in pages:
        ROOT.run("zcat", f"/usr/share/man/man{page[-1]}/{page}.gz").says(".TH ")


@checks
def the_completions_are_where_each_shell_looks() -> None:
    places = {
        "bash": "/usr/share/bash-completion/completions/tailcap",
        "zsh": "/usr/share/zsh/vendor-completions/_tailcap",
        "fish": "/usr/share/fish/vendor_completions.d/tailcap.fish",
    }
    for shell, place in places.items():
        ALICE.run("tailcap", "completions", shell).prints(Path(place).read_text())


@checks
def installing_starts_no_sandbox() -> None:
    ALICE.run("tailcap", "sandbox", "list").prints("No sandboxes are running.\n")
