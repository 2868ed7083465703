"""What a claim says, once it has been read."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.reading.radicals import Radicals
from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.arithmetic.values import Value, difference_sign
from exactmdp.claims.reading.figures import Figure
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.topics.core.oracle import Settings
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import BEST_GAIN, OPTIMUM, NamedPolicy, Run, values_run
from exactmdp.topics.table import topic_named

_WHOLE = ""  # the name of an entry that is the whole of its side


class Side(NamedTuple):
    """One side of a relation. In the figure's value, each name in `entries` stands for that entry.

    The roots that are written beside an entry are symbols there too.
    """

    figure: Figure
    entries: tuple[tuple[str, Entry], ...] = ()
    radicals: Radicals | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Side":
        return cls(Figure("", fmpq()), ((_WHOLE, entry),))

    @property
    def sole(self) -> Entry | None:
        """The entry, if the side is nothing else."""
        return self.entries[0][1] if self.entries and self.entries[0][0] == _WHOLE else None

    @property
    def symbols(self) -> set[str]:
        roots = self.radicals.roots if self.radicals else {}
        return set(symbols_of(self.figure.value)).difference(dict(self.entries), roots)


def refuse_margin(side: Side) -> None:
    """Refuse ± on a side that is held against a formula, and not against one number."""
    if side.figure.margin is not None:
        raise ClaimError("± cannot be claimed of a value that varies. Write two inequalities.")


class RelatedSides(NamedTuple):
    """`relation` is one of = ≠ < ≤ > ≥. Some entry is on the left."""

    left: Side
    relation: str
    right: Side


RELATIONS = {"=": (0,), "≠": (-1, 1), "<": (-1,), "≤": (-1, 0), ">": (1,), "≥": (0, 1)}
"""The signs of left - right for which a relation holds."""

MIRRORED = {"=": "=", "≠": "≠", "<": ">", "≤": "≥", ">": "<", "≥": "≤"}


class Comparison(NamedTuple):
    links: tuple[RelatedSides, ...]

    @property
    def entries(self) -> Iterator[Entry]:
        return (entry for left, _, right in self.links for side in (left, right) for _, entry in side.entries)

    @property
    def is_equation(self) -> bool:
        """Whether figures of results are said to equal written values."""
        return all(relation == "=" and not right.entries for _, relation, right in self.links)


class ActionClaim(NamedTuple):
    """`each` of some actions is among those of an entry such as pi*(s); or they are `all` of them; or `none` is."""

    entry: Entry
    actions: tuple[Label, ...]
    mode: Literal["each", "all", "none"] = "each"
    of_policy: bool = False  # written as pi*(s) = a, so that such claims together describe one policy

    @property
    def state(self) -> Label:
        return self.entry.labels[0]

    def holds(self, best: tuple[Label, ...]) -> bool:
        claimed = set(self.actions)
        if self.mode == "none":
            return claimed.isdisjoint(best)
        return claimed == set(best) if self.mode == "all" else claimed <= set(best)

    def rankings(self, every: Collection[Label]) -> list[list[tuple[Label, bool, Label]]]:
        """Say it as comparisons among `every` action, each strict or not. It holds if one of each list does."""
        if self.mode == "none":
            return [[(other, True, action) for other in every] for action in self.actions]
        pairs = ((action, other) for action in self.actions for other in every)
        return [[(action, self.mode == "all" and other not in self.actions, other)] for action, other in pairs]


class Optimality(NamedTuple):
    """A whole policy attains V* in every state; or with `denied`, it does not."""

    policy: NamedPolicy
    denied: bool = False
    each: bool = False  # its mixtures stand for ties, so each of their actions must be optimal too
    on_average: bool = False  # then it is to have the best gain in every state


class Breakpoints(NamedTuple):
    """Each figure is a breakpoint of the claim's symbol; if `complete`, there are no others."""

    figures: tuple[Figure, ...]
    complete: bool
    on_average: bool = False


Statement: TypeAlias = Comparison | ActionClaim | Optimality | Breakpoints


