"""The labels along the axes of pandas data, and their places among a model's states or actions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactmdp.errors import ModelError, quoted
from exactmdp.model.labels import Label, label_text


def axis_labels(data: Any) -> list[list[Label]]:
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
