"""Models as NumPy, SciPy or pandas arrays: those of pymdptoolbox and of QuantEcon, in and out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Generic, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, Unpack, overload, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from exactmdp.arithmetic.scalars import FieldElement, Number, NumberLike, Scalar, public, scalar
from exactmdp.errors import LimitError, ModelError, SolverError, quoted
from exactmdp.formats.models.labelled_array import (
    LabelledArray,
    Line,
    are_numbers,
    arrange_all,
    axis_labels,
    places,
    same_labels,
)
from exactmdp.formats.models.shared_moves import SharedMoves
from exactmdp.model.arguments import distinct_labels, flag
from exactmdp.model.builders import Row
from exactmdp.model.conventions import CONVENTIONS, ROW_CONVENTION
from exactmdp.model.grid import DONE
from exactmdp.model.inputs import ArrayLike, ArrayOptions, ByLabel, ModelOptions
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.model.rows import check_size, given_terminals, unused_label

MAX_DENSE = 200_000_000  # entries of P in `to_arrays`

# For each layout, the axes of the action, the state and the next state.
_LAYOUTS = {"a,s,s'": (0, 1, 2), "s,a,s'": (1, 0, 2), "s,s',a": (2, 0, 1)}


class SparseMatrix(Protocol):
    """One of SciPy's sparse matrices or arrays."""

    def tocoo(self) -> object: ...


ArrayData: TypeAlias = ArrayLike | SparseMatrix | Sequence[object] | ByLabel[object]
"""An array of any number of axes: dense, sparse, with labels, or lists or dicts of these or of numbers."""


@runtime_checkable
class DiscreteDP(Protocol):
    """What is read of QuantEcon's class of this name."""

    R: ArrayData
    Q: ArrayData
    beta: float
    s_indices: ArrayData | None
    a_indices: ArrayData | None


def _names(given: Iterable[Label] | None, count: int, kind: str, found: Sequence[list[Label]] = ()) -> Sequence[Label]:
    """Return the names of the states or actions: those `given`, or else the labels `found` in P, or else numbers."""
    if given is None:
        return found[0] if found else range(count)
    if len(names := list(distinct_labels(given, f"the {kind}"))) != count:
        raise ModelError(f"the arrays have {count} {kind}, so give {count} names that all differ.")
    return names


def _model(
    outcomes: Mapping[tuple[int, ...], Line],
    rewards: dict[tuple[int, ...], NumberLike],
    pairs: Iterable[tuple[int, int]],
    states: Sequence[Label],
    actions: Sequence[Label],
    arguments: ModelOptions,
) -> MDP:
    """Build a model from P's rows by (s, a), and R by (s), (s, a) or (s, a, t). An infinitely bad R bars an action."""
    objective = arguments.get("objective")
    barred = float("inf") if isinstance(objective, str) and objective == "min" else float("-inf")
    width = len(next(iter(rewards), ()))
    moves = SharedMoves(states, arguments.get("rescale") is True)
    ends = given_terminals(arguments.get("terminal"))
    arguments["terminal"] = {state: 0 if value is None else value for state, value in ends.items()}
    unseen = set(states).difference(ends)

    def rows() -> Iterator[Row]:
        for s, a in pairs:
            found: list[tuple[Label, NumberLike, NumberLike]]
            line, paid = outcomes.get((s, a)), rewards.get((s, a)[:width], 0)
            if line is None:  # an empty row of P is kept as a probability 0, for the model to refuse
                found = [(states[s], 0, rewards.get((s, a, s)[:width], 0))]
            elif width < 3 and isinstance(paid, int | float) and (move := moves.of(line)):
                found = [(move, 1, paid)]
            else:
                found = [(states[t], p, rewards.get((s, a, t)[:width], 0)) for t, p in zip(*line, strict=True)]
            if not any(r == barred for _, _, r in found):
                unseen.discard(states[s])
                yield from ((states[s], actions[a], t, p, r) for t, p, r in found)
        for state in (state for state in states if state in unseen):
            raise ModelError(
                f"the state {quoted(state)} has no available action. If it is an end, list it as terminal."
            )

    convention = {1: CONVENTIONS["leaving"], 2: CONVENTIONS["action"]}.get(width, ROW_CONVENTION)
    arguments.setdefault("convention", convention)
    return MDP(rows(), **arguments)


