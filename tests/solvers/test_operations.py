"""The methods of operations research, against enumeration of all policies and against the books' figures."""

import random
from fractions import Fraction as F
from itertools import combinations, product

import naive
import pytest
from generated import large_model, small_model, some_policy
from sympy import Interval, oo

import exactmdp as em

MACHINE = em.load("maintenance")
TINY = F(1, 10**60)
NOT_INDEXABLE = 751  # the seed of such an arm; they are rare


def model(seed, discounts=("1",), **options):
    """Every third model without a discount has times."""
    mdp, rng = small_model(seed, list(discounts), **options), random.Random(seed)
    is_timed = mdp.discount == 1 and not seed % 3
    return mdp.replace(times=lambda s, a: rng.choice([1, 2, "1/2", 3])) if is_timed else mdp


def totals(mdp, policy, pay=None):
    """Return the discounted totals by state; or, at γ = 1, the means per unit of time, as a limit."""
    index = {state: k for k, state in enumerate(mdp.states)}
    matrix = [[F(i == j) for j in index.values()] for i in index.values()]
    right = [F(0) if pay or mdp.actions(state) else mdp.terminal[state] for state in mdp.states]
    for state in mdp.nonterminal:
        for action, share in naive.shares(policy[state]).items():
            discount = mdp.discount if mdp.discount < 1 else 1 - TINY * (mdp.times or {}).get((state, action), 1)
            for t in mdp.outcomes(state, action):
                matrix[index[state]][index[t.next]] -= discount * share * t.probability
                right[index[state]] += share * t.probability * (pay.get((state, action), 0) if pay else t.reward)
    found = dict(zip(mdp.states, naive.gauss(matrix, right), strict=True))
    return found if mdp.discount < 1 else {s: (x * TINY).limit_denominator(10**20) for s, x in found.items()}


def best_gains(mdp):
    table = [totals(mdp, policy) for policy in naive.policies(mdp)]
    return {state: naive.best(mdp)(gains[state] for gains in table) for state in mdp.states}


def test_the_rounds_of_tijms_and_howard():
    steps = em.policy_iteration(MACHINE, criterion="average", relative_to=6).steps
    assert [step.gain[1] for step in steps] == [F(20, 39), F(29, 65), F(95, 219)]
    assert list(steps[0].values.values()) == [F(20, 39), F(220, 39), F(290, 39), F(110, 13), F(370, 39), 0]
    assert [(step.policy[3], step.policy[4]) for step in steps] == [("run", "run"), ("mend", "mend"), ("run", "mend")]
    taxi = em.policy_iteration(em.load("taxicab"), criterion="average").steps
    assert [step.gain["A"] for step in taxi] == [F(46, 5), F(434, 33), F(1588, 119)]
    assert [round(float(x), 2) for x in taxi[0].q["A"].values()] == [10.53, 8.43, 5.52]


def test_howards_rounds_with_several_classes():
    rewards = {1: (1, 2, 3), 2: (6, 4, 5), 3: (8, 9, 7)}
    mdp = em.MDP([(s, t, t, 1, r) for s, row in rewards.items() for t, r in enumerate(row, 1)])
    steps = em.policy_iteration(mdp, {1: 3, 2: 1, 3: 2}, criterion="average").steps
    assert [list(step.gain.values()) for step in steps] == [[6, 6, 6], [7, 7, 7]]
    assert (list(steps[0].values.values()), list(steps[1].values.values())) == ([-3, -3, 0], [-4, -2, 0])
    apart = em.policy_iteration(mdp, {1: 3, 2: 2, 3: 1}, criterion="average").steps[0]
    assert (list(apart.gain.values()), list(apart.values.values())) == ([F(11, 2), 4, F(11, 2)], [F(-5, 2), 0, 0])


