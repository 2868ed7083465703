"""What the views of values share: the start's value, infinite values and the loops behind them, and their JSON."""

from fractions import Fraction

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import below_one, named, payoff, rule_text, start_line
from exactmdp.document.tables import Numbers, state_table
from exactmdp.model.labels import Label, States
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import ValueMap
from exactmdp.solvers.undiscounted.loops import Loop
from exactmdp.solvers.valuations import Valuation
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data


def values_table(mdp: MDP, title: str, values: ValueMap, states: States = None) -> Table:
    return state_table(mdp, Numbers(formula(title), values.exact), states=states)


def infinite_ties(mdp: MDP, values: ValueMap) -> Paragraph:
    """Say that infinite totals do not rank policies, and what does."""
    every = all(isinstance(values.exact(state), Infinity) for state in mdp.nonterminal)
    return Paragraph(
        f"{'All' if every else 'Some'} values are infinite at γ = 1. Infinite totals tie however fast they grow, so a "
        f"policy that attains them need not have the best {payoff(mdp)} per step. For that, ask for the average "
        f"{payoff(mdp)}: 'exactmdp average', or average_reward()."
    )


def unending_aside(mdp: MDP, what: str) -> Document:
    """Say that a result is not about the total at γ = 1, which is all that the model's `unending` bears on."""
    return [Paragraph(f"The setting 'unending: {mdp.unending}' plays no part in {what}.")] if mdp.unending else []


def closing_remarks(result: Valuation) -> Document:
    """Give the start's value, and whatever must be known to read the values rightly."""
    mdp = result.mdp
    document = start_line(mdp, result.exact_start_value if mdp.exact_start else None)
    document += below_one(mdp)
    if factors := result.nonzero:
        conditions = [formula(value_math(factor), " ≠ 0") for factor in factors]
        document.append(Paragraph(["The formulas hold where ", between(" and ", conditions), "."]))
    return document + endless(result)


def loops_of(result: Valuation) -> list[tuple[Loop, list[Label]]]:
    """Return each loop with the states whose infinite values it causes."""
    found: dict[int, tuple[Loop, list[Label]]] = {}
    for state, loop in result.loops.items():
        found.setdefault(id(loop), (loop, []))[1].append(state)
    return list(found.values())


def endless(result: Valuation) -> Document:
    """Name the loop behind each infinite value, and the states whose total reward only oscillates."""
    mdp = result.mdp
    document: Document = []
    for loop, states in first(loops_of(result), "loops", 10):
        members = first(loop.states, None, 8)
        steps: list[Inline] = [
            [rule_text(loop.policy[state]), " in ", named([state])] if mdp.table.has_choice else named([state])
            for state in members
        ]
        more = f" and {len(loop.states) - len(members):,} more" if len(members) < len(loop.states) else ""
        proviso = "" if isinstance(loop.gain, Fraction) else ", unless that is 0"
        words = f"The value is infinite in {named(states)}: the process can loop for ever, "
        path = ["taking " if mdp.table.has_choice else "through ", between(", ", steps), more]
        average = [f", at an average {payoff(mdp)} per step of ", with_decimal(loop.gain), proviso, "."]
        if mdp.unending:
            average = [f". This model counts a process that may never end as {mdp.unending.replace('inf', '∞')}."]
        elif not isinstance(loop.gain, Fraction):
            words = f"The value may be infinite in {named(states)}: the process can loop for ever, "
        document.append(Paragraph([words, path, average]))
    if result.oscillating:
        document.append(
            Paragraph(
                f"From {named(result.oscillating)} the expected total {payoff(mdp)} oscillates, and has no limit. "
                "The value shown is its long-run mean, which is the limit of the discounted value as γ rises to 1."
            )
        )
    return document


def start_data(result: Valuation) -> Data:
    return {"start_value": exact_data(result.exact_start_value)} if result.mdp.exact_start else {}


def valuation_data(result: Valuation, q: bool = False, states: States = None) -> Data:
    data: Data = {"values": values_data(result.values, states), "policy": policy_data(result.policy, states)}
    data |= q_data(result.q, q, states) | start_data(result)
    if result.mdp.exact_discount == 1:
        loops = [
            {"loop": labels_data(loop.states), "gain": exact_data(loop.gain), "infinite": labels_data(reaching)}
            for loop, reaching in loops_of(result)
        ]
        factors = [*map(exact_data, result.nonzero)]
        data |= {"loops": loops, "oscillating": labels_data(result.oscillating), "nonzero": factors}
    return data
