"""Value iteration, and the sweeps of a fixed policy."""

from collections.abc import Mapping

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula, subscript
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import applied, expected_at_start, opening, start_line, states_text
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.labels import Label, States, label_text
from exactmdp.solvers.stopping import CAP, CONVERGENT_CAP
from exactmdp.solvers.traces import Sweep
from exactmdp.solvers.value_steps import ValueIteration, value_iteration
from exactmdp.topics.core.data import Data, q_data, values_data
from exactmdp.topics.core.drawing import Drawn, error_curve, value_pictures
from exactmdp.topics.core.options import (
    CRITERION,
    IN_PLACE,
    INITIAL,
    RELATIVE_TO,
    SHOW_Q,
    SHOW_STATES,
    SWEEP_ORDER,
    TIME_STEP,
    Holds,
    Option,
    policy_option,
)
from exactmdp.topics.core.topic import Focus, Stepwise, Topic, only_a_part
from exactmdp.topics.iterations.quantities import SWEEP_QUANTITIES, sweep_reason
from exactmdp.topics.iterations.slips import SWEEP_SLIPS
from exactmdp.topics.iterations.steps import (
    STOPS,
    best_actions,
    best_data,
    listed_sweeps,
    sweep_blocks,
    sweep_equations,
    sweep_error,
    sweep_notes,
    sweep_rule,
    sweeps_worked,
)
from exactmdp.topics.values.views import values_table
from exactmdp.topics.values.working import chosen

_SIDE_BY_SIDE = 4  # states whose sweeps fit in one table


def sweep_view(sweep: Sweep, q: bool = False, states: States = None) -> Document:
    """Show one sweep, with the actions whose Q was best in it."""

    def best(state: Label) -> tuple[Label, ...]:
        try:
            return sweep.optimal_actions[state] if sweep.optimal_actions else ()
        except SolverError:
            return ("(depends on a symbol)",)

    blocks = sweep_blocks(sweep, best if sweep.number else None, "best Q", q, states)
    return opening(sweep.mdp, f"sweep {sweep.number}") + blocks


def value_iteration_view(run: ValueIteration, q: bool = False, states: States = None, steps: bool = False) -> Document:
    """Show the last sweep and how far it is from the answer. With `steps`, or few states, show the earlier ones too."""
    mdp, fixed = run.mdp, run.fixed_policy is not None
    document = opening(mdp, "sweeps of the policy" if fixed else "value iteration")
    manner = "synchronous" if run.order is None else f"in place, in the order {states_text(run.order or mdp.states)}"
    reason = STOPS.get(
        run.stopped, "because the first greedy action in each state makes a policy that is proved optimal"
    )
    document.append(Paragraph(f"Sweeps are {manner}. Stopped after {counted(run.sweeps, 'sweep')}, {reason}."))
    columns = states or mdp.nonterminal
    if steps:
        for number in listed_sweeps(run.trace, run.sweeps, "earlier sweeps", states):
            best = best_actions(run.trace, number) if number and not fixed else None
            document += [Heading(f"Sweep {number}", 2), *sweep_blocks(run.steps[number], best, "best Q", q, states)]
        document.append(Heading(f"Sweep {run.sweeps}", 2))
    elif len(columns) <= _SIDE_BY_SIDE and run.sweeps > 1 and not run.trace.symbolic:
        rows: list[list[Inline]] = [
            [str(number), *(with_decimal(run.steps[number].values.exact(state)) for state in columns)]
            for number in first(range(run.sweeps + 1), "sweeps", 21)
        ]
        document.append(Table(["sweep", *map(label_text, columns)], rows, "r"))
    greedy = None if fixed else best_actions(run.trace, run.sweeps, greedy=True)
    document += sweep_blocks(run.steps[-1], greedy, "greedy actions", q, states)
    document += start_line(mdp, expected_at_start(mdp, run.values), "Last value")
    return [*document, sweep_error(run), *sweep_notes(run)]


def sweep_data(sweep: Sweep, q: bool = False, states: States = None) -> Data:
    return {"sweep": str(sweep.number), "values": values_data(sweep.values, states), **q_data(sweep.q, q, states)}


def value_iteration_data(run: ValueIteration, q: bool = False, states: States = None, steps: bool = False) -> Data:
    data = {
        "sweeps": str(run.sweeps),
        "stopped": run.stopped,
        "error_bound": exact_data(run.error_bound),
        "order": run.order and labels_data(run.order),
        "values": values_data(run.values, states),
        **best_data("greedy_actions", run.trace, run.sweeps, states, greedy=True),
        **q_data(run.q, q, states),
    }
    if steps:
        run.trace.check_listing(run.sweeps)
        data["steps"] = [
            sweep_data(s, q, states) | best_data("best_actions", run.trace, s.number, states) for s in run.steps
        ]
    return data


