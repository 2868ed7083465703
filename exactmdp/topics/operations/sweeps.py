"""Relative value iteration: its sweeps, its bounds on the gain, and why they may never meet."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import blackboard, brief, decimal_math, with_decimal
from exactmdp.document.phrases import applied, named, opening, payoff, per_step
from exactmdp.document.tables import Numbers, Words, actions_column, marking, q_table, state_table, table
from exactmdp.english import counted
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.operations.relative_sweeps import RelativeSweep, RelativeValueIteration, relative_value_iteration
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.options import (
    AVERAGE,
    INITIAL,
    RELATIVE_TO,
    TIME_STEP,
    Holds,
    Option,
    implying_average,
    policy_option,
)
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity, R
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Focus, Stepwise, Topic, only_a_part
from exactmdp.topics.long_run.sums_working import ONE, ZERO, Moves, added, worked_sum
from exactmdp.topics.operations.slips import bounds_swapped, not_relative, other_reference, sweep_miscounted
from exactmdp.topics.values.quantities import GREEDY, PI, V, on_average
from exactmdp.topics.values.working import best_word, chosen

_STOPS = {
    "count": "as asked",
    "tolerance": "because the bounds are within the tolerance",
    "optimal": "because the first greedy action in each state makes a policy that is proved to have the best gain",
    "unsettled": "because the bounds will never meet",
    "cap": "at the cap, without having met the stopping rule",
}


def _sweep_blocks(sweep: RelativeSweep, q: bool, states: States, choosing: bool = True) -> Document:
    mdp, best = sweep.mdp, sweep.optimal_actions if choosing else None
    columns = Numbers("total", sweep.totals.exact), Numbers("relative value", sweep.values.exact)
    document: Document = [
        state_table(mdp, *columns, *(actions_column(mdp, "best Q", best) if best else []), states=states)
    ]
    if q and sweep.q:
        document.append(
            q_table(mdp, formula("Q"), sweep.q, marking("best", best.__getitem__) if best else None, states)
        )
    if sweep.lower is None or sweep.upper is None:
        return document
    bounds = [with_decimal(sweep.lower), " and ", with_decimal(sweep.upper)]
    return [*document, Paragraph([f"The {'best ' * choosing}gain {per_step(mdp)} lies between ", bounds, "."])]


def relative_sweep_view(sweep: RelativeSweep, q: bool = False, states: States = None) -> Document:
    return opening(sweep.mdp, f"relative sweep {sweep.number}", False) + _sweep_blocks(sweep, q, states)


def _why_unsettled(run: RelativeValueIteration) -> Document:
    if (found := run.unsettled) is None:
        return []
    apart: Inline = ["The bounds never come closer than ", brief(found.gap), ", because "]
    if found.cause == "gains":
        one, other = (named([state]) for state in found.states)
        mend = "Policy iteration finds the gain of each state."
        return [Paragraph([apart, f"the gain in {one} is not that in {other}, and they enclose both. {mend}"])]
    cycle = f"the process is periodic: it goes round {named(found.states)} with the period {found.period}"
    mend = f"A shorter time step, as with --time-step {run.time_step / 2}, removes the period and keeps the gain."
    if found.gap:
        return [Paragraph([apart, f"{cycle}, and the values swing with it for ever. ", mend])]
    return [Paragraph([f"The bounds may never meet, because under the best actions {cycle}. ", mend])]


def _setting(run: RelativeValueIteration) -> Inline:
    step: Inline = ""
    if run.time_step != 1 or run.mdp.extras.times:
        lead: Inline = [
            " A sweep stands for the time ",
            formula("η = ", blackboard(run.time_step)),
            ": an action with the mean ",
        ]
        step = [lead, "time τ moves with probability η/τ, earns that share, and otherwise stays put."]
    return [f"A relative value is the total less that of {named([run.relative_to])}.", step]


def relative_sweeps_view(
    run: RelativeValueIteration, q: bool = False, states: States = None, steps: bool = False
) -> Document:
    """Show the bounds of each sweep and the last values; with `steps`, the earlier values too."""
    mdp, choosing = run.mdp, run.fixed_policy is None and run.mdp.table.has_choice
    document = opening(mdp, "relative value iteration", False)
    document.append(
        Paragraph([f"Stopped after {counted(run.sweeps, 'sweep')}, {_STOPS[run.stopped]}. ", _setting(run)])
    )
    earlier = first(range(1, run.sweeps), "earlier sweeps", 30)
    if steps:
        for k in earlier:
            document += [Heading(f"Sweep {k}", 2), *_sweep_blocks(run.steps[k], q, states, choosing)]
    elif earlier:

        def column(name: str) -> Words:
            return Words(
                name,
                lambda k: decimal_math(getattr(run.steps[k], name), marked=True) or str(getattr(run.steps[k], name)),
            )

        document.append(table([*earlier, run.sweeps], Words("sweep", str), *map(column, ("lower", "upper", "span"))))
    document += [Heading(f"Sweep {run.sweeps}", 2), *_sweep_blocks(run.steps[-1], q, states, choosing)]
    if run.stopped == "optimal" and choosing:
        document.append(state_table(mdp, *actions_column(mdp, "greedy actions", run.greedy_actions), states=states))
    return document + _why_unsettled(run)


def relative_sweep_data(sweep: RelativeSweep, q: bool = False, states: States = None) -> Data:
    return {
        "sweep": str(sweep.number),
        "values": values_data(sweep.values, states),
        "totals": values_data(sweep.totals, states),
        **{name: exact_data(getattr(sweep, name)) for name in ("lower", "upper", "span")},
        "best_actions": values_data(sweep.optimal_actions, states),
        **q_data(sweep.q, q, states),
    }


def relative_sweeps_data(
    run: RelativeValueIteration, q: bool = False, states: States = None, steps: bool = False
) -> Data:
    found, last = run.unsettled, relative_sweep_data(run.steps[-1], q, states)
    cause = found and {"cause": found.cause, "states": labels_data(found.states), "gap": exact_data(found.gap)}
    return {
        "criterion": "average",
        "sweeps": last.pop("sweep"),
        "stopped": run.stopped,
        "relative_to": label_text(run.relative_to),
        "time_step": exact_data(run.time_step),
        **last,
        "greedy_actions": values_data(run.greedy_actions, states),
        "unsettled": cause,
        **({"steps": [relative_sweep_data(sweep, q, states) for sweep in run.steps]} if steps else {}),
    }


def _backups(run: RelativeValueIteration, number: int, state: Label, totals: bool = False) -> list[Math]:
    """Write each action's backup in a sweep, from the relative values before it, or from the `totals`."""
    before, lines = run.steps[number - 1], []
    read = (before.totals if totals else before.values).exact
    for rule in run.mdp.actions(state) if run.fixed_policy is None else [run.fixed_policy[state]]:
        moves = Moves(run.mdp, {state: rule})
        share: Scalar = run.time_step / moves.time(state)
        chances = {target: added([(share, p)]) for target, p in moves.leaving(state).items()}
        chances[state] = added([(ONE, chances.get(state, ZERO)), (ONE, ONE), (-ONE, share)])
        products, reward = [(p, read(t)) for t, p in chances.items() if p], added([(share, moves.reward(state))])
        left = applied("Q" + subscript(number), state, *([] if isinstance(rule, Mapping) else [rule]))
        lines.append(worked_sum(left, products, added([(ONE, reward), *products]), reward))
    return lines