def test_every_round_solves_its_equations_and_the_last_has_the_best_gain():
    for seed in range(150):
        mdp, rng = model(seed), random.Random(seed)
        zero, book = rng.choice([None, *mdp.states]), rng.choice(["howard", "tijms", "hillier"])
        run = em.policy_iteration(mdp, some_policy(mdp, rng, True), criterion="average", relative_to=zero, test=book)
        assert run.gain == best_gains(mdp) == em.average_reward(mdp).gain
        for step in run.steps:
            assert step.gain == totals(mdp, step.policy) and (zero is None or step.values[zero] == 0)
            for s in mdp.nonterminal:
                rule, times = naive.shares(step.policy[s]).items(), mdp.times or {}
                tests = (
                    naive.q_value(mdp, step.values, s, a, 1) - step.gain[s] * times.get((s, a), 1) for a, _ in rule
                )
                assert step.values[s] == sum(p * test for (_, p), test in zip(rule, tests, strict=True))


def test_relative_sweeps_enclose_the_gain_and_any_gap_that_is_claimed_stays():
    gaps = set()
    for seed in range(200):
        mdp = model(seed, splits=[["1"], ["1"], ["1"], ["1/2", "1/2"]])
        run, gains = em.value_iteration(mdp, 40, criterion="average"), best_gains(mdp).values()
        assert all(step.lower <= min(gains) and max(gains) <= step.upper for step in run.steps[1:])
        if not mdp.times:
            assert run.steps[2].totals == naive.sweep(mdp, naive.sweep(mdp, naive.zeros(mdp)))
        if (cause := em.value_iteration(mdp, 4, criterion="average").unsettled) and cause.gap:
            assert run.span >= cause.gap
            gaps.add(cause.cause)
    assert gaps == {"gains", "period"}


def test_relative_sweeps_stop_as_the_book_does_and_say_when_they_cannot():
    run = em.value_iteration(MACHINE, criterion="average", relative_tolerance="0.001")
    assert (run.sweeps, round(float(run.lower), 4), round(float(run.upper), 4)) == (28, 0.4336, 0.4340)
    swing = em.MDP([("a", "go", "b", 1, 3), ("b", "go", "a", 1, 1)])
    stuck = em.value_iteration(swing, criterion="average", tolerance="0.01")
    assert (stuck.stopped, stuck.unsettled.period) == ("unsettled", 2) and "periodic" in str(stuck)
    assert em.value_iteration(swing, criterion="average", tolerance=0, time_step="1/2").upper == 2


def test_the_programs_are_feasible_and_agree():
    assert em.linear_programs(MACHINE, criterion="average").dual.solution["4", "mend"] == F(5, 219)
    for seed in range(120):
        mdp = model(seed)
        programs, gains = em.linear_programs(mdp, criterion="average"), best_gains(mdp)
        for program in programs.primal, programs.dual:
            x = program.solution
            for row in program.constraints:
                gap = sum(c * x[name] for name, c in row.coefficients.items()) - row.bound
                assert {"=": gap == 0, "≤": gap <= 0, "≥": gap >= 0}[row.relation]
            assert sum(c * x[name] for name, c in program.objective.items()) == naive.best(mdp)(gains.values())
        assert min(programs.dual.solution.values()) >= 0
        assert totals(mdp, programs.policy) == gains if programs.policy else len(set(gains.values())) > 1


