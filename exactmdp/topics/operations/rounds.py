"""Policy iteration on the gain, round by round: value determination, and then the test of each action."""

from dataclasses import replace

from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard, with_decimal
from exactmdp.document.phrases import applied, generic, opening, payoff, per_step
from exactmdp.document.sums import times
from exactmdp.document.tables import Numbers, Words, pair_table, policy_column, state_table
from exactmdp.english import counted
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.states import with_a_choice
from exactmdp.solvers.long_run.average import average_reward
from exactmdp.solvers.operations.gain_rounds import GainIteration, GainRound, gain_iteration, gain_round
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data
from exactmdp.topics.core.options import AVERAGE, RELATIVE_TO, TEST, implying_average, policy_option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Focus, Stepwise, Topic
from exactmdp.topics.iterations.rounds import improvement
from exactmdp.topics.long_run.sums_working import (
    Moves,
    added,
    combination,
    excess_sum,
    has_one_gain,
    next_gain,
    worked_sum,
)
from exactmdp.topics.operations.slips import bias_for_relative, other_reference, other_test, times_ignored
from exactmdp.topics.values.quantities import GREEDY, Q, V, on_average, with_reference
from exactmdp.topics.values.working import best_word, chosen, the_policy

_VALUE, _GAIN = namer("v"), namer("g")


def form_of_test(step: GainRound) -> Math:
    """Write the test quantity in general."""
    reward, timed = "r" if step.mdp.objective == "max" else "c", step.mdp.extras.times
    if step.test == "tijms":
        return formula(f"{reward} - g{'·τ' if timed else ''} + Σ p·v")
    plain = f"{reward} + Σ p·v"
    return formula(f"({plain} - v(s))/τ" if timed else plain if step.test == "howard" else f"{plain} - v(s)")


def _zeros(step: GainRound) -> Inline:
    return between(", ", [formula(_VALUE(state), " = 0") for state in first(step.zeros, None, 8)])


def _values(step: GainRound, states: States) -> Document:
    mdp, values = step.mdp, Numbers("relative value", step.values.exact)
    policy = policy_column(mdp, step.policy)
    if not has_one_gain(step.gain):
        return [state_table(mdp, *policy, Numbers("gain", step.gain.exact), values, states=states)]
    gain = with_decimal(step.gain.exact(mdp.states[0]))
    return [Paragraph(["The gain is ", formula("g = ", gain), "."]), state_table(mdp, *policy, values, states=states)]


def _tests(step: GainRound, states: States) -> list[Table]:
    """List the test quantities of the states that have a choice."""
    mdp = step.mdp
    pairs = [(s, a) for s in states or mdp.nonterminal if len(mdp.actions(s)) > 1 for a in mdp.actions(s)]
    gains = (
        [] if has_one_gain(step.gain) else [Numbers("next gain", lambda pair: step.next_gains[pair[0]].exact(pair[1]))]
    )
    columns: list[Numbers | Words] = [
        *gains,
        Numbers(form_of_test(step), lambda pair: step.q[pair[0]].exact(pair[1])),
    ]
    if not mdp.structure.symbols:
        columns.append(Words("", lambda pair: "best" if pair[1] in step.greedy_actions[pair[0]] else ""))
    return [pair_table(first(pairs, "test quantities"), *columns)] if pairs else []


def _round_blocks(step: GainRound, states: States) -> Document:
    zeros = [Paragraph(["The values are fixed by ", _zeros(step), "."])] if len(step.zeros) > 1 else []
    return [*_values(step, states), *zeros, *_tests(step, states)]


def round_view(step: GainRound, q: bool = True, states: States = None) -> Document:
    return opening(step.mdp, f"a round on the average {payoff(step.mdp)}", False) + _round_blocks(step, states)


def _ending(run: GainIteration) -> Paragraph:
    count = counted(len(run.steps), "round")
    return Paragraph(
        f"No action changes. After {count}, the policy has the best gain {per_step(run.mdp)} in every state."
    )


