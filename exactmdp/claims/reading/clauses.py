"""The clauses that end a claim: ``iff γ ≥ 1/2``, ``at r = -1``, ``for all γ``, ``for horizon 3``, ``in place``."""

import re
from dataclasses import replace
from fractions import Fraction

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.reading.notation import symbol_named
from exactmdp.claims.reading.scope import MAX_SWEEPS, Scope, whole
from exactmdp.claims.reading.splitting import related
from exactmdp.claims.statements import MIRRORED, Bound, Condition, Range
from exactmdp.errors import ClaimError, LimitError, quoted
from exactmdp.model.brackets import outside, split, unwrapped

MAX_BOUNDS = 200
MAX_END_DIGITS = 2000
IFF = r"iff|if and only if|exactly (?:when|if|for)|<=>|⇔|⟺"
_KEYWORD = (
    rf",? (?:(?P<iff>{IFF})|(?P<only>only (?:if|when|for))"
    r"|(?P<run>in[- ]place|synchronous(?:ly)?)|for|if|when|whenever|at|with|given|assuming|where|provided)(?= |$)"
)
_HORIZON = re.compile(r"(?:an? )?horizon(?: of| ?=)? ?([0-9]+)|([0-9]+) (?:steps?|stages?) (?:left|to go)", re.I)
_EVERY = re.compile(r"(?:all|every|any) ", re.IGNORECASE)
_SYMBOL = r"[^\W\d]\w*"


