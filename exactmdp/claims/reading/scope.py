"""What earlier lines have set for a claim: policies by name, values of symbols, and how sweeps are run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.claims.statements import Policy, Range, Settings, Source
from exactmdp.errors import ClaimError, LimitError, quoted, suggestion
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import UNIFORM, labelled_policy, read_policy

MAX_SWEEPS = 10_000
MAX_STEPS = 100  # of policy iteration
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉′", "0123456789'", "{} ")


def policy_name(text: str) -> str:
    """Return one spelling for ``π₁``, ``pi1`` and ``pi_{1}``."""
    return re.sub(r"^pi_?0*(\d+)$", r"pi_\1", text.translate(_DIGITS).replace("π", "pi"))


def whole(digits: str, limit: int, what: str) -> int:
    digits = digits.translate(_DIGITS)
    if len(digits) > 9 or int(digits) > limit:
        raise LimitError(f"{quoted(digits)} is past the limit of {limit:,} {what}.")
    return int(digits)


@dataclass(frozen=True)
class Scope:
    """What the lines so far have said: the policies, the values of symbols, and how sweeps are run."""

    mdp: MDP
    policies: dict[str, Policy] = field(default_factory=dict)
    settings: Settings = ()
    assumed: tuple[tuple[str, Range], ...] = ()
    in_place: bool = False
    order: tuple[Label, ...] | None = None
    initial: tuple[tuple[Label, Scalar], ...] = ()
    horizon: int | None = None
    final: tuple[tuple[Label, Scalar], ...] = ()
    follows: bool = True  # whether a claimed step of policy iteration decides how its ties are broken
    derived: dict[Any, Policy] = field(default_factory=dict)  # each is made once, so that it is solved once

    @property
    def symbols(self) -> set[str]:
        mdp, policies = self.mdp, (*self.policies.values(), *self.derived.values())
        return {*mdp.symbols, *mdp.given}.union(
            *(policy.symbols for policy in policies), Source(initial=self.initial + self.final).symbols
        )

    def check_symbol(self, name: str) -> None:
        if name not in (known := self.symbols):
            hint = suggestion(name, known) or (f" It has {', '.join(sorted(known))}." if known else "")
            raise ClaimError(f"the model has no symbol {quoted(name)}.{hint}")

    @cached_property
    def actions(self) -> set[str]:
        """The names of all the actions."""
        return {label_text(action) for actions in set(self.mdp.structure.actions) for action in actions}

    @cached_property
    def has_choice(self) -> bool:
        return self.mdp.table.has_choice

    def made(self, name: str, policy: Any) -> Policy:
        """Check a policy that is given as text, or in any form that `evaluate` takes."""
        if isinstance(policy, str):
            from exactmdp.formats.by_state.policies import parse_policy

            return Policy(name, parse_policy(self.mdp, policy))
        mixtures = read_policy(self.mdp, policy)
        rules = policy if isinstance(policy, Mapping) else labelled_policy(self.mdp, mixtures)
        return Policy(
            name,
            {s: {a: scalar(p) for a, p in r.items()} if isinstance(r, Mapping) else r for s, r in rules.items()},
        )

    def known(self, name: str) -> Policy | None:
        """Return a policy that is defined, or a step of policy iteration from one that is."""
        if name in self.policies:
            return self.policies[name]
        if not (step := re.fullmatch(r"pi_([0-9]+)", name)) or not (number := whole(step[1], MAX_STEPS, "steps")):
            return None
        before = self.known(f"pi_{number - 1}")
        return before and self.derived.setdefault(before, Policy(name, before=before))

    def policy(self, text: str) -> Policy | None:
        """Return the policy that a name, an action, ``uniform`` or some entries stand for; None in a chain."""
        name = policy_name(text)
        if found := self.known(name) or self.derived.get(text):
            return found
        if name == "pi" and (len(self.policies) == 1 or not self.has_choice):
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

    def sweeps(self, policy: Policy | None, step: int) -> Source:
        if self.horizon is not None:
            raise ClaimError(
                "under a horizon, an index may count steps taken or steps left. "
                "Write V*(s) with the horizon that is left, as in 'V*(s) = 2 for horizon 3'."
            )
        return Source("sweep", policy, step, self.in_place, self.order if self.in_place else None, self.initial)
