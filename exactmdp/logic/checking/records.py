"""What a proof file states, and what checking it found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from exactmdp.display import Displayable, defined_in
from exactmdp.logic.kernel import terms as t
from exactmdp.logic.kernel.rules import Theorem
from exactmdp.logic.kernel.terms import Symbol, Term
from exactmdp.logic.language.shapes import Ranging, arguments_of


@dataclass(frozen=True, eq=False)
class Fact:
    """An assumption about every model, a definition, or an axiom."""

    label: str
    title: str
    theorems: tuple[Theorem, ...]
    defines: Symbol | None = None
    source: str = ""  # the file of a definition
    bundled: bool = False

    @property
    def counter(self) -> Symbol | None:
        """The parameter on which a definition recurs. It then has two equations: for 0, and for one more."""
        if self.defines is None or len(self.theorems) == 1:
            return None
        return self.defines.style.parameters[self.theorems[0].conclusion.args[0].args.index(t.ZERO)]

    @property
    def provided(self) -> tuple[Term, ...]:
        """What a defined symbol asks, in order to have a meaning."""
        return self.defines.style.provided if self.defines else ()

    @property
    def formula(self) -> Term:
        return t.conjunction([theorem.conclusion for theorem in self.theorems])


@dataclass(frozen=True)
class Justified:
    """A formula with the reasons given for it. Those that it was found to do without are `needless` instead."""

    formula: Term
    reasons: tuple["Fact | Proposition | Step", ...]
    needless: tuple["Fact | Proposition | Step", ...] = ()


@dataclass(frozen=True, eq=False)
class Step:
    """A hypothesis, or a step of a proof.

    `kind` is assume, note, fix, suppose, let, choose, have, claim, induction, cases or qed. A "have" has a link for
    each relation of its chain; a claim has one block of steps, and an induction two. "cases" has a block for each
    case, which begins with its supposition, and a link that says that they cover everything. A supposition that is
    `absurd` denies the goal, which from then on is `FALSE`.

    `context` holds the earlier steps that bring in the variables and suppositions in force. `follows` marks a step
    that uses the one before it.
    """

    kind: str
    place: str
    formula: Term | None = None
    label: str = ""
    text: str = ""
    ranges: tuple[Ranging, ...] = ()
    links: tuple[Justified, ...] = ()
    blocks: tuple[tuple["Step", ...], ...] = ()
    context: tuple["Step", ...] = field(default=(), repr=False)
    follows: bool = False
    absurd: bool = False
    defines: Symbol | None = None
    value: Term | None = None  # what a "let" abbreviates


def all_steps(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps in order, with those of inner proofs."""
    for step in steps:
        yield step
        for block in step.blocks:
            yield from all_steps(block)


@dataclass(frozen=True, eq=False)
class Proposition:
    """A theorem, a lemma or a tempting false claim: in the `setting`, for all `given`, the hypotheses imply the claim.

    `examples` are equations that choose the variables on a concrete model; they are no part of what is claimed.
    """

    kind: str
    name: str
    title: str
    place: str
    setting: tuple[Fact, ...]
    definitions: tuple[Fact, ...] = field(repr=False)
    given: tuple[Symbol, ...]
    hypotheses: tuple[Step, ...]
    claim: Term
    idea: str = ""
    cited_as: str = ""
    examples: tuple[Term, ...] = ()
    constants: tuple[Symbol, ...] = ()  # those that it speaks of, besides the model's own
    bundled: bool = False
    extends: str = ""  # the earlier theorem whose name cites this one too

    @property
    def assumed(self) -> list[Term]:
        return [step.formula for step in self.hypotheses if step.formula]

    @property
    def formula(self) -> Term:
        return t.IMPLIES(t.conjunction(self.assumed), self.claim) if self.hypotheses else self.claim

    def unfolded(self, term: Term) -> Term | None:
        """What a closed term stands for, if it is the application of a defined symbol."""
        for definition in self.definitions:
            if definition.defines and definition.defines is term.head and not definition.counter:
                return t.substitute(definition.formula.args[1], arguments_of(term))
        return None

    def definitions_in(self, *formulas: Term) -> list[Fact]:
        """The definitions that a reader of these formulas needs, in order."""
        needed = set[Symbol]().union(*(formula.symbols for formula in formulas))
        for definition in reversed(self.definitions):
            if definition.defines in needed:
                needed = needed.union(*(each.symbols for each in (definition.formula, *definition.provided)))
        return [definition for definition in self.definitions if definition.defines in needed]


@dataclass(frozen=True, eq=False)
class PlainModel:
    """A finite MDP as the theorems see it: numbered states and actions, no terminals, and rewards to maximise.

    `successors[s][a]` maps next states to their probabilities. `ends` gives the value of each terminal, which is
    here a state that loops for ever and pays 1 − γ times that value.
    """

    states: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]
    successors: tuple[tuple[dict[int, Fraction], ...], ...]
    rewards: tuple[tuple[Fraction, ...], ...]
    discount: Fraction
    ends: dict[int, Fraction] = field(default_factory=dict)
    name: str = "the model"
    notes: tuple[str, ...] = ()  # a sentence for each change that made a user's model plain

    @cached_property
    def actions_towards(self) -> list[dict[int, list[int]]]:
        """For each state and next state, the actions that may lead there."""
        found: list[dict[int, list[int]]] = [{} for _ in self.states]
        for towards, rows in zip(found, self.successors, strict=True):
            for action, outcomes in enumerate(rows):
                for after in outcomes:
                    towards.setdefault(after, []).append(action)
        return found


