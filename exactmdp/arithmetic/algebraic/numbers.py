"""Real algebraic numbers: an irreducible polynomial, and a rational interval that holds just one of its roots."""

from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction
from functools import total_ordering
from math import gcd
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, cast

from flint import fmpq, fmpq_mat, fmpq_poly, fmpz, fmpz_poly

from exactmdp.arithmetic.algebraic.combining import combined
from exactmdp.arithmetic.algebraic.descartes import root_count_bound, root_radius, sign, sign_beside
from exactmdp.arithmetic.formulas import expanded, formula_of
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import TEXT, Formula, Notation, Product, Quotient, SquareRoot, Sum, Written
from exactmdp.arithmetic.printing import beside_decimal, number_text
from exactmdp.arithmetic.rational import Rounding, decimal_text, magnitude, rounded, split_square, to_fmpq, to_fraction
from exactmdp.arithmetic.reading.literals import MAX_DIGITS
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar, to_sympy
from exactmdp.arithmetic.sympy_internals import root_of_irreducible
from exactmdp.arithmetic.sympy_types import SympyExpression
from exactmdp.errors import ExactMDPError, NumberError, quoted

if TYPE_CHECKING:
    from sympy import Expr, Poly

_SHORT = 24  # characters in radicals or a fraction that people would rather read than a polynomial


