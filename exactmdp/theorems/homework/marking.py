"""Marking answers to a sheet of proofs, part by part.

An answer is read on top of the sheet, one statement at a time. What it repeats of the sheet is never taken from it: a
definition stays the sheet's, and a later part that cites an earlier one gets the teacher's proof of it. So a part earns
its points only if the kernel proves the sheet's very own formula, and a gap in one part costs no other.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from exactmdp import interrupts
from exactmdp.claims.grading.marks import Grading, Mark, Student, score_of
from exactmdp.errors import ExactMDPError, FormatError, LimitError
from exactmdp.formats.files.text import FilePath, file_name, read_text
from exactmdp.logic.checking.records import Counterexample, Proof, Proposition
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.language.notation import formula_text
from exactmdp.logic.language.syntax import MAX_LENGTH
from exactmdp.logic.printing.proofs import cited_in
from exactmdp.progress import announce
from exactmdp.theorems.homework.passages import Passage, split_passages
from exactmdp.theorems.homework.sheet import ProofSheet, SheetPart
from exactmdp.theorems.homework.shortcuts import SPLIT_IT
from exactmdp.theorems.library import verdict_on

_TOO_DEEP = "a formula or proof is too deeply nested. Split it into lemmas."


class _Submitted(NamedTuple):
    """A result in an answer, with the theory that it was read into."""

    theory: Theory
    entry: Unchecked


def states_the_same(answered: Unchecked, asked: Unchecked) -> bool:
    """Tell whether two results have one formula, with the very same defined symbols, and are both proved or refuted."""
    variables = {symbol.name: symbol for symbol in asked.statement.given}
    renaming = {}
    for symbol in answered.statement.given:
        if symbol.name not in variables or variables[symbol.name].sort != symbol.sort:
            return False
        renaming[symbol] = t.as_term(variables[symbol.name])
    is_same_kind = bool(answered.against) == bool(asked.against)
    return is_same_kind and t.substitute(answered.statement.formula, renaming) == asked.statement.formula


def _refusal(result: Proof | Counterexample) -> Mark:
    """A step that was refuted is wrong. One that may only lack a reason is left to the teacher."""
    failure = result.failure
    if failure is None:
        return Mark("the answer", "review", "The kernel has no such theorem.")
    reason = f"{failure.place}: {failure.reason}"
    if isinstance(result, Counterexample):
        return Mark("the counterexample", "wrong", reason)
    step = f"the step {formula_text(failure.formula)}" if failure.formula else "the proof"
    if failure.refutation and failure.refutation.horizon is None:
        return Mark(step, "wrong", f"{reason} It fails on a small model.")
    return Mark(step, "review", reason)


class _Answer:
    """One student's file."""

    def __init__(self, sheet: ProofSheet, text: str, source: str) -> None:
        self.sheet, self.theory, self.source = sheet, sheet.theory, source
        self.attempts: dict[str, list[_Submitted | Mark]] = {name: [] for name in sheet.parts}
        self.own: dict[Proposition, _Submitted] = {}  # every result in the file
        self.unread: list[str] = []  # why other statements could not be read
        self._repeatable = {tuple(each.uncommented.split()) for each in sheet.passages if not each.is_result}
        for passage in split_passages(text):
            try:
                self._read(passage)
            except (ExactMDPError, RecursionError) as error:
                fault = str(error) if isinstance(error, ExactMDPError) else f"{source}:{passage.line}: {_TOO_DEEP}"
                if passage.name in self.attempts:
                    self.attempts[passage.name].append(Mark("the answer", "unreadable", fault))
                else:
                    self.unread.append(fault)

    def _read(self, passage: Passage) -> None:
        part = self.sheet.parts.get(passage.name)
        if part and passage.is_open and not part.passage.is_open:
            return
        if not passage.uncommented or tuple(passage.uncommented.split()) in self._repeatable:
            return
        theory = self.theory.extended(passage.in_place, self.source, barred=self.sheet.barred(part))
        for name, entry in theory.latest.items():
            self.own[entry.statement] = _Submitted(theory, entry)
            if name in self.attempts:
                self.attempts[name].append(_Submitted(theory, entry))
        if not (theory.latest.keys() == {passage.name} and part) and not self._repeats_a_definition(passage, theory):
            self.theory = theory

    def _repeats_a_definition(self, passage: Passage, theory: Theory) -> bool:
        """Tell whether this is one of the sheet's definitions, only spelled another way."""
        if passage.keyword != "define" or theory.latest:
            return False
        made = theory.definitions[-1]
        sheets = [fact for fact in self.sheet.theory.definitions if fact.source == self.sheet.source]
        return any((f.label, formula_text(f.formula)) == (made.label, formula_text(made.formula)) for f in sheets)

    def mark(self, part: SheetPart) -> Mark:
        others = (each for statement, each in self.own.items() if statement.name not in self.attempts)
        attempts = self.attempts[part.name] or [each for each in others if states_the_same(each.entry, part.entry)][-1:]
        if not attempts:
            return Mark("the answer", "unreadable", self.unread[0]) if self.unread else Mark("", "blank")
        if len(attempts) > 1:
            return Mark("the answer", "review", "The file has this part more than once. Keep one.")
        if isinstance(attempt := attempts[0], Mark):
            return attempt
        try:
            return self._judged(part, attempt)
        except (ExactMDPError, RecursionError) as error:
            fault = str(error) if isinstance(error, ExactMDPError) else f"{attempt.entry.statement.place}: {_TOO_DEEP}"
            return Mark("the answer", "unreadable", " ".join([fault, *self.unread[:1]]))

    def _judged(self, part: SheetPart, attempt: _Submitted) -> Mark:
        answered, asked = attempt.entry.statement, part.entry.statement
        if not states_the_same(attempt.entry, part.entry):
            if formula_text(answered.formula) == formula_text(asked.formula):
                change = "A definition or declaration that the statement uses is not the sheet's"
            else:
                change = f"The statement is not the sheet's, which is: {formula_text(asked.formula)}"
            return Mark("a changed statement", "wrong", f"{answered.place}: {change}.")
        result = verdict_on(*attempt)
        if not result:
            return _refusal(result)
        objections = self._objections(part, answered) if isinstance(result, Proof) else iter(())
        return next(objections, Mark("the answer", "exact"))

    def _objections(self, part: SheetPart, answered: Proposition) -> Iterator[Mark]:
        """Yield what a sound proof did that it may not, itself or through the student's own lemmas."""
        used = [answered]
        for statement in used:
            theory = self.own[statement].theory
            cited = [x for x in cited_in(theory.proof(statement), needless=True) if isinstance(x, Proposition)]
            for each in dict.fromkeys([*cited, *theory.checker(statement).on_limits]):
                if each in self.own:
                    used += [] if each in used else [each]
                elif each in cited and (objection := self.sheet.objection(part, each)):
                    yield Mark(f"citing {each.name}", "wrong", objection)
                elif each not in cited and self.sheet.gives_away(part, each):
                    yield Mark("the proof", "review", f"{statement.place}: It takes for granted that the limit exists.")
        for statement in used:
            if leap := self.sheet.shortcuts[part.name].leap_in(self.own[statement].theory.checker(statement)):
                reason = f"{leap.place}: This leaves the work of the part to the checker. {SPLIT_IT}"
                yield Mark(f"the step {formula_text(leap.goal)}", "review", reason)


