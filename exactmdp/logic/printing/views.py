"""Theorems, counterexamples and lists of verdicts, as documents."""

from collections.abc import Iterator, Mapping, Sequence

from exactmdp.arithmetic.rational import fraction_text
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Link, Paragraph, Strong, Table, between
from exactmdp.document.maths import Math, formula
from exactmdp.english import counted, with_and
from exactmdp.logic.checking.records import Case, Counterexample, Fact, Failure, Proof, Proposition, Survey, all_steps
from exactmdp.logic.kernel.terms import Symbol
from exactmdp.logic.language import notation, typeset
from exactmdp.logic.language.notation import formula_text, phrase
from exactmdp.logic.printing.numbers import closing_view, opening_view, refutation_view, tightness
from exactmdp.logic.printing.proofs import RunningText, cited_in, commentary, displayed, hypothesis_tags, steps_view

_DOUBT = "No small model was found on which the hypotheses hold. If they contradict each other, this says nothing."


def setting_view(facts: Sequence[Fact]) -> Document:
    if not facts:
        return []
    names = [["states ", formula("S")], ["actions ", formula("A(s)")], ["transition probabilities ", formula("P")]]
    names += [["expected rewards ", formula("r")], ["discount ", formula("γ")]]
    lead = Paragraph([Strong("Setting."), " Any finite MDP, with ", with_and(names), ":"])
    brief = between(";  ", [phrase(fact.formula) for fact in facts if not fact.title])
    lines: list[Inline] = [brief, *(phrase(fact.formula) for fact in facts if fact.title)]
    pointwise = Paragraph(
        "States and actions are numbered from 0. Arithmetic and comparisons on functions go point by point."
    )
    return [lead, Equations([[line, "." if line is lines[-1] else ";"] for line in lines]), pointwise]


def definitions_view(facts: Sequence[Fact]) -> Document:
    return [Paragraph(Strong("Notation.")), Equations([*map(_definition, facts)])] if facts else []


def _definition(fact: Fact) -> Inline:
    provided = [", provided ", with_and([phrase(each) for each in fact.provided])] if fact.provided else []
    return [phrase(fact.formula), provided]


def notation_in(result: Proof | Counterexample) -> list[Fact]:
    """The definitions that a statement and the steps of its proof use."""
    steps = all_steps(result.steps if isinstance(result, Proof) else ())
    formulas = [each for step in steps for each in (step.formula, *(link.formula for link in step.links)) if each]
    return result.statement.definitions_in(result.statement.formula, *formulas)


def _opening(result: Proof | Counterexample) -> Document:
    return [_title(result.statement), *setting_view(result.statement.setting), *definitions_view(notation_in(result))]


def _variables(statement: Proposition) -> list[Math]:
    """Declare the variables, but for those that a hypothesis introduces, as "π is a policy" and "s ∈ S" do."""
    groups: list[tuple[Math, list[Symbol]]] = []
    for symbol in (*statement.constants, *statement.given):
        if (symbol.style.within == "N" or symbol.parameters) and not (
            symbol.style.conditional and symbol.style.places[-1] == "A"
        ):
            kind = notation.declaration(symbol)
            if groups and groups[-1][0] == kind and "N" not in symbol.style.places + groups[-1][1][0].style.places:
                groups[-1][1].append(symbol)
            else:
                groups.append((kind, [symbol]))
    return [formula(typeset.with_commas(map(notation.members, symbols)), kind) for kind, symbols in groups]


def statement_view(statement: Proposition, word: str) -> Document:
    prose, tags = RunningText(), hypothesis_tags(statement)
    if word:
        prose.say(Strong(word))
    if variables := _variables(statement):
        prose.say("Let ", with_and(variables), ".")
    short = [phrase(step.formula) for step in statement.hypotheses if step.formula and step not in tags]
    if statement.hypotheses:
        prose.say("Suppose that", [" ", with_and(short), ", and that" if tags else "."] if short else [])
    stops = {step: "." if number == len(tags) else "," for number, step in enumerate(tags, 1)}
    if lines := [line for s, tag in tags.items() if s.formula for line in displayed(tag, s.formula, stops[s])]:
        prose.display(lines)
    prose.say("Then" if variables or statement.hypotheses else "We have")
    prose.display(displayed("", statement.claim, "."))
    return prose.document()


def idea_view(statement: Proposition, word: str = "Idea.") -> Document:
    return [Paragraph([Strong(word), " ", commentary(statement.idea)])] if statement.idea else []


