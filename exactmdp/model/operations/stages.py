"""A finite horizon whose data change by stage, as one ordinary model whose states are pairs (stage, state)."""

from collections.abc import Container, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Unpack

from exactmdp.arithmetic.scalars import FieldElement, NumberLike, Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import ExactMDPError, ModelError, quoted, suggestion
from exactmdp.model.arguments import is_function_of, listed, read_number, reading_field
from exactmdp.model.frozen import by_label
from exactmdp.model.inputs import ModelOptions, StartLike, TransitionsLike, ValuesLike
from exactmdp.model.labels import Label, Labels
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import WrittenRow, python_rows
from exactmdp.model.operations.extras import DISCOUNTED, FORBIDDEN
from exactmdp.model.operations.pairs import ANY
from exactmdp.model.rows import check_discount, check_size, given_terminals, substituted

MAX_STAGES = 10_000


def from_stages(
    stages: Sequence[MDP | TransitionsLike],
    final: ValuesLike | None = None,
    forbidden: Iterable[Label] = (),
    *,
    first: int = 1,
    **arguments: Unpack[ModelOptions],
) -> MDP:
    """Build one model from the transitions of each stage. Its state ``(k, s)`` is the state s at stage k.

    The stages are numbered from `first`, and each leads to the states of the next. After the last, a state is worth
    its `final` value, by default 0, unless it is `forbidden` to end there. Other `arguments` are those of `MDP`. They
    default to the first stage's, if that is a model. A discount that is not given is 1.

    >>> trip = from_stages([[("a", "on", "b", 1, 2)], [("b", "on", "c", 1, 3)]], final={"c": 10})
    >>> trip.states, trip.terminal
    (((1, 'a'), (2, 'b'), (3, 'c')), {(3, 'c'): Fraction(10, 1)})
    """
    stages = listed(stages, "the stages")
    if not 0 < len(stages) <= MAX_STAGES:
        raise ModelError(f"there must be from 1 to {MAX_STAGES:,} stages, not {len(stages):,}.", field="stages")
    if type(first) is not int:
        raise ModelError(f"the first stage's number must be a whole number, not {quoted(first)}.", field="first")
    settings = _settings_of(stages, arguments) | arguments
    ends = given_terminals(settings.pop("terminal", None), 0)
    by_stage = [_rows_of(stage, ends) for stage in stages]
    check_size(sum(map(len, by_stage)))
    worth = [ends | (stage.exact_terminal if isinstance(stage, MDP) else {}) for stage in stages]
    rows: list[WrittenRow] = []
    terminal: dict[Label, NumberLike | None] = {}
    for k, (stage, stops) in enumerate(zip(by_stage, worth, strict=True)):
        following = {row[0] for row in by_stage[k + 1]} if k + 1 < len(stages) else None
        for state, action, target, probability, reward in stage:
            if target in stops:
                terminal[first + k + 1, target] = stops[target]
            elif following is not None and target not in following:
                hint = suggestion(target, following) or " If the process ends there, list it under 'terminal'."
                message = f"stage {first + k} leads to {quoted(target)}, which has no actions in the next stage.{hint}"
                raise ModelError(message, field="stages")
            rows.append(((first + k, state), action, (first + k + 1, target), probability, reward))
    last = first + len(stages)
    reached = dict.fromkeys(row[2] for row in by_stage[-1])
    known = Labels(dict.fromkeys([*reached, *(row[0] for stage in by_stage for row in stage)]), "state")
    values = _final_values(final, known, worth[-1])
    terminal |= {(last, s): values.get(s, 0) for s in reached if s not in worth[-1]}
    with reading_field("forbidden", "the forbidden states"):
        labels = list(known.positions)
        barred = {labels[known.find(state)] for state in given_terminals(forbidden)}
    if settings.get("start") is not None:
        settings["start"] = _start(settings["start"], first, by_stage[0])
    if barred := {(last, state) for state in barred if state in reached}:
        _forbid(barred, rows, terminal, settings)
    settings["terminal"] = terminal
    return MDP(rows, **settings)


