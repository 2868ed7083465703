"""The numbers that go with a proof: a model, the values of the variables, and each comparison at a point."""

from collections.abc import Sequence
from fractions import Fraction

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Inline, Paragraph, Strong, Table, between
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import value_math, with_decimal
from exactmdp.english import with_and
from exactmdp.logic.checking.records import Case, Illustration, PlainModel, Refutation, Step, VariableValues
from exactmdp.logic.kernel.terms import Term
from exactmdp.logic.language import typeset
from exactmdp.logic.language.notation import phrase

_ROWS = 25
_NO_NUMBERS = "What speaks of a limit, or of every function, is shown without numbers."
_SHORT = 7  # characters; a longer fraction gets its decimal beside it
_MARGIN: Inline = [Math("   ", r"\qquad{}"), " "]


def _number(value: Fraction) -> Math:
    exact = value_math(value)
    return with_decimal(value) if len(exact.text) > _SHORT else exact


def _where(case: Case) -> list[Inline]:
    return between(", ", [[typeset.letter(name), " = ", label] for name, label in case.where])


def _comparison(case: Case) -> Math:
    pieces: list[str | Math] = [value_math(case.numbers[0])]
    for sign, number in zip(case.signs, case.numbers[1:], strict=True):
        pieces += [f" {sign} ", value_math(number)]
    return formula(*pieces)


def case_line(step: Step, cases: Sequence[Case]) -> Inline:
    """A step's numbers, at the point where it is tightest."""
    if not cases:
        return [_MARGIN, "Here this case does not arise."]
    if step.defines and not step.defines.parameters and not cases[0].where:
        return [_MARGIN, "Here ", formula(typeset.letter(step.defines.name), " = "), _number(cases[0].numbers[0]), "."]
    parts = []
    for case in cases:
        numbers: Inline = _comparison(case) if case.numbers else "this holds"
        parts.append([numbers, [" at ", _where(case)] if case.where else [], "" if case.holds else " (FALSE)"])
    return [_MARGIN, "Here ", between("; ", parts), "."]


def _symbol(values: VariableValues) -> Math:
    name = typeset.letter(values.symbol.name)
    index = typeset.signs(",".join(map(str, values.index)))
    return formula(name, typeset.script("_", index)) if values.index else name


def _values_view(lead: Inline, model: PlainModel, variables: Sequence[VariableValues]) -> Document:
    """After the words `lead`: γ and the numbers in a sentence, then a table for each shape of function."""
    by_shape: dict[tuple[str, ...], list[VariableValues]] = {}
    for values in variables:
        by_shape.setdefault(values.symbol.style.places[len(values.index) :], []).append(values)
    numbers: list[Inline] = [formula("γ = ", value_math(model.discount))]
    for values in by_shape.pop((), ()):
        if values.label is not None:
            numbers.append([_symbol(values), " = ", values.label])
        else:
            numbers.append(formula(_symbol(values), " = ", _number(values.entries[()])))
    document: Document = [Paragraph([lead, with_and(numbers), ", with:" if by_shape else "."])]
    for shape, columns in sorted(by_shape.items()):
        header = [{"S": "state", "A": "action"}[place] for place in shape]
        rows = [
            [*labels, *(value_math(column.entries[labels]) for column in columns)]
            for labels in first(list(columns[0].entries), "rows", _ROWS)
        ]
        document.append(Table([*header, *map(_symbol, columns)], rows, "l" * len(shape) + "r" * len(columns)))
    return document


def _model_table(model: PlainModel) -> Table:
    rows: list[list[Inline]] = []
    for s, state in enumerate(model.states):
        for action, outcomes, reward in zip(model.actions[s], model.successors[s], model.rewards[s], strict=True):
            targets = [[model.states[k], [" (", value_math(p), ")"] if p != 1 else []] for k, p in outcomes.items()]
            rows.append([state, action, between(", ", targets), value_math(reward)])
    return Table(["state", "action", "next", "reward"], rows, "lllr")


