"""The pictures that topics share. Each imports matplotlib only when it is drawn."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import ValueMap

if TYPE_CHECKING:
    from exactmdp.pictures.dot import Chosen
    from exactmdp.pictures.picture import Picture
    from exactmdp.solvers.parametric.regions import Regions
    from exactmdp.solvers.value_steps import ValueIteration

SWEEPS = 30  # that a picture of value iteration shows by default


def on_grid(mdp: MDP, title: str, values: ValueMap, arrows: "Chosen") -> "Picture":
    """Draw values and arrows on a grid world."""
    from exactmdp.pictures.grid import grid_picture

    return grid_picture(mdp, title, values, arrows)


def error_curve(run: "ValueIteration") -> "Picture":
    """Draw the error of each sweep."""
    from exactmdp.pictures.curves import error_picture

    return error_picture(run)


def curves(found: "Regions", kind: str, states: Sequence[Label], mdp: MDP) -> "Picture":
    """Draw V* or Q* from a model's regions, on a scale that suits the value which the model gives their symbol."""
    from exactmdp.pictures.curves import q_picture, values_picture
    from exactmdp.pictures.picture import styled

    draw, value = q_picture if kind == "q" else values_picture, given_value(mdp, found.parameter)
    with styled():
        return draw(found, states, value if isinstance(value, Fraction) else None)


def given_value(mdp: MDP, symbol: str) -> Scalar | None:
    """Return the value that a model gives a symbol, if any."""
    return mdp.exact_discount if symbol == DISCOUNT else mdp.given.get(symbol)
