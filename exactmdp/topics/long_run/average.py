"""Average reward: the gain, the bias, and the test that no action does better."""

from collections.abc import Sequence
from dataclasses import replace

from exactmdp.arithmetic.scalars import Scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.document.backups import Backups, namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, between
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard, brief
from exactmdp.document.phrases import (
    actions_text,
    applied,
    expected_at_start,
    generic,
    opening,
    payoff,
    per_step,
    start_line,
)
from exactmdp.document.sums import factor
from exactmdp.document.tables import Numbers, actions_column, grid, policy_column, q_table, state_table, taken
from exactmdp.errors import ClaimError, SolverError
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.long_run.average import AverageReward, average_reward
from exactmdp.solvers.long_run.chain import Chain, chain
from exactmdp.solvers.operations.gain_regions import GainRegions, gain_regions
from exactmdp.solvers.operations.gain_rounds import gain_round
from exactmdp.solvers.results.mappings import ValueMap
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.options import (
    AVERAGE,
    SHOW_Q,
    SHOW_STATES,
    Holds,
    Option,
    average_optimal_policy,
    implying_average,
    policy_option,
)
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import AnyTopic, Certifiable, Focus, Topic
from exactmdp.topics.long_run.chain_working import balance, class_text, classes_text, transient, worked_classes
from exactmdp.topics.long_run.slips import relative_values
from exactmdp.topics.long_run.sums_working import (
    ONE,
    ZERO,
    LinearSystem,
    Moves,
    added,
    combination,
    excess_sum,
    first_step_system,
    has_one_gain,
    known_finite,
    next_gain,
    worked_states,
    worked_sum,
)
from exactmdp.topics.operations.rounds import round_working
from exactmdp.topics.operations.slips import times_ignored
from exactmdp.topics.values.quantities import BEST_ACTIONS, PI, terminal_reason
from exactmdp.topics.values.views import unending_aside
from exactmdp.topics.values.working import best_word, chosen, the_policy

NEXT = Math("Σ", r"\sum_{s'}")


def gain_working(followed: Chain, gain: ValueMap, focus: Label) -> Document:
    """Find the gain of each recurrent class from its stationary distribution, and then that of the other states."""
    mdp, moves = followed.mdp, Moves(followed.mdp, followed.policy)
    document: Document = [Heading("The gain", 3), *classes_text(followed, periods=False)]
    for k in worked_classes(followed):
        members, shares = followed.classes[k], followed.stationary_distributions[k]
        products = [(shares.exact(state), moves.reward(state)) for state in members]
        document += [
            *balance(followed, k, focus),
            Paragraph(f"The gain in {class_text(members)} is the expected {payoff(mdp)} of a step, in the long run:"),
            Equations([worked_sum(formula("g"), products, gain.exact(members[0]))]),
        ]
    if mdp.exact_terminal:
        document.append(Paragraph("A terminal state pays nothing more, so its gain is 0."))
    if not worked_states(passing := transient(followed), focus):
        return document
    if has_one_gain(gain):
        common = formula("g = ", blackboard(gain.exact(passing[0])))
        return [*document, Paragraph(["Wherever the chain ends up, ", common, ", so every state has that gain."])]
    system = first_step_system(moves, namer("g"), passing, gain.exact)
    lead = Paragraph("A transient state has the expected gain of the next state:")
    return [*document, lead, system.written(focus), *system.solved(focus)]


def solved_with_mean_zero(followed: Chain, system: LinearSystem, focus: Label) -> Document:
    """Solve equations that leave a constant open in each recurrent class, which the long-run mean 0 then fixes."""
    means = {
        members[-1]: ({state: known_finite(shares.exact(state)) for state in members}, ZERO)
        for members, shares in zip(followed.classes, followed.stationary_distributions, strict=True)
        if followed.mdp.actions(members[0])
    }
    if not means:
        return system.solved(focus)
    lines = [formula(combination(means[last][0], system.unknown), " = 0") for last in worked_states([*means], None)]
    words = "In a recurrent class, the last equation follows from the others. In its place, the long-run mean is 0:"
    return [Paragraph(words), Equations(lines), *system.solved(focus, means)]


