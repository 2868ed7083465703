"""The search for variants that are fit to set.

A seed's variants must stay the same in every release, so these rules and numbers are a part of format 1.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from exactmdp.arithmetic.rational import integer_text
from exactmdp.claims.diagnosis.diagnose import forget_slips
from exactmdp.claims.judging.judge import judge
from exactmdp.claims.judging.precision import BY_DIGITS
from exactmdp.errors import ExactMDPError
from exactmdp.homework.answers import Answer, Slipped, numbers_in, right_answer, slipped_answers
from exactmdp.homework.exercise import Exercise, Problem, Tidiness
from exactmdp.homework.vetting import vetted
from exactmdp.memory import collect_recent
from exactmdp.progress import announce
from exactmdp.topics.core.oracle import Oracle, Settings
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import Run, values_run
from exactmdp.topics.values.quantities import GREEDY

MAX_TRIES = 20_000
_SAMPLES = 12  # candidates that tell an accident from what is so in every variant
_MOST_REPEATS = 200  # candidates that are put aside for having another's answers, before such ones are taken too
_OFTEN = 20  # failures for one cause, after which it is looked for first. That changes no candidate's fate.
_FEW = 100  # so few candidates are all tried, however few are needed


class Fault(NamedTuple):
    """Why a candidate is not fit. `question` is 0 for the model or a condition, and `about` a condition or a slip."""

    kind: str  # invalid, condition, unanswered, untidy, tie or slip
    question: int = 0
    about: str = ""
    way: int = 0  # in which the slip is made


@dataclass(frozen=True, eq=False)
class Variant:
    """One candidate, with its code as `id`."""

    id: str
    settings: Settings
    oracle: Oracle
    worked: tuple[Answer, ...]

    @property
    def parameters(self) -> dict[str, Fraction]:
        return {name: value for name, value in self.settings if isinstance(value, Fraction)}

    @property
    def answers(self) -> tuple[str, ...]:
        """The right answers as text, in the order of the questions."""
        return tuple(answer.text for answer in self.worked)

    def answer_to(self, problem: Problem) -> Answer:
        return self.worked[problem.number - 1]

    @property
    def outcome(self) -> tuple[Hashable, ...]:
        """The answers as values, so that how they are printed never decides which variants are alike."""
        return tuple(
            answer.text in ("true", "yes")
            if answer.kind == "truth"
            else (*(part.value for part in answer.parts), *answer.spans, *answer.points, answer.terms)
            for answer in self.worked
        )

    @property
    def has_figures(self) -> bool:
        return any(not answer.can_be_guessed for answer in self.worked)

    @cached_property
    def slipped(self) -> list[list[Slipped]]:
        """What each slip makes of each answer."""
        found = [[*slipped_answers(answer)] for answer in self.worked]
        self.free_memory()
        return found

    def free_memory(self) -> None:
        """Drop what was solved only for the sake of a slip, which takes several times the memory of the answers."""
        runs = {entry.run for answer in self.worked for part in answer.parts for _, entry in part.side.entries}
        for oracle in {answer.oracle for answer in self.worked if answer.parts}:
            forget_slips(oracle)
            oracle.forget(lambda key: isinstance(key, Run) and key.topic == "sweeps" and key not in runs)

    def __repr__(self) -> str:
        return f"<Variant {self.id}: {', '.join(f'{name} = {value}' for name, value in self.parameters.items())}>"


def is_tidy(number: Fraction | None, bounds: Tidiness) -> bool:
    """Tell whether a number is within the bounds. `digits` count in a fraction's two parts, or in its decimal.

    >>> [is_tidy(Fraction(*pair), Tidiness(digits=3)) for pair in ((100, 7), (1, 1250), (1000, 7))]
    [True, True, False]
    """
    if number is None:
        return bounds == Tidiness()
    top, bottom = abs(number.numerator), number.denominator
    if bounds.denominator is not None and bottom > bounds.denominator:
        return False
    if bounds.places is not None and 10**bounds.places % bottom:
        return False
    if bounds.digits is None or max(top, bottom) < 10**bounds.digits:
        return True
    shifted, rest = divmod(top * 10 ** bottom.bit_length(), bottom)
    return not rest and len(integer_text(shifted).rstrip("0")) <= bounds.digits


def _has_tie(problem: Problem, answer: Answer) -> bool:
    """Tell whether several actions are right, or whether a tie in policy iteration leaves the answer open."""
    if answer.kind == "action" and any(isinstance(value, tuple) and len(value) > 1 for _, value, _ in answer.parts):
        return True
    for run in problem.question.runs:
        policy = None if answer.oracle.free([run]) else run.policy
        while policy and (policy := policy.before):
            steps = (Entry(GREEDY.name, values_run(policy), (state,)) for state in answer.oracle.mdp.nonterminal)
            if any(len(answer.oracle.best(entry)) > 1 for entry in steps):
                return True
    return False


class CandidateSearch:
    """Tries the candidates of an exercise, and keeps count of those that fail."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self.passed = 0
        self.failed: Counter[Fault] = Counter()
        self.errors: dict[Fault, ExactMDPError] = {}  # the first of each fault that has a message
        self._sampled: dict[int, Variant | Fault] = {}

    @property
    def tried(self) -> int:
        return self.passed + self.failed.total()

    def _failing(self, fault: Fault, error: ExactMDPError) -> Fault:
        self.errors.setdefault(fault, error)
        return fault

    def variant(self, number: int, suspect: Problem | None = None) -> Variant | Fault:
        """Work out a candidate, unless its model is not valid or breaks a condition.

        A question that is a `suspect` is vetted before the others are worked out, which they then often need not be.
        """
        if number in self._sampled and not suspect:
            return self._sampled[number]
        exercise = self.exercise
        settings = exercise.candidates.settings(number)
        try:
            oracle = exercise.oracle(settings)
        except ExactMDPError as error:
            return self._failing(Fault("invalid"), error)
        for text, claims in exercise.conditions:
            try:
                if any(judge(claim, oracle, BY_DIGITS).status == "wrong" for claim in claims):
                    return Fault("condition", about=text)
            except ExactMDPError as error:
                return self._failing(Fault("unanswered", about=text), error.at(claims[0].place or ""))
        answers = {}
        for problem in sorted(exercise.problems, key=lambda each: each is not suspect):
            try:
                answers[problem] = right_answer(problem, oracle)
            except ExactMDPError as error:
                return self._failing(Fault("unanswered", problem.number), error.at(problem.place))
            if problem is suspect and (fault := self._fault([(problem, answers[problem])])):
                forget_slips(answers[problem].oracle)
                return fault
        worked = tuple(answers[problem] for problem in exercise.problems)
        return Variant(exercise.candidates.code(number), settings, oracle, worked)

    def _risks(self, problem: Problem, answer: Answer) -> Iterator[tuple[Fault, bool]]:
        """Yield each tie and slip that a question could suffer from, and whether it does."""
        allowed = self.exercise.allowed
        if "ties" not in allowed:
            yield Fault("tie", problem.number), _has_tie(problem, answer)
        for way, is_harmless in () if "slips" in allowed else vetted(problem, answer):
            if way.slip not in allowed:
                yield Fault("slip", problem.number, *way), is_harmless

    @cached_property
    def unavoidable(self) -> set[Fault]:
        """The ties and harmless slips that every sample has. They come from the question, and not from its numbers."""
        seen, avoided, count = set[Fault](), set[Fault](), 0
        for number in islice(self.exercise.candidates.shuffled("samples"), MAX_TRIES):
            announce(f"sampling the candidates: {count} of {_SAMPLES} found")
            collect_recent()
            found = self._sampled[number] = self.variant(number)
            if isinstance(found, Variant):
                risks = [*chain(*map(self._risks, self.exercise.problems, found.worked))]
                present = {risk for risk, is_there in risks if is_there}
                seen, avoided = seen | present, avoided | ({risk for risk, _ in risks} - present)
                if (count := count + 1) == _SAMPLES:
                    break
        return seen - avoided

    def _fault(self, pairs: list[tuple[Problem, Answer]]) -> Fault | None:
        for problem, answer in pairs:
            if not all(is_tidy(number, self.exercise.tidiness) for number in numbers_in(answer)):
                return Fault("untidy", problem.number)
        # Slips take long to try, so we begin with the actions, and then with the question that has failed most often.
        failures = Counter[int]()
        for fault, count in self.failed.items():
            failures[fault.question] += count if fault.kind == "slip" else 0
        pairs.sort(key=lambda pair: (pair[1].kind == "figure", -failures[pair[0].number]))
        risks = (risk for pair in pairs for risk, is_there in self._risks(*pair) if is_there)
        return next((risk for risk in risks if risk not in self.unavoidable), None)

    def _suspect(self) -> Problem | None:
        """Return the question whose slip has been the commonest cause of failure, once there have been many."""
        causes = (fault for fault, count in self.failed.most_common(1) if count >= _OFTEN and fault.kind == "slip")
        return next((self.exercise.problems[fault.question - 1] for fault in causes), None)

    def _passing(self, seed: int) -> Iterator[Variant]:
        for number in islice(self.exercise.candidates.shuffled(seed), MAX_TRIES):
            announce(f"{self.passed:,} of {self.tried:,} candidates have passed")
            collect_recent()
            found = self.variant(number, suspect := self._suspect())
            if isinstance(found, Fault):
                self.failed[found] += 1
                continue
            pairs = zip(self.exercise.problems, found.worked, strict=True)
            if fault := self._fault([pair for pair in pairs if pair[0] is not suspect]):
                self.failed[fault] += 1
                found.free_memory()
            else:
                self.passed += 1
                _ = found.slipped  # now, so that the slips' models need not be kept
                yield found

    def fit(self, seed: int) -> Iterator[Variant]:
        """Yield the variants in the seed's order. One with the very answers of an earlier one waits till the end."""
        passing = self._passing(seed)
        if self.exercise.candidates.count <= _FEW:
            passing = iter([*passing])
        seen: set[Hashable] = set()
        repeats: list[Variant] = []
        for variant in passing:
            if not variant.has_figures or variant.outcome not in seen:
                seen.add(variant.outcome)
                yield variant
            elif len(repeats := [*repeats, variant]) == _MOST_REPEATS:
                break
        yield from repeats
        yield from passing
