"""The topics of the counted model, and of a log itself as `sample` draws it."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math
from exactmdp.document.phrases import applied, states_text
from exactmdp.document.sums import bracketed, times, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.english import counted
from exactmdp.errors import ClaimError, SolverError, quoted
from exactmdp.model.brackets import split_labels
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.counting import Counts, count
from exactmdp.solvers.learning.learn import learned_from
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.plan import make_plan
from exactmdp.solvers.learning.sampling import LENGTH, sample
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import Holds, Option, policy_option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity, always
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.learning.subject import EPISODE, EPISODES
from exactmdp.topics.learning.views import cell_math, log_sentence


def _counts(log: Episodes, episode: int | None = None) -> Counts:
    if not isinstance(log, Episodes):
        raise SolverError("this topic is about episodes.")
    log.check_given(log.symbols())
    plain = replace(log, settings={}, unchecked=frozenset()).with_settings({"method": "counted", "episode": episode})
    return count(learned_from(make_plan(plain)))


def _rewards(counts: Counts, state: Label, action: Label, following: Label) -> dict[Scalar, int]:
    """Return how often each reward was paid on one transition."""
    if (state, action) not in counts.outcomes:
        raise ClaimError(f"no step takes {quoted(action)} in {quoted(state)}, so there is nothing to count.")
    return {reward: number for (t, reward), number in counts.outcomes[state, action].items() if t == following}


def _chance(counts: Counts, state: Label, action: Label, following: Label) -> Fraction:
    return Fraction(sum(_rewards(counts, state, action, following).values()), counts.outcomes[state, action].total())


def _mean_reward(counts: Counts, state: Label, action: Label, following: Label) -> Scalar:
    if not (paid := _rewards(counts, state, action, following)):
        raise ClaimError(f"no step goes that way to {quoted(following)}, so it has no reward.")
    return scalar(
        sum((reward * number for reward, number in paid.items()), Fraction()) * Fraction(1, sum(paid.values()))
    )


def _transitions(counts: Counts, state: Label = None) -> list[tuple[Label, Label, Label]]:
    found = ((*pair, t) for pair, seen in counts.outcomes.items() if state in (None, pair[0]) for t, _ in seen)
    return list(dict.fromkeys(found))


def _name(letter: str, counts: Counts, transition: Sequence[Label]) -> Math:
    has_actions = counts.by_action and counts.log.actions
    return applied(letter, *(transition if has_actions else transition[::2]))


def _chance_line(counts: Counts, transition: Sequence[Label]) -> Math:
    chance = value_math(_chance(counts, *transition))
    seen = f"{sum(_rewards(counts, *transition).values())}/{counts.outcomes[transition[0], transition[1]].total()}"
    return formula(_name("T", counts, transition), f" = {seen}", formula(" = ", chance) if chance.text != seen else "")


def _reward_line(counts: Counts, transition: Sequence[Label]) -> Math:
    paid, mean = _rewards(counts, *transition), cell_math(_mean_reward(counts, *transition))
    terms = total(times(number, bracketed(cell_math(reward))) for reward, number in first([*paid.items()], None, 12))
    spread = formula(" = ", bracketed(terms), f"/{sum(paid.values())}") if 1 < len(paid) <= 12 else ""
    return formula(_name("R", counts, transition), spread, " = ", mean)


def _unleft(counts: Counts) -> Document:
    return [Paragraph(f"No step leaves {states_text(counts.unleft)}.")] if counts.unleft else []


def counts_view(counts: Counts) -> Document:
    columns = [Words(word, lambda row, k=k: label_text(row[k])) for k, word in enumerate(("state", "action", "next"))]  # type: ignore[misc]
    rows = table(
        first(_transitions(counts), "transitions"),
        *(columns if counts.log.actions else columns[::2]),
        Numbers("count", lambda row: Fraction(sum(_rewards(counts, *row).values()))),
        Numbers("T", lambda row: _chance(counts, *row)),
        Numbers("mean R", lambda row: _mean_reward(counts, *row)),
    )
    heading = f"{counts.log.name}: the counted model" if counts.log.name else "The counted model"
    return [Heading(heading), Paragraph(log_sentence(counts.log, counts.log.episodes)), rows, *_unleft(counts)]


def counts_data(counts: Counts) -> Data:
    def row(transition: tuple[Label, Label, Label]) -> Data:
        figures = {"probability": _chance(counts, *transition), "reward": _mean_reward(counts, *transition)}
        figures["count"] = Fraction(sum(_rewards(counts, *transition).values()))
        labels = dict(zip(("state", "action", "next"), labels_data(transition), strict=True))
        return labels | {name: exact_data(figure) for name, figure in figures.items()}

    return {"transitions": [*map(row, _transitions(counts))], "terminal": labels_data(counts.log.terminal)}


def counts_working(counts: Counts, focus: Focus) -> Document:
    rule = "A probability T is the share of the steps that went that way. A reward R is the mean of what they paid."
    transitions = first(_transitions(counts, focus.state), "transitions")
    lines = [formula(_chance_line(counts, each), ",  ", _reward_line(counts, each)) for each in transitions]
    return [Heading("Counting the steps", 2), Paragraph(rule), *([Equations(lines)] if lines else []), *_unleft(counts)]


def _reason(counts: Counts, entry: Entry) -> Inline:
    return ["The counts give ", (_chance_line if entry.quantity == "T" else _reward_line)(counts, entry.labels), "."]


def _save_model(counts: Counts, path: str, inputs: Sequence[str]) -> None:
    from exactmdp.formats.models.saving import save

    save(counts.as_model(), path, inputs=[*inputs, *counts.log.inputs])


def _read_transition(mdp: MDP, text: str) -> tuple[Label, ...]:
    """Read ``state, action, next``; or ``state, next``, where there is no choice of action."""
    parts = split_labels(text)
    if len(parts) not in (2, 3) or (len(parts) == 2 and len(mdp.actions(parts[0])) != 1):
        raise ClaimError(f"a state, an action and a next state are needed, as in T(A, left, B), not {quoted(text)}.")
    state = mdp.index(parts[0])
    action = mdp.action_index(state, parts[1]) if len(parts) == 3 else 0
    return mdp.states[state], mdp.structure.actions[state][action], mdp.states[mdp.index(parts[-1])]


_T = Quantity[Counts](
    "T", Arguments.TRANSITION, _chance, read_labels=_read_transition, only_before_brackets=True, is_continuous=always
)

TOPIC = Topic(
    "counts",
    Counts,
    _counts,
    counts_view,
    options=(EPISODE,),
    data=counts_data,
    working=counts_working,
    save=_save_model,
    subject=EPISODES,
    quantities=(_T, replace(_T, name="R", read=_mean_reward)),
    discounted=False,
    reason=_reason,
)


def log_view(log: Episodes) -> Document:
    from exactmdp.formats.episodes.writing import step_cells, step_fields

    fields = [name for name in step_fields(log) if name != "next_action"]
    steps = first([(number, step) for number, episode in enumerate(log.episodes, 1) for step in episode], "steps")
    rows = [[str(number), *step_cells(log, step, fields)] for number, step in steps]
    heading = counted(len(log), "episode")
    ends = f" Terminal: {states_text(log.terminal)}." if log.terminal else ""
    return [
        Heading(f"{log.name}: {heading}" if log.name else heading),
        Paragraph(log_sentence(log, log.episodes) + ends),
        Table(["episode", *fields], rows, "r" + "l" * (len(fields) - 1) + "r"),
    ]


def log_data(log: Episodes) -> Data:
    from exactmdp.formats.episodes.writing import log_document

    return log_document(log)


def _save_log(log: Episodes, path: str, inputs: Sequence[str]) -> None:
    from exactmdp.formats.episodes.writing import save_episodes

    save_episodes(log, path, inputs)


SAMPLE = Topic(
    "sample",
    Episodes,
    sample,
    log_view,
    options=(
        policy_option("the policy to follow", required=True),
        Option("episodes", Holds.COUNT, "how many to draw; by default 1"),
        Option("seed", Holds.COUNT, "a whole number that fixes the draws; by default 0"),
        Option("start", Holds.START, "the first state or its distribution, if not the model's"),
        Option("length", Holds.COUNT, f"cut an episode off after N steps; by default {LENGTH}"),
    ),
    data=log_data,
    working=lambda log, focus: [Heading("The episodes", 2), *log_view(log)[1:]],
    save=_save_log,
)
