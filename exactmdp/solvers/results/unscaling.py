"""From what the solver found to what users read: the model's own signs, infinities and labels."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.infinity import INFINITY, infinity
from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.arithmetic.vector import Discount, Vector
from exactmdp.bellman import Bellman
from exactmdp.errors import SolverError
from exactmdp.model.mdp import MDP
from exactmdp.model.table import CompiledTable
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.results.mappings import Lazy, QTable, ValueMap


def signed(number: int | FieldElement, sense: int) -> Scalar:
    """Turn a solver's number, which is always a reward, into the model's."""
    return scalar(number if sense > 0 else -number)


def limit(optimum: Optimum, gain: int | FieldElement, bias: FieldElement) -> Exact:
    """Return the limit of gain/(1 - γ) + bias."""
    sense = optimum.table.sense
    if not gain:
        return signed(bias, sense)
    rate = signed(gain, sense)
    if optimum.order is RATIONAL and not isinstance(rate, Fraction):
        above, below, zero = (Relation(rate, sign, Fraction(0)) for sign in "><=")
        return Cases(((above, INFINITY), (below, -INFINITY), (zero, signed(bias, sense))))
    direction = optimum.order.sign(rate)
    return infinity(direction) if direction else signed(bias, sense)


def value(optimum: Optimum, state: int) -> Exact:
    """Return the value of a state, which is infinite where it has a gain."""
    if state in optimum.gains:
        return limit(optimum, optimum.gains[state], optimum.values[state])
    return optimum.values.for_reading(state, optimum.table.sense)


def q_row(optimum: Optimum, state: int, table: CompiledTable | None = None) -> Sequence[Exact]:
    """Return the Q-values of a state. `table` has all the actions, if the solved one has only a policy's."""
    whole, _ = optimum.values.shared.get(state, (None, None))
    discount: Discount = optimum.discount
    if whole and len(whole.numerators) == optimum.table.size:  # one denominator serves any action, and spares gcds
        values, discount = whole, fmpz_poly([0, 1]) if isinstance(whole.denominator, fmpz_poly) else discount
    else:
        values = optimum.values.around(state) if table is None else Vector(optimum.values, 1)
    biases = Bellman(table or optimum.table, discount).q(values, state)
    gains = optimum.gain_lookahead(state, table) if optimum.gains else [0] * len(biases)
    return [limit(optimum, gain, bias) for gain, bias in zip(gains, biases, strict=True)]


def value_map(mdp: MDP, found: Optimum) -> ValueMap:
    """Return the labelled values."""
    at_once = partial(found.values.all_for_reading, found.table.sense)
    return Lazy(mdp.structure.blank_states, mdp.index, partial(value, found), mdp.own_symbols, at_once)


def values_and_q(mdp: MDP, found: Optimum) -> tuple[ValueMap, QTable]:
    """Return the labelled values of one of the model's policies, and the Q-values of all actions against them."""
    return value_map(mdp, found), QTable(mdp, partial(q_row, found, table=mdp.table))


def advantages(table: CompiledTable, values: Optimum) -> Iterator[tuple[int, int, FieldElement]]:
    """Yield each state and action with Q - V, for the finite values of one of the table's policies."""
    bellman = Bellman(table, values.discount)
    for state in range(len(table.choices)):
        for action, q in enumerate(bellman.q(Vector(values.values, 1), state)):
            yield state, action, q - values.values[state]


def start_shares(mdp: MDP) -> Mapping[int, FieldElement]:
    """Return the probability of each state in which the model can start."""
    if mdp.exact_start is None:
        raise SolverError("the model has no start. Give it one, as in MDP(..., start=state).")
    return {mdp.index(state): field_element(share) for state, share in mdp.exact_start.items() if share}


def start_terms(mdp: MDP, optimum: Optimum) -> tuple[FieldElement, FieldElement]:
    """Return the expected gain and bias of the first state."""
    shares = start_shares(mdp).items()
    gain = sum((share * optimum.gains.get(state, 0) for state, share in shares), fmpq())
    return gain, sum((share * optimum.values[state] for state, share in shares), fmpq())


def start_value(mdp: MDP, optimum: Optimum) -> Exact:
    """Return the expected value of the first state. Infinities of both signs cancel as their gains do."""
    return limit(optimum, *start_terms(mdp, optimum))