@total_ordering
class Algebraic:
    """A real algebraic number, such as a breakpoint. Comparisons and arithmetic are exact.

    >>> (root,) = real_roots(fmpz_poly([-1, 0, 10]), "gamma", fmpq(0), fmpq(1))
    >>> print(root)
    √10/10 ≈ 0.316228
    >>> Fraction(3, 10) < root < Fraction(1, 3), root.minimal_polynomial.as_expr()
    (True, 10*gamma**2 - 1)
    """

    __slots__ = ("high", "low", "polynomial", "symbol")

    def __init__(self, polynomial: fmpz_poly, low: fmpq, high: fmpq, symbol: str) -> None:
        self.polynomial = polynomial  # irreducible and primitive, with a positive leading coefficient
        self.low, self.high = low, high  # equal for a rational; they only ever move closer
        self.symbol = symbol

    @classmethod
    def of(cls, number: Fraction | fmpq, symbol: str) -> "Algebraic":
        value = to_fmpq(number)
        return cls(fmpz_poly([-value.numerator, value.denominator]), value, value, symbol)

    @property
    def rational(self) -> Fraction | None:
        """The number as a `Fraction`, or None if it is irrational."""
        return to_fraction(self.low) if self.polynomial.degree() == 1 else None

    def simplest(self) -> "Fraction | Algebraic":
        """Return a `Fraction` if the number is rational, else the number."""
        return self if self.rational is None else self.rational

    @property
    def minimal_polynomial(self) -> "Poly":
        """A sympy `Poly` in the symbol."""
        import sympy

        return sympy.Poly([int(c) for c in reversed(self.polynomial.coeffs())], sympy.Symbol(self.symbol))

    def narrow(self, halvings: int = 1) -> None:
        """Halve the interval some times."""
        if self.low == self.high:
            return
        left = sign(self.polynomial(self.low))
        for _ in range(halvings):
            middle = (self.low + self.high) / 2
            if sign(self.polynomial(middle)) == left:
                self.low = middle
            else:
                self.high = middle

    def is_root_of(self, polynomial: fmpz_poly) -> bool:
        if self.low == self.high:
            return not polynomial(self.low)
        return bool(polynomial.gcd(self.polynomial).degree() > 0)

    def sign_of(self, polynomial: fmpz_poly, side: int = 0) -> int:
        """Return the sign of a polynomial at this number, or just to its right (`side` 1) or left (-1)."""
        if self.low == self.high:
            return sign_beside(polynomial, self.low, side)
        flips = 1
        while self.is_root_of(polynomial):
            if not side or polynomial.is_zero():
                return 0
            polynomial, flips = polynomial.derivative(), flips * side
        halvings = 4
        while root_count_bound(polynomial, self.low, self.high):
            self.narrow(halvings)
            halvings *= 2
        return flips * sign(polynomial((self.low + self.high) / 2))

    def compare(self, other: "Algebraic") -> int:
        """Return the sign of this number minus the other."""
        if self is other:
            return 0
        if self.high < other.low or other.high < self.low:
            return -1 if self.low < other.low else 1
        if self.polynomial == other.polynomial:
            low, high = max(self.low, other.low), min(self.high, other.high)
            if low <= high and self.polynomial(low) * self.polynomial(high) <= 0:
                return 0
        while max(self.low, other.low) < min(self.high, other.high) or self._surrounds(other) or other._surrounds(self):
            self.narrow()
            other.narrow()
        return sign(self.low + self.high - other.low - other.high)

    def _surrounds(self, other: "Algebraic") -> bool:
        return bool(self.low < other.low and other.high < self.high)

    def _against(self, other: Any) -> int | None:
        """Compare with any number; return None for what is not one."""
        if isinstance(other, Algebraic):
            return self.compare(other)
        if direction := infinite_sign(other):
            return -direction
        try:
            value = scalar(other)
        except ExactMDPError:
            exact = from_sympy(other, self.symbol)
            return None if exact is None else self.compare(exact)
        return self.compare(Algebraic.of(value, self.symbol)) if isinstance(value, Fraction) else None

    def __eq__(self, other: object) -> bool:
        return not isinstance(other, str) and self._against(other) == 0

    def __lt__(self, other: NumberLike | Infinity) -> bool:
        difference = self._against(other)
        return NotImplemented if difference is None else difference < 0

    def __hash__(self) -> int:
        return hash(self.rational if self.rational is not None else tuple(map(int, self.polynomial.coeffs())))

    def __float__(self) -> float:
        while (self.high - self.low) * 2**64 > abs(self.low):
            self.narrow(8)
        return float(to_fraction(self.low))

    def _combined(self, other: "Algebraic", multiply: bool) -> "Fraction | Algebraic":
        """Return a sum or product: the one root of its polynomial that stays in reach as both intervals shrink."""
        roots = real_roots(combined(self.polynomial, other.polynomial, multiply), self.symbol)
        while len(roots) > 1:
            for number in self, other, *roots:
                number.narrow(4)
            ends = [x * y if multiply else x + y for x in (self.low, self.high) for y in (other.low, other.high)]
            roots = [root for root in roots if min(ends) <= root.high and root.low <= max(ends)]
        return roots[0].simplest()

    def _operate(self, other: Any, multiply: bool) -> Any:
        """Add or multiply. With a sympy expression, the result is one too."""
        if hasattr(other, "free_symbols"):
            return self.as_sympy() * other if multiply else self.as_sympy() + other
        if not isinstance(other, Algebraic):
            if not isinstance(other, Real | Decimal | fmpq) or not isinstance(value := scalar(other), Fraction):
                return NotImplemented
            other = Algebraic.of(value, self.symbol)
        return self._combined(other, multiply)

    def __add__(self, other: object) -> Any:
        return self._operate(other, False)

    def __mul__(self, other: object) -> Any:
        return self._operate(other, True)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Fraction | Algebraic":
        return self._combined(Algebraic.of(fmpq(-1), self.symbol), multiply=True)

    def __abs__(self) -> "Fraction | Algebraic":
        return -self if self < 0 else self.simplest()

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: object) -> Any:
        return self * -1 + other

    def __truediv__(self, other: Any) -> Any:
        is_ours = isinstance(other, Algebraic) or hasattr(other, "free_symbols")
        return self * (other if is_ours else scalar(other)) ** -1

    def __rtruediv__(self, other: object) -> Any:
        return self**-1 * other

    def __pow__(self, exponent: Any) -> Any:
        if not isinstance(exponent, Integral):
            return self.as_sympy() ** (exponent if hasattr(exponent, "free_symbols") else to_sympy(scalar(exponent)))
        if self.rational is not None:
            return self.rational ** int(exponent)
        return algebraic_value(RationalFunction.symbol(self.symbol) ** int(exponent), self).simplest()

    def __round__(self, places: int | None = None) -> int | Fraction:
        return int(self.decimal(0)) if places is None else Fraction(self.decimal(places))

    def __format__(self, specification: str) -> str:
        return (
            format(float(self), specification)
            if specification[-1:] in tuple("efg%")
            else format(str(self), specification)
        )

    def root(self, degree: int) -> "Algebraic":
        """Return the real root of some degree. For an even degree, the number and its root are not negative."""
        stretched = self.polynomial(fmpz_poly([1]).left_shift(degree))
        return next(x for x in real_roots(stretched, self.symbol)[::-1] if self == x**degree)

    def decimal(self, places: int = 6) -> str:
        """Round correctly to some decimal places."""
        if not isinstance(places, Integral) or not 0 <= int(places) <= MAX_DIGITS:
            raise NumberError(f"the places must be a whole number from 0 to {MAX_DIGITS:,}, not {quoted(places)}.")
        places = int(places)
        while decimal_text(to_fraction(self.low), places) != decimal_text(to_fraction(self.high), places):
            self.narrow(8)
        return decimal_text(to_fraction(self.low), places)

    def _radicals(self) -> tuple[int, int, int, int] | None:
        """Return (a, b, n, d) with the number equal to (a + b√n)/d, if it is quadratic with short coefficients."""
        if self.polynomial.degree() != 2 or self.polynomial.height_bits() > 40:
            return None
        c, b, a = map(int, self.polynomial.coeffs())
        outer, inner = split_square(b * b - 4 * a * c)
        common = gcd(b, outer, 2 * a)
        return -b // common, self.sign_of(self.polynomial.derivative()) * outer // common, inner, 2 * a // common

    def short_formula(self) -> Formula | None:
        """Return the number as a fraction, or in radicals if they are short; else None."""
        if self.rational is not None:
            return formula_of(self.rational)
        if (radicals := self._radicals()) is None:
            return None
        a, b, n, d = radicals
        top = Product(b, ((SquareRoot(n), 1),))
        if a:
            terms = (top, Product(a)) if a < 0 < b else (Product(a), top)
            top = Product(1, ((Sum(terms), 1),))
        formula = Quotient(top, Product(d))
        return formula if len(TEXT.write(formula)) <= _SHORT else None

    @property
    def closed_form(self) -> str | None:
        """The number written as a fraction, or in radicals if they are short; else None."""
        formula = self.short_formula()
        return None if formula is None else TEXT.write(formula)

    def significant_decimal(self, places: int = 6) -> str:
        """Round an irrational number to some places, or to more if it would have less than three digits."""
        while self.low * self.high <= 0:
            self.narrow(8)
        return self.decimal(max(places, 2 - magnitude(self.low)))

    def written(self, notation: Notation[Written], places: int = 6) -> Written:
        """Write the number exactly, with its decimal, in any notation."""
        if self.rational is not None:
            return beside_decimal(self.rational, notation, places)
        formula, decimal = self.short_formula(), self.significant_decimal(places)
        if formula:
            return notation.joined(notation.write(formula), " ≈ ", decimal)
        polynomial = notation.write(expanded(self.polynomial, self.symbol))
        return notation.joined(notation.words("the root of "), polynomial, notation.words(" near "), decimal)

    def describe(self, places: int = 6) -> str:
        """Write the number exactly, with its decimal."""
        return self.written(TEXT, places)

    def as_sympy(self) -> SympyExpression:
        """Return a sympy `Rational`, radicals, or a `CRootOf`."""
        import sympy

        if self.rational is not None:
            return cast(SympyExpression, to_sympy(self.low))
        if radicals := self._radicals():
            a, b, n, d = radicals
            return cast(SympyExpression, (a + b * sympy.sqrt(n)) / d)
        index = real_roots(self.polynomial, self.symbol).index(self)
        return cast(SympyExpression, root_of_irreducible(self.minimal_polynomial.replace(sympy.Symbol("x")), index))

    _sympy_ = as_sympy

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.polynomial.coeffs(), self.low, self.high, self.symbol)

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"<{self}>"


