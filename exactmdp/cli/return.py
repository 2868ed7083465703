"""exactmdp return REWARD... [--forever REWARD...]"""

import argparse

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.cli.common import add_symbol_settings, settings
from exactmdp.cli.results import add_layout, present
from exactmdp.document.json_values import exact_data
from exactmdp.errors import ExactMDPError
from exactmdp.model.brackets import split_labels
from exactmdp.solvers.policy_values import evaluate
from exactmdp.topics.values.returns import return_view, reward_process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rewards", nargs="*", metavar="REWARD", help="the rewards, from the first, which is not discounted"
    )
    parser.add_argument(
        "--forever", nargs="+", default=[], metavar="REWARD", help="rewards that then repeat without end"
    )
    add_symbol_settings(parser)
    add_layout(parser)


def run(args: argparse.Namespace) -> int:
    for word in args.rewards + args.forever:
        if "," in word.rstrip(",") and ", " not in word:
            raise ExactMDPError("put spaces between the rewards, and write decimals with a point.")
    first, cycle = ([r for word in words for r in split_labels(word)] for words in (args.rewards, args.forever))
    if not first and not cycle:
        raise ExactMDPError("give the rewards, as in: exactmdp return 1 2 3 --discount 0.9")
    result = evaluate(reward_process(first, cycle).subs({DISCOUNT: DISCOUNT, **settings(args)}))

    def data() -> dict[str, object]:
        returns = [exact_data(result.values.exact(step)) for step in result.mdp.nonterminal]
        return {"return": returns[0], "returns": returns, "oscillating": 0 in result.oscillating}

    return present(args, lambda: return_view(result, len(first)), data)