def gain_rounds_view(run: GainIteration, q: bool = True, states: States = None) -> Document:
    """Show each round with its test quantities, which are its Q-values."""
    document = opening(run.mdp, f"policy iteration on the average {payoff(run.mdp)}", False)
    for k in [*first(range(len(run.steps) - 1), "earlier rounds", 12), len(run.steps) - 1]:
        document += [Heading(f"Round {k + 1}", 2), *_round_blocks(run.steps[k], states)]
    return [*document, _ending(run)]


def round_data(step: GainRound, q: bool = True, states: States = None) -> Data:
    return {
        "policy": policy_data(step.policy, states),
        "gain": values_data(step.gain, states),
        "values": values_data(step.values, states),
        "zero_in": [*map(label_text, step.zeros)],
        "test": step.test,
        **q_data(step.q, True, states),
        "next_gains": q_data(step.next_gains, not has_one_gain(step.gain), states).get("q"),
        "greedy_actions": values_data(step.greedy_actions, states),
    }


def gain_rounds_data(run: GainIteration, q: bool = True, states: States = None) -> Data:
    steps = [round_data(step, q, states) for step in run.steps]
    last = {key: steps[-1][key] for key in ("policy", "gain", "values")}
    return {"criterion": "average", "rounds": str(len(steps)), **last, "steps": steps}


def determination(step: GainRound, focus: Label) -> Document:
    """Write the equations of a policy's gain and relative values, and their solution."""
    mdp, moves, states = step.mdp, Moves(step.mdp, step.policy), chosen(step.mdp, focus)
    gain = (lambda state: formula("g")) if has_one_gain(step.gain) else _GAIN
    lines = [
        formula(
            times(moves.time(s), gain(s), blackboard),
            " + ",
            _VALUE(s),
            " = ",
            combination(moves.leaving(s), _VALUE, moves.reward(s)),
        )
        for s in states
    ]
    document: Document = []
    if not has_one_gain(step.gain):
        document += [
            Paragraph(
                "The gain depends on the class in which the process ends. It is the mean gain of the next state:"
            ),
            Equations([formula(_GAIN(s), " = ", combination(moves.leaving(s), _GAIN)) for s in states]),
        ]
    ends = "A terminal state has the gain 0. " if mdp.exact_terminal else ""
    fixed: Inline = (
        ["These leave a constant open. With ", _zeros(step), ", we solve them."] if step.zeros else "We solve them."
    )
    return [
        *document,
        Paragraph(f"A step's expected {payoff(mdp)} and next value make up its share of the gain, and its own value:"),
        Equations(lines),
        Paragraph([ends, fixed]),
        *_values(step, None),
    ]


def line_of_test(step: GainRound, state: Label, action: Label) -> Math:
    """Write an action's test quantity with the numbers put in."""
    left, moves, result = applied("T", state, action), Moves(step.mdp, {state: action}), step.q[state].exact(action)
    if step.test == "tijms":
        return excess_sum(left, moves, state, step.gain, step.values, result)
    rate = scalar(1 / moves.time(state))
    products = [(added([(rate, p)]), step.values.exact(t)) for t, p in moves.leaving(state).items()]
    if step.test == "hillier" or step.mdp.extras.times:
        products.append((-rate, step.values.exact(state)))
    return worked_sum(left, products, result, added([(rate, moves.reward(state))]))


def _comparison(step: GainRound, state: Label) -> list[Math]:
    actions = step.mdp.actions(state)
    gains = [] if has_one_gain(step.gain) else [next_gain(step.mdp, step.gain, state, action)[0] for action in actions]
    return [*gains, *(line_of_test(step, state, action) for action in actions)]


def testing(step: GainRound, focus: Label) -> Document:
    """Write the test of each action."""
    mdp, word = step.mdp, best_word(step.mdp)
    if not (states := with_a_choice(mdp, chosen(mdp, focus))):
        return []
    by_gain: Inline = (
        "" if has_one_gain(step.gain) else [f"the {word} next gain ", formula("G = Σ p·g"), ", and among those "]
    )
    lead = ["The best actions have ", by_gain, f"the {word} test quantity ", formula("T = ", form_of_test(step)), "."]
    return [Paragraph(lead), *(Equations(_comparison(step, state)) for state in states), *_tests(step, states)]


