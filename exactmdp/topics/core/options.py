"""The options of topics. Each is declared once, and is then a keyword, a command's flag and a setting of claims."""

import re
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, NamedTuple, TypeAlias, TypeVar

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.english import yes_or_no
from exactmdp.errors import LabelError, SolverError, quoted
from exactmdp.model.brackets import split_labels
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import epsilon_greedy, epsilon_greedy_parts


class Holds(Enum):
    """What an option holds, which says how its text is read. The value is the word that stands for it in ``--help``."""

    POLICY = "POLICY"
    VALUES = "VALUES"  # a number for each state
    STATE = "STATE"
    STATES = "STATES"  # some states, in an order
    START = "START"  # a state, or a distribution over states
    ACTION = "ACTION"
    ACTIONS = "ACTIONS"  # some actions, in an order
    COUNT = "N"
    NUMBER = "X"
    NUMBERS = "X..."
    SYMBOL = "NAME"
    RANGE = "LOW HIGH"
    WORD = "WORD"  # one of a few that the solver knows
    TEXT = "TEXT"  # the topic reads it itself
    SWITCH = ""


Keywords: TypeAlias = dict[str, Any]
"""Options by name, on their way from a user's text to the function that declares their types and checks them."""

AnySubject: TypeAlias = Any
"""What a topic works on: a model, a POMDP, episodes or rewards. The topic and its options' readers agree on which."""

_Result = TypeVar("_Result")
PolicyFinder = Callable[[MDP], Mapping[Label, object]]


def optimal_policy(mdp: MDP) -> Mapping[Label, object]:
    """Return the policy that `solve` finds."""
    from exactmdp.solvers.valuations import solve

    if mdp.extras.times and not mdp.exact_terminal:  # every total is infinite, and only the gain tells policies apart
        return average_optimal_policy(mdp)
    solution = solve(mdp)
    try:
        return dict(solution.policy)
    except SolverError:
        if solution.pieces:
            raise SolverError(
                "no one policy is optimal for all values of the symbols. Give values, or name it."
            ) from None
        if not solution.regions:
            raise
        symbol = solution.regions.parameter
        mend = f"Give a value, as in --set {symbol}=1/2, or name the policy."
        raise SolverError(f"no one policy is optimal for every {shown_name(symbol)}. {mend}") from None


def average_optimal_policy(mdp: MDP) -> Mapping[Label, object]:
    """Return the policy that `average_reward` finds."""
    from exactmdp.solvers.long_run.average import average_reward

    return average_reward(mdp).policy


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
    positional: bool = False  # the topic's own command takes it after the model, without a flag
    repeated: bool = False  # the flag may be given several times, and the keyword takes a list
    in_claims: bool = True  # whether a line of a claims file may set it
    twice: bool = False  # the flag may be given twice, and the keyword then takes a pair
    takes_n: bool = False  # for a count: whether it may be the symbol n, which asks for formulas
    optimal: PolicyFinder = optimal_policy  # for a policy: what the word "optimal" stands for

    # With this, the topic gets the option's text as it is. In claims, it returns the stand-in that has the states,
    # actions and symbols which the text brings.
    widen: Callable[[MDP, str], MDP] | None = None

    reader: Callable[[AnySubject, str], object] | None = None  # reads the text for a subject, or for its stand-in

    @property
    def word(self) -> str:
        return self.spelling or self.name.replace("_", "-")

    @property
    def title(self) -> str:
        """The keyword for a message, with the flag if that is spelled otherwise."""
        return quoted(self.name) if self.word == self.name else f"{quoted(self.name)} (--{self.word})"


def policy_option(purpose: str, required: bool = False, optimal: PolicyFinder = optimal_policy) -> Option:
    """Return the option ``policy``. Even a `required` one may be left out for a model with no choice of action."""
    return Option("policy", Holds.POLICY, purpose, required, optimal=optimal)


CHAIN_POLICY = policy_option("the policy, which a Markov chain does not need", required=True)


SHOW_Q = Option("q", Holds.SWITCH, "show the Q-values too")
SHOW_STATES = Option("states", Holds.STATE, "show only this state; may be repeated", spelling="state", repeated=True)
PARAMETER = Option(
    "parameter", Holds.SYMBOL, "the symbol to vary; by default the free one, or else γ; two give a map", twice=True
)
BOUNDS = Option(
    "bounds", Holds.RANGE, "its range, such as -3 0 or -inf inf; one for each symbol", spelling="range", twice=True
)
IN_PLACE = Option("in_place", Holds.SWITCH, "sweep in place: use each new value at once")
SWEEP_ORDER = Option("order", Holds.STATES, "sweep in place in this order, such as 'warm, cool'")
INITIAL = Option("initial", Holds.VALUES, "the values of sweep 0: 'cool=1, *=0', a number or a file")