def _changes(run: RelativeValueIteration, number: int) -> dict[Label, Scalar]:
    old, new, rate = run.steps[number - 1].totals.exact, run.steps[number].totals.exact, 1 / run.time_step
    return {state: added([(rate, new(state)), (-rate, old(state))]) for state in run.mdp.states}


def relative_sweeps_working(run: RelativeValueIteration, focus: Focus) -> Document:
    mdp, choosing = run.mdp, run.fixed_policy is None and run.mdp.table.has_choice
    method = (
        f"The discount plays no part. A sweep adds a step's {payoff(mdp)} to the expected relative value of the next "
        f"state{f', and takes the {best_word(mdp)} Q' * choosing}. The least and the greatest change {per_step(mdp)} "
        "enclose the gain. "
    )
    document: Document = [Heading("Relative value iteration", 2), Paragraph([method, _setting(run)])]
    numbers = focus.steps(run.sweeps, "sweeps", 6)
    before = run.steps[numbers[0] - 1 if numbers else 0]
    document += [Paragraph("We start from"), state_table(mdp, Numbers("relative value", before.values.exact))]
    for k in numbers:
        document += [Heading(f"Sweep {k}", 3), *(Equations(_backups(run, k, s)) for s in chosen(mdp, focus.state))]
        columns = Numbers("change", _changes(run, k).__getitem__), Numbers("relative value", run.steps[k].values.exact)
        best = run.steps[k].optimal_actions if choosing else None
        document.append(state_table(mdp, *columns, *(actions_column(mdp, "best Q", best) if best else [])))
        document.append(_sweep_blocks(run.steps[k], False, None, choosing)[-1])
    if focus.step is None and run.sweeps > len(numbers):
        document += [
            Heading(f"Going on in this way, sweep {run.sweeps}", 3),
            *_sweep_blocks(run.steps[-1], False, None, choosing),
        ]
    return document + _why_unsettled(run)


