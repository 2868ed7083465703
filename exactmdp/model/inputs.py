"""The types of what users pass as a policy, as values by state, as a start, and to build a model."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.sympy_types import SympyCondition, SympyExpression
from exactmdp.model.conventions import Convention
from exactmdp.model.labels import Label

Item = TypeVar("Item")


class ArrayLike(Protocol):
    """A NumPy array, or a pandas Series or DataFrame."""

    def __array__(self) -> object: ...


OwnLabel: TypeAlias = Any
"""The user's own type of label. With `Label`, mypy would refuse a `dict[str, int]`, or a function of an `int`."""

ByLabel: TypeAlias = Mapping[OwnLabel, Item]

ByState: TypeAlias = ByLabel[Item] | Callable[[OwnLabel], Item] | Sequence[Item] | ArrayLike
"""One item for each state: a mapping, a function of the state, or a list in the model's order."""

# `Collection` is what mypy infers for a dict that holds both "slow" and {"slow": 0.5, "fast": 0.5}.
RuleLike: TypeAlias = Label | ByLabel[NumberLike] | Collection[Label]
"""What a policy does in one state: an action, ``{action: probability}`` or ``"uniform"``."""

PolicyLike: TypeAlias = ByState[RuleLike] | Label
"""A rule for each state, or one action or ``"uniform"`` for all of them. A Markov chain's policy is None."""

ValuesLike: TypeAlias = ByState[NumberLike] | NumberLike
"""A number for each state, or one number for all of them."""

StartLike: TypeAlias = Label | ByLabel[NumberLike] | ArrayLike
"""A first state, or ``{state: probability}``."""

TerminalLike: TypeAlias = ByLabel[NumberLike] | Iterable[Label] | Label
"""The states where the process ends, or a mapping from them to their values."""

TransitionsLike: TypeAlias = Iterable[object] | ByLabel[object]
"""Rows, nested dicts, a DataFrame, or the square matrix of a chain."""

SymbolLike: TypeAlias = str | SympyExpression
"""A symbol's name, or a sympy `Symbol`."""

SymbolValues: TypeAlias = ByLabel[NumberLike] | Iterable[tuple[SymbolLike, NumberLike]] | SymbolLike | None
"""The first argument of `subs`: a mapping, a list of pairs, or one symbol whose value follows."""

BoundsLike: TypeAlias = Iterable[NumberLike | None]
"""The low and the high end of a range. None or an infinity leaves an end open."""

ByPair: TypeAlias = ByLabel[NumberLike | ByLabel[NumberLike]] | Callable[[OwnLabel, OwnLabel], NumberLike] | NumberLike
"""Numbers by ``(state, action)``, by state and then action, or by state; a function of both; or one number."""

ConstraintLike: TypeAlias = str | Sequence[ByPair | None]
"""Text such as ``"x(*, mend) <= 0.08"``, or ``(costs, relation, bound)``."""

ConstraintsLike: TypeAlias = Sequence[ConstraintLike] | ByLabel[ConstraintLike] | ConstraintLike
"""Constraints in a list, or by their names; or just one."""

AssumptionsLike: TypeAlias = str | SympyCondition | Iterable[object] | None
"""Inequalities between formulas: text, a sympy relation, or a list of them."""

Objective: TypeAlias = Literal["max", "min"]


class _Keywords(TypedDict, total=False):
    objective: Objective
    parameters: ByLabel[NumberLike] | None
    name: str | None
    description: str | None
    unending: NumberLike | None
    assume: AssumptionsLike
    rescale: bool
    rounding: NumberLike | None
    convention: str | Convention
    times: ByPair | None
    continuous: bool
    constraints: ConstraintsLike | None


class ModelSettings(_Keywords, total=False):
    """The keywords of `MDP` for a builder that finds the terminal states and the start itself."""

    discount: NumberLike | None


class ArrayOptions(_Keywords, total=False):
    """The keywords of `MDP` for `from_arrays`, which takes the discount by position."""

    terminal: TerminalLike
    start: StartLike


class ModelOptions(ModelSettings, ArrayOptions, total=False):
    """All the keywords that a way of building a model passes on to `MDP`."""
