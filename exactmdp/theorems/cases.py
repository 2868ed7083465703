"""A statement and its steps on a concrete model, case by case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from exactmdp.errors import LimitError, SolverError
from exactmdp.logic.checking.records import Case, Illustration, PlainModel, Proof, Step, all_steps
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging, bound_of, is_membership, unused_name
from exactmdp.progress import announce
from exactmdp.theorems.semantics import (
    COMPARISONS,
    BeyondReachError,
    Bindings,
    ExhaustedError,
    IntOrFraction,
    NoValueError,
    Stack,
    World,
)
from exactmdp.theorems.variables import Instantiation

Where = tuple[tuple[str, str], ...]
HORIZON = 4  # "for all k ∈ ℕ" is shown for k below this
FUEL = 30_000_000
_ATTEMPTS = 200
_SOME_REALS: tuple[IntOrFraction, ...] = (1, Fraction(1, 100), 0, -1, 10)
_NO_NUMBERS = "What speaks of a limit, or of every function, is shown without numbers."


def _values(world: World, each: Ranging, frame: Bindings) -> list[tuple[IntOrFraction, str]]:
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
        yield from _frames(world, rest, {**frame, step.defines: world.value(step.value, (), frame)}, where)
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


def _cases(world: World, links: Sequence[Term], frame: Bindings, where: Where, stack: Stack = ()) -> Iterator[Case]:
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
        numbers = tuple(Fraction(world.number(side, stack, frame)) for side in sides)
        holds = all(COMPARISONS[link.head](*numbers[i : i + 2]) for i, link in enumerate(links))
        yield Case(where, numbers, tuple(link.head.name for link in links if isinstance(link.head, Symbol)), holds)
    else:
        holds, certain = world.truth(first, stack, frame)
        world.cut |= not certain
        yield Case(where, (), (), holds or not certain)  # "for some k ∈ ℕ" may hold beyond the horizon


def _is_chain(parts: Sequence[Term]) -> bool:
    comparisons = all(part.head in t.RELATIONS for part in parts)
    return comparisons and all(a.args[1] == b.args[0] for a, b in pairwise(parts))


def cases_in(world: World, context: Sequence[Step], links: Sequence[Term]) -> Iterator[Case]:
    for frame, where in _frames(world, context, {}):
        yield from _cases(world, links, frame, where)


def _parts_of(formula: Term) -> list[Term]:
    parts = t.conjuncts(formula)
    return [formula] if _is_chain(parts) else parts


def illustrate(proof: Proof, model: PlainModel) -> Illustration:
    """Work through a checked proof on one model."""
    statement, first_unmet, fuel = proof.statement, None, FUEL
    try:
        for seed in range(_ATTEMPTS):
            world = Instantiation(statement, model, seed, examples=True, horizon=HORIZON, fuel=fuel)
            if (failed := world.unmet()) is None:
                return _worked(proof, world)
            first_unmet, fuel = first_unmet or failed, world.fuel
            if not (world.guessed and failed.variables):
                break
    except (ExhaustedError, RecursionError):
        too_much = f"working through {statement.name} on this model is too much work. Try a smaller one."
        raise LimitError(too_much) from None
    except NoValueError as error:
        raise SolverError(f"{statement.name} cannot be worked through on this model: {error}.") from None
    return Illustration(model, unmet=first_unmet)


def _worked(proof: Proof, world: Instantiation) -> Illustration:
    horizon = HORIZON if world.cut else None  # so far, only the hypotheses have been evaluated
    ends = {world.model.states[s] for s in world.model.ends}

    skipped: list[Sequence[Term]] = []

    def found(context: Sequence[Step], links: Sequence[Term]) -> tuple[Case, ...] | None:
        try:
            return tuple(
                replace(case, at_terminal=any(label in ends for name, label in case.where if name.startswith("s")))
                for case in cases_in(world, context, links)
            )
        except BeyondReachError:
            skipped.append(links)
            return None

    def interest(case: Case) -> tuple[bool, bool, bool, Fraction]:
        """A false case first, which only a fault could give; then the tightest that is not trivial."""
        return case.holds, case.at_terminal, not any(case.numbers), case.slack

    steps = {}
    for number, step in enumerate(all_steps(proof.steps), 1):
        announce(f"{proof.name}: step {number}")
        if step.kind in ("have", "qed", "let", "choose") and step.formula:
            context = (*step.context, step) if step.kind in ("let", "choose") else step.context
            links = [link.formula for link in step.links]
            chains = [links] if len(links) > 1 else [[part] for part in _parts_of(step.formula)]
            best = [min(found(context, chain) or (), key=interest, default=None) for chain in chains]
            if not all(chain in skipped for chain in chains):
                steps[step] = tuple(case for case in best if case)
    parts = ((part, found((), [part])) for part in _parts_of(proof.statement.claim))
    claims = tuple((part, cases) for part, cases in parts if cases is not None)
    model = replace(world.model, notes=(*world.model.notes, _NO_NUMBERS)) if skipped else world.model
    if world.cut and not all(case.holds for some in (*steps.values(), *dict(claims).values()) for case in some):
        raise NoValueError(f"something that is assumed for every k ∈ ℕ holds below {HORIZON}, but not for all")
    return Illustration(model, world.variable_values(), steps, claims, horizon=horizon)
