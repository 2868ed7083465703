"""The primal and dual linear programs: both written out, complementary slackness, and the policy."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import cast

from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, Namer, namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard, value_math, with_decimal
from exactmdp.document.phrases import applied, named, opening, payoff
from exactmdp.document.sums import times, total
from exactmdp.document.tables import Numbers, Words, pair_table, state_table, table
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.graph import reachable
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.long_run.linear_programs import LinearPrograms, linear_programs
from exactmdp.solvers.long_run.programs import Constraint, LinearProgram
from exactmdp.solvers.operations.gain_programs import GainPrograms
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import CRITERION, RELATIVE_TO, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, MODEL_SLIPS
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.long_run.slips import visits_normalised, weights_of_one
from exactmdp.topics.long_run.sums_working import ONE, combination, worked_sum
from exactmdp.topics.values.working import best_word, chosen, policy_line

_VALUE = namer("v")


def pair_of(name: Label) -> tuple[Label, Label]:
    """Return the state and the action that name a constraint of the primal, or a variable of the dual."""
    return cast(tuple[Label, Label], name)


def flow_name(name: Label) -> Math:
    return applied("x", *pair_of(name))


def constraint_named(program: LinearProgram, name: Label) -> Constraint:
    return next(constraint for constraint in program.constraints if constraint.name == name)


def slack(program: LinearProgram, constraint: Constraint) -> Fraction:
    """Return how far the solution is from meeting a constraint with equality."""
    return abs(sum((c * program.solution[name] for name, c in constraint.coefficients.items()), -constraint.bound))


def _objective(program: LinearProgram, variable: Namer) -> Document:
    aim = "Minimise" if program.direction == "min" else "Maximise"
    return [Paragraph(aim), Equations([combination(program.objective, variable)]), Paragraph("subject to")]


def _constraint(constraint: Constraint, variable: Namer) -> Math:
    return formula(
        combination(constraint.coefficients, variable), f" {constraint.relation} ", blackboard(constraint.bound)
    )


def objective_sum(program: LinearProgram, name: str) -> Math:
    products = [(c, program.solution[key]) for key, c in program.objective.items() if c and program.solution[key]]
    return worked_sum(formula(name), products, program.value)


def slackness_table(programs: LinearPrograms | GainPrograms, rows: Sequence[Constraint]) -> Table:
    """Set the slack of some of the primal's inequalities beside the dual's variable for each."""
    named_rows = {pair_of(row.name): row for row in rows}
    return pair_table(
        first([*named_rows], "constraints"),
        Numbers("slack", lambda pair: slack(programs.primal, named_rows[pair])),
        Numbers(formula("x"), programs.dual.solution.__getitem__),
    )


def _primal_working(programs: LinearPrograms, rows: Sequence[Constraint]) -> Document:
    mdp, sums, relation = programs.mdp, Backups(programs.mdp), rows[0].relation
    bound = "least" if relation == "≥" else "greatest"
    weights = "So we give each state a positive weight, and ask for one inequality for each action."
    pairs = [pair_of(row.name) for row in rows]
    move = "Put in the terminals' values, and move" if mdp.exact_terminal else "Move"
    return [
        Heading("The primal program", 2),
        Paragraph([f"V* is the {bound} ", formula("v"), " that no action can improve on. ", weights]),
        *_objective(programs.primal, _VALUE),
        Equations([formula(_VALUE(s), f" {relation} ", sums.lookahead(s, a, _VALUE)) for s, a in pairs]),
        Paragraph(f"{move} the unknowns to the left:"),
        Equations([_constraint(row, _VALUE) for row in rows]),
    ]


def _dual_working(programs: LinearPrograms, states: Sequence[Label]) -> Document:
    words: Inline = [
        ["Each inequality gets a variable ", formula("x(s, a) ≥ 0"), ": the discounted number of times that "],
        f"the action is taken. The right side is the {payoff(programs.mdp)} for it. The coefficients of one state's ",
        [formula("v"), " give an equation: what leaves the state, less γ times what enters, is its weight."],
    ]
    return [
        Heading("The dual program", 2),
        Paragraph(words),
        *_objective(programs.dual, flow_name),
        Equations([_constraint(row, flow_name) for row in programs.dual.constraints if row.name in states]),
    ]


def programs_working(programs: LinearPrograms, focus: Focus) -> Document:
    """Derive both programs, and show by complementary slackness that their solutions are optimal."""
    mdp, primal, dual = programs.mdp, programs.primal, programs.dual
    states = chosen(mdp, focus.state)
    rows = [constraint for constraint in primal.constraints if pair_of(constraint.name)[0] in states]
    method: Inline = [
        ["Take ", formula("v"), f" from a policy that has the {best_word(mdp)} Q in each state, and solve the "],
        ["dual's equations with ", formula("x = 0"), " for every action that it does not take. "],
        "The slack is the gap between the two sides of an inequality.",
    ]
    agree = "So both solutions are optimal, and the two objectives agree:"
    document: Document = [
        *_primal_working(programs, rows),
        *_dual_working(programs, states),
        Heading("Complementary slackness", 2),
        Paragraph(method),
        state_table(mdp, Numbers(formula("v"), primal.solution.__getitem__), states=mdp.nonterminal),
        slackness_table(programs, rows),
        Paragraph(["Every constraint holds, and in each row the slack or ", formula("x"), " is 0. ", agree]),
        Equations([objective_sum(primal, "primal"), objective_sum(dual, "dual")]),
    ]
    if mdp.table.has_choice:
        policy = policy_line(mdp, dict(pair_of(name) for name, flow in dual.solution.items() if flow))
        document.append(Paragraph(["The actions with ", formula("x > 0"), " are an optimal policy: ", policy, "."]))
    return document


def programs_reason(programs: LinearPrograms, entry: Entry) -> Inline:
    """Give the sum or the constraint that fixes a figure, with the solution put in."""
    primal, dual = programs.primal, programs.dual
    if entry.quantity == "lpvalue":
        return ["With the states' weights, ", objective_sum(primal, "objective"), "."]
    state = entry.labels[0]
    if entry.quantity == "slack":
        row = constraint_named(primal, entry.labels)
        sign = 1 if row.relation == "≥" else -1
        products = [(sign * c, primal.solution[name]) for name, c in row.coefficients.items()]
        line = worked_sum(formula("slack"), products, slack(primal, row), -sign * row.bound)
        return ["In ", _constraint(row, _VALUE), ", ", line, "."]
    if entry.quantity == "primal":
        row = next(row for row in primal.constraints if pair_of(row.name)[0] == state and dual.solution[row.name])
        products = [((ONE if name == state else 0) - c, primal.solution[name]) for name, c in row.coefficients.items()]
        line = worked_sum(_VALUE(state), [pair for pair in products if pair[0]], primal.solution[state], row.bound)
        return [f"The constraint of {label_text(pair_of(row.name)[1])} is tight: ", line, "."]
    if gap := _slack(programs, *entry.labels):
        return ["Its inequality has the slack ", blackboard(gap), ", so by complementary slackness the variable is 0."]
    row = constraint_named(dual, state)
    flows = [((ONE if pair == entry.labels else 0) - c, dual.solution[pair]) for pair, c in row.coefficients.items()]
    line = worked_sum(
        flow_name(entry.labels), [pair for pair in flows if all(pair)], dual.solution[entry.labels], row.bound
    )
    return ["It is the state's weight, and γ times the flow into the state: ", line, "."]


def program_blocks(program: LinearProgram, variable: Callable[[Label], Math]) -> Document:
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
        *program_blocks(programs.primal, _VALUE),
        Heading("Dual: the solution is an optimal policy's discounted occupancy", 2),
        *program_blocks(programs.dual, flow_name),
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


def programs_data(programs: LinearPrograms | GainPrograms) -> Data:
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
    options=(
        Option("weights", Holds.VALUES, "the states' weights in the objective; 1/n by default"),
        CRITERION,
        RELATIVE_TO,
    ),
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
