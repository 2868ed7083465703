"""Closed forms of (I - zM)⁻¹c by the Cayley-Hamilton theorem, with no division until the end.

The denominator is det(I - zM) = Σ dₖzᵏ, and the numerators are Σ uₖzᵏ with u₀ = c and uₖ = M·uₖ₋₁ + dₖ·c.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from math import gcd, lcm, prod

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from exactmdp.arithmetic.functions import FieldElement, RationalFunction, RingElement, polynomial_at
from exactmdp.arithmetic.linear.domain_matrix import Matrix, characteristic, whole_characteristic
from exactmdp.arithmetic.linear.length import check_closed_forms
from exactmdp.arithmetic.vector import Vector, over_one_denominator
from exactmdp.progress import announce


def _numerator_terms(
    rows: Matrix, right: Sequence[RingElement], denominator: Sequence[RingElement]
) -> Iterator[Sequence[RingElement]]:
    # A product costs as much as a sum, and many entries are 1.
    lines = [[(column, None if entry == 1 else entry) for column, entry in row.items()] for row in rows]
    term = list(right)
    yield term
    for k in range(1, len(rows)):
        before, term, d = term, [], denominator[k] if k < len(denominator) else 0
        for line, c in zip(lines, right, strict=True):
            total = d * c
            for column, entry in line:
                total += before[column] if entry is None else entry * before[column]
            term.append(total)
        if k >= len(denominator) and not any(term):
            return
        yield term


def power_series(
    rows: Sequence[Mapping[int, int]],
    scales: Sequence[int],
    right: Sequence[int | fmpq],
    blocks: Iterable[Sequence[int]],
) -> tuple[Vector, int]:
    """Solve scale·x = right + γ·rows·x, for integer rows and a rational right side, in dense polynomials of z = γ/c.

    The second result is c, which clears the matrix's denominators.
    The matrix must be block triangular with the diagonal `blocks`, which are then all that the determinant needs.
    """
    blocks = list(blocks)
    check_closed_forms([scales[i] for i in max(blocks, key=len, default=())])
    common = lcm(*(scale // gcd(scale, *row.values()) for row, scale in zip(rows, scales, strict=True)))
    matrix = [{j: fmpz(w * common // scale) for j, w in row.items()} for row, scale in zip(rows, scales, strict=True)]
    constants, unit = over_one_denominator([fmpq(1, scale) * c for c, scale in zip(right, scales, strict=True)])
    announce(f"finding closed forms for {len(rows):,} states")
    denominator = prod((_block_determinant(matrix, block) for block in blocks), start=fmpz_poly(1))
    terms = _numerator_terms(matrix, list(map(fmpz, constants)), denominator.coeffs())
    return Vector([fmpz_poly(list(column)) for column in zip(*terms, strict=True)], denominator * unit), common


def in_discount(series: Vector, common: int) -> Vector:
    """Write what `power_series` found in γ itself."""
    polynomials = [*series.numerators, series.denominator]
    stretch, power = fmpq_poly([0, fmpq(1, common)]), fmpz(common) ** max(p.degree() for p in polynomials)
    *tops, bottom = ((fmpq_poly(polynomial)(stretch) * power).numer() for polynomial in polynomials)
    content = reduce(fmpz.gcd, (top.content() for top in tops), bottom.content())
    return Vector([top / content for top in tops], bottom / content)


def _block_determinant(matrix: Sequence[Mapping[int, fmpz]], block: Sequence[int]) -> fmpz_poly:
    if len(block) == 1:
        return fmpz_poly([1, -matrix[block[0]].get(block[0], 0)])
    place = {i: k for k, i in enumerate(block)}
    return fmpz_poly(whole_characteristic([{place[j]: w for j, w in matrix[i].items() if j in place} for i in block]))


def _common_denominator(numbers: Iterable[RingElement]) -> FieldElement:
    """Return the least integer polynomial whose product with each number is one too."""
    common: FieldElement = fmpq(1)
    for number in numbers:
        rest = number * common
        common *= RationalFunction.polynomial(rest.bottom) if isinstance(rest, RationalFunction) else rest.denominator
    return common


def _cleared(rows: Matrix, scales: Sequence[int]) -> tuple[Matrix, FieldElement]:
    """Return rows/scales times the least factor that makes it a matrix of integer polynomials, and that factor."""
    matrix = [{j: w * fmpq(1, scale) for j, w in row.items()} for row, scale in zip(rows, scales, strict=True)]
    common = _common_denominator(w for row in matrix for w in row.values())
    return [{j: w * common for j, w in row.items()} for row in matrix], common


def determinant(rows: Matrix, scales: Sequence[int], discount: int | FieldElement) -> FieldElement:
    """Return det(I - discount·rows/scales)."""
    matrix, common = _cleared(rows, scales)
    return polynomial_at(characteristic(matrix), discount / common)


def resolvent(
    rows: Matrix, scales: Sequence[int], right: Sequence[RingElement], discount: int | FieldElement
) -> list[FieldElement]:
    """Solve scale·x = right + discount·rows·x, with symbols anywhere."""
    matrix, common = _cleared(rows, scales)
    constants = [c * fmpq(1, scale) for c, scale in zip(right, scales, strict=True)]
    unit, coefficients, z = _common_denominator(constants), characteristic(matrix), discount / common
    terms = _numerator_terms(matrix, [c * unit for c in constants], coefficients)
    bottom = polynomial_at(coefficients, z) * unit
    return [polynomial_at(column, z) / bottom for column in zip(*terms, strict=True)]
