"""The command of a topic: its flags come from the options that it declares, and it prints the topic's view or JSON.

A few commands stand for several topics, and their flags choose one.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

from exactmdp.cli.common import (
    add_layout,
    add_model_arguments,
    add_reward_changes,
    add_symbol_settings,
    load_model,
    named_for_page,
    present,
    refuse,
    settings,
    tell_written,
)
from exactmdp.cli.flags import (
    add_flags,
    destination,
    given_texts,
    input_files,
    read_flags,
    refuse_fixing,
    require_policy,
)
from exactmdp.errors import ExactMDPError
from exactmdp.model.hidden.pomdp import POMDP, check_hidden
from exactmdp.model.mdp import MDP, HiddenStatesError
from exactmdp.topics.core.options import AnySubject, Option
from exactmdp.topics.core.topic import AnyTopic
from exactmdp.topics.hidden.subject import OPTIONS as HIDDEN_OPTIONS
from exactmdp.topics.show import result_data, view_by
from exactmdp.topics.table import FOR_HIDDEN_STATES, topic_named, topic_showing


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
            if args.parameter is None and args.range is None and len(mdp.symbols) == 2:
                args.parameter = mdp.symbols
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
    if args.criterion is not None and not args.conditions:
        return "ranges"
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


def _options(topic: AnyTopic) -> list[Option]:
    return [*topic.options, *topic.view_options]


class TopicCommand:
    """The command that is called `command`, for the topic called `name`, or for those that its chooser has."""

    def __init__(self, command: str, name: str) -> None:
        self.chooser = CHOOSERS.get(command)
        self.topics = [topic_named(each) for each in (self.chooser.topics if self.chooser else [name])]
        self.for_hidden_states = FOR_HIDDEN_STATES.get(name)
        self.options = [option for topic in self.topics for option in _options(topic)]
        self.options += HIDDEN_OPTIONS.get(self.for_hidden_states or "", ())

    def _chosen(self, args: argparse.Namespace, subject: AnySubject) -> AnyTopic:
        """Return the topic that answers, and refuse the flags that it does not take."""
        topic, context = self.topics[0], "for a model without observations"
        if isinstance(subject, POMDP) and not topic.is_about(subject):
            if self.for_hidden_states is None:
                raise HiddenStatesError
            topic, context = topic_named(self.for_hidden_states), "for a POMDP"
            if topic.name == "controller":
                refuse(args, "for a POMDP, whose state is not seen. Give a plan with --controller", "policy")
        elif topic.subject and topic.subject.kind is POMDP:
            check_hidden(subject)
        elif self.chooser:
            topic = topic_named(self.chooser.choose(args, subject))
            context = self.chooser.topics[topic.name]
        taken = set(map(destination, _options(topic)))
        unused = [name for name in map(destination, self.options) if name not in taken]
        refuse(args, context, *unused, *([] if topic.answer else ["certificate"]))
        return topic

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        if (subject := self.topics[0].subject) and subject.read:
            parser.add_argument("subject", nargs="*" if subject.several else 1, metavar=subject.word, help=subject.help)
            add_symbol_settings(parser)
            add_flags(parser, subject.options)
        else:
            add_model_arguments(parser)
            add_reward_changes(parser)
        add_layout(parser)
        if self.chooser:
            self.chooser.add_arguments(parser)
        add_flags(parser, self.options)
        if self.topics[0].save:
            parser.add_argument("-o", "--output", metavar="FILE", help="write the result to a file")
        if any(topic.answer for topic in self.topics):
            parser.add_argument("--certificate", metavar="FILE", help="write a certificate for 'exactmdp verify'")

    def run(self, args: argparse.Namespace) -> int:
        topic = self.topics[0]
        kind, reading = topic.subject, topic.subject.options if topic.subject else ()
        subject: AnySubject
        if kind and kind.read:
            subject = kind.read(args.subject, settings(args), **given_texts(args, reading))
            subject = subject if kind.several else named_for_page(args, subject, args.subject[0])
        else:
            subject = load_model(args)
        topic = self._chosen(args, subject)
        shown = read_flags(args, subject, topic.view_options)
        options = read_flags(args, subject, topic.options)
        for option in topic.options:
            if option.required and option.name == "policy":
                require_policy(args, subject)
            elif option.required and option.name not in options:
                raise ExactMDPError(f"give --{option.word} {option.holds.value}: {option.help}.")
        result = topic.run(subject, **options)
        topic = topic_showing(topic, result)
        if topic.answer and args.certificate is not None:
            from exactmdp.certificates.certificate import write_certificate

            write_certificate(result, args.certificate, input_files(args, topic.options))
        if topic.save and args.output is not None:
            topic.save(result, args.output, input_files(args, [*reading, *topic.options]))
            return tell_written(args)
        return present(args, lambda: view_by(topic, result, **shown), lambda: result_data(topic, result, **shown))
