"""exactmdp report MODEL -o FILE.html"""

import argparse

from exactmdp.cli.common import add_model_arguments, load_model, tell_written
from exactmdp.cli.flags import add_flags, input_files
from exactmdp.reports.page import report
from exactmdp.topics.core.drawing import SWEEPS
from exactmdp.topics.core.options import BOUNDS, PARAMETER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the page to write, such as page.html")
    add_flags(parser, [PARAMETER, BOUNDS])
    parser.add_argument("--sweeps", type=int, default=SWEEPS, metavar="K", help=f"sweeps to step through ({SWEEPS})")


def run(args: argparse.Namespace) -> int:
    choice = {"parameter": args.parameter, "bounds": args.range, "sweeps": args.sweeps}
    report(load_model(args), args.output, inputs=input_files(args), **choice)
    return tell_written(args, ". Open it in a browser; it needs no network.")
