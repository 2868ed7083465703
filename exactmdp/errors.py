"""The errors that a user can cause."""

from collections.abc import Iterable
from typing import Self


class ExactMDPError(Exception):
    """Bad input: the message gives the cause and the mend, and `place` where it is, such as ``robot.yaml:14``."""

    def __init__(self, message: str, place: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def at(self, place: str) -> Self:
        """Set the place, unless a more exact one is known already."""
        self.place = self.place or place
        return self

    def about(self, subject: str, place: str | None) -> Self:
        """Return an error of the same kind, which first says what it is about."""
        return type(self)(f"{subject}: {self.message}", place)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class NumberError(ExactMDPError):
    """Something is not a number or an expression that can be held exactly."""


class LimitError(ExactMDPError):
    """Input is past a stated limit of size or nesting."""


class ModelError(ExactMDPError):
    """A model is not a Markov decision process.

    A reader finds the line from `row`, the position of the transition at fault, or else from
    `field`, the keyword argument at fault.
    """

    def __init__(
        self, message: str, place: str | None = None, *, row: int | None = None, field: str | None = None
    ) -> None:
        super().__init__(message, place)
        self.row = row
        self.field = field


class PolicyError(ExactMDPError):
    """A policy does not fit its model."""


class LabelError(ExactMDPError, KeyError):
    """A model has no such state, action or symbol."""


class FormatError(ExactMDPError):
    """A file cannot be read, or a model cannot be written in a format."""


class SolverError(ExactMDPError):
    """A question has no answer for this model as it stands, as when a symbol needs a value."""


class ClaimError(ExactMDPError):
    """A claim cannot be read, or is about something that the model lacks."""


def quoted(label: object, limit: int = 60) -> str:
    """Show a user's label or text in a message: quoted, short, and free of control characters.

    >>> print(quoted("cool"), quoted((1, 2)))
    'cool' (1, 2)
    """
    try:
        text = repr(label)
    except ValueError:  # an integer past Python's limit on digits
        return "a very long number"
    return text if len(text) <= limit else f"{text[: limit - 12]}…{text[-11:]}"


def suggestion(word: object, known: Iterable[object]) -> str:
    """Return a sentence, with a space before it, that offers the nearest known label; or nothing.

    >>> suggestion("Col", ["cool", "warm"])
    " Did you mean 'cool'?"
    """
    from difflib import get_close_matches
    from itertools import islice

    spellings = {quoted(label).strip("'").casefold(): label for label in islice(known, 20_000)}
    near = get_close_matches(quoted(word).strip("'").casefold(), spellings, n=1)
    return f" Did you mean {quoted(spellings[near[0]])}?" if near else ""
