"""Checking proofs. A process checks each proof only once, so every timing has a new one."""

import re
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

from measuring import Timing, process, ratio

MODELS = "racing", "russell-norvig", "gridworld-5x5", "gambler"
_IN_PYTHON = """
import sys, time, sympy, z3
from exactmdp import prove
start = time.perf_counter()
str(prove(sys.argv[1] or None, on=sys.argv[2] or None))
print(time.perf_counter() - start)
"""
_FALSE_STEP = """theorem loss "A bound that is too good"
  given π : policy; v : S → ℝ assume γ < 1 assume π is greedy for v
  show V^π ≥ V* − ‖T v − v‖/(1 − γ)
proof qed"""


def _write_own_files():
    """A user's file with a copy of every bundled theorem, and one with a false step."""
    folder = files("exactmdp.proofs")
    text = "\n\n".join(sorted(x.read_text(encoding="utf-8") for x in folder.iterdir() if x.name.endswith(".proof")))
    theorems = re.findall(r"^theorem (.*?)(?=\n\n|\Z)", text, re.DOTALL | re.MULTILINE)
    Path("copies.proof").write_text("\n\n".join(f"theorem my-{each}" for each in theorems), encoding="utf-8")
    Path("false-step.proof").write_text(_FALSE_STEP, encoding="utf-8")


def _run_once(*words):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"{words} failed: {done.stderr[:1000]}")
    return Timing(time.perf_counter() - start), done.stdout


def rows(only):
    _write_own_files()
    sympy = process("import sympy")
    tasks = [(name, model) for name in ("", "stopping-rule") for model in MODELS]
    for name, model in [*tasks, ("copies.proof", ""), ("false-step.proof", "")]:
        words = list(filter(None, ["prove", name, model and "--on", model]))
        if only in (line := " ".join(words)):
            inside = Timing(float(_run_once("-c", _IN_PYTHON, name, model)[1])) if model else ""
            whole, _ = _run_once("-m", "exactmdp", *words)
            yield f"`{line}`", inside, whole, ratio(whole, sympy)
