"""Print terms, as text and as LaTeX at once.

Only names come from a proof file; all else is this fixed notation. The text is in the language of proof files, and
the checker reads each printed statement back and compares it with the term that was proved.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from exactmdp.document.maths import Math, separated
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import TENDS
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import (
    Ranging,
    Shape,
    bound_of,
    chooser_of,
    index,
    is_membership,
    series_terms,
    split_range,
    unused_name,
)
from exactmdp.logic.language.typeset import Phrase, closed_up, fenced, in_a_row, letter, script, signs, with_commas

# How tightly a printed number, and a printed statement, holds together: the loosest first.
_SUM, _TERM, _PRODUCT, _OPERATOR, _FACTOR, _NAME = range(6)
_OPEN, _OR, _AND, _CLAUSE = range(4)
_SIGMA, _LIM = Math("Σ", r"\sum"), Math("lim", r"\lim")


@dataclass(frozen=True)
class Printer:
    """Prints terms. `taken` holds the names in use, and `hidden` the variables that pointwise notation leaves out."""

    taken: frozenset[str]
    hidden: tuple[Symbol, ...] = ()

    @classmethod
    def of(cls, *terms: Term) -> "Printer":
        return cls(frozenset(symbol.name for term in terms for symbol in term.symbols))

    def fresh(self, function: Term, bound: Term | None = None) -> tuple[Symbol, "Printer"]:
        name = unused_name(function, bound, self.taken)
        return index(name, "N"), replace(self, taken=self.taken | {name})

    def opened(self, formula: Term) -> tuple[Ranging, Term, "Printer"]:
        if formula.head is t.ALL:
            name, inner = self.fresh(formula.args[0], bound_of(formula))
        else:
            name = t.variable_for(formula, unused_name(formula, None, self.taken))
            inner = replace(self, taken=self.taken | {name.name})
            if name.style.within == "A":  # its declaration says that it gives actions
                body = t.instance(formula, t.as_term(name))
                return Ranging(name, None, body.args[0]), body.args[1], inner
        return *split_range(formula, name), inner

    def range(self, each: Ranging) -> Math:
        name = letter(each.name.name)
        if each.condition and not each.name.parameters:
            return separated(signs(" "), self.sides(each.condition) or ())
        if each.condition and each.name.style.conditional:
            return in_a_row(name, " : ", Math("policy", r"\text{policy}"))
        if each.bound is None:
            return in_a_row(name, declaration(each.name, whole=True))
        if each.bound.head in (t.STATES, t.ACTIONS):
            return in_a_row(name, " ∈ ", self._set(each.bound))
        return in_a_row(name, " < ", self.number(each.bound))

    def _set(self, size: Term) -> Math:
        return in_a_row(letter("A"), fenced(self.number(size.args[0]))) if size.args else letter("S")

    def pointwise(self, formula: Term) -> tuple[Term, "Printer"] | None:
        """Find the comparison that a formula such as u ≤ v makes at each point, and a printer that hides the point."""
        points: list[Symbol] = []
        for place in "SA":
            if formula.head is t.ALL and not formula.args[0].hint:
                each, body = split_range(formula, index("", place))
                if each.bound != (t.ACTIONS(points[0]()) if points else t.STATES()):
                    return None
                points, formula = [*points, each.name], body
        if formula.head not in ((t.EQ, t.LE, t.GE) if points else t.RELATIONS) or is_membership(formula):
            return None
        return (formula, replace(self, hidden=tuple(points))) if all(_hides(a, points) for a in formula.args) else None

    def heading(self, formula: Term) -> tuple[Phrase, Term, "Printer"]:
        """Split off the leading "for all …: " and "if … then "."""
        words: Phrase = []
        printer = self
        while formula.head is t.IMPLIES or (t.is_universal(formula) and not printer._relation(formula)):
            if formula.head is t.IMPLIES:
                words += ["if ", *printer._clause(formula.args[0], _OR), " then "]
                formula = formula.args[1]
                continue
            each, formula, inner = printer.opened(formula)
            words = [*words[:-1], ", "] if words[-1:] == [": "] else [*words, "for all "]
            words += [printer.range(each), ": "]
            printer = inner
        return words, formula, printer

    def sides(self, formula: Term) -> tuple[Math, Math, Math] | None:
        """The left side, the relation and the right side of a comparison."""
        if not (found := self.pointwise(formula)):
            return None
        core, printer = found
        assert isinstance(core.head, Symbol)
        return printer.number(core.args[0]), signs(core.head.name), printer.number(core.args[1])

    def _relation(self, formula: Term) -> list[Math] | None:
        """The sides and signs of a comparison, or of a chain such as 0 ≤ γ ≤ 1."""
        if formula.head is t.AND and formula.args[1].head is not t.AND:
            first, second = map(self._relation, formula.args)
            used = {part.head for part in t.conjuncts(formula)}
            one_way = used <= {t.EQ, t.LE, t.LT} or used <= {t.EQ, t.GE, t.GT}  # x ≠ y ≠ z would suggest x ≠ z
            return first + second[1:] if one_way and first and second and first[-1] == second[0] else None
        found = self.pointwise(formula)
        if not found or not found[0].symbols >= set(found[1].hidden):
            return None
        return list(self.sides(formula) or ())

    def formula(self, formula: Term) -> Phrase:
        return self._clause(formula, _OPEN)

    def _clause(self, formula: Term, level: int) -> Phrase:
        words, tightness = self._words(formula)
        return words if tightness >= level else ["(", *words, ")"]

    def _words(self, formula: Term) -> tuple[Phrase, int]:
        head, args = formula.head, formula.args
        assert isinstance(head, Symbol)
        if parts := self._relation(formula):
            return [separated(signs(" "), parts)], _CLAUSE
        if head is TENDS:
            name, inner = self.fresh(Term(None, args[0].args, args[0].hint or "k"))
            tending = in_a_row(inner.number(t.apply(args[0], name())), " → ", self.number(args[1]))
            return [tending, " as ", in_a_row(letter(name.name), " → ∞")], _CLAUSE
        if head is t.IMPLIES or t.is_universal(formula):
            words, body, inner = self.heading(formula)
            return [*words, *inner.formula(body)], _OPEN
        if head is t.NOT and t.is_universal(args[0]):
            each, body, inner = self.opened(args[0])
            if body.head is t.NOT:
                return ["for some ", self.range(each), ": ", *inner.formula(body.args[0])], _OPEN
        if head is t.NOT:
            return ["not (", *self.formula(args[0]), ")"], _CLAUSE
        if head is t.IFF:
            return [*self._clause(args[0], _OR), " if and only if ", *self._clause(args[1], _OR)], _OPEN
        if head is t.AND:
            return [*self._clause(args[0], _AND), " and ", *self._clause(args[1], _CLAUSE)], _AND
        if head is t.OR:  # brackets around an "and" too, since few readers know which binds tighter
            left = self._clause(args[0], _OR if args[0].head is t.OR else _CLAUSE)
            return [*left, " or ", *self._clause(args[1], _CLAUSE)], _OR
        if head is t.LT:
            return [in_a_row(self.number(args[0]), " ∈ ", self._set(args[1]))], _CLAUSE
        subject, *objects = (self.function(*each)[0] for each in zip(args, head.style.shapes, strict=True))
        words = [subject, f" is {head.style.article}{head.name}"]
        return [*words, " for ", *objects] if objects else words, _CLAUSE

    def function(self, term: Term, shape: Shape) -> tuple[Math, int]:
        if shape == ("S", "A") and (actions := chooser_of(term)):
            return self.function(actions, ("S",))
        points = [index("", place) for place in shape]
        body = t.apply(term, *(point() for point in points))
        if _hides(body, points):
            return replace(self, hidden=tuple(points))._term(body)
        name, inner = self.fresh(term)
        return fenced(in_a_row(letter(name.name), " ↦ ", inner.function(t.apply(term, name()), shape[1:])[0])), _FACTOR

    def number(self, term: Term, level: int = _SUM) -> Math:
        math, tightness = self._term(term)
        return math if tightness >= level else fenced(math)

    def _term(self, term: Term) -> tuple[Math, int]:
        head, args = term.head, term.args
        if isinstance(head, Fraction):
            return signs(str(head).replace("-", "−")), _NAME if term.sort == t.NAT else _SUM
        assert isinstance(head, Symbol)
        if head in (t.ADD, t.SUB, t.MONUS):
            return in_a_row(self.number(args[0]), " + " if head is t.ADD else " − ", self.number(args[1], _TERM)), _SUM
        if _is_minimum(term):
            count, terms = args[0].args
            return self._binder(Math("min", r"\min"), count, Term(None, terms.args[0].args, terms.hint))
        if head is t.NEG:
            return in_a_row("−", self.number(args[0], _TERM)), _SUM
        if head is t.MUL:
            return self._product(term)
        if head is t.DIV:
            text = f"{self._leading(args[0]).text}/{self.number(args[1], _FACTOR).text}"
            return Math(text, rf"\frac{{{self.number(args[0]).source}}}{{{self.number(args[1]).source}}}"), _TERM
        if head is t.POWER:
            base = self.number(args[0], _FACTOR) if args[0].head is not t.POWER else fenced(self.number(args[0]))
            base = Math(base.text, f"{{{base.source}}}" if "^" in base.source else base.source)
            return in_a_row(base, script("^", self.number(args[1]))), _FACTOR
        if head in (t.ABS, t.STATES, t.ACTIONS):
            return fenced(self.number(args[0]) if head is t.ABS else self._set(term), "||"), _FACTOR
        if head is t.IF:
            words: Phrase = [self.number(args[1]), " if ", *self.formula(args[0]), " else ", self.number(args[2])]
            parts = (Math(part, rf"\text{{{part}}}") if isinstance(part, str) else part for part in words)
            return fenced(in_a_row(*parts)), _FACTOR
        if head in (t.SUM, t.MAX):
            return self._binder(_SIGMA if head is t.SUM else Math("max", r"\max"), *args)
        if head is t.LIMIT:
            series = series_terms(args[0])
            return self._binder(_SIGMA, None, series) if series else self._binder(_LIM, None, args[0])
        return self._application(head, args)

    def _binder(self, sign: Math, bound: Term | None, terms: Term) -> tuple[Math, int]:
        name, inner = self.fresh(terms, bound)
        below = in_a_row(letter(name.name), "→∞") if sign is _LIM else self.range(Ranging(name, bound))
        limits = Math(f"_{{{closed_up(below.text)}}} ", f"_{{{below.source}}}\\,")
        return in_a_row(sign, limits, inner.number(t.apply(terms, name()), _TERM)), _TERM

    def _leading(self, term: Term) -> Math:
        """Print a factor that something follows. T u v would leave open whether T acts on u or on u v."""
        math, level = self._product(term, followed=True) if term.head is t.MUL else self._term(term)
        return fenced(math) if level < _PRODUCT or level == _OPERATOR else math

    def _product(self, term: Term, followed: bool = False) -> tuple[Math, int]:
        first, second = term.args
        left, open_ended = self._leading(first), second.head in (t.SUM, t.MAX, t.LIMIT) or _is_minimum(second)
        if first.head is t.DIV:  # a fraction that is set upright needs no brackets
            left = Math(left.text, self.number(first).source)
        right = self.number(second, _TERM if open_ended else _FACTOR if followed else _OPERATOR)
        # Side by side, these would read as one number, as an application, or as a closing bar.
        dot = right.text[0].isdigit() or (right.text[0] == "(" and not first.symbols.isdisjoint(self.hidden))
        return in_a_row(left, " · " if dot else Math(" ", r"\,"), right), _TERM if open_ended else _PRODUCT

    def _application(self, head: Symbol, args: Sequence[Term]) -> tuple[Math, int]:
        style = head.style
        if head.name == "‖":
            inside, *weights = (self.function(*each)[0] for each in zip(args, style.shapes, strict=True))
            return in_a_row(fenced(inside, "‖‖"), *(script("_", each) for each in weights)), _FACTOR
        math, level, below, brackets = letter(head.name), _NAME, list[Math](), list[Math]()
        operand, above = None, None
        for i, (place, arg) in enumerate(zip(style.places, args, strict=True)):
            if place == "operand":
                operand = self.function(arg, style.shapes[i])
            elif place in ("N", "below"):
                below.append(self.number(arg) if place == "N" else self.function(arg, style.shapes[i])[0])
            elif place in ("power", "above"):
                above = self.number(arg) if place == "power" else self.function(arg, style.shapes[i])[0]
            elif arg.head not in self.hidden:
                brackets.append(self.number(arg))
        if below:
            math = in_a_row(math, script("_", with_commas(below)))
        if above:
            math = in_a_row(Math(math.text, f"{{{math.source}}}") if "^" in math.source else math, script("^", above))
            level = _FACTOR
        if operand:
            math = in_a_row(math, " ", operand[0]) if operand[1] == _NAME else in_a_row(math, fenced(operand[0]))
            level = _OPERATOR
        if not brackets:
            return math, level
        inside = (
            in_a_row(brackets[-1], " ¦ ", with_commas(brackets[:-1])) if style.conditional else with_commas(brackets)
        )
        return in_a_row(fenced(math) if operand else math, fenced(inside)), _FACTOR


def _is_minimum(term: Term) -> bool:
    """A minimum is held as −max (−x)."""
    return term.head is t.NEG and term.args[0].head is t.MAX and term.args[0].args[1].args[0].head is t.NEG


def _hides(term: Term, points: Sequence[Symbol]) -> bool:
    """Whether the points occur only as the whole bracket of a function, so that they can be left unwritten."""
    if term.symbols.isdisjoint(points):
        return True
    if term.head in (t.ADD, t.SUB, t.MUL, t.DIV, t.NEG, t.ABS, t.POWER):
        in_exponent = term.head is t.POWER and not term.args[1].symbols.isdisjoint(points)
        return not in_exponent and all(_hides(arg, points) for arg in term.args)
    if not isinstance(term.head, Symbol):
        return False
    bracket = tuple(place for place in term.head.style.places if place in ("S", "A", "R"))
    return (
        bracket == tuple(point.style.within for point in points)
        and term.args[-len(points) :] == tuple(point() for point in points)
        and all(arg.symbols.isdisjoint(points) for arg in term.args[: -len(points)])
    )


def formula_text(formula: Term) -> str:
    """Print a formula as plain text."""
    return "".join(part if isinstance(part, str) else part.text for part in phrase(formula))


def phrase(formula: Term) -> Phrase:
    """Print a formula in words and symbols."""
    return Printer.of(formula).formula(formula)


def operator_name(left: Term) -> Math:
    """Print the T_π of a definition whose left side is (T_π v)(s)."""
    assert isinstance(left.head, Symbol)
    places = left.head.style.places
    names = [
        letter(name.name) for arg, at in zip(left.args, places, strict=True) if at == "below" for name in arg.variables
    ]
    name = in_a_row(letter(left.head.name), script("_", with_commas(names))) if names else letter(left.head.name)
    above = [each for each, at in zip(left.head.style.parameters, places, strict=True) if at in ("above", "power")]
    return in_a_row(name, *(script("^", letter(each.name)) for each in above))


def declaration(symbol: Symbol, whole: bool = False) -> Math:
    """Print what a variable ranges over, after its name: "∈ ℝ" or ": S → ℝ". Of a sequence, `whole` or a member."""
    result = "A" if symbol.parameters and symbol.style.within == "A" else "ℕ" if symbol.result == t.NAT else "ℝ"
    places = [place.replace("N", "ℕ") for place in symbol.style.places if whole or place != "N"]
    return signs(f" : {' × '.join(places)} → {result}" if places else f" ∈ {result}")


def members(symbol: Symbol) -> Math:
    """Print a variable's name; for a sequence, its first members."""
    name, count = letter(symbol.name), symbol.style.places.count("N")
    if count == 1:
        return in_a_row(name, script("_", signs("0")), ", ", name, script("_", signs("1")), ", …")
    return in_a_row(name, script("_", signs(", ".join("ijkmn"[:count])))) if count else name
