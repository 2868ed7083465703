"""Let the solver look for values that satisfy some formulas, in a model where every range is short.

Over a range of at most `size` members, a sum, a maximum or a "for all" can be written out term by term. What is left
is plain arithmetic, which the solver understands in full. So its "sat" means that there really are such values.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactmdp import interrupts
from exactmdp.logic.checking.records import Fact, Proposition
from exactmdp.logic.kernel import smt
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging, arguments_of, bound_of
from exactmdp.theorems.semantics import ExhaustedError

_SIZES = (1, 2, 3, 8)
_MAX_TERMS = 5_000
_MAX_COUNT = 100
_OPERATORS = {"V-star": "T", "V-pi": "T-pi"}
_SEARCH_LIMIT, _SEARCH_MS = 600_000, 3_000  # the solver does not count all its work, so the clock is needed too


class Trial(NamedTuple):
    """A kind of model to look in. A fixed `discount` and `certain` probabilities keep the question linear."""

    states: int
    actions: int  # in each state
    discount: Fraction | None = None
    certain: bool = False


class _Unroller:
    """`limits` collects what keeps the ranges short. `cut` is set if a "for all k ∈ ℕ" had to be stopped."""

    def __init__(self, statement: Proposition, size: int, horizon: int, trial: Trial | None = None) -> None:
        self.statement, self.size, self.horizon = statement, size, horizon
        self.trial = trial
        self.definitions: dict[object, Fact] = {fact.defines: fact for fact in statement.definitions}
        self.solved: set[object] = set()
        self.limits: list[Term] = []
        self.cut = False
        self.done: dict[Term, Term] = {}

    def unrolled(self, term: Term) -> Term:
        if term not in self.done:
            if len(self.done) > _MAX_TERMS:
                raise ExhaustedError
            self.done[term] = self._unrolled(term)
        return self.done[term]

    def _unrolled(self, term: Term) -> Term:
        head, args = term.head, term.args
        if self.trial and (simpler := self._on_trial(term, self.trial)):
            return simpler
        definition = self.definitions.get(head)
        if definition and definition.bundled and definition.label in _OPERATORS:
            return self._solution(term, _OPERATORS[definition.label])
        if definition and definition.counter:
            return self._recurred(term, definition, definition.counter)
        if head is t.LIMIT or t.placeholder_of(term):
            raise ExhaustedError
        if (body := self.statement.unfolded(term)) is not None:
            return self.unrolled(body)
        if head is t.ALL:
            bound = bound_of(term)
            self.cut |= bound is None
            below = range(self.horizon) if bound is None else self._below(self.unrolled(t.shifted(bound, -1)))
            return _all_of([self.unrolled(t.apply(args[0], t.number(i))) for i in below])
        if head in (t.SUM, t.MAX):
            count = self.unrolled(args[0])
            total = t.ZERO
            for i in self._below(count):
                each = self.unrolled(t.apply(args[1], t.number(i)))
                larger = t.IF(t.GE(total, each), total, each) if i else each
                total = t.IF(t.LT(t.number(i), count), t.ADD(total, each) if head is t.SUM else larger, total)
            return total
        if head is t.POWER:
            base, exponent = map(self.unrolled, args)
            power = t.ONE
            for i in self._below(exponent):
                power = t.MUL(power, t.IF(t.LT(t.number(i), exponent), base, t.ONE))
            return power
        return Term(head, tuple(map(self.unrolled, args)))

    def _on_trial(self, term: Term, trial: Trial) -> Term | None:
        head, args = term.head, term.args
        if head in (t.STATES, t.ACTIONS):
            return t.number(trial.states if head is t.STATES else trial.actions)
        if trial.discount and isinstance(head, Symbol) and head.name == "γ":
            return t.number(trial.discount)
        if trial.certain and head is t.MUL and isinstance(args[0].head, Symbol) and args[0].head.style.conditional:
            return t.IF(t.EQ(self.unrolled(args[0]), t.ONE), self.unrolled(args[1]), t.ZERO)
        return None

    def _solution(self, term: Term, label: str) -> Term:
        """V* or V^π is an unknown function, of which the Bellman equation is demanded."""
        head, (*policy, state), s = term.head, term.args, t.variable("s")
        assert isinstance(head, Symbol)
        if (key := (head, *policy)) not in self.solved:
            self.solved.add(key)
            operator = next(fact.defines for fact in self.statement.definitions if fact.label == label and fact.defines)
            swept = operator(*policy, t.abstract(head(*policy, s()), s), s())
            self.limits.append(self.unrolled(Ranging(s, t.STATES()).every(t.EQ(head(*policy, s()), swept))))
        return head(*policy, self.unrolled(state))

    def _recurred(self, term: Term, definition: Fact, counter: Symbol) -> Term:
        values = arguments_of(term)
        count = self.unrolled(values[counter])

        def at(n: int) -> Term:
            body = definition.theorems[n > 0].conclusion.args[1]
            return self.unrolled(t.substitute(body, {**values, counter: t.number(max(n - 1, 0))}))

        if isinstance(count.head, Fraction):
            return at(int(count.head))
        value = at(0)
        for n in self._below(count):
            value = t.IF(t.LT(t.number(n), count), at(n + 1), value)
        return value

    def _below(self, count: Term) -> range:
        """The numbers that may lie below `count`. There is always one, so each use must be guarded by i < count."""
        if isinstance(count.head, Fraction) and count.head <= _MAX_COUNT:
            return range(max(int(count.head), 1))
        self.limits.append(t.LE(count, t.number(self.size)))
        return range(self.size)


def _all_of(formulas: Sequence[Term]) -> Term:
    """Join formulas by "and", half and half, so that many of them do not nest deeply."""
    half = len(formulas) // 2
    return t.AND(_all_of(formulas[:half]), _all_of(formulas[half:])) if half else formulas[0]


def values_in_a_model(
    statement: Proposition, formulas: Sequence[Term], trial: Trial, horizon: int, unknowns: Sequence[Term]
) -> list[Fraction] | None:
    """Values of the unknowns at which the setting and the formulas hold, in a model of one kind.

    They are only the solver's suggestion: the caller tests them exactly.
    """
    unroller, encoder = _Unroller(statement, 3, horizon, trial), smt.Encoder(naming=True)
    try:
        plain = [unroller.unrolled(formula) for formula in (*(fact.formula for fact in statement.setting), *formulas)]
        demands = [f"(assert {encoder.write(formula, t.BOOL)})" for formula in (*plain, *unroller.limits)]
    except (ExhaustedError, RecursionError):
        return None
    probes = [f"(declare-const u{i} Real) (assert (= u{i} {encoder.write(x, t.REAL)}))" for i, x in enumerate(unknowns)]
    with interrupts.postponed():
        return _ask_for_values("\n".join([*encoder.lines, *demands, *probes]), len(unknowns))


def _ask_for_values(question: str, count: int) -> list[Fraction] | None:
    import z3

    solver = smt.new_solver(_SEARCH_LIMIT, _SEARCH_MS)
    solver.from_string(question)
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    values = [model.eval(z3.Real(f"u{i}", solver.ctx), model_completion=True) for i in range(count)]
    return [value.as_fraction() for value in values] if all(map(z3.is_rational_value, values)) else None


def solvable(statement: Proposition, formulas: Sequence[Term], horizon: int) -> bool | None:
    """Whether the solver finds a model of the setting and the formulas.

    The answer is None if it found one, but could ask only for k below `horizon` of a "for all k ∈ ℕ".
    """
    spoken_of = [*formulas, *(fact.formula for fact in statement.definitions_in(*formulas))]
    symbols = {symbol for formula in spoken_of for symbol in formula.symbols}
    # The setting's demands on actions and probabilities can always be met, so they count only if a formula uses them.
    setting = [
        fact.formula
        for fact in statement.setting
        if all(symbol in symbols for symbol in fact.formula.symbols if symbol.name == "P")
        and (t.ACTIONS not in fact.formula.symbols or any(each.name in ("A", "P") for each in symbols))
    ]
    for size in _SIZES:
        unroller = _Unroller(statement, size, horizon)
        try:
            plain = [unroller.unrolled(formula) for formula in (*setting, *formulas)]
            question = smt.obligation([*plain, *unroller.limits], t.FALSE, naming=True)
        except (ExhaustedError, RecursionError):
            return False
        if smt.answer(question) == "sat":
            return None if unroller.cut else True
    return False
