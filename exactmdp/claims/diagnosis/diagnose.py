"""Naming the mistake: a slip is reported only if it reproduces every figure of a table, right or wrong."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import magnitude, to_fraction
from exactmdp.arithmetic.values import Value
from exactmdp.claims.diagnosis.stopped_early import Window, stopped_early
from exactmdp.claims.diagnosis.work_estimate import can_solve_again
from exactmdp.claims.judging.precision import BY_DIGITS, NOISE, is_noise, is_truncation
from exactmdp.claims.reading.figures import Figure, Finding, sign
from exactmdp.claims.statements import Claim, Quantity, Source
from exactmdp.claims.verdicts import Diagnosis, Slip
from exactmdp.errors import ExactMDPError
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.slips import RULES, SOLVING_RULES, Reading, Rule

_ENOUGH_DIGITS = 6  # fewer, in all the wrong figures together, may fit a slip by chance
_SMALL_TABLE = 30  # in a larger one, some entry would fit most figures


class Observed(NamedTuple):
    """A figure for a quantity, and the interval of the values that reproduce it, if it is a finite number."""

    quantity: Quantity
    figure: Figure
    wrong: bool
    low: fmpq | None = None
    high: fmpq | None = None

    def fits(self, value: Value) -> bool:
        if self.low is not None and self.high is not None and isinstance(value, fmpq):
            return bool(self.low <= value <= self.high)
        return type(value) is type(self.figure.value) and bool(value == self.figure.value)


def observed(quantity: Quantity, figure: Figure, wrong: bool) -> Observed:
    value = figure.value
    if not isinstance(value, fmpq):
        return Observed(quantity, figure, wrong)
    # A slip that was made in floats shows their noise too.
    rounding = max(figure.unit / 2, abs(value) * NOISE) if figure.unit else fmpq()
    radius = rounding if figure.margin is None else figure.margin
    return Observed(quantity, figure, wrong, value - radius, value + radius)


def _readings(oracle: Oracle, source: Source, rule: Rule) -> list[Reading]:
    readings: list[Reading] = []
    with suppress(ExactMDPError):  # the slip makes no valid model of this one
        for reading in rule(oracle, source):
            readings.append(reading._replace(values=cache(partial(_under_slip, reading))))
    return readings


def _under_slip(reading: Reading, quantity: Quantity) -> list[Value]:
    try:
        return reading.values(quantity)
    except ExactMDPError:
        return []


def _last_digits(oracle: Oracle, table: Sequence[Observed]) -> list[Slip]:
    """Return the slips that only spoil how right values were written."""
    pairs = [(entry, oracle.value(entry.quantity)) for entry in table]
    faults = [(entry.figure, exact) for entry, exact in pairs if entry.wrong]
    if not all(isinstance(figure.value, fmpq) and isinstance(exact, fmpq) for figure, exact in faults):
        return []
    scale = max(abs(exact) for _, exact in pairs if isinstance(exact, fmpq)) or 1
    if all((f.unit or f.margin is not None) and is_noise(f.value, exact, scale) for f, exact in faults):
        return [Slip("float-noise", "the last digits are noise from floating-point arithmetic")]
    if all(figure.unit and "/" not in figure.text for figure, _ in faults):
        numbers = [(entry.figure, exact) for entry, exact in pairs if entry.figure.unit]
        if all(not sign(figure.value, exact) or is_truncation(figure, exact) for figure, exact in numbers):
            return [Slip("truncated", "the digits were truncated, not rounded")]
    return []


def _miscopied(oracle: Oracle, entry: Observed) -> list[Slip]:
    """Find the entry of a small table that was given for another: that of another action, or of another state."""
    own, mdp = entry.quantity, oracle.mdp
    if own.state is None or own.state >= len(mdp.nonterminal) or len(mdp.nonterminal) > _SMALL_TABLE:
        return []

    def neighbours() -> list[tuple[Quantity, Value]]:
        actions = mdp.structure.actions
        if own.action is None:
            others = [own._replace(state=state) for state in range(len(actions))]
        else:
            row = actions[own.state or 0]
            action = row[own.action]
            others = [own._replace(action=other) for other in range(len(row))[:_SMALL_TABLE]]
            others += [own._replace(state=s, action=a.index(action)) for s, a in enumerate(actions) if action in a]
        return [(other, oracle.value(other)) for other in others]

    other = next((other for other, value in oracle.kept(("beside", own), neighbours) if entry.fits(value)), None)
    return [Slip("other-entry", f"another entry was given, {other.name(mdp)} for {own.name(mdp)}")] if other else []


def _is_short(table: Sequence[Observed]) -> bool:
    """Tell whether the wrong figures have too few digits, all told, to single out a slip."""
    digits = 0
    for value, low, high in {(entry.figure.value, entry.low, entry.high) for entry in table if entry.wrong}:
        if low is None or high is None:
            digits += _ENOUGH_DIGITS if isinstance(value, RationalFunction) else 1
        elif low == high:
            digits += 1 + (value.numerator * value.denominator).bit_length() * 3 // 10
        else:
            digits += 1 + max(0, magnitude(to_fraction(abs(value) / (high - low)))) if value else 1
    return digits < _ENOUGH_DIGITS


def _fitting(
    oracle: Oracle, source: Source, rules: Sequence[Rule], computed: Sequence[Observed], everything: Sequence[Observed]
) -> list[Slip]:
    """Return the slips that reproduce the figures that were computed; or all of them, if it only moves them."""
    slips: dict[str, Slip] = {}
    for rule in rules:
        for reading in oracle.kept((rule, source), partial(_readings, oracle, source, rule)):
            entries = everything if reading.moves else computed
            if all(any(map(entry.fits, reading.values(entry.quantity))) for entry in entries):
                slips.setdefault(reading.slip.name, reading.slip)
    return list(slips.values())


def diagnose_table(oracle: Oracle, source: Source, table: Sequence[Observed]) -> Diagnosis:
    """Try every slip on the figures of one run, of which some are wrong. The simplest are tried first."""
    about = table_name(entry.quantity for entry in table)
    table = sorted(table, key=lambda entry: not entry.wrong)
    is_numeric, is_short = not oracle.free([source]), _is_short(table)
    slips = _last_digits(oracle, table) if is_numeric else []
    if slips and slips[0].name == "float-noise":
        return Diagnosis(about, len(table), tuple(slips))
    is_truncated = bool(slips)
    if sum(entry.wrong for entry in table) == 1:
        slips += _miscopied(oracle, table[0])
    ends = len(oracle.mdp.nonterminal)
    # People copy a terminal state's value from the model, whatever they did with it.
    computed = [entry for entry in table if entry.wrong or (entry.quantity.state or 0) < ends]
    is_cheap = can_solve_again(oracle, source._replace(step=max(entry.quantity.source.step for entry in table)))
    slips += _fitting(oracle, source, RULES + SOLVING_RULES * is_cheap, computed, table)
    notes = [] if is_cheap else ["The model was not solved again under each slip, which would take too long."]
    windows = [
        Window(entry.quantity, entry.low, entry.high)
        for entry in computed
        if entry.low is not None and entry.high is not None
    ]
    if is_numeric and source.family == "limit" and len(windows) == len(computed):
        # Among all the sweeps of all the orders, one would fit most short figures.
        text, note = stopped_early(oracle, source, windows, plain=is_short and bool(slips))
        slips += [Slip("unconverged", text)] if text else []
        notes += [note] if note else []
    is_tentative = is_short and len(slips) > is_truncated  # that digits were cut off can be seen, however few they are
    return Diagnosis(about, len(table), tuple(slips), " ".join(notes), is_tentative)


def table_name(quantities: Iterable[Quantity]) -> str:
    names = list(dict.fromkeys(quantity.source.marked(quantity.letter) for quantity in quantities))
    return " and ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


class Exhibit(NamedTuple):
    """A figure, and the table that it is part of. All the sweeps of one run make one table."""

    table: tuple[Oracle, Source]
    entry: Observed


def exhibit(claim: Claim, finding: Finding, root: Oracle) -> Exhibit | None:
    """Return what a judged claim adds to a diagnosis."""
    if not (entry := claim.entry) or entry[0].source.family == "chain" or claim.condition.everywhere:
        return None
    (quantity, figure), oracle = entry, root.at(claim.settings)
    wrong = finding.status == "wrong"
    if isinstance(figure.value, RationalFunction):
        figure = figure._replace(value=oracle.substituted(figure.value))
    elif wrong and isinstance(finding.exact, fmpq):
        # One that only has too few digits, or only follows wrong working, is no mistake of method.
        wrong = BY_DIGITS.judge(figure, finding.exact).status == "wrong"
    return Exhibit((oracle, quantity.source._replace(step=0)), observed(quantity, figure, wrong))


def diagnose(exhibits: Iterable[Exhibit | None]) -> dict[int, Diagnosis]:
    """Return the diagnosis of each wrong figure, by its position."""
    tables: dict[tuple[Oracle, Source], dict[int, Observed]] = {}
    for number, shown in enumerate(exhibits):
        if shown:
            tables.setdefault(shown.table, {})[number] = shown.entry
    found: dict[int, Diagnosis] = {}
    for (oracle, source), table in tables.items():
        wrong = [number for number, entry in table.items() if entry.wrong]
        # With a free symbol and a maximum, every slip would need a search through the symbol's range.
        if wrong and not (oracle.free([source]) and source.policy is None and oracle.mdp.table.has_choice):
            found |= dict.fromkeys(wrong, diagnose_table(oracle, source, list(table.values())))
    return found
