"""All the optimal solutions of a linear program, and all its optimal prices, given one of each.

By complementary slackness, a feasible point is optimal exactly if it uses only variables that break even at the given
prices, and leaves no slack in a row that has a price. The same holds the other way round.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.linear.simplex import Infeasible, RationalEntry, Restriction, Unbounded, Vertex, maximise
from exactmdp.arithmetic.rational import to_fmpq

Form = Mapping[int, RationalEntry]
"""A linear function, by its coefficients."""


def form_at(form: Form, point: Sequence[fmpq]) -> fmpq:
    return sum((to_fmpq(entry) * point[j] for j, entry in form.items() if point[j]), fmpq())


@dataclass(frozen=True)
class OptimalFace:
    """A program in which every variable is ≥ 0, and the optimum that the simplex method found."""

    objective: Sequence[RationalEntry]
    rows: Sequence[Restriction]
    vertex: Vertex

    @cached_property
    def _columns(self) -> list[dict[int, RationalEntry]]:
        columns: list[dict[int, RationalEntry]] = [{} for _ in self.objective]
        for i, row in enumerate(self.rows):
            for j, entry in row.coefficients.items():
                columns[j][i] = entry
        return columns

    @cached_property
    def usable(self) -> list[int]:
        """The variables that break even."""
        x, prices = self.vertex.solution, self.vertex.prices
        return [
            j for j, cost in enumerate(self.objective) if x[j] or form_at(self._columns[j], prices) == to_fmpq(cost)
        ]

    def best(self, form: Form, without: Collection[int] = ()) -> list[fmpq] | Infeasible | Unbounded:
        """Return an optimal solution with the greatest `form`, among those in which some variables are 0."""
        place = {j: k for k, j in enumerate(j for j in self.usable if j not in without)}
        rows = [
            Restriction({place[j]: c for j, c in entries.items() if j in place}, "=" if price else relation, bound)
            for (entries, relation, bound), price in zip(self.rows, self.vertex.prices, strict=True)
        ]
        found = maximise([form.get(j, 0) for j in place], rows)
        if not isinstance(found, Vertex):
            return found
        return [found.solution[place[j]] if j in place else fmpq() for j in range(len(self.objective))]

    def fixes(self, form: Form) -> bool:
        """Tell whether a function of the variables is the same in every optimal solution."""
        x, rows = self.vertex.solution, zip(self.rows, self.vertex.prices, strict=True)
        if all(x[j] for j in self.usable) and all(
            relation == "=" or price or form_at(entries, x) != to_fmpq(bound)
            for (entries, relation, bound), price in rows
        ):
            return True  # nothing outside the basis breaks even, so there is no other solution
        ends = (self.best({j: sign * entry for j, entry in form.items()}) for sign in (1, -1))
        return all(isinstance(end, list) and form_at(form, end) == form_at(form, x) for end in ends)

    def fixes_prices(self, form: Form) -> bool:
        """Tell whether a function of the rows' prices is the same for all optimal prices."""
        x, count = self.vertex.solution, len(self.rows)
        dual = [Restriction(column, "=" if x[j] else "≥", self.objective[j]) for j, column in enumerate(self._columns)]
        for i, (entries, relation, bound) in enumerate(self.rows):
            if relation != "=":
                has_slack = form_at(entries, x) != to_fmpq(bound)
                dual.append(Restriction({i: 1}, "=" if has_slack else "≥" if relation == "≤" else "≤", 0))
        for sign in 1, -1:
            found = maximise([sign * form.get(i, 0) for i in range(count)], dual, range(count))
            if not isinstance(found, Vertex) or found.value != sign * form_at(form, self.vertex.prices):
                return False
        return True
