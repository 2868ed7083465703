"""`learn`, and the estimates after each of its updates."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypedDict, Unpack, cast

from flint import fmpq

from exactmdp.arithmetic.algebraic.spans import ByCase, joined, shown
from exactmdp.arithmetic.order import Order
from exactmdp.arithmetic.scalars import FieldElement, Number, NumberLike, Scalar, scalar
from exactmdp.arithmetic.values import Exact, to_exact
from exactmdp.errors import SolverError, quoted, suggestion
from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.counting import batch_limit, count
from exactmdp.solvers.learning.log import Episodes, check_log
from exactmdp.solvers.learning.names import EstimatesLike, FeaturesLike, Key, VectorLike
from exactmdp.solvers.learning.ordering import OutcomeCells, UnorderedError, by_cases, greedy_in_row
from exactmdp.solvers.learning.plan import MONTE_CARLO, Plan, UpdateSlip, make_plan
from exactmdp.solvers.learning.tracks import Track, across_cases, q_table_of, some_of
from exactmdp.solvers.learning.updates import Update, aim, ask_where_episodes_end, check_ends, run_updates
from exactmdp.solvers.learning.whole_numbers import whole_track
from exactmdp.solvers.results.mappings import ActionsMap, QTable, Result, RuleMap, Steps, ValueMap
from exactmdp.solvers.valuations import Solution, Valuation, evaluate, solve


@dataclass(frozen=True, eq=False, repr=False)
class Estimated(Result):
    """The estimates after `number` updates. Unless that is 0, the last of them has a `target` and an `error`."""

    run: "Learning"
    number: int

    def _read(self, read: Callable[[Track], FieldElement | None]) -> Exact | None:
        return across_cases([(span, read(track)) for span, track in self.run.tracks])

    def _shown(self, exact: Exact | None) -> Number | None:
        return None if exact is None else shown(exact, self.run.names.own_symbols)

    def _ranked(self, state: Label) -> OutcomeCells[tuple[FieldElement, tuple[Label, ...]]]:
        """Return the best Q-value of a state with its actions, case by case."""
        plan, cells = self.run.plan, []
        for span, track in self.run.tracks:
            row = {a: q for a in plan.names.actions[state] if (q := track.value((state, a), self.number)) is not None}

            def best(order: Order, row: dict[Label, FieldElement] = row) -> tuple[FieldElement, tuple[Label, ...]]:
                actions = tuple([*row][k] for k in order.best([plan.sense * q for q in row.values()]))
                return row[actions[0]], actions

            cells += by_cases(plan.free, best, span)
        return cells

    def _beside(self) -> "Estimated | None":
        """Return Monte Carlo's other table, V for Q or Q for V, as it stood at the same point of the log."""
        if (other := self.run.other) is None or self.number == 0:
            return None if other is None else Estimated(other, 0)
        if self.number == len(self.run.updates) and self.run.plan.updates is None:
            return Estimated(other, len(other.updates))
        last = self.run.updates[self.number - 1]
        point = last.episode, last.target.time
        return Estimated(other, bisect_right(other.updates, point, key=lambda u: (u.episode, u.target.time)))

    def _table(self, key: Key) -> Exact | None:
        return self._read(lambda track: track.value(key, self.number))

    @cached_property
    def values(self) -> ValueMap:
        """V by state. For a method that learns Q, it is the best Q-value. A mean of no returns is absent."""
        mdp, plan = self.run.names, self.run.plan
        if solved := self.run.solved:
            return some_of(mdp, mdp.states, mdp.index, solved.values.exact, solved.mdp.states.__contains__)
        if not plan.of_q:
            is_known = (lambda s: self._table((s,)) is not None) if plan.is_mean else (lambda s: True)
            return some_of(mdp, mdp.states, mdp.index, lambda state: self._table((state,)), is_known)
        if plan.method in MONTE_CARLO:
            beside = self._beside()
            return beside.values if beside else some_of(mdp, mdp.states, mdp.index, str, lambda state: False)

        def best(state: Label) -> Exact | None:
            if state in plan.ends:
                return to_exact(plan.ends[state])
            return across_cases([(span, value) for span, (value, _) in self._ranked(state)])

        return some_of(mdp, mdp.states, mdp.index, best, lambda state: True)

    @cached_property
    def q(self) -> QTable:
        """Q by state and action. It is empty for a method that learns only V."""
        if solved := self.run.solved:
            rows = {state: solved.q[state] for state in solved.mdp.nonterminal}
            return q_table_of(self.run.names, lambda s, a: rows[s].exact(a) if a in [*rows.get(s, ())] else None)
        if self.run.plan.of_q:
            return q_table_of(self.run.names, lambda state, action: self._table((state, action)))
        return beside.q if (beside := self._beside()) else q_table_of(self.run.names, lambda state, action: None)

    @cached_property
    def greedy_actions(self) -> ActionsMap:
        """All the actions with the best Q-value. Where they depend on a symbol, they are given case by case."""
        mdp, solved = self.run.names, self.run.solved
        if not self.run.plan.of_q and (beside := self._beside()):
            return beside.greedy_actions

        def best(state: Label) -> tuple[Label, ...] | ByCase[tuple[Label, ...]]:
            if isinstance(solved, Solution):
                return solved.optimal_actions[state]
            if solved:
                return greedy_in_row(solved.q[state], solved.mdp.table.sense)
            cells = [(span, actions) for span, (_, actions) in self._ranked(state)]
            if len({actions for _, actions in cells}) == 1:
                return cells[0][1]
            return ByCase(tuple(joined((span, actions) for span, actions in cells if span is not None)))

        return some_of(mdp, mdp.states, mdp.index, best, self.q.__contains__)

    def chance(self, state: Label, action: Label) -> Scalar:
        """Return an action's probability under the ε-greedy policy. Without ε that is the greedy one."""
        row, best = self.q[state], self.greedy_actions[state]
        if not isinstance(best, tuple):
            raise UnorderedError(f"the greedy actions in {quoted(state)} depend on a symbol. Give it a value.")
        actions, mdp = self.run.plan.names.actions[self.run.plan.names.state(state)], self.run.names
        if len(row) < len(actions) and self.run.plan.epsilon is not None and not self.run.solved:
            raise UnorderedError(f"some actions in {quoted(state)} have no estimate, so there is no ε-greedy policy.")
        label, epsilon = actions[mdp.action_index(mdp.index(state), action)], self.run.plan.epsilon or fmpq()
        return scalar(epsilon / len(row) + ((1 - epsilon) / len(best) if label in best else 0))

    @cached_property
    def policy(self) -> RuleMap:
        """The ε-greedy policy, as ``{state: {action: probability}}``. Tied actions share evenly."""
        mdp = self.run.names

        def rule(state: Label) -> Mapping[Label, Number]:
            chances = {action: self.chance(state, action) for action in self.q[state]}
            return Frozen({action: mdp.public(chance) for action, chance in chances.items() if chance})

        return some_of(mdp, mdp.states, mdp.index, rule, self.q.__contains__)

    @property
    def exact_weights(self) -> tuple[Exact, ...]:
        positions = range(len(self.run.plan.weights))
        return tuple(cast(Exact, self._read(partial(Track.held, slot=k, after=self.number))) for k in positions)

    @property
    def weights(self) -> tuple[Number, ...]:
        """The weights of the features, if there are any."""
        return tuple(shown(weight, self.run.names.own_symbols) for weight in self.exact_weights)

    def exact(self, figure: str) -> Exact | None:
        """Return the last update's ``target``, ``error``, ``ratio`` or new ``value``, as it is held."""

        def read(track: Track) -> FieldElement | None:
            update = track.updates[self.number - 1]
            if figure == "value":
                return track.value(update.key, self.number)
            if figure == "ratio":
                return update.target.ratio
            target = aim(track.plan, update.target)
            return target if figure == "target" else None if update.old is None else target - update.old

        return self._read(read) if self.number else None

    @property
    def target(self) -> Number | None:
        return self._shown(self.exact("target"))

    @property
    def error(self) -> Number | None:
        """The target less the estimate before the update."""
        return self._shown(self.exact("error"))

    @property
    def ratio(self) -> Number | None:
        """The importance ratio, if there is a behaviour policy."""
        return self._shown(self.exact("ratio"))

    @property
    def _key(self) -> Key:
        return self.run.updates[self.number - 1].key if self.number else ()

    @property
    def state(self) -> Label:
        return self._key[0] if self._key else None

    @property
    def action(self) -> Label:
        return self._key[1] if self._key[1:] else None

    @property
    def episode(self) -> int:
        """The episode of the last update, counted from 1."""
        return self.run.updates[self.number - 1].episode + 1 if self.number else 0

    def __repr__(self) -> str:
        return f"<the estimates after update {self.number}>"


