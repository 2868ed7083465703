"""The right answer to a question in one variant, and the answers that the usual slips lead to."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Cases, Span, ends_of
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.in_n.formula import STEPS, Conjugates, FormulaInN, Single
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.order import all_best
from exactmdp.arithmetic.rational import decimal_text, magnitude, to_fraction
from exactmdp.arithmetic.scalars import FieldElement, symbols_of
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Value, difference_sign, to_exact, to_value
from exactmdp.claims.diagnosis.diagnose import usual_slips
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.judging.at_numbers import ranking, side_value
from exactmdp.claims.judging.judge import judge
from exactmdp.claims.judging.precision import BY_DIGITS, Standard
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.statements import ActionClaim, Claim, Comparison, Side
from exactmdp.document.blocks import Inline, between
from exactmdp.document.numbers import described, formula_math, value_math
from exactmdp.errors import ClaimError, ExactMDPError
from exactmdp.homework.exercise import Problem
from exactmdp.model.labels import Label, label_text
from exactmdp.topics.core.entries import entry_name, quantity_of
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Arguments, Entry
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt

Actions: TypeAlias = tuple[Label, ...]
AnswerKind = Literal["figure", "action", "actions", "truth", "range", "breakpoint", "breakpoints"]
Figures: TypeAlias = Callable[[Entry], Sequence[Value]]


class AnswerPart(NamedTuple):
    """A figure, or the best actions of a state. The answer to a table has one for each entry, with its `labels`."""

    side: Side
    value: Value | Actions
    labels: tuple[Label, ...] = ()


class Answer(NamedTuple):
    """`text` is the answer as a student might type it, and `oracle` the model under the question's clauses."""

    kind: AnswerKind
    text: str
    shown: Inline
    oracle: Oracle
    parts: tuple[AnswerPart, ...] = ()
    spans: Sequence[Span] = ()
    points: Sequence[Algebraic] = ()
    symbols: frozenset[str] = frozenset()  # those that a formula may hold
    near_misses: Sequence[str] = ()  # answers to offer beside a formula in n
    terms: frozenset[tuple[int, tuple[Value, ...]]] = frozenset()  # each power of n in it, with its numbers

    @property
    def is_table(self) -> bool:
        return bool(self.parts and self.parts[0].labels)

    @property
    def can_be_guessed(self) -> bool:
        return self.kind in ("action", "actions", "truth")


class Slipped(NamedTuple):
    """What a slip makes of each part of an answer. Its `name` is stable, and its `text` says what was done."""

    name: str
    text: str
    values: tuple[Value | Actions, ...]


def is_right_answer(problem: Problem, root: Oracle, text: str) -> bool | None:
    """Tell whether an answer is right, as `check` would; None if it gets no verdict."""
    try:
        return all(judge(claim, root, problem.standard).status != "wrong" for claim in problem.question.claims(text))
    except ExactMDPError:
        return None


def _right_actions(problem: Problem, root: Oracle, actions: Actions) -> Actions:
    return tuple(action for action in actions if is_right_answer(problem, root, label_text(action)))


def readable_text(value: Value) -> str:
    if isinstance(value, Algebraic):
        return value.closed_form or value.significant_decimal(12)
    return value_math(to_exact(value)).text


def asked_places(value: fmpq, standard: Standard) -> int:
    """Return the decimal places of a figure that is rounded as a standard asks. Less than 0 means tens or more."""
    places = [] if standard.places is None else [standard.places]
    if standard.digits:
        places.append(standard.digits - 1 - (magnitude(value) if value else 0))
    if standard.tolerance is not None:
        room = standard.tolerance * abs(value) if standard.relative else standard.tolerance
        places.append(1 - magnitude(room) if room else 0)
    return max(places)


