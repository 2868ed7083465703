"""Models that say what never ending is worth, against brute force over all policies and against Storm."""

import random
from fractions import Fraction

import naive
import pytest
import sympy
from generated import small_model, some_policy
from sympy import oo

import exactmdp as em
from exactmdp.errors import SolverError

FREE_LOOP = em.MDP([("s", "wait", "s", 1, 0), ("s", "go", "goal", 1, 3)], ["goal"], "min", 1, unending="inf")


def model(seed, **options):
    return small_model(seed, ["1"], **options).replace(unending=random.Random(-seed).choice(["inf", "-inf"]))


@pytest.mark.parametrize("seed", range(300))
def test_every_solver_agrees_with_brute_force(seed):
    mdp, rng = model(seed), random.Random(seed)
    policy = some_policy(mdp, rng, mixed=True)
    evaluation = em.evaluate(mdp, policy)
    assert dict(evaluation.values) == naive.values(mdp, policy)
    assert em.verify(em.certificate(evaluation), mdp)
    if naive.has_no_best(mdp):
        for solver in em.solve, em.policy_iteration:
            with pytest.raises(SolverError, match="no policy is best"):
                solver(mdp)
        return
    (values, actions), solution = naive.brute_force(mdp), em.solve(mdp)
    assert dict(solution.values) == values == naive.values(mdp, solution.policy)
    assert {state: set(best) for state, best in solution.optimal_actions.items()} == actions
    for state in mdp.nonterminal:
        assert dict(solution.q[state]) == {a: naive.q_value(mdp, values, state, a, 1) for a in mdp.actions(state)}
    assert set(solution.loops) == {state for state, value in values.items() if value in (oo, -oo)}
    assert em.verify(em.certificate(solution), mdp)
    run = em.policy_iteration(mdp, policy)
    assert dict(run.values) == values == naive.values(mdp, run.policy)
    sweeps = em.value_iteration(mdp, max_sweeps=20)
    assert sweeps.stopped != "optimal" or naive.values(mdp, sweeps.policy) == values
    # A certificate of any policy passes for optimal only if the policy is.
    claimed = em.certificate(evaluation) | {"claim": "optimal"}
    assert not em.verify(claimed) or dict(evaluation.values) == values


@pytest.mark.parametrize("seed", range(60))
def test_regions_agree_with_solving_each_point(seed):
    splits = [["1"], ["1"], ["p", "1-p"], ["1/2", "1/2"]]
    mdp = model(seed, rewards=[0, 0, 1, "p", 2], splits=splits, states=3).replace(objective="min")
    if "p" not in mdp.symbols:
        return
    found, policy = em.regions(mdp, "p", (0, 1)), some_policy(mdp, random.Random(seed))
    where = em.where_optimal(mdp, policy, bounds=(0, 1))
    for p in Fraction(0), Fraction(1, 3), Fraction(1, 2), Fraction(1):
        values, actions = naive.brute_force(mdp.subs(p=p))
        cell = found.at(p)
        assert {state: sympy.S(value).subs("p", p) for state, value in cell.values.items()} == values
        assert {state: set(best) for state, best in cell.optimal_actions.items()} == actions
        assert (sympy.S(p) in where) == (naive.values(mdp.subs(p=p), policy) == values)


def test_a_free_loop_is_no_way_to_the_goal():
    solution = em.solve(FREE_LOOP)
    assert (solution.values["s"], solution.optimal_actions["s"]) == (3, ("go",))
    assert em.solve(FREE_LOOP.replace(objective="max")).values["s"] == oo
    assert em.solve(FREE_LOOP.subs(gamma="1/2")).values["s"] == 0
    assert [cell.values["s"] for cell in em.regions(FREE_LOOP, "gamma").cells] == [0, 0, 3]
    assert "counts a process that may never end as ∞" in " ".join(str(em.evaluate(FREE_LOOP, "wait")).split())
    for result in em.average_reward(FREE_LOOP), em.finite_horizon(FREE_LOOP, 2), em.value_iteration(FREE_LOOP):
        assert "plays no part" in str(result)


def test_a_formula_is_infinite_only_where_the_loop_can_be_reached():
    rows = [("s", "go", "trap", "p", 1), ("s", "go", "end", "1-p", 1), ("trap", "go", "trap", 1, 0)]
    value = em.evaluate(em.MDP(rows, ["end"], "min", 1, unending="inf")).values["s"]
    assert [value.subs("p", p) for p in (0, Fraction(1, 2))] == [1, oo]


def test_a_certificate_holds_under_its_own_meaning_only():
    plain = FREE_LOOP.replace(unending=None)
    assert "unending" in em.verify(em.certificate(em.solve(plain)), FREE_LOOP).reason
    data = em.certificate(em.solve(FREE_LOOP))
    assert "unending" in em.verify(data, plain).reason
    assert not em.verify(data | {"values": {"s": "0", "goal": "0"}, "policy": {"s": "wait"}})
    assert not em.verify(data | {"values": {"s": "inf", "goal": "0"}, "policy": {"s": "wait"}})
    assert not em.verify(data | {"model": data["model"] | {"objective": "max"}})


@pytest.mark.parametrize("seed", range(40))
def test_storm_gives_the_same_expected_costs(seed, tmp_path):
    stormpy = pytest.importorskip("stormpy")
    mdp = small_model(seed, ["1"], rewards=[0, 0, 1, 2], states=5)
    mdp = mdp.replace(terminal=list(mdp.terminal), unending="inf")
    commands, costs = [], []
    for state in mdp.nonterminal:
        for action in mdp.actions(state):
            rows, guard = mdp.outcomes(state, action), f"[{action}] s={mdp.index(state)}"
            commands.append(f"{guard} -> " + " + ".join(f"{t.probability}:(s'={mdp.index(t.next)})" for t in rows))
            costs.append(f"{guard} : {sum(t.probability * t.reward for t in rows)}")
    path = tmp_path / "model.nm"
    path.write_text(
        f"mdp module m s:[0..{len(mdp.states)}] init 0; {'; '.join(commands)}; endmodule "
        f'rewards "cost" {"; ".join(costs)}; endrewards'
    )
    program = stormpy.parse_prism_program(str(path))
    asked = stormpy.parse_properties(f"R{mdp.objective}=? [F s>={len(mdp.nonterminal)}]", program)
    built = stormpy.build_model(program, asked)
    theirs = stormpy.model_checking(built, asked[0]).get_value(built.initial_states[0])
    assert float(em.solve(mdp).values[mdp.states[0]]) == pytest.approx(float(theirs), rel=1e-3)
