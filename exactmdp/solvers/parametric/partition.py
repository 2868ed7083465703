"""A symbol's range, cut into open intervals and the points between them."""

from functools import cached_property
from typing import Generic, Protocol, TypeVar

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.errors import SolverError, quoted
from exactmdp.solvers.parametric.walk import read_point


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
