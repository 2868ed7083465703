"""From rows in a known layout to a log: the steps, where each episode ends, and whether a model allows them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.english import listing
from exactmdp.errors import ExactMDPError, FormatError, quoted, suggestion
from exactmdp.formats.episodes.layouts import END_WORDS, Layout
from exactmdp.formats.episodes.rows import Break, LogRows, StepCells, is_true
from exactmdp.formats.files.prose import typed_number
from exactmdp.model.labels import Label, Labels, label_text, loose_spelling
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.solvers.learning.log import Episodes, EpisodeStep
from exactmdp.solvers.learning.names import known_label

_NOTHING = ("", "-", "—", "–")

# What would pass for a label or a formula, though something else is more likely meant
_NOT_LABELS = {
    r"(?i)[\s(](?:r|reward)\s*[=:]": "seems to hold a reward. Write steps as in 'A, up, 5, B'",
    r"^(?:\.\.+|…)$": "leaves steps out. Write them all",
    r"(?i)^(?:totals?|sum):?$": "seems to head a sum, and no step. Delete the row",
    r"^[0-9]+ ?[x×*] ": "seems to count episodes. Write each one out",
    r"\): ": "seems to hold a remark. Put that after a #",
}
_COUNTED = re.compile(r"[-+−]?[0-9./]+(?: ?× ?| \*)[0-9]+")  # as in "B, 1 ×6"


class Declared(NamedTuple):
    """What the user said beside the steps. `terminal` is None if that was not said."""

    terminal: Sequence[Label] | None
    states: Sequence[Label]
    actions: Sequence[Label]
    model: MDP | None


def _likeness(label: Label) -> str:
    """Return what ``left``, ``Left`` and ``left.`` have in common, or ``2`` and ``2.0``."""
    text = loose_spelling(label)
    return re.sub(r"^([0-9]+)\.0+$", r"\1", text.rstrip(".,;:") or text)


class _Spellings:
    """The labels met so far. Two that may be slips for each other are refused, unless both were declared."""

    def __init__(self, declared: Sequence[Label], kind: str) -> None:
        self._declared, self._kind = Labels(declared, kind), kind
        self.labels: dict[Label, Label] = {}
        self._by_spelling = {_likeness(label): label for label in declared}

    def label(self, written: Label) -> Label:
        if written not in self.labels:
            if (label := known_label(self._declared, written)) is None:
                for pattern, doubt in _NOT_LABELS.items():
                    if isinstance(written, str) and re.search(pattern, written):
                        raise FormatError(f"{quoted(written)} {doubt}, or list it among the {self._kind}s.")
                label = unicodedata.normalize("NFC", written) if isinstance(written, str) else written
                if (other := self._by_spelling.setdefault(_likeness(label), label)) != label:
                    raise FormatError(
                        f"{quoted(written)} and {quoted(other)} may be one {self._kind} or two. Spell them alike, "
                        f"or list both among the {self._kind}s."
                    )
            self.labels[written] = label
        return self.labels[written]


class _StepReader:
    """Makes steps of cells. Equal cells give the same object."""

    def __init__(self, rows: LogRows, layout: Layout, declared: Declared) -> None:
        self._rows, self._layout, self._model = rows, layout, declared.model
        self.states = _Spellings([*declared.states, *(declared.terminal or ())], "state")
        self.actions = _Spellings(declared.actions, "action")
        self._declared = declared.terminal or ()
        self.ended: dict[Label, int] = {}  # the states that a row says are terminal, with that row
        self.continued: dict[Label, int] = {}  # those that a row says are not
        self._made: dict[StepCells, EpisodeStep] = {}
        self._rewards: dict[object, Scalar] = {}

    def step(self, cells: StepCells, row: int, reward_column: int) -> EpisodeStep:
        """Read the state, action, next state, reward, next action and done flag. None stands for a missing field."""
        if (step := self._made.get(cells)) is None:
            try:
                step = self._made[cells] = self._read(cells, row, reward_column)
            except ExactMDPError as error:
                raise FormatError(error.message, error.place or self._rows.place(row)) from None
        return step

    def _reward(self, cell: Label, row: int, column: int) -> Scalar:
        if cell == "":
            raise FormatError("this step has no reward. Write 0 if that is meant.")
        if cell not in self._rewards:
            if isinstance(cell, str) and _COUNTED.fullmatch(cell):
                mend = "Write one number, and each episode out."
                raise FormatError(f"the reward {quoted(cell)} may be a product, or count episodes. {mend}")
            written = self._rows.number(row, column) if self._rows.number else cell
            symbols = (*self._model.symbols, *self._model.given) if self._model else ()
            self._rewards[cell] = typed_number(written, symbols)
        return self._rewards[cell]

    def _read(self, cells: StepCells, row: int, reward_column: int) -> EpisodeStep:
        state, action, following, paid, next_action, done = cells
        if state == "" or action == "":
            raise FormatError(f"this step has no {'state' if state == '' else 'action'}.")
        reward = None if paid is None else self._reward(paid, row, reward_column)
        stops = following is None or following in _NOTHING
        next_action = None if next_action in _NOTHING else next_action
        if self._model:
            step = _allowed(self._model, state, action, None if stops else following, reward, next_action)
        else:
            if stops:
                following = self._declared[0] if len(self._declared) == 1 else END_WORDS[0]
            action, next_action = (a if a is None else self.actions.label(a) for a in (action, next_action))
            state, following = self.states.label(state), self.states.label(following)
            action = CHAIN_ACTION if action is None else action
            step = EpisodeStep(state, action, following, reward or Fraction(), next_action)
        if done is not None and is_true(done) is None:
            raise FormatError(f"done is true or false, not {quoted(done)}.")
        if stops or done is not None:
            (self.ended if stops or is_true(done) else self.continued).setdefault(step.next, row)
        return step

    def _of_fields(self, cells: StepCells, following: Label = None, next_action: Label = None) -> StepCells:
        named = self._layout.named(cells)
        middle = named.get("next", following), named.get("reward"), named.get("next_action", next_action)
        return named["state"], named.get("action"), *middle, named.get("done")

    def steps(self) -> Iterator[tuple[EpisodeStep, int, int]]:
        """Yield each step with its row, and the break before it."""
        rows, fields = self._rows, self._layout.fields
        reward = fields.index("reward") if "reward" in fields else 0
        if self._layout.repeats:
            for parts in self._paths():
                yield from self._along(parts, reward)
            return
        made: dict[StepCells, EpisodeStep] = {}
        for row, cells in enumerate(rows.cells):
            if (step := made.get(cells)) is None:
                if len(cells) != len(fields) - (fields[-1] == "next_action" and len(cells) < len(fields)):
                    raise rows.error(row, f"there are {len(cells)} cells for the fields {self._layout}.")
                step = made[cells] = self.step(self._of_fields(cells), row, reward)
            yield step, row, rows.breaks[row]

    def _paths(self) -> Iterator[list[tuple[StepCells, int, int]]]:
        """Yield each episode as parts that begin with a state, each with its row and its first column."""
        rows, fields = self._rows, self._layout.fields
        width = len(fields)
        are_short = all(len(cells) <= width for cells in rows.cells)
        are_parts = are_short and (rows.are_steps or (not rows.is_list and Break.EPISODE in rows.breaks))
        if are_short and not (are_parts or rows.is_list) and len({cells[0] for cells in rows.cells}) > 1:
            raise rows.error(1, "is this the next step, or a new episode? Put a line such as 'Episode 1' before each.")
        path: list[tuple[StepCells, int, int]] = []
        for row, cells in enumerate(rows.cells):
            if not are_parts:
                yield [(cells[k : k + width], row, k) for k in range(0, len(cells), width)]
                continue
            if path and rows.breaks[row]:
                yield path
                path = []
            path.append((cells, row, 0))
            named = self._layout.named(cells)
            if is_true(named.get("done")) or ("reward" in fields and named.get("reward", "") in _NOTHING):
                yield path
                path = []
        if path:
            yield path

    def _along(self, parts: list[tuple[StepCells, int, int]], reward: int) -> Iterator[tuple[EpisodeStep, int, int]]:
        last = self._layout.named(parts[-1][0])
        is_whole = last.get("reward", "") not in _NOTHING  # an episode that ends in a reward is over
        if len(parts) == 1 and not is_whole:
            raise self._rows.error(parts[0][1], "this episode has no step. A reward belongs to the state that is left.")
        for k, (cells, row, column) in enumerate(parts if is_whole else parts[:-1]):
            after = self._layout.named(parts[k + 1][0]) if k + 1 < len(parts) else {}
            next_action = after.get("action") if k + 2 == len(parts) and not is_whole else None
            *named, _ = self._of_fields(cells, after.get("state"), next_action)
            yield self.step((*named, None), row, column + reward), row, Break.NONE if k else Break.EPISODE


def _allowed(
    mdp: MDP, state: Label, action: Label, following: Label, reward: Scalar | None, then: Label
) -> EpisodeStep:
    """Return a step under the model's labels, if it can happen. The model supplies a missing reward or last state."""
    position = mdp.index(state)
    state = mdp.states[position]
    if not (actions := mdp.actions(state)):
        raise FormatError(f"{quoted(state)} is terminal in the model, so no step leaves it.")
    chosen = range(len(actions)) if action is None else [mdp.action_index(position, action)]
    how = quoted(state) if action is None else f"{quoted(actions[chosen[0]])} in {quoted(state)}"
    outcomes = [(t, r) for a in chosen for t, p, r in mdp.structure.rows[position][a] if p]
    if following is None:
        outcomes, where = [(t, r) for t, r in outcomes if t >= len(mdp.nonterminal)], "a terminal state"
    else:
        outcomes, where = [(t, r) for t, r in outcomes if t == mdp.index(following)], quoted(following)
    if not outcomes:
        raise FormatError(f"in the model, {how} never leads to {where}.")
    paying = {(t, r if reward is None else reward) for t, r in outcomes if reward in (None, r) or symbols_of(r)}
    if not paying:
        paid = listing([*dict.fromkeys(number_text(r) for _, r in outcomes)])
        raise FormatError(f"in the model, {how} pays {paid} on the way to {where}, not {number_text(reward or 0)}.")
    if len(paying) > 1:
        raise FormatError(f"the model has several outcomes of {how} that fit. Write the reward and the next state.")
    ((target, reward),) = paying
    if then is not None:
        is_over = target >= len(mdp.nonterminal)
        then = None if is_over else mdp.structure.actions[target][mdp.action_index(target, then)]
    return EpisodeStep(state, CHAIN_ACTION if action is None else actions[chosen[0]], mdp.states[target], reward, then)


