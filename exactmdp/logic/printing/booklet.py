"""All the proofs of a library or a file as a booklet, and one theorem as slides."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby
from pathlib import PurePath
from string import ascii_uppercase
from typing import NamedTuple

from exactmdp.document.blocks import Contents, Document, Heading, Link, Paragraph
from exactmdp.logic.checking.records import Counterexample, Fact, Proof, Proposition, Survey
from exactmdp.logic.printing.essentials import essentials
from exactmdp.logic.printing.numbers import closing_view, opening_view
from exactmdp.logic.printing.proofs import cited_in, commentary, steps_view
from exactmdp.logic.printing.views import (
    counterexample_body,
    definitions_view,
    idea_view,
    notation_in,
    proof_body,
    setting_view,
    statement_view,
    theorem_verdicts_view,
)

_TITLE = "Finite Markov decision processes: the theorems and their proofs"
_CHECKED = (
    "Every proof here is machine-checked. Steps that only the machine needs, such as substitutions, are left out."
)


class Chapter(NamedTuple):
    """The results of one proof file. An appendix has a letter for its `number`."""

    number: str
    title: str
    results: Sequence[Proof | Counterexample]

    def numbered(self) -> Iterator[tuple[str, Proof | Counterexample]]:
        return ((f"{self.number}.{k}", result) for k, result in enumerate(self.results, 1))


def survey_view(survey: Survey, proofs: bool = False) -> Document:
    """The verdicts in brief; or with `proofs`, the booklet."""
    return _booklet(survey) if proofs else theorem_verdicts_view(survey)


def _title_of(file: str) -> str:
    words = PurePath(file).stem.replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]


def _chapters(survey: Survey) -> list[Chapter]:
    """Make a chapter of each file. In the bundled library, one that has only lemmas is an appendix."""
    cited = {source for proof in survey.theorems for source in cited_in(proof)}
    # A lemma that only restates a theorem, so that citing the theorem gives it too, is for the machine.
    shown = (each for each in survey.results if not each.statement.extends or each.statement in cited)
    results = [essentials(each) if isinstance(each, Proof) else each for each in shown]
    chapters, appendices = list[Chapter](), list[Chapter]()
    numbers, letters = map(str, count(1)), iter(ascii_uppercase)
    for file, group in groupby(results, lambda each: each.statement.place.rpartition(":")[0]):
        in_file = list(group)
        if survey.source is None and all(each.statement.kind == "lemma" for each in in_file):
            appendices.append(Chapter(next(letters), f"{_title_of(file)}: lemmas", in_file))
        else:
            chapters.append(Chapter(next(numbers), _title_of(file), in_file))
    return chapters + appendices


def _anchor(number: str) -> str:
    return "result-" + number.replace(".", "-")


def _definitions_in(chapter: Chapter) -> list[Fact]:
    """The definitions that a chapter uses, in the order in which they were made."""
    used = {fact for each in chapter.results for fact in notation_in(each)}
    made = dict.fromkeys(fact for each in chapter.results for fact in each.statement.definitions)
    return [fact for fact in made if fact in used]


def _result(number: str, each: Proof | Counterexample, links: Mapping[Proposition, Link]) -> Document:
    statement = each.statement
    kind = statement.kind.title() if each else "Unproved claim"
    heading = Heading([f"{kind} {number} ({statement.name}). ", commentary(statement.title)], 3, _anchor(number))
    if isinstance(each, Proof):
        return [heading, *proof_body(each, links)]
    true_version = next((link for cited, link in links.items() if cited.name == each.against), None)
    return [heading, *counterexample_body(each, true_version)]


def _booklet(survey: Survey) -> Document:
    """The model's definitions come first, and any other at the start of the first chapter that uses it."""
    chapters = _chapters(survey)
    links = {
        each.statement: Link(f"{each.name} ({number})", _anchor(number))
        for chapter in chapters
        for number, each in chapter.numbered()
    }
    used = {fact for chapter in chapters for fact in _definitions_in(chapter)}
    made = dict.fromkeys(fact for each in survey.results for fact in each.statement.definitions)
    stated = [
        fact
        for fact in made
        if fact in used and (survey.source or fact.source == next(f.source for f in made if f.source))
    ]
    setting = max((each.statement.setting for each in survey.results), key=len)
    body: Document = [*setting_view(setting), *definitions_view(stated)]
    body = [Heading("Definitions", 2, "definitions"), *body] if body else []
    for chapter in chapters:
        body.append(Heading(f"{chapter.number}. {chapter.title}", 2, f"chapter-{chapter.number}"))
        new = [fact for fact in _definitions_in(chapter) if fact not in stated]
        stated += new
        body += definitions_view(new)
        body += [block for number, each in chapter.numbered() for block in _result(number, each, links)]
    title = _TITLE if survey.source is None else _title_of(survey.source)
    preface = _CHECKED if survey else "Some of these claims were not accepted. Each of those says so, and why."
    lemmas = {link.anchor for statement, link in links.items() if statement.kind == "lemma"}
    contents = Contents([block for block in body if isinstance(block, Heading) and block.anchor not in {"", *lemmas}])
    return [Heading(title), Paragraph(preface), Heading("Contents", 2), contents, *body]


def slides_view(proof: Proof) -> Document:
    """A proved theorem, with a heading for each slide or run of slides."""
    proof, statement, illustration = essentials(proof), proof.statement, proof.illustration
    return [
        Heading(commentary(statement.title or statement.name)),
        Heading("The setting", 2),
        *setting_view(statement.setting),
        Heading("Definitions", 2),
        *definitions_view(notation_in(proof)),
        Heading(f"The {statement.kind}", 2),
        *statement_view(statement, f"{statement.kind.title()}."),
        *idea_view(statement),
        Heading("The proof", 2),
        *(opening_view(illustration) if illustration else ()),
        *steps_view(proof),
        *(closing_view(illustration) if illustration else ()),
    ]
