"""Models as NumPy, SciPy or pandas arrays: those of pymdptoolbox and of QuantEcon, in and out."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict, Unpack, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from exactmdp.arithmetic.scalars import Number, NumberLike, public, scalar
from exactmdp.errors import LimitError, ModelError, SolverError, quoted
from exactmdp.formats.models.axis_labels import are_numbers, axis_labels, places, same_labels
from exactmdp.model.arguments import distinct_labels, flag
from exactmdp.model.builders import CHAIN_ACTION, Row
from exactmdp.model.conventions import CONVENTIONS, ROW_CONVENTION, Convention
from exactmdp.model.grid import DONE
from exactmdp.model.inputs import ArrayLike, ByLabel, ModelOptions, Objective, StartLike, TerminalLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.rows import check_size, terminal_values, unused_label

MAX_DENSE = 200_000_000  # entries of P in `to_arrays`

# For each layout, the axes of the action, the state and the next state.
_LAYOUTS = {"a,s,s'": (0, 1, 2), "s,a,s'": (1, 0, 2), "s,s',a": (2, 0, 1)}


class SparseMatrix(Protocol):
    """One of SciPy's sparse matrices or arrays."""

    def tocoo(self) -> object: ...


ArrayData: TypeAlias = ArrayLike | SparseMatrix | Sequence[object] | ByLabel[object]
"""An array of any number of axes: dense, sparse, with labels, or lists or dicts of these or of numbers."""


class ArrayOptions(TypedDict, total=False):
    """`ModelOptions` without the discount, which `from_arrays` takes by position."""

    objective: Objective
    terminal: TerminalLike
    start: StartLike
    parameters: ByLabel[NumberLike] | None
    name: str | None
    description: str | None
    unending: NumberLike | None
    rescale: bool
    rounding: NumberLike | None
    convention: str | Convention


@runtime_checkable
class DiscreteDP(Protocol):
    """What is read of QuantEcon's class of this name."""

    R: ArrayData
    Q: ArrayData
    beta: float
    s_indices: ArrayData | None
    a_indices: ArrayData | None


class _Labelled(NamedTuple):
    """The labels along one axis of an array, for its entries from `start` up to `stop`."""

    axis: int
    labels: list[Label]
    start: int
    stop: int


