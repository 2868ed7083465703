"""Printing a document or its JSON, as --format, --full and --json ask."""

import argparse
import os
import sys
from collections.abc import Callable

from exactmdp.cli.common import refuse
from exactmdp.cli.output import write, write_json
from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Format
from exactmdp.document.writing import write as write_document


def add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["terminal", "markdown", "latex", "html"], help="how to write the result")
    parser.add_argument("--full", action="store_true", help="do not abridge long numbers and tables")


def document_text(args: argparse.Namespace, make: Callable[[], Document], format: Format | None = None) -> str:
    """Make a document, and write it as --format and --full ask."""
    blocks = make() if args.full else abridged(make, "Use --full to see everything.")
    chosen: Format = args.format or format or "terminal"
    if chosen == "terminal" and sys.stdout.isatty():
        return write_document(blocks, width=min(100, max(40, os.get_terminal_size(sys.stdout.fileno()).columns or 80)))
    return write_document(blocks, chosen, **({"whole": True} if chosen == "html" else {}))


def present(args: argparse.Namespace, make: Callable[[], Document], data: Callable[[], object]) -> int:
    """Print a document, or with --json the data."""
    if args.json:
        refuse(args, "with --json", "format")
        write_json(data())
    else:
        write(document_text(args, make))
    return 0
