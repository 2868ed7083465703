"""Values and policies as users give them: as text, in a YAML or JSON file, or in a sheet."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import LabelError, NumberError, PolicyError, quoted
from exactmdp.formats.by_state.cells import ARROWS, TableError, read_actions, refuse_unclear_comma
from exactmdp.formats.by_state.layout import action_pairs, is_by_action, read_cells
from exactmdp.formats.files.prose import typed_number
from exactmdp.formats.files.sheet_files import is_sheet, read_sheet
from exactmdp.formats.files.sheets import MAX_TITLE_ROWS, Sheet, header_word, with_decimal_point
from exactmdp.formats.files.text import FilePath, file_name, placed, read_text
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES, Node, parse_tree
from exactmdp.model.frozen import by_label
from exactmdp.model.inputs import ByLabel, PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.nested import COLUMNS
from exactmdp.model.policy import (
    UNIFORM,
    epsilon_greedy,
    epsilon_greedy_parts,
    exploring,
    given_rules,
    is_action,
    is_uniform,
    read_policy,
    read_rule,
)
from exactmdp.model.rows import substituted
from exactmdp.model.states import by_position, choosing_states, find_state

_COLUMNS = {
    "values": {"state": COLUMNS["state"], "value": ["value", "values", "v", "v0", "u", "utility"]},
    "policy": {
        "state": COLUMNS["state"],
        "action": [*COLUMNS["action"], "policy", "pi", "π"],
        "probability": COLUMNS["probability"],
    },
}

TableKind: TypeAlias = Literal["values", "policy"]


class StateEntry(NamedTuple):
    """What one state is given: text, the probabilities of some actions, or None where the entry is empty."""

    written: object
    place: Callable[[], str] = lambda: ""  # a function, since finding a line in a YAML file takes time


GivenByState: TypeAlias = Iterable[tuple[int, StateEntry]]


LoadedPolicy: TypeAlias = dict[Label, Label | dict[Label, Scalar]]
"""The model's own states, each with an action or with ``{action: probability}``."""


def load_values(mdp: MDP, source: FilePath) -> dict[Label, Scalar]:
    """Read values by state from a file, or else from the text `source` itself. States may be left out."""
    name = file_name(source)
    if not _is_file(check_model(mdp), source):
        return parse_values(mdp, name)
    with placed(name):
        return _values(mdp, _from_file(mdp, name, "values"))


def parse_values(mdp: MDP, text: str) -> dict[Label, Scalar]:
    """Read a table of values. One number stands for every state that is not terminal.

    >>> from exactmdp import load
    >>> parse_values(load("racing"), "cool=3,5; *=2")
    {'cool': Fraction(7, 2), 'warm': Fraction(2, 1)}
    """
    return _values(mdp, _values_in_text(mdp, text))


def load_policy(mdp: MDP, source: FilePath | PolicyLike) -> LoadedPolicy:
    """Read and check a policy: a YAML, JSON, CSV, xlsx or text file, text itself, or a dict, list or pandas object.

    >>> from exactmdp import load
    >>> load_policy(load("racing"), {"Cool": "fast", "*": "slow"})
    {'cool': 'fast', 'warm': 'slow'}
    """
    check_model(mdp)
    if not isinstance(source, str | os.PathLike):
        return _policy(mdp, [(state, StateEntry(by_label(rule))) for state, rule in given_rules(mdp, source).items()])
    name = os.fspath(source)
    if isinstance(source, str) and not os.path.exists(name) and (parts := _around_policy(mdp, name)):
        return dict(epsilon_greedy(mdp, load_policy(mdp, parts[1]), parts[0]))
    if not _is_file(mdp, source):
        return parse_policy(mdp, name)
    with placed(name):
        return _policy(mdp, _from_file(mdp, name, "policy"))


def parse_policy(mdp: MDP, text: str) -> LoadedPolicy:
    """Read a policy from text: a table of rules, or one rule for every state.

    >>> from exactmdp import load
    >>> parse_policy(load("grid-2x2"), "> . / ^ .")
    {'(0,0)': 'right', '(1,0)': 'up'}
    """
    if parts := _around_policy(mdp, text):
        return dict(epsilon_greedy(mdp, parse_policy(mdp, parts[1]), parts[0]))
    return _policy(mdp, _rules_in_text(mdp, text))


def _around_policy(mdp: MDP, text: str) -> tuple[str, str] | None:
    """Return the parts of ``0.1-greedy(POLICY)``. That policy must not be of the same form."""
    parts = None if is_action(mdp, text) else epsilon_greedy_parts(text)
    if parts and epsilon_greedy_parts(parts[1]):
        raise PolicyError("an ε-greedy policy is made of a plain one. Give one ε.")
    return parts


