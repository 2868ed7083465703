"""From a name as it is written to what it stands for: a quantity of one run, and the labels in its brackets."""

import re
from typing import Any, NamedTuple

from exactmdp.claims.reading.scope import MAX_SWEEPS, Scope, policy_name, whole
from exactmdp.claims.statements import Policy, Quantity, Source
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.by_state.cells import find_pair
from exactmdp.model.brackets import unwrapped
from exactmdp.model.mdp import MDP

LETTERS = {
    **dict.fromkeys(("v", "u", "j", "value", "utility"), "V"),
    **dict.fromkeys(("pi", "π", "mu", "μ", "µ", "policy"), "pi"),
    "q": "Q",
    "a": "A",
    "g": "gain",
    "h": "bias",
    **{word: word for word in ("greedy", "gain", "bias", "stationary", "occupancy", "steps")},
}
_FAMILIES: dict[str, Any] = dict.fromkeys(("gain", "bias"), "average") | dict.fromkeys(
    ("stationary", "occupancy", "steps"), "chain"
)


class Name(NamedTuple):
    """A letter with its marks, and the text in its brackets. `step` is the policy that ``pi_k`` names."""

    letter: str
    source: Source
    arguments: str | None
    step: Policy | None = None


class Written(NamedTuple):
    """A name as it stands in the text, before any policy has been looked up."""

    letter: str
    star: bool
    indices: list[str]
    words: list[str]
    arguments: str | None
    end: int


def _marks(written: Written, scope: Scope) -> tuple[Policy | None, int | None]:
    """Return the policy and the index of a name."""
    indices, words = list(written.indices), written.words
    if written.star and [*map(policy_name, words)] == ["pi"]:
        words = []
    if len(words) + written.star > 1 or len(indices) > 1:
        raise ClaimError("a name takes one index, and either * or one policy.")
    if indices and indices[0][0] == "^":
        indices = [indices[0][1:]]
        if {indices[0], f"+{indices[0]}"} & scope.actions:
            raise ClaimError(f"^{indices[0]} may be a sweep or an action. Write _{indices[0]} or ^{{*={indices[0]}}}.")
    word = words[0] if words else None
    if word and not indices and (parts := re.fullmatch(r"(\w+?)(?:_\{?([0-9]+)\}?|([₀-₉]+))", word)):
        entire, first = scope.known(policy_name(word)), policy_name(parts[1])
        if entire and first in scope.policies:
            raise ClaimError(
                f"{quoted(word)} may be a policy, or a sweep of {first}. Write V^{{{word}}} or V_k^{first}."
            )
        if (
            not entire
            and word not in scope.actions
            and (first != "pi" or first in scope.policies or not scope.has_choice)
        ):
            word, indices = parts[1], [parts[2] or parts[3]]
    return scope.policy(unwrapped(word, "{")) if word else None, whole(
        indices[0], MAX_SWEEPS, "sweeps"
    ) if indices else None


def read_name(written: Written, scope: Scope) -> Name:
    """Find the run of a solver that a name is about."""
    letter, arguments = written.letter, written.arguments
    policy, index = _marks(written, scope)
    if letter in _FAMILIES:
        if index is not None or scope.horizon is not None:
            raise ClaimError(f"{letter} is about the long run, and takes no index or horizon.")
        if _FAMILIES[letter] == "chain" and not policy and scope.has_choice:
            raise ClaimError(f"{letter} is about the chain of a policy. Name it, as in {letter}^lazy(s).")
        return Name(letter, Source(_FAMILIES[letter], policy), arguments)
    if not (written.star or written.words or index is not None) and scope.policies and scope.has_choice:
        raise ClaimError(f"{letter} may be the optimal one or a policy's. Write {letter}* or name the policy.")
    if letter == "pi" and policy:
        raise ClaimError(f"{policy.name} is given, not computed. For its improvement, write greedy^{policy.name}(s).")
    if letter == "pi" and index is not None and not written.star:
        if not index and scope.known("pi_0"):
            raise ClaimError("pi_0 is given, not computed. Its improvement is pi_1(s).")
        if not (step := scope.known(f"pi_{index}")) or not (before := scope.known(f"pi_{index - 1}")):
            raise ClaimError(
                f"pi_{index} is a step of policy iteration, and no earlier policy is defined, as by 'policy pi_0: …'. "
                "In value iteration, pi*_k is the best action in sweep k, and greedy_k the best against V_k."
            )
        return Name(letter, Source(policy=before), arguments, step)
    if letter == "greedy":
        if scope.horizon is not None or (index is not None and scope.in_place) or (index is None and not policy):
            raise ClaimError("greedy needs a policy or a synchronous sweep, as in greedy^lazy(s) or greedy_2(s).")
        letter, index = "pi", None if index is None else index + 1
    if index is not None:
        source = scope.sweeps(policy, index)
    else:
        source = (
            Source(policy=policy)
            if scope.horizon is None
            else Source("sweep", policy, scope.horizon, initial=scope.final)
        )
    if source.family == "sweep" and not source.step and letter != "V":
        raise ClaimError("sweep 0 holds only the first values; Q-values and actions begin with sweep 1.")
    return Name(letter, source, arguments)


def quantities_of(name: Name, mdp: MDP) -> list[Quantity]:
    """Return the quantity that a name stands for; for an advantage, the Q and the V whose difference it is."""
    if name.letter == "pi":
        raise ClaimError("a policy gives an action, not a number. Write pi*(s) = action.")
    if name.arguments is None:
        if name.letter != "gain":
            raise ClaimError(f"{name.source.marked(name.letter)} needs a state in brackets.")
        return [Quantity("gain", name.source)]
    if name.letter not in ("Q", "A"):
        return [Quantity(name.letter, name.source, mdp.index(name.arguments))]
    state, action = find_pair(mdp, name.arguments)
    return [Quantity("Q", name.source, state, action), Quantity("V", name.source, state)][: 1 + (name.letter == "A")]
