"""Gittins and Whittle indices, and whether an arm has them."""

from collections.abc import Sequence
from fractions import Fraction

from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, between
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import formula
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import named, opening, payoff, per_step
from exactmdp.document.tables import Numbers, state_table
from exactmdp.document.writers.terminal import plain
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.operations.gain_regions import GainRegions
from exactmdp.solvers.operations.indices import Indices, indices
from exactmdp.topics.core.data import Data, mapping_data
from exactmdp.topics.core.options import CRITERION, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import flipped_sign, max_for_min
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.operations.regions import gain_thresholds
from exactmdp.topics.operations.slips import index_misread
from exactmdp.topics.parametric.working import thresholds


def _meaning(found: Indices) -> Inline:
    mdp = found.mdp
    rest = "standing still" if found.kind == "Gittins" else label_text(found.passive)
    words = [f"Let {rest} earn a subsidy ", formula("w"), f" {per_step(mdp)}. A state's {found.kind} index is "]
    costs = found.kind == "Gittins" and mdp.objective == "min"
    end = ", with its sign turned to make it a cost." if costs else "."
    return [words, "the least ", formula("w"), f" for which {rest} is optimal there", end]


def _verdict(found: Indices) -> Inline:
    if found.reversal is None:
        return "The arm is indexable: as the subsidy grows, each state comes to rest, and stays at rest."
    state, spans = found.reversal
    where: Inline = ["exactly for ", between(" or ", [*map(value_math, spans)])]
    return [
        f"The arm is not indexable. In {named([state])}, resting is optimal ",
        where,
        ", and not from one subsidy on.",
    ]


def _answer(found: Indices, states: Sequence[Label] | None = None) -> Document:
    if found.index is None:
        return [Paragraph(_verdict(found))]
    column = Numbers(f"{found.kind} index", found.index.get)
    return [state_table(found.mdp, column, states=states or [*found.index]), Paragraph(_verdict(found))]


def view(found: Indices) -> Document:
    title = f"{found.kind} indices" + (f" for the average {payoff(found.mdp)}" if found.criterion == "average" else "")
    return [*opening(found.mdp, title, found.criterion != "average"), Paragraph(_meaning(found)), *_answer(found)]


def data(found: Indices) -> Data:
    reversal = found.reversal
    return {
        "kind": found.kind,
        "criterion": found.criterion,
        "indexable": found.indexable,
        "index": found.index and mapping_data(found.index),
        "reversal": reversal and {"state": label_text(reversal.state), "resting": [*map(exact_data, reversal.spans)]},
    }


def working(found: Indices, focus: Focus) -> Document:
    solved = found.regions
    steps = gain_thresholds(solved, focus) if isinstance(solved, GainRegions) else thresholds(solved, focus)
    lead: Document = [Heading(f"{found.kind} indices", 2), Paragraph(_meaning(found))]
    return [*lead, *steps, Heading("The indices", 2), *_answer(found, focus.states)]


def _index(found: Indices, state: Label) -> Fraction:
    if found.index is None:
        raise ClaimError(f"there are no indices. {plain(_verdict(found))}")
    if state not in found.index:
        raise ClaimError(f"there is no choice in {named([state])}, so it has no index.")
    return found.index[state]


def _reason(found: Indices, entry: Entry) -> Inline:
    return _verdict(found) if entry.quantity == "indexable" else _meaning(found)


TOPIC = Topic(
    "indices",
    Indices,
    indices,
    view,
    options=(
        Option("passive", Holds.ACTION, "the action that rests the arm, unless it is called passive, rest or idle"),
        CRITERION,
    ),
    data=data,
    working=working,
    quantities=(
        Quantity("index", Arguments.STATE, _index, only_before_brackets=True),
        Quantity("gittins", Arguments.STATE, _index, ("whittle",)),
        Quantity("indexable", Arguments.NONE, lambda found: Fraction(found.indexable), is_yes_or_no=True),
    ),
    reason=_reason,
    slips=(flipped_sign, index_misread, max_for_min),
)
