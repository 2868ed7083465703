"""The results of checking. Each is true if no claim is wrong, so that ``assert check(...)`` works."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, overload

from exactmdp.arithmetic.algebraic.numbers import Algebraic
from exactmdp.arithmetic.algebraic.spans import Span, as_set, shown
from exactmdp.arithmetic.scalars import Number
from exactmdp.arithmetic.symbols import NO_SYMBOLS, OwnSymbols
from exactmdp.arithmetic.sympy_types import SympySet
from exactmdp.arithmetic.values import Value
from exactmdp.claims.reading.figures import Figure
from exactmdp.display import Displayable, defined_in
from exactmdp.document.blocks import Inline, between
from exactmdp.document.numbers import value_math
from exactmdp.document.writers.terminal import plain
from exactmdp.english import counted, shortened
from exactmdp.model.labels import Label, label_text
from exactmdp.topics.core.quantities import Entry

Status = Literal["exact", "rounded", "wrong"]
WORDS = {"exact": "exact", "rounded": "right as rounded", "wrong": "wrong"}  # from best to worst

TrueAnswer: TypeAlias = Value | tuple[Label, ...] | Mapping[Label, Label] | list[Span] | None
"""What a claim should have said: a value, the best actions or the breakpoints, a policy, or where it holds."""


def spaced(*sentences: Inline) -> Inline:
    """Join the sentences that are not empty."""
    return between(" ", [sentence for sentence in sentences if sentence])


class Finding(NamedTuple):
    """A status with its reason, and what is true."""

    status: Status
    reason: Inline = ""
    exact: TrueAnswer = None
    near: bool = False  # a wrong figure that would be right had it kept its last zeros
    rests_on_tie: bool = False  # it might be right had a tie in policy iteration been broken in another way


class Slip(NamedTuple):
    """A mistake that reproduces some figures: a stable `name`, and what was done."""

    name: str
    text: str


class Diagnosis(NamedTuple):
    """The slips that each reproduce all the `figures` that were claimed `about` one table. There may be none.

    The simplest come first. `tentative` says that the wrong figures have so few digits that a fit may be chance,
    and `note` says what was not tried.
    """

    about: str
    figures: int
    slips: tuple[Slip, ...]
    note: str = ""
    tentative: bool = False
    gists: tuple[str, ...] = ()  # for each slip, its text without the details of this case

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(slip.name for slip in self.slips)

    def as_json(self) -> list[dict[str, object]]:
        return [{**slip._asdict(), "tentative": self.tentative} for slip in self.slips]

    def __str__(self) -> str:
        count = {1: "the figure", 2: "both figures"}.get(self.figures, f"all {self.figures:,} figures")
        figures, texts = f"{count} for {self.about}", "; or ".join(slip.text for slip in self.slips)
        if not self.slips:
            said = f"None of the {'slips that were tried' if self.note else 'usual slips'} reproduces {figures}."
        elif self.tentative:
            said = f"Perhaps {texts}. That would give {figures}, but so few digits may fit by chance."
        else:
            subject = "One slip" if len(self.slips) == 1 else f"Each of {len(self.slips)} slips"
            said = f"{subject} reproduces {figures}: {texts}."
        return f"{said} {self.note}".strip()


def _as_text(truth: TrueAnswer) -> str | list[str] | dict[str, str] | None:
    if isinstance(truth, Mapping):
        return {label_text(state): label_text(action) for state, action in truth.items()}
    if isinstance(truth, list | tuple):
        return [(x.closed_form or str(x)) if isinstance(x, Algebraic) else label_text(x) for x in truth]
    return None if truth is None else value_math(truth).text


@dataclass(frozen=True, eq=False)
class Verdict(Displayable):
    """What one claim comes to. `status` is ``"exact"``, ``"rounded"`` or ``"wrong"``."""

    claim: str
    status: Status
    explanation: Inline = field(default="", repr=False)  # `reason`, with its formulas
    place: str | None = None
    diagnosis: Diagnosis | None = None
    truth: TrueAnswer = field(default=None, repr=False)  # `exact`, before it is converted
    own_symbols: OwnSymbols = field(default=NO_SYMBOLS, repr=False)
    claimed: tuple[Entry, Figure] | None = field(default=None, repr=False)  # if the claim is one figure for one entry

    as_document = defined_in("exactmdp.claims.views", "verdict_view")

    @cached_property
    def reason(self) -> str:
        return plain(self.explanation)

    @property
    def exact(self) -> Number | SympySet | tuple[Label, ...] | Mapping[Label, Label] | None:
        """What is true: a `Fraction` or sympy value, the best actions, a policy, the breakpoints, or a sympy set."""
        if isinstance(self.truth, list):
            return as_set(self.truth)
        if isinstance(self.truth, tuple | Mapping | None):
            return self.truth
        return shown(self.truth, self.own_symbols)

    def as_json(self) -> dict[str, object]:
        """Return the verdict with every number as exact text."""
        slips = self.diagnosis and self.diagnosis.as_json()
        known = {"claim": self.claim, "place": self.place, "status": self.status}
        return {**known, "exact": _as_text(self.truth), "reason": self.reason, "slips": slips}

    def __bool__(self) -> bool:
        return self.status != "wrong"

    def __repr__(self) -> str:
        return f"<{WORDS[self.status]}: {shortened(self.claim, 100)}{f' | {self.reason}' if self.reason else ''}>"


@dataclass(frozen=True, eq=False)
class Verdicts(Displayable, Sequence[Verdict]):
    """The verdicts on several claims, in order."""

    verdicts: tuple[Verdict, ...]
    title: str = ""
    notes: tuple[str, ...] = ()

    as_document = defined_in("exactmdp.claims.views", "verdicts_view")

    def as_json(self) -> dict[str, object]:
        counts = {status: str(count) for status, count in self.counts.items()}
        data = {"status": self.status, "counts": counts, "verdicts": [verdict.as_json() for verdict in self]}
        return {**data, **({"notes": self.notes} if self.notes else {})}

    @property
    def wrong(self) -> tuple[Verdict, ...]:
        return tuple(verdict for verdict in self.verdicts if not verdict)

    @property
    def counts(self) -> dict[str, int]:
        found = Counter[str](verdict.status for verdict in self.verdicts)
        return {status: found[status] for status in WORDS}

    @property
    def status(self) -> str:
        """The worst of the statuses."""
        return [status for status, count in self.counts.items() if count][-1]

    @property
    def diagnoses(self) -> tuple[Diagnosis, ...]:
        """One for each table that has a wrong figure."""
        return tuple({id(v.diagnosis): v.diagnosis for v in self.verdicts if v.diagnosis}.values())

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {WORDS[status]}" for status, count in self.counts.items() if count)
        return f"{counted(len(self), 'claim')}: {counts}"

    @overload
    def __getitem__(self, index: int) -> Verdict: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Verdict, ...]: ...
    def __getitem__(self, index: int | slice) -> Verdict | tuple[Verdict, ...]:
        return self.verdicts[index]

    def __len__(self) -> int:
        return len(self.verdicts)

    def __bool__(self) -> bool:
        return not self.wrong

    def __repr__(self) -> str:
        return f"<{self.summary}{''.join(f' {verdict!r}' for verdict in self.wrong[:3])}>"
