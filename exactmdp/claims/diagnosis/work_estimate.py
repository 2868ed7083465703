"""What it would cost to solve a model again, told beforehand from its size and the length of its numbers.

The estimates are counts, not times, so a diagnosis is the same on every machine.
"""

from typing import Any, NamedTuple

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.values import to_value
from exactmdp.claims.statements import Source
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.oracle import Oracle

MAX_WORK = 15_000_000  # of one solution, in transitions times the machine words of a value
_BUILDING = 100  # what a transition costs when a changed model is made
_BACKUP = 10  # what it costs in a sweep, however short the values are


class Size(NamedTuple):
    """The transitions of a model, the bits that a step adds to a value, and those of its longest reward."""

    transitions: int
    step_bits: int
    reward_bits: int


def _bits(number: Any) -> int:
    value = to_value(number)
    return 64 if isinstance(value, RationalFunction) else int(value.height_bits())


def size_of(oracle: Oracle, source: Source) -> Size:
    def measure() -> Size:
        table = oracle.mdp.table
        choices = [choice for own in table.choices for choice in own]
        rules = (oracle.rules(source.policy) or {}).values()
        shares = {share for rule in rules if isinstance(rule, dict) for share in rule.values()}
        step = (
            _bits(max(table.scales, default=1)) + _bits(oracle.mdp.exact_discount) + max(map(_bits, shares), default=0)
        )
        rewards = [*table.terminal, *(choice.reward for choice in choices), *(value for _, value in source.initial)]
        return Size(sum(len(choice.targets) for choice in choices) + 1, step, max(map(_bits, rewards), default=0))

    return oracle.kept(("size", source.policy, source.initial), measure)


def _depth(mdp: MDP, sweeps: int) -> int:
    """Return the longest chain of backups behind a value, after sweeps in place in either direction."""
    following = [{target for choice in own for target in choice.targets} for own in mdp.table.choices]
    longest = 0
    for order in range(len(following)), range(len(following))[::-1]:
        depths = [0] * len(mdp.states)
        for _ in range(sweeps):
            for state in order:
                depths[state] = 1 + max(map(depths.__getitem__, following[state]), default=0)
        longest = max(longest, *depths)
    return longest


def _work(oracle: Oracle, source: Source) -> int:
    (transitions, step_bits, reward_bits), states = size_of(oracle, source), len(oracle.mdp.nonterminal)
    passes, depth = 1, states
    if source.family == "sweep":
        passes = source.step + 1
        depth = _depth(oracle.mdp, passes) if passes * transitions * _BACKUP <= MAX_WORK else passes
    words = (depth * step_bits + reward_bits) // 64
    words *= 1 + words // 200  # long numbers cost more than their length
    terms = depth if oracle.free([source]) else 1
    return transitions * (_BUILDING + passes * terms * (_BACKUP + words))


def can_solve_again(oracle: Oracle, source: Source) -> bool:
    """Tell whether a run is cheap enough to be made again under each slip."""
    return oracle.kept(("work", source), lambda: _work(oracle, source)) <= MAX_WORK
