"""The topic of average reward: the gain and the bias."""

from collections.abc import Mapping

from exactmdp.arithmetic.values import Exact
from exactmdp.document.blocks import Document, Paragraph
from exactmdp.document.maths import formula
from exactmdp.document.phrases import applied, expected_at_start, generic, opening, payoff, start_line
from exactmdp.document.tables import Numbers, actions_column, grid, policy_column, q_table, state_table, taken
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label, States
from exactmdp.model.mdp import MDP
from exactmdp.solvers.long_run.average import AverageReward, average_reward
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Answer, Topic
from exactmdp.topics.long_run.average_working import average_reason, average_working
from exactmdp.topics.long_run.slips import relative_values
from exactmdp.topics.values.views import unending_aside


def average_view(result: AverageReward, q: bool = False, states: States = None, relative_to: Label = None) -> Document:
    """Show gain and bias, and the values relative to one state if asked."""
    mdp, best = result.mdp, result.optimal_actions
    title = f"average {payoff(mdp)}"
    if mdp.table.has_choice:
        title = f"{title} of the policy" if best is None else f"optimal {title}"
    numbers = [Numbers("gain", result.gain.exact), Numbers("bias", result.bias.exact)]
    words = [f"The gain is the long-run {payoff(mdp)} per step. The bias has long-run mean 0."]
    document = opening(mdp, title, discounted=False)
    if relative_to is not None:
        numbers.append(Numbers("relative value", result.relative_values(relative_to).exact))
    actions = policy_column(mdp, result.policy) if best is None else actions_column(mdp, "optimal actions", best)
    if best is not None and any(len(found) > 1 for found in best.values()):
        actions += policy_column(mdp, result.policy, "one optimal policy")
    document += grid(mdp, None, taken(result.policy) if best is None else best.__getitem__) if states is None else []
    document.append(state_table(mdp, *numbers, *actions, states=states))
    document += [q_table(mdp, formula("r - g + P h"), result.q, None, states)] if q else []
    relative = [] if relative_to is None else [" A relative value is the bias less ", applied("h", relative_to), "."]
    document += start_line(mdp, expected_at_start(mdp, result.gain), "Gain")
    return [
        *document,
        Paragraph([words, relative]),
        *generic(mdp, result.policy),
        *unending_aside(mdp, "gain and bias"),
    ]


def average_data(result: AverageReward, q: bool = False, states: States = None, relative_to: Label = None) -> Data:
    relative = None if relative_to is None else result.relative_values(relative_to)
    return {
        "gain": values_data(result.gain, states),
        "bias": values_data(result.bias, states),
        "relative_values": values_data(relative, states),
        "policy": policy_data(result.policy, states),
        "optimal_actions": values_data(result.optimal_actions, states),
        **q_data(result.q, q, states),
    }


def _gain(result: AverageReward, state: Label = None) -> Exact:
    """Return a state's gain, or the one that all states share."""
    if state is not None:
        return result.gain.exact(state)
    gains = [result.gain.exact(each) for each in result.mdp.nonterminal or result.mdp.states]
    if any(gain != gains[0] for gain in gains):
        raise ClaimError("the gain differs between states. Name one, as in gain(s).")
    return gains[0]


def _best_actions(result: AverageReward, state: Label) -> tuple[Label, ...]:
    """Return the actions that attain both optimality equations."""
    if result.optimal_actions is None:
        raise ClaimError("avgaction is about the best policy, so it takes no other.")
    return result.optimal_actions[state]


def average_optimal_policy(mdp: MDP) -> Mapping[Label, object]:
    return average_reward(mdp).policy


TOPIC = Topic(
    "average",
    AverageReward,
    average_reward,
    average_view,
    options=(policy_option("the policy, instead of the best one", optimal=average_optimal_policy),),
    view_options=(
        SHOW_Q,
        SHOW_STATES,
        Option("relative_to", Holds.STATE, "also show the bias shifted to be 0 in this state"),
    ),
    data=average_data,
    working=average_working,
    quantities=(
        Quantity("gain", Arguments.OPTIONAL_STATE, _gain, spellings=("g",)),
        Quantity("bias", Arguments.STATE, lambda result, state: result.bias.exact(state), spellings=("h",)),
        Quantity("relative", Arguments.TWO_STATES, lambda result, s, zero: result.relative_values(zero).exact(s)),
        Quantity("Qbias", Arguments.STATE_AND_ACTION, lambda result, s, action: result.q[s].exact(action)),
        Quantity("avgaction", Arguments.STATE, _best_actions, spellings=("averageaction",), gives_actions=True),
    ),
    discounted=False,
    answer=lambda r: Answer(r.mdp, r.gain, r.policy, r.optimum, r.optimal_actions, r.bias),
    reason=average_reason,
    slips=(*MISREADINGS, relative_values, *UNDISCOUNTED_SLIPS),
)
