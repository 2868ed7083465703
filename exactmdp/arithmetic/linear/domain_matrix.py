"""The bridge to sympy's `DomainMatrix`, which runs on FLINT for integers and rationals."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from flint import fmpq
from sympy import QQ, ZZ, Symbol
from sympy.polys.matrices import DomainMatrix

from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.vector import Vector, over_one_denominator

Matrix = Sequence[Mapping[int, Any]]


def _matrix(rows: Matrix, width: int, domain: Any, convert: Any) -> Any:
    dense = [[domain.zero] * width for _ in rows]
    for line, row in zip(dense, rows, strict=True):
        for column, entry in row.items():
            line[column] = convert(entry)
    return DomainMatrix(dense, (len(rows), width), domain)


def solve_dense(rows: Matrix, right: Sequence[int]) -> Vector:
    """Solve a nonsingular integer system.

    >>> solve_dense([{0: 2, 1: -1}, {0: -1, 1: 2}], [1, 0])
    Vector(numerators=[2, 1], denominator=3)
    """
    column = _matrix([{0: entry} for entry in right], 1, QQ, QQ.dtype)
    solution = _matrix(rows, len(rows), QQ, QQ.dtype).lu_solve(column).to_list_flat()
    return over_one_denominator(
        [x if type(x) is fmpq else fmpq(int(x.numerator), int(x.denominator)) for x in solution]
    )


def characteristic(rows: Matrix) -> list[Any]:
    """Return the coefficients of det(I - zM), from z⁰ up, for a matrix M of integers or integer polynomials.

    >>> characteristic([{1: 2}, {0: 3}])
    [1, 0, -6]
    """
    names = sorted(reduce(set.union, (set(symbols_of(entry)) for row in rows for entry in row.values()), set[str]()))
    if not names:
        return [int(c) for c in _matrix(rows, len(rows), ZZ, lambda x: ZZ(_whole(x))).to_dfm_or_ddm().charpoly()]
    domain = ZZ[tuple(map(Symbol, names))]

    def convert(entry: Any) -> Any:
        terms = terms_of(entry.top) if isinstance(entry, RationalFunction) else [(int(entry), ())]
        return domain.ring({tuple(dict(powers).get(name, 0) for name in names): c for c, powers in terms})

    coefficients = _matrix(rows, len(rows), domain, convert).charpoly()
    return [RationalFunction.from_terms(names, {powers: int(c) for powers, c in p.items()}) for p in coefficients]


def _whole(entry: Any) -> int:
    return int(entry.top.leading_coefficient() if isinstance(entry, RationalFunction) else entry)
