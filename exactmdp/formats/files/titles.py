"""How a title may state a setting. Tables of transitions, claims files and answer sheets all look for these words."""

import re
from collections.abc import Iterable

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import ExactMDPError

_COUNT = r"\W*(?:[2-9]|[1-9][0-9]+) (?!per ?cent)[a-z]"  # as in "Discounted, 12 states"
DISCOUNT_WORDS = rf"discount(?:(?:ed|ing)(?!{_COUNT}))?(?:[ _-](?:factor|rate))?|gamma|γ"
UNDISCOUNTED = r"\b(?:un|non-?|no |without )discount\w*"
IN_PLACE = r"\bin[- ]?place|gauss.seidel"

_NUMBER_WORDS = {"zero": "0", "one": "1", "half": "1/2", "one half": "1/2", "one-half": "1/2"}
_SIZE = r"[0-9]+(?: ?[x×*] ?[0-9]|-[a-z])"  # as in "4x3 world" and "2-state example"
_NUMBER = rf"(?!{_SIZE})[-+]?(?:[0-9]*[.,])?[0-9]+(?:/[0-9]+| ?%)?|[½⅓⅔¼¾]|\b(?:(?:one[- ])?half|(?:one|zero)(?!-))\b"
_GAP = r"(?:[ :=(),]*?|\W*?(?=[01]\b|[0-9]+ ?%|\.[0-9]))"  # any sign may stand before what looks like a discount
_LINK = rf"{_GAP}(?:(?:is|of|at|by|equals|equal to|set to){_GAP})?"


def _values(numbers: Iterable[str]) -> set[Scalar | None]:
    values: set[Scalar | None] = set()
    for number in numbers:
        try:
            values.add(scalar(_NUMBER_WORDS.get(number.lower(), number.replace(",", "."))))
        except ExactMDPError:
            values.add(None)
    return values


def numbers_after(words: str, title: str) -> set[Scalar | None]:
    """Return the numbers that a title gives to any of the `words`. None stands for one that cannot be read.

    >>> numbers_after(DISCOUNT_WORDS, "Discounted 4x3 world (gamma of 0,9)")
    {Fraction(9, 10)}
    """
    return _values(re.findall(rf"(?i)(?<!\w)(?:{words})(?![^\W0]){_LINK}({_NUMBER})", title))


def discounts_in(title: str) -> set[Scalar | None]:
    """Return all the values that a title may give to γ, as "90% discount", "at 0.9" and "undiscounted" do too."""
    before = re.findall(rf"(?i)(?<![\w.,/])({_NUMBER}) (?:discount|gamma|γ)(?!\w)", title)
    unnamed = re.findall(r"\b(?:at|with) (0?[.,][0-9]+)", title)
    implied = ["1"] if re.search(UNDISCOUNTED, title, re.IGNORECASE) else []
    return numbers_after(DISCOUNT_WORDS, title) | _values(before + unnamed + implied)