@pytest.mark.parametrize("discount", ["1", "2/3"])
def test_one_constraint_against_all_mixes_of_two_policies(discount):
    outcomes = set()
    for seed in range(160):
        mdp, rng = model(seed, [discount], states=3), random.Random(seed)
        costs = {(s, a): rng.randint(0, 2) for s in mdp.nonterminal for a in mdp.actions(s)}
        start, sense, sign = rng.choice(mdp.nonterminal), mdp.table.sense, rng.choice([1, -1])
        points = {(sense * totals(mdp, p)[start], sign * totals(mdp, p, costs)[start]) for p in naive.policies(mdp)}
        bound = sum(rng.choice(sorted(points))[1] for _ in range(3)) / 3 - rng.choice([0, 0, 0, F(1, 5)])
        mixes = [v + (w - v) * (bound - c) / (d - c) for (v, c), (w, d) in product(points, repeat=2) if c < bound < d]
        arguments = [(costs, "<=" if sign > 0 else ">=", sign * bound)], "average" if discount == "1" else None
        if not (feasible := mixes + [v for v, c in points if c <= bound]):
            with pytest.raises(em.SolverError, match="no policy meets constraint 1: its left side is always at"):
                em.constrained(mdp, *arguments, start=start)
            outcomes.add("infeasible")
            continue
        found = em.constrained(mdp, *arguments, start=start)
        (price,) = found.prices
        assert sense * found.value == max(feasible) == max(v + price * (bound - c) for v, c in points) and price >= 0
        outcomes.add("none" if found.policy is None else max(map(len, found.policy.values())))
        for state in () if found.policy is None else found.start or mdp.states:
            assert totals(mdp, found.policy)[state] == found.value
            assert sign * totals(mdp, found.policy, costs)[state] == sign * found.totals[0] <= bound
    assert outcomes >= {"infeasible", 1, 2} and ("none" in outcomes) == (discount == "1")


def test_frequencies_that_no_stationary_policy_attains():
    rooms = em.MDP(
        [("a", "stay", "a", 1, 1), ("a", "go", "b", 1, -1), ("b", "stay", "b", 1, 0), ("b", "go", "a", 1, -1)]
    )
    found = em.constrained(rooms, "x(a) <= 1/2", "average")
    assert (found.value, found.policy, found.classes) == (F(1, 2), None, (("a",), ("b",)))
    assert "none is claimed" in " ".join(str(found).split())
    fork = em.MDP([("s", "l", "a", 1, 0), ("s", "r", "b", 1, 0), ("a", "-", "a", 1, 1), ("b", "-", "b", 1, 0)])
    assert em.constrained(fork, "x(a) <= 1/3", "average", start="s").policy["s"] == {"l": F(1, 3), "r": F(2, 3)}
    with pytest.raises(em.SolverError, match="depend on the start"):
        em.constrained(fork, "x(a) <= 1/3", "average")


@pytest.mark.parametrize("criterion", ["average", "discounted"])
def test_a_large_constrained_problem_by_duality(criterion):
    mdp = large_model(5, 90, "9/10", ends=False)
    mdp = em.MDP(mdp.transitions, discount="9/10", start=0)
    found = em.constrained(mdp, "x(*, 0) <= 1/10; x(*, 1) <= 1/5", criterion)
    priced = mdp.replace(transitions=[(s, a, t, p, r - (*found.prices, 0)[a]) for s, a, t, p, r in mdp.transitions])
    free = em.average_reward(priced).gain[0] if criterion == "average" else em.solve(priced).values[0]
    own = em.average_reward(mdp, found.policy).gain if criterion == "average" else em.evaluate(mdp, found.policy).values
    assert own[0] == found.value == free + found.prices[0] / 10 + found.prices[1] / 5


@pytest.mark.parametrize("criterion", ["average", "discounted"])
def test_a_queue_whose_far_states_floats_cannot_see_needs_few_pivots(criterion):
    rows = [
        (s, a, t, F(q, 10), -s - a * a)
        for s in range(80)
        for a in (2, 4, 6)
        for t, q in [(min(s + 1, 79), 3), (max(s - 1, 0), a), (s, 7 - a)]
    ]
    mdp, steps = em.MDP(rows, discount="19/20", start=0), []
    with em.on_progress(steps.append):
        found = em.constrained(mdp, "x(*, 2) <= 1/10", criterion)
        with pytest.raises(em.SolverError, match="always at least"):
            em.constrained(mdp, "x(0) <= 0", criterion)
    own = em.average_reward(mdp, found.policy).gain if criterion == "average" else em.evaluate(mdp, found.policy).values
    assert (own[0], found.totals) == (found.value, (F(1, 10),)) and sum("pivot" in step for step in steps) < 30


