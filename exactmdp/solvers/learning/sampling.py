"""Drawing episodes from a model. A seed gives the same episodes on every machine and in every release."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from hashlib import shake_256
from itertools import count
from math import lcm
from typing import TypeVar

from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.inputs import PolicyLike, StartLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import labelled_policy, read_policy
from exactmdp.solvers.arguments import MAX_STEPS, step_count, whole_number
from exactmdp.solvers.learning.log import Episodes, EpisodeStep
from exactmdp.solvers.long_run.chain import labelled_start

LENGTH = 100  # steps after which an episode is cut off, by default

Item = TypeVar("Item")


class Draws:
    """Exact random choices. Stored exercises depend on every detail of this, so it must never change.

    Number k is the first bytes of SHAKE-256 of the text "seed:k", read with the highest byte first.
    """

    def __init__(self, seed: int) -> None:
        self._seed, self._counter = seed, count()

    def below(self, limit: int) -> int:
        """Return each whole number below the limit with the same probability."""
        bits = (limit - 1).bit_length()
        while True:
            digest = shake_256(f"{self._seed}:{next(self._counter)}".encode()).digest((bits + 7) // 8)
            if (number := int.from_bytes(digest) % (1 << bits)) < limit:
                return number

    def choice(self, chances: Iterable[tuple[Item, Scalar]]) -> Item:
        """Pick an item by its probability. A sure one uses up no number."""
        possible = [(item, p) for item, p in chances if isinstance(p, Fraction) and p]
        if len(possible) > 1:
            unit = lcm(*(p.denominator for _, p in possible))
            left = self.below(unit)
            for item, p in possible:
                if (left := left - p.numerator * (unit // p.denominator)) < 0:
                    return item
        return possible[0][0]


def _first_states(mdp: MDP, start: StartLike) -> Mapping[Label, Scalar]:
    if (shares := labelled_start(mdp, start)) is None:
        raise SolverError("the model has no start. Give one, as with --start or start=.")
    if any(share and not mdp.actions(state) for state, share in shares.items()):
        raise SolverError("an episode cannot start in a terminal state.")
    return shares


def sample(
    mdp: MDP,
    policy: PolicyLike | None = None,
    episodes: int = 1,
    *,
    seed: int = 0,
    start: StartLike = None,
    length: int = LENGTH,
) -> Episodes:
    """Draw episodes under a policy. One that has not ended after `length` steps is left unfinished.

    >>> from exactmdp import load
    >>> [step.next for step in sample(load("racing"), "fast", seed=1)[0]][-2:]
    ['warm', 'overheated']
    """
    mixtures, first = read_policy(mdp, policy), _first_states(mdp, start)
    chances = [*mdp.symbolic_probabilities(mixtures), *first.values()]
    need_numbers("drawing episodes", sorted({name for chance in chances for name in symbols_of(chance)}))
    draws, length = Draws(step_count(seed, "the seed", most=2**64)), whole_number(length, "the length", 1)
    drawn, total, acting = [], 0, len(mdp.nonterminal)
    for _ in range(step_count(episodes, "the number of episodes", 1)):
        state, steps = mdp.index(draws.choice(first.items())), list[EpisodeStep]()
        while state < acting:
            action = draws.choice(mixtures[state])
            label = mdp.structure.actions[state][action]
            if len(steps) == length:
                steps[-1] = steps[-1]._replace(next_action=label)
                break
            following, reward = draws.choice(((t, r), p) for t, p, r in mdp.structure.rows[state][action])
            steps.append(EpisodeStep(mdp.states[state], label, mdp.states[following], reward))
            state = following
            if (total := total + 1) > MAX_STEPS:
                raise LimitError(f"the episodes have over {MAX_STEPS:,} steps, which is the limit.")
        drawn.append(tuple(steps))
    actions = mdp.structure.every_action()
    return Episodes(
        tuple(drawn),
        tuple(mdp.exact_terminal),
        mdp.nonterminal,
        actions,
        mdp,
        mdp.name,
        discount=mdp.exact_discount,
        given=dict(mdp.given),
        followed=labelled_policy(mdp, mixtures),
    )
