"""What stands round the question in a heading: its number and its points. Neither may be read as arithmetic."""

import re
from fractions import Fraction
from typing import NamedTuple

from exactmdp.claims.reading.notation import Prose, names_in, read_chain, read_sentence, read_statement, sole_name
from exactmdp.claims.reading.tidying import tidied
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.brackets import unwrapped

_AMOUNT = r"[0-9]{1,6}(?:[.,][0-9]{1,3})?"
_POINT_WORD = r"(?:points?|pts?|pnts?|marks?|mks?|punkte?|pkt|puntos?)\.?"
_IN_WORDS = (
    rf"(?:worth |max\.? )?{_AMOUNT}[ -]?{_POINT_WORD}|(?:{_POINT_WORD}|max\.?|out of|worth|weight) ?[:=]? ?{_AMOUNT}"
)
_IN_BRACKETS = rf"[([{{] ?(?:{_IN_WORDS}|/ ?{_AMOUNT}|{_AMOUNT} ?p\.?) ?[])}}]"
_POINTS_LAST = re.compile(rf"(?: ?[-,;:|] | ?){_IN_BRACKETS}$|(?: ?[-,;:|/] ?| )(?:{_IN_WORDS})$", re.IGNORECASE)
_POINTS_FIRST = re.compile(rf"^(?:{_IN_BRACKETS}|{_AMOUNT} ?{_POINT_WORD}(?!\w)) ?[-:]? ?", re.IGNORECASE)
_BARE_POINTS = re.compile(rf" ?[([] ?{_AMOUNT} ?[])]$| /{_AMOUNT}$")

_PART = r"(?:[a-z]|[ivx]{2,4})"  # as in 2b or 2(iii)
_NUMBER = rf"[0-9]+(?:[.-][0-9]+)*(?:\.?{_PART}| ?\({_PART}\))?"
_NUMBER_WORD = r"(?:q|qn|question|problem|part|ex|exercise|task|item|no|nr|aufgabe|frage|#)\.? ?"
# A word, a letter or a closing sign shows that a number is no factor.
_NUMBERING = re.compile(
    rf"^(?:(?:{_NUMBER_WORD})?(?:\(?(?:{_NUMBER}|{_PART})\)[.:]?|\[{_NUMBER}\]"
    rf"|{_NUMBER} ?:|{_NUMBER}\.(?= )|{_PART}\.(?= )) ?"
    rf"|{_NUMBER_WORD}{_NUMBER}(?: ?- ?|[ ._])|(?:part|question) {_PART} ?[-:]? "
    rf"|[0-9]+(?:\.[0-9]+)*(?:\.?{_PART}| ?\({_PART}\)|(?:\.[0-9]+){{2}})(?: -)? )"
    r"(?=[^\W\d]|[([{0-9])(?!(?:is|are|and|or|in|at|for|iff) )",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"^(?:what (?:is|are)|find|compute|calculate|determine|give|enter) (?=[^\W\d]{1,20}[*_^(])", re.I)
_INVITATION = re.compile(r" ?[=:]? ?(?:\?|_{2,}|…|\.\.\.)?$")

# As in "γ = 0.9 /2", "V*(s) > 3 - 2" and "V*(s) = (2)"
_AFTER_A_VALUE = re.compile(
    r"(?<=[0-9])(?: - ?[0-9.]+| ?[([][^()]*[])])$| /[0-9.]+$|[./][0-9]+ ?/ ?[0-9]+$|(?<== )\([0-9.]+\)$"
)
# A bullet, or a number that neither +, * nor a relation joins to what follows
_BEFORE_A_FORMULA = re.compile(r"- |[^<>=≤≥≠γ+*]*[0-9][^<>=≤≥≠γ+*(]*$|[0-9.]+ [γ(]")
_END_OF_FORMULA = re.compile(r"\)*(?:\^[0-9]| ?[-+*/] ?(?:γ|\(.*[^\W\d].*\)))?")


class Asked(NamedTuple):
    text: str
    points: Fraction | None


def points_in(cell: str) -> Fraction | None:
    """Read a cell that holds only points, such as ``2``, ``(2)``, ``/2`` or ``2 pts``."""
    is_points = re.fullmatch(rf"{_IN_WORDS}|{_IN_BRACKETS}|[([/]? ?{_AMOUNT}[])]?", cell, re.IGNORECASE)
    return _amount(cell) if is_points else None


def _amount(text: str) -> Fraction:
    return Fraction(re.findall(_AMOUNT, text)[0].replace(",", "."))


def _is_state_or_operand(text: str, number: re.Match[str]) -> bool:
    """Tell whether a last number such as (2) or /2 may belong to the question, as in ``V* (2)``."""
    before = text[: number.start()]
    if "/" in number[0]:
        return before[-1:].isdigit() or bool(read_chain(read_sentence(before).body).signs)
    if re.search(r"(?:[-+/^<>=≤≥≠]|\)\*| at| in| state)$", before):
        return True
    return any(name.end == len(text) for _, name in names_in(text))


def _without_request(text: str) -> str:
    """Take off the words and the full stop round a quantity, as in "Find V*(s)."."""
    return _REQUEST.sub("", text).removesuffix(".") if _REQUEST.match(text) else text


def split_heading(heading: str) -> Asked:
    """Take off a heading's number, its points, and the sign that invites an answer.

    >>> split_heading("Q1 V*(cool) = ? [2]")
    Asked(text='V*(cool)', points=Fraction(2, 1))
    """
    text = _INVITATION.sub("", " ".join(tidied(heading).split()), count=1)
    try:
        name = sole_name(read_sentence(text).body)
        text = text if name and name.arguments is not None else _without_request(_NUMBERING.sub("", text))
        points = _POINTS_FIRST.search(text) or _POINTS_LAST.search(text)
        if not points and (bare := _BARE_POINTS.search(text)) and not _is_state_or_operand(text, bare):
            points = bare
    except ClaimError:  # a bracket is never closed, which reading the question will report
        return Asked(text, None)
    if points is None:
        return Asked(text, None)
    text = _NUMBERING.sub("", text[points.end() :]) if points.start() == 0 else text[: points.start()]
    return Asked(_INVITATION.sub("", text, count=1), _amount(points[0]))


def _stray(text: str) -> str:
    """Return the part of a question that would be read as arithmetic, but may be a label."""
    body = read_sentence(text).body
    names = [(k, name) for k, name in names_in(body) if name.arguments is not None or not name.quantity.needs_brackets]
    ends_in_name = bool(names) and names[-1][1].end == len(text)
    if not ends_in_name and (last := _AFTER_A_VALUE.search(text)):
        return last[0]
    if not names or isinstance(read_statement(body), Prose) or unwrapped(body, "(") == body[1:-1].strip():
        return ""
    before, after = body[: names[0][0]], body[names[-1][1].end :]
    if _BEFORE_A_FORMULA.match(before):
        return before
    if read_chain(body).signs:
        return after if re.match(r" ?[\w(]", after) else ""
    return "" if _END_OF_FORMULA.fullmatch(after) else after


def refuse_stray_numbers(text: str) -> None:
    """Refuse a question that would be arithmetic with what may be its number, its points or a unit."""
    if found := _stray(text):
        raise ClaimError(
            f"{quoted(found.strip())} may be the question's number, its points, a unit or arithmetic. Write a number "
            "as in '1.2: V*(s)', points as in 'V*(s) (2 points)', and a formula in brackets, as in '(V*(s)/2)'."
        )
