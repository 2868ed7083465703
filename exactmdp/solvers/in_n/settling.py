"""Finding the sweep from which value iteration keeps to one policy, with a proof that it does so for ever.

Take the policy that is greedy in some sweep, and follow it from there. Each action's advantage is then a sequence with
a linear recurrence. If none of them is ever positive, these are the sweeps of value iteration too. If one is, value
iteration leaves the policy at that very sweep, and we go on from there.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from flint import fmpq

from exactmdp.arithmetic.functions import FieldElement, RationalFunction
from exactmdp.arithmetic.in_n.formula import FormulaInN, Single
from exactmdp.arithmetic.in_n.signs import signs_of
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import field_element, symbols_of
from exactmdp.arithmetic.symbols import symbols_text
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.solvers.in_n.recurrences import recurrence_of
from exactmdp.solvers.parametric.feasible import SignConstraint, Throughout, Undecided, example, validity
from exactmdp.solvers.traces import History

MAX_CHANGES = 200  # of the greedy policy
MAX_SWEEP = 5_000
MAX_SYMBOLIC_SWEEP, MAX_SYMBOLIC_STATES = 8, 12
_NO_PROOF = "it could not be proved that the best actions stay the same from some n on"
_MEND = "Name a policy, or give a number of steps."


class Settled(NamedTuple):
    """The `policy` is greedy in every sweep after the one numbered `sweep`."""

    policy: tuple[int, ...]
    sweep: int


class _Following:
    """The sweeps of the policy that is greedy after some sweep of value iteration, counted from that sweep."""

    def __init__(self, mdp: MDP, optimal: History, sweep: int, sequence: Sequence[int] | None) -> None:
        self.table, states = mdp.table, range(len(mdp.nonterminal))
        self.policy = tuple(optimal.best(sweep + 1, state)[0] for state in states)
        self.bellman = Bellman(mdp.table.following(self.policy), optimal.bellman.discount, RATIONAL, sequence)
        self.run = History(self.bellman, [optimal[sweep].at(state) for state in range(mdp.table.size)], mdp.table)
        self.others = [(s, a) for s in states for a in range(len(mdp.table.choices[s])) if a != self.policy[s]]
        self._q: dict[tuple[int, int], list[FieldElement]] = {}

    def advantage(self, state: int, action: int, k: int) -> FieldElement:
        """Return by how much an action beats the policy's in its sweep k + 1."""
        if (k, state) not in self._q:
            self._q[k, state] = list(map(field_element, self.run.q(k + 1, state)))
        return self.table.sense * (self._q[k, state][action] - self._q[k, state][self.policy[state]])


def _at_numbers(mdp: MDP, optimal: History, sequence: Sequence[int] | None) -> Settled:
    sweep, order = 0, len(mdp.nonterminal) + 1
    for _ in range(MAX_CHANGES):
        following = _Following(mdp, optimal, sweep, sequence)
        advantages: list[Callable[[int], Any]] = [partial(following.advantage, *pair) for pair in following.others]
        beaten = next((k for k in range(2 * order) if any(advantage(k) > 0 for advantage in advantages)), None)
        if beaten is None:
            patterns = [signs_of(advantage, order) for advantage in advantages]
            proved = [(*signs.head, *signs.cycle) for signs in patterns if signs]
            beaten = min((signs.index(1) for signs in proved if 1 in signs), default=None)
            if beaten is None and None in patterns:
                # Its sign may only swing. Then the sweeps that follow show it.
                (state, action), advantage = following.others[k := patterns.index(None)], advantages[k]
                beaten = next((k for k in range(2 * order, 200) if advantage(k) > 0), None)
                if beaten is None:
                    which = f"{quoted(mdp.structure.actions[state][action])} in {quoted(mdp.states[state])}"
                    raise SolverError(f"{_NO_PROOF}: {which} might overtake the policy of n = {sweep + 1:,}. {_MEND}")
            if beaten is None:
                return Settled(following.policy, sweep)
        if (sweep := sweep + beaten) > MAX_SWEEP:
            break
    raise SolverError(f"{_NO_PROOF}: they still change at n = {sweep + 1:,}. {_MEND}")


def _never_positive(formula: FormulaInN, start: int, valid: list[SignConstraint]) -> bool:
    """Try to prove it from n = `start` on, with each λⁿ taken for any number between its bounds."""
    total: FieldElement = fmpq()
    bounds: list[SignConstraint] = []
    for k, term in enumerate(formula.terms):
        if not isinstance(term, Single) or term.power:
            return False
        share = fmpq(1) if term.base == 1 else RationalFunction.symbol(f"#{k}")  # λ^(n - start)
        least = term.base if example([*valid, (-term.base, "> 0")]) is not None else fmpq()
        if least and example([*valid, (term.base, "> 0")]) is not None:
            least = fmpq(-1)
        bounds += [(1 - share, "≥ 0"), (share - least, "≥ 0")]
        total += term.coefficient * term.base**start * share
    return example([*valid, *bounds, (total, "> 0")]) is None


def _with_symbols(mdp: MDP, optimal: History, sequence: Sequence[int] | None, valid: list[SignConstraint]) -> Settled:
    for sweep in range(MAX_SYMBOLIC_SWEEP):
        following = _Following(mdp, optimal, sweep, sequence)
        recurrence = recurrence_of(following.bellman.table, field_element(mdp.exact_discount), sequence)
        advantages = [partial(following.advantage, *pair) for pair in following.others]
        for start in recurrence.start, recurrence.start + 2:
            if any(example([*valid, (each(k), "> 0")]) is not None for each in advantages for k in range(start + 1)):
                break
            if all(_never_positive(recurrence.formula(each), start, valid) for each in advantages):
                return Settled(following.policy, sweep)
    raise Undecided("no proof")


def settle(mdp: MDP, start: Sequence[FieldElement], sequence: Sequence[int] | None) -> tuple[Settled, History]:
    """Return the policy that value iteration keeps to and its first sweep, with the sweeps; or say that none is proved.

    With symbols, one policy must do for all their valid values.
    """
    discount = field_element(mdp.exact_discount)
    free = sorted(set(mdp.symbols).union(*map(symbols_of, start)))
    valid = validity(mdp)
    optimal = History(
        Bellman(mdp.table, discount, Throughout(valid, free) if free else RATIONAL, sequence), start, mdp.table
    )
    if not free:
        policy, sweep = _at_numbers(mdp, optimal, sequence)
    elif len(mdp.nonterminal) > MAX_SYMBOLIC_STATES:
        raise SolverError(
            f"{_NO_PROOF}: with free symbols, that is tried for up to {MAX_SYMBOLIC_STATES} states. "
            "Give values to the symbols, or name a policy."
        )
    else:
        try:
            policy, sweep = _with_symbols(mdp, optimal, sequence, valid)
        except SolverError:
            names = symbols_text(free)
            raise SolverError(
                f"{_NO_PROOF}, for every {names}. Give values to the symbols, or name a policy."
            ) from None
    while sweep and all(action in optimal.best(sweep, state) for state, action in enumerate(policy)):
        sweep -= 1
    return Settled(policy, sweep), optimal
