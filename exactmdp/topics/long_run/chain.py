"""The topic of a Markov chain: its classes, its long run, and the time to its end."""

from collections.abc import Mapping
from fractions import Fraction

from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Heading, Inline, Paragraph, Table
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import generic, opening, start_text, states_text
from exactmdp.document.tables import Numbers, Words, policy_column, state_table, table
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.inputs import StartLike
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.long_run.chain import Chain, chain
from exactmdp.topics.core.data import Data, labelled_data, policy_data, values_data
from exactmdp.topics.core.options import CHAIN_POLICY, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Quantity
from exactmdp.topics.core.slips import discount, grid_turned, slip_ignored
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.long_run.chain_working import (
    absorption,
    absorption_by_state,
    chain_reason,
    chain_working,
    class_of,
    has_end,
    shares_in_class,
    start_of,
)
from exactmdp.topics.long_run.slips import balance_transposed, steps_miscounted, visits_normalised

SIDE_BY_SIDE = 5  # states or classes that fit in the columns of a table

START_OPTION = Option("start", Holds.START, "a state, or a distribution such as 'cool=1/2, warm=1/2'")


def _start(chain: Chain, start: StartLike | None) -> StartLike | None:
    """Return the start that is asked for, or else the chain's, or else the model's."""
    return next((each for each in (start, chain.start, chain.mdp.exact_start) if each is not None), None)


def chain_view(chain: Chain, start: StartLike | None = None) -> Document:
    """Show the recurrent classes, the long run, and the time to the end. Some of it needs a start."""
    mdp, classes = chain.mdp, chain.classes
    start = _start(chain, start)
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
        shares = {s: scalar(p) for s, p in start.items()} if isinstance(start, Mapping) else start_of(chain, start)
        origin = start_text(shares or {})
        document.append(Paragraph(["Start: ", origin, ". Occupancy is the expected discounted number of visits."]))
    document += [state_table(mdp, *columns), Heading("Recurrent classes", 2)]
    chances = [Numbers("probability", absorption(chain, start).__getitem__)] if several and start is not None else []
    document.append(
        table(
            first(range(len(classes)), "classes"),
            Words("states", lambda k: states_text(classes[k], 6)),
            Numbers("period", chain.periods.__getitem__),
            *chances,
        )
    )
    if len(classes) <= SIDE_BY_SIDE and (by_state := absorption_by_state(chain)):
        rows: list[list[Inline]] = [[label_text(state), *map(with_decimal, row)] for state, row in by_state.items()]
        document += [
            Heading("Absorption probabilities", 2),
            Table(["from", *(states_text(c, 3) for c in classes)], rows),
        ]
    elif several and start is None:
        document.append(Paragraph("Give a start to see the probability of each class."))
    if any(len(members) == 1 and mdp.actions(members[0]) for members in classes):
        document.append(Paragraph("A state that is never left counts as an end."))
    return document + generic(mdp, chain.policy)


def chain_data(chain: Chain, start: StartLike | None = None) -> Data:
    start, shares = _start(chain, start), shares_in_class(chain)
    known = start is not None
    return {
        "policy": policy_data(chain.policy),
        "classes": [
            {"states": labels_data(members), "period": str(period), "stationary": labelled_data(members, shares.get)}
            for members, period in zip(chain.classes, chain.periods, strict=True)
        ],
        "stationary": values_data(chain.stationary(start)) if known or len(chain.classes) == 1 else None,
        "absorption": [*map(exact_data, absorption(chain, start))] if known else None,
        "absorption_by_state": {
            label_text(s): [*map(exact_data, row)] for s, row in absorption_by_state(chain).items()
        },
        "expected_steps": values_data(chain.expected_steps) if has_end(chain) else None,
        "occupancy": values_data(chain.occupancy(start)) if known else None,
    }


def _class(chain: Chain, state: Label) -> int:
    if (k := class_of(chain, state)) is None:
        raise ClaimError(f"{quoted(state)} is transient, so it is in no recurrent class.")
    return k


TOPIC = Topic(
    "chain",
    Chain,
    chain,
    chain_view,
    options=(CHAIN_POLICY, START_OPTION),
    data=chain_data,
    working=chain_working,
    explains_terminals=True,
    quantities=(
        Quantity("stationary", Arguments.STATE, lambda chain, state: chain.stationary().exact(state)),
        Quantity("occupancy", Arguments.STATE, lambda chain, state: chain.occupancy().exact(state)),
        Quantity("steps", Arguments.STATE, lambda chain, state: chain.expected_steps.exact(state)),
        Quantity("absorption", Arguments.TWO_STATES, lambda chain, s, end: absorption(chain, s)[_class(chain, end)]),
        Quantity("absorbed", Arguments.STATE, lambda chain, end: absorption(chain, None)[_class(chain, end)]),
        Quantity("period", Arguments.STATE, lambda chain, state: Fraction(chain.periods[_class(chain, state)])),
    ),
    reason=chain_reason,
    slips=(grid_turned, balance_transposed, steps_miscounted, visits_normalised, discount, slip_ignored),
)
