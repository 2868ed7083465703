"""Reading the transitions of a model, and checking that they are probability distributions."""

from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, reduce
from itertools import starmap

from flint import fmpq, fmpz

from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.printing import extended_scalar, number_text
from exactmdp.arithmetic.rational import approximate_text, to_fmpq, to_fraction
from exactmdp.arithmetic.reading.bounded import LONG, Allowance, Bounded, bits_of, bounded_subs
from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.arithmetic.scalars import NumberLike, Scalar, field_element, own_symbols_of, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, NO_SYMBOLS, OwnSymbols
from exactmdp.errors import LimitError, ModelError, NumberError, quoted, suggestion
from exactmdp.memory import collector_paused
from exactmdp.model.arguments import read_number, reading_field
from exactmdp.model.distributions import (
    DOUBLE_NOISE,
    Adjustment,
    Padded,
    as_distribution,
    may_be_rounded,
    noise_of,
    simple_fractions,
)
from exactmdp.model.frozen import Blanks, Foreign, is_pandas, terminal_by_label
from exactmdp.model.inputs import TerminalLike, TransitionsLike
from exactmdp.model.labels import Label
from exactmdp.model.nested import python_rows
from exactmdp.model.table import PaidMove, Rows, SharedMove
from exactmdp.model.tabular import frame_rows, in_row_order, matrix_rows

MAX_TRANSITIONS = 5_000_000


@dataclass(frozen=True)
class Structure:
    """Numbered states, terminals last; and for each other state its actions and their outcomes."""

    states: tuple[Label, ...]
    actions: Sequence[tuple[Label, ...]]
    rows: Sequence[Sequence[Rows]]
    first_rows: Sequence[Sequence[int]]  # where each action first stood in the input
    terminal: tuple[Scalar, ...]
    symbols: frozenset[str]
    own_symbols: OwnSymbols = NO_SYMBOLS  # the sympy symbols that the user gave
    noise: Fraction = DOUBLE_NOISE  # how far one probability may be off, because it was a float
    padded: Padded = field(default_factory=dict)
    rounding: Fraction = Fraction(0)  # how far a sum may be off, because a format says so
    adjustment: Adjustment = Adjustment()  # noqa: RUF009

    @cached_property
    def nonterminal(self) -> tuple[Label, ...]:
        return self.states[: len(self.actions)]

    @cached_property
    def blank_nonterminal(self) -> Blanks:
        """What every result's tables by state start from, as `blank_states` is for those with the terminals."""
        return Blanks(dict.fromkeys(self.nonterminal, ...))

    @cached_property
    def blank_states(self) -> Blanks:
        return Blanks(self.blank_nonterminal | dict.fromkeys(self.states[len(self.actions) :], ...))

    def count_transitions(self) -> int:
        return sum(len(outcomes) for of_state in self.rows for outcomes in of_state)

    def every_action(self) -> tuple[Label, ...]:
        """Return the actions of all the states, each once, in the order in which they first occur."""
        return tuple(dict.fromkeys(action for of_state in self.actions for action in of_state))


def check_size(transitions: int) -> None:
    """Refuse a number of transitions that is past the limit."""
    if transitions > MAX_TRANSITIONS:
        raise LimitError(f"the model has more than {MAX_TRANSITIONS:,} transitions, which is the limit.")


def unused_label(word: str, taken: Container[Label]) -> str:
    """Return `word`, with as many primes as make it new."""
    while word in taken:
        word += "'"
    return word


