"""Real algebraic numbers as people write them: ``2 - √2``, ``sqrt(2 + sqrt(3))``, ``5^(1/3)``, ``root(x^3 - 2, 1.26)``.

Each root is replaced by a symbol, from the inside out. What is left is an ordinary expression in those symbols.
"""

import re
from collections.abc import Mapping
from fractions import Fraction
from math import prod

from flint import fmpq, fmpz_mpoly

from exactmdp.arithmetic.algebraic.numbers import Algebraic, algebraic_value, real_roots
from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import LimitError, NumberError, quoted

MAX_LENGTH, MAX_ROOTS, MAX_DEGREE, MAX_BITS, MAX_POWER, MAX_TERMS = 1000, 6, 100, 2000, 1000, 200

_DEGREES = {"√": 2, "sqrt": 2, "∛": 3, "cbrt": 3, "∜": 4}
_SIGN = re.compile(r"√(?: ?\[(?P<index>[0-9]{1,2})\])?|[∛∜]|(?<![^\W\d])(?:sqrt|cbrt)(?![^\W\d])", re.IGNORECASE)
_NAMED = re.compile(
    r"(?:the )?root of (?P<of>.+) near (?P<near>[-+0-9.e]+)…?|root ?\((?P<p>.+), ?(?P<x>[-+0-9.e]+)\)", re.I
)
_NUMBER = r"[0-9]*\.?[0-9]+"


def has_roots(text: str) -> bool:
    return bool(_SIGN.search(text) or _fractional_power(text) or _NAMED.fullmatch(text))


def _fractional_power(text: str) -> tuple[int, int, Fraction] | None:
    """Return where the first exponent that is not whole begins and ends, and its value."""
    for mark in re.finditer(r"(?:\^|\*\*) ?", text[: MAX_LENGTH + 1]):
        inner = text[mark.end() : (end := operand_end(text, mark.end()))]
        is_fraction = len(inner) < 20 and re.fullmatch(r"[-0-9./(){} ]*[./][-0-9./(){} ]*", inner)
        if is_fraction and isinstance(exponent := scalar(inner), Fraction) and exponent.denominator > 1:
            return mark.start(), end, exponent
    return None


def operand_end(text: str, start: int) -> int:
    """Return the end of the number, or of the brackets, that begin at `start`; or `start` if neither does."""
    if number := re.compile(_NUMBER).match(text, start):
        return number.end()
    depth = 0
    for end, sign in enumerate(text[start:], start + 1):
        if not (depth := depth + (sign in "({[") - (sign in ")}]")):
            return end if end > start + 1 else start
    return start


def operand_start(text: str, end: int) -> int:
    """Return the start of the number, the symbol or the brackets that end at `end`; or `end` if none does."""
    if plain := re.search(rf"(?:[^\W\d_A-Za-z](?:_\w+|[0-9]*)|[A-Za-z][A-Za-z0-9_]*|{_NUMBER})$", text[:end]):
        return plain.start()
    depth = 0
    for start in range(end - 1, -1, -1):
        if not (depth := depth + (text[start] in ")}]") - (text[start] in "({[")):
            return start if start < end - 1 else end
    return end


def _checked(number: Algebraic) -> Algebraic:
    if number.polynomial.degree() > MAX_DEGREE or number.polynomial.height_bits() > MAX_BITS:
        raise LimitError(f"a number with roots is past the limit of size: a degree of {MAX_DEGREE}, and 600 digits.")
    return number


def _algebraic(number: Fraction | Algebraic) -> Algebraic:
    return _checked(number if isinstance(number, Algebraic) else Algebraic.of(number, DISCOUNT))


