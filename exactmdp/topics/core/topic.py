"""A topic: all that the commands, claims and worked solutions need to know about one kind of result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple

from exactmdp.document.blocks import Document, Inline
from exactmdp.model.labels import Label
from exactmdp.topics.core.data import Data, fields_data
from exactmdp.topics.core.options import Option
from exactmdp.topics.core.quantities import Entry, Quantity, R
from exactmdp.topics.core.slip_rules import SlipRule


class Focus(NamedTuple):
    """The part of a worked solution that is wanted: one state, or one sweep, round or stage. None stands for all."""

    state: Label = None
    step: int | None = None


@dataclass(frozen=True)
class Stepwise(Generic[R]):
    """How a working falls into steps, numbered from 1 to ``count(result)``. The option called `word` picks one."""

    word: str
    count: Callable[[R], int]

    long_enough: Callable[[Mapping[str, object], int | None], Mapping[str, object]] = lambda options, step: options
    """Given the solver's options and the step that was picked, if any, returns options for a run that gets there."""


@dataclass(frozen=True, eq=False)
class Topic(Generic[R]):
    """One kind of result, of the type `result`. Only the first four fields are needed."""

    name: str
    result: type[R]

    run: Callable[..., R]
    """The solver: ``run(mdp, **options)``. An option that was not given is left out."""

    view: Callable[..., Document]
    """What is printed: ``view(result, **view_options)``."""

    options: tuple[Option, ...] = ()
    view_options: tuple[Option, ...] = ()

    data: Callable[..., Data] = fields_data
    """What ``--json`` prints after the model's settings: ``data(result, **view_options)``."""

    working: Callable[[R, Focus], Document] | None = None
    """The worked solution that `explain` writes, from its heading on."""

    steps: Stepwise[R] | None = None

    explains_terminals: bool = False
    """Whether there is anything to work out for a terminal state."""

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
