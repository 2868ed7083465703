"""`grade`: marking a class's answers to an exercise, each student on their own variant."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import symbols_text
from exactmdp.claims.check import as_model, new_reader
from exactmdp.claims.grading.attempts import Attempts
from exactmdp.claims.grading.class_rows import ClassRows, first_rows, mended
from exactmdp.claims.grading.exports import MOODLE, without_markup
from exactmdp.claims.grading.grade import grade_sheet
from exactmdp.claims.grading.marker import Marker, as_sentence
from exactmdp.claims.grading.marks import FOLLOWED, RIGHT, Grading, Mark, Match, SkippedRow, Student, score_of
from exactmdp.claims.grading.own_numbers import own_numbers, settings_text
from exactmdp.claims.grading.people import People, Person
from exactmdp.claims.grading.roster import Roster
from exactmdp.claims.grading.sheet_settings import is_setting_cell, is_setting_row
from exactmdp.claims.judging.judge import judge
from exactmdp.claims.judging.precision import BY_DIGITS, Standard
from exactmdp.claims.statements import Claim
from exactmdp.english import listing, sentences, shortened
from exactmdp.errors import ClaimError, ExactMDPError, FormatError, quoted
from exactmdp.formats.files.sheet_files import read_sheet
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.files.text import FilePath
from exactmdp.homework.class_list import ClassList, read_class_list
from exactmdp.homework.columns import Columns
from exactmdp.homework.exercise import Exercise, Problem
from exactmdp.homework.exercise_file import read_exercise
from exactmdp.homework.follow_through import follows_through
from exactmdp.homework.recognising import is_exercise_file
from exactmdp.memory import collector_paused
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.mdp import MDP, OtherSubject
from exactmdp.topics.core.oracle import Oracle, Settings

_SUMMARY = re.compile(r"(?:(?:overall|group) )?(?:average|total|mean)", re.IGNORECASE)
_FOLLOWS = "It is right given an earlier wrong answer."


def _columns(sheet: Sheet, exercise: Exercise, chosen: Mapping[str, str]) -> tuple[Sheet, int, Columns]:
    """Find the header below any titles, which are narrower than it is."""
    rows = first_rows(sheet)
    widths = [sum(map(bool, cells)) for cells in rows]
    failures: list[tuple[int, FormatError]] = []
    for header, headings in enumerate(rows):
        try:
            whole = mended(sheet, header, len(headings))
            return whole, header, Columns(whole, header, headings, exercise, chosen)
        except FormatError as error:
            failures.append((widths[header], error))
        if widths[header] == max(widths):
            break
    raise max(failures, key=lambda failure: failure[0])[1]


def _students(sheet: Sheet, header: int, columns: Columns, exercise: Exercise) -> tuple[list[int], list[SkippedRow]]:
    """Return the rows that are students, and the others. The sheet may not set what the exercise file does."""
    scope, body = exercise.scope, range(header + 1, len(sheet.rows))
    for row, cells in enumerate(sheet.rows):
        is_above = row < header and any(is_setting_cell(cell, scope) for cell in cells if cell)
        if is_above or (row > header and is_setting_row(cells, scope)):
            raise sheet.error(row, "this row sets something. With an exercise, that belongs in the exercise file.")
    if columns.system:
        people = People(sheet, columns.headings, range(len(columns.headings)))
        places = [*columns.banked, *(source.column for source in columns.sources.values())]

        def is_nobody(row: int) -> bool:
            """A system knows every student by more than a name, so such a row is a summary or a remark."""
            person = people.in_row(row)
            has_time = re.search("[0-9]", people.cell(row, "time"))
            is_known = person.email or person.ids or has_time or people.cell(row, "state")
            has_answers = any(sheet.cell(row, column) not in ("", "-") for column in places)
            return not is_known and (not has_answers or bool(_SUMMARY.fullmatch(sheet.cell(row, 0))))

        others = [*filter(is_nobody, body)]
        skipped = [SkippedRow(sheet.lines[row], next(filter(None, sheet.rows[row]), "")) for row in others]
        return [row for row in body if row not in others], skipped
    roster = Roster(sheet, header, columns.headings, sorted({source.column for source in columns.sources.values()}))
    found = roster.students(lambda row: False)
    for number, source in columns.sources.items():
        if roster.points.get(source.column) not in (None, exercise.problems[number - 1].points):
            raise sheet.error(header, f"the sheet and the exercise file give question {number} different points.")
    return found


class _Variants:
    """Tells each student's numbers from a code, the roster, or columns of symbols. All of these must agree."""

    def __init__(self, exercise: Exercise, sheet: Sheet, columns: Columns, roster: ClassList | None) -> None:
        self._candidates, self._sheet, self._columns, self._roster = exercise.candidates, sheet, columns, roster
        self.seen: set[int] = set()  # the positions on the roster of the students who were found
        self.unlisted: list[str] = []  # the lines on which a number is not among those of the exercise
        missing = [
            name for name, values in self._candidates.values.items() if values[1:] and name not in columns.symbols
        ]
        if missing and not (columns.variants or columns.banked or roster):
            mend = " In Moodle, download the responses with the question text." if columns.system == MOODLE else ""
            raise FormatError(
                "nothing tells each student's variant. Give a column 'variant', or --roster, or a column for "
                f"{symbols_text(missing)}.{mend}",
                sheet.source,
            )
        if roster and missing and not any(roster.codes):
            raise FormatError("this roster has no variants. Give the roster.csv that assign wrote.", roster.source)

    def _listed(self, person: Person, is_needed: bool) -> list[str]:
        if self._roster is None:
            return []
        try:
            position = self._roster.find(person)
        except ClaimError:
            if is_needed:
                raise
            return []
        if position is None and is_needed:
            raise ClaimError("this student is not on the roster, so their variant is not known.")
        self.seen.update([] if position is None else [position])
        return [] if position is None else [*filter(None, [self._roster.codes[position]])]

    def of(self, row: int, person: Person) -> tuple[str, Settings]:
        """Return a row's code, if it has one, and its numbers."""
        candidates, codes = self._candidates, self._columns.codes(row)
        filled = {name: k for name, k in self._columns.symbols.items() if self._sheet.cell(row, k)}
        numbers = {name: values[0] for name, values in candidates.values.items() if not values[1:]}
        own = {**numbers, **dict(own_numbers(self._sheet, row, filled))}
        is_told = own.keys() >= candidates.values.keys()
        codes += self._listed(person, is_needed=not (codes or is_told))
        found = {code: candidates.number_of(code) for code in codes}
        for code in (code for code, number in found.items() if number is None):
            raise ClaimError(f"{quoted(code)} is not the code of a variant of this exercise.")
        if len(chosen := sorted({number for number in found.values() if number is not None})) > 1:
            raise ClaimError(f"this student has two variants, {listing([*map(candidates.code, chosen)])}.")
        if not chosen and not is_told:
            raise ClaimError("the row does not say which variant it answers.")
        coded = dict(candidates.settings(chosen[0])) if chosen else {}
        if any(own.get(name, value) != value for name, value in coded.items()):
            raise ClaimError(f"the row's numbers are not those of the variant {candidates.code(chosen[0])}.")
        if any(value not in candidates.values.get(name, [value]) for name, value in own.items()):
            self.unlisted.append(str(self._sheet.lines[row]))
        return candidates.code(chosen[0]) if chosen else "", tuple(sorted({**coded, **own}.items()))


