"""Marking a sheet with a row for each student and a question for each column. Each distinct answer is judged once."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from operator import is_
from statistics import median_low
from typing import NamedTuple

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.claims.check import as_model, new_reader
from exactmdp.claims.diagnosis.diagnose import Exhibit, diagnose, exhibit
from exactmdp.claims.grading.marks import RIGHT, SHIFTED, Grading, Mark, Student
from exactmdp.claims.grading.questions import Question, is_question
from exactmdp.claims.grading.roster import Roster
from exactmdp.claims.grading.sheet_settings import (
    SheetSettings,
    defines_policy,
    is_setting,
    is_setting_row,
    values_in_force,
)
from exactmdp.claims.judging.at_numbers import worst
from exactmdp.claims.judging.judge import judge, judge_together
from exactmdp.claims.judging.precision import BY_DIGITS, FOR_MARKS, Standard, is_noise
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.lines import rejoined
from exactmdp.claims.reading.notation import read_sentence
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import ActionClaim, Claim, Comparison, Side, runs
from exactmdp.claims.verdicts import Diagnosis, Finding
from exactmdp.document.writers.terminal import plain
from exactmdp.english import sentences
from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheet_files import read_sheet
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import FilePath
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.mdp import MDP
from exactmdp.progress import announce
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.runs import Run, values_run

_HEADER_ROWS = 30  # the header is among these
_BLANKS = ("", "-", "–", "—", "?")


class _Judged(NamedTuple):
    mark: Mark
    exhibits: tuple[Exhibit, ...] = ()
    choices: tuple[Claim, ...] = ()  # right claims of actions, which may matter to the student's other answers
    rests_on_tie: bool = False


def _sentence(error: ExactMDPError) -> str:
    message = error.message
    return message[0].upper() + message[1:] if message[:2].isascii() and message[:2].islower() else message


class _Marker:
    """Marks the rows of one sheet."""

    def __init__(self, sheet: Sheet, questions: dict[int, Question], root: Oracle, standard: Standard, diagnoses: bool):
        self._sheet, self._questions, self._root = sheet, questions, root
        self._standard, self._diagnoses = standard, diagnoses
        self._numeric = tuple(column for column, question in questions.items() if question.is_numeric)
        self._judged: dict[tuple[int, str, bool], _Judged] = {}
        self._tables: dict[tuple[int, ...], tuple[Diagnosis, ...]] = {}

    def _judge(self, row: int, column: int) -> _Judged:
        question, written = self._questions[column], self._sheet.cell(row, column)
        if written in _BLANKS:
            return _Judged(Mark(written, "blank"))
        try:
            answer = self._sheet.number(row, column, self._numeric) if question.is_numeric else written
            claims = question.claims(answer)
            expected = question.truth(answer) if question.is_true_or_false else None
        except ExactMDPError as error:
            return _Judged(Mark(written, "unreadable", _sentence(error)))
        try:
            findings = [judge(claim, self._root, self._standard) for claim in claims]
        except ExactMDPError as error:
            return _Judged(Mark(written, "review", _sentence(error)))
        found = findings[0] if len(findings) == 1 else worst(findings)
        if expected is not None:
            holds = found.status != "wrong"
            reason = sentences(f"The claim is {'true' if holds else 'false'}.", plain(found.reason))
            if holds == expected:
                return _Judged(Mark(written, "exact"))
            return _Judged(Mark(written, "wrong", reason), rests_on_tie=found.rests_on_tie)
        if found.status != "wrong":
            doubt = self._leans_on_margin(claims) or self._coarse(claims, findings)
        else:
            doubt = _doubt(found, written, answer) or _noise(claims, findings) or self._rough_working(claims)
            doubt = doubt or self._padded(claims, row, column)
        if doubt:
            return _Judged(Mark(written, "review", sentences(plain(found.reason), doubt)))
        pairs = list(zip(claims, findings, strict=True))
        exhibits = (exhibit(claim, finding, self._root) for claim, finding in pairs if self._diagnoses)
        choices = (claim for claim in claims if found.status != "wrong" and isinstance(claim.statement, ActionClaim))
        mark = Mark(written, found.status, plain(found.reason))
        return _Judged(mark, tuple(filter(None, exhibits)), tuple(choices), found.rests_on_tie)

    def _right_with(self, claims: Sequence[Claim], change: Callable[[list[Figure]], list[Figure]]) -> bool | None:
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
            return all(judge(claim, self._root, self._standard).status != "wrong" for claim in changed)
        except ExactMDPError:
            return False

    def _rough_working(self, claims: Sequence[Claim]) -> str:
        """Say so if an answer such as 0.9·0.33 = 0.3 is wrong only on the way to its result."""
        is_right = self._right_with(claims, lambda figures: figures[-1:])
        return "The result is right, but not all that comes before it." if is_right else ""

    def _leans_on_margin(self, claims: Sequence[Claim]) -> str:
        """Say so if an answer such as 0 ± 100 is right only by the margin that the student chose."""
        is_right = self._right_with(claims, lambda figures: [figure._replace(margin=None) for figure in figures])
        return "It is right only within its own margin." if is_right is False else ""

    def _coarse(self, claims: Sequence[Claim], findings: Sequence[Finding]) -> str:
        """Say so if an answer such as 1. for 0.71 is right, but too vague to show that the student knew the value."""
        if self._standard != BY_DIGITS:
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
        is_right = self._right_with(claims, lambda figures: [read_figure(typed)])
        return "Its last zeros come from the cell's format, and without them it is right." if is_right else ""

    def _cell(self, row: int, column: int) -> _Judged:
        sheet = self._sheet
        key = column, sheet.cell(row, column), (sheet.lines[row], column) in sheet.numeric
        if (judged := self._judged.get(key)) is None:
            judged = self._judged[key] = self._judge(row, column)
        return judged

    def _diagnose(self, cells: Sequence[_Judged]) -> tuple[Diagnosis, ...]:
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
        cells = [self._cell(row, column) for column in self._questions]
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


def _header(sheet: Sheet, scope: Scope) -> tuple[int, list[str], list[int]]:
    """Return the row with the most questions, its headings, and the columns that have a question."""
    rows = [rejoined(cells, sheet.delimiter) for cells in sheet.rows[:_HEADER_ROWS]]
    columns: list[list[int]] = []
    for cells in rows:
        asked = (k for k, cell in enumerate(cells) if cell and not is_setting(cell, scope) and is_question(cell, scope))
        columns.append([] if defines_policy(cells[0]) else list(asked))
        if len(columns[-1]) > 1:  # a title is one cell, so this row is the header
            break
    row = max(range(len(columns)), key=lambda k: (len(columns[k]), sum(map(bool, rows[k])) > 1))
    if not columns[row]:
        raise FormatError("no questions were found. Head each column with one, such as V*(s) or pi*(s).", sheet.source)
    return row, rows[row], columns[row]


def _question(heading: str, scope: Scope, place: str) -> Question:
    try:
        return Question(heading, scope)
    except ExactMDPError as error:
        raise type(error)(f"the heading {quoted(heading)}: {error.message}", place) from None


def _prepare(questions: dict[int, Question], root: Oracle, place: str) -> None:
    """Solve what the headings ask for, so that a question with no answer stops the run, and marks nobody down."""
    for question in questions.values():
        try:
            if (probe := question.probe) and question.is_true_or_false:
                judge(probe, root, Standard())
            elif probe and not probe.condition.symbol:
                oracle = root.at(probe.settings)
                for run in runs(probe.statement):
                    oracle.result(run)
                if entry := probe.entry:
                    oracle.value(entry[0])
        except ExactMDPError as error:
            raise type(error)(f"the heading {quoted(question.heading)}: {error.message}", place) from None


def _mended(sheet: Sheet, body: range, width: int) -> Sheet:
    """Put together the answers that a comma inside brackets has split."""
    rows = list(sheet.rows)
    for row in body:
        if len(rows[row]) > width and len(joined := rejoined(rows[row], sheet.delimiter)) == width:
            rows[row] = joined
    return replace(sheet, rows=rows)


def _is_shifted(cells: list[str], width: int, usual: int) -> bool:
    """Tell whether a decimal comma may have pushed a row's answers to the right, even if the last was blank."""
    is_split = any(re.fullmatch(r"[-+−]?[0-9]+,[0-9]+", f"{a},{b}") for a, b in pairwise(cells))
    return (is_split and len(cells) > usual) or any(cells[width:])


