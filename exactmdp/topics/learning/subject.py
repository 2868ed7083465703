"""Episodes as the subject of topics: how a command opens them, and the options of a run."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import ClaimError, SolverError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.names import method_word, model_of, names_in_model
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.topic import Subject

if TYPE_CHECKING:
    from exactmdp.solvers.learning.learn import Learning
    from exactmdp.solvers.learning.plan import UpdateSlip


def _widened(name: str, stand_in: MDP, text: str) -> MDP:
    """Return the stand-in of a log, with the states, actions and symbols that a setting brings."""
    from exactmdp.formats.episodes.settings import with_written

    log = stand_in.stands_for
    assert isinstance(log, Episodes)
    changed, (names, symbols) = with_written(log, {name: text}), names_in_model(stand_in)
    more_names, more_symbols = names.joined(changed.names()), symbols.joined(changed.symbols())
    if (more_names, more_symbols) == (names, symbols):
        return stand_in
    written, _ = stand_in.as_written()
    return (
        model_of(more_names, more_symbols, written.exact_discount, written).with_values_of(stand_in).standing_for(log)
    )


def _setting(name: str, holds: Holds, help: str, spelling: str | None = None) -> Option:
    widen: Callable[[MDP, str], MDP] = partial(_widened, name)
    return Option(name, holds, help, spelling=spelling, widen=widen)


_METHODS = "first-visit, every-visit, td, lambda-return, batch-td, sarsa, expected-sarsa, q-learning or counted"
EPSILON = _setting("epsilon", Holds.NUMBER, "ε, for the ε-greedy policy")
EPISODE = Option("episode", Holds.COUNT, "stop after episode N")
SETTINGS = (
    _setting("method", Holds.WORD, _METHODS),
    _setting("step_size", Holds.NUMBER, "α: a number, a symbol, or 1/n, which counts the visits"),
    _setting("initial", Holds.VALUES, "the first estimates: a number, 'A=0.4, B=0.6', 'Q(A, up)=1', or a file"),
    Option("n", Holds.COUNT, "the steps of an n-step return"),
    _setting("lam", Holds.NUMBER, "λ, for TD(λ), Sarsa(λ) and λ-returns", "lambda"),
    _setting("traces", Holds.WORD, "accumulating, which is the default, or replacing"),
    Option("offline", Holds.SWITCH, "hold the estimates fixed through each episode, and add up the changes"),
    EPSILON,
    _setting("policy", Holds.POLICY, "the policy whose values are estimated"),
    _setting("behaviour", Holds.TEXT, "the policy that made the episodes, for importance sampling"),
    Option("weighted", Holds.SWITCH, "weighted importance sampling, in place of ordinary"),
    _setting("features", Holds.TEXT, "linear features, as in 'A: 1, 0; B: 1, 2', or a file"),
    _setting("weights", Holds.VALUES, "the first weights, as in '1, 0'; by default all 0"),
    EPISODE,
    Option("updates", Holds.COUNT, "stop after N updates"),
)
MODEL = Option("true_model", Holds.TEXT, "the model that the episodes come from", spelling="model")
READING = (
    Option("terminal", Holds.TEXT, "the states where an episode is over, or none"),
    MODEL,
    Option("fields", Holds.TEXT, 'the order of the fields in a step, as in "s, a, r, s\'"'),
    Option("every_state", Holds.TEXT, "all the states, if the episodes miss some", spelling="states"),
    Option("every_action", Holds.TEXT, "all the actions, if the episodes miss some", spelling="actions"),
)


def open_log(
    arguments: Sequence[str], values: Mapping[str, str], true_model: str | None = None, **given: Any
) -> Episodes:
    """Read a command's episodes, and give `values` to symbols."""
    from exactmdp.formats.episodes.reading import episodes

    reading = {name.replace("every_", "") + "s" * name.startswith("every_"): text for name, text in given.items()}
    return episodes(arguments[0], model=_true_model(true_model, values), **reading).subs(values)


def _true_model(source: str | None, values: Mapping[str, str]) -> MDP | None:
    from exactmdp.formats.models.loading import load

    if source is None:
        return None
    mdp = load(source)
    return mdp.subs({name: value for name, value in values.items() if name in {DISCOUNT, *mdp.symbols, *mdp.given}})


def open_table(
    arguments: Sequence[str], values: Mapping[str, str], true_model: str | None = None, **given: object
) -> Episodes:
    """Read a command's table of Q-values, as the initial values of a log with no steps."""
    from exactmdp.formats.episodes.settings import with_written
    from exactmdp.solvers.learning.soft import no_episodes

    if given:
        raise SolverError(f"--{next(iter(given))} has no meaning for a table of Q-values.")
    log = with_written(no_episodes(_true_model(true_model, values)), {"initial": arguments[0]})
    if not isinstance(log.settings.get("initial"), Mapping):
        raise SolverError("give a table of Q-values, as in 'Q(A, left)=1, Q(A, right)=2', or its file.")
    return log.subs(values)


def with_options(log: Episodes, options: Mapping[str, object]) -> Episodes:
    """Return the log with a topic's options as its settings."""
    from exactmdp.formats.episodes.settings import with_written

    if not isinstance(log, Episodes):
        raise SolverError("this topic is about episodes.")
    return with_written(log, options)


def run_method(
    log: Episodes, slip: "UpdateSlip | None" = None, discount: str | None = None, of_q: bool = False, **options: object
) -> "Learning":
    """Run a method. A `slip`, or another `discount`, is a mistake that is made in order to recognise it.

    With `of_q`, Monte Carlo counts its updates of Q. Other methods have only one kind.
    """
    from exactmdp.solvers.learning.learn import with_slip
    from exactmdp.solvers.learning.plan import MONTE_CARLO, read_method

    log = with_options(log if discount is None else log.subs(gamma=discount), options)
    is_for_q = of_q and read_method(log.settings.get("method")) in MONTE_CARLO
    return with_slip(log.with_settings({"q": True}) if is_for_q else log, slip)


def read_position(mdp: MDP, text: str) -> tuple[int]:
    """Read which weight a claim is about."""
    if not re.fullmatch("[1-9][0-9]{0,5}", text):
        raise ClaimError(f"weights are numbered from 1, as in w(1), and {quoted(text)} is no such number.")
    return (int(text),)


def is_of_table(method: object) -> bool:
    return method_word(method) == "greedy"


EPISODES = Subject("EPISODES", "a file of episodes, or their text", open_log, kind=Episodes, options=READING)
Q_TABLE = Subject("TABLE", "Q-values by state and action, or their file", open_table, kind=Episodes, options=(MODEL,))
