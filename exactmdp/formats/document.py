"""The model file, in YAML or JSON: rows, nested by state and action, a chain, or a drawn grid."""

import re
from collections.abc import Callable, Container, Iterator
from typing import Any

from exactmdp.arithmetic.scalars import scalar
from exactmdp.errors import ExactMDPError, LimitError, ModelError, quoted
from exactmdp.formats.columns import COLUMNS, listed_names, objective_of, unending_of
from exactmdp.formats.spelling import spelt_once
from exactmdp.formats.yamltree import Node
from exactmdp.model.builders import CHAIN_ACTION, with_rewards
from exactmdp.model.grid import Grid
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import MAX_TRANSITIONS

VERSION = 1

_FORMS = ("transitions", "chain", "grid")
_TEXTS = ("name", "description", "convention", "discount")
_COMMON = ("format", *_TEXTS, "objective", "unending", "parameters", "start", "terminal", "rewards", "paid", "rescale")
_GRID_ONLY = ("step", "slip", "coordinates", "bump", "jumps", "actions")
_SYNONYMS = {
    "gamma": "discount",
    "γ": "discount",
    "terminals": "terminal",
    "version": "format",
    "step_reward": "step",
    "living_reward": "step",
    "noise": "slip",
}
_OUTCOME = ("next", "probability", "reward")
_ROW = ("state", "action", *_OUTCOME)
_ROW_SYNONYMS = {word: name for name in _ROW for word in COLUMNS[name]}

_LISTED_ROWS = re.compile(r"""(?:transitions|chain)"?:(?:\s|#.*+)*+[-\[]\s*\[""", re.IGNORECASE)
_OPENINGS = (":\n", ": \n", ": #", ":  ", ": {", ":{", ": [", ":[")  # of a key whose value is not on its line, or nests
_SAMPLE = 100_000  # characters

_Outcome = tuple[str, Any, Any, Node]


def check_outcomes(text: str, source: str) -> None:
    """Refuse a nested model with too many transitions before it is parsed, which would take a minute.

    Each ``name: value`` is an outcome, unless its key is one of the format's own words. Brackets have their own limit.
    """
    if text.count(":") <= MAX_TRANSITIONS or _LISTED_ROWS.search(text, 0, _SAMPLE):
        return
    middle = len(text) // 2
    sample = text[middle : middle + _SAMPLE]
    own = [
        f"{key}{quote}:"
        for key, quote in set(re.findall(r"""\b([A-Za-z_]{1,30})("?):""", sample))
        if _ROW_SYNONYMS.get(key.lower(), "next") != "next" and not any(key + quote + x in sample for x in _OPENINGS)
    ]
    if text.count(":") - sum(map(text.count, (*own, *_OPENINGS))) > MAX_TRANSITIONS:
        raise LimitError(f"the model has more than {MAX_TRANSITIONS:,} transitions, which is the limit.", source)


def read_model(root: Node, **overrides: Any) -> MDP:
    """Build the model that a document describes. An error gets the line of its cause.

    `overrides` are arguments of `MDP` that take the place of the document's.
    """
    if not isinstance(root.value, dict):
        raise root.expected("a model, with the key 'transitions', 'chain' or 'grid'")
    if states := root.mapping().get("states"):
        raise states.error("'states' is not a key here. The states are those that 'transitions' names.")
    fields = root.fields((*_FORMS, *_COMMON, *_GRID_ONLY), synonyms=_SYNONYMS)
    if "format" in fields and fields["format"].text() != str(VERSION):
        raise fields["format"].error(f"this release reads format {VERSION}. A later format needs a later release.")
    forms = [form for form in _FORMS if form in fields]
    if len(forms) != 1:
        raise fields.get(forms[-1] if forms else "", root).error(
            "a model has one of 'transitions', 'chain' and 'grid'."
        )
    (form,) = forms
    origin: Callable[[int], Node] | None = None
    try:
        arguments = _arguments(fields) | overrides
        if form == "grid":
            return _grid(fields).to_mdp(**arguments)
        for key in _GRID_ONLY:
            if key in fields:
                raise fields[key].error(f"{quoted(key)} belongs to a model that is drawn under 'grid'.")
        terminal = _terminal(fields)
        rows, origin = _rows(fields[form], terminal, chain=form == "chain")
        if "rewards" in fields:
            rewards = {state: _numbers(node) for state, node in fields["rewards"].mapping().items()}
            paid = fields["paid"].text().lower().removeprefix("on ") if "paid" in fields else "leaving"
            return spelt_once(with_rewards(rows, rewards, terminal, paid, **arguments))
        if "paid" in fields:
            raise fields["paid"].error("'paid' says when the 'rewards' of states are paid, and there are none.")
        return spelt_once(MDP(rows, {state: value or 0 for state, value in terminal.items()}, **arguments))
    except ModelError as error:
        node = origin(error.row) if origin and error.row is not None else fields.get(error.field or "", fields[form])
        raise error.at(node.place) from None
    except ExactMDPError as error:
        raise error.at(fields.get("parameters", fields[form]).place) from None


