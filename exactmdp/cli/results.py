"""What the commands that print a solver's result share: their options, and the printing."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from exactmdp.cli.common import add_model_arguments, add_reward_changes, refuse
from exactmdp.cli.output import write, write_json
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.options import read_state


def add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["terminal", "markdown", "latex", "html"], help="how to write the result")
    parser.add_argument("--full", action="store_true", help="do not abridge long numbers and tables")


def add_result_arguments(parser: argparse.ArgumentParser, by_state: bool = True) -> None:
    """Add the model, its changes and the layout; and for a table `by_state`, --q and --state."""
    add_model_arguments(parser)
    add_layout(parser)
    if by_state:
        parser.add_argument("--q", action="store_true", help="show the Q-values too")
        parser.add_argument("--state", action="append", metavar="STATE", help="show only this state; may be repeated")
    add_reward_changes(parser)


def add_certificate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--certificate", metavar="FILE", help="write a certificate for 'exactmdp verify'")


def input_files(args: argparse.Namespace) -> list[str]:
    """Return every argument that may name a file which was read, and so must not be written."""
    from exactmdp.formats.models.prism import companions

    named = (getattr(args, option, None) for option in ("policy", "shape", "initial"))
    return [args.model, *map(str, companions(args.model)), *filter(None, named)]


def certify(args: argparse.Namespace, result: Any) -> None:
    if args.certificate is not None:
        from exactmdp.certificates.certificate import write_certificate

        write_certificate(result, args.certificate, input_files(args))


def selection(args: argparse.Namespace, mdp: MDP) -> dict[str, Any]:
    """Return the options of a view that --q and --state give."""
    return {"q": args.q, "states": args.state and [*dict.fromkeys(read_state(mdp, state) for state in args.state)]}


def document_text(args: argparse.Namespace, make: Callable[[], Any], format: str | None = None) -> str:
    """Make a document, and write it as --format and --full ask."""
    from exactmdp.document import abridging
    from exactmdp.document import writing as document

    blocks = make() if args.full else abridging.abridged(make, "Use --full to see everything.")
    chosen: Any = args.format or format or "terminal"
    if chosen == "terminal" and sys.stdout.isatty():
        return document.write(blocks, width=min(100, max(40, os.get_terminal_size(sys.stdout.fileno()).columns or 80)))
    return document.write(blocks, chosen, **({"whole": True} if chosen == "html" else {}))


def present(args: argparse.Namespace, make: Callable[[], Any], data: Callable[[], Any]) -> int:
    """Print a document, or with --json the data."""
    if args.json:
        refuse(args, "with --json", "format")
        write_json(data())
    else:
        write(document_text(args, make))
    return 0


def show(args: argparse.Namespace, result: Any, **options: Any) -> int:
    """Print a solver's result. `options` go to its view."""

    def make() -> Any:
        from exactmdp.topics.show import view

        return view(result, **options)

    def data() -> Any:
        from exactmdp.topics.data import as_data

        return as_data(result, **options)

    return present(args, make, data)
