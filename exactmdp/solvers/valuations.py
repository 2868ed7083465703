"""`evaluate` and `solve`, and their results. The algorithms are in evaluation.py and policy_iteration.py."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, overload

from exactmdp.arithmetic.algebraic.spans import Cases, shown
from exactmdp.arithmetic.scalars import Number, NumberLike, Scalar, field_element, public, scalar
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.arithmetic.sympy_types import SympyCondition
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.arguments import listed
from exactmdp.model.frozen import Frozen
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.rows import check_discount
from exactmdp.model.table import Policy
from exactmdp.solvers.by_components import GUESS_FROM, Optimum
from exactmdp.solvers.parametric.feasible import may_hold, need_positive, validity
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import (
    ActionsMap,
    QTable,
    Result,
    RuleMap,
    ValueMap,
    actions_of,
    best_throughout,
    by_state,
    policy_of,
    rules_of,
)
from exactmdp.solvers.undiscounted.loops import Loop, causing_loops, oscillating_states
from exactmdp.solvers.undiscounted.optimal_actions import OptimalActions
from exactmdp.solvers.undiscounted.unending import evaluate_for, optimise_for

if TYPE_CHECKING:
    from exactmdp.solvers.hidden.controllers import ControllerValue
    from exactmdp.solvers.hidden.improvement import ControllerSolution
    from exactmdp.solvers.maps.territory import Territory
    from exactmdp.solvers.parametric.regions import Regions


@dataclass(frozen=True, eq=False)
class Valuation(Result):
    """What `Evaluation` and `Solution` have in common: a policy with its values."""

    mdp: MDP = field(repr=False)
    values: ValueMap
    q: QTable = field(repr=False)
    policy: RuleMap = field(repr=False)
    optimum: Optimum | None = field(repr=False)  # None where the values are piecewise
    chosen: Callable[[int], int] | None = field(repr=False)  # the policy's action in the table that was solved

    def _process(self) -> tuple[Optimum, dict[int, int]]:
        """Return the solved table and the policy's actions in it."""
        if self.optimum is None or self.chosen is None:
            raise SolverError("that depends on the free symbol. Give it a value, or look at each of the regions.")
        return self.optimum, {state: self.chosen(state) for state in range(len(self.mdp.nonterminal))}

    @cached_property
    def exact_start_value(self) -> Exact:
        assert self.optimum is not None, "a piecewise solution asks its regions"
        return unscaling.start_value(self.mdp, self.optimum)

    @property
    def start_value(self) -> Number:
        """The expected value of the model's start."""
        return shown(self.exact_start_value, self.mdp.own_symbols)

    @cached_property
    def nonzero(self) -> tuple[Scalar, ...]:
        """The polynomials that must not vanish for formulas at γ = 1 to hold."""
        if pieces := getattr(self, "pieces", ()):
            return tuple(dict.fromkeys(factor for piece in pieces for factor in piece.nonzero))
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

    def __reduce__(self) -> tuple[object, ...]:
        # A result holds functions, which cannot be pickled, so it is stored as the call that makes it.
        return evaluate, (self.mdp, dict(self.policy))


@dataclass(frozen=True, eq=False)
class Solution(Valuation):
    """The optimal values, a policy that attains them, and all optimal actions.

    For a model with a free symbol the values are piecewise, `regions` has the pieces, and `optimal_actions` holds
    the actions that are optimal throughout. With several symbols, if no one policy is optimal for all their values,
    `pieces` has the policies that are needed, each with its `condition`.
    """

    optimal_actions: ActionsMap
    regions: "Regions | None" = field(repr=False, default=None)
    pieces: "tuple[Territory, ...]" = field(repr=False, default=())

    @cached_property
    def exact_start_value(self) -> Exact:
        if self.pieces:
            return Cases(tuple((each.cut, unscaling.start_value(self.mdp, each.evaluated)) for each in self.pieces))
        return self.regions.exact_start_value if self.regions else super().exact_start_value

    def __reduce__(self) -> tuple[object, ...]:
        return solve, (self.mdp,)


