"""What the topics of a POMDP share: their subject and options, and how beliefs are written."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

from exactmdp.arithmetic.scalars import FieldElement, Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.backups import together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Items, Paragraph, Table, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula, separated
from exactmdp.document.numbers import blackboard, symbol_math, value_math
from exactmdp.document.phrases import reading_notes, setting, symbol_equations, terminals_text
from exactmdp.document.sums import bracketed, factor, total
from exactmdp.english import counted
from exactmdp.model.brackets import unwrapped
from exactmdp.model.hidden.beliefs import BeliefLike, read_belief
from exactmdp.model.hidden.pomdp import POMDP, check_hidden, with_probabilities
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.data import Data, mapping_data, setting_data
from exactmdp.topics.core.options import Holds, Option, read_option
from exactmdp.topics.core.topic import Focus, Subject, Topic
from exactmdp.topics.values.model import drawing, model_data, transition_table

T = TypeVar("T")
HIDDEN = Subject("MODEL", "a model with observations", None, kind=POMDP)


def pomdp_of(model: MDP | POMDP) -> POMDP:
    """Return a POMDP, or the one that a model stands in for in claims."""
    if isinstance(model, MDP) and isinstance(model.stands_for, POMDP):
        return model.stands_for.under(model, model.given)
    return check_hidden(model)


def _start(model: MDP | POMDP, text: str) -> dict[Label, Scalar]:
    pomdp = pomdp_of(model).as_written()[0] if isinstance(model, MDP) else model
    return dict(zip(pomdp.states, read_belief(pomdp, text), strict=True))


def _widened(stand_in: MDP, text: str) -> MDP:
    """Give the stand-in the symbols of a start, so that claims range only over real beliefs."""
    return with_probabilities(stand_in, [*_start(stand_in, text).values()])


def _controller(model: MDP | POMDP, text: str) -> object:
    from exactmdp.formats.by_state.controllers import load_controller

    return load_controller(pomdp_of(model), unwrapped(text, "{"))


START = Option(
    "start",
    Holds.START,
    "with hidden states, the first belief: 'left=0.3', '0.3, 0.7' or uniform",
    reader=_start,
    widen=_widened,
)
CONTROLLER = Option(
    "controller",
    Holds.TEXT,
    "a POMDP's controller, which is an action, a file, or nodes such as 'a: ignore, crying -> b, * -> a; b: feed -> a'",
    reader=_controller,
)
_FINAL = Option("final", Holds.VALUES, "what states are worth when time is up; 0 by default")


def _final(model: MDP | POMDP, text: str) -> object:
    return read_option(model if isinstance(model, MDP) else model.mdp, _FINAL, text, files=True)


HORIZON = Option("horizon", Holds.COUNT, "the number of decisions", required=True, positional=True)
FINAL = _FINAL._replace(reader=_final)
ROUNDS = Option("rounds", Holds.COUNT, "with hidden states: up to N rounds, and more work than usual", in_claims=False)

OPTIONS = {
    "improvement": (ROUNDS, START),
    "vectors": (HORIZON, FINAL, START),
    "controller": (CONTROLLER._replace(required=True), START),
}
"""The options by topic. They stand here so that a command can offer them without loading the solvers."""


def from_start(solver: Callable[..., T]) -> Callable[..., T]:
    """Return a solver that also takes another `start`."""

    def run(pomdp: POMDP, start: BeliefLike = None, **options: object) -> T:
        if start is not None:
            shares = dict(zip(pomdp.states, read_belief(check_hidden(pomdp), start), strict=True))
            pomdp = pomdp.with_mdp(pomdp.mdp.as_written()[0].replace(start=shares).with_values_of(pomdp.mdp))
        return solver(check_hidden(pomdp), **options)

    return run


def tuple_math(numbers: Iterable[FieldElement | Scalar]) -> Math:
    """Write a belief or a vector exactly."""
    return bracketed(separated(", ", [blackboard(scalar(number)) for number in first([*numbers], None, 12)]))


def _rounded(numbers: Iterable[FieldElement | Scalar]) -> tuple[str, Math]:
    sign, written = together([*map(scalar, numbers)])
    return sign, bracketed(separated(", ", written))


def equals_tuple(numbers: Iterable[FieldElement | Scalar]) -> Math:
    """Write = or ≈, and a belief or a vector, rounded if its fractions are long."""
    return formula(*_rounded(numbers))


def rounded_tuple(numbers: Iterable[FieldElement | Scalar]) -> Math:
    """Write a vector for a table, after ≈ if it is rounded."""
    sign, written = _rounded(numbers)
    return formula("≈ " if "≈" in sign else "", written)


def sum_of_products(terms: Iterable[Sequence[FieldElement | Scalar]]) -> Math:
    """Write = or ≈, and a sum of products with the numbers put in."""
    products = [[*map(scalar, term)] for term in terms]
    sign, written = together([number for term in products for number in term])
    numbers = iter(written)
    return formula(sign, total([separated("·", [factor(next(numbers)) for _ in term]) for term in products]))


def order_of_states(pomdp: POMDP) -> str:
    return f"({', '.join(map(label_text, first(pomdp.states, None, 12)))})"


def _given(pomdp: POMDP) -> list[Inline]:
    """Say what `setting` cannot know: the values of the symbols in the observations, and any rounding there."""
    own = {name: value for name, value in pomdp.given.items() if name not in pomdp.mdp.given}
    values = symbol_equations(own.items(), blackboard)
    words: list[Inline] = [" In the observations, ", between(", ", values), "."] if values else []
    return words + [f" Observations: {note}" for note in reading_notes(pomdp.sensor)]


def hidden_opening(pomdp: POMDP, title: str, discounted: bool = True) -> Document:
    heading = f"{pomdp.name}: {title}" if pomdp.name else title[0].upper() + title[1:]
    words: list[Inline] = (
        [setting(pomdp.mdp).content] if discounted else ["An observation depends on the state that is entered."]
    )
    if not discounted and (values := pomdp.mdp.parameters):
        given = symbol_equations(((s, pomdp.given[s]) for s in values), blackboard)
        words.append([" Given ", between(", ", given), "."])
    return [Heading(heading), Paragraph([*words, *_given(pomdp)])]


def observation_table(pomdp: POMDP, write: Callable[[Scalar], Inline] = value_math) -> Table:
    rows = first([row for row in pomdp.observation_rows() if row.probability], "observations", 60)
    header = ["action", "state entered", "observation", "probability"]
    return Table(header, [[*map(label_text, row[:3]), write(row.probability)] for row in rows], "lllr")


def _start_fact(pomdp: POMDP) -> Inline:
    return [f"Over {order_of_states(pomdp)}, the start is ", tuple_math(read_belief(pomdp, None)), "."]


def hidden_conventions(pomdp: POMDP) -> Document:
    """Open a worked solution with the model."""
    mdp = pomdp.mdp
    facts: list[Inline] = [
        "The state is hidden. After each action, an observation depends on that action and on the state entered.",
        [setting(mdp).content, *_given(pomdp)],
        f"Beliefs and vectors list the states in the order {order_of_states(pomdp)}.",
    ]
    if ends := terminals_text(mdp.exact_terminal.items(), blackboard):
        facts.append(["A terminal state stays as it is, and keeps its value: ", ends, "."])
    return [
        Heading("The model and its conventions", 2),
        *([Paragraph(mdp.description)] if mdp.description else []),
        *(drawing(mdp) or [transition_table(mdp, blackboard)]),
        observation_table(pomdp, blackboard),
        Items(facts),
    ]


def hidden_statement(pomdp: POMDP, tables: bool) -> Document:
    """State the model on a student's paper."""
    shown: Document = [transition_table(pomdp.mdp, blackboard), observation_table(pomdp, blackboard)] if tables else []
    ends = [
        [f" {label_text(s)} is terminal, and worth ", blackboard(x), "."] for s, x in pomdp.mdp.exact_terminal.items()
    ]
    facts = [setting(pomdp.mdp).content, *_given(pomdp), " The state is hidden. ", _start_fact(pomdp), *ends]
    return [*drawing(pomdp.mdp), *shown, Paragraph(facts)]


