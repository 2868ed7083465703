"""exactmdp evaluate MODEL --policy POLICY"""

import argparse

from exactmdp.cli.common import add_policy, load_model, required_policy
from exactmdp.cli.results import add_certificate, add_result_arguments, certify, selection, show
from exactmdp.solvers.policy_values import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_policy(parser, "the policy, which a Markov chain does not need")
    add_certificate(parser)


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    options = selection(args, mdp)
    evaluation = evaluate(mdp, required_policy(mdp, args.policy))
    certify(args, evaluation)
    return show(args, evaluation, **options)
