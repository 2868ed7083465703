"""A statement and its steps on a concrete model, case by case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from exactmdp.errors import LimitError, SolverError
from exactmdp.logic.checking.records import (
    Case,
    Illustration,
    PlainModel,
    Proof,
    Proposition,
    Step,
    VariableValues,
    all_steps,
)
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import is_membership
from exactmdp.logic.models.semantics import (
    OPERATIONS,
    Bindings,
    ExhaustedError,
    NoValueError,
    Stack,
    UntestableError,
    World,
    bound_of,
)
from exactmdp.logic.models.variables import Assignment, FixedPoint
from exactmdp.progress import announce

Where = tuple[tuple[str, str], ...]
HORIZON = 4  # "for all k ∈ ℕ" is shown for k below this
FUEL = 30_000_000
_ATTEMPTS = 200


def _label(world: World, bound: Term | None, value: int, stack: Stack, frame: Bindings) -> str:
    if bound is not None and bound.head is t.STATES:
        return world.structure.states[value]
    if bound is not None and bound.head is t.ACTIONS:
        label: str = world.structure.actions[world.value(bound.args[0], stack, frame)][value]
        return label
    return str(value)


def frames(
    world: World, context: Sequence[Step], frame: Bindings, where: Where = ()
) -> Iterator[tuple[Bindings, Where]]:
    """Each way to give values to the variables that a proof has fixed. A choice takes the first that fits."""
    if not context:
        yield frame, where
        return
    step, rest = context[0], context[1:]
    if step.defines and step.value:
        yield from frames(world, rest, {**frame, step.defines: world.value(step.value, (), frame)}, where)
        return
    options = [(frame, where)]
    for each in step.ranges:
        options = [
            ({**known, each.name: i}, (*names, (each.name.name, _label(world, each.bound, i, (), known))))
            for known, names in options
            for i in _span(world, each.bound, known)
        ]
    for known, names in options:
        if step.formula is None or world.value(step.formula, (), known):
            yield from frames(world, rest, known, names)
            if step.kind == "choose":
                return


def _span(world: World, bound: Term | None, frame: Bindings) -> range:
    size = world.horizon if bound is None else world.value(bound, (), frame)
    world.spend(size)
    return range(size)


def cases(world: World, links: Sequence[Term], frame: Bindings, where: Where, stack: Stack = ()) -> Iterator[Case]:
    """Each case of a formula, or of a chain of formulas that begin with the same "for all" and "if"."""
    first = links[0]
    if first.head is t.ALL:
        bound = bound_of(first)
        name = first.args[0].hint or ("a" if bound and bound.head is t.ACTIONS else "s")
        while name in dict(where):
            name += "′"
        for i in world.span(first, stack, frame):
            point = (*where, (name, _label(world, bound, i, (i, *stack), frame)))
            yield from cases(world, [link.args[0].args[0] for link in links], frame, point, (i, *stack))
    elif first.head is t.IMPLIES:
        if world.value(first.args[0], stack, frame):
            yield from cases(world, [link.args[1] for link in links], frame, where, stack)
    elif first.head is t.AND:
        parts = t.conjuncts(first)
        if _is_chain(parts):
            yield from cases(world, parts, frame, where, stack)
        else:
            for part in parts:
                yield from cases(world, [part], frame, where, stack)
    elif first.head in t.RELATIONS and (len(links) > 1 or not is_membership(first)):
        sides = [first.args[0], *(link.args[1] for link in links)]
        numbers = tuple(Fraction(world.value(side, stack, frame)) for side in sides)
        holds = all(OPERATIONS[link.head](*numbers[i : i + 2]) for i, link in enumerate(links))
        yield Case(where, numbers, tuple(link.head.name for link in links if isinstance(link.head, Symbol)), holds)
    else:
        holds, certain = world.truth(first, stack, frame)
        world.cut |= not certain
        yield Case(where, (), (), holds or not certain)  # "for some k ∈ ℕ" may hold beyond the horizon


def _is_chain(parts: Sequence[Term]) -> bool:
    comparisons = all(part.head in t.RELATIONS for part in parts)
    return comparisons and all(a.args[1] == b.args[0] for a, b in pairwise(parts))


def cases_in(world: World, context: Sequence[Step], links: Sequence[Term]) -> Iterator[Case]:
    for frame, where in frames(world, context, {}):
        yield from cases(world, links, frame, where)


def parts_of(formula: Term) -> list[Term]:
    parts = t.conjuncts(formula)
    return [formula] if _is_chain(parts) else parts


def unmet(world: World, statement: Proposition) -> Term | None:
    """The first hypothesis that fails, or that has no value."""
    for formula in sorted(statement.assumed, key=lambda formula: bool(formula.variables)):
        try:
            holds, certain = world.truth(formula, (), {})
        except UntestableError:
            raise
        except NoValueError:
            return formula
        if not holds and not certain:
            raise UntestableError
        if not holds:
            return formula
        world.cut |= not certain
    return None


def values_of(world: Assignment, statement: Proposition) -> tuple[VariableValues, ...]:
    """The values of a statement's variables, and of those members of its sequences that were looked at."""
    model, found = world.structure, []
    bounds = {each.args[0].head: each.args[1] for each in reversed(statement.assumed) if is_membership(each)}
    for symbol in (*statement.given, *statement.constants):
        places = symbol.style.places
        count = places.count("N")
        points: list[tuple[Stack, tuple[str, ...]]] = [((), ())]
        for place in places[count:]:
            points = [
                ((*args, i), (*labels, label))
                for args, labels in points
                for i, label in enumerate(model.states if place == "S" else model.actions[args[-1]])
            ]
        indices = sorted({args[:count] for name, args in world.chosen if name is symbol}) if count else [()]
        for index in indices:
            entries = {labels: Fraction(world.lookup(symbol, (*index, *args))) for args, labels in points}
            named = symbol.style.within != "N"
            label = _label(world, bounds[symbol], int(entries[()]), (), {}) if named else None
            found.append(VariableValues(symbol, index, entries, label))
    return tuple(found)


