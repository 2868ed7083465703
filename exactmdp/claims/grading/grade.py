"""Marking a sheet with a row for each student and a question for each column."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.claims.grading.attempts import Attempts
from exactmdp.claims.grading.class_rows import ClassRows, first_rows, mended
from exactmdp.claims.grading.exports import bookkeeping, canvas_points, system_of, without_markup
from exactmdp.claims.grading.marker import Marker, as_sentence
from exactmdp.claims.grading.marks import RIGHT, Grading, Match, Student, score_of
from exactmdp.claims.grading.own_numbers import own_columns, own_numbers, settings_text
from exactmdp.claims.grading.questions import Question, is_question
from exactmdp.claims.grading.roster import Roster
from exactmdp.claims.grading.sheet_settings import (
    SheetSettings,
    defines_policy,
    is_setting_cell,
    is_setting_row,
    symbol_values,
    values_in_force,
)
from exactmdp.claims.judging.judge import judge
from exactmdp.claims.judging.precision import BY_DIGITS, Standard
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.notation import read_sentence
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import runs
from exactmdp.english import sentences
from exactmdp.errors import ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheet_files import read_sheet
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import FilePath
from exactmdp.memory import collector_paused
from exactmdp.topics.core.oracle import Oracle, Settings

_ON_THE_MODEL = "It is right with the model's own numbers, but not with those in this row."


def _header(sheet: Sheet, scope: Scope) -> tuple[int, list[str], list[int]]:
    """Return the row with the most questions, its headings, and the columns that have a question."""
    rows = first_rows(sheet)
    columns: list[list[int]] = []
    for cells in rows:
        asked = (
            k for k, cell in enumerate(cells) if cell and not is_setting_cell(cell, scope) and is_question(cell, scope)
        )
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
        raise error.about(f"the heading {quoted(heading)}", place) from None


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
            raise error.about(f"the heading {quoted(question.heading)}", place) from None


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


def _set_for_a_student(reader: Reader, sheet: Sheet, body: Sequence[int], own: Mapping[str, int]) -> None:
    """Give the model the first numbers that fit it, so that a question does not take their symbols for free ones."""
    failures = []
    for row in body:
        try:
            mdp = Oracle(reader.scope.mdp).at(own_numbers(sheet, row, own)).mdp
        except ExactMDPError as error:
            failures.append(sheet.error(row, f"no student's numbers fit the model. Here, {error.message}"))
        else:
            reader.scope = replace(reader.scope, mdp=mdp)
            return
    raise failures[0]


@collector_paused()
def grade_sheet(
    reader: Reader, path: FilePath, standard: Standard, diagnoses: bool = True, attempt: Attempts | None = None
) -> Grading:
    """Mark the sheet at `path`, with the policies and settings of a reader and those that the sheet adds."""
    sheet = without_markup(read_sheet(path))
    header, headings, asked = _header(sheet, reader.scope)
    system = system_of(headings)
    ignored = bookkeeping(system, headings)
    asked = [column for column in asked if column not in ignored]
    sheet = mended(sheet, header, len(headings))
    roster = Roster(sheet, header, headings, asked)
    own = own_columns(roster, reader)
    stated = SheetSettings(roster, reader, path, standard != BY_DIGITS, {*own.values(), *ignored})
    stated.read()
    body, skipped = roster.students(lambda row: is_setting_row(sheet.rows[row], reader.scope))
    for name in own.keys() & dict(reader.scope.settings).keys():
        raise sheet.error(header, f"{shown_name(name)} is set for the whole sheet, and by a column. Keep one of them.")
    # A column that is named after a symbol may hold something else, if the model has a value of its own.
    usual = Oracle(reader.scope.mdp) if own and own.keys() <= symbol_values(reader.scope).keys() else None
    if own and body:
        _set_for_a_student(reader, sheet, body, own)
    root = Oracle(reader.scope.mdp)
    questions = {column: _question(headings[column], reader.scope, sheet.place(header)) for column in asked}
    stated.refuse_unused(run for question in questions.values() for run in question.runs)
    points = _points(questions, roster.points | canvas_points(system, headings, asked), sheet.place(header))
    _prepare(questions, root, sheet.place(header))
    rows = ClassRows(sheet, header, headings, body, {*questions, *ignored})

    @cache
    def marker(numbers: Settings) -> Marker:
        return Marker(sheet, questions, dict.fromkeys(questions, standard), root.at(numbers), diagnoses)

    as_usual = usual and Marker(sheet, questions, dict.fromkeys(questions, standard), usual, False)

    def marked(row: int, known: Student) -> Student:
        try:
            numbers = own_numbers(sheet, row, own)
            own_marker = marker(numbers)
        except ExactMDPError as error:
            return known.left_for_review(roster.answers(row), as_sentence(error))
        marks, found = own_marker.mark(row)
        if as_usual and any(mark.status == "wrong" for mark in marks):
            marks = [
                mark._replace(status="review", reason=sentences(mark.reason, _ON_THE_MODEL))
                if mark.status == "wrong" and other.status in RIGHT
                else mark
                for mark, other in zip(marks, as_usual.mark(row)[0], strict=True)
            ]
        score = score_of(marks, points)
        return known._replace(marks=tuple(marks), score=score, diagnoses=found, variant=settings_text(numbers))

    texts = [question.text for question in questions.values()]
    matches = [Match(headings[column], f"the student's own {shown_name(name)}") for name, column in own.items()]
    matches += [Match(headings[column], question.text) for column, question in questions.items() if system]
    return replace(
        rows.graded(texts, points, roster.answers, marked, attempt or ("last" if system else "all")),
        inputs=(os.path.abspath(path),),
        settings=tuple(pair for pair in values_in_force(reader.scope) if pair[0] not in map(shown_name, own)),
        skipped=tuple(skipped),
        has_clauses=any(read_sentence(text).clauses for text in texts),
        system=system,
        columns=tuple(matches),
    )
