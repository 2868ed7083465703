"""Tables of vectors, and the working of one backup."""

from collections.abc import Mapping, Sequence
from itertools import product

from flint import fmpq

from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.abridging import cut, first
from exactmdp.document.backups import outcome, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, Table
from exactmdp.document.maths import Math, formula, name, separated, subscript
from exactmdp.document.numbers import with_decimal
from exactmdp.document.phrases import actions_text, applied, payoff
from exactmdp.document.sums import factor, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.english import counted
from exactmdp.model.hidden.beliefs import read_belief
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.hidden.backups import projection, reward_plan, summed
from exactmdp.solvers.hidden.pruning import ConditionalPlan
from exactmdp.solvers.hidden.vectors import ValueVectors, followers
from exactmdp.topics.hidden.subject import equals_tuple, has_numeric_start, rounded_tuple, sum_of_products, tuple_math

_FEW_STATES = 3  # each has a column of its own
_FEW_PLANS = 60  # so many are all listed, before they are pruned
_FEW_PROJECTIONS = 60


def _signed(pomdp: POMDP, values: Sequence[fmpq]) -> list[fmpq]:
    return [pomdp.mdp.table.sense * value for value in values]


def numbering(plans: Sequence[ConditionalPlan]) -> dict[ConditionalPlan, int]:
    return {plan: number for number, plan in enumerate(plans, 1)}


def edges_text(edges: Mapping[Label, Label]) -> str:
    """Write what follows each observation; or only what follows, if that is always the same."""
    if len(set(edges.values())) == 1:
        return f"→ {label_text(next(iter(edges.values())))}"
    return ", ".join(f"{label_text(seen)} → {label_text(after)}" for seen, after in edges.items())


def vector_table(
    pomdp: POMDP, plans: Sequence[ConditionalPlan], following: Sequence[ConditionalPlan], *more: Words
) -> Table:
    """List plans with their first actions, the numbers of the `following` ones that they lead to, and their values."""
    numbers, sense = numbering(following), pomdp.mdp.table.sense

    def then(k: int) -> str:
        return edges_text({seen: numbers[after] for seen, after in followers(pomdp, plans[k]).items()})

    def value_in(state: int) -> Numbers:
        return Numbers(applied("α", pomdp.states[state]), lambda k: scalar(sense * plans[k].values[state]))

    columns: list[Numbers | Words] = [Words("vector", lambda k: str(k + 1))]
    if plans[0].action is not None:
        columns.append(Words("action", lambda k: label_text(pomdp.actions[plans[k].action or 0])))
    if any(followers(pomdp, plan) for plan in plans):
        columns.append(Words("then", then))
    is_short = all(value.height_bits() < 40 for plan in plans for value in plan.values)
    if not is_short and cut("in vectors, long fractions are rounded"):
        columns.append(Words("values", lambda k: rounded_tuple(_signed(pomdp, plans[k].values))))
    elif len(pomdp.states) > _FEW_STATES:
        columns.append(Words("values", lambda k: tuple_math(_signed(pomdp, plans[k].values))))
    else:
        columns += map(value_in, range(len(pomdp.states)))
    return table(first(range(len(plans)), "vectors", 40), *columns, *more)


def conclusions(result: ValueVectors, word: str = "best") -> Document:
    """Give the thresholds if there are two states, and the value of the start."""
    pomdp, document = result.pomdp, Document()
    has_decision = result.plans[0].action is not None
    if result.has_two_states and has_decision:
        share = applied("b", pomdp.states[1])
        columns = (
            Words(f"{word} actions", lambda each: actions_text(each.actions)),
            Numbers([share, " from"], lambda each: each.low),
            Numbers("to", lambda each: each.high),
        )
        document.append(table(first(result.ranges, "ranges"), *columns))
    if has_numeric_start(pomdp):
        said: list[Inline] = ["Value of the start ", tuple_math(read_belief(pomdp, None)), ": "]
        said += [
            with_decimal(result.value()),
            f", by vector {result.plans.index(result.best_plan(result.point(None))) + 1}.",
        ]
        if has_decision:
            said.append(f" {word.capitalize()} there: {actions_text(result.best())}.")
        document.append(Paragraph(said))
    return document


def _part_name(pomdp: POMDP, action: int, seen: int, number: int) -> Math:
    return formula("g(", name(pomdp.actions[action]), ", ", name(pomdp.observations[seen]), f", {number})")


def _projections(pomdp: POMDP, following: Sequence[ConditionalPlan]) -> Document:
    """Work out the first part in full, and list them all."""
    keys = [
        (a, o, k)
        for a, dynamics in enumerate(pomdp.dynamics)
        for o, likelihoods in enumerate(dynamics.likelihoods)
        for k in range(len(following))
        if any(likelihoods)
    ]
    parts = {
        key: _signed(pomdp, projection(pomdp, *key[:2], following[key[2]]).values)
        for key in first(keys, "parts", _FEW_PROJECTIONS)
    }
    a, o, k = next((key for key, part in parts.items() if all(part)), keys[0])
    dynamics, values, lines = pomdp.dynamics[a], _signed(pomdp, following[k].values), []
    for s, state in first([*enumerate(pomdp.states)], "states", 8):
        terms = [(pomdp.exact_discount, p, dynamics.likelihoods[o][t], values[t]) for t, p in dynamics.moves[s]]
        lines.append(
            formula(
                applied(_part_name(pomdp, a, o, k + 1), state),
                sum_of_products(terms),
                outcome(scalar(parts[a, o, k][s])),
            )
        )
    return [
        Paragraph("If vector k follows the observation o after the action a, it adds this part to the value:"),
        Equations([formula("g(a, o, k)(s) = Σ γ·P(s′ | s, a)·O(o | a, s′)·αₖ(s′)")]),
        Paragraph(["The sum runs over the next states ", formula("s′"), ". For example,"]),
        Equations(lines),
        Paragraph("In the same way, the parts are"),
        Equations([formula(_part_name(pomdp, a, o, k + 1), equals_tuple(part)) for (a, o, k), part in parts.items()]),
    ]


