"""Each method against a plain loop over `Fraction` on random logs, and the identities between methods."""

import pickle
from collections import defaultdict
from fractions import Fraction as F
from itertools import pairwise
from math import prod
from random import Random

import pytest
import sympy
from flint import fmpq

import exactmdp as em
from exactmdp.solvers.learning.learn import with_beliefs

STATES, ACTIONS, END = "ABCD", ("left", "right"), "x"
ALPHA, GAMMA, LAMBDA, START = F(1, 3), F(9, 10), F(2, 5), F(1, 2)
TARGET = {state: {"left": F(1, 4), "right": F(3, 4)} for state in STATES}
BEHAVIOUR = {state: {"left": F(2, 3), "right": F(1, 3)} for state in STATES}
seeds = pytest.mark.parametrize("seed", range(8))


def random_log(seed, unfinished=False):
    random, episodes = Random(seed), []
    for _ in range(4):
        path = random.choices(STATES, k=random.randint(1, 6))
        path.append(random.choice(STATES) if unfinished and random.random() < 0.4 else END)
        episodes.append([(s, random.choice(ACTIONS), t, random.randint(-3, 3)) for s, t in pairwise(path)])
    return episodes, em.episodes(episodes, [END], states=list(STATES), actions=ACTIONS)


def learned(log, method, **options):
    return em.learn(log, method, **{"discount": GAMMA, "step_size": ALPHA, "initial": START, **options})


def table(start=START):
    return defaultdict(lambda: start, {END: 0, **{(END, action): 0 for action in ACTIONS}})


def values_of(run):
    return [run.values[state] for state in STATES]


def q_of(run):
    return [run.q[state, action] for state in STATES for action in ACTIONS]


def listed_q(q):
    return [q[state, action] for state in STATES for action in ACTIONS]


def total(steps):
    return sum(GAMMA**k * step[3] for k, step in enumerate(steps))


@seeds
@pytest.mark.parametrize("method", ["first-visit", "every-visit"])
@pytest.mark.parametrize("sampling", ["on-policy", "ordinary", "weighted"])
def test_means_of_returns(seed, method, sampling):
    episodes, log = random_log(seed, unfinished=True)
    policies = {} if sampling == "on-policy" else {"policy": TARGET, "behaviour": BEHAVIOUR}
    run = em.learn(log, method, discount=GAMMA, weighted=sampling == "weighted", **policies)
    found = {(s,): v for s, v in run.values.items() if s != END} | {
        (s, a): q for s in run.q for a, q in run.q[s].items()
    }
    returns = defaultdict(list)
    for episode in (episode for episode in episodes if episode[-1][2] == END):
        for t, step in enumerate(episode):
            for size in 1, 2:
                if method == "every-visit" or all(earlier[:size] != step[:size] for earlier in episode[:t]):
                    ratio = prod(TARGET[s][a] / BEHAVIOUR[s][a] for s, a, _, _ in episode[t + size - 1 :])
                    returns[step[:size]].append((ratio if policies else 1, total(episode[t:])))
    count = (lambda pairs: sum(ratio for ratio, _ in pairs)) if sampling == "weighted" else len
    assert found == {key: sum(ratio * g for ratio, g in pairs) / count(pairs) for key, pairs in returns.items()}


@seeds
def test_constant_step_monte_carlo_and_counted_visits(seed):
    episodes, log = random_log(seed)
    v = table()
    for episode in episodes:
        for t, (s, *_) in enumerate(episode):
            v[s] += ALPHA * (total(episode[t:]) - v[s])
    assert values_of(learned(log, "every-visit")) == [v[s] for s in STATES]
    means = em.learn(log, "first-visit", discount=GAMMA).values
    assert all(learned(log, "first-visit", step_size="1/n").values[s] == mean for s, mean in means.items())


@seeds
@pytest.mark.parametrize("n", [1, 2, 4])
def test_n_step_td_after_every_update(seed, n):
    episodes, log = random_log(seed, unfinished=True)
    run, v, number = learned(log, "td", n=n), table(), 0
    for episode in episodes:
        for t, (s, *_) in enumerate(episode):
            ahead, number = episode[t : t + n], number + 1
            target = total(ahead) + GAMMA ** len(ahead) * v[ahead[-1][2]]
            assert (run.steps[number].target, run.steps[number].error) == (target, target - v[s])
            v[s] += ALPHA * (target - v[s])
            assert values_of(run.steps[number]) == [v[s] for s in STATES]
    assert len(run.steps) == number + 1
    assert values_of(run.steps[0]) == [START] * 4
    assert values_of(run.after_episode(2)) == values_of(learned(log, "td", n=n, episode=2))