class _Numbers:
    """Reads each distinct number once, notes the symbols that occur, and counts the bits of long numbers."""

    def __init__(self) -> None:
        self._short: dict[object, Scalar] = {}
        self._long: dict[object, tuple[Scalar, int]] = {}
        self._allowance = Allowance()
        self.symbols: set[str] = set()
        self.own_symbols = NO_SYMBOLS
        self.noise = DOUBLE_NOISE
        self.padded: dict[Scalar, Fraction] = {}

    def read(self, number: object) -> Scalar:
        if type(number) is Fraction:
            top, bottom = number.as_integer_ratio()
            if (bits := top.bit_length() + bottom.bit_length()) > LONG:
                self._allowance.spend(bits)
                return to_fraction(number)  # which prints at any length
            return number
        key: object = number if type(number) is str else (type(number), number, own_symbols_of(number))
        try:
            return self._short[key]
        except TypeError:
            key = object()
        except KeyError:
            pass
        if key not in self._long:
            value = read_number(number)
            self.noise = max(self.noise, noise_of(number))
            self.symbols.update(symbols_of(value))
            if type(number) is str and number.endswith("0") and (typed := read_numeral(number)) and typed.unit:
                self.padded[value] = min(to_fraction(typed.unit), self.padded.get(value, Fraction(1)))
            self.own_symbols |= own_symbols_of(value)
            if (bits := bits_of(field_element(value))) <= LONG:
                return self._short.setdefault(key, value)
            self._long[key] = value, bits
        value, bits = self._long[key]
        self._allowance.spend(bits)
        return value


def _denominators(rows: Rows) -> set[int]:
    if isinstance(rows, PaidMove):
        return {rows.move.total, rows.reward.denominator}
    return {x.denominator for row in rows for x in row[1:] if isinstance(x, Fraction)}


def check_growth(structure: Structure) -> None:
    """Refuse rows whose sums over a common denominator would be vastly longer than the rows themselves."""
    checked: set[tuple[int, ...]] = set()
    for s, actions in enumerate(structure.rows):
        try:
            if (count := sum(map(len, actions))) > 100:
                common = fmpz(1)
                for denominator in set().union(*map(_denominators, actions)):
                    common = common.lcm(denominator)
                    Allowance().spend(int(common.bit_length()) * count)
            for rows in actions if structure.symbols else ():
                symbolic = [(p, r) for _, p, r in rows if not (isinstance(p, Fraction) and isinstance(r, Fraction))]
                if (key := tuple(id(number) for pair in symbolic for number in pair)) not in checked:
                    checked.add(key)
                    steps, pairs = Bounded(), [(field_element(p), field_element(r)) for p, r in symbolic]
                    steps.total(p for p, _ in pairs)
                    steps.total(starmap(steps.multiply, pairs))
        except LimitError as error:
            message = f"the sum over the outcomes in {quoted(structure.states[s])}: {error.message}"
            raise ModelError(message, row=structure.first_rows[s][0]) from error