class _Array:
    """A dense array, a sparse matrix or a list of sparse matrices, as the places and values of what is not 0."""

    def __init__(self, array: Any, name: str) -> None:
        self.shape: tuple[int, ...]
        self.name = name
        self._labelled: list[_Labelled] = []
        by_axis = axis_labels(array)
        if isinstance(array, Mapping):
            array = list(array.values())
        if np.ma.is_masked(array):
            raise ModelError(f"{name} has masked entries. Give them values with filled().")
        is_list = isinstance(array, list | tuple) or (
            isinstance(array, np.ndarray) and array.dtype == object and array.ndim == 1
        )
        if sparse.issparse(array):
            matrix = sparse.coo_array(array, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            self.shape, self._places, self._values = matrix.shape, np.array(matrix.nonzero()), matrix.data
        elif is_list and any(map(_holds_array, array)):
            parts = [_Array(part, name) for part in array]
            if len({part.shape for part in parts}) > 1:
                raise ModelError(f"the parts of {name} differ in shape.")
            self.shape = len(parts), *parts[0].shape
            self._places = np.hstack([np.vstack([np.full(len(x._values), n), x._places]) for n, x in enumerate(parts)])
            # Joined as objects, so that each float keeps its own precision.
            self._values = [value for part in parts for value in part._values]
            before = 0
            for part in parts:
                for axis, labels, start, stop in part._labelled:
                    self._labelled.append(_Labelled(axis + 1, labels, before + start, before + stop))
                before += len(part._values)
        else:
            try:
                dense = np.array(array, dtype=object) if is_list else np.asarray(array)
                filled = dense != 0
            except (TypeError, ValueError):
                raise ModelError(f"{name} is not a rectangular array of numbers.") from None
            check_size(int(np.count_nonzero(filled)) if name == "P" else 0)
            self.shape, self._places, self._values = dense.shape, np.argwhere(filled).T, dense[filled]
        self._labelled += [_Labelled(axis, labels, 0, len(self._values)) for axis, labels in enumerate(by_axis)]

    def labels(self, axis: int) -> list[list[Label]]:
        """Return the labels along an axis, once for each part that has any."""
        return [labelled.labels for labelled in self._labelled if labelled.axis == axis]

    def arrange(self, axis: int, names: Sequence[Label], kind: str) -> None:
        """Put whatever is labelled along an axis in the order of `names`."""
        for along, labels, start, stop in self._labelled:
            if along == axis:
                moved = np.array(places(labels, names, self.name, kind), dtype=int)
                self._places[axis, start:stop] = moved[self._places[axis, start:stop]]

    def entries(self, axes: Iterable[int]) -> dict[tuple[int, ...], Any]:
        """Return the values by their indices along `axes`."""
        indices = zip(*(self._places[axis].tolist() for axis in axes), strict=True)
        return {place: value for place, value in zip(indices, self._values, strict=True) if value != 0}


def _holds_array(part: Any) -> bool:
    """Tell whether a part of a list is, or holds, something that NumPy would not read as it is meant."""
    if isinstance(part, list | tuple):
        return any(map(_holds_array, part))
    return isinstance(part, Mapping) or sparse.issparse(part) or getattr(part, "ndim", 0) > 0


def _labels(labels: Iterable[Label] | None, count: int, kind: str) -> Sequence[Label]:
    names = range(count) if labels is None else list(distinct_labels(labels, f"the {kind}"))
    if len(names) != count:
        raise ModelError(f"the arrays have {count} {kind}, so give {count} names that all differ.")
    return names


def _named(given: Iterable[Label] | None, count: int, kind: str, axes: list[tuple[_Array, int]]) -> Sequence[Label]:
    """Return the names of the states or actions, and arrange each of the `axes` that runs over them to match.

    Unless they are `given`, the names are the labels of the first axis, or else numbers.
    """
    names: Sequence[Label]
    order: Sequence[Label]
    first = axes[0][0].labels(axes[0][1])
    if given is None and first:
        names = order = first[0]
    else:
        names = order = _labels(given, count, kind)
    found = [labels for array, axis in axes for labels in array.labels(axis)]
    if given is not None and not are_numbers(names) and all(map(are_numbers, found)):
        order = range(count)  # the data numbers them, and the given names are for those numbers
    for array, axis in axes:
        array.arrange(axis, order, kind)
    return names


def _model(
    probabilities: dict[tuple[int, ...], Any],
    rewards: dict[tuple[int, ...], Any],
    pairs: Iterable[tuple[int, int]],
    states: Sequence[Label],
    actions: Sequence[Label],
    arguments: ModelOptions,
) -> MDP:
    """Build a model from P by (s, a, t), and R by (s), (s, a) or (s, a, t). An infinitely bad R bars an action."""
    objective = arguments.get("objective")
    barred = float("inf") if isinstance(objective, str) and objective == "min" else float("-inf")
    width = len(next(iter(rewards), ()))
    outcomes: dict[tuple[int, int], list[tuple[int, Any]]] = {}
    for (s, a, t), probability in sorted(probabilities.items()):
        outcomes.setdefault((s, a), []).append((t, probability))
    ends = terminal_values(arguments.get("terminal"))
    arguments["terminal"] = {state: 0 if value is None else value for state, value in ends.items()}
    unseen = set(states).difference(ends)

    def rows() -> Iterator[Row]:
        for s, a in pairs:
            # An empty row of P is kept as a probability 0, for the model to refuse.
            found = [(t, p, rewards.get((s, a, t)[:width], 0)) for t, p in outcomes.get((s, a), [(s, 0)])]
            if not any(r == barred for _, _, r in found):
                unseen.discard(states[s])
                yield from ((states[s], actions[a], states[t], p, r) for t, p, r in found)
        for state in (state for state in states if state in unseen):
            raise ModelError(
                f"the state {quoted(state)} has no available action. If it is an end, list it as terminal."
            )

    convention = {1: CONVENTIONS["leaving"], 2: CONVENTIONS["action"]}.get(width, ROW_CONVENTION)
    arguments.setdefault("convention", convention)
    return MDP(rows(), **arguments)


def _axes(transitions: _Array, layout: str | None) -> tuple[int, int, int]:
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


def _reward_axes(paid: _Array, size: int, count: int, states: Sequence[Label]) -> tuple[int, ...]:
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
    transitions = _Array(P, "P")
    shape = transitions.shape
    chain = len(shape) == 2 and shape[0] == shape[1]
    if not chain and len(shape) != 3:
        raise ModelError(f"P has the shape {shape}. It must be P[a, s, s′], or a square P[s, s′].")
    by_action, by_state, by_next = _axes(transitions, layout)
    size, count = shape[by_state], 1 if chain else shape[by_action]
    check_size(size * count)

    def by_step(array: _Array) -> dict[tuple[int, ...], Any]:
        if chain:
            return {(s, 0, t): value for (s, t), value in array.entries((0, 1)).items()}
        return array.entries((by_state, by_action, by_next))

    paid = _Array(np.zeros(size) if R is None else R, "R")
    state_axes = [(transitions, by_state), (transitions, by_next)]
    action_axes = [(transitions, by_action)]
    states = None if states is None else _labels(states, size, "states")
    if paid.shape == shape:
        state_axes += [(paid, by_state), (paid, by_next)]
        action_axes.append((paid, by_action))
    elif paid.shape in ((size,), (size, count), (count, size)):
        reward_axes = _reward_axes(paid, size, count, states or next(iter(transitions.labels(by_state)), range(size)))
        state_axes.append((paid, reward_axes[0]))
        action_axes += [(paid, axis) for axis in reward_axes[1:]]
    else:
        raise ModelError(f"R has the shape {paid.shape}. With this P it must be {(size,)}, {(size, count)} or {shape}.")
    states = _named(states, size, "states", state_axes)
    if chain:
        actions = _labels([CHAIN_ACTION] if actions is None else actions, 1, "actions")
    else:
        actions = _named(actions, count, "actions", action_axes)
    rewards = by_step(paid) if paid.shape == shape else paid.entries(reward_axes)
    pairs = ((s, a) for s in range(size) for a in range(count))
    return _model(by_step(transitions), rewards, pairs, states, actions, {**arguments, "discount": discount})


def _by_rows(indices: Any, rows: Sequence[Label], name: str) -> list[int]:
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
    transitions, paid = _Array(Q, "P"), _Array(R, "R")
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
    states = _labels(states, size, "states")
    numbered = all(map(are_numbers, transitions.labels(1))) and not are_numbers(states)
    transitions.arrange(1, range(size) if numbered else states, "states")
    probabilities: dict[tuple[int, ...], Any] = {
        (*pairs[pair], t): p for (pair, t), p in transitions.entries((0, 1)).items()
    }
    rewards: dict[tuple[int, ...], Any] = {pairs[pair]: r for (pair,), r in paid.entries((0,)).items()}
    actions = _labels(actions, max((a for _, a in pairs), default=0) + 1, "actions")
    return _model(probabilities, rewards, sorted(pairs), states, actions, arguments)


class Arrays(NamedTuple):
    """P[a, s, s′] and R[s, a], to be maximised. With `negated`, R and its values are minus the model's costs."""

    P: Any  # an array, or a list of sparse matrices, as `dense` asks; a union would make each caller test which
    R: NDArray[Any]
    discount: float | Number
    states: tuple[Label, ...]
    actions: tuple[Label, ...]
    negated: bool


def to_arrays(mdp: MDP, *, exact: bool = False, dense: bool = True) -> Arrays:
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
    actions = tuple(dict.fromkeys(action for choices in mdp.structure.actions for action in choices)) or (CHAIN_ACTION,)
    size, count = len(states), len(actions)
    if size * count * (size if dense else 1) > MAX_DENSE:
        raise LimitError(f"the arrays would have more than {MAX_DENSE:,} entries. Pass dense=False.")

    def number(value: Any) -> Any:
        try:
            return mdp.public(value) if exact else float(public(value))
        except OverflowError:
            raise SolverError("a number of the model is too large for a float. Pass exact=True.") from None

    R = np.full((size, count), -np.inf, dtype=object if exact else float)
    steps: list[list[tuple[int, int, Any]]] = [[] for _ in actions]
    for s in range(size):
        available = {action: k for k, action in enumerate(mdp.structure.actions[s])} if s < len(table.choices) else {}
        for a, action in enumerate(actions):
            rows: Sequence[tuple[int, Any, Any]] = table.rows(s, available[action]) if action in available else ()
            if not available:
                value = table.terminal[s - len(table.choices)] if s < table.size else 0
                rows = [(size - 1 if size > table.size else s, 1, scalar(value))]
            steps[a] += [(s, t, number(p)) for t, p, _ in rows] or [(s, s, number(1))]
            if rows:
                R[s, a] = number(rows[0][2])
    P: Any = np.full((count, size, size), Fraction() if exact else 0.0, dtype=R.dtype) if dense else []
    for a, (sources, targets, values) in enumerate(zip(*entries, strict=True) for entries in steps):
        if dense:
            P[a, sources, targets] = values
        else:
            P.append(sparse.csr_matrix((values, (sources, targets)), shape=(size, size)))
    discount = number(mdp.exact_discount) if isinstance(mdp.exact_discount, Fraction) else mdp.discount
    return Arrays(P, R, discount, states, actions, table.sense < 0)
