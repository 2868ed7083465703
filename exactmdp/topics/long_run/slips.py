"""The usual slips with average reward, chains, plans and linear programs."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from flint import fmpq

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import FieldElement, field_element
from exactmdp.arithmetic.values import Value
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run, StateNumbers
from exactmdp.topics.core.slip_rules import Attempt, Read, misreading, run_with, solving_again

_REFERENCES = 30  # states that are tried as the zero of relative values


def _changing(quantity: str, change: Callable[[FieldElement], FieldElement]) -> Callable[[Entry, Read], list[Value]]:
    """Return the figures of a slip that changes the finite values of one quantity, and leaves the others right."""

    def figures(entry: Entry, read: Read) -> list[Value]:
        value = read(entry)
        return [change(value) if entry.quantity == quantity and not isinstance(value, Infinity) else value]

    return figures


@misreading
def relative_values(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def shifted(reference: Label, entry: Entry, read: Read) -> list[Value]:
        return [read(entry) - read(entry._replace(labels=(reference,))) if entry.quantity == "bias" else read(entry)]

    for state in dict.fromkeys(mdp.nonterminal[:_REFERENCES] + mdp.nonterminal[-1:]):
        text = f"these are relative values, with 0 in {label_text(state)} instead of a long-run mean of 0"
        yield Attempt("relative-values", text, partial(shifted, state))


@misreading
def powers_of_the_opposite(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(entry: Entry, read: Read) -> list[Value]:
        power = entry.run.option("order")
        return [-read(entry) if isinstance(power, int) and power % 2 else read(entry)]

    yield Attempt("opposite-powers", "the value was expanded in powers of γ - 1, not of 1 - γ", figures)


@misreading
def balance_transposed(mdp: MDP, run: Run) -> Iterator[Attempt]:
    text = "μ = Pμ was solved in place of μ = μP, which gives every state the same share"
    if not mdp.exact_terminal:
        yield Attempt("balance-transposed", text, _changing("stationary", lambda share: fmpq(1, len(mdp.states))))


@misreading
def steps_miscounted(mdp: MDP, run: Run) -> Iterator[Attempt]:
    more, fewer = "the states on the way were counted, not the steps", "the last step was not counted"
    yield Attempt("off-by-one", more, _changing("steps", lambda steps: steps + 1))
    yield Attempt("off-by-one", fewer, _changing("steps", lambda steps: steps - 1 if steps else steps))


@misreading
def visits_normalised(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if mdp.exact_discount != 1:
        text, scale = "the discounted visits were multiplied by 1 - γ", 1 - field_element(mdp.exact_discount)
        quantity = "dual" if run.topic == "lp" else "occupancy"
        yield Attempt("visits-normalised", text, _changing(quantity, lambda visits: visits * scale))


@solving_again
def one_step_off(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def figures(extra: int, entry: Entry, read: Read) -> list[Value]:
        steps, plan = entry.run.option("steps"), entry.run.option("plan")
        if isinstance(steps, int):
            return [read(entry.with_options(steps=max(steps + extra, 0)))]
        return [read(entry.with_options(plan=plan[:-1]))] if isinstance(plan, tuple) and extra < 0 else []

    yield Attempt("off-by-one", "one step too many was taken", partial(figures, 1))
    yield Attempt("off-by-one", "one step too few was taken", partial(figures, -1))


@solving_again
def weights_of_one(mdp: MDP, run: Run) -> Iterator[Attempt]:
    ones = StateNumbers(tuple((state, Fraction(1)) for state in mdp.nonterminal))
    yield Attempt(
        "weights-of-one",
        "every state was given the weight 1",
        run_with(weights=ones),
    )