def test_regions_agree_with_solving_at_each_point():
    for seed in range(70):
        shapes = {"rewards": [0, 1, -1, 2, "w"]} if seed % 2 else {"splits": [["1"], ["1/2", "1/2"], ["w", "1 - w"]]}
        mdp = model(seed, states=3, actions=2, **shapes)
        mdp = mdp.replace(times={mdp.states[0]: "1 + w"}) if not seed % 5 else mdp
        if "w" not in mdp.symbols:
            continue
        found, policy = em.regions(mdp, "w", (0, 1), criterion="average"), some_policy(mdp, random.Random(seed))
        where = em.where_optimal(mdp, policy, parameter="w", bounds=(0, 1), criterion="average")
        for w in 0, F(1, 7), F(1, 2), F(4, 5), 1, *filter(None, (x.rational for x in found.breakpoints)):
            there, piece = mdp.subs(w=w), found.at(w)
            gains = best_gains(there)
            assert {s: g if isinstance(g, F) else g.subs("w", w) for s, g in piece.gain.items()} == gains
            assert piece.optimal_actions == em.average_reward(there).optimal_actions
            assert totals(there, piece.policy) == gains
            assert bool(where.contains(w)) == (totals(there, policy) == gains)


def test_a_threshold_in_a_rate():
    mdp = em.from_rates(
        {"up": {"run": {"down": 1}}, "down": {"slow": {"up": 1}, "fast": {"up": "m"}}}, {"up": 2, ("down", "fast"): -1}
    )
    # (2m - 1)/(m + 1) against 1
    assert em.where_optimal(mdp, state="down", action="fast", criterion="average") == Interval(2, oo)
    assert em.where_better(mdp, "slow", "fast", criterion="average") == Interval.open(0, 2)


@pytest.mark.parametrize("discount", ["1/2", "9/10", "1"])
def test_gittins_indices_are_the_best_ratio_over_stopping_sets(discount):
    for seed in range(25):
        mdp = small_model(seed, [discount], actions=1)
        near = mdp.subs(gamma=1 - TINY) if discount == "1" else mdp
        for state, index in em.indices(mdp).index.items():
            ratios, others = [], [s for s in mdp.nonterminal if s != state]
            for going in ({state, *rest} for size in range(len(others) + 1) for rest in combinations(others, size)):
                rows = [row for row in near.transitions if row.state in going]
                stopped = near.replace(
                    transitions=rows, terminal={s: mdp.terminal.get(s, 0) for s in mdp.states if s not in going}
                )
                policy = dict.fromkeys(going, "a")
                ratios.append(
                    totals(stopped, policy)[state] / totals(stopped, policy, {(s, "a"): 1 for s in going})[state]
                )
            assert index == naive.best(mdp)(ratios).limit_denominator(10**20)


def arm(rng, discount):
    def row():
        weights = [rng.choice([1, 1, 2, 30]) for _ in range(3)]
        return [F(weight, sum(weights)) for weight in weights]

    pay = {(s, a): rng.randint(0, 9) * a for s in range(3) for a in (0, 1)}
    return em.MDP([(s, a, t, p, r) for (s, a), r in pay.items() for t, p in enumerate(row())], discount=discount)


def rests(mdp, state, subsidy):
    paid = mdp.replace(transitions=[(s, a, t, p, r + subsidy * (a == 0)) for s, a, t, p, r in mdp.transitions])
    return 0 in (em.solve if mdp.discount < 1 else em.average_reward)(paid).optimal_actions[state]


@pytest.mark.parametrize("discount", ["99/100", "1"])
def test_whittle_indices_and_arms_that_have_none(discount):
    verdicts = set()
    for seed in [*range(15), NOT_INDEXABLE]:
        mdp = arm(random.Random(seed), discount)
        found = em.indices(mdp, criterion="average" if discount == "1" else None)
        verdicts.add(found.indexable)
        for state, index in (found.index or {}).items():
            assert [rests(mdp, state, index + step) for step in (-9, -TINY, 0, F(1, 3), 9)] == [0, 0, 1, 1, 1]
        if not found.indexable:
            state, (first, _) = found.reversal
            assert rests(mdp, state, first.high.rational) and not rests(mdp, state, first.high.rational + TINY)
    assert verdicts == {True, False}


