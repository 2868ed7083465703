"""Around γ = 1: the terms of a policy's value, and the Blackwell-optimal actions, which those terms single out."""

from collections.abc import Iterator
from itertools import count

from exactmdp.arithmetic.order import RATIONAL
from exactmdp.arithmetic.scalars import Scalar, field_element
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.backups import namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.maths import Math, formula, separated, subscript
from exactmdp.document.phrases import actions_text, applied, generic, named, opening
from exactmdp.document.tables import Numbers, actions_column, grid, state_table
from exactmdp.model.labels import Label, States
from exactmdp.model.states import with_a_choice
from exactmdp.solvers.long_run.average import Blackwell, Expansion, blackwell, expansion
from exactmdp.solvers.long_run.chain import chain
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.options import SHOW_STATES, Holds, Option, average_optimal_policy, policy_option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.long_run.average import (
    NEXT,
    bias_working,
    gain_working,
    solved_with_mean_zero,
)
from exactmdp.topics.long_run.slips import powers_of_the_opposite
from exactmdp.topics.long_run.sums_working import (
    ONE,
    ZERO,
    LinearSystem,
    Moves,
    added,
    first_step_system,
    worked_states,
    worked_sum,
)
from exactmdp.topics.values.views import unending_aside
from exactmdp.topics.values.working import best_word, the_policy

_TERMS = 6  # that are worked through
_SERIES = "V = c₋₁/(1 - γ) + c₀ + c₁(1 - γ) + c₂(1 - γ)^2 + …"


def term_name(power: int, letter: str = "c") -> str:
    return letter + ("₋₁" if power < 0 else subscript(power))


def _terms_table(result: Expansion, last: int, states: States = None) -> Table:
    columns = [Numbers(formula(term_name(n)), result.coefficients[n].exact) for n in range(-1, last + 1)]
    return state_table(result.mdp, *first(columns, "terms", _TERMS + 2), states=states)


def _term_system(result: Expansion, power: int) -> LinearSystem:
    """Return the equations of one term: cₙ = [n = 0]·r - P·cₙ₋₁ + P·cₙ."""
    moves = Moves(result.mdp, result.policy)

    def earned(state: Label) -> Scalar:
        earlier = [(-p, result.coefficients[power - 1].exact(target)) for target, p in moves.leaving(state).items()]
        return added([(ONE, ZERO if power else moves.reward(state)), *earlier])

    unknown = namer(term_name(power))
    return first_step_system(moves, unknown, result.mdp.nonterminal, result.coefficients[power].exact, earned)


def expansion_working(result: Expansion, focus: Focus) -> Document:
    """Find the gain, the bias, and then each further term from the one before it."""
    mdp, terms, followed = result.mdp, result.coefficients, chain(result.mdp, result.policy)
    document: Document = [
        Heading("The value around γ = 1", 2),
        *the_policy(mdp, result.policy),
        Paragraph("We look for the terms of"),
        Equations([formula(_SERIES)]),
        Paragraph(
            [
                ["Put this into ", formula("V = r + γPV"), ", with ", formula("γ = 1 - (1 - γ)"), ", and compare the "],
                ["powers of ", formula("1 - γ"), ". Then ", formula("c₋₁"), " is the gain ", formula("g"), ", "],
                [formula("c₀"), " is the bias ", formula("h"), ", and each later term has"],
            ]
        ),
        Equations([formula("cₙ(s) = ", NEXT, " p(s′|s)·[cₙ(s′) - cₙ₋₁(s′)]")]),
        *gain_working(followed, terms[-1], focus.state),
        *bias_working(followed, terms[-1], terms[0], focus.state),
    ]
    ends = ", and 0 for a terminal state" if mdp.exact_terminal else ""
    for power in first(range(1, max(terms) + 1), "terms", _TERMS):
        system = _term_system(result, power)
        document += [
            Heading(["The term ", formula(term_name(power))], 3),
            Paragraph(["Put in ", formula(term_name(power - 1)), f"{ends}:"]),
            system.written(focus.state),
            *solved_with_mean_zero(followed, system, focus.state),
        ]
    answer: Document = [Heading("The answer", 2), _terms_table(result, max(terms), focus.states)]
    return [*document, *answer, *generic(mdp, result.policy)]


def expansion_reason(result: Expansion, entry: Entry) -> Inline:
    state, power = entry.labels[0], max(result.coefficients)
    if not result.mdp.actions(state):
        return "It is a terminal state, whose value does not depend on γ."
    line, _ = _q_term(result, state, Moves(result.mdp, result.policy), power, applied(term_name(power), state))
    return ["Comparing the powers of 1 - γ in V = r + γPV gives ", line, "."]


def _q_term(series: Expansion, state: Label, moves: Moves, power: int, left: Math) -> tuple[Math, Scalar]:
    """Write one term of the series of r + γPV, and return it too."""
    chances, terms = moves.leaving(state), series.coefficients
    products = [(p, terms[power].exact(target)) for target, p in chances.items()]
    if power >= 0:
        products += [(-p, terms[power - 1].exact(target)) for target, p in chances.items()]
    reward = moves.reward(state) if power == 0 else ZERO
    term = added([(ONE, reward), *products])
    return worked_sum(left, products, term, reward), term


