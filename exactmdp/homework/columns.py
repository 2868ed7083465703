"""Which column of a sheet holds the answers to which question. A match has a ground that is shown, or is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.claims.grading.exports import CANVAS, CANVAS_QUESTION, GRADESCOPE, MOODLE, bookkeeping, system_of
from exactmdp.claims.grading.headings import split_heading
from exactmdp.claims.grading.marks import Match
from exactmdp.claims.grading.own_numbers import symbol_columns
from exactmdp.claims.grading.people import People
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.reading.tidying import tidied
from exactmdp.english import counted, listing, shortened
from exactmdp.errors import ClaimError, ExactMDPError, quoted, suggestion
from exactmdp.formats.files.sheets import Sheet
from exactmdp.homework.class_list import VARIANT_HEADING
from exactmdp.homework.exercise import Exercise, Problem

_NUMBERED = re.compile(
    r"(?:(?:q|qn|question|problem|part|task|response|answer|antwort|frage|aufgabe|réponse|respuesta)[. _#]*"
    r"(?P<number>[0-9]{1,4}(?:\.[0-9]{1,3})*[a-z]?)(?: (?:response|answer))?"
    r"|(?P<bare>[0-9]{1,3}(?:\.[0-9]{1,3})*[a-z]?)(?=[.):] |$))(?:(?:[.):]| -)(?: |$)| (?=[([])|$)(?P<words>.*)",
    re.IGNORECASE | re.DOTALL,
)
_OUR_QUESTION = re.compile(r"variant ([a-z]{3}[0-9]+)\. ?your numbers", re.IGNORECASE)  # as a question bank begins
_BEFORE_THE_QUANTITY = (
    r"(?i:(?:^|[.:?] )(?:(?:what (?:is|are)|find|compute|calculate|determine|give|enter|state) )?"
    r"(?:the (?:(?:optimal|best|exact) )?(?:q-)?(?:value|action)s?(?: of|,)? )?)"
)
_AFTER_THE_QUANTITY = r"(?=$|[?.!](?: |$)| ?[([][^=()]*[])]|,? (?:rounded )?to [0-9])"
_MEND = "Say which column holds a question, as in --column '2=HEADING', or --column 2=none to leave one out."


class Source(NamedTuple):
    """A column, or one of the `parts` of its cells."""

    column: int
    part: int = 0
    parts: int = 1


def cell_parts(cell: str, system: str | None) -> list[str]:
    """Split the cell of a question with several parts, as Moodle and Gradescope write it."""
    if cell.lower().startswith("part 1:"):
        parts = re.split(r"(?:^|; ?)part ([0-9]+): ?", cell, flags=re.IGNORECASE)
        if parts[1::2] == [str(k + 1) for k in range(len(parts) // 2)]:
            return [part.strip() for part in parts[2::2]]
    if system == GRADESCOPE and re.fullmatch(r'\{(?:"[0-9]+" ?(?:=>|:) ?\[?"(?:[^"\\]|\\.)*"\]?(?:, ?)?)+\}', cell):
        fields = {int(k): text for k, text in re.findall(r'"([0-9]{1,3})" ?(?:=>|:) ?\[?"((?:[^"\\]|\\.)*)"', cell)}
        return [re.sub(r'\\(["\\])', r"\1", fields.get(k, "")).strip() for k in range(max(fields, default=0) + 1)]
    return [cell]


def _words(text: str) -> str:
    return " ".join(tidied(text).split())


def _has_text(problem: Problem, words: str) -> bool:
    """Tell whether a heading is a question's text, with any numbers in its braces, and perhaps with more sentences."""
    pieces = re.split(r"\{[^{}]*\}", _words(problem.text).rstrip("?.: "))
    pattern = r"(?:^|[.?!:)] )" + ".{0,40}?".join(map(re.escape, pieces)) + _AFTER_THE_QUANTITY
    return sum(map(len, pieces)) > 3 and bool(re.search(pattern, words, re.IGNORECASE))


def _has_quantity(problem: Problem, words: str) -> bool:
    """Tell whether a heading asks for a question's quantity in plain words, and has nothing that could change it."""
    found = re.search(_BEFORE_THE_QUANTITY + re.escape(problem.question.text) + _AFTER_THE_QUANTITY, words)
    rest = re.sub(r"[0-9] ?(?:dec|sig|p|d|mark)", "", words.replace(found[0], "")) if found else ""
    return bool(found) and not re.search(r"[0-9=*^γ]|\w\(", rest)


