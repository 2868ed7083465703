"""The topics of a run of learning, and of the greedy policy of a table."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from exactmdp.arithmetic.values import Exact
from exactmdp.document.blocks import Document
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.learn import Estimated, Learning
from exactmdp.solvers.learning.names import method_word
from exactmdp.solvers.results.mappings import QTable
from exactmdp.topics.core.options import SHOW_STATES, Holds, Option
from exactmdp.topics.core.quantities import AnyQuantity, Arguments, Quantity, R, always
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.topic import Focus, Stepwise, Topic, only_a_part
from exactmdp.topics.learning.slips import LEARNING_SLIPS
from exactmdp.topics.learning.subject import EPISODES, EPSILON, Q_TABLE, SETTINGS, read_position, run_method
from exactmdp.topics.learning.views import estimates_data, estimates_view, learning_data, learning_view
from exactmdp.topics.learning.working import learning_reason, learning_working

if TYPE_CHECKING:
    from exactmdp.pictures.picture import Picture


def _q(run: Learning) -> QTable:
    if not run.q and not run.plan.is_mean:
        raise ClaimError(f"{run.method} gives no Q-values here.")
    return run.q


def _q_value(run: Learning, state: Label, action: Label) -> Exact:
    return _q(run)[state].exact(action)


def _greedy(run: Learning, state: Label) -> object:
    _q(run)
    return run.greedy_actions[state]


def _of_update(figure: str, run: Learning) -> Exact:
    if (value := run.steps[-1].exact(figure)) is None:
        raise ClaimError(f"update {len(run.updates)} has no {figure}.")
    return value


def weight_at(weights: Sequence[R], position: int) -> R:
    if position > len(weights):
        raise ClaimError(f"there is no weight {position}: there are {len(weights)}.")
    return weights[position - 1]


def _of_q(run: Run) -> Run:
    """Monte Carlo has updates of V and of Q. An index on Q counts those of Q."""
    return run.with_options(of_q=True)


def _is_optimum(stand_in: MDP, options: Mapping[str, Hashable]) -> bool:
    """Tell whether the run solves the counted model. All other methods give estimates."""
    settings = {**getattr(stand_in.stands_for, "settings", {}), **options}
    return method_word(settings.get("method")) == "counted" and str(settings.get("policy")).lower() == "none"


_Kind: Callable[..., AnyQuantity] = partial(Quantity, needs_index=False, is_continuous=always, is_optimum=_is_optimum)
_GREEDY = _Kind("greedy", Arguments.STATE, _greedy, gives_actions=True, ranked_by="Q", checked_run=_of_q)
_UPDATE: Callable[..., AnyQuantity] = partial(
    Quantity, arguments=Arguments.NONE, is_continuous=always, only_before_index=True
)
of_a_weight: Callable[..., AnyQuantity] = partial(
    Quantity, arguments=Arguments.POSITION, read_labels=read_position, only_before_brackets=True, needs_index=False
)
_PI = ("pi", "π")

QUANTITIES = (
    _Kind("V", Arguments.STATE, lambda run, state: run.values.exact(state), spellings=("u", "value", "utility")),
    _Kind("Q", Arguments.STATE_AND_ACTION, _q_value, checked_run=_of_q),
    _GREEDY,
    replace(_GREEDY, name="pi", spellings=("π", "policy")),
    replace(_GREEDY, name="A", is_set=True),
    _Kind(
        "prob",
        Arguments.STATE_AND_ACTION,
        lambda run, s, a: run.steps[-1].chance(s, a),
        spellings=_PI,
        only_before_brackets=True,
        checked_run=_of_q,
    ),
    of_a_weight(
        "w", read=lambda run, k: weight_at(run.steps[-1].exact_weights, k), is_continuous=always, is_optimum=_is_optimum
    ),
    _UPDATE("target", read=partial(_of_update, "target")),
    _UPDATE("error", read=partial(_of_update, "error"), spellings=("delta", "δ")),
    _UPDATE("ratio", read=partial(_of_update, "ratio")),
)


def _picture(run: Learning, states: Sequence[Label]) -> "Picture":
    from exactmdp.topics.learning.progress import progress_picture

    return progress_picture(run, states)


def _up_to(options: Mapping[str, object], update: int | None) -> Mapping[str, object]:
    return options if update is None or "updates" in options else {**options, "updates": update}


def _step_working(estimates: Estimated, focus: Focus) -> Document:
    return learning_working(estimates.run, focus._replace(step=estimates.number))


_STATES = SHOW_STATES._replace(holds=Holds.STATE, widen=lambda mdp, text: mdp)
_Q = Option("q", Holds.SWITCH, "Monte Carlo: list the updates of Q, and not of V", in_claims=False)

TOPIC = Topic(
    "learning",
    Learning,
    run_method,
    learning_view,
    options=(*SETTINGS, _Q),
    view_options=(_STATES,),
    data=learning_data,
    working=learning_working,
    steps=Stepwise("update", lambda run: len(run.updates), _up_to),
    pictures={"estimates": _picture},
    parts=(Topic("estimates", Estimated, only_a_part, estimates_view, data=estimates_data, working=_step_working),),
    subject=EPISODES,
    quantities=QUANTITIES,
    index="updates",
    reason=learning_reason,
    slips=LEARNING_SLIPS,
)

GREEDY = Topic(
    "greedy",
    Learning,
    run_method,
    learning_view,
    options=(EPSILON,),
    view_options=(_STATES,),
    data=learning_data,
    working=learning_working,
    subject=Q_TABLE,
)
