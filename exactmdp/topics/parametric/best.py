"""The best value of a symbol in a policy."""

from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import polynomial_math, symbol_math, value_math, with_decimal
from exactmdp.document.phrases import applied, opening
from exactmdp.model.labels import label_text
from exactmdp.solvers.parametric.best import BestParameter, Candidate, best_parameter
from exactmdp.solvers.valuations import evaluate
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import BOUNDS, Holds, Option, policy_option
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.values.working import system


def _name(found: BestParameter) -> Math:
    return applied("V", "start" if found.state is None else found.state)


def _place(found: BestParameter, candidate: Candidate) -> Inline:
    symbol = symbol_math(found.parameter)
    if not candidate.attained:
        return ["as ", formula(symbol, " → ", with_decimal(candidate.point))]
    if not candidate.where.is_point:
        return ["for ", value_math(candidate.where)]
    is_end = candidate.where.low in (found.span.low, found.span.high)
    return ["at ", formula(symbol, " = ", with_decimal(candidate.point)), ", an end of the range" if is_end else ""]


def _answer(found: BestParameter) -> Document:
    value, is_reward = found.best[0].value, found.mdp.objective == "max"
    if not found.attained:
        places = between(" or ", [*{str(each.point): _place(found, each) for each in found.best}.values()])
        if isinstance(value, Infinity):
            return [Paragraph(["There is no best value: it tends to ", value_math(value), " ", places, "."])]
        bound = "supremum" if is_reward else "infimum"
        return [
            Paragraph([f"The {bound} is ", with_decimal(value), ". It is not attained, but approached ", places, "."])
        ]
    at = {each.where: each for each in found.best}
    places = between(", and ", [_place(found, at.get(span, Candidate(value, span, value))) for span in found.places])
    return [
        Paragraph([f"The {'greatest' if is_reward else 'least'} value is ", with_decimal(value), ", ", places, "."])
    ]


def _lead(found: BestParameter) -> Document:
    return [
        Paragraph(["For ", value_math(found.span), ":"]),
        Equations([formula(_name(found), " = ", value_math(found.formula))]),
    ]


def view(found: BestParameter) -> Document:
    return [*opening(found.mdp, f"the best {shown_name(found.parameter)}"), *_lead(found), *_answer(found)]


def data(found: BestParameter) -> Data:
    return {
        "parameter": found.parameter,
        "state": None if found.state is None else label_text(found.state),
        "range": exact_data(found.span),
        "formula": exact_data(found.formula),
        "at": exact_data(found.best[0].point),
        "value": exact_data(found.best[0].value),
        "kind": found.kind,
        "attained": found.attained,
        "places": [*map(exact_data, found.places)],
    }


def working(found: BestParameter, focus: Focus) -> Document:
    """Find the value as a formula, and compare its stationary points and its ends."""
    values = evaluate(found.mdp, found.policy).values
    formulas = [value for _, value in found.formula.cases] if isinstance(found.formula, Cases) else [found.formula]
    slopes: list[Inline] = []
    for slope in (each.dense_slope() for each in formulas if isinstance(each, RationalFunction)):
        slopes.append(formula(polynomial_math(slope // slope.content(), found.parameter), " = 0"))
    solved_values = {(each.point, each.value) for each in found.candidates if each.attained}
    shown = [each for each in found.candidates if each.attained or (each.point, each.value) not in solved_values]
    stationary: Document = [Paragraph("Its derivative is 0 only where"), Equations(slopes)]
    return [
        Heading(f"The best {shown_name(found.parameter)}", 2),
        *system(found.mdp, found.policy, values, None),
        *_lead(found),
        *(stationary if slopes else []),
        Paragraph("The best value is at such a point, or at an end."),
        Table(["where", _name(found)], [[_place(found, each), with_decimal(each.value)] for each in shown]),
        *_answer(found),
    ]


TOPIC = Topic(
    "best",
    BestParameter,
    best_parameter,
    view,
    options=(
        policy_option("the policy, with a symbol in it", required=True),
        Option("parameter", Holds.SYMBOL, "the symbol to choose; by default the free one"),
        Option("state", Holds.STATE, "the state whose value is to be best; by default the start"),
        BOUNDS,
    ),
    data=data,
    working=working,
)