@dataclass(frozen=True)
class Case:
    """A formula at one point: `where` gives its variables; `numbers` are its sides, with `signs` between them."""

    where: tuple[tuple[str, str], ...]
    numbers: tuple[Fraction, ...]
    signs: tuple[str, ...]
    holds: bool
    at_terminal: bool = False

    @property
    def slack(self) -> Fraction:
        return abs(self.numbers[-1] - self.numbers[0]) if self.numbers else Fraction(0)


@dataclass(frozen=True)
class VariableValues:
    """A variable's values on a model, by the labels of its arguments; `index` is its place in a sequence."""

    symbol: Symbol
    index: tuple[int, ...]
    entries: dict[tuple[str, ...], Fraction]
    label: str | None = None  # if it stands for a state or an action


@dataclass(frozen=True)
class Refutation:
    """A model and values at which the hypotheses hold and `formula` is false.

    `horizon` is set where something about all of ℕ could be tried only below that number.
    """

    model: PlainModel
    values: tuple[VariableValues, ...]
    formula: Term
    case: Case
    horizon: int | None = None


@dataclass(frozen=True)
class Failure:
    """A step that was not accepted.

    `refutation` is a counterexample to it, and `mend` the labels that it lacked, if a search found such.
    """

    place: str
    reason: str
    formula: Term | None = None
    label: str = ""
    context: tuple[Step, ...] = field(default=(), repr=False)
    searched: bool = False
    refutation: Refutation | None = None
    mend: tuple[str, ...] = ()


@dataclass(frozen=True)
class StepNumbers:
    """The variables' `values`, and the tightest case of each part of each step. Some formulas may be `skipped`."""

    values: tuple[VariableValues, ...] = ()
    steps: dict[Step, tuple[Case, ...]] = field(default_factory=dict)
    skipped: bool = False


@dataclass(frozen=True)
class Illustration:
    """A proof's numbers on one model.

    `claims` has every case of each part of the conclusion, which is all that a verdict needs. The steps are worked
    through when `details` is first called. `unmet` is a hypothesis that fails on this model; there are then no cases.
    `horizon` is set where a hypothesis about all of ℕ could be tried only below that number.
    """

    model: PlainModel
    claims: tuple[tuple[Term, tuple[Case, ...]], ...] = ()
    details: Callable[[], StepNumbers] = field(default=StepNumbers, repr=False)
    unmet: Term | None = None
    horizon: int | None = None

    @property
    def steps(self) -> dict[Step, tuple[Case, ...]]:
        return self.details().steps

    @property
    def cases(self) -> list[Case]:
        return [case for _, cases in self.claims for case in cases]


@dataclass(frozen=True, repr=False)
class Proof(Displayable):
    """A statement with its checked steps, or with the first `failure` and the `later_failures`."""

    statement: Proposition
    steps: tuple[Step, ...] = ()
    theorem: Theorem | None = None
    failure: Failure | None = None
    illustration: Illustration | None = None
    doubtful: bool = False  # neither values that satisfy the hypotheses were found, nor a contradiction among them
    later_failures: tuple[Failure, ...] = ()

    as_document = defined_in("exactmdp.logic.printing.views", "proof_view")

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def failures(self) -> tuple[Failure, ...]:
        return (self.failure, *self.later_failures) if self.failure else ()

    @property
    def proved(self) -> bool:
        """Whether the kernel has a theorem that is exactly the statement, and assumes only its setting."""
        setting = {fact.formula for fact in self.statement.setting}
        theorem = self.theorem
        if type(theorem) is not Theorem:
            return False
        return theorem.conclusion == self.statement.formula and theorem.hypotheses <= setting

    def __bool__(self) -> bool:
        return self.proved

    def __repr__(self) -> str:
        return f"<Proof of {self.name}: {'checked' if self.proved else 'not accepted'}>"


@dataclass(frozen=True, repr=False)
class Counterexample(Displayable):
    """A false variant of the theorem named `against`, with the model that refutes it or the reason why it does not."""

    statement: Proposition
    against: str
    refutation: Refutation | None = None
    failure: Failure | None = None

    as_document = defined_in("exactmdp.logic.printing.views", "counterexample_view")

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def confirmed(self) -> bool:
        return self.refutation is not None

    def __bool__(self) -> bool:
        return self.confirmed

    def __repr__(self) -> str:
        return f"<Counterexample {self.name}: {'confirmed' if self.confirmed else 'not confirmed'}>"


@dataclass(frozen=True, repr=False)
class Survey(Displayable):
    """The verdicts on a set of theorems and counterexamples. It is true if all of them stand."""

    theorems: tuple[Proof, ...]
    counterexamples: tuple[Counterexample, ...]
    source: str | None = None  # the proof file, unless these are the bundled ones

    as_document = defined_in("exactmdp.logic.printing.booklet", "survey_view")

    @property
    def results(self) -> list[Proof | Counterexample]:
        return [*self.theorems, *self.counterexamples]

    def __bool__(self) -> bool:
        return all(self.results)

    def __repr__(self) -> str:
        return f"<Survey: {sum(map(bool, self.theorems))} of {len(self.theorems)} theorems and lemmas checked>"
