"""From the YAML parser's events to text, lists and dicts: without recursion, and without building objects."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import yaml

from exactmdp.errors import ExactMDPError, FormatError, LimitError, quoted
from exactmdp.formats.files.limits import MAX_ALIASED, MAX_DEPTH, TOO_DEEP
from exactmdp.formats.files.text import Tree

_Event: TypeAlias = Any  # told apart by `type(event) is`, which is quick, but which a type checker does not follow
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NOTHING = frozenset({"", "~", "null"})
_TAGS = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|python/tuple)")


def _events(text: str) -> Iterator[_Event]:
    return iter(_Parser(text).get_event, None)


def outline_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Yield each part's line, and 1 if it opens a list or mapping, -1 if it closes one, else 0."""
    for event in _events(text):
        step = isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if step or type(event) in (yaml.ScalarEvent, yaml.AliasEvent):
            yield event.start_mark.line + 1, step


def _mapping(parts: list[Tree], lines: list[int], flow: bool, source: str) -> dict[str, Tree]:
    """Pair keys and values. `flow` says that the mapping is written in braces, where commas cause mistakes."""
    entries: dict[str, Tree] = {}
    for key, value, line in zip(parts[::2], parts[1::2], lines[::2], strict=True):
        if isinstance(key, list) and all(isinstance(part, str) for part in key):
            key = f"({','.join(map(str, key))})"
        if not isinstance(key, str):
            fault = "a key must be a name. Put it in quotes."
        elif key in entries:
            fault = f"the key {quoted(key)} is given twice."
        elif key == "<<":
            fault = "merge keys (<<) are not read. Write the entries out."
        elif flow and value is None and ":" in key:
            fault = f"{quoted(key)} reads as one word. Put a space after the colon."
        elif flow and value is None and key.isdigit() and entries:
            fault = f"{quoted(key)} stands alone after a comma. Write decimals with a point."
        else:
            entries[key] = value
            continue
        raise FormatError(fault, f"{source}:{line}")
    return entries


def _compose(text: str, source: str) -> Tree:
    """Put the events together, and keep count of what aliases would make of the document if they were written out.

    `size` counts entries, `aliased` those that aliases repeat, and `deepest` the levels reached inside the open part.
    """
    parts: list[Tree] = []  # of the innermost open list or mapping
    lines: list[int] | None = None  # of those parts, in a mapping
    stack: list[tuple[_Event, list[Tree], list[int] | None, int, int]] = []
    anchors: dict[str, tuple[Tree, int, int]] = {}  # each with its size and its height
    size = aliased = deepest = 0
    for event in _events(text):
        kind = type(event)
        try:
            if kind is yaml.ScalarEvent:
                value, start, height = event.value, size, 0
                size += 1
                if not event.style:
                    if value in _NOTHING:
                        value = None
                    elif "(" in value and ")" not in value and stack and stack[-1][0].flow_style:
                        raise FormatError(
                            f"{quoted(value)} is cut off at a comma. Inside [ ] or {{ }}, put such a name in quotes, "
                            'as in "(1,1)".'
                        )
                opening = event
            elif kind is yaml.SequenceStartEvent or kind is yaml.MappingStartEvent:
                if len(stack) >= MAX_DEPTH:
                    raise LimitError(TOO_DEEP)
                stack.append((event, parts, lines, size, deepest))
                deepest = len(stack)
                parts, lines, size = [], [] if kind is yaml.MappingStartEvent else None, size + 1
                continue
            elif kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
                value = parts if lines is None else _mapping(parts, lines, stack[-1][0].flow_style, source)
                opening, parts, lines, start, outer = stack.pop()
                height, deepest = deepest - len(stack), max(deepest, outer)
            elif kind is yaml.AliasEvent:
                if event.anchor not in anchors:
                    raise FormatError(f"nothing before this is marked &{event.anchor}. Put text with a * in quotes.")
                value, repeated, height = anchors[event.anchor]
                if (deepest := max(deepest, len(stack) + height)) > MAX_DEPTH:
                    raise LimitError(TOO_DEEP)
                size, aliased = size + repeated, aliased + repeated
                if aliased > MAX_ALIASED:
                    raise LimitError(f"aliases repeat more than {MAX_ALIASED:,} entries, which is the limit.")
                opening = yaml.ScalarEvent(None, None, (True, True), "", event.start_mark)
            elif kind is yaml.DocumentStartEvent and parts and parts[0] is not None:
                raise FormatError("a second document starts here; a file holds one.")
            else:
                continue
            if opening.anchor:
                size_of_text = len(value) // 50 if isinstance(value, str) else 0
                anchors[opening.anchor] = value, size - start + size_of_text, height
            if opening.tag and not _TAGS.fullmatch(opening.tag):
                raise FormatError(f"the tag {quoted(opening.tag)} is not read. Put text that starts with ! in quotes.")
        except ExactMDPError as error:
            raise error.at(f"{source}:{event.start_mark.line + 1}") from None
        parts.append(value)
        if lines is not None:
            lines.append(opening.start_mark.line + 1)
    return parts[0] if len(parts) == 1 else None


def read_yaml(text: str, source: str) -> Tree:
    """Return the one document in `text`."""
    try:
        return _compose(text, source)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # the parser looks ahead, and has a limit of its own
            raise LimitError(TOO_DEEP).at(source) from None
        mark = error.problem_mark
        line = mark.line if mark else 0
        written = "".join(text.split("\n", line + 1)[line : line + 1])
        hint = " Indent with spaces, not tabs." if re.match(r" *\t", written) else ""
        if not hint and error.context and error.context_mark:
            hint = f" That was {error.context} from line {error.context_mark.line + 1}."
        if re.search(r"(^|[\s\[{,])[*%@`]", written):
            hint += " Put text that starts with *, % or @ in quotes."
        raise FormatError(f"this is not valid YAML: {error.problem}.{hint}", f"{source}:{line + 1}") from None
    except (yaml.YAMLError, UnicodeError):
        raise FormatError("this is not valid YAML: it holds control characters.", source) from None
