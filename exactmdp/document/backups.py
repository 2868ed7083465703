"""The Bellman backup written out as a sum, with names or numbers in the place of the values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import terms_of
from exactmdp.arithmetic.rational import decimal_text
from exactmdp.document.abridging import first
from exactmdp.document.maths import Math, formula, name, separated
from exactmdp.document.numbers import decimal_math, symbol_math, value_math
from exactmdp.document.phrases import actions_text, applied
from exactmdp.document.sums import bracketed, factor, times, total
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP

_PLACES = 6  # a longer decimal is not read more easily than its fraction
_LONG_FRACTION = 1000  # a denominator from which a value is rounded inside a sum
_LONG_FORMULA = 40  # characters

Namer = Callable[[Label], Math]


def number(value: Any) -> Math:
    """Write an exact value as on a blackboard: as a decimal if that is short and exact.

    >>> number(Fraction(4, 5)).text, number(Fraction(1, 3)).text
    ('0.8', '1/3')
    >>> number(1 - RationalFunction.symbol("gamma") / 10).text
    '1 - 0.1γ'
    """
    if (
        isinstance(value, Fraction)
        and value.denominator > 1
        and 10**_PLACES % value.denominator == 0
        and abs(value) < 1e15
    ):
        return formula(decimal_text(value, _PLACES).rstrip("0"))
    if isinstance(value, RationalFunction) and value.bottom.is_constant() and len(value.top) <= 4:
        below = int(value.bottom.leading_coefficient())
        if below > 1 and 10**_PLACES % below == 0:
            return total(_term(Fraction(c, below), powers) for c, powers in terms_of(value.top))
    return value_math(value)


def _term(coefficient: Fraction, powers: Sequence[tuple[str, int]]) -> Math:
    symbols = separated("·", (formula(symbol_math(symbol), f"^{k}" * (k > 1)) for symbol, k in powers))
    if not powers:
        return number(coefficient)
    return formula("-" * (coefficient < 0), *[number(abs(coefficient))] * (abs(coefficient) != 1), symbols)


def is_long(value: Any) -> bool:
    """Tell whether a value is better rounded inside a sum."""
    return _is_recurring(value) and value.denominator >= _LONG_FRACTION


def _is_recurring(value: Any) -> bool:
    return isinstance(value, Fraction) and 10**_PLACES % value.denominator > 0


def together(values: Sequence[Any]) -> tuple[str, list[Math]]:
    """Write values that stand in one sum, all rounded if one `is_long`. Return also the sign to put before it."""
    if not any(map(is_long, values)):
        return " = ", [*map(number, values)]
    return " ≈ ", [(_is_recurring(value) and decimal_math(value)) or number(value) for value in values]


def outcome(value: Any) -> Math:
    """Write the end of an equation: the sign, and the value.

    >>> outcome(Fraction(1, 3)).text, outcome(Fraction(10**5, 300001)).text
    (' = 1/3 ≈ 0.3333', ' ≈ 0.3333')
    """
    sign, (written,) = together([value])
    decimal = decimal_math(value)
    return formula(sign, written, " ≈ ", decimal) if decimal and "/" in written.text else formula(sign, written)


def _weighted(probability: Any, term: Math) -> Math:
    return term if probability == 1 else formula(factor(number(probability)), "·", bracketed(term, "[]"))


@dataclass(frozen=True)
class Backups:
    """Writes the sums of one model."""

    mdp: MDP

    @cached_property
    def reward_first(self) -> bool:
        """Whether rewards do not depend on the next state, by the author's convention, and so stand before the sum."""
        actions = (rows for state in self.mdp.structure.rows for rows in state)
        return "s′" not in self.mdp.convention and all(row[2] == rows[0][2] for rows in actions for row in rows)

    @cached_property
    def ends(self) -> dict[Label, Any]:
        return self.mdp.exact_terminal

    def rows(self, state: Label, action: Label) -> list[tuple[Label, Any, Any]]:
        """Return the next states that an action can reach, each with its probability and reward."""
        position = self.mdp.index(state)
        rows = self.mdp.structure.rows[position][self.mdp.action_index(position, action)]
        return [(self.mdp.states[target], p, reward) for target, p, reward in rows if p]

    def general(self, value: str) -> Math:
        """Write the lookahead of any state and action against the values called `value`."""
        over = Math("Σ", r"\sum_{s'}")
        if self.reward_first:
            return formula("r(s, a) + γ·", over, f" p(s′|s, a)·{value}(s′)")
        return formula(over, f" p(s′|s, a)·[r(s, a, s′) + γ·{value}(s′)]")

    def lookahead(self, state: Label, action: Label, value: Namer) -> Math:
        """Write Q(s, a) as a sum, with the model's numbers and `value` for each next state."""
        rows, discount = self.rows(state, action), self.mdp.exact_discount
        shown = first(rows, None, 24)
        rest = [formula("…")] * (len(shown) < len(rows))

        def later(future: Math) -> Math:
            return future if discount == 1 else formula(factor(number(discount)), "·", future)

        if self.reward_first and len(rows) > 1:
            expected = total([formula(factor(number(p)), "·", value(target)) for target, p, _ in shown] + rest)
            return formula(number(rows[0][2]), " + ", expected if discount == 1 else later(bracketed(expected, "[]")))
        terms = [_weighted(p, formula(number(r), " + ", later(value(target)))) for target, p, r in shown]
        return separated(" + ", terms + rest)

    def under(self, state: Label, rule: Any, value: Namer) -> Math:
        """Write the backup of a state under a policy's rule, which may mix actions."""
        shares = rule if isinstance(rule, Mapping) else {rule: 1}
        return separated(" + ", [_weighted(p, self.lookahead(state, a, value)) for a, p in shares.items()])

    def worked(self, left: Math, state: Label, rule: Any, names: Namer, values: Any, result: Any, named: bool) -> Math:
        """Write a backup with the `values` put in, and its result; first with their `names`, if `named`."""
        actions = rule if isinstance(rule, Mapping) else [rule]
        read = {target: values.exact(target) for action in actions for target, _, _ in self.rows(state, action)}

        sign, numbers = together([*read.values()])
        written = dict(zip(read, numbers, strict=True))
        unwieldy = any(isinstance(read[t], Cases) or len(written[t].text) > _LONG_FORMULA for t in read)
        with_names = self.under(state, rule, names)
        with_values = self.under(state, rule, lambda target: factor(written[target]))
        steps = [formula(" = ", with_names)] if named or unwieldy else []
        return formula(left, *steps, *([] if unwieldy else [formula(sign, with_values)]), outcome(result))

    def best_of(self, terms: Sequence[Math]) -> Math:
        return formula(self.mdp.objective, "{", separated(", ", terms), "}")

    def choice(self, left: Math, q: Any, value: Any, best: Any = None) -> Math:
        """Write V = max{…} over a state's Q-values, with the `best` actions if they are known."""
        entries = [q.exact(action) for action in q]
        sign, numbers = together(entries)
        among = [formula(sign, self.best_of(numbers))]
        by = [name(f", by {actions_text(best, ' or ')}")] if isinstance(best, tuple) else []
        return formula(left, *([] if any(isinstance(x, Cases) for x in entries) else among), outcome(value), *by)


def namer(function: str) -> Namer:
    """Return what writes ``V(s)`` for the values called `function`."""
    return lambda state: applied(function, state)


def linear(coefficients: Mapping[Label, Any], constant: Any = 0) -> Math:
    """Write constant + Σ coefficient·V(state)."""
    terms = [times(c, applied("V", state), number) for state, c in coefficients.items() if c]
    return total([number(constant)] * bool(constant) + terms)
