"""The ways to write transitions as lists and mappings. A model file and Python's dicts are read by this one code."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any, Protocol, Self, TypeVar

from exactmdp.errors import ExactMDPError, ModelError, quoted, suggestion
from exactmdp.model.frozen import by_label
from exactmdp.model.labels import Label

CHAIN_ACTION = "go"

_COLUMN_WORDS = {
    "state": "state s from from_state state_from source src current current_state idstatefrom",
    "action": "action a act idaction",
    "next": (
        "next s' s′ s2 sp s_next next_s s_prime sprime next_state nextstate state' to to_state state_to "
        "target destination dest dst successor idstateto"
    ),
    "probability": "probability p prob pr transition_probability",
    "reward": "reward r rewards payoff",
}
COLUMNS = {column: words.split() for column, words in _COLUMN_WORDS.items()}
"""The words that people use for the parts of a row."""

_OUTCOME = ("next", "probability", "reward")
_ROW = ("state", "action", *_OUTCOME)
ROW_SYNONYMS = {word: name for name in _ROW for word in COLUMNS[name]}


class Part(Protocol):
    """A part of what was written, which knows its place. `value` is a list, a dict, None, or one name or number."""

    value: Any

    def error(self, message: str) -> ExactMDPError: ...
    def text(self, wanted: str = ...) -> Any: ...
    def label(self) -> Label: ...
    def item(self, position: int) -> Self: ...
    def sequence(self, wanted: str = ...) -> list[Self]: ...
    def mapping(self, wanted: str = ...) -> dict[Any, Self]: ...


P = TypeVar("P", bound=Part)


class PythonPart:
    """A part of Python's lists and dicts. A tuple is a list, unless it is one of the `states`."""

    __slots__ = ("_given", "_path", "_states", "value")

    def __init__(self, given: object, states: Container[Label] = (), path: tuple[Label, ...] = ()) -> None:
        self._given, self._states, self._path = given, states, path
        self.value = by_label(given)
        if isinstance(given, Mapping) and type(given) is not dict:
            self.value = dict(given.items())
        elif isinstance(given, tuple) and not (_is_hashable(given) and given in states):
            self.value = list(given)

    def error(self, message: str) -> ModelError:
        where = "".join(f"[{quoted(key)}]" for key in self._path)
        return ModelError(f"in transitions{where}: {message}", field="transitions")

    def _expected(self, wanted: str) -> ModelError:
        return self.error(f"expected {wanted}, but found {quoted(self._given)}.")

    def text(self, wanted: str = "a number") -> Any:
        if self.value is None or isinstance(self.value, list | dict):
            raise self._expected(wanted)
        return self.value

    def label(self) -> Label:
        if not _is_hashable(self._given):
            raise self._expected("a hashable label, such as text or a tuple")
        return self._given

    def item(self, position: int) -> "PythonPart":
        return PythonPart(self.value[position], (), (*self._path, position))

    def sequence(self, wanted: str = "a list") -> list["PythonPart"]:
        if not isinstance(self.value, list | tuple):
            raise self._expected(wanted)
        return [self.item(position) for position in range(len(self.value))]

    def mapping(self, wanted: str = "a dict") -> dict[Any, "PythonPart"]:
        if not isinstance(self.value, dict):
            raise self._expected(wanted)
        return {key: PythonPart(value, self._states, (*self._path, key)) for key, value in self.value.items()}


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def read_fields(
    part: P, known: Iterable[str], required: Iterable[str] = (), synonyms: Mapping[str, str] | None = None
) -> dict[str, P]:
    """Return the entries of a mapping with fixed keys, in any letter case. An empty entry counts as absent."""
    names = {name: name for name in known} | dict(synonyms or {})
    found: dict[str, P] = {}
    spellings: dict[str, Any] = {}
    for key, entry in part.mapping().items():
        name = names.get(key) or names.get(re.sub(r"[-\s]+", "_", str(key).strip().lower()))
        if name is None:
            hint = suggestion(key, names) or f" The keys are {', '.join(dict.fromkeys(names.values()))}."
            raise entry.error(f"{quoted(key)} is not a key here.{hint}")
        if name in found:
            raise entry.error(f"{quoted(key)} repeats the key {quoted(spellings[name])}.")
        found[name], spellings[name] = entry, key
    found = {name: entry for name, entry in found.items() if entry.value is not None}
    for name in required:
        if name not in found:
            raise part.error(f"{quoted(name)} is missing.")
    return found


