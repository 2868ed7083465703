"""Rational functions of named symbols, on FLINT's polynomials."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import TypeAlias

from flint import fmpq, fmpq_mpoly_ctx, fmpz, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.symbols import DISCOUNT, NO_SYMBOLS, OwnSymbols

_Operand: TypeAlias = "RationalFunction | int | fmpq | fmpz | Fraction"


def _ring(names: Iterable[str]) -> fmpz_mpoly_ctx:
    # FLINT takes only ASCII names.
    return fmpz_mpoly_ctx.get(tuple(sorted({name.encode("unicode_escape").decode() for name in names})), "lex")


@lru_cache(maxsize=256)
def _names_in(ring: fmpz_mpoly_ctx) -> tuple[str, ...]:
    return tuple(name.encode().decode("unicode_escape") for name in ring.names())


def symbol_names(polynomial: fmpz_mpoly) -> tuple[str, ...]:
    """Return the names that the exponents of a polynomial's terms refer to."""
    return _names_in(polynomial.context())


class RationalFunction:
    """A quotient of integer polynomials in lowest terms. It mixes with every rational type.

    There is no ``<``: functions are ordered only near a point, by an `Order`.
    `own` holds the user's sympy symbols that went into it. It plays no part in arithmetic or equality.

    >>> g = RationalFunction.symbol("gamma")
    >>> (1 - g**2) / (1 - g) == 1 + g
    True
    """

    __slots__ = ("_dense", "_hash", "bottom", "own", "top")

    def __init__(
        self, top: fmpz_mpoly, bottom: fmpz_mpoly, *, coprime: bool = False, own: OwnSymbols = NO_SYMBOLS
    ) -> None:
        if not bottom.is_one():
            if bottom.is_zero():
                raise ZeroDivisionError("division by zero")
            if not coprime and not (common := top.gcd(bottom)).is_one():
                top, bottom = top / common, bottom / common
            if bottom.leading_coefficient() < 0:
                top, bottom = -top, -bottom
        self.top = top
        self.bottom = bottom
        self.own = own
        self._hash: int | None = None
        self._dense: tuple[fmpz_poly, fmpz_poly] | None = None

    def with_own(self, own: OwnSymbols) -> "RationalFunction":
        """Return the same function, noting more of the user's symbols."""
        return self if own <= self.own else RationalFunction(self.top, self.bottom, coprime=True, own=self.own | own)

    def _own_with(self, other: _Operand) -> OwnSymbols:
        theirs = other.own if isinstance(other, RationalFunction) else NO_SYMBOLS
        return self.own if theirs <= self.own else self.own | theirs

    @classmethod
    def symbol(cls, name: str) -> "RationalFunction":
        ring = _ring([name])
        return cls(ring.gen(0), ring.constant(1))

    @classmethod
    def polynomial(cls, top: fmpz_mpoly) -> "RationalFunction":
        return cls(top, top.context().constant(1))

    @classmethod
    def from_terms(cls, names: Sequence[str], terms: Mapping[tuple[int, ...], int]) -> "RationalFunction":
        """Make a polynomial from its coefficients by exponents of `names`."""
        ring = fmpz_mpoly_ctx.get(tuple(_ring([name]).names()[0] for name in names), "lex")
        return cls.polynomial(ring.from_dict(terms).project_to_context(_ring(names)))

    @classmethod
    def univariate(cls, name: str, top: fmpz_poly, bottom: fmpz_poly) -> "RationalFunction":
        """Reduce a quotient of two dense polynomials in one symbol."""
        ring, common = _ring([name]), top.gcd(bottom)
        parts = (ring.from_dict({(k,): c for k, c in enumerate((p // common).coeffs()) if c}) for p in (top, bottom))
        return cls(*parts, coprime=True)

    def dense(self) -> tuple[fmpz_poly, fmpz_poly]:
        """Return the numerator and denominator of a function of at most one symbol."""
        if self._dense is None:
            self._dense = _dense(self.top), _dense(self.bottom)
        return self._dense

    def dense_slope(self) -> fmpz_poly:
        """Return the derivative times the square of the denominator, for a function of at most one symbol."""
        top, bottom = self.dense()
        return top.derivative() * bottom - top * bottom.derivative()

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names that the function depends on."""
        degrees = zip(symbol_names(self.top), self.top.degrees(), self.bottom.degrees(), strict=True)
        return tuple(name for name, above, below in degrees if above > 0 or below > 0)

    def simplest(self) -> "Fraction | RationalFunction":
        """Return a `Fraction` if the function is constant, else the function."""
        if self.top.is_constant() and self.bottom.is_constant():
            return to_fraction(fmpq(self.top.leading_coefficient(), self.bottom.leading_coefficient()))
        return self

    def subs(self, values: Mapping[str, _Operand]) -> "Fraction | RationalFunction":
        """Replace symbols, all at once, by rationals or functions. A pole raises `ZeroDivisionError`."""
        given = [values[n] if n in values else RationalFunction.symbol(n) for n in symbol_names(self.top)]
        points = [x if isinstance(x, RationalFunction) else to_fmpq(x) for x in given]

        def evaluated(polynomial: fmpz_mpoly) -> FieldElement:
            total: FieldElement = fmpq()
            for exponents, coefficient in polynomial.terms():
                total += prod((x ** int(k) for x, k in zip(points, exponents, strict=True) if k), start=coefficient)
            return total

        value = evaluated(self.top) / evaluated(self.bottom)
        return value.with_own(self.own).simplest() if isinstance(value, RationalFunction) else to_fraction(value)

    def _aligned(self, other: _Operand) -> tuple[fmpz_mpoly, fmpz_mpoly, fmpz_mpoly, fmpz_mpoly]:
        """Return the numerator and denominator of `self`, then of `other`, in one ring."""
        ring = self.top.context()
        if not isinstance(other, RationalFunction):
            return self.top, self.bottom, ring.constant(other.numerator), ring.constant(other.denominator)
        if other.top.context() is ring:
            return self.top, self.bottom, other.top, other.bottom
        ring = _ring(symbol_names(self.top) + symbol_names(other.top))
        a, b, c, d = (p.project_to_context(ring) for p in (self.top, self.bottom, other.top, other.bottom))
        return a, b, c, d

    def __add__(self, other: _Operand) -> "RationalFunction":
        a, b, c, d = self._aligned(other)
        own = self._own_with(other)
        if b == d:
            return RationalFunction(a + c, b, own=own)
        common = b.gcd(d)
        return RationalFunction(a * (d / common) + c * (b / common), b * (d / common), coprime=common.is_one(), own=own)

    def __mul__(self, other: _Operand) -> "RationalFunction":
        a, b, c, d = self._aligned(other)
        first, second = a.gcd(d), c.gcd(b)
        top, bottom = (a / first) * (c / second), (b / second) * (d / first)
        return RationalFunction(top, bottom, coprime=True, own=self._own_with(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.top, self.bottom, coprime=True, own=self.own)

    def __sub__(self, other: _Operand) -> "RationalFunction":
        return self.__add__(-other)

    def __rsub__(self, other: _Operand) -> "RationalFunction":
        return (-self).__add__(other)

    def __truediv__(self, other: _Operand) -> "RationalFunction":
        _, _, c, d = self._aligned(other)
        return self * RationalFunction(d, c, coprime=True, own=self._own_with(other))

    def __rtruediv__(self, other: _Operand) -> "RationalFunction":
        return (self**-1).__mul__(other)

    def __pow__(self, exponent: int) -> "RationalFunction":
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return RationalFunction(top ** abs(exponent), bottom ** abs(exponent), coprime=True, own=self.own)

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction | int | fmpq | fmpz | Fraction):
            return NotImplemented
        a, b, c, d = self._aligned(other)
        return bool(a == c and b == d)

    def __hash__(self) -> int:
        if self._hash is None:  # a model's rows hold the same few functions thousands of times
            if isinstance(simplest := self.simplest(), Fraction):
                return hash(simplest)
            self._hash = hash((self.symbols, *map(int, self.top.coeffs()), *map(int, self.bottom.coeffs())))
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        parts = [{tuple(map(int, ks)): int(c) for ks, c in p.terms()} for p in (self.top, self.bottom)]
        return _unpickle, (symbol_names(self.top), self.own, *parts)

    def __repr__(self) -> str:
        return f"RationalFunction(({self.top})/({self.bottom}))"


FieldElement: TypeAlias = fmpq | RationalFunction
"""A `Scalar` as solvers compute with it. FLINT's rational is much faster than `Fraction`, and never equal to one."""

RingElement: TypeAlias = int | fmpz | FieldElement
"""An entry of a matrix or a polynomial. Whole numbers are left as they are, which is quickest."""

GAMMA = RationalFunction.symbol(DISCOUNT)


def known_rational(number: int | FieldElement) -> int | fmpq:
    """Return a number that is known to have no symbol, and so can be compared and taken apart."""
    if isinstance(number, RationalFunction):
        raise TypeError(f"expected a rational, not {number!r}")
    return number


def as_function(number: int | FieldElement) -> RationalFunction:
    """Return a number as a function, which is constant for a rational."""
    return number if isinstance(number, RationalFunction) else GAMMA * 0 + number


def _unpickle(names: Sequence[str], own: OwnSymbols, *parts: Mapping[tuple[int, ...], int]) -> RationalFunction:
    top, bottom = (RationalFunction.from_terms(names, part) for part in parts)
    return (top / bottom).with_own(own)


def factors_of(polynomial: fmpz_mpoly) -> tuple[fmpz, list[tuple[fmpz_mpoly, int]]]:
    """Return the signed content of a polynomial, and its irreducible factors with their powers."""
    # Over the integers, python-flint overflows as it sorts factors with long coefficients.
    ring = polynomial.context()
    unit, factors = fmpq_mpoly_ctx.get(ring.names(), "lex").from_dict(polynomial.to_dict()).factor()
    return unit.numerator, [(ring.from_dict({k: c.numerator for k, c in f.terms()}), int(n)) for f, n in factors]


def coefficients_in(polynomial: fmpz_mpoly, name: str) -> list[fmpz_poly]:
    """Return the polynomials in one symbol that multiply the products of the other symbols."""
    names = symbol_names(polynomial)
    if names == (name,):
        return [_dense(polynomial)]
    parts: dict[tuple[int | fmpz, ...], fmpz_poly] = {}
    for exponents, coefficient in polynomial.terms():
        powers = dict(zip(names, exponents, strict=True))
        term = fmpz_poly([coefficient]).left_shift(int(powers.pop(name, 0)))
        parts[tuple(powers.values())] = parts.get(tuple(powers.values()), 0) + term
    return list(parts.values())


def polynomial_at(coefficients: Sequence[RingElement], point: FieldElement) -> FieldElement:
    """Evaluate a polynomial, given from its constant term up, by Horner's rule."""
    total: FieldElement = fmpq()
    for coefficient in reversed(coefficients):
        total = total * point + coefficient
    return total


def _dense(polynomial: fmpz_mpoly) -> fmpz_poly:
    """Convert a polynomial in at most one symbol."""
    coefficients = [fmpz()] * (int(polynomial.total_degree()) + 1)
    for exponents, coefficient in zip(polynomial.monoms(), polynomial.coeffs(), strict=True):
        coefficients[sum(exponents)] = coefficient
    return fmpz_poly(coefficients)
