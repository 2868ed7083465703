"""The read-only mappings and lists that results are made of. An entry is computed when it is first read."""

from collections.abc import Callable, Collection, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, Self, TypeAlias, TypeGuard, TypeVar, cast, overload

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import shown, value_text
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Number
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols, canonical_name, shown_name, sympy_symbol
from exactmdp.arithmetic.values import Exact
from exactmdp.display import Displayable
from exactmdp.errors import LabelError, SolverError, quoted
from exactmdp.memory import collector_paused
from exactmdp.model.frozen import Blanks, Foreign, Frozen
from exactmdp.model.inputs import OwnLabel
from exactmdp.model.labels import Label, finds
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import labelled_policy
from exactmdp.model.table import Mixture

Item = TypeVar("Item")
Default = TypeVar("Default")
_SHOWN = 200

Held: TypeAlias = Any
"""An entry of a `Lazy` before it is shown: an `Exact` where users get a `Number`, and else what they get."""


class Result(Displayable):
    """What a solver returns. It is immutable, and so is its own copy."""

    def _values_in(self, symbols: Iterable[str]) -> "Lazy[Number]":
        for name in symbols:
            if name in getattr(getattr(self, "mdp", None), "given", ()):
                raise SolverError(
                    f"{shown_name(name)} has a value in this result. Set it free in the model, and solve that."
                )
        if not isinstance(table := getattr(self, "values", None), Lazy):
            raise SolverError("this result has no values. Each of its tables has subs() and diff().")
        return table

    def subs(self, values: object = None, value: object = None, /, **named: object) -> "Lazy[Number]":
        """Return the result's `values` with values given to symbols."""
        from exactmdp.solvers.results.calculus import values_by_name

        return self._values_in(values_by_name(values, value, named)).subs(values, value, **named)

    def diff(self, symbol: object, order: int = 1) -> "Lazy[Number]":
        """Return the derivatives of the result's `values`."""
        return self._values_in([canonical_name(symbol)]).diff(symbol, order)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class StepError(SolverError, IndexError):
    """A run has no such step."""


