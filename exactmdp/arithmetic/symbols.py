"""Symbols are named in ASCII words and shown in Greek: ``gamma`` and ``γ`` are the same symbol."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, TypeAlias

from exactmdp.arithmetic.sympy_types import SympyExpression
from exactmdp.english import listing
from exactmdp.errors import NumberError, SolverError, quoted
from exactmdp.small_print import DIGITS_IN_LINE

_WORDS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon "
    "phi chi psi omega"
)
_LETTERS = dict(zip(_WORDS.split(), "αβγδεζηθικλμνξοπρστυφχψω", strict=True))
_NAMES = {letter: word for word, letter in _LETTERS.items()} | {
    "ϵ": "epsilon",
    "ϕ": "phi",
    "µ": "mu",
    "ɣ": "gamma",
    "𝛾": "gamma",
}
_ASCII = str.maketrans(_NAMES) | DIGITS_IN_LINE

GREEK = "".join(_NAMES)
DISCOUNT = "gamma"

OwnSymbols: TypeAlias = frozenset[SympyExpression]
"""The sympy symbols that a user gave. We compute with names alone, and put these back into results."""

Roles: TypeAlias = tuple[tuple[str, Literal["reward", "probability"]], ...]
"""What each symbol of a model stands for. A discount counts as a probability."""

NO_SYMBOLS: OwnSymbols = frozenset()


def canonical_name(symbol: object) -> str:
    """Return the name of a symbol, given as text or as a sympy `Symbol`.

    >>> canonical_name("γ"), canonical_name("α₁")
    ('gamma', 'alpha1')
    """
    symbol = getattr(symbol, "name", symbol)  # a `Dummy` prints with a mark before its name
    text = quoted(symbol) if isinstance(symbol, int) else str(symbol)  # `str` refuses a very long integer
    return text.strip().removeprefix("\\").translate(_ASCII)


def distinct_symbols(symbols: Iterable[SympyExpression]) -> OwnSymbols:
    """Collect sympy symbols. Two different ones of one name are refused, because we would take them for one."""
    named: dict[str, SympyExpression] = {}
    for symbol in symbols:
        if (other := named.setdefault(canonical_name(symbol), symbol)) != symbol:
            from sympy import srepr

            first, second = sorted(map(srepr, (symbol, other)))
            raise NumberError(
                f"{first} and {second} are different symbols of one name. Use one of them throughout, or rename one."
            )
    return frozenset(named.values())


def sympy_symbol(name: str, own: OwnSymbols = NO_SYMBOLS) -> SympyExpression:
    """Return the user's own symbol of this name, or else a plain one."""
    from sympy import Symbol

    return next((symbol for symbol in own if canonical_name(symbol) == name), None) or Symbol(name)


@lru_cache(maxsize=1024)
def shown_name(name: str) -> str:
    """Return the name as it is printed, in a spelling that reads back as the same symbol.

    >>> shown_name("alpha_1"), shown_name("p")
    ('α_1', 'p')
    """
    match = re.fullmatch(r"([a-z]+)(\d*|_[A-Za-z0-9]+)", name)
    return _LETTERS[match[1]] + match[2] if match and match[1] in _LETTERS else name


def symbols_text(names: Iterable[str]) -> str:
    """List symbols for a message, in the order given: ``γ, p and r``."""
    return listing([*map(shown_name, names)])


def _ways_to_give(names: list[str]) -> str:
    flags = ["--discount"] * (DISCOUNT in names) + ["--set"] * any(name != DISCOUNT for name in names)
    return f"{', '.join(flags)} or subs()"


def give_numbers(symbols: Iterable[str]) -> str:
    """Offer the smaller question, in which these symbols have values."""
    names = [*symbols]
    return f"Give {symbols_text(names)} a number with {_ways_to_give(names)}."


def need_numbers(task: str, symbols: Iterable[str]) -> None:
    """Refuse a task, such as "this picture", if there are `symbols` that have no value."""
    if names := [*symbols]:
        them = "it" if len(names) == 1 else "them"
        raise SolverError(f"{task} needs a number for {symbols_text(names)}. Give {them} with {_ways_to_give(names)}.")
