"""What the long-run workings share: a policy's transition probabilities, and sums and systems written with them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, Namer, linear, outcome, together
from exactmdp.document.blocks import Document, Equations, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import applied
from exactmdp.document.sums import factor, times, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import Rule, ValueMap, rule_shares
from exactmdp.topics.values.working import SMALL, WORKED, LinearEquation, elimination

ZERO, ONE = Fraction(0), Fraction(1)
_TERMS = 24  # in one sum

Weights = Mapping[Label, Scalar]
Products = Sequence[tuple[Exact, Exact]]
"""The terms of a sum, each a weight and a finite value."""

Equation = tuple[Weights, Scalar]
"""Says that a state's unknown is Σ weight·unknown + constant."""


def known_finite(value: Exact) -> Scalar:
    """Return a figure that is known to be a number or a formula, as shares, gains and biases are."""
    assert isinstance(value, Fraction | RationalFunction)
    return value


def added(products: Iterable[tuple[Exact, Exact]]) -> Scalar:
    return scalar(
        sum(field_element(known_finite(weight)) * field_element(known_finite(value)) for weight, value in products)
    )


@dataclass(frozen=True)
class Moves:
    """Where each state leads, and what it pays, under a policy."""

    mdp: MDP
    policy: Mapping[Label, Rule]

    @cached_property
    def _sums(self) -> Backups:
        return Backups(self.mdp)

    def _outcomes(self, state: Label) -> list[tuple[Label, Scalar, Scalar]]:
        return [
            (target, added([(scalar(share), p)]), reward)
            for action, share in rule_shares(self.policy[state]).items()
            for target, p, reward in self._sums.rows(state, action)
        ]

    def leaving(self, state: Label) -> Weights:
        """Return the probability of each next state."""
        chances: dict[Label, Scalar] = {}
        for target, p, _ in self._outcomes(state):
            chances[target] = added([(ONE, chances.get(target, ZERO)), (ONE, p)])
        return {target: p for target, p in chances.items() if p}

    def reward(self, state: Label) -> Scalar:
        """Return the expected reward of one step."""
        return added((p, reward) for _, p, reward in self._outcomes(state))

    def time(self, state: Label) -> Scalar:
        """Return the mean time of one step."""
        if not (times := self.mdp.extras.times):
            return ONE
        s, shares = self.mdp.index(state), rule_shares(self.policy[state]).items()
        return added((scalar(share), times[s][self.mdp.action_index(s, action)]) for action, share in shares)

    def entering(self, sources: Iterable[Label]) -> dict[Label, dict[Label, Scalar]]:
        """For each state that the sources lead to, return the probability of the step from each of them."""
        columns: dict[Label, dict[Label, Scalar]] = {}
        for source in sources:
            for target, p in self.leaving(source).items():
                columns.setdefault(target, {})[source] = p
        return columns


def worked_states(states: Sequence[Label], focus: Label) -> Sequence[Label]:
    """Return those of the states whose equations are to be written out."""
    if focus is None:
        return first(states, "states' sums", WORKED)
    return [focus] if focus in states else []


def worked_sum(left: Math, products: Products, result: Exact, constant: Scalar = ZERO) -> Math:
    """Write left = constant + Σ weight·value = result, with the numbers put in.

    >>> worked_sum(formula("g"), [(Fraction(1, 3), Fraction(6)), (Fraction(2, 3), Fraction(-6))], Fraction(-2)).text
    'g = (1/3)·6 + (2/3)·(-6) = -2'
    """
    kept = first(products, None, _TERMS)
    sign, values = together([value for _, value in kept])
    terms = [blackboard(constant)] if constant else []
    terms += [times(weight, factor(value), blackboard) for (weight, _), value in zip(kept, values, strict=True)]
    if len(kept) < len(products):
        terms.append(formula("…"))
    if len(terms) < 2 and all(weight == 1 for weight, _ in kept):
        return formula(left, outcome(result))
    return formula(left, sign, total(terms), outcome(result))


