"""Other ways to write the rows of a model: as functions, and as a chain with no choice of action."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from numbers import Real
from typing import Literal, Unpack

from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.errors import ExactMDPError, LimitError, ModelError, quoted, suggestion
from exactmdp.model.arguments import distinct_labels, is_function_of, listed, read_number, reading_field
from exactmdp.model.conventions import CONVENTIONS, ROW_CONVENTION
from exactmdp.model.distributions import adjusted, noise_of
from exactmdp.model.frozen import by_label, is_pandas
from exactmdp.model.inputs import (
    ArrayLike,
    ByLabel,
    ModelOptions,
    ModelSettings,
    OwnLabel,
    StartLike,
    TerminalLike,
    TransitionsLike,
)
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION, WrittenRow, python_rows
from exactmdp.model.rows import distribution_fault, given_terminals
from exactmdp.model.tabular import matrix_rows

MAX_DISCOVERED = 200_000

Paid = Literal["leaving", "entering"]
Row = tuple[Label, Label, Label, NumberLike, NumberLike]


def _check_paid(paid: str) -> None:
    if not isinstance(paid, str) or paid not in ("leaving", "entering"):
        raise ModelError(f"rewards are paid on 'leaving' or on 'entering', not {quoted(paid)}.", field="paid")


def with_rewards(
    rows: Iterable[WrittenRow], rewards: ByLabel[object], paid: str = "leaving", **arguments: Unpack[ModelOptions]
) -> MDP:
    """Build a model whose rows also pay ``rewards[s]`` or ``rewards[s][a]``.

    Where rewards are paid on leaving, that of a terminal state is its value.
    """
    _check_paid(paid)
    rows, ends = list(rows), given_terminals(arguments.get("terminal"))
    actions: dict[Label, set[Label]] = {state: set() for state in ends}
    for position, (state, action, target, *_) in enumerate(rows):
        try:
            actions.setdefault(state, set()).add(action)
            actions.setdefault(target, set())
        except TypeError:
            raise ModelError(f"{quoted(rows[position])} has a label that is not hashable.", row=position) from None
    by_action = any(isinstance(reward, Mapping) for reward in rewards.values())
    if by_action and paid == "entering":
        raise ModelError("a reward for an action cannot be paid on entering a state.", field="paid")
    amounts: dict[Label, Scalar | dict[Label, Scalar]] = {}
    with reading_field("rewards"):
        for state, reward in rewards.items():
            if state not in actions:
                raise ModelError(f"there is no state {quoted(state)}.{suggestion(state, actions)}")
            if isinstance(reward, Mapping):
                for action in reward.keys() - actions[state]:
                    hint = suggestion(action, actions[state])
                    raise ModelError(f"there is no action {quoted(action)} in {quoted(state)}.{hint}")
                amounts[state] = {action: scalar(amount) for action, amount in reward.items()}
            elif state in ends and paid == "leaving":
                if (value := ends[state]) is not None and scalar(value) != read_number(reward):
                    raise ModelError(f"the terminal state {quoted(state)} has another value already.")
                ends[state] = read_number(reward)
            else:
                amounts[state] = read_number(reward)

    def paying() -> Iterator[WrittenRow]:
        for position, (state, action, target, probability, row_reward) in enumerate(rows):
            # The idle loop of a terminal state is no step, and pays nothing.
            amount = 0 if state in ends else amounts.get(target if paid == "entering" else state, 0)
            amount = amount.get(action, 0) if isinstance(amount, dict) else amount
            try:
                yield state, action, target, probability, amount + read_number(row_reward) if row_reward else amount
            except ExactMDPError as error:
                raise ModelError(error.message, row=position) from error

    arguments.setdefault("convention", CONVENTIONS["action" if by_action else paid])
    arguments["terminal"] = {state: 0 if value is None else value for state, value in ends.items()}
    return MDP(paying(), **arguments)


def markov_chain(
    transitions: TransitionsLike,
    rewards: ByLabel[NumberLike] | ArrayLike | None = None,
    *,
    paid: Paid = "leaving",
    **arguments: Unpack[ModelOptions],
) -> MDP:
    """Build a Markov chain, or with `rewards` by state a reward process. Its one action is ``"go"``.

    `transitions` is ``{state: {next: probability}}``, or rows ``(state, next, probability)`` that may end
    with a reward; or a square matrix. Other `arguments` are those of `MDP`.

    >>> weather = markov_chain({"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}, {"sun": 1})
    >>> weather.transitions[1]
    Transition(state='sun', action='go', next='rain', probability=Fraction(1, 10), reward=Fraction(1, 1))
    """
    by_state: object = by_label(rewards)
    is_array = getattr(transitions, "ndim", None) == 2 or isinstance(transitions, list | tuple)
    matrix = matrix_rows(transitions) if is_array else None
    if not matrix and is_pandas(transitions, 2):
        is_matrix = set(transitions.index) <= set(transitions.columns)  # a terminal state needs no row
        transitions = by_label(transitions) if is_matrix else transitions.to_dict("records")
    if matrix:
        rows = matrix
        if by_state is not None and not isinstance(by_state, Mapping):
            states, amounts = list(dict.fromkeys(row[0] for row in rows)), listed(by_state, "the rewards")
            if len(amounts) != len(states):
                raise ModelError(f"there are {len(amounts)} rewards for {len(states)} states.", field="rewards")
            by_state = dict(zip(states, amounts, strict=True))
    elif isinstance(transitions, Mapping) or (isinstance(transitions, list) and dict in map(type, transitions)):
        if isinstance(terminal := arguments.get("terminal"), Iterator):  # it is read twice
            arguments["terminal"] = list(terminal)
        rows = python_rows(transitions, given_terminals(arguments.get("terminal")), chain=True)
    else:
        rows = []
        for row in listed(transitions, "the transitions, unless they are a dict,"):
            if not isinstance(row, tuple | list) or len(row) not in (3, 4):
                raise ModelError(
                    f"{quoted(row)} is not a row (state, next, probability) or (state, next, probability, reward). "
                    "A matrix is square, and each of its rows sums to 1."
                )
            rows.append((row[0], CHAIN_ACTION, *row[1:], 0)[:5])
    if by_state is None:
        _check_paid(paid)
        return MDP(rows, **arguments)
    if not isinstance(by_state, Mapping):
        raise ModelError("rewards must map states to numbers.", field="rewards")
    return with_rewards(rows, by_state, paid=paid, **arguments)


def _arity(function: Callable[..., object]) -> int:
    """Count the positional parameters that are required or default to None; ``*args`` takes all three."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # built-in functions such as `int` have no signature
        return 1
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return 3
    return sum(p.kind < p.VAR_POSITIONAL and (p.default is p.empty or p.default is None) for p in parameters)


class _Outcomes:
    """Reads what P(s, a) returns. A pair may be (next, probability) or (probability, next).

    The first list of pairs that makes sense in only one of the two orders settles the order for all later ones.
    """

    def __init__(self, function: Callable[..., object], states: Mapping[Label, None], closed: bool) -> None:
        self._function, self._states, self._closed = function, states, closed
        self._by_target = callable(function) and _arity(function) == 3 and "*" not in str(inspect.signature(function))
        if not (self._by_target or is_function_of(function, 2, "P(s, a)")):
            raise ModelError("P must be a function. Give nested dicts to MDP(), and arrays to from_arrays().")
        self._swapped: bool | None = None
        if self._by_target and not closed:
            raise ModelError("P(s, a, s′) needs the list of states.")

    def of(self, state: Label, action: Label) -> Sequence[Sequence[object]]:
        if self._by_target:
            return [(t, p) for t in self._states if (p := self._function(state, action, t))]
        found = by_label(self._function(state, action))
        if isinstance(found, Mapping):
            return [(t, *x) if isinstance(x, tuple | list) else (t, x) for t, x in found.items()]
        nested = isinstance(found, tuple) and all(isinstance(x, tuple | list) for x in found)
        if isinstance(found, str) or not isinstance(found, Iterable) or (isinstance(found, tuple) and not nested):
            return [(found, 1)]
        returned = found if isinstance(found, list | Set) else listed(found, "what P returns")
        outcomes = [x for x in returned if isinstance(x, tuple | list) and len(x) in (2, 3)]
        if len(outcomes) < len(returned):
            raise ModelError(
                f"P({quoted(state)}, {quoted(action)}) must return {{next: probability}}, a list of pairs, "
                "a list of (next, probability, reward), or the one next state."
            )
        if self._swapped is False:
            return outcomes
        swapped = [(x[1], x[0], *x[2:]) for x in outcomes]
        if self._swapped is None and (fits := self._fits(swapped)) != self._fits(outcomes):
            self._swapped = fits
        return swapped if self._swapped else outcomes

    def _fits(self, outcomes: Sequence[Sequence[object]]) -> bool:
        kinds = tuple({type(state) for state in self._states})
        try:
            states = all(x[0] in self._states if self._closed else isinstance(x[0], kinds) for x in outcomes)
            shares, noise = [read_number(x[1]) for x in outcomes], noise_of(*(x[1] for x in outcomes))
            return states and bool(adjusted(shares, noise=noise) or not distribution_fault(shares))
        except (ExactMDPError, TypeError):
            return False


def from_functions(
    states: Iterable[Label] | None,
    actions: Iterable[Label] | ByLabel[Iterable[Label]] | Callable[[OwnLabel], Iterable[Label] | None],
    P: Callable[..., object],
    R: Callable[..., NumberLike] | NumberLike | None = None,
    *,
    terminal: TerminalLike | Callable[[OwnLabel], bool] = None,
    start: StartLike = None,
    paid: Paid = "leaving",
    terminal_rewards: bool | None = None,
    max_states: int = MAX_DISCOVERED,
    **arguments: Unpack[ModelSettings],
) -> MDP:
    """Build a model from functions, as course code has them.

    With `states` None, they are those that can be reached from `start`. `actions` is a list, or a function or
    mapping from states to lists. ``P(s, a)`` returns ``{next: probability}``, pairs in either order, triples
    ``(next, probability, reward)`` or the one next state; ``P(s, a, t)`` returns a probability. `R` is
    ``R(s, a, t)``, ``R(s, a)``, ``R(s)`` or a number. ``R(s)`` is paid on leaving s, or with ``paid="entering"``
    on entering it. `terminal` is as in `MDP`, or a test of a state. Books differ on whether ``R(s)`` is also
    the value of a terminal s, so where that matters `terminal_rewards` must say.

    >>> walk = from_functions(None, ["on"], lambda s, a: {s + 1: 0.5, s: 0.5}, -1, start=0, terminal=[2])
    >>> walk.states
    (0, 1, 2)
    """
    _check_paid(paid)
    start = by_label(start)
    if states is None and start is None:
        raise ModelError("give the states, or a start from which to discover them.")
    if not isinstance(max_states, Real):
        raise ModelError(f"max_states must be a number, not {quoted(max_states)}.")
    ends = {} if is_function_of(terminal, 1, "the test of a terminal state") else given_terminals(terminal)
    first = states if states is not None else start if isinstance(start, Mapping) else [start]
    known = distinct_labels(first, "the states")
    actions_in = _action_function(actions)
    outcomes = _Outcomes(P, known, closed=states is not None)
    reward, arity = _reward_function(R, paid)
    rows: list[WrittenRow] = []
    queue = list(known)
    for state in queue:
        if state in ends or (callable(terminal) and terminal(state)):
            ends.setdefault(state, None)
            continue
        choices = actions_in(state)
        before = len(rows)
        for action in () if choices is None else distinct_labels(choices, "the actions"):
            for target, probability, *rest in outcomes.of(state, action):
                if rest and R is not None:
                    raise ModelError("P returns rewards and R is given too. Leave out one of them.")
                if isinstance(probability, Hashable) and probability == 0:
                    continue
                rows.append((state, action, target, probability, rest[0] if rest else reward(state, action, target)))
                if states is None and _is_new(target, known, max_states):
                    queue.append(target)
        if len(rows) == before:
            raise ModelError(f"the state {quoted(state)} has no actions. If the process ends there, make it terminal.")
    pays_terminals = arity == 1 and paid == "leaving" and terminal_rewards is not False
    for state in [state for state, value in ends.items() if value is None]:
        ends[state] = value = reward(state, None, None) if pays_terminals else 0
        if terminal_rewards is None and scalar(value):
            raise ModelError(
                f"R gives the terminal state {quoted(state)} a reward. Pass terminal_rewards=True to make that its "
                "value, terminal_rewards=False to leave it out, or paid='entering' to pay it on arrival."
            )
    arguments.setdefault("convention", {1: CONVENTIONS[paid], 2: CONVENTIONS["action"]}.get(arity, ROW_CONVENTION))
    return MDP(rows, ends, start=start, **arguments)


def _is_new(state: Label, known: dict[Label, None], limit: int) -> bool:
    try:
        if state in known:
            return False
    except TypeError:
        raise ModelError(f"the state {quoted(state)} is not hashable. Use a tuple.") from None
    if len(known) >= limit:
        raise LimitError(f"more than {limit:,} states can be reached. If the model is finite, raise max_states.")
    known[state] = None
    return True


def _action_function(actions: object) -> Callable[[Label], object]:
    """Return the actions as a function of the state."""
    if is_pandas(actions, 1) and all(isinstance(entry, list | range) for entry in actions):
        actions = by_label(actions)
    if is_function_of(actions, 1, "the function for the actions"):
        return actions
    if isinstance(actions, Mapping):
        return actions.get
    everywhere = list(actions) if isinstance(actions, Iterator) else actions
    return lambda state: everywhere


def _reward_function(
    R: Callable[..., NumberLike] | NumberLike | None, paid: str
) -> tuple[Callable[[Label, Label, Label], NumberLike], int]:
    """Return R as a function of (s, a, t), and the number of arguments that it had."""
    if isinstance(by_label(R), Mapping):
        raise ModelError("R must be a function or a number. For a dict by state, pass lambda s: rewards[s].")
    arity = _arity(R) if callable(R) else 0
    if paid == "entering" and arity > 1:
        raise ModelError("only R(s) can be paid on entering a state.", field="paid")
    if not callable(R):
        return lambda s, a, t: 0 if R is None else R, arity
    if not 1 <= arity <= 3:
        raise ModelError("R must take (s), (s, a) or (s, a, s′).")
    return (lambda s, a, t: R(t)) if paid == "entering" else (lambda s, a, t: R(*(s, a, t)[:arity])), arity
