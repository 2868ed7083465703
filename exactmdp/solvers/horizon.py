"""A finite horizon, by backward induction: with k decisions left, the values are sweep k of value iteration."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, overload

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.errors import LabelError, SolverError, quoted
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import PolicyLike, SymbolLike, ValuesLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.operations.extras import FORBIDDEN
from exactmdp.model.policy import read_policy
from exactmdp.solvers.arguments import final_values, is_n, step_count
from exactmdp.solvers.results.mappings import ActionsMap, PolicyMap, Result, Steps, ValueMap
from exactmdp.solvers.traces import Sweep, Trace

if TYPE_CHECKING:
    from exactmdp.solvers.hidden.horizon import HorizonVectors
    from exactmdp.solvers.in_n.formulas import ValuesInN


@dataclass(frozen=True, eq=False)
class FiniteHorizon(Result):
    """``stages[t]`` is decision t, counted from 0; its `number` says how many decisions are left, itself included."""

    mdp: MDP = field(repr=False)
    horizon: int
    values: ValueMap
    stages: Sequence[Sweep] = field(repr=False)
    final: ValueMap = field(repr=False)
    trace: Trace = field(repr=False)

    @property
    def policy(self) -> Sequence[PolicyMap | None]:
        """The first best action of each state, for each stage."""
        return [stage.policy for stage in self.stages]

    @property
    def optimal_actions(self) -> Sequence[ActionsMap | None]:
        """All best actions of each state, for each stage."""
        return [stage.optimal_actions for stage in self.stages]

    def actions_by_range(self, stage: int, state: Label) -> list[tuple[Span, tuple[Label, ...]]]:
        """For a model with a free symbol, return the best actions on each part of its range."""
        number, position = self.stages[stage].number, self.mdp.index(state)
        if position >= len(self.mdp.nonterminal):
            raise LabelError(f"{quoted(state)} is terminal, and has no actions.")
        cells = self.trace.actions_by_cell(number, position)
        return [(span, tuple(self.mdp.actions(state)[a] for a in actions)) for span, actions in cells]

    def __reduce__(self) -> tuple[object, ...]:
        return _result, (self.trace, self.horizon)


@overload
def finite_horizon(
    mdp: MDP, horizon: int, final: ValuesLike | None = None, policy: PolicyLike | None = None
) -> FiniteHorizon: ...
@overload
def finite_horizon(
    mdp: MDP, horizon: SymbolLike, final: ValuesLike | None = None, policy: PolicyLike | None = None
) -> "ValuesInN": ...
@overload
def finite_horizon(mdp: POMDP, horizon: int, final: ValuesLike | None = None) -> "HorizonVectors": ...
def finite_horizon(
    mdp: MDP | POMDP, horizon: int | SymbolLike, final: ValuesLike | None = None, policy: PolicyLike | None = None
) -> "FiniteHorizon | ValuesInN | HorizonVectors":
    """Return the best expected return over `horizon` decisions, or that of a fixed `policy`.

    `final` is what the states that have actions are worth when time is up: one number, or a mapping; 0 by default.
    The horizon ``"n"`` gives formulas in n. A POMDP gives value vectors.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount=1)
    >>> plan = finite_horizon(loop, 3)
    >>> plan.values["s"], [stage["s"] for stage in plan.policy]
    (Fraction(9, 1), ['stay', 'stay', 'leave'])
    """
    if isinstance(mdp, POMDP):
        from exactmdp.solvers.hidden.horizon import horizon_vectors

        if policy is not None:
            raise SolverError("a POMDP takes no policy here. evaluate() takes a controller, or a plan that stops.")
        return horizon_vectors(mdp, step_count(horizon, "the horizon"), final)
    start = final_values(check_model(mdp), final)
    if (FORBIDDEN,) in mdp.structure.actions:
        raise SolverError(
            "the model has its own stages and forbidden states. Solve it with 'stages' or solve_stages()."
        )
    mixtures = None if policy is None else read_policy(mdp, policy)
    if is_n(horizon):
        from exactmdp.solvers.in_n.formulas import values_in_n

        return values_in_n(mdp, start, mixtures, n=horizon)
    return _result(Trace(mdp, start, mixtures, None), step_count(horizon, "the horizon"))


def _result(trace: Trace, count: int) -> FiniteHorizon:
    mdp, sweeps = trace.mdp, Steps(count + 1, trace.sweep)
    trace.run_to(count)
    return FiniteHorizon(
        mdp, count, sweeps[-1].values, Steps(count, lambda t: sweeps[count - t]), sweeps[0].values, trace
    )
