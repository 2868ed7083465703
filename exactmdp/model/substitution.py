"""Giving values to the symbols of a model, and checking what comes of it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.rational import coprime_fraction
from exactmdp.arithmetic.relations import Relation, read_relations
from exactmdp.arithmetic.scalars import Scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import LabelError, ModelError, quoted, suggestion
from exactmdp.memory import collector_paused
from exactmdp.model.arguments import reading_field
from exactmdp.model.distributions import Adjustment, adjusted
from exactmdp.model.labels import Label
from exactmdp.model.operations.extras import DISCOUNTED, NO_EXTRAS, Extras, why_undiscounted
from exactmdp.model.rows import Structure, check_growth, distribution_fault, substituted
from exactmdp.model.table import CompiledTable, PaidMove, Rows, compile_table


class WrittenModel(NamedTuple):
    """The parts of a model that may hold symbols, as they were written, and the values given to symbols since."""

    structure: Structure
    discount: Scalar
    start: Mapping[Label, Scalar] | None
    assigned: dict[str, Scalar]  # perhaps in terms of other symbols
    extras: Extras = NO_EXTRAS
    assumptions: tuple[Relation, ...] = ()

    @property
    def symbols(self) -> frozenset[str]:
        numbers = [self.discount, *(self.start or {}).values(), *self.assigned.values()]
        return self.structure.symbols.union(*map(symbols_of, numbers))

    def assuming(self, given: object) -> "WrittenModel":
        """Add inequalities that the symbols meet."""
        if given is None:
            return self
        with reading_field("assume", "the assumptions"):
            relations = read_relations(given)
            for relation in relations:
                if relation.sign == "=":
                    raise ModelError(f"{relation} is an equation. Give the symbol that value, under 'parameters'.")
                for symbol in sorted(relation.symbols - self.symbols):
                    raise ModelError(no_such_symbol(symbol, self.symbols))
        return self._replace(assumptions=tuple(dict.fromkeys((*self.assumptions, *relations))))

    def checked_assumptions(self, given: Mapping[str, Scalar]) -> tuple[Relation, ...]:
        """Return the assumptions that still have a symbol once values are put in. The others must hold."""
        left = []
        for written in self.assumptions:
            relation = Relation(substituted(written.left, given), written.sign, substituted(written.right, given))
            if relation.truth is False:
                raise ModelError(f"the model assumes {written}, but {relation} is false.", field="assume")
            left += [relation] if relation.truth is None else []
        return tuple(left)

    def assigning(self, changes: dict[str, Scalar]) -> "WrittenModel":
        """Add values for symbols, or change those that they have."""
        discount, given = self.discount, resolved(self.assigned)
        if DISCOUNT in changes and DISCOUNTED in self.structure.states[-1:]:  # even 1 would be passed over
            raise ModelError(why_undiscounted(self.structure, self.extras) or "the model's rows hold its discount.")
        known = self.symbols.union(*({*symbols_of(value)} - {symbol} for symbol, value in changes.items()))
        if DISCOUNT in changes and DISCOUNT not in symbols_of(discount):
            is_numeric = isinstance(substituted(discount, given), Fraction)
            discount = GAMMA if is_numeric or DISCOUNT not in known else discount
        for symbol in sorted(changes.keys() - known - {DISCOUNT}):
            raise LabelError(no_such_symbol(symbol, known))
        # After subs(r="2r"), the free r is the one inside that value. So a later subs(r=3) goes inside, and gives 6.
        free = {symbol for value in given.values() for symbol in symbols_of(value)}
        inner = {
            symbol: value
            for symbol, value in changes.items()
            if symbol in free and (symbol in self.assigned or not isinstance(value, Fraction))
        }
        assigned = {symbol: substituted(value, inner) for symbol, value in self.assigned.items()}
        assigned |= {symbol: value for symbol, value in changes.items() if not (symbol in inner and symbol in assigned)}
        assigned = {s: x for s, x in assigned.items() if isinstance(x, Fraction) or x != RationalFunction.symbol(s)}
        return self._replace(discount=discount, assigned=assigned)

    def checked_start(self, given: Mapping[str, Scalar]) -> tuple[dict[Label, Scalar] | None, Adjustment]:
        """Return the start with values put in for symbols, and what it took to make it sum to 1."""
        if self.start is None:
            return None, Adjustment()
        if [*self.start.values()] == [1]:  # one state, for certain
            return dict(self.start), Adjustment()
        written = [substituted(share, given) for share in self.start.values()]
        shares, adjustment = adjusted(written, self.structure.rounding, self.structure.noise) or (written, Adjustment())
        if fault := distribution_fault(shares):
            raise ModelError(f"the probabilities of the start {fault}", field="start")
        return dict(zip(self.start, shares, strict=True)), adjustment


def no_such_symbol(name: str, known: Collection[str]) -> str:
    hint = suggestion(name, known) or (f" It has {', '.join(sorted(known))}." if known else "")
    return f"the model has no symbol {quoted(name)}.{hint}"


def resolved(assigned: dict[str, Scalar]) -> dict[str, Scalar]:
    """Put numeric values into the values that mention them: p = 1 - q and q = 1/4 make p = 3/4."""
    while True:
        numeric: dict[str, Scalar] = {name: value for name, value in assigned.items() if isinstance(value, Fraction)}
        if all(numeric.keys().isdisjoint(symbols_of(value)) for value in assigned.values()):
            return assigned
        assigned = {name: substituted(value, numeric) for name, value in assigned.items()}


@lru_cache(maxsize=1024)  # the variants of an exercise give a formula's few symbols the same values again and again
def _at(formula: RationalFunction, ratios: tuple[tuple[int, int], ...]) -> Scalar:
    return substituted(formula, {name: coprime_fraction(*x) for name, x in zip(formula.symbols, ratios, strict=True)})


@collector_paused()
def with_values(structure: Structure, values: Mapping[str, Scalar]) -> Structure:
    """Return the rows with values put in for symbols."""
    results: dict[int, Scalar] = {}

    def value(number: Scalar) -> Scalar:
        if isinstance(number, Fraction):
            return number
        if id(number) not in results:
            given = [values.get(name) for name in number.symbols]
            ratios = tuple(x.as_integer_ratio() for x in given if isinstance(x, Fraction))
            results[id(number)] = _at(number, ratios) if len(ratios) == len(given) else substituted(number, values)
        return results[id(number)]

    rows = [[[(t, value(p), value(r)) for t, p, r in rows] for rows in state] for state in structure.rows]
    terminal = tuple(map(value, structure.terminal))
    symbols = frozenset().union(*map(symbols_of, results.values()))
    return replace(structure, rows=rows, terminal=terminal, symbols=symbols)


@collector_paused()
def checked_table(structure: Structure, objective: str) -> tuple[Structure, CompiledTable]:
    """Compile the rows. Probabilities that are not a distribution are refused, unless the cause is only rounding."""
    check_growth(structure)
    sense = 1 if objective == "max" else -1
    table = compile_table(structure.rows, structure.terminal, sense)
    changed: dict[int, list[Rows]] = {}
    adjustment = structure.adjustment
    seen: set[tuple[int, ...]] = set()  # lists of formulas that sum to 1, by identity: many actions share each
    for state, (choices, scale) in enumerate(zip(table.choices, table.scales, strict=True)):
        for action, choice in enumerate(choices):
            if type(rows := structure.rows[state][action]) is PaidMove:
                continue  # its weights are divided by their own sum
            # Whole weights that add up, from rows without a minus sign, are the common case and need no more.
            if choice.weights and type(choice.weights[0]) is int and sum(choice.weights) == scale:
                is_merged = len(choice.weights) < len(rows)
                if min([p.numerator for _, p, _ in rows] if is_merged else choice.weights) >= 0:  # type: ignore[union-attr]
                    continue
            probabilities = [p for _, p, _ in rows]
            if (identities := tuple(map(id, probabilities))) in seen:
                continue
            if found := adjusted(probabilities, structure.rounding, structure.noise):
                shares, change = found
                adjustment = adjustment.joined(change)
                actions = changed.setdefault(state, list(structure.rows[state]))
                actions[action] = [(t, p, r) for (t, _, r), p in zip(rows, shares, strict=True)]
            elif fault := distribution_fault(probabilities, structure.padded):
                naming = f"{quoted(structure.actions[state][action])} in {quoted(structure.states[state])}"
                raise ModelError(f"the probabilities of {naming} {fault}", row=structure.first_rows[state][action])
            else:
                seen.add(identities)
    if not changed:
        return structure, table
    states = [changed.get(state, actions) for state, actions in enumerate(structure.rows)]
    return checked_table(replace(structure, rows=states, adjustment=adjustment), objective)
