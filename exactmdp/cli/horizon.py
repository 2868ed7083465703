"""exactmdp horizon MODEL N"""

import argparse

from exactmdp.cli.common import add_policy, load_model, read_policy_argument, read_values_argument
from exactmdp.cli.results import add_result_arguments, selection, show
from exactmdp.solvers.horizon import finite_horizon


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    parser.add_argument("horizon", type=int, metavar="N", help="the number of decisions")
    parser.add_argument("--final", metavar="VALUES", help="what states are worth when time is up; 0 by default")
    add_policy(parser, "follow this policy, instead of the best actions")


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    options = selection(args, mdp)
    plan = finite_horizon(
        mdp, args.horizon, read_values_argument(mdp, args.final), read_policy_argument(mdp, args.policy)
    )
    if args.json or args.full:
        plan.trace.check_listing(plan.horizon)
    return show(args, plan, **options)
