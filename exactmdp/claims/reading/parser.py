"""Reading one claim, or one table of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.values import to_value
from exactmdp.claims.reading.clauses import cut_clauses, read_clauses, read_end
from exactmdp.claims.reading.names import Name, find_state, read_actions, read_name
from exactmdp.claims.reading.notation import scan_name, symbol_named
from exactmdp.claims.reading.relations import HINT, read_comparison, value_statement
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.splitting import RELATION, unpunctuated
from exactmdp.claims.statements import (
    Breakpoints,
    Choice,
    Claim,
    Comparison,
    Condition,
    Optimality,
    Policy,
    Quantity,
    Side,
    Statement,
    sources,
)
from exactmdp.errors import ClaimError, LimitError, quoted
from exactmdp.formats.by_state.layout import Entry, read_entries
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.labels import label_text

MAX_LENGTH = 10_000_000
PROSE = re.compile(
    r" (?:is|are) (?P<not>not )?(?:(?P<only>the only|the unique|uniquely|strictly) |an? |the |both )?"
    r"(?:optimal|best)(?: actions?| policy)?(?: (?:at|in) (?:state )?(?P<state>.+)| everywhere)?$",
    re.IGNORECASE,
)
_POINT = r"(?:the |a )?(?:breakpoint|threshold)(?P<all>s)?(?:\((?P<symbol>\w+)\)| (?:of|in) (?P<other>\w+))?"
POINTS = re.compile(rf"{_POINT}(?: ?(?P<sign>{RELATION}|:| is | are ) ?(?P<ends>.*))?", re.IGNORECASE)

_Read = tuple[str | None, Statement, int]
"""A statement, with its own text if it is part of a table, and its row there."""


def choice_statement(name: Name, state: int, text: str, scope: Scope, denied: bool = False) -> Choice:
    """Read the actions that are claimed for a state."""
    if state >= len(scope.mdp.nonterminal):
        raise ClaimError(f"{quoted(scope.mdp.states[state])} is terminal, and has no actions.")
    actions, braced = read_actions(scope.mdp, state, text)
    if denied and (braced or name.letter == "A"):
        raise ClaimError("≠ takes an action, not a set of them.")
    if denied:
        return Choice(name.source, state, actions, "none")
    if braced or name.letter == "A":
        return Choice(name.source, state, actions, "all")
    if name.step and scope.follows and len(actions) == 1:
        name.step.preferred.setdefault(scope.mdp.states[state], scope.mdp.structure.actions[state][actions[0]])
    return Choice(name.source, state, actions, of_policy=name.letter == "pi" and len(actions) == 1)


def _prose(match: re.Match[str], scope: Scope) -> Statement:
    who = re.sub(r"^(?:the )?(?:action|policy) (?=\S)", "", match.string[: match.start()], flags=re.IGNORECASE)
    if match["not"] and match["only"]:
        raise ClaimError(f"'not {match['only']}' is not clear. Claim the set of best actions, as in A*(s) = {{a, b}}.")
    if len(split(" or ", who)) > 1:
        raise ClaimError("'or' may mean one of them or each of them. Write 'a and b are optimal at s'.")
    if match["state"]:
        written = scan_name("A*" if match["only"] else "pi*")
        assert written is not None
        name, state = read_name(written, scope), scope.mdp.index(match["state"])
        return choice_statement(name, state, who, scope, bool(match["not"]))._replace(of_policy=False)
    if match["only"] or scope.horizon is not None:
        raise ClaimError("that can be claimed of an action in a state, as in 'left is optimal at s'; not of a policy.")
    return Optimality(scope.policy(unwrapped(who, "{")) or Policy("pi", {}), bool(match["not"]))


def _breakpoints(match: re.Match[str]) -> Breakpoints:
    text, approximate = match["ends"] or "", bool(re.search("[~≈]", match["sign"] or ""))
    if not text or re.search("[<>≤≥≠!/]", match["sign"]):
        raise ClaimError("give the breakpoints' values, as in 'breakpoints = {1/2, 0.9}'.")
    ends = (
        split(r";|,? and |, |(?<=[./][0-9]),|,(?=[-+]|[0-9]*[./])", unwrapped(text, "[{")) if match["all"] else [text]
    )
    figures = tuple(read_end(end, approximate) for end in ends if end.lower() not in ("", "none", "∅"))
    if not figures and not match["all"]:
        raise ClaimError("to claim that there is none, write 'breakpoints = {}'.")
    return Breakpoints(figures, bool(match["all"]))


def _action_table(name: Name, head: str, text: str, scope: Scope) -> Iterator[_Read]:
    mdp, inner = scope.mdp, unwrapped(text.strip(), "{")
    whole = name.letter == "pi" and name.source.is_optimum
    if whole and (re.fullmatch(r"[^\W\d][\w'′]*", inner) or re.search(r"\* ?[:=]|\{[^{}]*[:=]", inner)):
        yield None, Optimality(scope.policy(inner) or Policy("pi", {})), 0
        return
    ends = len(mdp.nonterminal)
    choosing = {state for state, actions in enumerate(mdp.structure.actions) if len(actions) > 1}
    entries = [
        e for e in read_entries(mdp, text, arrows=True) if e.state in choosing or (e.mark is None and e.state < ends)
    ]
    choices = [choice_statement(name, entry.state, entry.text, scope) for entry in entries]
    states = [choice.state for choice in choices]
    if whole and choosing <= {*states} and len(states) == len({*states}) and all(c.mode == "each" for c in choices):
        rules = {
            mdp.states[c.state]: {mdp.structure.actions[c.state][a]: Fraction(1, len(c.actions)) for a in c.actions}
            for c in choices
        }
        yield None, Optimality(Policy("claimed", rules), each=True), 0
        return
    for entry, choice in zip(entries, choices, strict=True):
        yield f"{head}({unwrapped(label_text(mdp.states[entry.state]), '(')}) = {entry.text}", choice, entry.row


def _is_drawn_number(entry: Entry, statement: Comparison, scope: Scope) -> bool:
    """Tell whether a terminal cell only repeats the reward that the drawing shows for entering it."""
    grid = scope.mdp.grid
    number = grid.ends.get(entry.mark or "") if grid and grid.paid == "entering" else None
    return bool(number) and statement.links[0].right.figure.value == to_value(number)


def _value_table(name: Name, text: str, scope: Scope, approximate: bool) -> Iterator[_Read]:
    if name.letter == "A":
        raise ClaimError("claim each advantage by itself, as in A*(s, a) = -1.")
    for entry in read_entries(scope.mdp, text, by_action=name.letter == "Q"):
        quantity = Quantity(name.letter, name.source, entry.state, entry.action)
        statement = value_statement(Side.of(quantity), entry.text, scope, approximate)
        if not _is_drawn_number(entry, statement, scope):
            sign = "" if entry.text[0] in "~≈" else "≈ " if approximate else "= "
            yield f"{quantity.name(scope.mdp)} {sign}{entry.text}", statement, entry.row


def is_choice(name: Name, scope: Scope) -> bool:
    """Tell whether a name stands for actions. ``A*(s)`` does; ``A*(s, a)`` is an advantage."""
    if name.letter != "A":
        return name.letter == "pi"
    return (
        name.arguments is None
        or len(split("[,;]", name.arguments)) == 1
        or find_state(scope.mdp, name.arguments) is not None
    )


def _statements(text: str, table: str | None, scope: Scope) -> list[_Read]:
    if table is None and (match := PROSE.search(text)):
        return [(None, _prose(match, scope), 0)]
    text = re.sub(r"(?<=[)n]) is (?:about|approximately|roughly) ", " ≈ ", text)
    written = scan_name(text)
    rest = written and re.fullmatch(r" ?(≠|!=|[=:] ?[~≈]?|[~≈]| is |$)(?!=) ?(.*)", text[written.end :], re.DOTALL)
    if (
        not written
        or not rest
        or (written.arguments is None and written.letter == "gain" and not _is_table(rest, table))
    ):
        if table is not None:
            raise ClaimError(f"{quoted(text)} cannot head a table. Write V*, Q*, V_2, pi* or the like.")
        return [(None, read_comparison(re.sub(r"(?<=[)n]) is (?=[-+\d.~≈])", " = ", text), scope), 0)]
    if written.letter == "pi" and written.arguments is None and not (written.star or written.indices or written.words):
        raise ClaimError("to claim that a policy is optimal, write 'pi* = …'; to define one, 'policy NAME: …'.")
    name, sign, answer = read_name(written, scope), rest[1].strip(), rest[2] if table is None else table
    if not answer.strip():
        raise ClaimError(f"nothing is claimed of {quoted(text[: written.end])}. {HINT}")
    denied = sign in ("≠", "!=")
    if name.arguments is None:
        if denied:
            raise ClaimError("≠ cannot head a table.")
        if is_choice(name, scope):
            return list(_action_table(name, text[: written.end], answer, scope))
        return list(_value_table(name, answer, scope, bool(re.search("[~≈]", sign))))
    if is_choice(name, scope):
        return [(None, choice_statement(name, scope.mdp.index(name.arguments), answer.strip(), scope, denied), 0)]
    return [(None, read_comparison(f"{text[: written.end]} {re.sub('^(:|is|$)', '=', sign)} {answer}", scope), 0)]


def _is_table(rest: re.Match[str], table: str | None) -> bool:
    return table is not None or rest[2][:1] in ("{", "[")


def completed(condition: Condition, statement: Statement, scope: Scope) -> Condition:
    """Check the symbols of a claim's clauses, and add the ranges that the scope assumes."""
    own = set().union(*(source.symbols for source in sources(statement)))
    for name in sorted({*condition.pinned, *condition.everywhere, condition.symbol or ""} - own - {"", DISCOUNT}):
        scope.check_symbol(name)
    return condition._replace(assumed=scope.assumed) if scope.assumed else condition