def _read_criterion(mdp: MDP, text: str) -> str:
    from exactmdp.solvers.operations.clock import is_average

    return "average" if is_average(text) else "discounted"


CRITERION = Option(
    "criterion", Holds.WORD, "discounted, the default; or average, for long-run means", reader=_read_criterion
)
AVERAGE = CRITERION._replace(help="average, which goes without saying here")
RELATIVE_TO = Option("relative_to", Holds.STATE, "on average: the state whose value is 0; by default the last")
TEST = Option("test", Holds.WORD, "on average: whose test quantity to use, howard, tijms or hillier", spelling="tests")
TIME_STEP = Option("time_step", Holds.NUMBER, "on average: the time that a sweep stands for; below 1, periods vanish")


def implying_average(solver: Callable[..., _Result]) -> Callable[..., _Result]:
    """Let a solver of the average criterion take the option that says so, and refuse the other."""

    def run(mdp: MDP, criterion: str = "average", **options: object) -> _Result:
        if _read_criterion(mdp, criterion) != "average":
            raise SolverError("this is about the average criterion, and not about the discounted one.")
        return solver(mdp, **options)

    return run


def read_option(mdp: MDP, option: Option, text: str, files: bool = False) -> object:
    """Return what the solver takes for an option's text. With `files`, a policy or values may be the name of a file.

    >>> from exactmdp import load
    >>> read_option(load("racing"), Option("order", Holds.STATES, "the order of a sweep"), "warm, cool")
    ('warm', 'cool')
    """
    if option.reader:
        return option.reader(mdp, text)
    if option.widen and option.holds not in (Holds.COUNT, Holds.SWITCH):
        return text
    match option.holds:
        case Holds.POLICY:
            return _read_policy(mdp, text, files, option.optimal)
        case Holds.VALUES:
            return _read_values(mdp, text, files)
        case Holds.STATE:
            return read_state(mdp, text)
        case Holds.STATES:
            return tuple(read_state(mdp, state) for state in split_labels(text))
        case Holds.START:
            return _read_start(mdp, text, files)
        case Holds.ACTIONS | Holds.NUMBERS:
            return tuple(split_labels(text))
        case Holds.COUNT:
            if not re.fullmatch(r"\s*[0-9]{1,18}\s*", text):
                raise SolverError(f"{option.word} must be a whole number, not {quoted(text)}.")
            return int(text)
        case Holds.RANGE:
            ends = split_labels(text) if "," in text else text.split()
            if len(ends) != 2:
                raise SolverError(f"{option.word} takes two numbers, such as '-3, 0', not {quoted(text)}.")
            return tuple(ends)
        case Holds.SWITCH:
            if (is_on := yes_or_no(text)) is None:
                raise SolverError(f"{option.word} is yes or no, not {quoted(text)}.")
            return is_on
        case Holds.ACTION | Holds.NUMBER | Holds.SYMBOL | Holds.WORD | Holds.TEXT:  # the solvers read these
            return text


def _read_policy(mdp: MDP, text: str, files: bool, optimal: PolicyFinder) -> Mapping[Label, object]:
    if text == "optimal" and not any(text in actions for actions in mdp.structure.actions):
        return optimal(mdp)
    if (parts := epsilon_greedy_parts(text)) and parts[1] == "optimal":
        return epsilon_greedy(mdp, _read_policy(mdp, parts[1], files, optimal), parts[0])
    from exactmdp.formats.by_state.sources import load_policy, parse_policy

    return load_policy(mdp, text) if files else parse_policy(mdp, text)


def _read_values(mdp: MDP, text: str, files: bool) -> Mapping[Label, object]:
    from exactmdp.formats.by_state.sources import load_values, parse_values

    return load_values(mdp, text) if files else parse_values(mdp, text)


def _read_start(mdp: MDP, text: str, files: bool) -> object:
    try:
        return read_state(mdp, text)
    except LabelError:
        if not any(sign in text for sign in "=:."):  # so it is neither a distribution nor the name of a file
            raise
    return _read_values(mdp, text, files)


def read_state(mdp: MDP, text: Label) -> Label:
    """Return the model's own label of a state."""
    return None if text is None else mdp.states[mdp.index(text)]
