"""The states, actions and symbols of a run. Without a model, tables of initial values or features add to the log's."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.scalars import NumberLike, Scalar, symbols_of
from exactmdp.errors import LabelError, SolverError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.brackets import split_labels, unwrapped
from exactmdp.model.frozen import by_label, is_list
from exactmdp.model.inputs import ArrayLike, ByLabel, ByPair, ByState, OwnLabel
from exactmdp.model.labels import Label, Labels, loose_spelling, match_action
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.model.policy import is_uniform
from exactmdp.model.states import OTHERS, given_by_state

Key: TypeAlias = tuple[Label, ...]
"""What has an estimate: a state alone, or a state and an action."""

VectorLike: TypeAlias = Iterable[NumberLike] | ArrayLike | NumberLike
"""The features of one state, or the weights. One number is a list of one."""

EstimatesLike: TypeAlias = ByLabel[object] | ByState[NumberLike] | ByPair
"""Numbers by state, or by state and action."""

FeaturesLike: TypeAlias = ByState[VectorLike] | Callable[[OwnLabel, OwnLabel], VectorLike]
"""Features by state, or by state and action."""

_Entry = TypeVar("_Entry")

VISITS = "n"  # in a step size, the number of visits so far
Q_METHODS = ("sarsa", "expected-sarsa", "q-learning")
TABLES = ("initial", "features")
POLICIES = ("policy", "behaviour")
SHARES = ("step_size", "lam", "epsilon")


@dataclass(frozen=True)
class Names:
    """The actions of each state that is not terminal, and where they come from."""

    actions: Mapping[Label, tuple[Label, ...]]
    terminal: tuple[Label, ...]
    source: Literal["model", "table", "log"]

    @cached_property
    def states(self) -> tuple[Label, ...]:
        return (*self.actions, *self.terminal)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.states, "state")

    def state(self, written: Label) -> Label:
        """Return a state under our own label."""
        return self.states[self._labels.find(written)]

    def find(self, written: Label) -> Label:
        """Do the same, but return None for an unknown one."""
        return known_label(self._labels, written)

    def joined(self, other: "Names") -> "Names":
        actions = dict(self.actions)
        for state, more in other.actions.items():
            actions[state] = tuple(dict.fromkeys((*actions.get(state, ()), *more)))
        return Names(actions, self.terminal, self.source)


def known_label(labels: Labels, written: Label) -> Label:
    """Return the label that something is a spelling of, or None. Unlike `find`, this looks for no near miss."""
    if written in labels.positions:
        return written
    matches = labels.spellings.get(loose_spelling(written), [])
    if len(matches) > 1:
        return [*labels.positions][labels.find(written)]
    return matches[0] if matches else None


class Symbols(NamedTuple):
    """Names of symbols. The `shares` among them, such as α, λ and ε, are taken to lie between 0 and 1."""

    every: frozenset[str] = frozenset()
    shares: frozenset[str] = frozenset()

    def joined(self, other: "Symbols") -> "Symbols":
        return Symbols(self.every | other.every, self.shares | other.shares)


def method_word(method: object) -> str:
    """Return one spelling for ``Q-learning``, ``q_learning`` and ``Q learning``."""
    return "-".join(str(method).lower().replace("_", " ").replace("-", " ").split())


def _as_pair(key: Label, names: Names, by_action: bool) -> Key | None:
    """Return the state and the action in a key such as ``("A", "left")`` or ``"A, left"``, unless it is a state."""
    if names.find(key) is not None:
        return None
    parts = split_labels(unwrapped(key)) if isinstance(key, str) else key
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        return None
    return tuple(parts) if by_action or names.find(parts[0]) is not None else None


def _written_entries(table: Mapping[Label, object], names: Names, by_action: bool) -> Iterator[tuple[Key, object]]:
    """Yield the entries of a table under their keys as written. One with a row for each action is turned round."""
    rows = {key: by_label(row) for key, row in table.items()}
    inner = {key for row in rows.values() if isinstance(row, Mapping) for key in row}
    is_turned = all(names.find(key) is None for key in rows) and any(names.find(key) is not None for key in inner)
    for key, row in rows.items():
        if isinstance(row, Mapping):
            yield from (((other, key) if is_turned else (key, other), entry) for other, entry in row.items())
        else:
            yield _as_pair(key, names, by_action) or (key,), row


def _is_by_action(settings: Mapping[str, object]) -> bool:
    return method_word(settings.get("method")) in (*Q_METHODS, "greedy")


def _policy_actions(policy: object) -> Iterator[Label]:
    """Yield the actions that a policy's table names."""
    for rule in policy.values() if isinstance(policy := by_label(policy), Mapping) else ():
        if isinstance(rule, Mapping):
            yield from rule
        elif rule is not None and not is_uniform(rule) and "-greedy" not in str(rule):
            yield rule


