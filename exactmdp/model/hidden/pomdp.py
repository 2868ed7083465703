"""The immutable partially observable MDP: an MDP, and what is observed in place of its state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, Number, NumberLike, Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, OwnSymbols, canonical_name
from exactmdp.display import Displayable
from exactmdp.errors import LabelError, ModelError, quoted
from exactmdp.model.arguments import is_function_of
from exactmdp.model.frozen import Frozen
from exactmdp.model.hidden.observations import (
    ObservationRow,
    PythonObservations,
    common_actions,
    from_function,
    observation_names,
    read_observations,
)
from exactmdp.model.inputs import ByLabel, OwnLabel, SymbolValues
from exactmdp.model.labels import Label, Labels, match_action
from exactmdp.model.mdp import MDP, HiddenStatesError, check_model, symbol_changes
from exactmdp.model.rows import short
from exactmdp.model.substitution import no_such_symbol

ObservationsLike: TypeAlias = ByLabel[object] | Iterable[object] | Callable[[OwnLabel, OwnLabel], object]


@dataclass(frozen=True)
class _Seen:
    """An observation as a state of the sensor, where it must differ from a state of the same name."""

    observation: Label


class Dynamics(NamedTuple):
    """What one action does, by numbered state. Costs are negated, as in a `CompiledTable`."""

    rewards: list[FieldElement]
    moves: list[list[tuple[int, FieldElement]]]  # the next states, with their probabilities
    likelihoods: list[list[FieldElement]]  # by observation, and then by the state that was entered


class POMDP(Displayable):
    """An MDP whose state is hidden. After each action, an observation depends on it and on the state entered.

    `observations` is ``{action: {state: {observation: probability}}}``; or ``{state: {observation: probability}}``
    if the action does not matter; or rows ``(action, state, observation, probability)``; or a function of the action
    and the state. ``*`` stands for the actions or states that are not named. `rescale` and `rounding` are as in `MDP`.

    >>> coin = MDP({"fair": {"toss": "fair"}, "bent": {"toss": "bent"}})
    >>> model = POMDP(coin, {"fair": {"heads": "1/2", "tails": "1/2"}, "bent": {"heads": "p", "tails": "1 - p"}})
    >>> model.observations, model.subs(p=0.9).observed("toss", "bent")
    (('heads', 'tails'), {'heads': Fraction(9, 10), 'tails': Fraction(1, 10)})
    """

    mdp: MDP
    """The underlying MDP, in which the state is seen."""

    sensor: MDP
    """The observations, as a model of one step from the state entered to what is seen there. So their probabilities
    are checked, and their symbols get values, as those of any model do."""

    name: str | None
    description: str | None
    states: tuple[Label, ...]
    actions: tuple[Label, ...]
    observations: tuple[Label, ...]
    exact_discount: Scalar

    def __init__(
        self, mdp: MDP, observations: ObservationsLike, *, rescale: bool = False, rounding: NumberLike | None = 0
    ) -> None:
        check_model(mdp)
        given: object = observations
        if is_function_of(given, 2, "a function of the action and the state entered"):
            given = from_function(given, mdp)
        elif isinstance(given, Iterable) and not hasattr(given, "items") and not isinstance(given, str):
            given = list(given)
        rows, _ = read_observations(PythonObservations(given, ()), mdp)
        self._build(mdp, rows, observation_names(rows), rescale, rounding)

    @classmethod
    def of_rows(
        cls,
        mdp: MDP,
        rows: Sequence[ObservationRow[object]],
        names: Sequence[Label],
        rescale: bool = False,
        rounding: NumberLike | None = 0,
    ) -> Self:
        """Build the model from rows that a reader has written out. An error has the `row` at fault."""
        model = object.__new__(cls)
        model._build(mdp, rows, names, rescale, rounding)
        return model

    def _build(
        self,
        mdp: MDP,
        rows: Sequence[ObservationRow[object]],
        names: Sequence[Label],
        rescale: bool,
        rounding: NumberLike | None,
    ) -> None:
        if mdp.extras.times or mdp.extras.constraints:
            raise ModelError("a model with observations cannot also have times or constraints.")
        steps = [(state, action, _Seen(observation), p, 0) for action, state, observation, p in rows]
        try:
            sensor = MDP(steps, [*map(_Seen, names)], rescale=rescale, rounding=rounding)
        except ModelError as error:
            raise _of_observations(error) from None
        self._hold(mdp, _with_values(sensor, {}, mdp.given), common_actions(mdp), tuple(names))

    def _hold(self, mdp: MDP, sensor: MDP, actions: tuple[Label, ...], observations: tuple[Label, ...]) -> Self:
        vars(self).update(mdp=mdp, sensor=sensor, states=mdp.states, actions=actions, observations=observations)
        vars(self).update(name=mdp.name, description=mdp.description, exact_discount=mdp.exact_discount)
        return self

    def _of(self, mdp: MDP, sensor: MDP) -> "POMDP":
        return object.__new__(POMDP)._hold(mdp, sensor, self.actions, self.observations)

    def subs(self, values: SymbolValues = None, value: NumberLike | None = None, /, **named: NumberLike) -> "POMDP":
        """Return the model with values given to symbols, as `MDP.subs` does."""
        changes = {canonical_name(name): scalar(x) for name, x in symbol_changes(values, value, named).items()}
        known = _symbols_known(self.mdp) | _symbols_known(self.sensor)
        known.update(name for changed, x in changes.items() for name in symbols_of(x) if name != changed)
        for name in sorted(changes.keys() - known):
            raise LabelError(no_such_symbol(name, known))
        if not changes:
            return self
        mdp = _with_values(self.mdp, changes, self.given)
        try:
            return self._of(mdp, _with_values(self.sensor, changes, self.given))
        except ModelError as error:
            raise _of_observations(error) from None

    def with_default_name(self, name: str) -> "POMDP":
        """Return this model under a name, unless it has one."""
        return self._of(self.mdp.with_default_name(name), self.sensor)

    def as_written(self) -> tuple["POMDP", dict[str, Scalar]]:
        """Return the model with its symbols free again, and the values that they were given."""
        (mdp, given), (sensor, of_sensor) = self.mdp.as_written(), self.sensor.as_written()
        return self._of(mdp, sensor), of_sensor | given

    def stand_in(self) -> MDP:
        """Return the model that claims are read against. Its probabilities have the symbols of the observations."""
        free, given = self.as_written()
        shares = [*free.exact_start.values()]
        groups: dict[object, list[Scalar]] = {}
        for action, state, _, probability in free.observation_rows():
            groups.setdefault((action, state), []).append(probability)
        mdp = free.mdp
        for distribution in dict.fromkeys(map(tuple, [shares, *groups.values()])):
            mdp = with_probabilities(mdp, distribution)
        return _with_values(mdp, given, {}).standing_for(free)

    def under(self, stand_in: MDP, given: Mapping[str, Scalar]) -> "POMDP":
        """Return this model, whose symbols are free, with the values that they have in its stand-in."""
        return self._of(*(_with_values(part, stand_in.given, {}) for part in (self.mdp, self.sensor)))

    def with_mdp(self, mdp: MDP) -> "POMDP":
        """Return the model with the same observations of a changed MDP, which has the same states and actions."""
        if (check_model(mdp).states, common_actions(mdp)) != (self.states, self.actions):
            raise ModelError("the observations are those of other states or actions.")
        return self._of(mdp, self.sensor)

    @property
    def discount(self) -> Number:
        return self.mdp.discount

    @property
    def exact_start(self) -> Mapping[Label, Scalar]:
        acting = self.mdp.nonterminal
        return self.mdp.exact_start or dict.fromkeys(acting, Fraction(1, len(acting)))

    @property
    def start(self) -> Mapping[Label, Number]:
        """The first belief. Unless the MDP has a start, the states that have actions are equally likely."""
        start = self.exact_start
        return Frozen({state: self.mdp.public(start.get(state, 0)) for state in self.states})

    @property
    def given(self) -> Mapping[str, Scalar]:
        """The value of every symbol that has one."""
        return {**self.sensor.given, **self.mdp.given}

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of the free symbols."""
        return tuple(sorted(self.sensor.structure.symbols.union(self.mdp.symbols)))

    @property
    def own_symbols(self) -> OwnSymbols:
        return self.mdp.own_symbols | self.sensor.own_symbols

    def action_index(self, action: Label) -> int:
        return match_action(self.actions, action)

    def observation_index(self, observation: Label) -> int:
        return Labels(self.observations, "observation").find(observation)

    def observed(self, action: Label, state: Label) -> Mapping[Label, Number]:
        """Return the probability of each observation, when an action has led to a state."""
        by_observation, s = self.dynamics[self.action_index(action)].likelihoods, self.mdp.index(state)
        return Frozen({o: self.sensor.public(row[s]) for o, row in zip(self.observations, by_observation, strict=True)})

    def possible(self, action: int) -> list[int]:
        """Return the observations that an action can bring while the process goes on."""
        acting = len(self.mdp.nonterminal)
        return [o for o, shares in enumerate(self.dynamics[action].likelihoods) if any(shares[:acting])]

    def observation_rows(self) -> list[ObservationRow[Scalar]]:
        rows = self.sensor.exact_transitions()
        return [ObservationRow(a, s, seen.observation, p) for s, a, seen, p, _ in rows if isinstance(seen, _Seen)]

    @cached_property
    def dynamics(self) -> list[Dynamics]:
        """What each action does. A terminal state stays where it is, and is paid what keeps its value."""
        mdp, table = self.mdp, self.mdp.table
        found = {
            action: Dynamics([], [], [[fmpq()] * len(self.states) for _ in self.observations])
            for action in self.actions
        }
        for actions, choices, scale in zip(mdp.structure.actions, table.choices, table.scales, strict=True):
            for action, (reward, targets, weights) in zip(actions, choices, strict=True):
                found[action].rewards.append(reward / fmpq(scale))
                found[action].moves.append([(t, w / fmpq(scale)) for t, w in zip(targets, weights, strict=True)])
        for state, value in table.terminal_values().items():
            for each in found.values():
                each.rewards.append((1 - field_element(mdp.exact_discount)) * value)
                each.moves.append([(state, fmpq(1))])
        positions = {observation: o for o, observation in enumerate(self.observations)}
        for action, entered, observation, p in self.observation_rows():
            found[action].likelihoods[positions[observation]][mdp.index(entered)] = field_element(p)
        return list(found.values())

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Refuse by name whatever takes this for an MDP."""
            if not name.startswith("_") and (hasattr(MDP, name) or name in MDP.__annotations__):
                raise HiddenStatesError
            raise AttributeError(f"a POMDP has no attribute {name!r}")

    def _identity(self) -> tuple[object, ...]:
        return self.mdp, {row for row in self.observation_rows() if row.probability}

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, POMDP) and self._identity() == other._identity())

    def __hash__(self) -> int:
        return hash(self.mdp)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs() returns a changed one")

    def __repr__(self) -> str:
        title = f" {self.name!r}" if self.name else ""
        sizes = f"{len(self.states)} states, {len(self.observations)} observations"
        return f"<POMDP{title}: {sizes}, discount {short(self.exact_discount)}>"


def with_probabilities(mdp: MDP, shares: Sequence[Scalar]) -> MDP:
    """Return a model that acts as `mdp` does, and is valid only where the `shares` are probabilities too.

    For that, an action splits one of its outcomes by the shares.
    """
    if all(isinstance(share, Fraction) for share in shares):
        return mdp
    free, _ = mdp.as_written()
    rows = list(free.exact_transitions())
    sure = (k for k, row in enumerate(rows) if isinstance(row[3], Fraction) and row[3])
    split = next(sure, next(k for k, row in enumerate(rows) if row[3]))
    state, action, target, p, reward = rows[split]
    # Half of the outcome stays whole, so that the next call finds a plain number to split.
    parts = [(state, action, target, scalar(p * share / 2), reward) for share in (Fraction(1), *shares)]
    rows[split : split + 1] = parts
    return free.replace(transitions=rows).with_values_of(mdp)


def check_hidden(model: object) -> POMDP:
    """Return what a user passed as a POMDP, if it is one."""
    if isinstance(model, MDP):
        raise ModelError("this model has no observations, so its state is seen. Add them under 'observations'.")
    if not isinstance(model, POMDP):
        raise ModelError(f"expected a POMDP, as POMDP() and load() return, but found {quoted(model)}.")
    return model


def fully_observed(model: MDP | POMDP) -> MDP:
    """Return a model, unless its states are hidden."""
    if isinstance(model, POMDP):
        raise HiddenStatesError
    return model


def _of_observations(error: ModelError) -> ModelError:
    return ModelError(f"in the observations, {error.message}", row=error.row, field="observations")


def _symbols_known(part: MDP) -> set[str]:
    numbers = [*part.given.values(), *(part.exact_start or {}).values()]
    return {DISCOUNT, *part.symbols, *part.given}.union(*map(symbols_of, numbers))


def _with_values(part: MDP, changes: Mapping[str, Scalar], given: Mapping[str, Scalar]) -> MDP:
    """Give one part of a POMDP the `changes` that concern it, and the values that are `given` in the other part."""
    values = {name: value for name, value in given.items() if name not in part.given} | dict(changes)
    known = _symbols_known(part)
    while more := {inner for name in known & values.keys() for inner in symbols_of(values[name])} - known:
        known |= more
    return part.subs({name: value for name, value in values.items() if name in known})
