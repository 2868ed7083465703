"""Naming the mistake: a slip is reported only if it reproduces every figure of a table, right or wrong."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import magnitude
from exactmdp.arithmetic.values import Value, difference_sign
from exactmdp.claims.diagnosis.stopped_early import stopped_early
from exactmdp.claims.diagnosis.work_estimate import can_solve_again
from exactmdp.claims.judging.precision import BY_DIGITS, NOISE, is_noise, is_truncation
from exactmdp.claims.reading.figures import Figure
from exactmdp.claims.statements import Claim
from exactmdp.claims.verdicts import Diagnosis, Finding, Slip
from exactmdp.errors import ExactMDPError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.entries import entry_name, index_of, marked_name, quantity_of, with_index
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Arguments, Entry
from exactmdp.topics.core.runs import Run, values_run
from exactmdp.topics.core.slip_rules import Attempt, SlipRule
from exactmdp.topics.table import topic_named

_ENOUGH_DIGITS = 6  # fewer, in all the wrong figures together, may fit a slip by chance
_SMALL_TABLE = 30  # in a larger one, some entry would fit most figures
_Trial: TypeAlias = tuple[Attempt, Callable[[Entry], list[Value]]]


class Observed(NamedTuple):
    """A figure for an entry, and the interval of the values that reproduce it, if it is a finite number."""

    entry: Entry
    figure: Figure
    wrong: bool
    low: fmpq | None = None
    high: fmpq | None = None

    def fits(self, value: Value) -> bool:
        if self.low is not None and self.high is not None and isinstance(value, fmpq):
            return bool(self.low <= value <= self.high)
        return type(value) is type(self.figure.value) and bool(value == self.figure.value)


def observed(entry: Entry, figure: Figure, wrong: bool) -> Observed:
    value = figure.value
    if not isinstance(value, fmpq):
        return Observed(entry, figure, wrong)
    # A slip that was made in floats shows their noise too.
    rounding = max(figure.unit / 2, abs(value) * NOISE) if figure.unit else fmpq()
    radius = rounding if figure.margin is None else figure.margin
    return Observed(entry, figure, wrong, value - radius, value + radius)


def _trials(oracle: Oracle, run: Run, rule: SlipRule) -> list[_Trial]:
    """Return a rule's attempts, each with the figures that it gives an entry."""
    trials: list[_Trial] = []
    with suppress(ExactMDPError):  # the slip makes no valid model of this one
        for attempt in rule.attempts(oracle.mdp, run):
            solver = oracle if attempt.model is None else oracle.variant(attempt.model)
            trials.append((attempt, partial(_under_slip, attempt, solver, {})))
    return trials


def _kept_trials(oracle: Oracle, run: Run, rule: SlipRule) -> list[_Trial]:
    return oracle.kept((rule, None if rule.suits_any_run else run), partial(_trials, oracle, run, rule))


def forget_slips(oracle: Oracle) -> None:
    """Free the models that were solved under each slip, which take several times the memory of the right one."""
    oracle.forget(lambda key: isinstance(key, tuple) and isinstance(key[0], SlipRule))


def _under_slip(attempt: Attempt, oracle: Oracle, known: dict[Entry, list[Value]], entry: Entry) -> list[Value]:
    if entry not in known:
        try:
            known[entry] = list(attempt.figures(entry, oracle.value))
        except ExactMDPError:
            known[entry] = []
    return known[entry]


def usual_slips(oracle: Oracle, run: Run, solving_only: bool = False) -> Iterable[_Trial]:
    """Return the slips that can be made in a run, each with the figures that it gives an entry.

    With `solving_only`, those that only misread the right result are left out.
    """
    if _needs_a_search(oracle, run):
        return []
    is_cheap = can_solve_again(oracle, run)
    rules = sorted(topic_named(run.topic).slips, key=lambda rule: rule.solves_again)
    tried = (rule for rule in rules if (is_cheap if rule.solves_again else not solving_only))
    return slip_trials(oracle, run, tried)


def slip_trials(oracle: Oracle, run: Run, rules: Iterable[SlipRule]) -> Iterable[_Trial]:
    """Return the attempts of some rules, whatever they cost."""
    table = with_index(run, None)
    return (trial for rule in rules for trial in _kept_trials(oracle, table, rule))


