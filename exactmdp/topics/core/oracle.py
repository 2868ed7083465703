"""The exact answers that claims are held against. Each is computed once."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

from flint import fmpq

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import infinity
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.values import Value, finite, to_value
from exactmdp.errors import ClaimError, LimitError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.entries import index_of, quantity_of
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import NamedPolicy, Run, StateNumbers
from exactmdp.topics.core.topic import AnyTopic
from exactmdp.topics.table import topic_named

MAX_SYMBOLIC_SWEEPS = 200
_UNKNOWN = object()
_T = TypeVar("_T")

Settings: TypeAlias = tuple[tuple[str, Scalar], ...]
"""Values of symbols. A symbol that is its own value is free."""

_Rules: TypeAlias = Mapping[Label, Label | Mapping[Label, Scalar]]


class UndefinedError(ClaimError):
    """One side of a claim has no value here."""


class Oracle:
    """A model, with values for the symbols that only the options of runs have, and all that was found about it."""

    def __init__(self, mdp: MDP, extra: Mapping[str, Scalar] | None = None) -> None:
        self.mdp, self._extra = mdp, dict(extra or {})
        self.given: dict[str, Scalar] = {**mdp.given, **self._extra}
        self._kept: dict[Hashable, object] = {}
        self._original: Oracle | None = None  # whose model this one's was made from

    def kept(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Return what `compute` gave the first time that it was asked for under this key."""
        if (found := self._kept.get(key, _UNKNOWN)) is _UNKNOWN:
            found = self._kept[key] = compute()
        return cast(_T, found)

    def forget(self, is_unwanted: Callable[[Hashable], bool]) -> None:
        """Drop what is kept under some keys, to free its memory."""
        for key in [*filter(is_unwanted, self._kept)]:
            del self._kept[key]

    def at(self, settings: Settings) -> "Oracle":
        """Return the oracle for other values of symbols."""

        def changed() -> Oracle:
            in_model = {DISCOUNT, *self.mdp.given, *self.mdp.symbols}
            extra = self._extra | {name: value for name, value in settings if name not in in_model}
            extra = {name: value for name, value in extra.items() if not isinstance(value, RationalFunction)}
            return Oracle(self.mdp.subs({name: value for name, value in settings if name in in_model}), extra)

        return self.kept(("at", settings), changed) if settings else self

    def freed(self, names: Iterable[str]) -> "Oracle":
        """Return the oracle in which these symbols have no values."""
        return self.at(tuple((name, RationalFunction.symbol(name)) for name in sorted(names) if name in self.given))

    def variant(self, mdp: MDP) -> "Oracle":
        """Return the oracle of a changed model."""
        changed = Oracle(mdp, self._extra)
        changed._original = self
        return changed

    def free(self, runs: Iterable[Run]) -> set[str]:
        """Return the symbols without a value on which these runs may depend."""
        names: set[str] = set()
        for run in runs:
            names |= self.kept(("free", run), lambda: self._free(run))  # noqa: B023  (called at once)
        return names

    def _free(self, run: Run) -> set[str]:
        is_discounted = self._topic(run).discounted and run.option("criterion") != "average"
        in_discount = symbols_of(self.mdp.exact_discount) if is_discounted else ()
        return {*self.mdp.structure.symbols, *in_discount, *(run.symbols - self.given.keys())}

    def _topic(self, run: Run) -> AnyTopic:
        if not (topic := topic_named(run.topic)).is_about(self.mdp):
            raise ClaimError("that can be claimed only of a Markov decision process, which this is not.")
        return topic

    def rules(self, policy: NamedPolicy | None) -> _Rules | None:
        """Return a policy as the solvers take it."""
        return self.kept(policy, lambda: self._rules(policy)) if policy else None

    def _rules(self, policy: NamedPolicy) -> _Rules:
        if policy.rules is not None:
            return {state: self._rule(rule) for state, rule in policy.rules.items()}
        if policy.improving:
            step = self.result(policy.round_before)
            choices = (
                (s, best, (policy.preferred.get(s), step.policy[s], *best)) for s, best in step.greedy_actions.items()
            )
            return {state: next(a for a in wishes if a in best) for state, best, wishes in choices}
        steps = self.result(Run("rounds").with_options(policy=policy.before)).steps
        improved = steps[min(1, len(steps) - 1)].policy  # an optimal policy has no second round, and stays as it is
        tied = {s: action for s, action in policy.preferred.items() if action in steps[0].greedy_actions[s]}
        return {**improved, **tied}

    def _rule(self, rule: Label | Mapping[Label, Scalar]) -> Label | Mapping[Label, Scalar]:
        if isinstance(rule, Mapping):
            return {action: self._number(share) for action, share in rule.items()}
        return rule

    def _number(self, number: Scalar) -> Scalar:
        return scalar(finite(self.substituted(to_value(number), limit=False)))

    def _argument(self, option: Hashable) -> object:
        """Return an option of a run as the solver takes it."""
        if isinstance(option, NamedPolicy):
            return self.rules(option)
        if isinstance(option, StateNumbers):
            return {state: self._number(number) for state, number in option.pairs}
        return option

    def result(self, run: Run) -> Any:
        """Return the solver's result, whose type is the topic's."""
        return self.kept(run, lambda: self._solve(run))

    def _solve(self, run: Run) -> object:
        if (index_of(run) or 0) > MAX_SYMBOLIC_SWEEPS and self.free([run]):
            raise LimitError(f"with a free symbol, the limit is {MAX_SYMBOLIC_SWEEPS} sweeps or steps.")
        topic, original = self._topic(run), self._original
        if topic.run_near and not run.options and original and run in original._kept:
            return topic.run_near(self.mdp, original.result(run))
        subject = self.mdp if self.mdp.stands_for is None else self.mdp.stands_for.under(self.mdp, self.given)
        return topic.run(subject, **{name: self._argument(option) for name, option in run.options})

    def value(self, entry: Entry) -> Value:
        return self.kept(entry, lambda: to_value(quantity_of(entry).read(self.result(entry.run), *entry.labels)))

    def best(self, entry: Entry) -> tuple[Label, ...]:
        """Return the actions of an entry such as pi*(s), where no symbol is free."""
        return self.kept(entry, lambda: tuple(quantity_of(entry).read(self.result(entry.run), *entry.labels)))

    def substituted(
        self, value: Value, more: Mapping[str, fmpq | RationalFunction] | None = None, limit: bool = True
    ) -> Value:
        """Put the symbols' values into a formula. At γ = 1 it stands for its limit, as a value does."""
        if not isinstance(value, RationalFunction):
            return value
        known: dict[str, Scalar | fmpq] = {**self.given, **(more or {})}
        try:
            return to_value(value.subs(known))
        except ZeroDivisionError:
            pass
        try:
            if limit and known.pop(DISCOUNT, None) == 1 and symbols_of(rest := value.subs(known)) == (DISCOUNT,):
                assert isinstance(rest, RationalFunction)
                _, denominator = rest.dense()
                if denominator(1):
                    return to_value(rest.subs({DISCOUNT: 1}))
                return infinity(Near(Algebraic.of(fmpq(1), DISCOUNT), -1).sign(rest))
        except ZeroDivisionError:
            pass
        raise UndefinedError("the formula divides by zero at the values that its symbols have.")
