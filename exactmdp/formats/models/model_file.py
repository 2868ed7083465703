"""The model file, in YAML or JSON: rows, nested by state and action, a chain, a drawn grid, or rules."""

import re
from collections.abc import Callable, Iterable
from typing import Unpack

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.errors import LimitError, ModelError, quoted
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.formats.models.grid_file import GRID_KEYS, read_grid
from exactmdp.formats.models.nodes import flag_of, number_of, numbers_of, terminal_of
from exactmdp.formats.models.operations_file import (
    EXTRA_KEYS,
    RATE_KEYS,
    STAGE_KEYS,
    extra_arguments,
    read_rates,
    read_stages,
)
from exactmdp.formats.models.spelling import objective_of, spelt_once
from exactmdp.model.builders import with_rewards
from exactmdp.model.hidden.observations import observation_names, read_observations
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import ModelOptions, ModelSettings, StartLike
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import ROW_SYNONYMS, WrittenRow, read_rows
from exactmdp.model.rows import MAX_TRANSITIONS

VERSION = 1

_FORMS = ("transitions", "chain", "grid", "rules", "rates")
_SETTINGS = ("discount", "objective", "unending", "parameters", "assume", "start", "terminal", "rewards", "paid")
_KEYS: tuple[str, ...] = (*_FORMS, "format", "name", "description", "convention", *_SETTINGS, "rescale")
_KEYS += (*GRID_KEYS, *EXTRA_KEYS, *RATE_KEYS, *STAGE_KEYS, "observations", "constants")
_SYNONYMS = {
    "assumptions": "assume",
    "assumption": "assume",
    "assuming": "assume",
    "gamma": "discount",
    "γ": "discount",
    "terminals": "terminal",
    "version": "format",
    "step_reward": "step",
    "living_reward": "step",
    "noise": "slip",
}

_LISTED_ROWS = re.compile(r"""(?:transitions|chain)"?:(?:\s|#.*+)*+[-\[]\s*\[""", re.IGNORECASE)
_OPENINGS = (":\n", ": \n", ": #", ":  ", ": {", ":{", ": [", ":[")  # what follows a key that holds a list or mapping
_SAMPLE = 100_000  # characters

_Constants = dict[str, NumberLike] | None


def check_outcomes(text: str, source: str) -> None:
    """Refuse a nested model with too many transitions before it is parsed, which would take a minute.

    Each ``name: value`` is an outcome, unless its key is one of the format's own words. Brackets have their own limit.
    """
    if text.count(":") <= MAX_TRANSITIONS or _LISTED_ROWS.search(text, 0, _SAMPLE):
        return
    middle = len(text) // 2
    sample = text[middle : middle + _SAMPLE]
    format_keys = [
        f"{key}{quote}:"
        for key, quote in set(re.findall(r"""\b([A-Za-z_]{1,30})("?):""", sample))
        if ROW_SYNONYMS.get(key.lower(), "next") != "next" and not any(key + quote + x in sample for x in _OPENINGS)
    ]
    if text.count(":") - sum(map(text.count, (*format_keys, *_OPENINGS))) > MAX_TRANSITIONS:
        raise LimitError(f"the model has more than {MAX_TRANSITIONS:,} transitions, which is the limit.", source)


def read_model(root: Node, constants: _Constants = None, **overrides: Unpack[ModelSettings]) -> MDP | POMDP:
    """Build the model that a document describes. An error gets the line of its cause.

    `overrides` are arguments of `MDP` that take the place of the document's. So do those of the `constants` that it
    has, and they are taken out.
    """
    if not isinstance(root.value, dict):
        raise root.expected("a model, with the key 'transitions', 'chain', 'grid' or 'rules'")
    if "questions" in root.mapping():
        raise root.error("this is an exercise, for 'assign' and 'grade'. Put its model in a file of its own.")
    if states := root.mapping().get("states"):
        raise states.error("'states' is not a key here. The states are those that 'transitions' names.")
    fields = root.fields(_KEYS, (), _SYNONYMS)
    if "format" in fields and fields["format"].text() != str(VERSION):
        raise fields["format"].error(f"this release reads format {VERSION}. A later format needs a later release.")
    forms = [form for form in _FORMS if form in fields] or (["stages"] if "stages" in fields else [])
    if "grid" in forms and "transitions" in forms:
        forms.remove("transitions")  # these are the grid's extra rows
    if len(forms) != 1:
        raise fields.get(forms[-1] if forms else "", root).error(
            "a model has one of 'transitions', 'chain', 'grid', 'rules' and 'rates'."
        )
    (form,) = forms
    for home, keys in ("rates", RATE_KEYS), ("stages", STAGE_KEYS):
        for key in () if home in fields else fields.keys() & keys:
            raise fields[key].error(f"{quoted(key)} belongs to a model that has {quoted(home)}.")
    if "stages" in fields and form not in ("transitions", "stages"):
        raise fields[form].error("a model with 'stages' is written under 'transitions'.")
    if "observations" not in fields and (empty := root.mapping().get("observations")):
        raise empty.expected("the observations")
    return (_with_observations if "observations" in fields else _model)(fields, form, overrides, constants)