def _needs_a_search(oracle: Oracle, run: Run) -> bool:
    """With a free symbol and a maximum, every slip would need a search through the symbol's range."""
    return bool(oracle.free([run])) and run.policy is None and oracle.mdp.table.has_choice


def _last_digits(oracle: Oracle, table: Sequence[Observed]) -> list[Attempt]:
    """Return the slips that only spoil how right values were written."""
    pairs = [(seen, oracle.value(seen.entry)) for seen in table]
    faults = [(seen.figure, exact) for seen, exact in pairs if seen.wrong]
    if not all(isinstance(figure.value, fmpq) and isinstance(exact, fmpq) for figure, exact in faults):
        return []
    scale = max(abs(exact) for _, exact in pairs if isinstance(exact, fmpq)) or 1
    if all((f.unit or f.margin is not None) and is_noise(f.value, exact, scale) for f, exact in faults):
        return [Attempt("float-noise", "the last digits are noise from floating-point arithmetic")]
    if all(figure.unit and "/" not in figure.text for figure, _ in faults):
        numbers = [(seen.figure, exact) for seen, exact in pairs if seen.figure.unit]
        if all(not difference_sign(figure.value, exact) or is_truncation(figure, exact) for figure, exact in numbers):
            return [Attempt("truncated", "the digits were truncated, not rounded")]
    return []


def _miscopied(oracle: Oracle, seen: Observed) -> list[Attempt]:
    """Find the entry of a small table that was given for another: that of another action, or of another state."""
    entry, mdp = seen.entry, oracle.mdp
    if not _is_of_state(entry, mdp) or _is_terminal(entry, mdp) or len(mdp.nonterminal) > _SMALL_TABLE:
        return []

    def neighbours() -> list[tuple[Entry, Value]]:
        state, *rest = entry.labels
        labels = [(other, *rest) for other in mdp.nonterminal]
        if quantity_of(entry).arguments is Arguments.STATE_AND_ACTION:
            in_row: list[tuple[Label, ...]] = [(state, action) for action in mdp.actions(state)[:_SMALL_TABLE]]
            labels = in_row + [pair for pair in labels if pair[1] in mdp.actions(pair[0])]
        found = []
        for other in (entry._replace(labels=each) for each in labels):
            with suppress(ExactMDPError):  # a quantity need not have a figure for every state
                found.append((other, oracle.value(other)))
        return found

    for other, value in oracle.kept(("beside", entry), neighbours):
        if seen.fits(value):
            detail = f", {entry_name(other).text} for {entry_name(entry).text}"
            return [Attempt("other-entry", "another entry was given", detail=detail)]
    return []


def _is_of_state(entry: Entry, mdp: MDP) -> bool:
    if quantity_of(entry).arguments is Arguments.POSITION:
        return False
    return bool(entry.labels) and (not quantity_of(entry).read_labels or entry.labels[0] in mdp.states)


def _is_terminal(entry: Entry, mdp: MDP) -> bool:
    return _is_of_state(entry, mdp) and not mdp.actions(entry.labels[0])


def _is_short(table: Sequence[Observed]) -> bool:
    """Tell whether the wrong figures have too few digits, all told, to single out a slip."""
    digits, counted = 0, []  # a list, since FLINT's rationals are slow to hash; it never grows long
    for value, low, high in ((seen.figure.value, seen.low, seen.high) for seen in table if seen.wrong):
        if digits >= _ENOUGH_DIGITS or (value, low, high) in counted:
            continue
        counted.append((value, low, high))
        if low is None or high is None or not isinstance(value, fmpq):
            digits += _ENOUGH_DIGITS if isinstance(value, RationalFunction) else 1
        elif low == high:
            digits += 1 + (value.numerator * value.denominator).bit_length() * 3 // 10
        else:
            digits += 1 + max(0, magnitude(abs(value) / (high - low))) if value else 1
    return digits < _ENOUGH_DIGITS


def _fitting(
    oracle: Oracle, run: Run, rules: Iterable[SlipRule], computed: Sequence[Observed], everything: Sequence[Observed]
) -> list[Attempt]:
    """Return the slips that reproduce the figures that were computed; or all of them, if it only moves them."""
    fitting: dict[str, Attempt] = {}
    for rule in rules:
        for attempt, figures in _kept_trials(oracle, run, rule):
            table = everything if attempt.moves else computed
            if all(any(map(seen.fits, figures(seen.entry))) for seen in table):
                fitting.setdefault(attempt.name, attempt)
    return list(fitting.values())


