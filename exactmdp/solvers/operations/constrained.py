"""The best policy under constraints, by the linear program in frequencies. It may have to choose at random."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

from flint import fmpq

from exactmdp.arithmetic.linear.optimal_face import OptimalFace, form_at
from exactmdp.arithmetic.linear.simplex import Infeasible, Restriction, Vertex
from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.english import listing
from exactmdp.errors import SolverError, quoted
from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import ConstraintsLike, StartLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.operations.constraints import Limit, read_limits
from exactmdp.model.operations.extras import DISCOUNTED, Extras, limits_with_values
from exactmdp.model.operations.pairs import Pairs
from exactmdp.model.rows import short
from exactmdp.model.table import Mixture, surely
from exactmdp.solvers.long_run.chain import read_start
from exactmdp.solvers.operations.clock import is_average
from exactmdp.solvers.operations.frequencies import Flows, is_weakly_communicating, routes_to
from exactmdp.solvers.results.mappings import Result

_Start = Mapping[int, fmpq]


@dataclass(frozen=True, eq=False)
class Constrained(Result):
    """The best `value` within some constraints, the `frequencies` that give it, and a `policy` that attains it.

    ``prices[k]`` is how much better the value gets for each unit by which constraint k is eased; for an equation, by
    which its bound is raised. ``totals[k]`` is its left side. If no stationary policy has these frequencies, which
    then keep to several `classes` of states, `policy` is None. From a `start`, one may yet have other optimal ones.
    """

    mdp: MDP = field(repr=False)
    criterion: str
    value: Fraction
    policy: Mapping[Label, Mapping[Label, Fraction]] | None
    prices: tuple[Fraction, ...]
    totals: tuple[Fraction, ...]
    frequencies: Mapping[tuple[Label, Label], Fraction] = field(repr=False)
    classes: tuple[tuple[Label, ...], ...] = field(repr=False)
    start: Mapping[Label, Fraction] | None = field(repr=False)  # None if the answer holds from every state
    constraints: tuple[Limit, ...] = field(repr=False)
    flows: Flows = field(repr=False)
    face: OptimalFace = field(repr=False)

    @cached_property
    def only_prices(self) -> tuple[bool, ...]:
        """Whether each price is the only one. It is not where the value has a kink, as a function of the bound."""
        rows = range(len(self.face.rows) - len(self.prices), len(self.face.rows))
        x, flows = self.face.vertex.solution, self.flows
        used = [j for j, amount in enumerate(x) if amount]
        if len(x) == len(flows.pairs):
            # Each action in use must break even. If those are as many equations as there are unknowns, that is all.
            unknowns = len({flows.pairs[j][0] for j in used}) + (
                1 - len(flows.classes(x)) if flows.discount is None else 0
            )
            if len(used) == unknowns + sum(
                form_at(self.face.rows[i].coefficients, x) == self.face.rows[i].bound for i in rows
            ):
                return (True,) * len(rows)
        return tuple(self.face.fixes_prices({row: 1}) for row in rows)


class _Solved(NamedTuple):
    face: OptimalFace
    x: Sequence[fmpq]
    rules: Mapping[int, Mixture] | None
    start: _Start | None


def constrained(
    mdp: MDP,
    constraints: ConstraintsLike | None = None,
    criterion: str | None = None,
    *,
    start: StartLike | None = None,
) -> Constrained:
    """Find the best policy that meets some constraints, by default the model's own.

    A constraint is ``({(state, action): cost}, "<=", bound)``, or text such as ``"x(*, mend) <= 0.08"``. It bounds the
    discounted total of its costs from the `start`; or, with ``criterion="average"``, their long-run mean.

    >>> from exactmdp import load
    >>> best = constrained(load("maintenance"), "x(*, mend) + x(*, repair) <= 0.08", "average")
    >>> best.value, best.policy["3"], best.prices
    (Fraction(387, 875), {'run': Fraction(50, 87), 'mend': Fraction(37, 87)}, (Fraction(44, 35),))
    """
    limits, average = check_model(mdp).extras.constraints, is_average(criterion)
    if constraints is not None:
        limits = limits_with_values(read_limits(Pairs(mdp.structure), constraints), mdp.given)
    elif not limits:
        raise SolverError("the model has no constraints. Give one, as in --constraint 'x(STATE, ACTION) <= 0.1'.")
    shares = None if start is None and mdp.exact_start is None else read_start(mdp, start)[1]
    symbols = mdp.structure.symbols.union(Extras(constraints=limits).symbols, *map(symbols_of, (shares or {}).values()))
    need_numbers("solving a constrained problem", sorted(symbols))
    first = cast("_Start | None", shares)
    if average:
        flows = Flows(mdp, None)
        return _result(flows, limits, _in_the_long_run(flows, limits, first))
    if not isinstance(mdp.exact_discount, Fraction) or (mdp.exact_discount == 1 and not _has_discount_rate(mdp)):
        discount = "the model a 'discount_rate'" if mdp.extras.continuous else "the discount a number below 1"
        raise SolverError(f"give {discount}; or, for long-run means, the criterion 'average'.")
    if first is None:
        raise SolverError("discounted constraints count from a start, and the model has none. Give one with --start.")
    flows = Flows(mdp, to_fmpq(mdp.exact_discount))
    face = _solved(flows, limits, first)
    return _result(flows, limits, _Solved(face, face.vertex.solution, flows.rules(face.vertex.solution), first))


def _has_discount_rate(mdp: MDP) -> bool:
    """Tell whether every action may jump to the end that stands for discounting, so that all totals are finite."""
    if not mdp.extras.continuous or DISCOUNTED not in mdp.exact_terminal:
        return False
    end = mdp.index(DISCOUNTED)
    return all(end in choice.targets for choices in mdp.table.choices for choice in choices)


def _restriction(flows: Flows, limit: Limit) -> Restriction:
    costs = {flows.variables[pair]: to_fmpq(cast(Fraction, cost)) for pair, cost in limit.costs.items()}
    return Restriction(costs, limit.relation, to_fmpq(cast(Fraction, limit.bound)))


def _solved(flows: Flows, limits: Sequence[Limit], start: _Start | None) -> OptimalFace:
    objective, balance = flows.program(start)
    rows = [*balance, *(_restriction(flows, limit) for limit in limits)]
    found = flows.solve(objective, rows)
    if isinstance(found, Infeasible):
        raise SolverError(_why_infeasible(flows, len(objective), rows, limits, found.multipliers[len(balance) :]))
    assert isinstance(found, Vertex), "frequencies are bounded"
    return OptimalFace(objective, rows, found)


def _why_infeasible(
    flows: Flows, width: int, rows: Sequence[Restriction], limits: Sequence[Limit], weights: Sequence[fmpq]
) -> str:
    """Name a constraint that cannot be met even by itself; or else the weighted sum of several that cannot."""
    balance, own = rows[: -len(limits)], rows[-len(limits) :]
    involved = {k: weight for k, weight in enumerate(weights) if weight}

    def least(mix: Mapping[int, fmpq]) -> tuple[fmpq, fmpq]:
        """Return the least that any policy makes of a weighted sum of left sides, and that sum of the bounds."""
        costs = [
            -sum((w * to_fmpq(own[k].coefficients.get(j, 0)) for k, w in mix.items()), fmpq()) for j in range(width)
        ]
        found = flows.solve(costs, balance)
        assert isinstance(found, Vertex)
        return -found.value, sum((w * to_fmpq(own[k].bound) for k, w in mix.items()), fmpq())

    names = [str(k + 1) if limit.name is None else quoted(limit.name) for k, limit in enumerate(limits)]
    for k, weight in involved.items():
        sign = 1 if weight > 0 else -1
        best, bound = least({k: fmpq(sign)})
        if best > bound:
            return (
                f"no policy meets constraint {names[k]}: its left side is always at {'least' if sign > 0 else 'most'} "
                f"{short(sign * best)}, and the bound is {short(sign * bound)}."
            )
    unit = min(map(abs, involved.values()))
    mix = {k: weight / unit for k, weight in involved.items()}
    best, bound = least(mix)
    sign = 1 if max(mix.values()) > 0 else -1
    return (
        f"no policy meets the constraints {listing([names[k] for k in mix])} together. Times "
        f"{listing([short(sign * weight) for weight in mix.values()])}, their left sides always add up to at "
        f"{'least' if sign > 0 else 'most'} {short(sign * best)}, and their bounds to {short(sign * bound)}."
    )


def _in_the_long_run(flows: Flows, limits: Sequence[Limit], start: _Start | None) -> _Solved:
    """Solve, and look for a policy that attains the frequencies. The start is used only where it may matter."""
    mdp, is_joined = flows.mdp, is_weakly_communicating(flows.mdp)
    if is_joined or start is None:
        face = _solved(flows, limits, None)
        if routed := _routed(flows, face, range(len(mdp.states))):
            return _Solved(face, *routed, None)
        if is_joined and start is None:
            return _Solved(face, face.vertex.solution, None, None)
    if start is None:
        raise SolverError(
            "the model has several classes of states, and no policy was found that attains the best frequencies from "
            "every state. The answer may depend on the start: give one with --start."
        )
    face = _solved(flows, limits, start)
    x = face.vertex.solution[: len(flows.pairs)]
    if (y := flows.carrying(start, x)) is not None:
        return _Solved(face, x, flows.rules(y) | flows.rules(x), start)
    if routed := _routed(flows, face, start):
        return _Solved(face, *routed, start)
    return _Solved(face, x, None, start)


def _routed(
    flows: Flows, face: OptimalFace, starts: Mapping[int, fmpq] | range
) -> tuple[Sequence[fmpq], dict[int, Mixture]] | None:
    """Return optimal frequencies in one class, and a policy that follows them there and gets there from the starts."""
    x = face.vertex.solution if len(flows.classes(face.vertex.solution)) == 1 else flows.in_one_class(face)
    if x is None:
        return None
    rules = flows.rules(x)
    rules |= {state: surely(action) for state, action in routes_to(flows.mdp, rules).items()}
    return (x, rules) if all(state in rules for state in starts) else None


def _result(flows: Flows, limits: tuple[Limit, ...], answer: _Solved) -> Constrained:
    mdp, (face, x, rules, start) = flows.mdp, answer
    first_row, policy = len(face.rows) - len(limits), None
    if rules is not None:
        mixtures = (rules.get(state, surely(0)) for state in range(len(mdp.nonterminal)))  # any, where it never comes
        by_state = zip(mdp.states, mdp.structure.actions, mixtures, strict=False)
        policy = Frozen({s: Frozen({names[a]: cast(Fraction, p) for a, p in rule}) for s, names, rule in by_state})
    prices = zip(limits, face.vertex.prices[first_row:], strict=True)
    classes = flows.classes(x) if flows.discount is None else []
    return Constrained(
        mdp,
        "average" if flows.discount is None else "discounted",
        to_fraction(mdp.table.sense * face.vertex.value),
        policy,
        tuple(to_fraction(-price if limit.relation == "≥" else price) for limit, price in prices),
        tuple(to_fraction(form_at(row.coefficients, x)) for row in face.rows[first_row:]),
        Frozen({flows.labels(j): to_fraction(x[j]) for j in range(len(flows.pairs))}),
        tuple(tuple(mdp.states[state] for state in members) for members in classes),
        None if start is None else Frozen({mdp.states[state]: to_fraction(share) for state, share in start.items()}),
        limits,
        flows,
        face,
    )
