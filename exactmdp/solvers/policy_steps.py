"""Policy iteration with the steps that a book would print. The algorithm is in policy_iteration.py."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from typing import Literal, overload

from flint import fmpq

from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.vector import over_one_denominator
from exactmdp.bellman import Bellman, Numerator
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.table import CompiledTable, Policy, Ties, surely
from exactmdp.progress import announce
from exactmdp.solvers.by_components import Optimum, Values
from exactmdp.solvers.operations.clock import is_average, only_for_average
from exactmdp.solvers.operations.gain_rounds import GainIteration, gain_iteration
from exactmdp.solvers.policy_iteration import Criterion, Discounted, Round, improved, rounds
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    QTable,
    Result,
    RuleMap,
    ValueMap,
    actions_of,
    policy_of,
    rules_of,
)
from exactmdp.solvers.results.unscaling import values_and_q
from exactmdp.solvers.stopping import ExactTarget, Stop
from exactmdp.solvers.undiscounted.criteria import GainAndBias
from exactmdp.solvers.undiscounted.optimal_actions import OptimalActions, same_values
from exactmdp.solvers.undiscounted.unending import evaluate_for


@dataclass(frozen=True, eq=False)
class PolicyStep(Result):
    """One round: a policy, the values found for it, the Q-values against them, and the actions with the best Q."""

    mdp: MDP = field(repr=False)
    policy: RuleMap
    values: ValueMap = field(repr=False)
    q: QTable = field(repr=False)
    greedy_actions: ActionsMap = field(repr=False)
    broke_tie: bool = field(repr=False, default=False)  # no Q was better, yet the policy was not optimal


@dataclass(frozen=True, eq=False)
class PolicyIteration(Result):
    """A run with one step for each policy visited. `sweeps` is None where each evaluation was exact."""

    mdp: MDP = field(repr=False)
    steps: tuple[PolicyStep, ...] = field(repr=False)
    policy: RuleMap
    values: ValueMap
    q: QTable = field(repr=False)
    optimal_actions: ActionsMap | None = field(repr=False)  # known only after exact evaluations
    stopped: Stop = "optimal"
    sweeps: int | None = field(repr=False, default=None)
    error_bound: Fraction | None = field(repr=False, default=Fraction(0))
    start_values: ValueMap | None = field(repr=False, default=None)  # those before the first sweep, if there are sweeps


@dataclass
class _Totals(Criterion[Optimum]):
    """The criterion that a book uses at γ = 1: Q is an expected total, and equal infinities tie."""

    mdp: MDP
    goal: Optimum  # found first, since the rounds would never end in a model that has no best policy

    def evaluate(self, policy: Policy) -> Optimum:
        return evaluate_for(self.mdp, self.mdp.table.following(list(policy.values())), fmpq(1))

    def greedy(self, policy: Policy, values: Optimum) -> Ties:
        return _best_by_q(self.mdp.table, values)

    def break_tie(self, policy: Policy, values: Optimum, best: Ties) -> Policy:
        table, goal = self.mdp.table, self.goal
        if same_values(values, goal):
            return policy
        if not self.mdp.unending:  # gain and bias tell apart what totals cannot, so take one step by them
            _, following = islice(rounds(GainAndBias(table, {}, table.terminal_values()), policy), 2)
            return following.policy
        # Where just one of V and V* is infinite, single switches may all tie; an optimal policy leads the way.
        astray = values.gains.keys() ^ goal.gains.keys()
        better = {state: goal.action(state) if state in astray else action for state, action in policy.items()}
        assert better != policy, "a policy that is not optimal must not end the run"
        return better


def _best_by_q(table: CompiledTable, found: Optimum) -> Ties:
    """Return the actions with the best Q against a policy's values, where equal infinities tie."""
    bellman, states = Bellman(table, found.discount), range(len(table.choices))
    finite = over_one_denominator(found.values.rational(table.size))
    if not found.gains:
        return {state: bellman.greedy(finite, state) for state in states}

    def totals(state: int) -> list[tuple[int, Numerator]]:
        signs = map(RATIONAL.sign, found.gain_lookahead(state, table))
        return [(sign, 0 if sign else q) for sign, q in zip(signs, bellman.lookahead(finite, state), strict=True)]

    return {state: RATIONAL.best(totals(state)) for state in states}


