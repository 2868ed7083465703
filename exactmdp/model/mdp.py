"""The immutable Markov decision process."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, reduce
from itertools import islice
from os import PathLike
from typing import Literal, NamedTuple, Protocol, Unpack, runtime_checkable

from flint import fmpq

from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.infinity import read_infinity
from exactmdp.arithmetic.relations import Relation
from exactmdp.arithmetic.scalars import (
    FieldElement,
    Number,
    NumberLike,
    Scalar,
    own_symbols_of,
    public,
    scalar,
    symbols_of,
)
from exactmdp.arithmetic.symbols import DISCOUNT, OwnSymbols, Roles, canonical_name, distinct_symbols
from exactmdp.display import Displayable
from exactmdp.errors import ExactMDPError, LabelError, ModelError, quoted, suggestion
from exactmdp.model.arguments import flag, reading_field
from exactmdp.model.conventions import ROW_CONVENTION, Convention
from exactmdp.model.distributions import Adjustment, adjustment_of, by_outcome, noise_of
from exactmdp.model.frozen import Frozen, by_label
from exactmdp.model.grid import GridWorld
from exactmdp.model.inputs import (
    AssumptionsLike,
    ByLabel,
    ByPair,
    ConstraintsLike,
    Item,
    ModelOptions,
    Objective,
    StartLike,
    SymbolLike,
    SymbolValues,
    TerminalLike,
    TransitionsLike,
)
from exactmdp.model.labels import Label, Labels, match_action
from exactmdp.model.operations.extras import NO_EXTRAS, Extras, read_extras, why_undiscounted
from exactmdp.model.operations.pairs import Pairs
from exactmdp.model.rows import Structure, check_discount, read_structure, rescaled, short, substituted
from exactmdp.model.substitution import WrittenModel, checked_table, resolved, with_values
from exactmdp.model.table import CompiledTable, Mixture, PaidMove

_SETTINGS = ("objective", "unending", "name", "description", "grid", "written_as")


class Transition(NamedTuple):
    """One row of a model: p(next, reward | state, action) = probability."""

    state: Label
    action: Label
    next: Label
    probability: Number
    reward: Number


@runtime_checkable
class OtherSubject(Protocol):
    """Something that claims can be about and that is no MDP, such as a log of episodes.

    A model stands in for it while claims are read and judged. That model has its states, actions and symbols.
    """

    def stand_in(self) -> "MDP":
        """Return that model, as `MDP.standing_for` marks it."""

    def under(self, stand_in: "MDP", given: Mapping[str, Scalar]) -> object:
        """Return what a solver takes, now that the stand-in's symbols and some others have the `given` values."""


