"""What counting the steps gives: the model that fits a log best, and the values that batch TD converges to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, NumberLike, Scalar, scalar
from exactmdp.arithmetic.values import finite, to_value
from exactmdp.english import listing
from exactmdp.errors import SolverError, quoted
from exactmdp.model.graph import all_successors, leading_to
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.solvers.learning.estimates import Slot, gradient
from exactmdp.solvers.learning.log import Episodes, EpisodeStep, check_log
from exactmdp.solvers.learning.matrices import resting_point
from exactmdp.solvers.learning.plan import Plan, written_value
from exactmdp.solvers.learning.stability import is_stable
from exactmdp.solvers.learning.targets import terminal_value
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import evaluate


@dataclass(frozen=True, eq=False)
class Counts(Result):
    """How often each action in each state led to each next state with each reward."""

    log: Episodes = field(repr=False)
    outcomes: Mapping[tuple[Label, Label], Counter[tuple[Label, Scalar]]]
    by_action: bool = True

    @cached_property
    def unleft(self) -> list[Label]:
        """The states where an unfinished episode stops, and that no step leaves."""
        left = {state for state, _ in self.outcomes}
        entered = dict.fromkeys(state for seen in self.outcomes.values() for state, _ in seen)
        return [state for state in entered if state not in left and state not in self.log.ends]

    def as_model(self, worth: Mapping[Label, Scalar] | None = None) -> MDP:
        """Return the counted model. `worth` has the values of the states that are never left."""
        if worth is None and self.unleft:
            raise SolverError(
                f"no step leaves {quoted(self.unleft[0])}, so its transitions cannot be counted. "
                "If the episodes end there, declare it terminal."
            )
        log, rows = self.log, []
        for (state, action), seen in self.outcomes.items():
            total = seen.total()
            rows += [(state, action, t, Fraction(count, total), r) for (t, r), count in seen.items()]
        ends = {state: log.number(value) for state, value in log.ends.items()} | dict(worth or {})
        starts = Counter(episode[0].state for episode in log.episodes)
        start = {state: Fraction(count, len(log)) for state, count in starts.items()}
        objective = log.model.objective if log.model else "max"
        return MDP(rows, ends, objective, log.discount, start=start, name=log.name)

    @cached_property
    def names(self) -> MDP:
        return self.as_model(dict.fromkeys(self.unleft, Fraction()))


def count(log: Episodes, by_action: bool = True) -> Counts:
    """Count the outcomes of each state and action; or of each state, as those of a Markov chain."""
    if not log.episodes:
        raise SolverError("there are no steps to count.")
    outcomes: dict[tuple[Label, Label], Counter[tuple[Label, Scalar]]] = {}
    for step, times in log.counts.items():
        seen = outcomes.setdefault((step.state, step.action if by_action else CHAIN_ACTION), Counter())
        seen[step.next, log.number(step.reward)] += times
    return Counts(log, outcomes, by_action)


def estimate(log: Episodes, discount: NumberLike | None = None) -> MDP:
    """Return the counted model, in which each outcome has the frequency that it has in the log.

    A state has only the actions that were taken in it. The start is the distribution of the episodes' first states.

    >>> from exactmdp import episodes
    >>> estimate(episodes("A, 0, B, 0; B, 1; B, 1; B, 1"), discount=1).outcomes("B", "go")[1].probability
    Fraction(3, 4)
    """
    return count(check_log(log) if discount is None else check_log(log).subs(gamma=discount)).as_model()


def _check_way_out(plan: Plan, chain_model: MDP) -> None:
    """At γ = 1, batch updates have no one limit in a loop that the log never leaves."""
    successors = all_successors(chain_model.table)
    ending = leading_to(chain_model.table.terminal_values(), successors)
    stuck = [state for state, targets in successors.items() if not ending.issuperset(targets)]
    if plan.discount == 1 and stuck:
        trapped = listing([label_text(chain_model.states[state]) for state in stuck], 4)
        raise SolverError(f"at γ = 1 batch TD has no single limit, since no episode gets from {trapped} to an end.")


def batch_chain(plan: Plan, counts: Counts) -> MDP:
    """Return the counted Markov chain. A state that is never left keeps its initial value."""
    for state in plan.log.guessed & {step.next for step in counts.log.counts}:
        terminal_value(plan, state)
    return counts.as_model({state: scalar(written_value(plan, (state,))) for state in counts.unleft})


def batch_system(plan: Plan, steps: Mapping[EpisodeStep, int]) -> tuple[list[list[FieldElement]], list[FieldElement]]:
    """Return A = Σ x·(x - γ·x′)ᵀ and b = Σ r·x over all steps. One batch adds α·(b - A·w) to the weights."""
    size = range(len(plan.weights))
    matrix: list[list[FieldElement]] = [[fmpq() for _ in size] for _ in size]
    right: list[FieldElement] = [fmpq() for _ in size]
    for step, times in steps.items():
        here, reward = dict(gradient(plan, (step.state,))), plan.reward(step)
        if step.next in plan.ends:
            there, reward = {}, reward + plan.discount * terminal_value(plan, step.next)
        else:
            there = dict(gradient(plan, (step.next,)))
        for i in (i for i in size if i in here):
            right[i] += times * here[i] * reward
            for j in size:
                matrix[i][j] += times * here[i] * (here.get(j, 0) - plan.discount * there.get(j, fmpq()))
    return matrix, right


def batch_limit(plan: Plan, log: Episodes) -> dict[Slot, FieldElement]:
    """Return the values or weights that batch TD converges to, for any step size that is small enough."""
    if not plan.features:
        chain_model = batch_chain(plan, count(log, by_action=False))
        _check_way_out(plan, chain_model)
        values = evaluate(chain_model).values
        return {(state,): finite(to_value(values.exact(state))) for state in chain_model.nonterminal}
    matrix, right = batch_system(plan, log.counts)
    weights = resting_point(matrix, right, plan.weights)
    # With finished episodes the data are on-policy, and then the updates are known to converge.
    if weights is None or not (all(map(log.is_finished, log.episodes)) or is_stable(matrix)):
        raise SolverError("with these features and unfinished episodes, batch TD cannot be shown to converge.")
    return dict(enumerate(weights))
