"""How good is a solution that someone computed in floats? Each float is taken at its exact binary value."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, Unpack

from flint import fmpq

from exactmdp.arithmetic.algebraic.spans import shown
from exactmdp.arithmetic.infinity import INFINITY, Infinity
from exactmdp.arithmetic.order import all_best
from exactmdp.arithmetic.rational import approximate_text, magnitude, to_fraction
from exactmdp.arithmetic.scalars import Number, NumberLike, field_element
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.values import Value, difference_sign, to_value
from exactmdp.bellman import lookahead
from exactmdp.claims.check import as_model
from exactmdp.claims.judging.at_numbers import state_value
from exactmdp.claims.judging.precision import read_tolerance
from exactmdp.claims.reading.figures import Figure
from exactmdp.claims.reading.scope import MAX_SWEEPS, Scope
from exactmdp.claims.verdicts import Diagnosis
from exactmdp.display import Displayable, defined_in
from exactmdp.errors import ClaimError
from exactmdp.formats.by_state.objects import ComputedNumbers, read_computed
from exactmdp.formats.files.text import FilePath
from exactmdp.model.inputs import ByState, PolicyLike, ValuesLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.arguments import whole_number
from exactmdp.topics.core.entries import entry_name, with_index
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, NamedPolicy, Run, values_run


def _distance(one: Value | None, other: Value) -> Value:
    if isinstance(one, fmpq) and isinstance(other, fmpq):
        return abs(one - other)
    return fmpq() if one is not None and not difference_sign(one, other) else INFINITY


def _greedy(mdp: MDP, entries: ComputedNumbers, state: int) -> int:
    """Return the first best action. NaN counts as the worst value, and infinities weigh as their probabilities do."""
    table = mdp.table

    def read(key: tuple[int, int | None]) -> fmpq | Infinity:
        value = entries[key] if key in entries else to_value(mdp.structure.terminal[key[0] - len(table.choices)])
        if not isinstance(value, fmpq | Infinity):
            return -INFINITY
        return value if table.sense > 0 else -value

    if (state, 0) in entries:
        return all_best([read((state, action)) for action in range(len(table.choices[state]))], difference_sign)[0]
    values = {t: read((t, None)) for choice in table.choices[state] for t in choice.targets}
    endless = {t: difference_sign(v, fmpq()) if isinstance(v, Infinity) else 0 for t, v in values.items()}
    finite = {t: value if isinstance(value, fmpq) else 0 for t, value in values.items()}
    discount = field_element(mdp.exact_discount)
    weight_of_infinities = lookahead(table.choices[state], endless, discount, 0)
    scores = list(zip(weight_of_infinities, lookahead(table.choices[state], finite, discount), strict=True))
    return scores.index(max(scores))


def _short(number: Value | None) -> str:
    if number is None:
        return "nan"
    return approximate_text(to_fraction(number), 12) if isinstance(number, fmpq) else str(number)


def _size(number: Value) -> str:
    """Write an error to about three digits."""
    if not isinstance(number, fmpq) or not number:
        return str(number)
    exponent = magnitude(number)
    return approximate_text(to_fraction(number), 2 - exponent if -3 <= exponent < 0 else 2)


@dataclass(frozen=True, eq=False, repr=False)
class Accuracy(Displayable):
    """Someone's values against the exact ones. It is true only within a tolerance, so ask `within`."""

    oracle: Oracle
    run: Run
    entries: ComputedNumbers

    as_document = defined_in("exactmdp.claims.views", "accuracy_view")

    @cached_property
    def _given(self) -> dict[Entry, Value | None]:
        """The number that was given for each entry. None is NaN."""
        states, actions = self.oracle.mdp.states, self.oracle.mdp.structure.actions
        return {
            Entry("V", self.run, (states[s],))
            if a is None
            else Entry("Q", self.run, (states[s], actions[s][a])): number
            for (s, a), number in self.entries.items()
        }

    @cached_property
    def _errors(self) -> list[tuple[Entry, Value]]:
        """The error of each entry, the largest first."""
        errors = [(entry, _distance(given, self.oracle.value(entry))) for entry, given in self._given.items()]
        return sorted(errors, key=lambda pair: (1, 0) if isinstance(pair[1], Infinity) else (0, pair[1]), reverse=True)

    @property
    def error(self) -> Number:
        """The largest distance from the exact value. A NaN, or a finite number for ±∞, is infinitely far."""
        return shown(self._errors[0][1])

    @property
    def worst_state(self) -> Label:
        return self._errors[0][0].labels[0]

    @cached_property
    def policy(self) -> dict[Label, Label]:
        """The first greedy action in each state, found in exact arithmetic from the given numbers."""
        mdp = self.oracle.mdp
        return {
            state: mdp.structure.actions[s][_greedy(mdp, self.entries, s)] for s, state in enumerate(mdp.nonterminal)
        }

    @cached_property
    def _loss(self) -> tuple[Value, Label]:
        runs, states = (values_run(NamedPolicy("greedy", self.policy)), OPTIMUM), self.oracle.mdp.states
        losses = [_distance(*(self.oracle.value(state_value(run, state)) for run in runs)) for state in states]
        worst = all_best(losses, difference_sign)[0]
        return losses[worst], states[worst]

    @property
    def loss(self) -> Number:
        """The most by which the greedy policy's true value falls short of V* in any state. It is 0 if it is optimal."""
        return shown(self._loss[0])

    def within(self, tolerance: NumberLike, loss: NumberLike | None = None) -> bool:
        """Tell whether the error is at most `tolerance`, and the greedy policy's loss at most `loss`."""
        return difference_sign(self._errors[0][1], read_tolerance(tolerance)) <= 0 and (
            loss is None or difference_sign(self._loss[0], read_tolerance(loss)) <= 0
        )

    def diagnose(self, tolerance: NumberLike = "1e-9") -> Diagnosis | None:
        """Return the slips that reproduce every number to within `tolerance`; None if the exact values do."""
        from exactmdp.claims.diagnosis.diagnose import diagnose_table, observed, table_name

        margin = read_tolerance(tolerance)
        if self.within(tolerance):
            return None
        if None in self._given.values():  # no slip gives NaN
            return Diagnosis(table_name(self._given), len(self._given), ())
        table = [
            observed(entry, Figure("", given, margin=margin), difference_sign(error, margin) > 0)
            for entry, error in self._errors
            if (given := self._given[entry]) is not None
        ]
        return diagnose_table(self.oracle, with_index(self.run, None), table)

    def rows(self, count: int) -> list[list[str]]:
        """Return the name, the given value, the exact value and the error of the worst entries."""
        return [
            [entry_name(entry).text, _short(self._given[entry]), _short(self.oracle.value(entry)), _size(error)]
            for entry, error in self._errors[:count]
        ]

    @property
    def summary(self) -> str:
        entry, error = self._errors[0]
        said = (
            f"The largest error is {_size(error)}, in {entry_name(entry).text}." if error else "Every value is exact."
        )
        if self.run != OPTIMUM:
            return said
        loss, state = self._loss
        where = f"loses up to {_size(loss)}, in {label_text(state)}"
        return f"{said} The greedy policy {where if loss else 'is optimal'}."

    def __bool__(self) -> bool:
        raise TypeError("floats are right only within a tolerance: use .within(tolerance) or assert_close().")

    def __repr__(self) -> str:
        return f"<Accuracy: {self.summary}>"


