"""The optimal values, with all optimal actions."""

from typing import TYPE_CHECKING

from exactmdp.arithmetic.algebraic.spans import ByCase, joined
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.document.abridging import first
from exactmdp.document.backups import Backups
from exactmdp.document.blocks import Document, Equations, Heading, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.phrases import BestActions, actions_text, applied, opening
from exactmdp.document.tables import Numbers, actions_column, grid, marking, policy_column, q_table, state_table
from exactmdp.model.labels import Label, States, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.undiscounted.optimal_actions import infinite_choices
from exactmdp.solvers.valuations import Solution, evaluate, solve, solve_near
from exactmdp.topics.core.data import Data, kept_states, labelled_data, q_data, values_data
from exactmdp.topics.core.drawing import Drawn, curves, value_pictures
from exactmdp.topics.core.options import SHOW_Q, SHOW_STATES
from exactmdp.topics.core.topic import Certifiable, Focus, Topic
from exactmdp.topics.values.evaluation import evaluation_working
from exactmdp.topics.values.quantities import SOLUTION_QUANTITIES, value_reason
from exactmdp.topics.values.slips import VALUE_SLIPS
from exactmdp.topics.values.views import (
    closing_remarks,
    infinite_ties,
    loops_of,
    start_data,
    valuation_data,
    values_table,
)
from exactmdp.topics.values.working import (
    best_word,
    chosen,
    endless_actions,
    equations,
    is_detailed,
    policy_line,
    q_sums,
    system,
)

if TYPE_CHECKING:
    from exactmdp.solvers.parametric.regions import Regions


def solution_view(solution: Solution, q: bool = False, states: States = None) -> Document:
    """Show V* with all optimal actions, and Q* if asked; with a free symbol, the regions."""
    if solution.regions:
        from exactmdp.topics.parametric.regions import regions_view

        return regions_view(solution.regions, q, states)
    if solution.pieces:
        from exactmdp.topics.parametric.maps import policies_view

        return [*opening(solution.mdp, "optimal values"), *policies_view(solution.pieces, q, states, values=True)]
    mdp, best = solution.mdp, solution.optimal_actions
    columns = actions_column(mdp, "optimal actions", best)
    shown = mdp.states if states is None else states
    # Without a discount, optimal actions need not combine into an optimal policy.
    if mdp.exact_discount == 1 and any(len(best[state]) > 1 for state in first(shown) if mdp.actions(state)):
        columns += policy_column(mdp, solution.policy, "one optimal policy")
    star = "*" if mdp.table.has_choice else ""
    return [
        *opening(mdp, "optimal values" if star else "values"),
        *(grid(mdp, solution.values.exact, best.__getitem__) if states is None else []),
        state_table(mdp, Numbers(formula("V" + star), solution.values.exact), *columns, states=states),
        *([q_table(mdp, formula("Q" + star), solution.q, marking("optimal", best.__getitem__), states)] if q else []),
        *closing_remarks(solution),
        *([infinite_ties(mdp, solution.values)] if solution.optimum and infinite_choices(solution.optimum) else []),
    ]


def solution_data(result: Solution, q: bool = False, states: States = None) -> Data:
    if result.pieces:
        from exactmdp.topics.parametric.maps import policies_data

        return {"values": values_data(result.values, states), **policies_data(result.pieces, q, states)}
    if not (regions := result.regions):
        return valuation_data(result, q, states) | {"optimal_actions": values_data(result.optimal_actions, states)}

    def actions(state: Label) -> BestActions:
        cases = joined((cell.span, cell.optimal_actions[state]) for cell in regions.cells)
        return cases[0][1] if len(cases) == 1 else ByCase(tuple(cases))

    return {
        "values": values_data(result.values, states),
        "optimal_actions": labelled_data(kept_states(result.optimal_actions, states), actions),
        **q_data(result.q, q, states),
        **start_data(result),
        "parameter": regions.parameter,
        "breakpoints": [*map(exact_data, regions.breakpoints)],
    }


def _uniqueness(solution: Solution) -> str | None:
    """Say why the Bellman equations have only one solution; None if they may have more."""
    mdp = solution.mdp
    if mdp.exact_discount != 1:
        return "γ < 1"
    endless = endless_actions(mdp.table)
    if not endless:
        return "every policy ends"
    if not mdp.unending and all(choice.reward < 0 for _, choice in endless) and not solution.loops:
        return "some policy ends, and going on for ever is infinitely bad"
    return None