def test_howards_foreman():
    rates = {"up": {"normal": {"down": 5}, "careful": {"down": 2}}, "down": {"own": {"up": 4}, "hired": {"up": 7}}}
    earned = {"up": {"normal": 6, "careful": 4}, "down": {"own": -3, "hired": -5}}
    steps = em.policy_iteration(em.from_rates(rates, earned), criterion="average").steps
    assert [(step.gain["up"], step.values["up"]) for step in steps] == [(1, 1), (2, 1)]
    assert list(steps[0].q["down"].values()) == [1, 2]
    values = em.solve(em.from_rates(rates, earned, discount_rate="1/9")).values
    assert (values["up"], values["down"]) == (F(1494, 82), F(1413, 82))
    shared = em.constrained(em.from_rates(rates, earned), "x(down, hired) <= 1/10", "average")
    assert sum(shared.frequencies.values()) == 1  # shares of the time
    assert em.average_reward(shared.mdp, shared.policy).gain["up"] == shared.value


def test_a_queue_has_its_geometric_shares_and_passage_times():
    queue = em.from_rates({0: {0: -2, 1: 2}, 1: {0: 3, 1: -5, 2: 2}, 2: {1: 3, 2: -3}})
    assert list(em.chain(queue).stationary().values()) == [F(9, 19), F(6, 19), F(4, 19)]
    assert list(em.chain(queue).passage(0).values()) == [F(19, 18), F(5, 9), F(8, 9)]


def test_passage_times_follow_the_first_step_and_kacs_formula():
    for seed in range(80):
        mdp = small_model(seed)
        policy = some_policy(mdp, random.Random(seed), True)
        followed = em.chain(mdp, policy)
        for target in mdp.states:
            times = followed.passage(target)
            rows = [(s, a, "goal" if t == target else t, p, 1) for s, a, t, p, _ in mdp.transitions]
            rows += [(s, "-", "goal" if s == target else s, 1, 1) for s in mdp.terminal]
            counted = naive.values(em.MDP(rows, ["goal"], discount=1), policy | dict.fromkeys(mdp.terminal, "-"))
            assert times == {state: counted[state] for state in mdp.states}
            share = followed.stationary(target)[target]
            assert times[target] == (1 / share if share else oo)


@pytest.mark.parametrize("discount", [1, F(1, 2)])
def test_lot_sizing_against_all_plans(discount):
    demands, most = [2, 3, 2, 4], 4

    def cost(stock, made, demand):
        return (3 + made if made else 0) + F(stock + made - demand, 2)

    stages = [
        [(s, m, s + m - d, 1, cost(s, m, d)) for s in range(most + 1) for m in range(6) if 0 <= s + m - d <= most]
        for d in demands
    ]
    mdp = em.from_stages(stages, forbidden=[0, 1, 3, 4], objective="min", start=0, discount=discount)
    costs = []
    for plan in product(range(6), repeat=4):
        stocks = [sum(plan[:k]) - sum(demands[:k]) for k in range(5)]
        if min(stocks) >= 0 and max(stocks) <= most and stocks[-1] == 2:
            costs.append(sum(discount**k * cost(stocks[k], plan[k], demands[k]) for k in range(4)))
    found = em.solve_stages(mdp)
    assert found.start_value == min(costs)
    assert (found.values[4][0], found.actions[4][0]) == (oo, ())


def test_a_policy_for_each_stage():
    for seed in range(30):
        mdp, rng = small_model(seed), random.Random(seed)
        policies, values = [some_policy(mdp, rng, True) for _ in range(3)], naive.zeros(mdp)
        for policy in policies[::-1]:
            values = naive.sweep(mdp, values, policy)
        assert em.solve_stages(mdp, policies=policies).values[1] == {s: values[s] for s in mdp.nonterminal}
        best = em.finite_horizon(mdp, 3, final=2).values
        assert em.solve_stages(mdp, 3, final=2).values[1] == {s: best[s] for s in mdp.nonterminal}


