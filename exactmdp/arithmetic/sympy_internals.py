"""Every use of sympy's private names. pyproject.toml bounds sympy's version for the sake of this file.

Each function spares work that the public constructor would repeat. The tests check that the results are equal.
"""

from collections.abc import Sequence
from functools import cmp_to_key
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sympy import Expr, Float, Poly, Set


def ordered_product(factors: Sequence["Expr"]) -> "Expr":
    """Multiply factors that are in sympy's order, and of which no two combine. `Mul` takes ten times as long."""
    from sympy import Mul

    return Mul._from_args(tuple(factors), True)


def sum_of_unlike(terms: Sequence["Expr"]) -> "Expr":
    """Add terms of which no two combine, and none is 0 or a sum. `Add` takes ten times as long."""
    from sympy import Add, Basic

    others = sorted((term for term in terms if not term.is_Rational), key=cmp_to_key(Basic.compare))
    return Add._from_args((*(term for term in terms if term.is_Rational), *others), True)


def root_of_irreducible(polynomial: "Poly", index: int) -> "Expr":
    """Return a real root, counted from the least. `CRootOf` would factor the polynomial and isolate its roots."""
    from sympy import CRootOf

    return CRootOf._new(polynomial, index)


def ordered_interval(low: "Expr", high: "Expr", low_closed: bool, high_closed: bool) -> "Set":
    """Return the interval between ends that are in order. `Interval` fails to compare roots that are very close."""
    from sympy import Basic, Interval, S

    return Basic.__new__(Interval, low, high, S(not low_closed), S(not high_closed))


def disjoint_union(sets: Sequence["Set"]) -> "Set":
    """Return the union of sets that do not touch. `Union` would compare their ends."""
    from sympy import Basic, Union

    return Basic.__new__(Union, *sets) if len(sets) > 1 else sets[0]


def precision_bits(number: "Float") -> int:
    """Return how many bits a sympy `Float` holds."""
    return int(number._prec)
