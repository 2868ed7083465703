"""exactmdp assign EXERCISE"""

import argparse

from exactmdp.cli.common import refuse
from exactmdp.cli.output import write_json, write_text
from exactmdp.document.abridging import abridged
from exactmdp.document.writing import write
from exactmdp.english import listing
from exactmdp.formats.files.folders import require_new_folder
from exactmdp.homework.assignment import PRACTICE, assign
from exactmdp.homework.handouts import SUFFIXES
from exactmdp.memory import collector_paused


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("exercise", metavar="EXERCISE", help="an exercise file")
    parser.add_argument(
        "--variants", type=int, metavar="N", help="how many to set; by default 1, or one for each student"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="K", help="another number gives other variants")
    parser.add_argument("--roster", metavar="FILE", help="a sheet of the students, who each get a paper")
    parser.add_argument(
        "--practice", type=int, default=PRACTICE, metavar="N", help="how many more to find for practice"
    )
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", help="a new folder for the papers, keys, banks and practice page"
    )
    parser.add_argument("--format", choices=[*SUFFIXES], help="of the papers and keys; by default latex")
    parser.add_argument("--json", action="store_true", help="print JSON, with numbers as exact strings")


@collector_paused()  # until the variants are freed, or it would walk over them all once more
def run(args: argparse.Namespace) -> int:
    if args.output is None:
        refuse(args, "without -o", "format")
    else:
        require_new_folder(args.output)  # before the search, which may take a while
    assignment = assign(args.exercise, args.variants, args.seed, roster=args.roster, practice=args.practice)
    files = [] if args.output is None else assignment.save(args.output, args.format or "latex")
    if args.json:
        write_json(assignment.as_json() | {"files": files})
        return 0
    entries = listing([*dict.fromkeys("".join(path.partition("/")[:2]) for path in files)], None)
    ending = (
        f"Wrote {entries} in {args.output}." if files else "-o FOLDER writes the papers and all that goes with them."
    )
    write_text(f"{write(abridged(assignment.as_document, '--json has them all.'))}\n\n{ending}")
    return 0