# From each kind of source to what it gives for each state


def _is_file(mdp: MDP, source: FilePath) -> bool:
    """Tell the name of a file from a table that is given as text. An action is no file, even if one has its name."""
    if not isinstance(source, str) or is_sheet(source) or source.lower().endswith((*TREE_SUFFIXES, ".txt")):
        return True
    return os.path.exists(source) and not is_action(mdp, source) and source != UNIFORM


def _from_table(mdp: MDP, text: str, kind: TableKind) -> GivenByState:
    cells = read_cells(mdp, text, kind)
    if kind == "values" and not re.search("[=:→>]", text):
        # In a bare list, a heading or a misspelt state would pass for a new symbol, and shift the values after it.
        for word in (cell.text for cell in cells if cell.text.isidentifier()):
            if canonical_name(word) not in (*mdp.symbols, *mdp.given):
                raise TableError(f"{quoted(word)} is no state or symbol of the model. Write entries as 'state: value'.")
    return [(cell.state, StateEntry(cell.text)) for cell in cells]


def _from_file(mdp: MDP, name: str, kind: TableKind) -> GivenByState:
    """Read a file as its suffix says."""
    parse = _values_in_text if kind == "values" else _rules_in_text
    if is_sheet(name):
        return _from_sheet(mdp, read_sheet(name), kind)
    if not name.lower().endswith(TREE_SUFFIXES):
        return parse(mdp, read_text(name))
    node = parse_tree(read_text(name), name)
    if isinstance(node.value, dict) and kind in node.value and find_state(mdp, kind) is None:
        node = node.mapping()[kind]  # as in the JSON that the commands print
    with placed(node.locate):
        if isinstance(node.value, str):
            return parse(mdp, node.value)
        if isinstance(node.value, list):
            return _from_table(mdp, "\n".join(map(_row_text, node.sequence())), kind)
    parts = node.mapping(f"a mapping from states to {'actions' if kind == 'policy' else 'values'}")
    return _by_name(mdp, [(state, _from_node(part, kind)) for state, part in parts.items()], kind)


def _row_text(node: Node) -> str:
    """Return an entry of a list, or a row of a grid, as a line of a table."""
    return "\t".join("-" if cell.value is None else cell.text() for cell in node.one_or_more())


def _from_node(node: Node, kind: TableKind) -> StateEntry:
    written: str | dict[str, str] | None
    if kind == "values":
        written = node.text("a number")
    elif isinstance(node.value, dict):
        written = {action: share.text("a probability") for action, share in node.mapping().items()}
    else:
        written = None if node.value is None else node.label()
    return StateEntry(written, node.locate)


def _by_name(mdp: MDP, named: list[tuple[str, StateEntry]], kind: TableKind) -> GivenByState:
    others = choosing_states(mdp) if kind == "policy" else range(len(mdp.nonterminal))
    return by_position(mdp, named, others, lambda given: given.place())


def _from_sheet(mdp: MDP, sheet: Sheet, kind: TableKind) -> GivenByState:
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
            return _from_table(mdp, _sheet_text(sheet, first, kind), kind)
    sheet.check_cells(first, found.values(), heading)
    named: list[tuple[str, StateEntry]] = []
    mixtures: dict[int | str, dict[str, str]] = {}
    for row in range(first, len(sheet.rows)):
        state, place = sheet.cell(row, found["state"]), partial(sheet.place, row)
        if kind == "values":
            named.append((state, StateEntry(sheet.number(row, found["value"]), place)))
            continue
        action = sheet.cell(row, found["action"])
        if "probability" not in found or not sheet.cell(row, found["probability"]):
            named.append((state, StateEntry(action or None, place)))
            continue
        position = find_state(mdp, state)
        shares = mixtures.setdefault(state if position is None else position, {})
        if not shares:
            named.append((state, StateEntry(shares, place)))
        if action in shares:
            raise sheet.error(row, f"{quoted(action)} in {quoted(state)} is given twice.")
        shares[action] = sheet.number(row, found["probability"])
    return _by_name(mdp, named, kind)


def _sheet_text(sheet: Sheet, first: int, kind: TableKind) -> str:
    """Return the rows from `first` on as the lines of a table, with the numbers in their plain form."""
    columns = range(max(map(len, sheet.rows)))
    read = partial(sheet.number, among=columns) if kind == "values" else sheet.cell
    return "\n".join("\t".join(read(row, k) or "-" for k in columns) for row in range(first, len(sheet.rows)))


