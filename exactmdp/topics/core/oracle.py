"""The exact answers that claims are held against. Each is computed once."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

from flint import fmpq

from exactmdp.arithmetic.algebraic.near import Near
from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import infinity
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.reading.figures import sign
from exactmdp.claims.statements import Policy, Quantity, Settings, Side, Source
from exactmdp.errors import ClaimError, LimitError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP

MAX_SYMBOLIC_SWEEPS = 200
_T = TypeVar("_T")


class UndefinedError(ClaimError):
    """One side of a claim has no value here."""


class Oracle:
    """A model, with values for the symbols that only policies have."""

    def __init__(self, mdp: MDP, extra: Mapping[str, Scalar] | None = None) -> None:
        self.mdp, self._extra = mdp, dict(extra or {})
        self.given: dict[str, Scalar] = {**mdp.given, **self._extra}
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Return what `compute` gave the first time that it was asked for under this key."""
        try:
            return self._kept[key]  # type: ignore[no-any-return]
        except KeyError:
            pass
        found = self._kept[key] = compute()
        return found

    def at(self, settings: Settings) -> "Oracle":
        """Return the oracle for other values of symbols."""

        def changed() -> Oracle:
            own = {DISCOUNT, *self.mdp.given, *self.mdp.symbols}
            extra = self._extra | {name: value for name, value in settings if name not in own}
            extra = {name: value for name, value in extra.items() if not isinstance(value, RationalFunction)}
            return Oracle(self.mdp.subs({name: value for name, value in settings if name in own}), extra)

        return self.kept(("at", settings), changed) if settings else self

    def freed(self, names: Iterable[str]) -> "Oracle":
        return self.at(tuple((name, RationalFunction.symbol(name)) for name in sorted(names) if name in self.given))

    def variant(self, mdp: MDP) -> "Oracle":
        """Return the oracle of a changed model."""
        return Oracle(mdp, self._extra)

    def free(self, sources: Iterable[Source]) -> set[str]:
        """Return the symbols without a value on which these runs may depend."""
        names: set[str] = set()
        for source in sources:
            names |= self.kept(("free", source), lambda: self._free(source))  # noqa: B023  (called at once)
        return names

    def _free(self, source: Source) -> set[str]:
        discounted = () if source.family == "average" else symbols_of(self.mdp.exact_discount)
        return {*self.mdp.structure.symbols, *discounted, *(source.symbols - self.given.keys())}

    def rules(self, policy: Policy | None) -> Mapping[Label, Any] | None:
        """Return a policy as the solvers take it."""
        return self.kept(policy, lambda: self._rules(policy)) if policy else None

    def _rules(self, policy: Policy) -> Mapping[Label, Any]:
        if policy.rules is not None:
            return {
                state: {a: self._number(p) for a, p in rule.items()} if isinstance(rule, Mapping) else rule
                for state, rule in policy.rules.items()
            }
        from exactmdp.solvers.policy_steps import policy_iteration

        steps = policy_iteration(self.mdp, self.rules(policy.before)).steps
        tied = {s: action for s, action in policy.preferred.items() if action in steps[0].greedy_actions[s]}
        return {**steps[:2][-1].policy, **tied}

    def _number(self, number: Scalar) -> Any:
        return scalar(self.substituted(number, limit=False))

    def result(self, source: Source) -> Any:
        """Return the solver's result."""
        return self.kept(source, lambda: self._run(source))

    def _run(self, source: Source) -> Any:
        mdp, rules = self.mdp, self.rules(source.policy)
        if source.family == "sweep":
            from exactmdp.solvers.value_iteration import value_iteration

            if source.step > MAX_SYMBOLIC_SWEEPS and self.free([source]):
                raise LimitError(f"with a free symbol, the limit is {MAX_SYMBOLIC_SWEEPS} sweeps.")
            initial = {state: self._number(value) for state, value in source.initial}
            return value_iteration(mdp, source.step, source.in_place, rules, order=source.order, initial=initial)
        if source.family == "average":
            from exactmdp.solvers.average import average_reward

            return average_reward(mdp, rules)
        if source.family == "chain":
            from exactmdp.solvers.chain import chain

            return chain(mdp, rules)
        if rules is not None:
            from exactmdp.solvers.policy_values import evaluate

            return evaluate(mdp, rules)
        from exactmdp.solvers.optimal_values import solve

        return solve(mdp)

    def value(self, quantity: Quantity) -> Value:
        return self.kept(quantity, lambda: to_value(self._value(quantity)))

    def _value(self, quantity: Quantity) -> Any:
        result, mdp = self.result(quantity.source), self.mdp
        if quantity.state is None:
            gains = [result.gain.exact(state) for state in mdp.nonterminal or mdp.states]
            if any(gain != gains[0] for gain in gains):
                raise ClaimError("the gain differs between states. Name one, as in gain(s).")
            return gains[0]
        state = mdp.states[quantity.state]
        if quantity.action is not None:
            return result.q.exact(state).exact(mdp.structure.actions[quantity.state][quantity.action])
        if quantity.letter in ("stationary", "occupancy"):
            return self.kept((quantity.letter, quantity.source), getattr(result, quantity.letter)).exact(state)
        table = {"V": "values", "steps": "expected_steps"}.get(quantity.letter, quantity.letter)
        return getattr(result, table).exact(state)

    def q_row(self, source: Source, state: int) -> list[Value]:
        actions = range(len(self.mdp.structure.actions[state]))
        return [self.value(Quantity("Q", source, state, action)) for action in actions]

    def best(self, source: Source, state: int) -> tuple[int, ...]:
        """Return the best actions of a state, where no symbol is free."""
        actions = self.mdp.structure.actions[state]
        if source.is_optimum:  # at γ = 1, the best Q is not enough
            return tuple(map(actions.index, self.result(source).optimal_actions[self.mdp.states[state]]))
        return greatest(self.q_row(source, state), lambda a, b: self.mdp.table.sense * sign(a, b))

    def side(self, side: Side, read: Callable[[Quantity], Value] | None = None) -> Value:
        """Return the value of one side of a relation, with the quantities as `read` gives them."""
        read = read or self.value
        if side.sole:
            return read(side.sole)
        values = {name: read(quantity) for name, quantity in side.quantities}
        if any(isinstance(value, float) for value in values.values()):
            raise UndefinedError("a value is infinite, so it cannot be part of a sum or product. Compare it by itself.")
        return self.substituted(side.figure.value, values)

    def substituted(self, value: Value, more: Mapping[str, Value] | None = None, limit: bool = True) -> Value:
        """Put the symbols' values into a formula. At γ = 1 it stands for its limit, as a value does."""
        if not isinstance(value, RationalFunction):
            return value
        known = {**self.given, **(more or {})}
        try:
            return to_value(value.subs(known))
        except ZeroDivisionError:
            pass
        try:
            if limit and known.pop(DISCOUNT, None) == 1 and symbols_of(rest := value.subs(known)) == (DISCOUNT,):
                near = Near(Algebraic.of(fmpq(1), DISCOUNT), -1)
                assert isinstance(rest, RationalFunction)
                return to_value(rest.subs({DISCOUNT: 1})) if rest.dense()[1](1) else infinity(near.sign(rest))
        except ZeroDivisionError:
            pass
        raise UndefinedError("the formula divides by zero at the values that its symbols have.")


def greatest(scores: list[Value], compare: Callable[[Value, Value], int]) -> tuple[int, ...]:
    """Return the positions of the scores that no other exceeds."""
    top = scores[0]
    for score in scores:
        top = score if compare(score, top) > 0 else top
    return tuple(position for position, score in enumerate(scores) if not compare(score, top))
