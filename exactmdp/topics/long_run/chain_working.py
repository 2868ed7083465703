"""The figures of a Markov chain and their working: classes, balance, absorption, expected steps and occupancy."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import gcd

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.backups import namer
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Items, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.phrases import applied, generic, named, start_text, states_text
from exactmdp.english import counted, listing
from exactmdp.model.inputs import StartLike
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.long_run.chain import Chain
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.long_run.sums_working import (
    ONE,
    ZERO,
    Equation,
    LinearSystem,
    Moves,
    added,
    combination,
    first_step_system,
    known_finite,
    worked_states,
    worked_sum,
)
from exactmdp.topics.values.working import the_policy

_EVERY_START = 60  # states; each start is a linear solve of its own
_CLASSES = 6  # that are worked through


def has_end(chain: Chain) -> bool:
    """Tell whether some state is never left."""
    return any(len(members) == 1 for members in chain.classes)


def transient(chain: Chain) -> list[Label]:
    recurrent = {state for members in chain.classes for state in members}
    return [state for state in chain.mdp.nonterminal if state not in recurrent]


def class_of(chain: Chain, state: Label) -> int | None:
    """Return the position of a state's recurrent class; None for a transient state."""
    return next((k for k, members in enumerate(chain.classes) if state in members), None)


def start_of(chain: Chain, start: StartLike | None = None) -> Mapping[Label, Scalar] | None:
    """Return the probability of each state in which the chain may start; None if it has no start."""
    if start is None and chain.start is None and chain.mdp.exact_start is None:
        return None
    first = chain.distribution(0, start)
    return {state: known_finite(first.exact(state)) for state in first if first.exact(state)}


def absorption(chain: Chain, start: StartLike | None) -> list[Scalar]:
    """Return the probability of ending in each class."""
    chances = chain.absorption(start)
    return [known_finite(chances.exact(name)) for name in chances]


def absorption_by_state(chain: Chain) -> dict[Label, list[Scalar]]:
    """Return the chance of each class from each transient state of a small chain with several classes."""
    if len(chain.classes) == 1 or len(chain.mdp.nonterminal) > _EVERY_START:
        return {}
    return {state: absorption(chain, state) for state in transient(chain)}


def shares_in_class(chain: Chain) -> dict[Label, Scalar]:
    """Return each recurrent state's share in the stationary distribution of its own class."""
    pairs = zip(chain.classes, chain.stationary_distributions, strict=True)
    return {state: known_finite(shares.exact(state)) for members, shares in pairs for state in members}


def class_text(members: Sequence[Label]) -> str:
    return "{" + states_text(members, 6) + "}"


def worked_classes(chain: Chain) -> Sequence[int]:
    """Return the positions of the classes to work through. A terminal state leaves nothing to work out."""
    return first([k for k, members in enumerate(chain.classes) if chain.mdp.actions(members[0])], "classes", _CLASSES)


def _period_text(chain: Chain, k: int) -> str:
    """Find enough lengths of a return to one state for their greatest common divisor to be the period."""
    state, period, moves = chain.classes[k][0], chain.periods[k], Moves(chain.mdp, chain.policy)
    if not chain.mdp.actions(state):
        return "It is a terminal state, which is never left, so the period is 1."
    leaving = cache(moves.leaving)
    reached, steps, lengths = {state}, 0, list[int]()
    while gcd(*lengths) != period:
        reached, steps = {target for source in reached for target in leaving(source)}, steps + 1
        if state in reached and gcd(*lengths, steps) != gcd(*lengths):
            lengths.append(steps)
    counts = counted(steps, "step") if len(lengths) == 1 else listing([f"{n:,}" for n in lengths]) + " steps"
    divisor = f", and only after multiples of {period:,}" if period > 1 else ""
    return f"The chain can return to {named([state])} after {counts}{divisor}, so the period is {period:,}."


def classes_text(chain: Chain, periods: bool) -> Document:
    """List the recurrent classes and the transient states."""
    items: list[Inline] = []
    for k in first(range(len(chain.classes)), "classes", 2 * _CLASSES):
        members = chain.classes[k]
        if not chain.mdp.actions(members[0]):
            items.append(f"{class_text(members)}, a terminal state.")
        else:
            items.append(f"{class_text(members)}. {_period_text(chain, k)}" if periods else class_text(members))
    passing = transient(chain)
    return [
        Paragraph("A recurrent class is a set of states that all lead to each other, and to no other state. Here:"),
        Items(items),
        Paragraph(
            f"Transient, and so left for good in the end: {named(passing)}." if passing else "None is transient."
        ),
    ]


