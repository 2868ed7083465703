"""What text, a YAML or JSON file, or a sheet gives for each state, with the place where it does."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import quoted
from exactmdp.formats.by_state.cells import TableError
from exactmdp.formats.by_state.layout import read_cells
from exactmdp.formats.files.sheet_files import SHEET_SUFFIXES, read_sheet
from exactmdp.formats.files.sheets import MAX_TITLE_ROWS, Sheet, header_word
from exactmdp.formats.files.text import FilePath, placed, read_text
from exactmdp.formats.files.yaml_tree import Node, parse_tree
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import COLUMNS
from exactmdp.model.policy import UNIFORM, is_action
from exactmdp.model.states import by_position, choosing_states, find_state

_TREE_SUFFIXES = (".yaml", ".yml", ".json")
_COLUMNS = {
    "values": {"state": COLUMNS["state"], "value": ["value", "values", "v", "v0", "u", "utility"]},
    "policy": {
        "state": COLUMNS["state"],
        "action": [*COLUMNS["action"], "policy", "pi", "π"],
        "probability": COLUMNS["probability"],
    },
}

Kind: TypeAlias = Literal["values", "policy"]


class Given(NamedTuple):
    """What one state is given: text, the probabilities of some actions, or None where the entry is empty."""

    written: str | dict[str, str] | None
    place: Callable[[], str] = lambda: ""  # a function, since finding a line in a YAML file takes time
    is_drawn: bool = False


GivenByState: TypeAlias = Iterable[tuple[int, Given]]


def each_once(mdp: MDP, entries: GivenByState) -> dict[int, Given]:
    """Return the entries in the order of the states. No state may have two."""
    found: dict[int, Given] = {}
    for state, given in entries:
        if state in found:
            raise TableError(f"the state {quoted(mdp.states[state])} is given twice.", given.place())
        found[state] = given
    return dict(sorted(found.items()))


def is_file(mdp: MDP, source: FilePath) -> bool:
    """Tell the name of a file from a table that is given as text. An action is no file, even if one has its name."""
    if not isinstance(source, str) or source.lower().endswith((*_TREE_SUFFIXES, *SHEET_SUFFIXES, ".txt")):
        return True
    return os.path.exists(source) and not is_action(mdp, source) and source != UNIFORM


def from_text(mdp: MDP, text: str, kind: Kind) -> GivenByState:
    cells = read_cells(mdp, text, kind)
    if kind == "values" and not re.search("[=:→>]", text):
        # In a bare list, a heading or a misspelt state would pass for a new symbol, and shift the values after it.
        for word in (cell.text for cell in cells if cell.text.isidentifier()):
            if canonical_name(word) not in (*mdp.symbols, *mdp.given):
                raise TableError(f"{quoted(word)} is no state or symbol of the model. Write entries as 'state: value'.")
    return [(cell.state, Given(cell.text, is_drawn=cell.mark is not None)) for cell in cells]


def from_file(mdp: MDP, name: str, kind: Kind, parse: Callable[[MDP, str], GivenByState]) -> GivenByState:
    """Read a file as its suffix says. `parse` reads whatever is plain text."""
    if name.lower().endswith(SHEET_SUFFIXES):
        return _from_sheet(mdp, read_sheet(name), kind)
    if not name.lower().endswith(_TREE_SUFFIXES):
        return parse(mdp, read_text(name))
    node = parse_tree(read_text(name), name)
    if isinstance(node.value, dict) and kind in node.value and find_state(mdp, kind) is None:
        node = node.mapping()[kind]  # as in the JSON that the commands print
    with placed(lambda: node.place):
        if isinstance(node.value, str):
            return parse(mdp, node.value)
        if isinstance(node.value, list):
            return from_text(mdp, "\n".join(map(_row_text, node.sequence())), kind)
    parts = node.mapping(f"a mapping from states to {'actions' if kind == 'policy' else 'values'}")
    return _by_name(mdp, [(state, _from_node(part, kind)) for state, part in parts.items()], kind)


def _row_text(node: Node) -> str:
    """Return an entry of a list, or a row of a grid, as a line of a table."""
    cells = node.sequence() if isinstance(node.value, list) else [node]
    return "\t".join("-" if cell.value is None else cell.text() for cell in cells)


def _from_node(node: Node, kind: Kind) -> Given:
    written: str | dict[str, str] | None
    if kind == "values":
        written = node.text("a number")
    elif isinstance(node.value, dict):
        written = {action: share.text("a probability") for action, share in node.mapping().items()}
    else:
        written = None if node.value is None else node.label()
    return Given(written, lambda: node.place)


def _by_name(mdp: MDP, named: list[tuple[str, Given]], kind: Kind) -> GivenByState:
    others = choosing_states(mdp) if kind == "policy" else range(len(mdp.nonterminal))
    return by_position(mdp, named, others, lambda given: given.place())


def _from_sheet(mdp: MDP, sheet: Sheet, kind: Kind) -> GivenByState:
    """Read a row for each state, below a header or without one; or else a list or the grid."""
    columns = _COLUMNS[kind]
    needed = list(columns)[:2]
    headings = (set(map(header_word, cells)) for cells in sheet.rows[:MAX_TITLE_ROWS])
    if any(all(words.intersection(columns[name]) for name in needed) for words in headings):
        header, found = sheet.find_header(columns, needed)
        first, heading = header + 1, sheet.rows[header]
    else:
        first = next((row for row, cells in enumerate(sheet.rows) if any(cells[1:])), 0)  # below any titles
        found, heading = {needed[0]: 0, needed[1]: 1}, []
        if all(find_state(mdp, cells[0]) is None and cells[0] != "*" for cells in sheet.rows[first:]):
            if len(sheet.rows[first]) == 1 and header_word(sheet.cell(first, 0)) in (kind, needed[1]):
                first += 1  # the heading of a list
            return from_text(mdp, _sheet_text(sheet, first, kind), kind)
    sheet.check_cells(first, found.values(), heading)
    named: list[tuple[str, Given]] = []
    mixtures: dict[int | str, dict[str, str]] = {}
    for row in range(first, len(sheet.rows)):
        state, place = sheet.cell(row, found["state"]), partial(sheet.place, row)
        if kind == "values":
            named.append((state, Given(sheet.number(row, found["value"]), place)))
            continue
        action = sheet.cell(row, found["action"])
        if "probability" not in found or not sheet.cell(row, found["probability"]):
            named.append((state, Given(action or None, place)))
            continue
        position = find_state(mdp, state)
        shares = mixtures.setdefault(state if position is None else position, {})
        if not shares:
            named.append((state, Given(shares, place)))
        if action in shares:
            raise sheet.error(row, f"{quoted(action)} in {quoted(state)} is given twice.")
        shares[action] = sheet.number(row, found["probability"])
    return _by_name(mdp, named, kind)


def _sheet_text(sheet: Sheet, first: int, kind: Kind) -> str:
    """Return the rows from `first` on as the lines of a table, with the numbers in their plain form."""
    columns = range(max(map(len, sheet.rows)))
    read = partial(sheet.number, among=columns) if kind == "values" else sheet.cell
    return "\n".join("\t".join(read(row, k) or "-" for k in columns) for row in range(first, len(sheet.rows)))
