"""The values of a policy, as users ask for them. The algorithm is in evaluation.py."""

import copyreg
from collections.abc import Iterable
from functools import partial

from exactmdp.arithmetic.scalars import Number, NumberLike, field_element, public, scalar
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.model.arguments import listed
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import read_policy
from exactmdp.model.rows import check_discount
from exactmdp.solvers.parametric.feasible import need_positive
from exactmdp.solvers.results import unscaling as reading
from exactmdp.solvers.results.mappings import QTable, by_state, rules_of
from exactmdp.solvers.results.valuations import Evaluation
from exactmdp.solvers.undiscounted.unending import evaluate_for


def evaluate(mdp: MDP, policy: PolicyLike | None = None) -> Evaluation:
    """Return V and Q of a policy: ``{state: action}``, ``{state: {action: probability}}`` or ``"uniform"``.

    Symbols may stand in the model, the discount and the policy. At γ = 1 a value is the limit of the discounted
    value, and may be infinite; or it is the model's `unending`, where the policy may never end.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"])
    >>> evaluate(loop, {"s": "stay"}).values["s"]
    2/(1 - gamma)
    >>> evaluate(loop.subs(gamma="9/10"), "uniform").q["s", "stay"]
    Fraction(85, 11)
    """
    mixtures = read_policy(mdp, policy)
    mdp = mdp.noting(mixtures)
    if mdp.exact_discount == 1:
        need_positive(mdp, mixtures)
    optimum = evaluate_for(mdp, mdp.table.under(mixtures), field_element(mdp.exact_discount))
    return Evaluation(
        mdp,
        by_state(mdp, partial(reading.value, optimum)),
        QTable(mdp, lambda state: reading.q_row(optimum, state, mdp.table)),
        rules_of(mdp, mixtures),
        optimum,
    )


# A result holds functions, which cannot be pickled, so it is stored as the call that makes it.
copyreg.pickle(Evaluation, lambda result: (evaluate, (result.mdp, dict(result.policy))))


def discounted_return(
    rewards: Iterable[NumberLike], discount: NumberLike = DISCOUNT, forever: Iterable[NumberLike] = ()
) -> Number:
    """Return r₀ + γr₁ + γ²r₂ + …, where the rewards in `forever` repeat without end after the others.

    >>> discounted_return([1, 2, 3], "1/2"), discounted_return([2], "0.9", forever=[7])
    (Fraction(11, 4), Fraction(65, 1))
    """
    factor = check_discount(scalar(discount))
    first, cycle = listed(rewards, "the rewards"), listed(forever, "the rewards that repeat")
    steps = len(first) + len(cycle)
    rows = [(t, "go", t + 1 if t + 1 < steps or not cycle else len(first), 1, r) for t, r in enumerate(first + cycle)]
    return evaluate(MDP(rows, [steps], discount=factor)).values[0] if rows else public(0)
