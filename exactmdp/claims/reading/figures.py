"""A number as someone wrote it, with the worth of its last digit: ``0.810``, ``0.8 ± 0.02``, ``2 + √2``."""

import re
from typing import NamedTuple

from flint import fmpq, fmpz

from exactmdp.arithmetic.infinity import INFINITY
from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.arithmetic.reading.radicals import read_radicals
from exactmdp.arithmetic.values import Value, difference_sign, to_value
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.files.sheets import with_decimal_point
from exactmdp.small_print import FULL_SIZE

_INFINITY = re.compile(r"([-+]?)\s*(?:∞|\\?inf(?:inity|ty)?|oo)", re.IGNORECASE)


class Figure(NamedTuple):
    """A written value. `unit` is the worth of its last digit, or None if it claims to be exact."""

    text: str
    value: Value
    unit: fmpq | None = None
    margin: fmpq | None = None  # written as ± margin
    cut: bool = False  # written with an ellipsis, so its digits may be the first ones instead of the nearest


def within(centre: fmpq, exact: Value, radius: fmpq) -> bool:
    if isinstance(exact, fmpq):
        return bool(abs(centre - exact) <= radius)
    return difference_sign(centre - radius, exact) <= 0 <= difference_sign(centre + radius, exact)


def read_figure(text: str, approximate: bool = False) -> Figure:
    """Read a number or a formula. An integer or a fraction is exact unless it is `approximate`, or starts with ~.

    >>> [read_figure(text).unit for text in ("0.810", "-14.", "6.25e-02", "81.2%", "14", "~14", "~2/3")]
    [1/1000, 1, 1/10000, 1/1000, None, 1, 1/3]
    """
    if numeral := read_numeral(text):
        unit = numeral.unit or (fmpq(1) if approximate else None)
        # 0e9 would be a rounding of nearly anything.
        return Figure(text, numeral.value, min(unit, fmpq(1)) if unit and not numeral.value else unit)
    bare = text.lstrip("~≈ ")
    approximate = approximate or bare != text
    if typed := re.fullmatch(r"([-+]?[0-9.,]+%?) ?\+-( ?)([0-9.,]+%?)", bare):
        if not typed[2]:
            raise ClaimError(f"in {quoted(bare)}, +- may be a margin or a difference. Write ± or - instead.")
        return _with_margin(text, [typed[1], typed[3]])
    if len(parts := re.split(r"±|\+/-", bare)) > 1:
        return _with_margin(text, [part.strip() for part in parts])
    if endless := _INFINITY.fullmatch(bare):
        return Figure(text, -INFINITY if endless[1] == "-" else INFINITY)
    if re.fullmatch(r"[-+]?[0-9]*[.,][0-9]*\([0-9]+\)", bare):
        raise ClaimError(f"in {quoted(bare)}, the brackets may mark a period or a product. Write a fraction.")
    if re.fullmatch(r"[-+]?[0-9][0-9.,/]* ?[([] ?[0-9.]+ ?[])]", bare):
        raise ClaimError(f"in {quoted(bare)}, the brackets may hold a factor or a remark. Write *, or leave them out.")
    if re.fullmatch(r"[-+]?[0-9]+ ?[({][0-9]+ ?/ ?[0-9]+[)}]", bare):
        raise ClaimError(f"{quoted(bare)} may be a product or a mixed number. Write * or + before the bracket.")
    digits = bare.removesuffix("...").removesuffix("…").strip()
    cut, digits = digits != bare, re.sub(r"^([-+]?) ?\( ?([-+]?[0-9.]+) ?\)$", r"\1\2", digits)
    digits = re.sub(r"(?<=10)⁻?[⁰¹²³⁴-⁹]+$", lambda power: "^" + power[0].translate(FULL_SIZE), digits)
    plain = re.sub(r"^([-+]) +", r"\1", re.sub(r"(?<=[\d.]) ?[*x] ?10\^[{(]?([-+]?\d+)[})]?$", r"e\1", digits))
    plain = with_decimal_point(plain)
    if read_numeral(plain):
        return read_figure(plain, approximate or cut)._replace(text=text, cut=cut)
    if plain.endswith("%") and (numeral := read_numeral(plain[:-1].strip())):
        return Figure(text, numeral.value / 100, (numeral.unit or fmpq(1)) / 100)
    value = to_value(read_radicals(with_decimal_point(bare)))
    if not approximate:
        return Figure(text, value)
    if not (fraction := re.fullmatch(r"[-+]?[0-9]+ ?/ ?([0-9]+)", bare)):
        raise ClaimError(f"≈ needs an integer, a decimal or a fraction, and {quoted(bare)} is none. Write = instead.")
    return Figure(text, value, fmpq(1, fmpz(fraction[1])))


def _with_margin(text: str, parts: list[str]) -> Figure:
    """Read ``0.8 ± 0.02``. A percentage after a plain number is a share of it."""
    centre, margin = (read_figure(part) for part in parts[:2])
    if len(parts) > 2 or not (isinstance(centre.value, fmpq) and isinstance(margin.value, fmpq) and margin.value >= 0):
        raise ClaimError(f"in {quoted(text)}, ± must stand between two numbers.")
    is_share = parts[1].endswith("%") and not parts[0].endswith("%")
    return centre._replace(text=text, margin=margin.value * (abs(centre.value) if is_share else 1))
