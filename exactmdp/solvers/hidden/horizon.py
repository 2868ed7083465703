"""A finite horizon with hidden states: one backup of the vectors for each decision."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from flint import fmpq

from exactmdp.arithmetic.scalars import scalar, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.english import counted
from exactmdp.errors import LimitError
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import ValuesLike
from exactmdp.progress import announce
from exactmdp.solvers.arguments import final_values, step_count
from exactmdp.solvers.hidden.backups import backup_vectors
from exactmdp.solvers.hidden.pruning import ConditionalPlan, TooMuchWorkError, Work
from exactmdp.solvers.hidden.vectors import ValueVectors

MAX_HORIZON = 10_000


@dataclass(frozen=True, eq=False)
class HorizonVectors(ValueVectors):
    """The vectors with `horizon` decisions left."""

    horizon: int
    sets: Sequence[Sequence[ConditionalPlan]] = field(repr=False)  # by the number of decisions left

    def left(self, decisions: int) -> "HorizonVectors":
        """Return the vectors with fewer decisions left."""
        return _result(self.pomdp, self.sets[: step_count(decisions, "the number of decisions", 0, self.horizon) + 1])

    def __reduce__(self) -> tuple[object, ...]:
        final = dict(self.left(0).vectors[0].items())
        return horizon_vectors, (self.pomdp, self.horizon, final)


def _result(pomdp: POMDP, sets: Sequence[Sequence[ConditionalPlan]]) -> HorizonVectors:
    return HorizonVectors(pomdp, sets[-1], sets[-2] if sets[1:] else None, len(sets) - 1, sets)


def horizon_vectors(pomdp: POMDP, horizon: int, final: ValuesLike | None = None) -> HorizonVectors:
    """Return the vectors for `horizon` decisions. `final` is what the states are worth when time is up.

    >>> from exactmdp import load
    >>> [(vector.action, vector["left"]) for vector in horizon_vectors(load("tiger"), 1).vectors]
    [('open-right', Fraction(10, 1)), ('listen', Fraction(-1, 1)), ('open-left', Fraction(-100, 1))]
    """
    count, last = step_count(horizon, "the horizon", most=MAX_HORIZON), final_values(pomdp.mdp, final)
    need_numbers("pruning vectors", sorted({*pomdp.symbols}.union(*(symbols_of(scalar(value)) for value in last))))
    sets, work = [[ConditionalPlan(tuple(value for value in last if isinstance(value, fmpq)))]], Work()
    for left in range(1, count + 1):
        announce(f"backup {left:,} of {count:,}, from {counted(len(sets[-1]), 'vector')}")
        try:
            sets.append(backup_vectors(pomdp, sets[-1], work))
        except TooMuchWorkError as error:
            raise LimitError(
                f"with {counted(left, 'decision')} left, {error.message} "
                f"A horizon of {left - 1:,} can be solved, and has {counted(len(sets[-1]), 'vector')}."
            ) from None
    return _result(pomdp, sets)
