"""A checked proof as a textbook would set it out: running text, displayed formulas and chains.

Every formula is printed from its term.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count, cycle

from exactmdp.document.blocks import (
    Block,
    Derivation,
    Document,
    Equations,
    Indented,
    Inline,
    Link,
    Paragraph,
    Strong,
    atoms,
    between,
)
from exactmdp.document.maths import Math, formula
from exactmdp.document.writers.terminal import WIDTH
from exactmdp.english import with_and
from exactmdp.logic.checking.records import Fact, Justified, Proof, Proposition, Step, all_steps
from exactmdp.logic.checking.steps import ALGEBRA
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Term
from exactmdp.logic.language.notation import Printer, operator_name, phrase
from exactmdp.logic.language.shapes import Ranging
from exactmdp.logic.language.typeset import letter
from exactmdp.logic.printing.numbers import case_line

_INLINE, _UNBROKEN = 56, 29  # the longest statement, and the longest formula in it, that run on in a sentence
_DEFINITION = "the definition of "
_ROOM = WIDTH - 5  # for a displayed line, less its indent and the marks that end it
_DEEPEST = 4  # proofs within proofs that are set in from the margin; LaTeX's lists nest little deeper
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_SYMBOL = re.compile(r"(?<![^ (])([b-zB-HJ-ZΦγεπρ]\*?′?)(?![^ ,.:;)])")
_INTRICATE = (t.ALL, t.IMPLIES, t.IFF, t.OR, t.AND, t.NOT)


def commentary(text: str) -> list[Inline]:
    """An author's words, with each letter that stands alone set as a symbol."""
    parts = _SYMBOL.split(text)
    return [letter(part) if place % 2 else part for place, part in enumerate(parts)]


def _text_length(content: Inline) -> int:
    return sum(len(atom if isinstance(atom, str) else atom.text) for atom in atoms(content))


def _capitalised(content: Inline) -> list[Inline]:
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
    if _text_length(body) > _ROOM - 8:
        heading, core, printer = Printer.of(claim).heading(claim)
        if heading and _text_length(rest := printer.formula(core)) < _ROOM - 8:
            return [[number, heading[:-1], str(heading[-1]).rstrip()], [_blank(7, r"\qquad\quad"), " ", rest, stop]]
        if not heading and (sides := printer.sides(core)) and _text_length(body) > _ROOM - 2:
            left, sign, right = sides
            return [[number, left], [_blank(7, r"\qquad\quad"), " ", formula(sign, " ", right), stop]]
    return [[number, body, stop]]


def _blank(width: int, latex: str) -> Math:
    return Math(" " * width, rf"\phantom{{{latex}}}")


class RunningText:
    """Sentences run on in one paragraph until a display ends it."""

    def __init__(self) -> None:
        self.blocks: Document = []
        self.sentences: list[Inline] = []
        self.depth = 0

    def say(self, *parts: Inline) -> None:
        self.sentences.append(parts)

    def end_paragraph(self) -> None:
        if self.sentences:
            self.blocks.append(Paragraph(between(" ", self.sentences)))
        self.sentences = []

    def display(self, lines: Iterable[Inline]) -> None:
        self.end_paragraph()
        self.blocks.append(Equations(list(lines)))

    @contextmanager
    def indented(self) -> Iterator[None]:
        """Set in from the margin whatever is written meanwhile."""
        self.end_paragraph()
        outer, self.blocks = self.blocks, []
        self.depth += 1
        yield
        self.end_paragraph()
        self.blocks = [*outer, Indented(self.blocks)] if self.depth <= _DEEPEST else outer + self.blocks
        self.depth -= 1

    def document(self) -> Document:
        self.end_paragraph()
        return self.blocks


def cited_in(proof: Proof, needless: bool = False) -> Iterator[Fact | Proposition | Step]:
    """Everything that a proof cites and needs, in order; or also what is `needless`."""
    links = (link for step in all_steps(proof.steps) for link in step.links)
    return (source for link in links for source in link.reasons + link.needless * needless)


