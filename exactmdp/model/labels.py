"""Finding a state or action from the way that someone spelt it."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from exactmdp.arithmetic.rational import integer_text
from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.errors import LabelError, quoted, suggestion

Label: TypeAlias = Hashable
States: TypeAlias = Sequence[Label] | None
"""Some states of a model, or None for all of them."""

_SPELLINGS = {
    "up": "^ ↑ ⬆ u n north",
    "down": "v ↓ ⬇ d s south",
    "left": "< ← ⬅ l w west",
    "right": "> → ➡ r e east",
    "up-left": "↖ ul upleft up_left nw northwest north-west",
    "up-right": "↗ ur upright up_right ne northeast north-east",
    "down-left": "↙ dl downleft down_left sw southwest south-west",
    "down-right": "↘ dr downright down_right se southeast south-east",
}
MOVE_OF = {spelling: move for move, spellings in _SPELLINGS.items() for spelling in spellings.split()}
"""The move on a grid that an arrow, a letter or a compass point stands for."""


def label_text(label: Label) -> str:
    """Write a label as it appears in files, tables and JSON.

    >>> label_text((1, "a")), label_text(3)
    ('(1,a)', '3')
    """
    if isinstance(label, tuple):
        return f"({','.join(map(label_text, label))})"
    return integer_text(label) if type(label) is int else str(label)


def loose_spelling(label: Label) -> str:
    """Return what is left of a label without its letter case, stray spaces, outer brackets and the + of ``+1``."""
    text = unicodedata.normalize("NFKC", plain_signs(label_text(label))).casefold()
    text = re.sub(r" ?([,()]) ?", r"\1", " ".join(text.split()))
    text = re.sub(r"""(?<![^(\[,'"])\+(?=[0-9])""", "", text)
    return text[1:-1] if re.fullmatch(r"\([^()]*\)|\[[^][]*\]|'[^']*'|\"[^\"]*\"", text) else text


class Labels:
    """Positions of labels. Where nothing matches exactly, letter case, spaces and outer brackets are ignored.

    `marked` has second names, as the marks in a grid's cells are, each with the labels that bear it.
    """

    def __init__(self, labels: Iterable[Label], kind: str, marked: Mapping[str, list[Label]] | None = None) -> None:
        self.positions = {label: position for position, label in enumerate(labels)}
        self._kind = kind
        bearers = {mark: [x for x in found if x in self.positions] for mark, found in (marked or {}).items()}
        self._marked = {mark: found for mark, found in bearers.items() if found}

    @cached_property
    def spellings(self) -> dict[str, list[Label]]:
        """The labels that each loose spelling may mean."""
        spellings: dict[str, list[Label]] = {}
        for label in self.positions:
            spellings.setdefault(loose_spelling(label), []).append(label)
        return spellings

    def _bearers(self, mark: str) -> list[Label]:
        # A small s stands for any state, and is not the start S.
        found = self._marked.get(mark) or (self._marked.get(mark.upper(), []) if mark != "s" else [])
        if len(found) > 1:
            raise LabelError(f"{len(found):,} cells are marked {quoted(mark)}. Name one, such as {quoted(found[0])}.")
        return found

    def find(self, label: Label) -> int:
        """Return the position of the one label that `label` can mean."""
        try:
            return self.positions[label]
        except (KeyError, TypeError):
            matches = self.spellings.get(loose_spelling(label), [])
        matches = [match for match in matches if label_text(match) == label_text(label)] or matches
        matches = matches or self._bearers(label_text(label).strip())
        if len(matches) == 1:
            return self.positions[matches[0]]
        if matches:
            raise LabelError(f"{quoted(label)} could be the {self._kind} {' or '.join(map(quoted, matches))}.")
        # A number that looks like another, as -1 looks like 1, is no misspelling of it.
        is_number = re.fullmatch(r"-?[0-9.]+", loose_spelling(label))
        hint = "" if is_number else suggestion(label, self.positions)
        if not hint and 0 < len(self.positions) <= 8:
            hint = f" There are {', '.join(map(quoted, self.positions))}."
        raise LabelError(f"there is no {self._kind} {quoted(label)}.{hint}")


def finds(find: Callable[[Label], int], label: Label) -> bool:
    """Tell whether a look-up, such as that of the actions, knows a label."""
    try:
        find(label)
    except LabelError:
        return False
    return True


def match_action(actions: Sequence[Label], written: Label) -> int:
    """Return the position of the action that `written` names.

    Where no action is called so, an arrow or a compass point names a move, and ``2.0`` names the action 2, as a
    spreadsheet may show it.

    >>> [match_action(["up", "left", 2], written) for written in ("Left", "↑", "west", "2.0")]
    [1, 0, 1, 2]
    """
    if isinstance(written, Hashable) and written in actions:
        return actions.index(written)
    labels = Labels(actions, "action")
    spelling = loose_spelling(written).removesuffix("\ufe0f")  # the mark that makes an arrow an emoji
    if spelling not in labels.spellings:
        number = re.fullmatch(r"\+?(-?[0-9]+)[.,]0*", label_text(written))
        meant = number[1] if number else MOVE_OF.get(spelling, spelling)
        if meant in labels.spellings:
            return labels.find(meant)
    return labels.find(written)
