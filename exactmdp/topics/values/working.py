"""What worked solutions share: the Bellman equations, and the linear system of a policy."""

from collections.abc import Callable, Mapping, Sequence

from exactmdp.arithmetic.scalars import FieldElement, field_element, scalar
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups, Namer, linear, namer, outcome
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, between
from exactmdp.document.maths import Math, formula, name
from exactmdp.document.phrases import applied, payoff, rule_text, states_text
from exactmdp.model.graph import trapped
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import read_policy
from exactmdp.model.states import with_a_choice
from exactmdp.model.table import Choice, CompiledTable
from exactmdp.solvers.evaluation import equation
from exactmdp.solvers.results.mappings import QTable, Rule, ValueMap
from exactmdp.topics.values.views import values_table

SMALL = 4  # states; for so few, every step of the arithmetic is shown
WORKED = 25  # states whose sums are written out
_VALUE = namer("V")

LinearEquation = tuple[dict[Label, FieldElement], FieldElement]
"""The coefficients of the unknowns in one equation, and its right side."""


def chosen(mdp: MDP, state: Label | None) -> Sequence[Label]:
    """Return the states to work through."""
    return first(mdp.nonterminal, "states' sums", WORKED) if state is None else [state]


def is_detailed(mdp: MDP, state: Label | None) -> bool:
    return state is not None or len(mdp.nonterminal) <= SMALL


def best_word(mdp: MDP) -> str:
    return "largest" if mdp.objective == "max" else "smallest"


def equations(mdp: MDP, state: Label | None) -> Document:
    """Write the Bellman optimality equations with the model's numbers."""
    sums, star = Backups(mdp), "*" if mdp.table.has_choice else ""
    v, q = namer("V" + star), "Q" + star
    document: Document = [Heading("The Bellman equations", 2)]
    if star:
        words: Inline = [
            [formula("Q*(s, a)"), " is what we can expect if we take the action ", formula("a")],
            [" now and act optimally afterwards, and ", formula("V*(s)"), f" is the {best_word(mdp)} of these:"],
        ]
        rule = [formula("Q*(s, a) = ", sums.general("V*")), formula("V*(s) = ", over_actions(mdp), " Q*(s, a)")]
        document += [Paragraph(words), Equations(rule)]
    else:
        document.append(Paragraph(f"A state is worth the next {payoff(mdp)} and the discounted value of what follows."))
    document.append(Paragraph("With the numbers put in:"))
    for s in chosen(mdp, state):
        actions = mdp.actions(s)
        lines = [formula(applied(q, s, a) if actions[1:] else v(s), " = ", sums.lookahead(s, a, v)) for a in actions]
        if len(actions) > 1:
            lines.append(formula(v(s), " = ", sums.best_of([applied(q, s, a) for a in actions])))
        document.append(Equations(lines))
    return document


def over_actions(mdp: MDP) -> Math:
    return Math(f"{mdp.objective}ₐ", f"\\{mdp.objective}_{{a}}")


def _rows(mdp: MDP, followed: CompiledTable, states: Sequence[Label]) -> dict[Label, LinearEquation]:
    """Return some rows of (I - γP)V = r for the policy that `followed` follows, with the terminals on the right."""
    rows = {}
    for state in states:
        left, right = equation(followed, mdp.index(state), 0, field_element(mdp.exact_discount))
        rows[state] = {mdp.states[s]: left[s] for s in sorted(left) if left[s]}, followed.sense * right
    return rows


def _side(
    coefficients: Mapping[Label, FieldElement], constant: FieldElement | int = 0, unknown: Namer = _VALUE
) -> Math:
    return linear({state: scalar(c) for state, c in coefficients.items()}, scalar(constant), unknown)


