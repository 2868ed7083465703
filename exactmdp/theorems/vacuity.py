"""A theorem whose hypotheses contradict each other is true and says nothing. Tell such theorems from real ones.

The hypotheses here include each "if" and each range that the conclusion begins with. Values that satisfy them show
that the theorem says something. A proof of 0 < 0 from them shows that it does not. If neither is found, there is doubt.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from exactmdp.logic.checking.records import Fact, Failure, Proof, Proposition, Step
from exactmdp.logic.checking.steps import Inference
from exactmdp.logic.checking.tactics import Reasons
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem, UndecidedError
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import bound_of
from exactmdp.theorems import refuting, unrolling

# Values count as satisfying a "for all k ∈ ℕ" if they do so below this. Each member of a sequence takes real work.
HORIZON, HORIZON_OF_SEQUENCES = 200, 12
_COMMON_KNOWLEDGE = ("P-nonnegative", "P-total", "norm-bound", "norm-attained", "max-bound", "power-sign")
_VACUOUS = (
    "its hypotheses, with any 'if' or range that the conclusion begins with, cannot all hold in an MDP, so it says "
    "nothing. To state that they cannot, write 'show not (…)'."
)


@dataclass(frozen=True)
class _Part:
    """One thing that a statement concludes, and all that is supposed on the way to it."""

    conditions: tuple[Term, ...]
    conclusion: Term


def with_doubt(proof: Proof, theory: Theory, entry: Unchecked) -> Proof:
    """Return a checked proof as it is, marked as doubtful, or refused because its hypotheses contradict each other."""
    statement = proof.statement
    parts = _parts(statement, statement.claim, statement.assumed, ())
    found = [_satisfiable(statement, conditions) for conditions in {part.conditions for part in parts}]
    if True not in found and _contradictory(theory, entry, HORIZON_OF_SEQUENCES if False not in found else 0):
        return Proof(statement, failure=Failure(statement.place, _VACUOUS))
    return replace(proof, doubtful=False in found)


def _parts(statement: Proposition, claim: Term, conditions: Sequence[Term], names: Sequence[Symbol]) -> Iterator[_Part]:
    """Take a claim apart. Its leading "for all"s get the variables in `names`, and after those new ones."""
    if t.is_universal(claim):
        name = t.variable_for(claim, f"x{len(conditions)}")
        name = names[0] if names and names[0].sort == name.sort else name
        yield from _parts(statement, t.instance(claim, t.as_term(name)), conditions, names[1:])
    elif claim.head is t.IMPLIES:
        yield from _parts(statement, claim.args[1], [*conditions, claim.args[0]], names)
    elif claim.head is t.AND:
        for side in claim.args:
            yield from _parts(statement, side, conditions, names)
    elif (meaning := statement.unfolded(claim)) is not None:
        yield from _parts(statement, meaning, conditions, names)
    else:
        yield _Part(tuple(conditions), claim)


def _satisfiable(statement: Proposition, conditions: Sequence[Term]) -> bool | None:
    """Whether values were found that satisfy the conditions; None if they were tried only below the horizon."""
    if not conditions:
        return True
    supposing = replace(statement, hypotheses=tuple(Step("assume", statement.place, each) for each in conditions))
    sequences = any("N" in name.style.places for condition in conditions for name in condition.variables)
    horizon = HORIZON_OF_SEQUENCES if sequences else HORIZON
    if found := refuting.search(supposing, t.FALSE, (), horizon):
        return None if found.horizon else True
    return unrolling.solvable(statement, conditions, horizon)


def _contradictory(theory: Theory, entry: Unchecked, met_below: int) -> bool:
    """Whether 0 < 0 follows from the conditions of every part, directly or by the reasons of some step of the proof.

    The conditions are known to be met for the numbers below `met_below`, so those instances are not tried.
    """
    statement = entry.statement
    checker, steps = theory.checker(statement), theory.proof(statement).steps
    fixed = [each.name for step in steps if step.kind == "fix" for each in step.ranges]
    inferences = [
        *(Inference(entry.situation, t.FALSE, reasons) for reasons in _common_knowledge(theory, entry)),
        *(
            each
            for each in checker.inferences
            if all((step in steps and not step.absurd) or _harmless(step) for step in each.at.context)
        ),
    ]
    return all(
        any(_refutes(inference, part, met_below) for inference in inferences)
        for part in _parts(statement, statement.claim, statement.assumed, fixed)
    )


def _harmless(step: Step) -> bool:
    """Whether a step of an inner proof supposes nothing. There is always a state, an action and a natural number."""
    if step.kind == "fix":
        return all(
            each.guard is None or (each.bound is not None and each.bound.head in (t.STATES, t.ACTIONS))
            for each in step.ranges
        )
    return step.kind != "suppose"


def _common_knowledge(theory: Theory, entry: Unchecked) -> Iterator[Reasons]:
    """Reasons that a reader would think of unprompted: none, then the definitions, then the simplest lemmas too."""
    statement = entry.statement
    yield Reasons()
    definitions = [each for fact in statement.definitions_in(statement.formula) for each in fact.theorems]
    lemmas: list[Theorem] = []
    for label in _COMMON_KNOWLEDGE:
        source = entry.situation.labels.get(label)
        if isinstance(source, Fact):
            lemmas += source.theorems
        elif isinstance(source, Proposition) and (theorem := theory.proof(source).theorem):
            lemmas.append(theorem)
    for theorems in definitions, lemmas, definitions + lemmas:
        yield Reasons(
            facts=[each for each in theorems if not each.conclusion.variables],
            schemas=[(each, each.conclusion.variables) for each in theorems if each.conclusion.variables],
        )


def _refutes(inference: Inference, part: _Part, met_below: int) -> bool:
    at, reasons = inference.at, inference.reasons
    supposed = [kernel.assume(condition) for condition in part.conditions]
    # This is as false as 0 < 0. But its terms lead the search to the instances that the step itself used.
    absurd = t.conjunction([t.FALSE, inference.goal, part.conclusion])
    for more in dict.fromkeys([(), at.results, tuple(_early_instances(part.conditions, met_below))]):
        with suppress(UndecidedError):
            at.derive(absurd, replace(reasons, facts=[*reasons.facts, *supposed, *more]))
            return True
    return False


def _early_instances(conditions: Sequence[Term], least: int) -> Iterator[Theorem]:
    """Each "for all" among the conditions at the numbers that they mention, and at the first few."""
    numbers = {each.head for formula in conditions for each in formula.subterms() if isinstance(each.head, Fraction)}
    for formula in (part for condition in conditions for part in t.conjuncts(condition) if part.head is t.ALL):
        first_few = range(9 if bound_of(formula) is None else 1)
        for number in sorted({*first_few, *numbers}):
            if number >= least:
                yield kernel.specialise(formula, t.number(number))
