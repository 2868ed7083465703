"""Marking the answers in one row of a sheet. Each distinct answer is judged once."""

import re
from collections.abc import Callable, Mapping, Sequence
from operator import is_
from typing import NamedTuple

from exactmdp.claims.diagnosis.diagnose import Exhibit, diagnose, exhibit
from exactmdp.claims.grading.marks import Mark
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.grading.typed import TwoMeaningsError, has_two_meanings, with_divisor_in_brackets
from exactmdp.claims.judging.at_numbers import worst
from exactmdp.claims.judging.judge import judge, judge_together
from exactmdp.claims.judging.precision import BY_DIGITS, FOR_MARKS, Standard, is_noise
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.statements import ActionClaim, Claim, Comparison, Side
from exactmdp.claims.verdicts import Diagnosis, Finding
from exactmdp.document.writers.terminal import plain
from exactmdp.english import sentences, shortened
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.sheets import Sheet
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.runs import Run, values_run

_BLANKS = ("", "-", "–", "—", "?")


class Judged(NamedTuple):
    """The mark on one answer, with what the student's other answers may need of it."""

    mark: Mark
    claims: Sequence[Claim] = ()
    exhibits: tuple[Exhibit, ...] = ()
    choices: tuple[Claim, ...] = ()  # right claims of actions, which may matter to the student's other answers
    rests_on_tie: bool = False


def as_sentence(error: ExactMDPError) -> str:
    message = error.message
    return message[0].upper() + message[1:] if message[:2].isascii() and message[:2].islower() else message


