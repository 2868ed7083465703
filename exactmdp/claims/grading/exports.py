"""The sheets that course systems export: which system wrote one, its columns of bookkeeping, and HTML in its cells."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from html.parser import HTMLParser

from exactmdp.claims.grading.headings import points_in
from exactmdp.formats.files.sheets import Sheet, header_word

MOODLE, CANVAS, GRADESCOPE, FORMS = "Moodle", "Canvas", "Gradescope", "Google Forms"
CANVAS_QUESTION = re.compile(r"[0-9]+: ")  # the number is Canvas's own, and says nothing of the order

# The columns in which a system keeps its own marks and times, or repeats the questions
_BOOKKEEPING = {
    MOODLE: r"grade ?/.*|time taken|duration|started(?: on)?|(?:question|right answer) [0-9.]+|q\. ?[0-9]+ ?/.*",
    CANVAS: r"[0-9.,]+|n (?:in)?correct|score|section_(?:sis_)?id|root_account",
    GRADESCOPE: r"total score|max points|view count|question [0-9.]+ (?:score|weight|graded\?|submitted at)"
    r"|[0-9.]+: .* pts\)",
    FORMS: r"(?:total )?score|.* \[(?:score|feedback)\]",
}
_BLOCKS = ("p", "div", "br", "li", "tr", "pre")
_MARKUP = re.compile(
    rf"</(?:{'|'.join(_BLOCKS)}|span|b|i|u|em|strong|code|sup|sub|font|a|s|del|strike|math)>|<(?:br|p) ?/?>|<img "
    r"|&(?:[a-z]{2,8}|#[0-9]{2,6}|#x[0-9a-f]{2,5});",
    re.IGNORECASE,
)
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9:]*(?: +[-\w:]+ ?=[^<>]*| */)?>|<!--")


def system_of(headings: Sequence[str]) -> str | None:
    """Return the course system whose export has these headings."""
    words = set(map(header_word, headings))
    if {"n_correct", "n_incorrect"} <= words or {"section_id", "submitted"} <= words:
        return CANVAS
    has_totals = "submission_id" in words and words & {"total_score", "max_points", "view_count"}
    if has_totals or any(re.fullmatch(r"question_[0-9.]+_(?:response|weight)", word) for word in words):
        return GRADESCOPE
    # A teacher's own sheet may have any one of these.
    signs = r"grade_?/.*", "started(?:_on)?|time_taken", "completed", "response_[0-9]+"
    if sum(any(re.fullmatch(sign, word) for word in words) for sign in signs) > 1:
        return MOODLE
    is_quiz = "timestamp" in words and any(heading.lower().endswith(" [score]") for heading in headings)
    return FORMS if is_quiz or (headings and header_word(headings[0]) == "timestamp") else None


def bookkeeping(system: str | None, headings: Sequence[str]) -> set[int]:
    """Return the columns of an export that hold neither an answer nor anything about the student."""
    pattern = _BOOKKEEPING.get(system or "")
    return {k for k, heading in enumerate(headings) if pattern and re.fullmatch(pattern, heading, re.I | re.S)}


def canvas_points(system: str | None, headings: Sequence[str], asked: Iterable[int]) -> dict[int, Fraction]:
    """Return the points of the questions, which Canvas puts in the heading after each."""
    after = {k: points_in(headings[k + 1]) for k in asked if system == CANVAS and k + 1 < len(headings)}
    return {column: points for column, points in after.items() if points is not None}


class _Text(HTMLParser):
    """Collects the text of HTML. What a reader would not take for plain text is named, so that it is not marked."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":  # Canvas's editor keeps the LaTeX of a formula beside its picture
            self.parts.append(dict(attrs).get("data-equation-content") or "[a picture]")
        elif tag in ("s", "del", "strike") or "line-through" in (dict(attrs).get("style") or ""):
            self.parts.append("[struck out] ")
        elif tag in ("math", "script", "style"):
            self.parts.append(f"[{tag}] ")
        else:
            self.parts.append("\n" if tag in _BLOCKS else {"sup": "^(", "sub": "_", "td": " ", "th": " "}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self.parts.append("\n" if tag in _BLOCKS else ")" if tag == "sup" else "")

    def handle_data(self, data: str) -> None:
        self.parts.append(data)


def plain_text(cell: str) -> str:
    """Return the text of a cell that holds HTML. In any other, < and & are themselves.

    >>> plain_text("<p>&gamma;<sup>2</sup>&nbsp;</p>"), plain_text("a<b or b>c"), plain_text("<p>0<g<1</p>")
    ('γ^(2)', 'a<b or b>c', '0<g<1')
    """
    if ("<" not in cell and "&" not in cell) or not _MARKUP.search(cell):
        return cell
    parser = _Text()
    parser.feed(re.sub("<", lambda sign: "<" if _TAG.match(cell, sign.start()) else "&lt;", cell))
    parser.close()
    lines = (" ".join(line.split()) for line in "".join(parser.parts).splitlines())
    return "\n".join(filter(None, lines)).replace("^(*)", "*")


def without_markup(sheet: Sheet) -> Sheet:
    return replace(sheet, rows=[[plain_text(cell) for cell in cells] for cells in sheet.rows])
