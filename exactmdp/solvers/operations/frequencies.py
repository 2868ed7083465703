"""The linear program in how often each action is taken, and the way back from such frequencies to a policy.

What leaves a state equals what enters it. With a discount, x counts discounted visits and the start flows in too. In
the long run, x is per unit of time, and the time adds up to 1. If the start matters there, a second flow y carries it
to where x stays.

Reference: Altman, Constrained Markov Decision Processes, chapters 3 and 4; Hordijk and Kallenberg, "Constrained
undiscounted stochastic dynamic programming", 1984.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.linear.optimal_face import OptimalFace
from exactmdp.arithmetic.linear.simplex import (
    GUESS_FROM,
    Infeasible,
    RationalEntry,
    Restriction,
    Unbounded,
    Vertex,
    maximise,
)
from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.vector import over_one_denominator
from exactmdp.model.graph import actions_towards, all_successors, recurrent_classes, trapped
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.pairs import Pair
from exactmdp.model.table import Choice, Mixture
from exactmdp.solvers.by_components import optimise
from exactmdp.solvers.operations.clock import action_times, even_steps, need_long_run

_MANY_ENTRIES = 1000  # few states with so many may take thousands of pivots, in long numbers
_VISIBLE = 1e-8  # floats cannot tell which action has a flow below this

STAY = "stay"
"""What a terminal state does in a linear program."""


class Flows:
    """Variable j is the frequency of ``pairs[j]``; a terminal state has one pair. No `discount` means the long run.

    In continuous time a variable is a share of the time, and otherwise it counts decisions.
    """

    def __init__(self, mdp: MDP, discount: fmpq | None) -> None:
        if discount is None:
            need_long_run(mdp)
        self.mdp, self.discount, table = mdp, discount, mdp.table
        self.pairs: list[Pair] = []
        self.columns: list[dict[int, fmpq]] = []  # what a unit of the variable takes out of each state
        self.rewards: list[fmpq] = []
        self.times: list[fmpq] = []
        self.decisions: list[fmpq] = []  # that a unit of the variable stands for
        for state, (choices, scale) in enumerate(zip(table.choices, table.scales, strict=True)):
            for action, (choice, time) in enumerate(zip(choices, action_times(mdp, state), strict=True)):
                assert isinstance(time, fmpq), "the model has no symbols"
                self._add((state, action), choice, scale, time)
        for state, value in table.terminal_values().items():
            ending = Choice(0, (state,), (1,)) if discount is None else Choice(value, (), ())
            self._add((state, 0), ending, 1, fmpq(1))

    def _add(self, pair: Pair, choice: Choice, scale: int, time: fmpq) -> None:
        decisions = 1 / time if self.mdp.extras.continuous else fmpq(1)
        passed_on = decisions / scale * (1 if self.discount is None else self.discount)
        column = {target: -passed_on * weight for target, weight in zip(choice.targets, choice.weights, strict=True)}
        column[pair[0]] = column.get(pair[0], 0) + decisions
        self.pairs.append(pair)
        self.columns.append({state: entry for state, entry in column.items() if entry})
        self.rewards.append(decisions / scale * choice.reward)
        self.times.append(decisions * time)
        self.decisions.append(decisions)

    def labels(self, variable: int) -> tuple[Label, Label]:
        state, action = self.pairs[variable]
        return self.mdp.states[state], (self.mdp.actions(self.mdp.states[state]) or [STAY])[action]

    def variable(self, state: Label, action: Label) -> int:
        position = self.mdp.index(state)
        return self.variables[position, self.mdp.action_index(position, action)]

    @cached_property
    def variables(self) -> dict[Pair, int]:
        return {pair: j for j, pair in enumerate(self.pairs)}

    def balance(self, offset: int = 0) -> list[dict[int, RationalEntry]]:
        """Return what leaves each state less what enters it, in variables that are numbered from `offset`."""
        rows: list[dict[int, RationalEntry]] = [{} for _ in self.mdp.states]
        for j, column in enumerate(self.columns, offset):
            for state, entry in column.items():
                rows[state][j] = entry
        return rows

    def program(self, start: Mapping[int, fmpq] | None, reference: int = -1) -> tuple[list[fmpq], list[Restriction]]:
        """Return the objective and the rows. In the long run, one balance follows from the rest, and is left empty."""
        rows = self.balance()
        if self.discount is not None:
            assert start is not None
            return self.rewards, [Restriction(row, "=", start.get(state, 0)) for state, row in enumerate(rows)]
        rows[reference] = {}
        steady = [Restriction(row, "=", 0) for row in rows]
        if start is None:
            return self.rewards, [*steady, Restriction(dict(enumerate(self.times)), "=", 1)]
        arriving = self.balance(len(self.pairs))
        for j, (state, _) in enumerate(self.pairs):
            arriving[state][j] = self.times[j]
        rewards = [*self.rewards, *[fmpq()] * len(self.pairs)]
        return rewards, [*steady, *(Restriction(row, "=", start.get(state, 0)) for state, row in enumerate(arriving))]

    def solve(self, objective: Sequence[fmpq], rows: Sequence[Restriction]) -> Vertex | Infeasible | Unbounded:
        """Solve a `program`, to which constraints may have been added."""
        is_large = len(self.mdp.states) >= GUESS_FROM or sum(map(len, self.columns)) >= _MANY_ENTRIES
        likely = self._likely_basis(objective, rows) if is_large and len(objective) == len(self.pairs) else None
        return maximise(objective, rows, basis=likely)

    def _likely_basis(self, objective: Sequence[fmpq], rows: Sequence[Restriction]) -> set[int] | None:
        """Take the actions that HiGHS takes. Where it sees no flow, take those that are best at its prices.

        Far out in a queue, flows are too small for floats, and the simplex method would mend one state at a time.
        """
        from exactmdp.arithmetic.linear.basis_guess import float_vertex

        if (found := float_vertex(objective, rows)) is None:
            return None
        width, states = len(self.pairs), range(len(self.mdp.states))
        limits = range(len(states) + (self.discount is None), len(rows))
        basis = {j for j in range(width) if found.feasible and found.sizes[j] > _VISIBLE}
        seen = {self.pairs[j][0] for j in basis}
        # Each further action of a state is there to meet one constraint exactly.
        tight = sorted(limits, key=lambda i: (found.sizes[width + i] > 0, -abs(found.prices[i])))[
            : len(basis) - len(seen)
        ]
        if len(seen) < len(states):
            rewards = list(objective) if found.feasible else [fmpq()] * width
            for i in limits:
                price = to_fmpq(Fraction(f"{found.prices[i]:.9g}"))
                for j, cost in rows[i].coefficients.items():
                    rewards[j] -= price * to_fmpq(cost)
            best = self._best_actions(rewards)
            basis |= {self.variables[state, best.get(state, 0)] for state in states if state not in seen}
        idle = (i for i in states if not rows[i].coefficients)
        basis |= {width + i for i in (*idle, *limits) if i not in tight}
        return basis if len(basis) == len(rows) else None

    def _best_actions(self, rewards: Sequence[fmpq]) -> dict[int, int]:
        """Return an optimal policy for other rewards, with no constraints."""
        table = self.mdp.table if self.discount is not None else even_steps(self.mdp).table
        units = self.times if self.discount is None else self.decisions
        whole, _ = over_one_denominator([reward / unit for reward, unit in zip(rewards, units, strict=True)])
        paid = iter(whole)  # in the order of the pairs; their common factor changes no policy
        choices = [
            tuple(Choice(next(paid) * scale, targets, weights) for _, targets, weights in of_state)
            for of_state, scale in zip(table.choices, table.scales, strict=True)
        ]
        table = replace(table, choices=choices, terminal=[*map(fmpq, paid)])
        return optimise(table, fmpq(1) if self.discount is None else self.discount).policy()

    def rules(self, x: Sequence[fmpq]) -> dict[int, Mixture]:
        """Return, for each state with any flow, its actions in proportion to how often they are taken."""
        counts: dict[int, list[tuple[int, fmpq]]] = {}
        for (state, action), amount, decisions in zip(self.pairs, x, self.decisions, strict=False):
            if amount:
                counts.setdefault(state, []).append((action, amount * decisions))
        totals = {state: sum((count for _, count in taken), fmpq()) for state, taken in counts.items()}
        return {s: tuple((a, to_fraction(count / totals[s])) for a, count in taken) for s, taken in counts.items()}

    def carrying(self, start: Mapping[int, fmpq], x: Sequence[fmpq]) -> list[fmpq] | None:
        """Return a flow y that carries the start to the long-run frequencies x, if a stationary policy has one.

        Where x has any flow, such a policy takes only the actions of x. So it never leaves a class that it has entered.
        """
        staying = [fmpq()] * len(self.mdp.states)
        for (state, _), amount, time in zip(self.pairs, x, self.times, strict=True):
            staying[state] += amount * time
        barred = {j for j, (state, _) in enumerate(self.pairs) if staying[state] and not x[j]}
        rows = [
            Restriction({j: c for j, c in row.items() if j not in barred}, "=", start.get(state, 0) - staying[state])
            for state, row in enumerate(self.balance())
        ]
        found = maximise([-1] * len(self.pairs), rows)  # the least flow has no loops that lead nowhere
        return found.solution if isinstance(found, Vertex) else None

    def classes(self, x: Sequence[fmpq]) -> list[list[int]]:
        """Return the sets of states between which long-run frequencies have no flow."""
        successors: dict[int, set[int]] = {}
        for (state, _), amount, column in zip(self.pairs, x, self.columns, strict=False):
            if amount:
                successors.setdefault(state, set()).update(column)
        return recurrent_classes(successors)

    def in_one_class(self, face: OptimalFace, states: Collection[int] | None = None) -> list[fmpq] | None:
        """Return optimal long-run frequencies that keep to a single class within some states, if there are any."""
        variables = range(len(self.pairs))
        outside = set() if states is None else {j for j in variables if self.pairs[j][0] not in states}
        total, count = [fmpq()] * len(variables), 0
        # The mean of optimal solutions is optimal, and uses every action that any of them does.
        while isinstance(x := face.best({j: 1 for j in variables if not total[j]}, outside), list):
            if len(self.classes(x)) == 1:
                return x
            if not any(x[j] and not total[j] for j in variables):
                mean = [amount / count for amount in total]
                if len(classes := self.classes(mean)) == 1:
                    return mean
                return next(filter(None, (self.in_one_class(face, set(members)) for members in classes)), None)
            total, count = [total[j] + x[j] for j in variables], count + 1
        return None


def is_weakly_communicating(mdp: MDP) -> bool:
    """Tell whether all policies end up in one set of states, within which any state can be reached from any other."""
    table = mdp.table
    closed = recurrent_classes({**all_successors(table), **{state: [state] for state in table.terminal_values()}})
    inside = set(closed[0])
    others = [(s, choice.targets) for s, choices in enumerate(table.choices) if s not in inside for choice in choices]
    return len(closed) == 1 and not trapped([state for state, _ in others], [targets for _, targets in others])


def routes_to(mdp: MDP, goal: Collection[int]) -> dict[int, int]:
    """Return an action for each other state from which the process can be brought into a set for certain."""
    choices = mdp.table.choices
    hopeful = set(range(len(choices))).union(goal)
    while True:
        safe = {
            state: [action for action, choice in enumerate(choices[state]) if hopeful.issuperset(choice.targets)]
            for state in sorted(hopeful.difference(goal))
        }
        if len(routes := actions_towards(mdp.table, safe, goal)) == len(safe):
            return routes
        hopeful = {*goal, *routes}
