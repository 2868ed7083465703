"""Reading equations and inequalities between quantities, figures and formulas."""

import re

from exactmdp.arithmetic.reading.radicals import Radicals
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.claims.reading.figures import Figure, read_figure
from exactmdp.claims.reading.names import Written, entries_of, read_name
from exactmdp.claims.reading.notation import Sides, name_starts, read_chain, scan_name, sole_name, terminal
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import MIRRORED, Comparison, RelatedSides, Side
from exactmdp.english import yes_or_no
from exactmdp.errors import ClaimError, ExactMDPError, LimitError, quoted
from exactmdp.topics.core.entries import quantity_of
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.table import topic_named

MAX_QUANTITIES = 40
HINT = "Write a claim such as 'V*(s) = 3.5', 'pi*(s) = left' or 'left is optimal at s iff γ ≥ 1/2'."


def _may_be_symbol(name: Written, scope: Scope) -> bool:
    """Tell whether a name that is spelled as a symbol is that symbol, alone or as the factor in ``price(1 - γ)``."""
    if name.arguments is None:
        return True
    return bool(name.quantity.read_labels and not scope.mdp.stands_for and re.search("[-+*/]", name.arguments))


def read_side(text: str, scope: Scope, approximate: bool) -> Side:
    """Read a formula in which quantities may stand."""
    found: list[Entry] = []
    formula, end = "", 0
    while (start := next(name_starts(text, end), None)) is not None:
        word = re.compile(r"\w+").match(text, start)
        is_symbol = word is not None and canonical_name(word[0]) in scope.symbols
        try:
            written = scan_name(text, start)
            if written is None or (is_symbol and _may_be_symbol(written, scope)):
                raise ClaimError(f"cannot read {quoted(text)}.")
            quantities = entries_of(read_name(written, scope), scope.mdp)
        except ExactMDPError:
            if word is None or not is_symbol:
                raise
            formula, end = formula + text[end : word.end()], word.end()
            continue
        if len(quantities) == 1 and written.end - start == len(text):
            return Side.of(quantities[0])
        if re.match(r" ?\([0-9.]+\)$", text[written.end :]):
            raise ClaimError(f"in {quoted(text)}, the last brackets may hold a factor or points. Write * for a factor.")
        names = [f"quantity_{len(found) + k}" for k in range(len(quantities))]
        formula, end = f"{formula}{text[end:start]}({'-'.join(names)})", written.end
        if len(found := found + quantities) > MAX_QUANTITIES:
            raise LimitError(f"a formula has more than {MAX_QUANTITIES} quantities, which is the limit.")
    if not found:
        return Side(read_answer(text, scope, approximate))
    radicals = Radicals()
    try:
        figure = read_figure(radicals.named(formula + text[end:]))
    except ExactMDPError as error:
        cause = re.sub(r"'[^']*quantity_[0-9][^']*'", "a quantity", error.message.split(": ", 1)[-1])
        raise type(error)(f"cannot read {quoted(text)}: {cause}") from None
    entries = tuple((f"quantity_{k}", quantity) for k, quantity in enumerate(found))
    side = Side(Figure(text, figure.value), entries, radicals if radicals.roots else None)
    for name in sorted(side.symbols):
        scope.check_symbol(name)
    return side


def read_answer(text: str, scope: Scope, approximate: bool = False) -> Figure:
    """Read a number, or a formula in the model's symbols."""
    figure = read_figure(text, approximate)
    for name in symbols_of(figure.value):
        scope.check_symbol(name)
    return figure


def _answer_to(left: Side, text: str) -> str:
    """Return yes or no as the figure 1 or 0, where a quantity takes those words."""
    if not (left.sole and quantity_of(left.sole).is_yes_or_no):
        return text
    if (truth := yes_or_no(text)) is None:
        raise ClaimError(f"{left.sole.quantity} is yes or no, not {quoted(text)}.")
    return "1" if truth else "0"


def _joins_claims(side: str) -> bool:
    """Tell whether a middle side ends one claim and begins another, as ``3.5, V*(b)`` does."""
    starts = name_starts(side[:2000])
    return any(re.search(r"(?i)(?:[,;]| and) ?$", side[:k]) and re.match(r"\S*\(", side[k:2000]) for k in starts)


def read_comparison(chain: Sides, scope: Scope) -> Comparison:
    text, texts, signs = chain.text, list(chain.sides), chain.signs
    if not signs or not all(texts) or len(signs) > MAX_QUANTITIES:
        raise ClaimError(f"cannot read {quoted(text)}. {HINT}")
    if any(map(_joins_claims, texts[1:-1])):
        raise ClaimError("write one claim a line.")
    for side, sign in zip(texts[1:-1], signs[1:], strict=True):
        number = re.match(r"[-+]?[0-9][0-9./]* ", side) if sign in "=≈" else None
        if number and sole_name(side[number.end() :]):
            raise ClaimError(f"{quoted(side)} may be a product, or join two claims. Write *, or one claim a line.")
    first = next((k for k, side in enumerate(texts) if next(name_starts(side), None) is not None), None)
    if first is None:
        raise ClaimError(f"{quoted(text)} is about no quantity of the model. {HINT}")
    if set(signs) <= {"=", "≈"}:  # in V = 35/9 ≈ 3.89, each figure is about V
        near = [signs[k - (k > first)] == "≈" for k in range(len(signs) + 1) if k != first]
        anchor = read_side(texts.pop(first), scope, False)
        links = [
            RelatedSides(anchor, "=", read_side(_answer_to(anchor, side), scope, about))
            for side, about in zip(texts, near, strict=True)
        ]
        if any(about and link.right.entries for about, link in zip(near, links, strict=True)):
            raise ClaimError("≈ needs a number, whose digits say how close. Write = between quantities.")
    elif "≈" in signs:
        raise ClaimError("an inequality is exact, and cannot be joined with ≈.")
    else:
        sides = [read_side(side, scope, False) for side in texts]
        links = list(map(RelatedSides, sides, signs, sides[1:]))
    links = [
        link if link.left.entries else RelatedSides(link.right, MIRRORED[link.relation], link.left) for link in links
    ]
    if not all(link.left.entries for link in links):
        raise ClaimError(f"a part of {quoted(text)} is about no quantity of the model.")
    if any(link.relation != "=" and link.right.figure.margin is not None for link in links):
        raise ClaimError("an inequality is exact, and takes no ±.")
    comparison = Comparison(tuple(links))
    discounted = {topic_named(entry.run.topic).discounted for entry in comparison.entries}
    if discounted == {True, False} and re.search(r"(?<![^\W\d])g(?![\w([])", text):
        raise ClaimError("beside a value, g may be γ or the gain. Write gamma or gain.")
    return comparison


def value_statement(left: Side, text: str, scope: Scope, approximate: bool = False) -> Comparison:
    """Read an answer such as ``3.5``, ``≈ 4`` or ``35/9 ≈ 3.89``, in which no quantity may stand."""
    _, texts, signs = read_chain(text) if terminal("RELATION").search(text) else Sides(text, (text,))
    signs = signs if not texts[0] else ("≈" if approximate else "=", *signs)
    texts = texts if texts[0] else texts[1:]
    if not set(signs) <= {"=", "≈"} or not texts or len(texts) > MAX_QUANTITIES:
        raise ClaimError(f"cannot read {quoted(text)} as a value.")
    figures = (read_answer(_answer_to(left, part), scope, sign == "≈") for part, sign in zip(texts, signs, strict=True))
    return Comparison(tuple(RelatedSides(left, "=", Side(figure)) for figure in figures))
