"""The clauses that end a claim: ``iff γ ≥ 1/2``, ``at r = -1``, ``in place``, ``with plan = up, up``.

A line such as ``start: cool`` sets an option as a clause does.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.relations import Relation, read_relations
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.reading.names import quantity_spelled
from exactmdp.claims.reading.notation import Clause, Conjunct, read_conditions, symbol_named, unreadable_condition
from exactmdp.claims.reading.scope import Scope, option_named
from exactmdp.claims.statements import MIRRORED, Bound, Condition, Joint, Range, Region
from exactmdp.errors import ClaimError, ExactMDPError, LimitError, quoted
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.states import find_state
from exactmdp.topics.core.options import Holds, Option

MAX_BOUNDS = 200
MAX_END_DIGITS = 2000

_LINE = re.compile(r"([a-z]+(?:[-_ ][a-z]+)?) ?[:=] ?(.*)", re.IGNORECASE)


def read_end(text: str, approximate: bool = False) -> Figure:
    """Read the end of a range: a number, which may have roots such as ``√10/10``."""
    figure = read_figure(text, approximate)
    if isinstance(figure.value, RationalFunction):
        raise ClaimError(f"the end of a range must be a number, not {quoted(text)}.")
    return figure


def _is_word(text: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d]\w*", text)) and text.lower() not in ("inf", "oo")


def _bounds(part: Conjunct) -> tuple[str, list[Bound]]:
    """Read ``γ > 1/2``, ``0 ≤ γ < 1`` or ``γ in [0, 1)``."""
    text, sides, signs = part.text, part.sides, part.signs
    if signs == ("∈",):
        opening, inner, closing = sides[1][0], sides[1][1:-1], sides[1][-1]
        ends = split(";" if ";" in inner else ",", inner)
        if len(ends) != 2 or closing == "}" or not _is_word(sides[0]):
            raise unreadable_condition(text)
        low, high = "≥" if opening == "[" else ">", "≤" if closing == "]" else "<"
        return symbol_named(sides[0]), [Bound(low, read_end(ends[0])), Bound(high, read_end(ends[1]))]
    names = [k for k, side in enumerate(sides) if _is_word(side)]
    if len(names) != 1 or not 1 <= len(signs) <= 2 or (len(signs) == 2 and names != [1]):
        raise unreadable_condition(text)
    bounds = []
    for k, sign in enumerate(signs):
        is_before = k < names[0]
        end = read_end(re.sub("^[~≈] ?", "~", sides[k if is_before else k + 1]), sign == "≈")
        if sign == "≈":
            bounds.append(Bound("=", end._replace(text=f"~{end.text}")))
        else:
            bounds.append(Bound(MIRRORED[sign] if is_before else sign, end))
    return symbol_named(sides[names[0]]), bounds


def _unbracketed(parts: list[Conjunct]) -> list[Conjunct]:
    """Return the conditions in ``(γ > 0 and γ < 1)``."""
    if len(parts) > 1 or (inner := unwrapped(parts[0].text, "(")) == parts[0].text:
        return parts
    every, alternatives = read_conditions(inner)
    if every or len(alternatives) > 1:
        raise unreadable_condition(inner)
    return alternatives[0]


def _check_bounds(alternatives: list[list[Conjunct]]) -> None:
    if sum(len(part.signs) for parts in alternatives for part in parts) > MAX_BOUNDS:
        raise LimitError(f"a range has more than {MAX_BOUNDS} bounds, which is the limit.")


def _range(alternatives: list[list[Conjunct]]) -> tuple[str, Range]:
    alternatives = [_unbracketed(parts) for parts in alternatives]
    _check_bounds(alternatives)
    pieces = [[*map(_bounds, parts)] for parts in alternatives]
    ends = (bound.end.value for piece in pieces for _, bounds in piece for bound in bounds)
    if any(isinstance(end, fmpq) and 3 * end.height_bits() > 10 * MAX_END_DIGITS for end in ends):
        raise LimitError(f"the end of a range has more than {MAX_END_DIGITS:,} digits, which is the limit.")
    names = sorted({name for piece in pieces for name, _ in piece})
    if len(names) > 1:
        raise ClaimError(f"a range is about one symbol, but this has {' and '.join(map(shown_name, names))}.")
    return names[0], tuple(tuple(bound for _, bounds in piece for bound in bounds) for piece in pieces)


def _alternatives(text: str) -> list[list[Conjunct]]:
    every, alternatives = read_conditions(text)
    if every:
        raise unreadable_condition(text)
    return alternatives


def read_range(text: str) -> tuple[str, Range]:
    """Read bounds on one symbol that are joined by "and" and "or"."""
    return _range(_alternatives(text))


def relations_of(symbol: str, bounds: Range) -> Region:
    """Write a range of one symbol as relations, which is how it is judged beside other symbols."""

    def relation(bound: Bound) -> Relation:
        value = bound.end.value
        if isinstance(value, Infinity):  # the same as for any finite number
            return Relation(Fraction(), bound.relation, Fraction(value.sign))
        if not isinstance(value, fmpq) or bound.end.text.startswith("~") or bound.end.margin is not None:
            raise ClaimError(f"with several symbols, a bound is exact and rational, unlike {quoted(bound.end.text)}.")
        return Relation(RationalFunction.symbol(symbol), bound.relation, scalar(value))

    return tuple(tuple(map(relation, piece)) for piece in bounds)


def _is_between_formulas(part: Conjunct, scope: Scope) -> bool:
    """Tell whether a condition is such as ``r > c`` or ``2γ^2 ≥ 1``, and so no bound on one symbol."""
    if not part.signs or {"∈", "≈"} & {*part.signs}:
        return False
    try:
        names = [symbols_of(scalar(side)) for side in part.sides]
    except ExactMDPError:
        return False
    formulas = [side for side, found in zip(part.sides, names, strict=True) if found]
    is_bound = len(formulas) == 1 and _is_word(formulas[0])
    return bool(formulas) and not is_bound and all(is_symbol(name, scope) for found in names for name in found)


def _region(alternatives: list[list[Conjunct]], scope: Scope) -> Region:
    def relations(part: Conjunct) -> tuple[Relation, ...]:
        if _is_between_formulas(part, scope):
            return read_relations(part.text)
        return relations_of(*_range([[part]]))[0]

    _check_bounds(alternatives)
    return tuple(tuple(each for part in _unbracketed(parts) for each in relations(part)) for parts in alternatives)


def _condition(
    ranges: list[list[list[Conjunct]]], claimed: list[list[list[Conjunct]]], everywhere: set[str], scope: Scope
) -> Condition:
    """Read where a statement is about, and where it is said to hold: as ranges, if they are all of one symbol."""
    if len(claimed) > 1:
        raise ClaimError("a claim takes one 'iff'.")
    parts = [part for alternatives in (*ranges, *claimed) for parts in alternatives for part in _unbracketed(parts)]
    if not any(_is_between_formulas(part, scope) for part in parts):
        varied = {_bounds(part)[0] for part in parts}
        if len(varied | everywhere) <= 1 or not varied:
            symbol = min(varied | everywhere) if len(varied | everywhere) == 1 else None
            domain = tuple(_range(each)[1] for each in ranges)
            return Condition(
                symbol, domain, _range(claimed[0])[1] if claimed else None, everywhere=frozenset(everywhere)
            )
    joint = Joint(tuple(_region(each, scope) for each in ranges), _region(claimed[0], scope) if claimed else None)
    relations = (each for region in (*joint.domain, joint.claimed or ()) for part in region for each in part)
    return Condition(everywhere=frozenset(everywhere.union(*(each.symbols for each in relations))), joint=joint)


def read_setting(part: Conjunct) -> tuple[str, Scalar] | None:
    """Read ``γ = 0.9``, or ``γ = γ``, which sets it free; return None for any other relation or an irrational value."""
    if part.signs != ("=",) or not _is_word(part.sides[0]):
        return None
    name = symbol_named(part.sides[0])
    if symbol_named(part.sides[1]) == name:
        return name, RationalFunction.symbol(name)
    value = read_end(part.sides[1]).value
    return (name, scalar(value)) if isinstance(value, fmpq) else None


def _option_set_by(part: Conjunct, scope: Scope) -> Option | None:
    return option_called(part.sides[0], scope) if part.signs[:1] == ("=",) else None


def _continues_option(part: Conjunct, scope: Scope) -> bool:
    """Tell whether a part belongs to the option before it, as the second "up" of ``plan = up, up`` does."""
    is_state = bool(part.signs) and find_state(scope.mdp, part.sides[0]) is not None
    is_condition = bool(part.signs) and any(is_symbol(side, scope) for side in part.sides[: len(part.signs)])
    if is_state and (is_condition or _option_set_by(part, scope)):
        raise ClaimError(f"{quoted(part.text)} may be a state's entry or a setting. Put the entries in braces.")
    return not (part.horizon or is_condition or _option_set_by(part, scope))


def _without_options(parts: list[Conjunct], scope: Scope) -> tuple[list[Conjunct], list[tuple[Option, str]]]:
    """Return the parts that are about symbols, and each option with the text of its value."""
    others: list[Conjunct] = []
    options: list[tuple[Option, str]] = []
    is_open = False  # whether the last part belonged to an option
    for part in parts:
        if is_open and _continues_option(part, scope):
            option, text = options.pop()
            options.append((option, text + (";" if ";" in part.joint else ",") + f" {part.text}"))
        elif named := option_named("horizon", scope.mdp) if part.horizon else _option_set_by(part, scope):
            options.append((named, part.horizon or part.text.partition("=")[2].strip()))
            is_open = not part.horizon
        else:
            others.append(part)
            is_open = False
    return others, options


def _with_clause_option(scope: Scope, option: Option, text: str) -> Scope:
    """Set an option for one claim. All claims share one stand-in, so only a line of its own can add to that."""
    changed = with_written_option(scope, option, text)
    if changed.mdp is not scope.mdp:
        mend = f"Give it before the claim, as '{option.word}: …'."
        raise ClaimError(f"this {option.word} brings new states, actions or symbols. {mend}")
    return changed


def _after(text: str, scope: Scope, given: dict[str, str]) -> Scope:
    """Read ``episode 2`` or ``3 updates``, and note it among the options that a claim has `given`."""
    stop = re.fullmatch(r"(episode|update) ([0-9]+)|([0-9]+) (episode|update)s?", text.lower())
    option = stop and option_named("episode" if "episode" in stop.groups() else "updates", scope.mdp)
    if not stop or not option:
        raise ClaimError(
            f"cannot read 'after {text[:40]}' here. For episodes, write 'after episode 2' or 'after update 3'."
        )
    if given.setdefault(option.word, count := stop[2] or stop[3]) != count:
        raise ClaimError(f"the {option.word} is given two values.")
    return with_written_option(scope, option, count)


def read_clauses(clauses: Sequence[Clause], scope: Scope) -> tuple[Scope, Condition]:
    """Return the scope in which the statement is to be read, and where it is said to hold."""
    if not clauses:
        return scope, Condition()
    settings: dict[str, Scalar] = {}
    ranges: list[list[list[Conjunct]]] = []
    claimed: list[list[list[Conjunct]]] = []
    everywhere: set[str] = set()
    options: dict[str, str] = {}
    for kind, keyword, words in clauses:
        text = words.strip()
        if kind == "SWEEP":
            if text:
                raise ClaimError(f"cannot read {quoted(text)} after {quoted(keyword.strip(', '))}.")
            scope = scope.with_option("in-place", "place" in keyword.lower())
            continue
        if kind == "AFTER":
            scope = _after(text, scope, options)
            continue
        if kind != "WHERE":
            claimed.append(_alternatives(text))
            continue
        every, alternatives = read_conditions(text)
        if len(alternatives) > 1:
            ranges.append(alternatives)
            continue
        parts, given = _without_options(alternatives[0], scope)
        for option, value in given:
            if options.setdefault(option.word, value) != value:
                raise ClaimError(f"the {option.word} is given two values.")
            scope = _with_clause_option(scope, option, value)
        for part in parts:
            if every and _is_word(part.text):
                everywhere.add(symbol_named(part.text))
            elif setting := read_setting(part):
                if settings.setdefault(*setting) != setting[1]:
                    raise ClaimError(f"{shown_name(setting[0])} is given two values.")
            else:
                ranges.append([[part]])
    condition = _condition(ranges, claimed, everywhere, scope)
    pinned = frozenset(name for name, value in settings.items() if isinstance(value, Fraction))
    # An inequality between formulas may have a symbol with a value in it.
    varied = condition.everywhere - pinned | everywhere
    for name in sorted(pinned & {condition.symbol, *varied}):
        raise ClaimError(f"{shown_name(name)} is given both a value and a range.")
    only = any(clause.kind == "ONLY_IF" for clause in clauses)
    return scope.with_settings(settings), condition._replace(only=only, pinned=pinned, everywhere=varied)


def is_symbol(word: str, scope: Scope) -> bool:
    return symbol_named(word) == DISCOUNT or symbol_named(word) in scope.symbols


def option_called(word: str, scope: Scope) -> Option | None:
    """Return the option that a word names, unless the model has a symbol of that name."""
    return None if is_symbol(word, scope) else option_named(re.sub("[_ ]", "-", word.lower()), scope.mdp)


def option_line(text: str, scope: Scope) -> tuple[Option, str] | None:
    """Return the option that a line such as ``start: cool`` sets, and the text of its value."""
    if not (line := _LINE.fullmatch(text)):
        return None
    # Where an option is spelled as a quantity is, "steps: 3" sets it, and "steps: [3, 2]" is a table.
    if quantity_spelled(line[1].lower()) and not (line[2].isdigit() and len(scope.mdp.nonterminal) > 1):
        return None
    option = option_called(line[1], scope)
    return (option, line[2]) if option else None


def with_written_option(scope: Scope, option: Option, text: str) -> Scope:
    """Return the scope with an option set from its text. "none" takes it away."""
    is_label = find_state(scope.mdp, text) is not None or text in scope.actions
    if option.holds is Holds.COUNT and text.lower() in ("none", "infinite", "inf", "∞"):
        return scope.with_option(option.word, None)
    if text.lower() == "none" and not is_label and not option.widen:  # such an option may undo the subject's own
        return scope.with_option(option.word, None)
    if option.holds in (Holds.STATES, Holds.ACTIONS):
        text = ", ".join(split(r"[,;\n]", unwrapped(text, "[")))
    if option.widen:
        scope = replace(scope, mdp=option.widen(scope.mdp, text))
    scope = scope.with_option(option.word, scope.read_option(option, text))
    return scope.with_option("in-place", True) if option.word == "order" else scope
