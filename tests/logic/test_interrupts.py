"""Neither Ctrl-C nor a second thread changes a verdict."""

import signal
import subprocess
import sys

import pytest
import z3

from exactmdp.cli.main import main
from exactmdp.logic.kernel import smt


@pytest.fixture(autouse=True)
def _usual_handler():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler


class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("press", [lambda: signal.raise_signal(signal.SIGINT), Finalised], ids=["plain", "finaliser"])
@pytest.mark.parametrize(
    ("owner", "name"),
    [(z3.Solver, "check"), (z3.Solver, "pop"), (z3.Solver, "__del__"), (z3.Context, "__del__"), (smt, "obligation")],
)
def test_ctrl_c_gives_130_and_no_verdict(monkeypatch, capsys, tmp_path, press, owner, name):
    path = tmp_path / "mine.proof"
    path.write_text('theorem mine "" show γ γ ≤ 1 proof qed', encoding="utf-8")  # a product needs a new solver
    assert main(["prove", str(path)]) == 0
    capsys.readouterr()
    smt.answer.cache_clear()
    original, waiting = getattr(owner, name), [press]

    def interrupted(*args, **options):
        if waiting:
            waiting.pop()()
        return original(*args, **options)

    monkeypatch.setattr(owner, name, interrupted)
    assert main(["prove", str(path)]) == 130
    assert capsys.readouterr().out == ""
    assert main(["prove", str(path)]) == 0


def test_threads_of_a_new_process_all_get_their_proofs():
    program = """
from concurrent.futures import ThreadPoolExecutor
import exactmdp as em
names = ["contraction", "greedy-loss", "error-bound", "contraction"]
print(list(ThreadPoolExecutor(4).map(lambda name: em.prove(name).proved, names)))
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.strip()) == (0, "[True, True, True, True]"), run.stderr
