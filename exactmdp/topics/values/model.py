"""The model itself: its view, its JSON and its Bellman equations."""

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.numbers import symbol_math, value_math
from exactmdp.document.phrases import setting, start_text
from exactmdp.english import counted
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.data import Data, labelled_data
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.model_view import drawing, transition_count, transition_table
from exactmdp.topics.values.working import equations


def model_view(mdp: MDP) -> Document:
    """Show what the model holds: its size, conventions, drawing and rows."""
    facts: list[Inline] = [f"{counted(len(mdp.states), 'state')} and {counted(transition_count(mdp), 'transition')}."]
    if mdp.symbols:
        facts += [" Free symbols: ", between(", ", [*map(symbol_math, mdp.symbols)]), "."]
    if mdp.exact_start:
        facts += [" Start: ", start_text(mdp.exact_start), "."]
    if ends := first([*mdp.exact_terminal.items()], "terminals", 12):
        worth: list[Inline] = [[label_text(state), " (worth ", value_math(value), ")"] for state, value in ends]
        facts += [" Terminal: ", between(", ", worth), "."]
    return [
        Heading(mdp.name or "Markov decision process"),
        *([Paragraph(mdp.description)] if mdp.description else []),
        Paragraph(facts),
        setting(mdp),
        *drawing(mdp),
        transition_table(mdp),
    ]


def model_data(mdp: MDP) -> Data:
    return {
        "states": labels_data(mdp.states),
        "terminal": labelled_data(ends := mdp.exact_terminal, ends.__getitem__),
        "start": mdp.exact_start and labelled_data(mdp.exact_start, mdp.exact_start.__getitem__),
        "transitions": [[*labels_data(row[:3]), *map(exact_data, row[3:])] for row in mdp.exact_transitions()],
    }


TOPIC = Topic(
    "equations",
    MDP,
    lambda mdp: mdp,
    model_view,
    data=model_data,
    working=lambda mdp, focus: equations(mdp, focus.state),
)
