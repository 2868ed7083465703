"""Choose a statement's variables on a model so that its hypotheses have a fair chance of holding.

An equation for a variable is taken as its recipe. What no recipe covers gets a small number. The caller then tests
every hypothesis, so a poor choice can lose an example but never fake one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial
from random import Random
from typing import Literal

from flint import fmpq

from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.logic.checking.records import Fact, PlainModel, Proposition, VariableValues
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.clauses import RANK
from exactmdp.logic.language.shapes import chooser_of, is_membership, key_of
from exactmdp.logic.language.typeset import HAT
from exactmdp.theorems.models import (
    PolicyWeights,
    fixed_point,
    lambda_backup,
    occupancy,
    optimal_values,
    plain_policy_values,
)
from exactmdp.theorems.semantics import Bindings, Function, ModelNumber, NoValueError, Stack, UntestableError, World

_OF_THE_MODEL = ("S", "A", "γ", "P", "r")
_SMALL_NUMBERS: tuple[ModelNumber, ...] = (0, 0, 1, 1, -1, 2, -2, fmpq(1, 2))


@dataclass(frozen=True)
class Recipe:
    """Where the `guards` hold, the application `target` is given by `source`: an equal term or a "greedy for"."""

    target: Term
    guards: tuple[Term, ...]
    source: Term
    points: frozenset[Symbol]

    @cached_property
    def guard(self) -> Term | None:
        """The guards, but for those that the target's arguments meet by being states and actions."""
        head, args = self.target.head, self.target.args
        assert isinstance(head, Symbol)
        places = [(i, place) for i, place in enumerate(head.style.places) if place != "N"]
        met = {t.LT(args[i], t.STATES() if place == "S" else t.ACTIONS(args[i - 1])) for i, place in places}
        rest = [guard for guard in self.guards if guard not in met]
        return t.conjunction(rest) if rest else None

    @cached_property
    def kind(self) -> Literal["action", "policy", "fixed point", "equal"]:
        """How to follow it: to a greedy action or its probability, to a solution of v = T v, or to an equal term."""
        source = self.source
        if _is(source, "is greedy"):
            return "action" if chooser_of(source.args[0]) else "policy"
        return "fixed point" if _is(source, "T") and t.apply(*source.args[-2:]) == self.target else "equal"

    def frame_for(self, args: Stack) -> dict[Symbol, int] | None:
        """The values of the points at which the target has these arguments, if there are any."""
        frame: dict[Symbol, int] = {}
        for pattern, arg in zip(self.target.args, args, strict=True):
            if pattern.head is t.ADD and isinstance(offset := pattern.args[1].head, Fraction):
                pattern, arg = pattern.args[0], arg - int(offset)
            head = pattern.head
            wanted = frame.setdefault(head, arg) if isinstance(head, Symbol) and head in self.points else head
            if arg < 0 or arg != wanted:
                return None
        return frame if len(frame) == len(self.points) else None


def _recipes(formula: Term, guards: tuple[Term, ...] = (), points: frozenset[Symbol] = frozenset()) -> Iterator[Recipe]:
    head, args = formula.head, formula.args
    if head is t.ALL:
        point = t.variable("x")
        yield from _recipes(t.apply(args[0], point()), guards, points | {point})
    elif head is t.IMPLIES:
        yield from _recipes(args[1], (*guards, args[0]), points)
    elif head is t.AND:
        for arg in args:
            yield from _recipes(arg, guards, points)
    elif head is t.EQ:
        yield Recipe(args[0], guards, args[1], points)
        if _is(args[0], "T") and not _is(args[1], "T"):
            yield Recipe(args[1], guards, args[0], points)
    elif _is(formula, "is greedy"):
        s, a = t.variable("s"), t.variable("a")
        if actions := chooser_of(args[0]):
            yield Recipe(t.apply(actions, s()), guards, formula, points | {s})
        else:
            yield Recipe(t.apply(args[0], s(), a()), guards, formula, points | {s, a})


@lru_cache(maxsize=1024)  # a search makes hundreds of worlds for one statement
def _recipes_in(formula: Term) -> tuple[Recipe, ...]:
    return tuple(_recipes(formula))


def _is(term: Term, name: str) -> bool:
    return isinstance(term.head, Symbol) and key_of(term.head).rstrip("_") == name


