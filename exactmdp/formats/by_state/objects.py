"""The dicts, lists and arrays in which other solvers return their values, with each float taken as it is."""

import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import isinf, isnan
from numbers import Rational
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.infinity import Infinity, infinity
from exactmdp.arithmetic.values import to_value
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.by_state.cells import ListOrder, list_orders, only_order
from exactmdp.formats.by_state.layout import read_cells
from exactmdp.formats.by_state.sources import load_values
from exactmdp.formats.files.prose import typed_number
from exactmdp.formats.files.sheets import with_decimal_point
from exactmdp.model.labels import Label, loose_spelling
from exactmdp.model.mdp import MDP
from exactmdp.model.states import by_position, drawn_states, has_shape_of_grid

_Names: TypeAlias = Iterable[Label] | None
_Key: TypeAlias = tuple[int, int | None]

ComputedNumbers: TypeAlias = dict[_Key, fmpq | Infinity | None]
"""Numbers by the positions of a state and, for Q, an action. None stands for NaN."""


def _number(number: object) -> fmpq | Infinity | None:
    """Return the very number that a float holds, not the short decimal that it prints as."""
    if isinstance(number, str | Rational | Decimal) or not hasattr(number, "__float__"):
        if not isinstance(value := to_value(typed_number(number)), fmpq):
            raise ClaimError(f"{quoted(number)} is not a number.")
        return value
    try:
        double = float(number)
    except (TypeError, ValueError):
        raise ClaimError(f"{quoted(number)} is not a number.") from None
    if isinf(double):
        return infinity(1 if double > 0 else -1)
    return None if isnan(double) else fmpq(*double.as_integer_ratio())


def _plain(values: object) -> object:
    """Return a mapping or nested lists for what NumPy, pandas or PyTorch holds."""
    if hasattr(values, "to_dict"):
        if any(axis.has_duplicates for axis in getattr(values, "axes", ())):
            raise ClaimError("a label of the table is given twice.")
        return values.to_dict("index") if hasattr(values, "columns") else values.to_dict()
    values = values.tolist() if hasattr(values, "tolist") else values
    return list(values) if isinstance(values, tuple) else values


def _order(mdp: MDP, rows: list[object]) -> ListOrder:
    """Return the order of a flat array. Where it may have several, the terminal states' values may tell."""
    size, ends = len(mdp.states), dict(enumerate(mdp.structure.terminal, len(mdp.nonterminal)))
    orders = list_orders(mdp, len(rows))
    if any(ends.values()) and len(rows) == size + 1:  # `to_arrays` adds a state, in which everything is over
        exported: ListOrder = [*range(size), None]
        if exported not in orders:
            orders.append(exported)

    def is_end(state: int, row: object) -> bool:
        numbers = map(_number, row if isinstance(row, list) else [row])
        value = to_value(ends[state])
        return isinstance(value, fmpq) and all(
            isinstance(x, fmpq) and abs(x - value) <= abs(x) / 10**6 for x in numbers
        )

    if len(orders) > 1 and not any(isinstance(row, Mapping) for row in rows):
        orders = [
            order for order in orders if all(is_end(s, row) for s, row in zip(order, rows, strict=True) if s in ends)
        ] or orders
    return only_order(mdp, len(rows), orders, "Name the state of each entry with states=.")


