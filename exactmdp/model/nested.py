"""The ways to write transitions as lists and mappings. A model file and Python's dicts are read by this one code."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Self, TypeAlias, TypeVar

from exactmdp.errors import ExactMDPError, ModelError, quoted, suggestion
from exactmdp.model.frozen import by_label
from exactmdp.model.inputs import OwnLabel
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

_OUTCOME_FIELDS = ("next", "probability", "reward")
_ROW_FIELDS = ("state", "action", *_OUTCOME_FIELDS)
ROW_SYNONYMS = {word: name for name in _ROW_FIELDS for word in COLUMNS[name]}

WrittenRow: TypeAlias = Sequence[object]
"""A state, an action, a next state, a probability and a reward, none of which has been checked."""


def key_spelling(key: object) -> str:
    """Return one spelling for ``Next state`` and ``next-state``."""
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())


class Part(ABC):
    """A part of what was written, which knows its place. `value` is a list, a dict, None, or one name or number."""

    __slots__ = ("value",)
    value: object

    @abstractmethod
    def error(self, message: str) -> ExactMDPError:
        """Return an error at this place."""

    @abstractmethod
    def expected(self, wanted: str) -> ExactMDPError:
        """Return the error that says what should have stood here."""

    @abstractmethod
    def label(self) -> Label:
        """Return the name of a state or action."""

    @abstractmethod
    def child(self, value: object, position: int, key: OwnLabel = None) -> Self:
        """Return the part for an entry of this list, or of this mapping under `key`."""

    def is_single(self) -> bool:
        """Tell whether this is one name or number."""
        return self.value is not None and not isinstance(self.value, (list, dict))

    def text(self, wanted: str = "text or a number") -> object:
        if not self.is_single():
            raise self.expected(wanted)
        return self.value

    def item(self, position: int) -> Self:
        assert isinstance(self.value, list | tuple)
        return self.child(self.value[position], position)

    def sequence(self, wanted: str = "a list") -> list[Self]:
        if not isinstance(self.value, (list, tuple)):
            raise self.expected(wanted)
        return [self.child(value, position) for position, value in enumerate(self.value)]

    def one_or_more(self) -> list[Self]:
        """Return the entries of a list. One entry may stand for it."""
        return self.sequence() if isinstance(self.value, list) else [self]

    def mapping(self, wanted: str = "a mapping of the form key: value") -> dict[OwnLabel, Self]:
        if not isinstance(self.value, dict):
            raise self.expected(wanted)
        return {key: self.child(value, position, key) for position, (key, value) in enumerate(self.value.items())}

    def fields(self, known: Iterable[str], required: Iterable[str], synonyms: Mapping[str, str]) -> dict[str, Self]:
        """Return the entries of a mapping with fixed keys, in any letter case. An empty entry counts as absent."""
        names = {name: name for name in known} | dict(synonyms)
        found: dict[str, Self] = {}
        spellings: dict[str, Label] = {}
        for key, entry in self.mapping().items():
            name = names.get(str(key)) or names.get(key_spelling(key))
            if name is None:
                hint = suggestion(key, names) or f" The keys are {', '.join(dict.fromkeys(names.values()))}."
                raise entry.error(f"{quoted(key)} is not a key here.{hint}")
            if name in found:
                raise entry.error(f"{quoted(key)} repeats the key {quoted(spellings[name])}.")
            found[name], spellings[name] = entry, key
        found = {name: entry for name, entry in found.items() if entry.value is not None}
        for name in required:
            if name not in found:
                raise self.error(f"{quoted(name)} is missing.")
        return found


P = TypeVar("P", bound=Part)

_Outcome = tuple[Label, object, object, P]
"""A next state, its probability and reward as they were written, and where."""


class PythonPart(Part):
    """A part of Python's lists and dicts. A tuple is a list, unless it is one of the `states`."""

    __slots__ = ("_given", "_path", "_states")
    argument = "transitions"  # of which it is a part

    def __init__(self, given: object, states: Container[Label], path: tuple[Label, ...] = ()) -> None:
        self._given, self._states, self._path = given, states, path
        self.value = by_label(given)
        if isinstance(given, Mapping) and type(given) is not dict:
            self.value = dict(given.items())
        elif isinstance(given, tuple) and not (_is_hashable(given) and given in states):
            self.value = list(given)

    def error(self, message: str) -> ModelError:
        where = "".join(f"[{quoted(key)}]" for key in self._path)
        return ModelError(f"in {self.argument}{where}: {message}", field=self.argument)

    def expected(self, wanted: str) -> ModelError:
        return self.error(f"expected {wanted}, but found {quoted(self._given)}.")

    def label(self) -> Label:
        if not _is_hashable(self._given):
            raise self.expected("a hashable label, such as text or a tuple")
        return self._given

    def child(self, value: object, position: int, key: Label = None) -> Self:
        if isinstance(self.value, dict):
            return type(self)(value, self._states, (*self._path, key))
        return type(self)(value, (), (*self._path, position))  # in a list, a tuple is never taken for a state


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def python_rows(
    transitions: object, terminal: Iterable[Label], chain: bool = False, unpaid: int | None = 0, rates: bool = False
) -> list[WrittenRow]:
    """Return the rows of nested dicts, or of a list of rows in any form.

    >>> python_rows({"a": {"x": {"to": "a", "reward": 3}, "y": "end"}}, ["end"])
    [('a', 'x', 'a', 1, 3), ('a', 'y', 'end', 1, 0)]
    """
    ends = set(terminal)
    states = ends.union(transitions) if isinstance(transitions, Mapping) else ends
    rows, _ = read_rows(PythonPart(transitions, states), ends, chain, unpaid, rates)
    return rows


