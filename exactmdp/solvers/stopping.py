"""When an iteration may stop, and what can then be said of its error."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Literal

from flint import fmpq

from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.vector import Vector, distance, over_one_denominator
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable
from exactmdp.solvers.arguments import from_zero_up
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.undiscounted.optimal_actions import infinite_choices, same_values
from exactmdp.solvers.undiscounted.unending import evaluate_for, optimise_for
from exactmdp.solvers.value_iteration import error_bound

Stop = Literal["count", "tolerance", "optimal", "infinite", "stuck", "cap"]
"""Why an iteration ended: it had run the count that was asked for; its error was within the tolerance; its greedy
policy was proved optimal; its policy attains V*, but only as one infinite total ties with another; it reached a fixed
point without getting there, as it can at γ = 1; or it hit the cap."""

CAP = 10_000
CONVERGENT_CAP = 100_000  # for a tolerance below γ = 1, which is sure to be met in the end


class ExactTarget:
    """The exact answer that an iteration aims at. It is solved for only if it is needed."""

    def __init__(self, mdp: MDP, table: CompiledTable) -> None:
        self.mdp, self.table = mdp, table
        self._last_policy: list[int] | None = None
        self._last_verdict = False
        self._astray = 0  # the state that refuted the last policy, and so is likely to refute the next

    @cached_property
    def discount(self) -> fmpq:
        assert isinstance(self.mdp.exact_discount, Fraction), "a run with symbols has no stopping rule and no error"
        return to_fmpq(self.mdp.exact_discount)

    @cached_property
    def optimum(self) -> Optimum:
        return optimise_for(self.mdp, self.table, self.discount)

    @cached_property
    def _values(self) -> Vector:
        values = self.optimum.values.rational(self.table.size)
        # The values of a component have one denominator already; those of a tree may have nothing in common.
        return over_one_denominator(values) if self.optimum.rounds else Vector(values, fmpq(1))

    def error(self, values: Vector) -> fmpq | None:
        """Return the largest error of some values, or None if the answer is infinite somewhere."""
        return None if self.optimum.gains else distance(values, self._values)

    def error_bound(self, old: Vector, new: Vector) -> fmpq | None:
        """Bound the error of new = T·old. T is a contraction only below γ = 1; at 1, give the true error."""
        return self.error(new) if self.discount == 1 else error_bound(old, new, self.discount)

    def is_optimal(self, action: Callable[[int], int]) -> bool:
        """Prove or refute that a deterministic policy is optimal."""
        optimum, states = self.optimum, range(len(self.table.choices))
        for state in () if optimum.gains else chain(states[self._astray :], states[: self._astray]):
            if action(state) not in optimum.ties[state]:
                self._astray = state
                return False
        if self.discount != 1:
            return True
        policy = list(map(action, states))
        if policy != self._last_policy:  # the greedy policy often stays the same for many sweeps
            evaluated = evaluate_for(self.mdp, self.table.following(policy), fmpq(1))
            self._last_policy, self._last_verdict = policy, same_values(evaluated, optimum)
        return self._last_verdict

    def reached(self) -> Stop:
        """Say why an iteration ends once its policy attains V*."""
        return "infinite" if self.discount == 1 and infinite_choices(self.optimum) else "optimal"

    def read_tolerance(self, tolerance: NumberLike | None) -> fmpq | None:
        if (value := from_zero_up(tolerance, "the tolerance")) is None:
            return None
        if self.discount == 1 and self.optimum.gains:
            raise SolverError(
                "some values are infinite at γ = 1, so no number of sweeps comes within a tolerance. "
                "Ask for a number of sweeps, or solve the model to see the loop."
            )
        return to_fmpq(value)
