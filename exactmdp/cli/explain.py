"""exactmdp explain MODEL [TOPIC...]"""

import argparse

from exactmdp.cli.common import add_policy, load_model, read_policy_argument
from exactmdp.cli.iterate import add_sweep_arguments, sweep_options
from exactmdp.cli.output import write, write_json
from exactmdp.cli.regions import add_range_arguments, refuse_fixing
from exactmdp.cli.results import add_result_arguments, document_text, input_files
from exactmdp.formats.files.output import write_file
from exactmdp.topics.explain import TOPICS, format_of, worked


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser, by_state=False)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"{', '.join(TOPICS)}; else the options choose")
    parser.add_argument("-o", "--output", metavar="FILE", help="write a .tex, .md, .html or .txt file")
    parser.add_argument("--state", metavar="STATE", help="work through only this state; the root of a tree")
    add_policy(parser, "the policy to evaluate or sweep, or to start the rounds from")
    parser.add_argument("--sweeps", type=int, metavar="K", help="work through K sweeps")
    parser.add_argument("--sweep", type=int, metavar="K", help="work through only sweep K")
    add_sweep_arguments(parser)
    parser.add_argument("--round", type=int, metavar="K", help="work through only round K of policy iteration")
    parser.add_argument("--depth", type=int, metavar="K", help="the depth of the expectimax tree")
    add_range_arguments(parser)


def run(args: argparse.Namespace) -> int:
    format = (args.format or "terminal") if args.output is None else format_of(args.output, args.format)
    mdp = load_model(args)
    if set(args.topics) == {"thresholds"} or (not args.topics and (args.parameter or args.range)):
        refuse_fixing(args, mdp)
    options = {name: getattr(args, name) for name in ("sweeps", "sweep", "round", "depth", "parameter")}
    options |= {"policy": read_policy_argument(mdp, args.policy), "bounds": args.range, **sweep_options(args, mdp)}
    text = document_text(args, lambda: worked(mdp, args.topics, args.state, options), format)
    if args.output is not None:
        write_file(args.output, text.rstrip("\n") + "\n", input_files(args))
    if args.json:
        write_json({"format": format, "text": text, "output": args.output})
    else:
        write(text if args.output is None else f"Wrote {args.output}.")
    return 0
