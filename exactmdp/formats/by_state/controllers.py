"""Controllers from files: their own text, YAML or JSON, and the policy graphs that pomdp-solve writes."""

import os
from pathlib import Path

from exactmdp.errors import FormatError, quoted
from exactmdp.formats.files.text import FilePath, placed, read_text
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES, parse_tree
from exactmdp.model.hidden.controllers import Controller, read_controller
from exactmdp.model.hidden.pomdp import POMDP, check_hidden
from exactmdp.model.labels import Label


def _policy_graph(pomdp: POMDP, text: str, source: str) -> dict[Label, object]:
    """Read lines of a node, the number of its action, and a next node for each observation; X or - for none."""
    nodes: dict[Label, object] = {}
    actions = {str(position): action for position, action in enumerate(pomdp.actions)}
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.split()):
            continue
        if len(words) != 2 + len(pomdp.observations) or words[1] not in actions or words[0] in nodes:
            wanted = "a new node, the number of an action, and a next node for each observation"
            raise FormatError(f"expected {wanted}, but found {quoted(line.strip())}.", f"{source}:{number}")
        # pomdp-solve leaves out an observation that cannot be made where the node is best, so any node will do there.
        targets = (words[0] if word in ("X", "-") else word for word in words[2:])
        nodes[words[0]] = actions[words[1]], dict(zip(pomdp.observations, targets, strict=True))
    return nodes


def load_controller(pomdp: POMDP, source: FilePath) -> Controller:
    """Read a controller from a file, or from text that names none."""
    check_hidden(pomdp)
    if isinstance(source, str) and (source in pomdp.actions or not os.path.isfile(source)):
        return read_controller(pomdp, source)
    name, text = os.fspath(source), read_text(source)
    suffix = Path(name).suffix.lower()
    with placed(name):
        if suffix == ".pg":
            return read_controller(pomdp, _policy_graph(pomdp, text, name))
        if suffix not in TREE_SUFFIXES or ("->" in text and "next" not in text):
            return read_controller(pomdp, text.strip() or {})
        nodes = parse_tree(text, name, is_json=suffix == ".json").value
        if isinstance(nodes, dict) and {"model", "controller"} <= nodes.keys():  # what --json printed
            return read_controller(pomdp, nodes["controller"])
        return read_controller(pomdp, nodes or {})
