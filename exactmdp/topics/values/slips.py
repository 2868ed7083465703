"""The slips that are made with values and Q-values."""

from collections.abc import Iterator

from flint import fmpq

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import field_element
from exactmdp.arithmetic.values import Value, finite, to_value
from exactmdp.errors import ClaimError
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, Run, values_run
from exactmdp.topics.core.slip_rules import Attempt, Read, misreading, solving_again
from exactmdp.topics.core.slips import MODEL_SLIPS, flipped_sign, grid_turned


@misreading
def q_for_v(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def q_values(entry: Entry, read: Read) -> list[Value]:
        state, *action = entry.labels
        if action or not mdp.actions(state):
            return [read(entry)]
        try:
            return [read(Entry("Q", entry.run, (state, other))) for other in mdp.actions(state)]
        except ClaimError:  # there are no Q-values before the first sweep
            return [read(entry)]

    def state_value(entry: Entry, read: Read) -> list[Value]:
        return [read(Entry("V", entry.run, entry.labels[:1]))]

    yield Attempt("q-for-v", "the Q-value of an action was given for V", q_values)
    yield Attempt("v-for-q", "the state's value V was given for Q", state_value)


@misreading
def reward_left_out(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(entry: Entry, read: Read) -> list[Value]:
        (state, *action), value = entry.labels, read(entry)
        if isinstance(value, Cases):
            return []
        actions = action or mdp.actions(state)
        if len(actions) != 1 or isinstance(value, Infinity):
            return [value]
        position = mdp.index(state)
        rows = mdp.structure.rows[position][mdp.action_index(position, actions[0])]
        return [to_value(finite(value) - sum((field_element(p) * field_element(r) for _, p, r in rows), fmpq()))]

    yield Attempt("reward-left-out", "the reward of the first step was left out", figures)


@solving_again
def optimum_for_policy(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(entry: Entry, read: Read) -> list[Value]:
        is_evaluation = entry.run == values_run(run.policy)
        return [read(entry._replace(run=OPTIMUM) if is_evaluation else entry.with_options(policy=None))]

    if run.policy and not mdp.symbols:
        yield Attempt("optimum-for-policy", "the best action was taken in place of the policy's", figures)


VALUE_MISREADINGS = (flipped_sign, q_for_v, reward_left_out, grid_turned)
VALUE_SLIPS = (*VALUE_MISREADINGS, *MODEL_SLIPS, optimum_for_policy)
