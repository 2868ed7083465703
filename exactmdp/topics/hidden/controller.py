"""The value of a given controller."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.backups import linear
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import applied, below_one, generic
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.errors import SolverError
from exactmdp.model.hidden.beliefs import read_belief
from exactmdp.model.hidden.controllers import Controller, read_controller
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.hidden.controllers import ControllerValue, controller_value
from exactmdp.solvers.hidden.improvement import ControllerSolution
from exactmdp.topics.core.data import Data, values_data
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.slips import flipped_sign
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.hidden.brackets import claimed_belief
from exactmdp.topics.hidden.quantities import discount_dropped, shares_of
from exactmdp.topics.hidden.subject import (
    HIDDEN,
    OPTIONS,
    by_state_data,
    from_start,
    hidden_conventions,
    hidden_data,
    hidden_opening,
    sum_of_products,
    tuple_math,
)
from exactmdp.topics.hidden.working import edges_text
from exactmdp.topics.values.quantities import V

if TYPE_CHECKING:
    from exactmdp.pictures.picture import Picture

_Nodes = Mapping[Label, tuple[Label, Mapping[Label, Label]]]


def graph_of(result: ControllerSolution | ControllerValue) -> Controller:
    """Return the controller of a result."""
    return read_controller(result.pomdp, result.controller)


def policy_graph_dot(result: ControllerSolution | ControllerValue) -> str:
    from exactmdp.pictures.vectors import controller_dot

    return controller_dot(result.pomdp, graph_of(result))


def controller_data(nodes: _Nodes) -> Data:
    """Write a controller as `load_controller` reads it."""
    return {
        label_text(node): {
            "action": label_text(action),
            "next": {label_text(o): label_text(t) for o, t in edges.items()},
        }
        for node, (action, edges) in nodes.items()
    }


def _values(result: ControllerValue) -> Document:
    pomdp, nodes = result.pomdp, result.controller.by_label(result.pomdp)
    pairs = [(node, state) for node in nodes for state in pomdp.mdp.nonterminal]
    document: Document = [
        table(
            first(pairs, "values"),
            Words("node", lambda pair: label_text(pair[0])),
            Words("state", lambda pair: label_text(pair[1])),
            Numbers("value", lambda pair: result.vectors[pair[0]].exact(pair[1])),
        )
    ]
    try:
        start = ["Value of the start ", tuple_math(read_belief(pomdp, None)), f", from {label_text(pairs[0][0])}: "]
        document.append(Paragraph([*start, with_decimal(result.exact_value())]))
    except SolverError as error:
        document.append(Paragraph(f"The start has no value: {error.message}"))
    return document + below_one(pomdp.mdp) + (generic(result.chain) if pomdp.exact_discount == 1 else [])


def _node_table(result: ControllerValue) -> Document:
    nodes = result.controller.by_label(result.pomdp)
    action, then = Words("action", lambda n: label_text(nodes[n][0])), Words("then", lambda n: edges_text(nodes[n][1]))
    return [table(first([*nodes], "nodes"), Words("node", label_text), action, then)]


def controller_view(result: ControllerValue) -> Document:
    return [*hidden_opening(result.pomdp, "the value of a controller"), *_node_table(result), *_values(result)]


def value_data(result: ControllerValue) -> Data:
    pomdp = result.pomdp
    try:
        value = exact_data(result.exact_value())
    except SolverError:
        value = None
    return hidden_data(pomdp) | {
        "controller": controller_data(result.controller.by_label(result.pomdp)),
        "values": {label_text(node): values_data(vector) for node, vector in result.vectors.items()},
        "start": by_state_data(pomdp, read_belief(pomdp, None)),
        "value": value,
    }


def controller_working(result: ControllerValue, focus: Focus) -> Document:
    pomdp, chain = result.pomdp, result.chain

    def unknown(pair: Label) -> Math:
        assert isinstance(pair, tuple)
        return applied("V", result.controller.names[pair[0]], pomdp.states[pair[1]])

    def equation(pair: Label) -> Math:
        constant: Scalar = Fraction(0)
        weights: dict[Label, Scalar] = {}
        for target, p, reward in chain.structure.rows[chain.index(pair)][0]:
            after, weight = chain.states[target], scalar(chain.exact_discount * p)
            constant = scalar(constant + p * reward + weight * ends.get(after, 0))
            if after not in ends:
                weights[after] = scalar(weights.get(after, 0) + weight)
        return formula(unknown(pair), " = ", linear(weights, constant, unknown))

    ends, only = chain.exact_terminal, None if focus.state is None else pomdp.mdp.index(focus.state)
    pairs = [pair for pair in chain.nonterminal if isinstance(pair, tuple) and only in (None, pair[1])]
    return [
        *hidden_conventions(pomdp),
        Heading("The value of the controller", 2),
        *_node_table(result),
        Paragraph("The node n and the state s together make a Markov chain. Where n takes a, and o leads to n′,"),
        Equations([formula("V(n, s) = r(s, a) + γ·Σ P(s′ | s, a)·O(o | a, s′)·V(n′, s′)")]),
        Paragraph("The sum runs over the next states and the observations. With the numbers put in,"),
        Equations([*map(equation, first(pairs, "equations", 40))]),
        Paragraph("The solution of these equations is"),
        *_values(result),
    ]


def controller_reason(result: ControllerValue, entry: Entry) -> Inline:
    shares = shares_of(result.pomdp, entry.labels[0]).values()
    terms = [(p, result.exact(0, state)) for state, p in enumerate(shares) if p]
    finite = [(p, value) for p, value in terms if isinstance(value, Fraction | RationalFunction)]
    return ["From the first node, ", formula("α·b", sum_of_products(finite)), "."] if finite == terms else ""


def _picture(result: ControllerValue, states: Sequence[Label]) -> "Picture":
    from exactmdp.pictures.vectors import controller_picture

    return controller_picture(result.pomdp, result.controller, "a controller", states)


_VALUE = replace(
    V,
    read=lambda result, label: result.exact_value(shares_of(result.pomdp, label)),
    read_labels=claimed_belief,
    starred=False,
)

TOPIC = Topic(
    "controller",
    ControllerValue,
    from_start(controller_value),
    controller_view,
    options=OPTIONS["controller"],
    data=value_data,
    working=controller_working,
    pictures={"controller": _picture},
    subject=HIDDEN,
    quantities=(_VALUE,),
    reason=controller_reason,
    slips=(flipped_sign, discount_dropped),
)
