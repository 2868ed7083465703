"""Writing a new folder whole or not at all, and naming its files after people."""

import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from exactmdp.errors import FormatError
from exactmdp.formats.files.text import FilePath, file_name

_LONGEST_STEM = 50
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # Windows has no files of these names


def file_stems(labels: Iterable[str]) -> list[str]:
    """Return a harmless name of a file for each label. No two are the same, in any letter case.

    >>> file_stems(["Ada Lovelace", "ada/lovelace", "../"])
    ['Ada-Lovelace', 'ada-lovelace-2', 'unnamed']
    """
    stems: dict[str, str] = {}
    for label in labels:
        words = re.findall(r"\w+", unicodedata.normalize("NFC", label))
        stem = first = "-".join(words)[:_LONGEST_STEM] or "unnamed"
        count = 1
        while stem.casefold() in stems or _DEVICES.fullmatch(stem):
            stem = f"{first}-{(count := count + 1)}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def require_new_folder(folder: FilePath) -> None:
    if os.path.lexists(file_name(folder)) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise FormatError("this exists already, and nothing is overwritten. Name a new folder.", os.fspath(folder))


@contextmanager
def _writing_in(folder: FilePath) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FormatError(f"cannot write the folder: {cause}.", os.fspath(folder)) from None


def write_folder(folder: FilePath, files: Iterable[tuple[str, str | bytes]]) -> list[str]:
    """Write files, each with its path inside it, into a folder that is new or empty. Return those paths.

    The files may be made one by one, so that they are never all in memory.
    """
    require_new_folder(folder)
    target = Path(os.path.realpath(folder))
    draft = target / f".exactmdp-{os.urandom(8).hex()}.tmp"
    is_new, names = not target.exists(), []
    try:
        with _writing_in(folder):
            draft.mkdir(parents=True)
        for name, content in files:
            names.append(name)
            with _writing_in(folder):
                (path := draft / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        with _writing_in(folder):
            for entry in draft.iterdir():
                entry.rename(target / entry.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if is_new and os.path.isdir(target) and not os.listdir(target):
            target.rmdir()
    return names