def as_rounded(value: fmpq, problem: Problem) -> str:
    """Write a number as a student would who rounds it as the question asks."""
    standard = problem.asked_standard
    if standard.tolerance == 0:
        return readable_text(value)
    least = 1 if standard.tolerance is not None else 0
    return decimal_text(value, max(least, asked_places(value, standard)))


def is_far(given: fmpq, right: fmpq, standard: Standard) -> bool:
    """Tell quickly, as for most slips, that a value would still be wrong if it were rounded to the digits asked for."""
    # With 3 digits, the last one's unit is at most a hundredth of the value. Twice that covers both roundings.
    error = abs(given - right)
    if standard.places is not None and error * 10**standard.places > 2:
        return True
    return bool(standard.digits and given and error * 10 ** (standard.digits - 1) > 2 * abs(given))


def passes_for(given: Value | Actions, right: Value | Actions, problem: Problem) -> bool:
    """Tell whether a student who came to one value, and rounded it as asked, would be marked right."""
    if isinstance(given, tuple) and isinstance(right, tuple):
        return set(given) <= set(right)
    if not (isinstance(given, fmpq) and isinstance(right, fmpq)) or given == right:
        return type(given) is type(right) and bool(given == right)
    standard = problem.asked_standard
    if standard.tolerance is None and is_far(given, right, standard):
        return False
    figure = Figure("", given) if standard.tolerance is not None else read_figure(as_rounded(given, problem))
    return standard.judge(figure, right).status != "wrong"


def parts_text(answer: Answer, values: Sequence[Value | Actions], write: Callable[[Value], str] = readable_text) -> str:
    """Write an answer with these values for its parts."""

    def written(value: Value | Actions) -> str:
        if not isinstance(value, tuple):
            return write(value)
        names = [*map(label_text, value)]
        return f"{{{', '.join(names)}}}" if answer.kind == "actions" else " or ".join(names)

    if not answer.is_table:
        return written(values[0])
    rows: dict[str, list[str]] = {}
    for part, value in zip(answer.parts, values, strict=True):
        state, *action = map(label_text, part.labels)
        rows.setdefault(state, []).append(": ".join([*action, written(value)]))
    by_action = len(answer.parts[0].labels) > 1
    entries = (f"{state}: {{{', '.join(row)}}}" if by_action else f"{state}: {row[0]}" for state, row in rows.items())
    return f"{{{', '.join(entries)}}}"


def _of_parts(kind: AnswerKind, oracle: Oracle, parts: Sequence[AnswerPart], symbols: set[str]) -> Answer:
    answer = Answer(kind, "", "", oracle, tuple(parts), symbols=frozenset(symbols))
    text = parts_text(answer, [part.value for part in parts])
    lines: list[Inline] = []
    for side, value, labels in parts:
        said: Inline = parts_text(answer._replace(parts=()), [value]) if isinstance(value, tuple) else described(value)
        said = value_math(value) if isinstance(value, RationalFunction) else said
        lines.append([entry_name(side.sole), ": ", said] if labels and side.sole else said)
    return answer._replace(text=text, shown=between("; ", lines))


def _no_single_answer(free: set[str]) -> ClaimError:
    names = " and ".join(map(shown_name, sorted(free)))
    return ClaimError(
        f"the answer is not the same formula or action for all {names}. Give {names} a value, or a range."
    )


def _formulas(probe: Claim, side: Side, root: Oracle, oracle: Oracle) -> Iterator[Value]:
    """Yield what may be the value of a side in which a symbol is free. The question's range may pick one case."""

    def one_formula(entry: Entry) -> Value:
        if isinstance(value := oracle.value(entry), Cases):
            raise UndefinedError("it comes in cases.")
        return value

    with suppress(ExactMDPError):
        if isinstance(exact := judge(probe, root, BY_DIGITS).exact, fmpq | Algebraic | RationalFunction):
            yield exact
    if side.sole and isinstance(value := oracle.value(side.sole), Cases):
        yield from (to_value(case) for _, case in value.cases)
    with suppress(UndefinedError):
        yield side_value(side, oracle, one_formula)


