"""The clauses that are more than one formula: declarations, definitions, chains, and values for a cited theorem.

The left side of a definition shows how the new symbol is written.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from lark import Token

from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem
from exactmdp.logic.kernel.terms import NAT, REAL, Style, Symbol, Term
from exactmdp.logic.language.formulas import Vocabulary
from exactmdp.logic.language.shapes import Ranging, comparison, for_all, index
from exactmdp.logic.language.syntax import Part, SyntaxNode, name_of

# For `example` lines: the fewest steps in which a state can reach a terminal whatever the actions are.
RANK = Symbol("rank", NAT, (NAT,), style=Style(("S",)))
_RESULTS = {"ℝ": REAL, "R": REAL, "ℕ": NAT, "N": NAT}
_SHAPES = {(), ("S",), ("S", "A"), ("S", "A", "S")}


def declare(
    nodes: Sequence[SyntaxNode], scope: Vocabulary, variable: bool = True
) -> tuple[list[Symbol], list[Term], Vocabulary]:
    """Return the new symbols, the hypotheses that their declarations imply, and the scope with them."""
    symbols, implied, policies = [], [], []
    for node in nodes:
        for token in node.children[0].children:
            result, style, bound = _kind(node, scope)
            symbol = Symbol(name_of(token), result, (NAT,) * len(style.places), variable, style)
            symbols.append(symbol)
            if bound:
                implied.append(t.LT(symbol(), bound))
            scope = scope.including(symbol, token)
            if node.data == "policies" and "is policy" in scope.symbols:  # it is not, in its own definition
                policies.append(symbol)
    return symbols, implied + [_is_policy(symbol, scope) for symbol in policies], scope


def _kind(node: SyntaxNode, scope: Vocabulary) -> tuple[t.Sort, Style, Term | None]:
    if node.data == "element":
        domain = node.children[1]
        if domain.children in (["ℝ", None], ["R", None]):
            return REAL, Style(), None
        within, bound = scope.domain(domain)
        return NAT, Style(within=within), bound
    _, domains, target = node.children
    names = [each.children for each in (domains.children if domains else ())]
    places = tuple("?" if argument else "N" if name == "ℕ" else str(name) for name, argument in names)
    if node.data == "policies":
        places, result = (*places, "S", "A"), REAL if set(places) <= {"N"} else None
    else:
        result = None if target.children[1] else _RESULTS.get(target.children[0])
    indices = places.count("N")
    if result is None or places[indices:] not in _SHAPES or indices > 2:
        raise scope.error(node, "a function is declared like S → ℝ, S × A → ℝ, ℕ × S → ℝ, S → ℕ or ℕ → policy.")
    return result, Style(places, conditional=node.data == "policies" or places[indices:] == ("S", "A", "S")), None


def _is_policy(symbol: Symbol, scope: Vocabulary) -> Term:
    names = (letter + "′" * primes for primes in count() for letter in "kjinm")
    unused = (name for name in names if name not in scope.symbols)
    indices = [Ranging(index(next(unused), "N"), None) for place in symbol.style.places if place == "N"]
    member = t.apply(t.as_term(symbol), *(each.name() for each in indices))
    return for_all(indices, scope.symbols["is policy"](member))


def read_definition(
    head: SyntaxNode, body: SyntaxNode, nodes: Sequence[SyntaxNode], scope: Vocabulary
) -> tuple[Symbol, Theorem, list[Term], Vocabulary]:
    """Return a defined symbol, its equation, the ranges of its parameters, and the scope with the parameters."""
    declared, implied, inner = declare(nodes, scope)
    name, *written = _left_side(head, scope)
    parameters, places = [inner.symbols.get(word) for word, _ in written], [place for _, place in written]
    if len(parameters) != len(declared) or set(parameters) != set(declared):
        raise scope.error(head, "each name after 'where' must stand once on the left of the definition, and no other.")
    ordered = sorted(declared, key=parameters.index)
    for i, parameter in enumerate(ordered):
        its_places = parameter.style.places
        if places[i] == "below" and parameter.sort == NAT:
            places[i] = "N"
        elif places[i] == "bracket" and not its_places:
            places[i] = parameter.style.within if parameter.style.within != "N" else "R"
        if "N" in its_places or places[i] == "bracket" or (places[i] == "R" and parameter.sort != REAL):
            raise scope.error(head, "write an index as a subscript, and a function as a subscript or an operand.")
    bracket = tuple(place for place in places if place in ("S", "A", "R"))
    if "R" not in bracket and bracket not in _SHAPES | {("S", "S")}:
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
    )
    symbol, theorem = kernel.define(name[0], ordered, inner.formula(body) if predicate else inner.number(body), style)
    return symbol, theorem, ranges, inner


def _left_side(head: SyntaxNode, scope: Vocabulary) -> list[tuple[str, str]]:
    """The symbol's name, then each parameter's, with where it stands."""

    def word(node: Part) -> str:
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
            if isinstance(item, Token) or item.data not in ("subscript", "group", "conditional"):
                yield word(item), "operand"
            else:
                parts = [*item.children[1:], item.children[0]] if item.data == "conditional" else item.children
                yield from ((word(part), "below" if item.data == "subscript" else "bracket") for part in parts)

    if head.data == "predicate":
        subject, _, name, target = head.children
        return [(word(name), ""), (word(subject), "subject"), *([(word(target), "object")] if target else [])]
    found = list(walk(head))
    order = [("", "below", "operand", "bracket").index(place) for _, place in found]
    if order != sorted(order) or order.count(2) > 1 or (found[0][0] == "‖" and len(found) > 2):
        raise scope.error(head, "a definition has subscripts, then at most one operand, then brackets.")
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
    if first.data != "comparison" or len(first.children) != 3:
        raise scope.error(first, "a chain begins with a single comparison, such as x ≤ y.")
    relations, sides, shape = scope.sides([*first.children, *(part for link in more for part in link.children[:2])])
    used = set(relations) - {t.EQ}
    if not (used <= {t.LE, t.LT} or used <= {t.GE, t.GT}):
        raise scope.error(first, "the inequalities of a chain must all point the same way.")
    overall = next((relation for relation in (t.LT, t.GT, t.LE, t.GE) if relation in used), t.EQ)
    links = [*zip(relations, sides, sides[1:], strict=False), (overall, sides[0], sides[-1])]
    return [comparison(*link, shape) for link in links]
