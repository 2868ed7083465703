"""Everything that a command prints goes through here, so that the progress line is cleared first."""

import json
import os
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from exactmdp.errors import FormatError
from exactmdp.progress import on_progress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CLEAR = "\r\x1b[K"
_PATIENCE, _TICK = 0.7, 0.1  # seconds before progress is first shown, and between its updates
_terminal = threading.Lock()
pending_interrupts: list[KeyboardInterrupt] = []


def _harmless(text: str) -> str:
    """Labels are the user's text, and must not be able to steer a terminal."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _shows_progress() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress_line() -> Iterator[None]:
    """Show progress on one line of a terminal. Its clock also runs through a step that reports nothing."""
    if not _shows_progress():
        yield
        return
    began, done, latest = time.monotonic(), threading.Event(), deque(["working"], maxlen=1)

    def tick() -> None:
        done.wait(_PATIENCE)
        while not done.wait(_TICK):
            line = f"{time.monotonic() - began:.0f} s: {_harmless(latest[0])}"
            with _terminal:
                print(_CLEAR + line[:78], end="\r", file=sys.stderr, flush=True)

    clock = threading.Thread(target=tick, daemon=True)
    clock.start()
    try:
        with on_progress(latest.append):
            yield
    finally:
        done.set()
        clock.join()
        print(_CLEAR, end="", file=sys.stderr, flush=True)


def _write(pieces: Iterable[str], stream: TextIO) -> None:
    with _terminal:
        if _shows_progress():
            print(_CLEAR, end="", file=sys.stderr, flush=True)
        try:
            stream.writelines(map(_harmless, pieces))
            print(file=stream, flush=True)
        except OSError:
            # Python would try again to write what is left when it exits, and change the exit status.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream.fileno())
            raise


def require_output() -> None:
    """Refuse to work out a result that has nowhere to go."""
    if sys.stdout is None or sys.stdout.closed:
        raise FormatError("cannot write the result: standard output is closed.")


def _write_result(pieces: Iterable[str]) -> None:
    if pending_interrupts:  # what was found after a swallowed interrupt is not to be trusted
        raise KeyboardInterrupt
    try:
        _write(pieces, sys.stdout)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FormatError(f"cannot write the result to standard output: {error.strerror or error}.") from None


def write_text(text: str) -> None:
    """Print a result."""
    _write_result([text.rstrip("\n")])


def write_notice(text: str) -> None:
    """Print on standard error. If that fails, only the exit status is left to tell."""
    if sys.stderr is not None:
        with suppress(OSError):
            _write([text.rstrip("\n")], sys.stderr)


def write_error(message: str) -> None:
    write_notice(f"exactmdp: {message}")


def write_json(data: object) -> None:
    """Print data whose numbers are strings already. It goes piece by piece, since it can be hundreds of megabytes."""
    _write_result(json.JSONEncoder(ensure_ascii=False, indent=2).iterencode(data))