def _marks(sheet: ProofSheet, path: Path, name: str) -> tuple[Mark, ...]:
    text = read_text(path)
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a proof file may have at most {MAX_LENGTH:,} characters", name)
    answer = _Answer(sheet, text, name)
    return tuple(map(answer.mark, sheet.parts.values()))


def _handed_in(folder: Path, sheet: ProofSheet) -> list[Path]:
    """Return every file in a folder and its sub-folders, but for the sheet, hidden files and sheets of marks."""
    found = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.samefile(sheet.source))
    visible = (path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    return [path for path in visible if path.suffix.lower() not in (".csv", ".tsv", ".xlsx")]


@interrupts.never_lost()
def mark_proofs(sheet: FilePath, answers: FilePath) -> Grading:
    """Mark a proof file, or each file in a folder, against the teacher's solution in `sheet`."""
    homework, given = ProofSheet(sheet), Path(file_name(answers))
    paths = _handed_in(given, homework) if given.is_dir() else [given]
    if not paths:
        raise FormatError("there is no answer in this folder.", os.fspath(given))
    points, students = tuple(part.points for part in homework.parts.values()), []
    for number, path in enumerate(paths, 1):
        name = path.relative_to(given).as_posix() if given.is_dir() else os.fspath(path)
        announce(f"marking {name}")
        try:
            marks = _marks(homework, path, name)
        except ExactMDPError as error:
            if not given.is_dir():
                raise
            marks = (Mark("the file", "unreadable", error.message),) * len(points)
        students.append(Student(number, (name,), marks, score_of(marks, points)))
    inputs = (homework.source, *map(os.fspath, paths))
    return Grading(tuple(homework.parts), points, ("file",), tuple(students), inputs)
