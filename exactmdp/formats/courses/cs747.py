"""The files of IIT Bombay's CS747: a word on each line, and then its numbers.

``transition s a s′ r p`` has the reward before the probability. ``end -1`` says that no state is terminal.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Unpack

from exactmdp.arithmetic.reading.literals import plain_signs, read_numeral
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.prose import refuse_prose
from exactmdp.formats.files.text import placed
from exactmdp.formats.models.state_space import read_count
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import check_size

_WORDS = ("numStates", "numActions", "start", "end", "transition", "mdptype", "discount")
_SPELT = {word.lower(): word for word in _WORDS}
_TYPES = ("episodic", "continuing")

_Line = tuple[int, list[str]]  # its number in the file, and what follows its word


def _lines(text: str, source: str) -> Iterator[tuple[str, _Line]]:
    has_begun = False
    for number, line in enumerate(text.split("\n"), 1):
        word, *rest = line.partition("#")[0].split() or [""]
        if word.lower() in _TYPES:  # some years leave out the word mdptype
            word, rest = "mdptype", [word, *rest]
        if word.lower() in _SPELT:
            has_begun = True
            yield _SPELT[word.lower()], (number, rest)
        elif word and (has_begun or suggestion(word, _WORDS)):  # a title may stand above the first line
            hint = suggestion(word, _WORDS) or f" A line starts with one of {', '.join(_WORDS)}."
            raise FormatError(f"{quoted(word)} is not a word of this format.{hint}", f"{source}:{number}")


def _below(text: str, count: int, kind: str) -> int:
    if (number := read_count(text, f"the number of one of the {kind}s")) >= count:
        raise FormatError(f"there is no {kind} {number}: there are {count}, counted from 0.")
    return number


def read_cs747(text: str, source: str, **overrides: Unpack[ModelOptions]) -> MDP:
    """Read such a file. States and actions keep their numbers, and an action with no transition is unavailable."""
    check_size(text.count("transition"))
    steps: list[_Line] = []
    settings: dict[str, _Line] = {}
    for word, line in _lines(text, source):
        if word == "transition":
            steps.append(line)
        elif settings.setdefault(word, line) is not line:
            raise FormatError(f"{word} is given twice.", f"{source}:{line[0]}")
        elif word != "end" and len(line[1]) != 1:
            raise FormatError(f"{word} takes one value.", f"{source}:{line[0]}")

    def place(word: str) -> str:
        return f"{source}:{settings[word][0]}" if word in settings else source

    def values(word: str) -> list[str]:
        return settings.get(word, (0, []))[1]

    def count(word: str) -> int:
        with placed(place(word)):
            if word not in settings:
                raise FormatError(f"the line {word} is missing.")
            return read_count(values(word)[0], "a count")

    def listed(word: str) -> list[str]:
        with placed(place(word)):
            return [] if values(word) == ["-1"] else [str(_below(state, size, "state")) for state in values(word)]

    size, actions = count("numStates"), count("numActions")
    ends = dict.fromkeys(listed("end"))
    if any(kind.lower() not in _TYPES for kind in values("mdptype")):
        raise FormatError("the mdptype is episodic or continuing.", place("mdptype"))
    found = []
    with placed(lambda: f"{source}:{number}"):
        for number, words in steps:
            if len(words) != 5:
                raise FormatError("expected 'transition state action next reward probability'.")
            s, a, t, r, p = words
            if not (read_numeral(plain_signs(r)) and read_numeral(p)):
                raise FormatError(f"expected two numbers, but found {quoted(r)} and {quoted(p)}.")
            pair = _below(s, size, "state"), _below(a, actions, "action")
            found.append((*pair, number, _below(t, size, "state"), p, r))
    found.sort()
    rows = [(str(s), str(a), str(t), p, r) for s, a, _, t, p, r in found]
    known = {row[0] for row in rows}.union(ends)
    for state in (state for state in range(size) if str(state) not in known):
        raise FormatError(f"the state {state} has no transition. If it is terminal, list it after 'end'.", place("end"))
    options: ModelOptions = {"terminal": list(ends), "start": dict.fromkeys(listed("start"), Fraction(1)) or None}
    with placed(place("discount")):
        options["discount"] = next(map(refuse_prose, values("discount")), None)
    options |= overrides
    with placed(source, lambda row: f"{source}:{found[row][2]}", place):
        return MDP(rows, **options)