class MDP(Displayable):
    """A finite MDP, with V(s) = best over a of Σ probability · (reward + discount · V(next)).

    `transitions` are rows ``(state, action, next, probability, reward)``, or nested dicts
    ``{state: {action: {next: (probability, reward)}}}``, or a DataFrame of rows. A square array is a chain.
    `terminal` lists the states where the process ends,
    or maps them to their values. `start` is a state or a distribution. `parameters` gives values to symbols,
    which `subs` can change later. `rescale` divides probabilities by their sum instead of refusing them.
    `rounding` is how far that sum may miss 1 without it, beyond the noise of floats; see `adjustment`.
    `unending` is ``"inf"`` or ``"-inf"``: at γ = 1, what a policy is worth where it may never reach a terminal.
    `times` is the mean time that each action takes, exponentially distributed if `continuous`. `constraints` are
    those that `constrained` obeys. Both are by state and action, and are described in docs/long-run.md.
    `assume` holds inequalities that the symbols meet, such as ``"r_search > r_wait"``.

    >>> game = MDP([("in", "stay", "in", "2/3", 4), ("in", "stay", "end", "1/3", 4), ("in", "quit", "end", 1, "q")],
    ...            terminal=["end"])
    >>> game.states, game.actions("in"), game.symbols
    (('in', 'end'), ('stay', 'quit'), ('gamma', 'q'))
    >>> game.subs(gamma=0.9, q=10).discount
    Fraction(9, 10)
    """

    objective: Objective
    unending: Literal["inf", "-inf"] | None
    name: str | None
    description: str | None
    written_as: Convention  # how the author wrote the rewards that the rows now hold
    grid: "Grid | None"
    structure: Structure
    table: CompiledTable
    own_symbols: OwnSymbols  # the sympy symbols that the user gave, in which results are written
    exact_discount: Scalar
    exact_start: Mapping[Label, Scalar] | None
    given: Mapping[str, Scalar]  # the value of every symbol that has one, ``gamma`` included
    stands_for: OtherSubject | None = None
    extras: Extras  # times and constraints
    assumptions: tuple[Relation, ...]  # those that still have a free symbol
    _written: WrittenModel
    _labels: Labels
    _adjustment: Adjustment

    def __init__(
        self,
        transitions: TransitionsLike,
        terminal: TerminalLike = None,
        objective: Objective = "max",
        discount: NumberLike | None = DISCOUNT,
        *,
        start: StartLike = None,
        parameters: ByLabel[NumberLike] | None = None,
        name: str | None = None,
        description: str | None = None,
        unending: NumberLike | None = None,
        rescale: bool = False,
        rounding: NumberLike | None = 0,
        convention: str | Convention = ROW_CONVENTION,
        grid: "Grid | None" = None,
        times: ByPair | None = None,
        continuous: bool = False,
        constraints: ConstraintsLike | None = None,
        assume: AssumptionsLike = None,
    ) -> None:
        if not isinstance(objective, str) or objective not in ("max", "min"):
            raise ModelError(f"the objective is 'max' or 'min', not {quoted(objective)}.", field="objective")
        for field, text in ("name", name), ("description", description):
            if not isinstance(text, str | None):
                raise ModelError(f"the {field} must be text, not {quoted(text)}.", field=field)
        if not isinstance(convention, str | Convention):
            raise ModelError(f"the convention must be text, not {quoted(convention)}.", field="convention")
        written_as = Convention.described_as(convention) if isinstance(convention, str) else convention
        if not isinstance(grid, Grid | None):
            raise ModelError("grid must be a Grid. To build a model from a drawing, use Grid(drawing).to_mdp().")
        structure = replace(read_structure(transitions, terminal), rounding=_read_rounding(rounding))
        if flag(rescale, "rescale"):
            structure = replace(structure, rows=[[rescaled(rows) for rows in state] for state in structure.rows])
        vars(self).update(objective=objective, name=name, description=description, written_as=written_as, grid=grid)
        labels = Labels(structure.states, "state", grid.marked if grid else None)
        vars(self).update(unending=_read_unending(unending), _labels=labels)
        factor = GAMMA if discount is None else _read(discount, "discount")
        extras = read_extras(structure, times, continuous, constraints)
        if extras.symbols:
            own = structure.own_symbols | extras.own_symbols
            structure = replace(structure, symbols=structure.symbols | extras.symbols, own_symbols=own)
        if factor == GAMMA and why_undiscounted(structure, extras):
            factor = Fraction(1)
        # A numeric discount is a value of gamma, so that a reward which mentions gamma follows it.
        given: dict[str, Scalar] = {DISCOUNT: factor} if isinstance(factor, Fraction) else {}
        start, parameters = by_label(start), by_label(parameters)
        shares = self._read_start(start)
        if isinstance(start, Mapping):
            structure = replace(structure, noise=max(structure.noise, noise_of(*start.values())))
        if shares and rescale:
            rows = rescaled([(0, share, share) for share in shares.values()])
            shares = {state: share for state, (_, share, _) in zip(shares, rows, strict=True)}
        vars(self)["own_symbols"] = _joined(structure.own_symbols, [factor, *(shares or {}).values()])
        if not isinstance(parameters, Mapping | None):
            raise ModelError("parameters must map symbols to their values.", field="parameters")
        if parameters:
            if given and DISCOUNT in map(canonical_name, parameters):
                raise ModelError("the discount is given twice: by itself, and as a parameter.", field="parameters")
            checked_table(structure, objective)
        written = WrittenModel(structure, GAMMA if given else factor, shares, given, extras)
        self._assign(written.assuming(assume), parameters or {}, None)
        self._check_discount()

    def _check_discount(self) -> "MDP":
        if self.exact_discount != 1 and (cause := why_undiscounted(self.structure, self.extras)):
            raise ModelError(cause, field="discount")
        return self

    def _read_start(self, start: object) -> dict[Label, Scalar] | None:
        if start is None:
            return None
        with reading_field("start"):
            shares = start.items() if isinstance(start, Mapping) else [(start, 1)]
            labels = list(self._labels.positions)
            found = {labels[self.index(state)]: scalar(share) for state, share in shares}
            if len(found) < len(shares):
                raise ModelError("a state is given twice, under two spellings.")
            return found

    def _assign(self, written: WrittenModel, values: ByLabel[NumberLike], earlier: "MDP | None") -> None:
        """Finish a new model by giving `values` to symbols. An `earlier` one lends its rows if they still fit."""
        changes = {canonical_name(symbol): _read(value, "parameters") for symbol, value in values.items()}
        if len(changes) < len(values):
            raise ModelError("a symbol is given a value twice, under two spellings.", field="parameters")
        own_symbols = _joined(self.own_symbols, changes.values())
        written = written.assigning(changes)
        structure, given = written.structure, resolved(written.assigned)
        discount = check_discount(substituted(written.discount, given))
        start, start_adjustment = written.checked_start(given)
        if earlier and all(given.get(symbol) == earlier.given.get(symbol) for symbol in structure.symbols):
            structure, table, extras = earlier.structure, earlier.table, earlier.extras
        else:
            structure = with_values(structure, given) if structure.symbols & given.keys() else structure
            extras = written.extras.with_values(structure, given)
            structure, table = checked_table(
                replace(structure, symbols=structure.symbols | extras.symbols), self.objective
            )
        vars(self).update(structure=structure, table=table, extras=extras, exact_discount=discount, exact_start=start)
        vars(self).update(_written=written, given=Frozen(given), own_symbols=own_symbols)
        vars(self).update(assumptions=written.checked_assumptions(given))
        vars(self).update(_adjustment=structure.adjustment.joined(start_adjustment))

    def subs(self, values: SymbolValues = None, value: NumberLike | None = None, /, **named: NumberLike) -> "MDP":
        """Return the model with values given to symbols, and check it again.

        They are keywords or, as in sympy, a mapping, a list of pairs, or one symbol and its value. ``gamma`` also
        replaces a numeric discount. A symbol that has a value takes the new one, and ``subs(r="r")`` frees it again.
        """
        if not (changes := symbol_changes(values, value, named)):
            return self
        return self._derived(changes, self._written.assigned)._check_discount()

    def _sharing_settings(self) -> "MDP":
        """Begin a model with the same states and settings. It has no numbers yet."""
        model = object.__new__(MDP)
        vars(model).update({key: vars(self)[key] for key in (*_SETTINGS, "own_symbols", "_labels")})
        vars(model)["stands_for"] = self.stands_for
        return model

    def _derived(self, changes: ByLabel[NumberLike], assigned: dict[str, Scalar]) -> "MDP":
        model = self._sharing_settings()
        model._assign(self._written._replace(assigned=assigned), changes, self)
        return model

    def assuming(self, assumptions: AssumptionsLike) -> "MDP":
        """Return the model with more inequalities that its symbols meet."""
        return self._with(_written=self._written.assuming(assumptions))._derived({}, self._written.assigned)

    def as_written(self) -> tuple["MDP", dict[str, Scalar]]:
        """Return the model with its symbols free again, and the values that they were given."""
        return self._derived({}, {}), dict(self._written.assigned)

    def with_values_of(self, other: "MDP") -> "MDP":
        """Return this model with the values that another's symbols were given. It undoes `as_written`."""
        return self._derived({}, other._written.assigned)._with_symbols(other.own_symbols)

    def replace(self, **changes: Unpack["ModelChanges"]) -> "MDP":
        """Return a model with other arguments of the constructor. Symbols that have values keep them for good."""
        arguments: ModelChanges = {
            "transitions": self.exact_transitions(),
            "terminal": self.exact_terminal,
            "objective": self.objective,
            "discount": self.exact_discount,
            "start": self.exact_start,
            "name": self.name,
            "description": self.description,
            "unending": self.unending,
            "convention": self.written_as,
            "grid": self.grid,
            **self.extras.as_arguments(self.structure),
        }
        for key in changes.keys() - ModelChanges.__optional_keys__:
            hint = suggestion(key, ModelChanges.__optional_keys__) or " To give a symbol a value, use subs()."
            raise ModelError(f"{quoted(key)} is not an argument of MDP.{hint}")
        model = MDP(**(arguments | changes))
        if self.assumptions and "assume" not in changes:
            model = model.assuming([each for each in self.assumptions if each.symbols <= model._written.symbols])
        vars(model)["stands_for"] = self.stands_for
        # A symbol that stood only in the parts that were replaced may make way for another of its name.
        kept = self.structure.symbols.union(() if "discount" in changes else symbols_of(self.exact_discount))
        named = {canonical_name(symbol) for symbol in model.own_symbols} - kept
        model = model._with_symbols(frozenset(s for s in self.own_symbols if canonical_name(s) not in named))
        return model if "transitions" in changes else model.already_adjusted(self.adjustment)

    def paying(
        self,
        reward: Callable[[Label, Label, Scalar], Scalar] | None = None,
        terminal: Mapping[Label, Scalar] | None = None,
        discount: Scalar | None = None,
        objective: Objective | None = None,
    ) -> "MDP":
        """Return the model with the same moves, and ``reward(state, next state, old reward)`` for each of them.

        It may have other values of its `terminal` states too, another `discount`, or another `objective`. This is what
        `replace` gives, but several times as quick where there are only numbers, as no probability is read again.
        """
        states, old, ends = self.states, self.structure, self.exact_terminal | dict(terminal or {})
        discount, objective = self.exact_discount if discount is None else discount, objective or self.objective
        rows = old.rows
        if reward:
            rows = [
                [[(t, p, reward(state, states[t], r)) for t, p, r in outcomes] for outcomes in actions]
                for state, actions in zip(states, rows, strict=False)
            ]
        structure = replace(old, rows=rows, terminal=tuple(ends.values()))
        if not self.symbols and self.extras == NO_EXTRAS and isinstance(discount, Fraction):
            table = self.table.recompiled(old.rows, rows, structure.terminal, 1 if objective == "max" else -1)
            if table.rational:
                given: dict[str, Scalar] = {DISCOUNT: check_discount(discount)}
                model = self._sharing_settings()
                vars(model).update(structure=structure, table=table, objective=objective, exact_discount=discount)
                vars(model).update(exact_start=self.exact_start, extras=NO_EXTRAS, assumptions=(), given=Frozen(given))
                written = WrittenModel(structure, GAMMA, self.exact_start and dict(self.exact_start), given)
                vars(model).update(_written=written, _adjustment=self._adjustment)
                return model._check_discount()
        return self.replace(
            transitions=self._with(structure=structure).exact_transitions(),
            terminal=ends,
            discount=discount,
            objective=objective,
        )

    def standing_for(self, subject: OtherSubject) -> "MDP":
        """Return this model as the stand-in of a subject. Only that subject's topics answer claims about it."""
        return self._with(stands_for=subject)

    def with_default_name(self, name: str) -> "MDP":
        """Return this model under a name, unless it has one."""
        return self if self.name else self._with(name=name)

    def _with(self, **attributes: object) -> "MDP":
        """Return a copy with other attributes, which must be ones that equality ignores."""
        model = object.__new__(MDP)
        vars(model).update(self.__getstate__(), **attributes)
        return model

    def _with_symbols(self, symbols: OwnSymbols) -> "MDP":
        return self if symbols <= self.own_symbols else self._with(own_symbols=_joined(self.own_symbols | symbols, ()))

    def noting(self, policy: Iterable[Mixture] | None = None, numbers: Iterable[object] = ()) -> "MDP":
        """Return an equal model that also records what came with a policy or with other `numbers` of a question.

        That is the user's own symbols, and any adjustment to their probabilities. A result holds this model.
        """
        numbers = [number for number in numbers if type(number) is not fmpq]  # which bring neither
        numbers += [share for mixture in policy or () if len(mixture) > 1 for _, share in mixture]
        if not numbers:
            return self
        model = self._with_symbols(frozenset().union(*map(own_symbols_of, numbers)))
        changes = [change for change in map(adjustment_of, numbers) if change.distributions]
        return model._with(_adjustment=reduce(Adjustment.joined, changes, self._adjustment)) if changes else model

    def naming(self, symbol: SymbolLike | None) -> "MDP":
        """Return an equal model whose results use this sympy symbol, if it is one and the user gave no other for it."""
        if isinstance(symbol, str | None) or not getattr(symbol, "is_Symbol", False):
            return self
        is_new = canonical_name(symbol) not in map(canonical_name, self.own_symbols)
        return self._with_symbols(frozenset([symbol])) if is_new else self

    def public(self, number: Scalar | FieldElement | int) -> Number:
        """Return an exact number as users get it: a `Fraction`, or a sympy expression in their own symbols."""
        return public(number, self.own_symbols)

    def already_adjusted(self, record: Adjustment | None) -> "MDP":
        """Return this model with the record of an adjustment that was made to its probabilities before it was built."""
        if not (record and record.distributions):
            return self
        free, current = (
            replace(s, adjustment=s.adjustment.joined(record)) for s in (self._written.structure, self.structure)
        )
        written = self._written._replace(structure=free)
        return self._with(_written=written, structure=current, _adjustment=self._adjustment.joined(record))

    @property
    def adjustment(self) -> Adjustment | None:
        """How many distributions missed 1 by rounding alone and were made to sum to it, or None if none did."""
        return self._adjustment if self._adjustment.distributions else None

    @property
    def convention(self) -> str:
        """How the author wrote the rewards, in words."""
        return self.written_as.words

    @property
    def states(self) -> tuple[Label, ...]:
        """All states, in order of first appearance, terminals last."""
        return self.structure.states

    @property
    def nonterminal(self) -> tuple[Label, ...]:
        """The states that have actions."""
        return self.structure.nonterminal

    @cached_property
    def terminal(self) -> Mapping[Label, Number]:
        """The value of each terminal state."""
        return Frozen({state: self.public(value) for state, value in self.exact_terminal.items()})

    @property
    def discount(self) -> Number:
        return self.public(self.exact_discount)

    @property
    def start(self) -> Mapping[Label, Number] | None:
        """The distribution of the first state, if the model has one."""
        if self.exact_start is None:
            return None
        return Frozen({state: self.public(p) for state, p in self.exact_start.items()})

    @property
    def times(self) -> Mapping[tuple[Label, Label], Number] | None:
        """The mean time of each state and action, or None if the model counts steps."""
        if not (times := self.extras.times):
            return None
        pairs = Pairs(self.structure)
        return Frozen({pairs.labels((s, a)): self.public(times[s][a]) for s, a in pairs})

    @property
    def parameters(self) -> Mapping[str, Number]:
        """The values that symbols other than the discount have been given."""
        return Frozen({name: self.public(value) for name, value in self.given.items() if name != DISCOUNT})

    @property
    def symbols(self) -> tuple[str, ...]:
        """The names of the free symbols in the rows, terminal values and discount."""
        return tuple(sorted(self.structure.symbols.union(symbols_of(self.exact_discount))))

    @cached_property
    def transitions(self) -> tuple[Transition, ...]:
        """All rows, grouped by state and action."""
        shown = cache(self.public) if self.structure.symbols else lambda number: number
        return tuple(Transition(s, a, t, shown(p), shown(r)) for s, a, t, p, r in self.exact_transitions())

    def index(self, state: Label) -> int:
        """Return a state's position. ``(1, 3)``, ``"(1,3)"`` and ``"1, 3"`` find the same state."""
        return self._labels.find(state)

    def action_index(self, state: int, action: Label) -> int:
        """Return an action's position among those of the state at position `state`."""
        actions = self.structure.actions[state] if state < len(self.structure.actions) else ()
        try:
            return match_action(actions, action)
        except LabelError as error:
            cause = error.message if actions else "it is terminal, and has no actions."
            raise LabelError(f"in {quoted(self.states[state])}, {cause}") from None

    def actions(self, state: Label) -> tuple[Label, ...]:
        """Return a state's actions; a terminal has none."""
        position = self.index(state)
        return self.structure.actions[position] if position < len(self.structure.actions) else ()

    def outcomes(self, state: Label, action: Label) -> tuple[Transition, ...]:
        """Return the rows of one action."""
        s = self.index(state)
        a = self.action_index(s, action)
        labels = self.states[s], self.structure.actions[s][a]
        return tuple(
            Transition(*labels, self.states[t], self.public(p), self.public(r)) for t, p, r in self.structure.rows[s][a]
        )

    # The `exact_` forms hold `Scalar`s, and so cost no conversion to sympy.

    @property
    def exact_terminal(self) -> dict[Label, Scalar]:
        return dict(zip(self.states[len(self.structure.actions) :], self.structure.terminal, strict=True))

    def exact_transitions(self) -> Iterable[tuple[Label, Label, Label, Scalar, Scalar]]:
        states = self.states
        for state, actions, outcomes in zip(states, self.structure.actions, self.structure.rows, strict=False):
            for action, rows in zip(actions, outcomes, strict=True):
                for target, probability, reward in rows:
                    yield state, action, states[target], probability, reward

    def symbolic_probabilities(self, *policies: Iterable[Mixture]) -> list[RationalFunction]:
        """Return each distinct probability that has a symbol in it: those of the rows, then those of the policies."""
        rows = self.structure.rows if self.structure.symbols else ()
        found = [p for actions in rows for outcomes in actions for _, p, _ in outcomes]
        # A time and its rate must be defined and not negative either, which is to say that the time is above 0.
        found += [x for of_state in self.extras.times or () for time in of_state for x in (time, 1 / time)]
        found += [p for policy in policies for mixture in policy for _, p in mixture]
        return list(dict.fromkeys(p for p in found if isinstance(p, RationalFunction)))

    @property
    def symbol_roles(self) -> Roles:
        """Which symbols are only rewards. Formulas are collected by those."""
        others = {name for p in (self.exact_discount, *self.symbolic_probabilities()) for name in symbols_of(p)}
        return tuple((name, "probability" if name in others else "reward") for name in self.symbols)

    def symbolic_rewards(self) -> list[RationalFunction]:
        """Return each distinct reward and terminal value that has a symbol in it."""
        rows = self.exact_transitions() if self.structure.symbols else ()
        found = [*(reward for *_, reward in rows), *self.structure.terminal]
        return list(dict.fromkeys(reward for reward in found if isinstance(reward, RationalFunction)))

    @cached_property
    def rewards_depend_on_next_state(self) -> bool:
        """Whether the author wrote rewards as R(s′) or R(s, a, s′), or the outcomes of some action pay differently."""
        if self.written_as.names_next_state:
            return True
        listed = (rows for actions in self.structure.rows for rows in actions if type(rows) is not PaidMove)
        return any(row[2] != rows[0][2] for rows in listed for row in rows)

    @cached_property
    def has_no_rewards(self) -> bool:
        """Whether every reward and terminal value is 0, as where a file had only probabilities."""
        rewards = (reward for *_, reward in self.exact_transitions())
        return self.stands_for is None and not any(self.structure.terminal) and not any(rewards)

    def _identity(self) -> tuple[object, ...]:
        rows = by_outcome(((s, a, t, reward), p) for s, a, t, p, reward in self.exact_transitions())
        labels = self.nonterminal, list(self.structure.actions)
        settings = self.objective, self.unending, self.exact_discount, self.exact_start, self.extras
        return labels, rows, self.exact_terminal, settings, set(self.assumptions)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, MDP) and self._identity() == other._identity())

    def __hash__(self) -> int:
        return hash((self.nonterminal, self.objective, self.exact_discount))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a model is immutable; subs() and replace() return a changed one")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key not in ("terminal", "transitions")}

    def __repr__(self) -> str:
        title = f" {self.name!r}" if self.name else ""
        return f"<MDP{title}: {len(self.states)} states, discount {short(self.exact_discount)}>"


