"""Saving a model in the format that its file's name asks for, if it reads back as the same model."""

import os
import re
from collections.abc import Callable, Iterable

from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.files.text import FilePath, file_name, placed, write_file
from exactmdp.formats.models.drn import drn_text
from exactmdp.formats.models.loading import parse_model
from exactmdp.formats.models.writing import FileContents, csv_text, document_of, json_text, yaml_text
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.mdp import MDP, check_model

_WHOLE: dict[str, Callable[[MDP | POMDP], str]] = {"yaml": yaml_text, "yml": yaml_text, "json": json_text}
_PLAIN: dict[str, Callable[[MDP], str]] = {"csv": csv_text, "tsv": lambda mdp: csv_text(mdp, "\t"), "drn": drn_text}


def model_text(mdp: MDP | POMDP, kind: str) -> str:
    """Write a model in a format, and refuse unless that reads back as the same model."""
    if kind in _WHOLE:
        text = _WHOLE[kind](mdp)
    elif kind not in _PLAIN:
        raise FormatError(f"a model is written as .yaml, .json, .csv, .tsv or .drn, not as {quoted(kind)}.")
    elif not isinstance(mdp, MDP):
        raise FormatError(f"{kind.upper()} cannot hold the observations of a POMDP. Write .yaml or .json.")
    elif mdp.extras.times or mdp.extras.constraints:
        raise FormatError(f"{kind.upper()} cannot hold times or constraints. Write .yaml or .json.")
    elif mdp.as_written()[0].assumptions:
        raise FormatError(f"{kind.upper()} cannot hold assumptions. Write .yaml or .json.")
    else:
        text = _PLAIN[kind](mdp)

    def contents(model: MDP | POMDP) -> FileContents:
        settings, tables = document_of(model)
        return FileContents(settings | dict.fromkeys(("name", "description", "convention")), tables)

    wanted = contents(mdp)
    try:
        same = not re.search("[\r\0]", text) and contents(parse_model(text, f"model.{kind}")) == wanted
        cause = "a name would read back changed, as an empty one or one with spaces at its ends does."
    except ExactMDPError as error:
        same, cause = False, f"it would not read back: {error.message}"
    if not same:
        raise FormatError(f"{kind.upper()} cannot hold this model: {cause}")
    return text


def save(mdp: MDP | POMDP, path: FilePath, *, inputs: Iterable[FilePath] = ()) -> None:
    """Write a model, in the format that the suffix of `path` names, unless `path` is among `inputs`."""
    check_model(mdp.mdp if isinstance(mdp, POMDP) else mdp)
    name = file_name(path)
    with placed(name):
        text = model_text(mdp, os.path.splitext(name)[1].lower().lstrip("."))
    write_file(path, text, inputs)
