"""What claims can be about: the figures that topics offer, and the runs that find them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, NamedTuple, TypeVar

from exactmdp.model.labels import Label

R = TypeVar("R")


class Arguments(Enum):
    """What stands in the brackets after a quantity's name."""

    NONE = "nothing"
    STATE = "a state"
    OPTIONAL_STATE = "a state, or nothing"
    STATE_AND_ACTION = "a state and an action"


@dataclass(frozen=True, eq=False)
class Quantity(Generic[R]):
    """A kind of figure in a result, such as V or the gain.

    `read(result, *labels)` returns it exactly, given the labels in its brackets. If `gives_actions`, that is the tuple
    of all best actions. Several topics may share a `name`: a claim is about the one whose options fit its marks.
    """

    name: str
    arguments: Arguments
    read: Callable[..., Any]
    spellings: tuple[str, ...] = ()
    gives_actions: bool = False


class Run(NamedTuple):
    """One call of a topic's solver: the topic's name, and its options by name. Its result is kept under this key."""

    topic: str
    options: tuple[tuple[str, Hashable], ...] = ()

    def option(self, name: str) -> Any:
        return dict(self.options).get(name)

    def with_options(self, **changes: Hashable) -> "Run":
        """Return the run with other options. None takes an option away."""
        options = dict(self.options) | changes
        return Run(self.topic, tuple((name, options[name]) for name in sorted(options) if options[name] is not None))


class Entry(NamedTuple):
    """One figure of one run, such as Q*(cool, fast): the name of a quantity, and the labels in its brackets."""

    quantity: str
    run: Run
    labels: tuple[Label, ...] = ()
