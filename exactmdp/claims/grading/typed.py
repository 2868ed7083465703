"""Answers as students type them: ``about 12.8``, ``64/5 (12.8)``, ``2/(1-g)``, ``[0,1)``, ``always``.

Each function takes off words, or rewrites a form, so that the grammar of claims can read what is left. None of them
looks at the right answer.
"""

import re
from collections.abc import Callable, Collection

from flint import fmpq

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.claims.reading.figures import read_figure, within
from exactmdp.errors import ClaimError, ExactMDPError, quoted

_LONGEST = 400  # characters; a longer answer is left as it is
_NUMBER = r"[-+]?(?:[0-9]+ ?/ ?[0-9]+|[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?%?(?:\.\.\.|…)?)"
_ABOUT = r"(?:about|around|roughly|approximately|approx\.?|circa|ca\.?)"
_OPENING = re.compile(
    r"^(?:(?:so|thus|hence|therefore),? |i (?:think|got|get|found)(?: that)? |it(?:'s|’s| is) |(?:=>|⇒|→|->) ?"
    r"|(?:(?:the|my) )?(?:final )?(?:answer|ans|result|solution)(?: is:? | ?[:=] ?)|the (?=value is ))+",
    re.IGNORECASE,
)
_PRECISION = (
    r"(?:(?:rounded |correct )?to )?(?:[0-9]+|one|two|three|four) ?"
    r"(?:d\.? ?p\.?|s\.? ?f\.?|decimals?(?: places?)?|places|sig(?:nificant|\.)? ?(?:fig(?:ure)?s?\.?|digits))"
)
_REMARK = re.compile(
    rf"(?:,? ?\((?:{_PRECISION}|rounded|exact(?:ly)?|{_ABOUT})\)|,? (?:{_PRECISION}|rounded|exactly|{_ABOUT}))$", re.I
)
_UNIT = re.compile(r"(?<=[0-9]) ?(points?|pts|units?|dollars?|euros?|steps?|[$€£])$|^([$€£]) ?(?=-?[0-9.]+$)", re.I)
_TWICE = re.compile(
    rf"(?P<first>{_NUMBER})(?P<joint> ?[([] ?| or |,? i\.?e\.?,? |,? (?:which|that) is |[,;] )"
    rf"(?P<sign>[=≈~] ?|{_ABOUT} )?(?P<second>{_NUMBER})(?P<end> ?[])])?",
    re.IGNORECASE,
)
_UNCLEAR = re.compile(
    r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # a decimal, or thousands
    r"|\([0-9.,]+%?\)"  # a negative number, as in accounts
    r"|.*[0-9] ?(?:[([{][0-9. /]+[])}]|\+-[0-9.]+)"  # a product, a period or a remark; a margin or a difference
    r"|.*/ ?(?:[0-9.]+ ?|[γg])[(γg].*"  # the end of the divisor is not clear
    r"|.*[0-9)] or [-+(]?[0-9].*"
)
_ACTION_WORDS = re.compile(
    r"^(?:(?:the )?(?:(?:best|optimal|greedy) )?(?:action|move|choice)(?: is(?: to)? | ?[:=] ?| )|a\*? ?= ?"
    r"|(?:(?:we|you|it|one) (?:should )?)?(?:always )?(?:choose|take|pick|go|move|play|do|use) |always |to )+",
    re.IGNORECASE,
)
_ALWAYS = re.compile(r"always(?: true| optimal)?|everywhere|(?:for )?(?:all|any|every)(?: values?(?: of)?)?(?: (\w+))?")
_NEVER = re.compile(r"never(?: true| optimal)?|nowhere|none|∅|\{ ?\}|(?:for )?no(?: values?(?: of)?)?(?: (\w+))?")
_INTERVAL = r"[([][^][(),;]+[,;][^][()]+[])]"
_COMPARISONS = {
    "at least|greater than or equal to": "≥",
    "at most|less than or equal to": "≤",
    "greater than|larger than|more than|above": ">",
    "less than|smaller than|below": "<",
}


class TwoMeaningsError(ClaimError):
    """An answer could mean two things, so a person should look at it."""


def has_two_meanings(answer: str) -> bool:
    """Tell whether a figure that could not be read was refused for having two meanings, and not for having none."""
    return len(answer) <= _LONGEST and bool(_UNCLEAR.fullmatch(answer))


def _agree(first: str, second: str) -> bool:
    """Tell whether two figures are one number, of which either may be a rounding."""
    try:
        figures = read_figure(first), read_figure(second)
    except ExactMDPError:
        return False
    one, other = (figure.value for figure in figures)
    slack = max((figure.unit or fmpq()) / (1 if figure.cut else 2) for figure in figures)
    return isinstance(one, fmpq) and within(one, other, slack)


