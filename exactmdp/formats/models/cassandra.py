"""Cassandra's file format, as pomdp-solve reads it: an MDP, or with observations a POMDP.

Later entries replace earlier ones, ``*`` stands for every state or action, and what is not given is 0. A few words
can stand for millions of transitions, so nothing is written out until the whole file has been read and counted.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain, product
from math import prod
from typing import NamedTuple, Unpack

from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.english import counted
from exactmdp.errors import FormatError, ModelError, quoted, suggestion
from exactmdp.formats.files.text import placed
from exactmdp.formats.models.spelling import OBJECTIVES
from exactmdp.formats.models.state_space import SUM_TOLERANCE, read_count
from exactmdp.model.hidden.observations import ObservationRow
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import check_discount, check_size, distribution_fault

_STARTS = ("start", "start include", "start exclude")
_KEYWORDS = ("discount", "values", "states", "actions", "observations", *_STARTS, "T", "O", "R")
_KEYWORD = r"(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|[TRO])\s*:"
_STATEMENT = re.compile(rf"(?<![^\s]){_KEYWORD}")
_NUMBER = re.compile(r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+|/\d+)?")
# pomdp-solve needs no space after a number or a star: "R:*:*:*-1" and "0.5values:" are as good as with one.
_BEFORE_KEYWORD = re.compile(rf"(?<![^\s:*])([-+]?[\d.]++)(?={_KEYWORD})")
_JOINED = re.compile(r"(\*|\d++(?=[-+a-z]))(.+)")
_ZERO, _ONE = Fraction(), Fraction(1)

_Key = tuple[int | None, ...]
"""An action, a state, a next state and perhaps an observation; None stands for all."""

_COLUMNS = {"T": "states", "O": "observations"}  # what a row of each table is a distribution over


class _RowRule(NamedTuple):
    """What a ``T`` or ``O`` statement says of each row that it covers. A `whole` one replaces all before it."""

    rank: int  # a later statement has a higher one
    line: int
    whole: bool
    row: Callable[[int], dict[int, Scalar]]  # by state


def _statements(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the keyword and the rest of each statement."""
    text = _BEFORE_KEYWORD.sub(r"\1 ", re.sub(r"#.*", "", text))
    line, begin, keyword = 1, 0, ""
    for match in _STATEMENT.finditer(text):
        rest = text[begin : match.start()]
        if keyword in ("T", "O", "R") and len(rest) < 1000 and rest.rstrip()[-1:] in ("", ":"):
            continue  # a state or an action that is called T, O or R
        yield line, keyword, rest
        line += rest.count("\n")
        begin, keyword = match.end(), " ".join(match[1].split())
    yield line, keyword, text[begin:]


