"""The bundled theorems are proved, say something, and would not be proved if they were false."""

import random
import re
from fractions import Fraction
from functools import cache
from importlib.resources import files
from itertools import product
from pathlib import Path

import pytest
import z3

import exactmdp as em
from exactmdp.logic.checking.records import all_steps
from exactmdp.logic.checking.theory import Theory
from exactmdp.logic.kernel import smt
from exactmdp.logic.kernel import terms as t
from exactmdp.progress import on_progress
from exactmdp.theorems import refuting
from exactmdp.theorems.cases import cases_in
from exactmdp.theorems.library import TOPICS, bundled
from exactmdp.theorems.models import plain_model
from exactmdp.theorems.variables import Instantiation

SOURCES = {topic: files("exactmdp.proofs").joinpath(f"{topic}.proof").read_text(encoding="utf-8") for topic in TOPICS}
ASK_Z3 = smt.answer
NAMES = [name for name, entry in bundled().entries.items() if not entry.against]
# Actions differ by state, two rows share a next state, and the terminal has a value. Every policy ends.
ROWS = [
    ("a", "slow", "a", "1/2", 1), ("a", "slow", "b", "1/4", 3), ("a", "slow", "b", "1/4", -2),
    ("a", "fast", "end", "1/3", -4), ("a", "fast", "b", "2/3", 5), ("a", "odd", "b", 1, 0),
    ("b", "back", "a", "3/5", 2), ("b", "back", "end", "2/5", -1),
]  # fmt: skip


def model(discount, objective="max"):
    return em.MDP(ROWS, terminal={"end": 7}, discount=discount, objective=objective)


def source_of(name):
    (text,) = re.findall(rf"^(?:theorem|lemma) {name} .*?(?=\n\n|\Z)", "\n".join(SOURCES.values()), re.S | re.M)
    return text


def variant(name, old, new):
    """Check a copy of a theorem, with every occurrence of some text replaced."""
    text = source_of(name)
    assert old in text
    text = re.sub(r"\n  extends .*", "", text)
    theory = bundled().extended(text.replace(old, new).replace(name, "variant", 1), "variant")
    return theory.proof(theory.entries["variant"].statement)


def test_everything_is_accepted():
    survey = em.prove()
    assert [proof.name for proof in survey.theorems if not proof.proved] == []
    assert sum(proof.statement.kind == "theorem" for proof in survey.theorems) >= 20
    assert [each.confirmed for each in survey.counterexamples] == [True] * 6


def test_every_file_is_read_and_every_theorem_is_documented():
    root = Path(__file__).parents[2]
    assert {path.stem for path in (root / "proofs").glob("*.proof")} == set(TOPICS)
    page = (root / "docs" / "proofs.md").read_text(encoding="utf-8")
    entries = bundled().entries
    assert [name for name in entries if entries[name].statement.kind != "lemma" and f"`{name}`" not in page] == []


def needed_part(question):
    """Drop the assertions that z3 can do without. If the rest have no solution, neither has the whole."""
    lines = question.split("\n")
    assertions = [line for line in lines if line.startswith("(assert")]
    solver = z3.SimpleSolver()
    solver.set(rlimit=smt.WORK_LIMIT)
    for i, assertion in enumerate(z3.parse_smt2_string(question)):
        solver.assert_and_track(assertion, str(i))
    if solver.check() == z3.unsat:  # its core spares most of the questions below
        core = {assertions[int(mark.decl().name())] for mark in solver.unsat_core()}
        lines = [line for line in lines if line in core or not line.startswith("(assert")]
    for line in [line for line in dict.fromkeys(lines) if line.startswith("(assert")]:
        fewer = [other for other in lines if other != line]
        lines = fewer if ASK_Z3("\n".join(fewer)) == "unsat" else lines
    return "\n".join(lines)


