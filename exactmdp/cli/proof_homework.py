"""exactmdp prove SHEET --handout, and exactmdp prove ANSWERS --sheet SHEET"""

import argparse
from os.path import isdir

from exactmdp.claims.grading.mark_files import points_text
from exactmdp.claims.grading.marks import Grading
from exactmdp.cli.common import READING_OPTIONS, present, refuse, settings, tell
from exactmdp.cli.output import write_text
from exactmdp.document.blocks import Document, Paragraph, Table
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.text import write_file
from exactmdp.theorems.homework.marking import mark_proofs
from exactmdp.theorems.homework.sheet import proof_handout
from exactmdp.topics.show import view

_VERDICTS = {"exact": "proved", "wrong": "wrong", "review": "not accepted", "unreadable": "unreadable", "blank": "open"}


def run_homework(args: argparse.Namespace) -> int:
    refuse(args, "for homework", "file", "on", "all", *READING_OPTIONS)
    if settings(args) or args.format == "beamer":
        raise ExactMDPError("--discount, --set and slides have no meaning for homework.")
    return _hand_out(args) if args.handout else _mark(args)


def _hand_out(args: argparse.Namespace) -> int:
    refuse(args, "with --handout", "format")
    if (args.theorem is None) == (args.sheet is None):
        raise ExactMDPError("name one solution, as in: exactmdp prove solution.proof --handout -o homework.proof")
    sheet = args.sheet or args.theorem
    text = proof_handout(sheet)
    if args.output is None:
        tell(args, text.rstrip(), {"handout": text})
    else:
        write_file(args.output, text, overwrite=False)  # it may hold a student's work by now
        tell(args, f"Wrote {args.output}.", {"wrote": args.output})
    return 0


def _answer_view(grading: Grading) -> Document:
    """The verdict on each part of one answer, and what to mend."""
    (student,) = grading.students
    rows = [
        [name, _VERDICTS[mark.status], f"{points_text(worth) if mark.status == 'exact' else 0} of {points_text(worth)}"]
        for name, worth, mark in zip(grading.questions, grading.points, student.marks, strict=True)
    ]
    feedback = map(Paragraph, grading.feedback(student).splitlines())
    score = f"Score: {points_text(student.score)} of {points_text(grading.total)}."
    return [Table(["part", "verdict", "points"], rows, "llr"), *feedback, Paragraph(score)]


def _mark(args: argparse.Namespace) -> int:
    if args.theorem is None:
        raise ExactMDPError("name the answer, or a folder of them: exactmdp prove answer.proof --sheet solution.proof")
    grading = mark_proofs(args.sheet, args.theorem)
    if args.output is not None:
        grading.save(args.output)
    present(args, lambda: view(grading) if isdir(args.theorem) else _answer_view(grading), grading.as_json)
    if args.output is not None and not args.json and args.format in (None, "terminal"):
        write_text(f"\nWrote {args.output}.")
    return 0 if all(mark.status == "exact" for student in grading.students for mark in student.marks) else 1
