"""The values after n sweeps or over n decisions, and a chain's distribution after n steps, as formulas in n."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from math import lcm
from typing import cast

from flint import fmpq

from exactmdp.arithmetic.formulas import terms_of
from exactmdp.arithmetic.functions import FieldElement, RationalFunction, factors_of, known_rational
from exactmdp.arithmetic.in_n.fitting import Recurrence
from exactmdp.arithmetic.in_n.formula import FormulaInN
from exactmdp.arithmetic.in_n.signs import signs_of
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import Number, Scalar, field_element, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.values import finite, to_value
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError
from exactmdp.model.inputs import SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable, Mixture, surely
from exactmdp.solvers.in_n.recurrences import check_formulas_in_n, recurrence_of
from exactmdp.solvers.in_n.settling import settle
from exactmdp.solvers.parametric.feasible import may_hold, validity
from exactmdp.solvers.results.mappings import Lazy, QTable, Result, RuleMap, ValueMap, rules_of
from exactmdp.solvers.traces import History


class Formulas(Lazy[Number]):
    """For each state, a sympy expression that is exact for every whole n from `valid_from` on."""

    mdp: MDP

    def formula(self, state: Label) -> FormulaInN:
        """Return a formula before it is converted to sympy."""
        found: FormulaInN = self._at(self._position(state))
        return found

    def __reduce__(self) -> tuple[object, ...]:
        return (*super().__reduce__(), {"mdp": self.mdp})

    @property
    def valid_from(self) -> int:
        return max(self.formula(state).valid_from for state in self)

    @property
    def nonzero(self) -> tuple[Scalar, ...]:
        """The polynomials by which the formulas divide, and which can be 0. Where one is, two roots coincide."""
        numbers = {x for state in self for x in self.formula(state).numbers if isinstance(x, RationalFunction)}
        bottoms = {RationalFunction.polynomial(number.bottom) for number in numbers}
        factors = (factor for bottom in bottoms for factor, _ in factors_of(bottom.top)[1])
        positive = {RationalFunction.polynomial(f if terms_of(f)[0].constant > 0 else -f) for f in factors}
        possible = (factor for factor in positive if may_hold([*validity(self.mdp), (factor, "= 0")]))
        return tuple(sorted(possible, key=lambda factor: (len(factor.top), str(factor.top))))


def _formulas(mdp: MDP, recurrence: Recurrence, term: Callable[[int, int], Scalar | fmpq]) -> Formulas:
    """Fit ``term(n, state)`` for each state."""

    def formula(state: int) -> FormulaInN:
        return recurrence.formula(lambda n: field_element(term(n, state)))

    formulas = Formulas(mdp.states, mdp.index, formula, mdp.own_symbols)
    formulas.mdp = mdp
    return formulas


@dataclass(frozen=True, eq=False)
class ValuesInN(Result):
    """The values with n decisions left, which are those after n sweeps.

    If the `policy` was not given, it is proved to be the best for every n from `optimal_from` on.
    """

    mdp: MDP = field(repr=False)
    values: Formulas
    policy: RuleMap = field(repr=False)
    optimal_from: int | None
    run: History = field(repr=False)
    recurrence: Recurrence = field(repr=False)
    start: Sequence[FieldElement] = field(repr=False)
    given_policy: Sequence[Mixture] | None = field(repr=False)
    sequence: Sequence[int] | None = field(repr=False)  # the order of the states, if sweeps are in place

    @property
    def valid_from(self) -> int:
        """The least n from which all the formulas for `values` hold."""
        return self.values.valid_from

    @cached_property
    def q(self) -> QTable:
        """The Q-values that sweep n chooses from. They hold from `valid_from` + 1 on."""
        known, q = self.recurrence, cache(self.run.q)
        later = Recurrence(known.factors, known.scale, known.start + 1)

        def formula(state: int, action: int) -> FormulaInN:
            return later.formula(lambda n: field_element(q(n, state)[action]), least=1)

        return QTable(self.mdp, lambda s: [formula(s, a) for a in range(len(self.mdp.structure.actions[s]))])

    def q_formula(self, state: Label, action: Label) -> FormulaInN:
        """Return the formula of a Q-value before it is converted to sympy."""
        return cast(FormulaInN, self.q[state].exact(action))

    def greedy_from(self, state: Label, action: Label) -> int | None:
        """Return the least k such that an action is greedy for Vₙ for every n ≥ k, or None if there is no such k.

        It is then a best action in sweep n + 1, or with n + 1 decisions left.
        """
        symbols = {*self.mdp.symbols, *_symbols(self.start, self.given_policy)}
        need_numbers("the sweep from which an action is greedy", sorted(symbols))
        s = self.mdp.index(state)
        a, start = self.mdp.action_index(s, action), self.recurrence.start

        def margin(other: int, n: int) -> fmpq:
            q = self.run.q(n + 1, s)
            return fmpq(known_rational(self.mdp.table.sense * field_element(q[a] - q[other])))

        others = range(len(self.mdp.actions(state)))
        found = [signs_of(partial(margin, other), self.recurrence.order, start) for other in others]
        patterns = [signs for signs in found if signs]
        if any(-1 in signs.cycle for signs in patterns):
            return None
        if len(patterns) < len(found):
            raise SolverError("it could not be proved whether that action stays greedy from some sweep on.")
        n = max(signs.settled for signs in patterns) + lcm(*(len(signs.cycle) for signs in patterns))
        while n > start and all(signs.at(n - 1) >= 0 for signs in patterns):
            n -= 1
        while 0 < n <= start and all(margin(other, n - 1) >= 0 for other in others):
            n -= 1
        return n

    def __reduce__(self) -> tuple[object, ...]:
        return values_in_n, (self.mdp, self.start, self.given_policy, self.sequence)


def _symbols(numbers: Iterable[object], policy: Sequence[Mixture] | None) -> list[str]:
    shares = (share for mixture in policy or () for _, share in mixture)
    return [name for number in (*numbers, *shares) for name in symbols_of(number)]


def values_in_n(
    mdp: MDP,
    start: Sequence[FieldElement],
    policy: Sequence[Mixture] | None,
    sequence: Sequence[int] | None = None,
    n: SymbolLike = "n",
) -> ValuesInN:
    """Return the sweeps from the values `start` as formulas: those of a policy, or else those of value iteration."""
    check_formulas_in_n(mdp, _symbols(start, policy))
    arguments, mdp = (start, policy, sequence), mdp.noting(policy, start).naming(n)
    discount = field_element(mdp.exact_discount)
    if policy is None and mdp.table.has_choice:
        (actions, sweep), run = settle(mdp, start, sequence)
        policy, optimal_from = [*map(surely, actions)], sweep + 1
        process = mdp.table.following(actions)
    else:
        policy = policy or [surely(0)] * len(mdp.nonterminal)
        process, sweep, optimal_from = mdp.table.under(policy), 0, None
        run = History(Bellman(process, discount, RATIONAL, sequence), start, mdp.table)
    recurrence = recurrence_of(process, discount, sequence, sweep)
    return ValuesInN(
        mdp, _formulas(mdp, recurrence, run.value), rules_of(mdp, policy), optimal_from, run, recurrence, *arguments
    )


@dataclass(frozen=True, eq=False)
class DistributionInN(Result):
    """Where a chain is after n steps. `first` holds the distributions that the formulas were fitted to."""

    mdp: MDP = field(repr=False)
    distribution: Formulas
    recurrence: Recurrence = field(repr=False)
    first: Sequence[ValueMap] = field(repr=False)

    @property
    def valid_from(self) -> int:
        return self.distribution.valid_from


def distribution_in_n(mdp: MDP, process: CompiledTable, after: Callable[[int], Sequence[ValueMap]]) -> DistributionInN:
    """Return a chain's distribution as formulas. ``after(k)`` gives the distributions up to that after k steps."""
    check_formulas_in_n(mdp)
    recurrence = recurrence_of(process, fmpq(1))
    first = after(recurrence.start + recurrence.order)
    check_formulas_in_n(mdp, _symbols((each.exact(state) for each in first for state in mdp.states), None))
    formulas = _formulas(mdp, recurrence, lambda n, state: finite(to_value(first[n].exact(mdp.states[state]))))
    return DistributionInN(mdp, formulas, recurrence, first)