def infinite_sign(number: object) -> int:
    """Return 1 for +∞ and -1 for -∞, ours, sympy's or a float, and 0 for anything else."""
    if isinstance(number, Infinity):
        return number.sign
    if not isinstance(number, Hashable):  # an array compares entry by entry
        return 0
    return bool(number == float("inf")) - bool(number == float("-inf"))


def _unpickle(coefficients: list[fmpz], low: fmpq, high: fmpq, symbol: str) -> Algebraic:
    return Algebraic(fmpz_poly(coefficients), low, high, symbol)


def real_roots(
    polynomial: fmpz_poly, symbol: str, low: fmpq | None = None, high: fmpq | None = None
) -> list[Algebraic]:
    """Return the distinct roots of a nonzero polynomial with low < root ≤ high, in increasing order."""
    radius = root_radius(polynomial)
    low, high = -radius if low is None else low, radius if high is None else high
    roots = []
    for factor, _ in polynomial.factor()[1]:
        if factor.degree() == 1:
            root = fmpq(-factor[0], factor[1])
            roots += [Algebraic.of(root, symbol)] if low < root <= high else []
            continue
        pending = [(low, high)]
        while pending:
            left, right = pending.pop()
            count = root_count_bound(factor, left, right)
            if count == 1:
                roots.append(Algebraic(factor, left, right, symbol))
            elif count:
                pending += [(left, (left + right) / 2), ((left + right) / 2, right)]
    return sorted(roots)