def _points(questions: dict[int, Question], stated: dict[int, Fraction], place: str) -> list[Fraction]:
    """Return the worth of each question, from its heading or from a row of points."""
    points = []
    for column, question in questions.items():
        given = {question.points, stated.get(column)}
        worths = [worth for worth in given if worth is not None] or [Fraction(1)]
        if len(worths) > 1:
            raise FormatError(f"the heading {quoted(question.heading)} and the row of points disagree.", place)
        points += worths
    return points


def grade_sheet(reader: Reader, path: FilePath, standard: Standard, diagnoses: bool = True) -> Grading:
    """Mark the sheet at `path`, with the policies and settings of a reader and those that the sheet adds."""
    sheet, root = read_sheet(path), Oracle(reader.scope.mdp)
    header, headings, asked = _header(sheet, reader.scope)
    sheet = _mended(sheet, range(header + 1, len(sheet.rows)), len(headings))
    roster = Roster(sheet, header, headings, asked)
    stated = SheetSettings(roster, reader, path, has_standard=standard != BY_DIGITS)
    stated.read()
    body, skipped = roster.students(lambda row: is_setting_row(sheet.rows[row], reader.scope))
    questions = {column: _question(headings[column], reader.scope, sheet.place(header)) for column in asked}
    stated.refuse_unused(run for question in questions.values() for run in question.runs)
    points = _points(questions, roster.points, sheet.place(header))
    _prepare(questions, root, sheet.place(header))
    if not body:
        raise sheet.error(header, "there are no answers below the header.")
    copied = [k for k in range(len(headings)) if k not in questions]
    copied = [k for k in copied if headings[k] or any(sheet.cell(row, k) for row in body)]
    if sheet.delimiter is None:  # in a workbook, a cell cannot have been pushed along by a comma
        beyond = sorted({k for row in body for k, cell in enumerate(sheet.rows[row]) if cell and k >= len(headings)})
        copied, headings = copied + beyond, headings + [""] * (max(beyond, default=0) + 1)
    width = len(headings) if sheet.delimiter is None else max(k for k, heading in enumerate(headings) if heading) + 1
    marker = _Marker(sheet, questions, root, standard, diagnoses)
    usual = max(len(headings), median_low(len(sheet.rows[row]) for row in body))
    thousandths = [int(1000 * worth) for worth in points]
    students: list[Student] = []
    for row in body:
        announce(f"student {len(students) + 1:,} of {len(body):,}")
        found: tuple[Diagnosis, ...] = ()
        if is_shifted := _is_shifted(sheet.rows[row], width, usual):
            marks = [Mark(sheet.cell(row, column), "review", SHIFTED) for column in questions]
        else:
            marks, found = marker.mark(row)
        score = sum(worth for worth, mark in zip(thousandths, marks, strict=True) if mark.status in RIGHT)
        details = tuple(sheet.cell(row, column) for column in copied)
        students.append(Student(sheet.lines[row], details, tuple(marks), Fraction(score, 1000), found, is_shifted))
    texts = tuple(question.text for question in questions.values())
    return Grading(
        questions=texts,
        points=tuple(points),
        details=tuple(headings[column] for column in copied),
        students=tuple(students),
        inputs=(os.path.abspath(path),),
        delimiter=sheet.delimiter or ",",
        settings=values_in_force(reader.scope),
        skipped=tuple(skipped),
        has_clauses=any(read_sentence(text).clauses for text in texts),
    )


def grade(
    mdp: MDP | FilePath,
    answers: FilePath,
    *,
    policies: Mapping[str, PolicyLike] | None = None,
    digits: int | None = None,
    places: int | None = None,
    tolerance: NumberLike | None = None,
    diagnose: bool = True,
) -> Grading:
    """Mark a CSV or xlsx sheet whose headings are questions such as ``V*(cool)``. The options are those of `check`."""
    standard = Standard.of(digits, places, tolerance)
    reader = new_reader(as_model(mdp), policies)
    grading = grade_sheet(reader, answers, standard, diagnose)
    others = reader.inputs if isinstance(mdp, MDP) else [mdp, *reader.inputs]
    return replace(grading, inputs=(*grading.inputs, *map(os.path.abspath, others)))
