"""The words that people use for the parts of a transition."""

import re

COLUMNS = {
    "state": [
        "state",
        "s",
        "from",
        "from_state",
        "state_from",
        "source",
        "src",
        "current",
        "current_state",
        "idstatefrom",
    ],
    "action": ["action", "a", "act", "idaction"],
    "next": [
        "next",
        "s'",
        "s′",
        "s2",
        "sp",
        "s_next",
        "next_s",
        "s_prime",
        "sprime",
        "next_state",
        "nextstate",
        "state'",
        "to",
        "to_state",
        "state_to",
        "target",
        "destination",
        "dest",
        "dst",
        "successor",
        "idstateto",
    ],
    "probability": ["probability", "p", "prob", "pr", "transition_probability"],
    "reward": ["reward", "r", "rewards", "payoff"],
}

_OBJECTIVES = dict.fromkeys(("max", "maximise", "maximize", "maximum", "reward", "rewards"), "max") | dict.fromkeys(
    ("min", "minimise", "minimize", "minimum", "cost", "costs"), "min"
)


def listed_names(text: str) -> list[str]:
    """Split ``goal, (1,3)`` at the commas and semicolons that are outside brackets."""
    return [name.strip() for name in re.findall(r"(?:\([^()]*\)|[^,;])+", text) if name.strip()]


def unending_of(word: str) -> str:
    """Return ``inf`` or ``-inf`` for a way to write one; any other word is left for the model to refuse."""
    infinity = re.fullmatch(r"([-−+]?) ?(?:\.?inf|infinity|infinite|oo|∞)", word.lower())
    return word if not infinity else "inf" if infinity[1] in ("", "+") else "-inf"


def objective_of(word: str) -> str:
    """Return ``max`` or ``min`` for a word that means one; any other is left for the model to refuse."""
    return _OBJECTIVES.get(word.lower(), word)
