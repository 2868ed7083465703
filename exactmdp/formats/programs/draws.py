"""The values that a variable of the rules may take: a range or a list, or for a draw a distribution."""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import comb

from exactmdp.arithmetic.reading.bounded import Bounded
from exactmdp.arithmetic.scalars import field_element, scalar
from exactmdp.errors import FormatError, LimitError
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.formats.programs.formulas import (
    Amount,
    Computed,
    RuleFormula,
    add,
    as_amount,
    checked_number,
    checked_rational,
    multiply,
)
from exactmdp.model.brackets import split
from exactmdp.model.rows import MAX_TRANSITIONS, distribution_fault, short

POISSON_PLACES = 6
MAX_COUNT = 1000  # the mean of a Poisson draw, and the trials of a binomial one

Chances = list[tuple[Amount, Amount]]
"""Values with their probabilities."""

ReadFormula = Callable[[str, Node], RuleFormula[Amount]]


def _whole(value: Amount) -> int:
    if (number := checked_rational(value)).denominator != 1:
        raise FormatError(f"a whole number is needed, and this is {short(number)}.")
    return int(number)


def _between(low: Amount, high: Amount) -> range:
    if _whole(high) - _whole(low) >= MAX_TRANSITIONS:
        raise LimitError(f"a range has more than {MAX_TRANSITIONS:,} values, which is the limit.")
    return range(_whole(low), _whole(high) + 1)


@lru_cache(maxsize=256)
def poisson(mean: Amount) -> Chances:
    """Return Poisson's probabilities, which are irrational, with each P(X ≤ k) rounded. So they sum to 1.

    >>> [(k, str(p)) for k, p in poisson(3)[:2]]
    [(0, '49787/1000000'), (1, '149361/1000000')]
    """
    if not 0 <= (mean := checked_rational(mean)) <= MAX_COUNT:
        raise FormatError(f"the mean of a Poisson draw is from 0 to {MAX_COUNT:,}, not {short(mean)}.")
    digits = Context(prec=50)
    rate = digits.divide(Decimal(mean.numerator), Decimal(mean.denominator))
    term, total, before, k = digits.exp(digits.minus(rate)), Decimal(0), Fraction(0), 0
    shares: Chances = []
    while before < 1:
        total = digits.add(total, term)
        rounded = round(Fraction(total), POISSON_PLACES)
        shares.append((k, rounded - before))
        before, k = rounded, k + 1
        term = digits.divide(digits.multiply(term, rate), k)
    return shares


def _binomial(trials: Amount, p: Amount) -> Chances:
    if not 0 <= (n := _whole(trials)) <= MAX_COUNT:
        raise FormatError(f"a binomial draw has from 0 to {MAX_COUNT:,} trials, not {n}.")
    steps, hit = Bounded(), field_element(scalar(checked_number(p)))
    powers = ((steps.power(hit, field_element(k)), steps.power(1 - hit, field_element(n - k))) for k in range(n + 1))
    return [
        (k, multiply(comb(n, k), multiply(as_amount(hits), as_amount(misses))))
        for k, (hits, misses) in enumerate(powers)
    ]


def _applied(
    function: Callable[..., Computed], parts: Sequence[RuleFormula[object]], node: Node
) -> RuleFormula[Computed]:
    def compute(values: Mapping[str, Amount]) -> Computed:
        with placed(node.locate):
            return function(*(part.compute(values) for part in parts))

    return RuleFormula(frozenset().union(*(part.names for part in parts)), compute)


def read_values(node: Node, read: ReadFormula) -> RuleFormula[Sequence[Amount]]:
    """Read ``low..high`` or a list, as a formula that gives all the values."""
    if isinstance(node.value, list):
        return _applied(lambda *values: list(dict.fromkeys(values)), [read(x.text(), x) for x in node.sequence()], node)
    if len(ends := re.split(r"\.\.\.?|…", node.text("a range such as 0..20, or a list"))) != 2:
        raise node.expected("a range such as 0..20, or a list")
    return _applied(_between, [read(end, node) for end in ends], node)


def _checked(shares: Chances) -> Chances:
    if fault := distribution_fault([scalar(checked_number(p)) for _, p in shares]):
        raise FormatError(f"the probabilities of this draw {fault}")
    totals: dict[Amount, Amount] = {}
    for value, p in shares:
        totals[value] = add(totals.get(value, 0), p)
    return [(value, p) for value, p in totals.items() if p != 0]


def _uniform(values: Sequence[Amount]) -> Chances:
    return _checked([(x, Fraction(1, len(values))) for x in values])


def read_draw(node: Node, read: ReadFormula) -> RuleFormula[Chances]:
    """Read a distribution, as a formula that gives its `Chances`. All values of a range or list are equally likely."""
    if isinstance(node.value, dict):
        parts = [read(text, entry) for value, entry in node.mapping().items() for text in (value, entry.text())]
        return _applied(lambda *flat: _checked(list(zip(flat[::2], flat[1::2], strict=True))), parts, node)
    if isinstance(node.value, list):
        parts = [read(entry.text(), entry) for entry in node.sequence()]
        return _applied(lambda *values: _uniform(values), parts, node)
    if named := re.fullmatch(r"(?is)(poisson|binomial) *\((.*)\)", node.text().strip()):
        is_poisson, parts = named[1].lower() == "poisson", [read(text, node) for text in split(",", named[2])]
        if len(parts) != (1 if is_poisson else 2):
            raise node.expected("poisson(mean) or binomial(trials, p)")
        return _applied(lambda *x: _checked(poisson(*x) if is_poisson else _binomial(*x)), parts, node)
    if not re.search(r"\.\.|…", node.text()):
        raise node.expected("{value: probability}, a range, a list, poisson(mean) or binomial(trials, p)")
    return _applied(_uniform, [read_values(node, read)], node)
