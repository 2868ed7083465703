"""The words that people use for the parts of a transition."""

import re

from exactmdp.model.nested import COLUMNS as COLUMNS

_OBJECTIVES = dict.fromkeys(("max", "maximise", "maximize", "maximum", "reward", "rewards"), "max") | dict.fromkeys(
    ("min", "minimise", "minimize", "minimum", "cost", "costs"), "min"
)


def unending_of(word: str) -> str:
    """Return ``inf`` or ``-inf`` for a way to write one; any other word is left for the model to refuse."""
    infinity = re.fullmatch(r"([-−+]?) ?(?:\.?inf|infinity|infinite|oo|∞)", word.lower())
    return word if not infinity else "inf" if infinity[1] in ("", "+") else "-inf"


def objective_of(word: str) -> str:
    """Return ``max`` or ``min`` for a word that means one; any other is left for the model to refuse."""
    return _OBJECTIVES.get(word.lower(), word)
