"""Writing episodes in a form that `episodes` reads back."""

import csv
import io
import json
import os
from collections.abc import Iterable

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.errors import FormatError
from exactmdp.formats.files.sheet_files import inert
from exactmdp.formats.files.text import FilePath, Tree, write_file
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES
from exactmdp.model.labels import label_text
from exactmdp.solvers.learning.log import Episodes, EpisodeStep, check_log


def step_fields(log: Episodes) -> list[str]:
    """Return the headings of the steps. The next action is among them only if an episode stops with one."""
    stops_with_action = any(episode[-1].next_action is not None for episode in log.episodes)
    return ["state", *["action"] * bool(log.actions), "next", "reward", *["next_action"] * stops_with_action]


def step_cells(log: Episodes, step: EpisodeStep, fields: Iterable[str]) -> list[str]:
    named = step._replace(reward=log.number(step.reward))._asdict()
    write = {name: number_text if name == "reward" else label_text for name in fields}
    return ["" if named[name] is None else text(named[name]) for name, text in write.items()]


def _settings(log: Episodes) -> dict[str, str | list[str]]:
    terminal = list(map(label_text, check_log(log).terminal))
    return {"terminal": terminal} | ({} if symbols_of(log.discount) else {"discount": number_text(log.discount)})


def _steps(log: Episodes) -> list[list[list[str]]]:
    fields = step_fields(log)
    return [[step_cells(log, step, fields) for step in episode] for episode in log.episodes]


def log_document(log: Episodes) -> dict[str, Tree]:
    """Return a log as the data of a YAML or JSON file."""
    return {**_settings(log), "fields": ", ".join(step_fields(log)), "episodes": _steps(log)}


def save_episodes(log: Episodes, path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Write episodes, with their terminal states and discount, as .yaml, .json or .csv."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix == ".csv":
        table = io.StringIO()
        writer = csv.writer(table, lineterminator="\n")
        for key, value in _settings(log).items():
            writer.writerow([f"{key}: {value if isinstance(value, str) else ', '.join(value) or 'none'}"])
        writer.writerow(["episode", *step_fields(log)])
        writer.writerows([n, *map(inert, cells)] for n, episode in enumerate(_steps(log), 1) for cells in episode)
        text = table.getvalue()
    elif suffix == ".json":
        text = json.dumps(log_document(log), ensure_ascii=False) + "\n"
    elif suffix in TREE_SUFFIXES:
        import yaml

        text = yaml.safe_dump(log_document(log), allow_unicode=True, sort_keys=False, default_flow_style=None)
    else:
        raise FormatError("episodes are written as .yaml, .json or .csv.", os.fspath(path))
    write_file(path, text, [*inputs, *log.inputs])