def _range(each: Ranging) -> Math:
    return Printer(frozenset()).range(each)


class _Writer(RunningText):
    def __init__(self, proof: Proof, links: Mapping[Proposition, Link]) -> None:
        super().__init__()
        self.links = links
        self.illustration = proof.illustration
        self.tags, cited, numbers = hypothesis_tags(proof.statement), set(cited_in(proof)), count(1)
        self.inductions = {step.blocks[1][0] for step in all_steps(proof.steps) if step.kind == "induction"}
        for step in all_steps(proof.steps):
            if step in cited and step not in self.inductions:
                self.tags[step] = f"({next(numbers)})"
        self.lead = "We have"  # how a chain is brought in, unless it follows from the last step
        self.opening = ""  # a note that has begun the next sentence
        self.hence = cycle(["hence", "so", "thus", "therefore"])

    def reasons(self, link: Justified, follows: bool) -> list[Inline]:
        """Such as "by (1) and monotonicity, since a maximum is attained"."""
        by: list[Inline] = [tag for step, tag in self.tags.items() if step in link.reasons]
        since: list[Inline] = []
        defined: list[Inline] = []
        for source in link.reasons:
            if source in self.tags or (follows and source is ALGEBRA):
                continue
            if isinstance(source, Fact) and source.defines and not source.title:
                defined.append(operator_name(source.theorems[0].conclusion.args[0]))
                continue
            if isinstance(source, Proposition) and source in self.links:
                by += [] if self.links[source] in by else [self.links[source]]
                continue
            name = _name(source)
            group = since if name.startswith("since ") else defined if name.startswith(_DEFINITION) else by
            if (reason := commentary(name.removeprefix("since ").removeprefix(_DEFINITION))) not in group:
                group.append(reason)
        if defined:
            by.append([_DEFINITION if len(defined) == 1 else "the definitions of ", with_and(defined)])
        return between(", ", [[word, with_and(each)] for word, each in (("by ", by), ("since ", since)) if each])

    def begin(self, *parts: Inline) -> None:
        """Start a sentence, or go on with one that a note has started."""
        self.say([commentary(self.opening), " ", parts] if self.opening else _capitalised(parts))
        self.opening = ""

    def state(self, lead: Inline, step: Step, claim: Term) -> None:
        """Say a formula after the words `lead`, in the running text if it is short and has no number."""
        tag, body = self.tags.get(step, ""), phrase(claim)
        longest = max(len(atom.text) for atom in atoms(body) if isinstance(atom, Math))
        if not tag and _text_length(body) <= _INLINE and longest <= _UNBROKEN:
            self.begin(lead, " ", body, ".")
        else:
            self.begin(lead)
            self.display(displayed(tag, claim, "."))

    def because(self, step: Step) -> Inline:
        why = self.reasons(step.links[0], step.follows)
        if step.follows:
            return [next(self.hence), [", ", why, ","] if why else []]
        return [why or "clearly", ","]

    def block(self, steps: Sequence[Step]) -> None:
        for step in steps:
            getattr(self, f"_{step.kind}")(step, step.formula)
            self.lead = {"have": "also,", "claim": "now", "note": "we have"}.get(step.kind, "then")
            if self.illustration and step in self.illustration.steps:
                self.display([case_line(step, self.illustration.steps[step])])

    def _note(self, step: Step, _: None) -> None:
        if step.text.endswith(","):
            self.opening = step.text
        else:
            self.say(commentary(step.text))

    def _fix(self, step: Step, _: None) -> None:
        self.begin("fix ", with_and([_range(each) for each in step.ranges]), ".")

    def _suppose(self, step: Step, claim: Term) -> None:
        self.state("suppose, for a contradiction, that" if step.absurd else "suppose that", step, claim)

    def _let(self, step: Step, claim: Term) -> None:
        self.state("let", step, claim)

    def _choose(self, step: Step, claim: Term) -> None:
        self.state([self.because(step), " we can choose ", _range(step.ranges[0]), " with"], step, claim)

    def _have(self, step: Step, claim: Term) -> None:
        if len(step.links) > 1:
            self._chain(step)
        elif claim == t.FALSE:
            self.begin(self.because(step), " we have a contradiction.")
        else:
            self.state(self.because(step), step, claim)

    _qed = _have

    def _claim(self, step: Step, claim: Term) -> None:
        if self.blocks or len(self.sentences) > 1:
            self.end_paragraph()
        self.state("we claim that", step, claim)
        self.lead = "we have"
        with self.indented():
            self.block(step.blocks[0])
            self.say(f"This proves {self.tags.get(step, 'the claim')}.")

    def _induction(self, step: Step, _: Term) -> None:
        name, (supposed, *rest) = letter(step.ranges[0].name.name), step.blocks[1]
        self.begin("we use induction on ", name, ".")
        with self.indented():
            self.say(Strong("Base case."), " Take ", formula(name, " = 0"), ".")
            self.lead = "then"
            self.block(step.blocks[0])
            self.end_paragraph()
            self.say(Strong("Induction step."))
            assert supposed.formula is not None
            self.state("assume that", supposed, supposed.formula)
            self.lead = "then"
            self.block(rest)

    def _cases(self, step: Step, _: Term) -> None:
        why = self.reasons(step.links[0], follows=True)
        self.begin([why, ", "] if why else [], f"there are {len(step.blocks)} cases.")
        for number, block in enumerate(step.blocks, 1):
            with self.indented():
                self.say(Strong(f"Case {number}."))
                self.block(block)

    def _chain(self, step: Step) -> None:
        printer = Printer.of(*(link.formula for link in step.links))
        rows = []
        for link in step.links:
            heading, core, inner = printer.heading(link.formula)
            sides = inner.sides(core)
            assert sides is not None  # the checker builds each link as a comparison
            rows.append((*sides, self.reasons(link, step.follows)))
        lead = next(self.hence) if step.follows else self.lead
        if heading:
            start = "" if lead.lower() == "we have" else lead.rstrip(",") + ", "
            self.begin(start, heading[:-1], ":" if heading[-1] == ": " else " then")
        else:
            self.begin(lead)
        left = formula(_tag(self.tags[step]), Math(" ", r"\ "), rows[0][0]) if step in self.tags else rows[0][0]
        steps = [(formula(sign, " ", right), why) for _, sign, right, why in rows]
        self.end_paragraph()
        self.blocks.append(_ending_with(Derivation(left, steps), "."))


