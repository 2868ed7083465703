"""Parts that the checker could prove unasked, such as the triangle inequality for norms.

In an answer to such a part, a step may leave only one kind of lemma uncited, and no kind that does the whole part.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from exactmdp.logic.checking.records import Proposition
from exactmdp.logic.checking.steps import Checker, Inference, Situation
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import UndecidedError
from exactmdp.logic.language.syntax import parse

SPLIT_IT = "Split this step, or cite the lemmas that it uses."
_LINEARITY = {"linearity", "one-term", "constant-sum", "swap-sums", "zero-sum", "equal-sums"}
_SUBSTITUTION = {"equal-sums", "equal-maxima", "equal-limits", "limit-value", "norm-sign"}
_KINDS = (
    _SUBSTITUTION,
    _SUBSTITUTION | _LINEARITY | {"compare-sums", "size-of-sum", "P-nonnegative", "P-total", "certain-policy"},
    _SUBSTITUTION | {"max-bound", "norm-bound"},
    _SUBSTITUTION | {"max-attained"},
    _SUBSTITUTION | {"compare-maxima"},
    _SUBSTITUTION | {"power-sign", "power-bound", "power-order", "power-sum"},
)


def follows_at_once(theory: Theory, statement: Proposition, at: Situation, labels: Sequence[str]) -> bool:
    """Tell whether one step proves a statement, by its hypotheses and what has these labels."""
    reasons = ["algebra", *(step.label for step in statement.hypotheses if step.label), *labels]
    probe = parse(f'lemma probe "" show 0 = 0 proof qed by {", ".join(reasons)}', at.scope.source)
    # Not `proved`: a lemma on sums comes before the setting, which the sheet's results assume.
    return Checker(theory.proof).check(statement, probe.children[0].children[-1], at).theorem is not None


def _with_only(labels: Collection[str], at: Situation) -> Situation:
    kept = {label: lemma for label, lemma in at.routine.items() if label in (*labels, "states", "actions")}
    return replace(at, routine=kept if labels else {})


class Shortcuts:
    """What goes without saying in the answers to one part."""

    def __init__(self, theory: Theory, entry: Unchecked) -> None:
        self.theory, self.statement, self.at = theory, entry.statement, entry.situation

    def _is_enough(self, at: Situation) -> bool:
        """Tell whether the part follows with no reason at all, or with none but definitions."""
        definitions = self.statement.definitions_in(self.statement.formula)
        plain = [x for x in definitions if at.labels.get(x.label) is x and t.LIMIT not in x.formula.symbols]
        written = [x for x in plain if x.defines in self.statement.claim.symbols]
        tries = dict.fromkeys(tuple(x.label for x in cited) for cited in ([], written, plain))
        return any(follows_at_once(self.theory, self.statement, at, labels) for labels in tries)

    @cached_property
    def is_routine(self) -> bool:
        return self._is_enough(self.at)

    @cached_property
    def _kinds(self) -> list[set[str]]:
        return [kind for kind in _KINDS if not self._is_enough(_with_only(kind, self.at))]

    def leap_in(self, checker: Checker) -> Inference | None:
        """The first step of a checked proof that leaves too much unsaid for this part."""
        steps = (step for step in checker.inferences if step.is_routine and self.is_routine)
        return next((step for step in steps if not self._is_small(step, checker)), None)

    def _is_small(self, step: Inference, checker: Checker) -> bool:
        cited = {str(node.children[0]) for node in step.cited} & step.at.routine.keys()
        cited |= _LINEARITY if "linearity" in cited else set()
        for kind in self._kinds or [set()]:
            with suppress(UndecidedError):
                return bool(checker.derive(step.goal, step.reasons, _with_only(kind | cited, step.at)))
        return False
