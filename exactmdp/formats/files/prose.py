"""Words where a number belongs. The grammar of expressions would read ``TBD`` or ``about -1.5`` as a formula."""

import re
from collections.abc import Callable, Container, Iterable

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.errors import NumberError, quoted
from exactmdp.formats.files.sheets import with_decimal_point
from exactmdp.model.arguments import read_number

_NUMBER = r"[-+]?[0-9./]+ ?%?"
_PLACEHOLDER = re.compile(
    r"(?i)[-+(\[]?(tb[acd]|todo|fixme|xxx+|unknown|missing|pending|blank|empty|nil|nothing|na|n(?=/a)|same|ditto|varies"
    r"|yes|no|zero|one|two|three|four|five|six|seven|eight|nine|ten|half)(?:/a|-half|-thirds?|-quarters?)?[)\]]?"
)
# Saved files have `2bonus` and `bonus - 1`, so without these spaces only a few words are suspect.
_REMARKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"([a-z]{{3,}}) +(?:(?=[-+]){_NUMBER}|\({_NUMBER}\))",
        rf"(about|approx|around|roughly|circa|maybe) *[-+(] *{_NUMBER}\)?",
        rf"{_NUMBER}(?: +| *[(\[])([a-z]{{3,}})[)\]]?",
        rf"{_NUMBER} *(pts|usd|eur|gbp|kg|km)",
        rf"{_NUMBER} +(or|to|and) +{_NUMBER}",
    )
]
_QUANTITIES = ("cost", "bonus", "prize", "price", "fee", "toll", "profit", "slip", "noise", "eps", "rate")


def _doubt(text: str) -> tuple[str, str] | None:
    """Return the word that makes a text look like prose, and what to say about it."""
    if len(text := text.strip().replace("−", "-").replace("–", "-")) > 100:
        return None
    if found := _PLACEHOLDER.fullmatch(text):
        return found[1], "is a word where a number belongs. Write the number, or give the symbol another name."
    for found in filter(None, (remark.fullmatch(text) for remark in _REMARKS)):
        if shown_name(found[1]) == found[1]:  # the name of a Greek letter is no remark
            mend = "Leave the word out, or write as in '2*bonus' or 'bonus - 1'."
            return found[1], f"may be a number with a remark, or a formula. {mend}"
    return None


def refuse_prose(text: str, symbols: Container[str] = ()) -> str:
    """Return the text of a number, unless it has a placeholder or a remark that is none of the known `symbols`.

    >>> refuse_prose("bonus - 1"), refuse_prose("2 points", symbols=["points"])
    ('bonus - 1', '2 points')
    """
    if (doubt := _doubt(text)) and doubt[0] not in symbols:
        raise NumberError(f"{quoted(text)} {doubt[1]}")
    return text


def typed_number(written: object, symbols: Container[str] = ()) -> Scalar:
    """Read a number that may have a decimal comma, and that is no prose."""
    return read_number(with_decimal_point(refuse_prose(written, symbols)) if isinstance(written, str) else written)


def refuse_prose_in_model(symbols: Iterable[str], cells: Iterable[str], place: Callable[[str], str]) -> None:
    """Refuse prose among the `cells` of a model's file, if it gave the model one of its free `symbols`.

    A word is meant as a symbol if it is a usual name for one, or if some cell leaves no doubt of it.
    """
    words = {name for name in symbols if re.fullmatch("[A-Za-z]{2,}|[nN]", shown_name(name))}.difference(_QUANTITIES)
    if not words:
        return
    doubts = {text: _doubt(text) for text in dict.fromkeys(cells) if any(word in text for word in words)}
    plain = [text for text, doubt in doubts.items() if not doubt]
    words.difference_update(re.findall(r"[A-Za-z]\w*", " ".join(plain)))
    for text, doubt in doubts.items():
        if doubt and doubt[0] in words:
            raise NumberError(f"{quoted(text)} {doubt[1]}", place(text))
