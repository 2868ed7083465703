"""The pictures that topics share. Each imports matplotlib only when it is drawn."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import ValueMap

if TYPE_CHECKING:
    from exactmdp.pictures.dot import Chosen
    from exactmdp.pictures.picture import Picture
    from exactmdp.solvers.operations.gain_regions import GainRegions
    from exactmdp.solvers.parametric.regions import Regions
    from exactmdp.solvers.value_steps import ValueIteration

R = TypeVar("R")

SWEEPS = 30  # that a picture of value iteration shows by default


class Drawn(NamedTuple):
    """What a picture of values and actions shows."""

    mdp: MDP
    title: str
    values: ValueMap
    actions: "Chosen"


def on_grid(mdp: MDP, title: str, values: ValueMap, arrows: "Chosen") -> "Picture":
    """Draw values and arrows on a grid world."""
    from exactmdp.pictures.grid import grid_picture

    return grid_picture(mdp, title, values, arrows)


def by_states(mdp: MDP, title: str, values: ValueMap, actions: "Chosen") -> "Picture":
    """Draw values and actions against the state. The states of a grid world are best seen on the grid."""
    from exactmdp.pictures.states import states_picture

    return (on_grid if mdp.grid else states_picture)(mdp, title, values, actions)


def value_pictures(
    read: Callable[[R], Drawn],
) -> "dict[str, Callable[[R, Sequence[Label]], Picture]]":
    """Return the pictures of a result that has values and actions by state."""
    return {"grid": lambda result, _: on_grid(*read(result)), "states": lambda result, _: by_states(*read(result))}


def error_curve(run: "ValueIteration") -> "Picture":
    """Draw the error of each sweep."""
    from exactmdp.pictures.curves import error_picture

    return error_picture(run)


def curves(found: "Regions | GainRegions", kind: str, states: Sequence[Label], mdp: MDP) -> "Picture":
    """Draw V* or Q* from a model's regions, on a scale that suits the value which the model gives their symbol."""
    from exactmdp.pictures.curves import q_picture, values_picture
    from exactmdp.pictures.picture import styled

    draw, value = q_picture if kind == "q" else values_picture, given_value(mdp, found.parameter)
    with styled():
        return draw(found, states, value if isinstance(value, Fraction) else None)


def given_value(mdp: MDP, symbol: str) -> Scalar | None:
    """Return the value that a model gives a symbol, if any."""
    return mdp.exact_discount if symbol == DISCOUNT else mdp.given.get(symbol)
