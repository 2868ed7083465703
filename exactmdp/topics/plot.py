"""The picture of a model or a result. A result's topic draws it; a model is solved first."""

from collections.abc import Sequence
from typing import Any, cast

from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.document.tables import taken
from exactmdp.errors import SolverError, quoted
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.inputs import BoundsLike, PolicyLike, SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, HiddenStatesError
from exactmdp.model.policy import labelled_policy, read_policy
from exactmdp.pictures.dot import Chosen, to_dot
from exactmdp.pictures.graph import graph_fits, graph_picture
from exactmdp.pictures.picture import Picture, styled
from exactmdp.solvers.operations.clock import is_average
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import evaluate, solve
from exactmdp.solvers.value_steps import value_iteration
from exactmdp.topics.core.drawing import SWEEPS, curves
from exactmdp.topics.core.options import BOUNDS, CRITERION, PARAMETER, SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.table import topic_of

DRAWN_STATES = SHOW_STATES._replace(help="values and q: draw this state")
POLICY = policy_option("grid, states, error and graph: draw this policy")
SWEEP_COUNT = Option("sweeps", Holds.COUNT, f"grid and states: draw sweep N; error: N sweeps, not {SWEEPS}")
OPTIONS = (DRAWN_STATES, PARAMETER, BOUNDS, POLICY, SWEEP_COUNT, CRITERION)
KINDS = {  # the pictures of a model, and the options that each takes
    "grid": (POLICY, SWEEP_COUNT),
    "states": (POLICY, SWEEP_COUNT),
    "values": (DRAWN_STATES, PARAMETER, BOUNDS),
    "q": (DRAWN_STATES, PARAMETER, BOUNDS),
    "map": (PARAMETER, BOUNDS),
    "error": (POLICY, SWEEP_COUNT),
    "graph": (POLICY,),
}


def plot(
    thing: MDP | POMDP | Result,
    kind: str | None = None,
    *,
    states: Sequence[Label] | None = None,
    parameter: SymbolLike | tuple[SymbolLike, SymbolLike] | None = None,
    bounds: BoundsLike | Sequence[BoundsLike | None] | None = None,
    policy: PolicyLike = None,
    sweeps: int | None = None,
    criterion: str | None = None,
) -> Picture:
    """Draw a model, or a result such as that of `solve`, `evaluate`, `regions` or `value_iteration`.

    The kinds are ``grid``, with values and all tied arrows; ``states``, with values and actions against the state;
    ``values`` and ``q``, which are V* and Q* of some `states` against a `parameter` between two `bounds`; ``error``, of
    value iteration; and ``graph``. The first two show V*, or the values of a `policy`, or those after some `sweeps`.
    A ``map`` is the phase diagram of two parameters. The default kind suits the thing and the options. With
    ``criterion="average"``, ``values`` is the best gain, and ``q`` and ``graph`` are about the long run too.

    >>> import exactmdp as em
    >>> plot(em.load("racing"), "q", states=["warm"])
    <Picture: Racing car: Q* against γ>
    """
    values = {DRAWN_STATES: states, PARAMETER: parameter, BOUNDS: bounds, POLICY: policy, SWEEP_COUNT: sweeps}
    given = [option for option, value in values.items() if value is not None]
    if is_average(criterion):
        kind = kind or ("values" if _model(thing).structure.symbols or set(given) - {POLICY} else "graph")
        thing = _on_average(thing, kind, given, parameter, bounds, policy)
        given = [option for option in given if option == DRAWN_STATES]
    thing = solve(thing) if isinstance(thing, POMDP) and not set(given) - {DRAWN_STATES} else thing
    if isinstance(thing, Result) and (topic := topic_of(thing)).subject and topic.pictures:
        return _of_other_subject(thing, kind, [states] if isinstance(states, str) else states or (), given)
    mdp, drawings = _model(thing), topic_of(thing).pictures
    if kind is None and thing is mdp and (isinstance(parameter, tuple | list) or (len(mdp.symbols) == 2 and not given)):
        kind = "map" if mdp.table.has_choice or given else None
    kind = _usual_kind(mdp, [*drawings], given) if kind is None else kind
    if kind not in KINDS and kind not in drawings:
        raise SolverError(f"there is no picture {quoted(kind)}. There are {', '.join({**KINDS, **drawings})}.")
    _check_options(kind, given)
    for option in given:
        if thing is not mdp and option != DRAWN_STATES:
            raise SolverError(f"a result is drawn as it is. To choose the {option.name}, draw its model.")
    states = [states] if isinstance(states, str) else states or ()
    with styled():
        if kind == "graph":
            return graph_picture(mdp, *_marked(thing, policy))
        if kind in ("grid", "states", "error"):
            need_numbers("this picture", mdp.symbols)
        if kind == "grid" and mdp.grid is None:
            raise SolverError("this model is not a grid. Its other pictures are states, values, q, error and graph.")
        if kind in drawings:
            return drawings[kind](thing, states)
        if thing is not mdp and kind != "error":
            raise SolverError(f"this result has no picture {quoted(kind)}. Draw its model.")
        if kind in ("values", "q", "map"):
            from exactmdp.solvers.parametric.regions import regions

            if kind == "map":
                pair: Any = mdp.symbols if parameter is None else parameter
                found = regions(mdp, tuple(pair) if isinstance(pair, tuple | list) else (pair,), bounds)  # type: ignore
                return topic_of(found).pictures[kind](found, states)
            if isinstance(parameter, tuple | list):
                raise SolverError(f"the picture {quoted(kind)} is against one symbol. Two give the picture 'map'.")
            return curves(regions(mdp, parameter, cast("BoundsLike | None", bounds)), kind, states, mdp)
        result = _solved(mdp, policy, SWEEPS if kind == "error" and sweeps is None else sweeps)
        return topic_of(result).pictures[kind](result, states)


