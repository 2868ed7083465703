"""The entry point: choose a subcommand, run it, and turn errors into messages and exit statuses."""

import argparse
import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn, Protocol

from exactmdp.cli.output import pending_interrupts, progress_line, require_output, write_error, write_notice, write_text
from exactmdp.errors import ExactMDPError
from exactmdp.interrupts import never_lost
from exactmdp.topics.table import TOPICS

# The commands of topics come from their table. Each of the others has a module of its name in this package.
_TOPIC_OF_COMMAND = {listing.command or name: name for name, listing in TOPICS.items() if listing.summary}
COMMANDS = {command: TOPICS[name].summary or "" for command, name in _TOPIC_OF_COMMAND.items()} | {
    "check": "judge claims such as 'V*(cool) = 3.5'",
    "assign": "set homework from an exercise file: variants, papers, keys and question banks",
    "grade": "mark a sheet of students' answers",
    "explain": "write a worked solution",
    "plot": "draw a picture as SVG, PNG, PDF or DOT",
    "report": "write an interactive page that works offline",
    "prove": "check the theorems, or print a proof",
    "verify": "check a certificate",
    "convert": "write a model in another format",
    "examples": "list the bundled models, or print one",
}
BAD_INPUT = 2
OWN_FAULT = 3  # Python's own status for a crash is 1, which here means "wrong"
INTERRUPTED = 130
READER_LEFT = 141  # as for any program that writes into a pipe such as `| head`
_NO_MEMORY = "there is not enough memory for this."

atexit.register(gc.freeze)  # a last search for cycles among sympy's objects would take a sixth of a short command
gc.set_threshold(50_000)  # and a search after every 700 new objects, as Python makes by default, a tenth


class _Command(Protocol):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def run(self, args: argparse.Namespace) -> int: ...


class _Parser(argparse.ArgumentParser):
    """Prints as the commands do. argparse would report success for help that could not be written."""

    def __init__(self, **options: Any) -> None:
        self.short_flags: set[str] = set()
        super().__init__(**options)

    def add_argument(self, *names: Any, **options: Any) -> argparse.Action:
        self.short_flags.update(name for name in names if re.fullmatch(r"-\w", name))
        return super().add_argument(*names, **options)

    def print_help(self, file: object = None) -> None:
        write_text(self.format_help())

    def error(self, message: str) -> NoReturn:
        write_notice(f"{self.format_usage()}{self.prog}: error: {message.replace('  -', ' -')}")  # see `_parse`
        sys.exit(BAD_INPUT)


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> None:
        from importlib.metadata import version

        write_text(f"exactmdp {version('exactmdp')}")
        sys.exit(0)


class _Once(argparse.Action):
    """Store an argument. A second value for it is an error, where argparse would drop the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if option_string and vars(namespace).setdefault("_given", {}).setdefault(self.dest, values) != values:
            raise ExactMDPError(f"{option_string} is given two values, and takes only one here.")
        setattr(namespace, self.dest, values)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="exactmdp",
        description="Solve Markov decision processes and check answers, exactly.",
        epilog="Exit status: 0 for success, 1 when a claim, proof or certificate fails, "
        "2 for bad input or output that cannot be written, 3 for a fault in exactmdp, 130 after Ctrl-C.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the release and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if name == words[0]:
            command.register("action", None, _Once)
            work = _command(name)
            work.add_arguments(command)
            command.set_defaults(command=name, run=work.run)
            # argparse takes a value such as -1/25 or -r for an option, so we put a space before it while it is parsed.
            is_value = re.compile(rf"(?!{'|'.join(command.short_flags)})-[^-]").match
            words = [f" {word}" if is_value(word) else word for word in words]
            command.register("type", None, lambda word: word[1:] if word.startswith(" -") else word)
    options, rest = parser.parse_known_args(words)
    if rest and words[0] in commands.choices:
        # Options may stand between the positional arguments, as in: explain racing --state cool tree
        return commands.choices[words[0]].parse_intermixed_args(words[1:])
    return parser.parse_args(words) if rest else options


def _command(name: str) -> _Command:
    if name not in _TOPIC_OF_COMMAND:
        return import_module(f"exactmdp.cli.{name}")
    from exactmdp.cli.topic_command import TopicCommand

    return TopicCommand(name, _TOPIC_OF_COMMAND[name])


@contextmanager
def _no_exit_from_libraries() -> Iterator[None]:
    """Under a limit on memory, NumPy's OpenBLAS calls C's exit(1). Catch that with an exit handler, and give 2."""
    if sys.platform != "linux":
        yield
        return
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    if getrlimit(RLIMIT_AS)[0] == getrlimit(RLIMIT_DATA)[0] == RLIM_INFINITY:
        yield
        return
    import ctypes

    is_running = True

    def on_exit(_: object) -> None:
        if is_running:
            write_error(_NO_MEMORY)
            os._exit(BAD_INPUT)

    libc, handler = ctypes.CDLL(None), ctypes.CFUNCTYPE(None, ctypes.c_void_p)(on_exit)
    libc.__cxa_atexit(handler, None, handler)  # the last argument is the key by which it is removed
    try:
        yield
    finally:
        is_running = False
        libc.__cxa_finalize(handler)


def _run(words: list[str]) -> int:
    require_output()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices as small as ours, its threads mostly wait
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parse(words or ["--help"])
    with progress_line():
        status: int = options.run(options)
    return status


def _fault_text(error: Exception) -> str:
    from traceback import extract_tb

    where = extract_tb(error.__traceback__)[-1]
    return f"an internal fault left no result: {type(error).__name__}: {error} ({where.filename}:{where.lineno})"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status. Only a verdict gives 1."""
    try:
        with never_lost(pending_interrupts), _no_exit_from_libraries():
            return _run(list(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:
        return READER_LEFT
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "stopped."
    except (ExactMDPError, OSError) as error:
        status, message = BAD_INPUT, str(error)
    except MemoryError:
        status, message = BAD_INPUT, _NO_MEMORY
    except Exception as error:
        status, message = OWN_FAULT, _fault_text(error)
    write_error(message)  # only now, when the memory that the failed work held is free
    return status