def _as_chain(answer: str) -> str:
    """Write a number that is given in two forms, such as ``64/5 (12.8)``, as an equation."""
    pair = _TWICE.fullmatch(answer)
    if not pair or bool(pair["end"]) != (pair["joint"].strip() in ("(", "[")):
        return answer
    first, second, sign = pair["first"], pair["second"], (pair["sign"] or "").strip()
    if sign:
        return f"{first} {'=' if sign == '=' else '≈'} {second}"
    if _agree(first, second):
        return f"{first} = {second}"
    if pair["end"] and second.startswith("-") and pair["joint"] == "(":  # as in 0.5(-4), which can only be a product
        return answer
    raise TwoMeaningsError(f"{quoted(answer)} has two numbers that differ, and it is not clear what is meant.")


def bare_value(answer: str, symbols: Collection[str], without_question: Callable[[str], str]) -> str:
    """Return a figure or a formula without the words round it.

    >>> [bare_value(text, (), str) for text in ("I got about 12.8", "64/5 (12.8)", "12.80 (2 d.p.)")]
    ['≈ 12.8', '64/5 = 12.8', '12.80']
    """
    if len(answer) > _LONGEST:
        return without_question(answer)
    answer = re.sub(r"^\\[([] ?(.*?) ?\\[])]$", r"\1", answer)
    answer = without_question(_OPENING.sub("", answer))
    answer = _REMARK.sub("", answer)
    answer = _UNIT.sub(lambda unit: unit[0] if unit[1] in symbols else "", answer)
    answer = re.sub(r"^exactly ", "", answer, flags=re.IGNORECASE)
    answer = _as_chain(answer)
    return re.sub(
        rf"(?:^|= ?|,? (?:which )?is |(?<=[0-9)]),? ){_ABOUT} ?(?=[-+.0-9])", " ≈ ", answer, flags=re.I
    ).strip()


def with_gamma(answer: str, symbols: Collection[str]) -> str:
    """Write γ for the g that stands for it on a keyboard, unless the model has a symbol of that name."""
    if "g" not in symbols:
        answer = re.sub(r"(?<![^\W\d])g(?![^\W²³])", "γ", answer)
    return answer if "Gamma" in symbols else re.sub(r"\b(?:Gamma|GAMMA)\b|[ɣ𝛾]", "γ", answer)


def with_divisor_in_brackets(answer: str) -> str | None:
    """Return the other thing that a formula such as ``2/1-γ`` may mean, if there is one."""
    parts = re.fullmatch(r"([^/=≈]+)/ ?([\w.]+ ?[-+][^/=≈]+)", answer[:_LONGEST])
    return f"{parts[1]}/({parts[2]})" if parts and len(answer) <= _LONGEST else None


def bare_action(answer: str, actions: Collection[str]) -> str:
    """Return an action without words such as "the best action is". An action's own name is never cut."""
    if len(answer) > _LONGEST or answer.casefold() in {action.casefold() for action in actions}:
        return answer
    shorter = _ACTION_WORDS.sub("", _OPENING.sub("", answer))
    dropped = {*re.findall(r"\w+", answer[: len(answer) - len(shorter)].casefold())}
    in_names = {word for action in actions for word in re.findall(r"\w+", action.casefold())}
    return answer if dropped & in_names else shorter


def bare_range(answer: str, symbol: Callable[[], str]) -> str:
    """Write a range as bounds on a symbol. `symbol` is called only if the answer does not name it.

    >>> [bare_range(text, lambda: "gamma") for text in ("[0,1)", "always", "when γ is at least 1/2")]
    ['γ in [0,1)', 'γ > -∞', 'γ ≥ 1/2']
    """
    if len(answer) > _LONGEST:
        return answer
    answer = _OPENING.sub("", answer)
    for pattern, bound in (_ALWAYS, "> -∞"), (_NEVER, "< -∞"):
        if whole := pattern.fullmatch(answer) or pattern.fullmatch(answer.lower()):
            return f"{whole[1] or shown_name(symbol())} {bound}"
    answer = re.sub(r"^(?:only )?(?:when(?:ever)?|if|for(?: all| any| every)?) ", "", answer, flags=re.IGNORECASE)
    for words, sign in _COMPARISONS.items():
        answer = re.sub(rf"(?:\bis )?\b(?:{words}) ", f"{sign} ", answer, flags=re.IGNORECASE)
    if united := re.fullmatch(rf"(?:(\w+) ?(?:∈|in) ?)?({_INTERVAL}(?: ?(?:∪|[uU]|or) ?{_INTERVAL})*)", answer):
        name = united[1] or shown_name(symbol())
        return " or ".join(f"{name} in {interval}" for interval in re.findall(_INTERVAL, united[2]))
    if re.fullmatch(_NUMBER, answer) or re.match(r"between ", answer, re.IGNORECASE):
        raise TwoMeaningsError(f"{quoted(answer)} does not say which side is meant, or whether an end is included.")
    return f"{shown_name(symbol())} {answer}" if re.match(r"[<>≤≥]", answer) else answer