class _CassandraReader:
    """Keeps each statement as it is written, with its stars, until `model` writes the rows out."""

    def __init__(self, source: str) -> None:
        self.source, self.line = source, 1
        self._places: dict[str, str] = defaultdict(str)  # of the arguments
        self.names: dict[str, Sequence[str | int]] = {}  # a range, where only their number is given
        self._positions: dict[str, dict[str, int]] = {}
        self.arguments: ModelOptions = {"rounding": SUM_TOLERANCE}
        self.rules: dict[str, dict[_Key, list[_RowRule]]] = {"T": {}, "O": {}}  # by action and state
        self.rewards: dict[_Key, tuple[int, Scalar]] = {}  # each with its rank in the file
        self._start: Callable[[], dict[int, Scalar]] | None = None
        self._start_size = 0
        self._seen: dict[str, list[str]] = {}
        self._named: set[int | None] = set()  # the states that a ``T`` statement names
        self._work = 0
        self._number = cache(_number)

    def place(self, line: int) -> str:
        return f"{self.source}:{line}"

    def _spend(self, entries: int) -> None:
        """Count what a statement stands for before it is written out."""
        self._work += entries
        check_size(self._work)

    def _declared(self, kind: str) -> Sequence[str | int]:
        if kind not in self.names:
            raise FormatError(f"'{kind}:' must come before this.")
        return self.names[kind]

    def _find(self, word: str, kind: str) -> int | None:
        names = self._declared(kind)
        if word == "*" or word in self._positions[kind]:
            return self._positions[kind].get(word)
        if word.isdigit() and read_count(word) < len(names):
            return int(word)
        raise FormatError(f"there is no {kind[:-1]} {quoted(word)}.{suggestion(word, names)}")

    def _all(self, position: int | None, kind: str) -> range:
        return range(len(self._declared(kind))) if position is None else range(position, position + 1)

    def _numbers(self, words: list[str], count: int) -> list[Scalar]:
        numbers = list(map(self._number, words))
        if len(numbers) != count:
            raise FormatError(f"expected {counted(count, 'number')}, but found {len(words)}.")
        return numbers

    def statement(self, keyword: str, rest: str) -> None:
        if keyword in ("T", "O", "R"):
            *fields, last = (part.split() for part in rest.split(":"))
            for words in fields:
                if len(words) > 1:
                    raise FormatError(f"{quoted(words[-1])} is not a keyword.{suggestion(words[-1], _KEYWORDS)}")
            if not last or not all(fields):
                raise FormatError("an action or a state is missing.")
            is_name = any(last[0] in names for names in self._positions.values())
            if not is_name and (joined := _JOINED.fullmatch(last[0])):
                last[:1] = joined.groups()
            names = [words[0] for words in (*fields, last)]
            kinds = ["actions", "states", _COLUMNS.get(keyword, "states")]
            if keyword == "R" and "observations" in self.names:
                kinds.append("observations")
            elif keyword == "R" and names[3:] == ["*"]:
                names.pop()  # any observation
            if len(names) > len(kinds):
                parts = ("next", "observation") if keyword == "O" else ("state", "next", "observation")
                raise FormatError(f"expected '{keyword}: action : {' : '.join(parts[: len(kinds) - 1])} number'.")
            key = list(map(self._find, names, kinds))
            if keyword == "R":
                self._rewards(key, _signed(last[1:]), kinds)
            else:
                self._probabilities(keyword, key, _signed(last[1:]))
            return
        before, colon, _ = rest.partition(":")
        if colon or (before.strip() and not keyword):
            stray = (before.split() or [":"])[-1 if keyword else 0]
            self.line += before.count("\n", 0, before.rfind(stray))
            raise FormatError(f"{quoted(stray)} is not a keyword.{suggestion(stray, _KEYWORDS)}")
        if keyword:
            self._preamble(keyword, rest.split())

    def _preamble(self, keyword: str, words: list[str]) -> None:
        if self._seen.setdefault(keyword[:5], [keyword, *words]) != [keyword, *words]:
            raise FormatError(f"'{keyword}:' is given twice.")
        if keyword == "discount":
            (self.arguments["discount"],) = self._numbers(_signed(words), 1)
            self._places["discount"] = self.place(self.line)
        elif keyword == "values":
            if not (objective := OBJECTIVES.get(" ".join(words).lower())):
                raise FormatError("'values:' is followed by reward or cost.")
            self.arguments["objective"] = objective
        elif keyword in ("states", "actions", "observations"):
            if keyword == "observations" and self.rewards:
                raise FormatError("'observations:' must come before the rewards.")
            count = read_count(words[0]) if len(words) == 1 and words[0].isdigit() else None
            check_size((count or len(words)) * max(map(len, self.names.values()), default=1))
            self.names[keyword] = words if count is None else range(count)
            self._positions[keyword] = {word: position for position, word in enumerate(words) if count is None}
            if not self.names[keyword] or len(set(words)) < len(words) or "*" in words:
                raise FormatError(f"'{keyword}:' is followed by their number, or by names that all differ.")
        else:
            self._read_start(keyword, words)

    def _read_start(self, keyword: str, words: list[str]) -> None:
        size = len(self._declared("states"))
        words = ["*"] if words == ["uniform"] else words
        is_share = size == 1 and words not in (["*"], ["0"], [str(self.names["states"][0])])
        are_names = all(word in self._positions["states"] and not _NUMBER.fullmatch(word) for word in words)
        if keyword == "start" and not (words and are_names) and (len(words) != 1 or is_share):
            shares = {state: share for state, share in enumerate(self._numbers(words, size)) if share}
            self._start, self._start_size = lambda: shares, len(shares)
            return
        named = {self._find(word, "states") for word in set(words)}
        listed: Collection[int | None] = range(size) if None in named else named
        excluded = keyword.endswith("exclude")
        self._start_size = count = size - len(listed) if excluded else len(listed)
        share: Scalar = Fraction(1, count or 1)
        self._start = cache(lambda: dict.fromkeys((s for s in range(size) if (s in listed) != excluded), share))

    def _probabilities(self, table: str, key: list[int | None], words: list[str]) -> None:
        states, size = len(self._declared("states")), len(self._declared(_COLUMNS[table]))
        action, state, target = (*key, None, None)[:3]
        row: Callable[[int], dict[int, Scalar]]
        length: int | Fraction  # of a row, on average
        if len(key) == 3 or words == ["uniform"]:
            (share,) = self._numbers(words, 1) if len(key) == 3 else [Fraction(1, size)]
            targets = self._all(target, _COLUMNS[table]) if share or target is not None else ()
            row, length = lambda _: dict.fromkeys(targets, share), len(targets)
        elif words == ["identity"] and len(key) == 1 and size == states:
            row, length = lambda s: {s: _ONE}, 1
        elif words == ["reset"] and len(key) == 2 and table == "T":
            if not (start := self._start):
                raise FormatError("'reset' needs a 'start:' before it.")
            row, length = lambda _: start(), self._start_size
        else:
            numbers = self._numbers(words, size * states ** (2 - len(key)))
            rows = [{t: p for t, p in enumerate(numbers[n : n + size]) if p} for n in range(0, len(numbers), size)]
            row, length = lambda s: rows[s % len(rows)], Fraction(sum(map(len, rows)), len(rows))
        self._spend(int(len(self._all(action, "actions")) * len(self._all(state, "states")) * max(1, length)))
        self.rules[table].setdefault((action, state), []).append(_RowRule(self._work, self.line, target is None, row))
        if table == "T":
            self._named.update((state, target))

    def _rewards(self, key: list[int | None], words: list[str], kinds: list[str]) -> None:
        if len(key) > 1 and len(words) == 1:
            key = key + [None] * (len(kinds) - len(key))
        ranges = [self._all(None, kind) for kind in kinds[len(key) :]]
        numbers = self._numbers(words, prod(map(len, ranges)))
        self._spend(1)
        for rest, reward in zip(product(*ranges), numbers, strict=True):
            self.rewards[(*key, *rest)] = self._work, reward

    def _covering(self, action: int, state: int, table: str = "T") -> list[_RowRule]:
        keys = (action, state), (action, None), (None, state), (None, None)
        return sorted(rule for key in keys for rule in self.rules[table].get(key, ()))

    def _outcomes(self, action: int, state: int, table: str = "T") -> tuple[list[tuple[int, Scalar]], int]:
        """Return a row of T or O, and the line that last set it."""
        rules = self._covering(action, state, table)
        last_whole = max((k for k, rule in enumerate(rules) if rule.whole), default=0)
        row: dict[int, Scalar] = {}
        for rule in rules[last_whole:]:
            row.update(rule.row(state))
        if not (outcomes := sorted((t, p) for t, p in row.items() if p)):
            what = "transitions" if table == "T" else "observations"
            raise FormatError(f"no {what} are given for {self._naming(action, state)}.")
        return outcomes, rules[-1].line

    def _naming(self, action: int, state: int) -> str:
        return f"{quoted(str(self.names['actions'][action]))} in {quoted(str(self.names['states'][state]))}"

    def _check_samples(self, rescale: bool) -> None:
        """Find faults before much is written out: the states, or actions, that ``T`` never names are all alike."""
        states = _samples(self._named, len(self._declared("states")))
        actions = _samples({action for action, _ in self.rules["T"]}, len(self._declared("actions")))
        if 2 * len(states) * len(actions) > len(self.names["states"]) * len(self.names["actions"]):
            return
        # A row that nothing covers costs nothing to refuse, so it goes first.
        bare = (pair for pair in product(states, actions) if not self._covering(pair[1], pair[0]))
        for state, action in chain(bare, product(states, actions)):
            outcomes, line = self._outcomes(action, state)
            shares = [p for _, p in outcomes]
            is_near = abs(sum((p for p in shares if isinstance(p, Fraction)), _ZERO) - 1) <= SUM_TOLERANCE
            if not (rescale or is_near) and (fault := distribution_fault(shares)):
                raise ModelError(f"the probabilities of {self._naming(action, state)} {fault}", self.place(line))

    def _rows(self) -> tuple[list[tuple[str, str, str, Scalar, Scalar]], list[int]]:
        """Return the rows, and the line that last set each."""
        states, actions = (list(map(str, self._declared(kind))) for kind in ("states", "actions"))
        if self._start:
            self.arguments |= {"start": {states[state]: share for state, share in self._start().items()}}
        shapes = {tuple(part is not None for part in key) for key in self.rewards}
        by_observation = any(shape[3:] == (True,) for shape in shapes)

        def paid(*case: int) -> Scalar:
            keys = (tuple([x if named else None for x, named in zip(case, shape, strict=False)]) for shape in shapes)
            return max((self.rewards.get(key, nothing) for key in keys), default=nothing)[1]

        def mean_paid(a: int, s: int, t: int) -> Scalar:
            """A reward that depends on the observation counts by its mean, which gives every policy the same value."""
            seen, _ = self._outcomes(a, t, "O")
            self._spend(len(seen))
            total = sum(field_element(p) for _, p in seen)
            return scalar(sum(field_element(p) * field_element(paid(a, s, t, o)) for o, p in seen) / (total or 1))

        rows, lines, nothing = [], [], (0, _ZERO)
        for s, state in enumerate(states):
            for a, action in enumerate(actions):
                outcomes, line = self._outcomes(a, s)
                for t, probability in outcomes:
                    reward = mean_paid(a, s, t) if by_observation else paid(a, s, t, 0)
                    rows.append((state, action, states[t], probability, reward))
                    lines.append(line)
        return rows, lines

    def _with_observations(self, mdp: MDP, rescale: bool) -> POMDP:
        names = list(map(str, self.names["observations"]))
        rows, lines = [], []
        for a, action in enumerate(self.names["actions"]):
            for s, state in enumerate(mdp.states):
                outcomes, line = self._outcomes(a, s, "O")
                rows += [ObservationRow(str(action), state, names[o], probability) for o, probability in outcomes]
                lines += [line] * len(outcomes)
        with placed(self.source, lambda row: self.place(lines[row])):
            return POMDP.of_rows(mdp, rows, names, rescale, SUM_TOLERANCE)

    def model(self, overrides: ModelOptions) -> MDP | POMDP:
        rescale = overrides.get("rescale", False)
        lines: list[int] = []
        with placed(self.source, lambda row: self.place(lines[row]), self._places.__getitem__):
            check_discount(_ONE if "discount" in overrides else scalar(self.arguments.get("discount") or 0))
            self._check_samples(rescale)
            rows, lines = self._rows()
            self.arguments |= overrides
            mdp = MDP(rows, **self.arguments)
            return self._with_observations(mdp, rescale) if "observations" in self.names else mdp


def _samples(named: set[int | None], count: int) -> list[int]:
    """Return the positions that are named, and the first that is not."""
    other = next((position for position in range(count) if position not in named), None)
    return sorted(position for position in {*named, other} if position is not None)


def _signed(words: list[str]) -> list[str]:
    """Join each sign to the number after it, wherever the spaces are: "1-2" and "1 - 2" are both 1 and -2."""
    return re.sub(r"(?<![eE])([-+]) ?", r" \1", " ".join(words)).split()


def _number(word: str) -> Scalar:
    if not _NUMBER.fullmatch(word):
        raise FormatError(f"expected a number, but found {quoted(word)}.")
    return scalar(word)


def read_cassandra(text: str, source: str, **arguments: Unpack[ModelOptions]) -> MDP | POMDP:
    """Read a model. `arguments` are those of `MDP`, and take the place of the file's."""
    reader = _CassandraReader(source)
    with placed(lambda: reader.place(reader.line)):
        for reader.line, keyword, rest in _statements(text):
            reader.statement(keyword, rest)
    return reader.model(arguments)
