"""Storm's explicit format, DRN.

DRN has no discount, terminal values or names. So the file that is written holds an undiscounted model with the
same values: each step goes to an added state, labelled ``done``, with probability 1 - γ, and a terminal state pays
its value on its way there. State i of the model is state i of the file, and its first line names the query for V*.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Unpack

from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.scalars import FieldElement, NumberLike, field_element, scalar, symbols_of
from exactmdp.errors import FormatError, quoted
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.yaml_tree import parse_tree
from exactmdp.formats.models.model_file import read_model
from exactmdp.formats.models.state_space import (
    FEWEST_DIGITS,
    FULL_DIGITS,
    RewardStructure,
    StateSpace,
    printed_number,
    read_count,
    unsupported,
)
from exactmdp.formats.models.writing import json_text
from exactmdp.model.hidden.pomdp import fully_observed
from exactmdp.model.inputs import ModelSettings
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import check_size

_ORIGINAL = "//exactmdp "
_ENTRY = re.compile(r"(state|action)\s+([^\s\[]+)\s*(?:\[([^]]*)\])?(.*)")
_ON_NEXT_LINE = ("@parameters", "@reward_models", "@nr_states", "@nr_choices")


def _storm_text(number: NumberLike) -> str:
    """Write a number with each coefficient in brackets and each power spelt out, as in ``(1)+(-2)*p^1``."""
    value = scalar(number)
    if isinstance(value, Fraction):
        return fraction_text(value)
    top, bottom = (
        "+".join("*".join([f"({integer_text(c)})", *(f"{n}^{k}" for n, k in powers)]) for c, powers in terms_of(part))
        for part in (value.top, value.bottom)
    )
    return top if value.bottom.is_one() else f"({top})/({bottom})"


def _body(mdp: MDP, shift: FieldElement) -> Iterator[str]:
    table, discount, done = mdp.table, field_element(mdp.exact_discount), len(mdp.states)
    starts = {mdp.index(state) for state, share in (mdp.exact_start or {}).items() if share} or {0}
    initial = dict.fromkeys(starts, " init")
    leaving = [f"\t\t{done} : {_storm_text(1 - discount)}"] if discount != 1 else []
    moving = cache(lambda weight, scale: _storm_text(discount * weight / scale))
    paying = cache(lambda reward, scale: _storm_text(field_element(table.sense) * reward / scale + shift))
    for state, (choices, scale) in enumerate(zip(table.choices, table.scales, strict=True)):
        yield f"state {state} [0]{initial.get(state, '')}"
        for position, (action, choice) in enumerate(zip(mdp.structure.actions[state], choices, strict=True)):
            name = label_text(action) if re.fullmatch(r"\w{1,60}", label_text(action), re.ASCII) else position
            yield f"\taction {name} [{paying(choice.reward, scale)}]"
            for target, weight in sorted(zip(choice.targets, choice.weights, strict=True)) if discount else ():
                yield f"\t\t{target} : {moving(weight, scale)}"
            yield from leaving
    for state, value in enumerate(mdp.structure.terminal, len(table.choices)):
        worth = _storm_text(field_element(value) + (shift / (1 - discount) if shift else 0))
        yield f"state {state} [0] terminal{initial.get(state, '')}\n\taction end [{worth}]\n\t\t{done} : 1"
    yield f"state {done} [0] done\n\taction stay [0]\n\t\t{done} : 1"


def _query(mdp: MDP) -> str:
    """Say how to ask Storm for V*. Its ``F`` gives ∞ to a policy that may never end, and ``C`` what it collects."""
    if mdp.exact_discount != 1 or mdp.unending == "inf":
        return f'The optimal values are R{mdp.objective}=? [F "done"].'
    if mdp.unending is None:
        return f"The optimal values are R{mdp.objective}=? [C]."
    return 'Storm has no query for these values: here a policy that may never reach "done" is worth -inf.'


def drn_text(mdp: MDP, *, shift: NumberLike = 0, original: bool = True) -> str:
    """Write a model as DRN; with symbols, as parametric DRN.

    `shift` is added to every reward, which adds shift / (1 - γ) to every value. With `original`, comments hold
    the model itself, so that `read_drn` gives it back exactly.
    """
    extra = scalar(shift)
    if extra and mdp.exact_discount == 1:
        raise FormatError("at γ = 1, a shift of the rewards would change the problem.")
    symbols = sorted({*mdp.symbols, *symbols_of(extra)})
    for symbol in symbols:
        if not re.fullmatch(r"[A-Za-z]\w*", symbol, re.ASCII):
            raise FormatError(f"DRN cannot hold the symbol {quoted(symbol)}.")
    choices = sum(map(len, mdp.structure.actions)) + len(mdp.structure.terminal) + 1
    lines = [f"// Written by exactmdp. {_query(mdp)}"]
    if original and not extra:
        lines += [_ORIGINAL + line for line in json_text(mdp).split("\n") if line]
    lines += ["@type: MDP", "@parameters", " ".join(symbols), "@reward_models", "reward"]
    lines += ["@nr_states", str(len(mdp.states) + 1), "@nr_choices", str(choices), "@model"]
    return "\n".join([*lines, *_body(mdp, field_element(extra)), ""])


def _original(text: str, source: str) -> MDP | None:
    """Return the model that `drn_text` left in the comments, if there is one."""
    comments = re.findall(rf"(?m)^{_ORIGINAL}(.*)", text)
    if not comments:
        return None
    return fully_observed(read_model(parse_tree("\n".join(comments), f"{source}, in its comments", is_json=True)))


def _tokens(text: str) -> list[str]:
    return re.sub(r"(?m)^//.*", "", text).split()


class _DrnReader:
    """Reads a file line by line into a `StateSpace`. `line` is where an error has been found."""

    def __init__(self, source: str) -> None:
        self.space = StateSpace(source)
        self.header: dict[str, str] = {}
        self.line = 0
        self._placeholders: dict[str, str] = {}
        self._columns: list[RewardStructure] = []  # the reward structures, by their position in the brackets
        self._names = ""  # the line that names them, with its spaces
        self._exported = self._is_chain = False
        self._state = self._choice = -1
        self._choices = self._size = 0
        self._empty = False  # the last action has no transition yet

    def read(self, text: str) -> None:
        key = None
        for self.line, written in enumerate(text.split("\n"), 1):
            line = written.strip()
            if not line or line.startswith("//"):
                self._exported |= line.startswith("// Exported by")
                continue
            if key == "@model":
                self._model_line(line)
            elif line.startswith("@"):
                key = self._heading(line)
            elif key == "@placeholders" and ":" in line:
                name, _, value = line.partition(":")
                self._placeholders[name.strip()] = value.strip()
            elif key in _ON_NEXT_LINE and not self.header[key]:
                self.header[key] = line
                self._names = written if key == "@reward_models" else self._names
            else:
                raise FormatError(f"{quoted(line)} is out of place in the header.")
        if key != "@model" or self._state + 1 != self._size or self._empty:
            raise FormatError("the file ends before all the states that @nr_states declares are complete.")
        if self.header.get("@nr_choices") and read_count(self.header["@nr_choices"], "a count") != self._choices:
            raise FormatError(f"there are {self._choices} actions, not the number that @nr_choices declares.")
        self._name_rewards()

    def _name_rewards(self) -> None:
        """Match the names to the columns. Storm writes a space after each name, and an unnamed structure is empty."""
        names = self.header.get("@reward_models", "").split()
        if len(names) < len(self._columns) and self._names:
            names = re.split(r"[ \t]", self._names.rstrip())
            if len(names) > len(self._columns):
                raise FormatError("the names under @reward_models do not fit the rewards. Put one space after each.")
        for position in range(max(len(names), len(self._columns))):
            name = names[position] if position < len(names) else ""
            if not name:
                self.space.unnamed.add(name := str(position))
            if name in self.space.rewards:
                raise FormatError(f"two structures under @reward_models are called {quoted(name)}.")
            self.space.rewards[name] = self._columns[position] if position < len(self._columns) else {}

    def _heading(self, line: str) -> str:
        key, _, value = (part.strip() for part in line.partition(":"))
        if key not in (*_ON_NEXT_LINE, "@type", "@value_type", "@placeholders", "@model"):
            raise FormatError(f"{quoted(key)} is not a heading of DRN.")
        if key in self.header:
            raise FormatError(f"{key} is given twice.")
        self.header[key] = value
        if key == "@type" and value.upper() not in ("MDP", "DTMC"):
            raise unsupported(value)
        if key == "@value_type" and "interval" in value.lower():
            raise unsupported("IMDP")
        if key == "@model":
            if "@type" not in self.header:
                raise FormatError("@type must come before @model.")
            self._is_chain = self.header["@type"].upper() == "DTMC"
            self._size = read_count(self.header.get("@nr_states", ""), "a count under @nr_states")
            # Older releases of Storm, and PRISM, name no type; they print exact numbers as fractions.
            numbers = self.header.get("@value_type", "").lower()
            if numbers in ("", "double"):
                self.space.digits = FEWEST_DIGITS if numbers or self._exported else FULL_DIGITS
            else:
                self.space.rounding = Fraction(0)
        return key

    def _resolved(self, text: str) -> str:
        return self._placeholders.get(text.strip(), text.strip())

    def _model_line(self, line: str) -> None:
        space = self.space
        if line[0].isdigit():
            target, colon, probability = line.partition(":")
            if self._choice < 0 <= self._state and self._is_chain:
                self._choice, self._choices = 0, self._choices + 1  # a chain may leave out its one action
            if not colon or self._choice < 0:
                raise FormatError("expected 'next : probability', under an action.")
            if (position := read_count(target.strip())) >= self._size:
                raise FormatError(f"there is no state {position}: @nr_states is {self._size}.")
            space.rows.append((self._state, self._choice, position, printed_number(self._resolved(probability))))
            space.lines.append(self.line)
            self._empty = False
            return
        entry = _ENTRY.fullmatch(line)
        if not entry or (entry[1] == "action" and self._state < 0):
            raise FormatError(f"expected a state, an action or a transition, but found {quoted(line)}.")
        if self._empty:
            raise FormatError("the action before this line has no transitions.")
        kind, name, rewards, labels = entry.groups()
        key: tuple[int, ...]
        if kind == "state":
            self._state, self._choice = self._state + 1, -1
            if read_count(name) != self._state:
                raise FormatError(f"expected state {self._state}: states are numbered in order from 0.")
            for label in re.findall(r'"[^"]+"|[^\s"]+', labels):
                if label[0] in "[{!":
                    raise FormatError(f"{quoted(label)} is not a label. A state is 'state number [rewards] labels'.")
                space.labels[label.strip('"')].add(self._state)
            key = (self._state,)
        else:
            if labels.strip():
                raise FormatError(f"{quoted(labels.strip())} is out of place. An action is 'action name [rewards]'.")
            if self._choice >= 0 and self._is_chain:
                raise FormatError("a state of a DTMC has one action, and this is a second. Is the @type MDP?")
            self._choice, self._choices, self._empty = self._choice + 1, self._choices + 1, True
            key = self._state, self._choice
            space.actions[key] = "" if name == "__NOLABEL__" else name
        amounts = rewards.split(",") if rewards else []
        self._columns += [{} for _ in range(len(self._columns), len(amounts))]
        for structure, amount in zip(self._columns, amounts, strict=False):
            if value := space.number(self._resolved(amount)):
                structure[key] = value


def drn_space(text: str, source: str) -> StateSpace:
    """Read the DRN that Storm made of the file `source`."""
    check_size(text.count("\t\t"))
    reader = _DrnReader(source)
    reader.read(text)
    return reader.space


def read_drn(
    text: str, source: str, target: str | None = None, reward: str | None = None, **arguments: Unpack[ModelSettings]
) -> MDP:
    """Read an MDP or a DTMC. See `StateSpace.to_mdp` for the arguments."""
    reader = _DrnReader(source)
    with placed(lambda: f"{source}:{reader.line}" if reader.line else source):
        check_size(text.count("\t\t"))
        if target is None and reward is None and (mdp := _original(text, source)):
            if _tokens(drn_text(mdp, original=False)) == _tokens(text):
                return mdp.replace(**arguments) if arguments else mdp
            # The file has been edited. Its numbers count, but only the comments know what the question is.
            arguments.setdefault("objective", mdp.objective)
            if mdp.unending and mdp.exact_discount == 1:
                target, reward = "done", "reward"
                arguments.setdefault("unending", mdp.unending)
        reader.read(text)
    return reader.space.to_mdp(target, reward, **arguments)