@overload
def evaluate(mdp: MDP, policy: PolicyLike | None = None) -> Evaluation: ...
@overload
def evaluate(mdp: POMDP, policy: PolicyLike | None = None) -> "ControllerValue": ...
def evaluate(mdp: MDP | POMDP, policy: PolicyLike | None = None) -> "Evaluation | ControllerValue":
    """Return V and Q of a policy: ``{state: action}``, ``{state: {action: probability}}`` or ``"uniform"``.

    Symbols may stand in the model, the discount and the policy. At γ = 1 a value is the limit of the discounted
    value, and may be infinite; or it is the model's `unending`, where the policy may never end. A POMDP takes a
    controller in place of a policy.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> evaluate(loop, {"s": "stay"}).values["s"]
    2/(1 - gamma)
    >>> evaluate(loop.subs(gamma="9/10"), "uniform").q["s", "stay"]
    Fraction(85, 11)
    """
    if isinstance(mdp, POMDP):
        from exactmdp.solvers.hidden.controllers import controller_value

        return controller_value(mdp, policy)
    mixtures = read_policy(mdp, policy)
    mdp = mdp.noting(mixtures)
    if mdp.exact_discount == 1:
        need_positive(mdp, mixtures)
    optimum = evaluate_for(mdp, mdp.table.under(mixtures), field_element(mdp.exact_discount))
    values, q = unscaling.values_and_q(mdp, optimum)
    return Evaluation(mdp, values, q, rules_of(mdp, mixtures), optimum, optimum.action)


@overload
def solve(mdp: MDP) -> Solution: ...
@overload
def solve(mdp: POMDP, *, rounds: int | None = None) -> "ControllerSolution": ...
def solve(mdp: MDP | POMDP, *, rounds: int | None = None) -> "Solution | ControllerSolution":
    """Return V*, Q*, an optimal policy and all optimal actions, each confirmed in exact arithmetic.

    With one free symbol, the values are piecewise over the range on which the model is valid. With several, they
    are those of a policy that is optimal throughout; or else, for a small model, given case by case.
    For a POMDP, a controller is improved for some `rounds`.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> solve(loop.subs(gamma="3/5"))
    Solution(values={'s': Fraction(5, 1), 'end': Fraction(0, 1)}, optimal_actions={'s': ('stay', 'leave')})
    """
    if isinstance(mdp, POMDP):
        from exactmdp.solvers.hidden.improvement import best_controller

        return best_controller(mdp, rounds)
    if rounds is not None:
        raise SolverError("rounds is for a POMDP. An MDP is always solved to the end.")
    if len(check_model(mdp).symbols) > 1 and mdp.table.has_choice:
        return _dominant_solution(mdp)
    if mdp.symbols and mdp.table.has_choice:
        return _piecewise_solution(mdp)
    return _solution(mdp)


def solve_near(mdp: MDP, solved: Solution) -> Solution:
    """Solve a slightly changed model. If it is too small for floats to guess a policy, begin at the `solved` one."""
    is_alike = (mdp.objective, mdp.structure.actions) == (solved.mdp.objective, solved.mdp.structure.actions)
    if is_alike and solved.optimum and not mdp.symbols and len(mdp.states) < GUESS_FROM:
        return _solution(mdp, solved.optimum.policy())
    return solve(mdp)


def _solution(mdp: MDP, start: Policy | None = None) -> Solution:
    if mdp.exact_discount == 1:
        need_positive(mdp)
    optimum = optimise_for(mdp, mdp.table, field_element(mdp.exact_discount), start=start)
    values, q = unscaling.value_map(mdp, optimum), QTable(mdp, partial(unscaling.q_row, optimum))
    best = OptimalActions(optimum)
    return Solution(mdp, values, q, policy_of(mdp, best.chosen), optimum, best.chosen, actions_of(mdp, best.optimal))


def _dominant_solution(mdp: MDP) -> Solution:
    """Solve a model with several free symbols, if one policy is optimal for all their values."""
    from exactmdp.solvers.parametric.dominance import dominant

    try:
        found, best = dominant(mdp)
    except SolverError as refusal:
        from exactmdp.solvers.maps.listing import territories

        try:
            return _listed_solution(mdp, territories(mdp))
        except (SolverError, LimitError) as error:
            if not may_hold(validity(mdp)):
                raise
            raise SolverError(f"{refusal.message} The policies could not be listed: {error.message}") from None
    values, q = unscaling.values_and_q(mdp, found)
    policy = policy_of(mdp, lambda state: best[state][0])
    return Solution(mdp, values, q, policy, found, found.action, actions_of(mdp, best.__getitem__))