def round_working(step: GainRound, focus: Focus) -> Document:
    heading = Heading(f"The average {payoff(step.mdp)} {per_step(step.mdp)}", 2)
    parts = the_policy(step.mdp, step.policy), determination(step, focus.state), testing(step, focus.state)
    return [heading, *(block for part in parts for block in part), *generic(step.mdp, step.policy)]


def gain_rounds_working(run: GainIteration, focus: Focus) -> Document:
    mdp = run.mdp
    method = (
        f"The discount plays no part. A round finds the gain of the policy, its long-run {payoff(mdp)} "
        f"{per_step(mdp)}, and its relative values. Then it tests each action against them. A state keeps its action "
        "if that is among the best, and otherwise takes the first of them."
    )
    document: Document = [Heading(f"Policy iteration on the average {payoff(mdp)}", 2), Paragraph(method)]
    for k in focus.steps(len(run.steps), "rounds", 12):
        step = run.steps[k - 1]
        document += [Heading(f"Round {k}", 3), *the_policy(mdp, step.policy)]
        document += determination(step, focus.state) + testing(step, focus.state)
        document.append(improvement(mdp, step.policy, run.steps[k].policy) if k < len(run.steps) else _ending(run))
    return document


def round_reason(step: GainRound, entry: Entry) -> Inline:
    mdp, state = step.mdp, entry.labels[0]
    if entry.quantity == "greedy":
        return ["Compare ", between(", ", _comparison(step, state)), "."]
    if entry.quantity != "V":
        return ["The test quantity is ", form_of_test(step), ", so ", line_of_test(step, *entry.labels), "."]
    if state in step.zeros or not mdp.actions(state):
        return "It is fixed beforehand."
    line = excess_sum(_VALUE(state), Moves(mdp, step.policy), state, step.gain, step.values, step.values.exact(state))
    return [["With ", _zeros(step), ", "] if step.zeros else "Here ", line, "."]


def _one_round(mdp: MDP, policy: PolicyLike = None, relative_to: Label = None, test: str | None = None) -> GainRound:
    """Make the round of a policy, by default of one with the best gain and bias."""
    if policy is None and mdp.table.has_choice:
        policy = dict(average_reward(mdp).policy)
    return gain_round(mdp, policy, relative_to, test)


def _test_quantity(step: GainRound, state: Label, action: Label) -> Exact:
    return step.q[state].exact(action)


_OPTIONS = (policy_option("start from this policy"), AVERAGE, RELATIVE_TO, TEST)
ROUND_GREEDY = replace(on_average(GREEDY), read=lambda step, state: step.greedy_actions[state])

TOPIC = Topic(
    "gain-rounds",
    GainIteration,
    implying_average(lambda mdp, policy=None, **options: gain_iteration(mdp, policy, **options)),
    gain_rounds_view,
    options=_OPTIONS,
    data=gain_rounds_data,
    working=gain_rounds_working,
    steps=Stepwise("round", lambda run: len(run.steps)),
    discounted=False,
)
ROUND = Topic(
    "gain-round",
    GainRound,
    implying_average(_one_round),
    round_view,
    options=_OPTIONS,
    data=round_data,
    working=round_working,
    quantities=(
        replace(on_average(V), checked_run=with_reference),
        replace(on_average(Q), checked_run=with_reference),
        Quantity("test", Arguments.STATE_AND_ACTION, _test_quantity, checked_run=with_reference, only_with_marks=True),
        ROUND_GREEDY,
    ),
    discounted=False,
    reason=round_reason,
    slips=(*MISREADINGS, bias_for_relative, other_reference, other_test, times_ignored, *UNDISCOUNTED_SLIPS),
)
