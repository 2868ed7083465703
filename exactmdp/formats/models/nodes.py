"""The small parts that every form of a model file has: numbers, lists of names, and the terminal states."""

from collections.abc import Callable
from typing import TypeVar

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.english import yes_or_no
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.model.brackets import split_labels

Worth = TypeVar("Worth")


def number_of(node: Node) -> Scalar:
    with placed(node.locate):
        return scalar(node.text("a number"))


def numbers_of(node: Node) -> Scalar | dict[str, Scalar]:
    """Read a number, or a mapping to numbers."""
    if isinstance(node.value, dict):
        return {key: number_of(part) for key, part in node.mapping().items()}
    return number_of(node)


def numbers_by_pair(node: Node) -> Scalar | dict[str, Scalar | dict[str, Scalar]]:
    """Read a number, or numbers by state, or by state and then by action."""
    if isinstance(node.value, dict):
        return {state: numbers_of(part) for state, part in node.mapping().items()}
    return number_of(node)


def flag_of(node: Node) -> bool:
    if (truth := yes_or_no(node.text(), in_cell=True)) is None:
        raise node.expected("true or false")
    return truth


def labels_of(node: Node) -> list[str]:
    """Read a list of names, with or without its brackets."""
    return split_labels(node.value, "[,;]") if isinstance(node.value, str) else list(map(Node.label, node.sequence()))


def terminal_of(fields: dict[str, Node], read: Callable[[Node], Worth]) -> dict[str, Worth | None]:
    """Return the terminal states or marks, each with the value that `read` finds for it, or None."""
    node = fields.get("terminal")
    if node is not None and isinstance(node.value, dict):
        return {state: None if part.value is None else read(part) for state, part in node.mapping().items()}
    return dict.fromkeys(labels_of(node) if node else ())
