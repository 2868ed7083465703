"""The parts of a model beyond its rows: the mean time of each action, and constraints."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactmdp.arithmetic.scalars import Scalar, own_symbols_of, symbols_of
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols
from exactmdp.errors import ModelError, quoted
from exactmdp.model.arguments import flag, reading_field
from exactmdp.model.inputs import ByPair, ModelOptions
from exactmdp.model.labels import Label
from exactmdp.model.operations.constraints import Limit, read_limits
from exactmdp.model.operations.pairs import Pair, Pairs
from exactmdp.model.rows import Structure, short, substituted

FORBIDDEN = "(forbidden)"
"""The one action of a state that must be avoided. It loses 1 at every step for ever, so its total is infinite."""

DISCOUNTED = "(discounted)"
"""A terminal state that stands for discounting: to end with probability 1 - γ is the same as to discount by γ."""


class Extras(NamedTuple):
    """``times[s][a]`` is the mean time to the next decision. If `continuous`, it is exponential, as rates make it."""

    times: Sequence[Sequence[Scalar]] | None = None
    continuous: bool = False
    constraints: tuple[Limit, ...] = ()

    def _numbers(self) -> Iterator[Scalar]:
        yield from (time for of_state in self.times or () for time in of_state)
        yield from (number for limit in self.constraints for number in (limit.bound, *limit.costs.values()))

    @property
    def symbols(self) -> frozenset[str]:
        return frozenset().union(*map(symbols_of, self._numbers()))

    @property
    def own_symbols(self) -> OwnSymbols:
        return NO_SYMBOLS.union(*map(own_symbols_of, self._numbers()))

    def with_values(self, structure: Structure, given: Mapping[str, Scalar]) -> "Extras":
        """Put in the values of symbols, and check the times."""
        times = self.times and [[substituted(time, given) for time in of_state] for of_state in self.times]
        for s, of_state in enumerate(times or ()):
            for action, time in zip(structure.actions[s], of_state, strict=True):
                if isinstance(time, Fraction) and time <= 0:
                    where = f"{quoted(action)} in {quoted(structure.states[s])}"
                    raise ModelError(f"the mean time of {where} is {short(time)}; it must be above 0.", field="times")
        return self._replace(times=times, constraints=limits_with_values(self.constraints, given))

    def as_arguments(self, structure: Structure) -> ModelOptions:
        """Return the arguments of `MDP` that give the same to another model, for the pairs that it shares."""

        def function(numbers: Mapping[Pair, Scalar], default: int) -> ByPair:
            pairs = Pairs(structure)
            labelled: dict[Label, Scalar] = {pairs.labels(pair): number for pair, number in numbers.items()}
            return lambda state, action: labelled.get((state, action), default)

        times = {(s, a): time for s, of_state in enumerate(self.times or ()) for a, time in enumerate(of_state)}
        return {
            "times": function(times, 1) if self.times else None,
            "continuous": self.continuous,
            "constraints": [(function(c.costs, 0), c.relation, c.bound, c.name) for c in self.constraints],
        }


NO_EXTRAS = Extras()


def limits_with_values(limits: Sequence[Limit], given: Mapping[str, Scalar]) -> tuple[Limit, ...]:
    return tuple(
        c._replace(
            costs={pair: substituted(x, given) for pair, x in c.costs.items()}, bound=substituted(c.bound, given)
        )
        for c in limits
    )


def read_extras(structure: Structure, times: object, continuous: object, constraints: object) -> Extras:
    """Read these arguments of `MDP`. An action that is given no time takes 1."""
    if times is None and not flag(continuous, "continuous") and constraints in (None, (), []):
        return NO_EXTRAS
    pairs, table = Pairs(structure), None
    if times is not None or continuous:
        with reading_field("times"):
            found = pairs.numbers(1 if times is None else times)
        table = [[found.get((s, a), Fraction(1)) for a in range(len(row))] for s, row in enumerate(structure.actions)]
    return Extras(table, flag(continuous, "continuous"), () if constraints is None else read_limits(pairs, constraints))


def why_undiscounted(structure: Structure, extras: Extras) -> str | None:
    """Say why a model can have no discount but 1, if that is so."""
    if extras.continuous:
        return "a model in continuous time has no discount per step. Give its rates a 'discount_rate'."
    if extras.times:
        return "a model whose actions take different times has no discount per step. Ask for the average."
    if (FORBIDDEN,) in structure.actions:
        return "a model with forbidden states takes its discount as it is built: in its file, or in from_stages()."
    return None
