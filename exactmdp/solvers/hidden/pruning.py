"""The smallest set of vectors with a given upper envelope: each is the only best one at some belief.

With two states the vectors are lines, and sorting them is enough. With more, a linear program looks for a belief at
which a vector is best. References: White, A survey of solution techniques for the POMDP (1991), for Lark's filter;
Cassandra, Littman and Zhang, Incremental pruning (1997).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import add, ge, mul

from flint import fmpq

from exactmdp.arithmetic.linear.simplex import Restriction, Vertex, maximise
from exactmdp.errors import LimitError

MAX_VECTORS = 2_000
MAX_WORK = 40_000_000  # in operations on short numbers, so that a run stops at the same place on every machine
_PROGRAM = 12  # what an entry of a linear program costs, in those operations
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
        return sum(map(mul, self.values, belief), fmpq())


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
    kept: list[ConditionalPlan] = []
    for plan in plans:
        if kept and plan.values[second] <= kept[-1].values[second]:
            continue
        while kept[1:] and crossing(kept[-1], plan, first, second) <= crossing(kept[-2], kept[-1], first, second):
            kept.pop()
        kept.append(plan)
    return kept


def witness(plan: ConditionalPlan, others: Sequence[ConditionalPlan], work: Work) -> tuple[fmpq, Point]:
    """Return the most by which a plan beats all the others at one belief, and that belief.

    This is a matrix game. With each payoff made positive by a shift, its value is 1 / max Σx, where payoffs·x ≤ 1.
    """
    size = len(plan.values)
    work.spend(_PROGRAM * (size + 2) * (len(others) + 8), plan)
    leads = [[theirs - ours for theirs, ours in zip(other.values, plan.values, strict=True)] for other in others]
    shift = 1 - min(map(min, leads)).floor()
    rows = [Restriction({s: lead + shift for s, lead in enumerate(row)}, "≤", 1) for row in leads]
    best = maximise([1] * size, rows, guess=False)
    assert isinstance(best, Vertex)
    return shift - 1 / best.value, [x / best.value for x in best.solution]


def _filtered(plans: Sequence[ConditionalPlan], work: Work) -> list[ConditionalPlan]:
    """Lark's filter. The plans come in falling lexicographic order, so the first best one at a belief is needed."""
    size, waiting, kept = len(plans[0].values), list(plans[1:]), [plans[0]]
    while waiting:
        plan = waiting[-1]
        work.spend(len(kept), plan)
        is_covered = any(all(map(ge, other.values, plan.values)) for other in kept)
        margin, belief = (0, ()) if is_covered else witness(plan, kept, work)
        if margin <= 0:
            waiting.pop()
            continue
        work.spend(size * len(waiting), plan)
        kept.append(max(waiting, key=lambda other: other.at(belief)))
        waiting.remove(kept[-1])
        work.check_count(len(kept))
    return sorted(kept, key=lambda plan: plan.values, reverse=True)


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
    kept = _upper_envelope(ordered, *states) if len(states) == 2 else _filtered(ordered, work)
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
        return [witness(plan, [other for other in plans if other is not plan], work)[1] for plan in plans]
    ends = [fmpq(), *(crossing(*pair, *states) for pair in pairwise(plans)), fmpq(1)]
    return [_between(size, states, (low + high) / 2) for low, high in pairwise(ends)]


def _between(size: int, states: Sequence[int], share: fmpq) -> Point:
    shares = {states[0]: 1 - share, states[1]: share}
    return [shares.get(state, fmpq()) for state in range(size)]


def largest_rise(lower: Sequence[ConditionalPlan], upper: Sequence[ConditionalPlan], work: Work) -> fmpq:
    """Return the most by which the envelope of `upper` exceeds that of the pruned set `lower`, or 0."""
    known = {plan.values for plan in lower}
    new = [plan for plan in upper if plan.values not in known]
    if len(states := _differing([*lower, *new])) != 2:
        return max([fmpq(), *(witness(plan, lower, work)[0] for plan in new)])
    # Where the lower envelope is straight the difference is convex, so it is largest at a bend or at an end.
    work.spend(4 * len(lower) * len(new), new[0] if new else lower[0])
    ends = [fmpq(), *(crossing(*pair, *states) for pair in pairwise(lower)), fmpq(1)]
    points = [_between(len(lower[0].values), states, share) for share in ends]
    rises = (
        plan.at(point) - on_top.at(point)
        for point, on_top in zip(points, [*lower, lower[-1]], strict=True)
        for plan in new
    )
    return max([fmpq(), *rises])
