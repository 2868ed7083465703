"""A run: one call of a topic's solver, held as a key under which its result can be kept."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.model.labels import Label


@dataclass(frozen=True, eq=False)
class NamedPolicy:
    """A policy with a name: its `rules`, or else the step of policy iteration that comes after `before`.

    Any tied action is a right step, so `preferred` collects the actions that claims have chosen for this one.
    """

    name: str
    rules: Mapping[Label, Label | Mapping[Label, Scalar]] | None = None
    before: "NamedPolicy | None" = None
    preferred: dict[Label, Label] = field(default_factory=dict)
    improving: "Run | None" = None  # under the average criterion, the round that makes the step, without its policy

    @property
    def round_before(self) -> "Run":
        """The run whose greedy actions make this step."""
        return self.improving.with_options(policy=self.before) if self.improving else values_run(self.before)

    @cached_property
    def symbols(self) -> set[str]:
        if self.before:
            return self.before.symbols
        mixed = (rule for rule in (self.rules or {}).values() if isinstance(rule, Mapping))
        return {name for rule in mixed for share in rule.values() for name in symbols_of(share)}


@dataclass(frozen=True)
class StateNumbers:
    """Numbers for some states, such as the first values of the sweeps. The solver gets them as a dict."""

    pairs: tuple[tuple[Label, Scalar], ...]

    @cached_property
    def symbols(self) -> set[str]:
        return {name for _, number in self.pairs for name in symbols_of(number)}


class Run(NamedTuple):
    """The name of a topic, and the options of its solver, sorted by name.

    >>> Run("sweeps").with_options(sweeps=2, policy=None)
    Run(topic='sweeps', options=(('sweeps', 2),))
    """

    topic: str
    options: tuple[tuple[str, Hashable], ...] = ()

    def option(self, name: str) -> Hashable:
        """Return an option, or None if it is not given."""
        for given, value in self.options:
            if given == name:
                return value
        return None

    def with_options(self, **changes: Hashable) -> "Run":
        """Return the run with other options. None takes an option away."""
        options = dict(self.options) | changes
        return Run(self.topic, tuple((name, options[name]) for name in sorted(options) if options[name] is not None))

    @property
    def policy(self) -> NamedPolicy | None:
        policy = self.option("policy")
        return policy if isinstance(policy, NamedPolicy) else None

    @property
    def symbols(self) -> set[str]:
        """The symbols that come from the options, and not from the model."""
        return {
            name for _, value in self.options if isinstance(value, NamedPolicy | StateNumbers) for name in value.symbols
        }


OPTIMUM = Run("solution")
BEST_GAIN = Run("average", (("criterion", "average"),))


def values_run(policy: NamedPolicy | None) -> Run:
    """Return the run that finds the values of a policy, or with None the optimal ones."""
    return Run("evaluation", (("policy", policy),)) if policy else OPTIMUM