@seeds
@pytest.mark.parametrize("traces", ["accumulating", "replacing"])
def test_td_lambda(seed, traces):
    episodes, log = random_log(seed, unfinished=True)
    v = table()
    for episode in episodes:
        z = dict.fromkeys(STATES, 0)
        for s, _, t, r in episode:
            error = r + GAMMA * v[t] - v[s]
            z[s] = z[s] + 1 if traces == "accumulating" else 1
            for state in STATES:
                v[state] += ALPHA * error * z[state]
                z[state] *= GAMMA * LAMBDA
    assert values_of(learned(log, "td", lam=LAMBDA, traces=traces)) == [v[s] for s in STATES]


@seeds
def test_lambda_returns_are_means_of_n_step_returns(seed):
    episodes, log = random_log(seed, unfinished=True)
    v = table()
    for episode in episodes:
        old = v.copy()
        for t, (s, *_) in enumerate(episode):
            *cut, whole = (
                total(episode[t:k]) + GAMMA ** (k - t) * old[episode[k - 1][2]] for k in range(t + 1, len(episode) + 1)
            )
            target = sum((1 - LAMBDA) * LAMBDA**k * g for k, g in enumerate(cut)) + LAMBDA ** len(cut) * whole
            v[s] += ALPHA * (target - v[s])
    assert values_of(learned(log, "lambda-return", lam=LAMBDA)) == [v[s] for s in STATES]


@seeds
def test_identities_of_lambda(seed):
    _, log = random_log(seed)
    assert values_of(learned(log, "td", lam=0)) == values_of(learned(log, "td"))
    assert q_of(learned(log, "sarsa", lam=0)) == q_of(learned(log, "sarsa"))
    assert values_of(learned(log, "lambda-return", lam=1)) == values_of(learned(log, "every-visit"))
    forward, backward = (learned(log, method, lam=LAMBDA, offline=True) for method in ("lambda-return", "td"))
    assert values_of(forward) == values_of(backward)


@seeds
@pytest.mark.parametrize("kind", ["q-learning", "sarsa", "policy", "epsilon"])
def test_methods_for_q(seed, kind):
    episodes, log = random_log(seed, unfinished=kind != "sarsa")
    q = table()
    for episode in episodes:
        for k, (s, a, t, r) in enumerate(episode):
            row = [q[t, b] for b in ACTIONS]
            ahead = {
                "q-learning": max(row),
                "sarsa": q[t, episode[k + 1][1]] if k + 1 < len(episode) else 0,
                "policy": F(1, 4) * row[0] + F(3, 4) * row[1],
                "epsilon": F(9, 10) * max(row) + F(1, 10) * min(row),
            }[kind]
            q[s, a] += ALPHA * (r + GAMMA * ahead - q[s, a])
    options = {"policy": {"policy": TARGET}, "epsilon": {"epsilon": "1/5"}}.get(kind, {})
    run = learned(log, "expected-sarsa" if options else kind, **options)
    assert q_of(run) == listed_q(q)  # found in whole numbers
    assert q_of(learned(run.log, None, updates=len(run.steps) - 1)) == listed_q(q)  # and update by update


@seeds
def test_semi_gradient_updates(seed):
    episodes, log = random_log(seed, unfinished=True)
    x = {"A": [1, 0], "B": [1, 2], "C": [0, -1], "D": [F(1, 2), 1], END: [0, 0]}
    w = [F(1), F(-1)]
    for episode in episodes:
        z = [0, 0]
        for s, _, t, r in episode:
            error = r + sum(
                (GAMMA * after - before) * weight for before, after, weight in zip(x[s], x[t], w, strict=True)
            )
            z = [GAMMA * LAMBDA * trace + feature for trace, feature in zip(z, x[s], strict=True)]
            w = [weight + ALPHA * error * trace for weight, trace in zip(w, z, strict=True)]
    assert learned(log, "td", lam=LAMBDA, features=x, weights=[1, -1], initial=None).weights == tuple(w)
    pairs = [(s, a) for s in STATES for a in ACTIONS]
    one_hot = {pair: [int(pair == other) for other in pairs] for pair in pairs}
    linear = learned(log, "q-learning", features=one_hot, weights=START, initial=None)
    assert q_of(linear) == q_of(learned(log, "q-learning"))


@seeds
def test_batch_td_is_the_counted_model_and_rests(seed):
    episodes, log = random_log(seed)
    values = em.learn(log, "batch-td", discount=GAMMA).values
    errors, taken = defaultdict(int), defaultdict(list)
    for s, a, t, r in (step for episode in episodes for step in episode):
        errors[s] += r + GAMMA * values[t] - values[s]
        taken[s].append(a)
    assert set(errors.values()) == {0}
    policy = {s: {a: F(actions.count(a), len(actions)) for a in actions} for s, actions in taken.items()}
    counted = em.evaluate(em.estimate(log, discount=GAMMA), policy).values
    assert all(values[state] == value for state, value in counted.items())
    one_hot = {state: [int(state == other) for other in STATES] for state in STATES}
    assert em.learn(log, "batch-td", discount=GAMMA, features=one_hot).values == values


