"""Policy iteration on the gain, with the relative values and test quantities that the books print.

A round solves g = Pg and gτ + v = r + Pv, with v = 0 in one state of each recurrent class; τ is 1 unless actions take
time. Each state then takes an action with the best next gain Pg, and among those the best test quantity.

Reference: Howard, Dynamic Programming and Markov Processes, chapters 4, 6 and 8; Tijms, A First Course in Stochastic
Models, sections 6.4 and 7.2.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import FieldElement, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.vector import quotient
from exactmdp.bellman import lookahead
from exactmdp.errors import SolverError, quoted
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.table import Mixture, Policy, Ties, surely
from exactmdp.progress import announce
from exactmdp.solvers.evaluation import process_values
from exactmdp.solvers.operations.clock import action_times, even_steps, excess
from exactmdp.solvers.policy_iteration import Criterion, improved, rounds
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    QTable,
    Result,
    RuleMap,
    ValueMap,
    actions_of,
    by_state,
    rules_of,
)
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.undiscounted.laurent import BIAS, GAIN, Series

TESTS = ("howard", "tijms", "hillier")
"""The books' test quantities are r + Pv, r - g + Pv and r + Pv - v. They rank the actions alike.

Where actions take time, Tijms's is r - gτ + Pv, and the others are (r + Pv - v)/τ. These may rank differently.
"""


class Determined(NamedTuple):
    """The gain and the relative value of each state, and the states whose value was set to 0."""

    gains: list[FieldElement]
    values: list[FieldElement]
    zeros: tuple[int, ...]


def determine(mdp: MDP, policy: Sequence[Mixture], reference: int | None) -> Determined:
    """Solve a policy's equations. The value is 0 in the `reference`, and in the last state of each class without it.

    A terminal state keeps its own value. If the reference is in no class, all values are shifted together afterwards.
    """
    (table, length), states = even_steps(mdp, policy), range(len(mdp.states))
    series = Series(table, dict.fromkeys(range(len(table.choices)), 0), {}, table.terminal_values())
    gains, bias = (series.term(level).entries(states) for level in (GAIN, BIAS))
    zeros = [reference if reference is not None and reference in members else members[-1] for members in series.classes]
    if len(zeros) == 1 and not table.terminal:
        zeros = [states[-1] if reference is None else reference]
        offsets = dict.fromkeys(states, bias[zeros[0]])
    else:  # a transient state is shifted by the mean shift of the class in which it ends
        known: dict[int, int | FieldElement] = dict.fromkeys(table.terminal_values(), 0)
        known |= {state: bias[zero] for zero, members in zip(zeros, series.classes, strict=True) for state in members}
        passing = {s: table.choices[s][0]._replace(reward=0) for s in states if s not in known}
        offsets = process_values(table, passing, 1, known).entries(states)
    values = [bias[state] - offsets[state] for state in states]
    if reference is not None and reference not in zeros:
        zeros = [reference] if values[reference] else [*zeros, reference]
        values = [value - values[reference] for value in values]
    return Determined([gains[state] / length for state in states], values, tuple(zeros))


@dataclass
class RelativeValues(Criterion[Determined]):
    """The best next gain, and among the actions that have it, the best test quantity."""

    mdp: MDP
    reference: int | None
    test: str

    def evaluate(self, policy: Policy) -> Determined:
        return determine(self.mdp, [*map(surely, policy.values())], self.reference)

    def greedy(self, policy: Policy, values: Determined) -> Ties:
        return {state: self.best(values, state) for state in policy}

    def best(self, found: Determined, state: int) -> list[int]:
        return list(RATIONAL.best([*zip(self.next_gains(found, state), self.tests(found, state), strict=True)]))

    def next_gains(self, found: Determined, state: int) -> list[FieldElement]:
        table = self.mdp.table
        return [quotient(total, table.scales[state]) for total in lookahead(table.choices[state], found.gains, 1, 0)]

    def tests(self, found: Determined, state: int) -> list[FieldElement]:
        totals = excess(self.mdp, found.gains[state] if self.test == "tijms" else 0, found.values, state)
        if self.test == "tijms" or (self.test == "howard" and not self.mdp.extras.times):
            return totals
        times = action_times(self.mdp, state)
        return [(total - found.values[state]) / time for total, time in zip(totals, times, strict=True)]


@dataclass(frozen=True, eq=False)
class GainRound(Result):
    """One round: a policy, its gain and relative values, and what each action comes to against them.

    `q` holds the test quantities, in the form that `test` names. `zeros` are the states whose value was set to 0.
    """

    mdp: MDP = field(repr=False)
    policy: RuleMap
    gain: ValueMap
    values: ValueMap
    q: QTable = field(repr=False)
    next_gains: QTable = field(repr=False)
    greedy_actions: ActionsMap = field(repr=False)
    zeros: tuple[Label, ...] = field(repr=False)
    test: str = field(repr=False)


@dataclass(frozen=True, eq=False)
class GainIteration(Result):
    """Policy iteration on the gain, with one step for each policy visited. The other fields are those of the last."""

    mdp: MDP = field(repr=False)
    steps: tuple[GainRound, ...] = field(repr=False)
    policy: RuleMap
    gain: ValueMap
    values: ValueMap


def _criterion(mdp: MDP, relative_to: Label, test: str | None) -> RelativeValues:
    book = (
        ("tijms" if mdp.extras.times and not mdp.extras.continuous else "howard") if test is None else str(test).lower()
    )
    if book not in TESTS:
        raise SolverError(f"the test quantity is that of 'howard', 'tijms' or 'hillier', not {quoted(test)}.")
    return RelativeValues(mdp, None if relative_to is None else mdp.index(relative_to), book)


def _round(criterion: RelativeValues, policy: Sequence[Mixture], found: Determined) -> GainRound:
    mdp, sense = criterion.mdp, criterion.mdp.table.sense

    def best(state: int) -> list[int]:
        need_numbers("improving a policy", _symbols(mdp, policy))
        return criterion.best(found, state)

    return GainRound(
        mdp,
        rules_of(mdp, policy),
        by_state(mdp, lambda state: signed(found.gains[state], sense)),
        by_state(mdp, lambda state: signed(found.values[state], sense)),
        QTable(mdp, lambda state: [signed(test, sense) for test in criterion.tests(found, state)]),
        QTable(mdp, lambda state: [signed(gain, sense) for gain in criterion.next_gains(found, state)]),
        actions_of(mdp, best),
        tuple(mdp.states[state] for state in found.zeros),
        criterion.test,
    )


def _symbols(mdp: MDP, policy: Sequence[Mixture]) -> list[str]:
    return sorted(mdp.structure.symbols.union(*(symbols_of(p) for rule in policy if len(rule) > 1 for _, p in rule)))


def gain_round(mdp: MDP, policy: PolicyLike, relative_to: Label = None, test: str | None = None) -> GainRound:
    """Make one round. Its values and test quantities may be formulas."""
    mixtures = read_policy(mdp, policy)
    criterion = _criterion(mdp.noting(mixtures), relative_to, test)
    return _round(criterion, mixtures, determine(mdp, mixtures, criterion.reference))


def gain_iteration(
    mdp: MDP, initial: PolicyLike | None = None, relative_to: Label = None, test: str | None = None
) -> GainIteration:
    """Do the work of `policy_iteration` under the average criterion."""
    mixtures = [surely(0)] * len(check_model(mdp).nonterminal) if initial is None else read_policy(mdp, initial)
    need_numbers("policy iteration", _symbols(mdp, mixtures))
    criterion, steps = _criterion(mdp.noting(mixtures), relative_to, test), []
    policy: Policy = {state: mixture[0][0] for state, mixture in enumerate(mixtures)}
    if mixed := [state for state, mixture in enumerate(mixtures) if len(mixture) > 1]:
        found = determine(mdp, mixtures, criterion.reference)
        steps.append(_round(criterion, mixtures, found))
        best = criterion.greedy(policy, found)
        policy = {**improved(policy, best), **{state: best[state][0] for state in mixed}}
    for current in rounds(criterion, policy):
        announce(f"policy {len(steps) + 1}")
        steps.append(_round(criterion, [*map(surely, current.policy.values())], current.values))
    return GainIteration(criterion.mdp, tuple(steps), steps[-1].policy, steps[-1].gain, steps[-1].values)
