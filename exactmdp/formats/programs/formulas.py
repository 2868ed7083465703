"""The formulas in a model's rules, such as ``min(stock + order, 20)`` and ``1 if stock' == 0 else 0``.

Python's parser makes the tree, and this file gives a few kinds of node a meaning. Nothing is passed to `eval`.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import Generic, NamedTuple, TypeAlias, TypeGuard, TypeVar

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.reading.bounded import Bounded
from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.scalars import NumberLike, Scalar, field_element, scalar
from exactmdp.errors import ExactMDPError, FormatError, LimitError, quoted

MAX_LENGTH, MAX_DEPTH = 1000, 40
PRIME = "ʹ"  # a letter that looks like a prime, so that stock' is a name to the parser

Rational: TypeAlias = int | Fraction
Amount: TypeAlias = int | Scalar | str
"""A number, or a word such as the name of an action."""

Compute: TypeAlias = Callable[[Mapping[str, Amount]], Amount]
Computed = TypeVar("Computed", covariant=True)
_Operator: TypeAlias = Callable[[Amount, Amount], Amount]


class RuleFormula(NamedTuple, Generic[Computed]):
    """The names that a formula uses, and the function that gives its value from theirs."""

    names: frozenset[str]
    compute: Callable[[Mapping[str, Amount]], Computed]


def as_amount(given: NumberLike) -> int | Scalar:
    """Return a whole number as an `int`, with which it is quick to compute."""
    number = scalar(given)
    return int(number) if isinstance(number, Fraction) and number.denominator == 1 else number


def checked_number(value: Amount) -> int | Scalar:
    if isinstance(value, str):
        raise FormatError(f"{quoted(value)} is a word, and a number is needed.")
    return value


def checked_rational(value: Amount) -> Rational:
    if type(value) is int:
        return value
    if isinstance(number := checked_number(value), RationalFunction):
        raise FormatError(
            f"{quoted(number.symbols[0])} is not defined, and a symbol can only be a probability or a reward. "
            "If it is a number, give it under 'constants'."
        )
    return number


def _is_short(value: Amount) -> TypeGuard[Rational]:
    return (type(value) is int or type(value) is Fraction) and abs(value.numerator) + value.denominator < 2**256


def _arithmetic(method: str, quick: Callable[[Rational, Rational], Rational] | None = None) -> _Operator:
    def apply(left: Amount, right: Amount) -> Amount:
        if quick and type(left) is int and type(right) is int and abs(left) + abs(right) < 2**64:
            return quick(left, right)
        if quick and _is_short(left) and _is_short(right):
            result = quick(left, right)
            return result.numerator if result.denominator == 1 else result
        if method == "multiply" and type(left) is int and left == 1:  # as the first factor of a probability is
            return checked_number(right)
        operands = (field_element(scalar(checked_number(x))) for x in (left, right))
        return as_amount(getattr(Bounded(), method)(*operands))

    return apply


def _on_rationals(function: Callable[..., Amount]) -> Callable[..., Amount]:
    return lambda *values: function(*map(checked_rational, values))


def _equal(left: Amount, right: Amount) -> bool:
    if type(left) is type(right) and type(left) in (int, str):
        return left == right
    return checked_rational(left) == checked_rational(right)


add, multiply = _arithmetic("add", operator.add), _arithmetic("multiply", operator.mul)
_subtract = _arithmetic("subtract", operator.sub)
_OPERATORS: dict[type, _Operator] = {
    ast.Add: add,
    ast.Sub: _subtract,
    ast.Mult: multiply,
    ast.Div: _arithmetic("divide"),
    ast.Pow: _arithmetic("power"),
    ast.FloorDiv: _on_rationals(operator.floordiv),
    ast.Mod: _on_rationals(operator.mod),
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.Lt: _on_rationals(operator.lt),
    ast.LtE: _on_rationals(operator.le),
    ast.Gt: _on_rationals(operator.gt),
    ast.GtE: _on_rationals(operator.ge),
}
_FUNCTIONS = {function.__name__: _on_rationals(function) for function in (min, max, abs, math.floor, math.ceil)}


class _Reading:
    """Turns one tree into a function. `mean` is told of each mean(…), and returns a name to stand for it."""

    def __init__(self, text: str, mean: Callable[[RuleFormula[Amount]], str]) -> None:
        self.text, self.mean = text, mean
        self.names: set[str] = set()

    def read(self, node: ast.expr, depth: int) -> Compute:
        if depth > MAX_DEPTH:
            raise LimitError(f"a formula nests deeper than {MAX_DEPTH}, which is the limit.")

        def parts(*nodes: ast.expr) -> list[Compute]:
            return [self.read(part, depth + 1) for part in nodes]

        written = ast.get_source_segment(self.text, node) or ""
        match node:
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                number = as_amount(written)  # from its digits, and not from Python's float
                return lambda values: number
            case ast.Name(name):
                self.names.add(name)
                return operator.itemgetter(name)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                (x,), signed = parts(operand), _subtract if isinstance(sign, ast.USub) else add
                return lambda values: signed(0, x(values))
            case ast.UnaryOp(ast.Not(), operand):
                (x,) = parts(operand)
                return lambda values: int(not checked_rational(x(values)))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                (x, y), apply = parts(left, right), _OPERATORS[type(sign)]
                return lambda values: apply(x(values), y(values))
            case ast.Compare(left, [sign], [right]) if type(sign) in _OPERATORS:
                (x, y), holds = parts(left, right), _OPERATORS[type(sign)]
                return lambda values: 1 if holds(x(values), y(values)) else 0
            case ast.Compare(left, signs, others) if all(type(sign) in _OPERATORS for sign in signs):
                links = list(zip([_OPERATORS[type(x)] for x in signs], pairwise(parts(left, *others)), strict=True))
                return lambda values: int(all(holds(x(values), y(values)) for holds, (x, y) in links))
            case ast.BoolOp(word, operands):
                terms, joined = parts(*operands), all if isinstance(word, ast.And) else any
                return lambda values: int(joined(checked_rational(term(values)) for term in terms))
            case ast.IfExp(test, body, otherwise):
                condition, x, y = parts(test, body, otherwise)
                return lambda values: x(values) if checked_rational(condition(values)) else y(values)
            case ast.Call(ast.Name("mean"), [operand], []):
                inner = _Reading(self.text, self.mean)
                compute = inner.read(operand, depth + 1)
                return self.read(ast.Name(self.mean(RuleFormula(frozenset(inner.names), compute))), depth)
            case ast.Call(ast.Name(name), [_, *more] as operands, []) if name in _FUNCTIONS:
                if bool(more) == (name in ("min", "max")):
                    terms, function = parts(*operands), _FUNCTIONS[name]
                    return lambda values: function(*(term(values) for term in terms))
        known = f" The functions are {', '.join(_FUNCTIONS)} and mean." if isinstance(node, ast.Call) else ""
        raise FormatError(f"{quoted(written)} has no meaning in a formula.{known}")


def read_formula(text: str, place: str, mean: Callable[[RuleFormula[Amount]], str]) -> RuleFormula[Amount]:
    """Read a formula. Any error, now or when it is computed, has this `place`.

    >>> read_formula("min(x, 2) + 0.1 if x > 0 else 0", "here", str).compute({"x": 3})
    Fraction(21, 10)
    """
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a formula has more than {MAX_LENGTH:,} characters, which is the limit.", place)
    spelt = re.sub("['′’]", PRIME, " ".join(plain_signs(text).split())).replace("^", "**")
    spelt = re.sub(r"(?<![<>=!])=(?!=)", "==", spelt).replace("≤", "<=").replace("≥", ">=").replace("≠", "!=")
    spelt = re.sub(r"(?<![\w.])(\d[\d.]*) ?%(?! ?[\w(])", r"(\1/100)", spelt)
    reading = _Reading(spelt, mean)
    try:
        if "#" in spelt or re.search(r"(?<![\w.])[\d.]+(?![eE][-+]?\d)[^\W\d]", spelt):
            raise SyntaxError
        inner = reading.read(ast.parse(spelt, mode="eval").body, 0)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        mend = "Write * for each product, and close each bracket. Inside { }, a formula with a comma needs quotes."
        raise FormatError(f"cannot read the formula {quoted(text)}. {mend}", place) from None
    except ExactMDPError as error:
        raise error.at(place) from None

    def compute(values: Mapping[str, Amount]) -> Amount:
        try:
            return inner(values)
        except ZeroDivisionError:
            raise FormatError(f"{quoted(text)} divides by zero.", place) from None
        except ExactMDPError as error:
            raise error.at(place) from None

    return RuleFormula(frozenset(reading.names), compute)