def _single(problem: Problem, probe: Claim, root: Oracle, oracle: Oracle, free: set[str]) -> Answer:
    statement = probe.statement
    if isinstance(statement, ActionClaim):
        entry = statement.entry
        kind: AnswerKind = "actions" if quantity_of(entry).is_set else "action"
        if not free:
            return _of_parts(kind, oracle, [AnswerPart(Side.of(entry), oracle.best(entry))], free)
        if not (best := _right_actions(problem, root, actions_for(oracle, entry))):
            raise _no_single_answer(free)
        return _of_parts(kind, oracle, [AnswerPart(Side.of(entry), best)], free)
    assert isinstance(statement, Comparison)
    side = statement.links[0].left
    if side.sole and quantity_of(side.sole).is_yes_or_no:
        text = "yes" if oracle.value(side.sole) else "no"
        return Answer("truth", text, text, oracle)
    if not free:
        return _of_parts("figure", oracle, [AnswerPart(side, side_value(side, oracle))], free)
    for value in _formulas(probe, side, root, oracle):
        if is_right_answer(problem, root, readable_text(value)):
            is_formula = isinstance(value, RationalFunction) or bool(probe.condition.everywhere)
            return _of_parts("figure", oracle, [AnswerPart(side, value)], free if is_formula else set())
    raise _no_single_answer(free)


def _table(problem: Problem, root: Oracle, oracle: Oracle, free: set[str]) -> Answer:
    name, mdp = problem.question.table, oracle.mdp
    assert name is not None
    cells: list[tuple[Label, ...]] = [(state,) for state in mdp.nonterminal]
    if name.quantity.gives_actions:
        if free:
            raise _no_single_answer(free)
        cells = [cell for cell in cells if len(mdp.actions(*cell)) > 1] or cells
        parts = [AnswerPart(Side.of(name.entry(*cell)), oracle.best(name.entry(*cell)), cell) for cell in cells]
        answer = _of_parts("actions" if name.quantity.is_set else "action", oracle, parts, free)
    else:
        if name.quantity.arguments is Arguments.STATE_AND_ACTION:
            cells = [(state, action) for state in mdp.nonterminal for action in mdp.actions(state)]
        parts = [AnswerPart(Side.of(name.entry(*cell)), oracle.value(name.entry(*cell)), cell) for cell in cells]
        if any(isinstance(part.value, Cases) for part in parts):
            raise _no_single_answer(free)
        answer = _of_parts("figure", oracle, parts, free)
    for claim in problem.question.claims(answer.text):
        if judge(claim, root, problem.standard).status == "wrong":
            raise ClaimError("the entries of this table cannot be given together. Ask for each by itself.")
    return answer


def range_text(spans: Sequence[Span]) -> str:
    """Write a range so that it can be read again."""

    def written(span: Span) -> str:
        name = shown_name(span.symbol)
        if span.low is not None and span.is_point:
            return f"{name} = {readable_text(span.low)}"
        low = "" if span.low is None else f"{readable_text(span.low)} {'≤' if span.low_closed else '<'} "
        high = "" if span.high is None else f" {'≤' if span.high_closed else '<'} {readable_text(span.high)}"
        return f"{low}{name}{high}" if low or high else "always"

    return " or ".join(map(written, spans)) or "never"


def _of_range(spans: Sequence[Span], oracle: Oracle) -> Answer:
    shown = between(" or ", [*map(value_math, spans)]) or "never"
    return Answer("range", range_text(spans), shown, oracle, spans=spans)


def points_set(points: Sequence[Value]) -> str:
    return f"{{{', '.join(map(readable_text, points))}}}"