def test_the_expected_importance_sampling_estimate_is_the_value():
    rows = [("A", "left", "B", "1/3", 1), ("A", "left", "C", "2/3", 0), ("A", "right", "C", 1, 2)]
    rows += [("B", "left", "C", 1, -1), ("B", "right", END, 1, 5), ("C", "left", END, 1, 3), ("C", "right", END, 1, -2)]
    mdp = em.MDP(rows, [END], discount=GAMMA)

    def paths(state):
        if state == END:
            yield [], 1
        for s, a, t, p, r in (row for row in mdp.transitions if row.state == state):
            yield from (([(s, a, t, r), *rest], BEHAVIOUR[s][a] * p * chance) for rest, chance in paths(t))

    target, behaviour = ({s: policy[s] for s in "ABC"} for policy in (TARGET, BEHAVIOUR))
    runs = [
        (em.learn(em.episodes(path, model=mdp), "first-visit", policy=target, behaviour=behaviour), p)
        for path, p in paths("A")
    ]
    assert sum(p * run.values["A"] for run, p in runs) == em.evaluate(mdp, target).values["A"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["td", "sarsa", "q-learning"])
def test_a_formula_gives_the_run_at_each_number(seed, method):
    _, log = random_log(seed)
    run = learned(log, method, step_size="alpha", episode=2)
    for alpha in F(0), F(1, 7), F(1, 2), F(9, 10), F(1):
        at_number = learned(log, method, step_size=alpha, episode=2).values
        assert [sympy.sympify(run.values[s]).subs("alpha", alpha) for s in STATES] == [at_number[s] for s in STATES]


def test_a_maximum_that_depends_on_a_reward_comes_in_cases():
    log = em.episodes([[("B", "left", END, "r")], [("A", "right", "B", 0), ("B", "right", END, 0)]], [END])
    value = em.learn(log, "q-learning", discount=1, step_size="1/2").q["A", "right"]
    assert [value.subs("r", r) for r in (-4, 0, 4)] == [0, 0, 1]
    with pytest.raises(em.SolverError, match="depends on the sign"):
        em.learn(log, "q-learning", step_size="1/2")


def test_results_are_in_the_users_own_symbols_and_can_be_pickled():
    alpha = sympy.Symbol("alpha", positive=True)
    run = em.learn(em.episodes("A, 2"), "td", discount=1, step_size=alpha)
    assert run.values["A"] == 2 * alpha == pickle.loads(pickle.dumps(run)).values["A"]


def test_a_terminal_that_is_a_guess_must_make_no_difference():
    steps = [("A", "go", "B", 1)]
    assert learned(em.episodes(steps), "td", initial=0).values["A"] == ALPHA
    for method in "td", "batch-td", "q-learning":
        with pytest.raises(em.SolverError, match="is 'B' terminal"):
            learned(em.episodes(steps), method)
    assert learned(em.episodes(steps, []), "batch-td").values["A"] == 1 + GAMMA * START
    assert "A" not in em.learn(em.episodes(steps, []), "first-visit", discount=1).values