def _number(node: Node) -> Any:
    try:
        return scalar(node.text("a number"))
    except ExactMDPError as error:
        raise error.at(node.place) from None


def _numbers(node: Node) -> Any:
    """Read a number, or a mapping to numbers."""
    if isinstance(node.value, dict):
        return {key: _number(part) for key, part in node.mapping().items()}
    return _number(node)


def _arguments(fields: dict[str, Node]) -> dict[str, Any]:
    arguments: dict[str, Any] = {key: fields[key].text() for key in _TEXTS if key in fields}
    if node := fields.get("objective"):
        arguments["objective"] = objective_of(node.text())
    if node := fields.get("unending"):
        arguments["unending"] = unending_of(node.text("inf or -inf"))
    if node := fields.get("parameters"):
        arguments["parameters"] = {name: _number(part) for name, part in node.mapping().items()}
    if node := fields.get("start"):
        arguments["start"] = _numbers(node) if isinstance(node.value, dict) else _start(node)
    if node := fields.get("rescale"):
        if node.text().lower() not in ("true", "false", "yes", "no"):
            raise node.expected("true or false")
        arguments["rescale"] = node.text().lower() in ("true", "yes")
    return arguments


def _start(node: Node) -> str:
    return (node.item(0) if isinstance(node.value, list) and len(node.value) == 1 else node).label()


def _terminal(fields: dict[str, Node]) -> dict[str, Any]:
    """Return the terminal states or marks, each with its value or None."""
    node = fields.get("terminal")
    if node is None:
        return {}
    if isinstance(node.value, dict):
        return {state: None if part.value is None else _number(part) for state, part in node.mapping().items()}
    return dict.fromkeys(listed_names(node.value) if isinstance(node.value, str) else map(Node.label, node.sequence()))


def _grid(fields: dict[str, Node]) -> Grid:
    drawn = fields["grid"]
    drawing: Any = drawn.value
    if isinstance(drawing, str):
        if "\n" not in drawing.strip() and not re.search(r"""grid["']?\s*:\s*[|"']""", drawn.written(), re.IGNORECASE):
            raise drawn.error(
                "write 'grid: |' above the drawing. Without the bar, YAML joins its lines and drops walls."
            )
    else:
        rows = drawn.sequence("a drawing")
        drawing = [
            [cell.text() for cell in row.sequence()] if isinstance(row.value, list) else row.text() for row in rows
        ]
    options: dict[str, Any] = {key: fields[key].text() for key in ("paid", "coordinates") if key in fields}
    options |= {key: _number(fields[key]) for key in ("step", "bump") if key in fields}
    options |= {key: _numbers(fields[key]) for key in ("slip", "rewards") if key in fields}
    if node := fields.get("actions"):
        options["actions"] = [action.text() for action in node.sequence()]
    if node := fields.get("jumps"):
        jumps = {mark: jump.fields(("to", "reward"), ["to"], {"next": "to"}) for mark, jump in node.mapping().items()}
        options["jumps"] = {
            mark: (jump["to"].text(), _number(jump["reward"]) if "reward" in jump else 0)
            for mark, jump in jumps.items()
        }
    return Grid(drawing, terminal=_terminal(fields), **options)


