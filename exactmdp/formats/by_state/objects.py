"""The dicts, lists and arrays in which other solvers return their values."""

from collections.abc import Mapping
from math import isinf, isnan
from numbers import Rational
from typing import Any

from flint import fmpq

from exactmdp.arithmetic.infinity import infinity
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.reading.figures import sign
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.by_state.layout import Order, drawn_states, list_orders, only_order
from exactmdp.model.labels import loose_spelling
from exactmdp.model.mdp import MDP

Entries = dict[tuple[int, int | None], Value]
"""Numbers by the positions of a state and, for Q, an action. None stands for NaN."""


def _number(number: Any) -> Value:
    if isinstance(number, str | Rational) or not hasattr(number, "__float__") or hasattr(number, "as_tuple"):
        value = to_value(scalar(number))
    else:
        try:
            value = float(number)
        except (TypeError, ValueError):
            value = number
    if isinstance(value, float):
        return (
            None
            if isnan(value)
            else infinity(1 if value > 0 else -1)
            if isinf(value)
            else fmpq(*value.as_integer_ratio())
        )
    if not isinstance(value, fmpq):
        raise ClaimError(f"{quoted(number)} is not a number.")
    return value


def _plain(values: Any) -> Any:
    """Return a mapping or nested lists for what NumPy, pandas or PyTorch holds."""
    if hasattr(values, "to_dict"):
        if any(axis.has_duplicates for axis in getattr(values, "axes", ())):
            raise ClaimError("a label of the table is given twice.")
        return values.to_dict("index") if hasattr(values, "columns") else values.to_dict()
    values = values.tolist() if hasattr(values, "tolist") else values
    return list(values) if isinstance(values, tuple) else values


def _order(mdp: MDP, rows: list[Any]) -> Order:
    """Return the order of a flat array. Where it may have several, the terminal states' values may tell."""
    size, ends = len(mdp.states), dict(enumerate(mdp.structure.terminal, len(mdp.nonterminal)))
    orders = list_orders(mdp, len(rows))
    if any(ends.values()) and len(rows) == size + 1:  # `to_arrays` adds a state, in which everything is over
        exported: Order = [*range(size), None]
        orders += [exported] * (exported not in orders)

    def is_end(state: int, row: Any) -> bool:
        numbers = map(_number, row if isinstance(row, list) else [row])
        return all(isinstance(x, fmpq) and abs(x - to_value(ends[state])) <= abs(x) / 10**6 for x in numbers)

    if len(orders) > 1 and not any(isinstance(row, Mapping) for row in rows):
        orders = [
            order for order in orders if all(is_end(s, row) for s, row in zip(order, rows, strict=True) if s in ends)
        ] or orders
    return only_order(mdp, len(rows), orders, "Name the state of each entry with states=.")


def _by_state(mdp: MDP, values: Any, states: Any, is_q: bool) -> list[tuple[int, Any]]:
    if isinstance(values, Mapping):
        return [(mdp.index(state), value) for state, value in values.items()]
    if not isinstance(values, list):
        raise ClaimError(f"give the values as a dict by state, a list or an array, not {quoted(values)}.")
    rows, is_drawn = [_plain(row) for row in values], False
    if rows and all(isinstance(row, list) for row in rows) and (not is_q or isinstance(_plain([*rows[0], 0][0]), list)):
        is_drawn = [*map(len, rows)] == [*map(len, mdp.grid.cells if mdp.grid else ())]
        is_flat = min(len(rows), max(map(len, rows))) == 1 or (not mdp.grid and sum(map(len, rows)) == len(mdp.states))
        if not is_drawn and (is_q or not is_flat):
            raise ClaimError("a table of values must have the shape of the model's grid. Pass Q-values as q=.")
        rows = [value for row in rows for value in row]
    if states is None:
        order = drawn_states(mdp) if is_drawn else _order(mdp, rows)
    else:
        order = [mdp.index(s) if k < len(mdp.states) or s in mdp.states else None for k, s in enumerate(states)]
        if len(order) != len(rows):
            raise ClaimError(f"there are {len(rows):,} entries for {len(order):,} states.")
    return [(state, value) for state, value in zip(order, rows, strict=True) if state is not None]


def _q_pairs(mdp: MDP, q: Any, states: Any, actions: Any) -> list[tuple[tuple[int, int | None], Any]]:
    if isinstance(q, Mapping) and q and not any(isinstance(_plain(row), Mapping | list) for row in q.values()):
        if not all(isinstance(key, tuple) and len(key) == 2 for key in q):
            raise ClaimError("Q-values are {state: {action: value}}, {(state, action): value} or an array.")
        nested: dict[Any, dict[Any, Any]] = {}
        for (state, action), value in q.items():
            nested.setdefault(state, {})[action] = value
        q = nested
    every = dict.fromkeys(action for own in mdp.structure.actions for action in own)
    columns = list(every if actions is None else _plain(actions))
    pairs: list[tuple[tuple[int, int | None], Any]] = []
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


def read_computed(mdp: MDP, values: Any, q: Any, states: Any, actions: Any) -> Entries:
    """Read the values or else the Q-values of every state that has actions."""
    if (values is None) == (q is None):
        raise ClaimError("give either the values or q.")
    given = values if q is None else q
    for name, labels, axis in zip(("states", "actions"), (states, actions), getattr(given, "axes", ()), strict=False):
        if labels is not None and [*map(loose_spelling, labels)] != [*map(loose_spelling, axis)]:
            raise ClaimError(f"{name}= differs from the table's own labels. Leave it out, or pass .to_numpy().")
    pairs: list[tuple[tuple[int, int | None], Any]]
    if q is None:
        pairs = [((state, None), value) for state, value in _by_state(mdp, _plain(values), states, is_q=False)]
    else:
        pairs = _q_pairs(mdp, _plain(q), states, actions)
    entries: Entries = {}
    for key, number in pairs:
        value = _number(number)
        if entries.setdefault(key, value) is not value and (
            value is None or entries[key] is None or sign(entries[key], value)
        ):
            raise ClaimError(f"{quoted(mdp.states[key[0]])} is given two different values.")
    for state, own in enumerate(mdp.structure.actions):
        if any((state, action) not in entries for action in ([None] if q is None else range(len(own)))):
            raise ClaimError(f"a value is missing for the state {quoted(mdp.states[state])}.")
    return entries