def bias_working(followed: Chain, gain: ValueMap, bias: ValueMap, focus: Label) -> Document:
    """Write g + h = r + Ph with the gain put in, and solve it."""
    mdp, moves, h = followed.mdp, Moves(followed.mdp, followed.policy), namer("h")
    sums = Backups(mdp, discounted=False)

    def excess(state: Label) -> Scalar:
        return added([(ONE, moves.reward(state)), (-ONE, gain.exact(state))])

    lines = [
        formula(blackboard(gain.exact(s)), " + ", h(s), " = ", sums.under(s, followed.policy[s], h))
        for s in chosen(mdp, focus)
    ]
    ends = " The bias of a terminal state is its value." if mdp.exact_terminal else ""
    system = first_step_system(moves, h, mdp.nonterminal, bias.exact, excess)
    return [
        Heading("The bias", 3),
        Paragraph(["Put the gain into ", formula("g(s) + h(s) = ", sums.general("h")), ".", ends]),
        Equations(lines),
        Paragraph("Collecting the numbers gives"),
        system.written(focus),
        *solved_with_mean_zero(followed, system, focus),
    ]


def _q_line(result: AverageReward, state: Label, action: Label) -> Math:
    """Write r - g + Ph for an action."""
    moves, q = Moves(result.mdp, {state: action}), result.q[state].exact(action)
    return excess_sum(applied("Q", state, action), moves, state, result.gain, result.bias, q)


def _comparison(result: AverageReward, state: Label) -> tuple[list[Math], list[Math]]:
    """Write the gain after each action, unless it is the same for all, and the Q of those that keep the gain."""
    gains = {action: next_gain(result.mdp, result.gain, state, action) for action in result.mdp.actions(state)}
    keeping = [action for action, (_, gain) in gains.items() if gain == result.gain.exact(state)]
    gain_lines = [] if has_one_gain(result.gain) else [line for line, _ in gains.values()]
    return gain_lines, [_q_line(result, state, action) for action in keeping]


def _optimality_test(result: AverageReward, states: Sequence[Label]) -> Document:
    assert result.optimal_actions is not None
    word, two_steps = best_word(result.mdp), not has_one_gain(result.gain)
    q = formula("Q(s, a) = r(s, a) - g(s) + ", NEXT, " p(s′|s, a)·h(s′)")
    document: Document = [Heading("Checking that no action does better", 2)]
    if two_steps:
        document += [
            Paragraph("The gain differs between states, so we first compare the gains that the actions lead to:"),
            Equations([formula("G(s, a) = ", NEXT, " p(s′|s, a)·g(s′)")]),
            Paragraph([f"Among the actions with the {word} ", formula("G"), ", we then compare"]),
        ]
    else:
        document.append(Paragraph("Every action leads to the same gain, so we compare"))
    document.append(Equations([q]))
    for state in states:
        gains, q_values = _comparison(result, state)
        best = actions_text(result.optimal_actions[state], " or ")
        bias = formula(applied("h", state), " = ", blackboard(result.bias.exact(state)))
        document += [Equations(gains + q_values), Paragraph([f"The {word} Q, by {best}, is ", bias, "."])]
    first_equation = f"the {word} G is the gain, and " if two_steps else ""
    return [
        *document,
        Paragraph(
            f"In every state, {first_equation}the {word} Q is the bias. So the optimality equations hold, "
            "and no policy has a better gain."
        ),
    ]


def average_working(result: AverageReward, focus: Focus) -> Document:
    """Work out the gain and the bias of the policy, and test it if it is meant to be optimal."""
    if result.mdp.extras.times:  # the books solve these by relative values
        return round_working(gain_round(result.mdp, result.policy), focus)
    mdp, followed = result.mdp, chain(result.mdp, result.policy)
    best = result.optimal_actions if mdp.table.has_choice else None
    document: Document = [
        Heading(f"The average {payoff(mdp)}", 2),
        Paragraph(
            [
                ["Here the discount plays no part. The gain ", formula("g"), f" is the long-run {payoff(mdp)} "],
                ["per step, and the bias ", formula("h"), " adds up how far the steps differ from it."],
                " We take a candidate policy, such as policy iteration finds, and check it afterwards." if best else "",
            ]
        ),
        *the_policy(mdp, result.policy),
        *gain_working(followed, result.gain, focus.state),
        *bias_working(followed, result.gain, result.bias, focus.state),
    ]
    if best:
        document += _optimality_test(result, chosen(mdp, focus.state))
    actions = actions_column(mdp, "optimal actions", best) if best else []
    figures = Numbers("gain", result.gain.exact), Numbers("bias", result.bias.exact)
    return [
        *document,
        Heading("The answer", 2),
        state_table(mdp, *figures, *actions, states=focus.states),
        *generic(mdp, result.policy),
        *unending_aside(mdp, "gain and bias"),
    ]


