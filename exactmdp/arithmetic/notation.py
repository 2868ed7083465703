"""The structure of a written formula, and the notations that spell it: as people write, and as programs do."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from exactmdp.arithmetic.rational import Rounding, integer_text
from exactmdp.arithmetic.symbols import shown_name


class Monomial(NamedTuple):
    """An integer times powers of symbols, which are given by name."""

    constant: int
    factors: tuple[tuple[str, int], ...]


class SquareRoot(NamedTuple):
    """The root of an integer. That of -1 is i."""

    radicand: int


class ToTheN(NamedTuple):
    """A power whose exponent is n + `shift`."""

    base: "Formula"
    shift: int = 0


class OverRoots(NamedTuple):
    """The sum of a `term` over all complex roots of a `polynomial` in the `variable`."""

    variable: str
    polynomial: "Formula"
    term: "Formula"


class Sum(NamedTuple):
    terms: tuple["Summand", ...]


Base: TypeAlias = str | SquareRoot | Sum | ToTheN | OverRoots
Power: TypeAlias = tuple[Base, int]
"""A symbol's name, a root, a sum in brackets or a part of a formula in n, and its exponent."""


class Product(NamedTuple):
    """An integer times powers."""

    constant: int
    factors: tuple[Power, ...] = ()

    def unbracketed(self) -> "Sum | Product":
        """Return the sum itself if the product is nothing but a sum in brackets."""
        match self:
            case Product(1, [(Sum() as only, 1)]):
                return only
        return self


class Quotient(NamedTuple):
    """A fraction whose `bottom` has a positive constant. A `bottom` of 1 is not written."""

    top: Product
    bottom: Product


Summand: TypeAlias = Monomial | Product | Quotient
Formula: TypeAlias = Summand | Sum
Written = TypeVar("Written")


def negated(term: Summand) -> Summand:
    if isinstance(term, Quotient):
        return Quotient(Product(-term.top.constant, term.top.factors), term.bottom)
    return term._replace(constant=-term.constant)