def _settings_of(stages: Sequence[object], given: Mapping[str, object]) -> ModelOptions:
    """Return the settings of those stages that are models. They must agree on what is not `given`."""
    models = [stage for stage in stages if isinstance(stage, MDP)]
    if not models:
        return {"discount": 1}
    if any(model.extras.times or model.extras.constraints for model in models):
        raise ModelError("a stage can have no times and no constraints.", field="stages")
    for key, attribute in ("objective", "objective"), ("discount", "exact_discount"):
        if key not in given and any(getattr(model, attribute) != getattr(models[0], attribute) for model in models):
            raise ModelError(f"the stages differ in their {key}. Give one for all of them.", field="stages")
    model = models[0]
    discount = 1 if model.exact_discount == scalar(DISCOUNT) else model.exact_discount
    start = model.exact_start if model is stages[0] else None
    words: ModelOptions = {"name": model.name, "description": model.description, "convention": model.written_as}
    return words | {"objective": model.objective, "discount": discount, "start": start}


def _rows_of(stage: object, ends: Iterable[Label]) -> list[WrittenRow]:
    if isinstance(stage, MDP):
        return list(stage.exact_transitions())
    return python_rows(stage if isinstance(stage, Mapping) else listed(stage, "a stage, unless it is a dict,"), ends)


def _final_values(final: object, known: Labels, ends: Mapping[Label, NumberLike | None]) -> dict[Label, Scalar]:
    labels = list(known.positions)
    with reading_field("final", "the final values"):
        if is_function_of(final, 1, "a function of the state"):
            return {state: read_number(final(state)) for state in labels if state not in ends}
        if not isinstance(final := by_label(final), Mapping):
            return dict.fromkeys(labels, read_number(0 if final is None else final))
        named = {labels[known.find(state)]: scalar(value) for state, value in final.items() if state != ANY}
        for state in named.keys() & ends.keys():
            if named[state] != scalar(ends[state] or 0):
                raise ModelError(f"{quoted(state)} is terminal, and keeps its own value when time is up.")
        return dict.fromkeys(labels, scalar(final.get(ANY, 0))) | named


def _start(start: object, first: int, rows: Sequence[WrittenRow]) -> StartLike:
    states = list(dict.fromkeys(row[0] for row in rows))
    find, shares = Labels(states, "state").find, start if isinstance(start := by_label(start), Mapping) else {start: 1}
    try:
        return {(first, states[find(state)]): share for state, share in shares.items() if scalar(share)}
    except ExactMDPError as error:
        raise ModelError(f"the start, in the first stage: {error.message}", field="start") from error


def _forbid(
    barred: Container[Label], rows: list[WrittenRow], terminal: dict[Label, NumberLike | None], settings: ModelOptions
) -> None:
    """Make it infinitely bad to end in some states. Only a total can be infinite, so a discount goes into the rows."""
    with reading_field("discount"):
        discount = read_number(settings["discount"])
        if isinstance(check_discount(discount), Fraction):
            rows[:] = [(s, a, t, p, substituted(read_number(r), {DISCOUNT: discount})) for s, a, t, p, r in rows]
        if not discount or DISCOUNT in symbols_of(discount):
            raise ModelError("with forbidden states, it must be a number above 0.")
    if discount != 1:
        shares: list[tuple[Label, FieldElement]] = [
            (None, field_element(discount)),
            (DISCOUNTED, 1 - field_element(discount)),
        ]
        rows[:] = [
            (s, a, end or t, x * field_element(read_number(p)), r) for s, a, t, p, r in rows for end, x in shares
        ]
        terminal[DISCOUNTED], settings["discount"] = 0, 1
    for state in [state for state in terminal if state in barred]:
        del terminal[state]
        rows.append((state, FORBIDDEN, state, 1, 1 if settings.get("objective") == "min" else -1))
