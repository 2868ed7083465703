"""Results as JSON data: labels and numbers are strings, and nothing is abridged."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeAlias

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.document.json_values import exact_data
from exactmdp.document.numbers import Writable
from exactmdp.document.phrases import BestActions
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import Lazy, QTable

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Data = dict[str, Any]
"""A JSON object."""

_Entry: TypeAlias = Writable | BestActions | None


def labelled_data(keys: Iterable[Label], read: Callable[[Label], _Entry]) -> Data:
    return {label_text(key): exact_data(read(key)) for key in keys}


def mapping_data(numbers: Mapping[Label, _Entry]) -> Data:
    return labelled_data(numbers, numbers.__getitem__)


def kept_states(mapping: Collection[Label], states: States) -> Iterable[Label]:
    return mapping if states is None else [state for state in states if state in mapping]


def values_data(values: Lazy[Any] | None, states: States = None) -> Data | None:
    """Write a lazy mapping of values, or of tuples of actions."""
    return None if values is None else labelled_data(kept_states(values, states), values.exact)


def policy_data(policy: Mapping[Label, object], states: States = None) -> Data:
    """Write a policy in the form that `load_policy` reads."""
    rules = ((state, policy[state]) for state in kept_states(policy, states))
    return {label_text(s): mapping_data(r) if isinstance(r, Mapping) else label_text(r) for s, r in rules}


def q_data(table: QTable | None, wanted: bool, states: States) -> Data:
    return {"q": {label_text(s): values_data(table[s]) for s in kept_states(table, states)}} if wanted and table else {}


def setting_data(mdp: MDP) -> Data:
    given = {symbol: exact_data(value) for symbol, value in mdp.given.items() if symbol != DISCOUNT}
    facts: Data = {"discount": exact_data(mdp.exact_discount), "objective": mdp.objective, "convention": mdp.convention}
    if mdp.unending:
        facts["unending"] = mdp.unending
    if mdp.has_no_rewards:
        facts["no_rewards"] = True
    if mdp.assumptions:
        facts["assume"] = [*map(str, mdp.assumptions)]
    if record := mdp.adjustment:
        facts["rescaled"] = {
            "distributions": str(record.distributions),
            "largest_miss": exact_data(record.largest_miss),
        }
    return {"model": {"name": mdp.name, **facts, "parameters": given}}


def fields_data(result: "DataclassInstance", q: bool = False, states: States = None) -> Data:
    """Write the fields of a result's dataclass. This is a topic's JSON unless it gives its own.

    The field ``policy`` is written as `load_policy` reads it, and Q-values only with `q`. Of the fields that are
    declared with ``repr=False``, such as the model, only tables by state and flags are written.
    """
    data: Data = {}
    q_values: Data = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if isinstance(value, QTable):
            q_values = q_data(value, q, states)
        elif field.name == "policy" and value is not None:
            data[field.name] = policy_data(value, states)
        elif isinstance(value, Lazy):
            data[field.name] = values_data(value, states)
        elif isinstance(value, bool | str):
            data[field.name] = value
        elif field.repr and isinstance(value, Mapping):
            data[field.name] = labelled_data(kept_states(value, states), value.__getitem__)
        elif field.repr and not isinstance(value, MDP):
            data[field.name] = exact_data(value)
    return data | q_values
