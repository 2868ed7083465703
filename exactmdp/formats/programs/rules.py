"""The ``rules`` of a model file: variables with ranges, random draws, and formulas for the next state and the reward.

Variables that share no draw are independent. Each group of them is worked out by itself, once for each input that it
has, and the groups are then multiplied. That is what makes two car parks with four draws quick.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from graphlib import CycleError, TopologicalSorter
from itertools import filterfalse, product
from keyword import iskeyword
from math import lcm, prod

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.rational import fraction_text
from exactmdp.arithmetic.reading.bounded import LONG
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import ExactMDPError, FormatError, LimitError, quoted, suggestion
from exactmdp.formats.files.text import placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.formats.programs.draws import POISSON_PLACES, read_draw, read_values
from exactmdp.formats.programs.formulas import (
    PRIME,
    Amount,
    RuleFormula,
    add,
    as_amount,
    checked_number,
    checked_rational,
    multiply,
    read_formula,
)
from exactmdp.model.builders import MAX_DISCOVERED
from exactmdp.model.conventions import CONVENTIONS, ROW_CONVENTION, Convention
from exactmdp.model.graph import reachable
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.labels import Labels
from exactmdp.model.nested import CHAIN_ACTION
from exactmdp.model.rows import MAX_TRANSITIONS, check_size
from exactmdp.model.table import SharedMove

MAX_DEFINITIONS = 100

_KEYS = ("state", "until", "action", "allowed", "let", "draw", "next", "reward")
_SYNONYMS = {"states": "state", "actions": "action", "draws": "draw", "terminal": "until"}
_REWARD = "the reward"  # no variable can have this name

_Row = tuple[str, str, str | SharedMove, Amount, Amount]
_Outcomes = list[tuple[str | SharedMove, Amount, Amount]]  # next states, with their probabilities and rewards
_Ranges = dict[str, RuleFormula[Sequence[Amount]]]
_States = dict[str, tuple[dict[str, Amount], bool]]
_Joint = list[tuple[tuple[Amount, ...], Amount]]  # values of several names, with their probabilities


class _Values(dict[str, Amount]):
    """The values of some names. That of a definition is computed when it is first asked for."""

    def __init__(self, rules: "Rules", given: Mapping[str, Amount]) -> None:
        super().__init__(given)
        self.rules = rules

    def __missing__(self, name: str) -> Amount:
        return self.setdefault(name, self.rules.value_of(name, self))


def _label(values: Sequence[Amount]) -> str:
    texts = [x if isinstance(x, str) else fraction_text(checked_rational(x)) for x in values]
    return texts[0] if len(texts) == 1 else f"({','.join(texts)})"


def _whole_weights(probabilities: Sequence[Amount]) -> list[int]:
    """Return the least whole numbers in proportion to probabilities; none if those have symbols or are very long."""
    shares = [p for p in probabilities if isinstance(p, int | Fraction) and p > 0]
    common = lcm(*(p.denominator for p in shares))
    is_plain = len(shares) == len(probabilities) and common.bit_length() <= LONG
    return [p.numerator * (common // p.denominator) for p in shares] if is_plain else []


class Rules:
    """Reads the rules, and makes their rows. `symbols` are names that are known to be free."""

    def __init__(self, node: Node, constants: Mapping[str, Amount], symbols: Sequence[str]) -> None:
        self._fields = fields = node.fields(_KEYS, ("state", "next"), _SYNONYMS)
        self._fixed: dict[str, Amount] = dict(constants)
        self._means: dict[str, RuleFormula[Amount]] = {}
        self._used: dict[str, str] = {}  # the place where each name is first used
        self._work = 0
        parts = {
            key: fields[key].mapping() if key in fields else {} for key in ("state", "action", "let", "draw", "next")
        }
        self._declare(parts)
        self._states = {name: read_values(part, self._read) for name, part in parts["state"].items()}
        self._actions = {name: read_values(part, self._read) for name, part in parts["action"].items()}
        self._draws = {name: read_draw(part, self._read) for name, part in parts["draw"].items()}
        self._defined = {name: self._read(part.text(), part) for name, part in parts["let"].items()}
        self._next_nodes = {name.rstrip("'′"): part for name, part in parts["next"].items()}
        for name, part in self._next_nodes.items():
            if name not in self._states:
                raise part.error(f"{quoted(name)} is not part of the state.{suggestion(name, self._states)}")
        for name in self._states:  # a part of the state that has no formula stays as it is
            given = self._next_nodes.get(name)
            self._defined[name + PRIME] = self._read(given.text() if given else name, given or node)
        self._defined[_REWARD], self._until, self._allowed = (
            self._read(fields[key].text() if key in fields else default, fields.get(key, node))
            for key, default in (("reward", "0"), ("until", "0"), ("allowed", "1"))
        )
        self._find_symbols(symbols)
        self._find_draws(node)
        self._joint, self._mean = cache(self._new_joint), cache(self._new_mean)
        self._shares = cache(lambda name, given: self._draws[name].compute(dict(given)))
        self._inputs = cache(self._new_inputs)

    # Reading

    def _read(self, text: str, node: Node) -> RuleFormula[Amount]:
        def mean(inner: RuleFormula[Amount]) -> str:
            self._means[name := f"mean {len(self._means)}"] = inner
            self._used.update((used, node.place) for used in inner.names if used not in self._used)
            return name

        formula = read_formula(text, node.place, mean)
        self._used.update((used, node.place) for used in formula.names if used not in self._used)
        return formula

    def _declare(self, parts: dict[str, dict[str, Node]]) -> None:
        """Check the names of the variables, and take the words in their lists as values."""
        names = set(self._fixed)
        variables = [entry for key in ("state", "action", "let", "draw") for entry in parts[key].items()]
        for name, part in variables:
            if not name.isidentifier() or iskeyword(name) or name in names:
                raise part.error(f"{quoted(name)} is taken, or cannot be a name. Use letters, digits and _.")
            names.add(name)
        if not parts["state"]:
            raise self._fields["state"].expected("at least one variable")
        for _, part in variables:
            entries = part.value if isinstance(part.value, list | dict) else ()
            self._fixed.update((x, x) for x in entries if isinstance(x, str) and x.isidentifier() and x not in names)

    def _find_symbols(self, symbols: Sequence[str]) -> None:
        """Take each name that is not defined for a symbol, unless it looks like a misspelling."""
        known = {*self._fixed, *self._states, *self._actions, *self._draws, *self._defined, *self._means}
        for name in (name for name in self._used if name not in known):
            hint = suggestion(name, known - self._means.keys()) if len(name) > 3 and name not in symbols else ""
            if hint or PRIME in name:
                mend = " If it is a symbol, give it a value under 'parameters'." if PRIME not in name else ""
                raise FormatError(f"{quoted(name)} is not defined.{hint}{mend}", self._used[name])
            with placed(self._used[name]):
                self._fixed[name] = scalar(name)

    def _find_draws(self, node: Node) -> None:
        """Find the draws on which each definition depends, in an order in which they can be made."""
        formulas = self._defined | self._draws | self._means
        self._needs = needs = {name: formula.names for name, formula in formulas.items()}
        if len(needs) + len(self._actions) > MAX_DEFINITIONS:
            raise LimitError(f"the rules define more than {MAX_DEFINITIONS} names, which is the limit.", node.place)
        try:  # sorted, since the order of the rows follows from this one, and a set's differs from run to run
            self._order = list(TopologicalSorter({name: sorted(used) for name, used in needs.items()}).static_order())
        except CycleError as error:
            raise node.error(f"{quoted(error.args[1][0])} is defined in terms of itself.") from None
        self._random: dict[str, frozenset[str]] = {}
        for name in self._order:
            found = [self._random[other] for other in needs.get(name, ()) if name not in self._means]
            self._random[name] = frozenset({name} & self._draws.keys()).union(*found)

    @property
    def note(self) -> str | None:
        """What a reader of the results must know about the rules."""
        draws = self._fields["draw"].mapping().values() if "draw" in self._fields else ()
        if any(isinstance(draw.value, str) and re.match(r"(?i)\s*poisson", draw.value) for draw in draws):
            return f"Poisson probabilities are rounded to {POISSON_PLACES} places"
        return None

    @property
    def pays_by_outcome(self) -> bool:
        """Whether the reward is written in terms of the next state or of a draw."""
        return bool(self._random[_REWARD]) or any(PRIME in name for name in self._defined[_REWARD].names)

    # Computing

    def value_of(self, name: str, values: _Values) -> Amount:
        if name in self._fixed:
            return self._fixed[name]
        if name in self._means:
            return self._mean(name, self._sure_values((name,), values))
        if name not in self._defined:
            raise FormatError(
                f"{quoted(name)} is not known yet: first comes the state, then the action, then the draws."
            )
        return self._defined[name].compute(values)

    def _formulas(self, names: tuple[str, ...]) -> list[RuleFormula[Amount]]:
        return [self._means.get(name) or self._defined[name] for name in names]

    def _new_inputs(self, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """Return the draws that some definitions depend on, and the names that are sure and that they read."""
        first = (used for formula in self._formulas(names) for used in formula.names)
        seen = set(reachable(first, lambda name: self._needs[name] if self._random[name] else ()))
        order = [name for name in self._order if name in seen]
        return [name for name in order if name in self._draws], [name for name in order if not self._random[name]]

    def _sure_values(self, names: tuple[str, ...], values: _Values) -> tuple[Amount, ...]:
        return tuple([values[name] for name in self._inputs(names)[1]])

    def _new_mean(self, name: str, inputs: tuple[Amount, ...]) -> Amount:
        return reduce(add, (multiply(value, p) for (value,), p in self._joint((name,), inputs)))

    def _new_joint(self, names: tuple[str, ...], inputs: tuple[Amount, ...]) -> _Joint:
        draws, sure = self._inputs(names)
        ways: list[tuple[dict[str, Amount], Amount]] = [(dict(zip(sure, inputs, strict=True)), 1)]
        for name in draws:
            before, ways = ways, []
            for given, p in before:
                values = _Values(self, given)
                shares = self._shares(name, tuple((used, values[used]) for used in sorted(self._draws[name].names)))
                self._count(len(shares))
                ways += [(given | {name: value}, multiply(p, q)) for value, q in shares]
        totals: dict[tuple[Amount, ...], Amount] = {}
        formulas = self._formulas(names)
        for given, p in ways:
            values = _Values(self, given)
            outcome = tuple([formula.compute(values) for formula in formulas])
            totals[outcome] = add(totals[outcome], p) if outcome in totals else p
        return list(totals.items())

    def _count(self, cases: int) -> None:
        self._work += cases
        if self._work > MAX_TRANSITIONS:
            raise LimitError(f"the rules have more than {MAX_TRANSITIONS:,} cases, which is the limit.")

    def _groups(self) -> list[tuple[str, ...]]:
        """Split the next state and the reward into groups that share no draw. The reward's group is last."""
        groups: list[tuple[list[str], frozenset[str]]] = []
        for name in [*(name + PRIME for name in self._states), _REWARD]:
            joined = [group for group in groups if group[1] & self._random[name]]
            groups = [group for group in groups if group not in joined]
            members = [*(other for others, _ in joined for other in others), name]
            groups.append((members, self._random[name].union(*(draws for _, draws in joined))))
        return [tuple(members) for members, _ in groups]

    def _settings(self, variables: _Ranges, given: dict[str, Amount], limit: int) -> list[dict[str, Amount]]:
        """Return each way to give the variables values. A range may depend on the variables before it."""
        ways = [given]
        for name, formula in variables.items():
            choices = [formula.compute(_Values(self, way)) for way in ways]
            if (count := sum(map(len, choices))) > limit:
                raise LimitError(f"with {quoted(name)} there are more than {limit:,} cases, which is the limit.")
            self._count(count)
            ways = [way | {name: value} for way, values in zip(ways, choices, strict=True) for value in values]
        return ways

    def _outcomes(self, labels: dict[tuple[Amount, ...], str], share: bool) -> Callable[[_Values], _Outcomes]:
        """Return the function from a state and an action to their outcomes. With `share`, one may be a `SharedMove`."""
        groups = self._groups()
        paid_apart = groups[-1] == (_REWARD,)
        moving = groups[:-1] if paid_apart else groups
        names = [name for group in moving for name in group]
        places = [names.index(name + PRIME) for name in self._states]

        @cache
        def targets(supports: tuple[tuple[tuple[Amount, ...], ...], ...]) -> tuple[str, ...]:
            """Name the next state for each way to combine the values of the groups."""
            check_size(prod(map(len, supports)))
            states = [tuple(map(sum(parts, ()).__getitem__, places)) for parts in product(*supports)]
            for state in filterfalse(labels.__contains__, states):
                message = f"the next state may be {_label(state)}, which is out of range. Bound it with min or max."
                raise self._fields["next"].error(message)
            return tuple(map(labels.__getitem__, states))

        def reached(joints: list[_Joint]) -> tuple[str, ...]:
            return targets(tuple([tuple([values for values, _ in joint]) for joint in joints]))

        @cache
        def moves(inputs: tuple[tuple[Amount, ...], ...]) -> _Outcomes:
            joints = list(map(self._joint, moving, inputs))
            return [
                (t, reduce(multiply, [p for _, p in parts]), 0 if paid_apart else checked_number(parts[-1][0][-1]))
                for t, parts in zip(reached(joints), product(*joints), strict=True)
            ]

        @cache
        def shared(inputs: tuple[tuple[Amount, ...], ...]) -> SharedMove | None:
            joints = list(map(self._joint, moving, inputs))
            weights = [_whole_weights([p for _, p in joint]) for joint in joints]
            return SharedMove(reached(joints), tuple(map(prod, product(*weights)))) if all(weights) else None

        def outcomes(values: _Values) -> _Outcomes:
            inputs = tuple([self._sure_values(group, values) for group in moving])
            if not paid_apart:
                return moves(inputs)
            paid = self._joint((_REWARD,), self._sure_values((_REWARD,), values))
            rewards = [(checked_number(r), q) for (r,), q in paid]
            if share and len(rewards) == 1 and isinstance(rewards[0][0], int | Fraction) and (move := shared(inputs)):
                return [(move, 1, rewards[0][0])]
            check_size(len(found := moves(inputs)) * len(rewards))
            return [(t, p if q == 1 else multiply(p, q), r) for r, q in rewards for t, p, _ in found]

        return outcomes

    def states(self) -> _States:
        """Return the variables of each state, and whether ``until`` makes it terminal."""
        with placed(self._fields["state"].locate):
            ways = self._settings(self._states, {}, MAX_DISCOVERED)
            labels = [_label(list(way.values())) for way in ways]
        with placed(lambda: self._fields["until"].place):
            ends = [bool(checked_rational(self._until.compute(_Values(self, way)))) for way in ways]
        return dict(zip(labels, zip(ways, ends, strict=True), strict=True))

    def rows(self, states: _States, terminal: Container[str], share: bool) -> Iterator[_Row]:
        """Yield the rows of the `states` that are not `terminal`. With `share`, one row may stand for many."""
        outcomes, count = self._outcomes({tuple(way.values()): label for label, (way, _) in states.items()}, share), 0
        for state, (variables, _) in states.items():
            if state in terminal:
                continue
            try:
                ways = [_Values(self, way) for way in self._settings(self._actions, variables, MAX_TRANSITIONS)]
                if not (ways := [way for way in ways if checked_rational(self._allowed.compute(way))]):
                    raise FormatError("there is no action. If the process ends there, say so under 'until'.")
                for way in ways:
                    action = _label([way[name] for name in self._actions]) if self._actions else CHAIN_ACTION
                    found = outcomes(way)
                    count += len(found[0][0].targets) if isinstance(found[0][0], SharedMove) else len(found)
                    check_size(count)
                    yield from [(state, action, *outcome) for outcome in found]
            except ExactMDPError as error:
                place = error.place or self._fields.get("action", self._fields["state"]).place
                raise type(error)(f"in the state {state}, {error.message}", place) from None


