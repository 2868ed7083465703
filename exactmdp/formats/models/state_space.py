"""What the files of model checkers have in common: numbered states, labels, reward structures and rounded doubles."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import chain, repeat
from math import isqrt
from typing import Unpack

from exactmdp.arithmetic.rational import from_float, magnitude
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.text import placed
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.mdp import MDP

SUM_TOLERANCE = Fraction(1, 100_000)
"""How far PRISM and pomdp-solve let the probabilities of an action miss 1."""

# The numbers behind the doubles that Storm and PRISM print: 0.3333333333 is what they write for 1/3.
FEWEST_DIGITS = 10  # Storm prints 10 significant digits, and PRISM 12 or more. Both drop zeros at the end.
FULL_DIGITS = 15  # a numeral this long is a double, whatever wrote it
MOST_DIGITS = 17  # a longer numeral is not a double

_UNSUPPORTED = {
    "POMDP": "a POMDP, whose states are only partly observed",
    "POPTA": "a partially observable timed automaton",
    "CTMC": "a continuous-time Markov chain (CTMC)",
    "CTMDP": "a continuous-time MDP (CTMDP)",
    "MA": "a continuous-time Markov automaton",
    "MARKOV AUTOMATON": "a continuous-time Markov automaton",
    "SMG": "a stochastic game",
    "S2PG": "a stochastic game",
    "IMDP": "an interval model",
    "IDTMC": "an interval model",
}


def unsupported(kind: str) -> FormatError:
    """Return the error that refuses a kind of model by name."""
    named = _UNSUPPORTED.get(kind.upper(), f"a model of the type {quoted(kind)}")
    return FormatError(f"this is {named}. Only fully observed MDPs and Markov chains in discrete time are read.")


def read_count(text: str, what: str = "the number of a state") -> int:
    """Read a count or a position."""
    if not (text.isascii() and text.isdigit() and len(text) < 15):
        raise FormatError(f"expected {what}, but found {quoted(text)}.")
    return int(text)


@lru_cache(maxsize=4096)
def printed_number(text: str) -> Scalar:
    """Read a number or a formula exactly as a model checker printed it."""
    if text.startswith("["):
        raise unsupported("IMDP")
    number = scalar(text)
    if DISCOUNT in symbols_of(number):
        raise FormatError(f"the parameter {DISCOUNT} would be taken for the discount. Give it another name.")
    return number


def _rounding_error(printed: Fraction, fewest: int) -> Fraction:
    """Return half a unit of the last digit that was printed, or 0 if this cannot be a rounded double."""
    if printed.denominator > 1 and abs(exponent := magnitude(printed)) < 300:
        for digits in range(fewest, MOST_DIGITS + 1):
            unit = Fraction(10) ** (exponent + 1 - digits)
            if printed % unit == 0:
                return unit / 2
    return Fraction(0)


@lru_cache(maxsize=4096)
def unrounded(printed: Fraction, fewest: int = FEWEST_DIGITS) -> Fraction:
    """Return the simple fraction that prints as this decimal, if there is one, and else the decimal.

    At least `fewest` significant digits were printed, counting zeros at the end that were dropped.

    >>> [str(unrounded(Fraction(text))) for text in ("0.3333333333", "0.380952381", "0.333333", "0.3678794412")]
    ['1/3', '8/21', '333333/1000000', '919698603/2500000000']
    """
    error = _rounding_error(printed, fewest)
    if not error:
        return printed
    # Fractions with denominators up to q lie about 1/q² apart. With this q, an arbitrary decimal has
    # less than one chance in a thousand of being so near one of them.
    simple = printed.limit_denominator(max(1, isqrt(int(1 / (2000 * error)))))
    if simple and abs(simple - printed) <= error:
        return simple
    return from_float(float(printed))  # the last digits of a double in full are noise


@lru_cache(maxsize=4096)
def unrounded_distribution(printed: tuple[Fraction, ...], fewest: int = FEWEST_DIGITS) -> Sequence[Fraction]:
    """Return the probabilities that print as these, and that sum to 1 if any reading of the digits does.

    >>> [str(p) for p in unrounded_distribution((Fraction("1.525878906e-05"), Fraction("0.9999847412")))]
    ['1/65536', '65535/65536']
    """
    shares = [unrounded(p, fewest) for p in printed]
    missing = 1 - sum(shares, Fraction(0))
    if not missing:
        return shares
    # If just one probability has no short form, it may be 1 minus the others.
    long = [k for k, p in enumerate(printed) if shares[k] == p and p.denominator > 10**6]
    if len(long) == 1 and abs(missing) <= _rounding_error(shares[long[0]], fewest):
        shares[long[0]] += missing
        return shares
    return printed if sum(printed) == 1 else shares


RewardStructure = dict[tuple[int | str, ...], Scalar]
"""Rewards by (state), by (state, choice) and by (state, choice, next, action). A step is paid all that apply."""


@dataclass
class StateSpace:
    """Transitions (state, choice, next, probability), each with its line in `source`."""

    source: str
    digits: int | None = None  # the fewest significant digits to which decimals were rounded; None if they are exact
    rounding: Fraction = SUM_TOLERANCE
    rows: list[tuple[int, int, int, Scalar]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    row_actions: list[str] = field(default_factory=list)  # in a chain, each row may name an action of its own
    names: Sequence[str] = ()  # of the states, if they do not go by their numbers
    actions: dict[tuple[int, int], str] = field(default_factory=dict)
    labels: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    rewards: dict[str, RewardStructure] = field(default_factory=dict)
    unnamed: set[str] = field(default_factory=set)  # the structures that the reader had to name
    ambiguous: dict[str, FormatError] = field(default_factory=dict)  # why a structure cannot be used

    def number(self, text: str) -> Scalar:
        """Read a reward. Probabilities are read an action at a time, since they must sum to 1."""
        number = printed_number(text)
        if self.digits and isinstance(number, Fraction) and "/" not in text:
            return unrounded(number, self.digits)
        return number

    def _probabilities(self) -> list[Scalar]:
        """Return the probability of each row."""
        probabilities = [p for _, _, _, p in self.rows]
        if not self.digits:
            return probabilities
        choices: dict[tuple[int, int], list[int]] = defaultdict(list)
        for position, (s, k, _, _) in enumerate(self.rows):
            choices[s, k].append(position)
        for positions in choices.values():
            printed = tuple(p for n in positions if isinstance(p := probabilities[n], Fraction))
            if len(printed) == len(positions) and any(p.denominator > 10**4 for p in printed):
                for position, probability in zip(positions, unrounded_distribution(printed, self.digits), strict=True):
                    probabilities[position] = probability
        return probabilities

    def _rewards(self, name: str | None, target: str | None) -> RewardStructure | None:
        """Choose a reward structure; None asks for the probability of reaching the target."""
        shown = (quoted(key) + (" (unnamed)" if key in self.unnamed else "") for key in list(self.rewards)[:20])
        known = ", ".join(shown) or "none"
        if name is None:
            if target is not None:
                return None
            if len(self.rewards) > 1:
                mend = "Choose one with --reward NAME, or load(..., reward=NAME)."
                raise FormatError(f"there are several reward structures: {known}. {mend}", self.source)
            if not self.rewards:
                return {}
            (name,) = self.rewards
        elif name == "" and len(self.unnamed) == 1:
            (name,) = self.unnamed
        if name not in self.rewards:
            raise FormatError(f"there is no reward structure {quoted(name)}; the file has {known}.", self.source)
        if name in self.ambiguous:
            raise self.ambiguous[name]
        return self.rewards[name]

    def _action_names(self) -> dict[tuple[int, int], str]:
        """Name each choice by its label, with its number where a state has that label more than once."""
        names = {(s, k): self.actions.get((s, k)) or str(k) for s, k, _, _ in self.rows}
        while True:
            counts = Counter((s, name) for (s, _), name in names.items())
            if len(counts) == len(names):
                return names
            names = {(s, k): name if counts[s, name] == 1 else f"{name}#{k}" for (s, k), name in names.items()}

    def to_mdp(self, target: str | None = None, reward: str | None = None, **arguments: Unpack[ModelOptions]) -> MDP:
        """Build the undiscounted model, in which the states with the label `target` are terminal.

        With a target alone, values are the probabilities of reaching it. With a `reward` too, a policy that may
        miss the target is worth ∞, as in Storm and PRISM.
        """
        if target is not None and target not in self.labels:
            known = f" The labels are {', '.join(map(quoted, list(self.labels)[:20]))}."
            hint = suggestion(target, self.labels) or known
            raise FormatError(f"no state has the label {quoted(target)}.{hint}", self.source)
        rewards, names = self._rewards(reward, target), self._action_names()
        named: Callable[[int], str] = self.names.__getitem__ if self.names else str
        goals = set() if target is None else self.labels[target]
        starts = sorted(self.labels.get("init", ()))
        unending = "inf" if target is not None and rewards is not None else None
        rows_read = zip(self.rows, self._probabilities(), strict=True)
        transitions = [(s, names[s, k], k, t, p) for (s, k, t, _), p in rows_read]
        # Storm and PRISM give a deadlock a loop. A terminal means the same, unless the loop pays or ending matters.
        deadlocks = {t for _, _, t, _ in self.rows}.union(*self.labels.values()) - {s for s, _ in names} - goals
        looping = {s for s in deadlocks if unending or (rewards and rewards.get((s,)))}
        transitions += [(s, "0", 0, s, Fraction(1)) for s in sorted(looping)]
        terminal = {named(s): int(s in goals and rewards is None) for s in sorted(goals | (deadlocks - looping))}
        rows, lines, zero = [], [], Fraction()
        places, owns = chain(self.lines, repeat(0)), chain(self.row_actions, repeat(""))
        for (s, action, k, t, p), line, own in zip(transitions, places, owns, strict=False):
            if s not in goals:
                paid = [r for key in ((s,), (s, k), (s, k, t, own)) if (r := rewards.get(key))] if rewards else []
                rows.append((named(s), action, named(t), p, scalar(sum(paid[1:], paid[0])) if paid else zero))
                lines.append(line)
        start = {named(s): Fraction(1, len(starts)) for s in starts} or None
        options: ModelOptions = {"discount": 1, "start": start, "unending": unending, "rounding": self.rounding}
        with placed(self.source, lambda row: f"{self.source}:{lines[row]}" if self.lines else ""):
            return MDP(rows, **(options | {"terminal": terminal} | arguments))