def _axes(transitions: LabelledArray, layout: str | None) -> tuple[int, int, int]:
    """Return the axes of the action, the state and the next state. A chain has only the last two."""
    shape = transitions.shape
    if layout is not None:
        layout = re.sub(r"[\s\[\]]", "", layout if isinstance(layout, str) else quoted(layout)).replace("′", "'")
        if layout not in _LAYOUTS:
            raise ModelError(f"the layout is one of {', '.join(map(quoted, _LAYOUTS))}, not {quoted(layout)}.")
    if len(shape) == 2:
        return 0, 0, 1

    def names_states(axes: tuple[int, int, int]) -> bool:
        rows, columns = transitions.labels(axes[1]), transitions.labels(axes[2])
        return bool(rows and columns) and same_labels(rows[0], columns[0]) and not are_numbers(rows[0])

    fitting = [axes for name, axes in _LAYOUTS.items() if layout in (None, name) and shape[axes[1]] == shape[axes[2]]]
    fitting = list(filter(names_states, fitting)) or fitting
    if not fitting:
        raise ModelError(f"P has the shape {shape}, which is not that of P[{layout or next(iter(_LAYOUTS))}].")
    if len(fitting) > 1 and shape[0] > 1:
        raise ModelError(
            f"P has the shape {shape}: with as many actions as states, its axes are ambiguous. "
            'Pass layout="a,s,s\'" as pymdptoolbox has it, or layout="s,a,s\'".'
        )
    return fitting[0]


def _reward_axes(paid: LabelledArray, size: int, count: int, states: Sequence[Label]) -> tuple[int, ...]:
    """Return the axes of the state and of any action in R[s], R[s, a] or R[a, s]."""
    if len(paid.shape) == 1:
        return (0,)
    if size != count:
        return (0, 1) if paid.shape[0] == size else (1, 0)
    down, across = (any(same_labels(labels, states) for labels in paid.labels(axis)) for axis in (0, 1))
    return (1, 0) if across and not down and not are_numbers(states) else (0, 1)


def from_arrays(
    P: ArrayData,
    R: ArrayData | None = None,
    discount: NumberLike | None = None,
    *,
    layout: str | None = None,
    states: Iterable[Label] | None = None,
    actions: Iterable[Label] | None = None,
    **arguments: Unpack[ArrayOptions],
) -> MDP:
    """Read P[a, s, s′] with R[s], R[s, a] or R[a, s, s′]; or a chain's P[s, s′] with R[s] or R[s, s′].

    Arrays are dense, sparse, or lists of either, and hold any kind of number. The `layout` of P, and of an R of
    the same shape, may also be ``"s,a,s'"`` or ``"s,s',a"``; it must be given if the shape cannot tell. A reward
    of -inf marks an action as unavailable. States and actions are numbered from 0 unless named.

    Data with labels, such as a DataFrame, a Series or a dict of them, is read by its labels, which must match.

    >>> from_arrays([[0.5, 0.5], [0, 1]], [1, 0], states="ab").outcomes("a", "go")[1].reward
    Fraction(1, 1)
    """
    transitions = LabelledArray(P, "P")
    shape = transitions.shape
    chain = len(shape) == 2 and shape[0] == shape[1]
    if not chain and len(shape) != 3:
        raise ModelError(f"P has the shape {shape}. It must be P[a, s, s′], or a square P[s, s′].")
    by_action, by_state, by_next = _axes(transitions, layout)
    size, count = shape[by_state], 1 if chain else shape[by_action]
    check_size(size * count)

    def by_step(array: LabelledArray) -> dict[tuple[int, ...], NumberLike]:
        if chain:
            return {(s, 0, t): value for (s, t), value in array.entries((0, 1)).items()}
        return array.entries((by_state, by_action, by_next))

    paid = LabelledArray(np.zeros(size) if R is None else R, "R")
    state_axes = [(transitions, by_state), (transitions, by_next)]
    action_axes = [(transitions, by_action)]
    states = _names(states, size, "states", transitions.labels(by_state))
    if paid.shape == shape:
        state_axes += [(paid, by_state), (paid, by_next)]
        action_axes.append((paid, by_action))
    elif paid.shape in ((size,), (size, count), (count, size)):
        reward_axes = _reward_axes(paid, size, count, states)
        state_axes.append((paid, reward_axes[0]))
        action_axes += [(paid, axis) for axis in reward_axes[1:]]
    else:
        raise ModelError(f"R has the shape {paid.shape}. With this P it must be {(size,)}, {(size, count)} or {shape}.")
    arrange_all(state_axes, states, "states")
    if chain:
        actions = _names([CHAIN_ACTION] if actions is None else actions, 1, "actions")
    else:
        actions = _names(actions, count, "actions", transitions.labels(by_action))
        arrange_all(action_axes, actions, "actions")
    rewards = by_step(paid) if paid.shape == shape else paid.entries(reward_axes)
    pairs = ((s, a) for s in range(size) for a in range(count))
    if chain:
        outcomes: dict[tuple[int, ...], Line] = {(s, 0): line for (s,), line in transitions.lines((0,), 1).items()}
    else:
        outcomes = transitions.lines((by_state, by_action), by_next)
    return _model(outcomes, rewards, pairs, states, actions, {**arguments, "discount": discount})