def sweeps_working(run: ValueIteration, focus: Focus) -> Document:
    """Write each backup of each sweep, or of the one in focus, as a sum."""
    mdp, policy, order = run.mdp, run.fixed_policy, run.order
    manner, reads = "Each sweep computes all its values from those of the sweep before", "Vₖ₋₁"
    if order is not None:
        manner = f"Sweeps go in place, in the order {states_text(order)}, so a new value is used as soon as it is known"
        reads = "V"
    title = "Value iteration" if policy is None and mdp.table.has_choice else "Iterative evaluation"
    document: Document = [Heading(title, 2), *sweep_rule(mdp, policy, manner, reads)]
    most = sweeps_worked(len(chosen(mdp, focus.state)))
    numbers = focus.steps(run.sweeps, "sweeps", most)
    before = run.steps[numbers[0] - 1 if numbers else 0]
    if before.number or any(map(before.values.exact, mdp.nonterminal)):
        lead = f"After {counted(before.number, 'sweep')} the values are" if before.number else "We start from"
        document += [Paragraph(lead), values_table(mdp, "V" + subscript(before.number), before.values)]
    else:
        ends = "; a terminal has its own value from the start" if mdp.exact_terminal else ""
        document.append(Paragraph(["We start from ", formula("V₀ = 0"), f"{ends}."]))
    for k in numbers:
        document += [Heading(f"Sweep {k}", 3), *sweep_equations(run.trace, run.steps[k], focus.state, policy, order)]
        document += sweep_blocks(run.steps[k], None, "", states=focus.states if k == numbers[-1] else None)
    return [*document, sweep_error(run)] if run.sweeps in numbers else document


def sweep_working(sweep: Sweep, focus: Focus) -> Document:
    """Write the Q-values of a sweep that stands alone, from the values that each backup read."""
    mdp, index = sweep.mdp, subscript(sweep.number)
    document: Document = [Heading(f"Sweep {sweep.number}", 2)]
    if sweep.q is None or sweep.read_by is None:
        document.append(Paragraph("These are the values to start from."))
    else:
        sums = Backups(mdp)
        document.append(
            Paragraph(["Each action looks one step ahead with the values ", formula("V"), " found so far."])
        )
        for s in chosen(mdp, focus.state):
            q, read = sweep.q[s], sweep.read_by(s)
            lines = [sums.worked(applied("Q" + index, s, a), s, a, namer("V"), read, q.exact(a), True) for a in q]
            document.append(Equations(lines))
    return document + sweep_blocks(sweep, None, "")


def _drawn(sweep: Sweep) -> Drawn:
    title, best = f"V{subscript(sweep.number)}", sweep.optimal_actions
    if sweep.number:
        title += " and that sweep's best actions"
    return Drawn(sweep.mdp, title, sweep.values, lambda state: () if best is None else best[state])


def _last_drawn(run: ValueIteration) -> Drawn:
    return _drawn(run.steps[-1])


def _long_enough(options: Mapping[str, object], sweep: int | None) -> Mapping[str, object]:
    """Unless the options say when to stop, a working goes as far as the sweep that was picked, or else has two."""
    if options.keys() & {"sweeps", "tolerance", "relative_tolerance", "until_optimal", "max_sweeps"}:
        return options
    return {**options, "sweeps": sweep or 2}


CAP_OPTION = Option(
    "max_sweeps",
    Holds.COUNT,
    f"give up after N sweeps or rounds (default {CAP:,}, or {CONVERGENT_CAP:,} to a tolerance)",
    spelling="cap",
    in_claims=False,
)
TOLERANCE = Option("tolerance", Holds.NUMBER, "stop once the error is proved to be at most X", in_claims=False)

_SWEEP = Topic(
    "sweep", Sweep, only_a_part, sweep_view, data=sweep_data, working=sweep_working, pictures=value_pictures(_drawn)
)

TOPIC = Topic(
    "sweeps",
    ValueIteration,
    value_iteration,
    value_iteration_view,
    options=(
        policy_option("the policy to sweep, or to start policy iteration from"),
        IN_PLACE,
        SWEEP_ORDER,
        INITIAL,
        Option(
            "sweeps",
            Holds.COUNT,
            "stop after N sweeps, or with n give formulas; in modified policy iteration, N sweeps make a round",
            in_claims=False,
            takes_n=True,
        ),
        TOLERANCE,
        Option("until_optimal", Holds.SWITCH, "stop also once the greedy policy is proved optimal", in_claims=False),
        CAP_OPTION,
        CRITERION,
        RELATIVE_TO,
        TIME_STEP,
        Option(
            "relative_tolerance",
            Holds.NUMBER,
            "on average: stop once the span is at most X times the bounds",
            in_claims=False,
        ),
    ),
    view_options=(SHOW_Q, SHOW_STATES, Option("steps", Holds.SWITCH, "show every sweep of value iteration")),
    data=value_iteration_data,
    working=sweeps_working,
    steps=Stepwise("sweep", lambda run: run.sweeps, _long_enough),
    quantities=SWEEP_QUANTITIES,
    index="sweeps",
    reason=sweep_reason,
    slips=SWEEP_SLIPS,
    pictures={
        "error": lambda run, _: error_curve(run),
        **value_pictures(_last_drawn),
    },
    parts=(_SWEEP,),
)
