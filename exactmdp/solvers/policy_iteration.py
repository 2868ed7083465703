"""Policy iteration with the trace that a book would print, and modified policy iteration."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpq

from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.scalars import Number, field_element, symbols_of
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.vector import Vector, quotient
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_deterministic, read_policy
from exactmdp.progress import report
from exactmdp.solvers.by_components import Optimum, Values
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_SWEPT, RECORD, Growth
from exactmdp.solvers.improvement import Criterion, Ties, discounted, improved, undiscounted
from exactmdp.solvers.results import unscaling as reading
from exactmdp.solvers.results.mappings import Lazy, QTable, Result, actions_of, by_state, policy_of, rules_of
from exactmdp.solvers.stopping import CAP, Stop, Target
from exactmdp.solvers.sweeps import Sweeper, distance, start_values, step_count, whole_number
from exactmdp.solvers.systems import Policy
from exactmdp.solvers.undiscounted.optimal_actions import Choices, same_values
from exactmdp.solvers.undiscounted.unending import optimise_for


@dataclass(frozen=True, eq=False)
class PolicyStep(Result):
    """One round: a policy, the values found for it, the Q-values against them, and the actions with the best Q."""

    mdp: MDP = field(repr=False)
    policy: Lazy
    values: Lazy = field(repr=False)
    q: QTable = field(repr=False)
    greedy_actions: Lazy = field(repr=False)
    broke_tie: bool = field(repr=False, default=False)  # no Q was better, yet the policy was not optimal


@dataclass(frozen=True, eq=False)
class PolicyIteration(Result):
    """A run with one step for each policy visited. `sweeps` is None where each evaluation was exact."""

    mdp: MDP = field(repr=False)
    steps: tuple[PolicyStep, ...] = field(repr=False)
    policy: Lazy
    values: Lazy
    q: QTable = field(repr=False)
    optimal_actions: Lazy | None = field(repr=False)  # known only after exact evaluations
    stopped: Stop = "optimal"
    sweeps: int | None = field(repr=False, default=None)
    error_bound: Fraction | None = field(repr=False, default=Fraction(0))


def need_numbers(task: str, symbols: Sequence[str]) -> None:
    if symbols:
        names = ", ".join(map(shown_name, symbols))
        raise SolverError(f"{task} must compare values, so give a value to {names}, with --set, --discount or subs().")


def _best_by_q(own: Optimum, mdp: MDP, state: int) -> Sequence[int]:
    """Return the actions with the best Q, where equal infinities tie."""
    biases = reading.q_numbers(mdp.table, state, Vector(own.values, 1), own.discount)
    signs = map(RATIONAL.sign, own.gain_lookahead(state, mdp.table))
    return RATIONAL.best([(sign, 0 if sign else bias) for sign, bias in zip(signs, biases, strict=True)])


def _step(mdp: MDP, policy: Lazy, own: Optimum, best: Ties, broke_tie: bool = False) -> PolicyStep:
    q = QTable(mdp, lambda state: reading.q_row(own, state, mdp.table))
    return PolicyStep(
        mdp, policy, by_state(mdp, partial(reading.value, own)), q, actions_of(mdp, best.__getitem__), broke_tie
    )


def policy_iteration(mdp: MDP, initial: Any = None) -> PolicyIteration:
    """Evaluate and improve a policy until it is optimal, starting from `initial` or from each state's first action.

    A state keeps its action on a tie in Q, and else takes the first best one. At γ = 1 a tie is broken only when
    nothing else improves and the policy is still not optimal, as when it never ends.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="9/10")
    >>> [(step.policy["s"], step.values["s"]) for step in policy_iteration(loop, {"s": "leave"}).steps]
    [('leave', Fraction(5, 1)), ('stay', Fraction(20, 1))]
    """
    check_model(mdp)
    table, discount, states = mdp.table, field_element(mdp.exact_discount), range(len(mdp.nonterminal))
    mixtures = [((0, Fraction(1)),)] * len(states) if initial is None else read_policy(mdp, initial)
    mdp, first = mdp.noting(mixtures), table.under(mixtures)
    need_numbers("policy iteration", mdp.symbols or ["the policy's symbols"] * (not first.rational))
    steps = []
    policy: Policy = {state: mixture[0][0] for state, mixture in enumerate(mixtures)}
    if any(len(mixture) > 1 for mixture in mixtures):
        own = optimise_for(mdp, first, discount)
        best: Ties = {state: _best_by_q(own, mdp, state) for state in states}
        steps.append(_step(mdp, rules_of(mdp, mixtures), own, best))
        policy = {
            state: policy[state] if len(mixtures[state]) == 1 and policy[state] in best[state] else best[state][0]
            for state in states
        }
    ends, target = table.terminal_values(), Target(mdp, table)
    judge: Criterion = (
        undiscounted(table, {}, ends, RATIONAL) if discount == 1 else discounted(table, discount, ends, RATIONAL)
    )

    def evaluated(policy: Policy) -> tuple[Optimum, Ties, Ties]:
        """Return a policy's values, the actions with the best Q, and those to take if only a tie can be broken."""
        if mdp.unending and discount == 1:
            goal, own = target.optimum, optimise_for(mdp, table.following([policy[s] for s in states]), discount)
            # Where just one of V and V* is infinite, single switches may all tie; an optimal policy leads the way.
            astray = own.gains.keys() ^ goal.gains.keys()
            best: Ties = {state: _best_by_q(own, mdp, state) for state in states}
            return own, best, {state: [goal.action(state) if state in astray else policy[state]] for state in states}
        current = judge(policy)
        own = Optimum(table, discount, RATIONAL, Values(ends))
        own.keep(current)
        best = {state: _best_by_q(own, mdp, state) for state in states} if own.gains else current.ties
        return own, best, current.preferred

    while True:
        report(f"policy {len(steps) + 1}")
        own, best, preferred = evaluated(policy)
        successor = improved(policy, best)
        stuck = successor == policy and discount == 1 and not same_values(own, target.optimum)
        steps.append(_step(mdp, policy_of(mdp, policy.__getitem__), own, best, stuck))
        if successor == policy and not stuck:
            optimal = actions_of(mdp, Choices(target.optimum if discount == 1 else own).optimal)
            last = steps[-1]
            return PolicyIteration(mdp, tuple(steps), last.policy, last.values, last.q, optimal, target.reached())
        policy = improved(policy, preferred) if stuck else successor


