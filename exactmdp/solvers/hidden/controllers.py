"""The value of a controller. Its node and the hidden state together make a Markov chain, which is evaluated."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from exactmdp.arithmetic.algebraic.spans import shown
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import Number, Scalar, field_element, own_symbols_of, scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import SolverError
from exactmdp.model.frozen import Frozen
from exactmdp.model.hidden.beliefs import BeliefLike, read_belief
from exactmdp.model.hidden.controllers import STOP, Controller, ControllerLike, read_controller
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, Labels
from exactmdp.model.mdp import MDP
from exactmdp.solvers.hidden.beliefs import added_up
from exactmdp.solvers.parametric.feasible import need_positive
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import Lazy, Result, ValueMap
from exactmdp.solvers.undiscounted.unending import evaluate_for


def joint_chain(pomdp: POMDP, controller: Controller) -> MDP:
    """Return the chain of pairs (node, state), by their positions. Where the process or the plan ends, no node is."""
    mdp, acting = pomdp.mdp, len(pomdp.mdp.nonterminal)

    def rows() -> Iterator[tuple[Label, Label, Label, Scalar, Scalar]]:
        for node, (action, successors) in enumerate(zip(controller.actions, controller.successors, strict=True)):
            dynamics = pomdp.dynamics[action]
            for state in range(acting):
                reward = scalar(mdp.table.sense * dynamics.rewards[state])
                for target, p in dynamics.moves[state]:
                    for after, likelihoods in zip(successors, dynamics.likelihoods, strict=True):
                        if likelihoods[target]:
                            pair = (None, target) if target >= acting else STOP if after is None else (after, target)
                            yield (node, state), "go", pair, scalar(p * likelihoods[target]), reward

    ends: dict[Label, Scalar] = {(None, mdp.index(state)): value for state, value in mdp.exact_terminal.items()}
    return MDP(rows(), ends | {STOP: Fraction(0)}, mdp.objective, mdp.exact_discount, unending=mdp.unending)


@dataclass(frozen=True, eq=False)
class ControllerValue(Result):
    """The value of a controller from each of its nodes, in each state."""

    pomdp: POMDP = field(repr=False)
    controller: Controller
    chain: MDP = field(repr=False)
    by_pair: ValueMap = field(repr=False)

    @property
    def names(self) -> MDP:
        """The model that has the states."""
        return self.pomdp.mdp

    def exact(self, node: int, state: int) -> Exact:
        return self.by_pair.exact((node if state < len(self.pomdp.mdp.nonterminal) else None, state))

    def node_index(self, node: Label) -> int:
        return 0 if node is None else Labels(self.controller.names, "node").find(node)

    @cached_property
    def vectors(self) -> Mapping[Label, ValueMap]:
        """For each node, its value in each state."""
        pomdp = self.pomdp

        def vector(node: int) -> ValueMap:
            return Lazy(pomdp.states, pomdp.mdp.index, lambda state: self.exact(node, state), pomdp.own_symbols)

        return Frozen({name: vector(node) for node, name in enumerate(self.controller.names)})

    def exact_value(self, belief: BeliefLike = None, node: Label = None) -> Exact:
        first = self.node_index(node)
        terms = [(p, self.exact(first, state)) for state, p in enumerate(read_belief(self.pomdp, belief)) if p]
        finite = [field_element(p) * field_element(v) for p, v in terms if isinstance(v, Fraction | RationalFunction)]
        if len(finite) == len(terms):
            return scalar(added_up(finite))
        others = [(p, v) for p, v in terms if not isinstance(v, Fraction | RationalFunction)]
        if all(isinstance(p, Fraction) and isinstance(v, Infinity) and v == others[0][1] for p, v in others):
            return others[0][1]
        raise SolverError("at γ = 1 the states' values are infinite, and do not simply add. Give a discount below 1.")

    def value(self, belief: BeliefLike = None, node: Label = None) -> Number:
        """Return the value at a belief, from a node. By default they are the start and the first node."""
        own = self.pomdp.own_symbols.union(*map(own_symbols_of, read_belief(self.pomdp, belief)))
        return shown(self.exact_value(belief, node), own)

    def __reduce__(self) -> tuple[object, ...]:
        return controller_value, (self.pomdp, self.controller)


def controller_value(pomdp: POMDP, controller: ControllerLike = None) -> ControllerValue:
    """Return the value of a controller. Symbols may stand anywhere in the model.

    >>> from exactmdp import load
    >>> controller_value(load("tiger").subs(gamma="gamma"), "listen").value()
    -1/(1 - gamma)
    """
    nodes = read_controller(pomdp, controller)
    chain = joint_chain(pomdp, nodes)
    if chain.exact_discount == 1:
        need_positive(chain)
    values = unscaling.value_map(chain, evaluate_for(chain, chain.table, field_element(chain.exact_discount)))
    return ControllerValue(pomdp, nodes, chain, values)
