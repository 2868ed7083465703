"""Reading one claim, or one table of them."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.values import to_value
from exactmdp.claims.reading.clauses import read_clauses, read_end
from exactmdp.claims.reading.names import Name, Written, action_claim, read_name
from exactmdp.claims.reading.notation import (
    NUMERAL,
    Points,
    Prose,
    Sentence,
    Sides,
    read_chain,
    read_sentence,
    read_statement,
    scan_name,
    symbol_named,
)
from exactmdp.claims.reading.relations import HINT, read_comparison, value_statement
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.steps import in_steps
from exactmdp.claims.reading.tidying import unpunctuated
from exactmdp.claims.statements import (
    Breakpoints,
    Claim,
    Comparison,
    Condition,
    Optimality,
    Side,
    Statement,
    options_used,
    runs,
)
from exactmdp.errors import ClaimError, LimitError, quoted
from exactmdp.formats.by_state.cells import TableCell
from exactmdp.formats.by_state.layout import read_cells
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import label_text
from exactmdp.model.states import choosing_states
from exactmdp.topics.core.entries import entry_name
from exactmdp.topics.core.quantities import Arguments
from exactmdp.topics.core.runs import BEST_GAIN, OPTIMUM, NamedPolicy
from exactmdp.topics.values.quantities import BEST_ACTIONS, PI

MAX_LENGTH = 10_000_000
_WHOLE_BELIEF = re.compile(r"^b(?=_?\{?[0-9₀-₉]*\}? ?(?:[=≈]|$))")  # as in "b_1 = (0.85, 0.15)"

_Read = tuple[str | None, Statement, int]
"""A statement, with its own text if it is part of a table, and its row there."""


class Given(NamedTuple):
    """What is claimed of a name that stands apart from it: a table below a heading, or a cell of a sheet."""

    text: str
    sign: str = "="
    state: str | None = None  # that of a cell's row, if the heading has none


def _prose(prose: Prose, scope: Scope) -> Statement:
    if prose.denied and prose.only:
        raise ClaimError(f"'not {prose.only}' is not clear. Claim the set of best actions, as in A*(s) = {{a, b}}.")
    if len(split(" or ", prose.subject)) > 1:
        raise ClaimError("'or' may mean one of them or each of them. Write 'a and b are optimal at s'.")
    if prose.state:
        quantity = BEST_ACTIONS if prose.only else PI
        name = read_name(Written(quantity.name.lower(), star=True, arguments=prose.state), scope)
        state = name.acting_state(scope.mdp)
        return action_claim(name, state, prose.subject, scope, prose.denied)._replace(of_policy=False)
    if prose.only or scope.chosen_topic:
        raise ClaimError("that can be claimed of an action in a state, as in 'left is optimal at s'; not of a policy.")
    return Optimality(
        scope.policy(unwrapped(prose.subject, "{")) or NamedPolicy("pi", {}), prose.denied, on_average=scope.on_average
    )


def _breakpoints(points: Points, condition: Condition, scope: Scope) -> tuple[Breakpoints, Condition]:
    if isinstance(scope.mdp.stands_for, POMDP):
        raise ClaimError(f"claim a threshold in the belief as in 'switch({scope.mdp.states[-1]}) = 0.3'.")
    if not points.ends or points.sign not in ("=", "≈"):
        raise ClaimError("give the breakpoints' values, as in 'breakpoints = {1/2, 0.9}'.")
    separator = r";|,? and |, |(?<=[./][0-9]),|,(?=[-+]|[0-9]*[./])"  # not the comma of 0,9
    ends = split(separator, unwrapped(points.ends, "[{")) if points.complete else [points.ends]
    figures = tuple(read_end(end, points.sign == "≈") for end in ends if end.lower() not in ("", "none", "∅"))
    if not figures and not points.complete:
        raise ClaimError("to claim that there is none, write 'breakpoints = {}'.")
    symbol = symbol_named(points.symbol) if points.symbol else condition.symbol or only_symbol(scope)
    if (
        condition.claimed is not None
        or condition.joint
        or condition.symbol not in (None, symbol)
        or symbol in condition.pinned
    ):
        raise ClaimError("breakpoints take values for the other symbols, and a range for their own.")
    if scope.chosen_topic:
        raise ClaimError("under a horizon, claim a range instead, as in 'left is optimal at s iff γ ≥ 1/2'.")
    return Breakpoints(figures, points.complete, scope.on_average), condition._replace(symbol=symbol)


def _action_table(name: Name, head: str, text: str, scope: Scope) -> Iterator[_Read]:
    mdp, inner = scope.mdp, unwrapped(text.strip(), "{")
    whole = name.run in (OPTIMUM, BEST_GAIN) and name.quantity.name == PI.name
    if whole and (re.fullmatch(r"[^\W\d][\w'′]*", inner) or re.search(r"\* ?[:=]|\{[^{}]*[:=]", inner)):
        yield None, Optimality(scope.policy(inner) or NamedPolicy("pi", {}), on_average=scope.on_average), 0
        return
    choosing = set(choosing_states(mdp))
    cells, first_terminal = read_cells(mdp, text, "actions"), len(mdp.nonterminal)
    entries = [cell for cell in cells if cell.state in choosing or (cell.mark is None and cell.state < first_terminal)]
    choices = [action_claim(name, entry.state, entry.text, scope) for entry in entries]
    states = [entry.state for entry in entries]
    if whole and choosing <= {*states} and len(states) == len({*states}) and all(c.mode == "each" for c in choices):
        rules = {c.state: dict.fromkeys(c.actions, Fraction(1, len(c.actions))) for c in choices}
        yield None, Optimality(NamedPolicy("claimed", rules), each=True, on_average=scope.on_average), 0
        return
    for entry, choice in zip(entries, choices, strict=True):
        yield f"{head}({unwrapped(label_text(mdp.states[entry.state]), '(')}) = {entry.text}", choice, entry.row


def _is_drawn_number(entry: TableCell, statement: Comparison, scope: Scope) -> bool:
    """Tell whether a terminal cell only repeats the reward that the drawing shows for entering it."""
    grid = scope.mdp.grid
    number = grid.ends.get(entry.mark or "") if grid and grid.paid == "entering" else None
    if number is None or isinstance(number, tuple):
        return False
    return number != 0 and statement.links[0].right.figure.value == to_value(number)


def _value_table(name: Name, text: str, scope: Scope, approximate: bool) -> Iterator[_Read]:
    mdp, kind = scope.mdp, name.quantity.arguments
    if name.quantity.difference_of or kind not in (
        Arguments.STATE,
        Arguments.OPTIONAL_STATE,
        Arguments.STATE_AND_ACTION,
    ):
        raise ClaimError(f"{name.quantity.name} cannot head a table. Claim each figure by itself.")
    for entry in read_cells(mdp, text, "Q-values" if kind is Arguments.STATE_AND_ACTION else "values"):
        action = () if entry.action is None else (mdp.structure.actions[entry.state][entry.action],)
        claimed = name.entry(mdp.states[entry.state], *action)
        statement = value_statement(Side.of(claimed), entry.text, scope, approximate)
        if not _is_drawn_number(entry, statement, scope):
            sign = "" if entry.text[0] in "~≈" else "≈ " if approximate else "= "
            yield f"{entry_name(claimed).text} {sign}{entry.text}", statement, entry.row


def _named(written: Written, head: str, answer: Given, scope: Scope) -> list[_Read]:
    """Read what is claimed of one name, whose text is `head`."""
    if written.names_a_policy and written.arguments is None and not written.is_marked:
        raise ClaimError("to claim that a policy is optimal, write 'pi* = …'; to define one, 'policy NAME: …'.")
    name, text, denied = read_name(written, scope), answer.text.strip(), answer.sign == "≠"
    if not text:
        raise ClaimError(f"nothing is claimed of {quoted(head)}. {HINT}")
    if name.arguments is None:
        if denied:
            raise ClaimError("≠ cannot head a table.")
        if name.quantity.gives_actions:
            return list(_action_table(name, head, answer.text, scope))
        return list(_value_table(name, answer.text, scope, answer.sign == "≈"))
    if name.quantity.gives_actions:
        return [(None, action_claim(name, name.acting_state(scope.mdp), text, scope, denied), 0)]
    if answer.sign in "=≈" and NUMERAL.fullmatch(text) and not name.quantity.difference_of:  # as most claims are
        side = Side.of(name.entry(*name.labels(scope.mdp)))
        return [(None, value_statement(side, text, scope, answer.sign == "≈"), 0)]
    _, sides, signs = read_chain(text)
    if sides[0] or answer.sign != "=" or signs[0] != "≈":  # in "= ≈ 3", the second sign counts
        sides, signs = ("", *sides), (answer.sign, *signs)
    chain = Sides(f"{head} {answer.sign} {text}", (head, *sides[1:]), signs)
    return [(None, read_comparison(chain, scope), 0)]


def _statements(body: str, form: Sides | Prose | Points, answer: Given | None, scope: Scope) -> list[_Read]:
    if answer is None and isinstance(form, Prose):
        return [(None, _prose(form, scope), 0)]
    name = scan_name(body)
    if name and answer and not name.rest:
        head = body[: name.end]
        if name.sign and name.sign != "=":  # as in the heading "V* ≈ at γ = 0.9:"
            answer = answer._replace(sign=name.sign)
        if answer.state is not None:
            name, head = name._replace(arguments=answer.state), f"{head}({answer.state})"
        return _named(name, head, answer, scope)
    if name and not answer and (name.sign or not name.rest) and not _is_lone_number(name):
        return _named(name, body[: name.end], Given(name.rest, name.sign or "="), scope)
    if answer or not isinstance(form, Sides):
        raise ClaimError(f"{quoted(body)} cannot head a table. Write V*, Q*, V_2, pi* or the like.")
    return [(None, read_comparison(form, scope), 0)]


def _is_lone_number(name: Written) -> bool:
    """Tell whether a name without brackets stands for one number, and heads no table."""
    return name.arguments is None and not name.quantity.needs_brackets and name.rest[:1] not in ("{", "[")


def completed(condition: Condition, statement: Statement, scope: Scope, outer: Scope) -> Condition:
    """Check what a claim's clauses add to the `outer` scope, and add the ranges that are assumed."""
    # "in place" may be said of a limit too, which does not depend on it.
    added = {word for word, value in scope.options.items() if value != outer.options.get(word)} - {"in-place"}
    if added and (unused := added - options_used(runs(statement))):
        raise ClaimError(f"this claim does not depend on {quoted(min(unused))}. Leave it out.")
    known = set().union(*(run.symbols for run in runs(statement)))
    for name in sorted({*condition.pinned, *condition.everywhere, condition.symbol or ""} - known - {"", DISCOUNT}):
        scope.check_symbol(name)
    return condition._replace(assumed=scope.assumed) if scope.assumed else condition


