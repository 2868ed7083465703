"""exactmdp chain MODEL [--policy POLICY [--steps N] | --plan ACTIONS]"""

import argparse
from typing import Any

from exactmdp.cli.common import (
    add_policy,
    load_model,
    read_values_argument,
    refuse,
    required_policy,
)
from exactmdp.cli.results import add_result_arguments, show
from exactmdp.errors import ExactMDPError, LabelError
from exactmdp.model.brackets import split_labels
from exactmdp.model.mdp import MDP
from exactmdp.solvers.chain import chain, plan
from exactmdp.topics.core.options import read_state


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser, by_state=False)
    add_policy(parser, "the policy, which a Markov chain does not need")
    parser.add_argument("--start", metavar="START", help="a state, or a distribution such as 'cool=1/2, warm=1/2'")
    parser.add_argument("--steps", type=int, metavar="N", help="show the distribution and return of N steps")
    parser.add_argument(
        "--plan", metavar="ACTIONS", help="take these actions whatever happens, such as 'up, up, right'"
    )


def _start(mdp: MDP, text: str | None) -> Any:
    try:
        return read_state(mdp, text)
    except LabelError:
        if not any(sign in str(text) for sign in "=:."):
            raise
    return read_values_argument(mdp, text)


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    start = _start(mdp, args.start)
    if start is None and mdp.exact_start is None and (args.plan is not None or args.steps is not None):
        raise ExactMDPError("the model has no start. Give one with --start.")
    if args.plan is not None:
        refuse(args, "with --plan", "policy", "steps")
        return show(args, plan(mdp, split_labels(args.plan), start))
    followed = chain(mdp, required_policy(mdp, args.policy))
    return show(args, followed, start=start) if args.steps is None else show(args, followed.after(args.steps, start))
