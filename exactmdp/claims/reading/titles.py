"""Telling a title or a remark, which is passed over, from words that may change a verdict."""

import re
from collections.abc import Sequence

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.claims.reading.clauses import option_line, with_written_option
from exactmdp.claims.reading.lines import KEY, KEYS, beside
from exactmdp.claims.reading.notation import scan_name, terminal
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.tables import is_statement
from exactmdp.claims.statements import Claim, runs
from exactmdp.errors import ExactMDPError, suggestion
from exactmdp.formats.files.titles import IN_PLACE, discounts_in, numbers_after
from exactmdp.model.mdp import MDP
from exactmdp.model.states import find_state
from exactmdp.topics.core.runs import OPTIMUM
from exactmdp.topics.table import topic_named

_NUMBERED_WORD = re.compile(r"[A-Z][a-z]+[0-9]+(?:\([a-z]\))?(?: [A-Za-z]+)*")
_STEPS = r"(?:sweep|iteration|step|stage|backup)s?"
_OTHER_THAN_THE_OPTIMUM = (
    rf"(?:\b[0-9]+|\b(?:one|two|three|four|five|ten|first|second|third))[- ]{_STEPS}\b|\b(?:sweep|iteration)s? [0-9]"
    r"|(?<!infinite[- ])horizon|\b(?:steps?|stages?) (?:left|to go)|\b(?:uniform|random|equiprobable)(?: \w+)? policy"
)


def _gives_other_value(title: str, claims: Sequence[Claim], scope: Scope) -> bool:
    """Tell whether a title gives a symbol or a reward a value that the model has not, and that no line sets."""
    mdp = scope.mdp
    values = {DISCOUNT: mdp.exact_discount, **mdp.given}
    for symbol in {DISCOUNT, *mdp.symbols, *mdp.given}:
        stated = discounts_in(title) if symbol == DISCOUNT else numbers_after(re.escape(symbol), title)
        is_left_open = any(symbol not in dict(claim.settings) and symbol != claim.condition.symbol for claim in claims)
        if is_left_open and stated - {values.get(symbol)}:
            return True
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


def is_title(text: str, scope: Scope, folder: str) -> bool:
    """Tell whether a line at the top of a file is neither a claim nor a setting, not even a misspelt one."""
    key = re.match(r"(\w+) ?:", text)
    is_key = key and (suggestion(key[1], KEYS) or not re.search(r":.*[a-z]{3}", text))
    if (setting := option_line(text, scope)) and not KEY.fullmatch(text):
        try:
            with_written_option(scope, setting[0], beside(folder, setting[1]))
        except ExactMDPError:
            return not is_key and "=" not in text  # such as "Start: the racing car"
        return False
    # "Prob3" is more likely a problem than a probability, while "Value2" heads a table.
    is_label = _NUMBERED_WORD.fullmatch(text) and (name := scan_name(text)) and not name.quantity.starred
    return not (
        is_key
        or _ends_in_claim(text, scope)
        or (is_statement(text, scope) and not is_label)
        or terminal("RELATION").search(text)
        or re.search(r"optimal (?:at|in) | is |[^\W\d][*(]|\t[-+]?\.?\d", text)
    )


def may_change_verdict(title: str, claims: Sequence[Claim], scope: Scope) -> bool:
    """Tell whether a title says something that the claims below it do not, and that would bear on them."""
    if _gives_other_value(title, claims, scope):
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


def _ends_in_claim(text: str, scope: Scope) -> bool:
    """Tell whether words end as ``cool 3.5`` or ``The gain equals 9`` do: in a claim that would pass unjudged."""
    valued = re.search(r"(?<![^\s,])([^\s\d:,][^\s:,]*):?(?: equals)?(?:,? [-+]?[0-9.,/]*[0-9]\.?)+$", text[-200:])
    return valued is not None and (
        valued[1].lower() in ("gain", "bias") or find_state(scope.mdp, valued[1]) is not None
    )