def read_claims(text: str, scope: Scope, place: str | None = None) -> Sequence[Claim]:
    """Read a claim that has been `tidied`."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a claim is longer than {MAX_LENGTH:,} characters, which is the limit.")
    return claims_of(read_sentence(unpunctuated(text)), text, scope, places=[place])


def claims_of(
    sentence: Sentence, text: str, scope: Scope, answer: Given | None = None, places: Sequence[str | None] = (None,)
) -> Sequence[Claim]:
    """Read a sentence, or a heading with its `answer`. A verdict quotes `text`. The rows' `places` follow its own."""

    def marked(rewritten: Sentence, given: str | None, wide: Scope) -> Sequence[Claim]:
        return claims_of(rewritten, text, wide, answer and answer._replace(text=given or ""), places)

    if (with_letter := in_steps(sentence, answer and answer.text, scope, marked)) is not None:
        return with_letter
    outer = scope
    scope, condition = read_clauses(sentence.clauses, outer)
    body = sentence.body
    if isinstance(scope.mdp.stands_for, POMDP):
        body = _WHOLE_BELIEF.sub("belief", body)
    form = read_statement(body)
    if isinstance(form, Points):
        if answer and "\n" not in answer.text:
            form = form._replace(sign=answer.sign, ends=answer.text)
        points, condition = _breakpoints(form, condition, scope)
        read: list[_Read] = [(None, points, 0)]
    else:
        read = _statements(body, form, answer, scope)
    if not read:
        raise ClaimError("the table has no entries.")
    condition = completed(condition, read[0][1], scope, outer)
    claims = []
    for entry, statement, row in read:
        shown, place = entry + sentence.tail if entry else text, places[row if 0 < row < len(places) else 0]
        claims.append(Claim(shown, statement, scope.settings, condition, place, bool(entry), in_file=scope.in_file))
    return claims


def only_symbol(scope: Scope) -> str:
    """Return the symbol that has no value, or else γ."""
    settings = dict(scope.settings)
    free = {name for name in scope.mdp.symbols if name not in settings}
    free |= {name for name, value in settings.items() if isinstance(value, RationalFunction)}
    if len(free) > 1:
        raise ClaimError("say which symbol varies, as in breakpoints(r), and give values to the others.")
    return free.pop() if free else DISCOUNT