def _visited(mdp: MDP, policy: Policy, target: ExactTarget) -> Iterator[Round[Optimum]]:
    """Yield the rounds of policy iteration, with their values in the form that results are read from."""
    if target.discount == 1:
        yield from rounds(_Totals(mdp, target.optimum), policy)
        return
    ends = mdp.table.terminal_values()
    for current in rounds(Discounted(Bellman(mdp.table, target.discount), ends), policy):
        found = Optimum(mdp.table, target.discount, RATIONAL, Values(ends))
        found.keep(current)
        yield Round(current.policy, found, current.ties)


def _step(mdp: MDP, policy: RuleMap, found: Optimum, best: Ties, broke_tie: bool = False) -> PolicyStep:
    values, q = values_and_q(mdp, found)
    return PolicyStep(mdp, policy, values, q, actions_of(mdp, best.__getitem__), broke_tie)


@overload
def policy_iteration(
    mdp: MDP, initial: PolicyLike | None = None, *, criterion: Literal["discounted"] | None = None
) -> PolicyIteration: ...
@overload
def policy_iteration(
    mdp: MDP,
    initial: PolicyLike | None = None,
    *,
    criterion: Literal["average"],
    relative_to: Label = None,
    test: str | None = None,
) -> GainIteration: ...
def policy_iteration(
    mdp: MDP,
    initial: PolicyLike | None = None,
    *,
    criterion: str | None = None,
    relative_to: Label = None,
    test: str | None = None,
) -> PolicyIteration | GainIteration:
    """Evaluate and improve a policy until it is optimal, starting from `initial` or from each state's first action.

    A state keeps its action on a tie in Q, and else takes the first best one. At γ = 1 a tie is broken only when
    nothing else improves and the policy is still not optimal, as when it never ends.

    With ``criterion="average"``, each step has a gain, and values that are 0 in `relative_to`, by default the last
    state. `test` says whose test quantity to use: ``"howard"``, ``"tijms"`` or ``"hillier"``.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="9/10")
    >>> [(step.policy["s"], step.values["s"]) for step in policy_iteration(loop, {"s": "leave"}).steps]
    [('leave', Fraction(5, 1)), ('stay', Fraction(20, 1))]
    """
    if is_average(criterion):
        return gain_iteration(mdp, initial, relative_to, test)
    only_for_average(relative_to=relative_to, test=test)
    table = check_model(mdp).table
    mixtures = [surely(0)] * len(table.choices) if initial is None else read_policy(mdp, initial)
    mdp = mdp.noting(mixtures)
    in_policy = {name for mixture in mixtures for _, share in mixture for name in symbols_of(share)}
    need_numbers("policy iteration", mdp.symbols or sorted(in_policy))
    steps, target = [], ExactTarget(mdp, table)
    policy: Policy = {state: mixture[0][0] for state, mixture in enumerate(mixtures)}
    if mixed := [state for state, mixture in enumerate(mixtures) if len(mixture) > 1]:
        # A policy that mixes actions gets a step of its own, after which those states take their first best action.
        found = evaluate_for(mdp, table.under(mixtures), target.discount)
        best = _best_by_q(table, found)
        steps.append(_step(mdp, rules_of(mdp, mixtures), found, best))
        policy = {**improved(policy, best), **{state: best[state][0] for state in mixed}}
    for current in _visited(mdp, policy, target):
        announce(f"policy {len(steps) + 1}")
        may_tie = target.discount == 1 and improved(current.policy, current.ties) == current.policy
        broke_tie = may_tie and not same_values(current.values, target.optimum)
        steps.append(_step(mdp, policy_of(mdp, current.policy.__getitem__), current.values, current.ties, broke_tie))
    optimal = actions_of(mdp, OptimalActions(target.optimum if target.discount == 1 else current.values).optimal)
    last = steps[-1]
    return PolicyIteration(mdp, tuple(steps), last.policy, last.values, last.q, optimal, target.reached())