def _in_steps(problem: Problem, root: Oracle) -> Answer:
    """Answer a question whose index is a letter: with a range of that letter, with actions, or with a formula in it."""
    from exactmdp.claims.judging.over_steps import formula_in_n, true_steps

    claim = problem.question.probe or problem.question.claims("always")[0]
    assert claim.steps is not None
    oracle, said, letter = _under(claim, root), claim.statement, claim.steps.letter
    if problem.question.range_symbol:
        return _of_range(true_steps(claim, oracle), oracle)
    if isinstance(said, ActionClaim):
        if not (best := _right_actions(problem, root, actions_for(oracle, said.entry))):
            raise ClaimError(f"no action is the answer for every {letter}. Add a range, such as 'for {letter} ≥ 2'.")
        return _of_parts("action", oracle, [AnswerPart(Side.of(said.entry), best)], {letter})
    found = formula_in_n(claim, oracle)
    text, *changed = (re.sub(r"(?<![A-Za-z_])n(?!\w)", letter, str(each)) for each in _with_near_misses(found))
    if not is_right_answer(problem, root, text):
        is_late = found.valid_from and not claim.steps.domain
        mend = f"Add 'for {letter} ≥ {found.valid_from}'" if is_late else f"Give {letter} a value"
        raise ClaimError(f"no one formula that can be typed is the answer for every {letter} in question. {mend}.")
    symbols = frozenset({letter, *(name for number in found.numbers for name in symbols_of(number))})
    shown = formula_math(found.form) if letter == STEPS else text
    terms = frozenset((term.power, (*map(to_value, _term_numbers(term)),)) for term in found.terms)
    return Answer("figure", text, shown, oracle, symbols=symbols, near_misses=changed, terms=terms)


def _term_numbers(term: Single | Conjugates) -> tuple[FieldElement, ...]:
    if isinstance(term, Single):
        return term.coefficient, term.base
    return *term.coefficient, term.scale, *term.polynomial


def _with_near_misses(right: FormulaInN) -> Iterator[FormulaInN]:
    """Yield a formula, and then others like it: one step ahead, with one term changed, and with 1 added."""
    yield right
    singles = [term for term in right.terms if isinstance(term, Single)]
    changes = [{term: term._replace(coefficient=term.coefficient * term.base) for term in singles}]
    changes += [{term: term._replace(coefficient=term.coefficient * k)} for k in (-1, 2) for term in singles]
    for change in changes:
        yield FormulaInN(tuple(change.get(term, term) if isinstance(term, Single) else term for term in right.terms))
    yield from (FormulaInN((*right.terms, Single(fmpq(k), 0, fmpq(1)))) for k in (1, -1, 2))


def right_answer(problem: Problem, root: Oracle) -> Answer:
    """Return the answer in the variant of an oracle, or raise an error that says why there is none."""
    question = problem.question
    if question.is_true_or_false:
        assert question.probe is not None
        text = "false" if judge(question.probe, root, problem.standard).status == "wrong" else "true"
        return Answer("truth", text, text, _under(question.probe, root))
    if question.is_in_steps:
        return _in_steps(problem, root)
    if question.range_symbol or question.asks_for_points:
        (claim,) = question.claims("always" if question.range_symbol else "1234.5678")
        found, oracle = judge(claim, root, problem.standard).exact, _under(claim, root)
        if question.range_symbol:
            assert isinstance(found, list)
            return _of_range(found, oracle)
        assert isinstance(found, tuple)
        points = [point for point in found if isinstance(point, Algebraic)]
        if question.is_one_point and not points:
            raise ClaimError("there is no breakpoint.")
        shown = between(" or " if question.is_one_point else ", ", [*map(value_math, points)]) or "none"
        text = readable_text(points[0]) if question.is_one_point else points_set(points)
        return Answer("breakpoint" if question.is_one_point else "breakpoints", text, shown, oracle, points=points)
    oracle = _under(question, root)
    free = oracle.free(question.runs)
    return (
        _single(problem, question.probe, root, oracle, free) if question.probe else _table(problem, root, oracle, free)
    )


