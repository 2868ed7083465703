"""Building millions of small containers without the garbage collector walking over them again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the search for reference cycles, around work that makes none. Other garbage is still freed at once.

    It saves over a third of the time to build a model of 60,000 states, or to read its values. Solving gains nothing.
    """
    was_on = gc.isenabled()
    if was_on:  # otherwise another thread may be about to turn it on again, for good
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def collect_recent() -> None:
    """Free the cycles that were made since the last call, in a long loop during which the collector is paused.

    What survives is not walked over again, as it would be if the collector ran by itself.
    """
    gc.collect(0)
