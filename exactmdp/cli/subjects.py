"""The first argument of check, grade and plot, which may be episodes in place of a model."""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from exactmdp.cli.common import READING_OPTIONS, is_given, load_model, refuse, settings
from exactmdp.cli.flags import add_flags, destination, given_texts
from exactmdp.errors import ExactMDPError
from exactmdp.formats.episodes.signs import holds_episodes
from exactmdp.model.mdp import MDP, OtherSubject
from exactmdp.solvers.learning.log import Episodes
from exactmdp.topics.learning.subject import READING, SETTINGS, is_of_table, open_log, open_table, with_options

_FLAGS = (*(option for option in SETTINGS if option.name not in ("initial", "policy")), *READING)

_FOR_FEATURES = ("features", "weights", "behaviour", "step_size", "updates")  # these have a meaning for a model too


def add_episode_flags(parser: argparse.ArgumentParser, *also: str) -> None:
    """Add the flags of `learn`. Commands have their own --initial and --policy, unless these are `also` asked for."""
    more = (option for option in SETTINGS if option.name in also)
    add_flags(parser.add_argument_group("with episodes in place of a model"), [*_FLAGS, *more])


def refuse_episode_flags(
    args: argparse.Namespace, context: str = "for a model. For episodes, give --method too", but: Sequence[str] = ()
) -> None:
    for option in _FLAGS:
        if option.name not in but and is_given(args, destination(option)):
            raise ExactMDPError(f"--{option.word} has no meaning {context}.")


def feature_lines(args: argparse.Namespace, mdp: MDP) -> list[str]:
    """Return the flags about a model's linear features, as lines of a claims file."""
    options = (option for option in _FLAGS if option.name in _FOR_FEATURES and mdp.stands_for is None)
    words = {"weights": "first-weights", "step_size": "step-size"}
    return [f"{words.get(name, name)}: {text}" for name, text in given_texts(args, options).items()]


def is_about_episodes(args: argparse.Namespace) -> bool:
    return args.method is not None or holds_episodes(args.model)


def load_episodes(args: argparse.Namespace, policy: str | None = None) -> Episodes:
    """Read the first argument as episodes, or as a table of Q-values, with the flags as its settings."""
    refuse(args, "for episodes", *READING_OPTIONS, "in_place", "order")
    read = open_table if is_of_table(args.method) else open_log
    log = read([args.model], settings(args), **given_texts(args, READING))
    options = given_texts(args, (option for option in SETTINGS if option.name != "policy"))
    options |= {} if policy is None else {"policy": policy}
    # Any of these may name a file, which a command's output must not replace.
    texts = (text for text in (*options.values(), args.true_model) if isinstance(text, str))
    return with_options(replace(log, inputs=(*log.inputs, *texts)), options)


def load_subject(args: argparse.Namespace) -> MDP | OtherSubject:
    """Read the first argument of check or grade. With episodes, a lone --policy with no name is the one evaluated."""
    if not is_about_episodes(args):
        refuse_episode_flags(args, but=_FOR_FEATURES if args.features else ())
        return load_model(args)
    policy = args.policy[0] if len(args.policy) == 1 else None
    name, colon, _ = (policy or "").partition(":")
    log = load_episodes(args)
    args.initial = None
    if policy is None or (colon and name.strip().isidentifier() and log.names().find(name.strip()) is None):
        return log
    args.policy = []
    return with_options(replace(log, inputs=(*log.inputs, policy)), {"policy": policy})
