"""exactmdp check MODEL CLAIM..."""

import argparse
import os
from dataclasses import replace

from exactmdp.claims.check import as_model, file_model, new_reader, read_lines, read_texts, verdicts_on
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.lines import file_lines
from exactmdp.cli.common import add_settings, reading_options, settings
from exactmdp.cli.flags import add_flags
from exactmdp.cli.output import write_json, write_text
from exactmdp.cli.subjects import add_episode_flags, feature_lines, load_subject, refuse_episode_flags
from exactmdp.document.phrases import reading_notes
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.data import setting_data
from exactmdp.topics.core.options import IN_PLACE, INITIAL, SWEEP_ORDER
from exactmdp.topics.show import render

_FILE_SUFFIXES = (".txt", ".claims", ".md", ".csv", ".tsv", ".xlsx", ".yaml", ".yml")


def add_judging_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that check and grade share."""
    parser.add_argument(
        "--policy", action="append", default=[], metavar="NAME:POLICY", help="name a policy, as in 'lazy: *=slow'"
    )
    add_flags(parser, [IN_PLACE, SWEEP_ORDER, INITIAL])
    parser.add_argument("--digits", type=int, metavar="N", help="a rounded figure needs N significant digits")
    parser.add_argument("--places", type=int, metavar="N", help="a rounded figure needs N decimal places")
    parser.add_argument("--tolerance", metavar="X", help="accept an error up to X, such as 0.01 or 1%%")
    parser.add_argument("--no-diagnosis", action="store_true", help="do not look for the slip behind wrong figures")
    add_episode_flags(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a model file or bundled example; or a claims file that names one"
    )
    claims = parser.add_argument(
        "claims", nargs="+", default=[], metavar="CLAIM", help="a claim such as 'V*(cool) = 3.5', or a claims file"
    )
    claims.required = False  # with nargs="*", argparse would refuse an option between the model and the claims
    add_settings(parser)
    add_judging_arguments(parser)


def reader_for(mdp: MDP, args: argparse.Namespace) -> Reader:
    """Return a reader that knows what the options say."""
    reader = new_reader(mdp, None, settings(args))
    for option in args.policy:
        name, colon, policy = option.partition(":")
        is_named = colon and name.strip().rstrip("'").isidentifier() and name.strip() not in map(str, mdp.states)
        reader.define(*((name.strip(), policy.strip()) if is_named else ("pi", option)))
    lines = {"sweeps": "in place" if args.in_place else None, "order": args.order, "initial": args.initial}
    for key, text in lines.items():  # as if they stood in a claims file
        if text is not None:
            reader.set(key, text)
    read_texts(reader, feature_lines(args, mdp), quoting=False)
    return reader


def run(args: argparse.Namespace) -> int:
    standard = Standard.of(args.digits, args.places, args.tolerance)
    options = reading_options(args) | {"constants": settings(args)}
    if args.claims:
        reader = reader_for(as_model(load_subject(args)), args)
    elif os.path.exists(args.model):
        refuse_episode_flags(args, "with a claims file alone. Write it as a line there")
        lines = file_lines(args.model)
        reader = reader_for(file_model(lines, args.model, **options), args)
        read_lines(reader, lines, args.model, **options)
    else:
        raise ClaimError(f"give a model and claims such as 'V*(s) = 3.5'; {quoted(args.model)} is no claims file.")
    for claim in args.claims:
        if os.path.exists(claim) or (claim.lower().endswith(_FILE_SUFFIXES) and not {*":="} & {*claim}):
            # What one file sets and defines does not reach the next.
            scope, count = reader.scope, len(reader.claims)
            read_lines(reader, file_lines(claim), claim, **options)
            if len(reader.claims) == count:
                raise ClaimError("there is no claim in this file, and what it sets does not reach beyond it.", claim)
            reader.scope = replace(scope, mdp=reader.scope.mdp)  # a stand-in keeps the names that it has gained
        else:
            read_texts(reader, [claim], quoting=len(args.claims) > 1)
    verdicts = verdicts_on(reader, standard, not args.no_diagnosis)
    if args.json:
        facts = setting_data(reader.scope.mdp)["model"]
        write_json(verdicts.as_json() | {key: facts[key] for key in ("unending", "rescaled") if key in facts})
    else:
        write_text("\n\n".join([render(verdicts, full=True), *reading_notes(reader.scope.mdp)]))
    return 0 if verdicts else 1