def has_one_gain(gain: ValueMap) -> bool:
    return len({gain.exact(state) for state in gain}) == 1


def next_gain(mdp: MDP, gain: ValueMap, state: Label, action: Label) -> tuple[Math, Scalar]:
    """Write the expected gain after an action, and return it too."""
    products = [(p, gain.exact(target)) for target, p in Moves(mdp, {state: action}).leaving(state).items()]
    return worked_sum(applied("G", state, action), products, added(products)), added(products)


def excess_sum(left: Math, moves: Moves, state: Label, gain: ValueMap, values: ValueMap, result: Exact) -> Math:
    """Write r - gτ + Σ p·v for one step from a state."""
    products: list[tuple[Exact, Exact]] = [(-moves.time(state), gain.exact(state))]
    products += [(p, values.exact(target)) for target, p in moves.leaving(state).items()]
    return worked_sum(left, products, result, moves.reward(state))


def combination(weights: Weights, unknown: Namer, constant: Scalar = ZERO) -> Math:
    """Write constant + Σ weight·unknown."""
    kept = first([*weights], None, _TERMS)
    written = linear({state: weights[state] for state in kept}, constant, unknown)
    return formula(written, " + …") if len(kept) < len(weights) else written


@dataclass(frozen=True)
class LinearSystem:
    """One equation for each of some states, and the solution that the solver found."""

    unknown: Namer
    states: Sequence[Label]
    equation: Callable[[Label], Equation]
    solution: Callable[[Label], Exact]

    def written(self, focus: Label) -> Equations:
        """Write the equations with their unknowns."""
        equations = {state: self.equation(state) for state in worked_states(self.states, focus)}
        return Equations(
            [
                formula(self.unknown(state), " = ", combination(weights, self.unknown, constant))
                for state, (weights, constant) in equations.items()
            ]
        )

    def check(self, state: Label) -> Math:
        """Write a state's equation with the solution put in."""
        weights, constant = self.equation(state)
        products = [(weight, self.solution(other)) for other, weight in weights.items()]
        return worked_sum(self.unknown(state), products, self.solution(state), constant)

    def solved(self, focus: Label, replaced: Mapping[Label, Equation] | None = None) -> Document:
        """Solve a small system step by step, and give the solution of a larger one.

        `replaced` has conditions Σ weight·unknown = constant, each in the place of a state's own equation.
        """
        if focus is not None or len(self.states) > SMALL:
            states = worked_states(self.states, focus)
            if focus is not None:
                states = first([*dict.fromkeys([*states, *self.equation(focus)[0]])], "states", WORKED)
            columns = Words("state", label_text), Numbers("solution", self.solution)
            return [Paragraph("Solving the whole system exactly gives"), table(states, *columns)]
        if not replaced and not any(self.equation(state)[0] for state in self.states):
            return []  # the equations are the solution already
        rows = {state: self._row(state, replaced or {}) for state in self.states}
        return elimination(rows, self.solution, self.unknown)

    def _row(self, state: Label, replaced: Mapping[Label, Equation]) -> LinearEquation:
        if state in replaced:
            weights, constant = replaced[state]
            return {other: field_element(weight) for other, weight in weights.items()}, field_element(constant)
        weights, constant = self.equation(state)
        row = {other: -field_element(weight) for other, weight in weights.items()}
        return row | {state: row.get(state, fmpq()) + 1}, field_element(constant)


def first_step_system(
    moves: Moves,
    unknown: Namer,
    states: Sequence[Label],
    solution: Callable[[Label], Exact],
    earned: Callable[[Label], Scalar] = lambda state: ZERO,
) -> LinearSystem:
    """Return x(s) = earned(s) + Σ p(s′|s)·x(s′) on some states. The solution in any other state is put in."""
    inside = set(states)

    def equation(state: Label) -> Equation:
        chances = moves.leaving(state)
        known = [(p, solution(target)) for target, p in chances.items() if target not in inside]
        return {target: p for target, p in chances.items() if target in inside}, added([(ONE, earned(state)), *known])

    return LinearSystem(unknown, states, equation, solution)