def from_sympy(expression: "Expr", symbol: str) -> Algebraic | None:
    """Convert a real algebraic sympy number, such as ``sqrt(2) - 1``; return None for anything else."""
    if not (getattr(expression, "is_number", False) and expression.is_algebraic and expression.is_real):
        return None
    import sympy

    coefficients = sympy.minimal_polynomial(expression, polys=True).all_coeffs()
    roots = real_roots(fmpz_poly([int(c) for c in reversed(coefficients)]), symbol)
    return next((root for root in roots if bool(to_sympy(root.low) <= expression <= to_sympy(root.high))), None)


def algebraic_value(function: RationalFunction, point: Algebraic) -> Algebraic:
    """Evaluate a function of one symbol at a point that is no pole of it.

    >>> (root,) = real_roots(fmpz_poly([-1, 0, 2]), "x", fmpq(0), fmpq(1))
    >>> print(algebraic_value(1 / (1 - RationalFunction.symbol("x")), root))
    2 + √2 ≈ 3.414214
    """
    top, bottom = function.dense()
    modulus, degree = fmpq_poly(point.polynomial), point.polynomial.degree()

    def multiplication(by: fmpz_poly) -> fmpq_mat:
        """The matrix that multiplies by a polynomial, in the basis 1, x, x², … of the numbers made from the point."""
        rows = (fmpq_poly(by).left_shift(power) % modulus for power in range(degree))
        return fmpq_mat([[row[column] for column in range(degree)] for row in rows])

    def is_at_least(bound: fmpq) -> bool:
        return point.sign_of((top - bottom * fmpq_poly([bound])).numer()) * point.sign_of(bottom) >= 0

    # The eigenvalues are the function's values at the point and at its conjugates.
    polynomial = multiplication(bottom).solve(multiplication(top)).charpoly().numer()
    return [root for root in real_roots(polynomial, point.symbol) if is_at_least(root.low)][-1]


def _bounds(polynomial: fmpz_poly, point: Algebraic) -> tuple[Fraction, Fraction]:
    """Bound a polynomial on an irrational point's interval, by its value at one end and its greatest slope."""
    width = point.high - point.low
    reach = fmpq((max(-point.low, point.high) * 256).ceil(), 256)
    slope = fmpz_poly(list(map(abs, polynomial.derivative().coeffs())))(reach)
    # Rounding outwards, to a grain as fine as the interval, keeps the bounds short.
    grains = (1 / width).ceil()
    middle, error = int((polynomial(point.low) * grains).floor()), int((slope * width * grains).ceil()) + 1
    return Fraction(middle - error, int(grains)), Fraction(middle + error, int(grains))


class ValueAt:
    """The value of a closed form at an irrational point."""

    def __init__(self, function: RationalFunction, point: Algebraic) -> None:
        self.function, self.point = function, point

    def as_sympy(self) -> SympyExpression:
        import sympy

        value = to_sympy(self.function).xreplace({sympy.Symbol(self.point.symbol): self.point.as_sympy()})
        return cast(SympyExpression, value if value.has(sympy.CRootOf) else sympy.expand(sympy.radsimp(value)))

    def rounded(self, places: int) -> Rounding:
        """Narrow the point's interval until all that the function can be on it rounds alike."""
        point = self.point
        while True:  # the value is irrational, so it is on no boundary between roundings
            tops, bottoms = (_bounds(polynomial, point) for polynomial in self.function.dense())
            if bottoms[0] * bottoms[1] > 0:
                quotients = [top / bottom for top in tops for bottom in bottoms]
                if (found := rounded(min(quotients), places)) == rounded(max(quotients), places):
                    return found._replace(is_exact=False)
            point.narrow(32)

    def __str__(self) -> str:
        return f"{number_text(self.function)} at {self.point}"


def value_at(function: Scalar | fmpq | int, point: Algebraic) -> Scalar | ValueAt:
    """Evaluate a function of the point's symbol: a `Fraction` if the value is rational, else a `ValueAt`.

    Other symbols stay as they are.
    """
    if not isinstance(function, RationalFunction):
        return scalar(function)
    if not set(function.symbols) <= {point.symbol}:
        return ValueAt(function, point) if point.rational is None else function.subs({point.symbol: point.rational})
    if point.rational is not None:
        above, below = (part(to_fmpq(point.rational)) for part in function.dense())
        return to_fraction(above / below)
    top, bottom = (fmpq_poly(part) % fmpq_poly(point.polynomial) for part in function.dense())
    ratio = top.leading_coefficient() / bottom.leading_coefficient()
    return to_fraction(ratio) if top == bottom * ratio else ValueAt(function, point)