def modified_policy_iteration(
    mdp: MDP,
    sweeps: int,
    initial: Any = None,
    *,
    values: Any = None,
    rounds: int | None = None,
    tolerance: Number = None,
    max_rounds: int = CAP,
) -> PolicyIteration:
    """Alternate `sweeps` synchronous sweeps of a policy with a greedy improvement, starting from `values`.

    The first policy is `initial`, or else greedy. The run stops after `rounds` rounds, at an error bound within
    `tolerance`, or by default when the policy is proved optimal. With one sweep a round, it is value iteration.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="1/2")
    >>> modified_policy_iteration(loop, 2, {"s": "stay"}, rounds=1).values["s"]
    Fraction(3, 1)
    """
    need_numbers("modified policy iteration", check_model(mdp).symbols)
    table, discount, states = mdp.table, field_element(mdp.exact_discount), range(len(mdp.nonterminal))
    count = step_count(sweeps, "sweeps", 1)
    limit = whole_number(max_rounds, "max_rounds", 1) if rounds is None else step_count(rounds, "rounds", 1)
    optimal, target = Sweeper(table, discount), Target(mdp, table)
    within, start = target.read_tolerance(tolerance), start_values(mdp, values)
    need_numbers("modified policy iteration", [name for value in start for name in symbols_of(value)])
    current = optimal.start(start)
    actions = [optimal.best(current, s)[0] for s in states] if initial is None else read_deterministic(mdp, initial)
    steps: list[PolicyStep] = []
    stopped: Stop | None = None
    # The values of every round are kept, but not those of the sweeps within it.
    by_round, by_sweep = Growth("rounds"), Growth("sweeps", MAX_DIGITS_SWEPT, MAX_DIGITS_IN_SWEEP)
    while not stopped:
        report(f"round {len(steps) + 1}")
        before, sweeper = current, Sweeper(table.following(actions), discount)
        done, planned = len(steps), len(steps) + 1 if rounds is None or within is not None else limit
        for number in range(1, count + 1):
            current = sweeper.sweep(current)
            by_sweep.check(done * count + number, planned * count, current.numerators)
        by_round.check(done + 1, planned, current.numerators, RECORD + 200 * len(states))
        best: Ties = {state: optimal.best(current, state) for state in states}
        steps.append(_swept_step(mdp, actions, current, best))
        bound = target.error(current) if discount == 1 else distance(current, optimal.sweep(current)) / (1 - discount)
        successor = list(improved(dict(enumerate(actions)), best).values())
        if within is not None and bound is not None and bound <= within:
            stopped = "tolerance"
        elif within is None and rounds is None and target.is_optimal(actions.__getitem__):
            stopped = target.reached()
        elif len(steps) == limit:
            stopped = "cap" if rounds is None else "count"
        elif rounds is None and successor == actions and not distance(before, current):
            stopped = "stuck"
        actions = successor
    last, error = steps[-1], None if bound is None else to_fraction(bound)
    return PolicyIteration(mdp, tuple(steps), last.policy, last.values, last.q, None, stopped, count, error)


def _swept_step(mdp: MDP, actions: Sequence[int], values: Vector, best: Ties) -> PolicyStep:
    table, discount = mdp.table, fmpq(1) * field_element(mdp.exact_discount)
    return PolicyStep(
        mdp,
        policy_of(mdp, actions.__getitem__),
        by_state(
            mdp, lambda state: reading.signed(quotient(values.numerators[state], values.denominator), table.sense)
        ),
        QTable(
            mdp,
            lambda state: [reading.signed(q, table.sense) for q in reading.q_numbers(table, state, values, discount)],
        ),
        actions_of(mdp, best.__getitem__),
    )
