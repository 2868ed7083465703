"""What the picture of a run shows: each estimate after each update, and the true value that it should approach."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.errors import SolverError
from exactmdp.formats.episodes.settings import true_model
from exactmdp.model.labels import Label
from exactmdp.pictures.estimates import MOST_CURVES, EstimateCurve, estimates_picture
from exactmdp.pictures.picture import Picture
from exactmdp.solvers.learning.learn import Learning
from exactmdp.solvers.learning.names import Key
from exactmdp.solvers.learning.plan import Plan
from exactmdp.solvers.learning.soft import best_soft_policy
from exactmdp.solvers.valuations import Valuation, evaluate, solve
from exactmdp.topics.learning.views import key_name, title

_POINTS = 600  # of one curve, which is more than a picture can show apart


def _truth(plan: Plan) -> tuple[Valuation | None, str]:
    """Return the values that the estimates should approach, with words for them; or None, and the cause."""
    if plan.log.model is None:
        return None, ""
    mdp, policy = true_model(plan.log), plan.log.settings.get("policy")
    need_numbers("this picture", mdp.symbols)
    if plan.method == "q-learning":
        return solve(mdp), "Dashed: the optimal values"
    if policy is None and plan.epsilon is not None:
        return best_soft_policy(mdp, scalar(plan.epsilon)).evaluation, "Dashed: the values of the best ε-soft policy"
    if (policy := plan.log.followed if policy is None else policy) is None and mdp.table.has_choice:
        return None, "For the true values, give the policy"
    return evaluate(mdp, policy), "Dashed: the true values"


def progress_picture(run: Learning, states: Sequence[Label]) -> Picture:
    """Draw the estimates of some states against the updates; by default, those that are updated most."""
    plan, track = run.plan, run.tracks[0][1]
    need_numbers("this picture", sorted(plan.free.every))
    if not run.updates:
        raise SolverError(f"this run of {plan.method} has no updates to draw.")
    chosen = {run.names.states[run.names.index(state)] for state in states}
    visits = Counter(update.key for update in run.updates)
    keys = [key for key in plan.every_key() if (key[0] in chosen if chosen else key in visits)]
    if not keys:
        raise SolverError("a terminal state has no estimate to draw.")
    most = set(sorted(keys, key=lambda key: -visits[key])[:MOST_CURVES])
    truth, words = _truth(plan)
    last = len(run.updates)
    times = sorted({*range(0, last, 1 + last // _POINTS), last})

    def curve(key: Key) -> EstimateCurve:
        true = truth and (truth.q[key[0]].exact(key[1]) if key[1:] else truth.values.exact(key[0]))
        values = [None if (value := track.value(key, time)) is None else scalar(value) for time in times]
        numbers = [value if isinstance(value, Fraction) else None for value in values]
        return EstimateCurve(key_name(key).text, numbers, true if isinstance(true, Fraction) else None)

    cut = f"The {len(most)} most updated of {len(keys)} estimates" if len(most) < len(keys) else ""
    return estimates_picture(
        title(plan), ". ".join(filter(None, [cut, words])), times, [curve(k) for k in keys if k in most]
    )
