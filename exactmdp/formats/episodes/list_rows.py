"""Rows of cells from lists, in Python or in YAML."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeGuard

from exactmdp.errors import FormatError, LimitError, quoted
from exactmdp.formats.episodes.rows import Break, LogRows, StepCells, field_named, header_fields, under_header
from exactmdp.formats.episodes.text_rows import EPISODE_HEADING, plain_cell, read_line
from exactmdp.model.frozen import Foreign, by_label, is_list, is_pandas
from exactmdp.model.labels import Label


def _label(cell: object, as_text: bool, depth: int = 0) -> Label:
    """Return a cell in a form that can be a label."""
    if is_list(cell):
        if depth > 9:
            raise LimitError("lists nest deeper than 9, which is the limit.")
        parts = tuple(_label(part, as_text, depth + 1) for part in cell)
        return f"({','.join(map(str, parts))})" if as_text else parts
    if isinstance(cell, Mapping | set):
        raise FormatError(f"{quoted(cell)} is no state, action or reward.")
    if cell is None or cell != cell:  # pandas has NaN for an empty cell
        return ""
    if as_text:
        return plain_cell(str(cell))
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:  # an array has the state 2 as 2.0
        return int(cell)
    return cell.item() if hasattr(cell, "item") and hasattr(cell, "dtype") and cell.dtype.kind != "f" else cell


def _in_frame(frame: Foreign) -> tuple[list[Label], list[StepCells]]:
    """Return the headings and the rows of a DataFrame. An index that is named as a field is one of its columns."""
    levels = [name for name in frame.index.names if field_named(name) and name not in frame.columns]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    frame = frame.drop(columns="Unnamed: 0", errors="ignore")  # the index of a CSV file that pandas wrote and read
    filled = (by_label(frame.iloc[:, k].dropna()) for k in range(frame.shape[1]))
    return list(frame.columns), list(zip(*(map(column.get, frame.index) for column in filled), strict=True))


def _is_line(item: object) -> bool:
    return isinstance(item, str) and any(len(cells) > 2 for cells in read_line(item.strip()).rows[:1])


def _is_episode(item: object, as_text: bool) -> TypeGuard[Sequence[object]]:
    """Tell a list of steps from a list of cells."""
    if isinstance(item, tuple) and not as_text:
        return all(map(is_list, item))
    return is_list(item) and all(is_list(part) or isinstance(part, Mapping) or _is_line(part) for part in item)


def rows_in_lists(data: Iterable[object], place: Callable[[tuple[int, ...]], str], as_text: bool) -> LogRows:
    """Read a list of steps, of episodes, or of lines. `place` gives that of an item, from its positions."""
    paths: list[tuple[int, ...]] = []
    rows = LogRows(lambda row: place(paths[row]), are_steps=True, is_list=True, from_python=not as_text)
    keys: list[Label] | None = None
    if is_pandas(data, 2):
        keys, data = _in_frame(data)

    def take(item: object, path: tuple[int, ...], before: Break) -> None:
        nonlocal keys
        if isinstance(item, Mapping):
            keys = keys or list(item)
            if set(item) != set(keys):
                raise FormatError("this step has other keys than the first.", place(path))
            item = [item[key] for key in keys]
        found: Sequence[StepCells]
        if isinstance(item, str):
            line = read_line(item.strip())
            found, before = line.rows, Break.EPISODE if len(line.rows) > 1 and len(path) == 1 else before
            rows.are_steps, rows.from_python = rows.are_steps and line.are_tuples, False
            rows.has_arrows |= line.has_arrows
        elif is_list(item):
            plain = [c if type(c) is int or (type(c) is str and not as_text) else _label(c, as_text) for c in item]
            found = [tuple(plain)]
            rows.are_steps &= isinstance(item, tuple) or len(path) > 1
        else:
            raise FormatError(
                f"expected a step, such as (state, action, next, reward), not {quoted(item)}.", place(path)
            )
        for position, cells in enumerate(found):
            rows.add(cells, Break.NONE if position else before)
            paths.append(path)

    items = list(data)
    if items and not any(
        is_list(item) or isinstance(item, Mapping) or "," in str(item) or _is_line(item) for item in items[:2]
    ):
        items = [items]  # the cells of one episode
    for number, item in enumerate(items):
        if isinstance(item, Mapping) and len(item) == 1 and EPISODE_HEADING.fullmatch(f"{next(iter(item))}:"):
            item = next(iter(item.values()))
        if _is_episode(item, as_text):
            for position, step in enumerate(item):
                take(step, (number, position), Break.NONE if position else Break.EPISODE)
        else:
            take(item, (number,), Break.NONE)
    if keys is None:
        return rows
    if (header := header_fields(keys, place((0,)))) is None:
        raise FormatError(f"the steps need a state, and a reward or a next state; they have {quoted(keys)}.")
    return under_header(rows, header)


def python_place(path: Iterable[int]) -> str:
    return "episodes" + "".join(f"[{position}]" for position in path)
