"""exactmdp convert MODEL OUTPUT"""

import argparse

from exactmdp.cli.common import add_model_arguments, load_model, tell
from exactmdp.cli.flags import input_files
from exactmdp.formats.models.saving import save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("output", metavar="OUTPUT", help="the file to write: .yaml, .json, .csv, .tsv or .drn")


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    save(mdp, args.output, inputs=input_files(args))
    rows = sum(len(outcomes) for state in getattr(mdp, "mdp", mdp).structure.rows for outcomes in state)
    data = {"output": args.output, "states": str(len(mdp.states)), "transitions": str(rows)}
    tell(args, f"Wrote {args.output}: {len(mdp.states):,} states, {rows:,} transitions.", data)
    return 0
