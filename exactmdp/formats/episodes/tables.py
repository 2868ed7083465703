"""Tables of initial values, features and policies, read without a model to say what the states and actions are."""

import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Literal, TypeAlias

from exactmdp.arithmetic.scalars import scalar
from exactmdp.errors import FormatError, quoted
from exactmdp.formats.by_state.cells import refuse_unclear_comma
from exactmdp.formats.by_state.layout import cells_of, is_rule
from exactmdp.formats.files.prose import refuse_prose
from exactmdp.formats.files.sheet_files import is_sheet, read_sheet
from exactmdp.formats.files.sheets import NOTES_HEADING, Sheet, header_word, trimmed, with_decimal_point
from exactmdp.formats.files.text import Tree, placed, read_text
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES, parse_tree, texts_in
from exactmdp.model.brackets import split, unquoted, unwrapped
from exactmdp.model.nested import COLUMNS

_VALUE_HEADINGS = ("value", "values", "v", "v0", "q", "q_value", "u", "utility", "initial", *COLUMNS["probability"])
_NUMBER = re.compile(r"[-+−]?[0-9.][0-9.,/eE+-]*%?")

Entries: TypeAlias = Literal["numbers", "vectors", "rules"]
TableTree: TypeAlias = dict[str, Tree]
"""Text by state, or by state and then by action. A vector is a list of texts."""


def names_file(text: str) -> bool:
    return is_sheet(text) or text.lower().endswith((*TREE_SUFFIXES, ".txt")) or os.path.isfile(text)


def read_list(text: str) -> list[str]:
    """Read numbers that commas or spaces separate, perhaps in brackets."""
    refuse_unclear_comma(text)
    inner = unwrapped(text.strip(), "([")
    parts = split("[,;]", inner)
    if len(parts) == 1 and all(map(_NUMBER.fullmatch, inner.split())):
        return inner.split()
    return list(map(refuse_prose, parts))


def _put(table: TableTree, labels: Sequence[str], entry: Tree) -> None:
    state, *action = labels
    row = table.setdefault(state, {}) if action else table
    if not isinstance(row, dict) or (action or labels)[0] in row:
        raise FormatError(f"{quoted(', '.join(labels))} is given twice.")
    row[(action or labels)[0]] = entry


def _labels(key: str) -> list[str]:
    """Read ``A``, ``V(A)``, ``Q(A, left)`` or ``Q[A][left]``. A bare ``(A, left)`` is left whole."""
    if named := re.fullmatch(r"([VvUuQqxφ]|pi|π|phi)(?:_?0|₀)? ?([(\[].*[)\]])", key):
        inner = unwrapped(named[2].replace("][", ", "))
        parts = [unquoted(part) for part in split(",", inner)]
        if named[1] in "Qq" and len(parts) > 1:
            return [parts[0] if len(parts) == 2 else f"({','.join(parts[:-1])})", parts[-1]]
        return [inner if len(parts) == 1 else f"({','.join(parts)})"]
    return [unquoted(key)]


def _pairs(text: str, entries: Entries) -> list[tuple[str, str]]:
    """Split text into keys with their values. A comma ends a value only where another key follows."""
    pairs: list[tuple[str, str]] = []
    for piece in filter(None, split("[;\n]", unwrapped(text.strip(), "{"))):
        key, *rest = split("[=:]", piece.rstrip(","))
        if not rest:
            raise FormatError(f"cannot read {quoted(piece)}. Write entries as in 'A = 0.5' or 'Q(A, left) = 1'.")
        for middle in rest[:-1]:
            parts = split(",", middle)
            if len(parts) < 2 or (entries == "numbers" and len(parts) > 2 and parts[1].isdecimal()):
                raise FormatError(f"cannot tell where the entry ends in {quoted(middle)}. Put ; between the entries.")
            cut = len(parts) - 1 if entries == "vectors" else 1
            pairs.append((key, ", ".join(parts[:cut])))
            key = ", ".join(parts[cut:])
        pairs.append((key, rest[-1]))
    return pairs


def _entry(text: str, entries: Entries, is_inner: bool = False) -> Tree:
    if text[:1] == "{" and not is_inner:
        row: TableTree = {}
        for action, entry in _pairs(text, "vectors" if entries == "vectors" else "numbers"):
            _put(row, [unquoted(action)], _entry(entry, entries, is_inner=True))
        return row
    if entries == "vectors":
        return read_list(text)
    return with_decimal_point(text if entries == "rules" else refuse_prose(text))


def _in_usual_order(sheet: Sheet, top: int) -> Sheet:
    """Put the columns of the state and the action first, as the header at `top` names them, and leave out notes."""
    words = [header_word(cell) for cell in sheet.rows[top]]
    leading = [words.index(word) for word in ("state", "action") if word in words and "state" in words]
    width = max(map(len, sheet.rows))
    notes = {k for k, word in enumerate(words) if k and NOTES_HEADING.fullmatch(word)}
    order = [*leading, *(k for k in range(width) if k not in leading and k not in notes)]
    if order == list(range(width)):
        return sheet
    rows = [[sheet.cell(row, column) for column in order] for row in range(len(sheet.rows))]
    numeric = frozenset((line, order.index(column)) for line, column in sheet.numeric if column in order)
    return Sheet(sheet.source, rows, sheet.lines, sheet.delimiter, numeric)


