"""The commands that stand for several topics, and how their flags choose one."""

import argparse
from collections.abc import Callable
from typing import NamedTuple

from exactmdp.cli.common import refuse
from exactmdp.cli.flags import refuse_fixing, require_policy
from exactmdp.errors import ExactMDPError
from exactmdp.model.mdp import MDP


class Chooser(NamedTuple):
    """`topics` has, for each topic, the words that end the refusal of a flag which that topic does not take."""

    topics: dict[str, str]
    choose: Callable[[argparse.Namespace, MDP], str]
    add_arguments: Callable[[argparse.ArgumentParser], object] = lambda parser: None


def _iterate(args: argparse.Namespace, mdp: MDP) -> str:
    if args.cap is not None and args.cap < 0:
        raise ExactMDPError(f"--cap must be a whole number from 0 up, not {args.cap}.")
    if args.method == "value":
        if args.sweeps is not None:
            refuse(args, "with --sweeps", "cap")
        return "sweeps"
    refuse(args, "for policy iteration", "in_place", "order", "until_optimal")
    args.steps = False  # every round is shown anyway
    if args.method == "policy":
        return "rounds"
    if args.rounds is not None:
        refuse(args, "with --rounds", "cap")
    return "modified"


def _regions(args: argparse.Namespace, mdp: MDP) -> str:
    refuse_fixing(args, mdp)
    if args.policy is None:
        refuse(args, "without --policy", "beats", "conditions")
        if args.action is None:
            return "thresholds"
    refuse(args, "with --policy or --action", "q")
    if len(args.state or ()) > 1 or (args.policy is None and not args.state):
        raise ExactMDPError("give one --state for this question.")
    args.state = args.state[0] if args.state else None
    if args.policy is None:
        return "ranges"
    refuse(args, "with --policy", "action")
    if args.beats is not None:
        refuse(args, "with --beats", "conditions")
        return "ranges"
    refuse(args, "when a whole policy is asked about", "state")
    return "conditions" if args.conditions or (args.parameter is None and len(mdp.symbols) > 1) else "ranges"


def _average(args: argparse.Namespace, mdp: MDP) -> str:
    if args.blackwell:
        return "blackwell"
    return "average" if args.expand is None else "expansion"


def _chain(args: argparse.Namespace, mdp: MDP) -> str:
    if args.plan is None and args.steps is None:
        return "chain"
    if args.start is None and mdp.exact_start is None:
        raise ExactMDPError("the model has no start. Give one with --start.")
    if args.plan is None:
        require_policy(args, mdp)
    else:
        refuse(args, "with --plan", "policy", "steps")
    return "course"


CHOOSERS = {
    "iterate": Chooser(
        {
            "sweeps": "for value iteration",
            "rounds": "unless --method is value or modified",
            "modified": "for policy iteration",
        },
        _iterate,
        lambda parser: parser.add_argument(
            "--method",
            choices=["value", "policy", "modified"],
            default="value",
            help="value, policy or modified policy iteration; by default a run stops once its policy is proved optimal",
        ),
    ),
    "regions": Chooser(
        {"thresholds": "without --policy", "ranges": "with --policy or --action", "conditions": "for conditions"},
        _regions,
        lambda parser: parser.add_argument(
            "--conditions", action="store_true", help="answer --policy with inequalities"
        ),
    ),
    "average": Chooser(
        {"average": "for gain and bias", "blackwell": "with --blackwell", "expansion": "with --expand"},
        _average,
        lambda parser: parser.add_argument(
            "--blackwell", action="store_true", help="find the actions that are optimal for all γ near 1"
        ),
    ),
    "chain": Chooser({"chain": "for a chain", "course": "with --plan or --steps"}, _chain),
}