def _ending_with(chain: Derivation, *end: Inline) -> Derivation:
    *earlier, (step, why) = chain.rows
    return Derivation(chain.left, [*earlier, (step, [why, *end])])


def _name(source: Fact | Proposition | Step) -> str:
    if isinstance(source, Proposition):
        return source.cited_as or f"the {source.kind} “{source.name}”"
    return "the induction hypothesis" if isinstance(source, Step) else source.title or "the setting"


def steps_view(proof: Proof, links: Mapping[Proposition, Link] | None = None) -> Document:
    """The proof itself, with a model's numbers under each step if it has been worked through on one.

    A result that is among the `links` is cited by its link.
    """
    writer = _Writer(proof, links or {})
    writer.say(Strong("Proof."))
    writer.block(proof.steps)
    return _closed(writer.document())


def _closed(blocks: Sequence[Block]) -> Document:
    """Put the mark that ends a proof on its last line."""
    *earlier, last = blocks
    end = [" ", Math("∎", r"\quad\square")]
    match last:
        case Paragraph(content):
            return [*earlier, Paragraph([content, end])]
        case Equations(lines):
            return [*earlier, Equations([*lines[:-1], [lines[-1], end]])]
        case Derivation():
            return [*earlier, _ending_with(last, end)]
        case Indented(inner):
            return [*earlier, Indented(_closed(inner))]
    return [*blocks, Paragraph(end)]