def _in_sheet(sheet: Sheet, entries: Entries) -> TableTree:
    """Read a row for each state, with a column for each action or one for the value; or a row for each pair."""
    top = next((row for row, cells in enumerate(sheet.rows) if sum(map(bool, cells)) > 1 or not cells[0]), None)
    if top is None:
        raise FormatError("a table needs the states in its first column, and their entries beside them.", sheet.source)
    sheet = _in_usual_order(sheet, top)
    first = trimmed(sheet.rows[top])
    words = [header_word(cell.partition("(")[0]) for cell in first]
    are_words = entries != "rules" and not any(map(_NUMBER.fullmatch, first[1:]))
    has_header = words[0] in ("", "q", *COLUMNS["state"][:1], "states", "action") or are_words
    has_header = has_header or (words[0] == "s" and not any(map(_NUMBER.fullmatch, first[1:])))
    if has_header:
        is_long = words[1:2] != [] and words[1] in COLUMNS["action"] and len(words) > 2
        is_long = is_long and (entries == "vectors" or words[2] in _VALUE_HEADINGS)
    else:
        is_long = len(first) > 2 and not _NUMBER.fullmatch(first[1])
    is_single = len(first) == 2 + is_long and (not has_header or words[-1] in (*_VALUE_HEADINGS, "action", "policy"))
    if not (has_header or is_single or entries == "vectors"):
        raise sheet.error(top, "a table with a column for each action needs a header that names them.")
    table: TableTree = {}
    columns = range(1 + is_long, len(first))
    for row in range(top + has_header, len(sheet.rows)):
        labels = [sheet.cell(row, column) for column in range(1 + is_long)]
        if any(sheet.rows[row][len(first) :]):
            raise sheet.error(row, "this row has more cells than the first. Put decimal commas in quotes.")
        if header_word(labels[0]) in ("total", "sum", "mean", "average"):
            raise sheet.error(row, f"the row {quoted(labels[0])} seems to sum up the others. Leave it out.")
        if not all(labels):
            raise sheet.error(row, "this row does not say which state or action it is about.")
        if is_long and not any(sheet.rows[row][2:]):
            raise sheet.error(row, "this row has no entry. Write one, or leave the row out.")
        cells = {
            column: sheet.number(row, column, columns) for column in columns if sheet.cell(row, column) not in ("", "-")
        }
        with placed(sheet.place(row)):
            for cell in cells.values() if entries != "rules" else ():
                scalar(refuse_prose(cell))  # so that a fault has its line
            if entries == "vectors":
                _put(table, labels, list(cells.values()))
            for column, cell in cells.items() if entries != "vectors" else ():
                _put(table, labels if is_single else [*labels, first[column]], cell)
    return table


def parse_table(text: str, entries: Entries, source: str = "the table") -> TableTree:
    """Read entries, or rows under a header.

    >>> parse_table("Q(A, left) = 1, B: {left: 2, right: 0.5}", "numbers")
    {'A': {'left': '1'}, 'B': {'left': '2', 'right': '0.5'}}
    """
    lines = [(n, re.sub(r"(?:^|\s)#.*", "", line)) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if not is_rule(line)]
    text = "\n".join(line for _, line in lines)
    if not re.search("[=:]", text):
        cells = [cells_of(row) for _, line in lines for row in (split(";", line) if len(lines) == 1 else [line])]
        numbers = [number for number, _ in lines] if len(lines) > 1 else [1] * len(cells)
        if len(cells) > 1 and len(cells[0]) + 1 == len(cells[1]):  # a header with nothing above the states
            cells[0].insert(0, "")
        return _in_sheet(Sheet(source, cells, numbers), entries)
    table: TableTree = {}
    for key, entry in _pairs(text, entries):
        _put(table, _labels(key), _entry(entry, entries))
    return table


def load_table(source: str, entries: Entries, keys: Sequence[str] = ()) -> Tree:
    """Read a table from a file, or else from the text itself. In YAML or JSON it may stand under one of the `keys`."""
    if not names_file(source):
        return parse_table(source, entries)
    if is_sheet(source):
        return _in_sheet(read_sheet(source), entries)
    with placed(source):
        if not source.lower().endswith(TREE_SUFFIXES):
            return parse_table(read_text(source), entries, source)
        node = parse_tree(read_text(source), source)
        parts = node.mapping() if isinstance(node.value, dict) else {}
        listed = (parts[key] for key in keys if key in parts and parts[key].value and not parts[key].is_single())
        tree = (node := next(listed, node)).value
        if isinstance(tree, str):
            return parse_table(tree, entries, source)
        for text in texts_in(tree) if entries != "rules" else ():
            with placed(partial(node.locate_text, text)):
                refuse_prose(text)
        return tree