def _balance_system(chain: Chain, k: int) -> LinearSystem:
    members = chain.classes[k]
    columns = Moves(chain.mdp, chain.policy).entering(members)
    return LinearSystem(namer("μ"), members, lambda s: (columns[s], ZERO), chain.step_distributions[k].exact)


def balance(chain: Chain, k: int, focus: Label) -> Document:
    """Work out the stationary distribution of one class."""
    members = chain.classes[k]
    if len(members) == 1 or not worked_states(members, focus):
        return []
    system, ones = _balance_system(chain, k), dict.fromkeys(members, ONE)
    return [
        Paragraph(
            [f"In {class_text(members)}, a state's long-run share ", formula("μ"), " equals the flow into that state:"]
        ),
        system.written(focus),
        Paragraph("The last balance equation follows from the others. In its place, the shares sum to 1:"),
        Equations([formula(combination(ones, system.unknown), " = 1")]),
        *system.solved(focus, {members[-1]: (ones, ONE)}),
        *_time_shares(chain, k, focus),
    ]


def _time_shares(chain: Chain, k: int, focus: Label) -> Document:
    """Where actions take time, go from the shares of the steps to those of the time."""
    if not chain.mdp.extras.times:
        return []
    members, moves, shares = chain.classes[k], Moves(chain.mdp, chain.policy), chain.step_distributions[k].exact
    mean = added(products := [(shares(state), moves.time(state)) for state in members])
    lines = [
        worked_sum(
            applied("share", s), [(shares(s), scalar(moves.time(s) / mean))], chain.stationary_distributions[k].exact(s)
        )
        for s in worked_states(members, focus)
    ]
    words = (
        "These are shares of the steps. For the share of the time, weigh each by its mean time over that of all steps:"
    )
    return [Paragraph(words), Equations([worked_sum(formula("τ"), products, mean), *lines])]


def _absorption_system(chain: Chain, k: int) -> LinearSystem:
    members, passing = set(chain.classes[k]), transient(chain)
    is_passing = set(passing).__contains__

    @cache
    def chance(state: Label) -> Scalar:
        if is_passing(state):
            return absorption(chain, state)[k]
        return ONE if state in members else ZERO

    return first_step_system(Moves(chain.mdp, chain.policy), namer("f"), passing, chance)


def _from_start(chain: Chain, k: int, left: Math) -> Math:
    """Write the probability of ending in a class, as the mean over the first state."""
    chance, start = _absorption_system(chain, k).solution, start_of(chain) or {}
    products = [(share, chance(state)) for state, share in start.items()]
    return worked_sum(left, products, absorption(chain, start)[k])


def _absorption(chain: Chain, focus: Label) -> Document:
    if len(chain.classes) == 1 or not worked_states(transient(chain), focus):
        return []
    document: Document = [Heading("Absorption probabilities", 2)]
    for k in first(range(len(chain.classes)), "classes", _CLASSES):
        system = _absorption_system(chain, k)
        words = f" be the probability of ending in {class_text(chain.classes[k])}: 1 there, and 0 in any other class."
        document += [
            Paragraph(["Let ", formula("f(s)"), words, " From a transient state, look at the first step:"]),
            system.written(focus),
            *system.solved(focus),
        ]
    return document


def _share_line(chain: Chain, state: Label) -> Inline:
    """Say how a state's long-run share follows from its share in its own class."""
    if (k := class_of(chain, state)) is None:
        return f"The chain leaves {named([state])} for good in the end, so its long-run share is 0."
    products = [(absorption(chain, start_of(chain))[k], chain.stationary_distributions[k].exact(state))]
    return worked_sum(applied("share", state), products, chain.stationary(start_of(chain)).exact(state))


def _long_run(chain: Chain, focus: Label) -> Document:
    if len(chain.classes) == 1:
        lead = "With one recurrent class, the start does not matter. A transient state has the long-run share 0"
        ending = ", and the state that is never left has 1." if has_end(chain) else "."
        return [Paragraph(lead + ending)]
    if (start := start_of(chain)) is None:
        return [Paragraph("With several recurrent classes, the long run depends on the start. Give one to see it.")]
    recurrent = [state for members in chain.classes for state in members]
    lines = [_share_line(chain, state) for state in worked_states(recurrent, focus)]
    words = ", a state's long-run share is the probability of ending in its class, times its share there."
    return [
        Paragraph(["From the start (", start_text(start), ")", words, " A transient state has 0."]),
        *([Equations(lines)] if lines else []),
    ]


def _steps_system(chain: Chain) -> LinearSystem:
    steps = chain.expected_steps.exact
    ending = [state for state in transient(chain) if not isinstance(steps(state), Infinity)]
    return first_step_system(Moves(chain.mdp, chain.policy), namer("T"), ending, steps, lambda state: ONE)


