"""Telling a title or a remark, which is passed over, from words that may change what is claimed."""

import re

from exactmdp.claims.reading.notation import symbol_named
from exactmdp.claims.reading.scope import Scope
from exactmdp.model.states import find_state

_PART = (
    r"exercises?|ex|problems?|questions?|examples?|figures?|fig|tables?|chapters?|ch|sections?|sec|parts?|pages?|pp"
    r"|homework|hw|assignment|sheet|quiz|exam|midterm|test|lab|lecture|slides?|week|unit|tutorial|set|task|edition"
    r"|version|group|no"
)
_NAMING_NUMBERS = re.compile(
    rf"(?:\b(?i:{_PART})\.?|§|\bp\.) ?[0-9]+(?:[-.][0-9]+)*[a-z]?"  # Exercise 3.14
    r"|\b[0-9]+ ?[x*] ?[0-9]+\b"  # the 4×3 world
    r"|\b[A-Z]{2,} ?[0-9]{3,}[A-Z]?\b"  # a course
    r"|\b(?:19|20)[0-9]{2}(?:[-/][0-9]{1,4}){0,2}\b|\b[0-9]{1,2}[./][0-9]{1,2}[./](?:19|20)[0-9]{2}\b"  # a date
    r"|\b[0-9]+(?:st|nd|rd|th) ed"
)
_SETTING_WORDS = re.compile(
    r"(?:\bun|\bno |\bwithout )discount|(?:discount|gamma|γ).*\b(?:zero|half|one|thirds?|quarters?|tenths?|free)\b"
    r"|\b(?:reward|cost|prize|penalty|bonus|payoff)s?\W+[0-9]|(?<!infinite[- ])horizon"
    r"|\bin[- ]?place|synchronous|gauss|\b(?:steps?|stages?) (?:left|to go)"
    r"|\b(?:living|step|average) (?:reward|cost)|\b(?:noise|noiseless|minimi[sz]\w*|objective|assum\w+|tolerance)\b"
    r"|\b(?:initial|final|terminal|starting) val|\b(?:uniform|random|equiprobable)(?: \w+)? policy"
    r"|\b(?:zero|half|one|two|three|four|five|ten) (?:sweep|iteration|step|stage)|^(?:model|order|sweeps?)\b",
    re.IGNORECASE,
)


def may_be_setting(text: str, scope: Scope) -> bool:
    """Tell whether words may give a setting, a policy or a value, and so must not be taken for a title."""
    rest = _NAMING_NUMBERS.sub(" ", text)
    if _SETTING_WORDS.search(text) or any(sign.isnumeric() for sign in rest):
        return True
    words = re.findall(r"\w+", rest)
    # "cool fast" and "always slow" speak of a policy.
    has_action = not {word.lower() for word in words}.isdisjoint(action.lower() for action in scope.actions)
    return has_action and any(
        word.lower() in ("always", "everywhere", "policy") or find_state(scope.mdp, word) is not None for word in words
    )


def gives_value(remark: str, scope: Scope) -> bool:
    """Tell whether a remark beside a figure gives a value to a symbol or to the horizon, as ``γ = 0.9`` does."""
    names = re.findall(r"\b([^\W\d]\w*)(?: factor| rate)?(?: ?[=:] ?| of | is | )[-+]?\.?[0-9]", remark)
    return any(name.lower() in ("horizon", "discount", "γ") or symbol_named(name) in scope.symbols for name in names)