@collector_paused()
def read_structure(transitions: TransitionsLike, terminal: TerminalLike) -> Structure:
    """Number the states and actions of rows or nested dicts, and read their numbers.

    The one row of an action may have a `SharedMove` for its next state, with the probability 1 and a rational reward.
    """
    numbers = _Numbers()
    given = given_terminals(terminal, 0)
    with reading_field("terminal", "a terminal value"):
        ends = {state: numbers.read(value) for state, value in given.items()}
    if isinstance(transitions, str) or not isinstance(transitions, Iterable) or getattr(transitions, "ndim", 1) == 0:
        raise ModelError("transitions must be rows or nested dicts. To read a file, use load().", field="transitions")
    check_size(len(transitions) if isinstance(transitions, Sized) and not hasattr(transitions, "tocoo") else 0)
    grouped: dict[Label, dict[Label, list[tuple[Label, Scalar, Scalar, int]]]] = {}
    read = numbers.read
    for position, row in enumerate(_full_rows(transitions, ends)):
        if position == MAX_TRANSITIONS:
            check_size(position + 1)
        try:
            state, action, target, probability, reward = [] if isinstance(row, str | dict) else row
            outcome = target, read(probability), read(reward), position
            grouped.setdefault(state, {}).setdefault(action, []).append(outcome)
            hash(target)
        except (NumberError, LimitError) as error:
            raise ModelError(f"{quoted(action)} in {quoted(state)}: {error.message}", row=position) from error
        except (TypeError, ValueError):
            raise ModelError(
                f"{quoted(row)} is not a row (state, action, next, probability, reward) with hashable labels.",
                row=position,
            ) from None
    for state, value in ends.items():
        for action, outcomes in grouped.pop(state, {}).items():
            # An idle self-loop is how many programs write "terminal", and means the same.
            if value or any(target != state or reward for target, _, reward, _ in outcomes):
                raise ModelError(
                    f"{quoted(state)} is terminal, yet has the action {quoted(action)}. Remove one or the other.",
                    row=outcomes[0][3],
                )
    states = (*grouped, *ends)
    if not states:
        raise ModelError("the model has no transitions.", field="transitions")
    index = {state: position for position, state in enumerate(states)}
    moves = cache(lambda move: SharedMove(tuple(map(index.__getitem__, move.targets)), move.weights, move.adjustment))

    def numbered(outcomes: list[tuple[Label, Scalar, Scalar, int]]) -> Rows:
        if type(move := outcomes[0][0]) is SharedMove and isinstance(reward := outcomes[0][2], Fraction):
            return PaidMove(moves(move), reward)
        return [(index[t], p, r) for t, p, r, _ in outcomes]

    try:
        rows = [list(map(numbered, actions.values())) for actions in grouped.values()]
    except KeyError as error:
        (missing,) = error.args
        everything = (outcome for actions in grouped.values() for outcomes in actions.values() for outcome in outcomes)
        first = min(position for target, _, _, position in everything if target in (missing,))  # `in` also finds a NaN
        if isinstance(missing, tuple) and ends and ends.keys() == set(missing):
            raise ModelError(
                f"the state {quoted(missing)} has no actions and is not terminal. "
                f"One terminal state that is a tuple needs a list around it: terminal=[{quoted(missing)}].",
                row=first,
            ) from None
        raise dead_end(missing, states, first) from None
    first_rows = [[outcomes[0][3] for outcomes in actions.values()] for actions in grouped.values()]
    labels = [tuple(actions) for actions in grouped.values()]
    values, symbols, own_symbols = tuple(ends.values()), frozenset(numbers.symbols), numbers.own_symbols
    structure = Structure(states, labels, rows, first_rows, values, symbols, own_symbols, numbers.noise, numbers.padded)
    if not moves.cache_info().currsize:
        return structure
    adjustments = (each.move.adjustment for actions in rows for each in actions if isinstance(each, PaidMove))
    return replace(structure, adjustment=reduce(Adjustment.joined, adjustments))


def _full_rows(transitions: TransitionsLike, terminal: Iterable[Label]) -> Iterable[Foreign]:
    """Return rows of five entries. Those that may be so already, perhaps millions, are passed on unchecked."""
    transitions = in_row_order(transitions)
    if getattr(transitions, "ndim", None) == 2:
        transitions = matrix_rows(transitions) or (
            frame_rows(transitions) if is_pandas(transitions, 2) else transitions
        )
    if isinstance(transitions, list | tuple) and transitions:
        lengths = (len(row) if isinstance(row, list | tuple) else 0 for row in transitions)
        if dict in set(map(type, transitions)) or all(length == 4 for length in lengths):
            return python_rows(list(transitions), terminal)
    return python_rows(transitions, terminal) if isinstance(transitions, Mapping) else transitions


def given_terminals(terminal: TerminalLike, default: NumberLike | None = None) -> dict[Label, NumberLike | None]:
    """Return the terminal states, each with the value that it was given, or else the `default`."""
    given = terminal_by_label(terminal)
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    states = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    try:
        return dict.fromkeys(states, default)
    except TypeError:
        raise ModelError("terminal must list states, or map them to values.", field="terminal") from None


def dead_end(state: Label, states: Iterable[Label], row: int, mend: str = "list it under 'terminal'") -> ModelError:
    """Return the error for a next state that is not among the `states`. `mend` says how to make it terminal."""
    hint = suggestion(state, states) or f" If the process ends there, {mend}."
    return ModelError(f"the state {quoted(state)} has no actions and is not terminal.{hint}", row=row)


def short(number: NumberLike | Infinity) -> str:
    """Write a number for a message."""
    text = number_text(number)
    if len(text) > 60 and isinstance(value := extended_scalar(number), Fraction):
        whole = round(value)
        if whole and 0 < abs(value - whole) < Fraction(1, 10**4):  # 1.000000 would hide what matters
            return f"{short(whole)} {'+' if value > whole else '-'} {_decimal_text(abs(value - whole))}"
        return _decimal_text(value)
    return text if len(text) <= 60 else f"{text[:28]}…{text[-28:]}"