def average_reason(result: AverageReward, entry: Entry) -> Inline:
    """Give the equation that fixes a figure, with the numbers put in."""
    mdp = result.mdp
    state = entry.labels[0] if entry.labels else mdp.states[0]
    if entry.quantity == "relative":
        products = [(ONE, result.bias.exact(state)), (-ONE, result.bias.exact(entry.labels[1]))]
        left = formula(applied("h", state), " - ", applied("h", entry.labels[1]))
        return ["It is a difference of biases: ", worked_sum(left, products, added(products)), "."]
    if not mdp.actions(state):
        return terminal_reason(mdp)
    if entry.quantity == "Qbias":
        return ["Reward - gain + next bias is ", _q_line(result, state, entry.labels[1]), "."]
    if entry.quantity in ("avgaction", "pi", "A"):
        return _action_reason(result, state)
    if mdp.extras.times:
        moves = Moves(mdp, result.policy)
        line = excess_sum(applied("h", state), moves, state, result.gain, result.bias, result.bias.exact(state))
        lead = "The gain is such that the bias" if entry.quantity == "gain" else "The bias"
        return [f"{lead} is reward - time·gain + next bias: ", line, "."]
    other, less = ("bias", result.bias) if entry.quantity == "gain" else ("gain", result.gain)
    backup = Backups(mdp, discounted=False).in_numbers(state, result.policy[state], result.bias.exact)
    if backup is None:
        return ""
    line = formula(backup, " - ", factor(brief(less.exact(state))))
    return [f"In {label_text(state)}, reward + next bias - {other} is ", line, "."]


def _action_reason(result: AverageReward, state: Label) -> Inline:
    word = best_word(result.mdp)
    gains, q_values = _comparison(result, state)
    lead = f"To keep the best gain is not enough. An action attains the optimality equations if it has the {word} "
    first_step = ["next gain, ", between(", ", gains), f", and among those the {word} "] if gains else []
    return [lead, first_step, "reward - gain + next bias: ", between(", ", q_values), "."]


def average_view(result: AverageReward, q: bool = False, states: States = None, relative_to: Label = None) -> Document:
    """Show gain and bias, and the values relative to one state if asked."""
    mdp, best = result.mdp, result.optimal_actions
    title = f"average {payoff(mdp)}"
    if mdp.table.has_choice:
        title = f"{title} of the policy" if best is None else f"optimal {title}"
    numbers = [Numbers("gain", result.gain.exact), Numbers("bias", result.bias.exact)]
    words = [f"The gain is the long-run {payoff(mdp)} {per_step(mdp)}. The bias has long-run mean 0."]
    document = opening(mdp, title, discounted=False)
    if relative_to is not None:
        numbers.append(Numbers("relative value", result.relative_values(relative_to).exact))
    actions = policy_column(mdp, result.policy) if best is None else actions_column(mdp, "optimal actions", best)
    if best is not None and any(len(found) > 1 for found in best.values()):
        actions += policy_column(mdp, result.policy, "one optimal policy")
    document += grid(mdp, None, taken(result.policy) if best is None else best.__getitem__) if states is None else []
    document.append(state_table(mdp, *numbers, *actions, states=states))
    document += (
        [q_table(mdp, formula("r - g·τ + P h" if mdp.extras.times else "r - g + P h"), result.q, None, states)]
        if q
        else []
    )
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


def _average(mdp: MDP, policy: PolicyLike | None = None) -> AverageReward | GainRegions:
    """With one free symbol, the best gain comes in pieces."""
    if policy is None and mdp.table.has_choice and len(mdp.structure.symbols) == 1:
        return gain_regions(mdp, *mdp.structure.symbols)
    return average_reward(mdp, policy)


def _certifiable(result: AverageReward) -> Certifiable:
    if result.mdp.extras.times:
        raise SolverError("a certificate counts steps, and cannot hold the times of actions.")
    return Certifiable(result.mdp, result.gain, result.policy, result.optimum, result.optimal_actions, result.bias)


TOPIC: AnyTopic = Topic(
    "average",
    AverageReward,
    implying_average(_average),
    average_view,
    options=(policy_option("the policy, instead of the best one", optimal=average_optimal_policy), AVERAGE),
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
        *(replace(each, read=_best_actions, ranked_by=None, criterion="average") for each in (PI, BEST_ACTIONS)),
    ),
    discounted=False,
    answer=_certifiable,
    reason=average_reason,
    slips=(*MISREADINGS, relative_values, times_ignored, *UNDISCOUNTED_SLIPS),
)