def _merged(actions: Iterable[Label], known: Iterable[Label]) -> tuple[Label, ...]:
    """Return some actions, each once, under the labels that are `known` for them already."""
    labels = Labels(known, "action")
    found = ((action, known_label(labels, action)) for action in actions)
    return tuple(dict.fromkeys(action if label is None else label for action, label in found))


def with_names_in(settings: Mapping[str, object], names: Names, taken: Mapping[Label, Iterable[Label]]) -> Names:
    """Add what the settings name. A state with a row in a table has that row's actions, and those `taken` in it.

    An entry for ``*`` says that a row, or the whole table, is not written out. Its states have all the actions.
    """
    logged = next(iter(names.actions.values()), ())
    rows: dict[Label, list[Label]] = {state: [] for state in names.actions}
    columns: list[Label] = []
    partial: set[Label] = set()
    for table in (by_label(settings.get(setting)) for setting in TABLES):
        entries = _written_entries(table, names, _is_by_action(settings)) if isinstance(table, Mapping) else ()
        for (written, *action), _ in entries:
            state = written if (known := names.find(written)) is None else known
            if state == OTHERS or action in ([], [OTHERS]):
                partial.add(state)
            action = [each for each in action if each != OTHERS]
            columns += action
            if state not in names.terminal and state != OTHERS:
                rows.setdefault(state, []).extend(action)
    in_policies = [action for setting in POLICIES for action in _policy_actions(settings.get(setting))]
    every = _merged([*columns, *(logged if logged != (CHAIN_ACTION,) or not columns else ()), *in_policies], logged)
    whole = {} if OTHERS in partial else {s: row for s, row in rows.items() if row and s not in partial}
    actions = {
        s: _merged([*whole[s], *taken.get(s, ())], every) if s in whole else every or (CHAIN_ACTION,) for s in rows
    }
    return Names(actions, names.terminal, "table" if columns else "log")


def table_of(settings: Mapping[str, object], setting: str, names: Names, model: MDP | None) -> dict[Key, object]:
    """Return the entries of a table under our own labels. What is given for every state has the key ``("*",)``."""
    given = by_label(settings.get(setting))
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        if callable(given) and not hasattr(given, "free_symbols"):
            if _is_by_action(settings):
                return {(s, a): given(s, a) for s, actions in names.actions.items() for a in actions}
            return {(state,): given(state) for state in names.actions}
        if not is_list(given):
            return {(OTHERS,): given}
        if model is None:
            raise SolverError(f"without a model, a list gives no order of the states. Give the {setting} by state.")
        return {
            (model.states[k],): entry for k, entry in (given_by_state(model, given, model.nonterminal) or {}).items()
        }
    entries: dict[Key, object] = {}
    for (written, *action), entry in _written_entries(given, names, _is_by_action(settings)):
        state = written if written == OTHERS else names.state(written)
        key: Key = (state,)
        if action and action != [OTHERS]:
            if state in names.actions:
                try:
                    action = [names.actions[state][match_action(names.actions[state], action[0])]]
                except LabelError as error:
                    raise LabelError(f"in {quoted(state)}, {error.message}") from None
            key = (state, *action)
        if key in entries:
            raise SolverError(f"the {setting} table has {quoted(key if key[1:] else state)} twice.")
        entries[key] = entry
    return entries


