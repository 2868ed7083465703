"""A symbol's range, cut into open intervals and the points between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.sympy_types import SympySet
from exactmdp.errors import SolverError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.solvers.parametric.walk import Setting, read_point
from exactmdp.solvers.results.mappings import Result, shown_point


@dataclass(frozen=True, eq=False, repr=False)
class PieceOfRange(Result):
    """An open interval or a single point of a symbol's range, under any criterion."""

    mdp: MDP
    span: Span
    setting: Setting

    @property
    def low(self) -> Algebraic | None:
        return shown_point(self.mdp, self.span.low)

    @property
    def high(self) -> Algebraic | None:
        return shown_point(self.mdp, self.span.high)

    @property
    def interval(self) -> SympySet:
        """The sympy set of the piece."""
        return self.span.as_set()


class _Cell(Protocol):
    @property
    def span(self) -> Span: ...
    @property
    def high(self) -> Algebraic | None: ...


Cell = TypeVar("Cell", bound=_Cell, covariant=True)


class Partition(Generic[Cell]):
    """`cells` holds, in order, the open pieces and the points that bound them."""

    parameter: str
    span: Span
    cells: tuple[Cell, ...]

    @cached_property
    def pieces(self) -> tuple[Cell, ...]:
        """The open intervals. For γ up to 1, the last one is Blackwell optimal."""
        return tuple(cell for cell in self.cells if not cell.span.is_point)

    @cached_property
    def points(self) -> tuple[Cell, ...]:
        """The breakpoints and the finite ends, each solved by itself."""
        return tuple(cell for cell in self.cells if cell.span.is_point)

    @cached_property
    def breakpoints(self) -> tuple[Algebraic, ...]:
        """The interior points at which the optimal actions or the formulas for the values change."""
        return tuple(piece.high for piece in self.pieces[:-1] if piece.high is not None)

    def at(self, value: NumberLike) -> Cell:
        """Return the piece or point that holds a value of the parameter."""
        number = read_point(value, self.parameter)
        for cell in self.cells:
            if number is not None and number in cell.span:
                return cell
        raise SolverError(f"{quoted(value)} is outside the range {self.span}.")
