"""The Markov chain that a policy makes, and a fixed plan of actions to set against it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast, overload

from flint import fmpq

from exactmdp.arithmetic.infinity import INFINITY
from exactmdp.arithmetic.scalars import FieldElement, Number, Scalar, field_element, scalar
from exactmdp.errors import LabelError, PolicyError, SolverError
from exactmdp.model.arguments import listed
from exactmdp.model.graph import Successors, leading_to, phases, policy_successors, reachable, recurrent_classes
from exactmdp.model.inputs import PolicyLike, StartLike, SymbolLike, TransitionsLike
from exactmdp.model.labels import Label, Labels
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.rows import read_shares
from exactmdp.model.states import given_by_state
from exactmdp.model.table import Choice, CompiledTable, compile_table
from exactmdp.model.tabular import matrix_rows
from exactmdp.progress import announce
from exactmdp.solvers.arguments import is_n, step_count
from exactmdp.solvers.by_components import evaluate_process
from exactmdp.solvers.growth import Growth
from exactmdp.solvers.long_run.visits import stationary, visits
from exactmdp.solvers.operations.clock import mean_time, need_long_run
from exactmdp.solvers.parametric.feasible import need_positive
from exactmdp.solvers.results.mappings import Lazy, Result, RuleMap, Steps, ValueMap, by_state, rules_of
from exactmdp.solvers.results.unscaling import signed, start_shares

if TYPE_CHECKING:
    from exactmdp.solvers.in_n.formulas import DistributionInN, Formulas

_ONE = Fraction(1)

Shares = Mapping[int, int | FieldElement]
"""A probability, or an expected number of visits, for each state. A state that is left out has 0."""


def read_start(mdp: MDP, start: StartLike | None) -> tuple[MDP, Shares]:
    """Read a state or a distribution; the default is the model's own start. The model notes what came with it."""
    if start is None:
        return mdp, start_shares(mdp)
    given = None if isinstance(start, tuple) or callable(start) else given_by_state(mdp, start, ())
    if given is None:
        given = {mdp.index(cast("Label", start)): 1}
    shares, fault = read_shares(given, mdp.given)
    if fault:
        raise SolverError(f"the probabilities of the start {fault}")
    return mdp.noting(numbers=shares.values()), {state: field_element(p) for state, p in shares.items() if p}


def labelled_start(mdp: MDP, start: StartLike | None) -> Mapping[Label, Scalar] | None:
    """Read a start into the form of the model's own, which is the default."""
    if start is None:
        return mdp.exact_start
    return {mdp.states[state]: scalar(share) for state, share in read_start(mdp, start)[1].items()}


def _labelled(mdp: MDP, shares: Shares) -> ValueMap:
    return by_state(mdp, lambda state: scalar(shares.get(state, 0)))


def _advance(table: CompiledTable, shares: Shares, action: Callable[[int], int]) -> tuple[Shares, FieldElement]:
    """Take one step from a distribution; return the next one and the expected reward. Terminals stay put."""
    following: dict[int, int | FieldElement] = {}
    reward: FieldElement = fmpq()
    for state, share in shares.items():
        ended = state >= len(table.choices)
        choice = Choice(0, (state,), (1,)) if ended else table.choices[state][action(state)]
        share = share if ended else share / fmpq(table.scales[state])
        reward += share * choice.reward
        for target, weight in zip(choice.targets, choice.weights, strict=True):
            following[target] = following.get(target, 0) + share * weight
    return following, reward


@dataclass(frozen=True, eq=False)
class Course(Result):
    """Where the process is after each step, from step 0, and the expected discounted return of those steps.

    The return counts the value of a terminal that is reached in time, as a finite horizon does.
    """

    mdp: MDP = field(repr=False)
    actions: tuple[Label, ...] | None
    distributions: Sequence[ValueMap] = field(repr=False)
    exact_return: Scalar = field(repr=False)
    policy: RuleMap | None = field(repr=False, default=None)  # of a chain; a plan has `actions` instead

    @property
    def distribution(self) -> ValueMap:
        return self.distributions[-1]

    @property
    def expected_return(self) -> Number:
        return self.mdp.public(self.exact_return)


