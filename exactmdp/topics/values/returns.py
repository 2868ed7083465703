"""The discounted return of a sequence of rewards, written out as a sum."""

from collections.abc import Sequence

from exactmdp.arithmetic.scalars import Number, scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Paragraph
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.document.phrases import below_one
from exactmdp.document.sums import factor, total
from exactmdp.document.tables import Numbers, Words, table
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.valuations import Evaluation


def reward_process(rewards: Sequence[Number], cycle: Sequence[Number]) -> MDP:
    """Return the chain whose state t pays reward t, and in which the rewards of `cycle` come round for ever."""
    steps = len(rewards) + len(cycle)
    following = [*range(1, steps), len(rewards)]
    return MDP([(t, "go", following[t], 1, scalar(r)) for t, r in enumerate([*rewards, *cycle])], [steps])


def return_view(result: Evaluation, once: int) -> Document:
    """Show the return from each step of a `reward_process`, of whose rewards the first `once` do not repeat."""
    mdp = result.mdp
    rewards = [row[4] for row in mdp.exact_transitions()]
    discount = value_math(mdp.exact_discount)
    base = (
        factor(discount) if "/" not in discount.text else Math(f"({discount.text})", rf"\left({discount.source}\right)")
    )
    shown = first([*rewards, *rewards[once:]], None, 12)
    terms = [
        formula(base, f"^{t}" * (t > 1), "·", factor(value_math(r))) if t and mdp.exact_discount != 1 else value_math(r)
        for t, r in enumerate(shown)
    ]
    terms += [formula("…")] * (once < len(rewards) or len(shown) < len(rewards))
    columns = Numbers("reward", rewards.__getitem__), Numbers("return from t", result.values.exact)
    document: Document = [
        Equations([formula("G = ", total(terms), " = ", with_decimal(result.values.exact(0)))]),
        table(first(mdp.nonterminal, "steps"), Words("t", str), *columns),
    ]
    document += below_one(mdp) if once < len(rewards) else []
    if 0 in result.oscillating:
        document.append(Paragraph("The total oscillates, and has no limit. G is its limit as γ rises to 1."))
    return document
