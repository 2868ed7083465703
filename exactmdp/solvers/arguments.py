"""Reading and checking the arguments that several solvers take."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from numbers import Integral
from typing import TypeGuard

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, NumberLike, field_element, scalar
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.arguments import listed, read_number
from exactmdp.model.inputs import SymbolLike, ValuesLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.rows import substituted
from exactmdp.model.states import given_by_state

MAX_STEPS = 1_000_000


def start_values(mdp: MDP, initial: ValuesLike | None) -> list[FieldElement]:
    """Read the values of sweep 0: one number for all states that have actions, or some of them by state."""
    values: list[FieldElement] = [fmpq()] * len(mdp.nonterminal) + list(mdp.table.terminal)
    if initial is None:
        return values
    if (given := given_by_state(mdp, initial, mdp.nonterminal)) is None:
        given = dict.fromkeys(range(len(mdp.nonterminal)), initial)
    for state, value in given.items():
        values[state] = mdp.table.sense * field_element(substituted(read_number(value), mdp.given))
    return values


def final_values(mdp: MDP, final: ValuesLike | None) -> list[FieldElement]:
    """Read what the states are worth when time is up."""
    values = start_values(mdp, final)
    for state, value in mdp.table.terminal_values().items():
        if values[state] != value:
            raise SolverError(f"{quoted(mdp.states[state])} is terminal, and keeps its own value when time is up.")
    return values


def read_sequence(mdp: MDP, order: Iterable[Label] | None) -> list[int]:
    """Read the order of an in-place sweep, which must name each state that has actions once."""
    if order is None:
        return list(range(len(mdp.nonterminal)))
    sequence = [position for position in map(mdp.index, listed(order, "the order")) if position < len(mdp.nonterminal)]
    if len(set(sequence)) < len(sequence):
        twice = Counter(sequence).most_common(1)[0][0]
        raise SolverError(f"the order names {quoted(mdp.states[twice])} twice.")
    if missing := set(range(len(mdp.nonterminal))).difference(sequence):
        raise SolverError(f"the order leaves out {quoted(mdp.states[min(missing)])}.")
    return sequence


def whole_number(number: object, name: str, least: int = 0) -> int:
    """Check a count that a user gave."""
    if not isinstance(number, Integral) or isinstance(number, bool) or int(number) < least:
        raise SolverError(f"{name} must be a whole number from {least} up, not {quoted(number)}.")
    return int(number)


def is_n(count: object) -> "TypeGuard[SymbolLike]":
    """Tell whether a number of steps is given as the symbol n, which asks for formulas."""
    return (isinstance(count, str) or getattr(count, "is_Symbol", False)) and canonical_name(count) == "n"


def from_zero_up(given: NumberLike | None, name: str) -> Fraction | None:
    """Read a rational that is not negative, such as a tolerance, if one was given."""
    if given is None:
        return None
    if not isinstance(value := scalar(given), Fraction) or value < 0:
        raise SolverError(f"{name} must be a number from 0 up, not {quoted(given)}.")
    return value


def step_count(number: object, name: str, least: int = 0, most: int = MAX_STEPS) -> int:
    """Check a number of steps that will all be taken."""
    if (count := whole_number(number, name, least)) > most:
        raise LimitError(f"{name} is past the limit of {most:,}.")
    return count