def _diagnosis(table: Sequence[Observed], fitting: Sequence[Attempt], note: str, tentative: bool) -> Diagnosis:
    about = table_name(seen.entry for seen in table)
    slips = tuple(Slip(attempt.name, attempt.full_text) for attempt in fitting)
    return Diagnosis(about, len(table), slips, note, tentative, tuple(attempt.text for attempt in fitting))


def diagnose_table(oracle: Oracle, run: Run, as_given: Sequence[Observed]) -> Diagnosis:
    """Try every slip on the figures of one run, of which some are wrong. The simplest are tried first."""
    table = sorted(as_given, key=lambda seen: not seen.wrong)  # a wrong figure rules out a slip soonest
    is_numeric, is_short = not oracle.free([run]), _is_short(table)
    slips = _last_digits(oracle, table) if is_numeric else []
    if slips and slips[0].name == "float-noise":
        return _diagnosis(as_given, slips, "", tentative=False)
    is_truncated = bool(slips)
    if sum(seen.wrong for seen in table) == 1:
        slips += _miscopied(oracle, table[0])
    # People copy a terminal state's value from the model, whatever they did with it.
    computed = [seen for seen in table if seen.wrong or not _is_terminal(seen.entry, oracle.mdp)]
    is_cheap = can_solve_again(oracle, max((seen.entry.run for seen in table), key=lambda run: index_of(run) or 0))
    rules = sorted(topic_named(run.topic).slips, key=lambda rule: rule.solves_again)
    slips += _fitting(oracle, run, (rule for rule in rules if is_cheap or not rule.solves_again), computed, table)
    notes = [] if is_cheap else ["The model was not solved again under each slip, which would take too long."]
    windows = [(entry, low, high) for entry, _, _, low, high in computed if low is not None and high is not None]
    if is_numeric and run == values_run(run.policy) and len(windows) == len(computed):
        # Among all the sweeps of all the orders, one would fit most short figures.
        detail, note = stopped_early(oracle, run, windows, plain=is_short and bool(slips))
        slips += [Attempt("unconverged", "the iteration had not converged", detail=detail)] if detail else []
        notes += [note] if note else []
    is_tentative = is_short and len(slips) > is_truncated  # that digits were cut off can be seen, however few they are
    return _diagnosis(as_given, slips, " ".join(notes), is_tentative)


def table_name(entries: Iterable[Entry]) -> str:
    kinds = {(entry.quantity, entry.run): entry for entry in entries}
    names = list(dict.fromkeys(marked_name(entry).text for entry in kinds.values()))
    return " and ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


class Exhibit(NamedTuple):
    """A figure, and the table that it is part of. All the sweeps of one run make one table."""

    table: tuple[Oracle, Run]
    seen: Observed


def exhibit(claim: Claim, finding: Finding, root: Oracle) -> Exhibit | None:
    """Return what a judged claim adds to a diagnosis."""
    if not (claimed := claim.entry) or claim.condition.everywhere or not topic_named(claimed[0].run.topic).slips:
        return None
    (entry, figure), oracle = claimed, root.at(claim.settings)
    wrong = finding.status == "wrong"
    if isinstance(figure.value, RationalFunction):
        figure = figure._replace(value=oracle.substituted(figure.value))
    elif wrong and isinstance(finding.exact, fmpq):
        # One that only has too few digits, or only follows wrong working, is no mistake of method.
        wrong = BY_DIGITS.judge(figure, finding.exact).status == "wrong"
    return Exhibit((oracle, with_index(entry.run, None)), observed(entry, figure, wrong))


def diagnose(exhibits: Iterable[Exhibit | None]) -> dict[int, Diagnosis]:
    """Return the diagnosis of each wrong figure, by its position."""
    tables: dict[tuple[Oracle, Run], dict[int, Observed]] = {}
    for number, shown in enumerate(exhibits):
        if shown:
            tables.setdefault(shown.table, {})[number] = shown.seen
    found: dict[int, Diagnosis] = {}
    for (oracle, run), table in tables.items():
        wrong = [number for number, seen in table.items() if seen.wrong]
        if wrong and not _needs_a_search(oracle, run):
            found |= dict.fromkeys(wrong, diagnose_table(oracle, run, list(table.values())))
    return found
