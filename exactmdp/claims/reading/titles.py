"""Telling a title from a claim or a setting, at the top of a claims file.

A line that is a whole claim or setting is read as one, and refused if it is mistyped. Other words are a title. Where
they resemble a claim or a setting, a note below the verdicts says that they were taken as a title. A title is refused
if it states something that would change a verdict.
"""

import re
from collections.abc import Sequence
from fractions import Fraction

from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.claims.reading.clauses import is_symbol, option_line
from exactmdp.claims.reading.lines import KEY, KEYS, POLICY_KEY
from exactmdp.claims.reading.notation import is_prose, scan_name, terminal
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.tables import is_statement
from exactmdp.claims.statements import Claim, runs
from exactmdp.errors import ExactMDPError, suggestion
from exactmdp.formats.files.titles import IN_PLACE, discounts_in, numbers_after
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import find_state
from exactmdp.topics.core.options import Holds
from exactmdp.topics.core.runs import OPTIMUM
from exactmdp.topics.table import topic_named

# These names with a mark always claim something. Others, as in "Prob3" or "Advantage (draft)", stand in the titles of
# stored files, so this list must not grow.
_MARKED_NAME = re.compile(
    r"(?<![^\W\d])(?:[vujqagh]|value|utility|pi|π|mu|[μµ]|policy|greedy|gain|bias|stationary|occupancy|steps)"
    r"(?:[_^][\w{*∞]|[0-9₀-₉]|pi|π|star(?![a-z])| ?[([*])",
    re.IGNORECASE,
)
_STEPS = r"(?:sweep|iteration|step|stage|backup)s?"
_OTHER_THAN_THE_OPTIMUM = (
    rf"(?:\b[0-9]+|\b(?:one|two|three|four|five|ten|first|second|third))[- ]{_STEPS}\b|\b(?:sweep|iteration)s? [0-9]"
    r"|\b(?:finite|fixed|short)[- ]horizon"
    r"|horizon\W+(?:(?:of|is|equals|[hnt])\W+)?(?:[0-9]{1,3}|one|two|three|four|five|ten)\b"
    r"|\b(?:steps?|stages?) (?:left|to go)|\b(?:uniform|random|equiprobable)(?: \w+)? policy"
)


def _ends_in_claim(text: str, scope: Scope) -> bool:
    """Tell whether words end as ``cool 3.5`` or ``The gain equals 9`` do: in a claim that would pass unjudged."""
    valued = re.search(r"(?<![^\s,])([^\s\d:,][^\s:,]*):?(?: equals)?(?:,? [-+]?[0-9.,/]*[0-9]\.?)+$", text[-200:])
    if valued is None:
        return False
    in_brackets = re.findall(r"[([](.+)[])]$", valued[1])
    labels = (valued[1], *in_brackets) if in_brackets and scan_name(text) else (valued[1],)
    is_quantity = valued[1].lower() in ("gain", "bias") or re.match(r"(?i)(?:breakpoint|threshold)s? [-+.0-9]", text)
    return bool(is_quantity) or any(find_state(scope.mdp, label) is not None for label in labels)


def _is_words(text: str, scope: Scope) -> bool:
    """Tell whether a line has none of the signs and shapes that only a claim or a setting has, even a misspelt one."""
    key = re.match(r"(\w+) ?:", text)
    return not (
        (key and (suggestion(key[1], KEYS) or not re.search(r":.*[a-z]{3}", text)))
        or _ends_in_claim(text, scope)
        or terminal("RELATION").search(text)
        or re.search(r"optimal (?:at|in) | is |[^\W\d][*(]|\t[-+]?\.?\d", text)
    )


def is_title(text: str, scope: Scope) -> bool:
    """Tell whether a line can only be a title."""
    try:
        return _is_words(text, scope) and not is_statement(text, scope)
    except ExactMDPError:  # a bracket after a name is never closed
        return False


def may_be_title(text: str, scope: Scope) -> bool:
    """Tell whether a line that resembles a claim or a setting is a title, if it cannot be read as either."""
    if key := KEY.fullmatch(text):  # "Discount factor: see the book"
        return bool(re.match(r"(?i:discount)[^:]*[^ :] ?: ?[^\W\d]{3}", text)) and _is_words(text, scope)
    if setting := option_line(text, scope):
        meant = [*map(label_text, scope.mdp.states), "average", "discounted"]
        if setting[1] not in meant and suggestion(setting[1], meant):  # "start: coool"
            return False
    is_of_symbol = (key := re.match(r"(\w+) ?:", text)) and is_symbol(key[1], scope)
    return _is_words(text, scope) and not (
        is_of_symbol
        or _MARKED_NAME.search(text)
        or POLICY_KEY.match(text)
        or terminal("BREAKPOINT").match(text)
        or is_prose(text)
    )


