"""The parts of a step that are more than one formula: chains, and values for a cited theorem's variables."""

from collections.abc import Sequence

from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.shapes import comparison, index
from exactmdp.logic.language.syntax import SyntaxNode, name_of


def hinted(name: Symbol, hint: SyntaxNode, scope: Vocabulary) -> Term:
    """The value that ``u = v + c``, or for a sequence ``f_i = 2 g_i``, gives to a theorem's variable."""
    _, below, body = hint.children
    places = name.style.places
    if places.count("N") != (below is not None):
        left = f"{name.name}_i" if "N" in places else name.name
        raise scope.error(hint, f"write {left} = … here.")
    if below is not None:
        i = index(name_of(below), "N")
        inner = scope.including(i, below)
        value = t.abstract(inner.shaped(inner.value(body), places[1:], body), i)
    else:
        value = scope.index(body, "N") if name.sort == t.NAT else scope.shaped(scope.value(body), places, body)
    if not name.sort.admits(value.sort):
        raise scope.error(hint, f"{name.name} takes natural numbers only.")
    return value


def chain_links(first: SyntaxNode, more: Sequence[SyntaxNode], scope: Vocabulary) -> list[Term]:
    """Each link of a chain a ≤ b = c as a formula, under the first one's "for all" and "if"; then a ≤ c."""
    if first.data == "every":
        ranges, inner = scope.ranges(first.children[0].children)
        formulas = chain_links(first.children[1], more, inner)
        for each in reversed(ranges):
            formulas = [each.every(formula) for formula in formulas]
        return formulas
    if first.data == "implies":
        return [t.IMPLIES(scope.formula(first.children[0]), f) for f in chain_links(first.children[1], more, scope)]
    if first.data != "comparison" or len(first.children) != 3:
        raise scope.error(first, "a chain begins with a single comparison, such as x ≤ y.")
    relations, sides, shape = scope.sides([*first.children, *(part for link in more for part in link.children[:2])])
    used = set(relations) - {t.EQ}
    if not (used <= {t.LE, t.LT} or used <= {t.GE, t.GT}):
        raise scope.error(first, "the inequalities of a chain must all point the same way.")
    overall = next((relation for relation in (t.LT, t.GT, t.LE, t.GE) if relation in used), t.EQ)
    links = [*zip(relations, sides, sides[1:], strict=False), (overall, sides[0], sides[-1])]
    return [comparison(*link, shape) for link in links]