def pomdp_view(pomdp: POMDP) -> Document:
    mdp = pomdp.mdp
    sizes = f"{counted(len(mdp.states), 'hidden state')} and {counted(len(pomdp.observations), 'observation')}. "
    free: Inline = [" Free symbols: ", between(", ", [*map(symbol_math, pomdp.symbols)]), "."] if pomdp.symbols else ""
    return [
        Heading(mdp.name or "Partially observable Markov decision process"),
        *([Paragraph(mdp.description)] if mdp.description else []),
        Paragraph([sizes, _start_fact(pomdp), free]),
        Paragraph([setting(mdp).content, *_given(pomdp)]),
        *drawing(mdp),
        transition_table(mdp),
        observation_table(pomdp),
    ]


def by_state_data(pomdp: POMDP, numbers: Iterable[FieldElement | Scalar]) -> Data:
    return mapping_data(dict(zip(pomdp.states, map(scalar, numbers), strict=True)))


def hidden_data(pomdp: POMDP) -> Data:
    """Return the settings of the model, with which the JSON of every result opens."""
    data = setting_data(pomdp.mdp)
    own = {name: exact_data(value) for name, value in pomdp.sensor.given.items() if name not in pomdp.mdp.given}
    data["model"]["parameters"] |= own
    if record := setting_data(pomdp.sensor)["model"].get("rescaled"):
        data["model"].setdefault("rescaled", record)
    return data


def pomdp_data(pomdp: POMDP) -> Data:
    rows = [[*labels_data(row[:3]), exact_data(row.probability)] for row in pomdp.observation_rows()]
    return hidden_data(pomdp) | model_data(pomdp.mdp) | {"observations": rows}


def has_numeric_start(pomdp: POMDP) -> bool:
    return all(isinstance(share, Fraction) for share in pomdp.exact_start.values())


def update_rule() -> Math:
    return formula("b′(s′) = O(o | a, s′)·Σₛ P(s′ | s, a)·b(s) / P(o | b, a)")


def _equations(pomdp: POMDP, focus: Focus) -> Document:
    bellman = formula(f"V(b) = {pomdp.mdp.objective}", "ₐ [Σₛ b(s)·r(s, a) + γ·Σ P(o | b, a)·V(b′)]")
    return [
        *hidden_conventions(pomdp),
        Heading("The equations over beliefs", 2),
        Paragraph("The last sum runs over the observations, each with the belief that it leads to."),
        Equations([update_rule(), bellman]),
    ]


TOPIC = Topic(
    "pomdp",
    POMDP,
    check_hidden,
    pomdp_view,
    data=pomdp_data,
    working=_equations,
    subject=HIDDEN,
)
