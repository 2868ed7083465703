"""Values and distributions as formulas in the number of steps."""

from collections.abc import Callable
from contextlib import suppress

from exactmdp.arithmetic.in_n.fitting import Recurrence
from exactmdp.arithmetic.in_n.formula import FormulaInN
from exactmdp.arithmetic.in_n.polynomials import Polynomial
from exactmdp.arithmetic.in_n.written import in_variable
from exactmdp.arithmetic.notation import PYTHON
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Items, Paragraph, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula, subscript
from exactmdp.document.numbers import formula_math, value_math
from exactmdp.document.phrases import applied, opening
from exactmdp.document.tables import Words, policy_column, state_table
from exactmdp.errors import SolverError
from exactmdp.model.labels import Label, States, label_text
from exactmdp.solvers.in_n.formulas import DistributionInN, Formulas, ValuesInN
from exactmdp.topics.core.data import Data, kept_states, policy_data
from exactmdp.topics.core.topic import Focus, Topic, only_a_part


def _lines(letter: str, formulas: Formulas, states: States) -> Document:
    """Write the formulas, and say where they hold."""
    shown = first([*kept_states(formulas, states)], "states")
    lines = [formula(applied(letter, s), " = ", formula_math(formulas.formula(s).form)) for s in shown]
    where: list[Inline] = ["They hold for every whole ", formula(f"n ≥ {formulas.valid_from}")]
    if factors := formulas.nonzero:
        where += [", where ", between(" and ", [formula(value_math(factor), " ≠ 0") for factor in factors])]
    return [Equations(lines), Paragraph([*where, "."])]


def _greedy_from(found: ValuesInN, state: Label) -> int | None:
    """Return the n from which the policy's action is greedy, where that is asked and known."""
    if found.optimal_from is not None and len(found.mdp.actions(state)) > 1:
        with suppress(SolverError):
            return found.greedy_from(state, found.policy[state])
    return None


def _policy(found: ValuesInN, states: States) -> Document:
    mdp = found.mdp
    if found.optimal_from is None:
        return []
    kept = first([*kept_states(found.policy, states)])
    starts = {state: n for state in kept if (n := _greedy_from(found, state)) is not None}
    header = ["greedy for ", formula("Vₙ"), " from"]
    column = [Words(header, lambda s: formula(f"n = {starts[s]}") if s in starts else "")] if starts else []
    is_in_place = found.sequence is not None
    return [
        Paragraph(
            [
                "This policy is proved to be greedy in sweep "
                if is_in_place
                else "This policy is proved to be optimal with ",
                formula("n"),
                [] if is_in_place else [" decisions left, that is, in sweep ", formula("n")],
                ", for every ",
                formula(f"n ≥ {found.optimal_from}"),
                ".",
            ]
        ),
        state_table(mdp, *policy_column(mdp, found.policy), *column, states=kept),
    ]


def _q_formulas(found: ValuesInN, states: States) -> dict[tuple[Label, Label], FormulaInN]:
    kept = kept_states(found.policy, states)
    return {(state, action): found.q_formula(state, action) for state in kept for action in found.mdp.actions(state)}


def _refuse_listing(steps: bool) -> None:
    if steps:
        raise SolverError("formulas in n stand for all the sweeps. To list some, give their number.")


def values_in_n_view(found: ValuesInN, q: bool = False, states: States = None, steps: bool = False) -> Document:
    """Show the formulas for V, for Q if asked, and the policy that the optimum keeps to."""
    _refuse_listing(steps)
    whose = " under the policy" if found.optimal_from is None and found.mdp.table.has_choice else ""
    document = [*opening(found.mdp, f"values after n steps{whose}"), *_lines("Vₙ", found.values, states)]
    if q and (rows := _q_formulas(found, states)):
        lines = [formula(applied("Qₙ", *pair), " = ", formula_math(each.form)) for pair, each in rows.items()]
        least = max(each.valid_from for each in rows.values())
        document += [Equations(first(lines, "Q-values")), Paragraph(["These hold for ", formula(f"n ≥ {least}"), "."])]
    return document + _policy(found, states)


