"""The slips that are made in sweeps. Backward induction is a run of sweeps too, so they serve a horizon as well."""

import re
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import partial
from typing import cast

from exactmdp.arithmetic.values import Value
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run, StateNumbers
from exactmdp.topics.core.slip_rules import Attempt, Read, solving_again
from exactmdp.topics.core.slips import MODEL_SLIPS
from exactmdp.topics.values.slips import VALUE_MISREADINGS, optimum_for_policy


def sweep_orders(mdp: MDP) -> dict[tuple[Label, ...], str]:
    """Return the orders in which people sweep in place, with a phrase for each."""
    states = mdp.nonterminal
    orders = {states: "", states[::-1]: " in reverse order"}
    numbers = {state: [*map(int, re.findall(r"[0-9]{1,9}", label_text(state)))] for state in states}
    if all(numbers.values()):
        orders.setdefault(tuple(sorted(states, key=numbers.__getitem__)), " in order of the coordinates")
        orders.setdefault(tuple(sorted(states, key=lambda s: numbers[s][::-1])), " in order of the last coordinate")
    return orders


def _as_sweeps(run: Run) -> Run:
    """Return a finite horizon as that many sweeps from its final values."""
    if run.topic == "sweeps":
        return run
    return Run("sweeps").with_options(sweeps=run.option("horizon"), initial=run.option("final"), policy=run.policy)


def _swept(**changes: Hashable) -> Callable[[Entry, Read], list[Value]]:
    """Return the figures of sweeps that are run with other options."""
    return lambda entry, read: [read(entry._replace(run=_as_sweeps(entry.run).with_options(**changes)))]


@solving_again
def in_place(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if run.option("in_place"):
        yield Attempt("synchronous", "the sweeps were synchronous, not in place", _swept(in_place=None, order=None))
    for order, phrase in sweep_orders(mdp).items():
        detail = " in the order of the states" if run.option("in_place") and not phrase else phrase
        yield Attempt("in-place", "the sweeps were made in place", _swept(in_place=True, order=order), detail=detail)


@solving_again
def off_by_one(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(more: int, entry: Entry, read: Read) -> list[Value]:
        sweeps = cast(int, _as_sweeps(entry.run).option("sweeps"))
        return _swept(sweeps=max(sweeps + more, 0))(entry, read)

    for more, word in (1, "more"), (-1, "fewer"):
        detail = f", and one {word} was made"
        yield Attempt("off-by-one", "the sweep number is off by one", partial(figures, more), detail=detail)


@solving_again
def terminals_start_at_zero(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if any(mdp.exact_terminal.values()):
        given = _as_sweeps(run).option("initial")
        pairs = given.pairs if isinstance(given, StateNumbers) else ()
        initial = StateNumbers(pairs + tuple((state, Fraction()) for state in mdp.exact_terminal))
        text = "the terminal states started at 0, not at their values"
        yield Attempt("terminals-at-zero", text, _swept(initial=initial))


SWEEP_SLIPS = (*VALUE_MISREADINGS, in_place, off_by_one, *MODEL_SLIPS, terminals_start_at_zero, optimum_for_policy)
