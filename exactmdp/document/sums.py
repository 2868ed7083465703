"""Sums and products with the numbers put in, bracketed only where they must be."""

from collections.abc import Callable, Iterable

from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import Writable, value_math


def bracketed(math: Math, pair: str = "()") -> Math:
    # \left and \right would keep a long sum from breaking over lines.
    left, right = (r"\Bigl", r"\Bigr") if r"\frac" in math.source else ("", "")
    return Math(pair[0] + math.text + pair[1], left + pair[0] + math.source + right + pair[1])


def factor(number: Math) -> Math:
    """Bracket a number so that it can be multiplied. A fraction needs that only where it is written with a slash.

    >>> [factor(value_math(x)).text for x in (2, -2, "1/3", "1 - p")]
    ['2', '(-2)', '(1/3)', '(1 - p)']
    """
    if number.shape in ("quotient", "other") or number.text.startswith("-"):
        return bracketed(number)
    return Math(f"({number.text})", number.source) if number.shape == "fraction" else number


def _unsigned(term: Math) -> Math | None:
    """Return a term without its leading minus sign, if it has one."""
    return Math(term.text[1:], term.source[1:], term.shape) if term.text[:1] == term.source[:1] == "-" else None


def total(terms: Iterable[Math]) -> Math:
    """Add terms; one that starts with a minus sign is subtracted.

    >>> total([formula("x"), value_math(-2), formula("y")]).text, total([]).text
    ('x - 2 + y', '0')
    """
    parts: list[str | Math] = []
    for term in terms:
        unsigned = _unsigned(term)
        parts += [term] if not parts else [" - ", unsigned] if unsigned else [" + ", term]
    return formula(*parts or "0")


def times(coefficient: Writable, variable: Math, write: Callable[[Writable], Math] = value_math) -> Math:
    """Multiply a variable by an exact number, which is left out if it is ±1."""
    if coefficient in (1, -1):
        return variable if coefficient == 1 else formula("-", variable)
    number = write(coefficient)
    unsigned = None if number.shape == "other" else _unsigned(number)
    return formula("-" if unsigned else "", factor(unsigned or number), "·", variable)
