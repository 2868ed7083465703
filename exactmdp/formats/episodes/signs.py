"""Telling a file of episodes from a model, where a command takes either."""

import os
import re

from exactmdp.formats.files.text import FilePath

_SIGN = re.compile(
    rb'(?im)^(?:\xef\xbb\xbf|\{)?"?episode(?:s"? *:| *[0-9]| *[,;\t"])|[{,] *"episodes" *:|[,;\t]episode[,;\t\r\n]'
)
_OF_A_MODEL = re.compile(
    rb'(?im)^(?:transitions|chain|grid) *:|"transitions" *:|[,;\t]"?(?:probability|prob|p)"?[,;\t\r\n]'
)


def holds_episodes(path: FilePath) -> bool:
    """Tell whether a file opens with a key, a heading or a column that speaks of episodes."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        head = file.read(65536)
    return bool(_SIGN.search(head)) and not _OF_A_MODEL.search(head)