def _title(statement: Proposition) -> Heading:
    return Heading([commentary(statement.title), f" ({statement.name})"] if statement.title else statement.name, 2)


def _failures(result: Proof | Counterexample) -> Sequence[Failure]:
    return result.failures if isinstance(result, Proof) else [result.failure] if result.failure else []


def _failure_view(name: str, failure: Failure) -> Document:
    """Name the step that was refused, and show a counterexample to it if there is one."""
    step = f", step [{failure.label}]" if failure.label else ""
    document: Document = [Paragraph([Strong("Not accepted."), f" {failure.place}: in {name}{step}: {failure.reason}"])]
    if failure.formula:
        document.append(Equations([phrase(failure.formula)]))
    if failure.mend:
        document.append(Paragraph(f"It follows if you also cite {', '.join(failure.mend)}."))
    elif failure.refutation:
        verb = "seems to fail" if failure.refutation.horizon else "fails"
        document += [Paragraph(f"It {verb} on this model:"), *refutation_view(failure.refutation)]
    elif failure.formula and failure.searched:
        document.append(Paragraph("A search of small models found no counterexample, so it may only lack a reason."))
    return document


def proof_view(proof: Proof) -> Document:
    """The statement, the idea and the steps with their reasons."""
    return [*_opening(proof), *proof_body(proof)]


def proof_body(proof: Proof, links: Mapping[Proposition, Link] | None = None) -> Document:
    """With `links`, as in a booklet, a heading names the kind of result, and citations need no list at the end."""
    statement, illustration = proof.statement, proof.illustration
    word = f"{statement.kind.title()}." if links is None else ""
    document = statement_view(statement, word if proof.proved else "Claim.")
    if not proof.proved:
        failures = proof.failures or [Failure(statement.place, "the kernel has no such theorem.")]
        return [*document, *(block for failure in failures for block in _failure_view(statement.name, failure))]
    document += idea_view(statement)
    document += [*(opening_view(illustration) if illustration else ()), *steps_view(proof, links)]
    document += closing_view(illustration) if illustration else ()
    used = dict.fromkeys(source.name for source in cited_in(proof) if isinstance(source, Proposition))
    rests = f" It rests on: {', '.join(used)}." if used else ""
    doubt = [Paragraph(_DOUBT)] if proof.doubtful else []
    if links is not None:
        return document + doubt
    return [*document, Paragraph(f"Every step is machine-checked.{rests}"), *_needless_view(proof), *doubt]


def _needless(proof: Proof) -> Iterator[tuple[str, list[str]]]:
    """The place of each step that cites more than it needs, with those labels."""
    for step in all_steps(proof.steps):
        sources = (source for link in step.links for source in link.needless)
        if labels := [source.name if isinstance(source, Proposition) else source.label for source in sources]:
            yield step.place, list(dict.fromkeys(labels))


def _needless_view(proof: Proof) -> Document:
    return [
        Paragraph(f"{place}: in {proof.name}, not needed: {', '.join(labels)}.") for place, labels in _needless(proof)
    ]


def counterexample_view(example: Counterexample) -> Document:
    """A tempting false version of a theorem, and the model that refutes it."""
    return [*_opening(example), *counterexample_body(example)]


def counterexample_body(example: Counterexample, true_version: Link | None = None) -> Document:
    statement = example.statement
    document = statement_view(statement, "A false claim." if example.confirmed else "Claim.")
    if example.refutation is None:
        return [*document, *_failure_view(statement.name, example.failure or Failure(statement.place, "not refuted."))]
    document += [Paragraph(Strong("Counterexample.")), *refutation_view(example.refutation)]
    return [
        *document,
        *idea_view(statement, "Why."),
        Paragraph(["For the true version, see: ", true_version or example.against, "."]),
    ]


def _verdict(proof: Proof) -> str:
    if not proof.proved:
        return "FAILED"
    if (illustration := proof.illustration) is None:
        return "proved"
    if illustration.unmet:
        return "proved; does not apply"
    cases = illustration.cases
    return "proved; " + (tightness(cases) or "holds") if all(case.holds for case in cases) else "FALSE HERE"


def _count(items: Sequence[object], noun: str) -> str:
    total = counted(len(items), noun)
    return total if all(items) else f"{sum(map(bool, items))} of {total}"


