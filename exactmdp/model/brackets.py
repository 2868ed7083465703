"""Cutting text into parts without cutting a label such as ``(1,3)`` or ``"a, b"`` in two."""

import re
from collections.abc import Iterator

_ENCLOSING = r'(?P<open>[([{])|(?P<close>[])}])|(?P<quoted>(?<!\w)"[^"\n]*")'


def outside(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern`, in any letter case, that no brackets or double quotes enclose.

    Each kind of bracket closes any other, as in the interval [0, 1).
    """
    depth = 0
    for match in re.finditer(f"{_ENCLOSING}|{pattern}", text, re.IGNORECASE):
        if match["open"]:
            depth += 1
        elif match["close"]:
            depth = max(depth - 1, 0)
        elif not depth and not match["quoted"]:
            yield match


def split(pattern: str, text: str, keep: bool = False) -> list[str]:
    """Split outside brackets and double quotes. With `keep`, the separators stand between the parts.

    >>> split(",", "(1,3), up")
    ['(1,3)', 'up']
    """
    parts, begin = [], 0
    for match in outside(pattern, text):
        parts.append(text[begin : match.start()].strip())
        if keep:
            parts.append(match[0])
        begin = match.end()
    return [*parts, text[begin:].strip()]


def split_labels(text: str, separator: str = ",") -> list[str]:
    """Return the labels in a list, without their quotes.

    >>> split_labels('(1,1), up,"a,b"')
    ['(1,1)', 'up', 'a,b']
    """
    return [unquoted(part) for part in split(separator, text) if part]


def left_open(text: str) -> int:
    """Return how many more brackets the text opens than it closes."""
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def closing(text: str, start: int) -> int | None:
    """Return the position after the bracket that closes the one at `start`."""
    depth = 0
    for match in re.compile(r"[][(){}]").finditer(text, start):
        depth += 1 if match[0] in "([{" else -1
        if not depth:
            return match.end()
    return None


def unwrapped(text: str, brackets: str = "([{") -> str:
    """Take off one pair of brackets that encloses all the text."""
    return text[1:-1].strip() if text and text[0] in brackets and closing(text, 0) == len(text) else text


def unquoted(text: str) -> str:
    """Take off one pair of double quotes that encloses all the text."""
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else text
