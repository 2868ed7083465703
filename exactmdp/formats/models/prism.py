"""PRISM's explicit files: transitions (.tra) with labels (.lab) and rewards (.srew, .trew), or all in one (.pexp).

Storm's variant, which starts with ``mdp`` or ``dtmc`` and gives no counts, is read too.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Unpack

from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.errors import FormatError, ModelError, quoted
from exactmdp.formats.files.text import PACKED, placed, read_text
from exactmdp.formats.models.state_space import FEWEST_DIGITS, StateSpace, printed_number, read_count, unsupported
from exactmdp.model.inputs import ModelSettings
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import check_size

_KINDS = {
    ".lab": "labels",
    ".srew": "state rewards",
    ".rews": "state rewards",
    ".state.rew": "state rewards",
    ".trew": "transition rewards",
    ".rewt": "transition rewards",
    ".trans.rew": "transition rewards",
}
_ANY_KIND, _ANY_PACKED = ("|".join(map(re.escape, suffixes)) for suffixes in (_KINDS, PACKED))
_COMPANION = re.compile(rf"(?P<tag>[1-9]\d*|\.[\w-]+|)(?P<suffix>{_ANY_KIND})(?:{_ANY_PACKED})?", re.I)
_MODEL_FILE = re.compile(r"(.+)\.(?:tra|lab|sta|pexp)(?:\.\w+)?", re.I)
_HEADING = re.compile(
    r"#\s*(transitions|states|labels|observations|state rewards|transition rewards)\s*(?:\((.*)\))?", re.I
)
_STRUCTURE = re.compile(r'#\s*reward structure:?\s*"?([^"]*)"?', re.I)


_Step = tuple[int, int, int]  # state, choice, next


@dataclass
class _Section:
    source: str
    kind: str
    name: str = ""  # of the reward structure, or the type of the model
    lines: list[tuple[int, str]] = field(default_factory=list)
    tag: str = ""  # what the file's name adds to the model's: the 2 of m2.srew


def _sections(text: str, source: str, kind: str, tag: str = "") -> list[_Section]:
    check_size(text.count("\n") // (4 if source.lower().endswith(".pexp") else 1))
    sections, name = [_Section(source, kind, tag=tag)], ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line.startswith("#"):
            if line:
                sections[-1].lines.append((number, line))
        elif structure := _STRUCTURE.fullmatch(line):
            name = structure[1]
            if not sections[-1].lines and sections[-1].kind.endswith("rewards"):
                sections[-1].name = name
        elif heading := _HEADING.fullmatch(line):
            sections.append(_Section(source, heading[1].lower(), heading[2] or name, tag=tag))
            name = ""
    return [section for section in sections if section.lines]


def _companion(name: str, stem: str) -> re.Match[str] | None:
    """Match what follows the model's `stem`, if a file of its labels or rewards could have this name."""
    match = _COMPANION.fullmatch(name, len(stem)) if name.startswith(stem) else None
    return None if match and match["tag"] and match["suffix"].lower() == ".lab" else match


def companions(path: str) -> dict[str, tuple[str, str]]:
    """Return the files that belong to a .tra file (m.lab, m.srew, m1.srew, m.time.srew), with their kinds and tags.

    A file that fits several models belongs to the one with the longest name: m.v21.srew to m.v2.tra, not to m.tra.
    """
    file = Path(path)
    if file.suffix.lower() != ".tra" or not file.is_file():
        return {}
    names = sorted(name for name in os.listdir(file.parent) if name.startswith(file.stem))
    longer = {model[1] for name in names if (model := _MODEL_FILE.fullmatch(name)) and len(model[1]) > len(file.stem)}
    found = {}
    for name in names:
        match = _companion(name, file.stem)
        is_unpacked = match and match.end("suffix") < len(name) and name[: match.end("suffix")] in names
        if match and not is_unpacked and not any(_companion(name, stem) for stem in longer):
            found[str(file.with_name(name))] = _KINDS[match["suffix"].lower()], match["tag"].lstrip(".")
    return found