class Lazy(Frozen[Label, Item]):
    """Maps labels to what `compute` makes of their positions. `find` may know other spellings of a label.

    `at_once` may give all the entries as users get them, where that is quicker, or else None.

    It is a dict because pandas keeps the labels of nothing else. The dict itself holds only the labels, so every
    method that gives entries is replaced.
    """

    def __init__(
        self,
        labels: Collection[Label],
        find: Callable[[Label], int],
        compute: Callable[[int], object],
        symbols: OwnSymbols = NO_SYMBOLS,
        at_once: Callable[[], Sequence[Held] | None] = lambda: None,
    ) -> None:
        super().__init__(cast("dict[Label, Item]", labels if type(labels) is Blanks else dict.fromkeys(labels, ...)))
        self._labels, self._find, self._compute, self._symbols = labels, find, compute, symbols
        self._at_once = at_once
        self._exact: dict[int, Held] = {}
        self._public: dict[int, Item] = {}

    @classmethod
    def of_entries(
        cls, labels: Collection[Label], find: Callable[[Label], int], entries: Sequence[object], symbols: OwnSymbols
    ) -> Self:
        """Make a table whose entries are known, whatever arguments its class is made from otherwise."""
        table = cls.__new__(cls)
        Lazy.__init__(table, labels, find, entries.__getitem__, symbols)
        return table

    def _position(self, label: Label) -> int:
        position = self._find(label)
        if position >= len(self._labels):
            raise LabelError(f"{quoted(label)} is terminal, and has no actions.")
        return position

    def exact(self: "Lazy[Number]", label: Label) -> Exact:
        """Return a number before it is converted to sympy."""
        number: Exact = self._at(self._position(label))
        return number

    def _at(self, position: int) -> Held:
        if position not in self._exact:
            self._exact[position] = self._compute(position)
        return self._exact[position]

    def __getitem__(self, label: Label) -> Item:
        return self._shown(self._position(label))

    def _shown(self, position: int) -> Item:
        entry: Item = self._at(position)
        if type(entry) is Fraction or not (isinstance(entry, RationalFunction) or hasattr(entry, "as_sympy")):
            return entry
        if position not in self._public:
            self._public[position] = cast(Item, shown(self._at(position), self._symbols))
        return self._public[position]

    @overload
    def get(self, label: Label, default: None = None, /) -> Item | None: ...
    @overload
    def get(self, label: Label, default: Default, /) -> Item | Default: ...
    def get(self, label: Label, default: object = None) -> object:
        try:
            return self[label]
        except LabelError:
            return default

    def values(self) -> ValuesView[Item]:  # type: ignore[override]
        return self._all().values()

    def items(self) -> ItemsView[Label, Item]:  # type: ignore[override]
        return self._all().items()

    @collector_paused()
    def _all(self) -> dict[Label, Item]:
        return dict(zip(self._labels, self._at_once() or map(self._shown, range(len(self))), strict=True))

    def __contains__(self, label: object) -> bool:
        return finds(self._position, label)

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels)

    def __eq__(self, other: object) -> bool:
        return self._all() == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: dict[OwnLabel, Default]) -> dict[Label, Item | Default]:
        return self._all() | other

    def _changed(self, change: Callable[[object], object]) -> Self:
        """Return the table with each of its numbers changed."""

        def changed(entry: object) -> object:
            is_number = isinstance(entry, Fraction | RationalFunction) or hasattr(entry, "as_sympy")
            if isinstance(entry, Lazy):
                return entry._changed(change)
            return change(entry) if is_number or hasattr(entry, "free_symbols") else entry

        entries = [changed(self._at(position)) for position in range(len(self))]
        kind = QTable if isinstance(self, QTable) else Lazy
        return cast(Self, kind.of_entries(self._labels, self._find, entries, self._symbols))

    def subs(self, values: object = None, value: object = None, /, **named: object) -> Self:
        """Give values to symbols in every entry, as `MDP.subs` takes them. A fraction stays as it is."""
        from exactmdp.solvers.results.calculus import substituted_entry, values_by_name

        given = values_by_name(values, value, named)
        return self._changed(lambda entry: substituted_entry(entry, given, self._symbols))

    def diff(self, symbol: object, order: int = 1) -> Self:
        """Differentiate every entry. A fraction gives 0."""
        from exactmdp.solvers.results.calculus import derivative_of

        if type(order) is not int or order < 1:
            raise SolverError(f"the order of a derivative is a whole number from 1 up, not {quoted(order)}.")
        return self._changed(lambda entry: derivative_of(entry, symbol, order, self._symbols))

    def copy(self) -> dict[Label, Item]:
        """Return the entries as a dict, which can be changed."""
        return {label: cast(Item, item.copy()) if isinstance(item, Lazy) else item for label, item in self.items()}

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> dict[Label, Item]:
        return self.copy()

    def __reduce__(self) -> tuple[object, ...]:
        entries = list(map(self._at, range(len(self))))
        return self.of_entries, (tuple(self._labels), self._find, entries, self._symbols)

    def _entry_text(self, position: int) -> str:
        try:
            return repr(self._shown(position))
        except SolverError as error:  # the entry depends on a free symbol
            return f"<{error}>"
        except ValueError:  # sympy cannot print an integer past Python's limit on digits
            return value_text(self._at(position))

    def __repr__(self) -> str:
        labels = enumerate(islice(self, _SHOWN))
        text = ", ".join(f"{quoted(label, 1000)}: {self._entry_text(position)}" for position, label in labels)
        return f"{{{text}{', …' if len(self) > _SHOWN else ''}}}"


Rule: TypeAlias = Label | Mapping[Label, Number]
"""What a policy does in one state: an action, or ``{action: probability}``."""

ValueMap: TypeAlias = Lazy[Number]  # a number for each state, or for each action of a state
PolicyMap: TypeAlias = Lazy[Label]  # an action for each state
RuleMap: TypeAlias = Lazy[Rule]  # a policy that may mix actions


def rule_shares(rule: Label | Mapping[Label, Item]) -> Mapping[Label, Item | int]:
    """Return the probability of each action that a rule may take."""
    return rule if isinstance(rule, Mapping) else {rule: 1}


ActionsMap: TypeAlias = Lazy[tuple[Label, ...]]  # all the best actions of each state


