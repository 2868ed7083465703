"""The results of `evaluate` and `solve`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from exactmdp.arithmetic.scalars import Number, Scalar
from exactmdp.arithmetic.sympy_types import SympyCondition
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import SolverError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    Frozen,
    QTable,
    Result,
    RuleMap,
    ValueMap,
    shown,
)
from exactmdp.solvers.results.unscaling import start_value
from exactmdp.solvers.undiscounted.loops import Loop, causing_loops, oscillating_states

if TYPE_CHECKING:
    from exactmdp.solvers.parametric.regions import Regions


@dataclass(frozen=True, eq=False)
class Valuation(Result):
    """What `Evaluation` and `Solution` have in common: a policy with its values."""

    mdp: MDP = field(repr=False)
    values: ValueMap
    q: QTable = field(repr=False)
    policy: RuleMap = field(repr=False)
    optimum: Optimum | None = field(repr=False)  # None where the values are piecewise

    def _process(self) -> tuple[Optimum, dict[int, int]]:
        """Return the solved table and the policy's actions in it."""
        raise NotImplementedError

    @cached_property
    def exact_start_value(self) -> Exact:
        return start_value(self.mdp, self._process()[0])

    @property
    def start_value(self) -> Number:
        """The expected value of the model's start."""
        value: Number = shown(self.exact_start_value, self.mdp.own_symbols)
        return value

    @cached_property
    def nonzero(self) -> tuple[Scalar, ...]:
        """The polynomials that must not vanish for formulas at γ = 1 to hold."""
        if self.optimum is None or self.optimum.discount != 1 or self.optimum.table.rational:
            return ()
        from exactmdp.solvers.parametric.conditions import must_not_vanish

        return must_not_vanish(self.optimum)

    @property
    def condition(self) -> SympyCondition:
        """The sympy condition under which the formulas hold, given valid probabilities and a symbolic γ below 1."""
        import sympy

        condition: SympyCondition = sympy.And(*(sympy.Ne(self.mdp.public(factor), 0) for factor in self.nonzero))
        return condition

    @cached_property
    def loops(self) -> Mapping[Label, Loop]:
        """For each state with an infinite value, a loop that causes it."""
        return Frozen(causing_loops(self.mdp, *self._process(), self.policy) if self.mdp.exact_discount == 1 else {})

    @cached_property
    def oscillating(self) -> tuple[Label, ...]:
        """The states whose expected total reward has no limit at γ = 1. Their value is the total's long-run mean."""
        states = oscillating_states(*self._process()) if self.mdp.exact_discount == 1 else []
        return tuple(self.mdp.states[state] for state in states)


@dataclass(frozen=True, eq=False)
class Evaluation(Valuation):
    """The values of a policy. `policy` has ``{action: probability}`` where it mixes actions."""

    optimum: Optimum = field(repr=False)

    def _process(self) -> tuple[Optimum, dict[int, int]]:
        return self.optimum, self.optimum.policy()


@dataclass(frozen=True, eq=False)
class Solution(Valuation):
    """The optimal values, a policy that attains them, and all optimal actions.

    For a model with a free symbol the values are piecewise, `regions` has the pieces, and `optimal_actions` holds
    the actions that are optimal throughout.
    """

    optimal_actions: ActionsMap
    chosen: Callable[[int], int] | None = field(repr=False, default=None)
    regions: "Regions | None" = field(repr=False, default=None)

    def _process(self) -> tuple[Optimum, dict[int, int]]:
        if self.optimum is None or self.chosen is None:
            raise SolverError("that depends on the free symbol. Give it a value, or look at each of the regions.")
        return self.optimum, {state: self.chosen(state) for state in range(len(self.mdp.nonterminal))}

    @cached_property
    def exact_start_value(self) -> Exact:
        if self.regions:
            return self.regions.exact_start_value
        assert self.optimum is not None
        return start_value(self.mdp, self.optimum)
