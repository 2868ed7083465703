"""exactmdp grade MODEL ANSWERS"""

import argparse
import os
from dataclasses import replace
from typing import get_args

from exactmdp.claims.check import as_model
from exactmdp.claims.grading.attempts import Attempts
from exactmdp.claims.grading.grade import grade_sheet
from exactmdp.claims.grading.marks import Grading
from exactmdp.claims.judging.precision import Standard
from exactmdp.cli.check import add_judging_arguments, reader_for
from exactmdp.cli.common import READING_OPTIONS, add_model_arguments, refuse
from exactmdp.cli.output import write_json, write_text
from exactmdp.cli.subjects import load_subject, refuse_episode_flags
from exactmdp.english import listing
from exactmdp.errors import ExactMDPError, quoted
from exactmdp.formats.files.folders import require_new_folder
from exactmdp.homework.recognising import is_exercise_file
from exactmdp.memory import collector_paused
from exactmdp.topics.show import render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("answers", metavar="ANSWERS", help="a CSV or xlsx sheet, or a course system's export")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the marks and feedback as .csv, .tsv or .xlsx")
    parser.add_argument("--gradebook", metavar="FILE", help="write the scores as a .csv that the course system imports")
    parser.add_argument("--feedback", metavar="FOLDER", help="write a text for each student into a new folder")
    parser.add_argument("--attempt", choices=get_args(Attempts), help="which of a student's attempts counts")
    add_judging_arguments(parser)
    group = parser.add_argument_group("with an exercise file as the MODEL")
    group.add_argument("--roster", metavar="FILE", help="the roster.csv that assign wrote, with each student's variant")
    group.add_argument(
        "--column", action="append", metavar="N=HEADING", help="the column of question N, or of the variant"
    )


def _chosen_columns(args: argparse.Namespace) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for text in args.column or ():
        role, equals, heading = text.partition("=")
        if not equals or chosen.setdefault(role.strip().lower(), heading) != heading:
            raise ExactMDPError(f"--column takes N=HEADING, once for each question; not {quoted(text)}.")
    return chosen


def _graded(args: argparse.Namespace) -> Grading:
    standard, diagnoses = Standard.of(args.digits, args.places, args.tolerance), not args.no_diagnosis
    if is_exercise_file(args.model):
        refuse_episode_flags(args, "with an exercise, whose file of episodes has the settings")
        from exactmdp.homework.exercise_file import read_exercise
        from exactmdp.homework.marking import grade_exercise

        given = ["discount", "in_place", "order", "initial", *(name for name in ("set", "policy") if vars(args)[name])]
        refuse(args, "with an exercise file, which has its own settings", *given, *READING_OPTIONS)
        exercise = read_exercise(args.model)
        return grade_exercise(
            exercise, args.answers, standard, diagnoses, args.attempt, args.roster, _chosen_columns(args)
        )
    refuse(args, "without an exercise file in the place of the model", "roster", "column")
    reader = reader_for(as_model(load_subject(args)), args)
    grading = grade_sheet(reader, args.answers, standard, diagnoses, args.attempt)
    of_episodes = getattr(reader.scope.mdp.stands_for, "inputs", ())
    return replace(grading, inputs=(*grading.inputs, args.model, *of_episodes, *map(str, reader.inputs)))


@collector_paused()
def run(args: argparse.Namespace) -> int:
    outputs = [name for name in (args.output, args.gradebook, args.feedback) if name]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise ExactMDPError("-o, --gradebook and --feedback each need a name of their own.")
    if args.feedback:
        require_new_folder(args.feedback)
    grading = _graded(args)
    if args.output:
        grading.save(args.output)
    if args.gradebook:
        grading.save_gradebook(args.gradebook)
    if args.feedback:
        grading.save_feedback(args.feedback)
    if args.json:
        write_json(grading.as_json())
    else:
        ending = f"Wrote {listing(outputs)}." if outputs else "-o FILE writes each student's marks and feedback."
        write_text(f"{render(grading, full=True, students=not args.output)}\n\n{ending}")
    return 0
