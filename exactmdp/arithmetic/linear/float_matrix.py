"""Sparse matrices in machine numbers, for guessing. Small or crowded ones need only NumPy, which loads before SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_SMALL = 200
_SMALL_COMPONENT = 100


def row_products(rows: Array, vector: Array) -> Array:
    """Return rows @ vector, row by row. BLAS would share the whole among threads, which stall on a busy machine."""
    products: Array = (rows[..., None, :] @ vector)[..., 0]
    return products


class Sparse:
    """A matrix with no empty row, in compressed rows: row i has the entries from `starts[i]` to `starts[i + 1]`."""

    def __init__(self, entries: Array, columns: Array, starts: Array, width: int) -> None:
        self.entries, self.columns, self.starts, self.width = entries, columns, starts, width
        self._library = None
        if width > _SMALL and entries.dtype == float and 3 * len(entries) > width * (len(starts) - 1):
            self._library = self._dense()
        elif width > _SMALL and entries.dtype != object:
            from scipy.sparse import csr_array

            self._library = csr_array((entries, columns, starts), shape=(len(starts) - 1, width))

    def _dense(self) -> Array:
        height = len(self.starts) - 1
        places = np.repeat(np.arange(height) * self.width, np.diff(self.starts)) + self.columns
        return np.bincount(places, self.entries, height * self.width).reshape(height, self.width)

    def __matmul__(self, vector: Array) -> Array:
        if isinstance(self._library, np.ndarray):
            return row_products(self._library, vector)
        if self._library is not None:
            return self._library @ vector
        return np.add.reduceat(self.entries * vector[self.columns], self.starts[:-1])

    def take(self, rows: Array) -> "Sparse":
        """Return the matrix of some rows."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = np.concatenate(([0], np.cumsum(lengths)))
        places = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Sparse(self.entries[places], self.columns[places], starts, self.width)

    def solver(self, diagonal: float = 0, m_matrix: bool = True) -> Callable[[Array], Array]:
        """Factorise this square matrix, with `diagonal` added. A singular one raises `ArithmeticError`."""
        try:
            if isinstance(self._library, np.ndarray | None):
                return np.linalg.inv(self._dense() + diagonal * np.eye(self.width)).__matmul__
            return self._sparse_solver(diagonal, m_matrix)
        except (np.linalg.LinAlgError, RuntimeError) as error:
            raise ArithmeticError("the matrix is singular in floats") from error

    def _sparse_solver(self, diagonal: float, m_matrix: bool) -> Callable[[Array], Array]:
        from scipy.sparse import csr_array, eye_array
        from scipy.sparse.csgraph import connected_components
        from scipy.sparse.linalg import splu

        matrix = self._library + diagonal * eye_array(self.width, format="csr")
        # The compressed rows are the transpose's compressed columns. An M-matrix needs no pivoting.
        factorised = partial(splu, diag_pivot_thresh=0 if m_matrix else 1, relax=1, panel_size=1)
        component = connected_components(matrix, connection="strong")[1] if m_matrix else None
        if component is None or np.bincount(component).max() > _SMALL_COMPONENT:
            return partial(factorised(matrix.T).solve, trans="T")
        # In the order of its components the matrix is all but triangular, and SuperLU need not search for an order.
        order = np.argsort(component, kind="stable")
        place = np.empty_like(component)
        place[order] = np.arange(self.width)
        rows = matrix[order]
        factors = factorised(csr_array((rows.data, place[rows.indices], rows.indptr), rows.shape).T, "NATURAL")
        return lambda vector: factors.solve(vector[order], "T")[place]
