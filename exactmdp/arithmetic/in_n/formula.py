"""A formula in n: a sum of terms c·nʲ·λⁿ, where λ may be any root of a polynomial."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from flint import fmpq

from exactmdp.arithmetic import sympy_internals
from exactmdp.arithmetic.formulas import formula_of
from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.in_n.polynomials import Polynomial, Roots
from exactmdp.arithmetic.in_n.written import STEPS as STEPS
from exactmdp.arithmetic.in_n.written import in_variable, power_of_n, with_root, written_term
from exactmdp.arithmetic.notation import (
    TEXT,
    Formula,
    OverRoots,
    Power,
    Product,
    Sum,
    Summand,
    ToTheN,
)
from exactmdp.arithmetic.rational import split_square
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of, to_sympy
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols, sympy_symbol
from exactmdp.arithmetic.sympy_types import SympyExpression

if TYPE_CHECKING:
    from sympy import Expr

_RADICAL_BITS = 80  # of a discriminant, which is factored to write its root


class Single(NamedTuple):
    """coefficient · n^power · base^n"""

    coefficient: FieldElement
    power: int
    base: FieldElement

    def at(self, n: int) -> FieldElement:
        return self.coefficient * fmpq(n) ** self.power * self.base**n

    @property
    def is_plain(self) -> bool:
        """Whether it has no symbols and a positive base, so that it combines with no other term, whatever n is."""
        return isinstance(self.coefficient, fmpq) and isinstance(self.base, fmpq) and self.base > 0


class Conjugates(NamedTuple):
    """The sum of coefficient(λ) · n^power · (scale·λ)^n over the roots λ of an irreducible polynomial."""

    coefficient: Polynomial
    power: int
    scale: FieldElement
    polynomial: Polynomial

    def at(self, n: int) -> FieldElement:
        roots = Roots(self.polynomial)
        return roots.total(roots.times(self.coefficient, roots.power(n))) * fmpq(n) ** self.power * self.scale**n

    def radicals(self) -> tuple[FieldElement, fmpq, int] | None:
        """Return (a, b, d) if the roots are a ± b√d, with a whole number d."""
        if len(self.polynomial) != 3:
            return None
        centre = -self.polynomial[1] / 2
        square = scalar(centre * centre - self.polynomial[0])
        if not isinstance(square, Fraction) or (square.numerator * square.denominator).bit_length() > _RADICAL_BITS:
            return None
        outer, inner = split_square(square.numerator * square.denominator)
        return centre, fmpq(outer, square.denominator), inner


@dataclass(frozen=True)
class FormulaInN:
    """A sum of `terms`, which equals its sequence for every whole n from `valid_from` on."""

    terms: tuple[Single | Conjugates, ...]
    valid_from: int = 0

    def at(self, n: int) -> FieldElement:
        return sum((term.at(n) for term in self.terms), fmpq())

    @property
    def numbers(self) -> Iterator[Scalar]:
        """All the numbers that it is written with."""
        for term in self.terms:
            if isinstance(term, Single):
                yield from map(scalar, (self._shifted(term)[0], term.base))
            else:
                yield from map(scalar, (*term.coefficient, term.scale, *term.polynomial))

    @cached_property
    def _variable(self) -> str:
        taken = {name for number in self.numbers for name in symbols_of(number)}
        return next(name for k in range(len(taken) + 2) if (name := f"mu{k or ''}") not in taken)

    def _shifted(self, term: Single) -> tuple[FieldElement, int]:
        """Return c and k for c·base^(n + k): k is 0, unless another makes c much shorter or spares it a pole."""

        def length(shift: int) -> int:
            coefficient = term.coefficient / term.base**shift
            bottoms = [
                x.bottom if isinstance(x, RationalFunction) else None for x in (coefficient, coefficient * term.base)
            ]
            divides = (
                isinstance(term.base, RationalFunction) and len({x.total_degree() if x else 0 for x in bottoms}) > 1
            )
            return len(TEXT.write(formula_of(scalar(coefficient)))) + 6 * bool(shift) + 1000 * divides

        if not self.valid_from:
            return term.coefficient, 0
        shift = min(dict.fromkeys([0, -1, 1 - self.valid_from, -self.valid_from]), key=length)
        return term.coefficient / term.base**shift, shift

    def _written_conjugates(self, term: Conjugates) -> Iterator[Summand]:
        scale: tuple[Power, ...] = () if term.scale == 1 else ((ToTheN(formula_of(scalar(term.scale))), 1),)
        if (radicals := term.radicals()) is None:
            name = self._variable
            each = Product(1, ((in_variable(term.coefficient, name), 1), (ToTheN(Product(1, ((name, 1),))), 1)))
            total = OverRoots(name, in_variable(term.polynomial, name), each)
            yield Product(1, (*power_of_n(term.power), *scale, (total, 1)))
            return
        (centre, radius, radicand), (constant, slope, *_) = radicals, (*term.coefficient, fmpq())
        for offset in radius, -radius:
            coefficient = with_root(constant + slope * centre, slope * offset, radicand)
            base = ToTheN(with_root(centre, offset, radicand))
            yield Product(1, ((coefficient, 1), *power_of_n(term.power), *scale, (base, 1)))

    @cached_property
    def form(self) -> Formula:
        """The formula as an author would write it."""
        singles = [term for term in self.terms if isinstance(term, Single)]
        limit = next((term for term in singles if term.base == 1 and not term.power), None)
        closing = (term for term in singles if limit and not term.power and term.coefficient == -limit.coefficient)
        partner = next(closing, None)
        written: list[Summand] = []
        for term in singles:
            if partner and term is limit:  # c - c·λⁿ is c(1 - λⁿ)
                gap = Sum((Product(1), Product(-1, ((ToTheN(formula_of(scalar(partner.base))), 1),))))
                written.append(written_term(term.coefficient, (gap, 1)))
            elif term.base == 1:
                written.append(written_term(term.coefficient, *power_of_n(term.power)))
            elif term is not partner:
                coefficient, shift = self._shifted(term)
                written.append(
                    written_term(
                        coefficient, *power_of_n(term.power), (ToTheN(formula_of(scalar(term.base)), shift), 1)
                    )
                )
        for conjugates in self.terms:
            written += self._written_conjugates(conjugates) if isinstance(conjugates, Conjugates) else ()
        return Sum(tuple(written)) if written else Product(0)

    def _sympy_term(self, term: Single, n: SympyExpression, own: OwnSymbols) -> "Expr":
        from sympy import Pow

        coefficient, shift = self._shifted(term)
        factor, base = to_sympy(coefficient, own), to_sympy(term.base, own)
        if term.base == 1 and not term.power:
            return factor
        if term.is_plain and coefficient != 1 and not term.power and not shift:
            # This is the form that sympy arrives at, after a long search for a simpler one.
            power = Pow(base.q, -n, evaluate=False) if base.p == 1 else Pow(base, n, evaluate=False)
            return sympy_internals.ordered_product([factor, power])
        return factor * (n**term.power * base ** (n + shift))

    def as_sympy(self, own: OwnSymbols = NO_SYMBOLS) -> SympyExpression:
        """Return the formula in ``Symbol("n")``, with radicals for a pair of roots and a `RootSum` for more."""
        import sympy

        from exactmdp.arithmetic.in_n.root_sums import root_sum

        n, parts = sympy_symbol(STEPS, own), []
        for term in self.terms:
            if isinstance(term, Single):
                parts.append(self._sympy_term(term, n, own))
                continue
            coefficients, modulus = ([to_sympy(c, own) for c in each] for each in (term.coefficient, term.polynomial))
            outside = n**term.power * to_sympy(term.scale, own) ** n
            if radicals := term.radicals():
                offset = to_sympy(radicals[1]) * sympy.sqrt(radicals[2])
                for root in (to_sympy(radicals[0], own) + sign * offset for sign in (1, -1)):
                    parts.append(outside * sympy.Add(*(c * root**k for k, c in enumerate(coefficients))) * root**n)
            else:
                parts.append(outside * root_sum(modulus, coefficients, n))
        unlike = all(isinstance(term, Single) and term.is_plain for term in self.terms)
        return cast(SympyExpression, sympy_internals.sum_of_unlike(parts) if unlike else sympy.Add(*parts))

    def __str__(self) -> str:
        return TEXT.write(self.form)
