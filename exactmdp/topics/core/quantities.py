"""What claims can be about: the kinds of figure that a topic offers, and one figure of one run."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.runs import Run

R = TypeVar("R")


class Arguments(Enum):
    """What stands in the brackets after a quantity's name. `claims.reading.names` reads each kind."""

    NONE = "nothing"
    STATE = "a state"
    OPTIONAL_STATE = "a state, or nothing"
    TWO_STATES = "two states"
    STATE_AND_ACTION = "a state and an action"
    TRANSITION = "a state, an action and a next state"
    POSITION = "a number from 1"


def always(mdp: MDP) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Quantity(Generic[R]):
    """A kind of figure in a result, such as V or the gain. Only the first three fields are needed.

    Several topics may share a `name`: a claim is about the first one whose options fit its policy and its index.
    """

    name: str
    arguments: Arguments

    read: Callable[..., Any]
    """``read(result, *labels)`` returns the figure exactly, given the labels in its brackets."""

    spellings: tuple[str, ...] = ()
    """Other words for it in a claim, in lower case."""

    starred: bool = False
    """Whether it has a star when it is about no policy, as V* does."""

    is_optimum: Callable[[MDP, Mapping[str, Hashable]], bool] | None = None
    """For one that is not starred: whether these options of a claim make it an optimum, so that it may have a star."""

    needs_index: bool = True
    """Whether a claim must give the topic's index, if the topic has one."""

    gives_actions: bool = False
    """Whether `read` returns the tuple of all best actions, and no number."""

    is_set: bool = False
    """Whether a claim must list all of those actions, as for A*(s). Otherwise any of them is right."""

    ranked_by: str | None = None
    """The quantity of a state and an action that those actions are best by. Claims over a range need it."""

    difference_of: tuple[str, str] | None = None
    """Two quantities of the topic. In a claim, this one stands for the first less the second."""

    checked_run: Callable[[Run], Run] | None = None
    """Returns the run to read from, given the one that a claim's marks name; or raises if there is no such figure."""

    is_continuous: Callable[[MDP], bool] | None = None
    """Tells that its formula also holds where a probability becomes 0. Without this, those points are solved too."""

    read_labels: Callable[[MDP, str], tuple[Label, ...]] | None = None
    """Reads what stands in the brackets, where that may be more than states and actions, as a belief is."""

    only_before_brackets: bool = False
    """Whether its word is a name only right before a bracket, since it is also a common word or symbol."""

    only_before_index: bool = False
    """The same, for a word that is a name only right before a subscript, as in ``error_2``."""

    only_with_marks: bool = False
    """The same, for a word that is a name before a bracket, a star or a policy, as in ``test^lazy(s, a)``."""

    criterion: str | None = None
    """With ``"average"``, it takes the place of the others of its name after the line ``criterion: average``."""

    is_yes_or_no: bool = False
    """Whether it is 1 or 0, and is claimed as yes or no."""

    @property
    def needs_brackets(self) -> bool:
        return self.arguments not in (Arguments.NONE, Arguments.OPTIONAL_STATE)


AnyQuantity: TypeAlias = Quantity[Any]
"""A quantity that serves several topics, or was looked up by its name."""


class Entry(NamedTuple):
    """One figure of one run, such as Q*(cool, fast): the name of a quantity, and the labels in its brackets."""

    quantity: str
    run: Run
    labels: tuple[Label, ...] = ()

    def with_options(self, **changes: object) -> "Entry":
        return self._replace(run=self.run.with_options(**changes))
