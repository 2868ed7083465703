"""Choosing and drawing the picture of a model or a result."""

from collections.abc import Sequence
from typing import Any

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.document.maths import subscript
from exactmdp.document.phrases import option_text
from exactmdp.document.tables import taken
from exactmdp.errors import SolverError, quoted
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.pictures.dot import Chosen, to_dot
from exactmdp.pictures.picture import Picture, need_numbers, styled
from exactmdp.solvers.optimal_values import solve
from exactmdp.solvers.policy_values import evaluate
from exactmdp.solvers.results.valuations import Evaluation, Solution
from exactmdp.solvers.traces import Sweep
from exactmdp.solvers.value_iteration import ValueIteration, value_iteration

KINDS = {  # and the options that each takes
    "grid": ("policy", "sweeps"),
    "values": ("states", "parameter", "bounds"),
    "q": ("states", "parameter", "bounds"),
    "error": ("policy", "sweeps"),
    "graph": ("policy",),
}
SWEEPS = 30


def plot(
    thing: Any,
    kind: str | None = None,
    *,
    states: Sequence[Label] | None = None,
    parameter: Any = None,
    bounds: Any = None,
    policy: Any = None,
    sweeps: int | None = None,
) -> Picture:
    """Draw a model, or a result of `solve`, `evaluate`, `regions` or `value_iteration`, or one sweep.

    The kinds are ``grid``, with values and all tied arrows; ``values`` and ``q``, which are V* and Q* of some
    `states` against a `parameter` between two `bounds`; ``error``, of value iteration; and ``graph``. A grid shows
    V*, or the values of a `policy`, or those after some `sweeps`. The default kind suits the thing and the options.

    >>> import exactmdp as em
    >>> plot(em.load("racing"), "q", states=["warm"])
    <Picture: Racing car: Q* against γ>
    """
    mdp = _model(thing)
    options = {"states": states, "parameter": parameter, "bounds": bounds, "policy": policy, "sweeps": sweeps}
    given = [option for option, value in options.items() if value is not None]
    kind = _usual_kind(thing, mdp, given) if kind is None else kind
    if kind not in KINDS:
        raise SolverError(f"there is no picture {quoted(kind)}. There are {', '.join(KINDS)}.")
    for option in given:
        if option not in KINDS[kind]:
            known = ", ".join(map(option_text, KINDS[kind]))
            raise SolverError(f"the picture {quoted(kind)} takes no {option_text(option)}. It takes {known}.")
        if thing is not mdp and option != "states":
            raise SolverError(f"a result is drawn as it is. To choose the {option}, draw its model.")
    with styled():
        if kind in ("values", "q"):
            return _curves(thing, kind, [states] if isinstance(states, str) else states or (), parameter, bounds)
        if kind == "graph":
            from exactmdp.pictures.graph import graph_picture

            return graph_picture(mdp, *_highlighted(thing, policy))
        need_numbers(mdp)
        return _grid(thing, policy, sweeps) if kind == "grid" else _error(thing, policy, sweeps)


def dot(thing: Any, policy: Any = None) -> str:
    """Write the transition graph of a model or result for Graphviz, with the optimal actions or a policy's in blue."""
    return to_dot(_model(thing), _highlighted(thing, policy)[0])


def _model(thing: Any) -> MDP:
    from exactmdp.solvers.parametric.regions import Regions

    if not isinstance(thing, MDP | Solution | Evaluation | Regions | ValueIteration | Sweep):
        raise SolverError(
            "a picture is of a model, a sweep, or a result of solve, evaluate, regions or value_iteration."
        )
    return thing if isinstance(thing, MDP) else thing.mdp


def _usual_kind(thing: Any, mdp: MDP, given: Sequence[str]) -> str:
    if isinstance(thing, ValueIteration) or ("sweeps" in given and not mdp.grid):
        return "error"
    optimal = not isinstance(thing, Evaluation | Sweep) and not {"policy", "sweeps"}.intersection(given)
    if set(given).intersection(KINDS["values"]) or (optimal and len(mdp.symbols) == 1):
        return "values"
    return "grid" if mdp.grid else "graph"


def _curves(thing: Any, kind: str, states: Sequence[Label], parameter: Any, bounds: Any) -> Picture:
    from exactmdp.solvers.parametric.regions import Regions, regions

    if not isinstance(thing, MDP | Solution | Regions):
        raise SolverError("V* and Q* are drawn from a model, or from a result of solve or regions.")
    found = thing if isinstance(thing, Regions) else getattr(thing, "regions", None)
    return curves(found or regions(_model(thing), parameter, bounds), kind, states, _model(thing))


def curves(found: Any, kind: str, states: Sequence[Label], mdp: MDP) -> Picture:
    """Draw V* or Q* from a model's regions, on a scale that suits the value which the model gives their symbol."""
    from exactmdp.pictures.curves import q_picture, values_picture

    with styled():
        return (q_picture if kind == "q" else values_picture)(found, states, own_value(mdp, found.parameter))


def own_value(mdp: MDP, symbol: str) -> Any:
    """Return the value that a model gives a symbol, if any."""
    return mdp.exact_discount if symbol == DISCOUNT else mdp.given.get(symbol)


def _error(thing: Any, policy: Any, sweeps: int | None) -> Picture:
    from exactmdp.pictures.curves import error_picture

    if not isinstance(thing, ValueIteration):
        policy = thing.policy if isinstance(thing, Evaluation) else policy
        thing = value_iteration(_model(thing), SWEEPS if sweeps is None else sweeps, policy=policy)
    return error_picture(thing)


def _highlighted(thing: Any, policy: Any) -> tuple[Chosen | None, str]:
    from exactmdp.model.policy import labelled_policy, read_policy

    mdp = _model(thing)
    if policy is not None or isinstance(thing, Evaluation):
        return taken(thing.policy if policy is None else labelled_policy(mdp, read_policy(mdp, policy))), "the policy"
    if mdp.symbols or not mdp.table.has_choice:
        return None, ""
    return (thing if isinstance(thing, Solution) else solve(mdp)).optimal_actions.__getitem__, "optimal"


def _grid(thing: Any, policy: Any, sweeps: int | None) -> Picture:
    from exactmdp.pictures.grid import grid_picture

    mdp = _model(thing)
    if mdp.grid is None:
        raise SolverError("this model is not a grid. Its other pictures are values, q, error and graph.")
    if sweeps is not None:
        thing = value_iteration(mdp, sweeps, policy=policy)
    elif thing is mdp:
        thing = solve(mdp) if policy is None else evaluate(mdp, policy)
    if isinstance(thing, Solution):
        return grid_picture(mdp, "V* and all optimal actions", thing.values, thing.optimal_actions.__getitem__)
    if isinstance(thing, Evaluation):
        return grid_picture(mdp, "A policy and its values", thing.values, taken(thing.policy))
    sweep = thing.steps[-1] if isinstance(thing, ValueIteration) else thing
    subject = f"V{subscript(sweep.number)}" + " and that sweep's best actions" * bool(sweep.number)
    best = sweep.optimal_actions
    return grid_picture(mdp, subject, sweep.values, lambda state: () if best is None else best[state])