class _PrismReader:
    """Reads the sections of one model into a `StateSpace`. `place` is the file and line that are being read."""

    def __init__(self, source: str) -> None:
        self.space = StateSpace(source)
        self.place = source, 0
        self._chain = self._counted = False
        self._size = 10**15
        self._read: dict[tuple[str, str], str] = {}  # the file of each kind of reward, by structure

    @cached_property
    def _steps(self) -> dict[_Step, dict[str, Scalar]]:
        """The probability of each step, by action. Only in a chain can a step have several actions."""
        steps: dict[_Step, dict[str, Scalar]] = defaultdict(dict)
        for (s, k, t, p), action in zip(self.space.rows, self.space.row_actions, strict=True):
            shares = steps[s, k, t]
            shares[action] = scalar(field_element(shares[action]) + field_element(p)) if action in shares else p
        return steps

    def locate(self) -> str:
        file, line = self.place
        return f"{file}:{line}" if line else file

    def _words(self, section: _Section) -> Iterator[list[str]]:
        for number, line in section.lines:
            self.place = section.source, number
            yield line.split()

    def _state(self, text: str) -> int:
        if (state := read_count(text)) >= self._size:
            raise FormatError(f"there is no state {state}: the model has {self._size}.")
        return state

    def _step(self, words: list[str], what: str) -> _Step:
        """Take (state, choice, next) off the front of a line, and leave its number and any action."""
        if len(words) + self._chain not in (4, 5):
            raise FormatError(f"expected 'state {'' if self._chain else 'choice '}next {what}'.")
        state = self._state(words.pop(0))
        choice = 0 if self._chain else read_count(words.pop(0), "the number of a choice")
        return state, choice, self._state(words.pop(0))

    def _line(
        self, words: list[str], what: str, in_rows: bool, seen: Counter[int]
    ) -> tuple[list[tuple[_Step, str]], str]:
        """Return a line's steps with their numbers, and its action.

        With `in_rows` it may be a whole choice, ``state number:next number:next action``, and `seen` counts each
        state's choices so far.
        """
        if not in_rows or (len(words) > 1 and ":" not in words[1]):
            return [(self._step(words, what), words[0])], "".join(words[1:])
        state = self._state(words[0])
        choice = 0 if self._chain else seen[state]
        seen[state] += 1
        action = words.pop() if len(words) > 1 and ":" not in words[-1] else ""
        entries = (word.partition(":") for word in words[1:])
        return [((state, choice, self._state(target)), number) for number, _, target in entries], action

    def transitions(self, section: _Section) -> None:
        space, lines = self.space, self._words(section)
        first = next(lines)
        self._counted = first[0].isdigit()
        by_counts = {2: "DTMC", 3: "MDP", 4: "POMDP"}.get(len(first), "unknown")
        kind = (section.name or by_counts) if self._counted else first[0]
        if kind.upper() not in ("MDP", "DTMC"):
            raise unsupported(kind)
        self._chain = kind.upper() == "DTMC"
        self._size = read_count(first[0]) if self._counted else self._size
        declared = read_count(first[-1], "the number of transitions") if self._counted else None
        if not any("/" in line for _, line in section.lines):  # PRISM writes exact numbers as fractions
            space.digits = FEWEST_DIGITS
        seen: Counter[int] = Counter()
        in_rows = _is_in_rows(section)
        for words in lines:
            entries, action = self._line(words, "probability", in_rows, seen)
            if not entries:
                continue
            rows = [(*step, printed_number(probability)) for step, probability in entries]
            state, choice = rows[0][:2]
            if not self._chain and space.actions.setdefault((state, choice), action) != action:
                raise FormatError(f"choice {choice} of state {state} has two different actions.")
            space.rows += rows
            space.row_actions += [action] * len(rows)
            space.lines += [self.place[1]] * len(rows)
        if declared not in (None, len(space.rows)):
            raise FormatError(f"there are {len(space.rows)} transitions, but the first line declares {declared}.")

    def labels(self, section: _Section) -> None:
        lines = self._words(section)
        first = next(lines)
        names = dict(re.findall(r'(\d+)="([^"]*)"', " ".join(first))) or {name: name for name in first}
        for name in names.values():
            self.space.labels.setdefault(name, set())
        for state, *marks in lines:
            for mark in marks:
                if mark not in names:
                    raise FormatError(f"the label {quoted(mark)} is not declared in the first line.")
                self.space.labels[names[mark]].add(self._state(state.removesuffix(":")))

    def rewards(self, section: _Section, name: str) -> None:
        """Read state rewards or transition rewards into the structure `name`."""
        lines = self._words(section)
        self.place = section.source, section.lines[0][0]
        if earlier := self._read.get((name, section.kind)):
            raise FormatError(
                f"the {section.kind} of {quoted(name)} were already given in {quoted(earlier, 200)}. "
                "Give each structure its own name, and move away any file that belongs to another model."
            )
        self._read[name, section.kind] = section.source
        self.space.rewards.setdefault(name, {})
        counts = next(lines) if self._counted else None
        misfit = FormatError("the counts in this line do not fit the model and the rewards below.", self.locate())
        if counts and read_count(counts[0]) != self._size:
            raise misfit
        if section.kind == "state rewards":
            count = self._state_rewards(lines, name)
        else:
            count = self._transition_rewards(lines, name, _is_in_rows(section))
        if counts and read_count(counts[-1], "a count") != count:
            raise misfit

    def _state_rewards(self, lines: Iterator[list[str]], name: str) -> int:
        structure, count = self.space.rewards[name], 0
        for words in lines:
            if len(words) != 2:
                raise FormatError("expected 'state reward'.")
            if (key := (self._state(words[0]),)) in structure:
                raise FormatError("this reward is given twice.")
            structure[key] = self.space.number(words[1])
            count += 1
        return count

    def _transition_rewards(self, lines: Iterator[list[str]], name: str, in_rows: bool) -> int:
        given: dict[_Step, list[tuple[str, Scalar]]] = defaultdict(list)
        places: dict[_Step, tuple[str, int]] = {}
        seen: Counter[int] = Counter()
        for words in lines:
            entries, action = self._line(words, "reward", in_rows, seen)
            for step, reward in entries:
                if step not in self._steps:
                    raise FormatError("this reward is for a transition that the model lacks.")
                given[step].append((action, self.space.number(reward)))
                places[step] = self.place
                if len(given[step]) > len(self._steps[step]):
                    raise FormatError("this reward is given twice.")
        # A row does not say which choice it is for, so none of a state's rows may be left out.
        for state, count in seen.items():
            if (state, count) in self.space.actions:
                raise FormatError(f"state {state} has more choices than rows of rewards. Give each choice a row.")
        for step, rewards in given.items():
            if (paid := _by_action(self._steps[step], rewards)) is not None:
                self.space.rewards[name].update({(*step, action): reward for action, reward in paid.items()})
            elif name not in self.space.ambiguous:
                self.place = places[step]
                self.space.ambiguous[name] = FormatError(
                    f"several actions lead from state {step[0]} to state {step[2]}, and the file does not say "
                    "which of them earns this reward. Write the action after each reward.",
                    self.locate(),
                )
        return sum(map(len, given.values()))


