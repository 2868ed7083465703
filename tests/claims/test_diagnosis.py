"""Each slip is made here by a naive loop in floats, or by a model that is written out with the slip in it."""

from fractions import Fraction

import pytest

import exactmdp as em

DRAWING = ". . . +1\n. # . -1\n. . . ."


def world(discount="0.9", objective="max", drawing=DRAWING, **changes):
    return em.Grid(drawing, **{"step": "-0.04", "slip": "0.2", **changes}).to_mdp(
        discount=discount, objective=objective
    )


WORLD = world()


def swept(mdp, sweeps=400, in_place=False, ends_at_zero=False, first=1.0, twice=False):
    gamma, ends = float(mdp.discount), {state: float(value) for state, value in mdp.terminal.items()}
    rows = {
        s: [[(t.next, float(t.probability), float(t.reward)) for t in mdp.outcomes(s, a)] for a in mdp.actions(s)]
        for s in mdp.nonterminal
    }
    values = dict.fromkeys(mdp.states, 0.0) | ({} if ends_at_zero else ends)
    for _ in range(sweeps):
        seen = values if in_place else dict(values)
        for state, actions in rows.items():
            values[state] = (max if mdp.objective == "max" else min)(
                sum(p * (first * r + twice * ends.get(t, 0) + gamma * seen[t]) for t, p, r in outcomes)
                for outcomes in actions
            )
        values.update(ends)
    return {state: values[state] for state in mdp.nonterminal}


def diagnosis(values, name="V*", mdp=WORLD):
    (found,) = em.check(mdp, [f"{name}({state}) = {value:.5f}" for state, value in values.items()]).diagnoses
    return found


@pytest.mark.parametrize(
    ("slip", "name", "values"),
    [
        ("in-place", "V_3", lambda: swept(WORLD, 3, in_place=True)),
        ("off-by-one", "V_3", lambda: swept(WORLD, 4)),
        ("off-by-one", "V_3", lambda: swept(WORLD, 2)),
        ("terminals-at-zero", "V_3", lambda: swept(WORLD, 3, ends_at_zero=True)),
        ("unconverged", "V*", lambda: swept(WORLD, 7)),
        ("unconverged", "V*", lambda: swept(WORLD, 5, in_place=True)),
        ("discount-dropped", "V*", lambda: swept(world(1))),
        ("first-reward-discounted", "V*", lambda: swept(WORLD, first=0.9)),
        ("reward-on-entering", "V*", lambda: swept(world(paid="entering"))),
        ("terminal-twice", "V*", lambda: swept(WORLD, twice=True)),
        ("slip-ignored", "V*", lambda: swept(world(slip=0))),
        ("max-for-min", "V*", lambda: swept(world(objective="min"))),
        ("sign", "V*", lambda: {state: -value for state, value in swept(WORLD).items()}),
        ("q-for-v", "V*", lambda: {state: float(row["up"]) for state, row in em.solve(WORLD).q.items()}),
    ],
)
def test_each_slip_is_named_and_no_other(slip, name, values):
    assert diagnosis(values(), name).names == (slip,)


def test_slips_in_the_other_direction():
    assert diagnosis(swept(WORLD), mdp=world(paid="entering")).names == ("reward-on-leaving",)
    claims = [f"V_3{state} = {value:.5f} in place" for state, value in swept(WORLD, 3).items()]
    assert em.check(WORLD, claims).diagnoses[0].names == ("synchronous",)


def test_the_sweep_is_named():
    assert "sweep 7 of value iteration." in str(diagnosis(swept(WORLD, 7)))
    assert "sweep 5 of value iteration in place" in str(diagnosis(swept(WORLD, 5, in_place=True)))


def test_a_slip_must_reproduce_every_related_figure():
    values = swept(world(1)) | {"(3,3)": swept(WORLD)["(3,3)"]}
    assert str(diagnosis(values)) == "None of the usual slips reproduces all 9 figures for V*."
    assert em.check("racing", "V_2(warm) = 2.5").diagnosis.names == ("discount-dropped",)
    assert em.check("racing", ["V_2(warm) = 2.5", "V_3(cool) = 3.125"]).diagnoses[0].names == ()