class _Contest:
    """Compares the actions of a state term by term, against the value of the Blackwell-optimal policy."""

    def __init__(self, result: Blackwell) -> None:
        self.result = result
        self.series = expansion(result.mdp, result.policy)
        self.last_power = 0

    def rounds(self, state: Label) -> Iterator[tuple[int, list[Math], list[Label]]]:
        """Yield each power with its sums and the actions that are left, until those are the Blackwell-optimal ones."""
        mdp = self.result.mdp
        actions = [*mdp.actions(state)]
        for power in count(-1):
            if power not in self.series.coefficients:
                self.series = expansion(mdp, self.result.policy, 2 * power)
            self.last_power, name = max(self.last_power, power), term_name(power, "Q")
            terms = [
                _q_term(self.series, state, Moves(mdp, {state: a}), power, applied(name, state, a)) for a in actions
            ]
            actions = [actions[k] for k in RATIONAL.best([mdp.table.sense * field_element(x) for _, x in terms])]
            yield power, [line for line, _ in terms], actions
            if len(actions) == len(self.result.optimal_actions[state]) and (len(actions) == 1 or power >= 0):
                return


def blackwell_working(result: Blackwell, focus: Focus) -> Document:
    """Expand each action's Q-value around γ = 1, and keep the best actions term by term."""
    mdp, contest = result.mdp, _Contest(result)
    heading = Heading("Blackwell optimality", 2)
    deciding = worked_states(with_a_choice(mdp, mdp.nonterminal), focus.state)
    if not deciding:
        return [heading, Paragraph("With one action there is nothing to choose, so it is optimal for every γ.")]
    contests: Document = []
    for state in deciding:
        contests.append(Heading(f"In {named([state])}", 3))
        for _, lines, left in first([*contest.rounds(state)], "terms", 2 * _TERMS):
            outcome = f"So {actions_text(left)} is best." if len(left) == 1 else f"Still tied: {actions_text(left)}."
            contests += [Equations(lines), Paragraph(outcome)]
        if len(best := result.optimal_actions[state]) > 1:
            contests.append(Paragraph(f"The Q-values of {actions_text(best, ' and ')} agree in every later term too."))
    return [
        heading,
        Paragraph("We take a candidate policy, and check that no action does better for any γ close enough to 1."),
        *the_policy(mdp, result.policy),
        Paragraph(["Its value is ", formula(_SERIES), ", where the topic 'expansion' works out these terms:"]),
        _terms_table(contest.series, contest.last_power),
        Paragraph(["An action's ", formula("Q = r + γPV"), " then has a series of the same form, with the terms"]),
        Equations(
            [
                formula("Q₋₁(s, a) = ", NEXT, " p(s′|s, a)·c₋₁(s′)"),
                formula("Q₀(s, a) = r(s, a) + ", NEXT, " p(s′|s, a)·[c₀(s′) - c₋₁(s′)]"),
                formula("Qₙ(s, a) = ", NEXT, " p(s′|s, a)·[cₙ(s′) - cₙ₋₁(s′)]"),
            ]
        ),
        Paragraph(f"Near γ = 1 each term outweighs all later ones, so we keep the {best_word(mdp)}, term by term."),
        *contests,
        Heading("The answer", 2),
        Paragraph("The candidate's action is always among those that are left, so it is Blackwell optimal."),
        state_table(mdp, *actions_column(mdp, "actions", result.optimal_actions), states=focus.states),
    ]


def blackwell_reason(result: Blackwell, entry: Entry) -> Inline:
    """Give each term of the Q-values that puts some action out."""
    state = entry.labels[0]
    deciding = [lines for _, lines, left in _Contest(result).rounds(state) if len(left) < len(lines)]
    if not deciding:
        return "All the actions there have the same Q-value for every γ close enough to 1."
    lead = "Near γ = 1 the first term in powers of 1 - γ that differs decides: "
    return [lead, between("; ", [between(", ", lines) for lines in deciding]), "."]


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
    names = {power: term_name(power) for power in result.coefficients}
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


def expansion_data(result: Expansion, states: States = None) -> Data:
    return {"coefficients": {str(power): values_data(terms, states) for power, terms in result.coefficients.items()}}


def _last_coefficient(result: Expansion, state: Label) -> Exact:
    """Return the coefficient of the highest power, which is the one that a claim's subscript names."""
    return result.coefficients[max(result.coefficients)].exact(state)


TOPIC = Topic(
    "expansion",
    Expansion,
    expansion,
    expansion_view,
    options=(
        policy_option("the policy, instead of a Blackwell-optimal one", optimal=average_optimal_policy),
        Option("order", Holds.COUNT, "expand the value around γ = 1, up to (1 - γ)^N", spelling="expand"),
    ),
    view_options=(SHOW_STATES,),
    data=expansion_data,
    working=expansion_working,
    quantities=(Quantity("coefficient", Arguments.STATE, _last_coefficient, spellings=("coeff",)),),
    index="order",
    discounted=False,
    reason=expansion_reason,
    slips=(*MISREADINGS, powers_of_the_opposite, *UNDISCOUNTED_SLIPS),
)


BLACKWELL = Topic(
    "blackwell",
    Blackwell,
    blackwell,
    blackwell_view,
    view_options=(SHOW_STATES,),
    working=blackwell_working,
    quantities=(
        Quantity("blackwell", Arguments.STATE, lambda result, state: result.optimal_actions[state], gives_actions=True),
    ),
    discounted=False,
    reason=blackwell_reason,
)
