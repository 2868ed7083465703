"""The clauses that are more than one formula: declarations, definitions, chains, and values for a cited theorem.

The left side of a definition shows how the new symbol is written.
"""

from collections.abc import Iterator, Sequence

from lark import Token

from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem
from exactmdp.logic.kernel.terms import NAT, REAL, Style, Symbol, Term
from exactmdp.logic.language.formulas import PLACES, Vocabulary
from exactmdp.logic.language.shapes import comparison, for_all, index
from exactmdp.logic.language.syntax import SyntaxNode, SyntaxPart, name_of

# For `example` lines: the fewest steps in which a state can reach a terminal whatever the actions are.
RANK = Symbol("rank", NAT, (NAT,), style=Style(("S",)))
_RECURSION = "a recursion looks like 'x_0 = 1 and x_{k+1} = 2 x_k where k ∈ ℕ'."


def declare(
    nodes: Sequence[SyntaxNode], scope: Vocabulary, variable: bool = True
) -> tuple[list[Symbol], list[Term], Vocabulary]:
    """Return the new symbols, the hypotheses that their declarations imply, and the scope with them."""
    symbols, implied, functions = [], [], []
    for node in nodes:
        for token in node.children[0].children:
            result, style, bound = _kind(node, scope)
            symbol = Symbol(name_of(token), result, (NAT,) * len(style.places), variable, style)
            symbols.append(symbol)
            if bound:
                implied.append(t.LT(symbol(), bound))
            scope = scope.including(symbol, token)
            if style.places:
                functions.append((symbol, node.data == "policies"))
    return symbols, implied + [formula for each in functions if (formula := scope.implied_by(*each))], scope


def _kind(node: SyntaxNode, scope: Vocabulary) -> tuple[t.Sort, Style, Term | None]:
    if node.data == "element":
        domain = node.children[1]
        if domain.children in (["ℝ", None], ["R", None]):
            return REAL, Style(), None
        within, bound = scope.domain(domain)
        return NAT, Style(within=within), bound
    _, domains, target = node.children
    return *scope.kind_of_function(domains, None if node.data == "policies" else target, node), None


def read_definition(
    head: SyntaxNode,
    body: SyntaxNode,
    recursion: SyntaxNode | None,
    nodes: Sequence[SyntaxNode],
    provisos: Sequence[SyntaxNode],
    scope: Vocabulary,
) -> tuple[Symbol, tuple[Theorem, ...], Vocabulary]:
    """Return a defined symbol, its equation or the two of a recursion, and the scope with its parameters."""
    declared, implied, inner = declare(nodes, scope)
    name, *written = _left_side(recursion.children[0] if recursion else head, scope)
    counted = [word.removesuffix("+") for word, _ in written if word.endswith("+")]
    written = [(word.removesuffix("+"), place) for word, place in written]
    if len(counted) != (recursion is not None):
        raise scope.error(head, _RECURSION)
    parameters, places = [inner.symbols.get(word) for word, _ in written], [place for _, place in written]
    if len(parameters) != len(declared) or set(parameters) != set(declared):
        raise scope.error(head, "each name after 'where' must stand once on the left of the definition, and no other.")
    ordered = sorted(declared, key=parameters.index)
    for i, parameter in enumerate(ordered):
        its_places = parameter.style.places
        if places[i] == "below" and parameter.sort == NAT:
            places[i] = "N"
        elif places[i] == "above" and parameter.sort == NAT:
            places[i] = "power"
        elif places[i] == "bracket" and not its_places:
            places[i] = parameter.style.within if parameter.style.within != "N" else "R"
        if "N" in its_places or places[i] == "bracket" or (places[i] == "R" and parameter.sort != REAL):
            raise scope.error(head, "write an index as a subscript, and a function as a subscript or an operand.")
    bracket = tuple(place for place in places if place in ("S", "A", "R"))
    if "R" not in bracket and bracket not in PLACES | {("S", "S")}:
        raise scope.error(head, "in brackets, write a state first and then an action.")
    predicate = head.data == "predicate"
    ranges = [formula for formula in implied if formula.head is t.LT]
    style = Style(
        tuple(places),
        tuple(parameter.style.places for parameter in ordered),
        conditional=any(head.find_data("conditional")),
        article="".join(word + " " for word in head.children[1].split()[1:]) if predicate else "",
        parameters=tuple(ordered),
        ranges=tuple(ranges),
        provided=tuple(part for node in provisos for part in t.conjuncts(inner.formula(node))),
    )
    if recursion:
        counter = inner.symbols[counted[0]]
        return *_by_recursion(name[0], style, counter, (head, body), recursion, inner), inner
    symbol, theorem = kernel.define(name[0], ordered, inner.formula(body) if predicate else inner.number(body), style)
    return symbol, (theorem,), inner


