"""Results as JSON data: labels and numbers are strings, and nothing is abridged."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from exactmdp.arithmetic.algebraic.spans import Cases, joined
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.errors import FormatError, quoted
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP

Data = dict[str, Any]


def _each(keys: Iterable[Label], read: Callable[[Label], Any]) -> Data:
    return {label_text(key): exact_data(read(key)) for key in keys}


def _kept(mapping: Any, states: States) -> Iterable[Label]:
    return mapping if states is None else [state for state in states if state in mapping]


def values_data(values: Any, states: States = None) -> Data | None:
    """Write a lazy mapping of values, or of tuples of actions."""
    return None if values is None else _each(_kept(values, states), values.exact)


def policy_data(policy: Mapping[Label, Any], states: States = None) -> Data:
    """Write a policy in the form that `load_policy` reads."""
    rules = ((state, policy[state]) for state in _kept(policy, states))
    return {label_text(s): _each(r, r.__getitem__) if isinstance(r, Mapping) else label_text(r) for s, r in rules}


def _q(table: Any, wanted: bool, states: States) -> Data:
    return {"q": {label_text(s): values_data(table[s]) for s in _kept(table, states)}} if wanted and table else {}


def setting_data(mdp: MDP) -> Data:
    given = {symbol: exact_data(value) for symbol, value in mdp.given.items() if symbol != DISCOUNT}
    facts = {"discount": exact_data(mdp.exact_discount), "objective": mdp.objective, "convention": mdp.convention}
    if mdp.unending:
        facts["unending"] = mdp.unending
    if record := mdp.adjustment:
        facts["rescaled"] = {
            "distributions": str(record.distributions),
            "largest_miss": exact_data(record.largest_miss),
        }
    return {"model": {"name": mdp.name, **facts, "parameters": given}}


def _model(mdp: MDP) -> Data:
    return {
        "states": labels_data(mdp.states),
        "terminal": _each(ends := mdp.exact_terminal, ends.__getitem__),
        "start": mdp.exact_start and _each(mdp.exact_start, mdp.exact_start.__getitem__),
        "transitions": [[*labels_data(row[:3]), *map(exact_data, row[3:])] for row in mdp.exact_transitions()],
    }


def _start(result: Any) -> Data:
    return {"start_value": exact_data(result.exact_start_value)} if result.mdp.exact_start else {}


def _evaluation(result: Any, q: bool = False, states: States = None) -> Data:
    data: Data = {"values": values_data(result.values, states), "policy": policy_data(result.policy, states)}
    data |= _q(result.q, q, states) | _start(result)
    if result.mdp.exact_discount == 1:
        from exactmdp.topics.values.views import loops_of

        loops = [
            {"loop": labels_data(loop.states), "gain": exact_data(loop.gain), "infinite": labels_data(reaching)}
            for loop, reaching in loops_of(result)
        ]
        factors = [*map(exact_data, result.nonzero)]
        data |= {"loops": loops, "oscillating": labels_data(result.oscillating), "nonzero": factors}
    return data


def _solution(result: Any, q: bool = False, states: States = None) -> Data:
    if not result.regions:
        return _evaluation(result, q, states) | {"optimal_actions": values_data(result.optimal_actions, states)}

    def actions(state: Label) -> Any:
        cases = joined((cell.span, cell.optimal_actions[state]) for cell in result.regions.cells)
        return cases[0][1] if len(cases) == 1 else Cases(tuple(cases))

    return {
        "values": values_data(result.values, states),
        "optimal_actions": _each(_kept(result.optimal_actions, states), actions),
        **_q(result.q, q, states),
        **_start(result),
        "parameter": result.regions.parameter,
        "breakpoints": [*map(exact_data, result.regions.breakpoints)],
    }


def _piece(piece: Any, q: bool = False, states: States = None) -> Data:
    from exactmdp.topics.parametric.views import is_blackwell

    return {
        "range": exact_data(piece.span),
        "blackwell": is_blackwell(piece),
        "optimal_actions": values_data(piece.optimal_actions, states),
        "values": values_data(piece.values, states),
        **_q(piece.q if q else None, q, states),
    }


def _regions(regions: Any, q: bool = False, states: States = None) -> Data:
    cells = {cell: _piece(cell, q, states) for cell in regions.cells}
    return {
        "parameter": regions.parameter,
        "range": exact_data(regions.span),
        "breakpoints": [*map(exact_data, regions.breakpoints)],
        "pieces": [cells[piece] for piece in regions.pieces],
        "points": [cells[point] for point in regions.points],
    }


def _conditions(conditions: Any) -> Data:
    inequalities = [
        {"text": str(each), "nonnegative": exact_data(each.expression), "against": [*map(labels_data, each.against)]}
        for each in conditions.inequalities
    ]
    return {
        "policy": policy_data(conditions.policy),
        "conditions": inequalities,
        "assumptions": [*conditions.assumptions],
    }


def _sweep(sweep: Any, q: bool = False, states: States = None) -> Data:
    return {"sweep": str(sweep.number), "values": values_data(sweep.values, states), **_q(sweep.q, q, states)}


def _best(key: str, trace: Any, number: int, states: States, greedy: bool = False) -> Data:
    from exactmdp.topics.iterations.views import best_actions, is_fixed

    if is_fixed(trace) or not (number or greedy):
        return {}
    acting = [state for state in states or trace.mdp.nonterminal if trace.mdp.actions(state)]
    return {key: _each(acting, best_actions(trace, number, greedy))}


def _value_iteration(run: Any, q: bool = False, states: States = None, steps: bool = False) -> Data:
    data = {
        "sweeps": str(run.sweeps),
        "stopped": run.stopped,
        "error_bound": exact_data(run.error_bound),
        "order": run.order and labels_data(run.order),
        "values": values_data(run.values, states),
        **_best("greedy_actions", run.trace, run.sweeps, states, greedy=True),
        **_q(run.q, q, states),
    }
    if steps:
        data["steps"] = [_sweep(s, q, states) | _best("best_actions", run.trace, s.number, states) for s in run.steps]
    return data


def _policy_step(step: Any, q: bool = False, states: States = None) -> Data:
    return {
        "policy": policy_data(step.policy, states),
        "values": values_data(step.values, states),
        "greedy_actions": values_data(step.greedy_actions, states),
        "broke_tie": step.broke_tie,
        **_q(step.q, q, states),
    }


def _policy_iteration(run: Any, q: bool = False, states: States = None) -> Data:
    steps = [_policy_step(step, q, states) for step in run.steps]
    return {
        "rounds": str(len(steps)),
        "stopped": run.stopped,
        "error_bound": exact_data(run.error_bound),
        "policy": steps[-1]["policy"],
        "values": steps[-1]["values"],
        "optimal_actions": values_data(run.optimal_actions, states),
        "steps": steps,
    }


def _horizon(plan: Any, q: bool = False, states: States = None) -> Data:
    stages = [
        {"left": str(stage.number), "values": values_data(stage.values, states)}
        | _best("optimal_actions", plan.trace, stage.number, states)
        | _q(stage.q, q, states)
        for stage in plan.stages
    ]
    ends = {"values": values_data(plan.values, states), "final": values_data(plan.final, states)}
    return {"horizon": str(plan.horizon), **ends, "stages": stages}


def _average(result: Any, q: bool = False, states: States = None, relative_to: Label = None) -> Data:
    relative = None if relative_to is None else result.relative_values(relative_to)
    return {
        "gain": values_data(result.gain, states),
        "bias": values_data(result.bias, states),
        "relative_values": values_data(relative, states),
        "policy": policy_data(result.policy, states),
        "optimal_actions": values_data(result.optimal_actions, states),
        **_q(result.q, q, states),
    }


def _blackwell(result: Any, states: States = None) -> Data:
    return {
        "policy": policy_data(result.policy, states),
        "optimal_actions": values_data(result.optimal_actions, states),
    }


def _expansion(result: Any, states: States = None) -> Data:
    return {"coefficients": {str(power): values_data(terms, states) for power, terms in result.coefficients.items()}}


def _chain(chain: Any, start: Any = None) -> Data:
    from exactmdp.topics.long_run.chain import absorption, absorption_by_state, has_end, shares_in_class

    start, shares = chain.mdp.exact_start if start is None else start, shares_in_class(chain)
    known = start is not None
    return {
        "policy": policy_data(chain.policy),
        "classes": [
            {"states": labels_data(members), "period": str(period), "stationary": _each(members, shares.get)}
            for members, period in zip(chain.classes, chain.periods, strict=True)
        ],
        "stationary": values_data(chain.stationary(start)) if known or len(chain.classes) == 1 else None,
        "absorption": [*map(exact_data, absorption(chain, start))] if known else None,
        "absorption_by_state": {
            label_text(s): [*map(exact_data, row)] for s, row in absorption_by_state(chain).items()
        },
        "expected_steps": values_data(chain.expected_steps) if has_end(chain) else None,
        "occupancy": values_data(chain.occupancy(start)) if known else None,
    }


def _course(course: Any) -> Data:
    return {
        "plan": course.actions and labels_data(course.actions),
        "distributions": [*map(values_data, course.distributions)],
        "expected_return": exact_data(course.exact_return),
    }


def _program(program: Any, key: Callable[[Any], str], name: Callable[[Any], str]) -> Data:
    def linear(coefficients: Mapping[Any, Fraction]) -> Data:
        return {key(variable): exact_data(number) for variable, number in coefficients.items()}

    constraints = [
        {
            "name": name(c.name),
            "coefficients": linear(c.coefficients),
            "relation": c.relation,
            "bound": exact_data(c.bound),
        }
        for c in program.constraints
    ]
    return {
        "direction": program.direction,
        "objective": linear(program.objective),
        "constraints": constraints,
        "nonnegative": program.nonnegative,
        "solution": linear(program.solution),
        "value": exact_data(program.value),
    }


def _programs(programs: Any) -> Data:
    def pair(labels: Iterable[Label]) -> str:
        return ", ".join(labels_data(labels))

    return {"primal": _program(programs.primal, label_text, pair), "dual": _program(programs.dual, pair, label_text)}


_WRITERS: dict[str, Callable[..., Data]] = {
    "MDP": _model,
    "Solution": _solution,
    "Evaluation": _evaluation,
    "Sweep": _sweep,
    "ValueIteration": _value_iteration,
    "PolicyStep": _policy_step,
    "PolicyIteration": _policy_iteration,
    "FiniteHorizon": _horizon,
    "Piece": _piece,
    "Regions": _regions,
    "Conditions": _conditions,
    "AverageReward": _average,
    "Blackwell": _blackwell,
    "Expansion": _expansion,
    "Chain": _chain,
    "Course": _course,
    "LinearPrograms": _programs,
}


def as_data(thing: Any, **options: Any) -> Data:
    """Return a model or a result as ``--json`` prints it. `options` are those of its view.

    >>> from exactmdp import load, solve
    >>> as_data(solve(load("racing")))["values"]
    {'cool': '7/2', 'warm': '5/2', 'overheated': '0'}
    """
    if hasattr(thing, "as_json"):
        return dict(thing.as_json())
    if type(thing).__name__ not in _WRITERS:
        raise FormatError(f"only a model, a solver's result, verdicts and marks can be data, not {quoted(thing)}.")
    return setting_data(getattr(thing, "mdp", thing)) | _WRITERS[type(thing).__name__](thing, **options)
