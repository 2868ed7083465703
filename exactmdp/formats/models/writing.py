"""A model as the text of a YAML, JSON or CSV file."""

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheet_files import inert
from exactmdp.formats.files.text import Tree
from exactmdp.formats.files.yaml_tree import parse_tree
from exactmdp.formats.models.grid_file import grid_document, read_grid
from exactmdp.formats.models.model_file import VERSION
from exactmdp.formats.models.operations_file import extras_document
from exactmdp.model.conventions import ROW_CONVENTION
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP

_ROW_HEADINGS = {
    "transitions": "state, action, next, probability, reward",
    "observations": "action, state entered, observation, probability",
}


class FileContents(NamedTuple):
    """A model file as text, lists and dicts. The `tables` come last, with a row on each line."""

    settings: dict[str, Tree]
    tables: dict[str, list[list[str]]]


def _number(number: Scalar) -> str:
    """Write a short decimal as one, since a spreadsheet would turn 1/2 into a date."""
    if isinstance(number, Fraction) and 10**6 % number.denominator == 0 and Fraction(1, 1000) <= abs(number) < 10**9:
        return approximate_text(number, 6)
    return number_text(number)


def _names(labels: Iterable[Label], kind: str) -> dict[Label, str]:
    names = {label: label_text(label) for label in labels}
    seen: dict[str, Label] = {}
    for label, name in names.items():
        if seen.setdefault(name, label) is not label:
            raise FormatError(f"the {kind} {quoted(seen[name])} and {quoted(label)} would be the same in a file.")
    return names


def file_document(mdp: MDP | POMDP) -> FileContents:
    """Return a model file. It has a grid's drawing in place of the rows, if that gives the same rows."""
    document = document_of(mdp)
    if not isinstance(mdp, MDP) or (grid := mdp.grid) is None:
        return document
    free, _ = mdp.as_written()
    extra = [[*row[:3], *map(_number, row[3:])] for row in grid.extra_rows]
    keys, tables = grid_document(grid, _number), {"transitions": extra} if extra else {}
    try:
        drawn = read_grid(parse_tree(_json(keys | tables), "", is_json=True).mapping(), {})
    except ExactMDPError:  # as where a mark has a space in it
        return document
    if list(drawn.exact_transitions()) != list(free.exact_transitions()) or drawn.exact_terminal != free.exact_terminal:
        return document
    if drawn.exact_start and not free.exact_start:
        return document
    implied = {"terminal", "start"} if drawn.exact_start == free.exact_start else {"terminal"}
    implied |= {"convention"} if free.written_as == grid.convention else set()
    return FileContents({key: value for key, value in document.settings.items() if key not in implied} | keys, tables)


def document_of(model: MDP | POMDP) -> FileContents:
    """Return a model's settings and rows as text, lists and dicts. Symbols stay symbols, beside their values."""
    if isinstance(model, MDP):
        return _document(model, *model.as_written())
    free, given = model.as_written()
    seen = _names(model.observations, "observations")
    rows = [[label_text(a), label_text(s), seen[o], _number(p)] for a, s, o, p in free.observation_rows()]
    settings, tables = _document(model.mdp, free.mdp, given)
    return FileContents(settings, tables | {"observations": rows})


def _document(mdp: MDP, free: MDP, given: dict[str, Scalar]) -> FileContents:
    is_given = free.exact_discount == GAMMA and isinstance(given.get(DISCOUNT), Fraction)
    discount = given.pop(DISCOUNT) if is_given else free.exact_discount
    number, states = cache(_number), _names(mdp.states, "states")
    names = {choices: _names(choices, "actions") for choices in set(mdp.structure.actions)}
    actions = {state: names[choices] for state, choices in zip(mdp.nonterminal, mdp.structure.actions, strict=True)}
    settings: dict[str, Tree] = {
        "format": str(VERSION),
        "name": mdp.name,
        "description": mdp.description,
        "convention": None if mdp.convention == ROW_CONVENTION.words else mdp.convention,
        "objective": mdp.objective,
        "discount": number(discount),
        "unending": mdp.unending,
        "parameters": {symbol: number(value) for symbol, value in given.items()},
        "assume": "; ".join(map(str, free.assumptions)),
        "start": {states[state]: number(share) for state, share in (free.exact_start or {}).items()},
        "terminal": {states[state]: number(value) for state, value in free.exact_terminal.items()},
        **extras_document(free, number),
    }
    rows = [[states[s], actions[s][a], states[t], number(p), number(r)] for s, a, t, p, r in free.exact_transitions()]
    return FileContents({key: value for key, value in settings.items() if value}, {"transitions": rows})


_json = json.JSONEncoder(ensure_ascii=False).encode


def json_text(mdp: MDP | POMDP) -> str:
    """Write a model as JSON, with a row on each line and numbers as strings."""
    (settings, tables), text = file_document(mdp), cache(_json)

    def tall(lines: Iterable[str]) -> str:
        return "[\n" + ",\n".join(f"    {line}" for line in lines) + "\n  ]"

    values = {key: tall(map(text, str(x).splitlines())) if key == "grid" else _json(x) for key, x in settings.items()}
    values |= {key: tall(f"[{', '.join(map(text, row))}]" for row in rows) for key, rows in tables.items()}
    return "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in values.items()) + "\n}\n"


def _yaml_word(text: str) -> str:
    """Quote all but plain words and numbers, which every YAML reader takes as we do."""
    plain = re.fullmatch(r"[^\W\d_][\w-]*|-?(0|[1-9][0-9]*)([./][0-9]+)?", text)
    if plain and text.lower() not in ("null", "true", "false", "yes", "no", "on", "off"):
        return text
    return re.sub(r"[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", _json(text))


def yaml_text(mdp: MDP | POMDP) -> str:
    """Write a model as YAML, with a row on each line."""
    word = cache(_yaml_word)

    def inline(value: object) -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(f'{word(key)}: {inline(entry)}' for key, entry in value.items())}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return "" if value is None else word(value)

    (settings, tables), lines = file_document(mdp), []
    for key, value in settings.items():
        if key == "grid":
            lines += ["grid: |", *(f"  {line}" for line in str(value).splitlines())]
        elif key == "constraints" and isinstance(value, list):
            lines += ["constraints:", *(f"  - {inline(entry)}" for entry in value)]
        elif isinstance(value, dict):
            lines += [f"{key}:", *(f"  {word(name)}: {inline(entry)}".rstrip() for name, entry in value.items())]
        else:
            lines.append(f"{key}: {inline(value)}")
    for key, rows in tables.items():
        lines += [f"{key}:" if rows else f"{key}: []", f"  # {_ROW_HEADINGS[key]}"]
        lines += [f"  - [{', '.join(map(word, row))}]" for row in rows]
    return "\n".join([*lines, ""])


def _csv_cell(text: str) -> str:
    text = inert(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|()\t\r\n]', text) else text


def csv_text(mdp: MDP, delimiter: str = ",") -> str:
    """Write a model as a table of transitions, followed by rows for its settings. Its name is left out."""
    settings, tables = document_of(mdp)
    rows = [["state", "action", "next", "probability", "reward" if mdp.objective == "max" else "cost"]]
    rows += tables["transitions"]
    for key, word in ("terminal", "terminal"), ("start", "start"), ("parameters", "parameter"):
        if isinstance(entries := settings.get(key), dict):
            rows += [[name, word, "", "", str(value)] for name, value in entries.items()]
    rows += [["", key, "", "", str(settings[key])] for key in ("discount", "unending") if settings.get(key, "γ") != "γ"]
    cell = cache(_csv_cell)
    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)