class Instantiation(World):
    """A world in which a statement's variables have values. Seed 0 makes the plainest choice."""

    def __init__(
        self, statement: Proposition, model: PlainModel, seed: int, *, examples: bool, horizon: int, fuel: int
    ) -> None:
        super().__init__(model, statement.definitions, horizon, fuel)
        self.statement, self.seed, self.guessed = statement, seed, False
        formulas = [*(statement.examples if examples else ()), *statement.assumed]
        self.recipes: dict[object, list[Recipe]] = {}  # by the variable that they give
        for recipe in (recipe for formula in formulas for recipe in _recipes_in(formula)):
            self.recipes.setdefault(recipe.target.head, []).append(recipe)
        self.best_action = cache(self._best_action)
        self.chosen: dict[tuple[Symbol, Stack], ModelNumber] = {}
        self.solutions: dict[object, Sequence[Fraction] | None] = {}
        self.pending: set[tuple[Symbol, Stack]] = set()

    def unmet(self) -> Term | None:
        """The first hypothesis that fails, or that has no value."""
        for formula in sorted(self.statement.assumed, key=lambda formula: bool(formula.variables)):
            try:
                holds, certain = self.truth(formula, (), {})
            except UntestableError:
                raise
            except NoValueError:
                return formula
            if not holds and not certain:
                raise UntestableError
            if not holds:
                return formula
            self.cut |= not certain
        return None

    def variable_values(self) -> tuple[VariableValues, ...]:
        """The values of the statement's variables, and of those members of its sequences that were looked at."""
        model, found = self.model, []
        bounds = {each.args[0].head: each.args[1] for each in reversed(self.statement.assumed) if is_membership(each)}
        for symbol in (*self.statement.given, *self.statement.constants):
            places = symbol.style.places
            count = places.count("N")
            points: list[tuple[Stack, tuple[str, ...]]] = [((), ())]
            for place in places[count:]:
                points = [
                    ((*args, i), (*labels, label))
                    for args, labels in points
                    for i, label in enumerate(model.states if place == "S" else model.actions[args[-1]])
                ]
            indices = sorted({args[:count] for name, args in self.chosen if name is symbol}) if count else [()]
            for index in indices:
                entries = {labels: to_fraction(self.lookup(symbol, (*index, *args))) for args, labels in points}
                named = symbol.style.within != "N" and not places
                label = self.label(bounds[symbol], int(entries[()]), (), {}) if named else None
                found.append(VariableValues(symbol, index, entries, label))
        return tuple(found)

    def lookup(self, symbol: Symbol, args: Stack) -> ModelNumber:
        if not symbol.variable and symbol.name in _OF_THE_MODEL:
            return super().lookup(symbol, args)
        if (key := (symbol, args)) not in self.chosen:
            if key in self.pending:
                raise _CircularError
            self.pending.add(key)
            try:
                self.chosen[key] = self._choose(symbol, args)
            finally:
                self.pending.discard(key)
        return self.chosen[key]

    def limit(self, definition: Fact, functions: Sequence[Function], *numbers: ModelNumber) -> ModelNumber:
        """The bundled limits solve linear equations or Bellman's, so they are found without a limit."""
        if not definition.bundled:
            return super().limit(definition, functions, *numbers)
        *weights, state = numbers
        if (key := (definition, *functions, *weights)) not in self.solutions:
            self.solutions[key] = self._limits(definition, functions, weights) if self.model.discount < 1 else None
        if (solution := self.solutions[key]) is None or state >= len(solution):
            raise NoValueError(f"{definition.label} has no value here")
        return to_fmpq(solution[int(state)])

    def _limits(
        self, definition: Fact, operands: Sequence[Function], weights: Sequence[ModelNumber]
    ) -> Sequence[Fraction] | None:
        assert definition.defines is not None
        model, states = self.model, range(len(self.model.states))
        names = (each.name for each in definition.defines.style.parameters if each.parameters)
        functions = dict(zip(names, operands, strict=True))
        if definition.label == "V-star":
            return optimal_values(model)
        if (policy := self._policy(functions["π"])) is None:
            return None
        self.spend(len(states) ** 2)
        if definition.label == "V-hat":
            second = next(fact for fact in self.statement.definitions if fact.bundled and fact.label == "Q-hat")
            symbols = {symbol.name: symbol for symbol in second.formula.symbols}
            chance, reward = (partial(self.lookup, symbols[name + HAT]) for name in "Pr")
            pairs = [[(s, a) for a in range(len(actions))] for s, actions in enumerate(model.actions)]
            rows = tuple(tuple({k: to_fraction(chance((*x, k))) for k in states} for x in each) for each in pairs)
            if not all(sum(row.values()) == 1 and min(row.values()) >= 0 for each in rows for row in each):
                return None
            model = replace(
                model, successors=rows, rewards=tuple(tuple(to_fraction(reward(x)) for x in each) for each in pairs)
            )
        if definition.label == "occupancy":
            return occupancy(model, policy, [to_fraction(functions["μ"](s)) for s in states])
        if definition.label == "lambda-operator":
            (weight,) = map(to_fraction, weights)
            values = [to_fraction(functions["v"](s)) for s in states]
            return lambda_backup(model, policy, weight, values) if 0 <= weight < 1 else None
        return plain_policy_values(model, policy)

    def _choose(self, symbol: Symbol, args: Stack) -> ModelNumber:
        self.spend(1)
        actions = self.model.actions
        for i, place in enumerate(symbol.style.places):
            if place != "N" and args[i] >= len(actions if place == "S" else actions[args[i - 1]]):
                raise NoValueError("there is no such state or action")
        if symbol is RANK:
            return self.ranks[args[0]]
        for recipe in self.recipes.get(symbol, ()):
            if (frame := recipe.frame_for(args)) is not None:
                try:
                    if recipe.guard is None or self.truth(recipe.guard, (), frame).holds:
                        value = self._follow(recipe, args, frame)
                        if symbol.result == t.REAL:
                            return value
                        if value >= 0 and value == int(value):
                            return int(value)
                except (_CircularError, UntestableError):
                    continue
        return self._guess(symbol, args)

    def _follow(self, recipe: Recipe, args: Stack, frame: Bindings) -> ModelNumber:
        source = recipe.source
        if recipe.kind in ("action", "policy"):
            values = self.function(source.args[1], (), frame)
            if recipe.kind == "action":
                return self.best_action(values, args[-1])
            return int(args[-1] == self.best_action(values, args[-2]))
        if recipe.kind == "equal":
            return self.number(source, (), frame)
        weights = self.function(source.args[0], (), frame) if len(source.args) == 3 else None
        if weights is not None and weights not in self.solutions:
            policy = self._policy(weights)
            self.solutions[weights] = None if policy is None else fixed_point(self.model, policy)
        if (solution := optimal_values(self.model) if weights is None else self.solutions[weights]) is None:
            raise NoValueError("the values are not all finite")
        return to_fmpq(solution[args[-1]])

    def _best_action(self, values: Function, state: int) -> int:
        lookahead = next(fact.defines for fact in self.statement.definitions if fact.label == "Q" and fact.defines)
        return max(range(len(self.model.actions[state])), key=partial(self.meaning(lookahead, values), state))

    def _policy(self, weights: Function) -> PolicyWeights | None:
        """The table of a function of states and actions, if it is a policy."""
        rows = [[weights(s, a) for a in range(len(actions))] for s, actions in enumerate(self.model.actions)]
        is_policy = all(sum(row) == 1 and min(row) >= 0 for row in rows)
        return [list(map(to_fraction, row)) for row in rows] if is_policy else None

    def _guess(self, symbol: Symbol, args: Stack) -> ModelNumber:
        places = symbol.style.places
        # A sequence is constant from the horizon on, so that what was tried below it is not broken beyond it.
        args = tuple(min(i, self.horizon - 1) if place == "N" else i for i, place in zip(args, places, strict=True))
        if symbol.style.conditional and places[-1] == "A":
            count = len(self.model.actions[args[-2]])
            pick = Random(f"{self.seed} {symbol.name} {args[:-1]}").randrange(count + 1) if self.seed else count
            return fmpq(1, count) if pick == count else int(pick == args[-1])
        self.guessed = True
        random = Random(f"{self.seed} {symbol.name} {args}")
        if symbol.result == t.NAT:
            if symbol.style.within == "A" and places:
                return random.randrange(len(self.model.actions[args[-1]]))
            return random.randrange(len(self.model.states) if symbol.style.within == "S" else 4)
        return random.choice(_SMALL_NUMBERS)

    @cached_property
    def ranks(self) -> list[int]:
        """0 at the terminals, and one more where every action may lead to a ranked state; |S| where none fits."""
        model = self.model
        ranks = dict.fromkeys(model.ends, 0)
        for rank in range(1, len(model.states)):
            waiting = [s for s in range(len(model.states)) if s not in ranks]
            ranks |= {s: rank for s in waiting if all(ranks.keys() & row.keys() for row in model.successors[s])}
        return [ranks.get(s, len(model.states)) for s in range(len(model.states))]


class _CircularError(NoValueError):
    """A recipe needs the very value that it is to give."""
