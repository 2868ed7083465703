"""The options of topics. Each is declared once, and is then a keyword, a command's flag and a setting of claims."""

from enum import Enum
from typing import NamedTuple


class Holds(Enum):
    """What an option holds, which says how its text is read. The value is the word that stands for it in ``--help``."""

    POLICY = "POLICY"
    VALUES = "VALUES"  # a number for each state
    STATE = "STATE"
    STATES = "STATES"  # some states, in an order
    START = "START"  # a state, or a distribution over states
    ACTIONS = "ACTIONS"  # some actions, in an order
    COUNT = "N"
    NUMBER = "X"
    SYMBOL = "NAME"
    RANGE = "LOW HIGH"
    SWITCH = ""


class Option(NamedTuple):
    """A setting of a topic's solver or view.

    `name` is the keyword in Python. The command's flag and the key in a claims file are spelled the same, with hyphens,
    unless `spelling` gives another word for them.
    """

    name: str
    holds: Holds
    help: str
    required: bool = False
    spelling: str | None = None

    @property
    def word(self) -> str:
        return self.spelling or self.name.replace("_", "-")


def policy_option(purpose: str, required: bool = False) -> Option:
    """Return the option ``policy``. Even a `required` one may be left out for a model with no choice of action."""
    return Option("policy", Holds.POLICY, purpose, required)


SHOW_Q = Option("q", Holds.SWITCH, "show the Q-values too")
SHOW_STATES = Option("states", Holds.STATES, "show only this state; may be repeated", spelling="state")