def elimination(
    rows: dict[Label, LinearEquation], value: Callable[[Label], Exact], unknown: Namer = _VALUE
) -> Document:
    """Solve each equation for its own state and put it into the later ones; then work back.

    Every leading minor of I - γP is positive when the system is regular, so no pivot is 0.
    """
    solved: dict[Label, LinearEquation] = {}
    for state, (row, right) in rows.items():
        row = dict(row)
        for earlier, (others, constant) in solved.items():
            weight = row.pop(earlier, 0)
            right -= weight * constant
            row.update({s: row.get(s, 0) + weight * c for s, c in others.items()})
        pivot = field_element(row.pop(state))
        solved[state] = {s: -c / pivot for s, c in row.items() if c}, right / pivot
    forward = [formula(unknown(state), " = ", _side(*solved[state], unknown)) for state in solved]
    back = [formula(unknown(s), outcome(value(s))) for s in reversed(solved) if solved[s][0]]
    lead = "Solve each equation in turn for its own state, using those above it:" if len(rows) > 1 else "So"
    document: Document = [Paragraph(lead), Equations(forward)]
    return [*document, Paragraph("Substituting back from the last one gives"), Equations(back)] if back else document


def endless_actions(table: CompiledTable) -> list[tuple[int, Choice]]:
    """Return the actions, each with its state, by which the process can go on for ever."""
    options = [(state, choice) for state, choices in enumerate(table.choices) for choice in choices]
    return [options[k] for k in trapped([state for state, _ in options], [choice.targets for _, choice in options])]


def system(
    mdp: MDP, policy: Mapping[Label, Rule], values: ValueMap, state: Label | None, brief: bool = False
) -> Document:
    """Write a policy's equations, collect them into a linear system, and solve it. `brief` skips the first step."""
    sums, states = Backups(mdp), chosen(mdp, state)
    followed = mdp.table.under(read_policy(mdp, policy))
    rows = _rows(mdp, followed, states)
    collected = Equations([formula(_side(row), " = ", _side({}, right)) for row, right in rows.values()])
    whose = "one linear equation for each state"
    if state is not None:
        whose = f"a linear system, with this equation for state {label_text(state)}"
    document: Document = [Paragraph(f"Its values satisfy {whose}:"), collected]
    if not brief:
        lead = "With the actions fixed there is nothing to choose, so the" if mdp.table.has_choice else "The"
        move = "Put in the terminals' values, and move" if sums.ends else "Move"
        document[:1] = [
            Paragraph(f"{lead} values satisfy {whose}:"),
            Equations([formula(applied("V", s), " = ", sums.under(s, policy[s], namer("V"))) for s in states]),
            Paragraph(f"{move} the unknowns to the left:"),
        ]
    if mdp.exact_discount == 1 and (stuck := [mdp.states[s] for s, _ in endless_actions(followed)]):
        meaning = "Each value is then the limit of the discounted value as γ rises to 1:"
        if mdp.unending:
            meaning = f"This model counts a process that may never end as {mdp.unending.replace('inf', '∞')}:"
        cause = f"From {states_text(stuck)} the policy never ends, so at γ = 1 the system has no unique solution."
        document.append(Paragraph(f"{cause} {meaning}"))
    elif state is None and all(row == {s: 1} for s, (row, _) in rows.items()):
        return document  # the collected equations are the solution already
    elif state is None and len(rows) <= SMALL:
        return document + elimination(rows, values.exact)
    else:
        document.append(Paragraph("Solving the whole system exactly gives"))
    return [*document, values_table(mdp, "V", values, mdp.nonterminal)]


def policy_line(mdp: MDP, policy: Mapping[Label, Rule], symbol: str = "π") -> Inline:
    """Write a policy in a line, over the states that have a choice."""
    deciding = with_a_choice(mdp, mdp.nonterminal)
    shown = first(deciding, None, WORKED)
    rules: list[Inline] = [
        [applied(symbol, s), " = (", rule_text(policy[s]), ")"]
        if isinstance(policy[s], Mapping)
        else formula(applied(symbol, s), " = ", name(policy[s]))
        for s in shown
    ]
    return between(", ", [*rules, "…"] if len(shown) < len(deciding) else rules)


def the_policy(mdp: MDP, policy: Mapping[Label, Rule]) -> Document:
    """Say which policy is followed, if the model has a choice."""
    return [Paragraph(["The policy is ", policy_line(mdp, policy), "."])] if mdp.table.has_choice else []


def q_sums(mdp: MDP, state: Label, star: str, values: ValueMap, q: QTable, named: bool) -> list[Math]:
    """Write the Q-value of each of a state's actions, from the values of the next states."""
    sums = Backups(mdp)
    return [
        sums.worked(applied("Q" + star, state, a), state, a, namer("V" + star), values, q[state].exact(a), named)
        for a in mdp.actions(state)
    ]