def runs(statement: Statement) -> list[Run]:
    """Return the runs that a statement is about."""
    if isinstance(statement, Comparison):
        return [entry.run for entry in statement.entries]
    if isinstance(statement, ActionClaim):
        return [statement.entry.run]
    best = BEST_GAIN if statement.on_average else OPTIMUM
    if isinstance(statement, Breakpoints):
        return [best]
    return [best, best.with_options(policy=statement.policy) if statement.on_average else values_run(statement.policy)]


def links_of(statement: Statement) -> tuple[RelatedSides, ...]:
    return statement.links if isinstance(statement, Comparison) else ()


def written_symbols(statement: Statement) -> set[str]:
    """Return the symbols that the writer used."""
    return {name for left, _, right in links_of(statement) for name in left.symbols | right.symbols}


def options_used(runs: Iterable[Run]) -> set[str]:
    """Return the words of the options that some runs have."""
    return {
        option.word
        for run in set(runs)
        for option in topic_named(run.topic).options
        if run.option(option.name) is not None
    }


class Bound(NamedTuple):
    """The symbol stands in this relation to a number."""

    relation: str
    end: Figure


Range: TypeAlias = tuple[tuple[Bound, ...], ...]
"""The points that meet all the bounds of any one of these."""


def in_ranges(value: Value, *ranges: Range) -> bool:
    """Tell whether a number lies in each of some ranges."""
    return all(
        any(all(difference_sign(value, end.value) in RELATIONS[relation] for relation, end in piece) for piece in each)
        for each in ranges
    )


def finite_bounds(*ranges: Range) -> list[Bound]:
    every = (bound for each in ranges for piece in each for bound in piece)
    return [bound for bound in every if not isinstance(bound.end.value, Infinity)]


Region: TypeAlias = tuple[tuple[Relation, ...], ...]
"""The values of symbols that meet all the relations of any one of these."""


class Joint(NamedTuple):
    """A domain and a claimed part of it, where those are not ranges of one symbol."""

    domain: tuple[Region, ...]
    claimed: Region | None


MARK = 5000
"""The index that stands for a letter. That of ``V_{n+1}`` is one more."""


class Exponential(NamedTuple):
    """base^(slope·n + offset)"""

    base: Scalar
    slope: int
    offset: int


class EveryStep(NamedTuple):
    """What a claim with a `letter` for its index says of it, and what the symbols of its formulas stand for."""

    letter: str
    powers: Mapping[str, Exponential]
    radicals: Radicals
    domain: tuple[Range, ...]
    claimed: Range | None
    only: bool


class Condition(NamedTuple):
    """Where a statement is said to hold: throughout the `domain`; or, within it, on just the range `claimed`."""

    symbol: str | None = None
    domain: tuple[Range, ...] = ()
    claimed: Range | None = None
    only: bool = False  # "only if": it fails outside `claimed`, and nothing is said of the inside
    everywhere: frozenset[str] = frozenset()  # the symbols of "for all"
    pinned: frozenset[str] = frozenset()  # the symbols to which the claim itself gives values
    assumed: tuple[tuple[str, Range], ...] = ()  # ranges that count only where their symbol varies
    joint: Joint | None = None  # its symbols are then among those of `everywhere`

    @property
    def varied(self) -> frozenset[str]:
        """The symbols that its clauses set free."""
        return self.everywhere | {self.symbol} if self.symbol else self.everywhere

    @property
    def ranges(self) -> list[tuple[str, Range]]:
        """The domain and what is assumed, each range with its symbol."""
        return [*((self.symbol or "", each) for each in self.domain), *self.assumed]

    def assumed_of(self, symbol: str) -> list[Range]:
        return [each for name, each in self.assumed if name == symbol]


class Claim(NamedTuple):
    text: str
    statement: Statement
    settings: Settings = ()
    condition: Condition = Condition()
    place: str | None = None
    in_table: bool = False
    without_stop: "Claim | None" = None  # what it says if its last point, as in "= 14.", is a full stop
    steps: EveryStep | None = None
    in_file: bool = False  # where `assume:` may be meant for the claims around it

    @property
    def entry(self) -> tuple[Entry, Figure] | None:
        """The entry and its written figure, if the claim is no more than that."""
        statement = self.statement
        if not isinstance(statement, Comparison) or not statement.is_equation or self.condition.symbol or self.steps:
            return None
        left, _, right = statement.links[-1]
        return (left.sole, right.figure) if left.sole else None
