"""The words and notation that the views share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from exactmdp.arithmetic.algebraic.spans import ByCase
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import INFINITY
from exactmdp.arithmetic.rational import approximate_text
from exactmdp.arithmetic.scalars import Number, Scalar, field_element, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.values import Exact
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Listed, Paragraph, between
from exactmdp.document.maths import Math, formula, name, separated
from exactmdp.document.numbers import Writable, symbol_math, value_math, with_decimal
from exactmdp.english import counted, plural
from exactmdp.model.conventions import ROW_CONVENTION
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.extras import DISCOUNTED
from exactmdp.solvers.results.mappings import Rule, ValueMap

BestActions = tuple[Label, ...] | ByCase[tuple[Label, ...]]
"""The best actions of a state, case by case if they depend on a symbol."""


def states_text(labels: Sequence[Label], limit: int = 12) -> str:
    """Write some states, and count those that are left out."""
    shown = first(labels, None, limit)
    text = ", ".join(map(label_text, shown))
    return f"{text} and {len(labels) - len(shown):,} more" if len(shown) < len(labels) else text


def named(states: Sequence[Label]) -> str:
    """Write some states in a sentence, where a numbered one must not be taken for an amount.

    >>> named(["cool", "warm"]), named([0, 1]), named(["2"])
    ('cool, warm', 'states 0, 1', 'state 2')
    """
    text = states_text(states)
    return f"{plural(len(states), 'state')} {text}" if text.lstrip("-")[:1].isdigit() else text


def applied(function: str | Math, *labels: Label) -> Math:
    """Write ``V(s)`` or ``Q(s, a)``. A state that brings its own brackets gets no second pair.

    >>> applied("V*", "(1,3)").text, applied("Q", "(1,3)", "up").text
    ('V*(1,3)', 'Q((1,3), up)')
    """
    return _applied(function, *map(label_text, labels))


@lru_cache(maxsize=4096)  # by their text, since the labels 1 and 1.0 are equal
def _applied(function: str | Math, *labels: str) -> Math:
    inside = separated(", ", map(name, labels))
    bracketed = len(labels) == 1 and inside.text[:1] + inside.text[-1:] == "()" and "," in inside.text
    return formula(function, inside) if bracketed else formula(function, "(", inside, ")")


def generic(mdp: MDP, policy: Mapping[Label, Rule] | None = None) -> Document:
    """Say where long-run formulas hold, if a probability of the model or the policy is symbolic."""
    shares = [p for rule in (policy or {}).values() if isinstance(rule, Mapping) for p in rule.values()]
    if mdp.symbolic_probabilities() or any(symbols_of(scalar(p)) for p in shares):
        return [Paragraph("The formulas hold where every probability that has a symbol in it is above 0.")]
    return []


def below_one(mdp: MDP) -> Document:
    """Say that formulas in a symbolic discount leave out γ = 1."""
    if isinstance(mdp.exact_discount, Fraction):
        return []
    return [Paragraph(["The formulas hold for ", formula("0 ≤ ", value_math(mdp.exact_discount), " < 1"), "."])]


def payoff(mdp: MDP) -> str:
    return "reward" if mdp.objective == "max" else "cost"


def per_step(mdp: MDP) -> str:
    return "per unit of time" if mdp.extras.times else "per step"


def actions_text(actions: Iterable[Label], separator: str = ", ") -> str:
    return Listed.of([*map(label_text, actions)], separator)


def rule_text(rule: Label | Mapping[Label, Writable]) -> Inline:
    """Write what a policy does in a state: an action, or actions with their probabilities."""
    if not isinstance(rule, Mapping):
        return label_text(rule)
    return between(", ", [[label_text(action), " ", value_math(share)] for action, share in rule.items()])


def symbol_equations(values: Iterable[tuple[str, Writable]], write: Callable[[Writable], Math]) -> list[Math]:
    """Write ``p = 0.3`` for each symbol and its value."""
    return [formula(symbol_math(symbol), " = ", write(value)) for symbol, value in values]


def given_equations(given: Mapping[str, Scalar], write: Callable[[Writable], Math]) -> list[Math]:
    """Do the same for the values that were given, but for the discount, which is stated by itself."""
    return symbol_equations((pair for pair in given.items() if pair[0] != DISCOUNT), write)


def terminals_text(ends: Iterable[tuple[Label, Writable]], write: Callable[[Writable], Math]) -> list[Inline]:
    """List terminal states with their values. The list is empty if there are none."""
    return between(", ", [[label_text(state), " (worth ", write(value), ")"] for state, value in ends])


def setting(mdp: MDP, discounted: bool = True) -> Paragraph:
    """Say which discount, values of symbols and conventions are in force."""
    discount = mdp.exact_discount
    if not discounted:
        words: list[Inline] = ["The discount plays no part."]
    elif isinstance(discount, Fraction):
        words = ["Discount ", formula("γ = ", with_decimal(discount)), "."]
    else:
        words = ["The discount ", value_math(discount), " is free."]
    if given := given_equations(mdp.given, value_math):
        words += [" Given ", between(", ", given), "."]
    if mdp.assumptions:
        words += [" Assumed: ", between(", ", [*map(value_math, mdp.assumptions)]), "."]
    if mdp.objective == "min":
        words.append(" The rewards are costs, and are minimised.")
    words += [f" {sentence}" for sentence in reading_notes(mdp)]
    if mdp.has_no_rewards:
        words.append(f" The model has no rewards: every step pays 0. {mdp.written_as.advice}".rstrip())
        if mdp.convention == ROW_CONVENTION.words:
            return Paragraph(words)
    return Paragraph([*words, f" Convention: {mdp.convention}."])


def reading_notes(mdp: MDP) -> list[str]:
    """Say what never ending is worth, if the model sets that, and whether probabilities were adjusted."""
    notes = []
    if mdp.unending:
        worth = INFINITY if mdp.unending == "inf" else -INFINITY
        notes.append(f"With no discount, a policy that may never reach a terminal state is worth {worth}.")
    if mdp.states[-1] == DISCOUNTED:
        notes.append(f"The discounting is in the rows, as a chance of ending in {DISCOUNTED}.")
    elif mdp.extras.times:
        notes.append("Actions take time: a step is one decision, and long-run means are per unit of time.")
    if limits := mdp.extras.constraints:
        notes.append(f"The model has {counted(len(limits), 'constraint')}, which only 'constrained' obeys.")
    if record := mdp.adjustment:
        where, miss = counted(record.distributions, "distribution"), approximate_text(record.largest_miss, 1)
        notes.append(f"Rounded probabilities in {where} missed 1 by up to {miss}, and were rescaled to sum to 1.")
    return notes


def opening(mdp: MDP, title: str, discounted: bool = True) -> Document:
    """Return a heading and the setting."""
    heading = f"{mdp.name}: {title}" if mdp.name else title[0].upper() + title[1:]
    return [Heading(heading), setting(mdp, discounted)]


def start_text(start: Mapping[Label, Scalar | Number]) -> Inline:
    """Name a first state, or describe its distribution."""
    states = [state for state, share in start.items() if share]
    if len(states) == 1:
        return label_text(states[0])
    if len(states) > 6:
        return f"a distribution over {len(states):,} states"
    return rule_text({state: start[state] for state in states})


def expected_at_start(mdp: MDP, values: ValueMap) -> Exact | None:
    """Return the expected value of the start under finite values; None without a start, or if they come in cases."""
    terms = [(share, values.exact(state)) for state, share in (mdp.exact_start or {}).items() if share]
    if len(terms) == 1:
        return terms[0][1]
    products = [
        field_element(share) * field_element(value)
        for share, value in terms
        if isinstance(value, Fraction | RationalFunction)
    ]
    return scalar(sum(products, field_element(0))) if terms and len(products) == len(terms) else None


def start_line(mdp: MDP, value: Writable | None, what: str = "Value") -> Document:
    if value is None or mdp.exact_start is None:
        return []
    start = start_text(mdp.exact_start)
    bracketed = start if isinstance(start, str) and start.startswith("(") else ["(", start, ")"]
    return [Paragraph([f"{what} of the start ", bracketed, ": ", with_decimal(value)])]
