"""An exercise: a model with symbols to vary, and the questions that are asked about it."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.arithmetic.values import to_exact, to_value
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.judging.precision import BY_DIGITS, Standard
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import Claim
from exactmdp.document.blocks import Inline
from exactmdp.document.maths import Math
from exactmdp.document.numbers import blackboard
from exactmdp.errors import ExactMDPError, FormatError, quoted, suggestion
from exactmdp.homework.candidates import Candidates
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.oracle import Oracle, Settings

# What a paper asks for, unless the exercise says otherwise. It has a decimal place, as an integer claims to be exact.
_ASKED_DIGITS = Standard(digits=3, places=1)
_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]{1,80})\}")


@dataclass(frozen=True, eq=False)
class Problem:
    """One question of an exercise, numbered from 1. `followed` is its share of the points for following through."""

    number: int
    question: Question
    text: str
    points: Fraction
    standard: Standard
    followed: Fraction | None
    place: str

    @cached_property
    def asked_standard(self) -> Standard:
        """The precision that a paper asks for. Marking may accept less."""
        return _ASKED_DIGITS if self.standard == BY_DIGITS else self.standard


class Tidiness(NamedTuple):
    """Bounds on the numbers in an answer."""

    digits: int | None = None
    places: int | None = None
    denominator: int | None = None


@dataclass(frozen=True, eq=False)
class Exercise:
    """What an exercise file says. `mdp` is its model as written, and the `scope` has that of one candidate."""

    source: str
    title: str
    story: str
    mdp: MDP
    fixed: Settings  # the values that all variants share
    candidates: Candidates
    scope: Scope
    problems: tuple[Problem, ...]
    conditions: tuple[tuple[str, tuple[Claim, ...]], ...]  # each as it was written, with its claims
    tidiness: Tidiness
    allowed: frozenset[str]  # "ties", "slips", or the names of slips
    shown: tuple[str, ...]  # the forms in which a paper gives the model
    inputs: tuple[str, ...]  # the exercise file, and the files that it names

    @property
    def total(self) -> Fraction:
        return sum((problem.points for problem in self.problems), Fraction())

    def oracle(self, settings: Settings) -> Oracle:
        """Return a new oracle for one variant."""
        return Oracle(self.mdp).at((*self.fixed, *settings))


@lru_cache(maxsize=256)  # every variant has the same story
def _formula_in(text: str) -> Scalar | None:
    try:
        return scalar(text.strip())
    except ExactMDPError:
        return None


def _in_braces(inner: str, oracle: Oracle) -> Math | None:
    """Return the value of a formula in the symbols that have values; None for other text."""
    known = {DISCOUNT: oracle.mdp.exact_discount, **oracle.given}
    if (formula := _formula_in(inner)) is None:
        return None
    names = set(symbols_of(formula))
    if not names or (names.isdisjoint(known) and not inner.isidentifier()):
        return None
    for name in sorted(names - known.keys()):
        hint = suggestion(name, known) or " For plain braces, write {{ and }}."
        raise FormatError(f"in {quoted(f'{{{inner}}}')}, {canonical_name(name)} is no symbol with a value.{hint}")
    return blackboard(to_exact(Oracle(oracle.mdp, known).substituted(to_value(formula))))


def filled(text: str, oracle: Oracle) -> list[Inline]:
    """Put a variant's numbers in the place of ``{R}`` or ``{1 - p}`` in a teacher's text."""
    parts: list[Inline] = []
    end = 0
    for braces in _BRACES.finditer(text):
        value = _in_braces(braces[1], oracle) if braces[1] else braces[0][0]
        parts += [text[end : braces.start()], braces[0] if value is None else value]
        end = braces.end()
    return [*parts, text[end:]]
