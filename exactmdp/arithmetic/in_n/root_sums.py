"""Sums over the roots of a polynomial, as sympy expressions. Importing this file loads sympy."""

from collections.abc import Sequence

from sympy import Add, Dummy, Expr, Lambda, Poly, RootSum
from sympy.printing.latex import LatexPrinter

from exactmdp.arithmetic.in_n.polynomials import Roots, polynomial
from exactmdp.arithmetic.scalars import field_element, own_symbols_of, scalar, to_sympy
from exactmdp.errors import NumberError

_ROOT = Dummy("mu")


class PowerSum(RootSum):  # type: ignore[misc]
    """A `RootSum` of c(μ)·μⁿ that is worked out as soon as n is a whole number. sympy's own way takes minutes."""

    def __new__(cls, modulus: Expr, function: Lambda, variable: Dummy | None = None, **options: bool) -> Expr:
        (root,), body = function.variables, function.expr
        if body.is_polynomial(root):
            try:
                return _worked_out(Poly(modulus, variable or root), body, root)
            except NumberError:  # a symbol has been given an irrational value
                pass
        return super().__new__(cls, modulus, function, variable, **options)

    def _latex(self, printer: LatexPrinter) -> str:
        (root,), body = self.fun.variables, self.fun.expr
        return rf"\sum_{{{printer.doprint(self.poly.as_expr(root))} = 0}} {printer.doprint(body)}"


def _worked_out(modulus: Poly, body: Expr, root: Dummy) -> Expr:
    roots = Roots(polynomial([field_element(scalar(c / modulus.LC())) for c in modulus.all_coeffs()[::-1]]))
    total = field_element(0)
    for part in Add.make_args(body):
        powers = part.as_powers_dict()
        rest = Poly(part / root ** powers[root], root).all_coeffs()[::-1]
        coefficient = polynomial([field_element(scalar(c)) for c in rest])
        total += roots.total(roots.times(coefficient, roots.power(int(powers[root]))))
    return to_sympy(scalar(total), own_symbols_of(total))


def root_sum(modulus: Sequence[Expr], coefficients: Sequence[Expr], n: Expr) -> Expr:
    """Return the sum of c(μ)·μⁿ over the roots μ of a polynomial. Both are given by coefficients, from μ⁰ up."""
    polynomials = (Add(*(c * _ROOT**k for k, c in enumerate(each))) for each in (modulus, coefficients))
    return PowerSum.new(Poly(next(polynomials), _ROOT), Lambda(_ROOT, next(polynomials) * _ROOT**n))
