"""Inequalities between formulas in several symbols, such as ``r_search > r_wait``."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from exactmdp.arithmetic.notation import TEXT, Notation, Written
from exactmdp.arithmetic.printing import written
from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, scalar, symbols_of, to_sympy
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols
from exactmdp.arithmetic.sympy_types import SympyCondition
from exactmdp.errors import LimitError, NumberError, quoted

Against0: TypeAlias = Literal["> 0", "≥ 0", "= 0", "≠ 0"]
SignConstraint: TypeAlias = tuple[Scalar | FieldElement | int, Against0]

SIGNS: dict[Against0, tuple[int, ...]] = {"> 0": (1,), "≥ 0": (0, 1), "= 0": (0,), "≠ 0": (-1, 1)}

MAX_RELATIONS = 200
_SPELLINGS = {"<=": "≤", "=<": "≤", "⩽": "≤", ">=": "≥", "⩾": "≥", "!=": "≠", "/=": "≠", "==": "="}
_SIGN = re.compile(f"({'|'.join(_SPELLINGS)}|[<>≤≥≠=])")
_AGAINST_0: dict[str, Against0] = {">": "> 0", "<": "> 0", "≥": "≥ 0", "≤": "≥ 0", "=": "= 0", "≠": "≠ 0"}
_SYMPY = {">": ">", "<": "<", "≥": ">=", "≤": "<=", "=": "==", "≠": "!="}


class Relation(NamedTuple):
    """`sign` is one of < ≤ > ≥ = ≠."""

    left: Scalar
    sign: str
    right: Scalar

    @property
    def constraint(self) -> SignConstraint:
        difference = field_element(self.left) - field_element(self.right)
        return scalar(-difference if self.sign in "<≤" else difference), _AGAINST_0[self.sign]

    @property
    def symbols(self) -> set[str]:
        return {*symbols_of(self.left), *symbols_of(self.right)}

    @property
    def truth(self) -> bool | None:
        """Whether it holds, or None if that depends on a symbol."""
        return truth_of(self.constraint)

    def as_condition(self, own: OwnSymbols = NO_SYMBOLS) -> SympyCondition:
        import sympy

        return cast(SympyCondition, sympy.Rel(to_sympy(self.left, own), to_sympy(self.right, own), _SYMPY[self.sign]))

    def written(self, notation: Notation[Written]) -> Written:
        return notation.joined(written(self.left, notation), f" {self.sign} ", written(self.right, notation))

    def __str__(self) -> str:
        return self.written(TEXT)


def truth_of(constraint: SignConstraint) -> bool | None:
    """Tell whether a constraint holds; return None if that depends on a symbol."""
    number, against = scalar(constraint[0]), constraint[1]
    return (number > 0) - (number < 0) in SIGNS[against] if isinstance(number, Fraction) else None


@dataclass(frozen=True)
class AllOf:
    """The condition that several relations hold."""

    relations: tuple[Relation, ...]

    def as_condition(self, own: OwnSymbols = NO_SYMBOLS) -> SympyCondition:
        import sympy

        return cast(SympyCondition, sympy.And(*(relation.as_condition(own) for relation in self.relations)))

    def written(self, notation: Notation[Written]) -> Written:
        parts = [part for relation in self.relations for part in (notation.words(" and "), relation.written(notation))]
        return notation.joined(*parts[1:]) if parts else notation.words("always")

    def __str__(self) -> str:
        return self.written(TEXT)


def _from_text(text: str) -> list[Relation]:
    relations: list[Relation] = []
    for chain in filter(str.strip, re.split(r"[;\n]|,(?![0-9])|,? and |&&?", plain_signs(text), flags=re.IGNORECASE)):
        parts = _SIGN.split(chain)
        if len(parts) < 3 or not all(map(str.strip, parts)) or re.search(r"(?i)\bor\b", chain):
            raise NumberError(
                f"cannot read {quoted(chain.strip())}. Write inequalities that all hold, such as 'a > b'."
            )
        if len(relations) + len(parts) // 2 > MAX_RELATIONS:
            raise LimitError(f"there are more than {MAX_RELATIONS} inequalities, which is the limit.")
        sides = [scalar(side) for side in parts[::2]]
        relations += map(Relation, sides, [_SPELLINGS.get(sign, sign) for sign in parts[1::2]], sides[1:])
    return relations


def read_relations(given: Any) -> tuple[Relation, ...]:
    """Read text, a sympy relation, or a list of them.

    >>> print(AllOf(read_relations("0 <= r_wait < r_search, α ≠ 1")))
    0 ≤ r_wait and r_wait < r_search and α ≠ 1
    """
    if isinstance(given, Relation):
        return (given,)
    if isinstance(given, str):
        return tuple(_from_text(given))
    if getattr(given, "is_Relational", False):
        return (Relation(scalar(given.lhs), _SPELLINGS.get(given.rel_op, given.rel_op), scalar(given.rhs)),)
    parts = given.args if type(given).__name__ == "And" else given
    if not isinstance(parts, Iterable) or isinstance(parts, bytes):
        raise NumberError(f"expected inequalities, such as 'a > b', but found {quoted(given)}.")
    return tuple(relation for part in parts for relation in read_relations(part))
