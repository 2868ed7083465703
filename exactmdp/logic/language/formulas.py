"""From syntax to terms.

Mathematics leaves much unwritten, and the declarations decide it: ``γ (x + y)`` is a product, ``v(s)`` an
application and ``T v`` an operator at work. Arithmetic and comparison on functions of states go state by state.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

from lark import Token

from exactmdp.english import counted
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import TENDS
from exactmdp.logic.kernel.terms import NAT, REAL, Style, Symbol, Term
from exactmdp.logic.language.shapes import (
    Ranging,
    Shape,
    Shaped,
    certain_choice,
    comparison,
    counts,
    for_all,
    function_of,
    index,
    is_action_term,
    key_of,
    partial_sums,
    pointwise,
    ranges_over,
)
from exactmdp.logic.language.syntax import MAX_DEPTH, SyntaxNode, SyntaxPart, line_of, name_of

_RELATIONS = {relation.name: relation for relation in t.RELATIONS} | {"!=": t.NE, "<=": t.LE, ">=": t.GE}
_OPERATIONS = {"add": t.ADD, "subtract": t.SUB, "multiply": t.MUL, "negative": t.NEG}
_CONNECTIVES = {"iff": t.IFF, "implies": t.IMPLIES, "either": t.OR, "both": t.AND, "negated": t.NOT}
_KINDS = {"S": "a state", "A": "an action", "N": "a natural number"}
_SHAPES = {(): "a number", ("S",): "a function of states", ("S", "A"): "a function of states and actions"}
_RESULTS = {"ℝ": REAL, "R": REAL, "ℕ": NAT, "N": NAT, "A": NAT}
PLACES = {(), ("S",), ("S", "A"), ("S", "A", "S")}


@dataclass(frozen=True)
class Vocabulary:
    """The symbols that a formula may use, and the file to name in an error."""

    symbols: Mapping[str, Symbol]
    source: str
    spare: frozenset[Symbol] = frozenset()

    def place(self, node: SyntaxPart) -> str:
        return f"{self.source}:{line_of(node)}"

    def error(self, node: SyntaxPart, message: str) -> FormatError:
        return FormatError(message, self.place(node))

    def including(self, symbol: Symbol, node: SyntaxPart) -> "Vocabulary":
        """Add a symbol. It may take the name of a `spare` one, which then cannot be written, and of no other."""
        key, plain = key_of(symbol), self.symbols.get(symbol.name)
        # A sequence x and an operator x with a subscript are both written x_k, so only one of them can be in scope.
        rivals = {key}
        if symbol.style.places[:1] == ("N",):
            rivals.add(f"{key}_")
        if key.endswith("_") and plain is not None and plain.style.places[:1] == ("N",):
            rivals.add(symbol.name)
        # So are a number x and a symbol xᵏ, which would look like its power.
        raised = symbol if key == symbol.name + "^" else self.symbols.get(key + "^")
        if raised is not None and "power" in raised.style.places and "operand" not in raised.style.places:
            rivals |= {symbol.name, symbol.name + "^"}
        clashing = {self.symbols[rival] for rival in rivals & self.symbols.keys()}
        if clashing - self.spare or key in ("S", "A") or set(key) & set("ℕℝ"):
            raise self.error(node, f"the name {quoted(symbol.name)} is taken. Choose another.")
        kept = {name: each for name, each in self.symbols.items() if name not in rivals}
        return replace(self, symbols={**kept, key: symbol})

    def lookup(self, token: Token, key: str) -> Symbol:
        if key in self.symbols:
            return self.symbols[key]
        name = name_of(token)
        hint = suggestion(key, self.symbols) or " Declare it after 'given'."
        if key + "^" in self.symbols and key + "_" not in self.symbols:
            hint = f" Declare it after 'given', or write {name}^π or {name}*."
        elif key + "_" in self.symbols:
            hint = f" It needs a subscript, as in {name}_x."
        elif name.endswith("*") and name[:-1] in self.symbols:
            hint = " Declare it after 'given' or, for a product, put spaces around the *."
        elif name[0] in self.symbols and name[1:] in self.symbols:
            hint = f" Did you mean '{name[0]} {name[1:]}', with a space?"
        raise self.error(token, f"{quoted(name)} is not known here.{hint}")

    def domain(self, node: SyntaxNode) -> tuple[str, Term | None]:
        """Read S, A(s) or ℕ as a kind of index and its bound."""
        name, state = node.children
        if name == "A" and state is not None:
            return "A", t.ACTIONS(self.index(state, "S"))
        if state is None and name in ("S", "ℕ", "N"):
            return ("S", t.STATES()) if name == "S" else ("N", None)
        raise self.error(node, "a variable here runs over S, A(s) or ℕ, or below a bound as in i < n.")

    def range(self, node: SyntaxNode) -> tuple[Ranging, "Vocabulary"]:
        name, limit, *more = node.children
        if node.data in ("function_range", "policy_range"):
            result, style = self.kind_of_function(limit if more else None, more[0] if more else None, node)
            symbol = t.variable(name_of(name), result, len(style.places), style)
            inner = self.including(symbol, name)
            return Ranging(symbol, None, inner.implied_by(symbol, policy=not more)), inner
        if node.data == "above":
            symbol = t.variable(name_of(name), NAT if counts(name_of(name)) else REAL)
            return Ranging(symbol, None, _RELATIONS[limit](symbol(), self.number(more[0]))), self.including(
                symbol, name
            )
        if node.data == "range" and limit.children in (["ℝ", None], ["R", None]):
            symbol = t.variable(name_of(name), REAL)
            return Ranging(symbol, None), self.including(symbol, name)
        within, bound = ("N", self.index(limit, "N")) if node.data == "below" else self.domain(limit)
        symbol = index(name_of(name), within)
        return Ranging(symbol, bound), self.including(symbol, name)

    def kind_of_function(
        self, domains: SyntaxNode | None, target: SyntaxNode | None, node: SyntaxPart
    ) -> tuple[t.Sort, Style]:
        """Read S × A → ℝ as the sort of the values and how the function is written. No target means a policy."""
        names = [each.children for each in (domains.children if domains else ())]
        places = tuple("?" if argument else "N" if name == "ℕ" else str(name) for name, argument in names)
        if target is None:
            places, result = (*places, "S", "A"), REAL if set(places) <= {"N"} else None
        else:
            result = None if target.children[1] else _RESULTS.get(target.children[0])
        indices = places.count("N")
        within = "A" if target is not None and target.children[0] == "A" else "N"
        if result is None or places[indices:] not in ({("S",)} if within == "A" else PLACES) or indices > 2:
            raise self.error(node, "a function is declared like S → ℝ, S × A → ℝ, ℕ × S → ℝ, S → A or ℕ → policy.")
        return result, Style(places, conditional=target is None or places[indices:] == ("S", "A", "S"), within=within)

    def implied_by(self, symbol: Symbol, policy: bool) -> Term | None:
        """What is said of a function by declaring it a policy, or one from states to actions."""
        names = (letter + "′" * primes for primes in count() for letter in "kjinm")
        unused = (name for name in names if name not in self.symbols)
        indices = [Ranging(index(next(unused), "N"), None) for place in symbol.style.places if place == "N"]
        member = t.apply(t.as_term(symbol), *(each.name() for each in indices))
        if symbol.style.within == "A":
            s = index(next(name for primes in count() if (name := "s" + "′" * primes) not in self.symbols), "S")
            return for_all([*indices, Ranging(s, t.STATES())], t.LT(t.apply(member, s()), t.ACTIONS(s())))
        if policy and "is policy" in self.symbols:  # it is not, in its own definition
            return for_all(indices, self.symbols["is policy"](member))
        return None

    def ranges(self, nodes: Sequence[SyntaxNode]) -> tuple[list[Ranging], "Vocabulary"]:
        found, scope = [], self
        for node in nodes:
            each, scope = scope.range(node)
            found.append(each)
        return found, scope

    def formula(self, node: SyntaxNode) -> Term:
        kind, parts = node.data, node.children
        if kind in _CONNECTIVES:
            return _CONNECTIVES[kind](*map(self.formula, parts))
        if kind in ("every", "some"):
            ranges, inner = self.ranges(parts[0].children)
            body = inner.formula(parts[1])
            for each in reversed(ranges):
                body = each.every(body) if kind == "every" else each.some(body)
            return self._shallow(body, node)
        if kind == "comparison":
            relations, sides, shape = self.sides(parts)
            links = zip(relations, sides, sides[1:], strict=False)
            return self._shallow(t.conjunction([comparison(*link, shape) for link in links]), node)
        if kind == "tends":
            k = index(name_of(parts[2]), "N")
            member, limit = self.including(k, parts[2]).value(parts[0]), self.value(parts[1])
            shape = self._common_shape([member, limit], node)
            points = [index(name, place) for name, place in zip(("s", "a", "s′"), shape, strict=False)]
            here, there = [t.apply(side.term, *(x() for x in points[: len(side.shape)])) for side in (member, limit)]
            return for_all(ranges_over(shape, points), TENDS(t.abstract(here, k), there))
        if kind == "run" and parts in (["false"], ["contradiction"]):
            return t.FALSE
        if kind == "member":
            within, bound = self.domain(parts[1])
            if bound is None:
                raise self.error(node, "only membership of S or A(s) can be stated.")
            return t.LT(self.index(parts[0], within), bound)
        if kind == "predicate":
            symbol = self.lookup(parts[2], f"is {name_of(parts[2])}")
            nodes = [part for part in (parts[0], parts[3]) if part is not None]
            if len(nodes) != len(symbol.parameters):
                raise self.error(node, f"'is {symbol.name}' {'needs' if len(nodes) == 1 else 'takes no'} 'for …'.")
            return symbol(*(self._operand(symbol, i, self.value(part), part) for i, part in enumerate(nodes)))
        if kind == "run" and len(parts) == 1 and _is(parts[0], "group") and len(parts[0].children) == 1:
            return self.formula(parts[0].children[0])
        raise self.error(node, "a statement is needed here, such as x ≤ y.")

    def sides(self, parts: Sequence[SyntaxNode]) -> tuple[list[Symbol], list[Shaped], Shape]:
        """Read a ≤ b = c as its relations, its sides and the shape that they share."""
        sides = [self.value(part) for part in parts[::2]]
        relations = [_RELATIONS[part.children[0]] for part in parts[1::2]]
        shape = self._common_shape(sides, parts[0])
        if shape and (not set(relations) <= {t.EQ, t.LE, t.GE} or shape not in _SHAPES):
            raise self.error(parts[0], "whole functions are compared only by =, ≤ and ≥. Say at which states.")
        return relations, sides, shape

    def number(self, node: SyntaxPart) -> Term:
        return self.shaped(self.value(node), (), node)

    def function(self, names: Sequence[Token], body: SyntaxPart) -> Shaped:
        """Read the right side of f(s, a) = …, or with no names that of f = …."""
        if len(names) > 2:
            raise self.error(body, "a function here takes a state, or a state and an action.")
        points, inner = [index(name_of(name), place) for name, place in zip(names, "SA", strict=False)], self
        for point, name in zip(points, names, strict=True):
            inner = inner.including(point, name)
        return Shaped(function_of(points, inner.number(body)), ("S", "A")[: len(names)]) if names else self.value(body)

    def any_value(self, node: SyntaxPart) -> Term:
        """Read a number or a function. A difference of naturals is taken to be one."""
        return _whole(self.value(node).term)

    def index(self, node: SyntaxPart, place: str) -> Term:
        """Read a state, an action or an index."""
        term = _whole(self.number(node))
        kind = term.head.style.within if isinstance(term.head, Symbol) and term.head.variable else place
        if term.sort != NAT or {kind, place} == {"S", "A"}:
            raise self.error(node, f"{_KINDS[place]} is needed here.")
        return term

    def shaped(self, value: Shaped, shape: Shape, node: SyntaxPart) -> Term:
        """Return a value as a function of this shape. A number becomes a constant function."""
        if shape == ("S", "A") and value.shape == ("S",) and is_action_term(value.term):
            return certain_choice(value.term)
        self._require_shape(value, shape, node)
        return pointwise(lambda term: term, [value], shape).term

    def _require_shape(self, value: Shaped, shape: Shape, node: SyntaxPart) -> None:
        if value.shape not in ((), shape):
            wanted, found = (_SHAPES.get(each, "another kind of function") for each in (shape, value.shape))
            raise self.error(node, f"{wanted} is needed here, but this is {found}.")

    def value(self, node: SyntaxPart) -> Shaped:
        if isinstance(node, Token):
            return self._run([node])
        kind, parts = node.data, node.children
        if kind in _OPERATIONS:
            return self._combined(_OPERATIONS[kind], [self.value(part) for part in parts], node)
        if kind == "divide":
            if not _is(parts[1], "run") or self._factor(parts[1].children)[1]:
                raise self.error(node, "a / b c can be read in two ways. Write a / (b c) or (a / b) c.")
            return self._combined(t.DIV, [self.value(part) for part in parts], node)
        if kind == "run":
            return self._run(parts)
        if kind == "group" and len(parts) == 1:
            return self.value(parts[0])
        if kind == "choice":
            return Shaped(t.IF(self.formula(parts[1]), self.number(parts[0]), self.number(parts[2])))
        if kind == "binder":
            each, inner = self.range(parts[1])
            endless = parts[0].type == "SUM" and each.name.sort == NAT and each.condition is None
            if each.bound is None and not endless:
                raise self.error(node, "a sum or a maximum needs a finite range, such as i < n; or write Σ_{k∈ℕ}.")
            body = inner.number(parts[2])
            if each.bound is None:
                return Shaped(t.LIMIT(partial_sums(t.abstract(body, each.name))))
            if parts[0].type == "MIN":
                return Shaped(t.NEG(t.MAX(each.bound, t.abstract(t.NEG(body), each.name))))
            return Shaped((t.SUM if parts[0].type == "SUM" else t.MAX)(each.bound, t.abstract(body, each.name)))
        if kind == "limit":
            k = index(name_of(parts[0]), "N")
            member = self.including(k, parts[0]).value(parts[1])
            return pointwise(lambda term: t.LIMIT(t.abstract(term, k)), [member], member.shape)
        if kind == "absolute":
            return self._absolute(parts[0])
        if kind == "norm":
            inside = self.value(parts[0])
            if (norm := self.symbols.get("‖" + "".join(inside.shape))) is None:
                raise self.error(node, "‖…‖ takes a function of states, or of states and actions. For a number: |x|.")
            return Shaped(norm(inside.term))
        raise self.error(node, "a number or a function is needed here.")

    def _absolute(self, node: SyntaxNode) -> Shaped:
        first, *rest = node.children
        if first == "S" and not rest:
            return Shaped(t.STATES())
        if first == "A" and len(rest) == 1 and _is(rest[0], "group"):
            return Shaped(t.ACTIONS(self.index(rest[0], "S")))
        return self._combined(t.ABS, [self.value(node)], node)

    def _run(self, items: Sequence[SyntaxPart]) -> Shaped:
        product, rest = self._factor(items)
        while rest:
            if isinstance(rest[0], Token) and rest[0].type == "NUMBER":
                raise self.error(rest[0], f"an operator is missing before {rest[0]}. An index is written v_{rest[0]}.")
            bracket = _is(rest[0], "group")
            factor, rest = self._factor(rest)
            if bracket and isinstance(head := factor.term.head, Symbol) and head.style.within != "N":
                raise self.error(items[0], f"what stands before ({head.name}) is a number, not a function.")
            product = self._combined(t.MUL, [product, factor], items[0])
        return product

    def _factor(self, items: Sequence[SyntaxPart]) -> tuple[Shaped, Sequence[SyntaxPart]]:
        """Read one factor with its arguments and exponent, and return what is left."""
        value, rest = self._head(items, 0)
        if value.shape and rest and _is(rest[0], "group", "conditional"):
            value, rest = Shaped(t.apply(value.term, *self._arguments(rest[0], value.shape))), rest[1:]
        elif rest and isinstance(items[0], Token) and (name := _operator_of(value.term)):
            raise self.error(items[0], f"it is unclear how far {name} reaches. Use brackets, as in (T u) v or T(u v).")
        if rest and _is(rest[0], "superscript"):
            (exponent,) = self._arguments(rest[0], ("N",))
            value, rest = self._combined(t.POWER, [value, Shaped(exponent)], rest[0]), rest[1:]
        return value, rest

    def _head(self, items: Sequence[SyntaxPart], depth: int) -> tuple[Shaped, Sequence[SyntaxPart]]:
        first, rest = items[0], items[1:]
        if not isinstance(first, Token):
            if _is(first, "subscript", "superscript"):
                hint = " Write T_π for a policy's operator, and T^k v for k sweeps." if depth else ""
                raise self.error(first, f"nothing here takes a {first.data}.{hint}")
            if first.data == "norm" and rest and _is(rest[0], "subscript"):
                inside, (lower, *more) = self.value(first.children[0]), _children(rest[0])
                norm, weights = self.symbols.get("‖" + "".join(inside.shape) + "_"), self.value(lower)
                if norm is None or more or not weights.shape:
                    raise self.error(first, "‖v‖ is the maximum norm, and takes no subscript but a function's weights.")
                return Shaped(norm(inside.term, self._operand(norm, 1, weights, lower))), rest[1:]
            return self.value(first), rest
        if first.type == "NUMBER":
            top, bottom = map(t.number, Fraction(first).as_integer_ratio())
            return Shaped(top if bottom == t.ONE else t.DIV(top, bottom)), rest
        name, lowered = name_of(first), bool(rest) and _is(rest[0], "subscript")
        if name in ("max", "min") and name not in self.symbols and rest and _is(rest[0], "group"):
            x, y = self._arguments(rest[0], ("R", "R"))
            return Shaped(t.IF((t.GE if name == "max" else t.LE)(x, y), x, y)), rest[1:]
        symbol = self._raised(name, rest) or self.lookup(first, name + "_" * (lowered and name + "_" in self.symbols))
        places, args = symbol.style.places, list[Term]()
        if wanted := sum(place in ("N", "below") for place in places):
            if not lowered or len(below := _children(rest[0])) != wanted:
                raise self.error(first, f"{symbol.name} needs {counted(wanted, 'subscript')}.")
            for i, node in enumerate(below):
                whole = places[i] == "N"
                args.append(self.index(node, "N") if whole else self._operand(symbol, i, self.value(node), node))
            rest = rest[1:]
        if "power" in places:
            if self.value(_children(rest[0])[0]).shape:
                raise self.error(
                    first, f"a number of steps goes above {symbol.name}. Write T_π for a policy's operator."
                )
            args, rest = [*args, *self._arguments(rest[0], ("N",))], rest[1:]
        elif "above" in places:
            above = _children(rest[0])[0]
            args, rest = [*args, self._operand(symbol, len(args), self.value(above), above)], rest[1:]
        if "operand" in places:
            if not rest or depth > MAX_DEPTH:
                raise self.error(first, f"{symbol.name} needs something to act on, as in {symbol.name} v.")
            operand, rest = self._head(rest, depth + 1)
            args.append(self._operand(symbol, len(args), operand, first))
        shape = places[len(args) :]
        if "R" in shape:
            if not rest or not _is(rest[0], "group"):
                raise self.error(first, f"{symbol.name} needs its arguments in brackets.")
            return Shaped(symbol(*args, *self._arguments(rest[0], shape))), rest[1:]
        points = [index("", place) for place in shape]
        return Shaped(function_of(points, symbol(*args, *(point() for point in points))), shape), rest

    def _raised(self, name: str, rest: Sequence[SyntaxPart]) -> Symbol | None:
        """The symbol of Tᵏ or V^π, if that is what is written, and not a power of something else of that name."""
        lowered = bool(rest) and _is(rest[0], "subscript")
        if len(rest) <= lowered or not _is(rest[lowered], "superscript") or len(_children(rest[lowered])) != 1:
            return None
        key = name + "_" * lowered
        symbol, plain = self.symbols.get(key + "^"), self.symbols.get(key) or self.symbols.get(name)
        if symbol is None or plain is None:
            return symbol
        if "above" in symbol.style.places:
            return symbol if self.value(_children(rest[lowered])[0]).shape else None
        return symbol if "operand" in plain.style.places else None

    def _operand(self, symbol: Symbol, position: int, value: Shaped, node: SyntaxPart) -> Term:
        term = self.shaped(value, symbol.style.shapes[position], node)
        if not symbol.parameters[position].admits(term.sort):
            raise self.error(node, f"{symbol.name} needs natural numbers here.")
        return term

    def _arguments(self, node: SyntaxPart, places: Shape) -> list[Term]:
        parts = _children(node)
        if _is(node, "conditional"):
            parts = [*parts[1:], parts[0]]
        if len(parts) != len(places):
            raise self.error(node, f"expected {counted(len(places), 'argument')} here, not {len(parts)}.")
        pairs = zip(parts, places, strict=True)
        return [self.number(part) if place == "R" else self.index(part, place) for part, place in pairs]

    def _common_shape(self, values: Sequence[Shaped], node: SyntaxPart) -> Shape:
        shape = max((value.shape for value in values), key=len)
        for value in values:
            self._require_shape(value, shape, node)
        return shape

    def _combined(self, operation: Symbol, values: Sequence[Shaped], node: SyntaxPart) -> Shaped:
        value = pointwise(operation, values, self._common_shape(values, node))
        self._shallow(value.term, node)
        return value

    def _shallow(self, term: Term, node: SyntaxPart) -> Term:
        if term.depth > MAX_DEPTH:
            raise self.error(node, f"this formula is nested more than {MAX_DEPTH} deep.")
        return term


def _is(node: SyntaxPart, *kinds: str) -> bool:
    return not isinstance(node, Token) and node.data in kinds


def _operator_of(term: Term) -> str:
    """The name of the operator in T v or E_d v. What follows these could be read as part of the operand."""
    while term.head is None:
        term = term.args[0]
    return term.head.name if isinstance(term.head, Symbol) and "operand" in term.head.style.places else ""


def _children(node: SyntaxPart) -> list[SyntaxNode]:
    assert not isinstance(node, Token)
    return node.children


def _whole(term: Term) -> Term:
    """Read a difference in an index as a natural number. The checker then demands that it is not negative."""
    if term.head in (t.ADD, t.SUB, t.MUL):
        left, right = map(_whole, term.args)
        if left.sort == right.sort == NAT:
            return Term(t.MONUS if term.head is t.SUB else term.head, (left, right))
    return term
