"""A model, a result or any table in a result, as a pandas DataFrame or a NumPy array. pandas is optional."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from exactmdp.arithmetic.scalars import Number
from exactmdp.errors import FormatError, SolverError, quoted
from exactmdp.model.frozen import Foreign, in_array_order
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, Transition
from exactmdp.model.rows import check_size
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.long_run.chain import Chain
from exactmdp.solvers.results.mappings import Lazy, QTable, Result, Steps, rule_shares

if TYPE_CHECKING:
    from numpy.typing import NDArray

_BY_STATE = ("values", "policy", "optimal_actions")  # tables that a result may compute only when asked
_LISTS = ("pieces", "vectors", "distributions")  # a result that has no values but one of these is that list
_NAN = float("nan")


class _Table(NamedTuple):
    """Rows by their labels, each with its entries by column. `levels` names the parts of a label, if it has several."""

    rows: Mapping[Label, Mapping[Label, object]]
    levels: tuple[str | None, ...] = (None,)


def _is_list(thing: object) -> TypeGuard[Sequence[object]]:
    return isinstance(thing, Sequence) and not isinstance(thing, str) and not hasattr(thing, "_fields")


def _record(thing: object) -> dict[str, object] | None:
    """Return the public fields of a result or of a named tuple."""
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        return dict(zip(thing._fields, thing, strict=True))
    if not is_dataclass(thing) and not isinstance(thing, Result):
        return None
    names = [field.name for field in fields(thing) if field.name[0] != "_"] if is_dataclass(thing) else []
    names += [name for name in ("interval", *_BY_STATE) if name not in names and hasattr(type(thing), name)]
    return {name: getattr(thing, name) for name in names}


def _of_mapping(mapping: Mapping[object, object]) -> _Table:
    entries = dict(mapping.items())
    if not any(isinstance(entry, Mapping) for entry in entries.values()):
        if entries and all(_record(entry) for entry in entries.values()):
            return _stacked(entries)
        return _Table({label: {"value": entry} for label, entry in entries.items()})
    rows: dict[Label, dict[Label, object]]
    rows = {label: dict(x.items()) if isinstance(x, Mapping) else {x: Fraction(1)} for label, x in entries.items()}
    is_policy = not isinstance(mapping, QTable) and any(not isinstance(x, Mapping) for x in entries.values())
    if is_policy or (isinstance(mapping, Lazy) and not any(isinstance(x, Lazy) for x in entries.values())):
        # An action that is not taken has the probability 0.
        zeros = dict[Label, object].fromkeys((column for row in rows.values() for column in row), Fraction(0))
        rows = {label: zeros | row for label, row in rows.items()}
    return _Table(rows)


def _of_record(record: dict[str, object]) -> _Table | None:
    """Put the tables by state of a result side by side. None if it has none."""
    rows: dict[Label, dict[Label, object]] = {}
    for name, table in record.items():
        if (
            isinstance(table, Mapping)
            and not isinstance(table, QTable)
            and (isinstance(table, Lazy) or name == "policy")
        ):
            for label, entry in table.items():
                rows.setdefault(label, {})[name] = entry
    return _Table(rows) if rows else None


def _plain_fields(thing: object, record: dict[str, object]) -> dict[Label, object]:
    """Return the fields that a result shows in its `repr`, and those of a verdict that are worked out on request."""
    hidden = {field.name for field in fields(thing) if not field.repr} if is_dataclass(thing) else set()
    shown: dict[Label, object] = {
        name: x for name, x in record.items() if name not in hidden and not isinstance(x, MDP)
    }
    return shown | {name: getattr(thing, name) for name in ("exact", "reason") if hasattr(type(thing), name)}


def _stacked(parts: Mapping[Label, object]) -> _Table:
    """Make one table of the steps of a run, or of any other list."""
    records = {key: _record(part) for key, part in parts.items()}
    rows: dict[Label, dict[Label, object]] = {}
    levels: tuple[str | None, ...] = (None,)
    for key, part in parts.items():
        if isinstance(part, Mapping):
            rows[key] = dict(part.items())
        elif (record := records[key]) is None:
            rows[key] = dict(enumerate(part)) if _is_list(part) else {"value": part}
        elif table := _of_record(record):
            common: dict[Label, object] = {"interval": record["interval"]} if "interval" in record else {}
            rows |= {(key, state): {**common, **row} for state, row in table.rows.items()}
            levels = "step", "state"
        else:
            rows[key] = _plain_fields(part, record)
    return _Table(rows, levels)


def _matrix(chain: Chain) -> _Table:
    """Return the probability of each step of a chain. A terminal state stays where it is."""
    mdp = chain.mdp
    check_size(len(mdp.states) ** 2)
    rows: dict[Label, dict[Label, Number]] = {state: dict.fromkeys(mdp.states, Fraction(0)) for state in mdp.states}
    for state, rule in chain.policy.items():
        for action, share in rule_shares(rule).items():
            for step in mdp.outcomes(state, action):
                rows[state][step.next] += share * step.probability
    for state in mdp.terminal:
        rows[state][state] = Fraction(1)
    return _Table(rows)


def _table(thing: object) -> _Table:
    if isinstance(thing, MDP):
        return _Table({k: dict(zip(Transition._fields, row, strict=True)) for k, row in enumerate(thing.transitions)})
    if isinstance(thing, Chain):
        return _matrix(thing)
    if isinstance(thing, Episodes):
        steps = ((number, step) for number, episode in enumerate(thing, 1) for step in episode)
        names = [name for name in ("state", "action", "next", "reward") if name != "action" or thing.actions]
        return _Table({k: {"episode": n, **{x: getattr(step, x) for x in names}} for k, (n, step) in enumerate(steps)})
    if isinstance(thing, Mapping):
        return _of_mapping(thing)
    if _is_list(thing):
        return _stacked(dict(enumerate(thing)))
    if (record := _record(thing)) is None:
        raise FormatError(f"expected a model, a result or a table in one, but found {quoted(thing)}.")
    for name in _LISTS if "values" not in record else ():
        if hasattr(thing, name):
            return _table(getattr(thing, name))
    if table := _of_record(record):
        return table
    shown = _plain_fields(thing, record)
    if names := [
        str(name)
        for name, part in shown.items()
        if isinstance(part, Mapping | Steps | tuple | Result) or is_dataclass(part)
    ]:
        raise FormatError(f"this result has no one table by state. Choose one of its parts: {', '.join(names)}.")
    return _Table({0: shown})


def _as_floats(table: _Table) -> _Table:
    """Turn numbers into floats. Labels, such as the actions of a policy, stay as they are."""

    def number(entry: Foreign) -> object:
        if not (isinstance(entry, Fraction) or getattr(entry, "is_commutative", None) is not None):
            return entry
        try:
            return float(entry)
        except TypeError:
            if getattr(entry, "is_Interval", False):
                return entry
            raise SolverError(
                f"a float cannot hold {quoted(entry)}. Give its symbols values, or keep it exact."
            ) from None
        except OverflowError:
            raise SolverError("a number is too large for a float. Keep it exact.") from None

    return table._replace(rows={key: {c: number(x) for c, x in row.items()} for key, row in table.rows.items()})


def _entries(thing: object, floats: bool) -> tuple[_Table, list[Label]]:
    table = _as_floats(_table(thing)) if floats else _table(thing)
    return table, list({column: None for row in table.rows.values() for column in row})


def to_frame(thing: object, *, floats: bool = False) -> Foreign:
    """Return a pandas DataFrame of a model's rows, of a result's tables by state, or of any one table or list in it.

    Numbers stay exact unless `floats`. An entry that does not exist is NaN. The steps of a run have a row for each
    step and state, and a chain gives its matrix.
    """
    try:
        import pandas
    except ImportError:
        raise FormatError("a DataFrame needs pandas. Install it with: pip install pandas") from None
    table, columns = _entries(thing, floats)
    index = pandas.Index(list(table.rows), tupleize_cols=False)
    if len(table.levels) > 1:
        index = pandas.MultiIndex.from_tuples(list(table.rows), names=table.levels)
    data = [[row.get(column, _NAN) for column in columns] for row in table.rows.values()]
    frame = pandas.DataFrame(data, index, pandas.Index(columns, tupleize_cols=False), dtype=object)
    for position in range(len(columns)) if floats else ():
        if all(isinstance(row[position], float) for row in data):
            frame.isetitem(position, frame.iloc[:, position].astype(float))
    return frame


def to_numpy(thing: object, *, floats: bool = False) -> "NDArray[Foreign]":
    """Return the entries of `to_frame` as an array, with one axis if there is one column. pandas is not needed.

    Labels that are all whole numbers come in the order of those numbers. A result, or each step of a run, gives its
    values, if it has any.

    >>> from exactmdp import load, value_iteration
    >>> to_numpy(value_iteration(load("racing"), sweeps=2).steps, floats=True).tolist()
    [[0.0, 0.0, 0.0], [2.0, 1.0, 0.0], [2.75, 1.75, 0.0]]
    """
    import numpy as np

    def values_of(part: object) -> object:
        return getattr(part, "values", part) if isinstance(part, Result) else part

    thing = list(map(values_of, thing)) if _is_list(thing) else values_of(thing)
    table, columns = _entries(thing, floats)
    rows, columns = [table.rows[label] for label in in_array_order(table.rows)], in_array_order(columns)
    entries = [row.get(column, _NAN) for row in rows for column in columns]
    array = np.fromiter(entries, object, len(entries))
    if floats and all(isinstance(entry, float) for entry in entries):
        array = array.astype(float)
    return array if columns == ["value"] else array.reshape(len(rows), len(columns))
