"""The best policy under constraints: its program, its frequencies, and the price of each constraint."""

from fractions import Fraction
from typing import cast

from exactmdp.arithmetic.linear.simplex import Restriction
from exactmdp.arithmetic.rational import to_fmpq, to_fraction
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.json_values import exact_data, labels_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard, with_decimal
from exactmdp.document.phrases import applied, named, opening, payoff, per_step, start_text
from exactmdp.document.tables import Numbers, Words, pair_table, table, taken
from exactmdp.english import counted
from exactmdp.errors import ClaimError
from exactmdp.model.inputs import ConstraintsLike, StartLike
from exactmdp.model.labels import Label, Labels, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.extras import DISCOUNTED
from exactmdp.solvers.operations.constrained import Constrained, constrained
from exactmdp.topics.core.data import Data, mapping_data, policy_data
from exactmdp.topics.core.options import CRITERION, Holds, Option
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.slips import discount, flipped_sign, max_for_min
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.long_run.chain import START_OPTION
from exactmdp.topics.long_run.chain_working import class_text
from exactmdp.topics.long_run.sums_working import combination, worked_sum
from exactmdp.topics.operations.programs import meaning_of_x, need_one_frequency
from exactmdp.topics.operations.slips import (
    constraints_ignored,
    frequency_for_probability,
    probability_for_frequency,
    times_ignored,
    totals_normalised,
)


def _variable(found: Constrained, j: Label) -> Math:
    second, place = divmod(cast(int, j), len(found.flows.pairs))
    return applied("y" if second else "x", *found.flows.labels(place))


def _row(found: Constrained, row: Restriction) -> Math:
    weights: dict[Label, Fraction] = {j: to_fraction(c) for j, c in row.coefficients.items()}
    left = combination(weights, lambda j: _variable(found, j))
    return formula(left, f" {row.relation} ", blackboard(to_fraction(row.bound)))


def _own_rows(found: Constrained) -> list[Restriction]:
    return list(found.face.rows[len(found.face.rows) - len(found.constraints) :])


def _aim(found: Constrained) -> Inline:
    mdp = found.mdp
    what = f"mean {payoff(mdp)} {per_step(mdp)}" if found.criterion == "average" else f"discounted {payoff(mdp)}"
    return [what, ", from any state," if found.start is None else [" from the start (", start_text(found.start), ")"]]


def _answer(found: Constrained, focus: Label = None) -> Document:
    rows, x, policy = _own_rows(found), found.frequencies, found.policy or {}
    pairs = [pair for pair in x if (x[pair] or pair[1] in policy.get(pair[0], ())) and focus in (None, pair[0])]
    pairs = [pair for pair in pairs if pair[0] != DISCOUNTED]
    chance = [Numbers("probability", lambda pair: policy.get(pair[0], {}).get(pair[1]))] if policy else []
    document: Document = [
        Paragraph(["The best ", _aim(found), " is ", with_decimal(found.value), "."]),
        pair_table(
            first(pairs, "actions"),
            *chance,
            Numbers(formula("x"), x.__getitem__),
        ),
    ]
    if found.policy is None:
        groups = "; ".join(map(class_text, first(found.classes, None, 6)))
        where = "every state" if found.start is None else "the start"
        words = (
            f"No stationary policy has these frequencies from {where}, so none is claimed. They keep to "
            f"{counted(len(found.classes), 'class', 'classes')} of states, with no flow between them: {groups}. To "
            "share the time out so, a policy may have to change with time, or remember a first choice."
        )
        if found.start is not None:
            words += " If other frequencies are as good, a stationary policy may have those; not all were tried."
        document.append(Paragraph(words))
    if not rows:
        return document
    document += [
        Heading("The constraints", 2),
        Equations(
            [
                [f"{k + 1}. ", f"{found.constraints[k].name}: " * bool(found.constraints[k].name), _row(found, row)]
                for k, row in enumerate(rows)
            ]
        ),
        table(
            range(len(rows)),
            Words("constraint", lambda k: str(k + 1)),
            Numbers("left side", found.totals.__getitem__),
            Numbers("price", found.prices.__getitem__),
        ),
    ]
    meaning = "A price is how much better the value gets for each unit by which the constraint is eased"
    equations = "; for an equation, by which its bound is raised." if any(row.relation == "=" for row in rows) else "."
    kinks = [str(k + 1) for k, is_only in enumerate(found.only_prices) if not is_only]
    kink = f" For {', '.join(kinks)} it is one of several, as easing and tightening differ." if kinks else ""
    return [*document, Paragraph(meaning + equations + kink)]


