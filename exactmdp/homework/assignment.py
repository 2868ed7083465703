"""`assign`: from an exercise file to its variants, and who is given which."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle, islice
from typing import NamedTuple

from exactmdp.arithmetic.rational import fraction_text
from exactmdp.claims.grading.own_numbers import settings_text
from exactmdp.display import Displayable
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Format, Heading, Inline, Paragraph, Table
from exactmdp.english import counted, listing, shortened
from exactmdp.errors import FormatError, SolverError, quoted
from exactmdp.formats.files.folders import write_folder
from exactmdp.formats.files.text import FilePath
from exactmdp.homework.class_list import ROSTER_FILE, ClassList, read_class_list
from exactmdp.homework.exercise import Exercise
from exactmdp.homework.exercise_file import read_exercise
from exactmdp.homework.handouts import handouts
from exactmdp.homework.variants import MAX_TRIES, CandidateSearch, Fault, Variant
from exactmdp.memory import collector_paused
from exactmdp.solvers.arguments import whole_number

MAX_VARIANTS = 5000
PRACTICE = 5  # variants on the practice page
_SHOWN = 4  # questions whose answers are printed


class Rejection(NamedTuple):
    """A reason for which some candidates were not fit to set."""

    kind: str
    reason: str
    candidates: int


def _reason(fault: Fault, search: CandidateSearch) -> str:
    asked = f"question {fault.question}" if fault.question else quoted(fault.about)
    cause = search.errors[fault].message if fault in search.errors else ""
    return {
        "invalid": f"the model is not valid; for one, {cause}",
        "condition": f"the condition {asked} fails",
        "unanswered": f"{asked} has no answer; for one, {cause}",
        "untidy": f"the answer to {asked} is not tidy",
        "tie": f"{asked} has a tie",
        "slip": f"the slip {fault.about} gives the right answer to {asked}",
    }[fault.kind].removesuffix(".")


def _rejections(search: CandidateSearch) -> tuple[Rejection, ...]:
    counts: Counter[tuple[str, str]] = Counter()
    for fault, count in search.failed.items():
        counts[fault.kind, _reason(fault, search)] += count
    return tuple(Rejection(kind, reason, count) for (kind, reason), count in counts.most_common())


@dataclass(frozen=True, eq=False)
class Assignment(Displayable):
    """The `variants` that are set, and those for `practice`. Of the candidates, some were `tried` and some `passed`."""

    exercise: Exercise = field(repr=False)
    seed: int
    variants: tuple[Variant, ...]
    practice: tuple[Variant, ...] = field(repr=False)  # other ones; none if all that are fit were set
    tried: int
    passed: int
    rejections: tuple[Rejection, ...] = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    roster: ClassList | None = field(default=None, repr=False)
    given: tuple[Variant, ...] = field(default=(), repr=False)  # to each student on the roster

    @property
    def students(self) -> list[tuple[str, Variant]]:
        """Each student on the roster, with their variant."""
        people = self.roster.people if self.roster else ()
        return [(person.label, variant) for person, variant in zip(people, self.given, strict=True)]

    @collector_paused()
    def save(self, folder: FilePath, format: Format = "latex") -> list[str]:
        """Write the papers, keys, question banks and practice page into a new folder, and return their paths in it."""
        is_secret = not self.practice or _given_away(self.variants, self.practice)
        page = "keys/practice.html" if is_secret else "practice.html"
        files = handouts(self.exercise, self.variants, self.practice, self.students, format, page)
        roster = [(ROSTER_FILE, self.roster.with_variants([each.id for each in self.given]))] if self.roster else []
        return write_folder(folder, chain(files, roster))

    def as_document(self) -> Document:
        problems, count = first(self.exercise.problems, "questions", _SHOWN), self.exercise.candidates.count
        rows: list[list[Inline]] = [
            [
                variant.id,
                settings_text(variant.settings),
                *(shortened(text, 24) for text in variant.answers[: len(problems)]),
            ]
            for variant in first(self.variants, "variants", 20)
        ]
        tried = f"all {count:,}" if self.tried == count else f"{self.tried:,} of {count:,}"
        document: Document = [
            Heading(f"{self.exercise.title}: {counted(len(self.variants), 'variant')}, with seed {self.seed}"),
            Table(["variant", "numbers", *(shortened(problem.question.text, 24) for problem in problems)], rows),
        ]
        if count > 1:
            document.append(Paragraph(f"Tried {tried} candidates, and {self.passed:,} passed."))
        if self.rejections:
            document.append(Table(["failed", "because"], [[f"{n:,}", why] for _, why, n in self.rejections], "r"))
        return [*document, *map(Paragraph, self.notes)]

    def as_json(self) -> dict[str, object]:
        def data(variant: Variant) -> dict[str, object]:
            parameters = {name: fraction_text(value) for name, value in variant.parameters.items()}
            return {"id": variant.id, "parameters": parameters, "answers": variant.answers}

        return {
            "exercise": self.exercise.title,
            "seed": str(self.seed),
            "questions": [problem.question.text for problem in self.exercise.problems],
            "variants": [*map(data, self.variants)],
            "practice": [*map(data, self.practice)],
            "students": [{"student": name, "variant": variant.id} for name, variant in self.students],
            "candidates": str(self.exercise.candidates.count),
            "tried": str(self.tried),
            "passed": str(self.passed),
            "rejected": [{**each._asdict(), "candidates": str(each.candidates)} for each in self.rejections],
            "notes": self.notes,
        }


def _too_few(search: CandidateSearch, wanted: int) -> Exception:
    count = search.exercise.candidates.count
    if not search.passed and len(search.failed) == 1 and (error := search.errors.get(fault := min(search.failed))):
        asked = f"question {fault.question}" if fault.question else quoted(fault.about)
        return error.about(asked, error.place)
    tried = f"{count:,}" if search.tried == count else f"the {MAX_TRIES:,} that are tried"
    reasons = "; ".join(f"{n:,} because {reason}" for _, reason, n in _rejections(search)[:8])
    mend = "Give 'vary' more values" + (", or loosen 'tidy' or 'require', or add to 'allow'." if reasons else ".")
    said = f"too few candidates are fit to set: {search.passed:,} of {tried}, where {wanted:,} are needed."
    return SolverError(
        " ".join([said, *([f"The others failed: {reasons}."] if reasons else []), mend]), search.exercise.source
    )


def _kept(roster: ClassList, search: CandidateSearch) -> dict[int, Variant]:
    """Return the variants that the roster gives already, by the position of the student."""
    kept = {}
    for position, code in enumerate(roster.codes):
        if code:
            number = search.exercise.candidates.number_of(code)
            if number is None or not isinstance(variant := search.variant(number), Variant):
                raise FormatError(f"{quoted(code)} is no variant of this exercise.", roster.places[position])
            kept[position] = variant
    return kept


def _given_away(variants: Sequence[Variant], practice: Sequence[Variant]) -> list[str]:
    """Return the questions that the practice page would answer for everyone."""
    outcomes = zip(*(variant.outcome for variant in (*variants, *practice)), strict=True)
    return [
        str(k + 1)
        for k, each in enumerate(outcomes)
        if practice and len({*each}) == 1 and not variants[0].worked[k].can_be_guessed
    ]


def _notes(
    search: CandidateSearch, variants: Sequence[Variant], students: int, practice: Sequence[Variant]
) -> list[str]:
    notes = []
    if students > len(variants):
        notes.append(f"{students:,} students share {counted(len(variants), 'variant')}.")
    if repeats := len(variants) - len({variant.outcome for variant in variants}):
        notes.append(f"Variants with the very answers of another: {repeats:,}.")
    same = [
        str(k + 1) for k, texts in enumerate(zip(*(v.answers for v in variants), strict=True)) if len({*texts}) == 1
    ]
    if same and len(variants) > 2:
        notes.append(f"Questions with the same answer in every variant: {listing(same)}.")
    if ties := sorted(fault.question for fault in search.unavoidable if fault.kind == "tie"):
        notes.append(f"Questions with a tie in every candidate that was sampled: {listing([*map(str, ties)])}.")
    if told := _given_away(variants, practice):
        notes.append(f"The practice page has everyone's answer to question {listing(told)}, so it is with the keys.")
    if not practice:
        notes.append(
            "No variant is left over for practice. The practice page has those that are set, so it is with the keys."
        )
    return notes


@collector_paused()
def assign(
    exercise: FilePath,
    variants: int | None = None,
    seed: int = 0,
    *,
    roster: FilePath | None = None,
    practice: int = PRACTICE,
) -> Assignment:
    """Find `variants` of an exercise file that are fit to set, and some more for `practice`.

    With a `roster` each student is given one, by default a different one as far as they go. A student who has a
    variant on the roster keeps it. The same file and `seed` always give the same variants.
    """
    read, listed = read_exercise(exercise), None if roster is None else read_class_list(roster)
    search = CandidateSearch(read)
    kept = _kept(listed, search) if listed else {}
    taken = {variant.id: variant for variant in kept.values()}
    waiting = len(listed.people) - len(kept) if listed else 1
    wanted = waiting if variants is None else whole_number(variants, "the number of variants", 1) - len(taken)
    if wanted + whole_number(practice, "the number of variants for practice", 0) > MAX_VARIANTS:
        raise SolverError(f"the limit is {MAX_VARIANTS:,} variants.")
    fit = (variant for variant in search.fit(whole_number(seed, "the seed", 0)) if variant.id not in taken)
    new = list(islice(fit, max(wanted, 0)))
    chosen = (*taken.values(), *new)
    if not chosen or (variants is not None and len(new) < wanted):
        raise _too_few(search, variants or 1)
    answers = {variant.outcome for variant in chosen}
    spare = list(islice(fit, practice))
    # Where the answers are only actions, they are bound to come again.
    spare = [variant for variant in spare if variant.outcome not in answers or not variant.has_figures]
    turns = cycle([*new, *taken.values()])
    given = tuple(kept.get(position) or next(turns) for position in range(len(listed.people) if listed else 0))
    notes = _notes(search, chosen, len(given), spare)
    return Assignment(
        read, seed, chosen, tuple(spare), search.tried, search.passed, _rejections(search), tuple(notes), listed, given
    )