def _sum_line(pomdp: POMDP, plan: ConditionalPlan, numbers: Mapping[ConditionalPlan, int], number: int) -> Math:
    action = plan.action or 0
    possible = [(o, after) for o, after in enumerate(plan.successors) if any(pomdp.dynamics[action].likelihoods[o])]
    parts = [
        applied("r", pomdp.actions[action]),
        *(_part_name(pomdp, action, o, numbers[after]) for o, after in possible),
    ]
    return formula("α′" + subscript(number), " = ", separated(" + ", parts), equals_tuple(_signed(pomdp, plan.values)))


def _all_plans(pomdp: POMDP, following: Sequence[ConditionalPlan]) -> list[ConditionalPlan]:
    plans = []
    for a, dynamics in enumerate(pomdp.dynamics):
        choices = [following if any(likelihoods) else following[:1] for likelihoods in dynamics.likelihoods]
        plans += [summed(pomdp, a, successors) for successors in product(*choices)]
    return plans


def _candidates(pomdp: POMDP, following: Sequence[ConditionalPlan], kept: Sequence[ConditionalPlan]) -> Document:
    """Count the plans, and if they are few list them all, each with its fate."""
    count = sum(len(following) ** sum(map(any, dynamics.likelihoods)) for dynamics in pomdp.dynamics)
    said = (
        f"A plan is an action with one vector for each observation, so there are {count:,} of them. "
        "One is kept if it is the only best one at some belief"
    )
    said += "." if len(pomdp.mdp.nonterminal) <= 2 else ", which a linear program decides."
    if count > _FEW_PLANS:
        return [Paragraph(said)]
    plans, numbers, fates = _all_plans(pomdp, following), {plan.values: k for plan, k in numbering(kept).items()}, []
    for k, plan in enumerate(plans):
        better = (n for values, n in numbers.items() if all(x >= y for x, y in zip(values, plan.values, strict=True)))
        if plan.values in numbers:
            is_first = all(other.values != plan.values for other in plans[:k])
            fates.append(f"{'kept, as' if is_first else 'the same as'} new vector {numbers[plan.values]}")
        elif (number := next(better, None)) is not None:
            fates.append(f"new vector {number} is as good in every state")
        else:
            fates.append("at every belief, some new vector is as good")
    listed = vector_table(pomdp, plans, following, Words("", fates.__getitem__))
    return [Paragraph(said), listed._replace(header=["plan", *listed.header[1:]])]


def backup_working(
    pomdp: POMDP, following: Sequence[ConditionalPlan], kept: Sequence[ConditionalPlan], title: str
) -> Document:
    """Work through the backup that makes `kept` of `following`."""
    rewards = [
        formula(applied("r", action), equals_tuple(_signed(pomdp, reward_plan(pomdp, a).values)))
        for a, action in enumerate(pomdp.actions)
    ]
    document: Document = [Heading(title, 3), Paragraph(f"The expected {payoff(pomdp.mdp)}s are"), Equations(rewards)]
    has_future = any(value for plan in following for value in plan.values)
    if has_future:
        earlier = [
            formula("α" + subscript(k), equals_tuple(_signed(pomdp, p.values))) for p, k in numbering(following).items()
        ]
        document += [Paragraph("The vectors that may follow are"), Equations(first(earlier, "vectors", 40))]
        document += _projections(pomdp, following)
    else:
        document.append(Paragraph("Nothing follows, so these are the vectors of the plans."))
    document += _candidates(pomdp, following, kept)
    document.append(Paragraph(f"That leaves {counted(len(kept), 'vector')}{':' if has_future else '.'}"))
    if has_future:
        numbers = numbering(following)
        lines = [_sum_line(pomdp, plan, numbers, k) for k, plan in enumerate(first(kept, "vectors", 40), 1)]
        document.append(Equations(lines))
    return document


def crossing_working(result: ValueVectors) -> Document:
    """With two states, solve for each belief at which the best action changes."""
    pomdp = result.pomdp
    if not result.has_two_states or result.plans[0].action is None or not result.thresholds:
        return []
    lines = []
    for k, (_, high) in enumerate(result.intervals):
        if high in result.thresholds:
            (a, b, *_), (c, d, *_) = (_signed(pomdp, plan.values) for plan in result.plans[k : k + 2])
            sign, numbers = together([*map(scalar, (a, b, c, d))])
            sides = [
                total([formula(factor(x), "·(1 - x)"), formula(factor(y), "·x")]) for x, y in (numbers[:2], numbers[2:])
            ]
            lines.append(
                [
                    f"vectors {k + 1} and {k + 2}: ",
                    formula(sides[0], sign, sides[1]),
                    ", so ",
                    formula("x", outcome(high)),
                ]
            )
    lead = [
        "Write ",
        formula("x = ", applied("b", pomdp.states[1])),
        ". The best action changes where these lines cross:",
    ]
    return [Paragraph(lead), Equations(first(lines, "thresholds", 12))]