def _course(
    mdp: MDP,
    table: CompiledTable,
    start: StartLike | None,
    steps: Sequence[Callable[[int], int]],
    actions: tuple[Label, ...] | None,
) -> Course:
    discount, ends = field_element(mdp.exact_discount), table.terminal_values()

    def settled(shares: Shares) -> int | FieldElement:
        return sum(share * ends[state] for state, share in shares.items() if state in ends)

    mdp, first = read_start(mdp, start)
    history = [first]
    total = settled(first)
    weight: FieldElement = fmpq(1)
    growth = Growth("steps")
    for action in steps:
        announce(f"step {len(history):,}")
        following, reward = _advance(table, history[-1], action)
        total += weight * (reward + discount * (settled(following) - settled(history[-1])))
        weight *= discount
        growth.check(len(history), len(steps), [total, *following.values()])
        history.append(following)
    distributions = Steps(len(history), lambda step: _labelled(mdp, history[step]))
    return Course(mdp, actions, distributions, signed(total, table.sense))


def plan(mdp: MDP, actions: Sequence[Label], start: StartLike | None = None) -> Course:
    """Follow a fixed list of actions, whatever happens on the way.

    >>> coin = MDP([("s", "flip", "s", "1/2", 0), ("s", "flip", "won", "1/2", 1)], ["won"], discount=1, start="s")
    >>> plan(coin, ["flip", "flip"]).distribution["won"]
    Fraction(3, 4)
    """
    table, actions = check_model(mdp).table, listed(actions, "the plan")

    def action(step: int, state: int) -> int:
        try:
            return mdp.action_index(state, actions[step])
        except LabelError as error:
            raise PolicyError(f"step {step + 1} of the plan cannot always be taken: {error.message}") from None

    return _course(mdp, table, start, [partial(action, step) for step in range(len(actions))], tuple(actions))


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Result):
    """The chain of a policy. A terminal state is absorbing. With symbols, no symbolic probability is taken to be 0.

    Wherever a `start` is taken, it is a state or a distribution, and defaults to the chain's or the model's.
    """

    mdp: MDP
    policy: RuleMap
    _table: CompiledTable
    start: StartLike | None = None
    _times: Sequence[FieldElement] | None = None  # the mean time of a step from each state, if the model has times

    def _read_start(self, start: StartLike | None) -> tuple[MDP, Shares]:
        return read_start(self.mdp, self.start if start is None else start)

    @cached_property
    def _only_action(self) -> dict[int, int]:
        return dict.fromkeys(range(len(self._table.choices)), 0)

    @cached_property
    def _successors(self) -> Successors:
        return policy_successors(self._table, self._only_action)

    @cached_property
    def _loops(self) -> list[list[int]]:
        return recurrent_classes(self._successors)

    @cached_property
    def _classes(self) -> list[list[int]]:
        return self._loops + [[state] for state in self._table.terminal_values()]

    @cached_property
    def _transient(self) -> dict[int, int]:
        recurrent = {state for members in self._loops for state in members}
        return {state: 0 for state in self._only_action if state not in recurrent}

    @cached_property
    def classes(self) -> tuple[tuple[Label, ...], ...]:
        """The recurrent classes; each terminal is one."""
        return tuple(tuple(self.mdp.states[state] for state in members) for members in self._classes)

    @cached_property
    def periods(self) -> tuple[int, ...]:
        """The period of each class."""
        return (*(phases(members, self._successors)[0] for members in self._loops), *[1] * len(self._table.terminal))

    def after(self, steps: int, start: StartLike | None = None) -> Course:
        """Return the distributions and the expected return of some steps."""
        actions = [self._only_action.__getitem__] * step_count(steps, "steps")
        course = _course(self.mdp, self._table, self.start if start is None else start, actions, None)
        return replace(course, policy=self.policy)

    def in_n(self, start: StartLike | None = None, n: SymbolLike = "n") -> "DistributionInN":
        """Return the distribution after n steps, as formulas in n."""
        from exactmdp.solvers.in_n.formulas import distribution_in_n

        mdp = self._read_start(start)[0].naming(n)
        return distribution_in_n(mdp, self._table, lambda steps: self.after(steps, start).distributions)

    @overload
    def distribution(self, steps: int, start: StartLike | None = None) -> ValueMap: ...
    @overload
    def distribution(self, steps: SymbolLike, start: StartLike | None = None) -> "Formulas": ...
    def distribution(self, steps: int | SymbolLike, start: StartLike | None = None) -> ValueMap:
        """Return the distribution after some steps. For ``"n"`` steps it holds formulas, and has `valid_from`."""
        return self.in_n(start, steps).distribution if is_n(steps) else self.after(cast(int, steps), start).distribution

    @cached_property
    def _step_shares(self) -> list[Shares]:
        loops = [stationary(self._table, dict.fromkeys(members, 0)) for members in self._loops]
        return [*loops, *({state: fmpq(1)} for state in self._table.terminal_values())]

    @cached_property
    def _stationary_shares(self) -> list[Shares]:
        if (times := self._times) is None:
            return self._step_shares
        spent = [{s: p * times[s] if s < len(times) else p for s, p in shares.items()} for shares in self._step_shares]
        totals = [field_element(sum(of_class.values(), fmpq())) for of_class in spent]
        return [{s: time / total for s, time in each.items()} for each, total in zip(spent, totals, strict=True)]

    @property
    def step_distributions(self) -> tuple[ValueMap, ...]:
        """Each state's share of the steps in its class. That is its share of the time, unless actions take time."""
        return tuple(_labelled(self.mdp, shares) for shares in self._step_shares)

    @property
    def stationary_distributions(self) -> tuple[ValueMap, ...]:
        """One for each class. Every stationary distribution is a mix of them."""
        return tuple(_labelled(self.mdp, shares) for shares in self._stationary_shares)

    def stationary(self, start: StartLike | None = None) -> ValueMap:
        """Return the long-run share of time in each state. The start matters only if there are several classes."""
        if len(self._classes) == 1:
            return _labelled(self.mdp, self._stationary_shares[0])
        if start is None and self.start is None and self.mdp.exact_start is None:
            raise SolverError(
                f"the chain has {len(self._classes)} recurrent classes, so the long run depends on the start."
            )
        mdp, first = self._read_start(start)
        mixed = zip(self._absorbed(first), self._stationary_shares, strict=True)
        return _labelled(mdp, {state: chance * share for chance, shares in mixed for state, share in shares.items()})

    def _passing(self, start: Shares) -> tuple[Shares, Shares]:
        """Return the expected visits to the transient states, and the distribution of the first other state."""
        counts = visits(self._table, self._transient, 1, start)
        arriving, _ = _advance(self._table, counts, self._only_action.__getitem__)
        return counts, {s: arriving.get(s, 0) + start.get(s, 0) for members in self._classes for s in members}

    def _absorbed(self, start: Shares) -> list[int | FieldElement]:
        _, entering = self._passing(start)
        return [sum(entering[state] for state in members) for members in self._classes]

    def absorption(self, start: StartLike | None = None) -> ValueMap:
        """Return the probability of ending in each class, which is named by its one state or the tuple of them."""
        names = [members[0] if len(members) == 1 else members for members in self.classes]
        mdp, first = self._read_start(start)
        chances = self._absorbed(first)
        return Lazy(names, Labels(names, "class").find, lambda position: scalar(chances[position]), mdp.own_symbols)

    @cached_property
    def expected_steps(self) -> ValueMap:
        """The expected number of steps until a terminal or absorbing state, which is infinite if it may never come."""
        table, stops = self._table, {members[0] for members in self._loops if len(members) == 1}
        paid = [(c._replace(reward=0 if s in stops else table.scales[s]),) for s, (c,) in enumerate(table.choices)]
        timed = evaluate_process(
            CompiledTable(paid, table.scales, [fmpq()] * len(table.terminal), 1, table.rational), fmpq(1)
        )
        return by_state(
            self.mdp, lambda state: INFINITY if state in timed.gains else timed.values.for_reading(state, 1)
        )

    def passage(self, target: Label) -> ValueMap:
        """Return the mean time from each state to the next visit to a target; from the target, the time to return.

        It counts steps, unless the model has times. It is infinite where the target may never be reached.

        >>> weather = MDP([("sun", "-", "sun", "0.9", 0), ("sun", "-", "rain", "0.1", 0), ("rain", "-", "sun", 1, 0)])
        >>> chain(weather).passage("rain")
        {'sun': Fraction(10, 1), 'rain': Fraction(11, 1)}
        """
        table, goal, end = self._table, self.mdp.index(target), self._table.size
        rows = [table.rows(s, 0) if s < len(table.choices) else [(s, _ONE, _ONE)] for s in range(end)]
        times = [*map(scalar, self._times or ()), *[_ONE] * end]
        # To enter the target ends the process, and each step pays its time.
        paid = [
            [[(end if t == goal else t, p, time) for t, p, _ in row]] for row, time in zip(rows, times, strict=False)
        ]
        # A state that may get stuck needs no equation, and none of the others leads to it.
        successors = {state: {t for t, _, _ in row} for state, (row,) in enumerate(paid)}
        endless = leading_to((members[0] for members in recurrent_classes(successors)), successors)
        for state in endless:
            paid[state] = [[(end, _ONE, Fraction())]]
        timed = evaluate_process(compile_table(paid, [Fraction()], 1), fmpq(1))
        return by_state(self.mdp, lambda state: INFINITY if state in endless else timed.values.for_reading(state, 1))

    def occupancy(self, start: StartLike | None = None) -> ValueMap:
        """Return Σ γᵗ · P(the state at time t is s). A terminal counts once, when it is entered.

        So V(start) = Σ occupancy · expected reward, with a terminal's value as its reward.
        """
        (mdp, shares), discount = self._read_start(start), field_element(self.mdp.exact_discount)
        counts = visits(self._table, self._transient if discount == 1 else self._only_action, discount, shares)
        arriving, _ = _advance(self._table, counts, self._only_action.__getitem__)
        counts.update({s: discount * arriving.get(s, 0) + shares.get(s, 0) for s in self._table.terminal_values()})
        endless = set(reachable(shares, lambda state: self._successors.get(state, ()))).difference(counts)
        return by_state(mdp, lambda state: INFINITY if state in endless else scalar(counts.get(state, 0)))

    def __repr__(self) -> str:
        return f"<Chain: {len(self.mdp.states)} states, {len(self._classes)} recurrent classes>"


