"""A course: where a plan or a policy leads, step by step, and what those steps return."""

from collections.abc import Callable, Sequence

from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import actions_text, applied, opening, payoff, start_text
from exactmdp.document.tables import Numbers, state_table
from exactmdp.english import counted
from exactmdp.errors import SolverError
from exactmdp.model.inputs import PolicyLike, StartLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.arguments import is_n, whole_number
from exactmdp.solvers.in_n.formulas import DistributionInN
from exactmdp.solvers.long_run import chain as chains
from exactmdp.solvers.long_run.chain import Course
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.options import CHAIN_POLICY, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, MODEL_SLIPS
from exactmdp.topics.core.topic import AnyTopic, Focus, Stepwise, Topic
from exactmdp.topics.iterations.in_n import DISTRIBUTION_IN_N
from exactmdp.topics.long_run.chain import SIDE_BY_SIDE, START_OPTION
from exactmdp.topics.long_run.slips import one_step_off
from exactmdp.topics.long_run.sums_working import ONE, Moves, Products, added, known_finite, worked_states, worked_sum
from exactmdp.topics.values.views import unending_aside
from exactmdp.topics.values.working import the_policy

_STEPS = 12  # that are worked through


def steps_taken(course: Course) -> int:
    return len(course.distributions) - 1


def _shares(course: Course, step: int) -> dict[Label, Scalar]:
    """Return the probabilities above 0 after some steps."""
    distribution = course.distributions[step]
    return {state: known_finite(distribution.exact(state)) for state in distribution if distribution.exact(state)}


def _moves(course: Course, step: int) -> Moves:
    """Return the moves of a step, counted from 1."""
    mdp = course.mdp
    return Moves(mdp, course.policy or dict.fromkeys(mdp.nonterminal, (course.actions or ())[step - 1]))


def _arrivals(course: Course, step: int) -> Callable[[Label], Math]:
    """Return what writes a state's probability after a step, as a sum over the states before it."""
    mdp, before = course.mdp, _shares(course, step - 1)
    columns = _moves(course, step).entering(filter(mdp.actions, before))

    def line(state: Label) -> Math:
        products = [(p, before[source]) for source, p in columns.get(state, {}).items()]
        if state in before and not mdp.actions(state):
            products.append((ONE, before[state]))
        return worked_sum(applied("P" + subscript(step), state), products, course.distributions[step].exact(state))

    return line


def _earnings(course: Course, step: int) -> Products:
    """Return each state's probability before a step, and what the step pays from there."""
    mdp, moves, ends = course.mdp, _moves(course, step), course.mdp.exact_terminal

    def paid(state: Label) -> Scalar:
        ending = added((p, ends[target]) for target, p in moves.leaving(state).items() if target in ends)
        return added([(ONE, moves.reward(state)), (mdp.exact_discount, ending)])

    return [(share, paid(state)) for state, share in _shares(course, step - 1).items() if state not in ends]


def _return_line(course: Course) -> Math:
    discount, ends = field_element(course.mdp.exact_discount), course.mdp.exact_terminal
    at_start = added((share, ends[state]) for state, share in _shares(course, 0).items() if state in ends)
    products = [(scalar(discount**k), added(_earnings(course, k + 1))) for k in range(steps_taken(course))]
    return worked_sum(formula("return"), products, course.exact_return, at_start)


def course_working(course: Course, focus: Focus) -> Document:
    """Carry the distribution forward one step at a time, and add up what the steps pay."""
    mdp, ends = course.mdp, course.mdp.exact_terminal
    document: Document = [Heading("Step by step" if course.actions is None else "Following the plan", 2)]
    if course.policy:
        document += the_policy(mdp, course.policy)
    elif course.actions:
        document.append(Paragraph(f"The plan is {actions_text(course.actions)}, whatever happens on the way."))
    document += [
        Paragraph(["The start is ", start_text(_shares(course, 0)), ". Each step carries the probabilities forward:"]),
        Equations([formula("Pₖ(s′) = ", Math("Σₛ", r"\sum_{s}"), " p(s′|s)·Pₖ₋₁(s)")]),
        Paragraph(
            [
                "A terminal state keeps what it has. " if ends else "",
                [formula("Rₖ"), f" is the expected {payoff(mdp)} of step ", formula("k")],
                ", with γ times the value of a terminal state that it enters." if any(ends.values()) else ".",
            ]
        ),
    ]
    for step in focus.steps(steps_taken(course), "steps", _STEPS):
        states = worked_states([*_shares(course, step)], None) if focus.state is None else [focus.state]
        earnings = _earnings(course, step)
        paid = worked_sum(formula("R" + subscript(step)), earnings, added(earnings))
        action = f": {label_text(course.actions[step - 1])}" if course.actions else ""
        document += [Heading(f"Step {step}{action}", 3), Equations([*map(_arrivals(course, step), states), paid])]
    if focus.step is not None:
        return document
    lead = ["It is ", formula("R₁ + γ·R₂ + γ^2·R₃ + …"), ", up to the last step"]
    if any(ends.get(state) for state in _shares(course, 0)):
        lead.append(", and the value of starting in a terminal state")
    return [*document, Heading("The expected return", 3), Paragraph([lead, ":"]), Equations([_return_line(course)])]


def course_reason(course: Course, entry: Entry) -> Inline:
    if entry.quantity == "return":
        return [f"Discount the expected {payoff(course.mdp)} of each step, and add: ", _return_line(course), "."]
    if not steps_taken(course):
        return "That is the probability of starting there."
    return ["Add up the ways into it in the last step: ", _arrivals(course, steps_taken(course))(entry.labels[0]), "."]


def course(
    mdp: MDP,
    plan: Sequence[Label] | None = None,
    steps: int | None = None,
    policy: PolicyLike | None = None,
    start: StartLike | None = None,
) -> "Course | DistributionInN":
    """Take the actions of a `plan` whatever happens, or else follow a `policy`. Either is stopped after `steps`."""
    if plan is not None:
        if policy is not None:
            raise SolverError("a plan fixes the actions, so it takes no policy.")
        if steps is not None and whole_number(steps, "steps") > len(plan):
            raise SolverError(f"the plan has only {counted(len(plan), 'step')}.")
        return chains.plan(mdp, plan[:steps], start)
    if steps is None:
        raise SolverError("give a plan, or a number of steps.")
    chain = chains.chain(mdp, policy)
    return chain.in_n(start) if is_n(steps) else chain.after(steps, start)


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


TOPIC: AnyTopic = Topic(
    "course",
    Course,
    course,
    course_view,
    options=(
        Option("plan", Holds.ACTIONS, "take these actions whatever happens, such as 'up, up, right'"),
        Option("steps", Holds.COUNT, "show the distribution and return of N steps; n gives formulas", takes_n=True),
        CHAIN_POLICY._replace(required=False),
        START_OPTION,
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
    parts=(DISTRIBUTION_IN_N,),
)
