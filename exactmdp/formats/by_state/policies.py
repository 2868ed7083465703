"""Policies and tables of values, from the command line and from files."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import ExactMDPError, FormatError, LabelError, PolicyError, quoted
from exactmdp.formats.files.sheets import MAX_TITLE_ROWS, SHEET_SUFFIXES, Sheet, header_word, read_sheet
from exactmdp.formats.files.text import FilePath, file_name, read_text
from exactmdp.formats.files.yaml_tree import Node, parse_tree
from exactmdp.formats.models.columns import COLUMNS
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import UNIFORM, read_policy, read_rule
from exactmdp.model.rows import substituted

OTHERS = "*"

_TREE_SUFFIXES = (".yaml", ".yml", ".json")
ARROWS = {
    sign: action
    for action, signs in {"up": "^↑⬆UN", "down": "vV↓⬇DS", "left": "<←⬅LW", "right": ">→➡RE"}.items()
    for sign in signs
}
_TOKEN = re.compile(r""""[^"]*"|->|[^\w\s]|\n""")
_T = TypeVar("_T")

_Entry = tuple[str, Any, Callable[[], str | None]]
"""A state as it was written, what it was given, and a way to find the place."""


def _split(text: str, separators: Iterable[str]) -> list[str]:
    """Split at separators that are outside brackets and double quotes."""
    pieces, depth, begin = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if not depth and token[0] in separators:
            pieces.append(text[begin : token.start()].strip())
            begin = token.end()
    return [*pieces, text[begin:].strip()]


def _pairs(text: str, example: str) -> list[tuple[str, str]]:
    text = text.strip()
    pairs = []
    for piece in filter(None, _split(text[1:-1] if text[:1] + text[-1:] == "{}" else text, (",", ";", "\n"))):
        splits = (_split(piece, signs) for signs in (("=",), ("->", "→"), (":",)))
        sides = next((sides for sides in splits if len(sides) == 2 and all(sides)), None)
        if sides is None:
            raise FormatError(f"cannot read {quoted(piece)}. Write entries such as {example}, with decimal points.")
        left, right = (side[1:-1] if re.fullmatch(r'"[^"]*"', side) else side for side in sides)
        pairs.append((left, right))
    return pairs


