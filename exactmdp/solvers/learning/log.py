"""A log of episodes, with the settings that came with it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from exactmdp.arithmetic.functions import GAMMA
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.errors import SolverError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.model.rows import check_discount, substituted
from exactmdp.solvers.learning.names import Names, Symbols, model_of, symbols_in, table_of, with_names_in
from exactmdp.solvers.results.mappings import Result


class EpisodeStep(NamedTuple):
    """One step of an episode. In a log that names no actions, the action is that of a Markov chain, ``go``."""

    state: Label
    action: Label
    next: Label
    reward: Scalar
    next_action: Label = None  # given only where an unfinished episode stops, for Sarsa


class Occurrences:
    """What occurs in some episodes. Logs that differ only in their settings share one.

    Steps and rewards are told apart by identity first, since equal ones are usually one object and hashing is slow.
    """

    def __init__(self, episodes: tuple[tuple[EpisodeStep, ...], ...]) -> None:
        self.episodes = episodes
        self.steps = {id(step): step for episode in episodes for step in episode}
        self.rewards = {id(step[3]): step[3] for step in self.steps.values()}
        self.entered = dict.fromkeys([step[2] for step in self.steps.values()])
        self.taken: dict[Label, dict[Label, None]] = {}
        pairs = [step[:2] for step in self.steps.values()]
        pairs += [(step.next, step.next_action) for step in self.steps.values() if step[4] is not None]
        for state, action in dict.fromkeys(pairs):
            self.taken.setdefault(state, {})[action] = None

    @cached_property
    def counts(self) -> Counter[EpisodeStep]:
        counts: Counter[EpisodeStep] = Counter()
        for identity, times in Counter(map(id, chain.from_iterable(self.episodes))).items():
            counts[self.steps[identity]] += times
        return counts


@dataclass(frozen=True)
class Episodes(Result):
    """Episodes, each a tuple of steps. One is finished if its last step enters a `terminal` state."""

    episodes: tuple[tuple[EpisodeStep, ...], ...] = field(repr=False)
    terminal: tuple[Label, ...]
    states: tuple[Label, ...] = field(compare=False)  # those that are not terminal
    actions: tuple[Label, ...] = field(compare=False)  # none, if the steps name none
    model: MDP | None = field(default=None, repr=False, compare=False)
    name: str | None = field(default=None, compare=False)

    guessed: frozenset[Label] = field(default=frozenset(), repr=False, compare=False)
    """The states that are taken to be terminal only because nothing leaves them."""

    unclear_end: str | None = field(default=None, repr=False, compare=False)
    """The place of the first step before which an episode may or may not have ended."""

    read_as: str = field(default="", repr=False, compare=False)  # the order of the fields, as in "s, a, s′, r"
    discount: Scalar = field(default=GAMMA, repr=False, compare=False)
    given: Mapping[str, Scalar] = field(default_factory=dict, repr=False, compare=False)

    unchecked: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """The symbols with a given value that the options of a run have yet to use."""

    settings: Mapping[str, object] = field(default_factory=dict, repr=False, compare=False)
    """Keywords of `learn` that hold unless a call gives others."""

    inputs: tuple[str, ...] = field(default=(), repr=False, compare=False)  # the files that it was read from
    followed: PolicyLike = field(default=None, repr=False, compare=False)  # if we drew the episodes ourselves

    tallies: list[Occurrences] = field(default_factory=list, repr=False, compare=False)  # the last one made, if any

    follows_a_policy = True  # so in a claim V^π needs no policy to be named

    def __len__(self) -> int:
        return len(self.episodes)

    def __iter__(self) -> Iterator[tuple[EpisodeStep, ...]]:
        return iter(self.episodes)

    def __getitem__(self, number: int) -> tuple[EpisodeStep, ...]:
        return self.episodes[number]

    def with_default_name(self, name: str) -> "Episodes":
        return replace(self, name=self.name or name)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "tallies": []}  # identities mean nothing in another process

    @property
    def tally(self) -> Occurrences:
        if not self.tallies or self.tallies[0].episodes is not self.episodes:
            self.tallies[:] = [tally := Occurrences(self.episodes)]
            return tally
        return self.tallies[0]

    @property
    def counts(self) -> Counter[EpisodeStep]:
        """How often each step was made."""
        return self.tally.counts

    @cached_property
    def ends(self) -> dict[Label, Scalar]:
        """The value of each terminal state, which is 0 unless the model gives another."""
        return dict.fromkeys(self.terminal, scalar(0)) | (self.model.exact_terminal if self.model else {})

    def is_finished(self, episode: tuple[EpisodeStep, ...]) -> bool:
        return episode[-1].next in self.ends

    def number(self, number: object) -> Scalar:
        """Read a number, and put in the values that its symbols have."""
        return substituted(read_number(number), self.given)

    def subs(self, values: Mapping[str, NumberLike] | None = None, /, **named: NumberLike) -> "Episodes":  # type: ignore[override]
        """Return the log with values for symbols: in its rewards, in its model, or in the options of later runs."""
        changes = {canonical_name(name): scalar(value) for name, value in {**(values or {}), **named}.items()}
        given = {**self.given, **changes}
        discount = check_discount(changes.get(DISCOUNT, substituted(self.discount, given)))
        if not symbols_of(discount):
            given[DISCOUNT] = discount
        return replace(self, discount=discount, given=given, unchecked=self.unchecked | changes.keys() - {DISCOUNT})

    def with_settings(self, settings: Mapping[str, object]) -> "Episodes":
        """Return the log with more settings. None leaves a setting as it is."""
        given = {name: value for name, value in settings.items() if value is not None}
        return replace(self, settings={**self.settings, **given})

    def names(self) -> Names:
        """Return the states and their actions: the model's, or else those of the log and its settings."""
        if self.model:
            return Names({state: self.model.actions(state) for state in self.model.nonterminal}, self.terminal, "model")
        names = Names(dict.fromkeys(self.states, self.actions or (CHAIN_ACTION,)), self.terminal, "log")
        return with_names_in(self.settings, names, self.tally.taken)

    def symbols(self) -> Symbols:
        """Return the symbols in the rewards and the settings, whether or not they have values."""
        found = symbols_in(self.settings)
        numbers = chain(self.tally.rewards.values(), self.ends.values())
        return found._replace(every=found.every.union(*map(symbols_of, numbers)))

    def stand_in(self) -> MDP:
        """Return the model that claims about this log are read against."""
        names, symbols = self.names(), self.symbols()
        self.check_given(symbols)
        given = {name: x for name, x in self.given.items() if name in symbols.every - {DISCOUNT}}
        return model_of(names, symbols, self.discount, self.model).subs(given).standing_for(self)

    def under(self, stand_in: MDP, given: Mapping[str, Scalar]) -> "Episodes":
        kept = {name: value for name, value in self.given.items() if name not in {DISCOUNT, *stand_in.symbols}}
        return replace(self, discount=stand_in.exact_discount, given={**kept, **given}, unchecked=frozenset())

    def check_given(self, symbols: Symbols) -> None:
        """Refuse a value for a symbol that occurs nowhere."""
        in_model = {*self.model.symbols, *self.model.given} if self.model else set()
        for name in sorted(self.unchecked - symbols.every - in_model):
            raise SolverError(f"there is no symbol {quoted(name)} in the episodes or the options.")

    def table(self, setting: str, names: Names) -> dict[tuple[Label, ...], object]:
        """Return the entries of the setting ``initial`` or ``features``."""
        return table_of(self.settings, setting, names, self.model)


def check_log(log: Episodes) -> Episodes:
    """Return what a user passed as a log, if it is one."""
    if not isinstance(log, Episodes):
        raise SolverError(f"expected a log, as episodes() returns, but found {quoted(log)}.")
    return log
