"""Figures that are read off a Markov chain, for its view, its working and claims alike."""

from collections.abc import Mapping
from fractions import Fraction

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.model.inputs import StartLike
from exactmdp.model.labels import Label
from exactmdp.solvers.long_run.chain import Chain

_EVERY_START = 60  # states; each start is a linear solve of its own


def finite(value: Exact) -> Scalar:
    """Return a figure that is known to be a number or a formula, as shares, gains and biases are."""
    assert isinstance(value, Fraction | RationalFunction)
    return value


def has_end(chain: Chain) -> bool:
    """Tell whether some state is never left."""
    return any(len(members) == 1 for members in chain.classes)


def transient(chain: Chain) -> list[Label]:
    recurrent = {state for members in chain.classes for state in members}
    return [state for state in chain.mdp.nonterminal if state not in recurrent]


def class_of(chain: Chain, state: Label) -> int | None:
    """Return the position of a state's recurrent class; None for a transient state."""
    return next((k for k, members in enumerate(chain.classes) if state in members), None)


def start_of(chain: Chain, start: StartLike | None = None) -> Mapping[Label, Scalar] | None:
    """Return the probability of each state in which the chain may start; None if it has no start."""
    if start is None and chain.start is None and chain.mdp.exact_start is None:
        return None
    first = chain.distribution(0, start)
    return {state: finite(first.exact(state)) for state in first if first.exact(state)}


def absorption(chain: Chain, start: StartLike | None) -> list[Scalar]:
    """Return the probability of ending in each class."""
    chances = chain.absorption(start)
    return [finite(chances.exact(name)) for name in chances]


def absorption_by_state(chain: Chain) -> dict[Label, list[Scalar]]:
    """Return the chance of each class from each transient state of a small chain with several classes."""
    if len(chain.classes) == 1 or len(chain.mdp.nonterminal) > _EVERY_START:
        return {}
    return {state: absorption(chain, state) for state in transient(chain)}


def shares_in_class(chain: Chain) -> dict[Label, Scalar]:
    """Return each recurrent state's share in the stationary distribution of its own class."""
    pairs = zip(chain.classes, chain.stationary_distributions, strict=True)
    return {state: finite(shares.exact(state)) for members, shares in pairs for state in members}
