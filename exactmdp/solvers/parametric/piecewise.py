"""The solution of a model with one free symbol, joined from its regions."""

from functools import cache, partial

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import SolverError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.solvers.parametric.regions import attains, piecewise_q, regions
from exactmdp.solvers.parametric.walk import piecewise
from exactmdp.solvers.results.mappings import QTable, actions_of, by_state, policy_of
from exactmdp.solvers.results.valuations import Solution


def piecewise_solution(mdp: MDP) -> Solution:
    """Solve a model with one free symbol, over the range on which it is valid."""
    found = regions(mdp)
    name = shown_name(found.parameter)

    @cache
    def by_cell() -> list[list[Exact]]:
        # Cell by cell, since a cell's closed forms may have to be found again whenever it is revisited.
        return [[cell.values.exact(state) for state in mdp.states] for cell in found.cells]

    def value(state: int) -> Exact:
        return piecewise([(cell.span, values[state]) for cell, values in zip(found.cells, by_cell(), strict=True)])

    def throughout(state: int) -> list[int]:
        actions = [a for a in found.cells[0].best[state] if all(a in cell.best[state] for cell in found.cells)]
        if not actions:
            raise SolverError(f"the best action in {quoted(mdp.states[state])} depends on {name}; see .regions.")
        return actions

    @cache
    def policy() -> list[int]:
        candidate = [
            min(throughout(s), key=lambda a: a != chosen)
            for s, chosen in enumerate((found.pieces or found.cells)[-1].chosen)
        ]
        if not attains(mdp, found.span, candidate):
            raise SolverError(f"the optimal policy depends on {name}; see .regions.")
        return candidate

    chosen = policy_of(mdp, lambda state: policy()[state])
    return Solution(
        mdp,
        by_state(mdp, value),
        QTable(mdp, partial(piecewise_q, mdp, found.cells)),
        chosen,
        None,
        actions_of(mdp, throughout),
        regions=found,
    )
