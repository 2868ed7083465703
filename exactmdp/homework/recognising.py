"""Telling an exercise file from a model. `grade` asks this first, and loads nothing else of homework for a model."""

import os
import re

from exactmdp.formats.files.text import read_text
from exactmdp.formats.files.yaml_tree import TREE_SUFFIXES

_SIGN = re.compile(r"""(?im)^["']?(?:exercise|questions)["']? *:|\A\s*\{.*"questions"\s*:""", re.DOTALL)


def is_exercise_file(path: object) -> bool:
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):
        return False
    is_tree = os.path.splitext(path)[1].lower() in (*TREE_SUFFIXES, ".txt", "")
    return is_tree and bool(_SIGN.search(read_text(path)))
