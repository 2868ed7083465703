"""Make sure that Ctrl-C stops the work, and never becomes a verdict.

Python raises `KeyboardInterrupt` in whatever code happens to be running. In a finaliser it is then dropped, and in a
call through ctypes it becomes another error. z3's bindings are full of both.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    previous = signal.getsignal(signal.SIGINT)
    # Only the main thread runs handlers. A program that ignores the signal, or dies of it, goes on doing so.
    if threading.current_thread() is not threading.main_thread() or not callable(previous):
        yield
        return
    try:
        signal.signal(signal.SIGINT, handler)
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def postponed() -> Iterator[None]:
    """Let a short block finish, and only then act on a Ctrl-C that came during it."""
    received: list[int] = []
    try:
        with _handled_by(lambda number, _: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def never_lost(raised: list[KeyboardInterrupt] | None = None) -> Iterator[None]:
    """If Ctrl-C raises `KeyboardInterrupt` in the block, so does the block, even if code inside dropped it.

    Until then the interrupts are kept in `raised`.
    """
    previous, raised = signal.getsignal(signal.SIGINT), [] if raised is None else raised

    def remember(number: int, frame: FrameType | None) -> None:
        assert callable(previous)
        try:
            previous(number, frame)
        except KeyboardInterrupt as interrupt:
            raised.append(interrupt)
            raise

    try:
        with _handled_by(remember):
            yield
    finally:
        if raised:
            first, raised[:] = raised[0], []
            raise first
