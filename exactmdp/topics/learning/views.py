"""What a run of learning shows: how it was set up, a table of its updates, and the last estimates."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from exactmdp.arithmetic.algebraic.spans import ByCase, Span, joined
from exactmdp.arithmetic.rational import is_short_decimal
from exactmdp.arithmetic.scalars import FieldElement, scalar
from exactmdp.document.abridging import cut, first
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, Table, between
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula, separated
from exactmdp.document.numbers import Writable, blackboard, decimal_math, value_math
from exactmdp.document.phrases import applied, given_equations, states_text
from exactmdp.document.tables import Numbers, Words, pair_table, table
from exactmdp.english import counted
from exactmdp.model.labels import Label, States, label_text
from exactmdp.solvers.learning.learn import Estimated, Learning
from exactmdp.solvers.learning.log import Episodes, EpisodeStep
from exactmdp.solvers.learning.names import Key, entry_at
from exactmdp.solvers.learning.ordering import UnorderedError
from exactmdp.solvers.learning.plan import MONTE_CARLO, Plan
from exactmdp.solvers.learning.tracks import Track
from exactmdp.solvers.learning.updates import Update, aim
from exactmdp.solvers.results.mappings import Steps
from exactmdp.topics.core.data import Data, policy_data, q_data, values_data

_TITLES = {
    "first-visit": "First-visit Monte Carlo",
    "every-visit": "Every-visit Monte Carlo",
    "td": "TD",
    "lambda-return": "The λ-return algorithm",
    "batch-td": "Batch TD(0)",
    "sarsa": "Sarsa",
    "expected-sarsa": "Expected Sarsa",
    "q-learning": "Q-learning",
    "counted": "The values of the counted model",
    "greedy": "The greedy policy",
}


def title(plan: Plan) -> str:
    words = _TITLES[plan.method]
    if plan.n > 1:
        words = f"{plan.n}-step {words}"
    elif plan.method == "td" or (plan.method == "sarsa" and plan.lam is not None):
        words += "(0)" if plan.lam is None else "(λ)"
    if plan.has("behaviour"):
        words += f", with {'weighted' if plan.weighted else 'ordinary'} importance sampling"
    words += ", with linear features" if plan.features else ""
    return f"{plan.log.name}: {words}" if plan.log.name else words


def cell_math(number: FieldElement | Writable) -> Math:
    """Write a number for a cell: exactly, unless it is long and the document is abridged."""
    value = number if isinstance(number, ByCase) else scalar(number)  # type: ignore[arg-type]
    is_long = isinstance(value, Fraction) and value.denominator >= 1000 and not is_short_decimal(value)
    return (is_long and cut("long fractions are rounded") and decimal_math(value, marked=True)) or blackboard(value)


def vector(numbers: Sequence[FieldElement | Writable]) -> Math:
    return formula("(", separated(", ", map(cell_math, numbers)), ")")


def key_name(key: Key) -> Math:
    return applied("Q" if key[1:] else "V", *key)


def log_sentence(log: Episodes, episodes: Sequence[Sequence[EpisodeStep]]) -> str:
    """Say how much there is, and how it was read."""
    order = f", read as ({log.read_as})" if log.read_as else ""
    words = f"{counted(len(episodes), 'episode')} of {counted(sum(map(len, episodes)), 'step')} in all{order}."
    if log.guessed:
        guessed = [state for state in log.terminal if state in log.guessed]
        words += f" Nothing leaves {states_text(guessed)}, so episodes are taken to end there."
    if unfinished := sum(episode[-1].next not in log.ends for episode in episodes):
        words += f" {counted(unfinished, 'episode is', 'episodes are')} unfinished."
    return words


def _numbers_in_force(plan: Plan) -> list[Inline]:
    uses_step_size = plan.method != "batch-td"
    named = {"γ": plan.discount, "α": plan.step_size if uses_step_size else None, "λ": plan.lam, "ε": plan.epsilon}
    if plan.method == "greedy":
        del named["γ"]
    parts: list[Inline] = []
    for letter, number in named.items():
        if number is not None:
            written = cell_math(number)
            parts.append([written, " is free"] if written.text == letter else formula(letter, " = ", written))
    given = given_equations(plan.log.given, value_math)
    return [between(", ", [*parts, *given]), ". "] if parts or given else []


def _notes(plan: Plan) -> Iterator[str]:
    """Yield what a reader must know to get the same numbers."""
    method, names = plan.method, plan.names
    if method in MONTE_CARLO and not all(episode[-1].next in plan.ends for episode in plan.episodes):
        yield "An unfinished episode gives no returns."
    if plan.has_traces:
        yield f"The traces are {plan.traces}, and are cleared between episodes."
    if plan.offline:
        yield "The estimates that are read stay fixed through each episode."
    if method in ("q-learning", "expected-sarsa"):
        source = {
            "model": "the model's",
            "table": "those that the table or the log names",
            "log": "all that the log names",
        }
        every = dict.fromkeys(action for actions in names.actions.values() for action in actions)
        yield f"The actions in a state are {source[names.source]}: {states_text([*every])}."
        if fewer := [state for state, actions in names.actions.items() if len(actions) < len(every)]:
            only = "those of its own row and steps" if names.source == "table" else "its own"
            yield f"A state has only {only}, and so there are fewer in {states_text(fewer)}."
    if plan.sense < 0 and plan.of_q:
        yield "The rewards are costs, so the best value is the least."
    if any(plan.ends.values()):
        yield "Terminal states have the values that the model gives them."
    if method == "batch-td" and plan.step_size is not None:
        yield "The limit is the same for every step size that is small enough."
    if plan.is_mean or method == "counted":
        yield from ["The initial values play no part here."] * any(plan.initial.values())
    elif plan.initial:
        keys = plan.every_key()
        if left_out := [*dict.fromkeys(key[0] for key in keys if entry_at(plan.initial, key) is None)]:
            yield f"Entries that the table leaves out are 0, in {states_text(left_out)}."
        if ignored := [*dict.fromkeys(key[0] for key, x in plan.initial.items() if x and key[0] in plan.ends)]:
            yield f"The table's entries for terminal states are not read: {states_text(ignored)}."
    if plan.of_q and plan.free.shares:
        yield "Symbols for α, γ, λ and ε are taken to lie between 0 and 1."


def run_opening(plan: Plan, level: int = 1) -> Document:
    about = "" if plan.method == "greedy" else log_sentence(plan.log, plan.episodes)
    words = [*_numbers_in_force(plan), " ".join(filter(None, [about, *_notes(plan)]))]
    return [Heading(title(plan), level), *([Paragraph(words)] if any(words) else [])]


def tracks_by_case(run: Learning) -> Iterator[tuple[Document, Track]]:
    """Yield each track with the words that say where it holds. Estimates are continuous, so points need no case."""
    for span, track in run.tracks:
        if span is None or not span.is_point:
            yield [] if span is None else [Paragraph(["Where ", value_math(span), ":"])], track


def numbered(track: Track, states: States = None) -> Sequence[tuple[int, Update]]:
    every = Steps(len(track.updates), lambda k: (k + 1, track.updates[k]))
    return every if states is None else [(k, update) for k, update in every if update.key[0] in states]


def _updates_table(track: Track, states: States) -> Table:
    plan = track.plan
    is_return = plan.method in MONTE_CARLO

    def row(number: int, update: Update) -> dict[str, Inline]:
        step, target = plan.episodes[update.episode][update.target.time], aim(plan, update.target)
        cells: dict[str, Inline] = {
            "update": str(number),
            "episode": str(update.episode + 1),
            "state": label_text(step.state),
        }
        if plan.of_q or (plan.log.actions and not is_return):
            cells["action"] = label_text(step.action)
        if not is_return:
            cells |= {"reward": cell_math(plan.reward(step)), "next": label_text(step.next)}
        if update.target.ratio is not None:
            cells |= {"return": cell_math(update.target.value)} if is_return and not plan.weighted else {}
            cells["ratio"] = cell_math(update.target.ratio)
        cells["target" if "return" in cells or not is_return else "return"] = cell_math(target)
        cells["error"] = "" if update.old is None else cell_math(target - update.old)
        new = track.value(update.key, number)
        cells["new Q" if plan.of_q else "new V"] = "" if new is None else cell_math(new)
        if plan.features:
            cells["weights"] = vector([track.held(k, number) or 0 for k in range(len(plan.weights))])
        elif others := [change for change in update.changes if change.slot != update.key and target != update.old]:
            moved = ((key_name(slot), x) for slot, x, _ in first(others, None, 6) if isinstance(slot, tuple))
            cells["also"] = between(", ", [formula(name, " = ", cell_math(x or 0)) for name, x in moved])
        return cells

    rows = [row(*pair) for pair in first(numbered(track, states), "updates")]
    header = [*dict.fromkeys(column for cells in rows for column in cells)]
    align = "".join("l" if column in ("state", "action", "next", "weights", "also") else "r" for column in header)
    return Table(header, [[cells.get(column, "") for column in header] for cells in rows], align)


def _shown_states(estimates: Estimated, states: States) -> list[Label]:
    names = estimates.run.names
    return list(names.nonterminal) if states is None else [names.states[names.index(state)] for state in states]


def _q_table(estimates: Estimated, states: Sequence[Label]) -> Document:
    q, plan = estimates.q, estimates.run.plan
    pairs = first([(state, action) for state in states if state in q for action in q[state]], "Q-values")
    if not pairs:
        return []
    values = Numbers("Q", lambda pair: q[pair[0]].exact(pair[1]))

    def mark(pair: tuple[Label, Label]) -> Inline:
        if isinstance(best := estimates.greedy_actions[pair[0]], ByCase):
            cases = joined((span, pair[1] in actions) for span, actions in best.cases if isinstance(span, Span))
            spans = [value_math(span) for span, is_greedy in cases if is_greedy]
            if len(cases) == 1:
                return "greedy" * len(spans)
            return ["greedy if ", between(" or ", spans)] if spans else ""
        return "greedy" if pair[1] in best else ""

    chances = [Numbers("ε-greedy", lambda pair: estimates.chance(*pair))] if plan.epsilon is not None else []
    try:
        return [pair_table(pairs, values, *chances, Words("", mark))]
    except UnorderedError:
        return [pair_table(pairs, values), Paragraph("Which actions are greedy depends on the symbols.")]


def estimates_view(estimates: Estimated, q: bool = False, states: States = None) -> Document:
    """List the estimates: Q where that is what was learned, and else V."""
    plan, shown = estimates.run.plan, _shown_states(estimates, states)
    document: Document = []
    if plan.features:
        document.append(Paragraph(["The weights are ", vector(estimates.exact_weights), "."]))
    if not plan.of_q:
        known = [state for state in shown if state in estimates.values]
        document += (
            [table(first(known), Words("state", label_text), Numbers("V", estimates.values.exact))] if known else []
        )
        if absent := [state for state in shown if state not in estimates.values]:
            document.append(Paragraph(f"There is no estimate for {states_text(absent)}."))
    if plan.of_q or q or (plan.method == "counted" and plan.log.actions):
        document += _q_table(estimates, shown) or [Paragraph("There is no estimate of Q.")]
    return document


def learning_view(run: Learning, states: States = None) -> Document:
    document = run_opening(run.plan)
    kept = None if states is None else _shown_states(run.steps[0], states)
    for words, track in tracks_by_case(run):
        document += [*words, _updates_table(track, kept)] if numbered(track, kept) else []
    return [*document, *estimates_view(run.steps[-1], states=states)]


def _greedy_data(estimates: Estimated, states: States) -> Data:
    try:
        data = {"values": values_data(estimates.values, states)}
    except UnorderedError:
        data = {"values": None}
    data["q"] = q_data(estimates.q, True, states).get("q", {})
    try:
        data["greedy_actions"] = values_data(estimates.greedy_actions, states)
        if estimates.run.plan.epsilon is not None or estimates.run.method == "greedy":
            data["policy"] = policy_data(estimates.policy, states)
    except UnorderedError:
        data.setdefault("greedy_actions", None)
    return data


def estimates_data(estimates: Estimated, states: States = None) -> Data:
    data = _greedy_data(estimates, None if states is None else _shown_states(estimates, states))
    return data | ({"weights": [*map(exact_data, estimates.exact_weights)]} if estimates.run.plan.features else {})


def learning_data(run: Learning, states: States = None) -> Data:
    plan, kept = run.plan, None if states is None else _shown_states(run.steps[0], states)
    numbers = {"discount": plan.discount, "step_size": plan.step_size, "lambda": plan.lam, "epsilon": plan.epsilon}
    updates = []
    for number, update in numbered(run.tracks[0][1], kept):
        step = Estimated(run, number)
        figures = {name: exact_data(step.exact(name)) for name in ("target", "error", "ratio", "value")}
        place = dict(zip(("state", "action"), labels_data(update.key), strict=False))
        weights = {"weights": [*map(exact_data, step.exact_weights)]} if plan.features else {}
        updates.append({"update": str(number), "episode": str(step.episode), **place, **figures, **weights})
    return {
        "method": plan.method,
        **{name: exact_data(scalar(number)) for name, number in numbers.items() if number is not None},
        "terminal": labels_data(plan.log.terminal),
        "notes": [*_notes(plan)],
        **estimates_data(run.steps[-1], states),
        "updates": updates,
    }
