"""The views of optimal values and of a policy's values."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Inline, Paragraph, between
from exactmdp.document.maths import formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import below_one, named, opening, payoff, rule_text, start_line
from exactmdp.document.tables import (
    Numbers,
    actions_column,
    grid,
    marking,
    policy_column,
    q_table,
    state_table,
    taken,
)
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.valuations import Evaluation, Solution, Valuation
from exactmdp.solvers.undiscounted.optimal_actions import infinite_choices


def solution_view(solution: Solution, q: bool = False, states: Sequence[Label] | None = None) -> Document:
    """Show V* with all optimal actions, and Q* if asked; with a free symbol, the regions."""
    if solution.regions:
        from exactmdp.topics.parametric.views import regions_view

        return regions_view(solution.regions, q, states)
    mdp, best = solution.mdp, solution.optimal_actions
    columns = actions_column(mdp, "optimal actions", best)
    shown = mdp.states if states is None else states
    # Without a discount, optimal actions need not combine into an optimal policy.
    if mdp.exact_discount == 1 and any(len(best[state]) > 1 for state in first(shown) if mdp.actions(state)):
        columns += policy_column(mdp, solution.policy, "one optimal policy")
    star = "*" * mdp.table.has_choice
    return [
        *opening(mdp, "optimal values" if star else "values"),
        *(grid(mdp, solution.values.exact, best.__getitem__) if states is None else []),
        state_table(mdp, Numbers(formula("V" + star), solution.values.exact), *columns, states=states),
        *([q_table(mdp, formula("Q" + star), solution.q, marking("optimal", best.__getitem__), states)] if q else []),
        *closing(solution),
        *([infinite_ties(mdp, solution.values)] if solution.optimum and infinite_choices(solution.optimum) else []),
    ]


def infinite_ties(mdp: MDP, values: Any) -> Paragraph:
    """Say that infinite totals do not rank policies, and what does."""
    every = all(getattr(values.exact(state), "is_infinite", False) for state in mdp.nonterminal)
    return Paragraph(
        f"{'All' if every else 'Some'} values are infinite at γ = 1. Infinite totals tie however fast they grow, so a "
        f"policy that attains them need not have the best {payoff(mdp)} per step. For that, ask for the average "
        f"{payoff(mdp)}: 'exactmdp average', or average_reward()."
    )


def unending_aside(mdp: MDP, what: str) -> Document:
    """Say that a result is not about the total at γ = 1, which is all that the model's `unending` bears on."""
    return [Paragraph(f"The setting 'unending: {mdp.unending}' plays no part in {what}.")] if mdp.unending else []


def evaluation_view(evaluation: Evaluation, q: bool = False, states: Sequence[Label] | None = None) -> Document:
    """Show a policy with its values, and Q if asked."""
    mdp, values, policy = evaluation.mdp, evaluation.values, evaluation.policy
    return [
        *opening(mdp, "values of the policy" if mdp.table.has_choice else "values"),
        *(grid(mdp, None if mdp.symbols else values.exact, taken(policy)) if states is None else []),
        state_table(mdp, Numbers(formula("V"), values.exact), *policy_column(mdp, policy), states=states),
        *([q_table(mdp, formula("Q"), evaluation.q, marking("policy", taken(policy)), states)] if q else []),
        *closing(evaluation),
    ]


def closing(result: Valuation) -> Document:
    """Give the start's value, and whatever must be known to read the values rightly."""
    mdp = result.mdp
    document = start_line(mdp, result.exact_start_value if mdp.exact_start else None)
    document += below_one(mdp)
    if factors := result.nonzero:
        conditions = [formula(value_math(factor), " ≠ 0") for factor in factors]
        document.append(Paragraph(["The formulas hold where ", between(" and ", conditions), "."]))
    return document + endless(result)


def loops_of(result: Valuation) -> list[tuple[Any, list[Label]]]:
    """Return each loop with the states whose infinite values it causes."""
    found: dict[int, tuple[Any, list[Label]]] = {}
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
            [[rule_text(loop.policy[state]), " in "] * mdp.table.has_choice, named([state])] for state in members
        ]
        more = f" and {len(loop.states) - len(members):,} more" * (len(members) < len(loop.states))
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