def _rows(node: Node, terminal: Container[str], chain: bool) -> tuple[list[Any], Callable[[int], Node]]:
    """Return the rows, and a function from the position of a row to where it was written."""
    if isinstance(node.value, list):
        return _listed_rows(node, chain), node.item
    states = node.mapping("rows, or a mapping from states")
    rows, origins = [], []

    def is_state(word: str) -> bool:
        return word in states or word in terminal

    for state, entry in states.items():
        if not entry.value:
            if state in terminal:
                continue
            raise entry.error(
                f"the state {quoted(state)} has no actions. If the process ends there, list it under 'terminal'."
            )
        actions = {CHAIN_ACTION: entry} if chain else entry.mapping("a mapping from actions to their outcomes")
        for action, written in actions.items():
            outcomes = list(_outcomes(written, is_state))
            if not outcomes:
                raise written.error(f"{quoted(action)} in {quoted(state)} has no outcomes.")
            for target, probability, reward, origin in outcomes:
                rows.append((state, action, target, probability, reward))
                origins.append(origin)
    return rows, origins.__getitem__


def _listed_rows(node: Node, chain: bool) -> list[Any]:
    names = tuple(name for name in _ROW if not chain or name != "action")
    # Rewards are left out of every row or of none, or else a decimal comma could pass for one more entry.
    short = all(type(row) is not list or len(row) == len(names) - 1 for row in node.value)
    rows = []
    for position, row in enumerate(node.value):
        if type(row) is not list or len(row) != len(names) - short or set(map(type, row)) != {str}:
            row = _entries(node.item(position), names, len(names) - short)
        if chain:
            row = [row[0], CHAIN_ACTION, *row[1:]]
        rows.append(row if len(row) == 5 else [*row, 0])
    return rows


def _entries(node: Node, names: tuple[str, ...], length: int) -> list[Any]:
    """Read a row or an outcome, written as a list of `length` entries or as a mapping from `names`."""
    if isinstance(node.value, dict):
        synonyms = {word: name for word, name in _ROW_SYNONYMS.items() if name in names}
        fields = node.fields(names, names[:-1], synonyms)
    else:
        form = f"[{', '.join(names)}]"
        parts = node.sequence(form)
        if len(parts) != length:
            hint = " Write decimals with a point, and put names with commas in quotes." if len(parts) > length else ""
            raise node.error(f"expected {form}, but found {len(parts)} entries.{hint}")
        fields = dict(zip(names, parts, strict=False))
    numeric = ("probability", "reward")
    return [fields[n].text("a number") if n in numeric else fields[n].label() for n in names if n in fields]


def _outcomes(node: Node, is_state: Callable[[str], bool], reward: Any = None) -> Iterator[_Outcome]:
    """Read what an action leads to. `reward` is the one that was given for the whole action."""

    def outcome(target: str, probability: Any, own: Any, origin: Node) -> _Outcome:
        if own is not None and reward is not None:
            raise origin.error("there is a reward both for the action and for this outcome. Keep one.")
        return target, probability, own or reward or 0, origin

    if isinstance(node.value, str):
        yield outcome(node.value, 1, None, node)
    elif isinstance(node.value, list):
        for part in node.sequence():
            target, probability, *own = _entries(part, _OUTCOME, 2 if _is_list_of(part, 2) else 3)
            yield outcome(target, probability, own[0] if own else None, part)
    else:
        entries = node.mapping("a next state, or next states with their probabilities")
        keywords = [key for key in entries if key.lower() in ("to", "next", "reward") and not is_state(key)]
        if reward is None and any(key.lower() != "reward" for key in keywords):
            fields = node.fields(("to", "reward"), ["to"], {"next": "to"})
            yield from _outcomes(fields["to"], is_state, fields["reward"].text() if "reward" in fields else None)
            return
        if reward is None and keywords:
            reward = entries.pop(keywords[0]).text("a number")
        for target, part in entries.items():
            probability, *own = [part.value] if isinstance(part.value, str) else _entries(part, _OUTCOME[1:], 2)
            yield outcome(target, probability, own[0] if own else None, part)


def _is_list_of(node: Node, length: int) -> bool:
    return isinstance(node.value, list) and len(node.value) == length