@dataclass(frozen=True, eq=False, repr=False)
class Learning(Result):
    """A run. `values`, `q` and `weights` are the last estimates, and ``steps[k]`` has those after update k."""

    plan: Plan
    tracks: OutcomeCells[Track]
    solved: Valuation | None = field(default=None)  # the counted model's values, for the method "counted"

    @property
    def log(self) -> Episodes:
        return self.plan.log

    @property
    def method(self) -> str:
        return self.plan.method

    @property
    def names(self) -> MDP:
        return self.plan.mdp

    @property
    def updates(self) -> Sequence[Update]:
        """The updates; where they depend on a symbol, those of its first case. All cases visit the same keys."""
        return self.tracks[0][1].updates

    @cached_property
    def other(self) -> "Learning | None":
        """Monte Carlo's run for Q beside that for V, or the reverse. Features, or a table by action, serve only one."""
        plan = self.plan
        serves_both = plan.is_mean or not (plan.features or any(key[1:] for key in plan.initial))
        if plan.method not in MONTE_CARLO or not plan.log.actions or not serves_both:
            return None
        return _run(replace(plan, of_q=not plan.of_q, updates=None))

    @cached_property
    def steps(self) -> Sequence[Estimated]:
        return Steps(len(self.updates) + 1, partial(Estimated, self))

    @property
    def values(self) -> ValueMap:
        return self.steps[-1].values

    @property
    def q(self) -> QTable:
        return self.steps[-1].q

    @property
    def weights(self) -> tuple[Number, ...]:
        return self.steps[-1].weights

    @property
    def greedy_actions(self) -> ActionsMap:
        return self.steps[-1].greedy_actions

    @property
    def policy(self) -> RuleMap:
        return self.steps[-1].policy

    def after_episode(self, episode: int) -> Estimated:
        """Return the estimates once an episode is over. Episodes are counted from 1, and 0 is the start."""
        if episode not in range(len(self.plan.episodes) + 1):
            raise SolverError(f"there is no episode {quoted(episode)}: the last is {len(self.plan.episodes)}.")
        if episode > 0:
            ask_where_episodes_end(self.log)
        if self.method in ("batch-td", "counted"):
            return learn(self.log, episode=episode).steps[-1]
        return self.steps[bisect_right(self.updates, episode - 1, key=lambda update: update.episode)]

    def stand_in(self) -> MDP:
        return self.log.stand_in()

    def under(self, stand_in: MDP, given: Mapping[str, Scalar]) -> Episodes:
        return self.log.under(stand_in, given)

    def __reduce__(self) -> tuple[object, ...]:
        return learn, (self.log,)

    def __repr__(self) -> str:
        return f"<Learning: {self.method}, {len(self.steps) - 1:,} updates>"