# A grid builds a model, and the model keeps its grid. So this part of it stands here, and the rest in grid.py.
class Grid(GridWorld):
    """A grid world. In the drawing ``.`` is open, ``#`` a wall, ``S`` the start, and a number a terminal cell.

    Any other mark gets its meaning from `terminal` (marks, or marks with their numbers), from `rewards` (a
    mark's reward, in place of `step`) or from `jumps` (``{mark: (mark of the target, reward)}``, for every
    action). `slip` is the probability of moving at a right angle, half to each side, or a mapping over
    ``left``, ``right``, ``back`` and ``stay``. A move into a wall or the edge stays put, and pays `bump` if
    that is given. `paid` is ``"leaving"``, ``"entering"`` or ``"exit"``. `coordinates` is ``"names"``, or one of
    ``"x,y"``, ``"row,column"`` and ``"index"`` followed by ``" from 0"`` or ``" from 1"``.

    A bar between two cells, or dashes between two rows, draw a thin wall; `walls` lists more, as pairs of cells.
    `actions` may include ``"king"`` or ``"diagonal"``. `wind` has the upward strength of each column, or maps ways
    to strengths, and `gusts` (``{change: probability}``) make it random. A move into one of the `traps`, which are
    written like `jumps`, goes on to its target at once. A reward may be ``{"from left": 1, "otherwise": 0}``.
    A capital letter names its cell, and a small one is a terminal worth that symbol; `names` and `symbols` list
    more of each. `transitions` are extra rows, which replace a move or add a state.

    >>> [(t.next, str(t.probability)) for t in Grid(". +1\\nS #", slip=0.2).to_mdp().outcomes("(1,1)", "up")]
    [('(1,2)', '4/5'), ('(1,1)', '1/5')]
    """

    def to_mdp(self, **arguments: Unpack[ModelOptions]) -> MDP:
        """Build the model. `arguments` are those of `MDP`, such as `discount`."""
        drawn: ModelOptions = {"terminal": self.terminal_values(), "start": self.start(), "convention": self.convention}
        extra = [row[:2] for row in self.extra_rows]
        try:
            return MDP(self.rows(), grid=self, **(drawn | arguments)).already_adjusted(self.adjustment())
        except ModelError as error:
            if error.row is not None:  # a reader knows the places of the extra rows only
                pair = next(islice(self.rows(), error.row, None))[:2]
                error.row = extra.index(pair) if pair in extra else None
            raise


