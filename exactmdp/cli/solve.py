"""exactmdp solve MODEL"""

import argparse

from exactmdp.cli.common import load_model
from exactmdp.cli.results import add_certificate, add_result_arguments, certify, selection, show
from exactmdp.solvers.optimal_values import solve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_certificate(parser)


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    options = selection(args, mdp)
    solution = solve(mdp)
    certify(args, solution)
    return show(args, solution, **options)
