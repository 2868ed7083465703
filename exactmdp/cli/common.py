"""What the commands share: the arguments that give a model, and those that say how to print a result."""

import argparse
import os
import sys
from collections.abc import Callable
from math import log10
from pathlib import Path

from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.cli.output import write_json, write_notice, write_text
from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Format
from exactmdp.document.writing import write
from exactmdp.errors import ExactMDPError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.options import Keywords

READING_OPTIONS = ("objective", "unending", "assume", "rescale", "underlying", "target", "reward")
_LARGE = 500_000  # transitions
# These commands need one set of exact values at most, unless an option asks for more.
_BRIEF = {"solve", "evaluate", "iterate", "horizon", "chain", "indices", "sample", "check", "explain", "plot"}
_ASKING_MORE = ("json", "full", "q", "certificate", "tolerance", "criterion", "topics", "kind")


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Add --discount, --set and --json, and the options that say how to read a model."""
    add_symbol_settings(parser)
    group = parser.add_argument_group("reading the model")
    group.add_argument("--objective", choices=["max", "min"], help="maximise rewards, or minimise costs")
    group.add_argument("--unending", choices=["inf", "-inf"], help="at γ = 1, the worth of a policy that may never end")
    group.add_argument("--assume", action="append", metavar="INEQUALITY", help="add an assumption, such as 'a > b'")
    group.add_argument("--rescale", action="store_true", help="divide each action's probabilities by their sum")
    group.add_argument("--underlying", action="store_true", help="of a POMDP, take the MDP in which the state is seen")
    group.add_argument("--target", metavar="LABEL", help="DRN, PRISM and JANI: end in the states with this label")
    group.add_argument(
        "--reward", metavar="NAME", help="use this reward structure, or for a table this file or sheet of rewards"
    )


def add_symbol_settings(parser: argparse.ArgumentParser) -> None:
    """Add --discount, --set and --json."""
    parser.add_argument("--discount", metavar="X", help="the discount, such as 0.9, 1 or gamma")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=X", help="give a symbol or constant a value"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with numbers as exact strings")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or the name of a bundled example")
    add_settings(parser)


def settings(args: argparse.Namespace) -> dict[str, str]:
    """Return the values that --set and --discount give to symbols."""
    values: dict[str, str] = {}
    for setting in args.set + ([f"{DISCOUNT}={args.discount}"] if args.discount is not None else []):
        name, equals, value = setting.partition("=")
        if not equals:
            raise ExactMDPError(f"--set takes NAME=X, such as p=1/4, not {quoted(setting)}.")
        if values.setdefault(canonical_name(name), value) != value:
            raise ExactMDPError(f"{quoted(name)} is given two values.")
    return values


def reading_options(args: argparse.Namespace) -> Keywords:
    """Return the arguments of `load` that the command line gives."""
    options = {name: getattr(args, name) for name in READING_OPTIONS}
    return {name: value for name, value in options.items() if value not in (None, False)}


def _writes_page(args: argparse.Namespace) -> bool:
    """Tell whether the result is a page of its own, whose title must tell it from others."""
    suffix = Path(getattr(args, "output", None) or "").suffix.lower()
    return getattr(args, "format", None) in ("html", "latex") or suffix in (".html", ".htm", ".tex")


def _forewarn(args: argparse.Namespace, source: str, mdp: MDP) -> MDP:
    """Say at once if the answer about a bundled example is very long. Its description tells how to make it smaller."""
    from exactmdp.formats.models.loading import example_names

    count = mdp.structure.count_transitions() if isinstance(mdp, MDP) and source in example_names() else 0
    if count <= _LARGE:
        return mdp
    asks_more = any(getattr(args, name, None) for name in _ASKING_MORE) or getattr(args, "method", None) == "policy"
    if args.command not in _BRIEF or asks_more or mdp.symbols or mdp.exact_discount == 1:
        digits = round(sum(map(log10, mdp.table.scales)), -3)  # those of the determinant, at most
        write_notice(
            f"exactmdp: {source} has {count:,} transitions, and exact values of up to {digits:,.0f} digits. "
            f"This question needs many times as much, and takes long. {mdp.description or ''}"
        )
    return mdp


def named_for_page(args: argparse.Namespace, subject: object, source: str) -> object:
    """Give a subject that is no model its file's name, if it has none and is the title of a page."""
    if _writes_page(args) and hasattr(subject, "with_default_name") and os.path.isfile(source):
        return subject.with_default_name(Path(source).stem)
    return subject