def _shares(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    shares: dict[str, Any] = {}
    for action, share in pairs:
        if action in shares:
            raise PolicyError(f"the action {quoted(action)} is given twice.")
        shares[action] = share
    return shares


def _rule(text: str) -> Any:
    return _shares(_pairs(text, "left: 0.5")) if text.startswith("{") else text


@one_input()
def _by_state(
    mdp: MDP, entries: Iterable[_Entry], read: Callable[[int, Any], _T], rest: Callable[[int, Any], bool]
) -> dict[Label, _T]:
    """Match entries to states. The entry ``*`` stands for each other state that `rest` accepts."""
    found: dict[int, _T] = {}
    others: list[_Entry] = []
    for state, given, place in entries:
        try:
            if state == OTHERS and OTHERS not in mdp.states:
                if others:
                    raise FormatError(f"{OTHERS} is given twice.")
                others.append((state, given, place))
                continue
            if (position := mdp.index(state)) in found:
                raise FormatError(f"the state {quoted(state)} is given twice.")
            found[position] = read(position, given)
        except ExactMDPError as error:
            raise error.at(place() or "") from None
    for _, given, place in others:
        try:
            found |= {s: read(s, given) for s in range(len(mdp.nonterminal)) if s not in found and rest(s, given)}
        except ExactMDPError as error:
            raise error.at(place() or "") from None
    return {mdp.states[position]: found[position] for position in sorted(found)}


def _policy(mdp: MDP, entries: Iterable[_Entry]) -> dict[Label, Any]:
    actions = mdp.structure.actions

    def read(state: int, rule: Any) -> Any:
        if state >= len(actions):  # tables often list terminals, with a dash or any action
            return None
        mixture = read_rule(mdp, state, rule)
        if not isinstance(rule, dict) and len(mixture) == 1:
            return actions[state][mixture[0][0]]
        # A symbol stays as it was written, so that the policy fits the model under other values too.
        written = (
            {mdp.action_index(state, a): scalar(p) for a, p in rule.items()}
            if isinstance(rule, dict)
            else dict(mixture)
        )
        return {actions[state][action]: share for action, share in written.items()}

    rules = _by_state(mdp, entries, read, lambda state, _: len(actions[state]) > 1)
    policy = {state: rule for state, rule in rules.items() if rule is not None}
    read_policy(mdp, policy)
    return policy


def _arrows(mdp: MDP, text: str) -> list[_Entry]:
    """Read a drawing of the policy: a row a line or between slashes. Several arrows in a cell share it evenly."""
    assert mdp.grid is not None
    cells = mdp.grid.cells
    lines = [line for line in re.split(r"[\n/;]", text.replace("\ufe0f", "")) if line.strip()]
    rows = [re.sub("[|,]", " ", line).split() for line in lines]
    rows = [list(row[0]) if len(row) == 1 and len(cells[0]) > 1 else row for row in rows]
    if [len(row) for row in rows] != [len(row) for row in cells]:
        raise PolicyError(
            f"the drawn policy must have {len(cells)} rows of {len(cells[0])} cells, as the grid has. "
            "Put any mark, such as a dot, for walls and terminals."
        )
    lettered = not re.search("[<>^←-↓⬅-⬇➡]", text)
    entries: list[_Entry] = []
    for states, marks in zip(cells, rows, strict=True):
        for state, mark in zip(states, marks, strict=True):
            if state is not None and len(mdp.actions(state)) > 1:
                if mark == "S" and not lettered:
                    raise PolicyError(f"S in {quoted(state)} could be the start or south. Draw an arrow there.")
                signs = mark.upper() if len(mark) == 1 else mark
                moves = dict.fromkeys(ARROWS.get(sign) for sign in signs)
                rule = (
                    mark
                    if None in moves
                    else {move: f"1/{len(moves)}" for move in moves}
                    if len(moves) > 1
                    else next(iter(moves))
                )
                entries.append((state, rule, lambda: None))
    return entries


def parse_policy(mdp: MDP, text: str) -> dict[Label, Any]:
    """Read a policy from text: entries, one rule for every state, or arrows laid out as the model's grid.

    >>> from exactmdp import load
    >>> parse_policy(load("racing"), "cool=fast, *=slow")
    {'cool': 'fast', 'warm': 'slow'}
    >>> parse_policy(load("grid-2x2"), "> . / ^ .")
    {'(0,0)': 'right', '(1,0)': 'up'}
    """
    text = text.strip()
    if re.search(r"[=:]|\S\s*->\s*\w|\w\)?\s*→\s*\w\w", text) and not _is_action(mdp, text):
        pairs = _pairs(text, "cool=fast or cool={fast: 0.5, slow: 0.5}")
        if text.startswith("{") and all(_is_action(mdp, key) and not _is_state(mdp, key) for key, _ in pairs):
            pairs = [(OTHERS, text)]
        return _policy(mdp, [(state, _rule(rule), lambda: None) for state, rule in pairs])
    if mdp.grid is not None and re.search(r"[\s/;<>^←-↓]", text) and len(text) > 1:
        return _policy(mdp, _arrows(mdp, text))
    if text.lower() not in (UNIFORM, "random") and not _is_action(mdp, text) and re.search(r"[,\s]", text):
        raise PolicyError(f"cannot read the policy {quoted(text)}. Write entries such as cool=fast, warm=slow.")
    return _policy(mdp, [(OTHERS, text, lambda: None)])


def _is_state(mdp: MDP, text: str) -> bool:
    try:
        mdp.index(text)
    except LabelError:
        return False
    return True


def _is_action(mdp: MDP, text: str) -> bool:
    return any(text == str(action) for actions in set(mdp.structure.actions) for action in actions)


def _unwrapped(mdp: MDP, node: Node, key: str) -> Node:
    """Step under `key`, as in the JSON that the commands print."""
    return (
        node.mapping()[key] if isinstance(node.value, dict) and key in node.value and not _is_state(mdp, key) else node
    )


def _placed(node: Node) -> Callable[[], str]:
    return lambda: node.place


def policy_from_node(mdp: MDP, node: Node) -> dict[Label, Any]:
    """Read a policy from a part of a YAML or JSON file: a mapping from states to rules, or text."""

    def rule(part: Node) -> Any:
        if isinstance(part.value, dict):
            return {action: share.text("a probability") for action, share in part.mapping().items()}
        return None if part.value is None else part.label()

    try:
        if isinstance(node.value, str):
            return parse_policy(mdp, node.value)
        entries = node.mapping("a mapping from states to actions").items()
        return _policy(mdp, [(state, rule(part), _placed(part)) for state, part in entries])
    except ExactMDPError as error:
        raise error.at(node.place) from None


def _body(sheet: Sheet, columns: dict[str, list[str]]) -> tuple[range, dict[str, int]]:
    """Return the rows below the header, and its columns. The first two of `columns` need no header."""
    needed = list(columns)[:2]
    headings = (set(map(header_word, cells)) for cells in sheet.rows[:MAX_TITLE_ROWS])
    if any(all(words.intersection(columns[name]) for name in needed) for words in headings):
        header, found = sheet.find_header(columns, needed)
        heading = sheet.rows[header]
    else:
        header = next((row for row, cells in enumerate(sheet.rows) if any(cells[1:])), 0) - 1
        found, heading = dict(zip(needed, (0, 1), strict=True)), []
    sheet.check_cells(header + 1, found.values(), heading)
    return range(header + 1, len(sheet.rows)), found


def _at(sheet: Sheet, row: int) -> Callable[[], str]:
    return lambda: sheet.place(row)


def _sheet_policy(mdp: MDP, sheet: Sheet) -> dict[Label, Any]:
    action = [*COLUMNS["action"], "policy", "pi", "π"]
    rows, found = _body(sheet, {"state": COLUMNS["state"], "action": action, "probability": COLUMNS["probability"]})
    entries: list[_Entry] = []
    mixed: dict[int | str, dict[str, str]] = {}
    for row in rows:
        state, action_text = sheet.cell(row, found["state"]), sheet.cell(row, found["action"])
        if "probability" not in found or not sheet.cell(row, found["probability"]):
            entries.append((state, action_text or None, _at(sheet, row)))
            continue
        key = mdp.index(state) if _is_state(mdp, state) else state
        if key not in mixed:
            entries.append((state, mixed.setdefault(key, {}), _at(sheet, row)))
        if action_text in mixed[key]:
            raise sheet.error(row, f"{quoted(action_text)} in {quoted(state)} is given twice.")
        mixed[key][action_text] = sheet.number(row, found["probability"])
    return _policy(mdp, entries)


def _load(
    source: FilePath,
    key: str,
    mdp: MDP,
    parse: Callable[[MDP, str], _T],
    from_node: Callable[[MDP, Node], _T],
    from_sheet: Callable[[MDP, Sheet], _T],
) -> _T:
    check_model(mdp)
    name = file_name(source)
    suffix = os.path.splitext(name)[1].lower()
    # A bare word is an action even if a file has that name.
    is_file = suffix in (*_TREE_SUFFIXES, *SHEET_SUFFIXES, ".txt") or (
        os.path.exists(name) and not _is_action(mdp, name) and name != UNIFORM
    )
    if isinstance(source, str) and not is_file:
        return parse(mdp, name)
    try:
        if suffix in SHEET_SUFFIXES:
            return from_sheet(mdp, read_sheet(name))
        if suffix in _TREE_SUFFIXES:
            return from_node(mdp, _unwrapped(mdp, parse_tree(read_text(name), name), key))
        return parse(mdp, read_text(name))
    except ExactMDPError as error:
        raise error.at(name) from None


def load_policy(mdp: MDP, source: FilePath) -> dict[Label, Any]:
    """Read a policy from a YAML, JSON, CSV, xlsx or text file, or else from the text `source` itself.

    The result has been checked, and maps the model's own states to an action or to ``{action: probability}``.
    """
    return _load(source, "policy", mdp, parse_policy, policy_from_node, _sheet_policy)


def _values(mdp: MDP, entries: Iterable[_Entry]) -> dict[Label, Scalar]:
    return _by_state(mdp, entries, lambda _, text: substituted(scalar(text), mdp.given), lambda state, text: True)


def parse_values(mdp: MDP, text: str) -> dict[Label, Scalar]:
    """Read values from text such as ``cool=1, *=0``. One number stands for every state that is not terminal."""
    pairs = _pairs(text, "cool=1.5") if re.search("[=:]", text) else [(OTHERS, text)]
    return _values(mdp, [(state, value, lambda: None) for state, value in pairs])


def values_from_node(mdp: MDP, node: Node) -> dict[Label, Scalar]:
    """Read values from a mapping in a YAML or JSON file."""
    entries = node.mapping("a mapping from states to values").items()
    return _values(mdp, [(state, part.text("a number"), _placed(part)) for state, part in entries])


def _sheet_values(mdp: MDP, sheet: Sheet) -> dict[Label, Scalar]:
    rows, found = _body(sheet, {"state": COLUMNS["state"], "value": ["value", "values", "v", "v0", "u", "utility"]})
    return _values(mdp, [(sheet.cell(r, found["state"]), sheet.number(r, found["value"]), _at(sheet, r)) for r in rows])


def load_values(mdp: MDP, source: FilePath) -> dict[Label, Scalar]:
    """Read values by state from a file, or else from the text `source` itself. States may be left out."""
    return _load(source, "values", mdp, parse_values, values_from_node, _sheet_values)
