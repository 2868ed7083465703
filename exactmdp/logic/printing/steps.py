"""The steps of a checked proof, as a textbook would set them out. Every formula is printed from its term."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle

from exactmdp.document.blocks import Document, Equations, Inline, Strong, atoms, between
from exactmdp.document.maths import Math, formula
from exactmdp.english import with_and
from exactmdp.logic.checking.records import Fact, Justified, Proof, Proposition, Step, all_steps
from exactmdp.logic.checking.steps import ALGEBRA
from exactmdp.logic.kernel.terms import Term
from exactmdp.logic.language.notation import Printer, operator_name, phrase
from exactmdp.logic.language.shapes import Ranging
from exactmdp.logic.language.typeset import letter
from exactmdp.logic.printing.numbers import case_line
from exactmdp.logic.printing.prose import (
    RunningText,
    aligned,
    capitalised,
    commentary,
    displayed,
    hypothesis_tags,
    text_length,
)

_INLINE, _UNBROKEN = 56, 29  # the longest statement, and the longest formula in it, that run on in a sentence
_DEFINITION = "the definition of "


def cited_in(proof: Proof) -> Iterator[Fact | Proposition | Step]:
    """Everything that a proof cites, in order."""
    return (source for step in all_steps(proof.steps) for link in step.links for source in link.reasons)


def _range(each: Ranging) -> Math:
    return Printer(frozenset()).range(each)


class _Writer(RunningText):
    def __init__(self, proof: Proof) -> None:
        super().__init__()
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
                defined.append(operator_name(source.formula.args[0]))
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
        self.say([commentary(self.opening), " ", parts] if self.opening else capitalised(parts))
        self.opening = ""

    def state(self, lead: Inline, step: Step, claim: Term) -> None:
        """Say a formula after the words `lead`, in the running text if it is short and has no number."""
        tag, body = self.tags.get(step, ""), phrase(claim)
        longest = max(len(atom.text) for atom in atoms(body) if isinstance(atom, Math))
        if not tag and text_length(body) <= _INLINE and longest <= _UNBROKEN:
            self.begin(lead, " ", body, ".")
        else:
            self.begin(lead)
            self.display(displayed(tag, claim, "."))

    def because(self, step: Step) -> Inline:
        why = self.reasons(step.links[0], step.follows)
        if step.follows:
            return [next(self.hence), [", ", why, ","] if why else []]
        return [why or "trivially", ","]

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
        self.state("suppose that", step, claim)

    def _let(self, step: Step, claim: Term) -> None:
        self.state("let", step, claim)

    def _choose(self, step: Step, claim: Term) -> None:
        self.state([self.because(step), " we can choose ", _range(step.ranges[0]), " with"], step, claim)

    def _have(self, step: Step, claim: Term) -> None:
        if len(step.links) > 1:
            self._chain(step)
        else:
            self.state(self.because(step), step, claim)

    _qed = _have

    def _claim(self, step: Step, claim: Term) -> None:
        if self.blocks or len(self.sentences) > 1:
            self.end_paragraph()
        self.state("we claim that", step, claim)
        self.lead = "we have"
        self.block(step.blocks[0])
        self.say(f"This proves {self.tags.get(step, 'the claim')}.")
        self.end_paragraph()

    def _induction(self, step: Step, _: Term) -> None:
        name, (supposed, *rest) = letter(step.ranges[0].name.name), step.blocks[1]
        self.begin("we use induction on ", name, ".")
        self.end_paragraph()
        self.say(Strong("Base case."), " Take ", formula(name, " = 0"), ".")
        self.lead = "then"
        self.block(step.blocks[0])
        self.end_paragraph()
        self.say(Strong("Induction step."))
        assert supposed.formula is not None
        self.state("assume that", supposed, supposed.formula)
        self.lead = "then"
        self.block(rest)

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
        self.display(aligned(self.tags.get(step, ""), rows, "."))


def _name(source: Fact | Proposition | Step) -> str:
    if isinstance(source, Proposition):
        return source.cited_as or f"the {source.kind} “{source.name}”"
    return "the induction hypothesis" if isinstance(source, Step) else source.title or "the setting"


def steps_view(proof: Proof) -> Document:
    """The proof itself, with a model's numbers under each step if it has been worked through on one."""
    writer = _Writer(proof)
    writer.say(Strong("Proof."))
    writer.block(proof.steps)
    end = Math("∎", r"\quad\square")
    if writer.sentences or not isinstance(last := writer.blocks[-1], Equations):
        writer.say(end)
    else:
        writer.blocks[-1] = Equations([*last.lines[:-1], [last.lines[-1], " ", end]])
    return writer.document()