class Notation(ABC, Generic[Written]):
    """Writes formulas as people do. A subclass says what is produced, and may spell some parts otherwise."""

    omitted_coefficient = 1

    @abstractmethod
    def joined(self, *parts: str | Written) -> Written:
        """Put parts in a row. A `str` holds signs and digits."""

    def words(self, text: str) -> Written:
        return self.joined(text)

    def integer(self, size: int) -> Written:
        return self.joined(integer_text(size))

    def rational(self, top: int, bottom: int) -> Written:
        return self.write(Quotient(Product(top), Product(bottom)))

    def decimal(self, rounding: Rounding) -> Written:
        return self.joined(str(rounding))

    def symbol(self, name: str) -> Written:
        return self.joined(shown_name(name))

    def square_root(self, radicand: int) -> Written:
        return self.joined(f"√{radicand}")

    def raised(self, base: Written, exponent: int) -> Written:
        return self.joined(base, f"^{exponent}")

    def raised_to(self, base: Written, exponent: str) -> Written:
        """Write a power whose exponent is ``n`` or such as ``n + 1``."""
        return self.joined(base, f"^{exponent}" if len(exponent) == 1 else f"^({exponent})")

    def imaginary_unit(self) -> Written:
        return self.joined("i")

    def over_roots(self, variable: Written, polynomial: Written, term: Written) -> Written:
        return self.joined("Σ[", polynomial, " = 0](", term, ")")

    def times(self, product: Monomial | Product, position: int) -> str:
        """Return the sign before the factor at a position: none where that reads back as meant, and else a dot."""
        base = product.factors[position][0]
        name = shown_name(base) if isinstance(base, str) else ""
        if position == 0:  # after the constant, where 2e would begin 2e3
            return "·" if name.startswith(("e", "E")) or isinstance(base, ToTheN | OverRoots) else ""
        last, exponent = product.factors[position - 1]
        last_name = shown_name(last) if isinstance(last, str) else ""
        if isinstance(base, Sum):  # (1 - γ)(1 + γ) and γ(1 - γ)
            has_dot = abs(product.constant) != 1 and self.times(product, 0)
            is_clear = isinstance(last, Sum) or (position == len(last_name) == 1 and not has_dot)
        else:  # Greek letters, as in αγ
            is_clear = last_name[-1:].isalpha() and not last_name[-1].isascii() and not name[:1].isascii()
        return "" if is_clear and exponent == 1 else "·"

    def multiplied(self, product: Monomial | Product, parts: list[str | Written]) -> Written:
        """Join the sign, the constant and the factors of a product."""
        return self.joined(*parts)

    def added(self, terms: list[Written]) -> Written:
        """Join the terms of a sum, each of which has its sign."""
        return self.joined(*terms)

    def divided(self, quotient: Quotient, top: Written, bottom: Written) -> Written:
        """Write a quotient whose two parts are written already."""
        return self.joined(top, "/", bottom)

    def write(self, formula: Formula) -> Written:
        """Write a formula.

        >>> formula = Quotient(Product(2, (("gamma", 2),)), Product(3, (("p", 1),)))
        >>> TEXT.write(formula), PYTHON.write(formula)
        ('2γ^2/(3p)', '2*gamma**2/(3*p)')
        """
        if isinstance(formula, Sum):
            first, *later = formula.terms
            return self.added([self.write(first), *map(self._later_term, later)])
        if not isinstance(formula, Quotient):
            return self._product(formula, "", "-")
        top, bottom = formula
        if bottom == Product(1):
            return self.write(top.unbracketed())
        below = self.write(bottom)
        if len(bottom.factors) > (1 if bottom.constant == 1 else 0):
            below = self.joined("(", below, ")")
        return self.divided(formula, self.write(top), below)

    def _later_term(self, term: Summand) -> Written:
        if not isinstance(term, Quotient):
            return self._product(term, " + ", " - ")
        if term.bottom == Product(1):
            return self._product(term.top, " + ", " - ")
        is_negative = term.top.constant < 0
        return self.joined(" - " if is_negative else " + ", self.write(negated(term) if is_negative else term))

    def _product(self, product: Monomial | Product, plus: str, minus: str) -> Written:
        size, factors = abs(product.constant), product.factors
        parts: list[str | Written] = []
        if size != self.omitted_coefficient or not factors:
            parts.append(self.integer(size))
        for position, (base, exponent) in enumerate(factors):
            if parts:
                parts.append(self.times(product, position))
            parts.append(self._base(base) if exponent == 1 else self.raised(self._base(base), exponent))
        return self.multiplied(product, [minus if product.constant < 0 else plus, *parts])

    def _base(self, base: Base) -> Written:
        if isinstance(base, str):
            return self.symbol(base)
        if isinstance(base, SquareRoot):
            return self.imaginary_unit() if base.radicand == -1 else self.square_root(base.radicand)
        if isinstance(base, OverRoots):
            return self.over_roots(self.symbol(base.variable), self.write(base.polynomial), self.write(base.term))
        if isinstance(base, ToTheN):
            inner, text = self.write(base.base), TEXT.write(base.base)
            is_bare = text.isdigit() or len(text) == 1
            exponent = f"n {'+' if base.shift > 0 else '-'} {abs(base.shift)}" if base.shift else "n"
            return self.raised_to(inner if is_bare else self.bracketed(inner), exponent)
        return self.bracketed(self.write(base))

    def bracketed(self, inner: Written) -> Written:
        return self.joined("(", inner, ")")


class Text(Notation[str]):
    """Plain text, which reads back as the same number."""

    def joined(self, *parts: str) -> str:
        return "".join(parts)


class ForPrograms(Text):
    """ASCII with every multiplication sign. `power` is the sign before an exponent."""

    def __init__(self, power: str) -> None:
        self.power = power

    def symbol(self, name: str) -> str:
        return name

    def square_root(self, radicand: int) -> str:
        return f"sqrt({radicand})"

    def raised(self, base: str, exponent: int) -> str:
        return f"{base}{self.power}{exponent}"

    def raised_to(self, base: str, exponent: str) -> str:
        return f"{base}{self.power}{exponent if len(exponent) == 1 else f'({exponent})'}"

    def imaginary_unit(self) -> str:
        return "I"

    def over_roots(self, variable: str, polynomial: str, term: str) -> str:
        return f"RootSum({polynomial}, Lambda({variable}, {term}), {variable})"

    def times(self, product: Monomial | Product, position: int) -> str:
        return "*"


TEXT = Text()
PYTHON = ForPrograms("**")
