"""Hidden states, against a plain tree of beliefs and published figures."""

import pickle
from fractions import Fraction as F
from itertools import combinations, product
from random import Random

import pytest
import sympy

import exactmdp as em
from exactmdp.solvers.hidden import pruning

TIGER, BABY = em.load("tiger"), em.load("crying-baby")


def shares(random, labels):
    weights = [random.choice([0, 0, 1, 1, 2, 3]) for _ in labels]
    weights[random.randrange(len(weights))] += 1
    return {label: F(weight, sum(weights)) for label, weight in zip(labels, weights, strict=True)}


class Plain:
    """A random model as dicts, rich in ties and zeros, with the definitions as plain loops."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.acting, self.actions, self.seen = "wxyz"[: random.randint(1, 4)], "abc"[: random.randint(2, 3)], "op"
        self.ends = {"t": F(random.randint(-3, 3))} if seed % 3 == 0 else {}
        self.states, self.discount = (
            [*self.acting, *self.ends],
            random.choice([F(1, 2), F(9, 10), F(0)] + [F(3, 4)] * 2),
        )
        self.best = min if seed % 4 == 1 else max
        self.moves = {pair: shares(random, self.states) for pair in product(self.acting, self.actions)}
        self.rewards = {(s, a, t): random.randint(-3, 3) for s, a in self.moves for t in self.states}
        self.sensor = {a: {s: shares(random, self.seen) for s in self.states} for a in self.actions}
        rows = [(s, a, t, self.moves[s, a][t], r) for (s, a, t), r in self.rewards.items()]
        self.mdp = em.MDP(rows, self.ends, self.best.__name__, self.discount)
        self.pomdp = em.POMDP(self.mdp, self.sensor)

    def joint(self, weights, a, o):
        return {
            t: sum(weights.get(s, 0) * self.moves[s, a][t] for s in self.acting) * self.sensor[a][t][o]
            for t in self.states
        }

    def q(self, weights, a, left):
        """Weights need not sum to 1, since values are linear in them. What has ended is paid once, and dropped."""
        now = sum(weights.get(s, 0) * self.moves[s, a][t] * r for (s, b, t), r in self.rewards.items() if b == a)
        ended = sum(weights.get(t, 0) * value for t, value in self.ends.items())
        return ended + now + self.discount * sum(self.value(self.joint(weights, a, o), left - 1) for o in self.seen)

    def value(self, weights, left):
        if not left:
            return sum(weights.get(t, 0) * value for t, value in self.ends.items())
        return self.best(self.q(weights, a, left) for a in self.actions)

    def of_plan(self, weights, plan):
        a, after = plan
        rest = (
            self.of_plan(self.joint(weights, a, o), after[o])
            if o in after
            else self.value(self.joint(weights, a, o), 0)
            for o in self.seen
        )
        return self.q(weights, a, 1) + self.discount * (
            sum(rest) - sum(self.value(self.joint(weights, a, o), 0) for o in self.seen)
        )


def is_needed(vector, others, sense):
    """Look for a belief at which only this vector is best, among the corners of its region and their mean."""
    size = len(vector)
    walls = [[sense * (x - y) for x, y in zip(vector, other, strict=True)] for other in others]
    sides = walls + sympy.eye(size).tolist()
    corners = []
    for tight in combinations(sides, size - 1):
        if (matrix := sympy.Matrix([*tight, [1] * size])).det():
            corner = matrix.solve(sympy.eye(size)[:, -1])
            corners += [corner] * all(corner.dot(side) >= 0 for side in sides)
    return bool(corners) and all(sum(corner.dot(wall) for corner in corners) > 0 for wall in walls)


@pytest.mark.parametrize("seed", range(36))
def test_vectors_agree_with_a_tree_of_beliefs(seed):
    model = Plain(seed)
    found = em.finite_horizon(model.pomdp, 3)
    for belief in [shares(model.random, model.states) for _ in range(3)]:
        q = {a: model.q(belief, a, 3) for a in model.actions}
        assert (found.q(belief), found.value(belief)) == (q, model.best(q.values()))
        assert found.best(belief) == tuple(a for a in q if q[a] == model.best(q.values()))
    for vector in found.vectors[:4]:
        assert vector == {s: model.of_plan({s: 1}, vector.plan) for s in model.states}
    vectors = [[vector[s] for s in model.acting] for vector in found.vectors]
    if len(vectors) <= 6:
        sense = 1 if model.best is max else -1
        assert all(is_needed(v, vectors[:k] + vectors[k + 1 :], sense) for k, v in enumerate(vectors))


def test_a_vector_that_only_touches_the_envelope_is_dropped():
    rewards = {"a": (3, 0, 0), "b": (0, 3, 0), "c": (0, 0, 3), "mean": (1, 1, 1), "edge": (F(3, 2), F(3, 2), 0)}
    mdp = em.MDP([(s, a, s, 1, row[s]) for s in range(3) for a, row in rewards.items()], discount=1)
    found = em.finite_horizon(em.POMDP(mdp, {"*": "nothing"}), 1)
    assert [vector.action for vector in found.vectors] == ["a", "b", "c"]
    assert found.best([F(1, 3)] * 3) == (*rewards,)


@pytest.mark.parametrize("seed", range(12))
def test_full_observation_gives_the_values_of_the_mdp(seed):
    model = Plain(seed)
    pomdp = em.POMDP(model.mdp, lambda action, state: state)
    three, best, solution = em.finite_horizon(pomdp, 3), em.solve(pomdp), em.solve(model.mdp)
    assert {s: three.value(s) for s in model.states} == em.finite_horizon(model.mdp, 3).values
    assert ({s: best.value(s) for s in model.states}, best.gap) == (solution.values, 0)
    assert {s: best.best(s) for s in model.acting} == solution.optimal_actions


@pytest.mark.parametrize("seed", range(20))
def test_the_gap_is_a_bound_and_the_values_are_the_controllers(seed):
    model = Plain(seed)
    early, later = em.solve(model.pomdp, rounds=1), em.solve(model.pomdp, rounds=4)
    sense = 1 if model.best is max else -1
    for found in early, later:
        values = em.evaluate(model.pomdp, found.controller)
        assert [values.vectors[k] for k in range(1, len(found.vectors) + 1)] == [*found.vectors]
        assert values.value() == found.value()
    for belief in [shares(model.random, model.states) for _ in range(5)]:
        assert 0 <= sense * (later.value(belief) - early.value(belief)) <= early.gap
        if later.is_optimal:  # Bellman's equation, by the plain loops

            def future(weights):
                return model.best(sum(weights[s] * vector[s] for s in weights) for vector in later.vectors)

            outcomes = {a: [model.joint(belief, a, o) for o in model.seen] for a in model.actions}
            rests = {a: sum(future(w) - model.value(w, 0) for w in each) for a, each in outcomes.items()}
            assert later.value(belief) == model.best(model.q(belief, a, 1) + model.discount * rests[a] for a in rests)


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 7, 8])
def test_beliefs_are_conditional_probabilities(seed):
    model = Plain(seed)
    start = shares(model.random, model.states)
    for history in product(product(model.actions[:2], model.seen), repeat=2):
        joint = model.joint(model.joint(start, *history[0]), *history[1])
        if chance := sum(joint.values()):
            found = em.belief(model.pomdp, history, start)
            assert (found, found.probability) == ({s: p / chance for s, p in joint.items()}, chance)
        else:
            with pytest.raises(em.SolverError, match="cannot be observed"):
                em.belief(model.pomdp, history, start)


@pytest.mark.parametrize(("discount", "value"), [("3/4", F(1220, 631)), ("19/20", F(4063900, 209789))])
def test_the_tiger(discount, value):
    found = em.solve(TIGER.subs(gamma=discount))
    assert (found.value([0.5, 0.5]), len(found.vectors), found.gap) == (value, 9, 0)
    assert "From the start, 5 nodes can be reached" in " ".join(str(found).split())


def test_the_crying_baby():
    found = em.solve(BABY)
    scaled = {vector.action: [48821 * value for value in vector.values()] for vector in found.vectors}
    assert scaled == {"feed": [-960550, -1448760], "ignore": [-796050, -1867460]}
    assert found.thresholds == (F(1645, 5832),)
    assert found.best([1 - F(1645, 5832), F(1645, 5832)]) == ("feed", "ignore")


def test_russell_and_norvigs_plans():
    found = em.finite_horizon(em.load("two-state"), 8, {"B": 1})
    assert [[*v.values()] for v in found.left(1).vectors] == [[F(9, 10), F(11, 10)], [F(1, 10), F(19, 10)]]
    assert (len(found.left(2).vectors), len(found.vectors), found.thresholds) == (4, 144, (F(1, 2),))


def test_a_controller_in_closed_form():
    # Listen once, and open the other door: 10 with probability p, and else -100, every second step.
    once = "hear: listen, left -> r, right -> l; r: open-right -> hear; l: open-left -> hear"
    value, p = em.evaluate(TIGER.subs(gamma="gamma", p="p"), once).value(), sympy.Symbol("p")
    assert sympy.cancel(value - (-1 + em.gamma * (110 * p - 100)) / (1 - em.gamma**2)) == 0
    assert em.evaluate(TIGER.subs(gamma=1), once.replace("-> hear", "-> stop")).value() == F(-15, 2)
    assert em.evaluate(TIGER.subs(gamma=1), "listen").value() == -sympy.oo


def test_a_result_short_of_the_optimum_is_never_called_optimal():
    found = em.solve(TIGER, rounds=2)
    assert 0 < em.solve(TIGER).value() - found.value() <= found.gap
    assert ("not proved optimal" in str(found), em.as_data(found)["optimal"]) == (True, False)


def test_past_the_limit_a_horizon_is_refused_and_the_search_gives_its_gap(monkeypatch):
    monkeypatch.setattr(pruning, "MAX_VECTORS", 20)
    model, heard = em.load("two-state", discount=0.9), []
    with em.on_progress(heard.append), pytest.raises(em.LimitError, match=r"more than 20 vectors.*horizon of \d can"):
        em.finite_horizon(model, 30)
    assert heard[1] == "backup 2 of 30, from 1 vector"
    found = em.solve(model)
    assert (found.stopped, found.gap > 0) == ("work", True)
    with pytest.raises(em.ClaimError, match="optimum of this model was not reached"):
        em.check(model, "V*(A) = 5")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: em.solve(TIGER.subs(gamma=1)), "discount below 1"),
        (lambda: em.finite_horizon(TIGER.subs(p="p"), 2), "needs a number for p"),
        (lambda: em.finite_horizon(TIGER, 0).best(), "no decision is left"),
        (lambda: em.finite_horizon(TIGER, 1).value([0.5, 0.6]), "sum to 11/10"),
        (lambda: em.finite_horizon(TIGER, 1).value([1.5, -0.5]), "negative"),
        (lambda: em.belief(TIGER, ["listen", "left"]), "is a pair"),
        (lambda: em.belief(em.load("racing"), []), "no observations"),
        (lambda: em.evaluate(TIGER, "a: listen, left -> a"), "no node follows the observation 'right'"),
        (lambda: em.evaluate(TIGER, "a: listen -> b"), "no node 'b'"),
        (lambda: em.evaluate(TIGER, {"left": "listen", "right": "listen"}), "expected one action and the next node"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        call()


@pytest.mark.parametrize(
    "function",
    [
        em.value_iteration,
        em.policy_iteration,
        em.regions,
        em.average_reward,
        em.chain,
        em.linear_programs,
        em.to_arrays,
    ],
)
def test_what_needs_a_state_that_is_seen_refuses_by_name(function):
    with pytest.raises(em.ModelError, match="this is a POMDP"):
        function(TIGER)


def test_a_controller_has_no_variance():
    with pytest.raises(em.ModelError, match="this is a POMDP"):
        em.variance(TIGER, "listen")


def test_models_and_results_pickle():
    results = em.belief(TIGER, "listen left"), em.finite_horizon(TIGER, 2, 1), em.solve(BABY), em.evaluate(BABY, "feed")
    assert [str(pickle.loads(pickle.dumps(x))) for x in (TIGER, *results)] == [*map(str, (TIGER, *results))]


def numbered(actions):
    """Return a model whose actions and observations have the same names, as in many files of Cassandra's."""
    mdp = em.MDP({state: dict.fromkeys(actions, state) for state in "xy"})
    return em.POMDP(mdp, {"x": {"0": 0.9, "1": 0.1}, "y": {"0": 0.2, "1": 0.8}})


@pytest.mark.parametrize("history", ["0, 1 0", "0; 1, 0", "(0), (1, 0)", "0, 1/0", "0 then 1 -> 0", "0, 0", "1 0"])
def test_grouping_tells_an_action_from_an_observation(history):
    assert em.belief(numbered("01"), history)["x"] == F(9, 11)


@pytest.mark.parametrize(
    ("action", "history", "share"),
    [
        ("0", [("0", "1")], F(1, 9)),
        ("0", "0 1", F(1, 9)),
        ("0", [("0", None)], F(1, 2)),
        ("0", ["0", "1"], F(9, 25)),
        ("a", "0 1", F(9, 25)),
        ("a", "a 0, a 1", F(9, 25)),
    ],
)
def test_the_only_action_is_not_taken_for_an_observation(action, history, share):
    assert em.belief(numbered(action), history)["x"] == share
