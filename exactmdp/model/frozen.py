"""The read-only dict that models and results hand out, and how NumPy and pandas data is read by its labels."""

from collections.abc import Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any, NoReturn, TypeAlias, TypeGuard, TypeVar

from exactmdp.errors import ModelError, quoted
from exactmdp.model.labels import Label, label_text

Key = TypeVar("Key")
Item = TypeVar("Item")

Foreign: TypeAlias = Any
"""An object of NumPy, SciPy, pandas or sympy. We know it by its attributes, so as not to import its library."""


class Frozen(dict[Key, Item]):
    """A dict that cannot be changed. It pickles and prints as a dict, and NumPy reads its values, not its keys."""

    def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise TypeError("a model or result is immutable; dict() makes a copy that can be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return Frozen, (dict(self),)

    def __array__(self, dtype: Foreign = None, copy: bool | None = None) -> Foreign:
        """Return the values. Mappings, such as the rows of Q, make a table with NaN where one lacks a key."""
        import numpy as np

        given = dict(self.items())
        entries = [given[label] for label in in_array_order(given)]
        rows = [dict(entry.items()) for entry in entries if isinstance(entry, Mapping)]
        if rows and len(rows) == len(entries):
            columns = in_array_order({label: None for row in rows for label in row})
            return np.array([[row.get(label, np.nan) for label in columns] for row in rows], dtype=dtype or object)
        if {type(entry) for entry in entries} in ({int}, {str}):  # the actions of a policy
            return np.array(entries, dtype=dtype)
        return np.fromiter(entries, object, len(entries)).astype(dtype or object)


class Blanks(dict[Label, EllipsisType]):
    """Labels whose entries are still to come. Copying a dict is twenty times as quick as making one from its keys."""


def in_array_order(labels: Iterable[Key]) -> list[Key]:
    """Sort labels that are all whole numbers, since an array's positions will be taken for them. Keep any others.

    >>> in_array_order([1, 2, 0]), in_array_order(["warm", "cool"])
    ([0, 1, 2], ['warm', 'cool'])
    """
    names = {label: label_text(label) for label in labels}
    if not all(map(str.isdecimal, names.values())):
        return list(names)
    return sorted(names, key=lambda label: (len(names[label]), names[label]))


def is_pandas(data: object, *axes: int) -> TypeGuard[Foreign]:
    """Tell whether something is a Series, which has 1 axis, or a DataFrame, which has 2."""
    return hasattr(data, "iloc") and getattr(data, "ndim", None) in axes


def is_list(data: object) -> TypeGuard[Sequence[object]]:
    """Tell whether something is a list, a tuple, or an array with at least one axis."""
    return isinstance(data, list | tuple) or bool(getattr(data, "shape", ()))


def by_label(data: Item) -> Item | dict[Label, Foreign]:
    """Return a Series as a dict from its index, and a DataFrame as a dict of its rows; anything else as it is.

    A DataFrame has a cell for every pair of labels, so an empty one gives no entry. A Series keeps its NaN.
    """
    if not is_pandas(data, 1, 2):
        return data
    for axis in data.axes:
        if axis.has_duplicates:
            raise ModelError(f"the label {quoted(axis[axis.duplicated()].tolist()[0])} is given twice.")
    if data.ndim == 2:
        return {label: by_label(data.iloc[row].dropna()) for row, label in enumerate(data.index.tolist())}
    entries = data.to_numpy() if data.dtype == "float32" else data.tolist()  # a float32 keeps its precision
    return dict(zip(data.index.tolist(), entries, strict=True))


def terminal_by_label(terminal: object) -> object:
    """Read a Series of terminal states: a mask over states, values by state, or a column of their names."""
    if not is_pandas(terminal, 1):
        return terminal
    if terminal.dtype == bool:
        return terminal.index[terminal].tolist()
    if terminal.index.dtype.kind not in "iu":
        return by_label(terminal)
    if terminal.dtype.kind in "iu":
        raise ModelError(
            "a Series of whole numbers could list the terminal states, or give their values. "
            "Pass its .tolist() or its .to_dict().",
            field="terminal",
        )
    return terminal.tolist() if all(isinstance(x, str | tuple) for x in terminal) else by_label(terminal)