def chain(mdp: MDP | TransitionsLike, policy: PolicyLike | None = None, start: StartLike | None = None) -> Chain:
    """Return the Markov chain of a policy. `start` is used by every question about it that names none.

    A square array or a DataFrame may stand in place of the model.

    >>> weather = MDP([("sun", "-", "sun", "0.9", 0), ("sun", "-", "rain", "0.1", 0), ("rain", "-", "sun", 1, 0)])
    >>> chain(weather).stationary()
    {'sun': Fraction(10, 11), 'rain': Fraction(1, 11)}
    """
    if not isinstance(mdp, MDP):
        is_table = isinstance(mdp, list | tuple) or getattr(mdp, "ndim", None) == 2
        mdp = MDP(matrix_rows(mdp) or mdp) if is_table else check_model(mdp)  # type: ignore[arg-type]
    need_long_run(mdp, "the model's rows hold its discounting. For its chain, leave the discount out of the model.")
    mixtures = read_policy(mdp, policy)
    mdp = mdp.noting(mixtures)
    need_positive(mdp, mixtures)
    times = [mean_time(mdp, *rule) for rule in enumerate(mixtures)] if mdp.extras.times else None
    return Chain(mdp, rules_of(mdp, mixtures), mdp.table.under(mixtures), start, times)
