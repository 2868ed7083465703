"""exactmdp convert MODEL OUTPUT"""

import argparse

from exactmdp.cli.common import add_model_arguments, load_model, tell_written
from exactmdp.cli.flags import input_files
from exactmdp.formats.models.saving import save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("output", metavar="OUTPUT", help="the file to write: .yaml, .json, .csv, .tsv or .drn")


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    save(mdp, args.output, inputs=input_files(args))
    states, rows = len(mdp.states), getattr(mdp, "mdp", mdp).structure.count_transitions()
    return tell_written(args, f": {states:,} states, {rows:,} transitions.", states=str(states), transitions=str(rows))
