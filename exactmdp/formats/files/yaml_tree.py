"""YAML and JSON as text, lists and dicts, with the line of every part.

Nothing is converted: ``0.810``, ``no`` and ``010`` stay as they were typed. Lines are found only when asked for.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Self, TypeAlias

from exactmdp.errors import FormatError, LimitError, quoted
from exactmdp.formats.files.limits import MAX_DEPTH, MAX_ENTRIES, MAX_LISTS, TOO_DEEP
from exactmdp.formats.files.text import Tree
from exactmdp.model.nested import Part

TREE_SUFFIXES = (".yaml", ".yml", ".json")

_Outline: TypeAlias = tuple[int, Sequence["_Outline"]]
"""The line of a part, and the outlines of its own parts; in a mapping, keys and values alternate."""

_JSON_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{}\n]|[^][{}\s,:"]+')


@dataclass
class _Document:
    text: str
    source: str
    is_json: bool

    def _tokens(self) -> Iterator[tuple[int, int]]:
        """Yield each token's line, and 1 if it opens a list or mapping, -1 if it closes one, else 0."""
        if not self.is_json:
            from exactmdp.formats.files.yaml_events import outline_tokens

            yield from outline_tokens(self.text)
            return
        line = 1
        for match in _JSON_TOKEN.finditer(self.text):
            if match[0] == "\n":
                line += 1
            else:
                yield line, (match[0] in "[{") - (match[0] in "]}")

    @cached_property
    def outline(self) -> _Outline:
        stack: list[list[_Outline]] = [[]]
        for line, step in self._tokens():
            if step < 0:
                stack.pop()
            elif step:
                stack.append([])
                stack[-2].append((line, stack[-1]))
            else:
                stack[-1].append((line, ()))
        return stack[0][0] if stack[0] else (1, ())


class Node(Part):
    """A part of a document. JSON's true and false are text here, as they are in YAML.

    >>> root = parse_tree("cool:\\n  - 0.810\\n  - no", "notes.yaml")
    >>> root.value
    {'cool': ['0.810', 'no']}
    >>> root.mapping()["cool"].sequence()[1].place
    'notes.yaml:3'
    """

    __slots__ = ("_document", "_key", "_parent", "_position")
    value: Tree

    def __init__(
        self,
        value: object,
        document: _Document,
        parent: "Node | None" = None,
        position: int = 0,
        key: str | None = None,
    ) -> None:
        self.value = value if value is None or isinstance(value, (str, list, dict)) else str(value).lower()
        self._document, self._parent, self._position, self._key = document, parent, position, key

    def _outline(self) -> _Outline:
        if self._parent is None:
            return self._document.outline
        line, parts = self._parent._outline()
        if not parts:  # inside an alias
            return line, parts
        if self._key is None:
            return parts[self._position]
        return parts[2 * self._position][0], parts[2 * self._position + 1][1]

    def locate(self) -> str:
        """Return the file and the line where this part starts, or its key if it has one. The first call is slow."""
        return f"{self._document.source}:{self._outline()[0]}"

    @property
    def place(self) -> str:
        return self.locate()

    def locate_text(self, text: str) -> str:
        """Return the place of the first value inside this part that is `text`."""
        if self.is_single():
            return self.place
        parts = self.mapping().values() if isinstance(self.value, dict) else self.sequence()
        return next(part for part in parts if text in texts_in(part.value)).locate_text(text)

    def written(self) -> str:
        """Return the line of the file where this part starts."""
        line, _ = self._outline()
        return self._document.text.split("\n", line)[line - 1]

    def error(self, message: str) -> FormatError:
        return FormatError(message, self.place)

    def expected(self, wanted: str) -> FormatError:
        kinds: dict[type, str] = {list: "a list", dict: "a mapping", type(None): "nothing"}
        found = kinds.get(type(self.value)) or quoted(self.value)
        under = "" if self._key is None else f" under {quoted(self._key)}"
        return self.error(f"expected {wanted}{under}, but found {found}.")

    def label(self) -> str:
        """Return the name of a state or action. A list such as ``[1, 3]`` names ``(1,3)``."""
        if isinstance(self.value, list) and self.value:
            return f"({','.join(part.label() for part in self.sequence())})"
        return self.text("a name")

    def text(self, wanted: str = "text or a number") -> str:
        if not isinstance(self.value, str):
            raise self.expected(wanted)
        return self.value

    def child(self, value: object, position: int, key: str | None = None) -> Self:
        return type(self)(value, self._document, self, position, key)


def texts_in(tree: Tree) -> Iterator[str]:
    """Yield the values that are text, at any depth."""
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, (list, dict)):
        for part in tree.values() if isinstance(tree, dict) else tree:
            yield from (part,) if type(part) is str else texts_in(part)


class _Repeated(dict[str, Tree]):
    """A JSON object that has a key twice, kept until its line can be found."""

    position: int
    key: str


def _object(pairs: list[tuple[str, Tree]]) -> dict[str, Tree]:
    entries = dict(pairs)
    if len(entries) == len(pairs):
        return entries
    repeated = _Repeated()
    # Up to the first repeat, the pairs and the dict have the same keys in the same places.
    repeated.position = next(n for n, (pair, key) in enumerate(zip_longest(pairs, entries)) if pair[0] != key)
    repeated.key = pairs[repeated.position][0]
    return repeated


def _check_json(node: Node, entries: Iterable[Tree], depth: int = 0) -> None:
    """Refuse repeated keys and deep nesting in a list or mapping, which has these `entries`."""
    if isinstance(repeated := node.value, _Repeated):
        twice = node.child(None, repeated.position, repeated.key)
        raise twice.error(f"the key {quoted(repeated.key)} is given twice.")
    if depth >= MAX_DEPTH:
        raise LimitError(TOO_DEEP, node.place)
    keys = list(node.value) if isinstance(node.value, dict) else None
    for position, value in enumerate(entries):
        if isinstance(value, dict):
            _check_json(node.child(value, position, keys[position] if keys else None), value.values(), depth + 1)
        elif type(value) is list and not {list, dict, _Repeated}.isdisjoint(map(type, value)):
            _check_json(node.child(value, position, keys[position] if keys else None), value, depth + 1)


def _parse_json(text: str, source: str) -> Node:
    try:
        value = json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        cause = f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
        raise FormatError(f"this is not valid JSON: {cause}.", f"{source}:{error.lineno}") from None
    except RecursionError:
        raise LimitError(TOO_DEEP, source) from None
    root = Node(value, _Document(text, source, is_json=True))
    if isinstance(value, list | dict):
        _check_json(root, value.values() if isinstance(value, dict) else value)
    return root


def parse_tree(text: str, source: str, *, is_json: bool = False) -> Node:
    """Read one YAML document, or JSON if `is_json` or the name `source` ends in ``.json``."""
    if len(text) > MAX_LISTS and (
        sum(map(text.count, ("[", "{"))) > MAX_LISTS or max(map(text.count, ",\n")) > MAX_ENTRIES
    ):
        raise LimitError(f"the file is past the limit of {MAX_LISTS:,} lists or {MAX_ENTRIES:,} entries.", source)
    if is_json or source.lower().endswith(".json"):
        return _parse_json(text, source)
    from exactmdp.formats.files.yaml_events import read_yaml

    text = text.replace("\u00a0", " ")  # as pasted from a web page; a name can still hold one, escaped
    return Node(read_yaml(text, source), _Document(text, source, is_json=False))