def test_several_slips_may_fit():
    found = em.check("racing", "V*(cool) = 2.75").diagnosis
    assert found.names == ("q-for-v", "unconverged")
    assert str(found).startswith("Perhaps the Q-value of an action was given for V; or the iteration")
    assert str(em.check("racing", "V*(cool) = 2.750000").diagnosis).startswith("Each of 2 slips reproduces the figure")


def test_a_short_figure_gets_the_simple_slip_and_no_certainty():
    found = em.check("racing", "Q*(cool, slow) = 2.5").diagnosis
    assert (found.names, found.tentative) == (("other-entry",), True)
    assert str(found).startswith("Perhaps another entry was given, Q*(warm, slow) for Q*(cool, slow).")
    (found,) = em.check("racing", "V* = [3.125, 2.125]").diagnoses
    assert str(found).startswith("One slip reproduces both figures for V*")


def test_a_figure_that_is_only_too_short_or_follows_bad_working_has_no_slip():
    assert em.check("racing", "Q*(cool, slow) = 2.8 ± 0.1", digits=3).diagnosis is None
    assert em.check("racing", "V*(cool) = 1 + 1 = 3.5").diagnosis is None


def test_tiny_figures_do_not_fit_every_iterate():
    tiny = em.MDP([("s", "a", "s", 1, "1e-40")], discount="0.9")
    found = em.check(tiny, "V*(s) = 7.654321e-40").diagnosis
    assert found.names == ()
    assert "too small" in found.note


def test_long_numbers_cut_the_search_short():
    rows = [("s", "a", "s", "1/3", 7**100_000), ("s", "a", "t", "2/3", Fraction(3, 7**5000))]
    long = em.MDP(rows, ["t"], discount="0.9")
    assert "cut short at sweep" in str(em.check(long, "V*(s) = 1").diagnosis)


def test_a_costly_run_is_not_made_again_but_a_misreading_is_still_found():
    mdp = em.load("racing").subs(gamma="0.999")
    value = em.value_iteration(mdp, 3000).values["cool"]
    found = em.check(mdp, f"V_3000(cool) = {-float(value):.4f}").diagnosis
    assert found.names == ("sign",)
    assert "not solved again" in str(found)


@pytest.mark.parametrize(
    ("slip", "turn"), [("transposed", lambda rows: zip(*rows, strict=True)), ("upside-down", lambda rows: rows[::-1])]
)
def test_a_grid_that_was_turned(slip, turn):
    square = world(drawing=". . +1\n. . -1\n. . .")
    values = swept(square) | square.terminal
    table = "\n".join(" ".join(f"{float(values[state]):.4f}" for state in row) for row in turn(square.grid.cells))
    assert em.check(square, f"V*:\n{table}").diagnoses[0].names == (slip,)


def test_relative_values_for_a_bias():
    assert em.check("racing", "bias = {cool: 1, warm: 0}").diagnoses[0].names == ("relative-values",)


def test_right_claims_have_no_diagnosis():
    assert em.check(WORLD, [f"V*{state} = {value:.5f}" for state, value in swept(WORLD).items()]).diagnoses == ()


@pytest.mark.parametrize(
    ("example", "claims", "said"),
    [
        ("forest", "V* = [26.244000000000014, 29.484000000000016, 33.484000000000016]", "noise"),
        ("forest", "V* = [5.93215488, 9.38815488, 13.38815488] at γ = 0.96", "sweep 4 of value iteration."),
        (
            "russell-norvig",
            "V* = {(1,1): 0.29543540628363629, (4,1): 0.12958868267972745, (3,3): 0.79536093684710951} at γ = 0.9",
            "sweep 13 of value iteration, with the terminal states started at 0",
        ),
        (
            "gambler",
            "V* = {1: 7.24792480e-05, 2: 2.89916992e-04, 51: 2.50217438e-01, 99: 8.37972371e-01} at p = 1/4",
            "sweep 8 of value iteration in place",
        ),
        ("student", "Q*(C3, pub) = 8.4", "the reward of the first step was left out"),
    ],
)
def test_figures_that_programs_and_slides_have_printed(example, claims, said):
    assert said in " ".join(str(em.check(example, claims)).split())
