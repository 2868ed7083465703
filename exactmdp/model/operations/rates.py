"""A model in continuous time, given by its rates.

With rates q(s′|s, a) that add up to q, the next jump comes after a mean time of 1/q, and leads to s′ with probability
q(s′|s, a)/q. Those are the model's rows and times. Discounting at the rate α is one more way to jump: to the end.

Reference: Howard, Dynamic Programming and Markov Processes, chapter 8.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Unpack

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, NumberLike, Scalar, field_element, scalar
from exactmdp.errors import ModelError, quoted
from exactmdp.model.arguments import reading_field
from exactmdp.model.conventions import Convention
from exactmdp.model.inputs import ModelOptions, TransitionsLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import python_rows
from exactmdp.model.operations.extras import DISCOUNTED
from exactmdp.model.operations.pairs import Pairs
from exactmdp.model.rows import given_terminals, read_structure, short

_CONVENTION = Convention("a row is a jump, and pays its own reward and what is earned in the mean time before it", True)


def is_chain_of_rates(rates: object) -> bool:
    """Tell whether rates have no actions: ``{state: {next: rate}}``, or rows ``(state, next, rate)``."""
    if not isinstance(rates, Mapping):
        return isinstance(rates, list | tuple) and all(isinstance(r, list | tuple) and len(r) == 3 for r in rates)
    entries = [entry for of_state in rates.values() if isinstance(of_state, Mapping) for entry in of_state.values()]
    return any(not isinstance(entry, Mapping | list | tuple) for entry in entries)


def refuse_unclear_rewards(rates: object) -> None:
    """Refuse a reward for a whole action, which could be meant per unit of time or per jump."""
    states = rates if isinstance(rates, Mapping) else {}
    for state, entry in states.items():
        for part in (entry, *entry.values()) if isinstance(entry, Mapping) else ():
            if isinstance(part, Mapping) and any(str(key).lower() == "reward" and key not in states for key in part):
                raise ModelError(
                    f"the reward in {quoted(state)} may be per unit of time, or per jump. Put the first kind under "
                    "'reward_rates', and the second beside its rate, as in {next: [rate, reward]}.",
                    field="rates",
                )


def from_rates(
    rates: TransitionsLike,
    reward_rates: object = None,
    *,
    discount_rate: NumberLike | None = None,
    **arguments: Unpack[ModelOptions],
) -> MDP:
    """Build a model in continuous time. `rates` are written as transitions are, with a rate for each probability.

    A reward beside a rate is paid at that jump. `reward_rates` are earned per unit of time, by state or by state and
    action. With a `discount_rate` α, a reward at time t is worth e^(-αt). Other `arguments` are those of `MDP`.

    >>> machine = from_rates({"up": {"down": 5}, "down": {"up": 4}}, {"up": 6, "down": -3})
    >>> machine.times
    {('up', 'go'): Fraction(1, 5), ('down', 'go'): Fraction(1, 4)}
    """
    ends = given_terminals(arguments.get("terminal"), 0)
    refuse_unclear_rewards(rates)
    if (is_chain := is_chain_of_rates(rates)) or isinstance(rates, Mapping):
        rates = python_rows(list(rates) if isinstance(rates, tuple) else rates, ends, is_chain, rates=True)
    if "times" in arguments:
        raise ModelError("the rates fix the mean times, so 'times' has no meaning here.", field="times")
    structure = read_structure(rates, ends)
    pairs = Pairs(structure)
    with reading_field("reward_rates"):
        earned = {} if reward_rates is None else pairs.numbers(reward_rates)
    with reading_field("discount_rate"):
        alpha = scalar(0 if discount_rate is None else discount_rate)
        if isinstance(alpha, Fraction) and alpha < 0:
            raise ModelError(f"it is {short(alpha)}, and must not be negative.")
    rows: list[tuple[Label, Label, Label, FieldElement, FieldElement]] = []
    times: dict[Label, dict[Label, FieldElement]] = {}
    for s, a in pairs:
        state, action = pairs.labels((s, a))
        try:
            jumps = [(structure.states[t], q, r) for t, q, r in _jumps(s, structure.rows[s][a])]
        except ModelError as error:
            message = f"the rates of {quoted(action)} in {quoted(state)} {error.message}"
            raise ModelError(message, row=structure.first_rows[s][a]) from None
        jumps += [(DISCOUNTED, field_element(alpha), fmpq())] if alpha else []
        jumps = jumps or [(state, fmpq(1), fmpq())]  # where nothing ever happens, look again now and then
        time = times.setdefault(state, {})[action] = 1 / sum((q for _, q, _ in jumps), fmpq())
        rows += [(state, action, t, q * time, r + field_element(earned.get((s, a), 0)) * time) for t, q, r in jumps]
    arguments.setdefault("convention", _CONVENTION)
    arguments.update({"times": times, "continuous": True, "terminal": {**ends, DISCOUNTED: 0} if alpha else ends})
    return MDP(rows, **arguments)


def _jumps(state: int, rows: Sequence[tuple[int, Scalar, Scalar]]) -> Iterator[tuple[int, FieldElement, FieldElement]]:
    """Yield the rows that can happen. The diagonal of a generator matrix, which makes the sum 0, is left out."""
    is_generator = not sum((field_element(rate) for _, rate, _ in rows), fmpq())
    for target, rate, reward in rows:
        if is_generator and target == state and not reward:
            continue
        if isinstance(rate, Fraction) and rate < 0:
            raise ModelError(f"include {short(rate)}. Only a state's own may be negative, to make the sum 0.")
        if rate:
            yield target, field_element(rate), field_element(reward)
    if is_generator and any(rate for _, rate, _ in rows) and all(t != state or r for t, _, r in rows):
        raise ModelError("add up to 0, so one of them is negative.")
