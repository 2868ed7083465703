"""Gittins and Whittle indices: the subsidy for resting an arm at which resting becomes optimal.

The subsidy is a symbol in the rewards, so one walk along it finds the index of every state. The arm is indexable if a
state in which resting is optimal stays so as the subsidy grows. A Markov chain is an arm that stands still while it
rests. It is always indexable, and its index is Gittins's.

Reference: Whittle, "Restless bandits: activity allocation in a changing world", 1988.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from exactmdp.arithmetic.algebraic.spans import Span, joined
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import field_element
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import SolverError, quoted
from exactmdp.model.frozen import Frozen
from exactmdp.model.labels import Label, loose_spelling
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.operations.extras import DISCOUNTED
from exactmdp.model.operations.pairs import ANY, Pairs
from exactmdp.model.rows import unused_label
from exactmdp.solvers.operations.clock import action_times, is_average, need_long_run
from exactmdp.solvers.operations.gain_regions import GainRegions, gain_regions
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.results.mappings import Result

SUBSIDY = "w"
_RESTING = ("passive", "rest", "idle")


class Reversal(NamedTuple):
    """Why an arm is not indexable: in this state, resting is optimal only for the subsidies in these `spans`."""

    state: Label
    spans: tuple[Span, ...]


@dataclass(frozen=True, eq=False)
class Indices(Result):
    """The `index` of each state that has a choice. If the arm is not `indexable` it is None, and `reversal` says why.

    `regions` solves the arm for every subsidy w. In its model, `passive` is the action that earns the subsidy.
    """

    mdp: MDP = field(repr=False)
    kind: str  # "Gittins" or "Whittle"
    criterion: str
    indexable: bool
    index: Mapping[Label, Fraction] | None
    reversal: Reversal | None = field(repr=False)
    passive: Label = field(repr=False)
    regions: Regions | GainRegions = field(repr=False)


def indices(mdp: MDP, passive: Label = None, criterion: str | None = None) -> Indices:
    """Return the Gittins indices of a Markov chain with rewards, or the Whittle indices of an arm with two actions.

    `passive` names the action that rests the arm, unless that is called passive, rest, idle or 0. An index is a reward
    per step. A Gittins index of costs is a cost per step, and then the lowest is the best.

    >>> from exactmdp import markov_chain
    >>> mine = markov_chain({"dig": {"ore": 1}, "ore": {"dry": 1}, "dry": {"dry": 1}}, {"ore": 6}, discount="1/2")
    >>> indices(mine).index
    {'dig': Fraction(2, 1), 'ore': Fraction(6, 1), 'dry': Fraction(0, 1)}
    """
    is_chain, discount = not check_model(mdp).table.has_choice, mdp.exact_discount
    average = is_average(criterion) or (criterion is None and is_chain and discount == 1)
    need_numbers("finding indices", sorted(mdp.structure.symbols))
    if DISCOUNTED in mdp.exact_terminal:
        need_long_run(mdp, "indices are found for a discount per step, or for the average; not for a discount rate.")
    if not average and (not isinstance(discount, Fraction) or discount == 1):
        raise SolverError("give the discount a number below 1; or, for long-run means, the criterion 'average'.")
    if is_chain and passive is not None:
        raise SolverError("a Markov chain has no passive action: it stands still while it rests.")
    resting = {} if is_chain else _resting(mdp, passive)
    name = unused_label("rest", mdp.structure.every_action())
    arm = _subsidised(mdp, resting, name, average)
    found = gain_regions(arm, SUBSIDY) if average else regions(arm, SUBSIDY)
    index, reversal, endless = {}, None, None
    for s, state in enumerate(mdp.nonterminal):
        if len(arm.actions(state)) == 2:
            threshold = _threshold(state, [(cell.span, cell.best[s]) for cell in found.cells], resting.get(s), average)
            if threshold is None:
                endless = endless or quoted(state)
            elif isinstance(threshold, Reversal):
                reversal = reversal or threshold
            else:
                index[state] = threshold * mdp.table.sense if is_chain else threshold
    if endless and not reversal:
        raise SolverError(
            f"in {endless}, no subsidy changes whether resting is optimal, so it has no finite index. No state leaves "
            "rest as the subsidy grows, and books differ on whether such an arm is indexable."
        )
    label = next((mdp.structure.actions[s][a] for s, a in resting.items()), name)
    kind, under = "Gittins" if is_chain else "Whittle", "average" if average else "discounted"
    return Indices(mdp, kind, under, not reversal, None if reversal else Frozen(index), reversal, label, found)


def _resting(mdp: MDP, passive: Label) -> dict[int, int]:
    """Return the position of the passive action, in each state that has it."""
    if passive is None:
        names = {loose_spelling(action): action for action in mdp.structure.every_action()}
        usual = [names[word] for word in (("0",) if names.keys() == {"0", "1"} else _RESTING) if word in names]
        if len(usual) != 1:
            raise SolverError("say which action rests the arm, as in --passive wait.")
        (passive,) = usual
    resting = dict(Pairs(mdp.structure).matching(ANY, passive))
    for s, actions in enumerate(mdp.structure.actions):
        if len(actions) > (2 if s in resting else 1):
            where = quoted(mdp.states[s])
            raise SolverError(f"an arm has {quoted(passive)} and one other action, but {where} has {quoted(actions)}.")
    return resting


def _subsidised(mdp: MDP, resting: Mapping[int, int], rest: Label, average: bool) -> MDP:
    """Pay w for each unit of time at rest. A chain gets an action to stand still, and an arm that has ended rests."""
    subsidy = mdp.table.sense * RationalFunction.symbol(SUBSIDY)
    discount = 1 if average else field_element(mdp.exact_discount)
    ends, rows = mdp.exact_terminal, []
    for state, action, target, probability, reward in mdp.exact_transitions():
        s, paid = mdp.index(state), field_element(reward) + discount * field_element(ends.get(target, Fraction()))
        if s in resting and action == mdp.structure.actions[s][resting[s]]:
            paid += subsidy * action_times(mdp, s)[resting[s]]
        rows.append((state, action, target, probability, paid))
    rows += [(state, rest, state, Fraction(1), subsidy) for state in (ends if resting else mdp.states)]
    return mdp.replace(transitions=rows, terminal=None, discount=discount, unending=None, constraints=None)


def _threshold(
    state: Label, cells: Sequence[tuple[Span, Sequence[int]]], passive: int | None, average: bool
) -> Fraction | Reversal | None:
    """Return the least subsidy at which a state rests, given its best actions on each cell; None if always or never."""

    def where(action: int, optimal: bool) -> list[Span]:
        return [span for span, holds in joined((span, (action in best) == optimal) for span, best in cells) if holds]

    # On average, a chain loses nothing by standing still for a while. So it rests where playing is no longer optimal.
    spans = where(0, False) if passive is None else where(passive, True)
    if any(span.high is not None for span in spans):
        return Reversal(state, tuple(spans))
    if not spans or spans[0].low is None:
        return None
    if average and passive is not None and any(len(best) > 1 and not span.is_point for span, best in cells):
        raise SolverError(
            f"on average, both actions are optimal in {quoted(state)} for a whole range of subsidies, so it has no "
            "single index. Give a discount; or, if the arm stands still at rest, give just its Markov chain."
        )
    assert spans[0].low.rational is not None, "values are linear in the subsidy"
    return spans[0].low.rational
