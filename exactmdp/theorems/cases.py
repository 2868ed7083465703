"""A statement and its steps on a concrete model, case by case."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.rational import to_fraction
from exactmdp.errors import LimitError, SolverError
from exactmdp.logic.checking.records import Case, Illustration, PlainModel, Proof, Step, StepNumbers, all_steps
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging, bound_of, is_membership, unused_name
from exactmdp.progress import announce
from exactmdp.theorems.semantics import (
    COMPARISONS,
    BeyondReachError,
    Bindings,
    ExhaustedError,
    ModelNumber,
    NoValueError,
    Stack,
    World,
    unsigned,
)
from exactmdp.theorems.variables import Instantiation

Where = tuple[tuple[str, str], ...]
HORIZON = 4  # "for all k ∈ ℕ" is shown for k below this
FUEL = 30_000_000
_ATTEMPTS = 200
_SOME_REALS: tuple[ModelNumber, ...] = (1, fmpq(1, 100), 0, -1, 10)


class Reading(NamedTuple):
    """A `Case`, in the numbers of the evaluation. Of the thousands that a step may have, only one is shown."""

    where: Where
    numbers: Sequence[ModelNumber]
    signs: tuple[str, ...]
    holds: bool

    def is_at(self, ends: Container[str]) -> bool:
        return any(label in ends for name, label in self.where if name.startswith("s"))

    def as_case(self, ends: Container[str] = ()) -> Case:
        return Case(self.where, tuple(map(to_fraction, self.numbers)), self.signs, self.holds, self.is_at(ends))


def _values(world: World, each: Ranging, frame: Bindings) -> list[tuple[ModelNumber, str]]:
    """The values to try for a variable, with their names."""
    if each.name.parameters:
        raise BeyondReachError
    if each.name.sort == t.REAL:
        return [(x, str(x)) for x in dict.fromkeys([*_SOME_REALS, world.lookup(each.name, ())])]
    return [(i, world.label(each.bound, i, (), frame)) for i in world.span(each.bound, (), frame)]


def _frames(
    world: World, context: Sequence[Step], frame: Bindings, where: Where = ()
) -> Iterator[tuple[Bindings, Where]]:
    """Each way to give values to the variables that a proof has fixed. A choice takes the first that fits."""
    if not context:
        yield frame, where
        return
    step, rest = context[0], context[1:]
    if step.defines and step.value:
        value = (world.function if step.defines.parameters else world.number)(step.value, (), frame)
        yield from _frames(world, rest, {**frame, step.defines: value}, where)
        return
    options = [(frame, where)]
    for each in step.ranges:
        options = [
            ({**known, each.name: value}, (*names, (each.name.name, label)))
            for known, names in options
            for value, label in _values(world, each, known)
            if each.condition is None or world.holds(each.condition, (), {**known, each.name: value})
        ]
    for known, names in options:
        if step.formula is None or world.holds(step.formula, (), known):
            yield from _frames(world, rest, known, names)
            if step.kind == "choose":
                return


def _cases(world: World, links: Sequence[Term], frame: Bindings, where: Where, stack: Stack = ()) -> Iterator[Reading]:
    """Each case of a formula, or of a chain of formulas that begin with the same "for all" and "if"."""
    first = links[0]
    if first.head is t.ALL:
        bound = bound_of(first)
        name = unused_name(first.args[0], bound, dict(where))
        for i in world.span(bound, (0, *stack), frame):
            point = (*where, (name, world.label(bound, i, (i, *stack), frame)))
            yield from _cases(world, [link.args[0].args[0] for link in links], frame, point, (i, *stack))
    elif t.placeholder_of(first) and not first.loose:
        real = t.variable_for(first, first.hint)
        for value, label in _values(world, Ranging(real, None), frame):
            opened = [t.instance(link, real()) for link in links]
            yield from _cases(world, opened, {**frame, real: value}, (*where, (real.name, label)), stack)
    elif first.head is t.IMPLIES:
        if world.holds(first.args[0], stack, frame):
            yield from _cases(world, [link.args[1] for link in links], frame, where, stack)
    elif first.head is t.AND:
        parts = t.conjuncts(first)
        if _is_chain(parts):
            yield from _cases(world, parts, frame, where, stack)
        else:
            for part in parts:
                yield from _cases(world, [part], frame, where, stack)
    elif first.head in t.RELATIONS and (len(links) > 1 or not is_membership(first)):
        sides = [first.args[0], *(link.args[1] for link in links)]
        numbers = [world.number(side, stack, frame) for side in sides]
        holds = all(COMPARISONS[link.head](*numbers[i : i + 2]) for i, link in enumerate(links))
        yield Reading(where, numbers, tuple(link.head.name for link in links if isinstance(link.head, Symbol)), holds)
    else:
        holds, certain = world.truth(first, stack, frame)
        world.cut |= not certain
        yield Reading(where, (), (), holds or not certain)  # "for some k ∈ ℕ" may hold beyond the horizon


def _is_chain(parts: Sequence[Term]) -> bool:
    comparisons = all(part.head in t.RELATIONS for part in parts)
    return comparisons and all(a.args[1] == b.args[0] for a, b in pairwise(parts))


def cases_in(world: World, context: Sequence[Step], links: Sequence[Term]) -> Iterator[Reading]:
    for frame, where in _frames(world, context, {}):
        yield from _cases(world, links, frame, where)


def _parts_of(formula: Term) -> list[Term]:
    parts = t.conjuncts(formula)
    return [formula] if _is_chain(parts) else parts


@contextmanager
def _working_through(proof: Proof) -> Iterator[None]:
    try:
        yield
    except (ExhaustedError, RecursionError):
        raise LimitError(f"working through {proof.name} on this model is too much work. Try a smaller one.") from None
    except NoValueError as error:
        raise SolverError(f"{proof.name} cannot be worked through on this model: {error}.") from None


def illustrate(proof: Proof, model: PlainModel) -> Illustration:
    """Evaluate a proved statement on one model. Its steps are worked through when they are asked for."""
    first_unmet, fuel = None, FUEL
    with _working_through(proof):
        for seed in range(_ATTEMPTS):
            world = Instantiation(proof.statement, model, seed, examples=True, horizon=HORIZON, fuel=fuel)
            if (failed := world.unmet()) is None:
                return _conclusion(proof, world)
            first_unmet, fuel = first_unmet or failed, world.fuel
            if not (world.guessed and failed.variables):
                break
    return Illustration(model, unmet=first_unmet)


def _readings(world: World, context: Sequence[Step], links: Sequence[Term]) -> list[Reading] | None:
    """Every case of a formula that is proved; None if it is beyond reach."""
    try:
        readings = list(cases_in(world, context, links))
    except BeyondReachError:
        return None
    if world.cut and not all(each.holds for each in readings):
        raise NoValueError(f"something that is assumed for every k ∈ ℕ holds below {HORIZON}, but not for all")
    return readings


def _conclusion(proof: Proof, world: Instantiation) -> Illustration:
    horizon = HORIZON if world.cut else None  # so far, only the hypotheses have been evaluated
    ends = {world.model.states[s] for s in world.model.ends}
    parts = [(part, _readings(world, (), [part])) for part in _parts_of(proof.statement.claim)]
    claims = tuple((part, tuple(each.as_case(ends) for each in found)) for part, found in parts if found is not None)
    details = cache(partial(_step_numbers, proof, world, ends, skipped=len(claims) < len(parts)))
    return Illustration(world.model, claims, details, horizon=horizon)


def _step_numbers(proof: Proof, world: Instantiation, ends: Container[str], skipped: bool) -> StepNumbers:
    def interest(case: Reading) -> tuple[bool, bool, bool, ModelNumber]:
        """A false case first, which only a fault could give; then the tightest that is not trivial."""
        numbers = case.numbers or [0]
        return case.holds, case.is_at(ends), not any(numbers), unsigned(numbers[-1] - numbers[0])

    steps = {}
    with _working_through(proof):
        for number, step in enumerate(all_steps(proof.steps), 1):
            announce(f"{proof.name}: step {number}")
            if step.kind in ("have", "qed", "let", "choose") and step.formula:
                context = (*step.context, step) if step.kind in ("let", "choose") else step.context
                links = [link.formula for link in step.links]
                chains = [links] if len(links) > 1 else [[part] for part in _parts_of(step.formula)]
                found = [_readings(world, context, chain) for chain in chains]
                skipped |= None in found
                if found.count(None) < len(found):
                    steps[step] = tuple(min(each, key=interest).as_case(ends) for each in found if each)
        return StepNumbers(world.variable_values(), steps, skipped)
