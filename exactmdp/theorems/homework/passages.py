"""Cutting a proof file into its statements, so that a mistake in one of them does not cost the others."""

import re
from typing import NamedTuple

from exactmdp.logic.language.syntax import PROSE

_START = re.compile(
    rf"{PROSE}|^[ \t]*(?P<keyword>theorem|lemma|counterexample|define|constant|points|allow|forbid)(?=[\s\[])",
    re.MULTILINE,
)
_SOLUTION = re.compile(rf"{PROSE}|(?<![\w\[-])(?P<keyword>idea|example|proof|discount)(?![\w\]-])")


class Passage(NamedTuple):
    """One statement of a file, with its proof. It begins on this `line`, with the `keyword`."""

    keyword: str
    text: str
    line: int

    @property
    def in_place(self) -> str:
        """The text on the lines that it has in its file, so that messages give the right place."""
        return "\n" * (self.line - 1) + self.text

    @property
    def is_result(self) -> bool:
        return self.keyword in ("theorem", "lemma", "counterexample")

    @property
    def name(self) -> str:
        """The name of a result."""
        found = re.match(r"\s*\w+\s+([\w-]+)", self.text)
        return found[1] if found and self.is_result else ""

    @property
    def uncommented(self) -> str:
        text = re.sub(PROSE, lambda prose: "" if prose[0].startswith("#") else prose[0], self.text)
        return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())

    @property
    def question(self) -> str:
        """What a result states, without its idea, its examples and its proof."""
        text = self.uncommented
        title_ends = next((found.end() for found in re.finditer(PROSE, text)), 0)
        ends = (found.start() for found in _SOLUTION.finditer(text, title_ends) if found["keyword"])
        return text[: next(ends, len(text))].rstrip()

    @property
    def is_open(self) -> bool:
        """Whether nothing is written where a result's proof should be."""
        return self.uncommented[len(self.question) :].split() in ([], ["proof"], ["proof", "qed"])


def split_passages(text: str) -> list[Passage]:
    """Cut a file before each line that begins a statement. What stands before the first one has no keyword.

    >>> [(x.keyword, x.name, x.line) for x in split_passages('# Week 3\\npoints 2\\nlemma a "A" show 0 < 1')]
    [('', '', 1), ('points', '', 2), ('lemma', 'a', 3)]
    """
    starts = [(0, ""), *((found.start(), found["keyword"]) for found in _START.finditer(text) if found["keyword"])]
    found, line = [], 1
    for (start, keyword), (end, _) in zip(starts, [*starts[1:], (len(text), "")], strict=True):
        found.append(Passage(keyword, text[start:end], line))
        line += text.count("\n", start, end)
    return found
