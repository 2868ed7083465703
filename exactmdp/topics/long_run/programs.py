"""The view of the primal and dual linear programs."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import applied, opening
from exactmdp.document.sums import times, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.solvers.linear_programs import LinearProgram, LinearPrograms


def _program(program: LinearProgram, variable: Callable[[Any], Math]) -> Document:
    def linear(coefficients: Mapping[Any, Fraction]) -> Math:
        terms = [key for key, coefficient in coefficients.items() if coefficient]
        shown = [times(coefficients[key], variable(key)) for key in first(terms, None, 48)]
        return total(shown + [formula("…")] * (len(shown) < len(terms)))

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
