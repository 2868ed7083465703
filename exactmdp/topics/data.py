"""Results as JSON data: labels and numbers are strings, and nothing is abridged."""

from collections.abc import Callable
from typing import Any

from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.model.labels import States
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.data import Data, labelled_data, policy_data, q_data, setting_data, values_data
from exactmdp.topics.iterations.rounds import policy_step_data
from exactmdp.topics.iterations.sweeps import sweep_data
from exactmdp.topics.table import topic_of


def _model(mdp: MDP) -> Data:
    return {
        "states": labels_data(mdp.states),
        "terminal": labelled_data(ends := mdp.exact_terminal, ends.__getitem__),
        "start": mdp.exact_start and labelled_data(mdp.exact_start, mdp.exact_start.__getitem__),
        "transitions": [[*labels_data(row[:3]), *map(exact_data, row[3:])] for row in mdp.exact_transitions()],
    }


def _piece(piece: Any, q: bool = False, states: States = None) -> Data:
    from exactmdp.topics.parametric.views import is_blackwell

    return {
        "range": exact_data(piece.span),
        "blackwell": is_blackwell(piece),
        "optimal_actions": values_data(piece.optimal_actions, states),
        "values": values_data(piece.values, states),
        **q_data(piece.q if q else None, q, states),
    }


def _regions(regions: Any, q: bool = False, states: States = None) -> Data:
    cells = {cell: _piece(cell, q, states) for cell in regions.cells}
    return {
        "parameter": regions.parameter,
        "range": exact_data(regions.span),
        "breakpoints": [*map(exact_data, regions.breakpoints)],
        "pieces": [cells[piece] for piece in regions.pieces],
        "points": [cells[point] for point in regions.points],
    }


def _conditions(conditions: Any) -> Data:
    inequalities = [
        {"text": str(each), "nonnegative": exact_data(each.expression), "against": [*map(labels_data, each.against)]}
        for each in conditions.inequalities
    ]
    return {
        "policy": policy_data(conditions.policy),
        "conditions": inequalities,
        "assumptions": [*conditions.assumptions],
    }


_WRITERS: dict[str, Callable[..., Data]] = {
    "MDP": _model,
    "Sweep": sweep_data,
    "PolicyStep": policy_step_data,
    "Piece": _piece,
    "Regions": _regions,
    "Conditions": _conditions,
}


def as_data(thing: Any, **options: Any) -> Data:
    """Return a model or a result as ``--json`` prints it. `options` are those of its view.

    >>> from exactmdp import load, solve
    >>> as_data(solve(load("racing")))["values"]
    {'cool': '7/2', 'warm': '5/2', 'overheated': '0'}
    """
    if hasattr(thing, "as_json"):
        return dict(thing.as_json())
    writer = _WRITERS.get(type(thing).__name__) or topic_of(thing).data
    return setting_data(getattr(thing, "mdp", thing)) | writer(thing, **options)
