"""A topic: all that the commands, claims and worked solutions need to know about one kind of result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from exactmdp.document.blocks import Document, Inline
from exactmdp.model.labels import Label
from exactmdp.topics.core.options import Option
from exactmdp.topics.core.quantities import Entry, Quantity, R
from exactmdp.topics.core.slip_rules import SlipRule


class Focus(NamedTuple):
    """The part of a worked solution that is wanted: one state, or one sweep, round or stage. None stands for all."""

    state: Label = None
    step: int | None = None


@dataclass(frozen=True, eq=False)
class Topic(Generic[R]):
    """One kind of result, of the type `result`. Only the first four fields are needed."""

    name: str
    result: type[R]

    run: Callable[..., R]
    """The solver: ``run(mdp, **options)``."""

    view: Callable[..., Document]
    """What is printed: ``view(result, **view_options)``."""

    options: tuple[Option, ...] = ()
    view_options: tuple[Option, ...] = ()

    data: Callable[..., dict[str, Any]] | None = None
    """What ``--json`` prints: ``data(result, **view_options)``. By default, the result's fields."""

    working: Callable[[R, Focus], Document] | None = None
    """The worked solution that `explain` writes, from its heading on."""

    quantities: tuple[Quantity[R], ...] = ()
    """The figures that can be claimed and graded."""

    index: str | None = None
    """The option that a subscript sets in a claim, as ``V_2`` sets the number of sweeps."""

    discounted: bool = True
    """Whether the result depends on γ."""

    reason: Callable[[R, Entry], Inline] | None = None
    """The line of working that fixes one figure, which a verdict on a wrong one quotes."""

    slips: tuple[SlipRule, ...] = ()
    """The usual mistakes, as rules of `slips.py`."""
