"""Breaking a long formula over lines, so that no part of it is lost past the edge of a column or a page.

These functions take and give the `source` of a `Math`.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from exactmdp.document.maths import LABEL, name

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+|.", re.DOTALL)
_OPENING, _CLOSING = ("{", r"\left", r"\begin"), ("}", r"\right", r"\end")
_SHORT_PART = 20  # digits; a fraction of two such numbers is never too wide
_MAY_BE_WIDE = re.compile(rf"\\frac(?!(?:\{{\d{{1,{_SHORT_PART}}}\}}){{2}})")
_CASES = re.compile(r"\\begin\{cases\}(.*?)\\end\{cases\}")
_SPACED = r"[-+=<>] |\\(?:approx|le|ge|ne) "
_NEW_TERM = re.compile(rf"(?<= )(?:{_SPACED})|/")
_NEW_FACTOR = re.compile(r"\\cdot |(?<=\))\(|(?<=20\})\\UserText")  # the last is a word after a space, whose code is 20
_END_OF_TERM = re.compile(r"\s*(?:$|[-+=<>,;)\]]|\\(?:approx|le|ge|ne|UserText)\b)")
_DIGITS_TOGETHER = 10


def length(source: str) -> int:
    """Estimate how many characters wide a formula is."""
    source = LABEL.sub(lambda label: "x" * (len(label[1]) // 2), source)
    return len(re.sub(r"[{}^_]", "", re.sub(r"\\[A-Za-z]+ ?", "x", source)))


def _outermost(source: str) -> Iterator[re.Match[str]]:
    """Yield the tokens that lie in no group, and those that open and close an outermost group."""
    depth = 0
    for token in _TOKEN.finditer(source):
        depth -= token[0] in _CLOSING
        if depth == 0:
            yield token
        depth += token[0] in _OPENING


def _bracketed(source: str) -> str:
    return source if source.isdigit() else f"({source})"


def unstacked(source: str, longest: int) -> str:
    r"""Write on one line each fraction and list of cases that is wider than `longest`, since a stack cannot break.

    >>> print(unstacked(r"\frac{1}{2} - \frac{1 + x}{3}", 4))
    \frac{1}{2} - (1 + x)/3
    """

    def cases(match: re.Match[str]) -> str:
        rows = match[1].split(r" \\ ")
        if max(map(length, rows)) <= longest:
            return match[0]
        return f";{name(' ').source} ".join(row.replace("&", name(" ").source).strip() for row in rows)

    source = _CASES.sub(cases, source)
    if not _MAY_BE_WIDE.search(source) and longest >= _SHORT_PART:
        return source
    tokens = list(_outermost(source))
    for place in reversed(range(len(tokens))):
        if [token[0] for token in tokens[place : place + 5]] != [r"\frac", "{", "}", "{", "}"]:
            continue
        command, open_above, close_above, open_below, close_below = tokens[place : place + 5]
        above, below = source[open_above.end() : close_above.start()], source[open_below.end() : close_below.start()]
        if max(length(above), length(below)) > longest:
            line = f"{_bracketed(unstacked(above, longest))}/{_bracketed(unstacked(below, longest))}"
            before, after = source[: command.start()], source[close_below.end() :]
            # A factor beside the fraction must not seem to join its numerator or its denominator.
            alone = _END_OF_TERM.match(after) and not re.search(r"[\d/]\s*$", before)
            source = before + (line if alone else f"({line})") + after
    return source


def _in_words(source: str, longest: int) -> str:
    """Make a label of each word of the labels that are longer than `longest`."""

    def words(label: re.Match[str]) -> str:
        text = bytes.fromhex(label[1]).decode()
        return label[0] if len(text) <= longest else "".join(name(word).source for word in re.split("(?<= )", text))

    return LABEL.sub(words, source)


def pieces(source: str, longest: int) -> list[str]:
    """Split a formula where a line may break. A sign starts its piece, which shows that the formula goes on.

    >>> pieces("(1 + x)/(2 - x)", 4)
    ['(1 ', '{}+ x)', '/(2 ', '{}- x)']
    """
    source = _in_words(unstacked(source, longest), longest)
    cuts, reluctant, brackets = {0}, set(), 0
    for token in _outermost(source):
        after_comma = source.endswith(", ", 0, token.start()) and token[0] not in _CLOSING
        if _NEW_TERM.match(source, token.start()) or (after_comma and brackets <= 0):
            cuts.add(token.start())
        elif after_comma or _NEW_FACTOR.match(source, token.start()):
            reluctant.add(token.start())
        elif token[0].isdigit() and len(token[0]) > longest:
            cuts.update(range(token.start() + _DIGITS_TOGETHER, token.end(), _DIGITS_TOGETHER))
        brackets += (token[0] == "(") - (token[0] == ")")
    # A product, and the arguments of Q(s, a), stay together unless they are too long for that.
    for start, stop in pairwise(sorted({*cuts, len(source)})):
        if length(source[start:stop]) > longest:
            cuts.update(reluctant.intersection(range(start, stop)))
    starts = sorted(cuts)
    parts = [source[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    # After an empty group, an operation or a relation keeps the space before it.
    return [parts[0], *("{}" + part if re.match(_SPACED, part) else part for part in parts[1:])]