def refutation_view(refutation: Refutation) -> Document:
    """A model, the values on it, and the comparison that fails."""
    case = refutation.case
    place: Inline = ["at ", _where(case), " "] if case.where else []
    outcome: Inline = ["it would say that ", _comparison(case), ", which is false."] if case.numbers else "it is false."
    tried = f" (what is said of all ℕ was tried below {refutation.horizon})" if refutation.horizon else ""
    return [
        _model_table(refutation.model),
        *_values_view("Take ", refutation.model, refutation.values),
        Paragraph([f"The hypotheses hold{tried}, but ", place, outcome]),
    ]


def _without_terminals(cases: Sequence[Case]) -> Sequence[Case]:
    """Drop the cases at terminals, if others remain: a fixed value meets many bounds with equality by itself."""
    return [case for case in cases if not case.at_terminal] or cases


def tightness(cases: Sequence[Case]) -> str:
    """Whether a bound is met with equality on this model; nothing for an equation."""
    bounds = [case for case in _without_terminals(cases) if set(case.signs) & {"≤", "≥"}]
    if not bounds:
        return ""
    tight = sum(not case.slack for case in bounds)
    return "tight" if tight == len(bounds) else "tight in places" if tight else "not tight"


def opening_view(illustration: Illustration) -> Document:
    """What was chosen on a model, or why the theorem says nothing about it."""
    details = illustration.details()
    notes = [*illustration.model.notes, *([_NO_NUMBERS] if details.skipped else [])]
    lead: Inline = [Strong(f"On {illustration.model.name}."), " ", [[note, " "] for note in notes]]
    if (unmet := illustration.unmet) is not None:
        why = "no values were found to satisfy the hypothesis that " if unmet.variables else "it is not so that "
        discount = formula("γ = ", value_math(illustration.model.discount))
        return [Paragraph([lead, "The theorem does not apply here, with ", discount, ": ", why, phrase(unmet), "."])]
    horizon = illustration.horizon
    tried = f"What is assumed of every natural number was tried below {horizon}. " if horizon else ""
    return [
        *_values_view([lead, "Take "], illustration.model, details.values),
        Paragraph(f"{tried}Under each step are its numbers, at the point where it is tightest."),
    ]


def closing_view(illustration: Illustration) -> Document:
    """The conclusion on a model, case by case, and whether its bound is tight."""
    return [block for claim in illustration.claims for block in _claim_view(illustration.model.name, *claim)]


def _claim_view(model: str, claim: Term, cases: Sequence[Case]) -> Document:
    lead: Inline = [Strong(f"On {model}:"), " ", phrase(claim)]
    verdict, false = tightness(cases), any(not case.holds for case in cases)
    if not cases or not all(case.numbers for case in cases):
        return [Paragraph([lead, ". This is FALSE." if false else ". This holds."])]
    slacks = [case.slack for case in _without_terminals(cases)]
    remark: Inline = "This is FALSE." if false else "The bound is tight." if verdict == "tight" else ""
    if not remark and verdict == "tight in places":
        remark = f"The bound is tight in {slacks.count(Fraction(0))} of {len(slacks)} cases."
    elif not remark and verdict:
        at_least = "at least " if len(cases) > 1 else ""
        remark = ["The bound is not tight: it has ", at_least, _number(min(slacks)), " to spare."]
    if verdict and len(slacks) < len(cases):
        remark = [remark, " (Terminals are not counted.)"]
    names = [name for name, _ in cases[0].where]
    if len(cases) == 1 and not names:
        return [Paragraph([lead, " reads ", _comparison(cases[0]), ". " if remark else ".", remark])]
    rows: list[list[Inline]] = []
    for case in first(cases, "cases", _ROWS):
        at, left, right = ", ".join(label for _, label in case.where), case.numbers[0], case.numbers[-1]
        sign = next((sign for sign in case.signs if sign != "="), "=")
        rows.append([at, _number(left), formula(sign), _number(right)])
    header = [between(", ", [typeset.letter(name) for name in names]), "left", "", "right"]
    return [Paragraph([lead, ". " if remark else ".", remark]), Table(header, rows, "lrll")]
