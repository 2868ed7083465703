"""The ways to write what is observed. A model file and Python's dicts are read by this one code."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from exactmdp.errors import LabelError, ModelError, quoted
from exactmdp.model.labels import Label, Labels, finds, loose_spelling
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import Part, PythonPart
from exactmdp.model.states import OTHERS

END = "end"
"""What is observed in a terminal state for which nothing else is written."""

P = TypeVar("P", bound=Part)
Share = TypeVar("Share", covariant=True)  # a `Scalar`, or whatever was written for one


class ObservationRow(NamedTuple, Generic[Share]):
    """O(observation | action, state) = probability, where the state is the one that was entered."""

    action: Label
    state: Label
    observation: Label
    probability: Share


class PythonObservations(PythonPart):
    argument = "observations"


def common_actions(mdp: MDP) -> tuple[Label, ...]:
    """Return the actions. An agent that does not know its state must have the same ones in all of them."""
    if not mdp.nonterminal:
        raise ModelError("every state is terminal, so nothing is ever observed.", field="transitions")
    actions = mdp.structure.every_action()
    for state, of_state in zip(mdp.states, mdp.structure.actions, strict=False):
        if len(of_state) < len(actions):
            missing = next(action for action in actions if action not in of_state)
            raise ModelError(
                f"the state {quoted(state)} lacks the action {quoted(missing)}. "
                "Where states are hidden, they must all have the same actions.",
                field="transitions",
            )
    return actions


def _covers(find: Callable[[Label], int], label: Label) -> bool:
    return label == OTHERS or finds(find, label)


def _written(part: P, mdp: MDP, actions: Labels) -> Iterator[tuple[Label, Label, Label, object, P]]:
    """Yield each action, state, observation and probability as it is written, and where."""

    def shares(action: Label, state: Label, entry: P) -> Iterator[tuple[Label, Label, Label, object, P]]:
        if entry.is_single():
            yield action, state, entry.label(), 1, entry
            return
        for observation, share in entry.mapping("observations with their probabilities").items():
            yield action, state, observation, share.text("a number"), entry

    if isinstance(part.value, list):
        for row in part.sequence():
            if len(cells := row.sequence("[action, state, observation, probability]")) != 4:
                raise row.error(f"expected [action, state, observation, probability], but found {len(cells)} entries.")
            yield cells[0].label(), cells[1].label(), cells[2].label(), cells[3].text("a number"), row
        return
    entries = part.mapping("rows, or a mapping from actions or states")
    nested = [
        key
        for key, entry in entries.items()
        if isinstance(entry.value, dict) and any(isinstance(inner.value, dict) for inner in entry.mapping().values())
    ]
    state_first = all(_covers(mdp.index, key) for key in nested) and not all(
        _covers(actions.find, key) for key in nested
    )
    for key, entry in entries.items():
        if key in nested:
            for inner, seen in entry.mapping().items():
                yield from shares(inner, key, seen) if state_first else shares(key, inner, seen)
        elif _covers(actions.find, key) and not _covers(mdp.index, key):
            yield from shares(key, OTHERS, entry)
        else:
            yield from shares(OTHERS, key, entry)


def read_observations(part: P, mdp: MDP) -> tuple[list[ObservationRow[object]], list[P]]:
    """Return rows for every action and state, and where each was written.

    ``*`` stands for the actions or states that are not named. An entry that names the action goes before one that
    names only the state.
    """
    actions = common_actions(mdp)
    known = Labels(actions, "action")
    given: dict[tuple[int | None, int | None], dict[Label, tuple[object, P]]] = {}
    spellings: dict[str, Label] = {}
    for action, state, observation, probability, origin in _written(part, mdp, known):
        try:
            a = None if action == OTHERS and OTHERS not in actions else known.find(action)
            s = None if state == OTHERS and OTHERS not in mdp.states else mdp.index(state)
        except LabelError as error:
            raise origin.error(error.message) from None
        first = spellings.setdefault(loose_spelling(observation), observation)
        if first != observation and len(str(observation)) > 1:
            raise origin.error(
                f"is {quoted(observation)} the observation {quoted(first)}? Spell it alike, or give it another name."
            )
        if observation in given.setdefault((a, s), {}):
            raise origin.error(f"{quoted(observation)} is given twice for {quoted(action)} in {quoted(state)}.")
        given[a, s][observation] = probability, origin
    rows, origins = [], []
    for a, action in enumerate(actions):
        for s, state in enumerate(mdp.states):
            found = next((given[key] for key in ((a, s), (a, None), (None, s), (None, None)) if key in given), None)
            if found is None and s < len(mdp.nonterminal):
                raise part.error(f"nothing says what is observed when {quoted(action)} leads to {quoted(state)}.")
            for observation, (probability, origin) in (found or {END: (1, part)}).items():
                rows.append(ObservationRow(action, state, observation, probability))
                origins.append(origin)
    return rows, origins


def from_function(function: Callable[[Label, Label], object], mdp: MDP) -> dict[Label, dict[Label, object]]:
    """Call ``function(action, state)`` for every pair."""

    def shares(seen: object) -> object:
        return seen if hasattr(seen, "items") else {seen: 1}

    return {action: {state: shares(function(action, state)) for state in mdp.states} for action in common_actions(mdp)}


def observation_names(rows: Sequence[ObservationRow[object]]) -> tuple[Label, ...]:
    return tuple(dict.fromkeys(row.observation for row in rows))
