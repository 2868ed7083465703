"""The optimum at γ = 1 of a model that says what never ending is worth: ``unending`` is ∞ or -∞.

The graph alone settles which values are infinite. If never ending is the worst outcome, as in a shortest-path problem,
they are those of the states from which no policy surely ends, and elsewhere only policies that surely end compete. If
it is the best outcome, they are those from which some policy may never end, and elsewhere every policy ends.

References: Bertsekas and Tsitsiklis, "An analysis of stochastic shortest path problems", 1991; Forejt, Kwiatkowska,
Norman and Parker, "Automated verification techniques for probabilistic systems", 2011.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import fmpq

from exactmdp.arithmetic.order import RATIONAL, Order
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Vector
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError, quoted
from exactmdp.model.graph import (
    actions_towards,
    entering_actions,
    policy_successors,
    reachable,
    recurrent_classes,
    staying_actions,
)
from exactmdp.model.mdp import MDP
from exactmdp.model.table import Choice, CompiledTable, Policy, Ties
from exactmdp.solvers.by_components import Optimum, Values, evaluate_process, optimise
from exactmdp.solvers.policy_iteration import Discounted, Round, improved, rounds
from exactmdp.solvers.undiscounted.laurent import Series

BEST, WORST = 1, -1
_LARGE = 1000  # states; a smaller model is solved in milliseconds anyway, and may not need SciPy


def never_ending(mdp: MDP) -> int:
    """Return whether never ending is the `BEST` or the `WORST` outcome at γ = 1, or 0 if the model does not say."""
    return {None: 0, "inf": 1, "-inf": -1}[mdp.unending] * mdp.table.sense


def _if_large(table: CompiledTable, discount: FieldElement, order: Order) -> Optimum | None:
    """Return the optimum if the table is large and rational and γ = 1, where all values can often be guessed."""
    if len(table.choices) < _LARGE or discount != 1 or not table.rational or order is not RATIONAL:
        return None
    from exactmdp.solvers.undiscounted.short_values import optimise_large

    return optimise_large(table)


def evaluate_for(mdp: MDP, process: CompiledTable, discount: FieldElement, order: Order = RATIONAL) -> Optimum:
    """Evaluate the table that a policy leaves, with the meaning that the model gives to never ending."""
    side = never_ending(mdp)
    if not side or discount != 1:
        return _if_large(process, discount, order) or evaluate_process(process, discount, order)
    if order is RATIONAL and not process.rational:
        # With symbols, a value is infinite unless the probability of never ending, which is a formula, is 0.
        # If each step of a loop pays 1 and nothing else pays, the gain is that probability.
        left_out = _surely_unending(process, every_action(process))
        marked = [
            (choice._replace(reward=side * process.scales[state] if state in left_out else 0),)
            for state, (choice,) in enumerate(process.choices)
        ]
        ends = [fmpq()] * len(process.terminal)
        marks = evaluate_process(replace(process, choices=marked, terminal=ends), fmpq(1)).gains
    else:
        left_out = _possibly_unending(process, every_action(process))
        marks = dict.fromkeys(left_out, fmpq(side))
    ending = _restricted(process, {state: [0] for state in range(len(process.choices)) if state not in left_out})
    return replace(evaluate_process(ending, fmpq(1), order), table=process, gains=marks, unending=side)


def optimise_for(
    mdp: MDP, table: CompiledTable, discount: FieldElement, order: Order = RATIONAL, start: Policy | None = None
) -> Optimum:
    """Solve the model's table, or one that is made from it, with the meaning that the model gives to never ending."""
    if not table.has_choice:
        return evaluate_for(mdp, table, discount, order)
    side = never_ending(mdp)
    if not side or discount != 1:
        return _if_large(table, discount, order) or optimise(table, discount, order, start)
    states = range(len(table.choices))
    infinite = doomed(table) if side == WORST else _possibly_unending(table, every_action(table))
    finite: Ties = {
        state: [a for a, choice in enumerate(table.choices[state]) if not any(t in infinite for t in choice.targets)]
        for state in states
        if state not in infinite
    }
    values, ties = _best_that_ends(mdp, table, finite, order)
    policy = _ending_policy(table, ties) | (dict.fromkeys(infinite, 0) if side == WORST else infinite)
    ties |= {state: range(len(table.choices[state])) for state in infinite}
    last = dict.fromkeys(states, Round[Vector | Series](policy, Vector(values, 1), ties))
    return Optimum(table, discount, order, Values(values), dict.fromkeys(infinite, fmpq(side)), ties, last, side)