def _by_rows(indices: object, rows: Sequence[Label], name: str) -> list[int]:
    """Return the state or action of each of the `rows` of Q."""
    numbers: list[int] = np.asarray(indices).tolist()
    for labels in axis_labels(indices):
        if labels != list(rows):
            return [numbers[k] for k in np.argsort(places(labels, rows, name, "rows of Q"))]
    return numbers


def from_quantecon(
    R: ArrayData | DiscreteDP,
    Q: ArrayData | None = None,
    beta: NumberLike | None = None,
    s_indices: ArrayData | None = None,
    a_indices: ArrayData | None = None,
    *,
    states: Iterable[Label] | None = None,
    actions: Iterable[Label] | None = None,
    **arguments: Unpack[ModelOptions],
) -> MDP:
    """Read a ``DiscreteDP``, or its arguments: R[s, a] with Q[s, a, s′], or R and Q by state-action pair.

    A reward of -inf marks an action as unavailable. `beta`, or `discount`, replaces the discount of a ``DiscreteDP``.
    Other `arguments` are those of `MDP`.
    """
    if beta is not None and "discount" in arguments:
        raise ModelError("the discount is given twice: as beta, and as discount.")
    if isinstance(R, DiscreteDP):
        for name, value in ("Q", Q), ("s_indices", s_indices), ("a_indices", a_indices):
            if value is not None:
                raise ModelError(f"a DiscreteDP has its own {name}. To change its discount, pass beta= by name.")
        Q, s_indices, a_indices, beta = R.Q, R.s_indices, R.a_indices, R.beta if beta is None else beta
        R = R.R
    elif Q is None:
        raise ModelError("give a DiscreteDP, or its arguments R, Q and beta.")
    arguments.setdefault("discount", beta)
    if s_indices is None and a_indices is None:
        return from_arrays(Q, R, layout="s,a,s'", states=states, actions=actions, **arguments)
    transitions, paid = LabelledArray(Q, "P"), LabelledArray(R, "R")
    try:
        indices = np.asarray(s_indices), np.asarray(a_indices)
    except ValueError:
        raise ModelError("s_indices and a_indices must be flat lists of whole numbers.") from None
    if len(transitions.shape) != 2 or {paid.shape, *(x.shape for x in indices)} != {transitions.shape[:1]}:
        raise ModelError("R, s_indices and a_indices must each have one entry for each row of Q.")
    size = transitions.shape[1]
    check_size(size)
    rows = next(iter(transitions.labels(0)), range(transitions.shape[0]))
    # A table's columns all have its row labels in one order, even if those labels repeat.
    if any(labels != list(rows) for labels in paid.labels(0)):
        paid.arrange(0, rows, "rows of Q")
    pairs = list(zip(_by_rows(s_indices, rows, "s_indices"), _by_rows(a_indices, rows, "a_indices"), strict=True))
    if any(x.dtype.kind not in "iu" or (x < 0).any() for x in indices) or (indices[0] >= size).any():
        raise ModelError(f"s_indices must be whole numbers from 0 to {size - 1}, and a_indices from 0.")
    if len(set(pairs)) < len(pairs):
        raise ModelError("a state-action pair is listed twice.")
    # s_indices count the states, so the order of the states must be known without Q's labels.
    states = _names(states, size, "states")
    arrange_all([(transitions, 1)], states, "states")
    probabilities: dict[tuple[int, ...], Line] = {
        pairs[pair]: line for (pair,), line in transitions.lines((0,), 1).items()
    }
    rewards: dict[tuple[int, ...], NumberLike] = {pairs[pair]: r for (pair,), r in paid.entries((0,)).items()}
    actions = _names(actions, max((a for _, a in pairs), default=0) + 1, "actions")
    return _model(probabilities, rewards, sorted(pairs), states, actions, arguments)