def compare(
    mdp: MDP | FilePath,
    values: ValuesLike | None = None,
    *,
    q: ByState[ByState[NumberLike]] | None = None,
    policy: PolicyLike | None = None,
    sweeps: int | None = None,
    states: Iterable[Label] | None = None,
    actions: Iterable[Label] | None = None,
) -> Accuracy:
    """Hold the `values` or `q` of any solver against V* or Q*; or against those of a `policy`, or after some `sweeps`.

    They are a dict by state, a list or array, or an array in the shape of the model's grid. `states` and `actions`
    name the rows and columns of an array. Terminal states may be left out.

    >>> found = compare("racing", [3.25, 2.25])
    >>> found.error, found.loss, found.diagnose().names
    (Fraction(1, 4), Fraction(0, 1), ())
    """
    model = as_model(mdp)
    run = values_run(None if policy is None else Scope(model).made("pi", policy))
    if sweeps is not None:
        if whole_number(sweeps, "sweeps", int(q is not None)) > MAX_SWEEPS:
            raise ClaimError(f"the limit is {MAX_SWEEPS:,} sweeps.")
        run = Run("sweeps").with_options(sweeps=int(sweeps), policy=run.policy)
    oracle = Oracle(model)
    need_numbers("holding floats against the exact values", sorted(oracle.free([run])))
    entries = read_computed(model, values, q, states, actions)
    if not entries:
        raise ClaimError("there are no values to compare.")
    return Accuracy(oracle, run, entries)


class _CompareOptions(TypedDict, total=False):
    q: ByState[ByState[NumberLike]] | None
    policy: PolicyLike | None
    sweeps: int | None
    states: Iterable[Label] | None
    actions: Iterable[Label] | None


def assert_close(
    mdp: MDP | FilePath,
    values: ValuesLike | None = None,
    *,
    tolerance: NumberLike = "1e-6",
    loss: NumberLike | None = None,
    **options: Unpack[_CompareOptions],
) -> Accuracy:
    """Raise an `AssertionError` unless every value is within `tolerance` of the exact one.

    With `loss`, the greedy policy must also be that close to optimal; 0 asks for an optimal one. The message has
    the worst entries, and the slip that would explain them. The `options` are those of `compare`.

    >>> assert_close("racing", {"cool": 3.4999999, "warm": 2.4999999}, loss=0).worst_state
    'cool'
    """
    __tracebackhide__ = True
    found = compare(mdp, values, **options)
    if not found.within(tolerance, loss):
        name, limit = ("loss", loss or 0) if found.within(tolerance) else ("error", tolerance)
        parts = [f"the {name} is above {_size(read_tolerance(limit))}.", found, found.diagnose(tolerance)]
        raise AssertionError("\n\n".join(str(part) for part in parts if part is not None))
    return found