class ModelChanges(ModelOptions, total=False):
    """All the arguments of `MDP`."""

    transitions: TransitionsLike
    grid: Grid | None


class HiddenStatesError(ModelError, AttributeError):
    """A POMDP was given where the state must be seen."""

    def __init__(self, message: str | None = None, place: str | None = None) -> None:
        usual = (
            "this is a POMDP, whose states are hidden, and that needs a model whose state is seen. "
            "For the underlying MDP, add --underlying, or in Python take the model's .mdp."
        )
        super().__init__(message or usual, place)


def symbol_changes(values: object, value: Item | None, named: Mapping[str, Item]) -> Mapping[str, Item]:
    """Read the arguments of `subs`. A key may also be a sympy symbol."""
    pairs = [(values, value)] if value is not None else () if values is None else values
    with suppress(TypeError, ValueError):
        if isinstance(pairs, Iterable):
            return dict(pairs, **named)
    raise ModelError(f"name each symbol, as in subs(gamma=0.9); found {quoted(values)}.")


def check_model(mdp: MDP) -> MDP:
    """Return what a user passed as a model, if it is one."""
    if not isinstance(mdp, MDP):
        if hasattr(mdp, "sensor"):
            raise HiddenStatesError
        hint = " Open a file or an example with load()." if isinstance(mdp, str | PathLike) else ""
        hint = " MDP(...) makes one of a DataFrame or a square array." if getattr(mdp, "ndim", None) == 2 else hint
        raise ModelError(f"expected a model, as MDP() and load() return, but found {quoted(mdp)}.{hint}")
    return mdp


def _joined(symbols: OwnSymbols, numbers: Iterable[Scalar]) -> OwnSymbols:
    """Add the sympy symbols that went into some numbers to those that the user gave before."""
    try:
        return distinct_symbols(symbols.union(*map(own_symbols_of, numbers)))
    except ExactMDPError as error:
        raise ModelError(error.message) from error


def _read_unending(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, int) or not (named := read_infinity(str(value))):
        raise ModelError(f"unending is 'inf' or '-inf', not {quoted(value)}.", field="unending")
    return "inf" if named.sign > 0 else "-inf"


def _read_rounding(value: NumberLike | None) -> Fraction:
    rounding = Fraction(0) if value is None else _read(value, "rounding")
    if not isinstance(rounding, Fraction) or not 0 <= rounding < 1:
        raise ModelError(f"the rounding is {short(rounding)}; it must be at least 0 and below 1.", field="rounding")
    return rounding


def _read(number: NumberLike, field: str) -> Scalar:
    with reading_field(field):
        return scalar(number)
