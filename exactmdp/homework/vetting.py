"""The slips that must not give the right answer in a variant that is set.

A seed's variants depend on all that is here, so in format 1 none of it may change. A slip that a later release adds
gets its feedback in keys and banks, but has no say in which candidates are fit.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from exactmdp.arithmetic.values import Value
from exactmdp.claims.diagnosis.diagnose import slip_trials
from exactmdp.claims.judging.precision import Standard
from exactmdp.homework.answers import Actions, Answer, asked_places, is_far, made_with, only_run
from exactmdp.homework.exercise import Problem
from exactmdp.topics.table import topic_named

USUAL_SLIPS = (
    *("discount-dropped", "first-reward-discounted", "reward-on-entering", "reward-on-leaving", "reward-left-out"),
    *("terminals-at-zero", "terminal-twice", "slip-ignored", "max-for-min", "sign"),
    *("in-place", "synchronous", "off-by-one", "second-moment", "discount-not-squared", "rewards-averaged"),
    *("balance-transposed", "visits-normalised"),
    *("every-visit-for-first-visit", "first-visit-for-every-visit", "q-learning-for-sarsa", "sarsa-for-q-learning"),
    *("not-divided", "step-size-swapped", "terminal-row", "stale-values", "backwards", "ratios-dropped"),
)
"""Giving the optimum for a policy's value, or V for Q, is not among them: it is right whenever an action is best, so to
rule that out would tell students which action is not.
"""

_MODEL = "flipped_sign reward_timing terminals_at_zero terminals_twice slip_ignored max_for_min"
_VALUES = f"{_MODEL} discount reward_left_out"
RULES = {
    **dict.fromkeys(("solution", "evaluation"), _VALUES),
    **dict.fromkeys(("sweeps", "horizon"), f"off_by_one in_place terminals_start_at_zero {_VALUES}"),
    **dict.fromkeys(("average", "expansion", "gain-round", "frequencies"), _MODEL),
    **dict.fromkeys(("improvement", "vectors", "controller"), "flipped_sign discount_dropped"),
    "chain": "balance_transposed steps_miscounted visits_normalised discount slip_ignored",
    "course": f"{_MODEL} discount one_step_off",
    "lp": f"{_MODEL} discount visits_normalised",
    "relative-sweeps": f"{_MODEL} sweep_miscounted",
    "constrained": "flipped_sign totals_normalised discount max_for_min",
    "indices": "flipped_sign max_for_min",
    "passage": "passage_misread slip_ignored",
    "stages": "flipped_sign discount max_for_min",
    "variance": "second_moment discount_not_squared rewards_averaged reward_timing terminals_at_zero",
    "learning": "other_method in_the_updates",
}
"""The rules that make those slips in each topic, by the names of their functions. Those that often fail come first."""


class Way(NamedTuple):
    """One way to make a slip, counted from 1, such as sweeping in place in reverse order."""

    slip: str
    number: int


def _rounds_to(given: Value | Actions, right: Value | Actions, standard: Standard) -> bool:
    """Tell whether one value, rounded as the paper asks, is a rounding of another. Marking may change; this may not."""
    if not (isinstance(given, fmpq) and isinstance(right, fmpq)) or given == right:
        return type(given) is type(right) and bool(given == right)
    if standard.tolerance is not None:
        return bool(abs(given - right) <= standard.tolerance * (abs(right) if standard.relative else 1))
    if is_far(given, right, standard):
        return False
    unit = fmpq(10) ** -asked_places(given, standard)
    rounded = (abs(given) / unit + fmpq(1, 2)).floor() * (unit if given > 0 else -unit)
    return bool(abs(rounded - right) <= unit / 2)


def vetted(problem: Problem, answer: Answer) -> Iterator[tuple[Way, bool]]:
    """Yield each way to make a usual slip in a question, and whether it gives the right answer all the same."""
    if answer.kind != "figure" or (run := only_run(answer)) is None:
        return
    oracle, standard, ways = answer.oracle, problem.asked_standard, Counter[str]()
    if oracle.free([run]) and run.policy is None and oracle.mdp.table.has_choice:
        return  # each slip would need a search through the range of a symbol
    rules = {rule.attempts.__name__: rule for rule in topic_named(run.topic).slips}
    for attempt, figures in slip_trials(oracle, run, (rules[name] for name in RULES.get(run.topic, "").split())):
        if attempt.name in USUAL_SLIPS:
            ways[attempt.name] += 1
            for slipped in made_with(answer, attempt, figures):
                pairs = zip(slipped.values, answer.parts, strict=True)
                yield Way(attempt.name, ways[attempt.name]), all(_rounds_to(x, p.value, standard) for x, p in pairs)
