"""The views of a Markov chain, and of its course over some steps."""

from collections.abc import Mapping
from typing import Any

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, Table
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import actions_text, counted, generic, listed, opening, payoff, start_text
from exactmdp.document.tables import Numbers, Words, policy_column, state_table, table
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.chain import Chain, Course
from exactmdp.topics.values.views import unending_aside

_EVERY_START = 60  # states; each start is a linear solve of its own
_SIDE_BY_SIDE = 5


def has_end(chain: Chain) -> bool:
    return any(len(members) == 1 for members in chain.classes)


def absorption_by_state(chain: Chain) -> dict[Label, list[Any]]:
    """Return the chance of each class from each transient state of a small chain with several classes."""
    if len(chain.classes) == 1 or len(chain.mdp.nonterminal) > _EVERY_START:
        return {}
    recurrent = {state for members in chain.classes for state in members}
    return {state: absorption(chain, state) for state in chain.mdp.nonterminal if state not in recurrent}


def absorption(chain: Chain, start: Any) -> list[Any]:
    chances = chain.absorption(start)
    return [chances.exact(name) for name in chances]


def shares_in_class(chain: Chain) -> dict[Label, Any]:
    """Return each recurrent state's share in the stationary distribution of its own class."""
    pairs = zip(chain.classes, chain.stationary_distributions, strict=True)
    return {state: shares.exact(state) for members, shares in pairs for state in members}


def chain_view(chain: Chain, start: Any = None) -> Document:
    """Show the recurrent classes, the long run, and the time to the end. Some of it needs a start."""
    mdp, classes = chain.mdp, chain.classes
    start = mdp.exact_start if start is None else start
    several = len(classes) > 1
    document = opening(mdp, "the chain of the policy" if mdp.table.has_choice else "the chain")
    columns: list[Numbers | Words] = [*policy_column(mdp, chain.policy)]
    if start is not None or not several:
        columns.append(Numbers("long-run share", chain.stationary(start).exact))
    if several and any(len(members) > 1 for members in classes):
        columns.append(Numbers("share in its class", shares_in_class(chain).get))
    if has_end(chain):
        columns.append(Numbers("steps to the end", chain.expected_steps.exact))
    if start is not None:
        columns.append(Numbers("occupancy", chain.occupancy(start).exact))
        origin = start_text(start if isinstance(start, Mapping) else {mdp.states[mdp.index(start)]: 1})
        document.append(Paragraph(["Start: ", origin, ". Occupancy is the expected discounted number of visits."]))
    document += [state_table(mdp, *columns), Heading("Recurrent classes", 2)]
    chances = [Numbers("probability", absorption(chain, start).__getitem__)] if several and start is not None else []
    document.append(
        table(
            first(range(len(classes)), "classes"),
            Words("states", lambda k: listed(classes[k], 6)),
            Numbers("period", chain.periods.__getitem__),
            *chances,
        )
    )
    if len(classes) <= _SIDE_BY_SIDE and (by_state := absorption_by_state(chain)):
        rows: list[list[Inline]] = [[label_text(state), *map(with_decimal, row)] for state, row in by_state.items()]
        document += [Heading("Absorption probabilities", 2), Table(["from", *(listed(c, 3) for c in classes)], rows)]
    elif several and start is None:
        document.append(Paragraph("Give a start to see the probability of each class."))
    if any(len(members) == 1 and mdp.actions(members[0]) for members in classes):
        document.append(Paragraph("A state that is never left counts as an end."))
    return document + generic(mdp, chain.policy)


def course_view(course: Course) -> Document:
    """Show the distribution after each step, or for many states after the last, and the expected return."""
    mdp, count = course.mdp, len(course.distributions) - 1
    document = opening(mdp, counted(count, "step") if course.actions is None else "a fixed plan")
    document += [Paragraph(f"Plan: {actions_text(course.actions)}.")] if course.actions else []
    if len(mdp.states) <= _SIDE_BY_SIDE:
        rows: list[list[Inline]] = [
            [str(step), *(with_decimal(course.distributions[step].exact(state)) for state in mdp.states)]
            for step in [*first(range(count), "earlier steps", 20), count]
        ]
        document.append(Table(["step", *map(label_text, mdp.states)], rows, "r"))
    else:
        reached = [state for state in mdp.states if course.distribution.exact(state)]
        header = f"probability after {counted(count, 'step')}"
        document.append(state_table(mdp, Numbers(header, course.distribution.exact), states=reached))
    total = f"Expected discounted {payoff(mdp)} of {'this step' if count == 1 else 'these steps'}"
    total += ", with the value of any terminal reached: " if any(mdp.structure.terminal) else ": "
    return [
        *document,
        Paragraph([total, with_decimal(course.exact_return)]),
        *unending_aside(mdp, "a fixed number of steps"),
    ]
