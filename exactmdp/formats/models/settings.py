"""The words that people use for a model's settings."""

import re

FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1", "x", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "", "falsch", "faux"), False
)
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