def test_cvc5_agrees_with_every_obligation(monkeypatch):
    cvc5 = pytest.importorskip("cvc5")

    def ask(question, work, options):
        solver = cvc5.Solver(cvc5.TermManager())
        for option, value in {"rlimit-per": str(work), "tlimit-per": str(work // 10), **options}.items():
            solver.setOption(option, value)
        solver.setLogic("QF_UFNIRA")
        parser = cvc5.InputParser(solver)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, question, "obligation")
        while not (command := parser.nextCommand()).isNull():
            assert command.invoke(solver, parser.getSymbolManager()) == ""
        return solver.checkSat().isUnsat()

    def unsatisfiable(question):
        """No one of cvc5's methods for products settles them all, and needless premises stall each."""
        if ask(question, 30_000, {}):
            return True
        methods = {"nl-cov": "true", "nl-ext": "none"}, {"nl-cov": "true"}, {"nl-ext-tplanes": "true"}, {}
        core = needed_part(question)
        return any(ask(core, work, options) for work in (30_000, 600_000) for options in methods)

    questions, ask_new_solver = set(), cache(smt._ask_new)

    def recorded(question):
        if (answer := ASK_Z3(question)) == "unsat":
            questions.add(question)
        assert answer == ask_new_solver(question)  # so what was asked before made no difference
        return answer

    monkeypatch.setattr(smt, "answer", recorded)
    theory = Theory()  # read afresh, so that how statements print and what definitions need is checked too
    for topic, text in SOURCES.items():
        theory = theory.extended(text, topic, foundation=topic == "model", bundled=True)
    assert all(theory.proof(theory.entries[name].statement) for name in NAMES)
    assert len(questions) > 300
    assert [question for question in questions if not unsatisfiable(question)] == []
    assert not unsatisfiable(smt.obligation([], t.LT(t.ONE, t.ZERO)))


# A hypothesis that a sequence converges cannot be evaluated. These lemmas are used where it is proved.
@pytest.mark.parametrize("name", [name for name in NAMES if not re.search("assume .*(→|for some R)", source_of(name))])
def test_the_hypotheses_have_a_witness_on_which_every_step_is_true(name):
    discount = 1 if name.startswith("episodic") else "9/10"
    proof = em.prove(name, on=model(discount))
    shown = proof.illustration
    assert shown.unmet is None
    of_limits = shown.details().skipped
    assert all(case.holds for cases in shown.steps.values() for case in cases)
    assert all(case.holds for _, cases in shown.claims for case in cases)
    if proof.statement.kind == "theorem" and not of_limits:
        assert all(cases for _, cases in shown.claims)
        unconditional = [step for step in all_steps(proof.steps) if all(c.kind != "suppose" for c in step.context)]
        assert all(shown.steps[step] for step in unconditional if step.kind == "have")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("contraction", "≤ γ ‖u − v‖", "≤ γ^2 ‖u − v‖"),
        ("contraction", "≤ γ ‖u − v‖", "< γ ‖u − v‖"),
        ("monotonicity", "show T u ≤ T v", "show T v ≤ T u"),
        ("constant-shift", "γ c", "c"),
        ("policy-monotonicity", "π : policy", "π : S × A → ℝ"),
        ("policy-below-best", "show T_π v ≤ T v", "show T_π v = T v"),
        ("error-bound", "≤ γ^k ‖v_0 − V*‖\n  idea", "≤ γ^{k+1} ‖v_0 − V*‖\n  idea"),
        ("stopping-rule", "γ ε/(1 − γ)", "γ ε"),
        ("greedy-loss", "show ‖V* − V^π‖ ≤ 2 γ ‖V* − u‖/(1 − γ)", "show ‖V* − V^π‖ ≤ γ ‖V* − u‖"),
        ("greedy-is-optimal", "π is greedy for V*", "π is greedy for 0"),
        ("least-solution", "v ≥ T v", "v ≤ T v"),
        ("policy-improvement", "T_{π′} V^π ≥ V^π", "T_{π′} V^π ≤ V^π"),
        ("return-bound", "show |Σ_{j<k} γ^j x_j| ≤ R/(1 − γ)", "show |Σ_{j<k} γ^j x_j| ≤ R"),
        ("time-varying-policies", " + γ^k ‖V*‖", ""),
        ("reward-shift", "b = c/(1 − γ)", "b = c"),
        ("reward-scaling", "c > 0", "c ≠ 0"),
        ("reward-shaping", "+ γ Σ_{s′∈S} P(s′ | s, a) Φ(s′)", "+ Σ_{s′∈S} P(s′ | s, a) Φ(s′)"),
        ("existence", "show V* = T V*", "show V* = T 0"),
        ("convergence", "≤ γ^k ‖v − V*‖) and", "≤ γ^{k+1} ‖v − V*‖) and"),
        ("epsilon-greedy-improvement", "π(a | s) ≥ ε/|A(s)|", "π(a | s) ≥ 0"),
        ("performance-difference", "(Σ_{s∈S} d_μ^{π′}(s)", "(Σ_{s∈S} d_μ^π(s)"),
        ("span-contraction", "show sp(T u − T v) ≤ γ sp", "show sp(T u − T v) ≤ γ^2 sp"),
        ("simulation", "≤ δ/(1 − γ) + γ ε R/(1 − γ)^2", "≤ δ"),
        ("lambda-contraction", "γ (1 − λ) ‖u − v‖/(1 − γ λ)\n", "γ (1 − λ) ‖u − v‖\n"),
        ("geometric-sum", "= 1 − x^n\n", "= 1 − x^{n+1}\n"),
    ],
)
def test_a_false_variant_is_rejected_and_refuted(name, old, new):
    proof = variant(name, old, new)
    assert not proof.proved
    assert refuting.search(proof.statement, proof.statement.claim, ())


@pytest.mark.parametrize("name", ["existence", "uniqueness", "comparison", "return-bound", "optimality"])
def test_no_proof_survives_without_its_discount(name):
    assert not variant(name, "assume γ < 1", "").proved