def _check_options(kind: str, given: Sequence[Option]) -> None:
    for option in given:
        if option not in (known := KINDS.get(kind, (DRAWN_STATES,))):
            takes = ", ".join(each.title for each in known)
            raise SolverError(f"the picture {quoted(kind)} takes no {option.title}. It takes {takes}.")


def _on_average(
    thing: object,
    kind: str,
    given: Sequence[Option] = (),
    parameter: Any = None,
    bounds: Any = None,
    policy: PolicyLike = None,
) -> Result | MDP:
    """Return the result that a picture shows under the average criterion."""
    from exactmdp.solvers.long_run.average import average_reward
    from exactmdp.solvers.operations.gain_regions import gain_regions

    if thing is not (mdp := _model(thing)):
        raise SolverError("a result is drawn as it is. To choose the criterion, draw its model.")
    if kind not in ("values", "q", "graph"):
        raise SolverError(f"under the average criterion the pictures are values, q and graph, not {quoted(kind)}.")
    _check_options(kind, given)
    if kind != "graph":
        return gain_regions(mdp, parameter, bounds)
    return mdp if policy is not None or mdp.structure.symbols else average_reward(mdp)


def _of_other_subject(result: Result, kind: str | None, states: Sequence[Label], given: Sequence[Option]) -> Picture:
    """Draw a result that is about no MDP, and so has only its topic's own pictures."""
    drawings = topic_of(result).pictures
    if kind is not None and kind not in drawings:
        raise SolverError(f"this result has no picture {quoted(kind)}. It has {', '.join(drawings)}.")
    if unfit := [option for option in given if option != DRAWN_STATES]:
        raise SolverError(f"a result is drawn as it is, and takes no {unfit[0].title}.")
    with styled():
        return drawings[kind or next(iter(drawings))](result, states)


def dot(thing: MDP | POMDP | Result, policy: PolicyLike = None, *, criterion: str | None = None) -> str:
    """Write the transition graph of a model or result for Graphviz, with the optimal actions or a policy's in blue."""
    thing = _on_average(thing, "graph", policy=policy) if is_average(criterion) else thing
    thing = solve(thing) if isinstance(thing, POMDP) and policy is None else thing
    if hasattr(thing, "controller"):
        from exactmdp.solvers.hidden.controllers import ControllerValue
        from exactmdp.solvers.hidden.improvement import ControllerSolution
        from exactmdp.topics.hidden.controller import policy_graph_dot

        assert isinstance(thing, ControllerSolution | ControllerValue)
        return policy_graph_dot(thing)
    return to_dot(_model(thing), _marked(thing, policy)[0])


def _model(thing: object) -> MDP:
    if isinstance(thing, POMDP):
        raise HiddenStatesError
    if not isinstance(mdp := getattr(thing, "mdp", thing), MDP):
        raise SolverError(f"a picture is of a model or of a solver's result for one, not of {quoted(thing)}.")
    return mdp


def _usual_kind(mdp: MDP, result_kinds: Sequence[str], given: Sequence[Option]) -> str:
    """Choose what the options ask for; or else the first of a result's kinds, or a model's, that suits the model."""
    if SWEEP_COUNT in given and not mdp.grid:
        return "error"
    if set(given).intersection(KINDS["values"]):
        return "values"
    curves_suit = len(mdp.symbols) == 1 and not given
    suits = {
        "values": curves_suit,
        "q": curves_suit,
        "grid": mdp.grid is not None,
        "states": not mdp.symbols and not graph_fits(mdp),
        "error": result_kinds[:1] == ["error"],
    }
    return next((kind for kind in result_kinds or ("values", "grid", "states") if suits.get(kind, True)), "graph")


def _solved(mdp: MDP, policy: PolicyLike, sweeps: int | None) -> Result:
    if sweeps is not None:
        return value_iteration(mdp, sweeps, policy=policy)
    return solve(mdp) if policy is None else evaluate(mdp, policy)


def _marked(thing: object, policy: PolicyLike) -> tuple[Chosen | None, str]:
    mdp = _model(thing)
    if policy is not None:
        return taken(labelled_policy(mdp, read_policy(mdp, policy))), "the policy"
    if marked := topic_of(thing).marked:
        return marked(thing)
    if isinstance(thing, Result) and not topic_of(thing).discounted:  # the discounted optimum would be another's
        if best := getattr(thing, "optimal_actions", None):
            return best.__getitem__, "optimal"
        return (taken(own), "the policy") if (own := getattr(thing, "policy", None)) else (None, "")
    if mdp.symbols or not mdp.table.has_choice:
        return None, ""
    return solve(mdp).optimal_actions.__getitem__, "optimal"