class Marker:
    """Marks the rows of a sheet against one model. `standards` says for each column how close a figure must be."""

    def __init__(
        self,
        sheet: Sheet,
        questions: Mapping[int, Question],
        standards: Mapping[int, Standard],
        root: Oracle,
        diagnoses: bool = True,
    ) -> None:
        self._sheet, self._questions, self._standards = sheet, questions, standards
        self._root, self._diagnoses = root, diagnoses
        self._numeric = tuple(column for column, question in questions.items() if question.is_numeric)
        self._judged: dict[tuple[int, str, bool], Judged] = {}
        self._tables: dict[tuple[int, ...], tuple[Diagnosis, ...]] = {}

    def _judge(self, row: int, column: int) -> Judged:
        question, written = self._questions[column], self._sheet.cell(row, column)
        if written in _BLANKS:
            return Judged(Mark(written, "blank"))
        try:
            answer = self._sheet.number(row, column, self._numeric) if question.is_numeric else written
            claims = question.claims(answer)
            expected = question.truth(answer) if question.is_true_or_false else None
        except ExactMDPError as error:
            is_unclear = isinstance(error, TwoMeaningsError) or (question.is_numeric and has_two_meanings(written))
            return Judged(Mark(written, "review" if is_unclear else "unreadable", as_sentence(error)))
        standard = self._standards[column]
        try:
            findings = [judge(claim, self._root, standard) for claim in claims]
        except ExactMDPError as error:
            return Judged(Mark(written, "review", as_sentence(error)))
        found = findings[0] if len(findings) == 1 else worst(findings)
        if expected is not None:
            holds = found.status != "wrong"
            reason = sentences(f"The claim is {'true' if holds else 'false'}.", plain(found.reason))
            if holds == expected:
                return Judged(Mark(written, "exact"))
            return Judged(Mark(written, "wrong", reason), rests_on_tie=found.rests_on_tie)
        if found.status != "wrong":
            doubt = self._leans_on_margin(claims, standard) or self._coarse(claims, findings, standard)
        else:
            doubt = _doubt(found, written, answer) or _noise(claims, findings) or self._rough_working(claims, standard)
            doubt = doubt or self._padded(claims, row, column) or self._lacks_brackets(answer, column)
        if doubt:
            return Judged(Mark(written, "review", sentences(plain(found.reason), doubt)), claims)
        pairs = list(zip(claims, findings, strict=True))
        exhibits = (exhibit(claim, finding, self._root) for claim, finding in pairs if self._diagnoses)
        choices = (claim for claim in claims if found.status != "wrong" and isinstance(claim.statement, ActionClaim))
        mark = Mark(written, found.status, plain(found.reason))
        return Judged(mark, claims, tuple(filter(None, exhibits)), tuple(choices), found.rests_on_tie)

    def _lacks_brackets(self, answer: str, column: int) -> str:
        """Say so if an answer such as 2/1-γ is right once all that follows its slash is the divisor."""
        question, standard = self._questions[column], self._standards[column]
        if not question.is_numeric or not (other := with_divisor_in_brackets(answer)):
            return ""
        try:
            is_right = all(judge(claim, self._root, standard).status != "wrong" for claim in question.claims(other))
        except ExactMDPError:
            return ""
        return f"It is right if it means {shortened(other)}." if is_right else ""

    def _right_with(
        self, claims: Sequence[Claim], standard: Standard, change: Callable[[list[Figure]], list[Figure]]
    ) -> bool | None:
        """Tell whether an answer is right once the figures of each of its claims are changed; None if none changes."""
        changed = []
        for claim in claims:
            if isinstance(claim.statement, Comparison):
                links = claim.statement.links
                figures = [link.right.figure for link in links]
                if (others := change(figures)) != figures:
                    links = tuple(links[0]._replace(right=Side(figure)) for figure in others)
                    claim = claim._replace(statement=Comparison(links))
            changed.append(claim)
        if all(map(is_, claims, changed)):
            return None
        try:
            return all(judge(claim, self._root, standard).status != "wrong" for claim in changed)
        except ExactMDPError:
            return False

    def _rough_working(self, claims: Sequence[Claim], standard: Standard) -> str:
        """Say so if an answer such as 0.9·0.33 = 0.3 is wrong only on the way to its result."""
        is_right = self._right_with(claims, standard, lambda figures: figures[-1:])
        return "The result is right, but not all that comes before it." if is_right else ""

    def _leans_on_margin(self, claims: Sequence[Claim], standard: Standard) -> str:
        """Say so if an answer such as 0 ± 100 is right only by the margin that the student chose."""
        is_right = self._right_with(
            claims, standard, lambda figures: [figure._replace(margin=None) for figure in figures]
        )
        return "It is right only within its own margin." if is_right is False else ""

    def _coarse(self, claims: Sequence[Claim], findings: Sequence[Finding], standard: Standard) -> str:
        """Say so if an answer such as 1. for 0.71 is right, but too vague to show that the student knew the value."""
        if standard != BY_DIGITS:
            return ""
        for claim, finding in zip(claims, findings, strict=True):
            if finding.status == "rounded":
                steps = [claim]
                if isinstance(claim.statement, Comparison):  # in 35/9 ≈ 4, one precise figure is enough
                    steps = [claim._replace(statement=Comparison((link,))) for link in claim.statement.links]
                if all(judge(step, self._root, FOR_MARKS).status == "wrong" for step in steps):
                    return "It is a right rounding, but has fewer than 2 significant digits."
        return ""

    def _padded(self, claims: Sequence[Claim], row: int, column: int) -> str:
        """Say so if a workbook's number is wrong only by the zeros that its cell's format adds."""
        sheet = self._sheet
        typed = re.sub(r"0+(%?)$", r"\1", sheet.cell(row, column))
        if (sheet.lines[row], column) not in sheet.numeric or typed == sheet.cell(row, column):
            return ""
        is_right = self._right_with(claims, self._standards[column], lambda figures: [read_figure(typed)])
        return "Its last zeros come from the cell's format, and without them it is right." if is_right else ""

    def cell(self, row: int, column: int) -> Judged:
        sheet = self._sheet
        key = column, sheet.cell(row, column), (sheet.lines[row], column) in sheet.numeric
        if (judged := self._judged.get(key)) is None:
            judged = self._judged[key] = self._judge(row, column)
        return judged

    def _diagnose(self, cells: Sequence[Judged]) -> tuple[Diagnosis, ...]:
        tables: dict[tuple[Oracle, Run], list[Exhibit]] = {}
        for cell in cells:
            for shown in cell.exhibits:
                tables.setdefault(shown.table, []).append(shown)
        found: tuple[Diagnosis, ...] = ()
        for table in tables.values():
            if (key := tuple(map(id, table))) not in self._tables:
                self._tables[key] = tuple(diagnose(table).values())[:1]
            found += self._tables[key]
        return found

    def _breaks_ties_otherwise(self, claim: Claim) -> bool:
        """Tell whether a right step of policy iteration is not the one that later questions go on from."""
        step, oracle = claim.statement, self._root.at(claim.settings)
        if not isinstance(step, ActionClaim):
            return False
        run = step.entry.run
        if not run.policy or run != values_run(run.policy) or oracle.free([run]):
            return False
        best, before = oracle.best(step.entry), oracle.result(run).policy[step.state]
        return step.actions != (before if before in best else best[0],)

    def mark(self, row: int) -> tuple[list[Mark], tuple[Diagnosis, ...]]:
        cells = [self.cell(row, column) for column in self._questions]
        marks = [cell.mark for cell in cells]
        if owners := [(number, claim) for number, cell in enumerate(cells) for claim in cell.choices]:
            for numbers, finding in judge_together([claim for _, claim in owners], self._root):
                for number in (owners[n][0] for n in numbers):
                    marks[number] = marks[number]._replace(status="review", reason=plain(finding.reason))
            doubtful = [number for number, cell in enumerate(cells) if cell.rests_on_tie]
            if doubtful and any(self._breaks_ties_otherwise(claim) for _, claim in owners):
                for number in doubtful:
                    marks[number] = marks[number]._replace(status="review")
        return marks, self._diagnose(cells) if any(mark.status == "wrong" for mark in marks) else ()


def _doubt(found: Finding, written: str, read: str) -> str:
    """Say why a wrong answer may be the spreadsheet's doing."""
    if found.near:
        return "A spreadsheet drops the zeros after the point, so they may have been written."
    if re.fullmatch(r"[-+−]?[0-9]{1,3},[0-9]{3}", written) and "." not in read:
        return f"It was read as {read}, but its comma may be a decimal mark."
    return ""


def _noise(claims: Sequence[Claim], findings: Sequence[Finding]) -> str:
    """Say so if an answer is wrong only as the result of a cell's formula, or of a program, would be."""
    faults = [
        (claim.entry, found.exact) for claim, found in zip(claims, findings, strict=True) if found.status == "wrong"
    ]
    is_noisy = all(entry and entry[1].unit and is_noise(entry[1].value, exact, 1) for entry, exact in faults)
    return "It is wrong only in its last digits, as a result in floating point may be." if is_noisy else ""