def _listed_solution(mdp: MDP, pieces: "Sequence[Territory]") -> Solution:
    """Join the policies of a model with several free symbols, each of which is optimal under its conditions."""

    def by_case(values: Sequence[Exact]) -> Exact:
        cases = tuple((piece.cut, value) for piece, value in zip(pieces, values, strict=True))
        return values[0] if len(set(values)) == 1 else Cases(cases)

    def throughout(state: int) -> list[int]:
        if not (actions := best_throughout([piece.best[state] for piece in pieces])):
            raise SolverError(f"the best action in {quoted(mdp.states[state])} depends on the symbols; see .pieces.")
        return actions

    def chosen(state: int) -> int:
        return pieces[0].chosen[state] if len({piece.chosen[state] for piece in pieces}) == 1 else throughout(state)[0]

    def q_row(state: int) -> list[Exact]:
        label = mdp.states[state]
        return [by_case([piece.q[label].exact(action) for piece in pieces]) for action in mdp.actions(label)]

    values = by_state(mdp, lambda state: by_case([piece.values.exact(mdp.states[state]) for piece in pieces]))
    policy, best = policy_of(mdp, chosen), actions_of(mdp, throughout)
    return Solution(mdp, values, QTable(mdp, q_row), policy, None, None, best, None, tuple(pieces))


def _piecewise_solution(mdp: MDP) -> Solution:
    """Solve a model with one free symbol, over the range on which it is valid."""
    from exactmdp.solvers.parametric.regions import attains, piecewise_q, regions
    from exactmdp.solvers.parametric.walk import piecewise

    found = regions(mdp)
    name = shown_name(found.parameter)

    @cache
    def by_cell() -> list[list[Exact]]:
        # Cell by cell, since a cell's closed forms may have to be found again whenever it is revisited.
        return [[cell.values.exact(state) for state in mdp.states] for cell in found.cells]

    def value(state: int) -> Exact:
        return piecewise([(cell.span, values[state]) for cell, values in zip(found.cells, by_cell(), strict=True)])

    def throughout(state: int) -> list[int]:
        if not (actions := best_throughout([cell.best[state] for cell in found.cells])):
            raise SolverError(f"the best action in {quoted(mdp.states[state])} depends on {name}; see .regions.")
        return actions

    @cache
    def policy() -> list[int]:
        candidate = [
            min(throughout(s), key=lambda a: a != chosen)
            for s, chosen in enumerate((found.pieces or found.cells)[-1].chosen)
        ]
        if not attains(mdp, found.span, candidate):
            raise SolverError(f"the optimal policy depends on {name}; see .regions.")
        return candidate

    values, q = by_state(mdp, value), QTable(mdp, partial(piecewise_q, mdp, found.cells))
    rules = policy_of(mdp, lambda state: policy()[state])
    return Solution(mdp, values, q, rules, None, None, actions_of(mdp, throughout), found)


def reward_chain(once: Sequence[NumberLike], forever: Sequence[NumberLike], discount: NumberLike = DISCOUNT) -> MDP:
    """Return the chain whose state t pays reward t, and in which the rewards of `forever` come round for ever."""
    steps = len(once) + len(forever)
    following = [*range(1, steps), len(once)]
    return MDP([(t, "go", following[t], 1, r) for t, r in enumerate([*once, *forever])], [steps], discount=discount)


def discounted_return(
    rewards: Iterable[NumberLike], discount: NumberLike = DISCOUNT, forever: Iterable[NumberLike] = ()
) -> Number:
    """Return r₀ + γr₁ + γ²r₂ + …, where the rewards in `forever` repeat without end after the others.

    >>> discounted_return([1, 2, 3], "1/2"), discounted_return([2], "0.9", forever=[7])
    (Fraction(11, 4), Fraction(65, 1))
    """
    factor = check_discount(scalar(discount))
    first, cycle = listed(rewards, "the rewards"), listed(forever, "the rewards that repeat")
    return evaluate(reward_chain(first, cycle, factor)).values[0] if first or cycle else public(0)
