"""Opening a model by the name of its file, or of a bundled example."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Unpack, cast

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.sheet_files import OTHER_SPREADSHEETS, WORKBOOK_SUFFIXES, parse_sheet, read_sheets
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import FilePath, file_name, read_text
from exactmdp.formats.files.yaml_tree import parse_tree
from exactmdp.formats.models.model_file import check_outcomes, read_model
from exactmdp.memory import collector_paused
from exactmdp.model.arguments import flag
from exactmdp.model.hidden.pomdp import POMDP, check_hidden
from exactmdp.model.inputs import AssumptionsLike, ByLabel, ModelSettings, Objective
from exactmdp.model.mdp import MDP, check_model

_EXAMPLES = Path(__file__).parents[2] / "examples"
_SUFFIXES = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
    ".csv": "table",
    ".tsv": "table",
    ".drn": "drn",
    ".tra": "prism",
    ".pexp": "prism",
    **dict.fromkeys((".prism", ".pm", ".nm", ".jani"), "program"),
    ".pomdp": "cassandra",
}
_SIGNS = {
    "drn": r"(?m)^@type",
    "prism": r"\A\s*# Transitions \(",
    "cs747": r"(?mi)^[ \t]*numStates[ \t]",
    "cs188": r'(?m)^grid *: *"""',
    "program": r'(?m)^[ \t]*endmodule\b|"jani-version"',
    "json": r'\A\s*\{\s*"',
    "yaml": r"(?mi)^(transitions|chain|grid|rules|rates|stages) *:",
    "cassandra": r"(?ms)^[ \t]*states\s*:|\A(?=.*states\s*:)(?=.*actions\s*:).*\sT\s*:",
}
_REFUSED = {
    **dict.fromkeys((".pomdpx", ".dpomdp"), "this format of POMDPs is not read. Cassandra's, .pomdp, is."),
    **dict.fromkeys((".sm", ".ma"), "this is a continuous-time model. It is not read."),
    ".umb": "this binary format is not read. Export the model from Storm as .drn, or from PRISM as .tra.",
    **dict.fromkeys((".lab", ".sta", ".srew", ".trew", ".rew"), "this belongs to a .tra file. Give that one instead."),
}


def example_names() -> list[str]:
    """Return the names of the bundled models."""
    return sorted(path.stem for path in _EXAMPLES.glob("*.yaml"))


def example_text(name: str) -> str:
    """Return the model file of a bundled example."""
    if not isinstance(name, str) or name not in example_names():
        hint = suggestion(name, example_names()) or " 'exactmdp examples' lists them."
        raise FormatError(f"there is no example {quoted(name)}.{hint}")
    return (_EXAMPLES / f"{name}.yaml").read_text(encoding="utf-8")


def list_examples() -> dict[str, str]:
    """Return the name of each bundled model, with a line about it."""
    # The description is the second line of each file, so that listing them needs no parser.
    return {name: example_text(name).split("\n", 2)[1].removeprefix("description: ") for name in example_names()}


def _kind(text: str, source: str) -> str:
    """Tell a file's format from its suffix, or else from its text."""
    suffix = Path(source).suffix.lower()
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    # Several tools use the suffixes .mdp and .test, so there the text has a say.
    signs = ["cassandra", *_SIGNS] if suffix == ".mdp" else _SIGNS
    found = (kind for kind in signs if re.search(_SIGNS[kind], text))
    usual = {".mdp": "cassandra", ".test": "cs188"}.get(suffix, "table")
    return next(found, None) or ("table" if usual == "table" or _is_table(text, source) else usual)


def _is_table(text: str, source: str) -> bool:
    from exactmdp.formats.models.transition_table import has_header

    return has_header(parse_sheet(text, source))


@collector_paused()
@one_input()
def parse_model(
    text: str,
    source: str,
    target: str | None = None,
    reward: str | None = None,
    constants: dict[str, NumberLike] | None = None,
    **overrides: Unpack[ModelSettings],
) -> MDP | POMDP:
    """Read a model from the text of the file called `source`. See `load_taking` for the other arguments."""
    if not text or text.isspace():
        raise FormatError("the file is empty.", source)
    kind = _kind(text, source)
    if kind == "drn":
        from exactmdp.formats.models.drn import read_drn

        return read_drn(text, source, target, reward, **overrides)
    if kind == "prism":
        from exactmdp.formats.models.prism import read_prism

        return read_prism(text, source, target, reward, **overrides)
    if kind == "program":
        from exactmdp.formats.programs.storm import read_program

        return read_program(text, source, target, reward, {} if constants is None else constants, **overrides)
    if kind == "table":
        return _read_sheets([parse_sheet(text, source, spaced=True)], source, target, reward, overrides)
    _refuse_question(target, reward, source)
    if kind == "cassandra":
        from exactmdp.formats.models.cassandra import read_cassandra

        return read_cassandra(text, source, **overrides)
    if kind == "cs747":
        from exactmdp.formats.courses.cs747 import read_cs747

        return read_cs747(text, source, **overrides)
    if kind == "cs188":
        from exactmdp.formats.courses.cs188 import read_cs188

        return read_cs188(text, source, **overrides)
    check_outcomes(text, source)
    return read_model(parse_tree(text, source, is_json=kind == "json"), constants, **overrides)