def _decimal_text(number: Fraction) -> str:
    """Write a rational as a short decimal, and say so if that is not exact."""
    text = approximate_text(number, 6)
    digits, _, exponent = text.partition("e")
    exact = to_fmpq(Fraction(digits)) * fmpq(10) ** int(exponent or 0) == to_fmpq(number)
    return text if exact else f"about {text}"


def check_discount(discount: Scalar) -> Scalar:
    """Return a discount, unless it is a number outside 0 to 1."""
    if isinstance(discount, Fraction) and not 0 <= discount <= 1:
        raise ModelError(f"the discount is {short(discount)}; it must be from 0 to 1.", field="discount")
    return discount


def substituted(number: Scalar, values: Mapping[str, Scalar]) -> Scalar:
    """Give symbols their values, or say why that cannot be done."""
    if number is GAMMA:  # as nearly every model's discount is
        return values.get(DISCOUNT, GAMMA)
    try:
        return bounded_subs(number, values)
    except (ZeroDivisionError, LimitError) as error:
        given = ", ".join(f"{name} = {short(values[name])}" for name in symbols_of(number) if name in values)
        fault = "is past the limit of size" if isinstance(error, LimitError) else "divides by zero"
        raise ModelError(f"{short(number)} {fault} at {given}.", field="parameters") from None


def distribution_fault(
    probabilities: Sequence[Scalar], padded: Padded | None = None, can_rescale: bool = True
) -> str | None:
    """Say why these are not probabilities that sum to 1, in words that follow "the probabilities of x"."""
    rationals = [p for p in probabilities if isinstance(p, Fraction)]
    if negative := [p for p in rationals if p < 0]:
        return f"include {short(negative[0])}, which is negative."
    terms = map(field_element, probabilities)
    total = sum(terms, fmpq()) if len(probabilities) - len(rationals) < 3 else Bounded().total(terms)
    if total == 1:
        large = [p for p in rationals if p > 1]
        return f"include {short(large[0])}, which is above 1." if large else None
    if len(rationals) < len(probabilities) or not isinstance(total, fmpq):
        return f"sum to {short(total)}, not 1."
    miss = to_fraction(total - 1)
    advice = _advice(rationals, miss, padded or {}, can_rescale)
    if len(number_text(total)) <= 20:
        return f"sum to {short(total)}, not 1.{advice}"
    return f"sum to {_decimal_text(abs(miss))} {'more' if miss > 0 else 'less'} than 1.{advice}"


def read_shares(given: Mapping[int, object], values: Mapping[str, Scalar]) -> tuple[dict[int, Scalar], str | None]:
    """Read the probabilities of a policy or a belief, with the `values` of symbols. Return also their fault, if any."""
    shares = {position: substituted(read_number(share), values) for position, share in given.items()}
    shares = as_distribution(shares, noise_of(*given.values()))
    return shares, distribution_fault([*shares.values()], can_rescale=False)


def _advice(probabilities: Sequence[Fraction], miss: Fraction, padded: Padded, can_rescale: bool) -> str:
    if miss == 99:
        return " If they are percentages, write a % sign."
    if meant := simple_fractions(probabilities, padded):
        return f" Did you mean {', '.join(f'{q} for {_as_typed(p)}' for p, q in meant.items())}?"
    if can_rescale and may_be_rounded(probabilities, padded):
        return " If they were rounded, --rescale or rescale=True divides them by their sum."
    return ""


def _as_typed(number: Fraction) -> str:
    return approximate_text(number, 20) if 10**20 % number.denominator == 0 else short(number)


def rescaled(rows: Rows) -> Rows:
    """Divide an action's probabilities by their sum."""
    if isinstance(rows, PaidMove) or any(isinstance(p, Fraction) and p < 0 for _, p, _ in rows):
        return rows
    total = Bounded().total(field_element(p) for _, p, _ in rows)
    return [(t, scalar(field_element(p) / total), r) for t, p, r in rows] if total and total != 1 else rows