def _by_state(mdp: MDP, values: object, states: _Names, is_q: bool) -> list[tuple[int, object]]:
    if isinstance(values, Mapping):
        return by_position(mdp, values.items(), range(len(mdp.nonterminal)))
    if callable(values):
        return [(state, values(label)) for state, label in enumerate(mdp.nonterminal)]
    if not isinstance(values, list):
        raise ClaimError(f"give the values as a dict by state, a list or an array, not {quoted(values)}.")
    rows, is_drawn = [_plain(row) for row in values], False
    table = [row for row in rows if isinstance(row, list)]
    if table and len(table) == len(rows) and (not is_q or isinstance(_plain([*table[0], 0][0]), list)):
        is_drawn, size = has_shape_of_grid(mdp, table), sum(map(len, table))
        is_flat = min(len(table), max(map(len, table))) == 1 or (not mdp.grid and size == len(mdp.states))
        if not is_drawn and (is_q or not is_flat):
            raise ClaimError("a table of values must have the shape of the model's grid. Pass Q-values as q=.")
        rows = [value for row in table for value in row]
    if states is None:
        order = drawn_states(mdp) if is_drawn else _order(mdp, rows)
    else:
        order = [mdp.index(s) if k < len(mdp.states) or s in mdp.states else None for k, s in enumerate(states)]
        if len(order) != len(rows):
            raise ClaimError(f"there are {len(rows):,} entries for {len(order):,} states.")
    return [(state, value) for state, value in zip(order, rows, strict=True) if state is not None]


def _value_pairs(mdp: MDP, values: object, states: _Names) -> list[tuple[_Key, object]]:
    if isinstance(values, str | os.PathLike):
        values = load_values(mdp, values)
    elif hasattr(values, "iloc") and getattr(values, "shape", ())[1:] == (1,):  # a DataFrame of one column
        values = values.iloc[:, 0]
    return [((state, None), value) for state, value in _by_state(mdp, _plain(values), states, is_q=False)]


def _q_pairs(mdp: MDP, q: object, states: _Names, actions: _Names) -> list[tuple[_Key, object]]:
    if isinstance(q, str):
        return [((cell.state, cell.action), with_decimal_point(cell.text)) for cell in read_cells(mdp, q, "Q-values")]
    if isinstance(q, Mapping) and q and not any(isinstance(_plain(row), Mapping | list) for row in q.values()):
        if not all(isinstance(key, tuple) and len(key) == 2 for key in q):
            raise ClaimError("Q-values are {state: {action: value}}, {(state, action): value} or an array.")
        nested: dict[Label, dict[Label, object]] = {}
        for (state, action), value in q.items():
            nested.setdefault(state, {})[action] = value
        q = nested
    columns = list(mdp.structure.every_action() if actions is None else actions)
    pairs: list[tuple[_Key, object]] = []
    for state, row in _by_state(mdp, q, states, is_q=True):
        row = _plain(row)
        if state >= len(mdp.nonterminal):
            continue
        if not isinstance(row, Mapping):
            if not isinstance(row, list) or len(row) != len(columns):
                raise ClaimError(f"each row of Q-values needs {len(columns)} entries, for {quoted(columns)}.")
            row = {a: value for a, value in zip(columns, row, strict=True) if a in mdp.structure.actions[state]}
        pairs += [((state, mdp.action_index(state, action)), value) for action, value in row.items()]
    return pairs


def read_computed(mdp: MDP, values: object, q: object, states: _Names, actions: _Names) -> ComputedNumbers:
    """Read the values or else the Q-values of every state that has actions."""
    if (values is None) == (q is None):
        raise ClaimError("give either the values or q.")
    given = values if q is None else q
    if isinstance(given, str | os.PathLike) and not (states is None and actions is None):
        raise ClaimError("states= and actions= are for arrays. In text or a file, put the names in the table.")
    for name, labels, axis in zip(("states", "actions"), (states, actions), getattr(given, "axes", ()), strict=False):
        if labels is not None and [*map(loose_spelling, labels)] != [*map(loose_spelling, axis)]:
            raise ClaimError(f"{name}= differs from the table's own labels. Leave it out, or pass .to_numpy().")
    numbers: ComputedNumbers = {}
    for key, written in _value_pairs(mdp, values, states) if q is None else _q_pairs(mdp, _plain(q), states, actions):
        number = _number(written)
        if numbers.setdefault(key, number) != number:
            raise ClaimError(f"{quoted(mdp.states[key[0]])} is given two different values.")
    for state, available in enumerate(mdp.structure.actions):
        if any((state, action) not in numbers for action in ([None] if q is None else range(len(available)))):
            raise ClaimError(f"a value is missing for the state {quoted(mdp.states[state])}.")
    return numbers
