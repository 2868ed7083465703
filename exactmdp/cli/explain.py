"""exactmdp explain MODEL [TOPIC...]"""

import argparse

from exactmdp.cli.common import (
    READING_OPTIONS,
    add_layout,
    add_model_arguments,
    add_reward_changes,
    document_text,
    is_given,
    load_model,
    named_for_page,
    refuse,
    settings,
    tell,
)
from exactmdp.cli.flags import add_flags, destination, given_texts, input_files, read_flags, refuse_fixing
from exactmdp.cli.subjects import is_about_episodes
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.text import write_file
from exactmdp.topics.core.options import PARAMETER, AnySubject, Option, policy_option
from exactmdp.topics.explain import choose_topics, format_of, lesson_options, subject_of, worked
from exactmdp.topics.learning.subject import READING, is_of_table
from exactmdp.topics.table import TOPICS, topics


def _options() -> list[Option]:
    """Return the options of every topic. Here each is a flag, since the topics are the positional arguments."""
    return [option._replace(positional=False) for topic in topics() for option in lesson_options(topic)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_layout(parser)
    add_reward_changes(parser)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"{', '.join(TOPICS)}; else the options choose")
    parser.add_argument("-o", "--output", metavar="FILE", help="write a .tex, .md, .html or .txt file")
    parser.add_argument("--state", metavar="STATE", help="work through only this state; the root of a tree")
    policy = policy_option("the policy to evaluate or follow, or to start the rounds from")
    add_flags(parser, [policy, *_options(), *READING])


def _subject(args: argparse.Namespace) -> AnySubject:
    """Read the first argument as what the topics are about, which is usually a model."""
    if not args.topics and is_about_episodes(args):
        args.topics = ["greedy" if is_of_table(args.method) else "learning"]
        args.method = None if is_of_table(args.method) else args.method
    subject = subject_of(args.topics)
    for option in READING:
        if is_given(args, destination(option)) and not (subject and option in subject.options):
            raise ExactMDPError(f"--{option.word} is for episodes. Give --method too, or the topic counts.")
    if subject is None or subject.read is None:
        return load_model(args)
    refuse(args, "without a model", *READING_OPTIONS, "scale", "shift", "shape")
    read = subject.read([args.model], settings(args), **given_texts(args, subject.options))
    return named_for_page(args, read, args.model)


def run(args: argparse.Namespace) -> int:
    format = (args.format or "terminal") if args.output is None else format_of(args.output, args.format)
    subject = _subject(args)
    given = [name for name in dict.fromkeys(map(destination, _options())) if is_given(args, name)]
    chosen = choose_topics(subject, args.topics, given, destination)
    if all(PARAMETER in topic.options for topic in chosen):
        refuse_fixing(args, subject)
    lessons = [(topic, read_flags(args, subject, lesson_options(topic))) for topic in chosen]
    text = document_text(args, lambda: worked(subject, lessons, args.state), format)
    if args.output is not None:
        write_file(
            args.output,
            text.rstrip("\n") + "\n",
            [*input_files(args, [*_options(), *READING]), *getattr(subject, "inputs", ())],
        )
    data = {"format": format, "text": text, "output": args.output}
    tell(args, text if args.output is None else f"Wrote {args.output}.", data)
    return 0
