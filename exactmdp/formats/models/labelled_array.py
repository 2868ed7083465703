"""Any kind of array, with the labels that pandas or a dict puts along its axes, in the order of a model's names."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.errors import ModelError, quoted
from exactmdp.model.frozen import Foreign
from exactmdp.model.labels import Label, label_text
from exactmdp.model.rows import check_size


def axis_labels(data: Foreign) -> list[list[Label]]:
    """Return the labels of each axis of a DataFrame, Series or DataArray, or a dict's keys. Plain arrays have none."""
    if isinstance(data, Mapping):
        return [list(data)]
    if hasattr(data, "get_index"):  # xarray
        return [data.get_index(dimension).tolist() for dimension in data.dims]
    return [axis.tolist() for axis in data.axes] if hasattr(data, "iloc") else []


def same_labels(first: Iterable[Label], second: Iterable[Label]) -> bool:
    """Tell whether two lists hold the same labels, in any order.

    Labels are compared as text, since a CSV file that pandas reads has the row 1 but the column "1".
    """
    return sorted(map(label_text, first)) == sorted(map(label_text, second))


def are_numbers(labels: Sequence[Label]) -> bool:
    """Tell whether labels are 0, 1, 2 and so on, in any order."""
    return same_labels(labels, range(len(labels)))


def places(labels: Sequence[Label], names: Sequence[Label], array: str, kind: str) -> list[int]:
    """Return where each label of an `array` stands among the `names` of a `kind`. Each name must come once.

    >>> places(["b", "c", "a"], ["a", "b", "c"], "P", "states")
    [1, 2, 0]
    """
    position = {label_text(name): place for place, name in enumerate(names)}
    seen = set()
    for label in labels:
        if label_text(label) in seen:
            raise ModelError(f"{array} has the label {quoted(label)} twice.")
        seen.add(label_text(label))
    for label in labels:
        if label_text(label) not in position:
            known = ", ".join(map(quoted, names[:6])) + (", …" if len(names) > 6 else "")
            message = f"{array} has the label {quoted(label)}, which is not one of the {kind}: {known}."
            if isinstance(names, range) and kind in ("states", "actions"):
                message += f" Pass {kind}= to name them in their order."
            raise ModelError(message)
    return [position[label_text(label)] for label in labels]


class _Labelled(NamedTuple):
    """The labels along one axis of an array, for its entries from `start` up to `stop`."""

    axis: int
    labels: list[Label]
    start: int
    stop: int


class Line(NamedTuple):
    """The entries along one axis that are not 0, in the order of their places."""

    places: Sequence[int]
    values: NDArray[np.float64 | np.object_]  # or floats of another width, which keep their precision


class LabelledArray:
    """A dense array, a sparse matrix or a list of sparse matrices, as the places and values of what is not 0."""

    def __init__(self, array: Foreign, name: str) -> None:
        self.shape: tuple[int, ...]
        self.name = name
        self._labelled: list[_Labelled] = []
        by_axis = axis_labels(array)
        if isinstance(array, Mapping):
            array = list(array.values())
        if np.ma.is_masked(array):
            raise ModelError(f"{name} has masked entries. Give them values with filled().")
        is_list = isinstance(array, list | tuple) or (
            isinstance(array, np.ndarray) and array.dtype == object and array.ndim == 1
        )
        if sparse.issparse(array):
            matrix = sparse.coo_array(array, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            self.shape, self._places, self._values = matrix.shape, np.array(matrix.nonzero()), matrix.data
        elif is_list and any(map(_holds_array, array)):
            parts = [LabelledArray(part, name) for part in array]
            if len({part.shape for part in parts}) > 1:
                raise ModelError(f"the parts of {name} differ in shape.")
            self.shape = len(parts), *parts[0].shape
            self._places = np.hstack([np.vstack([np.full(len(x._values), n), x._places]) for n, x in enumerate(parts)])
            if {getattr(part._values, "dtype", None) for part in parts} == {np.dtype(float)}:
                self._values = np.concatenate([part._values for part in parts])
            else:  # as objects, so that each float keeps its own precision
                self._values = [value for part in parts for value in part._values]
            before = 0
            for part in parts:
                for axis, labels, start, stop in part._labelled:
                    self._labelled.append(_Labelled(axis + 1, labels, before + start, before + stop))
                before += len(part._values)
        else:
            try:
                dense = np.array(array, dtype=object) if is_list else np.asarray(array)
                filled = dense != 0
            except (TypeError, ValueError):
                raise ModelError(f"{name} is not a rectangular array of numbers.") from None
            check_size(int(np.count_nonzero(filled)) if name == "P" else 0)
            self.shape, self._places, self._values = dense.shape, np.argwhere(filled).T, dense[filled]
        self._labelled += [_Labelled(axis, labels, 0, len(self._values)) for axis, labels in enumerate(by_axis)]

    def labels(self, axis: int) -> list[list[Label]]:
        """Return the labels along an axis, once for each part that has any."""
        return [labelled.labels for labelled in self._labelled if labelled.axis == axis]

    def arrange(self, axis: int, names: Sequence[Label], kind: str) -> None:
        """Put whatever is labelled along an axis in the order of `names`."""
        for along, labels, start, stop in self._labelled:
            if along == axis:
                moved = np.array(places(labels, names, self.name, kind), dtype=int)
                self._places[axis, start:stop] = moved[self._places[axis, start:stop]]

    def entries(self, axes: Iterable[int]) -> dict[tuple[int, ...], NumberLike]:
        """Return the values by their indices along `axes`."""
        indices = zip(*(self._places[axis].tolist() for axis in axes), strict=True)
        return {place: value for place, value in zip(indices, self._values, strict=True) if value != 0}

    def lines(self, axes: Sequence[int], along: int) -> dict[tuple[int, ...], Line]:
        """Return the entries `along` one axis, by their indices along the other `axes`."""
        order = np.lexsort(self._places[[along, *reversed(axes)]])
        values = self._values if isinstance(self._values, np.ndarray) else np.fromiter(self._values, object)
        order = order[values[order] != 0]
        keys, places, values = self._places[list(axes)][:, order], self._places[along, order], values[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1).any(axis=0)).tolist()
        bounds = pairwise([*starts, len(order)])
        return {tuple(keys[:, a].tolist()): Line(places[a:b].tolist(), values[a:b]) for a, b in bounds}


def _holds_array(part: object) -> bool:
    """Tell whether a part of a list is, or holds, something that NumPy would not read as it is meant."""
    if isinstance(part, list | tuple):
        return any(map(_holds_array, part))
    return isinstance(part, Mapping) or sparse.issparse(part) or getattr(part, "ndim", 0) > 0


def arrange_all(axes: list[tuple[LabelledArray, int]], names: Sequence[Label], kind: str) -> None:
    """Put each of the `axes` that run over the states, or over the actions, in the order of their `names`."""
    found = [labels for array, axis in axes for labels in array.labels(axis)]
    if not are_numbers(names) and all(map(are_numbers, found)):
        names = range(len(names))  # the data numbers them, and the names are for those numbers
    for array, axis in axes:
        array.arrange(axis, names, kind)