def _best_that_ends(
    mdp: MDP, table: CompiledTable, allowed: Ties, order: Order
) -> tuple[dict[int, FieldElement], Ties]:
    """Return the values of the best policy that surely ends, and the actions that are best against them."""
    relaxed = optimise(_restricted(table, allowed), fmpq(1), order)
    ties: Ties = {state: [actions[k] for k in relaxed.ties[state]] for state, actions in allowed.items()}
    if not relaxed.gains and len(_ending_policy(table, ties)) == len(allowed):
        return {state: relaxed.values[state] for state in range(table.size)}, ties
    # Looping would be better, but is ruled out. So start from a policy that ends, and switch only for a strict gain.
    # If that closes a loop, then the loop gains on average, and each further turn of it is better still.
    outside = {state: fmpq() for state in range(len(table.choices)) if state not in allowed} | table.terminal_values()
    criterion = Discounted(Bellman(table, 1, order), outside, allowed)
    for last in rounds(criterion, _ending_policy(table, allowed)):
        if loops := recurrent_classes(policy_successors(table, improved(last.policy, last.ties))):
            raise SolverError(
                f"no policy is best: each turn of the loop through {quoted(mdp.states[loops[0][0]])} improves the "
                f"total, but with 'unending: {mdp.unending}' a policy must leave it in the end. Change what the loop "
                "pays, or the range of its symbol; or leave out 'unending' to let a policy stay in it."
            )
    return outside | last.values.entries(allowed), last.ties


def _restricted(table: CompiledTable, allowed: Ties) -> CompiledTable:
    """Return the table with only these actions. A state that has none stays put for nothing."""
    choices = [
        tuple(offered[a] for a in allowed[state])
        if state in allowed
        else (Choice(0, (state,), (table.scales[state],)),)
        for state, offered in enumerate(table.choices)
    ]
    return replace(table, choices=choices)


def every_action(table: CompiledTable) -> Ties:
    """Return the positions of all the actions of each state."""
    return {state: range(len(choices)) for state, choices in enumerate(table.choices)}


def _ending_policy(table: CompiledTable, allowed: Ties) -> dict[int, int]:
    """Choose actions that can lead to a terminal, in the states that have them. A first action is kept if it does."""
    ends = table.terminal_values().keys()
    firsts = actions_towards(table, {state: actions[:1] for state, actions in allowed.items()}, ends)
    return dict(sorted((firsts | actions_towards(table, allowed, dict.fromkeys([*ends, *firsts]))).items()))


def _surely_unending(table: CompiledTable, allowed: Ties) -> dict[int, int]:
    """Return, for each state from which a policy surely never ends, an action of that policy."""
    return {state: actions[0] for state, actions in staying_actions(table, allowed).items()}


def _possibly_unending(table: CompiledTable, allowed: Ties) -> dict[int, int]:
    """Return, for each state from which a policy may never end, an action of that policy."""
    staying = _surely_unending(table, allowed)
    return staying | actions_towards(table, allowed, staying)


def doomed(table: CompiledTable) -> dict[int, int]:
    """Rank the states from which no policy surely ends.

    Each action of such a state can lead to a lower rank, or else surely stays at its own.
    """
    safe = {state: set(actions) for state, actions in every_action(table).items()}
    predecessors, ranks = entering_actions(table, safe), dict[int, int]()
    while cut_off := sorted(safe.keys() - actions_towards(table, safe, table.terminal_values()).keys()):
        ranks |= dict.fromkeys(cut_off, len(ranks))
        for target in cut_off:  # the list grows by the states that lose their last safe action
            del safe[target]
            for state, action in predecessors.get(target, ()):
                if state not in ranks:
                    safe[state].discard(action)
                    if not safe[state]:
                        ranks[state] = len(ranks)
                        cut_off.append(state)
    return ranks


def reachable_by_ties(table: CompiledTable, solved: Round[object], state: int, action: int) -> Iterator[int]:
    """Yield the states that can follow if one state is held to an action, and the others take any of their best."""

    def successors(source: int) -> list[int]:
        # The policy's own action goes last, so that the search tries it first.
        actions = [action] if source == state else [*solved.ties[source], solved.policy[source]]
        return [target for a in actions for target in table.choices[source][a].targets]

    return reachable([state], successors)


def unending_optimal_actions(optimum: Optimum, state: int) -> Sequence[int]:
    """Return the actions that a state can be held to without changing any value."""
    table, ties, chosen = optimum.table, optimum.ties, optimum.action(state)

    def can_still_end(action: int) -> bool:
        return any(t >= len(table.choices) for t in reachable_by_ties(table, optimum.rounds[state], state, action))

    def can_still_last(action: int) -> bool:
        return state in _possibly_unending(table, {s: ties[s] for s in optimum.gains} | {state: [action]})

    if optimum.unending == WORST and state not in optimum.gains:
        return [action for action in ties[state] if action == chosen or can_still_end(action)]
    if optimum.unending == BEST and state in optimum.gains:
        return [action for action in ties[state] if action == chosen or can_still_last(action)]
    return ties[state]
