"""Exit status 1 means "wrong", so a full disk, an interrupt or a crash never gives it. Threads get their results."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from exactmdp.cli.main import main
from exactmdp.cli.output import write_text
from exactmdp.cli.topic_command import TopicCommand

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

    monkeypatch.setattr(TopicCommand, "run", staticmethod(run))
    assert main(["solve", "racing"]) == status
    assert capsys.readouterr().err.startswith("exactmdp: ")


@pytest.mark.parametrize("then", [lambda: write_text("Wrong"), lambda: 1, lambda: 1 / 0])
def test_an_interrupt_that_a_library_swallows(monkeypatch, capsys, then):
    def run(args):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return then()

    monkeypatch.setattr(TopicCommand, "run", staticmethod(run))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        assert main(["solve", "racing"]) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert capsys.readouterr() == ("", "exactmdp: stopped.\n")


@pytest.mark.parametrize(("work", "status"), [("ctypes.CDLL(None).exit(1)", 2), ("1", 1), ("0", 0)])
def test_a_library_that_exits_for_lack_of_memory(work, status):
    script = f"""
import ctypes, resource, sys
from exactmdp.cli import main, topic_command
resource.setrlimit(resource.RLIMIT_AS, (2**40, resource.getrlimit(resource.RLIMIT_AS)[1]))
topic_command.TopicCommand.run = lambda self, args: {work}
sys.exit(main.main(["solve", "racing"]))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == status


def test_threads_of_a_new_process():
    script = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
import exactmdp as em

def work(number):
    time.sleep(number / 20)  # so that some threads read numbers while others import sympy
    mdp = em.MDP([("s", "stay", "s", 1, Fraction(1)), ("s", "leave", "end", 1, 2.0)], ["end"])
    return [str(point.rational) for point in em.regions(mdp).breakpoints]

sys.setswitchinterval(1e-5)
print(list(ThreadPoolExecutor(8).map(work, range(8))))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stderr, done.stdout.strip()) == ("", str([["1/2"]] * 8))  # 1/(1 - γ) = 2 at γ = 1/2