def test_sure_termination_is_needed():
    assert not variant("episodic-uniqueness", "ρ(s′) < ρ(s)", "ρ(s′) ≤ ρ(s)").proved


def test_the_sum_in_the_theorems_on_returns_is_the_mean_over_all_paths():
    mdp, k = model("9/10"), 3

    def paths(state, steps):
        """The expected return of the uniform policy, with a terminal paying 1 − γ of its value at each step."""
        if not steps:
            return 0
        if state in mdp.terminal:
            return (1 - mdp.discount**steps) * mdp.terminal[state]
        rows = [row for action in mdp.actions(state) for row in mdp.outcomes(state, action)]
        total = sum(row.probability * (row.reward + mdp.discount * paths(row.next, steps - 1)) for row in rows)
        return total / len(mdp.actions(state))

    ((_, (case,)),) = em.prove("time-varying-policies", on=mdp).illustration.claims
    assert case.numbers[0] == sum(paths(state, k) for state in mdp.states) / 3


@pytest.mark.parametrize(("discount", "objective"), [*product(["0", "1/2", "1"], ["max", "min"])])
def test_the_optimal_values_of_a_model_solve_the_theorems_bellman_equation(discount, objective):
    mdp = model(discount, objective)
    plain = plain_model(mdp)
    statement = bundled().entries["uniqueness"].statement
    world = Instantiation(statement, plain, 0, examples=True, horizon=0, fuel=10**5)
    sign = 1 if objective == "max" else -1
    expected = [(sign * Fraction(value),) * 2 for value in em.solve(mdp).values.values()]
    assert [case.as_case().numbers for case in cases_in(world, (), [statement.assumed[1]])] == expected
    assert any("costs" in note for note in plain.notes) == (objective == "min")


def test_a_survey_works_through_the_steps_only_when_they_are_asked_for():
    messages = []
    with on_progress(messages.append):
        survey = em.prove(on=model("9/10"))
        assert "proved; not tight" in str(survey)
        assert not any(": step" in message for message in messages)
        for proof in survey.theorems:
            if proof.illustration:
                assert str(proof) == str(em.prove(proof.name, on=model("9/10")))
        assert any(": step" in message for message in messages)


@pytest.mark.parametrize("width", [1, 3, 6])
def test_sums_over_few_and_many_successors_are_those_of_the_plain_loop(width, tmp_path):
    rng, states, actions = random.Random(width), range(6), range(5)
    chance, reward = {}, {}
    for s, a in product(states, actions):
        weights = {after: rng.randint(1, 4) for after in rng.sample(states, width)}
        chance[s, a] = {after: Fraction(weight, sum(weights.values())) for after, weight in weights.items()}
        reward[s, a] = rng.randint(-3, 3)
    rows = [(s, a, after, p, reward[s, a]) for (s, a), row in chance.items() for after, p in row.items()]
    path = tmp_path / "mine.proof"
    sides = "Σ_{a∈A(s)} r(s, a) P(t | s, a) + Σ_{s′∈S} P(s′ | t, 0) (T 0)(s′)"
    path.write_text(f'theorem mine "" show for all s ∈ S, t ∈ S: {sides} = {sides} proof qed', encoding="utf-8")
    cases = em.prove("mine", file=path, on=em.MDP(rows, discount="1/2")).illustration.cases
    assert {tuple(int(label) for _, label in case.where): case.numbers[0] for case in cases} == {
        (s, then): sum(reward[s, a] * chance[s, a].get(then, 0) for a in actions)
        + sum(p * max(reward[after, a] for a in actions) for after, p in chance[then, 0].items())
        for s, then in product(states, states)
    }


def test_tightness():
    loop = em.MDP([("s", "stay", "s", 1, 1)], discount="1/2")
    assert "reads 1/2 ≤ 1/2. The bound is tight." in str(em.prove("contraction", on=loop))
    assert "not tight: it has 1/4 to spare" in str(em.prove("contraction", on=em.load("racing").subs(gamma="1/2")))


def test_a_terminal_does_not_make_a_bound_tight():
    assert "The bound is not tight" in " ".join(str(em.prove("optimality", on=model("1/2"))).split())


def test_a_model_outside_the_hypotheses_is_said_to_be():
    assert "it is not so that γ < 1" in " ".join(str(em.prove("uniqueness", on=model(1))).split())
    endless = em.load("racing").subs(gamma=1)
    assert em.prove("episodic-uniqueness", on=endless).illustration.unmet is not None
    assert em.prove("error-bound", on=endless).illustration.unmet is not None


def test_a_model_needs_numbers_and_a_moderate_size():
    with pytest.raises(em.SolverError, match="give γ a value"):
        em.prove("contraction", on=model("gamma"))
    with pytest.raises(em.LimitError, match="at most 150 states"):
        em.prove("contraction", on=em.MDP([(s, "go", 0, 1, 0) for s in range(151)], discount=0))
