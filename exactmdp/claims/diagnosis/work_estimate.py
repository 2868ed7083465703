"""What it would cost to solve a model again, told beforehand from its size and the length of its numbers.

The estimates are counts, not times, so a diagnosis is the same on every machine.
"""

from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.values import to_value
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.entries import index_of, with_index
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.runs import Run, StateNumbers

MAX_WORK = 15_000_000  # of one solution, in transitions times the machine words of a value
_BUILDING = 100  # what a transition costs when a changed model is made
_BACKUP = 10  # what it costs in a sweep, however short the values are


class RunSize(NamedTuple):
    """The transitions of a model, the bits that a step adds to a value, and those of its longest reward."""

    transitions: int
    step_bits: int
    reward_bits: int


def _bits(number: Scalar | fmpq | int) -> int:
    value = to_value(number)
    return int(value.height_bits()) if isinstance(value, fmpq) else 64


def run_size(oracle: Oracle, run: Run) -> RunSize:
    def measure() -> RunSize:
        table = oracle.mdp.table
        choices = [choice for of_state in table.choices for choice in of_state]
        rules = (oracle.rules(run.policy) or {}).values()
        shares = {share for rule in rules if isinstance(rule, dict) for share in rule.values()}
        step = _bits(max(table.scales, default=1)) + _bits(oracle.mdp.exact_discount)
        step += max(map(_bits, shares), default=0)
        given = (number for _, option in run.options if isinstance(option, StateNumbers) for _, number in option.pairs)
        rewards = [*table.terminal, *{choice.reward for choice in choices}, *given]
        return RunSize(sum(len(choice.targets) for choice in choices) + 1, step, max(map(_bits, rewards), default=0))

    return oracle.kept(("size", with_index(run, None)), measure)


def _depth(mdp: MDP, sweeps: int) -> int:
    """Return the longest chain of backups behind a value, after sweeps in place in either direction."""
    following = [{target for choice in choices for target in choice.targets} for choices in mdp.table.choices]
    longest = 0
    for order in range(len(following)), range(len(following))[::-1]:
        depths = [0] * len(mdp.states)
        for _ in range(sweeps):
            for state in order:
                depths[state] = 1 + max(map(depths.__getitem__, following[state]), default=0)
        longest = max(longest, *depths)
    return longest


def _work(oracle: Oracle, run: Run) -> int:
    (transitions, step_bits, reward_bits), states = run_size(oracle, run), len(oracle.mdp.nonterminal)
    passes, depth = 1, states
    if (sweeps := index_of(run)) is not None:
        passes = sweeps + 1
        depth = _depth(oracle.mdp, passes) if passes * transitions * _BACKUP <= MAX_WORK else passes
    words = (depth * step_bits + reward_bits) // 64
    words *= 1 + words // 200  # long numbers cost more than their length
    terms = depth if oracle.free([run]) else 1
    return transitions * (_BUILDING + passes * terms * (_BACKUP + words))


def can_solve_again(oracle: Oracle, run: Run) -> bool:
    """Tell whether a run is cheap enough to be made again under each slip."""
    return oracle.kept(("work", run), lambda: _work(oracle, run)) <= MAX_WORK