def _meaning(question: Question) -> object:
    probe = question.probe
    return (probe.statement, probe.settings, probe.condition) if probe else question.table or question.text


class Columns:
    """The columns of a sheet with the header in a given row. `chosen` gives headings by what they are to hold."""

    def __init__(self, sheet: Sheet, header: int, headings: list[str], exercise: Exercise, chosen: Mapping[str, str]):
        self._sheet, self._exercise, self.headings = sheet, exercise, headings
        self._body = range(header + 1, len(sheet.rows))
        self._refuse: Callable[[str], Exception] = partial(sheet.error, header)
        self.system = system_of(headings)
        self.ignored = bookkeeping(self.system, headings)
        self.matches: list[Match] = []
        self.sources: dict[int, Source] = {}  # by the number of the question
        self.left_out: set[int] = set()
        self.variants: list[Source] = []  # where the code of the student's variant may be
        self.banked: dict[int, str] = {}  # Canvas's columns for the variants of our bank, each with its code
        self.symbols: dict[str, int] = {}
        self._free = [k for k, heading in enumerate(headings) if heading and k not in self.ignored]
        self._take_chosen(chosen)
        personal = People(sheet, headings, self._free).columns.values()
        self._free = [k for k in self._free if k not in personal]
        self._find_variants()
        if not self.banked:
            self._match_questions()

    def _take(self, source: Source, problem: Problem, ground: str) -> None:
        heading = self.headings[source.column] + (f", part {source.part + 1}" if source.parts > 1 else "")
        self.sources[problem.number] = source
        self.matches.append(Match(heading, f"{problem.number}. {problem.question.text}", ground))

    def _column_called(self, heading: str) -> int:
        """Find a column by its heading, by the beginning of that, or by its position from 1."""
        wanted, known = heading.strip().casefold(), [_words(each).casefold() for each in self.headings]
        found = [k for k, each in enumerate(known) if each == _words(wanted)]
        if not found and re.fullmatch("[0-9]{1,4}", wanted) and 0 < int(wanted) <= len(known):
            return int(wanted) - 1
        found = found or [k for k, each in enumerate(known) if wanted and each.startswith(_words(wanted))]
        if len(found) != 1:
            raise self._refuse(
                f"{quoted(heading)} heads {len(found) or 'no'} columns.{suggestion(heading, self.headings)}"
            )
        return found[0]

    def _take_chosen(self, chosen: Mapping[str, str]) -> None:
        problems = {str(problem.number): problem for problem in self._exercise.problems}
        for role, heading in chosen.items():
            if role not in problems and role != "variant":
                raise ClaimError(
                    f"a column holds the variant, or a question from 1 to {len(problems)}; not {quoted(role)}."
                )
            if role in problems and heading.lower() == "none":
                self.left_out.add(int(role))
                continue
            column = self._column_called(heading)
            if any(source.column == column for source in (*self.sources.values(), *self.variants)):
                raise self._refuse(f"the column {quoted(self.headings[column])} is chosen twice.")
            self._free = [k for k in self._free if k != column]
            if role == "variant":
                self.variants.append(Source(column))
                self.matches.append(Match(self.headings[column], "the variant", "--column"))
            else:
                self._take(Source(column), problems[role], "--column")

    def _sources_in(self, column: int) -> list[Source]:
        """Return a column, or each of its parts if most of its cells have several."""
        counts = sorted(len(cell_parts(cell, self.system)) for cell in self._cells(column))
        count = counts[len(counts) // 2] if counts else 1
        return [Source(column, part, count) for part in range(count)]

    def _cells(self, column: int) -> list[str]:
        return [cell for row in self._body if (cell := self._sheet.cell(row, column)) not in ("", "-")]

    def _holds_codes(self, source: Source) -> bool:
        cells = [cell_parts(cell, self.system)[source.part :] for cell in self._cells(source.column)]
        codes = [self._exercise.candidates.number_of(parts[0]) for parts in cells if parts and len(parts[0]) < 40]
        return 2 * sum(code is not None for code in codes) > len(cells)

    def _find_variants(self) -> None:
        """Find the columns that tell a student's numbers, and take them out of the free ones."""
        headings = self.headings
        for column in self._free:
            if self.system == CANVAS and (ours := _OUR_QUESTION.search(headings[column])):
                self.banked[column] = ours[1]
            for source in self._sources_in(column) if column not in self.banked else ():
                is_headed = source.parts == 1 and VARIANT_HEADING.fullmatch(headings[column])
                if is_headed or self._holds_codes(source):
                    self.variants.append(source)
                    self.matches.append(
                        Match(headings[column], "the variant", "its heading" if is_headed else "its codes")
                    )
        if self.banked:
            said = f"{counted(len(self.banked), 'column')} from the question bank"
            self.matches.append(Match(said, "the variant, and all the questions in order", "their headings"))
        for column in sorted(self.ignored) if self.system == MOODLE else ():
            if any(map(_OUR_QUESTION.search, self._cells(column))):
                self.variants.append(Source(column))
                self.matches.append(Match(headings[column], "the variant", "its codes"))
        self.symbols = symbol_columns(headings, self._free, self._exercise.scope, self._sheet.source)
        self.matches += [
            Match(headings[k], f"the student's own {shown_name(name)}") for name, k in self.symbols.items()
        ]
        self._free = [k for k in self._free if k not in self.symbols.values() and Source(k) not in self.variants]

    def _prose(self, column: int) -> str:
        """Return the words of the question that a column answers. Moodle has them in a column of their own."""
        heading = self.headings[column]
        if self.system == CANVAS:
            heading = CANVAS_QUESTION.sub("", heading, count=1)
        beside = re.sub("(?i)^response", "Question", heading)
        if self.system == MOODLE and beside != heading and beside in self.headings:
            texts = set(self._cells(self.headings.index(beside)))
            return _words(texts.pop()[:4000]) if len(texts) == 1 else ""
        return _words((numbered["words"] if (numbered := _NUMBERED.fullmatch(heading)) else heading)[:4000])

    def _asked_in(self, words: str) -> Question | None:
        with suppress(ExactMDPError):
            return Question(words, self._exercise.scope) if words else None
        return None

    def _by_words(self, column: int) -> tuple[Problem, str] | None:
        words, problems = self._prose(column), self._exercise.problems
        asked, bare = self._asked_in(words), split_heading(words).text
        same = [
            p
            for p in problems
            if p.question.text in (words, bare) or (asked and _meaning(asked) == _meaning(p.question))
        ]
        worded = [problem for problem in problems if _has_text(problem, words)]
        named = [problem for problem in problems if _has_quantity(problem, words)]
        for fitting, ground in (same, "its quantity"), (worded, "its words"), (named, "its quantity"):
            if len(fitting) == 1:
                return fitting[0], ground
        return None

    def _number(self, column: int) -> str | None:
        heading = self.headings[column]
        numbered = _NUMBERED.fullmatch(CANVAS_QUESTION.sub("", heading, count=1) if self.system == CANVAS else heading)
        if not numbered or (self.system == GRADESCOPE and "response" not in heading.lower()):
            return None
        return (numbered["number"] or numbered["bare"]).lower()

    def _match_questions(self) -> None:
        numbered: dict[int, str] = {}
        worded: dict[int, tuple[Problem, str]] = {}
        for column in self._free:
            if (number := self._number(column)) is not None:
                numbered[column] = number
            if len(self._sources_in(column)) == 1 and (found := self._by_words(column)):
                worded[column] = found
        for column, (problem, ground) in worded.items():
            if problem.number not in self.sources and problem.number not in self.left_out:
                self._take(Source(column), problem, ground)
            elif (other := self.sources.get(problem.number)) and other.column in worded:
                both = f"{quoted(self.headings[other.column])} and {quoted(self.headings[column])}"
                raise self._refuse(f"both {both} may hold question {problem.number}. {_MEND}")
        if self._waiting:
            self._match_in_order(numbered, set(worded))
        if missing := [f"{p.number} ({shortened(p.question.text, 40)})" for p in self._waiting]:
            used = {source.column for source in self.sources.values()}
            rest = listing([quoted(self.headings[k], 40) for k in self._free if k not in used])
            left = f" The columns that are left are {rest}." if rest else ""
            raise self._refuse(f"no column was found for question {listing(missing)}.{left} {_MEND}")

    @property
    def _waiting(self) -> list[Problem]:
        return [p for p in self._exercise.problems if p.number not in self.sources and p.number not in self.left_out]

    def _match_in_order(self, numbered: Mapping[int, str], worded: set[int]) -> None:
        """Match the columns that have only a number, if they are as many as the questions that are left."""

        def rank(column: int) -> list[tuple[int, str]]:
            return [(int(digits), letter) for digits, letter in re.findall("([0-9]+)([a-z]?)", numbered[column])]

        ordered = [s for k in sorted(numbered, key=rank) for s in self._sources_in(k) if s not in self.variants]
        sources, waiting = [source for source in ordered if source.column not in worded], self._waiting
        if not sources:
            return
        named = listing([*dict.fromkeys(quoted(self.headings[source.column], 30) for source in sources)])
        if len(set(numbered.values())) < len(numbered) or len(sources) != len(waiting):
            raise self._refuse(
                f"the columns {named} hold {counted(len(sources), 'answer')} for {counted(len(waiting), 'question')}, "
                f"or repeat a number, so they cannot be matched in order. {_MEND}"
            )
        pairs = dict(zip(sources, (problem.number for problem in waiting), strict=True))
        pairs |= {source: number for number, source in self.sources.items()}
        numbers = [pairs[source] for source in ordered if source in pairs]
        if numbers != sorted(numbers):
            raise self._refuse(f"the sheet has the questions in another order, so {named} cannot be placed. {_MEND}")
        for source, problem in zip(sources, waiting, strict=True):
            if source.parts == 1 and self._asked_in(self._prose(source.column)):
                heading = quoted(self.headings[source.column])
                raise self._refuse(f"{heading} asks for something else than question {problem.number} does. {_MEND}")
            self._take(source, problem, "its place in the order")

    def _part(self, row: int, source: Source) -> str:
        cell = self._sheet.cell(row, source.column)
        parts = cell_parts(cell, self.system)
        if cell in ("", "-") or (self.system == GRADESCOPE and parts != [cell] and len(parts) < source.parts):
            return parts[source.part] if source.part < len(parts) else ""
        if len(parts) != source.parts:
            raise ClaimError(f"{quoted(cell)} has {counted(len(parts), 'part')}, where {source.parts} are expected.")
        return parts[source.part]

    def _banked_in(self, row: int) -> list[int]:
        """Return the columns of our Canvas bank that a student was given. Each has its points in the next."""
        return [k for k in self.banked if self._sheet.cell(row, k) or self._sheet.cell(row, k + 1)]

    def answers(self, row: int, problems: Sequence[Problem]) -> list[str]:
        """Return a student's answers, or raise an error if they cannot be told apart."""
        if not self.banked:
            return [self._part(row, self.sources[problem.number]) for problem in problems]
        cell = ",".join(filter(None, (self._sheet.cell(row, column) for column in self._banked_in(row))))
        parts = [part.replace("\\,", ",").strip() for part in re.split(r"(?<!\\),", cell)]
        if cell and len(parts) != len(self._exercise.problems):
            raise ClaimError(f"Canvas leaves out the parts that were not answered, so {quoted(cell)} cannot be placed.")
        return [parts[problem.number - 1] if cell else "" for problem in problems]

    def raw_answers(self, row: int, problems: Sequence[Problem]) -> list[str]:
        """Return the whole cells in which a student's answers stand."""
        if self.banked:
            return [",".join(self._sheet.cell(row, column) for column in self._banked_in(row))] * len(problems)
        return [self._sheet.cell(row, self.sources[problem.number].column) for problem in problems]

    def codes(self, row: int) -> list[str]:
        """Return all that a row says of the code of its variant."""
        cells = [self._sheet.cell(row, s.column) if s.parts == 1 else self._part(row, s) for s in self.variants]
        told = [ours[1] if (ours := _OUR_QUESTION.search(cell)) else cell for cell in cells if cell not in ("", "-")]
        return [*told, *(self.banked[column] for column in self._banked_in(row))]

    @property
    def used(self) -> set[int]:
        """The columns that are not copied into the marks."""
        in_parts = (source.column for source in self.variants if source.parts > 1)
        return {*self.ignored, *self.banked, *in_parts, *(source.column for source in self.sources.values())}
