"""A model as solvers see it: numbered states, and whole numbers wherever the model has no symbol."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, repeat
from math import gcd, lcm
from typing import Any, NamedTuple, TypeAlias, cast, overload

from flint import fmpq, fmpz_mat

from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, scalar
from exactmdp.model.distributions import Adjustment
from exactmdp.model.inputs import OwnLabel

Rows = Sequence[tuple[int, Scalar, Scalar]]
"""The outcomes of one action: next state, probability and reward."""

Coefficient: TypeAlias = Any
"""An `int` or a `FieldElement`. Solvers ask a table whether it is `rational`, and do not test each number."""

Mixture = tuple[tuple[int, Scalar], ...]
"""What a policy does in one state: positions of actions, with their probabilities."""

Policy = Mapping[int, int]
"""The position of the chosen action, for each state of the set at hand."""

Ties = dict[int, Sequence[int]]
"""The positions of several actions for each state, such as all the best ones."""


@dataclass(eq=False)
class SharedMove:
    """Distinct next states, in proportion to positive whole `weights` that have no common factor.

    Many actions may make the same move, as all do that leave the same stock. It is then kept and compiled just once.
    """

    targets: tuple[OwnLabel, ...]  # labels, until the states are numbered
    weights: tuple[int, ...]
    adjustment: Adjustment = Adjustment()  # noqa: RUF009  # if they were floats that missed 1 by their noise
    _rows: dict[int, fmpz_mat] = field(default_factory=dict, repr=False)

    @cached_property
    def total(self) -> int:
        return sum(self.weights)

    @cached_property
    def probabilities(self) -> list[Fraction]:
        return [Fraction(weight, self.total) for weight in self.weights]

    def row(self, size: int) -> fmpz_mat:
        """Return the weight of each of `size` states, for FLINT to multiply."""
        if size not in self._rows:
            weights = [0] * size
            for target, weight in zip(self.targets, self.weights, strict=True):
                weights[target] = weight
            self._rows[size] = fmpz_mat([weights])
        return self._rows[size]

    def __reduce__(self) -> tuple[object, ...]:
        return SharedMove, (self.targets, self.weights, self.adjustment)

    @cached_property
    def floats(self) -> list[float]:
        """The probabilities, for guessing."""
        return [weight / self.total for weight in self.weights]


@dataclass(frozen=True, eq=False)
class ScaledWeights(Sequence[int]):
    """A move's weights times a factor. They are multiplied only as they are read, which a lookahead need not do."""

    move: SharedMove
    factor: int

    def __len__(self) -> int:
        return len(self.move.weights)

    @overload
    def __getitem__(self, position: int) -> int: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[int]: ...
    def __getitem__(self, position: int | slice) -> int | Sequence[int]:
        return tuple(self)[position] if isinstance(position, slice) else self.move.weights[position] * self.factor

    def __iter__(self) -> Iterator[int]:
        return iter(self.move.weights) if self.factor == 1 else map(self.factor.__mul__, self.move.weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScaledWeights | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


@dataclass(frozen=True)
class PaidMove(Sequence[tuple[int, Scalar, Scalar]]):
    """The `Rows` of an action that makes a shared move, and pays one reward wherever it ends."""

    move: SharedMove
    reward: Fraction

    def __len__(self) -> int:
        return len(self.move.targets)

    @overload
    def __getitem__(self, position: int) -> tuple[int, Scalar, Scalar]: ...
    @overload
    def __getitem__(self, position: slice) -> Rows: ...
    def __getitem__(self, position: int | slice) -> tuple[int, Scalar, Scalar] | Rows:
        if isinstance(position, slice):
            return list(self)[position]
        return self.move.targets[position], self.move.probabilities[position], self.reward

    def __iter__(self) -> Iterator[tuple[int, Scalar, Scalar]]:
        return zip(self.move.targets, self.move.probabilities, repeat(self.reward))


def surely(action: int) -> Mixture:
    """Return the rule that takes one action."""
    return ((action, Fraction(1)),)


class Choice(NamedTuple):
    """An action's expected reward and its distinct successors with nonzero probabilities, times the state's scale."""

    reward: Coefficient
    targets: tuple[int, ...]
    weights: Sequence[Coefficient]


@dataclass(frozen=True)
class CompiledTable:
    """State i has `choices[i]`, whose numbers are all multiplied by `scales[i]`; the terminal states follow.

    Costs are negated, so that a solver always maximises; `sense` times its result is the model's.
    """

    choices: Sequence[tuple[Choice, ...]]
    scales: Sequence[int]
    terminal: Sequence[Coefficient]
    sense: int
    rational: bool  # no symbols anywhere; then every number of a choice is an `int`

    @property
    def size(self) -> int:
        """The number of states, terminals included."""
        return len(self.choices) + len(self.terminal)

    @cached_property
    def has_choice(self) -> bool:
        """Whether any state has more than one action."""
        return any(len(choices) > 1 for choices in self.choices)

    def terminal_values(self) -> dict[int, Coefficient]:
        return dict(enumerate(self.terminal, len(self.choices)))

    def rows(self, state: int, action: int) -> Rows:
        """Return an action's outcomes, each with the expected reward."""
        choice, scale = self.choices[state][action], fmpq(self.scales[state])
        reward = scalar(choice.reward / scale)
        return [(t, scalar(w / scale), reward) for t, w in zip(choice.targets, choice.weights, strict=True)]

    def recompiled(
        self, old: Sequence[Sequence[Rows]], new: Sequence[Sequence[Rows]], terminal: Sequence[Scalar], sense: int
    ) -> "CompiledTable":
        """Return the table of some `new` rows. A state keeps its choices if its rows are the `old` ones."""
        choices, scales = list(self.choices), list(self.scales)
        for state, actions in enumerate(new):
            if actions != old[state]:
                choices[state], scales[state] = compile_state(actions, sense)
            elif sense != self.sense:
                choices[state] = tuple(
                    [Choice(-reward, targets, weights) for reward, targets, weights in choices[state]]
                )
        return _assembled(choices, scales, terminal, sense)

    def under(self, policy: Sequence[Mixture]) -> "CompiledTable":
        """Return the Markov reward process that a policy makes: one choice in each state."""
        choices: list[tuple[Choice, ...]] = []
        scales, rational = list(self.scales), self.rational
        for state, mixture in enumerate(policy):
            if len(mixture) == 1:
                choices.append((self.choices[state][mixture[0][0]],))
                continue
            fractions = [(action, share) for action, share in mixture if isinstance(share, Fraction)]
            if self.rational and len(fractions) == len(mixture):
                mixed, scales[state] = _mixed(self.choices[state], self.scales[state], fractions)
            else:
                rows = [(t, scalar(share * p), r) for action, share in mixture for t, p, r in self.rows(state, action)]
                mixed, scales[state] = compile_state([rows], 1)
            choices.append(mixed)
            rational = rational and _whole(mixed)
        return replace(self, choices=choices, scales=scales, rational=rational)

    def following(self, policy: Sequence[int]) -> "CompiledTable":
        """Return the Markov reward process of a deterministic policy."""
        return replace(self, choices=[(choices[a],) for choices, a in zip(self.choices, policy, strict=True)])


def _mixed(
    choices: Sequence[Choice], scale: int, mixture: Sequence[tuple[int, Fraction]]
) -> tuple[tuple[Choice, ...], int]:
    """Mix whole choices by rational shares without making a fraction, and return the one choice with its scale."""
    unit = lcm(*(share.denominator for _, share in mixture))
    parts = [(choices[action], int(share * unit)) for action, share in mixture]
    reward = sum(part * choice.reward for choice, part in parts)
    weights = dict.fromkeys(chain.from_iterable(choice.targets for choice, _ in parts), 0)
    for choice, part in parts:
        for target, weight in zip(choice.targets, choice.weights, strict=True):
            weights[target] += part * weight
    common = gcd(unit * scale, reward, *weights.values())
    reduced = {target: weight // common for target, weight in weights.items() if weight}
    return (Choice(reward // common, tuple(reduced), tuple(reduced.values())),), unit * scale // common


def _whole(choices: Iterable[Choice]) -> bool:
    return all(type(reward) is int and (not weights or type(weights[0]) is int) for reward, _, weights in choices)


def compile_state(actions: Sequence[Rows], sense: int) -> tuple[tuple[Choice, ...], int]:
    """Return a state's choices, and the scale that clears their denominators, or 1 if a probability has symbols."""
    if actions and all(type(rows) is PaidMove for rows in actions):
        return _shared_choices(cast(Sequence[PaidMove], actions), sense)
    try:
        return _whole_choices(actions, sense)
    except AttributeError:  # a function has no `as_integer_ratio`
        shares = [p for rows in actions for _, p, _ in rows]
    denominators = [p.denominator for p in shares if isinstance(p, Fraction)]
    scale = lcm(*denominators) if len(denominators) == len(shares) else None

    def weight(p: Scalar) -> int | FieldElement:
        return p.numerator * (scale // p.denominator) if scale and isinstance(p, Fraction) else field_element(p)

    return tuple(_choice([(t, weight(p), field_element(r)) for t, p, r in rows], sense) for rows in actions), scale or 1


def _shared_choices(actions: Sequence[PaidMove], sense: int) -> tuple[tuple[Choice, ...], int]:
    scale = lcm(*(lcm(rows.move.total, rows.reward.denominator) for rows in actions))
    choices = [
        Choice(sense * int(rows.reward * scale), rows.move.targets, ScaledWeights(rows.move, scale // rows.move.total))
        for rows in actions
    ]
    return tuple(choices), scale


def _whole_choices(
    actions: Sequence[Sequence[tuple[int, Coefficient, Coefficient]]], sense: int
) -> tuple[tuple[Choice, ...], int]:
    ratios = [[(t, p.as_integer_ratio(), r.as_integer_ratio()) for t, p, r in rows] for rows in actions]
    scale = lcm(*{p[1] for rows in ratios for _, p, _ in rows})
    unit = lcm(*{r[1] for rows in ratios for _, _, r in rows})
    choices = [
        _choice([(t, a * (scale // b), c * (unit // d)) for t, (a, b), (c, d) in rows], sense) for rows in ratios
    ]
    if unit == 1:
        return tuple(choices), scale
    common = gcd(unit, *[choice.reward for choice in choices])
    extra = unit // common
    return tuple(Choice(r // common, t, tuple([w * extra for w in ws])) for r, t, ws in choices), scale * extra


def _choice(rows: Iterable[tuple[int, Coefficient, Coefficient]], sense: int) -> Choice:
    weights: dict[int, Coefficient] = {}
    reward = 0
    for target, weight, paid in rows:
        weights[target] = weights[target] + weight if target in weights else weight
        if paid:
            reward += weight * paid
    if not all(weights.values()):
        weights = {target: weight for target, weight in weights.items() if weight}
    return Choice(sense * reward, tuple(weights), tuple(weights.values()))


def compile_table(states: Sequence[Sequence[Rows]], terminal: Sequence[Scalar], sense: int) -> CompiledTable:
    """Build the table of the outcomes of each state's actions."""
    compiled = [compile_state(actions, sense) for actions in states]
    return _assembled([choices for choices, _ in compiled], [scale for _, scale in compiled], terminal, sense)


def _assembled(
    choices: list[tuple[Choice, ...]], scales: list[int], terminal: Sequence[Scalar], sense: int
) -> CompiledTable:
    rational = all(isinstance(value, Fraction) for value in terminal) and _whole(chain.from_iterable(choices))
    return CompiledTable(choices, scales, [sense * field_element(v) for v in terminal], sense, rational)
