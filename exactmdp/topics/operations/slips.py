"""The usual slips in operations research."""

from collections.abc import Callable, Iterator

from flint import fmpq

from exactmdp.arithmetic.scalars import field_element
from exactmdp.arithmetic.values import Value
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.solvers.operations.gain_rounds import TESTS
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run
from exactmdp.topics.core.slip_rules import Attempt, Read, miscounted, misreading, run_with, solving_again

_REFERENCES = 12  # states that are tried as the zero of relative values


def instead(quantities: str, figure: Callable[[Entry, Read], Value]) -> Callable[[Entry, Read], list[Value]]:
    """Return the figures of a slip that spoils some quantities, and leaves the others right."""
    return lambda entry, read: [figure(entry, read) if entry.quantity in quantities.split() else read(entry)]


@solving_again
def times_ignored(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if mdp.extras.times:
        model = mdp.replace(times=None, continuous=False)
        yield Attempt("times-ignored", "decisions were counted, as if each took one unit of time", model=model)


@solving_again
def other_reference(mdp: MDP, run: Run) -> Iterator[Attempt]:
    for state in dict.fromkeys(mdp.states[:_REFERENCES] + mdp.states[-1:]):
        yield Attempt("other-reference", f"the values are relative to {label_text(state)}", run_with(relative_to=state))


@solving_again
def other_test(mdp: MDP, run: Run) -> Iterator[Attempt]:
    for book in TESTS:
        yield Attempt(
            "other-test", f"this is another book's test quantity, that of 'tests: {book}'", run_with(test=book)
        )


@misreading
def bias_for_relative(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def bias(entry: Entry, read: Read) -> Value:
        return read(Entry("bias", Run("average").with_options(policy=run.policy), entry.labels))  # type: ignore[no-any-return]

    yield Attempt("bias-for-relative", "this is the bias, which has long-run mean 0", instead("V", bias))


@solving_again
def sweep_miscounted(mdp: MDP, run: Run) -> Iterator[Attempt]:
    for more, word in (1, "more"), (-1, "fewer"):
        detail = f", and one {word} was made"
        yield Attempt("off-by-one", "the sweep number is off by one", miscounted("sweeps", more), detail=detail)


@solving_again
def not_relative(mdp: MDP, run: Run) -> Iterator[Attempt]:
    yield Attempt("not-relative", "the reference state's value was not taken off", run_with(relative_to=None))


@misreading
def bounds_swapped(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def other(entry: Entry, read: Read) -> Value:
        return read(entry._replace(quantity="upper" if entry.quantity == "lower" else "lower"))  # type: ignore[no-any-return]

    yield Attempt("bounds-swapped", "the two bounds were swapped", instead("lower upper", other))


@misreading
def probability_for_frequency(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def chance(entry: Entry, read: Read) -> Value:
        state: Label = entry.labels[0]
        total = sum((read(entry._replace(labels=(state, action))) for action in mdp.actions(state)), fmpq())
        return read(entry) / (total or 1)  # type: ignore[no-any-return]

    text = "this is the probability of the action in its state, not how often the two occur together"
    yield Attempt("probability-for-frequency", text, instead("dual frequency", chance))


@misreading
def frequency_for_probability(mdp: MDP, run: Run) -> Iterator[Attempt]:
    figures = instead("chance", lambda entry, read: read(entry._replace(quantity="frequency")))
    yield Attempt("frequency-for-probability", "the frequency was not divided by that of its state", figures)


@solving_again
def constraints_ignored(mdp: MDP, run: Run) -> Iterator[Attempt]:
    yield Attempt("constraints-ignored", "the constraints were left out", run_with(constraints=()))


@misreading
def totals_normalised(mdp: MDP, run: Run) -> Iterator[Attempt]:
    if run.option("criterion") != "average":
        scale = 1 - field_element(mdp.exact_discount)
        figures = instead("constrained frequency", lambda entry, read: read(entry) * scale)
        yield Attempt("visits-normalised", "the discounted visits were multiplied by 1 - γ", figures)


@misreading
def index_misread(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def one_step(entry: Entry, read: Read) -> list[Value]:
        if not entry.labels:
            return []
        state = mdp.index(entry.labels[0])
        rewards = [
            mdp.table.sense * choice.reward / fmpq(mdp.table.scales[state]) for choice in mdp.table.choices[state]
        ]
        return rewards if len(rewards) == 1 else [rewards[0] - rewards[1], rewards[1] - rewards[0]]

    yield Attempt("one-step-index", "only the first step's reward was counted", one_step)
    if run.option("criterion") != "average" and (rest := 1 - field_element(mdp.exact_discount)):
        text = "this is the lump sum for retiring, which is the index over 1 - γ"
        yield Attempt("retirement-index", text, lambda entry, read: [read(entry) / rest])


@misreading
def passage_misread(mdp: MDP, run: Run) -> Iterator[Attempt]:
    def changed(change: Callable[[fmpq], fmpq]) -> Callable[[Entry, Read], list[Value]]:
        return lambda entry, read: [change(time) if isinstance(time := read(entry), fmpq) else time]

    text = "this is the time in the other direction"
    yield Attempt("direction-reversed", text, lambda entry, read: [read(entry._replace(labels=entry.labels[::-1]))])
    yield Attempt(
        "share-for-time", "this is 1 over the mean time, as a long-run share is", changed(lambda time: 1 / time)
    )
    if not mdp.extras.times:
        yield Attempt("off-by-one", "the first step was not counted", changed(lambda time: time - 1))
        yield Attempt("off-by-one", "the states on the way were counted, not the steps", changed(lambda time: time + 1))


@solving_again
def stages_misread(mdp: MDP, run: Run) -> Iterator[Attempt]:
    yield Attempt("stages-left", "the stages were counted from the end", run_with(backwards=True))
    yield Attempt("forbidden-allowed", "the forbidden final states were allowed", run_with(lenient=True))
    if run.option("final") is not None:
        yield Attempt("final-dropped", "the final values were left at 0", run_with(final=None))
