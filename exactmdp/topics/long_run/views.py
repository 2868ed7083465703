"""The views of gain and bias, Blackwell optimality, and the expansion around γ = 1."""

from exactmdp.document.blocks import Document, Equations, Paragraph
from exactmdp.document.maths import formula, separated, subscript
from exactmdp.document.phrases import applied, generic, opening, payoff, start_line, start_value
from exactmdp.document.tables import Numbers, actions_column, grid, policy_column, q_table, state_table, taken
from exactmdp.model.labels import Label, States
from exactmdp.solvers.average import AverageReward, Blackwell, Expansion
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
    relative = [" A relative value is the bias less ", applied("h", relative_to), "."] * (relative_to is not None)
    document += start_line(mdp, start_value(mdp, result.gain), "Gain")
    return [
        *document,
        Paragraph([words, relative]),
        *generic(mdp, result.policy),
        *unending_aside(mdp, "gain and bias"),
    ]


def blackwell_view(result: Blackwell, states: States = None) -> Document:
    mdp, best = result.mdp, result.optimal_actions
    return [
        *opening(mdp, "Blackwell-optimal actions", discounted=False),
        Paragraph("These actions are optimal for every γ close enough to 1."),
        *(grid(mdp, None, best.__getitem__) if states is None else []),
        state_table(mdp, *actions_column(mdp, "actions", best), states=states),
        *unending_aside(mdp, "values below γ = 1"),
    ]


def expansion_view(result: Expansion, states: States = None) -> Document:
    """Show the coefficients of the series."""
    names = {power: "c" + ("₋₁" if power < 0 else subscript(power)) for power in result.coefficients}
    factors = {-1: "/(1 - γ)", 0: "", 1: "(1 - γ)"}
    terms = [name + factors.get(power, f"(1 - γ)^{power}") for power, name in names.items()]
    columns = (Numbers(formula(name), result.coefficients[power].exact) for power, name in names.items())
    return [
        *opening(result.mdp, "the value around γ = 1", discounted=False),
        Equations([formula("V = ", separated(" + ", [*terms, "…"]))]),
        state_table(result.mdp, *columns, states=states),
        Paragraph(["Here ", formula("c₋₁"), " is the gain and ", formula("c₀"), " the bias."]),
        *generic(result.mdp, result.policy),
        *unending_aside(result.mdp, "values below γ = 1"),
    ]
