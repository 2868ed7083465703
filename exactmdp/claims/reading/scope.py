"""What earlier lines have set for a claim: policies by name, values of symbols, and the options of topics."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.claims.statements import Range
from exactmdp.errors import ClaimError, LimitError, quoted, suggestion
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import UNIFORM, labelled_policy, read_policy
from exactmdp.model.substitution import no_such_symbol
from exactmdp.small_print import DIGITS_IN_LINE
from exactmdp.topics.core.options import Holds, Option, read_option
from exactmdp.topics.core.oracle import Settings
from exactmdp.topics.core.runs import NamedPolicy, Run, StateNumbers
from exactmdp.topics.table import TOPICS, topics

MAX_SWEEPS = 10_000
MAX_STEPS = 100  # of policy iteration
_DIGITS = str.maketrans("′", "'", "{} ") | DIGITS_IN_LINE


def policy_name(text: str) -> str:
    """Return one spelling for ``π₁``, ``pi1`` and ``pi_{1}``."""
    return re.sub(r"^pi_?0*(\d+)$", r"pi_\1", text.translate(_DIGITS).replace("π", "pi"))


def whole(digits: str, limit: int, what: str) -> int:
    digits = digits.translate(_DIGITS)
    if len(digits) > 9 or int(digits) > limit:
        raise LimitError(f"{quoted(digits)} is past the limit of {limit:,} {what}.")
    return int(digits)


def option_named(word: str, mdp: MDP) -> Option | None:
    """Return the option that a key of a claims file sets. A policy is given in each claim instead."""
    options = (option for topic in topics() if topic.quantities and topic.is_about(mdp) for option in topic.options)
    return next((o for o in options if o.word == word and o.in_claims and o.holds is not Holds.POLICY), None)


@dataclass(frozen=True)
class Scope:
    """What the lines so far have said: the policies, the values of symbols, and the options of topics."""

    mdp: MDP
    policies: dict[str, NamedPolicy] = field(default_factory=dict)
    settings: Settings = ()
    assumed: tuple[tuple[str, Range], ...] = ()
    options: Mapping[str, Hashable] = field(default_factory=dict)  # by their words, such as "in-place"
    follows: bool = True  # whether a claimed step of policy iteration decides how its ties are broken
    in_file: bool = False  # whether the lines are those of a claims file
    derived: dict[Hashable, NamedPolicy] = field(default_factory=dict)  # kept, so that each is solved once

    def __post_init__(self) -> None:
        # Where actions take time and the process never ends, every total is infinite. Only the average can be meant.
        if self.mdp.extras.times and not self.mdp.exact_terminal and "criterion" not in self.options:
            object.__setattr__(self, "options", {**self.options, "criterion": "average"})

    @property
    def symbols(self) -> set[str]:
        numbers = (value for value in self.options.values() if isinstance(value, StateNumbers))
        others: tuple[NamedPolicy | StateNumbers, ...] = (*self.policies.values(), *self.derived.values(), *numbers)
        return {*self.mdp.symbols, *self.mdp.given}.union(*(other.symbols for other in others))

    @property
    def chosen_topic(self) -> str | None:
        """The topic that claims must be about, since the option of its name is set, as by ``horizon: 3``."""
        return next((word for word in self.options if word in TOPICS), None)

    @property
    def on_average(self) -> bool:
        """Whether a line has set the average criterion."""
        return self.options.get("criterion") == "average"

    def with_settings(self, settings: Mapping[str, Scalar]) -> "Scope":
        merged = {**dict(self.settings), **settings}
        return replace(self, settings=tuple((name, merged[name]) for name in sorted(merged)))

    def with_option(self, word: str, value: Hashable) -> "Scope":
        """Return the scope with an option set, or with None taken away."""
        options = {**self.options, word: value}
        return replace(self, options={word: value for word, value in options.items() if value is not None})

    def read_option(self, option: Option, text: str) -> Hashable:
        """Read an option's text, which may name a file, into the form that a `Run` holds."""
        value = read_option(self.mdp.as_written()[0], option, text, files=True)
        if option.holds is Holds.COUNT:
            return whole(str(value), MAX_SWEEPS, "steps")
        return StateNumbers(tuple(value.items())) if isinstance(value, Mapping) else value

    def check_symbol(self, name: str) -> None:
        if name not in (known := self.symbols):
            raise ClaimError(no_such_symbol(name, known))

    @cached_property
    def actions(self) -> set[str]:
        """The names of all the actions."""
        return {label_text(action) for actions in set(self.mdp.structure.actions) for action in actions}

    @cached_property
    def has_choice(self) -> bool:
        return self.mdp.table.has_choice

    def made(self, name: str, policy: object) -> NamedPolicy:
        """Check a policy that is given as text, or in any form that `evaluate` takes."""
        if isinstance(policy, str):
            from exactmdp.formats.by_state.sources import parse_policy

            return NamedPolicy(name, parse_policy(self.mdp, policy))
        mixtures = read_policy(self.mdp, policy)
        rules = policy if isinstance(policy, Mapping) else labelled_policy(self.mdp, mixtures)

        def exact(rule: object) -> Label | Mapping[Label, Scalar]:
            return {action: scalar(share) for action, share in rule.items()} if isinstance(rule, Mapping) else rule

        return NamedPolicy(name, {state: exact(rule) for state, rule in rules.items()})

    def known(self, name: str) -> NamedPolicy | None:
        """Return a policy that is defined, or a step of policy iteration from one that is."""
        if name in self.policies:
            return self.policies[name]
        if not (step := re.fullmatch(r"pi_([0-9]+)", name)) or not (number := whole(step[1], MAX_STEPS, "steps")):
            return None
        before = self.known(f"pi_{number - 1}")
        if before and self.on_average:
            options = {"relative_to": self.options.get("relative-to"), "test": self.options.get("tests")}
            improving = Run("gain-round").with_options(criterion="average", **options)
            return self.derived.setdefault((before, improving), NamedPolicy(name, before=before, improving=improving))
        return before and self.derived.setdefault(before, NamedPolicy(name, before=before))

    def policy(self, text: str) -> NamedPolicy | None:
        """Return the policy that a name, an action, ``uniform`` or some entries stand for; None in a chain."""
        name = policy_name(text)
        if found := self.known(name) or self.derived.get(text):
            return found
        is_implied = not self.has_choice or (not self.policies and hasattr(self.mdp.stands_for, "follows_a_policy"))
        if name == "pi" and (len(self.policies) == 1 or is_implied):
            return next(iter(self.policies.values()), None)
        actions = self.actions
        if text.lower() in (UNIFORM, "random") or text in actions or re.search(r"[=:]", text):
            return self.derived.setdefault(text, self.made(text if text.isalnum() else f"{{{text}}}", text))
        if re.fullmatch(r"pi_[0-9]+", name):
            raise ClaimError(f"{name} is a step of policy iteration, so define the first policy: 'policy pi_0: …'.")
        alike = [known for known in (*self.policies, *actions) if known.casefold() == name.casefold()]
        if len(set(alike)) == 1 and alike[0] != text:
            return self.policy(alike[0])
        hint = suggestion(name, [*self.policies, *actions]) or f" Define it with 'policy {name[:30]}: …'."
        raise ClaimError(f"there is no policy {quoted(text)}.{hint}")