def _by_recursion(
    name: str, style: Style, counter: Symbol, start: tuple[SyntaxNode, SyntaxNode], step: SyntaxNode, scope: Vocabulary
) -> tuple[Symbol, tuple[Theorem, ...]]:
    """Define a symbol by its values at 0 and at k + 1. The second may use it at k, and at any state or action."""
    parameters = style.parameters
    draft = Symbol(name, REAL, tuple(each.sort for each in parameters), style=style)
    inner = scope.including(draft, step)
    points = [each.sort == NAT and each is not counter for each in parameters]
    previous = t.variable(name, REAL, sum(points))

    def earlier(term: Term) -> Term:
        args = tuple(map(earlier, term.args))
        if term.head is not draft:
            return Term(term.head, args, term.hint)
        if any(arg != t.as_term(each) for arg, each, free in zip(args, parameters, points, strict=True) if not free):
            raise scope.error(step, f"the value at {counter.name} + 1 may use only those at {counter.name}.")
        return previous(*(arg for arg, free in zip(args, points, strict=True) if free))

    at_zero = draft(*(t.ZERO if each is counter else t.as_term(each) for each in parameters))
    first, later = inner.number(start[1]), earlier(inner.number(step.children[1]))
    if inner.number(start[0]) != at_zero or not first.symbols.isdisjoint({draft, counter}):
        raise scope.error(step, _RECURSION)
    return kernel.define_by_recursion(name, parameters, counter, first, previous, later, style)


def _left_side(head: SyntaxNode, scope: Vocabulary) -> list[tuple[str, str]]:
    """The symbol's name, then each parameter's, with where it stands."""

    def word(node: SyntaxPart) -> str:
        if not isinstance(node, Token) and node.data == "add" and node.children[1].children == ["1"]:
            return word(node.children[0]) + "+"  # the k + 1 of a recursion
        while not isinstance(node, Token) and node.data == "run" and len(node.children) == 1:
            node = node.children[0]
        if not isinstance(node, Token) or node.type != "NAME":
            raise scope.error(head, "the left of a definition looks like f(s), Q_v(s, a), (T v)(s) or 'v is small'.")
        return name_of(node)

    def walk(run: SyntaxNode) -> Iterator[tuple[str, str]]:
        first, *rest = run.children if run.data == "run" else [run]
        if not isinstance(first, Token) and first.data == "norm":
            yield from [("‖", ""), (word(first.children[0]), "operand")]
        elif not isinstance(first, Token) and first.data == "group" and len(first.children) == 1:
            yield from walk(first.children[0])
        else:
            yield word(first), ""
        for item in rest:
            if isinstance(item, Token) or item.data not in ("subscript", "superscript", "group", "conditional"):
                yield word(item), "operand"
            else:
                parts = [*item.children[1:], item.children[0]] if item.data == "conditional" else item.children
                place = {"subscript": "below", "superscript": "above"}.get(item.data, "bracket")
                yield from ((word(part), place) for part in parts)

    if head.data == "predicate":
        subject, _, name, target = head.children
        return [(word(name), ""), (word(subject), "subject"), *([(word(target), "object")] if target else [])]
    found = list(walk(head))
    order = [("", "below", "above", "operand", "bracket").index(place) for _, place in found]
    if found[0][0] == "‖":
        fits = order in ([0, 3], [0, 3, 1])
    else:
        fits = order == sorted(order) and order.count(2) <= 1 and order.count(3) <= 1
    if not fits:
        raise scope.error(head, "a definition has subscripts, then at most one superscript and operand, then brackets.")
    return found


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
        return [for_all(ranges, formula) for formula in chain_links(first.children[1], more, inner)]
    if first.data == "implies":
        return [t.IMPLIES(scope.formula(first.children[0]), f) for f in chain_links(first.children[1], more, scope)]
    if first.data != "comparison":
        raise scope.error(first, "a chain begins with a comparison, such as x ≤ y.")
    relations, sides, shape = scope.sides([*first.children, *(part for link in more for part in link.children[:2])])
    used = set(relations) - {t.EQ}
    if not (used <= {t.LE, t.LT} or used <= {t.GE, t.GT}):
        raise scope.error(first, "the inequalities of a chain must all point the same way.")
    overall = next((relation for relation in (t.LT, t.GT, t.LE, t.GE) if relation in used), t.EQ)
    links = [*zip(relations, sides, sides[1:], strict=False), (overall, sides[0], sides[-1])]
    return [comparison(*link, shape) for link in links]
