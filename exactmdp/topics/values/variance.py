"""The variance of a policy's return."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.values import Exact, Value
from exactmdp.document.backups import namer, outcome, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import applied, below_one, generic, named, opening
from exactmdp.document.sums import bracketed, factor, times, total
from exactmdp.document.tables import Numbers, policy_column, state_table
from exactmdp.errors import SolverError
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.evaluation import equation
from exactmdp.solvers.variance import Variance, variance, why_undefined
from exactmdp.topics.core.data import Data, kept_states, labelled_data, policy_data, values_data
from exactmdp.topics.core.options import CHAIN_POLICY, SHOW_STATES
from exactmdp.topics.core.oracle import UndefinedError
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, Read, misreading, solving_again
from exactmdp.topics.core.slips import grid_turned, reward_timing, terminals_at_zero
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.values.working import SMALL, chosen, elimination, system, the_policy

_VAR = namer("Var")


def _figure(result: Variance, state: Label) -> Exact:
    try:
        return result.variances.exact(state)
    except SolverError as error:  # a claim over a range of γ then leaves out γ = 1
        raise UndefinedError(error.message) from error


def _or_none(result: Variance) -> Callable[[Label], Exact | None]:
    undefined = set(result.undefined)
    return lambda state: None if state in undefined else result.variances.exact(state)


def _remarks(result: Variance) -> Document:
    mdp = result.mdp
    remarks = [*below_one(mdp), *(generic(mdp, result.policy) if mdp.exact_discount == 1 else [])]
    if result.undefined:
        remarks.append(Paragraph(f"The return from {named(result.undefined)} has no variance. {why_undefined(mdp)}"))
    return remarks


def _columns(result: Variance) -> list[Numbers]:
    return [Numbers(formula("V"), result.means.exact), Numbers(formula("Var"), _or_none(result))]


def view(result: Variance, states: Sequence[Label] | None = None) -> Document:
    mdp = result.mdp
    table = state_table(mdp, *_columns(result), *policy_column(mdp, result.policy), states=states)
    return [*opening(mdp, "mean and variance of the return"), table, *_remarks(result)]


def data(result: Variance, states: Sequence[Label] | None = None) -> Data:
    return {
        "policy": policy_data(result.policy, states),
        "means": values_data(result.means, states),
        "variances": labelled_data(kept_states(result.means, states), _or_none(result)),
    }


def _spread_line(result: Variance, state: Label) -> Math:
    """Write d(s) with the numbers put in."""
    steps, position = result.steps, result.mdp.index(state)
    outcomes = steps.outcomes[position]
    sign, (mean, *next_means) = together([steps.mean(position), *(steps.mean(t) for t, _, _ in outcomes)])
    discount, less_mean = factor(blackboard(result.mdp.exact_discount)), formula("-", factor(mean))
    terms = []
    for (_, p, reward), next_mean in zip(outcomes, next_means, strict=True):
        surprise = total([blackboard(reward), formula(discount, "·", factor(next_mean)), less_mean])
        terms.append(times(p, formula(bracketed(surprise, "[]"), "²"), blackboard))
    return formula(applied("d", state), sign, total(terms), outcome(steps.spread(position)))


def _variance_line(result: Variance, state: Label) -> Math:
    """Write Var(s) = d(s) + γ² Σ p·Var(s′). The terminals, whose variance is 0, are left out."""
    mdp, steps, position = result.mdp, result.steps, result.mdp.index(state)
    weights: dict[int, Scalar] = {}
    for target, p, _ in steps.outcomes[position]:
        if target in steps.outcomes:
            weights[target] = scalar(weights.get(target, 0) + mdp.exact_discount**2 * p)
    later = (times(weight, _VAR(mdp.states[t]), blackboard) for t, weight in weights.items() if weight)
    return formula(_VAR(state), " = ", total([applied("d", state), *later]))


def _solving(result: Variance, state: Label) -> Document:
    """Solve the equations of the variances: step by step if they are few, and have only one solution."""
    mdp = result.mdp
    if state is None and len(mdp.nonterminal) <= SMALL and mdp.exact_discount != 1:
        chain, squared = result.steps.paying(result.steps.spread), field_element(mdp.exact_discount) ** 2
        rows = {}
        for position, label in enumerate(mdp.nonterminal):
            left, right = equation(chain, position, 0, squared)
            rows[label] = {mdp.states[s]: coefficient for s, coefficient in left.items()}, right
        return elimination(rows, result.variances.exact, _VAR)
    lead = "A state from which nothing more is paid has variance 0. " if mdp.exact_discount == 1 else ""
    return [Paragraph(f"{lead}Solving the whole system exactly gives"), state_table(mdp, *_columns(result))]


def working(result: Variance, focus: Focus) -> Document:
    """Find the means, then the variance that each first step causes, and then the variances."""
    mdp = result.mdp
    document: Document = [
        Heading("The mean of the return", 2),
        *the_policy(mdp, result.policy),
        *system(mdp, result.policy, result.means, focus.state),
        Heading("The variance of the return", 2),
    ]
    if states := [state for state in chosen(mdp, focus.state) if mdp.index(state) in result.steps.outcomes]:
        document += [
            Paragraph(
                "The return is the first reward plus γ times the return from the next state. Its variance has two "
                "parts: that which the first step causes, and γ² times that which is still to come (Sobel, 1982)."
            ),
            Equations([formula("d(s) = E[(r + γ·V(s′) - V(s))²]"), formula("Var(s) = d(s) + γ²·E[Var(s′)]")]),
            Paragraph("The expectations are over the action, the next state and the reward. With the numbers put in:"),
            Equations([_spread_line(result, state) for state in states]),
            Paragraph(f"{'A terminal state has variance 0, so' if mdp.exact_terminal else 'So'} the equations are"),
            Equations([_variance_line(result, state) for state in states]),
            *_solving(result, focus.state),
        ]
    return [*document, *_remarks(result)]


def reason(result: Variance, entry: Entry) -> Inline:
    (state,) = entry.labels
    if not result.mdp.actions(state):
        return f"The return from the terminal state {label_text(state)} is fixed."
    return [_variance_line(result, state), ", where ", _spread_line(result, state), "."]


@misreading
def second_moment(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(entry: Entry, read: Read) -> list[Value]:
        return [read(entry) + read(Entry("V", Run("evaluation", run.options), entry.labels)) ** 2]

    yield Attempt("second-moment", "the second moment was given, without subtracting the square of the mean", figures)


@solving_again
def discount_not_squared(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def in_equation(of: str) -> Attempt:
        def figures(entry: Entry, read: Read) -> list[Value]:
            return [read(entry.with_options(unsquared=of))]

        detail = f", in the equation of the {of}"
        return Attempt("discount-not-squared", "γ was used in place of γ²", figures, detail=detail)

    yield from map(in_equation, ["variance", "second moment"])


@solving_again
def rewards_averaged(mdp: MDP, run: Run) -> Iterator[Attempt]:
    means: defaultdict[tuple[Label, Label], Scalar] = defaultdict(Fraction)
    for s, a, _, p, r in mdp.exact_transitions():
        means[s, a] = scalar(means[s, a] + p * r)
    rows = [(s, a, t, p, means[s, a]) for s, a, t, p, _ in mdp.exact_transitions()]
    text = "each action's rewards were replaced by their mean"
    yield Attempt("rewards-averaged", text, model=mdp.replace(transitions=rows))


def _run(mdp: MDP, policy: PolicyLike | None = None, unsquared: str | None = None) -> Variance:
    """Solve; or, for a slip, solve with γ for γ² in the equation of the variance or of the second moment."""
    result = variance(mdp, policy)
    if unsquared is None:
        return result
    steps, discount = result.steps, mdp.exact_discount

    def with_squared_means(state: int) -> Scalar:
        # The second moment is Var + V², so its equation also gives V(s′)² the factor γ in place of γ².
        squares = sum(p * steps.mean(t) ** 2 for t, p, _ in steps.outcomes[state])
        return scalar(steps.spread(state) + (discount - discount**2) * squares)

    pay = steps.spread if unsquared == "variance" else with_squared_means
    return replace(result, variances=steps.expected_sums(pay, discount))


TOPIC = Topic(
    "variance",
    Variance,
    _run,
    view,
    options=(CHAIN_POLICY,),
    view_options=(SHOW_STATES,),
    data=data,
    working=working,
    quantities=(Quantity("Var", Arguments.STATE, _figure, spellings=("variance",)),),
    reason=reason,
    slips=(second_moment, discount_not_squared, rewards_averaged, reward_timing, terminals_at_zero, grid_turned),
)