def _terminal_states(
    rows: LogRows, reader: _StepReader, declared: Declared, steps: Iterable[EpisodeStep]
) -> tuple[list[Label], list[Label]]:
    """Return the terminal states, and those among them that are a guess."""
    left, entered = {step.state for step in steps}, dict.fromkeys(step.next for step in steps)
    never_left = [state for state in entered if state not in left]
    if declared.model:
        terminal = list(declared.model.exact_terminal)
        for state in declared.terminal or ():
            if declared.model.actions(state):
                raise FormatError(f"{quoted(state)} is declared terminal, but has actions in the model.")
        for state in (state for state in reader.ended if state not in terminal):
            raise rows.error(reader.ended[state], f"this step is marked done, but {quoted(state)} is not terminal.")
        return terminal, []
    for state in (state for state in reader.ended if state in reader.continued):
        raise rows.error(
            reader.continued[state], f"{quoted(state)} ends an episode in another row, but not in this one."
        )
    if declared.terminal is not None or reader.continued:
        is_unreached = entered.keys().isdisjoint(declared.terminal or ())
        for state in declared.terminal or ():
            if is_unreached and (hint := suggestion(state, never_left)):
                raise FormatError(f"no step enters the terminal state {quoted(state)}.{hint}")
        return list(dict.fromkeys([*(declared.terminal or ()), *reader.ended])), []
    guessed = [state for state in never_left if state not in reader.ended and loose_spelling(state) not in END_WORDS]
    return list(dict.fromkeys([*never_left, *reader.ended])), guessed


