"""The settings of a run as text: in a file of episodes, on the command line, or in a claims file."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from exactmdp.english import yes_or_no
from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.by_state.cells import refuse_unclear_comma
from exactmdp.formats.by_state.sources import load_policy, load_values
from exactmdp.formats.episodes.tables import load_table, names_file, read_list
from exactmdp.formats.files.prose import typed_number
from exactmdp.formats.files.sheets import header_word
from exactmdp.formats.files.text import Tree
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import epsilon_greedy_parts
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.names import POLICIES, Q_METHODS, SHARES, method_word, model_of
from exactmdp.solvers.valuations import solve

_FEATURES = Path(__file__).parents[2] / "examples" / "features"
SETTINGS = {  # with the other words for each
    "name": "title",
    "model": "",
    "terminal": "terminals terminal_state terminal_states",
    "states": "",
    "actions": "",
    "fields": "columns",
    "discount": "gamma γ discount_factor",
    "method": "algorithm",
    "step_size": "alpha α learning_rate stepsize",
    "initial": "initial_values initial_value",
    "n": "",
    "lam": "lambda λ",
    "traces": "",
    "epsilon": "ε",
    "policy": "target_policy",
    "behaviour": "behavior behaviour_policy behavior_policy",
    "weighted": "",
    "offline": "",
    "features": "",
    "weights": "",
}
_SETTING_OF = {word: name for name, words in SETTINGS.items() for word in (name, *words.split())}


def setting_named(word: str) -> str | None:
    return _SETTING_OF.get(header_word(word))


def read_features(text: str) -> Tree:
    """Read features from text or a file, or those of a bundled example by its name."""
    if text in (path.stem for path in _FEATURES.glob("*.yaml")) and not os.path.isfile(text):
        text = str(_FEATURES / f"{text}.yaml")
    return load_table(text, "vectors", ["features"])


def _initial(log: Episodes, text: str) -> object:
    if not names_file(text) and not re.search(r"[=:;,\n]|[\w.]\s+[-+−]?[\w.]", text):
        return typed_number(text)
    refuse_unclear_comma(text)
    is_for_q = method_word(log.settings.get("method")) in (*Q_METHODS, "greedy")
    if log.model and not is_for_q:
        with suppress(ExactMDPError):  # with a model, V may also be a plain list or a grid
            return load_values(log.model.as_written()[0], text)
    if (table := load_table(text, "numbers", ["initial", *(["q", "values"] if is_for_q else ["values", "q"])])) == {}:
        raise FormatError(f"the table {quoted(text, 200)} has no entries.")
    return table


def _policy(log: Episodes, text: str) -> object:
    if log.model:
        is_optimal = text == "optimal" and not any(text in actions for actions in log.model.structure.actions)
        return dict(solve(true_model(log)).policy) if is_optimal else load_policy(log.model, text)
    if epsilon_greedy_parts(text):
        return load_policy(model_of(log.names()).standing_for(log), text)
    if not names_file(text) and not re.search("[=:]", text):
        return {"*": text}
    table = load_table(text, "rules", ["policy"])
    names = log.names()
    if isinstance(table, dict) and all(key != "*" and names.find(key) is None for key in table):
        return {"*": table} if all(isinstance(share, str) for share in table.values()) else table
    return table


def true_model(log: Episodes) -> MDP:
    """Return the model that came with a log, with the log's discount and values of symbols."""
    assert log.model is not None
    known = {*log.model.symbols, *log.model.given}
    return log.model.subs({name: value for name, value in log.given.items() if name in known} | {"gamma": log.discount})


def _read(log: Episodes, name: str, text: str) -> object:
    if name in ("n", "episode", "updates"):
        if not re.fullmatch(r"[0-9]{1,18}", text):
            raise FormatError(f"{name} must be a whole number, not {quoted(text)}.")
        return int(text)
    if name in ("weighted", "offline", "q"):
        if (is_on := yes_or_no(text)) is None:
            raise FormatError(f"{name} is yes or no, not {quoted(text)}.")
        return is_on
    if name in SHARES:
        return typed_number(re.sub(r"\bN(?:\([^()]*\))?", "n", text))
    if name in POLICIES:
        return _policy(log, text)
    if name == "initial":
        return _initial(log, text)
    return read_features(text) if name == "features" else read_list(text) if name == "weights" else text


def with_written(log: Episodes, settings: Mapping[str, object]) -> Episodes:
    """Return the log with more settings, which may be text. "none" takes a setting away."""
    # The method says how a table is read, and the tables say which actions a policy may take.
    for name in sorted(settings, key=lambda name: (name != "method", name in POLICIES)):
        value = settings[name]
        if isinstance(value, str) and value.strip().lower() == "none":
            log = replace(log, settings={key: kept for key, kept in log.settings.items() if key != name})
        else:
            log = log.with_settings({name: _read(log, name, value.strip()) if isinstance(value, str) else value})
    return log
