"""How often a policy visits each state: the Bellman system, read backwards."""

from flint import fmpq

from exactmdp.arithmetic.linear.routes import System, solve_system
from exactmdp.arithmetic.scalars import FieldElement
from exactmdp.arithmetic.vector import Discount, Vector, quotient
from exactmdp.model.table import CompiledTable, Policy
from exactmdp.solvers.evaluation import Known


def visits(table: CompiledTable, policy: Policy, discount: Discount, start: Known) -> dict[int, FieldElement]:
    """Return the expected discounted number of visits to each of the policy's states, until they are left."""
    return _visits(table, policy, discount, start).entries(policy)


def _visits(table: CompiledTable, policy: Policy, discount: Discount, start: Known) -> Vector:
    place = {state: position for position, state in enumerate(policy)}
    # The unknowns are visits/scale, which keeps the matrix whole.
    rows: list[dict[int, int | FieldElement]] = [{} for _ in policy]
    for state, action in policy.items():
        _, targets, weights = table.choices[state][action]
        for target, weight in zip(targets, weights, strict=True):
            if target in place:
                rows[place[target]][place[state]] = weight
    scales = [table.scales[state] for state in policy]
    numerators, denominator = solve_system(System(rows, scales, [start.get(state, 0) for state in policy], discount))
    return Vector({s: n * scale for s, n, scale in zip(policy, numerators, scales, strict=True)}, denominator)


def stationary(table: CompiledTable, policy: Policy) -> dict[int, FieldElement]:
    """Return the stationary distribution of a recurrent class.

    Start in its first state, and count the expected visits to every state until the process is back there. The
    stationary probabilities are in proportion to those counts.
    """
    (first, action), *others = policy.items()
    _, targets, weights = table.choices[first][action]
    leaving = {t: w * fmpq(1, table.scales[first]) for t, w in zip(targets, weights, strict=True)}
    later, once = _visits(table, dict(others), 1, leaving)
    counts = {first: once, **later}
    total = sum(counts.values())
    return {state: quotient(count, total) for state, count in counts.items()}