def _values_in_text(mdp: MDP, text: str) -> GivenByState:
    """Read one number for every state, or else a table. Text that could be either is refused."""
    text = text.strip()
    refuse_unclear_comma(text)
    try:
        scalar(text)
    except NumberError:
        if not re.search(r"[\s,;:=→]|->", text):
            raise
        return _from_table(mdp, text, "values")
    if re.search(r"[\d.]\s+[-+−][\d.]", text):  # "1 -2" is a sum, and also a list as NumPy prints it
        entries: GivenByState = []
        with suppress(TableError, LabelError):
            entries = _from_table(mdp, text, "values")
        if entries:
            raise TableError(f"{quoted(text)} may be one sum or a list. Put commas between the values of a list.")
    return [(state, StateEntry(text)) for state in range(len(mdp.nonterminal))]


def _is_one_rule(mdp: MDP, text: str) -> bool:
    """Tell a single word, or ``{action: probability}``, from a table by state."""
    if is_action(mdp, text) or re.fullmatch(rf".?|[^\s,;/|:={ARROWS}]+", text):
        return True
    try:
        keys = [key for key, _ in action_pairs(mdp, text)] if is_by_action(text) else []
    except TableError:
        return False
    return bool(keys) and all(is_action(mdp, key) and find_state(mdp, key) is None for key in keys)


def _rules_in_text(mdp: MDP, text: str) -> GivenByState:
    if _is_one_rule(mdp, text := text.strip()):
        return [(state, StateEntry(text)) for state in choosing_states(mdp)]
    return _from_table(mdp, text, "policy")


# From what is given to numbers and rules


def _each_once(mdp: MDP, entries: GivenByState) -> dict[int, StateEntry]:
    """Return the entries in the order of the states. No state may have two."""
    found: dict[int, StateEntry] = {}
    for state, given in entries:
        if state in found:
            raise TableError(f"the state {quoted(mdp.states[state])} is given twice.", given.place())
        found[state] = given
    return dict(sorted(found.items()))


@one_input()
def _values(mdp: MDP, entries: GivenByState) -> dict[Label, Scalar]:
    values = {}
    for state, given in _each_once(mdp, entries).items():
        with placed(given.place):
            value = typed_number(str(given.written), (*mdp.symbols, *mdp.given))
            values[mdp.states[state]] = substituted(value, mdp.given)
    return values


@one_input()
def _policy(mdp: MDP, entries: GivenByState) -> LoadedPolicy:
    policy: LoadedPolicy = {}
    for state, given in _each_once(mdp, entries).items():
        if state < len(mdp.nonterminal):  # tables often list terminals too, with a dash or any action
            with placed(given.place):
                policy[mdp.states[state]] = _rule(mdp, state, given.written)
    read_policy(mdp, policy)  # no state that has a choice may be missing
    return policy


def _rule(mdp: MDP, state: int, written: object) -> Label | dict[Label, Scalar]:
    """Return one state's rule, with the model's own labels."""
    actions = mdp.structure.actions[state]
    rule = _rule_in_text(mdp, state, written) if isinstance(written, str) else written
    mixture = read_rule(mdp, state, rule)
    if not isinstance(rule, Mapping) and len(mixture) == 1:
        return actions[mixture[0][0]]
    shares = dict(mixture)
    # A symbol stays as it was written, so that the policy fits the model under other values too.
    if isinstance(rule, Mapping) and any(isinstance(p, str) or symbols_of(scalar(p)) for p in rule.values()):
        shares = {mdp.action_index(state, action): scalar(p) for action, p in rule.items()}
    return {actions[action]: share for action, share in shares.items()}


def _rule_in_text(mdp: MDP, state: int, text: str) -> Label | ByLabel[str | Scalar]:
    """Read an action, ``uniform``, ``{action: probability}``, or several actions, which share the state evenly."""
    if is_uniform(text):
        return text
    if parts := _around_policy(mdp, text):
        return exploring(mdp, state, read_rule(mdp, state, _rule_in_text(mdp, state, parts[1])), parts[0])
    try:
        positions, _ = read_actions(mdp, state, text)
    except LabelError:
        if not is_by_action(text):
            raise
        pairs = action_pairs(mdp, text)
        if len(dict(pairs)) < len(pairs):
            raise PolicyError(f"an action is given twice in {quoted(text)}.") from None
        return {action: with_decimal_point(share) for action, share in pairs}
    actions = [mdp.structure.actions[state][position] for position in positions]
    return actions[0] if len(actions) == 1 else dict.fromkeys(actions, Fraction(1, len(actions)))