def learned_from(plan: Plan) -> Episodes:
    """Return the part of the log that a plan learns from."""
    return plan.log if len(plan.episodes) == len(plan.log) else replace(plan.log, episodes=plan.episodes)


def _run(plan: Plan) -> Learning:
    check_ends(plan)
    if plan.method == "batch-td":
        return Learning(plan, [(None, Track(plan, (), batch_limit(plan, learned_from(plan)) if plan.episodes else {}))])
    if plan.method == "counted":
        mdp = count(learned_from(plan)).as_model()
        policy = {s: dict(plan.rule("policy", s)) for s in mdp.nonterminal} if plan.has("policy") else None
        return Learning(plan, [(None, Track(plan, ()))], evaluate(mdp, policy) if policy else solve(mdp))
    if track := whole_track(plan):
        return Learning(plan, [(None, track)])
    return Learning(plan, by_cases(plan.free, lambda order: Track(plan, run_updates(plan, order))))


def with_slip(log: Episodes, slip: UpdateSlip | None) -> Learning:
    """Run the method of a log's settings, perhaps with one of the usual mistakes."""
    return _run(make_plan(log, slip))


def with_beliefs(run: Learning, believed: Mapping[int, Mapping[Key | str, FieldElement]]) -> Learning:
    """Make a run again, going on from a student's own figures."""
    return _run(replace(run.plan, believed=believed))


class LearningOptions(TypedDict, total=False):
    """The keywords of `learn`."""

    step_size: NumberLike | None
    initial: EstimatesLike | None
    policy: PolicyLike | None
    behaviour: PolicyLike | None
    weighted: bool
    n: int | None
    lam: NumberLike | None
    traces: str | None
    epsilon: NumberLike | None
    features: FeaturesLike | None
    weights: VectorLike | None
    offline: bool
    q: bool
    episode: int | None
    updates: int | None


def learn(
    log: Episodes, method: str | None = None, *, discount: NumberLike | None = None, **options: Unpack[LearningOptions]
) -> Learning:
    """Learn V or Q from episodes, with every update exact.

    The methods are ``first-visit``, ``every-visit``, ``td``, ``lambda-return``, ``batch-td``, ``sarsa``,
    ``expected-sarsa``, ``q-learning`` and ``counted``. `initial` is a number or a table, and the `step_size` may be a
    formula in the number of visits, as ``"1/n"`` is. docs/learning.md has every option.

    >>> from exactmdp import episodes
    >>> log = episodes([("A", "go", "B", 0)], terminal=[])
    >>> run = learn(log, "td", discount=0.9, step_size=0.1, initial={"A": 0.4, "B": 0.6})
    >>> print(run.steps[1].target, run.steps[1].error, run.values["A"])
    27/50 7/50 207/500
    """
    log = check_log(log)
    for name in sorted(options.keys() - LearningOptions.__optional_keys__):
        hint = suggestion(name, LearningOptions.__optional_keys__) or {"alpha": " Give step_size."}.get(name, "")
        raise SolverError(f"learn has no option {quoted(name)}.{hint}")
    log = log if discount is None else log.subs(gamma=discount)
    return with_slip(log.with_settings({"method": method, **options}), None)