def entry_at(table: Mapping[Key, _Entry], key: Key) -> _Entry | None:
    """Return a table's entry for a key; or else that of its state, or of all states; or else None."""
    return next((table[k] for k in (key, key[:1], (OTHERS, *key[1:]), (OTHERS,)) if k in table), None)


def _numbers_in(given: object) -> Iterator[Scalar]:
    """Yield the numbers in a setting, however it is nested."""
    given = by_label(given)
    if isinstance(given, Mapping):
        given = list(given.values())
    if is_list(given):
        for part in given:
            yield from _numbers_in(part)
    elif given is not None and (not callable(given) or hasattr(given, "free_symbols")):
        yield read_number(given)


def numbers_in_settings(settings: Mapping[str, object]) -> list[Scalar]:
    """Return every number in some settings."""
    tables = (by_label(settings.get(setting)) for setting in POLICIES)
    mixed = [
        rule for table in tables if isinstance(table, Mapping) for rule in table.values() if isinstance(rule, Mapping)
    ]
    return list(_numbers_in([*mixed, *(settings.get(setting) for setting in (*TABLES, "weights", *SHARES))]))


def symbols_in(settings: Mapping[str, object]) -> Symbols:
    """Return the symbols in some settings. A step size, λ, ε or a probability that is one symbol makes it a share."""
    bounded = numbers_in_settings({name: value for name, value in settings.items() if name in (*SHARES, *POLICIES)})
    others = numbers_in_settings({name: value for name, value in settings.items() if name not in (*SHARES, *POLICIES)})
    every = {name for number in bounded for name in symbols_of(number)} - {VISITS}
    shares = {name for name in every if RationalFunction.symbol(name) in bounded}
    return Symbols(frozenset(every.union(*map(symbols_of, others))), frozenset(shares))


def model_of(names: Names, symbols: Symbols = Symbols(), discount: Scalar = GAMMA, like: MDP | None = None) -> MDP:  # noqa: B008
    """Return a model that has these names and symbols, and no other meaning: every action stays where it is.

    The symbols stand in the rewards of its first action. Each share also stands in a probability there, so that the
    model is valid just where the shares lie between 0 and 1. It has the objective and the grid of the model `like`.
    """
    rows: list[tuple[Label, Label, Label, NumberLike, NumberLike]]
    rows = [(state, action, state, 1, 0) for state, actions in names.actions.items() for action in actions]
    shares = [RationalFunction.symbol(name) for name in sorted(symbols.shares)]
    chances = [part / (2 * len(shares)) for share in shares for part in (share, 1 - share)]
    rewards = [RationalFunction.symbol(name) for name in sorted(symbols.every)]
    if rewards:
        rest = Fraction(1, len(rewards) * (2 if shares else 1))
        outcomes: list[tuple[NumberLike, NumberLike]]
        outcomes = [*((chance, k) for k, chance in enumerate(chances)), *((rest, reward) for reward in rewards)]
        rows[:1] = [(*rows[0][:3], *outcome) for outcome in outcomes]
    return MDP(rows, names.terminal, like.objective if like else "max", discount, grid=like.grid if like else None)


def names_in_model(mdp: MDP) -> tuple[Names, Symbols]:
    """Undo `model_of`."""
    written, _ = mdp.as_written()
    shares = frozenset().union(*map(symbols_of, written.symbolic_probabilities()))
    names = Names(dict(zip(mdp.nonterminal, mdp.structure.actions, strict=True)), tuple(mdp.exact_terminal), "log")
    return names, Symbols(frozenset(written.structure.symbols), shares)