def _steps(chain: Chain, focus: Label) -> Document:
    if not has_end(chain):
        return []
    system, states = _steps_system(chain), chain.mdp.nonterminal if focus is None else [focus]
    words = " be the expected number of steps until a state that is never left. It is 0 in such a state."
    document: Document = [Heading("Expected steps to the end", 2), Paragraph(["Let ", formula("T(s)"), words])]
    if endless := [state for state in states if isinstance(system.solution(state), Infinity)]:
        document.append(Paragraph(f"It is infinite from {named(endless)}, where the end may never come."))
    if worked_states(system.states, focus):
        document += [Paragraph("Count the first step, and then those that follow:"), system.written(focus)]
        document += system.solved(focus)
    return document


def _occupancy_system(chain: Chain) -> LinearSystem:
    mdp, start = chain.mdp, start_of(chain) or {}
    sources = transient(chain) if mdp.exact_discount == 1 else mdp.nonterminal
    columns = Moves(mdp, chain.policy).entering(sources)

    def equation(state: Label) -> Equation:
        weights = {source: added([(mdp.exact_discount, p)]) for source, p in columns.get(state, {}).items()}
        return weights, start.get(state, ZERO)

    return LinearSystem(namer("x"), [*sources, *mdp.exact_terminal], equation, chain.occupancy(start).exact)


_VISITS_FOR_EVER = "At γ = 1, a recurrent state that has actions is visited infinitely often if it can be reached."


def _occupancy(chain: Chain, focus: Label) -> Document:
    if (start := start_of(chain)) is None:
        return []
    system = _occupancy_system(chain)
    words = (
        "). It is the probability of starting there, and γ times the flow into it. "
        "Nothing flows out of a terminal state, so that counts once."
    )
    lead = " be the expected discounted number of visits to a state, from the start ("
    document: Document = [Heading("Occupancy", 2), Paragraph(["Let ", formula("x(s)"), lead, start_text(start), words])]
    if worked_states(system.states, focus):
        document += [system.written(focus), *system.solved(focus)]
    return [*document, Paragraph(_VISITS_FOR_EVER)] if len(system.states) < len(chain.mdp.states) else document


def chain_working(chain: Chain, focus: Focus) -> Document:
    """Find the classes, and then each figure of the chain from its own linear system."""
    document: Document = [Heading("The classes of the chain", 2), *the_policy(chain.mdp, chain.policy)]
    document += [*classes_text(chain, periods=True), *_absorption(chain, focus.state), Heading("The long run", 2)]
    for k in worked_classes(chain):
        document += balance(chain, k, focus.state)
    for section in _long_run, _steps, _occupancy:
        document += section(chain, focus.state)
    return document + generic(chain.mdp, chain.policy)


def chain_reason(chain: Chain, entry: Entry) -> Inline:
    """Give the equation that fixes a figure, with the numbers put in."""
    state = entry.labels[0]
    k = class_of(chain, state)
    if entry.quantity == "period":
        return "" if k is None else _period_text(chain, k)
    if entry.quantity in ("absorption", "absorbed"):
        return _absorption_reason(chain, *entry.labels)
    if entry.quantity == "stationary":
        if k is None:
            return _share_line(chain, state)
        if len(chain.classes) > 1:
            return ["It is the probability of its class, times its share there: ", _share_line(chain, state), "."]
        if len(chain.classes[k]) == 1:
            return f"The chain ends in {named([state])} for certain, and stays there."
        if chain.mdp.extras.times:
            return "It is the state's share of the steps, weighed by the mean time that a step from it takes."
        return ["The shares sum to 1, and each equals the flow into it: ", _balance_system(chain, k).check(state), "."]
    if entry.quantity == "steps":
        system = _steps_system(chain)
        if state in system.states:
            return ["Count the first step, and then those that follow: ", system.check(state), "."]
        return "The end may never come from there." if system.solution(state) else "That state is itself an end."
    system = _occupancy_system(chain)
    if state not in system.states:
        return _VISITS_FOR_EVER
    return ["It is the probability of starting there, and γ times the flow into it: ", system.check(state), "."]


def _absorption_reason(chain: Chain, *labels: Label) -> Inline:
    k = class_of(chain, labels[-1])
    assert k is not None
    lead = [formula("f"), f" is the probability of ending in {class_text(chain.classes[k])}. "]
    if len(labels) == 1:
        start = start_of(chain) or {}
        if len(start) != 1:
            return ["Here ", lead, "Over the start, ", _from_start(chain, k, formula("f")), "."] if start else ""
        labels = (*start, *labels)
    if class_of(chain, labels[0]) is not None:
        return f"The chain never leaves the class of state {label_text(labels[0])}."
    return ["Here ", lead, "By the first step, ", _absorption_system(chain, k).check(labels[0]), "."]
