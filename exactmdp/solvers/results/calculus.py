"""`subs` and `diff` for one entry of a result, whether it is a fraction or a formula."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import shown
from exactmdp.arithmetic.in_n.formula import STEPS, FormulaInN
from exactmdp.arithmetic.scalars import Scalar, scalar, to_sympy
from exactmdp.arithmetic.symbols import OwnSymbols, canonical_name
from exactmdp.errors import NumberError, SolverError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.frozen import Foreign
from exactmdp.model.mdp import symbol_changes

if TYPE_CHECKING:
    from sympy import Expr


def values_by_name(values: object, value: object, named: Mapping[str, object]) -> dict[str, "Expr"]:
    """Read the arguments of a `subs`, which are those of `MDP.subs`. A value may also be irrational."""
    return {canonical_name(symbol): _expression(x) for symbol, x in symbol_changes(values, value, named).items()}


def _expression(number: object) -> "Expr":
    if isinstance(number, Algebraic):
        return number.as_sympy()
    try:
        return to_sympy(read_number(number))
    except NumberError:
        if getattr(number, "is_algebraic", False):  # such as sqrt(2)
            return number
        raise


def _exact(expression: "Expr") -> "Scalar | Expr":
    """Return a rational or a rational function as a `Scalar`, and anything else as it is."""
    import sympy

    if expression.has(sympy.nan, sympy.zoo):
        raise SolverError("a formula has no value there. Give the model these values, and solve that.")
    if expression.has(sympy.Piecewise, sympy.oo, -sympy.oo, sympy.RootSum):
        return expression
    with suppress(NumberError):
        return scalar(expression)
    if expression.is_number and not expression.has(sympy.CRootOf):  # its roots may cancel
        with suppress(NumberError):
            return scalar(expression := sympy.expand(sympy.radsimp(expression)))
    return expression


def _as_sympy(entry: Foreign, own: OwnSymbols) -> tuple["Expr", dict[str, "Expr"]]:
    expression = entry if hasattr(entry, "free_symbols") else shown(entry, own)
    expression = to_sympy(expression) if isinstance(expression, Fraction) else expression
    return expression, {canonical_name(symbol): symbol for symbol in expression.free_symbols}


def substituted_entry(entry: Foreign, values: Mapping[str, "Expr"], own: OwnSymbols) -> "Scalar | Expr":
    if isinstance(entry, FormulaInN) and (n := values.get(STEPS)) is not None and n.is_number:
        if not (n.is_Integer and n >= entry.valid_from):
            raise SolverError(f"a formula holds for every whole n from {entry.valid_from} on, and not for {quoted(n)}.")
        entry = scalar(entry.at(int(n)))
    expression, symbols = _as_sympy(entry, own)
    return _exact(expression.xreplace({symbol: values[name] for name, symbol in symbols.items() if name in values}))


def derivative_of(entry: Foreign, symbol: object, order: int, own: OwnSymbols) -> "Scalar | Expr":
    expression, symbols = _as_sympy(entry, own)
    if expression.is_infinite:
        raise SolverError("an infinite value has no derivative.")
    name = canonical_name(symbol)
    return _exact(expression.diff(symbols[name], order)) if name in symbols else Fraction(0)