def _is_in_rows(section: _Section) -> bool:
    """Tell whether each line holds a whole choice, as PRISM's option -exportrows writes it."""
    return any(":" in line for _, line in section.lines)


def _by_action(shares: dict[str, Scalar], rewards: list[tuple[str, Scalar]]) -> dict[str, Scalar] | None:
    """Pair the rewards of a step with its actions, whose probabilities are the `shares`; None if they do not pair."""
    if len(shares) == 1:
        return dict.fromkeys(shares, rewards[0][1])
    paid = dict(rewards)
    if any(paid):
        return paid if len(paid) == len(rewards) and paid.keys() <= shares.keys() else None
    amounts = [reward for _, reward in rewards]
    order_matters = len(set(amounts)) > 1 and len(set(shares.values())) > 1
    return None if len(amounts) < len(shares) or order_matters else dict(zip(shares, amounts, strict=True))


def _structure_name(section: _Section, sections: list[_Section]) -> str:
    """Return the name in a section's heading, or else in that of its partner: m2.srew goes with m2.trew."""
    partners = (other for other in sections if other.tag == section.tag and other.source != section.source)
    return section.name or next((other.name for other in partners if other.kind.endswith("rewards")), "")


def read_prism(
    text: str, source: str, target: str | None = None, reward: str | None = None, **arguments: Unpack[ModelSettings]
) -> MDP:
    """Read a .pexp file, or a .tra file with its `companions`. See `StateSpace.to_mdp` for the arguments."""
    reader = _PrismReader(source)
    with placed(reader.locate):
        sections = _sections(text, source, "transitions")
        if [section.kind for section in sections].count("transitions") != 1 or sections[0].kind != "transitions":
            raise FormatError("the file must start with one list of transitions.")
        for path, (kind, tag) in companions(source).items():
            sections += _sections(read_text(path), path, kind, tag)
        reader.transitions(sections[0])
        for section in sections[1:]:
            if section.kind == "labels":
                reader.labels(section)
            elif section.kind.endswith("rewards"):
                if not (name := _structure_name(section, sections)):
                    reader.space.unnamed.add(name := section.tag or "reward")
                reader.rewards(section, name)
    try:
        return reader.space.to_mdp(target, reward, **arguments)
    except ModelError as error:
        # A chain in continuous time is written like one in discrete time, unless a heading names its type.
        if error.row is not None and len(sections[0].lines[0][1].split()) == 2 and not sections[0].name:
            error.message += " If these are rates: a continuous-time Markov chain (CTMC) is not read."
        raise
