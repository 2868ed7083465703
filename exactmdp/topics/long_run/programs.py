"""The topic of the primal and dual linear programs."""

from collections.abc import Callable, Mapping
from fractions import Fraction

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import (
    applied,
    named,
    opening,
)
from exactmdp.document.sums import times, total
from exactmdp.document.tables import (
    Numbers,
    Words,
    table,
)
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.graph import reachable
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.long_run.linear_programs import Constraint, LinearProgram, LinearPrograms, linear_programs
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.slips import MISREADINGS, MODEL_SLIPS
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.long_run.programs_working import (
    constraint_named,
    flow_name,
    pair_of,
    programs_reason,
    programs_working,
    slack,
)
from exactmdp.topics.long_run.slips import visits_normalised, weights_of_one


def _program(program: LinearProgram, variable: Callable[[Label], Math]) -> Document:
    def linear(coefficients: Mapping[Label, Fraction]) -> Math:
        terms = [key for key, coefficient in coefficients.items() if coefficient]
        shown = [times(coefficients[key], variable(key)) for key in first(terms, None, 48)]
        return total([*shown, formula("…")] if len(shown) < len(terms) else shown)

    constraints = [
        formula(linear(each.coefficients), f" {each.relation} ", value_math(each.bound))
        for each in first(program.constraints, "constraints")
    ]
    variables = first([*program.solution], "variables")
    return [
        Paragraph("Minimise" if program.direction == "min" else "Maximise"),
        Equations([linear(program.objective)]),
        Paragraph(["subject to ", formula("x ≥ 0"), " and"] if program.nonnegative else "subject to"),
        Equations(constraints),
        table(variables, Words("variable", variable), Numbers("solution", program.solution.__getitem__)),
        Paragraph(["Optimal objective: ", with_decimal(program.value)]),
    ]


def programs_view(programs: LinearPrograms) -> Document:
    """Write out both programs with their solutions."""
    return [
        *opening(programs.mdp, "linear programs"),
        Heading("Primal: the solution is V*", 2),
        *_program(programs.primal, lambda state: applied("v", state)),
        Heading("Dual: the solution is an optimal policy's discounted occupancy", 2),
        *_program(programs.dual, flow_name),
    ]


def _program_data(program: LinearProgram, key: Callable[[Label], str], name: Callable[[Label], str]) -> Data:
    def linear(coefficients: Mapping[Label, Fraction]) -> Data:
        return {key(variable): exact_data(number) for variable, number in coefficients.items()}

    constraints = [
        {
            "name": name(c.name),
            "coefficients": linear(c.coefficients),
            "relation": c.relation,
            "bound": exact_data(c.bound),
        }
        for c in program.constraints
    ]
    return {
        "direction": program.direction,
        "objective": linear(program.objective),
        "constraints": constraints,
        "nonnegative": program.nonnegative,
        "solution": linear(program.solution),
        "value": exact_data(program.value),
    }


def programs_data(programs: LinearPrograms) -> Data:
    def pair(name: Label) -> str:
        return ", ".join(labels_data(pair_of(name)))

    return {
        "primal": _program_data(programs.primal, label_text, pair),
        "dual": _program_data(programs.dual, pair, label_text),
    }


def _primal(programs: LinearPrograms, state: Label) -> Fraction:
    if not programs.mdp.actions(state):
        raise ClaimError(f"{quoted(state)} is terminal, so its value is a constant of the program and no variable.")
    return programs.primal.solution[state]


def _dual(programs: LinearPrograms, state: Label, action: Label) -> Fraction:
    """Return a variable of the dual, unless tied actions may give it other values in other optimal solutions."""
    mdp, tight = programs.mdp, dict[int, list[Constraint]]()
    for row in programs.primal.constraints:
        if not slack(programs.primal, row):
            tight.setdefault(mdp.index(pair_of(row.name)[0]), []).append(row)
    tied = [source for source, rows in tight.items() if len(rows) > 1]
    affected = reachable(tied, lambda source: [mdp.index(to) for row in tight[source] for to in row.coefficients])
    if not _slack(programs, state, action) and mdp.index(state) in affected:
        where = named([mdp.states[source] for source in tied])
        raise ClaimError(f"actions tie in {where}, so this variable may differ between optimal solutions.")
    return programs.dual.solution[state, action]


def _slack(programs: LinearPrograms, state: Label, action: Label) -> Fraction:
    return slack(programs.primal, constraint_named(programs.primal, (state, action)))


TOPIC = Topic(
    "lp",
    LinearPrograms,
    linear_programs,
    programs_view,
    options=(Option("weights", Holds.VALUES, "the states' weights in the objective; 1/n by default"),),
    data=programs_data,
    working=programs_working,
    quantities=(
        Quantity("lpvalue", Arguments.NONE, lambda programs: programs.primal.value, spellings=("lpobjective",)),
        Quantity("primal", Arguments.STATE, _primal),
        Quantity("dual", Arguments.STATE_AND_ACTION, _dual),
        Quantity("slack", Arguments.STATE_AND_ACTION, _slack),
    ),
    reason=programs_reason,
    slips=(*MISREADINGS, visits_normalised, weights_of_one, *MODEL_SLIPS),
)