@collector_paused()
def _read_sheets(
    sheets: list[Sheet], source: str, target: str | None, reward: str | None, overrides: ModelSettings
) -> MDP:
    from exactmdp.formats.tables.assembly import read_sheets_as_model

    _refuse_question(target, None, source)
    return read_sheets_as_model(sheets, source, reward, **overrides)


def _refuse_question(target: str | None, reward: str | None, source: str) -> None:
    if target is not None or reward is not None:
        raise FormatError("only DRN, PRISM and JANI files have labels and reward structures to choose from.", source)


def load(
    source: FilePath,
    *,
    discount: NumberLike | None = None,
    objective: Objective | None = None,
    unending: NumberLike | None = None,
    rescale: bool = False,
    target: str | None = None,
    reward: FilePath | None = None,
    constants: ByLabel[NumberLike] | None = None,
    underlying: bool = False,
    assume: AssumptionsLike = None,
) -> MDP:
    """Read a model from a file in any supported format, or by the name of a bundled example.

    `discount`, `objective`, `unending` and `rescale` are as in `MDP`, and take the place of what the file says.
    For DRN, PRISM and JANI, `target` is the label of the terminal states, and `reward` names a reward structure; for
    tables and matrices, it names a file or a worksheet of rewards. `constants` gives values to those of a program or
    of rules, and to any other symbols.
    A file with observations gives a `POMDP`; typed code opens it with `load_pomdp`. With `underlying`, it gives the
    MDP in which the state is seen.
    `assume` adds inequalities to those that the file states.

    >>> load("racing").states
    ('cool', 'warm', 'overheated')
    """
    if not isinstance(constants, Mapping | None):
        raise FormatError(f"constants maps names to values, as in {{'N': 3}}, and is not {quoted(constants)}.")
    values = {canonical_name(name): value for name, value in (constants or {}).items()}
    mdp = load_taking(source, values, discount, objective, unending, rescale, target, reward, underlying, assume)
    return mdp.subs(values) if values else mdp


def load_taking(
    source: FilePath,
    constants: dict[str, NumberLike],
    discount: NumberLike | None = None,
    objective: Objective | None = None,
    unending: NumberLike | None = None,
    rescale: bool = False,
    target: str | None = None,
    reward: FilePath | None = None,
    underlying: bool = False,
    assume: AssumptionsLike = None,
) -> MDP:
    """Do as `load` does, but only take out of `constants` those that the file needs in order to build its states."""
    reward, underlying = None if reward is None else file_name(reward), flag(underlying, "underlying")
    if not isinstance(source, str | os.PathLike):
        raise FormatError(f"load takes the name of a file or of an example, not {quoted(source)}.")
    overrides: ModelSettings = {"rescale": True} if flag(rescale, "rescale") else {}
    overrides |= {} if discount is None else {"discount": discount}
    overrides |= {} if objective is None else {"objective": objective}
    overrides |= {} if unending is None else {"unending": unending}
    model = _open(os.fspath(source), target, reward, constants, overrides)
    mdp = check_hidden(model).mdp if underlying else cast(MDP, model)
    return mdp if assume is None else check_model(mdp).assuming(assume)


def _open(
    name: str, target: str | None, reward: str | None, constants: dict[str, NumberLike], overrides: ModelSettings
) -> MDP | POMDP:
    if name in example_names() and not os.path.isfile(name):
        return parse_model(example_text(name), f"{name}.yaml", target, reward, constants, **overrides)
    if not os.path.exists(name):
        raise FormatError(f"there is no file or example {quoted(name, 200)}.{suggestion(name, example_names())}")
    suffix = Path(name).suffix.lower()
    if suffix in _REFUSED:
        raise FormatError(_REFUSED[suffix], name)
    if os.path.isdir(name):
        from exactmdp.formats.tables.assembly import sheets_in

        if len(paths := sheets_in(name)) < 2:
            raise FormatError("this is a folder. Give a file, or a folder with a CSV file for each action.", name)
        sheets = [sheet for path in paths for sheet in read_sheets(path, spaced=True)]
        return _read_sheets(sheets, name, target, reward, overrides)
    if suffix in (*WORKBOOK_SUFFIXES, *OTHER_SPREADSHEETS):
        return _read_sheets(read_sheets(name), name, target, reward, overrides)
    return parse_model(read_text(name), name, target, reward, constants, **overrides)


def load_pomdp(
    source: FilePath, *, discount: NumberLike | None = None, objective: Objective | None = None, rescale: bool = False
) -> POMDP:
    """Read a model as `load` does, and refuse one without observations. A type checker then knows it for a POMDP."""
    return check_hidden(load(source, discount=discount, objective=objective, rescale=rescale))
