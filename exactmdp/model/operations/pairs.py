"""Numbers by state and action, such as mean times or the costs in a constraint."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeAlias

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.errors import LabelError, ModelError, quoted
from exactmdp.model.arguments import is_function_of, read_number
from exactmdp.model.frozen import by_label
from exactmdp.model.labels import Label, Labels, finds, match_action
from exactmdp.model.rows import Structure

ANY = "*"

Pair: TypeAlias = tuple[int, int]
"""The positions of a state and of one of its actions."""


class Pairs:
    """Finds the pairs of a model by their labels. ``*`` stands for any state, or any action."""

    def __init__(self, structure: Structure) -> None:
        self.structure, self._states = structure, Labels(structure.states, "state")

    def __iter__(self) -> Iterator[Pair]:
        return ((s, a) for s, actions in enumerate(self.structure.actions) for a in range(len(actions)))

    def labels(self, pair: Pair) -> tuple[Label, Label]:
        return self.structure.states[pair[0]], self.structure.actions[pair[0]][pair[1]]

    def is_state(self, label: Label) -> bool:
        return finds(self._states.find, label)

    def matching(self, state: Label, action: Label = ANY) -> list[Pair]:
        """Return the pairs that a state and an action stand for. There must be one."""
        actions = self.structure.actions
        if state == ANY and not self.is_state(state):
            found = []
            for s in range(len(actions)):
                with suppress(LabelError):
                    found += self._in_state(s, action)
            if not found:
                raise LabelError(f"no state has the action {quoted(action)}.")
            return found
        if (s := self._states.find(state)) >= len(actions):
            raise LabelError(f"{quoted(state)} is terminal, and has no actions.")
        try:
            return self._in_state(s, action)
        except LabelError as error:
            raise LabelError(f"in {quoted(state)}, {error.message}") from None

    def _in_state(self, state: int, action: Label) -> list[Pair]:
        actions = self.structure.actions[state]
        if action == ANY and action not in actions:
            return [(state, a) for a in range(len(actions))]
        return [(state, match_action(actions, action))]

    def numbers(self, given: object) -> dict[Pair, Scalar]:
        """Read ``{(state, action): x}``, ``{state: {action: x}}``, ``{state: x}``, a function of both, or one number.

        An entry that names a state and an action goes before one that leaves either open.
        """
        if is_function_of(given, 2, "a function of the state and the action"):
            return {pair: read_number(given(*self.labels(pair))) for pair in self}
        if not isinstance(given := by_label(given), Mapping):
            return dict.fromkeys(self, read_number(given))
        found: dict[Pair, Scalar] = {}
        openness: dict[Pair, int] = {}
        for state, action, number in sorted(self._entries(given), key=lambda entry: entry[:2].count(ANY)):
            value, level = read_number(number), (state, action).count(ANY)
            for pair in self.matching(state, action):
                if found.setdefault(pair, value) != value and openness[pair] == level:
                    raise ModelError("{1} in {0} is given two numbers.".format(*map(quoted, self.labels(pair))))
                openness.setdefault(pair, level)
        return found

    def _entries(self, given: Mapping[object, object]) -> Iterator[tuple[Label, Label, object]]:
        for key, entry in given.items():
            if isinstance(entry, Mapping):
                yield from ((key, action, number) for action, number in entry.items())
            elif not isinstance(key, tuple) or len(key) != 2 or key in self._states.positions:
                yield key, ANY, entry
            elif key[0] == ANY or self.is_state(key[0]) or not self.is_state(key):
                yield key[0], key[1], entry
            else:
                yield key, ANY, entry
