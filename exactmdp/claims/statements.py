"""What a claim says, once it has been read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.claims.reading.figures import Figure
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP

Settings: TypeAlias = tuple[tuple[str, Scalar], ...]
"""Values of symbols. A symbol that is its own value is free."""


@dataclass(frozen=True, eq=False)
class Policy:
    """A named policy: its `rules`, or else the step of policy iteration that comes after `before`.

    Any tied action is a right step, so `preferred` collects the actions that claims have chosen for this one.
    """

    name: str
    rules: Mapping[Label, Any] | None = None
    before: "Policy | None" = None
    preferred: dict[Label, Label] = field(default_factory=dict)

    @cached_property
    def symbols(self) -> set[str]:
        if self.before:
            return self.before.symbols
        mixed = (rule for rule in (self.rules or {}).values() if isinstance(rule, Mapping))
        return {name for rule in mixed for share in rule.values() for name in symbols_of(share)}


class Source(NamedTuple):
    """One run of a solver. Without a policy it is the optimal one; a finite horizon is a number of sweeps."""

    family: Literal["limit", "sweep", "average", "chain"] = "limit"
    policy: Policy | None = None
    step: int = 0
    in_place: bool = False
    order: tuple[Label, ...] | None = None
    initial: tuple[tuple[Label, Scalar], ...] = ()

    @property
    def is_optimum(self) -> bool:
        return self.family == "limit" and self.policy is None

    @property
    def symbols(self) -> set[str]:
        """The symbols that come from the policy and the first values, not from the model."""
        starting = {name for _, value in self.initial for name in symbols_of(value)}
        return starting | self.policy.symbols if self.policy else starting

    def marked(self, letter: str) -> str:
        """Write a letter with this run's marks, as in ``V*``, ``V_2`` or ``Q^lazy``."""
        step = f"_{self.step}" if self.family == "sweep" else ""
        return letter + step + (f"^{self.policy.name}" if self.policy else "*" * self.is_optimum)


class Quantity(NamedTuple):
    """One number that a run finds. `state` and `action` are positions; a gain may have no state."""

    letter: str  # V, Q, gain, bias, stationary, occupancy or steps
    source: Source
    state: int | None = None
    action: int | None = None

    def name(self, mdp: MDP) -> str:
        if self.state is None:
            return self.source.marked(self.letter)
        state = label_text(mdp.states[self.state])
        if self.action is not None:
            return f"{self.source.marked(self.letter)}({state}, {action_name(mdp, self.state, self.action)})"
        return self.source.marked(self.letter) + (state if state[:1] + state[-1:] == "()" else f"({state})")


def action_name(mdp: MDP, state: int, action: int) -> str:
    return label_text(mdp.structure.actions[state][action])


class Side(NamedTuple):
    """One side of a relation. In the figure's value, each name in `quantities` stands for its quantity."""

    figure: Figure
    quantities: tuple[tuple[str, Quantity], ...] = ()

    @classmethod
    def of(cls, quantity: Quantity) -> "Side":
        return cls(Figure("", None), (("", quantity),))

    @property
    def sole(self) -> Quantity | None:
        """The quantity, if the side is nothing else."""
        return self.quantities[0][1] if self.figure.value is None else None

    @property
    def symbols(self) -> set[str]:
        return set(symbols_of(self.figure.value)).difference(name for name, _ in self.quantities)


class Link(NamedTuple):
    """`relation` is one of = ≠ < ≤ > ≥. Some quantity is on the left."""

    left: Side
    relation: str
    right: Side


RELATIONS = {"=": (0,), "≠": (-1, 1), "<": (-1,), "≤": (-1, 0), ">": (1,), "≥": (0, 1)}
"""The signs of left - right for which a relation holds."""

MIRRORED = {"=": "=", "≠": "≠", "<": ">", "≤": "≥", ">": "<", "≥": "≤"}


class Comparison(NamedTuple):
    links: tuple[Link, ...]

    @property
    def quantities(self) -> Iterator[Quantity]:
        return (quantity for left, _, right in self.links for side in (left, right) for _, quantity in side.quantities)

    @property
    def symbols(self) -> set[str]:
        """The symbols that the writer used."""
        return {name for left, _, right in self.links for name in left.symbols | right.symbols}

    @property
    def is_equation(self) -> bool:
        """Whether quantities are said to equal written values."""
        return all(relation == "=" and not right.quantities for _, relation, right in self.links)


class Choice(NamedTuple):
    """`each` of some actions is best in a state; or they are `all` that are; or `none` of them is."""

    source: Source
    state: int
    actions: tuple[int, ...]
    mode: Literal["each", "all", "none"] = "each"
    of_policy: bool = False  # written as pi*(s) = a, so that such claims together describe one policy

    def holds(self, best: tuple[int, ...]) -> bool:
        claimed = set(self.actions)
        if self.mode == "none":
            return claimed.isdisjoint(best)
        return claimed == set(best) if self.mode == "all" else claimed <= set(best)


class Optimality(NamedTuple):
    """A whole policy attains V* in every state; or with `denied`, it does not."""

    policy: Policy
    denied: bool = False
    each: bool = False  # its mixtures stand for ties, so each of their actions must be optimal too


class Breakpoints(NamedTuple):
    """Each figure is a breakpoint of the claim's symbol; if `complete`, there are no others."""

    figures: tuple[Figure, ...]
    complete: bool


Statement: TypeAlias = Comparison | Choice | Optimality | Breakpoints


def sources(statement: Statement) -> list[Source]:
    if isinstance(statement, Comparison):
        return [quantity.source for quantity in statement.quantities]
    if isinstance(statement, Choice):
        return [statement.source]
    return [Source(), Source(policy=statement.policy)] if isinstance(statement, Optimality) else [Source()]


class Bound(NamedTuple):
    """The symbol stands in this relation to a number."""

    relation: str
    end: Figure


Range: TypeAlias = tuple[tuple[Bound, ...], ...]
"""The points that meet all the bounds of any one of these."""


class Condition(NamedTuple):
    """Where a statement is said to hold: throughout the `domain`; or, within it, on just the range `claimed`."""

    symbol: str | None = None
    domain: tuple[Range, ...] = ()
    claimed: Range | None = None
    only: bool = False  # "only if": it fails outside `claimed`, and nothing is said of the inside
    everywhere: frozenset[str] = frozenset()  # the symbols of "for all"
    pinned: frozenset[str] = frozenset()  # the symbols to which the claim itself gives values
    assumed: tuple[tuple[str, Range], ...] = ()  # ranges that count only where their symbol varies


class Claim(NamedTuple):
    text: str
    statement: Statement
    settings: Settings = ()
    condition: Condition = Condition()
    place: str | None = None
    in_table: bool = False
    without_stop: "Claim | None" = None  # what it says if its last point, as in "= 14.", is a full stop

    @property
    def entry(self) -> tuple[Quantity, Figure] | None:
        """The quantity and its figure, if the claim is such an entry of a table."""
        statement = self.statement
        if not isinstance(statement, Comparison) or not statement.is_equation or self.condition.symbol:
            return None
        left, _, right = statement.links[-1]
        return (left.sole, right.figure) if left.sole else None
