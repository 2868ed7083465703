"""Entries that name their state: ``cool=fast, warm=slow``, ``{cool: 3,5; *: 0}``, ``cool → fast``."""

import re
from collections.abc import Callable, Iterator

from exactmdp.errors import quoted
from exactmdp.formats.by_state.cells import ARROWS, TableCell, TableError, find_pair
from exactmdp.model.brackets import outside, split, unquoted, unwrapped
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import is_action
from exactmdp.model.states import OTHERS, by_position, find_state

# An arrow may also be a move in a drawing, so by itself it makes a pair only between two words.
_SIGN = r"[:=]|(?<=[\w)]) ?(?:->|→) ?(?=[\w(]\w)"
_SEPARATOR = r"[;,\n] ?| / (?=[^\d(])|\\\\"


def _pair(text: str, is_key: Callable[[str], bool]) -> tuple[str, str] | None:
    """Cut text into a key and a value. A label may hold a sign itself, so a cut after a known key comes first."""
    for sign in "=", "->|→", ":":
        key, *rest = split(sign, text, keep=True)
        if any(rest[1:]) and is_key(unquoted(key)):
            return unquoted(key), " ".join(rest[1:])
    key, *rest = split(_SIGN, text, keep=True)
    return (unquoted(key), " ".join(rest[1:])) if rest else None


def _pairs(text: str, is_key: Callable[[str], bool], example: str) -> Iterator[tuple[str, str]]:
    """Split at each separator that begins another pair, which a decimal comma does not."""
    first, *rest = split(_SEPARATOR, text.strip(",; \n"), keep=True)
    pieces = [first]
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        if _pair(piece, is_key):
            pieces.append(piece)
        elif piece:
            pieces[-1] += separator + piece
    for piece in filter(None, pieces):
        if not (pair := _pair(piece, is_key)):
            raise TableError(f"cannot read {quoted(piece)}. Write entries such as {example}.")
        yield pair[0], unquoted(pair[1].strip())


def _is_state(mdp: MDP, key: str) -> bool:
    return key == OTHERS or find_state(mdp, key) is not None


def has_pairs(mdp: MDP, row: str, may_be_drawn: bool) -> bool:
    """Tell whether a row of text is made of such entries. In a drawing, ``0 → G`` is three cells."""
    if any(outside(_SIGN, row)):
        return True
    key, *rest = split("->" if may_be_drawn else rf"->|→(?!\s*(?:[{ARROWS},;|/\ufe0f]|v\b|$))", row)
    return any(rest) and _is_state(mdp, unquoted(key))


def is_by_action(text: str) -> bool:
    """Tell whether text is a mapping such as ``{fast: 1/2, slow: 1/2}``, and no set such as ``{fast, slow}``."""
    return text.startswith("{") and bool(re.search(r"[:=]|->|\w ?→", text))


def action_pairs(mdp: MDP, text: str) -> list[tuple[str, str]]:
    """Read ``{action: number, …}``."""
    return list(_pairs(unwrapped(text), lambda key: is_action(mdp, key), "'action: number'"))


def paired_cells(mdp: MDP, rows: list[tuple[int, str]], others: list[int]) -> list[TableCell]:
    """Read ``state: text`` entries. ``*`` stands for each of the `others` that is not named."""
    named = [
        (key, (text, line))
        for line, row in rows
        for key, text in _pairs(row, lambda key: _is_state(mdp, key), "'state: value'")
    ]
    return [TableCell(state, None, text, line) for state, (text, line) in by_position(mdp, named, others)]


def paired_q_cells(mdp: MDP, rows: list[tuple[int, str]]) -> list[TableCell]:
    """Read ``state: {action: value}`` and ``(state, action): value`` entries."""
    cells = []
    for line, row in rows:
        for key, text in _pairs(row, lambda key: False, "'state: value'"):
            if text.startswith("{"):
                state = mdp.index(key)
                cells += [
                    TableCell(state, mdp.action_index(state, a), value, line) for a, value in action_pairs(mdp, text)
                ]
            else:
                cells.append(TableCell(*find_pair(mdp, unwrapped(key)), text, line))
    return cells