def _under(asked: Claim | Question, root: Oracle) -> Oracle:
    """Return the oracle with the values that some clauses give, and without those of the symbols that they vary."""
    condition = asked.condition
    return root.at(asked.settings).freed({*condition.everywhere, *filter(None, [condition.symbol])})


def actions_for(oracle: Oracle, entry: Entry) -> Actions:
    """Return the actions among which an entry such as pi*(s) chooses. In a belief, they are those of any state."""
    mdp = oracle.mdp
    if len(entry.labels) == 1 and entry.labels[0] in mdp.states:
        return mdp.actions(entry.labels[0])
    return mdp.structure.every_action()


def best_by(oracle: Oracle, entry: Entry, read: Callable[[Entry], Value], sense: int) -> Actions:
    """Return the actions that are best for an entry such as pi*(s), if the Q-values are what `read` says."""
    if not (scores := ranking(oracle, entry)):
        raise UndefinedError("these actions are not ranked by any figure.")
    actions, values = [*scores], [*map(read, scores.values())]
    return tuple(actions[k] for k in all_best(values, lambda a, b: sense * difference_sign(a, b)))


def _only(figures: Figures, entry: Entry) -> Value:
    if len(values := figures(entry)) != 1 or isinstance(values[0], Cases | Infinity):
        raise UndefinedError("the slip leads to no one figure.")
    return values[0]


def only_run(answer: Answer) -> Run | None:
    """Return the run in which slips can be made, if the answer comes from just one."""
    runs = {entry.run for part in answer.parts for _, entry in part.side.entries}
    if len(runs) != 1 or (answer.kind != "figure" and answer.symbols) or isinstance(answer.parts[0].value, Algebraic):
        return None
    return runs.pop()


def made_with(answer: Answer, attempt: Attempt, figures: Figures) -> list[Slipped]:
    """Return what a slip makes of an answer. Nobody hands in an infinite value by a slip, so those are left out."""
    oracle, is_action = answer.oracle, answer.kind != "figure"
    if len(answer.parts) == 1 and not is_action and (sole := answer.parts[0].side.sole):
        return [
            Slipped(attempt.name, attempt.full_text, (x,)) for x in figures(sole) if not isinstance(x, Cases | Infinity)
        ]
    read, sense = partial(_only, figures), (attempt.model or oracle.mdp).table.sense
    try:
        values = tuple(
            best_by(oracle, side.sole, read, sense) if is_action and side.sole else side_value(side, oracle, read)
            for side, _, _ in answer.parts
        )
    except ExactMDPError:
        return []
    return [Slipped(attempt.name, attempt.full_text, values)]


def slipped_answers(answer: Answer) -> Iterator[Slipped]:
    """Yield what each slip that can be made in a question leads to, which may be the right answer all the same."""
    if run := only_run(answer):
        for attempt, figures in usual_slips(answer.oracle, run, solving_only=answer.kind != "figure"):
            yield from made_with(answer, attempt, figures)


def is_harmless(values: tuple[Value | Actions, ...], answer: Answer, problem: Problem) -> bool:
    """Tell whether an answer with these values, as a slip may give, is marked right."""
    if answer.kind == "actions":
        return values == tuple(part.value for part in answer.parts)
    return all(passes_for(value, part.value, problem) for value, part in zip(values, answer.parts, strict=True))


def numbers_in(answer: Answer) -> Iterator[Fraction | None]:
    """Yield the numbers that are written in an answer, with None for one that is irrational."""
    ends = ends_of(answer.spans)
    in_terms = [number for _, numbers in answer.terms for number in numbers]
    for value in [*(part.value for part in answer.parts), *ends, *answer.points, *in_terms]:
        if isinstance(value, fmpq):
            yield to_fraction(value)
        elif isinstance(value, Algebraic):
            yield value.rational
        elif isinstance(value, RationalFunction):
            yield from (Fraction(int(number)) for number in (*value.top.coeffs(), *value.bottom.coeffs()))
