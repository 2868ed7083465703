"""The form of a slip: a small rule that says what the figures would have come to, had the slip been made.

A rule takes the model and the run that some wrong figures are about, and yields an `Attempt` for each way of making
the slip there; none, if it cannot be made. A topic lists the rules that apply to it.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from exactmdp.arithmetic.values import Value
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run

Read = Callable[[Entry], Any]
"""Returns an entry's exact value: FLINT's rational, a formula, an `Infinity`, or `Cases` of these."""


def as_computed(entry: Entry, read: Read) -> Iterable[Value]:
    return [read(entry)]


def run_with(**options: Hashable) -> Callable[[Entry, Read], list[Value]]:
    """Return the figures of a slip that runs the solver with other options."""
    return lambda entry, read: [read(entry.with_options(**options))]


def miscounted(option: str, more: int) -> Callable[[Entry, Read], list[Value]]:
    """Return the figures of a slip that makes `more` steps than an option asks for, or fewer."""

    def figures(entry: Entry, read: Read) -> list[Value]:
        count = entry.run.option(option)
        return [read(entry.with_options(**{option: max(count + more, 0)}))] if isinstance(count, int) else []

    return figures


class Attempt(NamedTuple):
    """The exercise as it is worked with one slip. `name` is stable, and `text` says what was done."""

    name: str
    text: str

    figures: Callable[[Entry, Read], Iterable[Value]] = as_computed
    """Returns the values that may have been given for an entry."""

    model: MDP | None = None
    """The model that `read` solves, if the slip changes it."""

    detail: str = ""
    """What follows `text` for this way of making the slip. The summary of a class leaves it out."""

    moves: bool = False
    """Whether it only puts right values in wrong places."""

    @property
    def full_text(self) -> str:
        return self.text + self.detail


class SlipRule(NamedTuple):
    attempts: Callable[[MDP, Run], Iterator[Attempt]]
    solves_again: bool
    suits_any_run: bool = False


def misreading(attempts: Callable[[MDP, Run], Iterator[Attempt]]) -> SlipRule:
    """Mark a rule that only misreads the right result."""
    return SlipRule(attempts, solves_again=False)


def solving_again(attempts: Callable[[MDP, Run], Iterator[Attempt]]) -> SlipRule:
    """Mark a rule that changes the model or the run. It is not tried where that would take too long."""
    return SlipRule(attempts, solves_again=True)


def changing_the_model(attempts: Callable[[MDP, Run], Iterator[Attempt]]) -> SlipRule:
    """Mark a rule that changes the model in the same way for every run, so that its models are made only once."""
    return SlipRule(attempts, solves_again=True, suits_any_run=True)
