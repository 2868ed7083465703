"""The topic of a value's expansion around γ = 1."""

from exactmdp.arithmetic.values import Exact
from exactmdp.document.blocks import Document, Equations, Paragraph
from exactmdp.document.maths import formula, separated
from exactmdp.document.phrases import generic, opening
from exactmdp.document.tables import Numbers, state_table
from exactmdp.model.labels import Label, States
from exactmdp.solvers.long_run.average import Expansion, expansion
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.options import SHOW_STATES, Holds, Option, policy_option
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.slips import MISREADINGS, UNDISCOUNTED_SLIPS
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.long_run.average import average_optimal_policy
from exactmdp.topics.long_run.expansion_working import expansion_reason, expansion_working, term_name
from exactmdp.topics.long_run.slips import powers_of_the_opposite
from exactmdp.topics.values.views import unending_aside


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
