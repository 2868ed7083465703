"""The optimum at γ = 1: which policy to return, and which actions are optimal.

A value there is +∞ or -∞ by the sign of the gain, and the bias where the gain is 0. An action is optimal if
allowing only it in its state changes no value. That can always be settled by solving again; most often the graph
of tied actions settles it first.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TypeGuard

from flint import fmpq

from exactmdp.bellman import lookahead
from exactmdp.model.graph import reachable
from exactmdp.model.table import Policy, Ties
from exactmdp.solvers.by_components import Optimum, Values, optimise
from exactmdp.solvers.long_run.visits import stationary
from exactmdp.solvers.policy_iteration import Round, last_round
from exactmdp.solvers.undiscounted.criteria import staying_ties
from exactmdp.solvers.undiscounted.laurent import BIAS, Series, class_gain
from exactmdp.solvers.undiscounted.unending import reachable_by_ties, unending_optimal_actions


def direction(optimum: Optimum, state: int) -> int:
    """Return 1 or -1 where the value is infinite, and 0 where it is finite.

    Being in `gains` does not settle that: at an irrational point a gain is a formula, which may vanish there.
    """
    return optimum.order.sign(optimum.gains[state]) if state in optimum.gains else 0


def compare_values(first: Optimum, second: Optimum, state: int) -> int:
    """Return the sign of the first value minus the second. Equal infinities are equal."""
    one, other = direction(first, state), direction(second, state)
    if one or other:
        return (one > other) - (one < other)
    return first.order.sign(first.values[state] - second.values[state])


def same_values(first: Optimum, second: Optimum, states: Iterable[int] | None = None) -> bool:
    """Tell whether the values agree in these states, by default in all."""
    states = range(len(first.table.choices)) if states is None else states
    return not any(compare_values(first, second, state) for state in states)


def infinite_choices(optimum: Optimum) -> bool:
    """Tell whether a choice is made between totals that grow for ever, and so tie however fast they grow."""
    choices = optimum.table.choices
    return not optimum.unending and any(len(choices[s]) > 1 and direction(optimum, s) for s in optimum.gains)


def _has_series(last: Round[object]) -> TypeGuard[Round[Series]]:
    """Tell whether a round was one at γ = 1."""
    return isinstance(last.values, Series)


class OptimalActions:
    """The optimal actions and one optimal policy of a solved table, at any discount."""

    def __init__(self, optimum: Optimum) -> None:
        self._optimum = optimum
        self._staying: dict[int, Ties] = {}
        self._settled: dict[int, Policy] = {}

    def _round_of(self, state: int) -> Round[Series] | None:
        """Return the round that solved a state's component, unless every tied action is plainly optimal there."""
        last = self._optimum.rounds.get(state)
        return last if last and _has_series(last) else None

    def _staying_in(self, last: Round[Series]) -> Ties:
        if id(last) not in self._staying:
            self._staying[id(last)] = staying_ties(self._optimum.table, last.ties)
        return self._staying[id(last)]

    def chosen(self, state: int) -> int:
        """Return the action of an optimal policy that depends on the exact ties alone, not on how they were found."""
        if self._optimum.unending:
            return self._optimum.action(state)
        last = self._round_of(state)
        if last is None or not self._staying_in(last):
            return self._optimum.ties[state][0]
        if id(last) not in self._settled:
            firsts = {member: actions[0] for member, actions in last.ties.items()}
            same = firsts == last.policy
            self._settled[id(last)] = firsts if same else last_round(self._optimum.criterion(firsts), firsts).policy
        return self._settled[id(last)][state]

    def optimal(self, state: int) -> list[int]:
        """Return every optimal action of a state."""
        optimum, last = self._optimum, self._round_of(state)
        if optimum.unending:
            return list(unending_optimal_actions(optimum, state))
        if last is None or len(optimum.table.choices[state]) == 1:
            return list(optimum.ties[state])
        candidates: Iterable[int] = last.ties[state]
        if sign := direction(optimum, state):
            candidates = [a for a, gain in enumerate(optimum.gain_lookahead(state)) if optimum.order.sign(gain) == sign]
            if sign < 0 and 1 not in self._directions:
                return list(candidates)  # no finite value depends on this state
        return [action for action in candidates if action == last.policy[state] or self._keeps(last, state, action)]

    @cached_property
    def _directions(self) -> set[int]:
        return {direction(self._optimum, state) for state in self._optimum.gains}

    def _keeps(self, last: Round[Series], state: int, action: int) -> bool:
        """Tell whether allowing only this action in this state leaves every value as it is."""
        optimum = self._optimum
        verdict = self._by_tie_graph(last, state, action) if action in last.ties[state] else None
        if verdict is not None:
            return verdict
        if direction(optimum, state) > 0 and -1 not in self._directions and self._still_gains(state, action):
            return True
        choices = list(optimum.table.choices)
        choices[state] = (choices[state][action],)
        table = replace(optimum.table, choices=choices)
        members = last.policy.keys()
        changed = Optimum(table, fmpq(1), optimum.order, Values({}))
        changed.keep(last_round(optimum.criterion(members, table), {**last.policy, state: 0}))
        if not same_values(optimum, changed, members):
            return False
        if len(self._directions) < 2:
            return True  # infinities of one sign cannot cancel, so the states upstream keep their values
        return same_values(optimum, optimise(table, fmpq(1), optimum.order, {**optimum.policy(), state: 0}))

    def _by_tie_graph(self, last: Round[Series], state: int, action: int) -> bool | None:
        """Judge a tied action by where tied actions can lead after it; return None if that is not enough."""
        staying = self._staying_in(last)
        if action not in staying.get(state, ()):
            return True
        settled = {member for members in last.values.classes if state not in members for member in members}
        enclosed = []
        for member in reachable_by_ties(self._optimum.table, last, state, action):
            if member not in staying or member in settled:
                return True  # the state can be made transient, and then tied actions lose nothing
            enclosed.append(member)
        # The process stays among these states, and loses the stationary mean of their biases.
        signs = {self._optimum.order.sign(last.values.term(BIAS).numerators[member]) for member in enclosed}
        if signs == {0}:
            return True
        return False if signs == {1} and not direction(self._optimum, state) else None

    def _still_gains(self, state: int, action: int) -> bool:
        """Tell whether the policy, with this one change, still has a positive gain here. No gain may be negative."""
        optimum, sign = self._optimum, self._optimum.order.sign
        table, policy = optimum.table, {state: action}

        def successors(source: int) -> Iterable[int]:
            if not direction(optimum, source):
                return ()
            return table.choices[source][policy.setdefault(source, optimum.action(source))].targets

        escapes = False
        for member in reachable([state], successors):
            if state not in self._gaining.get(member, (state,)):
                return True  # a loop that gains, and that the change does not touch
            escapes = escapes or not direction(optimum, member)
        if escapes:
            return False
        # These states are now one loop. Measured against the old biases, each of the others still earns the gain.
        biases, denominator = optimum.values.around(state)
        (score,) = lookahead([table.choices[state][action]], biases, 1, denominator)
        if sign(score - table.scales[state] * biases[state]) > 0:
            return True
        signs = {sign(table.choices[member][a].reward) for member, a in policy.items()}
        return 1 in signs and (-1 not in signs or sign(class_gain(table, policy, stationary(table, policy))) > 0)

    @cached_property
    def _gaining(self) -> Mapping[int, set[int]]:
        """The class of each state that is recurrent under the policy, and has a gain."""
        rounds = {id(last): last for last in self._optimum.rounds.values()}.values()
        classes = [set(members) for last in filter(_has_series, rounds) for members in last.values.paying]
        return {state: members for members in classes for state in members if direction(self._optimum, state)}
