"""The smallest set of vectors with a given upper envelope: each is the only best one at some belief.

With two states the vectors are lines, and sorting them is enough. With more, a linear program looks for a belief at
which a vector is best. References: White, A survey of solution techniques for the POMDP (1991), for Lark's filter;
Cassandra, Littman and Zhang, Incremental pruning (1997).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import add, ge

from flint import fmpq

from exactmdp.arithmetic.linear.simplex import Polyhedron, Restriction, Vertex
from exactmdp.errors import LimitError

MAX_VECTORS = 2_000
MAX_WORK = 40_000_000  # in operations on short numbers, so that a run stops at the same place on every machine
_STEP = 2  # what an entry of a linear program costs in each step of the simplex method, in those operations
_SHORT = 1500  # bits

Point = Sequence[fmpq]
"""A belief, or any other weights on the states."""


@dataclass(eq=False, slots=True)
class ConditionalPlan:
    """An action, the plan that follows each observation, and the value of all that in each state.

    The plan for when time is up has no action. The plans of a controller lead back to each other.
    """

    values: tuple[fmpq, ...]
    action: int | None = None
    successors: tuple["ConditionalPlan", ...] = ()

    def at(self, belief: Point) -> fmpq:
        return sum([value * share for value, share in zip(self.values, belief, strict=True) if share], fmpq())


class TooMuchWorkError(LimitError):
    """There are too many vectors, or pruning them takes too long."""


class Work:
    """Counts what pruning costs, and stops it at a limit."""

    def __init__(self, limit: int = MAX_WORK) -> None:
        self.limit, self.done = limit, 0

    def spend(self, operations: int, like: ConditionalPlan) -> None:
        """Count operations on numbers as long as those of a plan."""
        length = 1 + max(value.height_bits() for value in like.values) / _SHORT
        self.done += int(operations * length**1.5)
        if self.done > self.limit:
            raise TooMuchWorkError(f"the work is past the limit of {self.limit:,} operations.")

    def check_count(self, vectors: int) -> None:
        if vectors > MAX_VECTORS:
            raise TooMuchWorkError(f"there are more than {MAX_VECTORS:,} vectors, which is the limit.")


def _differing(*sets: Sequence[ConditionalPlan]) -> list[int]:
    """Return the states in which the plans of some set differ. The other states cannot decide which is best."""
    states = range(len(sets[0][0].values))
    return [s for s in states if any(plan.values[s] != plans[0].values[s] for plans in sets for plan in plans)]


def crossing(left: ConditionalPlan, right: ConditionalPlan, first: int, second: int) -> fmpq:
    """Return the probability of the second of two states at which two plans are equally good."""
    ahead, behind = left.values[first] - right.values[first], right.values[second] - left.values[second]
    return ahead / (ahead + behind)


def _upper_envelope(plans: Sequence[ConditionalPlan], first: int, second: int) -> list[ConditionalPlan]:
    """Keep the lines that are on top somewhere. They come in falling order of their value in the first state."""
    kept, begins = [plans[0]], [fmpq()]  # with the probability of the second state from which each is on top
    for plan in plans[1:]:
        if plan.values[second] <= kept[-1].values[second]:
            continue
        while (begin := crossing(kept[-1], plan, first, second)) <= begins[-1] and len(kept) > 1:
            del kept[-1], begins[-1]
        kept.append(plan)
        begins.append(begin)
    return kept


class Envelope:
    """The best of some plans at each belief, as the rows α·b ≤ v and Σb = 1 of a linear program in b and v.

    Only the given `states` get any probability. One program serves for all the plans that are compared with these.
    """

    def __init__(self, plans: Sequence[ConditionalPlan], states: Sequence[int], work: Work) -> None:
        self.plans: list[ConditionalPlan] = []
        self._states, self._work, self._v = states, work, len(states)
        self._program = Polyhedron(self._v + 1, [Restriction(dict.fromkeys(range(self._v), 1), "=", 1)], [self._v])
        for plan in plans:
            self.add(plan)

    def _less_v(self, plan: ConditionalPlan) -> list[fmpq]:
        return [*(plan.values[state] for state in self._states), fmpq(-1)]

    def add(self, plan: ConditionalPlan) -> None:
        self.plans.append(plan)
        self._program.add(Restriction(dict(enumerate(self._less_v(plan))), "≤", 0))

    def witness(self, plan: ConditionalPlan) -> tuple[fmpq, Point]:
        """Return the most by which a plan beats the envelope at one belief, and that belief."""
        before = self._program.steps
        best = self._program.maximise(self._less_v(plan))
        assert isinstance(best, Vertex)
        self._work.spend(_STEP * (self._program.steps - before) * (self._v + 2) * (len(self.plans) + 8), plan)
        return best.value, _belief(len(plan.values), self._states, best.solution[: self._v])


def _belief(size: int, states: Sequence[int], shares: Sequence[fmpq]) -> Point:
    by_state = dict(zip(states, shares, strict=True))
    return [by_state.get(state, fmpq()) for state in range(size)]


def _filtered(plans: Sequence[ConditionalPlan], states: Sequence[int], work: Work) -> list[ConditionalPlan]:
    """Lark's filter. The plans come in falling lexicographic order, so the first best one at a belief is needed."""
    waiting, kept = list(plans[1:]), Envelope(plans[:1], states, work)
    while waiting:
        plan = waiting[-1]
        work.spend(len(kept.plans), plan)
        is_covered = any(all(map(ge, other.values, plan.values)) for other in kept.plans)
        margin, belief = (0, ()) if is_covered else kept.witness(plan)
        if margin <= 0:
            waiting.pop()
            continue
        work.spend(len(states) * len(waiting), plan)
        best = max(waiting, key=lambda other: other.at(belief))
        waiting.remove(best)
        kept.add(best)
        work.check_count(len(kept.plans))
    return sorted(kept.plans, key=lambda plan: plan.values, reverse=True)


