"""The bridge to sympy's `DomainMatrix`, which runs on FLINT for integers and rationals."""

from collections.abc import Callable, Mapping, Sequence
from operator import mul

from flint import fmpq
from sympy import QQ, ZZ, Symbol
from sympy.polys.domains.domain import Domain
from sympy.polys.matrices import DomainMatrix

from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import FieldElement, RationalFunction, RingElement
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.vector import Vector, over_one_denominator

Matrix = Sequence[Mapping[int, RingElement]]


def _matrix(rows: Matrix, width: int, domain: Domain, convert: Callable[[RingElement], object]) -> DomainMatrix:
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
    return over_one_denominator(_solve(rows, DomainMatrix([[QQ.dtype(x)] for x in right], (len(rows), 1), QQ)))


def solve_dense_formulas(rows: Matrix, right: Sequence[FieldElement]) -> list[FieldElement]:
    """Solve a nonsingular integer system whose right side has symbols.

    The solution is linear in the right side, which has few distinct entries, so sympy solves for the share of each.
    """
    column = {entry: k for k, entry in enumerate(dict.fromkeys(right))}
    width = len(column)
    shares = _solve(rows, _matrix([{column[entry]: 1} for entry in right], width, QQ, QQ.dtype))
    return [sum(map(mul, shares[start : start + width], column), fmpq()) for start in range(0, len(shares), width)]


def _solve(rows: Matrix, right: DomainMatrix) -> list[fmpq]:
    """Return the entries of the solution, row after row."""
    solution = _matrix(rows, len(rows), QQ, QQ.dtype).lu_solve(right).to_list_flat()
    return [x if type(x) is fmpq else fmpq(int(x.numerator), int(x.denominator)) for x in solution]


def characteristic(rows: Matrix) -> list[RingElement]:
    """Return the coefficients of det(I - zM), from z⁰ up, for a matrix M of integers or integer polynomials.

    >>> characteristic([{1: 2}, {0: 3}])
    [1, 0, -6]
    """
    names = sorted({name for row in rows for entry in row.values() for name in symbols_of(entry)})
    if not names:
        return list(whole_characteristic(rows))
    domain = ZZ[tuple(map(Symbol, names))]

    def convert(entry: RingElement) -> object:
        terms = terms_of(entry.top) if isinstance(entry, RationalFunction) else [(int(entry), ())]
        return domain.ring({tuple(dict(powers).get(name, 0) for name in names): c for c, powers in terms})

    coefficients = _matrix(rows, len(rows), domain, convert).charpoly()
    return [RationalFunction.from_terms(names, {powers: int(c) for powers, c in p.items()}) for p in coefficients]


def whole_characteristic(rows: Matrix) -> list[int]:
    """Do what `characteristic` does, for a matrix without symbols."""
    return [int(c) for c in _matrix(rows, len(rows), ZZ, lambda x: ZZ(_whole(x))).to_dfm_or_ddm().charpoly()]


def _whole(entry: RingElement) -> int:
    return int(entry.top.leading_coefficient() if isinstance(entry, RationalFunction) else entry)
