"""The discounted return of a sequence of rewards, written out as a sum."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import Math, formula, subscript
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import below_one
from exactmdp.document.sums import factor, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.errors import ExactMDPError
from exactmdp.model.arguments import listed
from exactmdp.model.brackets import split_labels
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.valuations import Evaluation, evaluate, reward_chain
from exactmdp.topics.core.data import Data
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.topic import Focus, Subject, Topic


class Rewards(NamedTuple):
    """A sequence of rewards as it was given, and values for its symbols and for γ."""

    words: Iterable[NumberLike]
    values: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Returns(Result):
    """The return from each step t, as the value of state t in a chain. The first `once` rewards do not repeat."""

    evaluation: Evaluation
    once: int


def _read_rewards(given: Iterable[NumberLike]) -> list[Scalar]:
    """Read numbers, where one text may list several."""
    rewards: list[NumberLike] = []
    for word in [given] if isinstance(given, str) else listed(given, "the rewards"):
        if isinstance(word, str) and "," in word.rstrip(",") and ", " not in word:
            raise ExactMDPError("put spaces between the rewards, and write decimals with a point.")
        rewards += split_labels(word) if isinstance(word, str) else [word]
    return [*map(scalar, rewards)]


def returns(rewards: Rewards, forever: Iterable[NumberLike] = ()) -> Returns:
    """Find the return from each step of some rewards, after which those of `forever` repeat without end."""
    once, cycle = _read_rewards(rewards.words), _read_rewards(forever)
    if not once and not cycle:
        raise ExactMDPError("give the rewards, as in: exactmdp return 1 2 3 --discount 0.9")
    return Returns(evaluate(reward_chain(once, cycle).subs(rewards.values)), len(once))


def return_view(found: Returns) -> Document:
    """Write the return as a sum, and list the return from each step."""
    result, once, mdp = found.evaluation, found.once, found.evaluation.mdp
    rewards = [row[4] for row in mdp.exact_transitions()]
    discount = value_math(mdp.exact_discount)
    base = (
        factor(discount) if "/" not in discount.text else Math(f"({discount.text})", rf"\left({discount.source}\right)")
    )
    shown = first([*rewards, *rewards[once:]], None, 12)
    terms = [
        formula(base, f"^{t}" if t > 1 else "", "·", factor(value_math(r)))
        if t and mdp.exact_discount != 1
        else value_math(r)
        for t, r in enumerate(shown)
    ]
    if once < len(rewards) or len(shown) < len(rewards):
        terms.append(formula("…"))
    columns = Numbers("reward", rewards.__getitem__), Numbers("return from t", result.values.exact)
    document: Document = [
        Equations([formula("G = ", total(terms), " = ", with_decimal(result.values.exact(0)))]),
        table(first(mdp.nonterminal, "steps"), Words("t", str), *columns),
    ]
    document += below_one(mdp) if once < len(rewards) else []
    if 0 in result.oscillating:
        document.append(Paragraph("The total oscillates, and has no limit. G is its limit as γ rises to 1."))
    return document


def return_data(found: Returns) -> Data:
    result = found.evaluation
    by_step = [exact_data(result.values.exact(step)) for step in result.mdp.nonterminal]
    return {"return": by_step[0], "returns": by_step, "oscillating": 0 in result.oscillating}


def return_working(found: Returns, focus: Focus) -> Document:
    """Work back from the last reward, by Gₜ = rₜ + γ·Gₜ₊₁."""
    mdp, value = found.evaluation.mdp, found.evaluation.values.exact
    discount = factor(value_math(mdp.exact_discount))
    steps = [(mdp.index(t), mdp.index(after), reward) for t, _, after, _, reward in mdp.exact_transitions()]
    lines = []
    for t, after, reward in first(steps[::-1], "steps"):
        backup = formula(value_math(reward), " + ", discount, f"·G{subscript(after)}")
        lines.append(formula(f"G{subscript(t)} = ", backup, " = ", with_decimal(value(t))))
    last = len(mdp.nonterminal)
    ending: Inline = [" After the last reward nothing is left: ", formula(f"G{subscript(last)} = 0"), "."]
    if found.once < last:
        ending = (
            f" After step {last - 1} the rewards repeat from step {found.once}, so we solve these equations together."
        )
    rule = "The return from a step is its reward and the discounted return from the next step."
    return [Heading("The discounted return", 2), Paragraph([rule, ending]), Equations(lines), *return_view(found)]


TOPIC = Topic(
    "return",
    Returns,
    returns,
    return_view,
    options=(Option("forever", Holds.NUMBERS, "rewards that then repeat without end"),),
    data=return_data,
    working=return_working,
    subject=Subject("REWARD", "the rewards, from the first, which is not discounted", Rewards, several=True),
)