def has_words_for_number(text: str, scope: Scope) -> bool:
    """Tell whether a line is such as "Soft: answers". The solver would be the first to refuse it as a setting."""
    if not (setting := option_line(text, scope)) or setting[0].holds is not Holds.NUMBER or setting[0].widen:
        return False
    words = re.findall(r"[a-z]{3,}", setting[1].lower())
    return any(word != "none" and word == shown_name(word) and not is_symbol(word, scope) for word in words)


def _gives_other_value(title: str, claims: Sequence[Claim], scope: Scope) -> bool:
    """Tell whether a title gives a symbol a value that the model has not, and that no line sets."""
    mdp = scope.mdp
    values = {DISCOUNT: mdp.exact_discount, **mdp.given}
    for symbol in {DISCOUNT, *mdp.symbols, *mdp.given}:
        stated = discounts_in(title) if symbol == DISCOUNT else numbers_after(re.escape(symbol), title)
        if symbol == DISCOUNT and "discount" not in title.lower():  # "Team Gamma 2" gives none
            stated = {value for value in stated if not isinstance(value, Fraction) or value <= 1}
        is_left_open = any(symbol not in dict(claim.settings) and symbol != claim.condition.symbol for claim in claims)
        if is_left_open and stated - {values.get(symbol)}:
            return True
    return False


def _gives_other_reward(title: str, claims: Sequence[Claim], mdp: MDP) -> bool:
    rewards = numbers_after("rewards?|prize|bonus|payoff", title)
    costs = numbers_after("costs?|penalty", title)
    if not rewards and not costs:
        return False
    known = {reward for *_, reward in mdp.exact_transitions()} | {*mdp.exact_terminal.values(), *mdp.given.values()}
    known |= {value for claim in claims for _, value in claim.settings}
    return bool(rewards - known or costs - known - {-value for value in known})


def _is_policy(title: str, scope: Scope) -> bool:
    """Tell whether a title is nothing but a policy, as "cool slow" and "Always slow" are."""
    words, actions = re.findall(r"\w+", title.lower()), {action.lower() for action in scope.actions}
    others = [word for word in words if word not in actions]
    return 0 < len(others) < len(words) and all(
        word in ("always", "everywhere", "policy", "the", "under") or find_state(scope.mdp, word) is not None
        for word in others
    )


def _is_other_example(name: str, scope: Scope) -> bool:
    from exactmdp.formats.models.loading import example_names, load

    return name in example_names() and isinstance(other := load(name), MDP) and other.states != scope.mdp.states


def mentions_setting(title: str) -> bool:
    """Tell whether a title has a word that a setting might have, so that its reader is told that it sets nothing."""
    return bool(re.search(r"(?i)(?<!infinite[- ])\bhorizon|gamma [0-9]", title))


def may_change_verdict(title: str, claims: Sequence[Claim], scope: Scope) -> bool:
    """Tell whether a title says something that the claims below it do not, and that would bear on them."""
    if _gives_other_value(title, claims, scope) or _gives_other_reward(title, claims, scope.mdp):
        return True
    if (model := re.fullmatch(r"(?i)model (\S+)", title)) and _is_other_example(model[1], scope):
        return True
    used = {run for claim in claims for run in runs(claim.statement)}
    words = {option.word for run in used for option in topic_named(run.topic).options} - {"policy"}
    if ":" in title and title.partition(":")[0].strip().lower() in words:  # an option whose value cannot be read
        return True
    if used == {OPTIMUM}:
        return bool(re.search(_OTHER_THAN_THE_OPTIMUM, title, re.IGNORECASE)) or _is_policy(title, scope)
    swept = [run for run in used if run.topic == "sweeps"]
    is_synchronous = bool(swept) and not any(run.option("in_place") or run.option("order") for run in swept)
    return is_synchronous and bool(re.search(f"{IN_PLACE}|asynchronous", title, re.IGNORECASE))