def _meaning(found: Constrained) -> Inline:
    words = (
        meaning_of_x(found.mdp)
        if found.criterion == "average"
        else "the discounted time that is spent in s under a"
        if found.mdp.extras.continuous
        else "the discounted number of times that a is taken in s"
    )
    return ["Here ", formula("x(s, a)"), f" is {words}."]


def view(found: Constrained) -> Document:
    title = "the best policy under constraints"
    return [*opening(found.mdp, title, found.criterion != "average"), Paragraph(_meaning(found)), *_answer(found)]


def data(found: Constrained) -> Data:
    frequencies: dict[str, Data] = {}
    for (state, action), amount in found.frequencies.items():
        frequencies.setdefault(label_text(state), {})[label_text(action)] = exact_data(amount)
    limits = zip(found.constraints, found.totals, found.prices, found.only_prices, strict=True)
    return {
        "criterion": found.criterion,
        "value": exact_data(found.value),
        "policy": found.policy and policy_data(found.policy),
        "prices": [*map(exact_data, found.prices)],
        "constraints": [
            {
                "name": c.name,
                "relation": c.relation,
                "bound": exact_data(c.bound),
                "total": exact_data(total),
                "price": exact_data(price),
                "only_price": is_only,
            }
            for c, total, price, is_only in limits
        ],
        "frequencies": frequencies,
        "classes": [*map(labels_data, found.classes)],
        "start": found.start and mapping_data(found.start),
    }


def _rewards(found: Constrained) -> dict[Label, Fraction]:
    return {j: to_fraction(found.mdp.table.sense * r) for j, r in enumerate(found.flows.rewards) if r}


def _value_line(found: Constrained) -> Math:
    x = list(found.frequencies.values())
    products = [(r, x[cast(int, j)]) for j, r in _rewards(found).items() if x[cast(int, j)]]
    return worked_sum(formula("value"), products, found.value)


def _decisions(found: Constrained, state: Label) -> dict[Label, Fraction]:
    """Return how often each of a state's actions is chosen."""
    flows, actions = found.flows, found.mdp.actions(state)
    return {a: found.frequencies[state, a] * to_fraction(flows.decisions[flows.variable(state, a)]) for a in actions}


def _chance_line(found: Constrained, state: Label, action: Label) -> Math:
    counts = _decisions(found, state)
    whole = sum(counts.values(), Fraction())
    return worked_sum(applied("π", state, action), [(1 / whole, counts[action])], counts[action] / whole)


def _duality(found: Constrained) -> Math:
    """Write the dual's objective: each bound times its price, with the model's signs."""
    rows, sense = zip(found.face.rows, found.face.vertex.prices, strict=True), found.mdp.table.sense
    products = [(to_fraction(row.bound), to_fraction(sense * price)) for row, price in rows if row.bound and price]
    return worked_sum(formula("dual"), products, found.value)


def working(found: Constrained, focus: Focus) -> Document:
    mdp, own = found.mdp, _own_rows(found)
    balance = [row for row in found.face.rows[: len(found.face.rows) - len(own)] if row.coefficients]
    words = "What leaves a state, less γ times what enters it, is the probability of starting there:"
    if found.criterion == "average":
        words = "What leaves a state equals what enters it, which in the last state follows from the others. "
        words += (
            "The time adds up to 1:" if found.start is None else "A second flow y carries the start to where x stays:"
        )
    mixing = [
        (s, a) for s, rule in (found.policy or {}).items() if len(rule) > 1 for a in rule if found.frequencies[s, a]
    ]
    document: Document = [
        Heading("The linear program", 2),
        Paragraph([_meaning(found), f" We {mdp.objective}imise the ", _aim(found), " over ", formula("x ≥ 0"), ":"]),
        Equations([combination(_rewards(found), lambda j: _variable(found, j))]),
        Paragraph(words),
        Equations([_row(found, row) for row in first(balance, "equations", 25)]),
    ]
    if own:
        document += [Paragraph("The constraints are"), Equations([_row(found, row) for row in own])]
    document += [
        Heading("The solution", 2),
        Paragraph(
            "The simplex method finds x, and a multiplier for each row. The objectives agree, so both are optimal:"
        ),
        Equations([_value_line(found), _duality(found)]),
    ]
    if mixing:
        lines = [_chance_line(found, *pair) for pair in first(mixing, "probabilities", 24)]
        document += [
            Paragraph("A state takes its actions in proportion to how often they are chosen:"),
            Equations(lines),
        ]
    return document + _answer(found, focus.state)