def cut_clauses(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return the statement, and the kind and text of each clause. In ``optimal at s``, "at" begins none."""
    keywords = list(outside(_KEYWORD, text))
    ends = [keyword.start() for keyword in keywords[1:]] + [len(text)]
    body, clauses = text, list[tuple[str, str]]()
    for keyword, end in zip(keywords, ends, strict=False):
        words, kind = text[keyword.end() : end].strip(), keyword.lastgroup or "for"
        if kind == "run" and not words:
            words = keyword["run"].lower()
        elif not clauses and not (
            re.search("[<>=≤≥≠≈∈]| in [([]", words) or _EVERY.match(words) or _HORIZON.match(words)
        ):
            continue
        elif kind == "run":
            raise ClaimError(f"cannot read {quoted(words)} after {quoted(keyword['run'])}.")
        body = body if clauses else text[: keyword.start()]
        clauses.append((kind, words))
    return body.strip(), clauses


def read_end(text: str, approximate: bool = False) -> Figure:
    """Read the end of a range: a number, which may have roots such as ``√10/10``."""
    figure = read_figure(text, approximate)
    if isinstance(figure.value, RationalFunction):
        raise ClaimError(f"the end of a range must be a number, not {quoted(text)}.")
    return figure


def _bounds(text: str) -> tuple[str, list[Bound]]:
    """Read ``γ > 1/2``, ``0 ≤ γ < 1`` or ``γ in [0, 1)``."""
    if interval := re.fullmatch(rf"({_SYMBOL})(?: in | ?∈ ?)([([])(.*)([])])", text):
        ends = split(";" if ";" in text else ",", interval[3])
        if len(ends) == 2:
            low, high = "≥" if interval[2] == "[" else ">", "≤" if interval[4] == "]" else "<"
            return symbol_named(interval[1]), [Bound(low, read_end(ends[0])), Bound(high, read_end(ends[1]))]
    # A ~ after an inequality marks a rounded end, and is no relation.
    sides, signs = related(re.sub(r"(^|[<>≤≥]=? ?)[~≈] ?", "\\1\0", text))
    names = [k for k, side in enumerate(sides) if re.fullmatch(_SYMBOL, side) and side.lower() not in ("inf", "oo")]
    if len(names) != 1 or not 1 <= len(signs) <= 2 or (len(signs) == 2 and names != [1]):
        raise ClaimError(f"cannot read the condition {quoted(text)}. Write one such as γ > 1/2 or 0 ≤ r < 1.")
    bounds = []
    for k, sign in enumerate(signs):
        before = k < names[0]
        end = read_end(sides[k if before else k + 1].replace("\0", "~"), sign == "≈")
        relation = sign.replace("≈", "=")
        bounds.append(
            Bound(MIRRORED[relation] if before else relation, end._replace(text="~" * (sign == "≈") + end.text))
        )
    return symbol_named(sides[names[0]]), bounds


def conjuncts(text: str) -> list[str]:
    return split(r",? and |; ?|,(?![0-9])|,(?=[0-9.]+ ?[<≤])", text)


def read_range(text: str) -> tuple[str, Range]:
    """Read bounds on one symbol that are joined by "and" and "or"."""
    if len(re.findall("[<>=≤≥≠≈∈]+| in ", text)) > MAX_BOUNDS:
        raise LimitError(f"a range has more than {MAX_BOUNDS} bounds, which is the limit.")
    pieces = [[*map(_bounds, conjuncts(unwrapped(part, "(")))] for part in split(r",? or ", text)]
    ends = (bound.end.value for piece in pieces for _, bounds in piece for bound in bounds)
    if any(isinstance(end, fmpq) and 3 * end.height_bits() > 10 * MAX_END_DIGITS for end in ends):
        raise LimitError(f"the end of a range has more than {MAX_END_DIGITS:,} digits, which is the limit.")
    names = sorted({name for piece in pieces for name, _ in piece})
    if len(names) > 1:
        raise ClaimError(f"a range is about one symbol, but this has {' and '.join(map(shown_name, names))}.")
    return names[0], tuple(tuple(bound for _, bounds in piece for bound in bounds) for piece in pieces)


def read_setting(text: str) -> tuple[str, Scalar] | None:
    """Read ``γ = 0.9``, or ``γ = γ``, which sets it free; return None for any other relation or an irrational value."""
    sides, signs = related(text)
    if signs != ["="] or not re.fullmatch(_SYMBOL, sides[0]):
        return None
    name = symbol_named(sides[0])
    if symbol_named(sides[1]) == name:
        return name, RationalFunction.symbol(name)
    value = read_end(sides[1]).value
    return (name, scalar(value)) if isinstance(value, fmpq) else None


def with_settings(scope: Scope, settings: dict[str, Scalar]) -> Scope:
    return replace(scope, settings=tuple(sorted((dict(scope.settings) | settings).items(), key=lambda pair: pair[0])))


def read_clauses(clauses: list[tuple[str, str]], scope: Scope) -> tuple[Scope, Condition]:
    """Return the scope in which the statement is to be read, and where it is said to hold."""
    if not clauses:
        return scope, Condition()
    settings: dict[str, Scalar] = {}
    ranges: list[tuple[str, Range]] = []
    claimed: list[tuple[str, Range]] = []
    everywhere: set[str] = set()
    horizons: list[int] = []
    for kind, text in clauses:
        if kind == "run":
            scope = replace(scope, in_place=text.startswith("in"))
            continue
        if kind != "for":
            claimed.append(read_range(text))
            continue
        every = _EVERY.match(text)
        text = text[every.end() :] if every else text
        for part in [text] if len(split(" or ", text)) > 1 else conjuncts(text):
            if horizon := _HORIZON.fullmatch(part):
                horizons.append(whole(horizon[1] or horizon[2], MAX_SWEEPS, "stages"))
                if horizons[-1] != horizons[0]:
                    raise ClaimError("the horizon is given two values.")
                scope = replace(scope, horizon=horizons[0])
            elif every and re.fullmatch(_SYMBOL, part):
                everywhere.add(symbol_named(part))
            elif setting := read_setting(part):
                if settings.setdefault(*setting) != setting[1]:
                    raise ClaimError(f"{shown_name(setting[0])} is given two values.")
            else:
                ranges.append(read_range(part))
    varied = sorted({name for name, _ in ranges + claimed})
    if len(varied) > 1 or len(claimed) > 1 or (varied and everywhere - {*varied}):
        raise ClaimError("a claim can range over one symbol, with one 'iff'. Give the others values, as in 'at r = 1'.")
    pinned = frozenset(name for name, value in settings.items() if isinstance(value, Fraction))
    for name in pinned & {*varied, *everywhere}:
        raise ClaimError(f"{shown_name(name)} is given both a value and a range.")
    symbol = varied[0] if varied else next(iter(everywhere)) if len(everywhere) == 1 else None
    only = any(kind == "only" for kind, _ in clauses)
    domain = tuple(bounds for _, bounds in ranges)
    condition = Condition(symbol, domain, claimed[0][1] if claimed else None, only, frozenset(everywhere), pinned)
    return with_settings(scope, settings), condition
