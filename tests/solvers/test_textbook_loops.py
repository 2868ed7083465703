"""The loops that a reader finds in the solvers' files are the ones that run."""

from fractions import Fraction
from itertools import islice

import naive
import pytest
from flint import fmpq
from sympy.polys.matrices import DomainMatrix

import exactmdp as em
from exactmdp.bellman import Bellman
from exactmdp.solvers import policy_iteration
from exactmdp.solvers.evaluation import equation
from exactmdp.solvers.value_iteration import iterates


def spy(monkeypatch, owner, name):
    """Return a list that receives the first argument of each call."""
    calls, original = [], getattr(owner, name)

    def noted(first, *others):
        calls.append(first)
        return original(first, *others)

    monkeypatch.setattr(owner, name, noted)
    return calls


@pytest.mark.parametrize(
    ("name", "size"), [("racing", 2), ("russell-norvig", 9), ("gridworld-4x4", 14), ("gridworld-5x5", 25)]
)
def test_sympy_solves_a_textbook_system(monkeypatch, name, size):
    mdp, systems = em.load(name).subs(gamma="9/10"), spy(monkeypatch, DomainMatrix, "lu_solve")
    uniform = {s: {a: Fraction(1, len(mdp.actions(s))) for a in mdp.actions(s)} for s in mdp.nonterminal}
    assert em.evaluate(mdp, "uniform").values == naive.values(mdp, uniform)
    assert [matrix.shape for matrix in systems] == [(size, size)]


@pytest.mark.parametrize("solver", [em.solve, em.policy_iteration])
def test_sympy_evaluates_the_policies_of_the_5x5_gridworld(monkeypatch, solver):
    grid, systems = em.load("gridworld-5x5"), spy(monkeypatch, DomainMatrix, "lu_solve")
    assert max(solver(grid).values.values()) == 10 / (1 - Fraction(9, 10) ** 5)
    assert {matrix.shape for matrix in systems} == {(25, 25)}


@pytest.mark.parametrize(("size", "by_sympy"), [(50, True), (51, False)])
def test_sympy_solves_up_to_the_timed_threshold(monkeypatch, size, by_sympy):
    ring = em.MDP([(s, "go", (s + 1) % size, 1, int(s == 0)) for s in range(size)], discount="1/2")
    systems = spy(monkeypatch, DomainMatrix, "lu_solve")
    assert em.evaluate(ring).values[0] == 1 / (1 - Fraction(1, 2) ** size)
    assert bool(systems) == by_sympy


def test_sympy_solves_it_with_a_symbol_in_the_rewards(monkeypatch):
    grid = em.load("gridworld-5x5")
    plain, systems = em.evaluate(grid, "uniform").values, spy(monkeypatch, DomainMatrix, "lu_solve")
    shifted = em.evaluate(em.shift_rewards(grid, "c"), "uniform").values
    assert all(shifted[state].subs("c", 2) == plain[state] + 20 for state in grid.states)
    assert [matrix.shape for matrix in systems] == [(25, 25)]


@pytest.mark.parametrize("discount", ["1/2", 1, "gamma"])
def test_evaluation_never_runs_policy_iteration(monkeypatch, discount):
    runs = spy(monkeypatch, policy_iteration, "improved")
    em.evaluate(em.load("racing").subs(gamma=discount), "uniform")
    assert not runs


@pytest.mark.parametrize("solver", [em.solve, em.policy_iteration, em.average_reward, em.blackwell, em.regions])
def test_every_exact_solver_runs_the_one_loop(monkeypatch, solver):
    runs = spy(monkeypatch, policy_iteration, "improved")
    solver(em.load("racing"))
    assert runs


def test_three_sweeps_back_up_each_state_three_times(monkeypatch):
    racing, backups = em.load("racing"), spy(monkeypatch, Bellman, "backup")
    em.value_iteration(racing, 3)
    assert len(backups) == 6
    em.finite_horizon(racing, 3)
    assert len(backups) == 12
    em.value_iteration(racing.subs(gamma="gamma"), 3, policy="slow")
    assert len(backups) == 18


def test_the_loops_by_themselves_on_the_racing_car():
    table = em.load("racing").table
    bellman = Bellman(table, fmpq(1, 2))
    sweeps = islice(iterates(bellman, bellman.vector([fmpq()] * 3)), 3)
    assert [(v.at(0), v.at(1)) for v in sweeps] == [(0, 0), (2, 1), (fmpq(11, 4), fmpq(7, 4))]
    visited = policy_iteration.rounds(policy_iteration.Discounted(bellman, table.terminal_values()), {0: 0, 1: 0})
    assert [(r.policy, r.values.at(0)) for r in visited] == [({0: 0, 1: 0}, 2), ({0: 1, 1: 0}, fmpq(7, 2))]


def test_a_row_of_the_system_has_terminals_on_the_right():
    mdp = em.MDP([("s", "go", "s", "1/3", 3), ("s", "go", "end", "2/3", 0)], terminal={"end": 6})
    assert equation(mdp.table, 0, 0, fmpq(1, 2)) == ({0: fmpq(5, 6)}, 3)


def test_a_chain_keeps_its_start():
    chain = em.chain(em.load("racing"), "fast", "warm")
    assert chain.distribution(1)["overheated"] == 1
    assert chain.distribution(1, "cool")["overheated"] == 0
    assert chain.occupancy()["cool"] == 0