def build_log(rows: LogRows, layout: Layout, declared: Declared) -> Episodes:
    """Read the steps, and split them into episodes."""
    reader = _StepReader(rows, layout, declared)
    distinct = list({id(step): step for step, _, _ in reader.steps()}.values())
    terminal, guessed = _terminal_states(rows, reader, declared, distinct)
    ends, is_marked = set(terminal), layout.repeats or Break.EPISODE in rows.breaks
    episodes: list[list[EpisodeStep]] = []
    last, unclear = None, None
    for step, row, before in reader.steps():
        if step.state in ends:
            raise rows.error(row, f"{quoted(step.state)} is terminal, so no step leaves it.")
        goes_on = last is not None and before != Break.EPISODE and last.next == step.state
        if last is not None and before != Break.EPISODE:
            if is_marked and not goes_on:
                raise rows.error(
                    row,
                    f"this step starts in {quoted(step.state)}, but the one before it ended in {quoted(last.next)}.",
                )
            if goes_on and last.next_action not in (None, step.action):
                raise rows.error(row, f"the step before this one says that {quoted(last.next_action)} comes next.")
            # An empty line amid steps that go on, or a jump with nothing to mark it, could be read either way.
            if not is_marked and last.next not in ends and goes_on == (before == Break.BLANK):
                unclear = unclear or rows.place(row)
        if goes_on:
            episodes[-1].append(step)
        else:
            episodes.append([step])
        last = step
    seen = dict.fromkeys([*declared.states, *(state for step in distinct for state in (step.state, step.next))])
    named = [action for step in distinct for action in (step.action, step.next_action) if action is not None]
    actions = dict.fromkeys([*declared.actions, *named]) if "action" in layout.fields else {}
    if declared.actions and not actions:
        raise FormatError(
            f"actions are declared, such as {quoted(label_text(declared.actions[0]))}, but the steps name none."
        )
    return Episodes(
        tuple(map(tuple, episodes)),
        tuple(terminal),
        tuple(state for state in seen if state not in ends),
        tuple(actions),
        declared.model,
        guessed=frozenset(guessed),
        unclear_end=unclear,
        read_as=str(layout),
    )