def read_claims(
    text: str, scope: Scope, place: Callable[[int], str | None] = lambda row: None, table: str | None = None
) -> Sequence[Claim]:
    """Read a claim that has been `tidied`, or the heading of a `table`. `place` gives that of each row."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a claim is longer than {MAX_LENGTH:,} characters, which is the limit.")
    body, clauses = cut_clauses(unpunctuated(text))
    scope, condition = read_clauses(clauses, scope)
    read: list[_Read]
    if points := POINTS.fullmatch(body):
        read = [(None, _breakpoints(points), 0)]
        named = points["symbol"] or points["other"]
        symbol = symbol_named(named) if named else condition.symbol or _only_symbol(scope)
        if condition.claimed is not None or condition.symbol not in (None, symbol) or symbol in condition.pinned:
            raise ClaimError("breakpoints take values for the other symbols, and a range for their own.")
        if scope.horizon is not None:
            raise ClaimError("under a horizon, claim a range instead, as in 'left is optimal at s iff γ ≥ 1/2'.")
        condition = condition._replace(symbol=symbol)
    else:
        read = _statements(body, table, scope)
    if not read:
        raise ClaimError("the table has no entries.")
    condition = completed(condition, read[0][1], scope)
    tail = text[len(body) :].rstrip(":=") if clauses else ""
    whole = (
        text
        if table is None
        else f"{text.rstrip(':= ')} = {' / '.join(filter(None, map(str.strip, table.splitlines())))}"
    )
    return [
        Claim(own + tail if own else whole, statement, scope.settings, condition, place(row if own else -1), bool(own))
        for own, statement, row in read
    ]


def _only_symbol(scope: Scope) -> str:
    """Return the symbol that has no value, or else γ."""
    settings = dict(scope.settings)
    free = {name for name in scope.mdp.symbols if name not in settings}
    free |= {name for name, value in settings.items() if isinstance(value, RationalFunction)}
    if len(free) > 1:
        raise ClaimError("say which symbol varies, as in breakpoints(r), and give values to the others.")
    return free.pop() if free else DISCOUNT
