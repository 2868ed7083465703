"""Numerals as people type them: ``-0.810``, ``14.``, ``6.25e-02``."""

import re
from typing import NamedTuple

from flint import fmpq, fmpz

from exactmdp.errors import LimitError, quoted

MAX_DIGITS = 1_000_000  # in a numeral that is written out
MAX_POWER_DIGITS = 200_000  # in the value of an exponent or power

UNSIGNED = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMERAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)(\.[0-9]*)?(?:[eE]([-+]?)([0-9]+))?")
_SIGNS = str.maketrans(
    dict.fromkeys("−–‐‑﹣－", "-")
    | dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("÷⁄∕", "/")
    | dict.fromkeys("\u00a0\u2009\u202f", " ")
    | dict.fromkeys("\u200b\ufeff", "")
)


def plain_signs(text: str) -> str:
    """Replace typeset minus, times and division signs and spaces by their ASCII forms."""
    return (text if text.isascii() else text.translate(_SIGNS)).strip()


class Numeral(NamedTuple):
    """A written number. `unit` is the worth of its last digit, or None for a plain integer."""

    value: fmpq
    unit: fmpq | None


def read_numeral(text: str) -> Numeral | None:
    """Read a signed integer or decimal of any length; return None for any other text.

    >>> read_numeral("0.810"), read_numeral("-14")
    (Numeral(value=81/100, unit=1/1000), Numeral(value=-14, unit=None))
    """
    match = _NUMERAL.fullmatch(text)
    if not match:
        return None
    sign, whole, point, exponent_sign, exponent = match.groups("")
    if len(text) > MAX_DIGITS:
        raise LimitError(f"a number has more than {MAX_DIGITS:,} digits, which is the limit.")
    digits = fmpq(fmpz(whole + point[1:])) * (-1 if sign == "-" else 1)
    if not point and not exponent:
        return Numeral(digits, None)
    power = fmpz(exponent or 0)
    if power > MAX_POWER_DIGITS:
        raise LimitError(f"the exponent of {quoted(text)} is past the limit of {MAX_POWER_DIGITS:,}.")
    unit = fmpq(10) ** (int(-power if exponent_sign == "-" else power) - len(point[1:]))
    return Numeral(digits * unit, unit)
