"""Guess which instances of a cited fact a step needs, by matching its terms against those of the step.

A wrong guess costs only time: the kernel makes each instance, and the solver must still derive the step.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache

from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term

Binding = dict[Symbol, Term]
ANYTHING = t.variable("_")  # stands in a pattern for a quantified variable that is not being sought
_TRANSPARENT = t.ARITHMETIC | t.RELATIONS | t.CONNECTIVES | {t.ALL}
MAX_INSTANCES = 40
_MAX_GUESSES = 4


class Pool:
    """The terms of a step so far, by their head symbols, in order of appearance."""

    def __init__(self) -> None:
        self.by_head: dict[object, list[Term]] = {}
        self.seen: set[Term] = set()
        self.variables: dict[Symbol, None] = {}
        self.matches: dict[Term, list[Term | None]] = {}  # of a pattern, with each term like it

    def add(self, term: Term) -> None:
        if term not in self.seen:
            self.seen.add(term)
            if isinstance(term.head, Symbol) and term.head.variable:
                self.variables[term.head] = None
            if term.args:
                self.by_head.setdefault(term.head, []).append(term)
            for arg in term.args:
                self.add(arg)

    def like(self, pattern: Term) -> Sequence[Term]:
        return self.by_head.get(pattern.head, ())


def match(pattern: Term, term: Term, sought: Collection[Symbol], binding: Binding, depth: int = 0) -> Binding | None:
    """Extend a binding of the sought variables so that the pattern becomes the term, or return None."""
    head, other = pattern.head, term.head
    if head is ANYTHING or (type(head) is Symbol and head.placeholder):
        return binding
    if type(other) is Symbol and other.placeholder:  # "for some L" may be any number
        return binding
    if type(head) is Symbol and head in sought:
        return _match_variable(head, pattern, term, sought, binding, depth)
    if head is t.ADD and pattern.args[1] == t.ONE:
        if type(other) is Fraction and other >= 1:
            return match(pattern.args[0], t.number(other - 1), sought, binding, depth)
        if other is t.ADD and term.sort == t.NAT and type(last := term.args[1].head) is Fraction and last > 1:
            one_less = t.ADD(term.args[0], t.number(last - 1))  # k + 2 is one more than k + 1
            return match(pattern.args[0], one_less, sought, binding, depth)
    if head is not other and (type(head) is not type(other) or head != other):
        return None
    found = _match_all(pattern.args, term.args, sought, binding, depth + (head is None))
    if found is None and head in (t.ADD, t.MUL):
        return _match_all(pattern.args, term.args[::-1], sought, binding, depth)
    return found


def _match_all(
    patterns: Sequence[Term], terms: Sequence[Term], sought: Collection[Symbol], binding: Binding, depth: int
) -> Binding | None:
    for pattern, term in zip(patterns, terms, strict=True):
        if (extended := match(pattern, term, sought, binding, depth)) is None:
            return None
        binding = extended
    return binding


def _match_variable(
    head: Symbol, pattern: Term, term: Term, sought: Collection[Symbol], binding: Binding, depth: int
) -> Binding | None:
    if head in binding:
        if binding[head] is term:
            return binding
        return match(t.apply(binding[head], *pattern.args), term, set(sought) - {head}, binding, depth)
    if not pattern.args:
        return {**binding, head: term} if not term.loose and head.result.admits(term.sort) else None
    places = [arg.head for arg in pattern.args if type(arg.head) is int]
    if len(set(places)) == len(pattern.args):
        if not term.loose <= set(places):
            return None
        value = _renumbered(term, {place: len(places) - 1 - i for i, place in enumerate(places)})
        for _ in places:
            value = Term(None, (value,))
        return {**binding, head: value} if head.sort.admits(value.sort) else None
    other = term.head
    if isinstance(other, Symbol) and other.variable and head.sort.admits(other.sort):
        return _match_all(pattern.args, term.args, sought, {**binding, head: t.as_term(other)}, depth)
    return None


def _renumbered(term: Term, numbers: Mapping[int, int], depth: int = 0) -> Term:
    if not term.loose or max(term.loose) < depth:
        return term
    if type(term.head) is int:
        return Term(numbers[term.head - depth] + depth)
    return Term(term.head, tuple(_renumbered(a, numbers, depth + (term.head is None)) for a in term.args), term.hint)


def _patterns(term: Term, inside: bool) -> Iterator[Term]:
    """The applications in a formula; with `inside`, those under sums and operators too."""
    if term.head is None:
        yield from _patterns(t.apply(term, ANYTHING()), inside)
        return
    if term.args and term.head not in _TRANSPARENT and not t.placeholder_of(term):
        yield term
    for arg in term.args:
        if inside or arg.head is not None or term.head is t.ALL:
            yield from _patterns(arg, inside)


@cache
def _unknown(sort: t.Sort) -> Symbol:
    """The same variable is sought in every "for all", so that they have patterns in common."""
    return t.variable("?", t.Sort(sort.result), sort.arity)


@lru_cache(maxsize=4096)
def _quantifier_patterns(universal: Term) -> tuple[Symbol, tuple[Term, ...]]:
    sought = _unknown(t.variable_for(universal, "?").sort)
    patterns = dict.fromkeys(_patterns(t.instance(universal, t.as_term(sought)), True))
    useful = [pattern for pattern in patterns if sought in pattern.symbols and pattern.head is not sought]
    # A(s) is in nearly every range, so it would call for every state in sight.
    return sought, tuple([pattern for pattern in useful if pattern.head is not t.ACTIONS] or useful)


@lru_cache(maxsize=65536)
def _value_in(pattern: Term, term: Term, sought: Symbol) -> Term | None:
    return (match(pattern, term, (sought,), {}) or {}).get(sought)


def values_for(universal: Term, pool: Pool, in_scope: Iterable[Symbol] = ()) -> list[Term]:
    """The values of the variable at which a "for all" speaks of terms in the pool."""
    sought, patterns = _quantifier_patterns(universal)
    found: list[Term | None] = []
    for pattern in patterns:
        matches = pool.matches.setdefault(pattern, [])
        matches += [_value_in(pattern, term, sought) for term in pool.like(pattern)[len(matches) :]]
        found += matches
    values = list(dict.fromkeys(filter(None, found)))
    if not patterns or (not values and sought.sort != t.NAT):  # as for the ε and n of a limit: try the variables
        names = dict.fromkeys([*pool.variables, *(name for name in in_scope if name.variable)])
        alike = [name for name in names if name.sort == sought.sort and (name.parameters or name.style.within == "N")]
        sizes = [term for term in pool.by_head.get(t.ABS, ()) if not term.loose and term.depth < 4]
        return [t.as_term(name) for name in alike[:_MAX_GUESSES]] + (sizes[:2] if sought.sort == t.REAL else [])
    return values


def instances(
    formula: Term,
    sought: frozenset[Symbol],
    pool: Pool,
    namesakes: Mapping[str, Symbol],
    ignored: frozenset[Term] = frozenset(),
) -> list[Binding]:
    """Choose the sought variables so that terms of the formula are in the pool; failing that, by their names."""
    complete, partial = dict[object, Binding](), list[Binding]()
    patterns = _schema_patterns(formula, sought)
    budget = iter(range(50 * MAX_INSTANCES))

    def extend(position: int, binding: Binding, used: frozenset[Term]) -> None:
        if next(budget, None) is None:
            return
        if len(binding) == len(sought):
            complete.setdefault(frozenset(binding.items()), binding)
        elif position == len(patterns):
            partial.append(binding)
        else:
            pattern = patterns[position]
            if not pattern.symbols & sought <= binding.keys():
                for term in pool.like(pattern):
                    if term not in used and (found := match(pattern, term, sought, binding)):
                        extend(position + 1, found, used | {term})
            extend(position + 1, binding, used)

    extend(0, {}, ignored)
    if not complete:  # a variable that stands only in arithmetic may be found by a whole comparison, or a side of one
        patterns = (*_arithmetic_patterns(formula, sought), *patterns)
        budget = iter(range(20 * MAX_INSTANCES))
        most = max(map(len, partial), default=0)
        extend(0, {}, ignored)
        for binding in partial:
            named = {x: namesakes.get(x.name) for x in sought - binding.keys()}
            filled = {x: t.as_term(y) for x, y in named.items() if y and x.sort.admits(y.sort)}
            if len(binding) >= most and len(filled) == len(named):
                complete.setdefault(frozenset((binding | filled).items()), binding | filled)
    return list(complete.values())[:MAX_INSTANCES]


@lru_cache(maxsize=4096)
def _arithmetic_patterns(formula: Term, sought: frozenset[Symbol]) -> tuple[Term, ...]:
    def comparisons(term: Term) -> Iterator[Term]:
        if term.head is None:
            yield from comparisons(t.apply(term, ANYTHING()))
        elif term.head in t.RELATIONS:
            yield from (part for part in (term, *term.args) if part.depth > 2 and part.head in _TRANSPARENT)
        elif term.head in t.CONNECTIVES or t.is_universal(term):
            for arg in reversed(term.args):
                yield from comparisons(arg)

    return tuple(pattern for pattern in dict.fromkeys(comparisons(formula)) if not pattern.symbols.isdisjoint(sought))


@lru_cache(maxsize=4096)
def _schema_patterns(formula: Term, sought: frozenset[Symbol]) -> tuple[Term, ...]:
    parts = reversed(formula.args) if formula.head is t.IMPLIES else [formula]  # the conclusion first
    patterns = dict.fromkeys(pattern for part in parts for pattern in _patterns(part, False))
    return tuple(p for p in patterns if p.head not in sought | {t.ACTIONS} and not p.symbols.isdisjoint(sought))
