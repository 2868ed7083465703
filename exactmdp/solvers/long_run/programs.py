"""A linear program with its solution, in a model's own labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from exactmdp.model.labels import Label


class Constraint(NamedTuple):
    """Σ coefficient·variable (relation) bound, named by (state, action) in the primal and a state in the dual."""

    name: Label
    coefficients: Mapping[Label, Fraction]
    relation: Literal["≥", "≤", "="]
    bound: Fraction


@dataclass(frozen=True)
class LinearProgram:
    """The variables are states in the primal, where they are free, and pairs (state, action) in the dual."""

    direction: Literal["min", "max"]
    objective: Mapping[Label, Fraction]
    constraints: tuple[Constraint, ...]
    nonnegative: bool
    solution: Mapping[Label, Fraction]
    value: Fraction
