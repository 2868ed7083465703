"""Counterexamples: search small models for one, or confirm the one that a proof file gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.errors import quoted
from exactmdp.logic.checking.records import Counterexample, Failure, PlainModel, Proposition, Refutation, Step
from exactmdp.logic.checking.tactics import side_conditions
from exactmdp.logic.checking.theory import Unchecked
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.syntax import SyntaxNode
from exactmdp.theorems.cases import cases_in
from exactmdp.theorems.semantics import ExhaustedError, NoValueError, UntestableError, World
from exactmdp.theorems.unrolling import Trial, values_in_a_model
from exactmdp.theorems.variables import Instantiation

TRIALS = 600
HORIZON = 6
# Trials below each number have so many states, and at most so many actions in a state.
_SHAPES = ((30, (1, 1)), (70, (1, 2)), (140, (2, 1)), (350, (2, 2)), (TRIALS, (3, 2)))
_FUEL, _SEARCH_FUEL = 400_000, 150_000  # for one model that counts, and for all the small ones together
_DISCOUNTS = (Fraction(1, 2), Fraction(1), Fraction(9, 10), Fraction(0), Fraction(1, 4))
_SOLVER_TRIALS = (
    Trial(2, 2, Fraction(9, 10), certain=True),
    Trial(1, 2),
    Trial(3, 2, Fraction(9, 10), certain=True),
    Trial(2, 2, Fraction(1, 2)),
)
_SOLVER_HORIZON = 4


def _small_models() -> Iterator[PlainModel]:
    """The same models each time, from one state and one action up to three states and two actions."""
    random = Random(0)

    def row(state: int, size: int, ends: dict[int, Fraction]) -> dict[int, Fraction]:
        targets = [state] if state in ends else random.sample(range(size), random.randint(1, min(size, 2)))
        return dict.fromkeys(sorted(targets), Fraction(1, len(targets)))

    for trial in range(TRIALS):
        size, width = next(shape for below, shape in _SHAPES if trial < below)
        counts = [random.randint(1, width) if trial % 2 else width for _ in range(size)]
        ends = {size - 1: Fraction(0)} if size > 1 and trial % 4 == 0 else {}
        counts = [1 if state in ends else count for state, count in enumerate(counts)]
        yield PlainModel(
            states=tuple("xyz"[:size]),
            actions=tuple(("left", "right")[:count] if width > 1 else ("go",) for count in counts),
            successors=tuple(tuple(row(s, size, ends) for _ in range(count)) for s, count in enumerate(counts)),
            rewards=tuple(
                tuple(Fraction(0 if state in ends else random.choice((0, 0, 1, -1, 2))) for _ in range(count))
                for state, count in enumerate(counts)
            ),
            discount=_DISCOUNTS[trial % len(_DISCOUNTS)],
            ends=ends,
        )


def _refutation(world: Instantiation, formula: Term, context: Sequence[Step]) -> Refutation | None:
    case = next((case for case in cases_in(world, context, [formula]) if not case.holds), None)
    horizon = world.horizon if world.cut else None
    return Refutation(world.model, world.variable_values(), formula, case.as_case(), horizon) if case else None


def search(statement: Proposition, formula: Term, context: Sequence[Step], horizon: int = HORIZON) -> Refutation | None:
    """Look for a small model on which the statement's hypotheses hold and the formula, in its context, is false."""
    fuel = _SEARCH_FUEL
    for seed, model in enumerate(_small_models(), 1):
        world = Instantiation(statement, model, seed, examples=seed % 3 == 0, horizon=horizon, fuel=fuel)
        try:
            if world.unmet() is None and (found := _refutation(world, formula, context)):
                return found
        except (NoValueError, RecursionError):
            pass
        except ExhaustedError:
            break
        fuel = world.fuel
    return None


