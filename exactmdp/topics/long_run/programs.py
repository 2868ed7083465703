"""The topic of the primal and dual linear programs."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import (
    applied,
    opening,
)
from exactmdp.document.sums import times, total
from exactmdp.document.tables import (
    Numbers,
    Words,
    table,
)
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.linear_programs import LinearProgram, LinearPrograms, linear_programs
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.topic import Topic


def _program(program: LinearProgram, variable: Callable[[Any], Math]) -> Document:
    def linear(coefficients: Mapping[Any, Fraction]) -> Math:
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
        *_program(programs.dual, lambda pair: applied("x", *pair)),
    ]


def _program_data(program: LinearProgram, key: Callable[[Any], str], name: Callable[[Any], str]) -> Data:
    def linear(coefficients: Mapping[Any, Fraction]) -> Data:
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
    def pair(labels: Iterable[Label]) -> str:
        return ", ".join(labels_data(labels))

    return {
        "primal": _program_data(programs.primal, label_text, pair),
        "dual": _program_data(programs.dual, pair, label_text),
    }


TOPIC = Topic(
    "lp",
    LinearPrograms,
    linear_programs,
    programs_view,
    options=(Option("weights", Holds.VALUES, "the states' weights in the objective; 1/n by default"),),
    data=programs_data,
)
