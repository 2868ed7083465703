"""The optimum with hidden states: over a finite horizon, and for ever."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Paragraph
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.hidden.horizon import HorizonVectors, horizon_vectors
from exactmdp.solvers.hidden.improvement import ControllerSolution, best_controller
from exactmdp.solvers.hidden.pruning import ConditionalPlan
from exactmdp.solvers.hidden.vectors import ValueVectors, followers, reached
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.hidden.controller import controller_data, graph_of
from exactmdp.topics.hidden.quantities import VECTOR_QUANTITIES, VECTOR_SLIPS, horizon_off_by_one, vector_reason
from exactmdp.topics.hidden.subject import (
    HIDDEN,
    OPTIONS,
    by_state_data,
    from_start,
    has_numeric_start,
    hidden_conventions,
    hidden_data,
    hidden_opening,
    order_of_states,
)
from exactmdp.topics.hidden.working import backup_working, conclusions, crossing_working, numbering, vector_table

if TYPE_CHECKING:
    from exactmdp.pictures.picture import Picture

_STAGES_SHOWN, _STAGES_WORKED = 4, 3


def _meaning(result: ValueVectors) -> str:
    best = "largest" if result.pomdp.mdp.objective == "max" else "least"
    order = order_of_states(result.pomdp)
    return f"A vector α is the value of a plan in the states {order}. A belief b is worth the {best} α·b."


def _plans_data(pomdp: POMDP, plans: Sequence[ConditionalPlan], following: Sequence[ConditionalPlan]) -> list[Data]:
    numbers, sense = numbering(following), pomdp.mdp.table.sense
    return [
        {
            "number": str(number),
            "action": None if plan.action is None else label_text(pomdp.actions[plan.action]),
            "next": {label_text(seen): str(numbers[after]) for seen, after in followers(pomdp, plan).items()},
            "values": by_state_data(pomdp, [sense * value for value in plan.values]),
        }
        for number, plan in enumerate(plans, 1)
    ]


def _envelope_data(result: ValueVectors, following: Sequence[ConditionalPlan]) -> Data:
    pomdp, has_decision = result.pomdp, result.plans[0].action is not None
    data = hidden_data(pomdp) | {"vectors": _plans_data(pomdp, result.plans, following)}
    if result.has_two_states and has_decision:
        for vector, ends in zip(data["vectors"], result.intervals, strict=True):
            vector["between"] = [*map(exact_data, ends)]
        data["thresholds"] = [*map(exact_data, result.thresholds)]
        data["ranges"] = [
            {
                "state": label_text(pomdp.states[1]),
                "low": exact_data(low),
                "high": exact_data(high),
                "actions": labels_data(best),
            }
            for low, high, best in result.ranges
        ]
    if has_numeric_start(pomdp):
        data["start"] = by_state_data(pomdp, [*map(scalar, result.point(None))])
        data |= {"value": exact_data(result.value()), "actions": labels_data(result.best() if has_decision else ())}
    return data


def _envelope(result: ValueVectors, states: Sequence[Label]) -> "Picture":
    from exactmdp.pictures.vectors import envelope_picture

    if isinstance(result, ControllerSolution):
        return envelope_picture(result, _solution_title(result), states)
    assert isinstance(result, HorizonVectors)
    return envelope_picture(result, counted(result.horizon, "decision"), states)


def vectors_view(result: HorizonVectors) -> Document:
    pomdp, sets = result.pomdp, result.sets
    document = hidden_opening(pomdp, f"a horizon of {counted(result.horizon, 'decision')}")
    then = ' Under "then" stands the vector that follows each observation, with one decision fewer.'
    document += [Paragraph(_meaning(result) + then * (result.horizon > 1)), *conclusions(result)]
    for left in first(range(result.horizon, 0, -1), "stages", _STAGES_SHOWN if len(result.plans) < 20 else 1):
        document.append(Heading(f"{counted(left, 'decision')} left: {counted(len(sets[left]), 'vector')}", 2))
        document.append(vector_table(pomdp, sets[left], sets[left - 1]))
    if not result.horizon or any(sets[0][0].values):
        document += [Heading("When time is up", 2), vector_table(pomdp, sets[0], ())]
    return document


def vectors_data(result: HorizonVectors) -> Data:
    pomdp, sets = result.pomdp, result.sets
    stages = [
        {"left": str(left), "vectors": _plans_data(pomdp, sets[left], sets[left - 1])}
        for left in range(result.horizon, 0, -1)
    ]
    return _envelope_data(result, result.following or ()) | {"horizon": str(result.horizon), "stages": stages}


def _no_state(focus: Focus) -> None:
    if focus.state is not None:
        raise SolverError("a vector is worked out in all states at once, so there is no state to choose.")


def vectors_working(result: HorizonVectors, focus: Focus) -> Document:
    pomdp, sets = result.pomdp, result.sets
    _no_state(focus)
    document = [*hidden_conventions(pomdp), Heading("Backing up the vectors", 2), Paragraph(_meaning(result))]
    numbers = focus.steps(result.horizon, "stages", _STAGES_WORKED)
    for left in numbers:
        document += backup_working(pomdp, sets[left - 1], sets[left], f"{counted(left, 'decision')} left")
    if focus.step is not None:
        result = result.left(focus.step)
    elif result.horizon not in numbers:
        document.append(Heading(f"Going on in this way, with {counted(result.horizon, 'decision')} left", 3))
        document.append(vector_table(pomdp, result.plans, result.following or ()))
    return [*document, Heading("The best action by belief", 3), *crossing_working(result), *conclusions(result)]


def _reaching(options: Mapping[str, object], stage: int | None) -> Mapping[str, object]:
    return options if stage is None else {"horizon": stage, **options}


def _solution_title(result: ControllerSolution) -> str:
    return "the optimal controller" if result.is_optimal else "a controller, not proved optimal"


def _standing(result: ControllerSolution) -> Paragraph:
    if result.is_optimal:
        return Paragraph(f"The backup in round {result.rounds} changed nothing, which proves these values optimal.")
    limit = "the limit of work" if result.stopped == "work" else "the limit of rounds"
    more = " --rounds N allows more." if result.asked is None or result.stopped == "rounds" else ""
    return Paragraph(
        f"This is not proved optimal: the search stopped at {limit}, after {counted(result.rounds, 'round')}. "
        f"The values are exactly those of the controller, and at every belief they are within "
        f"{approximate_text(result.gap, 12)} of the optimum.{more}"
    )


def _controller_blocks(result: ControllerSolution) -> Document:
    pomdp, nodes = result.pomdp, result.nodes
    said = f"There {'is' if len(result.plans) == 1 else 'are'} {counted(len(result.plans), 'vector')}. "
    said += 'Each is a node of the controller, and under "then" stands the node that follows each observation.'
    if len(nodes) > len(result.plans):
        said += (
            f" They lead to {counted(len(nodes) - len(result.plans), 'further node')}, from {len(result.plans) + 1} on."
        )
    if result.start_plan:
        said += f" From the start, {counted(len(reached(pomdp, [result.start_plan])), 'node')} can be reached."
    return [Paragraph(said), vector_table(pomdp, nodes, nodes)]


def improvement_view(result: ControllerSolution) -> Document:
    document = [*hidden_opening(result.pomdp, _solution_title(result)), _standing(result), Paragraph(_meaning(result))]
    return document + _controller_blocks(result) + conclusions(result, "best" if result.is_optimal else "chosen")


def improvement_data(result: ControllerSolution) -> Data:
    facts = {"optimal": result.is_optimal, "gap": exact_data(result.gap), "rounds": str(result.rounds)}
    return _envelope_data(result, result.nodes) | facts | {"controller": controller_data(result.controller)}


def improvement_working(result: ControllerSolution, focus: Focus) -> Document:
    pomdp = result.pomdp
    _no_state(focus)
    method = (
        "Start with the controllers that take one action for ever. In each round, back up the vectors, make a "
        "controller of the new ones, solve the linear equations for its values, and keep the best of all these. "
    )
    document = [*hidden_conventions(pomdp), Heading("Improving a controller", 2), Paragraph(method + _meaning(result))]
    document += _controller_blocks(result)
    if result.is_optimal:
        document += backup_working(pomdp, result.plans, result.plans, "One more backup, as the proof")
        proof = ["These are the same vectors again. A backup has only one fixed point, since ", formula("γ < 1")]
        document += [Paragraph([*proof, ", so they are optimal."]), Heading("The best action by belief", 3)]
        return document + crossing_working(result) + conclusions(result)
    bound = ["If a backup improves no value by more than ε, its result is within ", formula("γε/(1 - γ)")]
    return [*document, Paragraph([*bound, " of the optimum."]), _standing(result), *conclusions(result, "chosen")]


def _policy_graph(result: ControllerSolution, states: Sequence[Label]) -> "Picture":
    from exactmdp.pictures.vectors import controller_picture

    return controller_picture(result.pomdp, graph_of(result), _solution_title(result), states)


TOPIC = Topic(
    "vectors",
    HorizonVectors,
    from_start(horizon_vectors),
    vectors_view,
    options=OPTIONS["vectors"],
    data=vectors_data,
    working=vectors_working,
    steps=Stepwise("stage", lambda result: result.horizon, _reaching),
    pictures={"vectors": _envelope},
    subject=HIDDEN,
    quantities=VECTOR_QUANTITIES,
    index="horizon",
    reason=vector_reason,
    slips=(*VECTOR_SLIPS, horizon_off_by_one),
)

IMPROVEMENT = Topic(
    "improvement",
    ControllerSolution,
    from_start(best_controller),
    improvement_view,
    options=OPTIONS["improvement"],
    data=improvement_data,
    working=improvement_working,
    pictures={"controller": _policy_graph, "vectors": _envelope},
    subject=HIDDEN,
    quantities=VECTOR_QUANTITIES,
    reason=vector_reason,
    slips=VECTOR_SLIPS,
)
