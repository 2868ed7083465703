"""From the first terms of a sequence, and the characteristic polynomial of its recurrence, to its formula in n.

If χ is that polynomial, then Σ aₖ/xᵏ⁺¹ = N(x)/χ(x) for a polynomial N that the first terms give. So aₖ is the sum of
the residues of xᵏ·N(x)/χ(x). A root λ of multiplicity m contributes Σⱼ C(k, j)·λᵏ⁻ʲ·hₘ₋₁₋ⱼ, where Σ hᵢtⁱ is the
series of tᵐ·N(λ + t)/χ(λ + t). No root is ever approximated: we compute modulo its irreducible polynomial.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import compress
from math import comb

from flint import fmpq, fmpq_poly

from exactmdp.arithmetic.functions import FieldElement
from exactmdp.arithmetic.in_n.formula import Conjugates, FormulaInN, Single
from exactmdp.arithmetic.in_n.polynomials import (
    ONE,
    Polynomial,
    Roots,
    plus,
    polynomial,
    polynomial_product,
    values_at,
)
from exactmdp.arithmetic.values import finite, to_value

PowerSeries = list[Polynomial]
"""The first coefficients of a power series in t. Each is a polynomial in λ."""


def _around(roots: Roots, function: Polynomial, length: int) -> PowerSeries:
    """Return the series of f(λ + t)."""
    return [roots.reduced(polynomial([c * comb(k, i) for k, c in enumerate(function)][i:])) for i in range(length)]


def _times(roots: Roots, left: PowerSeries, right: PowerSeries) -> PowerSeries:
    return [reduce(plus, (roots.times(left[i], right[k - i]) for i in range(k + 1))) for k in range(len(left))]


def _inverse(roots: Roots, series: PowerSeries) -> PowerSeries:
    inverse = [roots.inverse(series[0])]
    for k in range(1, len(series)):
        known = reduce(plus, (roots.times(inverse[i], series[k - i]) for i in range(k)))
        inverse.append(plus((), roots.times(known, inverse[0]), -1))
    return inverse


class Recurrence:
    """A linear recurrence that holds from the term `start` on.

    Its characteristic roots are `scale` times those of the `factors`. These are monic and irreducible, have no root 0,
    and are given with their multiplicities.

    >>> golden = Recurrence({(fmpq(-1), fmpq(-1), fmpq(1)): 1})
    >>> print(golden.formula(lambda k: fmpq([0, 1][k])))
    (√5/5)·(1/2 + √5/2)^n + (-√5/5)·(1/2 - √5/2)^n
    """

    def __init__(self, factors: Mapping[Polynomial, int], scale: FieldElement | None = None, start: int = 0) -> None:
        self.factors, self.scale, self.start = factors, fmpq(1) if scale is None else scale, start
        self.characteristic = reduce(polynomial_product, (f for f, times in factors.items() for _ in range(times)), ONE)
        slope = polynomial([k * c for k, c in enumerate(self.characteristic)][1:])
        # Most roots are rational and not repeated. The residue at such a root is just N(λ)/χ'(λ).
        self._is_simple = [times == 1 and len(factor) == 2 for factor, times in factors.items()]
        self._roots = [-factor[0] for factor in compress(factors, self._is_simple)]
        self._divisors = [d * root**start for root, d in zip(self._roots, values_at(slope, self._roots), strict=True)]
        self._weights = {f: self._weight(f) for f, simple in zip(factors, self._is_simple, strict=True) if not simple}

    @property
    def order(self) -> int:
        return len(self.characteristic) - 1

    def _weight(self, factor: Polynomial) -> PowerSeries:
        """Return the series of λ^-start·tᵐ/χ(λ + t), which all sequences share. Factor by factor, it stays small."""
        roots, length = Roots(factor), self.factors[factor]
        weight: PowerSeries = [roots.power(-self.start), *[()] * (length - 1)]
        for other, times in self.factors.items():
            series = _around(roots, other, length + 1)[1:] if other == factor else _around(roots, other, length)
            inverse = _inverse(roots, series)
            for _ in range(times):
                weight = _times(roots, weight, inverse)
        return weight

    def _terms(self, numerator: Polynomial) -> Iterator[Single | Conjugates]:
        at_simple_roots = zip(self._roots, values_at(numerator, self._roots), self._divisors, strict=True)
        for factor, is_simple in zip(self.factors, self._is_simple, strict=True):
            if not is_simple:
                yield from self._terms_by_series(factor, numerator)
                continue
            root, residue, divisor = next(at_simple_roots)
            if residue:
                yield Single(finite(to_value(residue / divisor)), 0, finite(to_value(root * self.scale)))

    def _terms_by_series(self, factor: Polynomial, numerator: Polynomial) -> Iterator[Single | Conjugates]:
        roots, length = Roots(factor), self.factors[factor]
        series = _times(roots, _around(roots, numerator, length), self._weights[factor])
        by_power: PowerSeries = [()] * length
        choose = fmpq_poly([1])  # C(n - start, j), as a polynomial in n
        for j in range(length):
            share = roots.times(series[length - 1 - j], roots.power(-j))
            by_power = [plus(sum_so_far, share, choose[power]) for power, sum_so_far in enumerate(by_power)]
            choose *= fmpq_poly([-self.start - j, 1]) / (j + 1)
        for power, coefficient in reversed(list(enumerate(by_power))):
            if coefficient and len(factor) == 2:
                yield Single(coefficient[0], power, finite(to_value(-factor[0] * self.scale)))
            elif coefficient:
                yield Conjugates(coefficient, power, self.scale, factor)

    def formula(self, term: Callable[[int], FieldElement], least: int = 0) -> FormulaInN:
        """Return the formula of a sequence that follows the recurrence, and the n from which it holds.

        The sequence begins with the term `least`.
        """
        first = [term(n) / self.scale**n for n in range(self.start, self.start + self.order)]
        # N is the whole part of χ(x)·Σ aₖ/xᵏ⁺¹.
        numerator = polynomial_product(self.characteristic, first[::-1])[self.order :]
        terms = sorted(self._terms(numerator), key=lambda each: 2 if isinstance(each, Conjugates) else each.base != 1)
        found, valid_from = FormulaInN(tuple(terms)), self.start
        while valid_from > least and not found.at(valid_from - 1) - term(valid_from - 1):
            valid_from -= 1
        return FormulaInN(found.terms, valid_from)
