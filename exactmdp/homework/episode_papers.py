"""How a paper states episodes, and the method that is to learn from them."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import scalar, symbols_of
from exactmdp.document.blocks import Document, Inline, Items, Paragraph, Table, between
from exactmdp.document.maths import formula
from exactmdp.document.numbers import blackboard
from exactmdp.document.phrases import states_text, terminals_text
from exactmdp.errors import ExactMDPError
from exactmdp.formats.episodes.writing import step_cells, step_fields
from exactmdp.model.labels import label_text
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.plan import make_plan
from exactmdp.topics.learning.subject import with_options
from exactmdp.topics.learning.views import run_opening, title

_WORDS = {
    "step_size": "The step size",
    "lam": "λ",
    "epsilon": "ε",
    "n": "The steps of a return",
    "initial": "The first estimates",
    "policy": "The policy that is evaluated",
    "behaviour": "The policy that made the episodes",
    "weights": "The first weights",
    "episode": "The last episode to use",
    "updates": "The number of updates",
}
_IN_THE_OPENING = ("method", "step_size", "lam", "epsilon", "n", "traces", "offline", "weighted")


def _written(value: object, log: Episodes) -> Inline:
    """Write a setting, with the variant's numbers in the place of their symbols."""
    if isinstance(value, Mapping):
        entries = [["elsewhere" if key == "*" else label_text(key), ": ", _written(x, log)] for key, x in value.items()]
        return ["{", between(", ", entries), "}"]
    if isinstance(value, list | tuple):
        return ["(", between(", ", [_written(x, log) for x in value]), ")"]
    if isinstance(value, Fraction | RationalFunction):
        return blackboard(log.number(value))
    if isinstance(value, str) and value not in log.actions:  # a table keeps its numbers as text
        with suppress(ExactMDPError):
            return blackboard(log.number(value)) if set(symbols_of(scalar(value))) <= log.given.keys() else value
    return ("yes" if value else "no") if isinstance(value, bool) else label_text(value)


def episodes_statement(log: Episodes, options: Mapping[str, object], has_table: bool) -> Document:
    """State a log, with the `options` of an exercise as further settings. Nothing is learned from it here."""
    log, fields = with_options(log, options), step_fields(log)
    rows = [[str(k), *step_cells(log, step, fields)] for k, episode in enumerate(log, 1) for step in episode]
    document: Document = [Table(["episode", *(name.replace("_", " ") for name in fields)], rows)] if has_table else []
    ends = terminals_text(((state, log.number(x)) for state, x in log.ends.items()), blackboard)
    document.append(Paragraph(["Terminal: ", ends, "."] if ends else "No state is terminal."))
    settings = {name: value for name, value in log.settings.items() if value is not None}
    try:
        plan = make_plan(log, None)
    except ExactMDPError:  # the questions say more, each for itself
        actions = f" The actions are {states_text(log.actions)}." if log.actions else ""
        document.append(Paragraph([formula("γ = ", blackboard(log.discount)), ".", actions]))
    else:
        document += [Paragraph(f"The method: {title(plan)}."), *run_opening(plan)[1:]]
        settings = {name: value for name, value in settings.items() if name not in _IN_THE_OPENING}
        settings |= {} if plan.is_mean or plan.features or "initial" in settings else {"initial": Fraction()}
    given: list[Inline] = [
        [_WORDS.get(name, name.capitalize()), ": ", _written(x, log), "."] for name, x in settings.items()
    ]
    return [*document, Items(given)] if given else document
