"""Tables with a column of states and a column for each quantity, in text or in a spreadsheet."""

import re
from collections.abc import Iterator, Sequence

from exactmdp.claims.reading.notation import read_sentence, scan_name, sole_name
from exactmdp.claims.reading.parser import Given, claims_of
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.splitting import unpunctuated
from exactmdp.claims.reading.titles import gives_value
from exactmdp.claims.statements import Claim
from exactmdp.errors import ClaimError, ExactMDPError, quoted
from exactmdp.formats.by_state.cells import is_blank, names_action
from exactmdp.formats.by_state.layout import STATE_HEADINGS, cells_of, is_rule
from exactmdp.formats.files.sheets import NOTES_HEADING
from exactmdp.model.brackets import unwrapped
from exactmdp.model.labels import label_text

_REMARKS = re.compile(rf"{NOTES_HEADING.pattern}|sources?", re.IGNORECASE)


def _is_quantity(heading: str) -> bool:
    name = sole_name(read_sentence(heading).body)
    return name is not None and name.arguments is None and heading.lower() not in ("a", "value")


def column_headings(text: str) -> list[str] | None:
    """Return the cells of a line, if it is the header of such a table."""
    if not re.search(r"(?:^|[\s|;,])(?:states?|s)(?:$|[\s|;,])", text[:2000], re.IGNORECASE):
        return None
    cells = cells_of(text)
    has_states = [cell.lower() in STATE_HEADINGS for cell in cells].count(True) == 1
    is_prose = cells_of(text.replace(" ", "_")) != cells and not all(
        _is_quantity(c) or c.lower() in STATE_HEADINGS for c in cells
    )
    # Below "Q*:", the words a1 and a2 are actions, and no names with an index.
    named = any(_is_quantity(cell) and not re.fullmatch(r"[aghquAGHQ]_?[0-9]*|policy", cell) for cell in cells)
    return cells if has_states and named and not (is_prose and not re.search("[\t|;,]", text)) else None


def _claims(headings: Sequence[str], cells: Sequence[str], scope: Scope, place: str | None) -> Iterator[Claim]:
    mdp = scope.mdp
    state = mdp.index(cells[[heading.lower() in STATE_HEADINGS for heading in headings].index(True)])
    for heading, cell in zip(headings, cells, strict=False):
        question = read_sentence(heading)
        of_actions = (name := scan_name(question.body)) is not None and name.quantity.gives_actions
        if _REMARKS.fullmatch(heading) and gives_value(cell, scope):
            raise ClaimError(f"the note {quoted(cell)} may be a setting. Put that above the table, or in a heading.")
        if heading.lower() in STATE_HEADINGS or _REMARKS.fullmatch(heading):
            continue
        if is_blank(cell) and not (of_actions and names_action(mdp, state, cell)):
            continue
        if is_blank(heading):
            raise ClaimError(f"{quoted(cell)} stands in a column that has no heading.")
        if state < len(mdp.nonterminal) or not of_actions:
            label, given = unwrapped(label_text(mdp.states[state]), "("), read_sentence(unpunctuated(cell))
            text = f"{question.body}({label}) = {cell}{question.tail}"
            sentence = question._replace(clauses=given.clauses + question.clauses)
            for claim in claims_of(sentence, text, scope, Given(given.body, state=label)):
                yield claim._replace(in_table=True, place=place)


def read_columns(
    headings: Sequence[str], rows: Sequence[tuple[str, str | None]], scope: Scope, is_ragged: bool
) -> list[Claim]:
    """Read the rows below a header, each with its place. If `is_ragged`, a row may leave out its last cells."""
    for heading in headings:
        if not (
            is_blank(heading)
            or heading.lower() in STATE_HEADINGS
            or _REMARKS.fullmatch(heading)
            or _is_quantity(heading)
        ):
            raise ClaimError(
                f"the heading {quoted(heading)} is not known. Use state, notes, or a name such as V* or V_2."
            )
    claims: list[Claim] = []
    for text, place in rows:
        if is_rule(text) or not text.strip("- \t"):
            continue
        cells = cells_of(text)
        try:
            if not all(map(is_blank, cells[len(headings) :])) or (len(cells) < len(headings) and not is_ragged):
                raise ClaimError(f"this row must have {len(headings)} cells, as the header has. Put - for none.")
            claims += _claims(headings, cells + [""] * len(headings), scope, place)
        except ExactMDPError as error:
            raise error.at(place or "") from None
    if not claims:
        raise ClaimError("the table has no entries.")
    return claims
