"""exactmdp iterate MODEL [--method value|policy|modified]"""

import argparse
from typing import Any

from exactmdp.cli.common import (
    add_policy,
    load_model,
    read_policy_argument,
    read_values_argument,
    refuse,
)
from exactmdp.cli.results import add_result_arguments, selection, show
from exactmdp.errors import ExactMDPError
from exactmdp.model.brackets import split_labels
from exactmdp.model.mdp import MDP
from exactmdp.solvers.modified_policy_iteration import modified_policy_iteration
from exactmdp.solvers.policy_steps import policy_iteration
from exactmdp.solvers.stopping import CAP
from exactmdp.solvers.value_iteration import value_iteration


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--in-place", action="store_true", help="use each new value at once")
    parser.add_argument("--order", metavar="STATES", help="sweep in place in this order, such as 'warm, cool'")
    parser.add_argument("--initial", metavar="VALUES", help="the values of sweep 0: 'cool=1, *=0', a number or a file")


def sweep_options(args: argparse.Namespace, mdp: MDP) -> dict[str, Any]:
    order = None if args.order is None else split_labels(args.order)
    return {"in_place": args.in_place, "order": order, "initial": read_values_argument(mdp, args.initial)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    methods = ["value", "policy", "modified"]
    parser.add_argument("--method", choices=methods, default="value", help="value, policy or modified policy iteration")
    add_policy(parser, "the fixed policy of value iteration, or the first of policy iteration")
    add_sweep_arguments(parser)
    parser.add_argument("--steps", action="store_true", help="show every sweep of value iteration")
    stop = parser.add_argument_group("when to stop; by default, once the policy is proved optimal")
    stop.add_argument("--sweeps", type=int, metavar="K", help="after K sweeps; for modified, K sweeps make a round")
    stop.add_argument("--rounds", type=int, metavar="K", help="after K rounds of modified policy iteration")
    stop.add_argument("--tolerance", metavar="X", help="once the error is proved to be at most X")
    stop.add_argument("--until-optimal", action="store_true", help="also once the greedy policy is proved optimal")
    stop.add_argument("--cap", type=int, metavar="K", help=f"give up after K sweeps or rounds (default {CAP:,})")


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    options, policy = selection(args, mdp), read_policy_argument(mdp, args.policy)
    cap = CAP if args.cap is None else args.cap
    if cap < 0:
        raise ExactMDPError(f"--cap must be a whole number from 0 up, not {cap}.")
    if args.method == "value":
        refuse(args, "for value iteration", "rounds")
        if args.sweeps is not None:
            refuse(args, "with --sweeps", "cap")
        stop = {"tolerance": args.tolerance, "until_optimal": args.until_optimal or None, "max_sweeps": cap}
        sweeps = value_iteration(mdp, args.sweeps, policy=policy, **sweep_options(args, mdp), **stop)
        if args.steps and (args.json or args.full):
            sweeps.trace.check_listing(sweeps.sweeps)
        return show(args, sweeps, steps=args.steps, **options)
    refuse(args, "for policy iteration", "in_place", "order", "until_optimal")
    if args.method == "policy":
        refuse(args, "unless --method is value or modified", "sweeps", "rounds", "tolerance", "initial", "cap")
        return show(args, policy_iteration(mdp, policy), **options)
    if args.sweeps is None:
        raise ExactMDPError("say how many sweeps make a round, as in --sweeps 3.")
    if args.rounds is not None:
        refuse(args, "with --rounds", "cap")
    stop = {"rounds": args.rounds, "tolerance": args.tolerance, "max_rounds": cap}
    values = read_values_argument(mdp, args.initial)
    return show(args, modified_policy_iteration(mdp, args.sweeps, policy, values=values, **stop), **options)