def _followed(marks: list[Mark], claims: Sequence[Sequence[Claim]], problems: Sequence[Problem], root: Oracle) -> None:
    """Change the marks of the wrong answers that follow from earlier wrong ones."""
    earlier: list[Claim] = []
    for k, problem in enumerate(problems):
        if marks[k].status in RIGHT or not claims[k]:
            continue
        # A figure that only has too few digits is no belief to go on from, and has followed from none.
        wrong = [claim for claim in claims[k] if judge(claim, root, BY_DIGITS).status == "wrong"]
        is_open = earlier and wrong and marks[k].status == "wrong"
        if is_open and follows_through(claims[k], earlier, root, problem.standard):
            status = "review" if problem.followed is None else FOLLOWED
            marks[k] = marks[k]._replace(status=status, reason=sentences(marks[k].reason, _FOLLOWS))
        earlier += wrong


def _answer_sheet(
    sheet: Sheet, answers: Mapping[int, list[str]], columns: Columns, problems: Sequence[Problem]
) -> Sheet:
    """Return a sheet with the same rows, and a column for each question."""
    whole = {columns.sources[p.number].column: k for k, p in enumerate(problems) if p.number in columns.sources}
    numeric = frozenset((line, whole[column]) for line, column in sheet.numeric if column in whole)
    rows = [answers.get(row, []) for row in range(len(sheet.rows))]
    return Sheet(sheet.source, rows, sheet.lines, sheet.delimiter, numeric)


