"""The recurrence that a policy's sweeps, and the steps of its chain, follow: that of Cayley and Hamilton."""

from collections import Counter
from collections.abc import Sequence

from flint import fmpq

from exactmdp.arithmetic.functions import FieldElement, RationalFunction, as_function, factors_of
from exactmdp.arithmetic.in_n.fitting import Recurrence
from exactmdp.arithmetic.in_n.formula import STEPS
from exactmdp.arithmetic.in_n.polynomials import Polynomial, polynomial
from exactmdp.arithmetic.scalars import field_element, symbols_of
from exactmdp.errors import LimitError, SolverError
from exactmdp.model.graph import components
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable

# The most states that can all reach each other, by the number of symbols in their transitions and the discount.
MAX_TOGETHER = {"none": 40, "discount": 20, "probabilities": 6}
MAX_STATES = 60
_Z = "#z"

SparseRows = list[dict[int, FieldElement]]


def check_formulas_in_n(mdp: MDP, other_symbols: Sequence[str] = ()) -> None:
    if STEPS in (*mdp.symbols, *other_symbols):
        raise SolverError("n counts the steps here, and is also a symbol of the question. Rename it, or set it.")
    if len(mdp.nonterminal) > MAX_STATES:
        raise LimitError(
            f"formulas in n are found for up to {MAX_STATES} states, and the model has {len(mdp.nonterminal):,}. "
            "Give a number of steps instead."
        )


def _sweep_matrix(rows: SparseRows, discount: FieldElement, sequence: Sequence[int]) -> SparseRows:
    """Return how the values after an in-place sweep depend on those before it."""
    result: SparseRows = [{state: fmpq(1)} for state in range(len(rows))]
    for state in sequence:
        mixed: dict[int, FieldElement] = {}
        for target, p in rows[state].items():
            for source, weight in result[target].items():
                mixed[source] = mixed.get(source, 0) + discount * p * weight
        result[state] = mixed
    return result


def _factors(block: SparseRows) -> Counter[Polynomial]:
    """Return the monic irreducible factors of a matrix's characteristic polynomial, without the root 0."""
    from exactmdp.arithmetic.linear.resolvent import determinant  # which loads sympy

    if len(block) == 1:
        return Counter(polynomial([-root, fmpq(1)]) for root in block[0].values() if root)
    found: Counter[Polynomial] = Counter()
    reversed_polynomial = as_function(determinant(block, [1] * len(block), RationalFunction.symbol(_Z)))  # det(I - zM)
    for factor, times in factors_of(reversed_polynomial.top)[1]:
        rest, coefficients = RationalFunction.polynomial(factor), []
        while rest:
            coefficients.append(field_element(rest.subs({_Z: 0})))
            rest = (rest - coefficients[-1]) / RationalFunction.symbol(_Z)
        if len(coefficients) > 1:
            found[polynomial([c / coefficients[0] for c in reversed(coefficients)])] += times
    return found


def recurrence_of(
    process: CompiledTable, discount: FieldElement, sequence: Sequence[int] | None = None, start: int = 0
) -> Recurrence:
    """Return the recurrence of x ↦ r + γPx from the term `start` on, for a table with one action in each state.

    Its roots are γ times the eigenvalues of P, and 1 for the constant r. With a `sequence`, sweeps are in place.
    """
    count = len(process.choices)
    rows: SparseRows = [
        {t: field_element(p) for t, p, _ in process.rows(state, 0) if t < count and discount} for state in range(count)
    ]
    scale = discount if discount and sequence is None else fmpq(1)
    rows = rows if sequence is None else _sweep_matrix(rows, discount, sequence)
    factors: Counter[Polynomial] = Counter()
    for members in components(dict(enumerate(rows))):
        place = {state: k for k, state in enumerate(members)}
        block = [{place[t]: p for t, p in rows[state].items() if t in place} for state in members]
        has_symbols = any(symbols_of(p) for row in block for p in row.values())
        most = MAX_TOGETHER["probabilities" if has_symbols else "discount" if symbols_of(scale) else "none"]
        if len(members) > most:
            mend = "Give the symbols values" if most < MAX_TOGETHER["none"] else "Give a number of steps instead"
            raise LimitError(
                f"{len(members)} states can all reach each other; the limit for such formulas in n is {most}. {mend}."
            )
        factors += _factors(block)
    zeros = count - sum((len(factor) - 1) * times for factor, times in factors.items())
    factors[polynomial([-1 / scale, fmpq(1)])] += 1
    return Recurrence(factors, scale, start + zeros)
