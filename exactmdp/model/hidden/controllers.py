"""A finite controller: each of its nodes takes an action, and moves to another node on each observation."""

import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias, cast

from exactmdp.errors import ExactMDPError, LabelError, PolicyError, quoted
from exactmdp.model.brackets import split, unquoted
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import ByLabel, PolicyLike
from exactmdp.model.labels import Label, Labels
from exactmdp.model.states import OTHERS

STOP = "stop"
"""In place of a next node, this ends the plan: nothing more is paid."""

ControllerLike: TypeAlias = ByLabel[object] | PolicyLike
"""``{node: (action, {observation: node})}``, the same as text, or one action that is taken for ever."""

_FORM = "'node: action, observation -> node, observation -> node'"
_ARROW = r"->|→|=>"


class Controller(NamedTuple):
    """Node 0 is the first. A successor is None where the plan stops, or where the observation cannot be made."""

    names: tuple[Label, ...]
    actions: tuple[int, ...]
    successors: tuple[tuple[int | None, ...], ...]  # by node, and then by observation

    def by_label(self, pomdp: POMDP) -> dict[Label, tuple[Label, dict[Label, Label]]]:
        """Return each node's action, and the node that follows each observation which can be made."""

        def edges(action: int, after: tuple[int | None, ...]) -> dict[Label, Label]:
            possible = pomdp.possible(action)
            return {pomdp.observations[o]: STOP if (t := after[o]) is None else self.names[t] for o in possible}

        return {name: (pomdp.actions[action], edges(action, after)) for name, action, after in zip(*self, strict=True)}


def controller_text(pomdp: POMDP, controller: Controller) -> str:
    """Write a controller as `read_controller` reads it."""
    return "; ".join(
        ", ".join([f"{node}: {action}", *(f"{seen} → {after}" for seen, after in edges.items())])
        for node, (action, edges) in controller.by_label(pomdp).items()
    )


def _parsed(text: str) -> dict[Label, object]:
    """Read nodes that are parted by semicolons or lines, such as ``wait: listen, left -> go, * -> wait``."""
    nodes: dict[Label, object] = {}
    for line in filter(None, split(r"[;\n]", re.sub(r"(?m)(^|\s)#.*", "", text))):
        name, colon, rest = map(str.strip, line.partition(":"))
        action, *edges = (split(_ARROW, part) for part in split(",", rest))
        edges += [[OTHERS, *action[1:]]] if action[1:] else []
        if not colon or not action[0] or any(len(edge) != 2 for edge in edges):
            raise PolicyError(f"cannot read {quoted(line)} as a node. Write {_FORM}, or 'node: action -> node'.")
        if name in nodes or len(dict(edges)) < len(edges):
            raise PolicyError(f"the node {quoted(name)}, or one of its observations, is given twice.")
        nodes[name] = unquoted(action[0]), {unquoted(seen): target for seen, target in edges}
    return nodes


def _node(pomdp: POMDP, written: object, nodes: Labels) -> tuple[int, tuple[int | None, ...]]:
    if isinstance(written, Mapping) and written.keys() == {"action", "next"}:
        written = written["action"], written["next"]
    if not isinstance(written, tuple | list) or len(written) != 2 or isinstance(written[0], Mapping):
        raise PolicyError(f"expected one action and the next node by observation, but found {quoted(written)}.")
    action = pomdp.action_index(written[0])
    edges: dict[int | None, int | None] = {}
    for seen, target in written[1].items() if isinstance(written[1], Mapping) else [(OTHERS, written[1])]:
        if (key := None if seen == OTHERS else pomdp.observation_index(seen)) in edges:
            raise PolicyError(f"the observation {quoted(seen)} is given twice.")
        edges[key] = None if target is None or (target == STOP and STOP not in nodes.positions) else nodes.find(target)
    successors = []
    for o in range(len(pomdp.observations)):
        if o not in edges and None not in edges and o in pomdp.possible(action):
            raise PolicyError(f"no node follows the observation {quoted(pomdp.observations[o])}.")
        successors.append(edges.get(o, edges.get(None)))
    return action, tuple(successors)


def read_controller(pomdp: POMDP, given: ControllerLike) -> Controller:
    """Check a controller against a model. ``*`` stands for the observations that a node does not name.

    >>> from exactmdp import load
    >>> read_controller(load("crying-baby"), "calm: ignore, crying -> fed, * -> calm; fed: feed -> calm")
    Controller(names=('calm', 'fed'), actions=(1, 0), successors=((1, 0), (0, 0)))
    """
    if isinstance(given, Controller):
        return given
    if given is None:
        if len(pomdp.actions) > 1:
            raise PolicyError(f"give a controller, as in {_FORM}, or one action.")
        given = pomdp.actions[0]
    if isinstance(given, str) and ":" in given and given not in pomdp.actions:
        given = _parsed(given)
    if not isinstance(given, Mapping):
        try:
            action = pomdp.actions[pomdp.action_index(cast(Label, given))]
        except LabelError as error:
            raise PolicyError(f"{error.message} A controller is one action, or nodes such as {_FORM}.") from None
        given = {action: (action, action)}
    if not given:
        raise PolicyError("the controller has no nodes.")
    names, nodes = Labels(given, "node"), []
    for name, written in given.items():
        try:
            nodes.append(_node(pomdp, written, names))
        except ExactMDPError as error:
            raise PolicyError(f"in the node {quoted(name)}, {error.message}") from None
    return Controller(tuple(given), tuple(action for action, _ in nodes), tuple(after for _, after in nodes))
