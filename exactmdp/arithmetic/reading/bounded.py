"""Arithmetic on what users wrote, which refuses a step that would be too large before taking it."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from math import comb, prod
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.functions import FieldElement, RationalFunction, symbol_names
from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.arithmetic.reading.literals import MAX_DIGITS, MAX_POWER_DIGITS
from exactmdp.errors import LimitError, NumberError

MAX_DEGREE = 10_000
MAX_TERMS = 20_000
MAX_SYMBOLS = 50
MAX_BITS = 2**30  # of all the long numbers of one input; more than the largest file can spell out
LONG = 1_000  # bits
_MAX_WORK = 200_000_000  # bits of all intermediate results together
_MAX_DENSE = 1_000_000
_TOO_LARGE = "multiplied out, it is past the limit of size."


class SizeBounds(NamedTuple):
    """Bounds on the terms and on the bits of a coefficient, and the degree in each symbol."""

    terms: int
    bits: int
    degrees: dict[str, int]


def size_bounds(value: FieldElement) -> SizeBounds:
    if isinstance(value, fmpq):
        return SizeBounds(1, int(value.height_bits()), {})
    parts = value.top, value.bottom
    bits = max(int(sum(map(abs, part.coeffs())) - 1).bit_length() for part in parts)
    degrees = zip(symbol_names(value.top), *(part.degrees() for part in parts), strict=True)
    return SizeBounds(max(map(len, parts)), bits, {name: int(max(above, below)) for name, above, below in degrees})


def bits_of(value: FieldElement) -> int:
    """Return a bound on the memory that a number takes."""
    terms, bits, _ = size_bounds(value)
    return terms * (bits + 64)


class Allowance:
    """Counts the bits of long numbers, and refuses more than `MAX_BITS`."""

    def __init__(self) -> None:
        self._bits = 0

    def spend(self, bits: int) -> None:
        self._bits += bits
        if self._bits > MAX_BITS:
            raise LimitError("written out, the numbers are past the limit of 300 million digits together.")


_allowance: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def one_input() -> Iterator[None]:
    """Make all text that is read inside share one allowance, since ``1e199999`` is short but its value is not."""
    token = _allowance.set(Allowance())
    try:
        yield
    finally:
        _allowance.reset(token)


def count_text(value: FieldElement) -> None:
    """Count a number that was read from text against the allowance of `one_input`, if there is one."""
    if (allowance := _allowance.get()) and (bits := bits_of(value)) > LONG:
        allowance.spend(bits)


def _bottom_terms(value: FieldElement) -> int:
    return 0 if isinstance(value, fmpq) or value.bottom.is_constant() else len(value.bottom)


def _terms_in_power(terms: int, exponent: int) -> int:
    return comb(terms + exponent - 1, exponent) if exponent else 1


class Bounded:
    """One computation, whose steps share a limit of work."""

    def __init__(self) -> None:
        self._work = 0

    def allow(self, terms: int, bits: int, degrees: dict[str, int]) -> None:
        """Count a result of this size, or refuse it."""
        if len(degrees) > MAX_SYMBOLS:
            raise LimitError(f"it has more than {MAX_SYMBOLS} symbols, which is the limit.")
        if max(degrees.values(), default=0) > MAX_DEGREE:
            raise LimitError(f"its degree is past the limit of {MAX_DEGREE:,}.")
        terms = min(terms, prod(degree + 1 for degree in degrees.values()))
        self._work += terms * (bits + 256)
        if terms > MAX_TERMS or bits > 7 * MAX_DIGITS or self._work > _MAX_WORK:
            raise LimitError(_TOO_LARGE)

    def _combine(
        self, operation: Callable[[FieldElement, FieldElement], FieldElement], left: FieldElement, right: FieldElement
    ) -> FieldElement:
        a, b = size_bounds(left), size_bounds(right)
        below = max(_bottom_terms(left), _bottom_terms(right))
        larger = {name: max(a.degrees.get(name, 0), b.degrees.get(name, 0)) for name in a.degrees | b.degrees}
        # Cancelling can make a sparse polynomial dense, as in (x^1000 - 1)/(x - 1).
        if below > 1 and prod(filter(None, larger.values())) > _MAX_DENSE:
            raise LimitError(_TOO_LARGE)
        if operation is operator.add and not below:
            self.allow(a.terms + b.terms, a.bits + b.bits, larger)
        else:
            degrees = {name: a.degrees.get(name, 0) + b.degrees.get(name, 0) for name in larger}
            self.allow(a.terms * b.terms * (2 if operation is operator.add else 1), a.bits + b.bits, degrees)
        return operation(left, right)

    def add(self, left: FieldElement, right: FieldElement) -> FieldElement:
        return self._combine(operator.add, left, right)

    def total(self, values: Iterable[FieldElement]) -> FieldElement:
        result: FieldElement = fmpq()
        for value in values:
            result = self.add(result, value)
        return result

    def subtract(self, left: FieldElement, right: FieldElement) -> FieldElement:
        return self.add(left, -right)

    def multiply(self, left: FieldElement, right: FieldElement) -> FieldElement:
        return self._combine(operator.mul, left, right)

    def divide(self, left: FieldElement, right: FieldElement) -> FieldElement:
        return self.multiply(left, 1 / right)

    def power(self, base: FieldElement, exponent: FieldElement) -> FieldElement:
        rational = exponent.simplest() if isinstance(exponent, RationalFunction) else exponent
        if isinstance(rational, RationalFunction) or rational.denominator != 1:
            raise NumberError("an exponent must be a whole number.")
        times = abs(int(rational.numerator))
        terms, bits, degrees = size_bounds(base)
        if times * max(1, bits - 1) > MAX_POWER_DIGITS * 10 // 3:
            raise LimitError(f"a power is past the limit of {MAX_POWER_DIGITS:,} digits.")
        degrees = {name: degree * times for name, degree in degrees.items()}
        self.allow(1, 0, degrees)
        self.allow(_terms_in_power(terms, times), bits * times, degrees)
        return base ** int(rational.numerator)


def bounded_subs(
    number: Fraction | RationalFunction, values: Mapping[str, Fraction | FieldElement]
) -> Fraction | RationalFunction:
    """Replace symbols by their `values`, all at once. A pole raises `ZeroDivisionError`."""
    if isinstance(number, Fraction) or values.keys().isdisjoint(number.symbols):
        return number
    before = size_bounds(number)
    terms, bits = before.terms, before.bits
    degrees = {name: degree for name, degree in before.degrees.items() if name not in values}
    for name, times in before.degrees.items():
        if name in values:  # its value is raised to at most the power `times`
            given = size_bounds(value if isinstance(value := values[name], RationalFunction) else to_fmpq(value))
            terms *= _terms_in_power(given.terms, times)
            bits += given.bits * times
            degrees |= {symbol: degrees.get(symbol, 0) + degree * times for symbol, degree in given.degrees.items()}
    Bounded().allow(terms, bits, degrees)
    return number.subs(values)