class Radicals:
    """The roots that were met in some expressions, each under the name of the symbol that stands for it."""

    def __init__(self) -> None:
        self.roots: dict[str, Algebraic] = {}
        self.squares: dict[str, Fraction] = {}  # of the square roots of rationals, which may stand beside symbols

    def _symbol(self, radicand: str, degree: int) -> str:
        if not isinstance(base := self.value(scalar(self.named(radicand))), Fraction | Algebraic):
            raise NumberError(f"a root can be taken of a number, but not of {quoted(radicand)}.")
        if not degree or (base < 0 and degree % 2 == 0):
            raise NumberError(f"that root of {quoted(radicand)} is not a real number.")
        if _algebraic(base).polynomial.degree() * degree > MAX_DEGREE:
            raise LimitError(f"a number with roots is past the limit of size: a degree of {MAX_DEGREE}.")
        if (root := _algebraic(base).root(degree)).rational is not None:
            return f"(({root.rational}))"
        if degree == 2 and isinstance(base, Fraction):  # √8 is 2√2, so that equal roots share a symbol
            for name, square in self.squares.items():
                if square > 0 and (ratio := _algebraic(base / square).root(2).rational) is not None:
                    return f"(({ratio})*{name})"
        name = next((name for name, other in self.roots.items() if other == root), f"surd_{len(self.roots)}")
        self.roots[name] = root
        if len(self.roots) > MAX_ROOTS:
            raise LimitError(f"a number has more than {MAX_ROOTS} different roots, which is the limit.")
        if degree == 2 and isinstance(base, Fraction):
            self.squares[name] = base
        return f"({name})"

    def named(self, text: str) -> str:
        """Return the text with a symbol in place of each root."""
        if len(text) > MAX_LENGTH and has_roots(text):
            raise LimitError(f"a number with roots is longer than {MAX_LENGTH:,} characters, which is the limit.")
        while sign := [*_SIGN.finditer(text)][-1:]:
            start = sign[0].end() + text.startswith(" ", sign[0].end())
            if (end := operand_end(text, start)) == start:
                raise NumberError("a root must be followed by a number, or by brackets.")
            if text[start] not in "({[" and re.match(r"[eE][-+]?[0-9]|[.,][0-9]", text[end:]):
                raise NumberError("it is not clear where a root ends. Put brackets round what is under it.")
            degree = int(sign[0]["index"] or _DEGREES[sign[0][0].lower()])
            text = text[: sign[0].start()] + self._symbol(text[start:end], degree) + text[end:]
        while found := _fractional_power(text):
            mark, end, exponent = found
            start = operand_start(text, mark)
            if text[:start].endswith(("^", "**")) or text[end:].startswith(("^", "**")):
                raise NumberError("put brackets round a power of a power.")
            root = self._symbol(text[start:mark], exponent.denominator)
            text = f"{text[:start]}({root}^({exponent.numerator})){text[end:]}"
        return text

    def _number(self, polynomial: fmpz_mpoly) -> Fraction | Algebraic:
        total: Fraction | Algebraic = Fraction()
        for constant, powers in terms_of(polynomial):
            term = prod((self.roots[name] ** power for name, power in powers), start=Fraction(constant))
            total = total + term
            _algebraic(total)
        return total

    def value(self, formula: Scalar) -> Scalar | Algebraic:
        """Return what an expression in the symbols of the roots comes to. Beside other symbols, they must cancel."""
        if isinstance(formula, Fraction) or (self.roots.keys().isdisjoint(formula.symbols) and not self.squares):
            return formula
        degrees = formula.top.total_degree(), formula.bottom.total_degree()
        bits = max(int(abs(c)).bit_length() for part in (formula.top, formula.bottom) for c in part.coeffs())
        if max(degrees) > MAX_POWER or bits > 10 * MAX_BITS:
            raise LimitError("a number with roots is past the limit of size.")
        top, bottom = (_with_squares(part, self.squares) for part in (formula.top, formula.bottom))
        if not bottom:
            raise NumberError("it divides by zero.")
        rest = scalar(top / bottom)
        if isinstance(rest, Fraction) or not set(rest.symbols) <= self.roots.keys():
            return rest
        if len(rest.top) + len(rest.bottom) > MAX_TERMS:
            raise LimitError("a number with roots is past the limit of size.")
        if len(rest.symbols) == 1 and not (root := self.roots[rest.symbols[0]]).is_root_of(rest.dense()[1]):
            return algebraic_value(rest, root).simplest()
        if (below := self._number(rest.bottom)) == 0:
            raise NumberError("it divides by zero.")
        quotient: Fraction | Algebraic = self._number(rest.top) / below
        return quotient

    def is_left_in(self, value: object) -> bool:
        """Tell whether a root still stands beside a symbol."""
        return not {*self.roots, *self.squares}.isdisjoint(symbols_of(value))


def _with_squares(polynomial: fmpz_mpoly, squares: Mapping[str, Fraction]) -> FieldElement:
    """Replace the square of each of some symbols by a number."""
    total: FieldElement = fmpq()
    for constant, powers in terms_of(polynomial):
        term: FieldElement = fmpq(constant)
        for name, power in powers:
            pairs = power // 2 if name in squares else 0
            term *= RationalFunction.symbol(name) ** (power - 2 * pairs) * field_element(squares.get(name, 1)) ** pairs
        total += term
    return total


def _named_root(polynomial: str, near: str) -> Algebraic:
    """Return the one root of a polynomial that rounds to a decimal."""
    formula, numeral = scalar(polynomial), read_numeral(near)
    if not isinstance(formula, RationalFunction) or len(formula.symbols) > 1 or numeral is None:
        raise NumberError("name a root by a polynomial in one symbol and a decimal, as in root(x^3 - 2, 1.26).")
    top = formula.dense()[0]
    if (
        top.degree() > MAX_DEGREE
        or top.height_bits() > MAX_BITS
        or len(near) > 100
        or abs(numeral.value).height_bits() > 400
    ):
        raise LimitError(f"a number with roots is past the limit of size: a degree of {MAX_DEGREE}, and 600 digits.")
    low, high = (to_fraction(numeral.value + side * (numeral.unit or fmpq(1))) for side in (-1, 1))
    roots = [root for root in real_roots(top, formula.symbols[0]) if low < root < high]
    if len(roots) != 1:
        raise NumberError(f"{'several roots are' if roots else 'no root is'} within a last digit of {near}.")
    return roots[0]


def read_radicals(text: str) -> Scalar | Algebraic:
    """Return the value of an expression in which roots may stand.

    >>> print(read_radicals("1/(1 - √2/2)"), read_radicals("sqrt(3 + 2√2) - √2"))
    2 + √2 ≈ 3.414214 1
    """
    if not has_roots(text):
        return scalar(text)
    radicals = Radicals()
    try:
        if len(text) <= MAX_LENGTH and (named := _NAMED.fullmatch(text)):
            return _named_root(named["of"] or named["p"], named["near"] or named["x"]).simplest()
        value = radicals.value(scalar(radicals.named(text)))
        if radicals.is_left_in(value):
            raise NumberError("a root may stand among numbers, but not beside a symbol.")
    except (NumberError, LimitError) as error:
        cause = re.sub(r"^cannot read '.*?': ", "", error.message)
        raise type(error)(f"cannot read {quoted(text)}: {cause}") from None
    return value
