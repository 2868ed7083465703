"""Find the reasons that a refused step lacks, by trying it again with more."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from exactmdp.errors import ExactMDPError
from exactmdp.logic.checking.matching import Pool, instances
from exactmdp.logic.checking.records import Fact, Proof, Proposition, Step
from exactmdp.logic.checking.routine import ROUTINE, SUBSUMED
from exactmdp.logic.checking.steps import Checker, Inference, granted
from exactmdp.logic.kernel import rules as kernel
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.memory import collect_recent

_MAX_THEOREMS = 14
_MAX_STEPS = 12
_GLANCE, _LOOK = 4, 40  # the effort for one of many guesses, and for one of a few


def mend(checker: Checker, inference: Inference, several: bool) -> tuple[str, ...]:
    """The one label, or the `several`, that make a refused step follow if they are cited too; none if not found."""

    def taken_on_trust(statement: Proposition) -> Proof:
        """A bundled theorem need not be checked just to be suggested. Whatever is derived here is thrown away."""
        if statement.bundled and statement.name not in ROUTINE:
            return Proof(statement, theorem=granted(statement.formula))
        return checker.proof_of(statement)

    trial, at = Checker(taken_on_trust), inference.at
    trial.known = checker.known

    def follows(labels: Sequence[str], effort: int) -> bool:
        collect_recent()  # what the last try left behind
        with suppress(ExactMDPError):
            reasons, _ = trial.reasons_for(inference.goal, [*inference.cited, *labels], inference.carried, at)
            return bool(trial.derive(inference.goal, reasons, at, effort))
        return False

    for labels, effort in _guesses(checker, inference, several):
        if follows(labels, effort):
            for label in reversed(labels) if len(labels) > 1 else ():
                if (fewer := [each for each in labels if each != label]) and follows(fewer, effort):
                    labels = fewer
            return tuple(labels)
    return ()


def _guesses(checker: Checker, inference: Inference, several: bool) -> Iterator[tuple[list[str], int]]:
    """Lists of labels to try, the likeliest and cheapest first, each with the effort that it is worth."""
    cited = {str(node.children[0]) for node in inference.cited}
    labels = {label: source for label, source in inference.at.labels.items() if label not in cited}
    formulas = [inference.goal, *(fact.conclusion for fact in inference.reasons.facts)]
    symbols = frozenset[Symbol]().union(*(formula.symbols for formula in formulas))
    steps = [label for label, source in labels.items() if isinstance(source, Step)][-_MAX_STEPS:][::-1]
    facts = {label: source for label, source in labels.items() if isinstance(source, Fact)}
    definitions = [label for label, fact in facts.items() if fact.defines in symbols]
    known = [checker.known[labels[label]].conclusion for label in steps]
    related = _related([each for each in labels.values() if isinstance(each, Proposition)], formulas, known)
    theorems = [each.name for each in related if each.bundled or checker.proof_of(each).proved]
    axioms = [label for label in kernel.AXIOMS if label in facts]
    if not several:
        yield from (([label], _GLANCE) for label in (*steps, *definitions, *theorems, *axioms))
        return
    if steps or definitions:
        yield steps + definitions, _LOOK * 3
    for label in theorems if steps else ():
        yield [label, *steps], _GLANCE
    for label in theorems[:4]:
        yield [label, *steps, *definitions], _LOOK


def _related(statements: Sequence[Proposition], formulas: Sequence[Term], known: Sequence[Term]) -> list[Proposition]:
    """The theorems that speak of a step's terms, those with the most symbols in common first."""
    pool = Pool()
    for formula in (*formulas, *known):
        pool.add(formula)

    def constants(formula: Term) -> set[Symbol]:
        plain = t.CONNECTIVES | t.RELATIONS | {t.STATES, t.ACTIONS, t.ADD, t.SUB, t.MUL, t.NEG}
        return {symbol for symbol in formula.symbols if not symbol.variable} - plain

    wanted = constants(formulas[0])
    at_hand = wanted.union(*map(constants, (*formulas, *known)))
    names = {name.name: name for name in pool.variables}

    def distance(statement: Proposition) -> int:
        own = constants(statement.claim)
        return 3 * len(own - at_hand) + len(own ^ wanted) - len(own & at_hand)

    useful = (each for each in statements if not each.extends and not (each.bundled and each.name in SUBSUMED))
    ranked = sorted((each for each in useful if constants(each.claim) & at_hand), key=distance)[: 3 * _MAX_THEOREMS]
    return [each for each in ranked if instances(each.formula, each.formula.variables, pool, names)][:_MAX_THEOREMS]
