"""Mean passage times between the states of a chain, and the mean times to return."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.long_run.chain import Chain, chain
from exactmdp.solvers.results.mappings import Lazy, Result, RuleMap, ValueMap


@dataclass(frozen=True, eq=False)
class Passages(Result):
    """``times[target][state]`` is the mean time from a state to the next visit to a target."""

    mdp: MDP = field(repr=False)
    policy: RuleMap
    times: Mapping[Label, ValueMap]
    chain: Chain = field(repr=False)


def passages(mdp: MDP, policy: PolicyLike | None = None, to: Label = None) -> Passages:
    """Find the times to one state, or to each. Those to a state are found when they are first read."""
    followed = chain(mdp, policy)
    if to is None:
        times: Mapping[Label, ValueMap] = Lazy(mdp.states, mdp.index, lambda s: followed.passage(mdp.states[s]))
    else:
        times = Frozen({mdp.states[mdp.index(to)]: followed.passage(to)})
    return Passages(followed.mdp, followed.policy, times, followed)
