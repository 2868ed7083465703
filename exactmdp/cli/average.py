"""exactmdp average MODEL [--policy POLICY] [--blackwell | --expand ORDER]"""

import argparse

from exactmdp.cli.common import add_policy, load_model, read_policy_argument, refuse
from exactmdp.cli.results import add_certificate, add_result_arguments, certify, selection, show
from exactmdp.solvers.average import average_reward, blackwell, expansion
from exactmdp.topics.core.options import read_state


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_policy(parser, "the policy, instead of the best one")
    parser.add_argument("--relative-to", metavar="STATE", help="also show the bias shifted to be 0 in this state")
    parser.add_argument("--blackwell", action="store_true", help="find the actions that are optimal for all γ near 1")
    parser.add_argument("--expand", type=int, metavar="N", help="expand the value around γ = 1, up to (1 - γ)^N")
    add_certificate(parser)


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    options = selection(args, mdp)
    if args.blackwell:
        refuse(args, "with --blackwell", "policy", "relative_to", "expand", "certificate", "q")
        return show(args, blackwell(mdp), states=options["states"])
    policy = average_reward(mdp).policy if args.policy == "optimal" else read_policy_argument(mdp, args.policy)
    if args.expand is not None:
        refuse(args, "with --expand", "relative_to", "certificate", "q")
        return show(args, expansion(mdp, policy, args.expand), states=options["states"])
    reference = read_state(mdp, args.relative_to)
    result = average_reward(mdp, policy)
    certify(args, result)
    return show(args, result, relative_to=reference, **options)
