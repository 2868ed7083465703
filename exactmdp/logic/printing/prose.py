"""The pieces that printed proofs are made of: displayed formulas, chains and running prose."""

import re
from collections.abc import Iterable, Iterator, Sequence

from exactmdp.document.blocks import Document, Equations, Inline, Paragraph, atoms, between
from exactmdp.document.maths import Math, formula
from exactmdp.document.writers.terminal import WIDTH
from exactmdp.logic.checking.records import Proposition, Step
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Term
from exactmdp.logic.language import notation, typeset
from exactmdp.logic.language.notation import phrase

_ROOM = WIDTH - 5  # for a displayed line, less its indent and the marks that end it
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_SYMBOL = re.compile(r"(?<![^ (])([b-zB-HJ-ZΦγεπρ]\*?′?)(?![^ ,.:;)])")
_INTRICATE = (t.ALL, t.IMPLIES, t.IFF, t.OR, t.AND, t.NOT)


def commentary(text: str) -> list[Inline]:
    """An author's words, with each letter that stands alone set as a symbol."""
    parts = _SYMBOL.split(text)
    return [typeset.letter(part) if place % 2 else part for place, part in enumerate(parts)]


def text_length(content: Inline) -> int:
    return sum(len(atom if isinstance(atom, str) else atom.text) for atom in atoms(content))


def capitalised(content: Inline) -> list[Inline]:
    first, *rest = (atom for atom in atoms(content) if atom != "")
    return [first[0].upper() + first[1:] if isinstance(first, str) else first, *rest]


def hypothesis_tags(statement: Proposition) -> dict[Step, str]:
    """Number the hypotheses that get a line of their own: the labelled ones, and those too intricate for a sentence."""
    apart = [step for step in statement.hypotheses if step.label or (step.formula and step.formula.head in _INTRICATE)]
    return {step: f"({_NUMERALS[i] if i < len(_NUMERALS) else f'h{i + 1}'})" for i, step in enumerate(apart)}


def _tag(tag: str) -> Math:
    return Math(f"{tag:<5}", rf"\text{{{tag}}}\quad{{}}")


def displayed(tag: str, claim: Term, stop: str) -> list[Inline]:
    """The lines that show a formula after its number. A long comparison is broken at its sign."""
    # A space always parts a formula from what follows: Markdown needs it after a dollar sign.
    body, number = phrase(claim), [_tag(tag), " "] if tag else []
    if text_length(body) > _ROOM - 8:
        printer = notation.Printer.of(claim)
        heading, core, printer = printer.heading(claim)
        if heading and text_length(printer.formula(core)) < _ROOM - 8:
            rest = printer.formula(core)
            return [
                [number, heading[:-1], str(heading[-1]).rstrip()],
                [_blank(7, r"\qquad\quad"), " ", rest, stop],
            ]
        if not heading and (sides := printer.sides(core)):
            left, sign, right = sides
            return list(aligned(tag, [(left, sign, right, [])], stop))
    return [[number, body, stop]]


def _blank(width: int, latex: str) -> Math:
    return Math(" " * width, rf"\phantom{{{latex}}}")


def aligned(tag: str, rows: Sequence[tuple[Math, Math, Math, Inline]], stop: str) -> Iterator[Inline]:
    """Set a chain with its signs under one another, and each reason beside its line or, if too long, below it."""
    left = formula(_tag(tag), Math(" ", r"\ "), rows[0][0]) if tag else rows[0][0]
    margin = _blank(len(left.text), left.source)
    if len(left.text) > 14 and len(left.text) + max(len(row[2].text) + text_length(row[3]) for row in rows) > _ROOM - 8:
        yield [left]
        left = margin = _blank(7, r"\qquad\quad") if tag else _blank(2, r"\quad")
    column = len(left.text) + max(len(right.text) for _, _, right, _ in rows) + 5
    for number, (_, sign, right, why) in enumerate(rows):
        line = formula(margin if number else left, " ", sign, " ", right)
        end, text = (
            stop if number == len(rows) - 1 else "",
            f"{line.text}  ".ljust(column if column + text_length(why) <= _ROOM else 0),
        )
        if not why:
            yield [line, end]
        elif len(text) + text_length(why) <= _ROOM:
            yield [Math(text, line.source + r"\qquad{}"), " ", why, end]
        else:
            yield [line]
            yield [Math(" " * (len(margin.text) + 4), margin.source + r"\qquad\quad{}"), " ", why, end]


class RunningText:
    """Sentences run on in one paragraph until a display ends it."""

    def __init__(self) -> None:
        self.blocks: Document = []
        self.sentences: list[Inline] = []

    def say(self, *parts: Inline) -> None:
        self.sentences.append(parts)

    def end_paragraph(self) -> None:
        if self.sentences:
            self.blocks.append(Paragraph(between(" ", self.sentences)))
        self.sentences = []

    def display(self, lines: Iterable[Inline]) -> None:
        self.end_paragraph()
        self.blocks.append(Equations(list(lines)))

    def document(self) -> Document:
        self.end_paragraph()
        return self.blocks
