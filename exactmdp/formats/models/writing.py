"""A model as the text of a YAML, JSON or CSV file."""

import json
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import Any

from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheet_files import inert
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


def file_document(mdp: MDP | POMDP) -> dict[str, Any]:
    """Return a model file. It has a grid's drawing in place of the rows, if that gives the same rows."""
    document = document_of(mdp)
    if not isinstance(mdp, MDP) or (grid := mdp.grid) is None:
        return document
    free, _ = mdp.as_written()
    try:
        drawn = read_grid(parse_tree(_json(keys := grid_document(grid, _number)), "", is_json=True).mapping(), {})
    except ExactMDPError:  # as where a mark has a space in it
        return document
    if list(drawn.exact_transitions()) != list(free.exact_transitions()) or drawn.exact_terminal != free.exact_terminal:
        return document
    if drawn.exact_start and not free.exact_start:
        return document
    implied = {"terminal", "transitions"}
    implied |= {"start"} if drawn.exact_start == free.exact_start else set()
    implied |= {"convention"} if mdp.grid and free.written_as == mdp.grid.convention else set()
    settings = {key: value for key, value in document.items() if key not in implied}
    return settings | keys


def document_of(model: MDP | POMDP) -> dict[str, Any]:
    """Return a model's settings and rows as text, lists and dicts. Symbols stay symbols, beside their values."""
    if isinstance(model, MDP):
        return _document(model, *model.as_written())
    free, given = model.as_written()
    seen = _names(model.observations, "observations")
    rows = [[label_text(a), label_text(s), seen[o], _number(p)] for a, s, o, p in free.observation_rows()]
    return _document(model.mdp, free.mdp, given) | {"observations": rows}


def _document(mdp: MDP, free: MDP, given: dict[str, Scalar]) -> dict[str, Any]:
    discount = (
        given.pop(DISCOUNT)
        if DISCOUNT in given and free.exact_discount == GAMMA and isinstance(given[DISCOUNT], Fraction)
        else free.exact_discount
    )
    number, states = cache(_number), _names(mdp.states, "states")
    names = {choices: _names(choices, "actions") for choices in set(mdp.structure.actions)}
    actions = {state: names[choices] for state, choices in zip(mdp.nonterminal, mdp.structure.actions, strict=True)}
    document = {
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
    return {key: value for key, value in document.items() if value} | {"transitions": rows}


_json = json.JSONEncoder(ensure_ascii=False).encode


def json_text(mdp: MDP | POMDP) -> str:
    """Write a model as JSON, with a row on each line and numbers as strings."""
    text, entries = cache(_json), []
    for key, value in file_document(mdp).items():
        if key in _ROW_HEADINGS:
            lines = [f"[{', '.join(map(text, row))}]" for row in value]
        elif key == "grid":
            lines = list(map(text, value.splitlines()))
        else:
            entries.append(f"  {_json(key)}: {_json(value)}")
            continue
        entries.append(f'  "{key}": [\n' + ",\n".join(f"    {line}" for line in lines) + "\n  ]")
    return "{\n" + ",\n".join(entries) + "\n}\n"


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

    lines = []
    for key, value in file_document(mdp).items():
        if key in _ROW_HEADINGS:
            lines += [f"{key}:" if value else f"{key}: []", f"  # {_ROW_HEADINGS[key]}"]
            lines += [f"  - [{', '.join(map(word, row))}]" for row in value]
        elif key == "grid":
            lines += ["grid: |", *(f"  {line}" for line in value.splitlines())]
        elif key == "constraints":
            lines += ["constraints:", *(f"  - {inline(entry)}" for entry in value)]
        elif isinstance(value, dict):
            lines += [f"{key}:", *(f"  {word(name)}: {inline(entry)}".rstrip() for name, entry in value.items())]
        else:
            lines.append(f"{key}: {inline(value)}")
    return "\n".join([*lines, ""])


def _csv_cell(text: str) -> str:
    text = inert(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|()\t\r\n]', text) else text


def csv_text(mdp: MDP, delimiter: str = ",") -> str:
    """Write a model as a table of transitions, followed by rows for its settings. Its name is left out."""
    document = document_of(mdp)
    rows = [["state", "action", "next", "probability", "reward" if mdp.objective == "max" else "cost"]]
    rows += document["transitions"]
    for key, word in ("terminal", "terminal"), ("start", "start"), ("parameters", "parameter"):
        rows += [[name, word, "", "", value] for name, value in document.get(key, {}).items()]
    if document["discount"] != "γ":
        rows.append(["", "discount", "", "", document["discount"]])
    if mdp.unending:
        rows.append(["", "unending", "", "", mdp.unending])
    cell = cache(_csv_cell)
    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)
