"""All the policies that a small model needs, with any number of symbols.

Some deterministic policy is optimal, so where these are few, all are listed but those proved not to be needed. Else Z3
looks for valid values of the symbols at which no policy of the list is optimal. The model is solved there, and that
policy joins the list. When there are no such values, the list is proved complete.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.relations import Relation, SignConstraint
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.mdp import MDP
from exactmdp.progress import announce
from exactmdp.solvers.maps.policy_map import surveyed, valid_box_side
from exactmdp.solvers.maps.territory import Territory, territory_at, territory_of, without_discount_one, without_implied
from exactmdp.solvers.parametric.feasible import EitherOr, Undecided, example, opposite, valid_relations

MAX_STATES, MAX_POLICIES = 12, 40
_MOST_TRIED, _WORK = 64, 300_000  # deterministic policies, and Z3's work on each


def _outside(territory: Territory) -> EitherOr:
    return [[opposite(each.constraint)] for each in territory.every_inequality]


def _strict(constraints: Iterable[SignConstraint]) -> list[SignConstraint]:
    return [(number, "> 0" if against == "≥ 0" else against) for number, against in constraints]


def _rational(mdp: MDP, point: Mapping[str, Fraction | None]) -> dict[str, Fraction]:
    rational = {name: value for name in mdp.symbols if (value := point.get(name, Fraction())) is not None}
    if len(rational) < len(mdp.symbols):
        raise Undecided("the conditions on the symbols are too hard to decide. Give a value to some of them.")
    return rational


def _by_trying_all(mdp: MDP, domain: Sequence[Relation]) -> list[Territory]:
    """Keep each policy that may be optimal on an open set. The domain is the closure of its inside, and γ < 1."""
    found: dict[object, Territory] = {}
    for policy in product(*(range(len(choices)) for choices in mdp.table.choices)):
        territory = territory_of(mdp, policy, domain)
        constraints = [each.constraint for each in domain] + [each.constraint for each in territory.every_inequality]
        with suppress(Undecided):
            if (point := example(_strict(constraints), work=_WORK)) is None:
                continue
            territory = replace(territory, sample=_rational(mdp, point))
        found.setdefault(territory.best, territory)
    return list(found.values())


def _by_search(mdp: MDP, domain: Sequence[Relation]) -> list[Territory]:
    valid: list[SignConstraint] = [relation.constraint for relation in domain]
    found: list[Territory] = []
    while True:
        provisos: list[SignConstraint] = [(factor, "≠ 0") for each in found for factor in each.nonzero]
        covered = [*map(_outside, found)]
        point = example([*_strict(valid), *provisos], covered)
        if point is None and (point := example([*valid, *provisos], covered)) is None:
            break
        if len(found) >= MAX_POLICIES:
            raise LimitError(f"more than {MAX_POLICIES} policies are optimal somewhere, which is the limit.")
        announce(f"policy {len(found) + 1}")
        found.append(territory_at(mdp, _rational(mdp, point), domain))
    if not found:
        raise SolverError("the probabilities, the discount and the assumptions hold for no values of the symbols.")
    for each in found[::-1] if len(found) > 1 else ():  # one that was found at a tie may not be needed
        others = [other for other in found if other is not each]
        if example([*valid, *provisos], map(_outside, others)) is None:
            found.remove(each)
    return found


def _is_convex(domain: Sequence[Relation]) -> bool:
    numbers = ((relation.constraint[0], relation.sign) for relation in domain)
    formulas = [number for number, sign in numbers if isinstance(number, RationalFunction) and sign != "≠"]
    return all(number.bottom.is_constant() and number.top.total_degree() == 1 for number in formulas)


def territories(mdp: MDP) -> list[Territory]:
    """Return policies of which one is optimal for any valid values of the symbols, with a symbolic γ below 1."""
    domain = without_implied(without_discount_one(mdp, valid_relations(mdp)))
    # A convex set is the closure of its inside, so the pieces of a map cover all of it. A map is much quicker.
    if len(mdp.symbols) == 2 and _is_convex(domain):
        first, second = (valid_box_side(mdp, name) for name in mdp.symbols)
        return list(surveyed(mdp, (first, second))[0])
    if len(mdp.nonterminal) > MAX_STATES:
        raise LimitError(f"policies are listed with their conditions for up to {MAX_STATES} states.")
    is_few = prod(map(len, mdp.table.choices)) <= _MOST_TRIED and mdp.exact_discount != 1
    has_inside = is_few and _is_convex(domain) and example(_strict(each.constraint for each in domain)) is not None
    return _by_trying_all(mdp, domain) if has_inside else _by_search(mdp, domain)
