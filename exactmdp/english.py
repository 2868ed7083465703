"""The few turns of English that every layer needs: plurals, lists, words cut short, and yes and no."""

from collections.abc import Sequence
from typing import TypeVar

_Part = TypeVar("_Part")
_YES = ("yes", "y", "true", "t", "on", "1", "1.0", "wahr", "vrai")  # the last two are how spreadsheets translate TRUE
_NO = ("no", "n", "false", "f", "off", "0", "0.0", "falsch", "faux")
_TRUTHS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_TICKS = _TRUTHS | {"x": True, "": False}


def yes_or_no(text: str, in_cell: bool = False) -> bool | None:
    """Read yes or no, in any of their spellings; None if it says neither. A cell may also be ticked, or left empty.

    >>> yes_or_no("Yes"), yes_or_no("off"), yes_or_no("x"), yes_or_no("x", in_cell=True)
    (True, False, None, True)
    """
    return (_TICKS if in_cell else _TRUTHS).get(text.strip().lower())


def plural(count: int, noun: str, irregular: str | None = None) -> str:
    """Return the form of a noun that goes with a count.

    >>> plural(1, "state"), plural(2, "state"), plural(0, "policy", "policies")
    ('state', 'states', 'policies')
    """
    return noun if count == 1 else irregular or noun + "s"


def counted(count: int, noun: str, irregular: str | None = None) -> str:
    """Write a count with its noun.

    >>> counted(1, "sweep"), counted(2000, "policy", "policies")
    ('1 sweep', '2,000 policies')
    """
    return f"{count:,} {plural(count, noun, irregular)}"


def with_and(parts: Sequence[_Part]) -> list[_Part | str]:
    """Put commas between parts of any kind, and "and" before the last.

    >>> with_and([1, 2, 3])
    [1, ', ', 2, ' and ', 3]
    """
    pieces: list[_Part | str] = []
    for position, part in enumerate(parts):
        if position:
            pieces.append(" and " if position == len(parts) - 1 else ", ")
        pieces.append(part)
    return pieces


def listing(words: Sequence[str], most: int | None = 8) -> str:
    """Join words as ``a, b and c``. Of more than `most` words, the last are only counted.

    >>> listing("abc"), listing("abcde", 3)
    ('a, b and c', 'a, b and 3 more')
    """
    if most is not None and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return "".join(with_and(words))


def shortened(text: str, limit: int = 60) -> str:
    """Cut the middle out of a text that is longer than `limit`."""
    return text if len(text) <= limit else f"{text[: limit - 16]}…{text[-15:]}"


def sentences(*parts: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, parts))
