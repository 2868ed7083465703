"""The Bellman backup written out as a sum, with names or numbers in the place of the values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from flint import fmpq

from exactmdp.arithmetic.algebraic.numbers import ValueAt
from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.rational import has_few_places
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.values import Exact, Value, to_value
from exactmdp.document.abridging import first
from exactmdp.document.maths import Math, formula, name, separated
from exactmdp.document.numbers import Writable, blackboard, brief, decimal_math
from exactmdp.document.phrases import BestActions, actions_text, applied
from exactmdp.document.sums import bracketed, factor, times, total
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import Rule, ValueMap, rule_shares

_SHOWN_TERMS = 24  # of a sum in an abridged document
_MOST_TERMS = 6  # in a sentence, a longer sum is given by its expected reward and expected next value
_LONG_FRACTION = 1000  # a denominator from which a value is rounded inside a sum
_LONG_FORMULA = 40  # characters
ROUNDED = "After ≈, numbers are rounded for reading. Every result and comparison uses the exact ones."
BOTH_INFINITIES = "Where a sum holds both ∞ and -∞, its result is the limit of the discounted sum as γ rises to 1."

Namer = Callable[[Label], Math]

_footnotes: ContextVar[set[str]] = ContextVar("footnotes")


@contextmanager
def footnotes() -> Iterator[set[str]]:
    """Collect the notes on notation that the sums need, to be printed once at the end of a worked solution."""
    notes: set[str] = set()
    token = _footnotes.set(notes)
    try:
        yield notes
    finally:
        _footnotes.reset(token)


def _footnote(text: str) -> None:
    _footnotes.get(set()).add(text)


def _is_long(value: Writable) -> bool:
    """Tell whether a value is better rounded inside a sum."""
    return isinstance(value, Fraction) and value.denominator >= _LONG_FRACTION and _is_recurring(value)


def _is_recurring(value: Writable) -> bool:
    return isinstance(value, Fraction) and not has_few_places(value)


def together(values: Sequence[Writable]) -> tuple[str, list[Math]]:
    """Write values that stand in one sum, all rounded if one is long. Return also the sign to put before it."""
    if not any(map(_is_long, values)):
        return " = ", [*map(blackboard, values)]
    return " ≈ ", [(_is_recurring(value) and decimal_math(value)) or blackboard(value) for value in values]


def outcome(value: Writable) -> Math:
    """Write the end of an equation: the sign, and the value.

    >>> outcome(Fraction(1, 3)).text, outcome(Fraction(10**5, 300001)).text
    (' = 1/3 ≈ 0.3333', ' ≈ 0.3333')
    """
    decimal = decimal_math(value) if _is_recurring(value) or isinstance(value, ValueAt) else None
    if decimal and _is_long(value):
        return formula(" ≈ ", decimal)
    return formula(" = ", blackboard(value), " ≈ ", decimal) if decimal else formula(" = ", blackboard(value))


def _weighted(share: Math | None, term: Math) -> Math:
    return formula(factor(share), "·", bracketed(term, "[]")) if share else term


@lru_cache(maxsize=4096)  # the variants of an exercise have most of their terms in common
def _term(share: Math | None, reward: Math, discount: Math | None, value: Math) -> Math:
    """Write p·[r + γ·V]. A factor is None where it is 1."""
    future = (factor(discount), "·", value) if discount else (value,)
    return _weighted(share, formula(reward, " + ", *future))


@dataclass(frozen=True)
class Backups:
    """Writes the sums of one model. If not `discounted`, as for the average reward, they have no γ."""

    mdp: MDP
    discounted: bool = True
    number: Callable[[Scalar], Math] = blackboard  # writes a reward, a probability or the discount

    @property
    def discount(self) -> Scalar:
        return self.mdp.exact_discount if self.discounted else Fraction(1)

    @property
    def reward_first(self) -> bool:
        """Whether the reward stands before the sum over next states."""
        return not self.mdp.rewards_depend_on_next_state

    @cached_property
    def ends(self) -> Mapping[Label, Scalar]:
        return self.mdp.exact_terminal

    def rows(self, state: Label, action: Label) -> list[tuple[Label, Scalar, Scalar]]:
        """Return the next states that an action can reach, each with its probability and reward."""
        position, states = self.mdp.index(state), self.mdp.states
        rows = self.mdp.structure.rows[position][self.mdp.action_index(position, action)]
        return [(states[target], p, reward) for target, p, reward in rows if p]

    def general(self, value: str) -> Math:
        """Write the lookahead of any state and action against the values called `value`."""
        over = Math("Σ", r"\sum_{s'}")
        times_discount = "γ·" if self.discounted else ""
        if self.reward_first:
            return formula(f"r(s, a) + {times_discount}", over, f" p(s′|s, a)·{value}(s′)")
        return formula(over, f" p(s′|s, a)·[r(s, a, s′) + {times_discount}{value}(s′)]")

    def lookahead(self, state: Label, action: Label, value: Namer) -> Math:
        """Write Q(s, a) as a sum, with the model's numbers and `value` for each next state."""
        rows = self.rows(state, action)
        shown = first(rows, None, _SHOWN_TERMS)
        discount = None if self.discount == 1 else self.number(self.discount)
        if len(rows) == 1 or not self.reward_first:
            terms = [_term(self._share(p), self.number(r), discount, value(target)) for target, p, r in shown]
            return terms[0] if len(rows) == 1 else separated(" + ", terms + [formula("…")] * (len(shown) < len(rows)))
        products = [formula(factor(self.number(p)), "·", value(target)) for target, p, _ in shown]
        expected = total(products + [formula("…")] * (len(shown) < len(rows)))
        return _term(None, self.number(rows[0][2]), discount, bracketed(expected, "[]") if discount else expected)

    def under(self, state: Label, rule: Rule, value: Namer) -> Math:
        """Write the backup of a state under a policy's rule, which may mix actions."""
        if not isinstance(rule, Mapping):
            return self.lookahead(state, rule, value)
        terms = [_weighted(self._share(scalar(p)), self.lookahead(state, a, value)) for a, p in rule.items()]
        return separated(" + ", terms)

    def in_numbers(
        self, state: Label, rule: Rule, value: Callable[[Label], Exact | Value], discounted: bool = True
    ) -> Math | None:
        """Write a backup short enough for a sentence; return None if the `value` of a next state is not rational."""
        sums = Backups(self.mdp, self.discounted and discounted, brief)
        rows = [
            (target, field_element(scalar(share)) * field_element(p), field_element(reward))
            for action, share in rule_shares(rule).items()
            for target, p, reward in self.rows(state, action)
        ]
        values = {target: x for target, _, _ in rows if isinstance(x := to_value(value(target)), fmpq)}
        if any(target not in values for target, _, _ in rows):
            return None
        if len(rows) <= _MOST_TERMS:
            return sums.under(state, rule, lambda target: factor(brief(values[target])))
        reward = sum((p * reward for _, p, reward in rows), fmpq())
        future = factor(brief(sum((p * values[target] for target, p, _ in rows), fmpq())))
        discount = None if sums.discount == 1 else brief(sums.discount)
        return formula(_term(None, brief(reward), discount, future), name(" (expected reward and next value)"))

    def _share(self, probability: Scalar) -> Math | None:
        return None if probability == 1 else self.number(probability)

    def worked(
        self, left: Math, state: Label, rule: Rule, names: Namer, values: ValueMap, result: Writable, named: bool
    ) -> Math:
        """Write a backup with the `values` put in, and its result; first with their `names`, if `named`."""
        shown = (first(self.rows(state, action), None, _SHOWN_TERMS) for action in rule_shares(rule))
        read = {target: values.exact(target) for rows in shown for target, _, _ in rows}
        sign, numbers = together([*read.values()])
        written = dict(zip(read, numbers, strict=True))
        kinds = {*map(type, read.values())}
        unwieldy = Cases in kinds or any(len(number.text) > _LONG_FORMULA for number in numbers)
        steps: list[str | Math] = [" = ", self.under(state, rule, names)] if named or unwieldy else []
        if not unwieldy:
            steps += [sign, self.under(state, rule, lambda target: factor(written[target]))]
            if sign == " ≈ ":
                _footnote(ROUNDED)
            if Infinity in kinds and len({value for value in read.values() if isinstance(value, Infinity)}) == 2:
                _footnote(BOTH_INFINITIES)
        return formula(left, *steps, outcome(result))

    def best_of(self, terms: Sequence[Math]) -> Math:
        return formula(self.mdp.objective, "{", separated(", ", terms), "}")

    def choice(self, left: Math, q: ValueMap, value: Writable, best: BestActions | None = None) -> Math:
        """Write V = max{…} over a state's Q-values, with the `best` actions if they are known."""
        entries = [q.exact(action) for action in q]
        sign, numbers = together(entries)
        if sign == " ≈ ":
            _footnote(ROUNDED)
        among = [formula(sign, self.best_of(numbers))]
        by = [name(f", by {actions_text(best, ' or ')}")] if isinstance(best, tuple) else []
        return formula(left, *([] if any(isinstance(x, Cases) for x in entries) else among), outcome(value), *by)


def namer(function: str) -> Namer:
    """Return what writes ``V(s)`` for the values called `function`."""
    return lambda state: applied(function, state)


def linear(coefficients: Mapping[Label, Writable], constant: Writable = 0, unknown: Namer | None = None) -> Math:
    """Write constant + Σ coefficient·V(state), or with another `unknown` in the place of V."""
    unknown = unknown or namer("V")
    terms = [times(c, unknown(state), blackboard) for state, c in coefficients.items() if c]
    return total([blackboard(constant), *terms] if constant else terms)
