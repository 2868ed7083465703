"""The usual mistakes in learning from episodes. Each is recognised by making it."""

from collections.abc import Hashable, Iterator

from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.plan import MONTE_CARLO, read_method
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, run_with, solving_again

_NAMES = {
    "first-visit": "first-visit Monte Carlo",
    "every-visit": "every-visit Monte Carlo",
    "sarsa": "Sarsa",
    "q-learning": "Q-learning",
    "expected-sarsa": "expected Sarsa",
    "batch-td": "batch TD",
}
_MISTAKEN_FOR = {
    "first-visit": ("every-visit", "batch-td"),
    "every-visit": ("first-visit", "batch-td"),
    "batch-td": MONTE_CARLO[:1],
    "sarsa": ("q-learning",),
    "q-learning": ("sarsa",),
    "expected-sarsa": ("q-learning", "sarsa"),
}


def _setting(stand_in: MDP, run: Run, name: str) -> object:
    """Return an option of a claim's run, or else the log's own setting."""
    assert isinstance(stand_in.stands_for, Episodes)
    value = stand_in.stands_for.settings.get(name) if run.option(name) is None else run.option(name)
    return None if isinstance(value, str) and value.lower() == "none" else value


def _rerun(name: str, text: str, **options: Hashable) -> Attempt:
    return Attempt(name, text, run_with(**options))


@solving_again
def other_method(stand_in: MDP, run: Run) -> Iterator[Attempt]:
    method = read_method(_setting(stand_in, run, "method"))
    dropped = {"expected-sarsa": {"policy": "none"}, "batch-td": {"step_size": "none"}}.get(method, {})
    for other in _MISTAKEN_FOR.get(method, ()):
        text = f"{_NAMES[other]} was used in place of {_NAMES[method]}"
        yield _rerun(f"{other}-for-{method}", text, method=other, **dropped)
    if _setting(stand_in, run, "behaviour") is not None:
        is_weighted = bool(_setting(stand_in, run, "weighted"))
        kind, other = ("weighted", "ordinary") if is_weighted else ("ordinary", "weighted")
        yield _rerun(
            f"{other}-for-{kind}", f"{other} importance sampling was used in place of {kind}", weighted=not is_weighted
        )
        yield _rerun(
            "ratios-dropped", "the importance ratios were left out", behaviour="none", policy="none", weighted=False
        )
    if _setting(stand_in, run, "lam") is not None and method != "lambda-return":
        is_replacing = str(_setting(stand_in, run, "traces")).lower() == "replacing"
        other = "accumulating" if is_replacing else "replacing"
        yield _rerun("other-traces", f"{other} traces were used", traces=other)


@solving_again
def in_the_updates(stand_in: MDP, run: Run) -> Iterator[Attempt]:
    method = read_method(_setting(stand_in, run, "method"))
    if stand_in.exact_discount != 1 and method != "greedy":
        yield _rerun("discount-dropped", "γ was dropped", discount="1")
    if method in ("batch-td", "counted", "greedy"):
        return
    if _setting(stand_in, run, "step_size") is None:
        yield _rerun("not-divided", "the returns were added up, and not divided by their number", slip="not-divided")
        return
    yield _rerun("step-size-swapped", "α and 1 - α were swapped", slip="swapped")
    yield _rerun("backwards", "the updates of an episode were made from its end backwards", slip="backwards")
    if method not in MONTE_CARLO:
        yield _rerun(
            "terminal-row", "a terminal state's entry in the table was read, in place of 0", slip="terminal-row"
        )
        stale = "the targets read old estimates, and not those that earlier updates had changed"
        yield _rerun("stale-values", stale, slip="stale")
        yield _rerun("stale-values", stale, slip="never-refreshed")
        yield _rerun("stale-values", stale, offline=True)


LEARNING_SLIPS = (other_method, in_the_updates)
