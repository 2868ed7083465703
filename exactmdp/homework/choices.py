"""Lists of answers to choose from: the right one, those of the usual slips, and some more that are wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.homework.answers import (
    Actions,
    Answer,
    Slipped,
    actions_for,
    as_rounded,
    is_harmless,
    is_right_answer,
    parts_text,
    passes_for,
    points_set,
    range_text,
    readable_text,
)
from exactmdp.homework.candidates import drawn
from exactmdp.homework.exercise import Problem
from exactmdp.homework.variants import Variant

RIGHT, WRONG = "Right.", "Wrong."
_LEAST_CHOICES = 5
_MIXED = 3  # entries of a table that are changed, and wrong answers that are also offered with the other sign
_FACTORS = tuple(fmpq(*pair) for pair in ((4, 5), (5, 4), (1, 2), (3, 2), (2, 3), (9, 8), (2, 1)))


class OfferedAnswer(NamedTuple):
    text: str
    is_right: bool
    feedback: str


def slip_feedback(slips: Sequence[Slipped]) -> str:
    """Name the slips that lead to one wrong answer."""
    texts = dict.fromkeys(slipped.text for slipped in slips)
    return f"{WRONG} Perhaps {'; or '.join(texts)}."


def wrong_answers(problem: Problem, variant: Variant) -> dict[str, list[Slipped]]:
    """Return the slips that lead to a wrong answer, by that answer as a student would round it."""

    def gather() -> dict[str, list[Slipped]]:
        answer, found = variant.answer_to(problem), dict[str, list[Slipped]]()
        for slipped in variant.slipped[problem.number - 1]:
            if not is_harmless(slipped.values, answer, problem):
                found.setdefault(_as_offered(problem, answer, slipped.values), []).append(slipped)
        return found

    return variant.oracle.kept(("wrong answers", problem.number), gather)


def _as_offered(problem: Problem, answer: Answer, values: Sequence[Value | Actions]) -> str:
    """Write an answer so that its form does not tell the right one: numbers rounded alike, and one action of a tie."""

    def write(value: Value) -> str:
        return as_rounded(value, problem) if isinstance(value, fmpq) and not answer.symbols else readable_text(value)

    if answer.kind == "action":
        pairs = zip(values, (part.value for part in answer.parts), strict=True)
        values = [_one_action(value, right) for value, right in pairs]
    return parts_text(answer, values, write)


def _one_action(actions: Value | Actions, best: Value | Actions) -> Actions:
    assert isinstance(actions, tuple) and isinstance(best, tuple)
    return (next((action for action in actions if action not in best), actions[0]),)


def _changed(value: Value | Actions, others: Actions, start: int) -> Iterator[Value | Actions]:
    """Yield values that look like one part of an answer."""
    if isinstance(value, tuple):
        yield from ((action,) for action in others)
        yield others
    elif isinstance(value, fmpq | RationalFunction) and value:
        yield from (to_value(value * _FACTORS[(start + k) % len(_FACTORS)]) for k in range(len(_FACTORS)))
        yield from (to_value(value + k) for k in (1, -1, 10, -10))
    else:
        yield from (fmpq(k) for k in (0, 1, -1, 2, 10))


def _other_ranges(spans: Sequence[Span]) -> Iterator[str]:
    for k, span in enumerate(spans):
        changes = [replace(span, low_closed=low, high_closed=high) for low, high in product((True, False), repeat=2)]
        if span.low is not None:
            changes.insert(0, Span(span.symbol, None, span.low, False, span.low_closed))
        if span.high is not None:
            changes.insert(1, Span(span.symbol, span.high, None, span.high_closed))
        yield from (range_text([*spans[:k], other, *spans[k + 1 :]]) for other in changes)
    yield from ("always", "never")


def _near_answers(problem: Problem, answer: Answer, start: int) -> Iterator[Sequence[Value | Actions]]:
    """Yield changed answers. A table gets every mix of a few changes, or the right one would be what most agree on."""
    options: list[list[Value | Actions]] = []
    for part in answer.parts:
        entry = part.side.sole
        actions = actions_for(answer.oracle, entry) if entry and isinstance(part.value, tuple) else ()
        changed = (value for value in _changed(part.value, actions, start) if value != part.value)
        wrong = (x for x in changed if answer.kind == "actions" or not passes_for(x, part.value, problem))
        options.append([part.value, *islice(wrong, None if actions else 2 * _LEAST_CHOICES)])
    if len(options) > 1:
        open_parts = sorted((k for k, values in enumerate(options) if values[1:]), key=lambda k: drawn(start, k))
        others = {k: options[k][1 + drawn(k, start) % len(options[k][1:])] for k in open_parts[:_MIXED]}
        options = [[values[0], *([others[k]] if k in others else [])] for k, values in enumerate(options)]
    yield from islice(product(*options), 1, None)


def _mirrored(problem: Problem, variant: Variant, start: int) -> Iterator[str]:
    """Yield some wrong answers with the other sign, or the right one would be the only one whose opposite is listed."""
    answer, slips = variant.answer_to(problem), wrong_answers(problem, variant)
    names = {text: {each.name for each in found} for text, found in slips.items()}
    if any("sign" in each for each in names.values()):
        others = sorted((text for text in slips if "sign" not in names[text]), key=lambda text: drawn(start, text))
        wrong = chain((slips[text][0].values for text in others), _near_answers(problem, answer, start))
        for values in islice(wrong, _MIXED):
            opposite = tuple(-x if isinstance(x, fmpq | RationalFunction) else x for x in values)
            if not is_harmless(opposite, answer, problem):
                yield from (_as_offered(problem, answer, each) for each in (values, opposite))


def _fillers(problem: Problem, variant: Variant, start: int) -> Iterator[str]:
    """Yield wrong answers that look like the right one."""
    answer = variant.answer_to(problem)
    yield from (_as_offered(problem, answer, values) for values in _near_answers(problem, answer, start))
    texts = [*_other_ranges(answer.spans)] if answer.kind == "range" else [*answer.near_misses]
    if answer.kind in ("breakpoint", "breakpoints"):
        known = [to_fmpq(point.rational) for point in answer.points if point.rational] or [fmpq(1, 2)]
        moved = [[point * factor for point in known] for factor in _FACTORS[start % 3 :]]
        texts = (
            [readable_text(points[0]) for points in moved]
            if answer.kind == "breakpoint"
            else ["{}", *map(points_set, moved)]
        )
    yield from (text for text in texts if is_right_answer(problem, variant.oracle, text) is False)


def choices(problem: Problem, variant: Variant) -> list[OfferedAnswer]:
    """Return the answers on offer. Exactly one is right, and its place in the list tells nothing."""
    answer = variant.answer_to(problem)
    if answer.kind == "truth":
        words = ("true", "false") if problem.question.is_true_or_false else ("yes", "no")
        return [OfferedAnswer(text, text == answer.text, RIGHT if text == answer.text else WRONG) for text in words]
    right = _as_offered(problem, answer, [part.value for part in answer.parts]) if answer.parts else answer.text
    offered = {
        text: OfferedAnswer(text, False, slip_feedback(slips))
        for text, slips in wrong_answers(problem, variant).items()
    }
    offered[right] = OfferedAnswer(right, True, RIGHT)
    start = drawn(variant.id, problem.number)
    # Of actions, tables and ranges all the fillers are needed, as the right one would stand out among a few.
    is_whole = answer.kind in ("action", "actions", "range") or (answer.is_table and len(offered) < _LEAST_CHOICES)
    for text in _mirrored(problem, variant, start):
        offered.setdefault(text, OfferedAnswer(text, False, WRONG))
    for text in _fillers(problem, variant, start) if is_whole or len(offered) < _LEAST_CHOICES else ():
        if len(offered) >= _LEAST_CHOICES and not is_whole:
            break
        offered.setdefault(text, OfferedAnswer(text, False, WRONG))
    if len(offered) < 2:  # every action is as good as any other
        offered["none of the actions"] = OfferedAnswer("none of the actions", False, WRONG)
    return sorted(offered.values(), key=lambda choice: drawn(variant.id, problem.number, choice.text))
