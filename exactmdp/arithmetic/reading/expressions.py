"""The grammar of expressions such as ``1 - α``, ``2γ/(1-γ^2)`` and ``80%``. Nothing is passed to `eval`."""

import re
import unicodedata
from fractions import Fraction
from functools import cache

from flint import fmpq
from lark import Lark, Token, Transformer_NonRecursive, UnexpectedCharacters, UnexpectedInput, UnexpectedToken, v_args
from lark.exceptions import VisitError

from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.reading.bounded import Bounded, count_text, size_bounds
from exactmdp.arithmetic.reading.literals import MAX_DIGITS, UNSIGNED, read_numeral
from exactmdp.arithmetic.symbols import GREEK, canonical_name
from exactmdp.errors import LimitError, NumberError, quoted
from exactmdp.small_print import FULL_SIZE

MAX_NESTING = 100
MAX_OPERATORS = 20_000

_VULGAR = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"
_GRAMMAR = rf"""
?sum: term | sum "+" term -> add | sum "-" term -> subtract
?term: signed | term "*" signed -> multiply | term "/" divisor -> divide
?divisor: power | "-" divisor -> negate | "+" divisor | run -> ambiguous
?signed: power | run | "-" signed -> negate | "+" signed
?run: power factor -> multiply | run factor -> multiply
?power: factor | numeral | numeral raised -> power
?factor: atom | atom raised -> power
?raised: _POWER exponent | SUPERSCRIPT -> superscript
?exponent: power | "-" exponent -> negate | "+" exponent
?numeral: NUMBER -> number | NUMBER "%" -> percent | VULGAR -> vulgar | MIXED -> mixed
?atom: NAME -> symbol | "(" sum ")" | "[" sum "]" | "{{" sum "}}"
_POWER.2: "^" | "**"
SUPERSCRIPT: /⁻?[⁰¹²³⁴-⁹]+/
VULGAR.2: /[0-9]* ?[{_VULGAR}]/
MIXED.2: /(?<![\/^])(?<![\/^] )[0-9]+ +[0-9]+ ?\/ ?[0-9]+(?![\w.^(])/
NUMBER: /{UNSIGNED}/
NAME: /[{GREEK}](_[A-Za-z0-9]+|[0-9₀-₉]*)|\\?[A-Za-z][A-Za-z0-9_₀-₉]*/
%ignore /\s+/
"""
_FUNCTIONS = re.compile(r"√|\b(?:sqrt|exp|log|ln|sin|cos|tan|abs|max|min|sum|floor|ceil)\s*\(", re.IGNORECASE)
_NOT_NUMBERS = {"inf", "infinity", "infty", "oo", "nan", "none", "null", "true", "false"}


@v_args(inline=True)
class _Evaluation(Transformer_NonRecursive[Token, FieldElement]):
    """Computes a parsed expression, within the limits of size."""

    def __init__(self) -> None:
        super().__init__()
        self._steps = steps = Bounded()
        self.add, self.subtract, self.power = (v_args(inline=True)(f) for f in (steps.add, steps.subtract, steps.power))
        self.multiply, self.divide = (v_args(inline=True)(f) for f in (steps.multiply, steps.divide))

    def negate(self, value: FieldElement) -> FieldElement:
        return -value

    def ambiguous(self, _: FieldElement) -> FieldElement:
        raise NumberError("it is not clear where the divisor ends. Write 1/(2γ) or (1/2)γ, not 1/2γ")

    def number(self, digits: str) -> FieldElement:
        numeral = read_numeral(digits)
        assert numeral is not None
        self._steps.allow(*size_bounds(numeral.value))
        return numeral.value

    def percent(self, digits: str) -> FieldElement:
        return self.number(digits) / 100

    def vulgar(self, text: str) -> FieldElement:
        top, bottom = unicodedata.normalize("NFKC", text[-1]).split("⁄")
        return self.number(text[:-1].strip() or "0") + fmpq(int(top), int(bottom))

    def mixed(self, text: str) -> FieldElement:
        whole, top, bottom = map(self.number, re.findall("[0-9]+", text))
        if not 0 < top < bottom:  # type: ignore[operator]
            raise NumberError("it may be two numbers, or a mixed number. Write one fraction, or a sum with +")
        return whole + top / bottom

    def superscript(self, text: str) -> FieldElement:
        return self.number(text.translate(FULL_SIZE))

    def symbol(self, text: str) -> FieldElement:
        name = canonical_name(text)
        if name.lower() in _NOT_NUMBERS:
            raise NumberError(f"{name} is not a finite number")
        return RationalFunction.symbol(name)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="sum", parser="lalr", lexer="basic")


def _check_shape(text: str) -> None:
    if len(text) > 10 * MAX_DIGITS or len(re.findall(r"[^0-9\s.]", text)) > 5 * MAX_OPERATORS:
        raise LimitError("it is past the limit of length")
    if len(re.findall(r"[-+*/^(\[{]", text)) > MAX_OPERATORS:
        raise LimitError(f"it has more than {MAX_OPERATORS:,} operators")
    depth = 0
    for bracket in re.findall(r"[][(){}]", text):
        depth += 1 if bracket in "([{" else -1
        if depth > MAX_NESTING:
            raise LimitError(f"its brackets nest deeper than {MAX_NESTING}")
    if _FUNCTIONS.search(text):
        raise NumberError("only + - * / and whole powers are exact here, not functions or roots")
    if re.fullmatch(r"[-+]?0(x[0-9a-f]+|o[0-7]+|b[01]+)", text, re.IGNORECASE):
        raise NumberError("write it in decimal digits")
    if re.search(r"[0-9],[0-9]", text):
        raise NumberError("write a decimal point, and no separators between thousands")
    if re.search(r"(?<![A-Za-z0-9_])[A-Za-z]{2,}\s+[A-Za-z]{2,}", text) and not re.search("alpha|beta|gamma", text):
        raise NumberError("it looks like words. To multiply symbols, put * between them")


def _syntax_fault(error: UnexpectedInput, text: str) -> str:
    if isinstance(error, UnexpectedCharacters):
        return f"{quoted(error.char)} at position {(error.pos_in_stream or 0) + 1} has no meaning here"
    if isinstance(error, UnexpectedToken) and error.token.type != "$END":
        return f"{quoted(str(error.token))} is out of place at position {(error.token.start_pos or 0) + 1}"
    return "it ends too early: a number or a closing bracket is missing" if text else "it is empty"


def read_expression(text: str) -> Fraction | RationalFunction:
    """Compute the exact value of an expression that has been through `plain_signs`.

    >>> read_expression("2γ/(1-γ^2)").subs({"gamma": Fraction(1, 2)}), read_expression("80%")
    (Fraction(4, 3), Fraction(4, 5))
    """
    try:
        _check_shape(text)
        try:
            value = _Evaluation().transform(_parser().parse(text))
            count_text(value)
        except UnexpectedInput as error:
            raise NumberError(_syntax_fault(error, text)) from None
        except VisitError as error:
            raise error.orig_exc from None
    except ZeroDivisionError:
        raise NumberError(f"cannot read {quoted(text)}: it divides by zero.") from None
    except (NumberError, LimitError) as error:
        raise type(error)(f"cannot read {quoted(text)}: {error.message.rstrip('.')}.") from None
    return value.simplest() if isinstance(value, RationalFunction) else to_fraction(value)
