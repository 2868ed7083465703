"""exactmdp grade MODEL ANSWERS"""

import argparse

from exactmdp.claims.check import as_model
from exactmdp.claims.grading.grade import grade_sheet
from exactmdp.claims.judging.precision import Standard
from exactmdp.cli.check import add_judging_arguments, reader_for
from exactmdp.cli.common import add_model_arguments, load_model
from exactmdp.cli.output import write_json, write_text
from exactmdp.topics.show import render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("answers", metavar="ANSWERS", help="a CSV or xlsx sheet: a row a student, a column a question")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the marks and feedback as .csv, .tsv or .xlsx")
    add_judging_arguments(parser)


def run(args: argparse.Namespace) -> int:
    standard = Standard.of(args.digits, args.places, args.tolerance)
    reader = reader_for(as_model(load_model(args)), args)
    grading = grade_sheet(reader, args.answers, standard, not args.no_diagnosis)
    if args.output:
        grading.save(args.output, (args.model, *reader.inputs))
    if args.json:
        write_json(grading.as_json())
    else:
        ending = f"Wrote {args.output}." if args.output else "-o FILE writes each student's marks and feedback."
        write_text(f"{render(grading, full=True, students=not args.output)}\n\n{ending}")
    return 0
