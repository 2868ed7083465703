"""`episodes`: opening a log from text, a file or Python's lists."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.errors import ExactMDPError, FormatError, quoted, suggestion
from exactmdp.formats.episodes.layouts import Layout, possible_layouts, read_layout
from exactmdp.formats.episodes.list_rows import python_place, rows_in_lists
from exactmdp.formats.episodes.rows import LogRows
from exactmdp.formats.episodes.settings import SETTINGS, setting_named, with_written
from exactmdp.formats.episodes.sheet_rows import rows_in_sheet
from exactmdp.formats.episodes.steps import Declared, build_log
from exactmdp.formats.episodes.tables import names_file
from exactmdp.formats.episodes.text_rows import rows_in_text
from exactmdp.formats.files.prose import typed_number
from exactmdp.formats.files.sheet_files import is_sheet, read_sheet
from exactmdp.formats.files.text import FilePath, file_name, placed, read_text
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES, Node, parse_tree
from exactmdp.formats.models.loading import load
from exactmdp.memory import collector_paused
from exactmdp.model.arguments import distinct_labels
from exactmdp.model.brackets import split_labels, unwrapped
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.solvers.learning.log import Episodes

_ARGUMENTS = ("model", "terminal", "states", "actions", "fields", "discount")
_IN_FILES = ("model", "initial", "features", "policy", "behaviour")

_Read = TypeVar("_Read")


def _rows_in_tree(root: Node) -> LogRows:
    """Read a list of episodes, or a mapping that has them under ``episodes`` beside some settings."""
    parts = root.mapping() if isinstance(root.value, dict) else {"episodes": root}
    if (node := next((part for key, part in parts.items() if key.lower() in ("episodes", "steps")), None)) is None:
        raise root.error("there is no key 'episodes'.")
    if isinstance(node.value, str):
        source, _, line = node.place.rpartition(":")
        is_block = "\n" in node.value
        rows = rows_in_text(node.value, None, lambda number: f"{source}:{int(line) + (number if is_block else 0)}")
    else:
        items = list(node.mapping().values()) if isinstance(node.value, dict) else node.sequence()

        def place(path: tuple[int, ...]) -> str:
            item = items[path[0]]
            return (item.sequence()[path[1]] if path[1:] and isinstance(item.value, list) else item).place

        rows = rows_in_lists([item.value for item in items], place, as_text=True)
    for key, part in parts.items():
        if part is not node and key != "description":
            if (name := setting_named(key)) is None:
                raise part.error(f"{quoted(key)} is not a setting.{suggestion(key, SETTINGS)}")
            is_labels = name in ("terminal", "states", "actions") and isinstance(part.value, list)
            if part.value is None:
                raise part.error(f"{key} needs a value.")
            value = ", ".join(each.label() for each in part.sequence()) or "none" if is_labels else part.value
            rows.set(name, value, part.place)
    return rows


def _rows(source: object) -> tuple[LogRows, str | None]:
    """Return the rows, and the name of their file if they have one."""
    if isinstance(source, Node):  # a part of an exercise file
        return _rows_in_tree(source), source.place.rpartition(":")[0]
    if isinstance(source, str) and (not names_file(source) or "\n" in source):
        if re.fullmatch(r"[^\s,;>→|]+", source):
            raise FormatError(f"there is no file {quoted(source, 200)}.")
        return rows_in_text(source, None), None
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping | set):
            raise FormatError(f"episodes are text, a file or a list of steps, not {quoted(source)}.")
        return rows_in_lists(source, python_place, as_text=False), None
    name = str(os.fspath(source))
    if is_sheet(name):
        return rows_in_sheet(read_sheet(name)), name
    if name.lower().endswith(TREE_SUFFIXES):
        return _rows_in_tree(parse_tree(read_text(name), name)), name
    return rows_in_text(read_text(name), name), name


def _labels(given: object, what: str) -> list[Label]:
    if isinstance(given, str):
        return [] if given.strip().lower() == "none" else [*split_labels(unwrapped(given.strip(), "[{"))]
    if isinstance(given, Mapping):
        raise FormatError(f"{what} are a list. Only a model can give them values.")
    return list(distinct_labels(given, what))


def _in_one_layout(rows: LogRows, layouts: Sequence[Layout], declared: Declared) -> Episodes:
    """Read the rows in the one layout that fits them, or that the model allows."""
    if len(layouts) == 1:
        return build_log(rows, layouts[0], declared)
    logs, faults = [], []
    for layout in layouts if declared.model else ():
        try:
            logs.append(build_log(rows, layout, declared))
        except ExactMDPError as error:
            faults.append(f"As ({layout}): {error}")
    if logs and all(log == logs[0] for log in logs):
        return logs[0]
    if faults and not logs:
        raise FormatError(f"the model allows the steps in no order of their fields. {' '.join(faults)}")
    readings = " or ".join(f"({layout})" for layout in layouts)
    example = str(layouts[0]).replace("′", "'").removesuffix(", …")
    raise rows.error(0, f'are the fields {readings}? Name them in a header, or as with --fields "{example}".')


@collector_paused()
@one_input()
def episodes(
    source: FilePath | Iterable[object] | Node,
    terminal: Iterable[Label] | None = None,
    *,
    model: MDP | FilePath | None = None,
    fields: str | Sequence[str] | None = None,
    states: Iterable[Label] | None = None,
    actions: Iterable[Label] | None = None,
    discount: NumberLike | None = None,
) -> Episodes:
    """Read episodes from text, from a text, YAML, CSV or xlsx file, or from lists of (state, action, next, reward).

    `terminal` lists the states where an episode is over. A `model` has them itself, and must allow every step.
    `fields` gives the order in a step, as in ``"s, a, r, s'"``, where that cannot be told. `states` and `actions` may
    list more than the log visits. The arguments take the place of what a file says.

    >>> log = episodes("A, 0, B, 0; B, 1")
    >>> len(log), log.states, log.terminal
    (2, ('A', 'B'), ('end',))
    """
    rows, path = _rows(source)
    if not rows.cells:
        raise FormatError("there are no steps.", path)
    written: dict[str, object] = {name: setting.value for name, setting in rows.settings.items()}
    inputs, folder = [] if path is None else [path], os.path.dirname(path or "")
    for name in _IN_FILES:
        if isinstance(file := written.get(name), str) and os.path.isfile(file := os.path.join(folder, file)):
            written[name] = file
            inputs.append(file)
    arguments = dict(zip(_ARGUMENTS, (model, terminal, states, actions, fields, discount), strict=True))
    written |= {name: value for name, value in arguments.items() if value is not None}

    def place(name: str) -> str:
        return rows.settings[name].place if name in rows.settings and arguments.get(name) is None else ""

    def read(name: str, convert: Callable[[object], _Read]) -> _Read | None:
        with placed(place(name)):
            return convert(written[name]) if name in written else None

    mdp = read("model", lambda given: check_model(given if isinstance(given, MDP) else load(file_name(given))))
    ends, listed_states, listed_actions = (read(n, partial(_labels, what=f"the {n}")) for n in _ARGUMENTS[1:4])
    if mdp and (listed_states or listed_actions):
        raise FormatError("the model has the states and actions, so they cannot be listed too.", path)
    declared = Declared(ends, listed_states or (), listed_actions or (), mdp)
    layout = read("fields", read_layout)
    if rows.fields and layout and layout.fields != rows.fields:
        raise FormatError(f"the header has the fields {Layout(rows.fields)}, not {layout}.", path)
    if layout := Layout(rows.fields) if rows.fields else layout:
        layouts = [layout]
    else:
        layouts = possible_layouts(rows, mdp.states if mdp else declared.states, [*mdp.terminal] if mdp else ends or ())
    with placed(path or ""):
        log = replace(_in_one_layout(rows, layouts, declared), name=read("name", str), inputs=tuple(inputs))
    if mdp:
        log = replace(log, discount=mdp.exact_discount, given=dict(mdp.given))
    log = read("discount", lambda given: log.subs(gamma=typed_number(given))) or log
    for name in sorted(written.keys() - {"name", *_ARGUMENTS}, key=[*SETTINGS].index):
        with placed(place(name)):
            log = with_written(log, {name: written[name]})
    return log