def test_no_policy_is_withheld_where_a_stationary_one_has_the_frequencies():
    for seed in range(120):
        mdp, rng = model(seed, splits=[["1"], ["1"], ["1/2", "1/2"]]), random.Random(seed)
        policy, start = some_policy(mdp, rng, True), rng.choice(mdp.nonterminal)
        pairs = [(s, a) for s in mdp.nonterminal for a in mdp.actions(s)]
        pinned = [({pair: 1}, "=", totals(mdp, policy, {pair: 1})[start]) for pair in pairs]
        if len(mdp.terminal) < 2:  # or else the pairs do not fix all the frequencies
            found = em.constrained(mdp, pinned, "average", start=start)
            assert found.policy is not None
            assert [totals(mdp, found.policy, costs)[start] for costs, _, _ in pinned] == [x for _, _, x in pinned]


@pytest.mark.parametrize(
    ("text", "share"),
    [("x(s,b) <= 2*x(s,a)", F(2, 3)), ("0.2 >= x(s,b)", F(1, 5)), ("x(s,b)/2 - x(s,a)/4 ≤ 0", F(1, 3))],
)
def test_constraints_as_students_write_them(text, share):
    mdp = em.MDP([("s", "a", "s", 1, 0), ("s", "b", "s", 1, 1)])
    assert em.constrained(mdp, text, "average").value == share
    with pytest.raises(em.SolverError, match=r"Times 1 and 1, .* at most 1, and their bounds to 7/6"):
        em.constrained(mdp, "x(s,a) >= 1/2; x(s,b) >= 2/3", "average")


def test_an_empty_queue_that_admits_no_one_has_no_rates():
    rates = {0: {"admit": {1: [2, 5]}, "reject": {}}, 1: {"reject": {0: 3}}}
    gains = [em.average_reward(em.from_rates(rates, {1: -cost})).gain[0] for cost in (4, 20)]
    assert gains == [F(22, 5), 0]


def test_a_state_that_always_rests_gives_no_verdict_on_the_arm():
    fork = em.MDP(
        [("s", "rest", "a", 1, 0), ("s", "play", "b", 1, 0), ("a", "play", "a", 1, 1), ("b", "play", "b", 1, 0)]
    )
    with pytest.raises(em.SolverError, match="no finite index"):
        em.indices(fork, criterion="average")
    assert em.indices(MACHINE, "run", "average").reversal.state == "3"  # and not 2, which always rests


def test_a_discount_rate_is_obeyed_by_constraints_and_refused_by_chains():
    rates = {"up": {"run": {"down": 1}}, "down": {"wait": {}, "mend": {"up": 2}}}
    mdp = em.from_rates(rates, {"up": 1}, discount_rate=1, start="up")
    # The discounted time up is u, where (1 + 1)u = 1 + 2·x(down, mend).
    found = em.constrained(mdp, "x(down, mend) <= 1/10")
    assert (found.value, found.prices) == (F(3, 5), (1,))
    assert em.evaluate(mdp, found.policy).values["up"] == found.value
    with pytest.raises(em.SolverError, match="leave the discount out"):
        em.chain(mdp, "mend")


def test_a_discount_that_is_built_into_stages_cannot_be_set_to_1():
    mdp = em.from_stages([[("a", "x", "a", 1, 1), ("a", "y", "b", 1, 2)]], forbidden=["b"], discount="1/2")
    with pytest.raises(em.ModelError, match="as it is built"):
        mdp.subs(gamma=1)


def test_relative_sweeps_take_only_true_or_false_for_until_optimal():
    with pytest.raises(em.ExactMDPError, match="until_optimal"):
        em.value_iteration(em.load("racing"), criterion="average", until_optimal="no")