@collector_paused()
def grade_exercise(
    exercise: Exercise,
    path: FilePath,
    standard: Standard = BY_DIGITS,
    diagnoses: bool = True,
    attempt: Attempts | None = None,
    roster: FilePath | None = None,
    chosen: Mapping[str, str] | None = None,
) -> Grading:
    """Mark the sheet at `path`. `standard` is for the questions that have none, and `chosen` as `Columns` takes it."""
    sheet, listed = without_markup(read_sheet(path)), None if roster is None else read_class_list(roster)
    sheet, header, columns = _columns(sheet, exercise, chosen or {})
    body, skipped = _students(sheet, header, columns, exercise)
    rows = ClassRows(sheet, header, columns.headings, body, columns.used)
    problems = [p if p.standard != BY_DIGITS else replace(p, standard=standard) for p in exercise.problems]
    if not (problems := [problem for problem in problems if problem.number not in columns.left_out]):
        raise ClaimError("every question is left out.")
    variants, answers = _Variants(exercise, sheet, columns, listed), {}
    for row in body:
        try:
            answers[row] = columns.answers(row, problems)
        except ClaimError as error:
            answers[row], rows.unmarked[row] = columns.raw_answers(row, problems), as_sentence(error)
    answer_sheet = _answer_sheet(sheet, answers, columns, problems)
    questions = {k: problem.question for k, problem in enumerate(problems)}
    points, followed = [problem.points for problem in problems], [problem.followed for problem in problems]
    standards = {k: problem.standard for k, problem in enumerate(problems)}

    @cache
    def marker_for(settings: Settings) -> tuple[Marker, Oracle]:
        root = exercise.oracle(settings)
        return Marker(answer_sheet, questions, standards, root, diagnoses), root

    def marked(row: int, known: Student) -> Student:
        try:
            code, settings = variants.of(row, known.person)
            marker, root = marker_for(settings)
        except ExactMDPError as error:
            if all(answer in ("", "-") for answer in answers[row]):  # nothing was handed in, so any variant would do
                return known._replace(marks=tuple(Mark(answer, "blank") for answer in answers[row]))
            return known.left_for_review(answers[row], as_sentence(error))
        marks, found = marker.mark(row)
        if sum(mark.status in ("wrong", "review") for mark in marks) > 1:
            _followed(marks, [marker.cell(row, column).claims for column in questions], problems, root)
        score = score_of(marks, points, followed)
        variant = ": ".join(filter(None, [code, settings_text(settings)])) if settings else ""
        return known._replace(marks=tuple(marks), score=score, diagnoses=found, variant=variant)

    texts = [problem.question.text for problem in problems]
    grading = rows.graded(texts, points, answers.__getitem__, marked, attempt or "last")
    counted, notes = grading.students, [*grading.notes]
    if stuck := [f"{each.person.label or 'a student'} (line {each.line})" for each in counted if each.unmarked]:
        notes.append(f"Rows that could not be marked, each with the cause in its feedback: {listing(stuck)}.")
    if variants.unlisted:
        notes.append(
            f"Lines with numbers that 'vary' does not list, and that were marked on them: {listing(variants.unlisted)}."
        )
    if listed and (absent := [shortened(p.label) for k, p in enumerate(listed.people) if k not in variants.seen]):
        notes.append(f"On the roster, but not found in the sheet: {listing(absent, None)}.")
    return replace(
        grading,
        inputs=(os.path.abspath(path), *exercise.inputs, *([listed.source] if listed else [])),
        skipped=tuple(skipped),
        title=exercise.title,
        system=columns.system,
        columns=(*columns.matches, *([Match("(the roster)", "the variant", "name, email or ID")] if listed else [])),
        notes=tuple(notes),
    )


def grade(
    mdp: MDP | OtherSubject | FilePath,
    answers: FilePath,
    *,
    policies: Mapping[str, PolicyLike] | None = None,
    digits: int | None = None,
    places: int | None = None,
    tolerance: NumberLike | None = None,
    diagnose: bool = True,
    attempt: Attempts | None = None,
    roster: FilePath | None = None,
    columns: Mapping[int | str, str] | None = None,
) -> Grading:
    """Mark a CSV or xlsx sheet against an exercise file, or against a model if its headings are such as ``V*(cool)``.

    The first options are those of `check`. `attempt` says which of a student's rows counts. With an exercise, a
    `roster` may give the variants, and `columns` the heading of a question by its number, or that of the "variant".
    """
    standard = Standard.of(digits, places, tolerance)
    if not isinstance(mdp, MDP | OtherSubject) and is_exercise_file(mdp):
        if policies:
            raise ClaimError("an exercise file names its own policies.")
        chosen = {str(role): heading for role, heading in (columns or {}).items()}
        return grade_exercise(read_exercise(mdp), answers, standard, diagnose, attempt, roster, chosen)
    if roster is not None or columns:
        raise ClaimError("a roster and chosen columns need an exercise file in the place of the model.")
    reader = new_reader(as_model(mdp), policies)
    grading = grade_sheet(reader, answers, standard, diagnose, attempt)
    others = reader.inputs if isinstance(mdp, MDP | OtherSubject) else [mdp, *reader.inputs]
    return replace(grading, inputs=(*grading.inputs, *map(os.path.abspath, others)))
