"""The linear programs of the average criterion: in long-run frequencies, and in the gain and relative values."""

from collections.abc import Callable
from fractions import Fraction

from exactmdp.arithmetic.linear.optimal_face import OptimalFace
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import applied, opening, payoff, per_step
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.operations.frequencies import Flows
from exactmdp.solvers.operations.gain_programs import GainPrograms, gain_programs
from exactmdp.topics.core.data import Data, policy_data
from exactmdp.topics.core.options import AVERAGE, RELATIVE_TO, implying_average
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.long_run.programs import (
    constraint_named,
    flow_name,
    objective_sum,
    pair_of,
    program_blocks,
    programs_data,
    slack,
    slackness_table,
)
from exactmdp.topics.long_run.sums_working import worked_sum
from exactmdp.topics.operations.slips import other_reference, probability_for_frequency, times_ignored
from exactmdp.topics.values.quantities import with_reference
from exactmdp.topics.values.working import policy_line


def meaning_of_x(mdp: MDP) -> str:
    if mdp.extras.continuous:
        return "the long-run share of the time that is spent in s under a"
    return f"how often a is taken in s, {per_step(mdp)} in the long run"


def need_one_frequency(flows: Flows, face: OptimalFace, state: Label, action: Label) -> None:
    if not face.fixes({flows.variable(state, action): 1}):
        raise ClaimError("several solutions are optimal, and this frequency differs between them.")


def _unknown(programs: GainPrograms) -> Callable[[Label], Math]:
    return lambda name: formula("g") if name == programs.gain_name else applied("v", name)


def _outcome(programs: GainPrograms) -> Document:
    if programs.policy is None:
        words = (
            "The best gain differs between states, and this is that of the best. So the frequencies give no policy "
            "that attains it from every state. Policy iteration finds the gain of each."
        )
        return [Paragraph(words)]
    lead = ["The actions with ", formula("x > 0"), ", and in other states one whose inequality is tight, are optimal: "]
    return [Paragraph([lead, policy_line(programs.mdp, programs.policy), "."])] if programs.mdp.table.has_choice else []


def _dual(programs: GainPrograms) -> Document:
    words = f" is {meaning_of_x(programs.mdp)}. What leaves a state equals what enters it, and the time adds up to 1."
    return [
        Heading("Dual: the solution is the long-run frequencies", 2),
        Paragraph([formula("x(s, a)"), words]),
        *program_blocks(programs.dual, flow_name),
    ]


def _primal(programs: GainPrograms) -> Document:
    zero = formula(applied("v", programs.relative_to), " = 0")
    words = [
        "No action may improve on the gain ",
        formula("g"),
        " and the values ",
        formula("v"),
        ". We set ",
        zero,
        ".",
    ]
    heading = Heading("Primal: the solution is the gain and the relative values", 2)
    return [heading, Paragraph(words), *program_blocks(programs.primal, _unknown(programs))]


def gain_programs_view(programs: GainPrograms) -> Document:
    title = f"linear programs of the average {payoff(programs.mdp)}"
    return [*opening(programs.mdp, title, False), *_dual(programs), *_primal(programs), *_outcome(programs)]


def gain_programs_working(programs: GainPrograms, focus: Focus) -> Document:
    """Write both programs, and show by complementary slackness that their solutions are optimal."""
    rows = [row for row in programs.primal.constraints if focus.state in (None, pair_of(row.name)[0])]
    proof = ["Every constraint holds, and in each row the slack or ", formula("x"), " is 0. So both are optimal, and "]
    return [
        *_dual(programs),
        *_primal(programs),
        Heading("Complementary slackness", 2),
        slackness_table(programs, rows),
        Paragraph([proof, objective_sum(programs.dual, "g"), "."]),
        *_outcome(programs),
    ]


def _data(programs: GainPrograms) -> Data:
    return {
        "criterion": "average",
        **programs_data(programs),
        "policy": programs.policy and policy_data(programs.policy),
    }


def _reason(programs: GainPrograms, entry: Entry) -> Inline:
    if entry.quantity == "lpvalue":
        return ["With the frequencies, ", objective_sum(programs.dual, "g"), "."]
    if entry.quantity != "dual":
        return "The inequalities of the actions that are taken in the long run are tight."
    if gap := slack(programs.primal, constraint_named(programs.primal, entry.labels)):
        return ["Its inequality has the slack ", blackboard(gap), ", so by complementary slackness the variable is 0."]
    row, x = constraint_named(programs.dual, entry.labels[0]), programs.dual.solution
    if not (own := row.coefficients.get(entry.labels)):
        return "The action never leaves its state, so the flows that are left fix it."
    products = [(-c / own, x[pair]) for pair, c in row.coefficients.items() if pair != entry.labels and x[pair]]
    return [
        "What leaves the state equals what enters it: ",
        worked_sum(flow_name(entry.labels), products, x[entry.labels]),
        ".",
    ]


def _frequency(programs: GainPrograms, state: Label, action: Label) -> Fraction:
    need_one_frequency(programs.flows, programs.face, state, action)
    return programs.dual.solution[state, action]


def _value(programs: GainPrograms, state: Label) -> Fraction:
    if state != programs.relative_to and not programs.face.fixes_prices({programs.mdp.index(state): 1}):
        raise ClaimError("the program leaves this value open, as it does where nothing flows. Claim relative(s, z).")
    return programs.primal.solution[state]


def _slack(programs: GainPrograms, state: Label, action: Label) -> Fraction:
    column, zero = (
        programs.flows.columns[programs.flows.variable(state, action)],
        programs.mdp.index(programs.relative_to),
    )
    if not programs.face.fixes_prices({s: entry for s, entry in column.items() if s != zero}):
        raise ClaimError("several solutions are optimal, and this slack differs between them.")
    return slack(programs.primal, constraint_named(programs.primal, (state, action)))


TOPIC = Topic(
    "frequencies",
    GainPrograms,
    implying_average(gain_programs),
    gain_programs_view,
    options=(AVERAGE, RELATIVE_TO),
    data=_data,
    working=gain_programs_working,
    quantities=(
        Quantity("lpvalue", Arguments.NONE, lambda found: found.dual.value, ("lpobjective",), criterion="average"),
        Quantity("primal", Arguments.STATE, _value, checked_run=with_reference, criterion="average"),
        Quantity("dual", Arguments.STATE_AND_ACTION, _frequency, criterion="average"),
        Quantity("slack", Arguments.STATE_AND_ACTION, _slack, criterion="average"),
    ),
    discounted=False,
    reason=_reason,
    slips=(*MISREADINGS, probability_for_frequency, other_reference, times_ignored, *UNDISCOUNTED_SLIPS),
)