def _constants(node: Node | None, given: dict[str, NumberLike]) -> dict[str, Amount]:
    """Return the file's constants, and take out of `given` the values that replace theirs."""
    constants: dict[str, Amount] = {}
    for name, part in node.mapping().items() if node else ():
        with placed(part.place):
            value = scalar(given.pop(key) if (key := canonical_name(name)) in given else part.text("a number"))
            if symbols_of(value):
                raise FormatError(f"the constant {quoted(name)} must be a number, since the states may depend on it.")
        constants[name] = as_amount(value)
    return constants


def rows_of_rules(
    fields: dict[str, Node], terminal: dict[str, Scalar | None], arguments: ModelOptions, given: dict[str, NumberLike]
) -> Iterator[_Row]:
    """Return the rows of a model file's rules. Add to its `terminal` states, and to the `arguments` of `MDP`."""
    before = set(given)
    constants = _constants(fields.get("constants"), given)
    parameters = list(arguments.get("parameters") or ())
    for name in constants.keys() & parameters:
        raise fields["parameters"].error(f"{quoted(name)} is a constant already.")
    rules = Rules(fields["rules"], constants, parameters)
    states = rules.states()
    labels, names, listed = Labels(states, "state"), list(states), list(terminal.items())
    terminal.clear()
    terminal.update((state, None) for state, (_, ends) in states.items() if ends)
    with placed(lambda: fields["terminal"].place):
        terminal.update((names[labels.find(state)], value) for state, value in listed)
    changed = [f"{name} = {number_text(constants[name])}" for name in constants if canonical_name(name) in before]
    notes = [note for note in (rules.note, f"built with {', '.join(changed)}" if changed else None) if note]
    if notes or "rewards" not in fields:
        convention = ROW_CONVENTION if rules.pays_by_outcome or "rewards" in fields else CONVENTIONS["action"]
        if isinstance(described := arguments.get("convention"), str):
            convention = Convention.described_as(described)
        arguments["convention"] = reduce(Convention.followed_by, notes, convention)
    return rules.rows(states, terminal, share="rewards" not in fields)