def illustrate(
    proof: Proof, structure: PlainModel, solve: FixedPoint, model: str, notes: Sequence[str]
) -> Illustration:
    """Work through a checked proof on one model. `model` names it, and `notes` say how it was adapted."""
    statement, first_unmet, fuel = proof.statement, None, FUEL
    try:
        for seed in range(_ATTEMPTS):
            world = Assignment(statement, structure, solve, seed, examples=True, horizon=HORIZON, fuel=fuel)
            if (failed := unmet(world, statement)) is None:
                return _worked(
                    proof, world, Illustration(model, structure, tuple(notes), horizon=HORIZON if world.cut else None)
                )
            first_unmet, fuel = first_unmet or failed, world.fuel
            if not (world.guessed and failed.variables):
                break
    except (ExhaustedError, RecursionError):
        raise LimitError(
            f"working through {statement.name} on this model is too much work. Try a smaller one."
        ) from None
    except NoValueError as error:
        raise SolverError(f"{statement.name} cannot be worked through on this model: {error}.") from None
    return Illustration(model, structure, tuple(notes), unmet=first_unmet)


def _worked(proof: Proof, world: Assignment, blank: Illustration) -> Illustration:
    ends = {world.structure.states[s] for s in world.structure.ends}

    def found(context: Sequence[Step], links: Sequence[Term]) -> Iterator[Case]:
        for case in cases_in(world, context, links):
            yield replace(case, at_terminal=any(label in ends for name, label in case.where if name.startswith("s")))

    def interest(case: Case) -> tuple[bool, bool, bool, Fraction]:
        """A false case first, which only a fault could give; then the tightest that is not trivial."""
        return case.holds, case.at_terminal, not any(case.numbers), case.slack

    steps = {}
    for number, step in enumerate(all_steps(proof.steps), 1):
        announce(f"{proof.name}: step {number}")
        if step.kind in ("have", "qed", "let", "choose") and step.formula:
            context = (*step.context, step) if step.kind in ("let", "choose") else step.context
            chained = len(step.links) > 1
            chains = [[link.formula for link in step.links]] if chained else [[part] for part in parts_of(step.formula)]
            best = [min(found(context, chain), key=interest, default=None) for chain in chains]
            steps[step] = tuple(case for case in best if case)
    claims = tuple((part, tuple(found((), [part]))) for part in parts_of(proof.statement.claim))
    if world.cut and not all(case.holds for some in (*steps.values(), *dict(claims).values()) for case in some):
        raise NoValueError(f"something that is assumed for every k ∈ ℕ holds below {HORIZON}, but not for all")
    return replace(blank, values=values_of(world, proof.statement), steps=steps, claims=claims)
