"""exactmdp examples [NAME]"""

import argparse

from exactmdp.cli.output import write_json, write_text
from exactmdp.formats.models.loading import example_text, list_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="print this example's model file, to start from")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    if args.name and args.json:
        from exactmdp.formats.files.yaml_tree import parse_tree

        write_json(parse_tree(example_text(args.name), args.name).value)
    elif args.name:
        write_text(example_text(args.name))
    elif args.json:
        write_json({"examples": list_examples()})
    else:
        examples = list_examples()
        width = max(map(len, examples))
        write_text("\n".join(f"{name:{width}}  {description}" for name, description in examples.items()))
    return 0
