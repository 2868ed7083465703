"""The belief after a history: b′(s′) ∝ O(o | a, s′) Σ P(s′ | s, a) b(s)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, Number, field_element, own_symbols_of, public, scalar
from exactmdp.errors import SolverError, quoted
from exactmdp.model.frozen import Frozen
from exactmdp.model.hidden.beliefs import BeliefLike, HistoryLike, HistoryStep, read_belief, read_history
from exactmdp.model.hidden.pomdp import POMDP, Dynamics, check_hidden
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.growth import Growth
from exactmdp.solvers.results.mappings import Lazy, Result, ValueMap

BeliefWeights = Sequence[FieldElement]
"""A number for each state."""


class ImpossibleObservationError(SolverError):
    """A history has an observation whose probability is 0."""


def added_up(numbers: Iterable[FieldElement]) -> FieldElement:
    return field_element(scalar(sum(numbers, fmpq())))


def predict(dynamics: Dynamics, before: BeliefWeights) -> BeliefWeights:
    """Return the distribution of the next state, before anything is observed."""
    after: list[FieldElement] = [fmpq()] * len(before)
    for share, moves in zip(before, dynamics.moves, strict=True):
        for target, probability in moves if share else ():
            after[target] += share * probability
    return after


def weigh(dynamics: Dynamics, predicted: BeliefWeights, observation: int) -> BeliefWeights:
    """Return the probability of each state together with an observation."""
    return [p * likelihood for p, likelihood in zip(predicted, dynamics.likelihoods[observation], strict=True)]


def by_observation(dynamics: Dynamics, before: BeliefWeights) -> list[BeliefWeights]:
    """Return, for each observation, the next belief times the probability of that observation."""
    predicted = predict(dynamics, before)
    return [weigh(dynamics, predicted, o) for o in range(len(dynamics.likelihoods))]


class BeliefStep(NamedTuple):
    """One step of a history, with all its working."""

    action: int
    observation: int | None
    before: BeliefWeights
    predicted: BeliefWeights
    weighed: BeliefWeights
    probability: FieldElement  # of the observation, given all that came before
    after: BeliefWeights


def update(pomdp: POMDP, before: BeliefWeights, action: int, observation: int | None) -> BeliefStep:
    """Move, weigh by the observation, and normalise."""
    predicted = predict(pomdp.dynamics[action], before)
    weighed = predicted if observation is None else weigh(pomdp.dynamics[action], predicted, observation)
    if not (probability := added_up(weighed)):
        assert observation is not None
        outcomes = zip(pomdp.observations, by_observation(pomdp.dynamics[action], before), strict=True)
        possible = [quoted(name) for name, weights in outcomes if any(weights)]
        raise ImpossibleObservationError(
            f"{quoted(pomdp.observations[observation])} cannot be observed after {quoted(pomdp.actions[action])}: "
            f"its probability is 0 at that belief. Only {' or '.join(possible[:8])} can."
        )
    return BeliefStep(action, observation, before, predicted, weighed, probability, [w / probability for w in weighed])


class Belief(Lazy[Number], Result):  # type: ignore[misc]  # its copy is a dict, as that of any values is
    """The probability of each state after a history. It is a mapping from states."""

    def __init__(self, pomdp: POMDP, start: BeliefWeights, steps: Sequence[HistoryStep]) -> None:
        self.pomdp, self.start, self.steps = pomdp, start, steps
        self.updates: list[BeliefStep] = []
        self.weights, growth = start, Growth("steps")
        for number, step in enumerate(steps, 1):
            try:
                self.updates.append(update(pomdp, self.weights, *step))
            except ImpossibleObservationError as error:
                raise ImpossibleObservationError(f"in step {number}, {error.message}") from None
            self.weights = [added_up([share]) for share in self.updates[-1].after]
            growth.check(number, len(steps), self.weights)
        symbols = pomdp.own_symbols.union(*map(own_symbols_of, start))
        super().__init__(pomdp.states, pomdp.mdp.index, lambda state: scalar(self.weights[state]), symbols)

    @property
    def names(self) -> MDP:
        """The model that has the states."""
        return self.pomdp.mdp

    @property
    def probabilities(self) -> tuple[Number, ...]:
        """The probability of each observation of the history, given all that came before it."""
        return tuple(public(step.probability, self._symbols) for step in self.updates)

    @cached_property
    def exact_probability(self) -> FieldElement:
        return prod((step.probability for step in self.updates), start=field_element(1))

    @property
    def probability(self) -> Number:
        """The probability of all the observations together, given the actions."""
        return public(self.exact_probability, self._symbols)

    def chances(self, before: BeliefWeights, action: int) -> list[FieldElement]:
        """Return the probability of each observation, when an action is taken at a belief."""
        return [*map(added_up, by_observation(self.pomdp.dynamics[action], before))]

    def observations(self, action: Label) -> ValueMap:
        """Return the probability of each observation, if an action is taken next."""
        pomdp, chances = self.pomdp, self.chances(self.weights, self.pomdp.action_index(action))
        return Lazy(pomdp.observations, pomdp.observation_index, lambda o: scalar(chances[o]), self._symbols)

    @property
    def beliefs(self) -> list[Mapping[Label, Number]]:
        """The start, and the belief after each step."""
        return [
            Frozen({state: public(p, self._symbols) for state, p in zip(self.pomdp.states, shares, strict=True)})
            for shares in (self.start, *(step.after for step in self.updates))
        ]

    def __reduce__(self) -> tuple[object, ...]:
        return Belief, (self.pomdp, self.start, self.steps)


def belief(pomdp: POMDP, history: HistoryLike = (), start: BeliefLike = None) -> Belief:
    """Return the belief after pairs of an action and an observation. Symbols may stand in the model and the start.

    An observation of None is one of which nothing is known.

    >>> from exactmdp import load
    >>> after = belief(load("tiger"), [("listen", "left"), ("listen", "left")])
    >>> after["left"], after.probabilities
    (Fraction(289, 298), (Fraction(1, 2), Fraction(149, 200)))
    """
    first = [*map(field_element, read_belief(check_hidden(pomdp), start))]
    return Belief(pomdp, first, read_history(pomdp, history))
