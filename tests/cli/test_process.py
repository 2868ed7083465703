"""Exit status 1 means "wrong", so a full disk, an interrupt or a crash never gives it. Threads get their results."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from exactmdp.cli import solve
from exactmdp.cli.main import main
from exactmdp.cli.output import write

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's devices and signals")


def shell(arguments):
    command = f'"$0" -m exactmdp {arguments}'
    return subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)


@pytest.mark.parametrize("target", ["> /dev/full", ">&-"])
@pytest.mark.parametrize("command", ["solve racing", "solve racing --json", "check racing 'V*(cool) = 9'", "--help"])
def test_output_that_cannot_be_written(command, target):
    done = shell(f"{command} {target}")
    assert done.returncode == 2
    assert done.stderr.startswith("exactmdp: cannot write the result") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("target", ["2> /dev/full", "2>&-"])
@pytest.mark.parametrize(("command", "status"), [("solve racing", 0), ("solve nothing", 2), ("solve", 2)])
def test_the_status_stands_without_standard_error(command, status, target):
    assert shell(f"{command} {target}").returncode == status


def test_a_file_on_a_full_disk(tmp_path, capsys):
    (tmp_path / "page.html").symlink_to("/dev/full")
    assert main(["report", "racing", "-o", str(tmp_path / "page.html")]) == 2
    assert "No space left" in capsys.readouterr().err


@pytest.mark.parametrize(("error", "status"), [(MemoryError, 2), (RecursionError, 3), (ZeroDivisionError, 3)])
def test_a_crash_is_no_verdict(monkeypatch, capsys, error, status):
    def run(args):
        raise error

    monkeypatch.setattr(solve, "run", run)
    assert main(["solve", "racing"]) == status
    assert capsys.readouterr().err.startswith("exactmdp: ")


@pytest.mark.parametrize("then", [lambda: write("Wrong"), lambda: 1, lambda: 1 / 0])
def test_an_interrupt_that_a_library_swallows(monkeypatch, capsys, then):
    def run(args):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return then()

    monkeypatch.setattr(solve, "run", run)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        assert main(["solve", "racing"]) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert capsys.readouterr() == ("", "exactmdp: stopped.\n")
