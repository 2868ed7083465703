"""A user's strict mypy sees every public name, argument and result, in a checkout and in an installed package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactmdp

ROOT = Path(__file__).parent.parent

TYPICAL = """
from fractions import Fraction
from typing import assert_type

import exactmdp as em
from exactmdp import MDP, solve

racing = em.load("racing")
game = MDP([("in", "stay", "in", "2/3", 4), ("in", "stay", "end", 1 / 3, 4)], terminal=["end"], discount=em.gamma)
world = em.Grid(". +1", step=-0.04, slip={"left": 0.1}).to_mdp(discount="9/10")
walk = em.from_functions(None, ["on"], lambda s, a: {s + 1: 1}, -1, start=0, terminal=[2], discount=1)
weather = em.markov_chain({"sun": {"sun": 1}}, {"sun": 1}, name="weather")
lazy = {"cool": "slow", "warm": "slow"}
mixed = {"cool": {"slow": 0.5, "fast": 0.5}, "warm": "slow"}
zeros = {"cool": 0, "warm": 0}

assert_type(solve(game.subs(gamma=Fraction(1, 2)).replace(name="dice")), em.Solution)
assert_type(em.evaluate(racing, mixed), em.Evaluation)
assert_type(em.to_arrays(racing).P.ndim, int)
assert_type(em.regions(racing).pieces[0], em.Piece)
value = em.evaluate(racing.subs(gamma="gamma"), lazy).values["cool"]
if not isinstance(value, Fraction):
    reveal_type(value.subs(em.gamma, 1 - em.gamma / 2).simplify())

solution = solve(racing)
reveal_type(solution.values["cool"] + 1)
reveal_type(solution.q["cool"][solution.policy["cool"]])
reveal_type(solution.q["cool", "fast"])
reveal_type(solution.policy["cool"])
reveal_type(solution.optimal_actions["cool"])
reveal_type(dict(solution.values.items()))
reveal_type(solution.start_value)
reveal_type(racing.transitions[0].probability)
reveal_type(em.value_iteration(racing, sweeps=2, initial=zeros).values["cool"])
reveal_type(em.policy_iteration(racing).policy["cool"])
reveal_type(em.finite_horizon(racing, 3).values["cool"])
reveal_type(em.average_reward(racing).gain["cool"])
reveal_type(em.chain(weather).stationary()["sun"])
reveal_type(em.regions(racing, "gamma", (0, 1)).breakpoints)
reveal_type(em.where_optimal(racing, lazy).sup)
reveal_type(em.optimality_conditions(racing, lazy).condition)
reveal_type(em.check(racing, "V*(cool) = 3.5"))
reveal_type(em.explain(solution))
reveal_type(em.prove("contraction"))
reveal_type(em.prove().theorems[0].proved)
"""

MISTAKES = {
    'em.solv(3, "nonsense")': "attr-defined",
    'em.solve("racing")': "call-overload",
    'em.solve(em.load("racing")).valeus': "attr-defined",
    'em.solve(em.load("racing")).values["cool"].upper()': "union-attr",
    'em.value_iteration(em.load("racing"), sweps=3)': "call-overload",
    'em.MDP([], objective="most")': "arg-type",
    'em.Grid(". +1").to_mdp(discont=1)': "call-arg",
    "em.prove().theorem": "attr-defined",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The files of a wheel, as setuptools lays them out. It builds a copy, so that the checkout stays clean."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for folder in "exactmdp", "proofs":
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-c", "import setuptools; setuptools.setup()", "build_py", "--build-lib", target]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    return target


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


def test_an_installation_holds_every_source_and_data_file(installed):
    expected = files_in(ROOT / "exactmdp") | {"proofs" / path for path in files_in(ROOT / "proofs")}
    assert files_in(installed / "exactmdp") == expected
    assert [path.name for path in installed.iterdir()] == ["exactmdp"]


@pytest.mark.parametrize("where", ["checkout", "installed"])
def test_strict_mypy_accepts_a_typical_script_and_finds_mistakes(where, installed, tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "typical.py").write_text(TYPICAL + "".join(f"em.{name}\n" for name in exactmdp.__all__))
    (tmp_path / "mistakes.py").write_text("\n".join(["import exactmdp as em", *MISTAKES]))
    command = [sys.executable, "-m", "mypy", "--strict", "typical.py", "mistakes.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT if where == "checkout" else installed)}
    report = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    errors = {(name, int(line), code) for name, line, code in re.findall(r"(.+):(\d+): error: .*\[(.+)\]", report)}
    assert errors == {("mistakes.py", line, code) for line, code in enumerate(MISTAKES.values(), 2)}, report
    revealed = re.findall(r'Revealed type is "(.*)"', report)
    assert len(revealed) == TYPICAL.count("reveal_type")
    assert not [kind for kind in revealed if re.search(r"\bAny\b", kind)], report
