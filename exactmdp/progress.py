"""Long computations report how far they are to whoever listens; by default nobody does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def announce(message: str) -> None:
    """Say what is being done now."""
    if listener := _listener.get():
        listener(message)


@contextmanager
def on_progress(listener: Callable[[str], None]) -> Iterator[None]:
    """Send progress messages to `listener` inside a ``with`` block.

    >>> with on_progress(print):
    ...     announce("sweep 3")
    sweep 3
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