def prune(plans: Iterable[ConditionalPlan], work: Work) -> list[ConditionalPlan]:
    """Return the plans that are needed, in falling order of their values. Of equal ones, the first is kept.

    >>> lines = [ConditionalPlan((fmpq(a), fmpq(b))) for a, b in [(0, 4), (2, 2), (4, 0), (1, 1)]]
    >>> [plan.values for plan in prune(lines, Work())]
    [(4, 0), (0, 4)]
    """
    ordered = sorted(plans, key=lambda plan: plan.values, reverse=True)
    work.spend(40 * len(ordered), ordered[0])
    if len(states := _differing(ordered)) < 2:
        return ordered[:1]
    kept = _upper_envelope(ordered, *states) if len(states) == 2 else _filtered(ordered, states, work)
    work.check_count(len(kept))
    return kept


def cross_sum(these: Sequence[ConditionalPlan], those: Sequence[ConditionalPlan], work: Work) -> list[ConditionalPlan]:
    """Return the needed sums of one plan from each of two pruned sets. A sum has the successors of both."""

    def both(this: ConditionalPlan, that: ConditionalPlan) -> ConditionalPlan:
        return ConditionalPlan(
            tuple(map(add, this.values, that.values)), this.action, this.successors + that.successors
        )

    is_shift = min(len(these), len(those)) == 1
    if is_shift or len(states := _differing(these, those)) > 2:
        work.spend(4 * len(these) * len(those) * len(these[0].values), those[0])
        sums = [both(this, that) for this in these for that in those]
        return sums if is_shift else prune(sums, work)
    # Walk along two envelopes at once: their sum bends wherever either of them does.
    work.spend(20 * (len(these) + len(those)), those[0])
    bends = [{crossing(*pair, *states) for pair in pairwise(plans)} for plans in (these, those)]
    sums, i, j = [both(these[0], those[0])], 0, 0
    for point in sorted(bends[0] | bends[1]):
        i, j = i + (point in bends[0]), j + (point in bends[1])
        sums.append(both(these[i], those[j]))
    return sums


def strongest(plans: Sequence[ConditionalPlan], work: Work) -> list[Point]:
    """Return, for each plan of a pruned set, a belief well inside the region where it is best."""
    size, states = len(plans[0].values), _differing(plans)
    if len(states) < 2:
        return [[fmpq(1, size)] * size]
    if len(states) > 2:
        return [Envelope([other for other in plans if other is not p], states, work).witness(p)[1] for p in plans]
    middles = ((low + high) / 2 for low, high in pairwise(_ends(plans, states)))
    return [_belief(size, states, (1 - share, share)) for share in middles]


def _ends(plans: Sequence[ConditionalPlan], states: Sequence[int]) -> list[fmpq]:
    """Return 0, each probability of the second of two states at which the envelope of a pruned set bends, and 1."""
    return [fmpq(), *(crossing(*pair, *states) for pair in pairwise(plans)), fmpq(1)]


def largest_rise(lower: Sequence[ConditionalPlan], upper: Sequence[ConditionalPlan], work: Work) -> fmpq:
    """Return the most by which the envelope of `upper` exceeds that of the pruned set `lower`, or 0."""
    known = {plan.values for plan in lower}
    new = [plan for plan in upper if plan.values not in known]
    if len(states := _differing([*lower, *new])) != 2:
        envelope = Envelope(lower, states, work)
        return max([fmpq(), *(envelope.witness(plan)[0] for plan in new)])
    # Where the lower envelope is straight the difference is convex, so it is largest at a bend or at an end.
    work.spend(4 * len(lower) * len(new), new[0] if new else lower[0])
    points = [_belief(len(lower[0].values), states, (1 - share, share)) for share in _ends(lower, states)]
    rises = (
        plan.at(point) - on_top.at(point)
        for point, on_top in zip(points, [*lower, lower[-1]], strict=True)
        for plan in new
    )
    return max([fmpq(), *rises])
