"""Giving values to the symbols of a model, and checking what comes of it."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.memory import collector_paused
from exactmdp.model.distributions import adjusted
from exactmdp.model.rows import (
    Structure,
    check_growth,
    distribution_error,
    substituted,
)
from exactmdp.model.table import Rows, Table, compile_table


def resolved(assigned: dict[str, Scalar]) -> dict[str, Scalar]:
    """Put numeric values into the values that mention them: p = 1 - q and q = 1/4 make p = 3/4."""
    while True:
        numeric: dict[str, Scalar] = {name: value for name, value in assigned.items() if isinstance(value, Fraction)}
        if all(numeric.keys().isdisjoint(symbols_of(value)) for value in assigned.values()):
            return assigned
        assigned = {name: substituted(value, numeric) for name, value in assigned.items()}


@collector_paused()
def with_values(structure: Structure, values: Mapping[str, Scalar]) -> Structure:
    """Return the rows with values put in for symbols."""
    results: dict[int, Scalar] = {}

    def value(number: Scalar) -> Scalar:
        if isinstance(number, Fraction):
            return number
        if id(number) not in results:
            results[id(number)] = substituted(number, values)
        return results[id(number)]

    rows = [[[(t, value(p), value(r)) for t, p, r in rows] for rows in state] for state in structure.rows]
    terminal = tuple(map(value, structure.terminal))
    symbols = frozenset().union(*map(symbols_of, results.values()))
    return replace(structure, rows=rows, terminal=terminal, symbols=symbols)


@collector_paused()
def checked_table(structure: Structure, objective: str) -> tuple[Structure, Table]:
    """Compile the rows. Probabilities that are not a distribution are refused, unless the cause is only rounding."""
    check_growth(structure)
    sense = 1 if objective == "max" else -1
    table = compile_table(structure.rows, structure.terminal, sense)
    changed: dict[int, list[Rows]] = {}
    adjustment = structure.adjustment
    for state, (choices, scale) in enumerate(zip(table.choices, table.scales, strict=True)):
        for action, choice in enumerate(choices):
            rows = structure.rows[state][action]
            # Whole weights that add up, from rows without a minus sign, are the common case and need no more.
            plain = sum(choice.weights) == scale and type(choice.weights[0]) is int
            if plain and all(p.numerator >= 0 for _, p, _ in rows):  # type: ignore[union-attr]
                continue
            if found := adjusted([p for _, p, _ in rows], structure.rounding, structure.noise):
                shares, change = found
                adjustment = adjustment.joined(change)
                actions = changed.setdefault(state, list(structure.rows[state]))
                actions[action] = [(t, p, r) for (t, _, r), p in zip(rows, shares, strict=True)]
            elif error := distribution_error(structure, state, action):
                raise error
    if not changed:
        return structure, table
    states = [changed.get(state, actions) for state, actions in enumerate(structure.rows)]
    return checked_table(replace(structure, rows=states, adjustment=adjustment), objective)