def read_rows(
    part: P, terminal: Container[Label], chain: bool, unpaid: int | None = 0, rates: bool = False
) -> tuple[list[WrittenRow], Callable[[int], P]]:
    """Return the rows, and a function from the position of a row to where it was written.

    `unpaid` stands for a reward that was left out. Among `rates`, an action may have no outcomes: nothing happens.
    """
    if isinstance(part.value, list):
        return _listed_rows(part, part.value, chain, unpaid), part.item
    states = part.mapping("rows, or a mapping from states")
    rows, origins = list[WrittenRow](), list[P]()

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
            if rates and not outcomes:
                outcomes = [(state, 0, None, written)]
            if not outcomes:
                raise written.error(f"{quoted(action)} in {quoted(state)} has no outcomes.")
            for target, probability, reward, origin in outcomes:
                rows.append((state, action, target, probability, unpaid if reward is None else reward))
                origins.append(origin)
    return rows, origins.__getitem__


def _listed_rows(part: Part, written: list[object], chain: bool, unpaid: int | None) -> list[WrittenRow]:
    names = tuple(name for name in _ROW_FIELDS if not chain or name != "action")
    # Rewards are left out of every row or of none, or else a decimal comma could pass for one more entry.
    short = all(not isinstance(row, list | tuple) or len(row) == len(names) - 1 for row in written)
    length = len(names) - 1 if short else len(names)
    rows: list[WrittenRow] = []
    for position, row in enumerate(written):
        if type(row) is not list or len(row) != length or set(map(type, row)) != {str}:
            row = _entries(part.item(position), names, length)
        if chain:
            row = [row[0], CHAIN_ACTION, *row[1:]]
        rows.append(row if len(row) == 5 else [*row, unpaid])
    return rows


def _entries(part: Part, names: tuple[str, ...], length: int) -> list[object]:
    """Read a row or an outcome, written as a list of `length` entries or as a mapping from `names`."""
    if isinstance(part.value, dict):
        synonyms = {word: name for word, name in ROW_SYNONYMS.items() if name in names}
        fields = part.fields(names, names[:-1], synonyms)
    else:
        form = f"[{', '.join(names)}]"
        entries = part.sequence(form)
        if len(entries) != length:
            hint = " Write decimals with a point, and put names with commas in quotes." if len(entries) > length else ""
            raise part.error(f"expected {form}, but found {len(entries)} entries.{hint}")
        fields = dict(zip(names, entries, strict=False))
    numeric = ("probability", "reward")
    return [fields[n].text("a number") if n in numeric else fields[n].label() for n in names if n in fields]


def _outcomes(part: P, is_state: Callable[[Label], bool], reward: object = None) -> Iterator[_Outcome[P]]:
    """Read what an action leads to. `reward` is the one that was given for the whole action."""

    def outcome(target: Label, probability: object, rewards: list[object], origin: P) -> _Outcome[P]:
        if rewards and reward is not None:
            raise origin.error("there is a reward both for the action and for this outcome. Keep one.")
        return target, probability, rewards[0] if rewards else reward, origin

    if part.is_single():
        yield outcome(part.label(), 1, [], part)
    elif isinstance(part.value, list):
        for entry in part.sequence():
            is_pair = isinstance(entry.value, list) and len(entry.value) == 2
            target, probability, *rewards = _entries(entry, _OUTCOME_FIELDS, 2 if is_pair else 3)
            yield outcome(target, probability, rewards, entry)
    else:
        entries = part.mapping("a next state, or next states with their probabilities")
        words = (key for key in entries if isinstance(key, str) and not is_state(key))
        keywords = [word for word in words if word.lower() in ("to", "next", "reward")]
        if reward is None and any(word.lower() != "reward" for word in keywords):
            fields = part.fields(("to", "reward"), ["to"], {"next": "to"})
            yield from _outcomes(
                fields["to"], is_state, fields["reward"].text("a number") if "reward" in fields else None
            )
            return
        if reward is None and keywords:
            reward = entries.pop(keywords[0]).text("a number")
        for target, entry in entries.items():
            # Here a tuple is (probability, reward), even if a state looks the same.
            is_number = entry.is_single() and not isinstance(entry.value, tuple)
            probability, *rewards = [entry.value] if is_number else _entries(entry, _OUTCOME_FIELDS[1:], 2)
            yield outcome(target, probability, rewards, entry)