Floats: TypeAlias = NDArray[np.float64]
Objects: TypeAlias = NDArray[np.object_]
Probabilities = TypeVar("Probabilities", covariant=True)
Rewards = TypeVar("Rewards", covariant=True)


class Arrays(NamedTuple, Generic[Probabilities, Rewards]):
    """P[a, s, s′] and R[s, a], to be maximised. With `negated`, R and its values are minus the model's costs."""

    P: Probabilities
    R: Rewards
    discount: float | Number
    states: tuple[Label, ...]
    actions: tuple[Label, ...]
    negated: bool


_Entry: TypeAlias = Scalar | FieldElement | int
_SomeArrays: TypeAlias = Arrays[Floats | Objects | list[sparse.csr_matrix], Floats | Objects]


@overload
def to_arrays(mdp: MDP, *, exact: Literal[False] = ..., dense: Literal[True] = ...) -> Arrays[Floats, Floats]: ...
@overload
def to_arrays(mdp: MDP, *, exact: Literal[True], dense: Literal[True] = ...) -> Arrays[Objects, Objects]: ...
@overload
def to_arrays(mdp: MDP, *, exact: bool = ..., dense: Literal[False]) -> Arrays[list[sparse.csr_matrix], Floats]: ...
@overload
def to_arrays(mdp: MDP, *, exact: bool = ..., dense: bool = ...) -> _SomeArrays: ...
def to_arrays(mdp: MDP, *, exact: bool = False, dense: bool = True) -> _SomeArrays:
    """Return a model as arrays of floats, or with `exact` of `Fraction` and sympy objects.

    An unavailable action stays put, with the reward -inf. A terminal state stays put for ever; if any has a value,
    each pays its value and moves to an added last state instead. Without `dense`, P is a list of CSR matrices.
    """
    exact, dense = flag(exact, "exact"), flag(dense, "dense")
    if check_model(mdp).structure.symbols and not exact:
        raise SolverError(f"floats cannot hold {', '.join(sorted(mdp.structure.symbols))}. Use subs(), or exact=True.")
    if exact and not dense:
        raise ModelError("a sparse matrix cannot hold exact numbers.")
    table = mdp.table
    states = (*mdp.states, unused_label(DONE, mdp.states)) if any(table.terminal) else mdp.states
    actions = mdp.structure.every_action() or (CHAIN_ACTION,)
    size, count = len(states), len(actions)
    if size * count * (size if dense else 1) > MAX_DENSE:
        raise LimitError(f"the arrays would have more than {MAX_DENSE:,} entries. Pass dense=False.")

    def number(value: _Entry) -> float | Number:
        try:
            return mdp.public(value) if exact else float(public(value))
        except OverflowError:
            raise SolverError("a number of the model is too large for a float. Pass exact=True.") from None

    R = np.full((size, count), -np.inf, dtype=object if exact else float)
    steps: list[list[tuple[int, int, float | Number]]] = [[] for _ in actions]
    for s in range(size):
        available = {action: k for k, action in enumerate(mdp.structure.actions[s])} if s < len(table.choices) else {}
        for a, action in enumerate(actions):
            rows: Sequence[tuple[int, _Entry, _Entry]] = table.rows(s, available[action]) if action in available else ()
            if not available:
                value = table.terminal[s - len(table.choices)] if s < table.size else 0
                rows = [(size - 1 if size > table.size else s, 1, scalar(value))]
            steps[a] += [(s, t, number(p)) for t, p, _ in rows] or [(s, s, number(1))]
            if rows:
                R[s, a] = number(rows[0][2])
    discount = number(mdp.exact_discount) if isinstance(mdp.exact_discount, Fraction) else mdp.discount
    columns = [zip(*entries, strict=True) for entries in steps]
    if not dense:
        matrices = [sparse.csr_matrix((p, (s, t)), shape=(size, size)) for s, t, p in columns]
        return Arrays(matrices, R, discount, states, actions, table.sense < 0)
    P = np.full((count, size, size), Fraction() if exact else 0.0, dtype=R.dtype)
    for a, (sources, targets, values) in enumerate(columns):
        P[a, sources, targets] = values
    return Arrays(P, R, discount, states, actions, table.sense < 0)
