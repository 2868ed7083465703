"""exactmdp prove [THEOREM] [--on MODEL]"""

import argparse

from exactmdp.cli.common import READING_OPTIONS, add_layout, add_settings, load_model, present, refuse, settings
from exactmdp.cli.output import write_notice
from exactmdp.errors import ExactMDPError
from exactmdp.logic.checking.records import Proof, Survey
from exactmdp.logic.printing.booklet import slides_view
from exactmdp.logic.printing.views import verdict_data
from exactmdp.theorems.library import prove
from exactmdp.topics.show import view


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "theorem", nargs="?", metavar="THEOREM", help="a theorem or counterexample to print, or a .proof file to check"
    )
    parser.add_argument("--file", metavar="FILE", help="a proof file of your own, in which to look for THEOREM")
    parser.add_argument("--on", metavar="MODEL", help="show each step with this model's numbers")
    parser.add_argument("--all", action="store_true", help="print every proof, not just the verdicts")
    homework = parser.add_argument_group("homework")
    homework.add_argument(
        "--sheet",
        metavar="FILE",
        help="a teacher's solution, against which THEOREM, a file or a folder of answers, is marked",
    )
    homework.add_argument(
        "--handout", action="store_true", help="write a solution file with its proofs left open, for students"
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="where to write the handout, or the marks as .csv, .tsv or .xlsx"
    )
    add_settings(parser)
    add_layout(parser, "beamer")


def run(args: argparse.Namespace) -> int:
    if args.sheet is not None or args.handout:
        from exactmdp.cli.proof_homework import run_homework

        return run_homework(args)
    refuse(args, "without --sheet or --handout", "output")
    if args.on is None and settings(args):
        raise ExactMDPError("the theorems hold for every model. --discount and --set go with --on MODEL.")
    if args.on is None:
        refuse(args, "without --on MODEL", *READING_OPTIONS)
    model = None if args.on is None else load_model(args, args.on)
    if model is not None and args.theorem is None and args.file is None:
        write_notice(
            "exactmdp: this checks and evaluates every theorem, which takes some seconds. "
            "One is quicker, as in: exactmdp prove contraction --on MODEL."
        )
    result = prove(args.theorem, model, file=args.file)
    if args.format == "beamer":
        if not isinstance(result, Proof) or not result.proved:
            raise ExactMDPError("slides show one proved theorem. Name it, as in: exactmdp prove contraction.")
        return present(args, lambda: slides_view(result), dict)
    options = {"proofs": args.all} if isinstance(result, Survey) else {}
    present(args, lambda: view(result, **options), lambda: verdict_data(result))
    return 0 if result else 1