def _with_observations(fields: dict[str, Node], form: str, overrides: ModelSettings, constants: _Constants) -> POMDP:
    """Build a POMDP. Its parameters get their values last, since some may stand only in the observations."""
    mdp = _model({key: node for key, node in fields.items() if key != "parameters"}, form, overrides, constants)
    arguments: ModelOptions = {**_arguments(fields), **overrides}
    origins: list[Node] = []
    with placed("", lambda row: origins[row].place, lambda _: fields[form].place):
        rows, origins = read_observations(fields["observations"], mdp)
        pomdp = POMDP.of_rows(mdp, rows, observation_names(rows), arguments.get("rescale", False))
    with placed(lambda: fields["parameters"].place):
        if DISCOUNT in mdp.given and DISCOUNT in map(canonical_name, arguments.get("parameters") or ()):
            raise ModelError("the discount is given twice: by itself, and as a parameter.")
        return pomdp.subs(arguments.get("parameters"))


def _model(fields: dict[str, Node], form: str, overrides: ModelSettings, constants: _Constants) -> MDP:
    origin: Callable[[int], Node] | None = None
    with placed(
        fields.get("parameters", fields[form]).locate,
        lambda row: origin(row).place if origin else fields[form].place,
        lambda key: fields.get(key, fields[form]).place,
    ):
        arguments: ModelOptions = {**_arguments(fields), **extra_arguments(fields), **overrides}
        if "constants" in fields and form != "rules":
            mend = "Other symbols get values under 'parameters'."
            raise fields["constants"].error(f"'constants' belong to 'rules'. {mend}")
        if form == "grid":
            return read_grid(fields, arguments)
        for key in GRID_KEYS:
            if key in fields:
                raise fields[key].error(f"{quoted(key)} belongs to a model that is drawn under 'grid'.")
        terminal = terminal_of(fields, number_of)
        if "stages" in fields or form == "rates":
            return (read_rates if form == "rates" else read_stages)(fields, terminal, arguments)
        rows: Iterable[WrittenRow]
        if form == "rules":
            from exactmdp.formats.programs.rules import rows_of_rules

            rows = rows_of_rules(fields, terminal, arguments, {} if constants is None else constants)
        else:
            rows, origin = read_rows(fields[form], terminal, chain=form == "chain")
        if "rewards" in fields:
            rewards = {state: numbers_of(node) for state, node in fields["rewards"].mapping().items()}
            paid = fields["paid"].text().lower().removeprefix("on ") if "paid" in fields else "leaving"
            return spelt_once(with_rewards(rows, rewards, paid=paid, **(arguments | {"terminal": terminal})))
        if "paid" in fields:
            raise fields["paid"].error("'paid' says when the 'rewards' of states are paid, and there are none.")
        mdp = MDP(rows, **(arguments | {"terminal": {state: value or 0 for state, value in terminal.items()}}))
        return mdp if form == "rules" else spelt_once(mdp)  # nobody typed the names that rules make


def _arguments(fields: dict[str, Node]) -> ModelOptions:
    arguments: ModelOptions = {}
    for key in "name", "description", "convention", "discount":
        if key in fields:
            arguments[key] = fields[key].text()
    if node := fields.get("objective"):
        arguments["objective"] = objective_of(node.text())
    if node := fields.get("unending"):
        arguments["unending"] = node.text("inf or -inf")
    if node := fields.get("parameters"):
        arguments["parameters"] = {name: number_of(part) for name, part in node.mapping().items()}
    if node := fields.get("assume"):
        arguments["assume"] = [part.text("an inequality") for part in node.one_or_more()]
    if node := fields.get("start"):
        arguments["start"] = _start(node)
    if node := fields.get("rescale"):
        arguments["rescale"] = flag_of(node)
    return arguments


def _start(node: Node) -> StartLike:
    if isinstance(node.value, dict):
        return numbers_of(node)
    return (node.item(0) if isinstance(node.value, list) and len(node.value) == 1 else node).label()
