"""Tables in a claims file: where one begins and ends, and how one with a column for each quantity is read."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from exactmdp.claims.reading.clauses import is_symbol, option_line
from exactmdp.claims.reading.lines import BULLET, KEY, POLICY_KEY, FileLine, uncommented
from exactmdp.claims.reading.names import is_plain_word
from exactmdp.claims.reading.notation import (
    is_plain_claim,
    is_prose,
    name_starts,
    read_sentence,
    scan_name,
    sole_name,
    symbol_named,
    terminal,
)
from exactmdp.claims.reading.parser import Given, claims_of
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.tidying import unpunctuated
from exactmdp.claims.statements import Claim
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.by_state.cells import is_blank, names_action
from exactmdp.formats.by_state.layout import STATE_HEADINGS, cells_of, is_rule
from exactmdp.formats.files.sheets import NOTES_HEADING
from exactmdp.formats.files.text import placed
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.labels import label_text
from exactmdp.model.states import find_state

_REMARKS = re.compile(rf"{NOTES_HEADING.pattern}|sources?", re.IGNORECASE)


def _is_for_claims(heading: str) -> bool:
    """Tell whether a column holds neither the states nor remarks."""
    return heading.lower() not in STATE_HEADINGS and not _REMARKS.fullmatch(heading)


def _is_quantity(heading: str) -> bool:
    name = sole_name(read_sentence(heading).body)
    return name is not None and name.arguments is None and heading.lower() not in ("a", "value")


def column_headings(text: str) -> list[str] | None:
    """Return the cells of a line, if it is the header of such a table."""
    if not re.search(r"(?:^|[\s|;,])(?:states?|s)(?:$|[\s|;,])", text[:2000], re.IGNORECASE):
        return None
    cells = cells_of(text)
    has_states = [cell.lower() in STATE_HEADINGS for cell in cells].count(True) == 1
    is_phrase = cells_of(text.replace(" ", "_")) != cells and not all(
        _is_quantity(c) or c.lower() in STATE_HEADINGS for c in cells
    )
    # Below "Q*:", the words a1 and a2 are actions, and no names with an index.
    named = any(_is_quantity(cell) and not re.fullmatch(r"[aghquAGHQ]_?[0-9]*|policy", cell) for cell in cells)
    return cells if has_states and named and not (is_phrase and not re.search("[\t|;,]", text)) else None


def _claims(headings: Sequence[str], cells: Sequence[str], scope: Scope, place: str | None) -> Iterator[Claim]:
    mdp = scope.mdp
    state = mdp.index(cells[[heading.lower() in STATE_HEADINGS for heading in headings].index(True)])
    for heading, cell in zip(headings, cells, strict=False):
        question = read_sentence(heading)
        of_actions = (name := scan_name(question.body)) is not None and name.quantity.gives_actions
        if _REMARKS.fullmatch(heading) and _gives_value(cell, scope):
            raise ClaimError(f"the note {quoted(cell)} may be a setting. Put that above the table, or in a heading.")
        if not _is_for_claims(heading) or (is_blank(cell) and not (of_actions and names_action(mdp, state, cell))):
            continue
        if is_blank(heading):
            raise ClaimError(f"{quoted(cell)} stands in a column that has no heading.")
        if state < len(mdp.nonterminal) or not of_actions:
            label, given = unwrapped(label_text(mdp.states[state]), "("), read_sentence(unpunctuated(cell))
            text = f"{question.body}({label}) = {cell}{question.tail}"
            sentence = question._replace(clauses=given.clauses + question.clauses)
            for claim in claims_of(sentence, text, scope, Given(given.body, state=label)):
                yield claim._replace(in_table=True, place=place)


def read_columns(headings: Sequence[str], rows: Sequence[FileLine], scope: Scope, is_ragged: bool) -> list[Claim]:
    """Read the rows below a header. If `is_ragged`, a row may leave out its last cells."""
    for heading in headings:
        if _is_for_claims(heading) and not is_blank(heading) and not _is_quantity(heading):
            hint = "Use state, notes, or a name such as V* or V_2."
            raise ClaimError(f"the heading {quoted(heading)} is not known. {hint}")
    claims: list[Claim] = []
    for text, place, _ in rows:
        if is_rule(text) or not text.strip("- \t"):
            continue
        cells = cells_of(text)
        with placed(place or ""):
            if not all(map(is_blank, cells[len(headings) :])) or (len(cells) < len(headings) and not is_ragged):
                raise ClaimError(f"this row must have {len(headings)} cells, as the header has. Put - for none.")
            claims += _claims(headings, cells + [""] * len(headings), scope, place)
    if not claims:
        raise ClaimError("the table has no entries.")
    return claims


def _gives_value(remark: str, scope: Scope) -> bool:
    """Tell whether a remark beside a figure gives a value to a symbol or to the horizon, as ``γ = 0.9`` does."""
    names = re.findall(r"\b([^\W\d]\w*)(?: factor| rate)?(?: ?[=:] ?| of | is | )[-+]?\.?[0-9]", remark)
    return any(name.lower() in ("horizon", "discount", "γ") or symbol_named(name) in scope.symbols for name in names)


def opens_table(text: str) -> bool:
    if column_headings(text):
        return True
    if key := KEY.fullmatch(text):
        return not key[2] and key[1].lower() != "claims"
    return not is_plain_claim(text) and (
        sole_name(read_sentence(text).body) is not None
        or text.endswith((":", "=", "≈", "~"))
        or sum(map(text.count, "[{")) > sum(map(text.count, "]}")) + text.count(")") - text.count("(")
    )


def _is_symbol_at(text: str, start: int, scope: Scope) -> bool:
    """Tell whether a word such as r1 or p_2 is a symbol of the model in a row, and so no name with an index."""
    word = re.compile(r"\w+").match(text, start)
    return word is not None and is_symbol(word[0], scope) and not terminal("RELATION").search(text) and ":" not in text


def is_statement(text: str, scope: Scope) -> bool:
    """Tell whether a line is more than a row of a table."""
    text = BULLET.sub("", text).lstrip('"')
    if key := re.match(r"(\w+) ?[:=]", text):
        if find_state(scope.mdp, key[1]) is not None:
            return False
        if is_symbol(key[1], scope) or _heads_claim(text):
            return True
    if KEY.fullmatch(text) or POLICY_KEY.match(text) or column_headings(text):
        return True
    if terminal("BREAKPOINT").match(text) or is_prose(text) or option_line(text, scope):
        return True
    first = split(r"[\s:=,;|]", text.lstrip("| "))[0]
    names = (scan_name(text, start) for start in name_starts(text[:200]) if not _is_symbol_at(text, start, scope))
    is_named = any(
        name and (name.arguments is not None or name.is_marked) and not is_plain_word(name, text, scope)
        for name in names
    )
    if not is_named or find_state(scope.mdp, first) is not None:
        return False
    return not all(cell in scope.actions or cell.lower() in ("", *STATE_HEADINGS) for cell in cells_of(text))


def _is_drawn_row(text: str, scope: Scope) -> bool:
    """Tell whether a line is a row of a grid with walls, in which # begins no comment."""
    grid = scope.mdp.grid
    if grid is None or len(grid.cells[0]) not in (len(text), len(cells_of(text))):
        return False
    words = {word.lower() for word in re.findall(r"[^\W\d]{2,}", text)}
    is_drawn = words <= {*grid.actions, "exit", "inf", "nan", "wall", "gamma"}
    return is_drawn and any(None in row for row in grid.cells) and not is_statement(text, scope)


def table_rows(lines: deque[FileLine], scope: Scope) -> Iterator[FileLine]:
    """Take the rows of a table off the `lines`. They end at the next line that says something by itself."""
    while lines:
        text = lines[0].text
        if not _is_drawn_row(text, scope):
            # A row may begin with a state such as #1.
            is_state = text[0] == "#" and find_state(scope.mdp, re.split(r"[\s:=,;|]", text)[0]) is not None
            text = "#" + uncommented("_" + text[1:])[1:] if is_state else uncommented(text)
            if text and is_statement(text, scope):
                return
        row = lines.popleft()
        if text:
            yield row._replace(text=text)


def _heads_claim(text: str) -> bool:
    """Tell whether a line gives a figure to a name that needs no mark, as "gain: 2" does and "Period: spring" not."""
    if not (name := scan_name(text)):
        return False
    is_remark = ":" in text and re.match("[a-z]+ [a-z]|[a-z]{4}", name.rest, re.IGNORECASE)
    return name.spelling == name.quantity.name and not name.quantity.starred and not is_remark