def extraction(solution: Solution, focus: Focus, checking: bool = False) -> Document:
    """Find the optimal actions from V*. When `checking`, the values are not yet known to be optimal."""
    mdp, state, sums = solution.mdp, focus.state, Backups(solution.mdp)
    star = "" if checking else "*"
    if checking:
        document: Document = [
            Heading("Checking that no action does better", 2),
            Paragraph(f"Look one step ahead with these values, and take the {best_word(mdp)} Q in each state."),
        ]
    else:
        document = [
            Heading("Extracting the policy", 2),
            values_table(mdp, "V*", solution.values),
            Paragraph(f"Look one step ahead with V*. An optimal action has the {best_word(mdp)} Q in its state."),
        ]
    for s in chosen(mdp, state):
        q = solution.q[s]
        lines = q_sums(mdp, s, star, solution.values, solution.q, is_detailed(mdp, state) and not checking)
        greedy = tuple(a for a in q if q.exact(a) == solution.values.exact(s))
        if len(q) > 1:
            lines.append(sums.choice(applied("V" + star, s), q, solution.values.exact(s), greedy or None))
        document.append(Equations(lines))
        if idle := [action for action in greedy if action not in solution.optimal_actions[s]]:
            words = f"Yet {actions_text(idle, ' or ')} is not optimal in state {label_text(s)}: always taking it there"
            why = (
                "some state's value worse" if solution.loops else "the process go round a loop for ever, and lose value"
            )
            document.append(Paragraph(f"{words} makes {why}."))
    if (reason := _uniqueness(solution)) is None:
        meaning = "the limits of the optimal discounted values as γ rises to 1"
        if mdp.unending:
            worth = mdp.unending.replace("inf", "∞")
            meaning = f"the best that a policy attains, where one that may never end is worth {worth}"
        document.append(
            Paragraph(
                "At γ = 1 some policy of this model never ends, so the Bellman equations may have other solutions, "
                f"and a greedy policy need not be optimal. The values here are {meaning}."
            )
        )
    elif checking:
        every = "In every state" if state is None else "Here, and likewise in every other state,"
        document.append(
            Paragraph(
                f"{every} the {best_word(mdp)} Q is the policy's own value, so these values solve the Bellman "
                f"equations. Those have only one solution, because {reason}. So the values are V*, and the policy "
                "is optimal."
            )
        )
    best = solution.optimal_actions
    values = [Numbers(formula("V*"), solution.values.exact)] if checking else []
    return [
        *document,
        Heading("The answer", 2),
        *grid(mdp, solution.values.exact, best.__getitem__),
        state_table(mdp, *values, *actions_column(mdp, "optimal actions", best), states=focus.states),
        *closing_remarks(solution),
    ]


def solution_working(result: Solution, focus: Focus) -> Document:
    """Write the equations, solve them for an optimal policy, and check the outcome."""
    mdp, state = result.mdp, focus.state
    if result.regions:
        from exactmdp.topics.parametric.working import thresholds

        return thresholds(result.regions, focus)
    if result.pieces:
        from exactmdp.topics.parametric.maps import policies_working

        return policies_working(result.pieces, focus)
    if not mdp.table.has_choice:
        return evaluation_working(evaluate(mdp), focus)
    return [
        *equations(mdp, state),
        Heading("Solving them", 2),
        Paragraph(
            [
                f"The {mdp.objective}imum makes the equations nonlinear. So we take a candidate policy, such as policy "
                "iteration finds, work out its values, and check it afterwards. Take ",
                policy_line(mdp, result.policy),
                ".",
            ]
        ),
        *system(mdp, result.policy, result.values, state),
        *extraction(result, focus, checking=True),
    ]


def _regions_of(solution: Solution) -> "Regions":
    from exactmdp.solvers.parametric.regions import regions

    return solution.regions or regions(solution.mdp)


def _drawn(result: Solution) -> Drawn:
    title = "V* and all optimal actions" if result.mdp.table.has_choice else "Values"
    return Drawn(result.mdp, title, result.values, result.optimal_actions.__getitem__)


def _certifiable(result: Solution) -> Certifiable:
    loops = [] if result.regions or result.pieces else [loop for loop, _ in loops_of(result)]
    return Certifiable(result.mdp, result.values, result.policy, result.optimum, result.optimal_actions, loops=loops)


def _solve_numbers(mdp: MDP) -> Solution:
    need_numbers("policy extraction", mdp.symbols)
    return solve(mdp)


TOPIC = Topic(
    "solution",
    Solution,
    solve,
    solution_view,
    view_options=(SHOW_Q, SHOW_STATES),
    data=solution_data,
    working=solution_working,
    quantities=SOLUTION_QUANTITIES,
    reason=value_reason,
    slips=VALUE_SLIPS,
    run_near=solve_near,
    pictures={
        "values": lambda result, states: curves(_regions_of(result), "values", states, result.mdp),
        "q": lambda result, states: curves(_regions_of(result), "q", states, result.mdp),
        **value_pictures(_drawn),
    },
    answer=_certifiable,
)


EXTRACTION = Topic("extraction", Solution, _solve_numbers, solution_view, working=extraction)
