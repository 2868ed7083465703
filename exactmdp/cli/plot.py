"""exactmdp plot MODEL -o FILE [--kind KIND]"""

import argparse
from pathlib import Path

from exactmdp.cli.common import add_model_arguments, load_model, refuse, tell
from exactmdp.cli.flags import add_flags, input_files, read_flags
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.text import write_file
from exactmdp.pictures.picture import picture_format
from exactmdp.topics.plot import KINDS, OPTIONS, dot, plot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .svg, .png, .pdf or .dot file")
    parser.add_argument(
        "--kind",
        type=str.lower,
        choices=list(KINDS),
        help="a grid with values and arrows; values and actions against the state; V* or Q* against a symbol; "
        "value iteration's error; the transition graph",
    )
    add_flags(parser, OPTIONS)


def run(args: argparse.Namespace) -> int:
    is_dot = Path(args.output).suffix.lower() in (".dot", ".gv")
    if not is_dot:
        picture_format(args.output)  # before any solving
    mdp = load_model(args)
    options = read_flags(args, mdp, OPTIONS)
    inputs = input_files(args, OPTIONS)
    if is_dot:
        if args.kind not in (None, "graph"):
            raise ExactMDPError("only the graph can be written as DOT.")
        refuse(args, "for the graph", "state", "parameter", "range", "sweeps")
        write_file(args.output, dot(mdp, **options), inputs)
        description = "the transition graph, for Graphviz"
    else:
        picture = plot(mdp, args.kind, **options)
        picture.save(args.output, inputs)
        description = picture.description
    tell(args, f"Wrote {args.output}: {description}.", {"output": args.output, "description": description})
    return 0
