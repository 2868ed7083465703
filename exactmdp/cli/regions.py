"""exactmdp regions MODEL [--parameter NAME] [--policy POLICY [--beats POLICY] | --state STATE --action ACTION]"""

import argparse
from typing import Any

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.cli.common import add_policy, load_model, read_policy_argument, refuse, settings
from exactmdp.cli.results import add_result_arguments, present, selection, show
from exactmdp.document.json_values import exact_data
from exactmdp.errors import ExactMDPError
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.parametric.conditions import optimality_conditions
from exactmdp.solvers.parametric.regions import regions
from exactmdp.solvers.parametric.walk import freed
from exactmdp.solvers.parametric.where import better_spans, optimal_spans
from exactmdp.topics.core.data import setting_data
from exactmdp.topics.core.options import read_state
from exactmdp.topics.parametric.views import spans_view


def add_range_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--parameter", metavar="NAME", help="the symbol to vary; by default the free one, or else γ")
    parser.add_argument("--range", nargs=2, metavar=("LOW", "HIGH"), help="its range, such as -3 0 or -inf inf")


def refuse_fixing(args: argparse.Namespace, mdp: MDP) -> None:
    """Raise an error if --discount or --set gives a value to the very symbol that is to vary."""
    varied = set(freed(mdp, args.parameter).symbols).difference(mdp.symbols)
    for symbol in varied.intersection(settings(args)):
        raise ExactMDPError(
            f"{shown_name(symbol)} is the symbol that varies here, so a value for it would have no effect. "
            "Leave the value out, or name another symbol with --parameter."
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_range_arguments(parser)
    add_policy(parser, "ask where this policy is optimal")
    parser.add_argument("--action", metavar="ACTION", help="ask where this action is optimal in the --state")
    parser.add_argument("--beats", metavar="POLICY", help="ask where --policy is better than this one")
    parser.add_argument("--conditions", action="store_true", help="answer --policy with inequalities")


def run(args: argparse.Namespace) -> int:
    mdp = load_model(args)
    if "optimal" not in (args.policy, args.beats):  # which stands for the best policy at the given value
        refuse_fixing(args, mdp)
    if args.policy is None:
        refuse(args, "without --policy", "beats", "conditions")
        if args.action is None:
            options = selection(args, mdp)
            return show(args, regions(mdp, args.parameter, args.range), **options)
    refuse(args, "with --policy or --action", "q")
    if len(args.state or ()) > 1 or (args.action is not None and args.policy is None and not args.state):
        raise ExactMDPError("give one --state for this question.")
    state = read_state(mdp, args.state[0] if args.state else None)
    where: dict[str, Any] = {"parameter": args.parameter, "bounds": args.range}
    if args.policy is None:
        spans = optimal_spans(mdp, state=state, action=args.action, **where)
        action = mdp.actions(state)[mdp.action_index(mdp.index(state), args.action)]
        return _answer(args, mdp, f"In state {label_text(state)}, {label_text(action)} is optimal", spans)
    refuse(args, "with --policy", "action")
    policy = read_policy_argument(mdp, args.policy)
    if args.beats is not None:
        refuse(args, "with --beats", "conditions")
        spans = better_spans(mdp, policy, read_policy_argument(mdp, args.beats), state=state, **where)
        place = "(in some state, and worse in none)" if state is None else f"in state {label_text(state)}"
        return _answer(args, mdp, f"The policy is better than the other {place}", spans)
    refuse(args, "when a whole policy is asked about", "state")
    if args.conditions or (args.parameter is None and len(mdp.symbols) > 1):
        refuse(args, "for conditions", "range")
        return show(args, optimality_conditions(freed(mdp, args.parameter), policy))
    return _answer(args, mdp, "The policy is optimal", optimal_spans(mdp, policy, **where))


def _answer(args: argparse.Namespace, mdp: MDP, subject: str, spans: list[Span]) -> int:
    model = freed(mdp, spans[0].symbol if spans else args.parameter)
    data = {**setting_data(model), "ranges": [*map(exact_data, spans)]}
    return present(args, lambda: spans_view(model, subject, spans), lambda: data)
