"""The types of what users pass as a policy, as values by state and as a start."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from exactmdp.arithmetic.scalars import Number
from exactmdp.model.labels import Label

Item = TypeVar("Item")


class Array(Protocol):
    """A NumPy array, or a pandas Series or DataFrame."""

    def __array__(self) -> object: ...


# A user's labels may be of any type. With `Label` for `Any`, mypy would refuse a `dict[str, int]` here.
ByLabel: TypeAlias = Mapping[Any, Item]

ByState: TypeAlias = ByLabel[Item] | Callable[[Any], Item] | Sequence[Item] | Array
"""One item for each state: a mapping, a function of the state, or a list in the model's order."""

RuleLike: TypeAlias = Label | ByLabel[Number]
"""What a policy does in one state: an action, ``{action: probability}`` or ``"uniform"``."""

PolicyLike: TypeAlias = ByState[RuleLike] | Label
"""A rule for each state, or one action or ``"uniform"`` for all of them. A Markov chain's policy is None."""

ValuesLike: TypeAlias = ByState[Number] | Number
"""A number for each state, or one number for all of them."""

StartLike: TypeAlias = Label | ByLabel[Number] | Array
"""A first state, or ``{state: probability}``."""