def test_a_models_costs_and_terminal_values_count():
    mdp = em.MDP([("A", "go", "B", 1, 1), ("B", "go", END, 1, 2), ("B", "run", END, 1, 7)], {END: 10}, "min", 1)
    log = em.episodes([[("B", "run", END, 7)], [("A", "go", "B", 1), ("B", "go", END, 2)]], model=mdp)
    assert em.learn(log, "q-learning", step_size=1).q["A", "go"] == 1
    assert em.learn(log, "first-visit").values["A"] == 13


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("td", {"step_size": None}, "needs a step size"),
        ("td", {"step_size": 2}, "from 0 to 1"),
        ("td", {"n": 2, "lam": 1}, "not both"),
        ("td", {"n": 0}, "from 1 up"),
        ("td", {"updates": 99}, "no update 99"),
        ("td", {"initial": {"A": {"left": 1}}}, "estimates V"),
        ("td", {"alpha": 1}, "step_size"),
        ("td", {"features": {"A": [1]}, "initial": 0}, "no features are given"),
        ("q-learning", {"lam": 1}, "no meaning for q-learning"),
        ("expected-sarsa", {}, "policy and epsilon"),
        ("first-visit", {"policy": "left"}, "behaviour too"),
        ("first-visit", {"policy": "uniform", "behaviour": "left"}, "never takes 'right'"),
        ("sarsaa", {}, "Did you mean 'sarsa'"),
    ],
)
def test_options_that_do_not_fit_are_refused(method, options, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        learned(random_log(0)[1], method, **options)


def test_fractions_that_outgrow_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("exactmdp.solvers.learning.estimates.MAX_MEGABYTES", 1)
    with pytest.raises(em.LimitError, match="at update"):
        _ = learned(em.episodes([("A", "go", "A", 1)] * 5000, []), "td").steps[1].target


@pytest.mark.parametrize("seed", range(24))
def test_every_one_step_update_with_costs_and_terminal_values(seed):
    random, method = Random(seed), ("td", "sarsa", "expected-sarsa", "q-learning")[seed % 4]
    objective, best = random.choice([("max", max), ("min", min)])
    alpha, gamma, epsilon = (random.choice([0, 1, F(1, 3), F(7, 10), F(5, 6)]) for _ in range(3))
    rows = [(s, a, t, F(1, 5), F(random.randint(-3, 3), 7)) for s in STATES for a in ACTIONS for t in (*STATES, END)]
    paid, last = {row[:3]: row[4] for row in rows}, F(random.randint(-3, 3), 11)
    episodes = [[(s, a, t, paid[s, a, t]) for s, a, t, _ in episode] for episode in random_log(seed)[0]]
    log = em.episodes(episodes, model=em.MDP(rows, {END: last}, objective, gamma))
    options = {"step_size": alpha, "initial": START, "epsilon": epsilon if method == "expected-sarsa" else None}
    run, estimates, number = em.learn(log, method, **options), table(), 0
    for episode in episodes:
        for k, (s, a, t, r) in enumerate(episode):
            row, key, number = [estimates[t, b] for b in ACTIONS], s if method == "td" else (s, a), number + 1
            if t == END:
                ahead = last
            elif method in ("td", "sarsa"):
                ahead = estimates[t if method == "td" else episode[k + 1][:2]]
            else:
                ahead = best(row) if method == "q-learning" else (1 - epsilon) * best(row) + epsilon * sum(row) / 2
            estimates[key] += alpha * (r + gamma * ahead - estimates[key])
            for step in run.steps[number], em.learn(log, method, updates=number, **options).steps[-1]:
                assert step.target == r + gamma * ahead
                assert (step.values if method == "td" else step.q)[key] == estimates[key]


def test_a_whole_run_goes_on_from_a_believed_figure():
    run = em.learn(em.episodes("A, 2, end; B, 0, A, 0, end"), "td", discount=1, step_size="1/2")
    assert run.values["B"] == F(1, 2)
    assert with_beliefs(run, {1: {("A",): fmpq(6)}}).values["B"] == 3


@pytest.mark.parametrize(
    ("text", "method", "options"),
    [
        ("A, 1, B, 1, C; A, 1, B, 1, C", "td", {"step_size": "0.1", "features": {"A": 1, "B": 2, "C": 3}}),
        ("A, 1, x; A, 0, B", "first-visit", {}),
        ("A, up, 1, B, down", "first-visit", {}),
    ],
)
def test_a_terminal_that_would_change_the_answer_is_asked_about(text, method, options):
    with pytest.raises(em.SolverError, match="Nothing leaves it"):
        em.learn(em.episodes(text), method, discount=1, **options)


def test_the_end_of_an_episode_is_asked_for_when_it_is_read():
    run = em.learn(em.episodes("A, up, B, 1\nA, up, B, 1\nB, up, A, 0"), "td", discount=1, step_size=1)
    with pytest.raises(em.SolverError, match="does an episode end"):
        run.after_episode(1)


@pytest.mark.parametrize(("rest", "value"), [({}, -1), ({"*": 0}, 0), ({("B", "*"): 0}, 0)])
def test_an_entry_for_the_rest_of_a_table_counts_in_the_maximum(rest, value):
    log = em.episodes([[("A", "up", "B", 0)], [("C", "down", "A", 1)]], terminal=[])
    run = em.learn(log, "q-learning", discount=1, step_size=1, initial={("B", "up"): -1, **rest})
    assert run.q["A", "up"] == value


def test_only_the_optimum_of_the_counted_model_takes_a_star():
    log = em.episodes("A, up, 1, end; A, down, 3, end", discount=1)
    assert em.check(em.learn(log, "counted"), "V*(A) = 3")
    assert not em.check(em.learn(log, "counted"), "V*(A) = 1")
    for run in em.learn(log, "counted", policy={"A": "up"}), em.learn(log, "first-visit"):
        with pytest.raises(em.ClaimError, match="takes no star"):
            em.check(run, "V*(A) = 1")