def load_model(args: argparse.Namespace, source: str | None = None) -> MDP:
    """Read the MODEL argument, or `source`, and apply the settings."""
    from exactmdp.formats.models.loading import load_taking

    values = dict[str, NumberLike](settings(args))
    mdp = load_taking(source or args.model, values, **reading_options(args))
    if _writes_page(args):
        mdp = mdp.with_default_name(Path(source or args.model).stem)
    if all(getattr(args, change, None) is None for change in ("scale", "shift", "shape")):
        return _forewarn(args, source or args.model, mdp.subs(values))
    if not isinstance(mdp, MDP):
        refuse(args, "for a POMDP", "scale", "shift", "shape")
    from exactmdp.formats.by_state.sources import load_values
    from exactmdp.model.transform import scale_rewards, shape_rewards, shift_rewards

    mdp = mdp if args.scale is None else scale_rewards(mdp, args.scale)
    mdp = mdp if args.shift is None else shift_rewards(mdp, args.shift)
    if args.shape is not None:
        # The potential may mention symbols, which must follow --set and --discount like any other.
        mdp = shape_rewards(mdp, load_values(mdp.as_written()[0], args.shape))
    return _forewarn(args, source or args.model, mdp.subs(values))


def add_reward_changes(parser: argparse.ArgumentParser) -> None:
    """Add --scale, --shift and --shape, which `load_model` applies."""
    group = parser.add_argument_group("changes to the rewards, in this order")
    group.add_argument("--scale", metavar="X", help="multiply every reward and terminal value")
    group.add_argument("--shift", metavar="X", help="add to every reward")
    group.add_argument("--shape", metavar="VALUES", help="add γΦ(s′) - Φ(s), for a potential such as 'cool=1, warm=2'")


def is_given(args: argparse.Namespace, name: str) -> bool:
    """Tell whether the command has this option and it was given."""
    value = getattr(args, name, None)
    return value is not None and value is not False


def refuse(args: argparse.Namespace, context: str, *names: str) -> None:
    """Raise an error if one of these options was given, rather than pass over it."""
    for name in names:
        if is_given(args, name):
            raise ExactMDPError(f"--{name.replace('_', '-')} has no meaning {context}.")


def add_layout(parser: argparse.ArgumentParser, *more_formats: Format) -> None:
    formats = ["terminal", "markdown", "latex", "html", *more_formats]
    parser.add_argument("--format", choices=formats, help="how to write the result")
    parser.add_argument("--full", action="store_true", help="do not abridge long numbers and tables")


def document_text(args: argparse.Namespace, make: Callable[[], Document], format: Format | None = None) -> str:
    """Make a document, and write it as --format and --full ask."""
    blocks = make() if args.full else abridged(make, "Use --full to see everything.")
    chosen: Format = args.format or format or "terminal"
    if chosen == "terminal" and sys.stdout.isatty():
        return write(blocks, width=min(100, max(40, os.get_terminal_size(sys.stdout.fileno()).columns or 80)))
    return write(blocks, chosen, whole=True)


def present(args: argparse.Namespace, make: Callable[[], Document], data: Callable[[], object]) -> int:
    """Print a document, or with --json the data."""
    if args.json:
        refuse(args, "with --json", "format")
        write_json(data())
    else:
        write_text(document_text(args, make))
    return 0


def tell_written(args: argparse.Namespace, more: str = ".", **data: str) -> int:
    """Say that the output file was written, with `more` words, or with --json more data."""
    tell(args, f"Wrote {args.output}{more}", {"output": args.output, **data})
    return 0


def tell(args: argparse.Namespace, text: str, data: object) -> None:
    """Print a short outcome, or with --json its data."""
    if args.json:
        write_json(data)
    else:
        write_text(text)
