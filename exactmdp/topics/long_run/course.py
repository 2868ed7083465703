"""The topic of a course: where a plan or a policy leads in some steps, and what they return."""

from collections.abc import Sequence

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import actions_text, opening, payoff
from exactmdp.document.tables import Numbers, state_table
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.inputs import PolicyLike, StartLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.long_run import chain as chains
from exactmdp.solvers.long_run.chain import Course
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.options import Holds, Option, policy_option
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.slips import MISREADINGS, MODEL_SLIPS
from exactmdp.topics.core.topic import Stepwise, Topic
from exactmdp.topics.long_run.chain import SIDE_BY_SIDE, START
from exactmdp.topics.long_run.course_working import course_reason, course_working, steps_taken
from exactmdp.topics.long_run.slips import one_step_off
from exactmdp.topics.values.views import unending_aside


def course(
    mdp: MDP,
    plan: Sequence[Label] | None = None,
    steps: int | None = None,
    policy: PolicyLike | None = None,
    start: StartLike | None = None,
) -> Course:
    """Take the actions of a `plan` whatever happens, or else follow a `policy`. Either is stopped after `steps`."""
    if plan is not None:
        if policy is not None:
            raise SolverError("a plan fixes the actions, so it takes no policy.")
        if steps is not None and whole_number(steps, "steps") > len(plan):
            raise SolverError(f"the plan has only {counted(len(plan), 'step')}.")
        return chains.plan(mdp, plan[:steps], start)
    if steps is None:
        raise SolverError("give a plan, or a number of steps.")
    return chains.chain(mdp, policy).after(steps, start)


def course_view(course: Course) -> Document:
    """Show the distribution after each step, or for many states after the last, and the expected return."""
    mdp, count = course.mdp, steps_taken(course)
    document = opening(mdp, counted(count, "step") if course.actions is None else "a fixed plan")
    document += [Paragraph(f"Plan: {actions_text(course.actions)}.")] if course.actions else []
    if len(mdp.states) <= SIDE_BY_SIDE:
        rows: list[list[Inline]] = [
            [str(step), *(with_decimal(course.distributions[step].exact(state)) for state in mdp.states)]
            for step in [*first(range(count), "earlier steps", 20), count]
        ]
        document.append(Table(["step", *map(label_text, mdp.states)], rows, "r"))
    else:
        reached = [state for state in mdp.states if course.distribution.exact(state)]
        header = f"probability after {counted(count, 'step')}"
        document.append(state_table(mdp, Numbers(header, course.distribution.exact), states=reached))
    total = f"Expected discounted {payoff(mdp)} of {'this step' if count == 1 else 'these steps'}"
    total += ", with the value of any terminal reached: " if any(mdp.structure.terminal) else ": "
    return [
        *document,
        Paragraph([total, with_decimal(course.exact_return)]),
        *unending_aside(mdp, "a fixed number of steps"),
    ]


def course_data(course: Course) -> Data:
    return {
        "plan": course.actions and labels_data(course.actions),
        "distributions": [*map(values_data, course.distributions)],
        "expected_return": exact_data(course.exact_return),
    }


TOPIC = Topic(
    "course",
    Course,
    course,
    course_view,
    options=(
        Option("plan", Holds.ACTIONS, "take these actions whatever happens, such as 'up, up, right'"),
        Option("steps", Holds.COUNT, "show the distribution and return of N steps"),
        policy_option("the policy, which a Markov chain does not need"),
        START,
    ),
    data=course_data,
    working=course_working,
    steps=Stepwise("step", steps_taken),
    explains_terminals=True,
    quantities=(
        Quantity(
            "distribution",
            Arguments.STATE,
            lambda course, state: course.distribution.exact(state),
            spellings=("probability", "prob"),
            needs_index=False,
        ),
        Quantity("return", Arguments.NONE, lambda course: course.exact_return, needs_index=False),
    ),
    index="steps",
    reason=course_reason,
    slips=(*MISREADINGS, one_step_off, *MODEL_SLIPS),
)