def theorem_verdicts_view(survey: Survey) -> Document:
    """A line for each theorem and counterexample, and the details of each failure."""
    theorems = [proof for proof in survey.theorems if proof.statement.kind == "theorem"]
    lemmas = [proof for proof in survey.theorems if proof.statement.kind != "theorem"]
    document: Document = []
    if shown := [proof for proof in survey.theorems if proof in theorems or not proof.proved or not theorems]:
        model = next((f" on {p.illustration.model.name}" for p in shown if p.illustration), "")
        rows = [[proof.name, _verdict(proof), proof.statement.title] for proof in shown]
        document.append(Table(["theorem", f"verdict{model}", "title"], rows))
    if examples := survey.counterexamples:
        rows = [[each.name, "confirmed" if each else "FAILED", each.statement.title] for each in examples]
        document.append(Table(["counterexample", "verdict", "title"], rows))
    if survey.source is not None:
        document += _accepted([each for each in survey.results if each], survey.source)
    for each in survey.results:
        document += [block for failure in _failures(each) for block in _failure_view(each.name, failure)]
        document += _needless_view(each) if isinstance(each, Proof) else []
    document += [Paragraph(f"{proof.name}: {_DOUBT}") for proof in survey.theorems if proof.doubtful]
    groups = (theorems, "theorem"), (lemmas, "lemma"), (examples, "counterexample")
    return [*document, Paragraph(["Accepted: ", with_and([_count(*group) for group in groups if group[0]]), "."])]


def _accepted(results: Sequence[Proof | Counterexample], source: str) -> Document:
    """What a file's results state, with its own definitions. A title is only what its author says of one."""
    document: Document = []
    stated = set[Fact]()
    for each in results:
        statement = each.statement
        used = statement.definitions_in(statement.formula)
        document += definitions_view([fact for fact in used if fact.source == source and fact not in stated])
        stated.update(used)
        word = "Proved" if isinstance(each, Proof) else "False"
        document += statement_view(statement, f"{word} ({statement.name}).")
    return document


def _definition_text(fact: Fact) -> str:
    provided = f", provided {' and '.join(map(formula_text, fact.provided))}" if fact.provided else ""
    return formula_text(fact.formula) + provided


def _case_data(case: Case) -> dict[str, object]:
    numbers = list(map(fraction_text, case.numbers))
    return {"at": dict(case.where), "numbers": numbers, "relations": list(case.signs), "holds": case.holds}


def _failure_data(failure: Failure) -> dict[str, object]:
    return {
        "place": failure.place,
        "reason": failure.reason,
        "step": failure.formula and formula_text(failure.formula),
        "counterexample": failure.refutation and _case_data(failure.refutation.case),
        "mend": list(failure.mend),
    }


def _data(each: Proof | Counterexample) -> dict[str, object]:
    statement = each.statement
    data: dict[str, object] = {"name": each.name, "proved" if isinstance(each, Proof) else "confirmed": bool(each)}
    data |= {
        "kind": statement.kind,
        "title": statement.title,
        "setting": [formula_text(fact.formula) for fact in statement.setting],
        "definitions": [_definition_text(fact) for fact in statement.definitions_in(statement.formula)],
        "variables": [declared.text for declared in _variables(statement)],
        "hypotheses": list(map(formula_text, statement.assumed)),
        "conclusion": formula_text(statement.claim),
    }
    if failures := list(map(_failure_data, _failures(each))):
        data |= {"failure": failures[0], "failures": failures}
    if isinstance(each, Proof) and (needless := list(_needless(each))):
        data["not_needed"] = [{"place": place, "reasons": labels} for place, labels in needless]
    if isinstance(each, Proof) and each.doubtful:
        data["warning"] = _DOUBT
    if isinstance(each, Proof) and (illustration := each.illustration):
        data["on"] = {
            "model": illustration.model.name,
            "unmet": illustration.unmet and formula_text(illustration.unmet),
            "tightness": tightness(illustration.cases) or None,
            "steps": [
                {"step": formula_text(step.formula), "cases": list(map(_case_data, some))}
                for step, some in illustration.steps.items()
                if step.formula
            ],
            "cases": list(map(_case_data, illustration.cases)),
        }
    return data


def verdict_data(result: Survey | Proof | Counterexample) -> dict[str, object]:
    """The verdicts and statements, for JSON."""
    results = result.results if isinstance(result, Survey) else [result]
    return {
        "theorems": [_data(each) for each in results if isinstance(each, Proof)],
        "counterexamples": [_data(each) for each in results if isinstance(each, Counterexample)],
    }