class QTable(Lazy[ValueMap]):
    """Q-values, read as ``q[state][action]`` or ``q[state, action]``."""

    def __init__(self, mdp: MDP, compute: Callable[[int], Sequence[object]]) -> None:
        def row(state: int) -> ValueMap:
            find = partial(mdp.action_index, state)
            return Lazy(mdp.structure.actions[state], find, compute(state).__getitem__, mdp.own_symbols)

        super().__init__(mdp.structure.blank_nonterminal, mdp.index, row)

    # The types take a pair for a state and an action. A state that is itself a pair gives its row all the same.
    @overload
    def __getitem__(self, label: tuple[Label, Label]) -> Number: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, label: Label) -> ValueMap: ...
    def __getitem__(self, label: Label) -> Number | ValueMap:
        return super().__getitem__(label[0])[label[1]] if self._is_pair(label) else super().__getitem__(label)

    def __contains__(self, label: object) -> bool:
        if self._is_pair(label):
            return super().__contains__(label[0]) and label[1] in super().__getitem__(label[0])
        return super().__contains__(label)

    def _is_pair(self, label: object) -> TypeGuard[tuple[Label, Label]]:
        """Tell whether a key is a state and an action, and not a state that is itself a pair."""
        find = self._find
        return isinstance(label, tuple) and len(label) == 2 and not finds(find, label) and finds(find, label[0])


class Steps(Sequence[Item]):
    """A read-only list whose items are made when they are read."""

    def __init__(self, length: int, make: Callable[[int], Item]) -> None:
        self._length, self._make, self._made = length, make, dict[int, Item]()

    def _at(self, position: int) -> Item:
        if position not in self._made:
            self._made[position] = self._make(position)
        return self._made[position]

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        try:
            chosen = range(self._length)[index]
        except (IndexError, TypeError):
            raise StepError(f"there is no step {quoted(index)}: there are {self._length:,}, counted from 0.") from None
        return tuple(map(self._at, chosen)) if isinstance(chosen, range) else self._at(chosen)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<{self._length} steps>"

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (tuple(self),)


class _OwnPoint(Algebraic):
    """A point whose minimal polynomial is in the user's own symbol."""

    __slots__ = ("symbols",)

    def __init__(self, point: Algebraic, symbols: OwnSymbols) -> None:
        super().__init__(point.polynomial, point.low, point.high, point.symbol)
        self.symbols = symbols

    @property
    def minimal_polynomial(self) -> Foreign:
        return super().minimal_polynomial.replace(sympy_symbol(self.symbol, self.symbols))

    def __reduce__(self) -> tuple[object, ...]:
        return _OwnPoint, (Algebraic(self.polynomial, self.low, self.high, self.symbol), self.symbols)


def shown_point(mdp: MDP, point: Algebraic | None) -> Algebraic | None:
    """Return the end of a range as users get it."""
    return _OwnPoint(point, mdp.own_symbols) if point is not None and mdp.own_symbols else point


def by_state(mdp: MDP, compute: Callable[[int], object]) -> ValueMap:
    """Map every state, terminals too."""
    return Lazy(mdp.structure.blank_states, mdp.index, compute, mdp.own_symbols)


def policy_of(mdp: MDP, action: Callable[[int], int]) -> PolicyMap:
    """Map each state that has actions to one of them."""
    return Lazy(mdp.structure.blank_nonterminal, mdp.index, lambda state: mdp.structure.actions[state][action(state)])


def rules_of(mdp: MDP, mixtures: Sequence[Mixture]) -> RuleMap:
    """Map each state that has actions to one of them, or to ``{action: probability}``."""
    rules = [Frozen(rule) if isinstance(rule, dict) else rule for rule in labelled_policy(mdp, mixtures).values()]
    return Lazy(mdp.structure.blank_nonterminal, mdp.index, rules.__getitem__)


def best_throughout(best: Sequence[Sequence[int]]) -> list[int]:
    """Return the actions that are best in every part of a range, given the best ones of each part."""
    return [action for action in best[0] if all(action in actions for actions in best)]


def actions_of(mdp: MDP, actions: Callable[[int], Sequence[int]]) -> ActionsMap:
    """Map each state that has actions to a tuple of them."""
    return Lazy(
        mdp.structure.blank_nonterminal,
        mdp.index,
        lambda state: tuple(mdp.structure.actions[state][a] for a in actions(state)),
    )
