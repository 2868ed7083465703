"""The command of a topic: its flags come from the options that it declares, and it prints the topic's view or JSON."""

import argparse
from typing import Any

from exactmdp.cli.choosing import CHOOSERS
from exactmdp.cli.common import (
    add_model_arguments,
    add_reward_changes,
    add_symbol_settings,
    load_model,
    refuse,
    settings,
)
from exactmdp.cli.flags import add_flags, destination, input_files, read_flags, require_policy
from exactmdp.cli.results import add_layout, present
from exactmdp.errors import ExactMDPError
from exactmdp.topics.core.options import Option
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.show import result_data
from exactmdp.topics.table import topic_named


def _options(topic: Topic[Any]) -> list[Option]:
    return [*topic.options, *topic.view_options]


class TopicCommand:
    """The command that is called `command`, for the topic called `name`, or for those that its chooser has."""

    def __init__(self, command: str, name: str) -> None:
        self.chooser = CHOOSERS.get(command)
        self.topics = [topic_named(each) for each in (self.chooser.topics if self.chooser else [name])]
        self.options = [option for topic in self.topics for option in _options(topic)]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        if subject := self.topics[0].subject:
            parser.add_argument("subject", nargs="*" if subject.several else 1, metavar=subject.word, help=subject.help)
            add_symbol_settings(parser)
        else:
            add_model_arguments(parser)
            add_reward_changes(parser)
        add_layout(parser)
        if self.chooser:
            self.chooser.add_arguments(parser)
        add_flags(parser, self.options)
        if any(topic.answer for topic in self.topics):
            parser.add_argument("--certificate", metavar="FILE", help="write a certificate for 'exactmdp verify'")

    def run(self, args: argparse.Namespace) -> int:
        topic = self.topics[0]
        subject: Any = topic.subject.read(args.subject, settings(args)) if topic.subject else load_model(args)
        if self.chooser:
            topic = topic_named(self.chooser.choose(args, subject))
            taken = set(map(destination, _options(topic)))
            unused = [name for name in map(destination, self.options) if name not in taken]
            refuse(args, self.chooser.topics[topic.name], *unused, *([] if topic.answer else ["certificate"]))
        shown = read_flags(args, subject, topic.view_options)
        options = read_flags(args, subject, topic.options)
        for option in topic.options:
            if option.required and option.name == "policy":
                require_policy(args, subject)
            elif option.required and option.name not in options:
                raise ExactMDPError(f"give --{option.word} {option.holds.value}: {option.help}.")
        result = topic.run(subject, **options)
        if topic.answer and args.certificate is not None:
            from exactmdp.certificates.certificate import write_certificate

            write_certificate(result, args.certificate, input_files(args, topic.options))
        return present(args, lambda: topic.view(result, **shown), lambda: result_data(topic, result, **shown))