def python_rows(transitions: Any, terminal: Iterable[Label], chain: bool = False) -> list[Any]:
    """Return the rows of nested dicts, or of a list of rows in any form.

    >>> python_rows({"a": {"x": {"to": "a", "reward": 3}, "y": "end"}}, ["end"])
    [('a', 'x', 'a', 1, 3), ('a', 'y', 'end', 1, 0)]
    """
    ends = set(terminal)
    states = ends.union(transitions) if isinstance(transitions, Mapping) else ends
    rows, _ = read_rows(PythonPart(transitions, states), ends, chain)
    return rows


def read_rows(part: P, terminal: Container[Label], chain: bool) -> tuple[list[Any], Callable[[int], P]]:
    """Return the rows, and a function from the position of a row to where it was written."""
    if isinstance(part.value, list):
        return _listed_rows(part, chain), part.item
    states = part.mapping("rows, or a mapping from states")
    rows, origins = [], []

    def is_state(word: Label) -> bool:
        return word in states or word in terminal

    for state, entry in states.items():
        if entry.value is None or (isinstance(entry.value, str | list | dict) and not entry.value):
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


def _listed_rows(part: Part, chain: bool) -> list[Any]:
    names = tuple(name for name in _ROW if not chain or name != "action")
    # Rewards are left out of every row or of none, or else a decimal comma could pass for one more entry.
    short = all(not isinstance(row, list | tuple) or len(row) == len(names) - 1 for row in part.value)
    length = len(names) - 1 if short else len(names)
    rows = []
    for position, row in enumerate(part.value):
        if type(row) is not list or len(row) != length or set(map(type, row)) != {str}:
            row = _entries(part.item(position), names, length)
        if chain:
            row = [row[0], CHAIN_ACTION, *row[1:]]
        rows.append(row if len(row) == 5 else [*row, 0])
    return rows


def _entries(part: Part, names: tuple[str, ...], length: int) -> list[Any]:
    """Read a row or an outcome, written as a list of `length` entries or as a mapping from `names`."""
    if isinstance(part.value, dict):
        synonyms = {word: name for word, name in ROW_SYNONYMS.items() if name in names}
        fields = read_fields(part, names, names[:-1], synonyms)
    else:
        form = f"[{', '.join(names)}]"
        entries = part.sequence(form)
        if len(entries) != length:
            hint = " Write decimals with a point, and put names with commas in quotes." if len(entries) > length else ""
            raise part.error(f"expected {form}, but found {len(entries)} entries.{hint}")
        fields = dict(zip(names, entries, strict=False))
    numeric = ("probability", "reward")
    return [fields[n].text("a number") if n in numeric else fields[n].label() for n in names if n in fields]


def _outcomes(part: P, is_state: Callable[[Label], bool], reward: Any = None) -> Iterator[tuple[Label, Any, Any, P]]:
    """Read what an action leads to. `reward` is the one that was given for the whole action."""

    def outcome(target: Label, probability: Any, rewards: list[Any], origin: P) -> tuple[Label, Any, Any, P]:
        if rewards and reward is not None:
            raise origin.error("there is a reward both for the action and for this outcome. Keep one.")
        if rewards:
            return target, probability, rewards[0], origin
        return target, probability, 0 if reward is None else reward, origin

    if _is_single(part):
        yield outcome(part.label(), 1, [], part)
    elif isinstance(part.value, list):
        for entry in part.sequence():
            is_pair = isinstance(entry.value, list) and len(entry.value) == 2
            target, probability, *rewards = _entries(entry, _OUTCOME, 2 if is_pair else 3)
            yield outcome(target, probability, rewards, entry)
    else:
        entries = part.mapping("a next state, or next states with their probabilities")
        words = (key for key in entries if isinstance(key, str) and not is_state(key))
        keywords = [word for word in words if word.lower() in ("to", "next", "reward")]
        if reward is None and any(word.lower() != "reward" for word in keywords):
            fields = read_fields(part, ("to", "reward"), ["to"], {"next": "to"})
            yield from _outcomes(fields["to"], is_state, fields["reward"].text() if "reward" in fields else None)
            return
        if reward is None and keywords:
            reward = entries.pop(keywords[0]).text("a number")
        for target, entry in entries.items():
            # Here a tuple is (probability, reward), even if a state looks the same.
            is_number = _is_single(entry) and not isinstance(entry.value, tuple)
            probability, *rewards = [entry.value] if is_number else _entries(entry, _OUTCOME[1:], 2)
            yield outcome(target, probability, rewards, entry)


def _is_single(part: Part) -> bool:
    return part.value is not None and not isinstance(part.value, list | dict)
