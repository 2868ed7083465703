"""Notes on notation. What writes a sum asks for one, and it is printed once, at the end of the worked solution."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ROUNDED = "After ≈, numbers are rounded for reading. Every result and comparison uses the exact ones."
BOTH_INFINITIES = "Where a sum holds both ∞ and -∞, its result is the limit of the discounted sum as γ rises to 1."

_asked: ContextVar[set[str] | None] = ContextVar("footnotes", default=None)


def footnote(text: str) -> None:
    """Ask for a note. Outside `footnotes`, this does nothing."""
    if (asked := _asked.get()) is not None:
        asked.add(text)


@contextmanager
def footnotes() -> Iterator[set[str]]:
    """Collect the notes that are asked for."""
    asked: set[str] = set()
    token = _asked.set(asked)
    try:
        yield asked
    finally:
        _asked.reset(token)
