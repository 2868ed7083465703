"""Reading a user's file within the limit of size, writing one whole or not at all, and placing an error in one."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from exactmdp.errors import ExactMDPError, FormatError, LimitError, ModelError, quoted
from exactmdp.formats.files.limits import MAX_BYTES
from exactmdp.model.arguments import distinct_labels

PACKED = (".gz", ".xz", ".bz2", ".zst", ".zip", ".tgz", ".7z")

FilePath: TypeAlias = str | os.PathLike[str]

Tree: TypeAlias = "str | bool | Sequence[Tree] | Mapping[str, Tree] | None"
"""What YAML or JSON holds. Numbers are kept as text, and None is where nothing is written."""


@contextmanager
def placed(
    place: str | Callable[[], str],
    of_row: Callable[[int], str] | None = None,
    of_field: Callable[[str], str] | None = None,
) -> Iterator[None]:
    """Give this place to any error that has none yet. A function puts off finding it, which is slow in YAML.

    A model's fault names the row or the argument that caused it. `of_row` and `of_field` give the place of that, or "".
    """
    try:
        yield
    except ExactMDPError as error:
        if isinstance(error, ModelError) and not error.place:
            if of_row and error.row is not None:
                error.at(of_row(error.row))
            elif of_field:
                error.at(of_field(error.field or ""))
        raise error.at(place if isinstance(place, str) else place()) from None


def file_name(path: object) -> str:
    """Return what a user passed as the name of a file, if it is one."""
    if not isinstance(path, str | os.PathLike):
        raise FormatError(f"expected the name of a file, but found {quoted(path)}.")
    return str(os.fspath(path))


def read_bytes(path: FilePath) -> bytes:
    """Return the contents of a file."""
    place = file_name(path)
    if place.lower().endswith(PACKED):
        raise FormatError("this file is compressed. Unpack it first.", place)
    try:
        with open(path, "rb") as file:
            # A pipe has no size, so the read is bounded as well.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot read the file: {getattr(error, 'strerror', None) or error}.", place) from None
    if max(size, len(data)) > MAX_BYTES:
        raise LimitError(f"the file is larger than {MAX_BYTES // 2**20} MB, which is the limit.", place)
    return data


def read_text(path: FilePath) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252, with every line ended by ``\\n``."""
    from charset_normalizer import from_bytes

    # With a sample of one character and no bar on how odd it looks, the first encoding that fits is taken.
    match = from_bytes(
        read_bytes(path),
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise FormatError("this is not a text file. Save it as UTF-8.", os.fspath(path))
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")


def write_file(
    path: FilePath, data: str | bytes, inputs: Iterable[FilePath | None] = (), *, overwrite: bool = True
) -> None:
    """Write text as UTF-8, or bytes, unless `path` is one of the files in `inputs` under any name.

    A failure leaves what was there before. Entries of `inputs` that name no file are passed over. Without
    `overwrite`, no file is replaced at all.
    """
    place = file_name(path)
    given = [inputs] if isinstance(inputs, str | os.PathLike) else distinct_labels(inputs, "the inputs")
    sources = [file_name(source) for source in given if source is not None]
    # Without a byte order mark, Excel reads γ as two other letters.
    needs_mark = place.lower().endswith((".csv", ".tsv")) and not data.isascii()
    try:
        content = data.encode("utf-8-sig" if needs_mark else "utf-8") if isinstance(data, str) else data
        old = os.stat(path) if os.path.exists(path) else None
        if old and any(os.path.exists(source) and os.path.samefile(source, path) for source in sources):
            raise FormatError("this file is an input, and would be overwritten. Choose another name.", place)
        if old and not stat.S_ISREG(old.st_mode):
            Path(path).write_bytes(content)  # a pipe or a device must not be replaced
        elif old and not overwrite:
            raise FormatError("this file exists already. Choose another name, or delete it.", place)
        elif old and not os.access(path, os.W_OK):
            raise FormatError("cannot write the file: it is read-only.", place)
        else:
            _replace(Path(os.path.realpath(path)), content, stat.S_IMODE(old.st_mode) if old else None)
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot write the file: {getattr(error, 'strerror', None) or error}.", place) from None


def _replace(target: Path, content: bytes, mode: int | None) -> None:
    draft = target.with_name(f".exactmdp-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