def ask_solver(statement: Proposition, formula: Term, context: Sequence[Step]) -> Refutation | None:
    """Let the solver look for what `search` missed. What it finds counts only after exact evaluation."""
    guards = [each.guard for step in context for each in step.ranges if each.guard]
    formulas = [*statement.assumed, *guards, *(step.formula for step in context if step.formula), t.NOT(formula)]
    model = {symbol.name: symbol for fact in statement.setting for symbol in fact.formula.symbols}
    model |= {
        x.name: x for fact in statement.definitions if fact.label == "Q" and fact.bundled for x in fact.formula.symbols
    }
    reals = [each.name for step in context for each in step.ranges if each.name.sort == t.REAL]
    for trial in _SOLVER_TRIALS:
        shape, discount, certain = trial[:2], trial.discount, trial.certain
        symbols = (model["γ"], model["P"], model["r"], *statement.given, *statement.constants, *reals)
        sizes = {"S": shape[0], "A": shape[1], "N": _SOLVER_HORIZON}
        keys = [(x, args) for x in symbols for args in product(*(range(sizes[place]) for place in x.style.places))]
        unknowns = {key: key[0](*map(t.number, key[1])) for key in keys}
        unknowns[model["γ"], ()] = t.number(discount) if discount else model["γ"]()
        simple = list[Term]()
        for (symbol, _), term in unknowns.items():
            simple += [t.OR(t.EQ(term, t.ZERO), t.EQ(term, t.ONE))] if certain and symbol.style.conditional else []
        values = values_in_a_model(statement, [*formulas, *simple], trial, _SOLVER_HORIZON, list(unknowns.values()))
        if values is None:
            continue
        chosen = dict(zip(unknowns, values, strict=True))
        world = Instantiation(
            statement, _model_of(chosen, model, shape), 0, examples=False, horizon=HORIZON, fuel=_FUEL
        )
        world.chosen |= {key: to_fmpq(x) if key[0].result == t.REAL else int(x) for key, x in chosen.items()}
        with suppress(NoValueError, ExhaustedError, RecursionError):
            is_mdp = all(world.holds(fact.formula, (), {}) for fact in statement.setting)
            if is_mdp and world.unmet() is None and (found := _refutation(world, formula, context)):
                return found
    return None


def _model_of(
    values: Mapping[tuple[Symbol, tuple[int, ...]], Fraction], named: Mapping[str, Symbol], shape: tuple[int, int]
) -> PlainModel:
    states, actions = map(range, shape)
    chance, reward = named["P"], named["r"]
    return PlainModel(
        states=tuple("xyz"[: len(states)]),
        actions=(("left", "right") if len(actions) > 1 else ("go",),) * len(states),
        successors=tuple(
            tuple({k: p for k in states if (p := values[chance, (s, a, k)])} for a in actions) for s in states
        ),
        rewards=tuple(tuple(values[reward, (s, a)] for a in actions) for s in states),
        discount=values[named["γ"], ()],
    )


def confirm(entry: Unchecked) -> Counterexample:
    """Evaluate a counterexample on its own model: the setting and hypotheses must hold, and the claim must not."""
    statement = entry.statement

    def refused(reason: str, formula: Term | None = None) -> Counterexample:
        return Counterexample(statement, entry.against, failure=Failure(statement.place, reason, formula))

    try:
        world = Instantiation(statement, _stated_model(entry), 0, examples=True, horizon=HORIZON, fuel=_FUEL)
        for fact in statement.setting:
            if not world.holds(fact.formula, (), {}):
                return refused("its model is not an MDP.", fact.formula)
        for condition, slip in side_conditions(statement.formula):
            # The case that refutes a "for all k ∈ ℕ" needs a meaning only at its own k, so early cases are enough.
            if not all(case.holds for case in cases_in(world, (), [condition])):
                return refused(f"it has no meaning on its model: {slip}.", condition)
        if failed := world.unmet():
            return refused("a hypothesis fails on its model.", failed)
        found = _refutation(world, statement.claim, ())
        if world.cut:
            raise UntestableError
    except UntestableError as error:
        return refused(f"{error}.")
    except (NoValueError, ExhaustedError, RecursionError) as error:
        return refused(f"it cannot be evaluated: {str(error) or 'that is too much work'}.")
    if not found:
        return refused("the claim holds on its model.", statement.claim)
    return Counterexample(statement, entry.against, found)


def _stated_model(entry: Unchecked) -> PlainModel:
    scope = Vocabulary({}, entry.situation.scope.source)
    discount, *rows = entry.body.children
    nowhere = World(PlainModel((), (), (), (), Fraction(0)), (), 0, _FUEL)

    def constant(node: SyntaxNode) -> Fraction:
        return to_fraction(nowhere.number(scope.number(node), (), {}))

    states = list(dict.fromkeys(str(row.children[0]) for row in rows))
    successors: list[dict[str, dict[int, Fraction]]] = [{} for _ in states]
    rewards: list[dict[str, Fraction]] = [{} for _ in states]
    for state, action, target, *numbers in (row.children for row in rows):
        if target not in states:
            raise scope.error(target, f"{quoted(str(target))} has no row of its own. Let it loop to itself.")
        s, after, (chance, reward) = states.index(state), states.index(target), map(constant, numbers)
        outcomes = successors[s].setdefault(str(action), {})
        outcomes[after] = outcomes.get(after, 0) + chance
        rewards[s][str(action)] = rewards[s].get(action, 0) + chance * reward
    return PlainModel(
        tuple(states),
        tuple(tuple(each) for each in successors),
        tuple(tuple(each.values()) for each in successors),
        tuple(tuple(each.values()) for each in rewards),
        constant(discount),
    )