def reason(found: Constrained, entry: Entry) -> Inline:
    if entry.quantity == "constrained":
        return ["With the best frequencies, ", _value_line(found), "."]
    if entry.quantity == "chance":
        return ["It is the action's share of the choices in its state: ", _chance_line(found, *entry.labels), "."]
    if entry.quantity == "frequency":
        return _meaning(found)
    k = _constraint(found, *entry.labels)
    if found.totals[k] != found.constraints[k].bound:
        return ["The constraint does not bind: its left side is ", blackboard(found.totals[k]), "."]
    return "It is how much better the value gets for each unit by which the constraint is eased."


def _frequency(found: Constrained, state: Label, action: Label) -> Fraction:
    need_one_frequency(found.flows, found.face, state, action)
    return found.frequencies[state, action]


def _chance(found: Constrained, state: Label, action: Label) -> Fraction:
    if found.policy is None:
        raise ClaimError("no stationary policy was found that attains the best frequencies.")
    if not any(_decisions(found, state).values()):
        raise ClaimError(f"the frequency of {named([state])} is 0, so the solution does not fix what is done there.")
    chance = found.policy[state].get(action, Fraction())
    places = {other: found.flows.variable(state, other) for other in found.mdp.actions(state)}
    if not found.face.fixes(
        {j: (int(a == action) - to_fmpq(chance)) * found.flows.decisions[j] for a, j in places.items()}
    ):
        raise ClaimError("several policies are optimal, and this probability differs between them.")
    return chance


def _constraint(found: Constrained, name: Label = None) -> int:
    """Return the position of a constraint, given its name or its number from 1."""
    count = len(found.constraints)
    if name is None and count != 1:
        raise ClaimError(f"there are {count} constraints. Name one, as in price(1).")
    names = {c.name: k for k, c in enumerate(found.constraints) if c.name}
    known = {str(k + 1): k for k in range(count)} | names
    return 0 if name is None else [*known.values()][Labels(known, "constraint").find(name)]


def _price(found: Constrained, name: Label = None) -> Fraction:
    if not found.only_prices[k := _constraint(found, name)]:
        raise ClaimError("this constraint has several prices, since to ease it and to tighten it differ.")
    return found.prices[k]


def _solve(
    mdp: MDP,
    constraints: ConstraintsLike | None = None,
    criterion: str | None = None,
    start: StartLike | None = None,
    optional: bool = False,
) -> Constrained:
    """Solve. A frequency may also be claimed of a model with no constraints, for which they are `optional`."""
    is_free = optional and constraints is None and not mdp.extras.constraints
    return constrained(mdp, () if is_free else constraints, criterion, start=start)


CONSTRAINT = Option(
    "constraints",
    Holds.TEXT,
    "such as 'x(*, mend) + 2*x(worn, run) <= 0.08', in place of the model's own; may be repeated",
    spelling="constraint",
    repeated=True,
)

TOPIC = Topic(
    "constrained",
    Constrained,
    _solve,
    view,
    options=(CONSTRAINT, CRITERION, START_OPTION),
    data=data,
    working=working,
    quantities=(
        Quantity("constrained", Arguments.NONE, lambda found: found.value, ("constrainedvalue",)),
        Quantity(
            "frequency",
            Arguments.STATE_AND_ACTION,
            _frequency,
            checked_run=lambda run: run.with_options(optional=True),
            only_before_brackets=True,
        ),
        Quantity("chance", Arguments.STATE_AND_ACTION, _chance, only_before_brackets=True),
        Quantity(
            "price",
            Arguments.OPTIONAL_STATE,
            _price,
            read_labels=lambda mdp, text: (text.strip(),),
            only_before_brackets=True,
        ),
        Quantity("shadowprice", Arguments.OPTIONAL_STATE, _price, read_labels=lambda mdp, text: (text.strip(),)),
    ),
    reason=reason,
    marked=lambda found: (taken(found.policy) if found.policy else lambda state: (), "the policy"),
    slips=(
        flipped_sign,
        frequency_for_probability,
        probability_for_frequency,
        totals_normalised,
        constraints_ignored,
        times_ignored,
        discount,
        max_for_min,
    ),
)