def _formulas_data(name: str, formulas: Formulas, states: States) -> Data:
    return {
        name: {label_text(s): PYTHON.write(formulas.formula(s).form) for s in kept_states(formulas, states)},
        "valid_from": str(formulas.valid_from),
        "nonzero": [*map(exact_data, formulas.nonzero)],
    }


def values_in_n_data(found: ValuesInN, q: bool = False, states: States = None, steps: bool = False) -> Data:
    _refuse_listing(steps)
    data = _formulas_data("values", found.values, states) | {"policy": policy_data(found.policy, states)}
    if found.optimal_from is not None:
        starts = {label_text(state): _greedy_from(found, state) for state in kept_states(found.policy, states)}
        data["optimal_from"] = str(found.optimal_from)
        data["greedy_from"] = {state: str(n) for state, n in starts.items() if n is not None}
    for (state, action), each in _q_formulas(found, states).items() if q else ():
        data.setdefault("q", {}).setdefault(label_text(state), {})[label_text(action)] = PYTHON.write(each.form)
    return data


def _root_line(factor: Polynomial, recurrence: Recurrence) -> Inline:
    times = recurrence.factors[factor]
    repeated = f", {times} times" if times > 1 else ""
    if len(factor) == 2:
        return [value_math(scalar(-factor[0] * recurrence.scale)), repeated]
    scale = [] if recurrence.scale == 1 else [value_math(scalar(recurrence.scale)), " times "]
    return [scale, "each root of ", formula_math(in_variable(factor, "mu")), repeated]


def _working(
    letter: str,
    lead: str,
    formulas: Formulas,
    recurrence: Recurrence,
    focus: Focus,
    term: Callable[[int, Label], Inline],
) -> Document:
    """Name the roots of the recurrence, and the first terms that fix the coefficients."""
    numbers = range(recurrence.start, recurrence.start + recurrence.order)
    columns = [Words(formula(letter + subscript(n)), lambda s, n=n: term(n, s)) for n in first(numbers, "steps", 6)]  # type: ignore[misc]
    return [
        Heading("A formula in n", 2),
        Paragraph(f"{lead} So each figure is a sum of terms c·λⁿ, with a factor n more for each repeat, where λ is:"),
        Items([_root_line(factor, recurrence) for factor in recurrence.factors]),
        Paragraph(f"The coefficients c are those that fit the figures for n = {numbers[0]} to {numbers[-1]}."),
        state_table(formulas.mdp, *columns, states=focus.states),
        *_lines(letter + "ₙ", formulas, focus.states),
    ]


def values_in_n_working(found: ValuesInN, focus: Focus) -> Document:
    mdp = found.mdp
    lead = "Under one policy, a sweep multiplies the values by a fixed matrix and adds a fixed vector."
    proof = Paragraph(
        "Each action's advantage over the policy is such a sum too. Its largest term bounds the others from some n on, "
        "and up to there it was computed. None is ever positive."
    )
    return [
        *_working(
            "V", lead, found.values, found.recurrence, focus, lambda n, s: value_math(found.run.value(n, mdp.index(s)))
        ),
        *([proof, *_policy(found, focus.states)] if found.optimal_from is not None else []),
    ]


def distribution_working(found: DistributionInN, focus: Focus) -> Document:
    lead = "Each step multiplies the distribution by the matrix P."
    return _working(
        "P", lead, found.distribution, found.recurrence, focus, lambda n, s: value_math(found.first[n].exact(s))
    )


VALUES_IN_N = Topic(
    "values in n", ValuesInN, only_a_part, values_in_n_view, data=values_in_n_data, working=values_in_n_working
)
DISTRIBUTION_IN_N = Topic(
    "distribution in n",
    DistributionInN,
    only_a_part,
    lambda found: [
        *opening(found.mdp, "the distribution after n steps", discounted=False),
        *_lines("Pₙ", found.distribution, None),
    ],
    data=lambda found: _formulas_data("distribution", found.distribution, None),
    working=distribution_working,
    explains_terminals=True,
)
