"""Writing a file whole or not at all."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from exactmdp.errors import FormatError
from exactmdp.formats.files.text import FilePath, file_name
from exactmdp.model.arguments import distinct_labels


def write_file(path: FilePath, data: str | bytes, inputs: Iterable[FilePath | None] = ()) -> None:
    """Write text as UTF-8, or bytes, unless `path` is one of the files in `inputs` under any name.

    A failure leaves what was there before. Entries of `inputs` that name no file are passed over.
    """
    place = file_name(path)
    given = [inputs] if isinstance(inputs, str | os.PathLike) else distinct_labels(inputs, "the inputs")
    sources = [file_name(source) for source in given if source is not None]
    try:
        content = data.encode() if isinstance(data, str) else data
        old = os.stat(path) if os.path.exists(path) else None
        if old and any(os.path.exists(source) and os.path.samefile(source, path) for source in sources):
            raise FormatError("this file is an input, and would be overwritten. Choose another name.", place)
        if old and not stat.S_ISREG(old.st_mode):
            Path(path).write_bytes(content)  # a pipe or a device must not be replaced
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