def sweeps_reason(run: RelativeValueIteration, entry: Entry) -> Inline:
    if not run.sweeps or (entry.labels and not run.mdp.actions(entry.labels[0])) or entry.quantity == "greedy":
        return ""
    if not entry.labels:
        changes = _changes(run, run.sweeps)
        low, high = (next(s for s in changes if changes[s] == end) for end in (run.lower, run.upper))
        ends = [brief(changes[low]), f" in {named([low])} to ", brief(changes[high]), f" in {named([high])}."]
        return [f"In that sweep the change {per_step(run.mdp)} ranges from ", ends]
    is_total = entry.run.option("relative_to") is None
    less = "" if is_total or entry.quantity != "V" else f" The backup of {named([run.relative_to])} is then taken off."
    return ["The backups are ", between(", ", _backups(run, run.sweeps, entry.labels[0], is_total)), ".", less]


def _after_a_sweep(found: R | None) -> R:
    if found is None:
        raise ClaimError("sweep 0 holds only the first values; bounds and actions begin with sweep 1.")
    return found


def _bound(name: str, *spellings: str) -> Quantity[RelativeValueIteration]:
    return Quantity(
        name, Arguments.NONE, lambda run: _after_a_sweep(getattr(run.steps[-1], name)), spellings, only_with_marks=True
    )


def _sweeps(mdp: MDP, sweeps: int = 2, relative_to: Label = None, **options: Any) -> RelativeValueIteration:
    """In a claim that names no reference state, V is the total, as in the books that take nothing off."""
    run = relative_value_iteration(mdp, sweeps, relative_to=relative_to, **options)
    return replace(run, values=run.steps[-1].totals) if relative_to is None else run


TOPIC = Topic(
    "relative-sweeps",
    RelativeValueIteration,
    implying_average(_sweeps),
    relative_sweeps_view,
    options=(
        policy_option("the policy to sweep"),
        Option("sweeps", Holds.COUNT, "stop after N sweeps", in_claims=False),
        INITIAL,
        AVERAGE,
        RELATIVE_TO,
        TIME_STEP,
    ),
    data=relative_sweeps_data,
    working=relative_sweeps_working,
    steps=Stepwise("sweep", lambda run: run.sweeps, lambda options, sweep: {"sweeps": sweep or 2, **options}),
    quantities=(
        on_average(V),
        replace(on_average(PI), read=lambda run, state: _after_a_sweep(run.steps[-1].optimal_actions)[state]),
        replace(on_average(GREEDY), read=lambda run, state: run.greedy_actions[state]),
        _bound("lower", "lowerbound"),
        _bound("upper", "upperbound"),
        _bound("span"),
    ),
    index="sweeps",
    discounted=False,
    reason=sweeps_reason,
    slips=(*MISREADINGS, bounds_swapped, not_relative, other_reference, sweep_miscounted, *UNDISCOUNTED_SLIPS),
    parts=(Topic("relative-sweep", RelativeSweep, only_a_part, relative_sweep_view, data=relative_sweep_data),),
)
