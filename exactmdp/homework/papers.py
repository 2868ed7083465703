"""A variant's question sheet, which is made from the model alone and so gives nothing away, and its worked key."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from math import inf

from exactmdp.arithmetic.algebraic.spans import ends_of
from exactmdp.arithmetic.rational import approximate_text, to_fraction
from exactmdp.arithmetic.symbols import shown_name, symbols_text
from exactmdp.claims.grading.mark_files import points_counted
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.judging.at_numbers import ranking
from exactmdp.claims.judging.judge import judge
from exactmdp.claims.reading.notation import read_sentence
from exactmdp.claims.statements import ActionClaim, Comparison
from exactmdp.document.abridging import abridged
from exactmdp.document.backups import footnotes
from exactmdp.document.blocks import Document, Heading, Inline, Items, Paragraph, Strong, Table, between
from exactmdp.document.maths import Math, formula
from exactmdp.document.numbers import blackboard, described, symbol_math, value_math
from exactmdp.document.phrases import payoff, rule_text, setting, start_text, symbol_equations, terminals_text
from exactmdp.english import counted, listing
from exactmdp.errors import ExactMDPError
from exactmdp.homework.answers import Answer
from exactmdp.homework.choices import wrong_answers
from exactmdp.homework.exercise import Exercise, Problem, filled
from exactmdp.homework.variants import Variant
from exactmdp.model.hidden.controllers import Controller, controller_text
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.operations.constraints import Limit
from exactmdp.model.policy import labelled_policy, read_policy
from exactmdp.topics.core.entries import entry_name, index_of, marked_name, with_index
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.runs import NamedPolicy, Run, StateNumbers
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.hidden.subject import hidden_statement, pomdp_of
from exactmdp.topics.table import topic_named
from exactmdp.topics.values.model import drawing, transition_table
from exactmdp.topics.values.working import SMALL

PICTURE = Paragraph("exactmdppicturegoeshere")  # each kind of file has its own way to put the graph in its place

_FORMS = {
    "action": "Name an action.",
    "actions": "List every best action.",
    "range": "Give a range, and mind its ends.",
    "breakpoint": "Give one breakpoint.",
    "breakpoints": "List them all.",
}


def _moves(mdp: MDP) -> Table:
    """List a grid's transitions, of which there are many, in a row for each action."""
    rows: list[list[Inline]] = []
    for pair, outcomes in groupby(mdp.exact_transitions(), key=lambda row: row[:2]):
        said: list[Inline] = [[blackboard(p), f" to {label_text(t)} for ", blackboard(r)] for _, _, t, p, r in outcomes]
        rows.append([*map(label_text, pair), between("; ", said)])
    return Table(["state", "action", f"probability, next state and {payoff(mdp)}"], rows)


def _model(exercise: Exercise, mdp: MDP) -> Document:
    if isinstance(mdp.stands_for, POMDP):
        return [PICTURE] * ("graph" in exercise.shown) + hidden_statement(pomdp_of(mdp), "table" in exercise.shown)
    document: Document = [*(drawing(mdp) if "grid" in exercise.shown else [])]
    document += [PICTURE] if "graph" in exercise.shown else []
    if "table" in exercise.shown:
        document.append(_moves(mdp) if mdp.grid else transition_table(mdp, blackboard))
    facts: list[Inline] = [setting(mdp).content]
    if mdp.exact_start:
        facts += [" Start: ", start_text(mdp.exact_start), "."]
    if ends := terminals_text(mdp.exact_terminal.items(), blackboard):
        facts += [" Terminal: ", ends, "."]
    return [*document, Paragraph(facts), *(Paragraph(_constraint(limit)) for limit in mdp.extras.constraints)]


def _episodes(exercise: Exercise, oracle: Oracle) -> Document:
    from exactmdp.homework.episode_papers import episodes_statement
    from exactmdp.solvers.learning.log import Episodes

    log, given = oracle.mdp.stands_for, exercise.scope.options
    assert isinstance(log, Episodes)
    options = {option.name: given[option.word] for option in topic_named("learning").options if option.word in given}
    return episodes_statement(log.under(oracle.mdp, oracle.given), options, "table" in exercise.shown)


def _constraint(limit: Limit) -> Inline:
    costs: list[Inline] = [
        [blackboard(x), f" for {label_text(a)} in {label_text(s)}"] for (s, a), x in limit.costs.items()
    ]
    name = f"The constraint {limit.name}" if limit.name else "A constraint"
    return [f"{name} counts ", between(", ", costs), f", and must be {limit.relation} ", blackboard(limit.bound), "."]


def _policy(policy: NamedPolicy, oracle: Oracle) -> Inline:
    mdp = oracle.mdp
    rules = labelled_policy(mdp, read_policy(mdp, oracle.rules(policy)))
    said: list[Inline] = [[f"in {label_text(s)}, ", rule_text(rule)] for s, rule in rules.items() if mdp.actions(s)[1:]]
    return ["The policy ", Strong(policy.name), " takes: ", between("; ", said), "."]


def _public_policies(exercise: Exercise) -> Iterator[NamedPolicy]:
    """Leave out the policies that only conditions name. One that is required to be optimal is an answer."""
    problems, scope = exercise.problems, exercise.scope
    needed = [exercise.story, *(f"{p.text} {p.question.text}" for p in problems), *map(str, scope.options.values())]
    for policy in (run.policy for problem in problems for run in problem.question.runs):
        while policy:
            needed.append(policy.name)
            policy = policy.before

    def is_in(name: str, texts: Iterable[str]) -> bool:
        return any(re.search(rf"(?<![^\W_]){re.escape(name)}(?!\w)", text.replace("π", "pi")) for text in texts)

    conditions = [text for text, _ in exercise.conditions]
    return (policy for name, policy in scope.policies.items() if is_in(name, needed) or not is_in(name, conditions))


def _conventions(exercise: Exercise, mdp: MDP) -> Iterator[Inline]:
    """Say what the questions take for granted, where books differ."""
    runs = [run for problem in exercise.problems for run in problem.question.runs]
    sweeps = [run for run in runs if run.topic == "sweeps"]
    if sweeps and not any(run.option("initial") for run in sweeps):
        ends = ", but a terminal state has its worth from the start" if any(mdp.exact_terminal.values()) else ""
        yield f"Sweeps start from the value 0 in every state{ends}."
    if sweeps and "in-place" not in exercise.scope.options and not any(run.option("in_place") for run in sweeps):
        yield "Each sweep reads only the values of the one before."
    if any(run.policy and run.policy.before for run in runs):
        yield "Each further numbered policy is the next step of policy iteration."


def _option(word: str, value: Hashable, mdp: MDP) -> Inline:
    if isinstance(value, Controller):
        return f"The controller starts in its first node. {controller_text(pomdp_of(mdp), value)}."
    if word == "in-place":
        return "Sweeps are made in place." if value else "Sweeps are synchronous."
    said: Inline = label_text(value)
    if isinstance(value, StateNumbers):
        said = between(", ", [[f"{label_text(state)} = ", blackboard(x)] for state, x in value.pairs])
    elif isinstance(value, tuple | bool):
        said = ", ".join(map(label_text, value)) if isinstance(value, tuple) else "yes" if value else "no"
    return [f"{word.capitalize().replace('-', ' ')}: ", said, "."]


def statement(exercise: Exercise, variant: Variant) -> Document:
    """Return all that the questions rest on: the story, the numbers, the model, and the policies and options."""
    return variant.oracle.kept("statement", lambda: _statement(exercise, variant))


def _statement(exercise: Exercise, variant: Variant) -> Document:
    oracle, scope = variant.oracle, exercise.scope
    numbers = symbol_equations(variant.settings, blackboard)
    document: Document = []
    if numbers:
        document.append(Paragraph([Strong(f"Variant {variant.id}."), " Your numbers: ", between(", ", numbers), "."]))
    paragraphs = (" ".join(text.split()) for text in re.split(r"\n\s*\n", exercise.story))
    document += [Paragraph(filled(text, oracle)) for text in paragraphs if text]
    given = [_policy(policy, oracle) for policy in _public_policies(exercise)]
    if (subject := oracle.mdp.stands_for) is None or isinstance(subject, POMDP):
        document += _model(exercise, oracle.mdp)
        given += [_option(word, value, oracle.mdp) for word, value in scope.options.items()]
        given += _conventions(exercise, oracle.mdp)
    else:
        document += _episodes(exercise, oracle)
    given += [
        [formula(symbol_math(s), " = ", blackboard(x)), "."] for s, x in exercise.fixed if s not in oracle.mdp.given
    ]
    for name, pieces in scope.assumed:
        bounds = (" and ".join(f"{shown_name(name)} {sign} {end.text}" for sign, end in piece) for piece in pieces)
        given.append(f"Assume that {' or '.join(bounds)}.")
    return [*document, Items(given)] if given else document


def _precision(problem: Problem, decimals: bool) -> str:
    standard = problem.asked_standard
    if standard.tolerance == 0:
        return "Give it exactly."
    if standard.tolerance is not None:
        size = to_fraction(standard.tolerance * (100 if standard.relative else 1))
        close = f"to within {approximate_text(size, 12)}{'%' if standard.relative else ''}"
    else:
        counts = [counted(standard.digits, "significant digit")] if standard.digits else []
        counts += [counted(standard.places, "decimal place")] if standard.places is not None else []
        close = f"to at least {listing(counts)}" if standard.places != 0 or standard.digits else "to a whole number"
    return f"Give a decimal, {close}." if decimals else f"Answer exactly, or {close}."


def _in_greek(name: Math) -> Math:
    source = re.sub(r"\\text\{pi\}\{\\_\}\\text(\{[0-9]+\})", r"\\pi _\1", name.source)
    return name._replace(source=source.replace(r"\mathrm{pi}", r"\pi "))


@lru_cache(maxsize=256)
def asked(question: Question) -> Inline:
    """Return what a question asks for, typeset if it is one quantity."""
    probe, tail = question.probe, read_sentence(question.text).tail
    if question.table and not question.text.startswith(("pi_", "π")):
        return [_in_greek(marked_name(question.table.entry())), tail]
    if probe and not question.is_true_or_false:
        said = probe.statement
        entry = said.links[0].left.sole if isinstance(said, Comparison) else None
        entry = said.entry if isinstance(said, ActionClaim) else entry
        if entry and (name := entry_name(entry)).text + tail == question.text:
            return [_in_greek(name), tail]
    return f"the {question.text}" if question.text.startswith("breakpoints") else question.text


def prompt(problem: Problem, variant: Variant, form: str = "written") -> Inline:
    """Return a question in words. The answer is to be `written`, typed as a `decimal`, or `chosen` from a list."""
    answer = variant.answer_to(problem)
    worth = points_counted(problem.points)
    words: list[Inline] = [Strong(f"{problem.number}."), f" ({worth}) "]
    words += [filled(problem.text, variant.oracle), " "] if problem.text else []
    if answer.kind == "truth":
        words += [
            "True or false: " if problem.question.is_true_or_false else "Yes or no: ",
            asked(problem.question),
            ".",
        ]
    elif answer.kind == "range":
        words += ["Complete: ", asked(problem.question), " …"]
    else:
        words += ["Find ", asked(problem.question), " in every state." if answer.is_table else "."]
    if form == "chosen" or answer.kind == "truth":
        return words
    if answer.kind == "figure" and answer.symbols:
        return [*words, f" Give a formula in {symbols_text(sorted(answer.symbols))}."]
    return [*words, " ", _precision(problem, form == "decimal") if answer.kind == "figure" else _FORMS[answer.kind]]


def _opening(exercise: Exercise, student: str, suffix: str = "") -> Document:
    return [Heading(exercise.title + suffix), *([Paragraph(["For ", Strong(student)])] if student else [])]


def paper(exercise: Exercise, variant: Variant, student: str = "") -> Document:
    questions = [Paragraph(prompt(problem, variant)) for problem in exercise.problems]
    closing = [Paragraph(["Hand in the code of your variant, ", Strong(variant.id), ", with your answers."])]
    ending = closing if variant.settings else []
    return [*_opening(exercise, student), *statement(exercise, variant), Heading("Questions", 2), *questions, *ending]


def answer_reason(problem: Problem, variant: Variant) -> Inline:
    """Return the line of working that settles one question, if it has one."""
    return variant.oracle.kept(("settles", problem.number), lambda: _reason(problem, variant))


def answer_line(problem: Problem, variant: Variant) -> Paragraph:
    return Paragraph([Strong("Answer:"), " ", variant.answer_to(problem).shown, ". ", answer_reason(problem, variant)])


def _reason(problem: Problem, variant: Variant) -> Inline:
    answer, probe = variant.answer_to(problem), problem.question.probe
    if problem.question.is_true_or_false and probe:
        return judge(probe, variant.oracle, problem.standard).reason
    if roots := [end for end in dict.fromkeys(ends_of(answer.spans)) if end.rational is None and end.short_formula()]:
        return ["Here ", between(" and ", [*map(value_math, roots)]), "."]  # with the decimals that students may give
    if len(answer.parts) != 1 or answer.symbols or answer.is_table:
        return ""
    oracle, (side, _, _) = answer.oracle, answer.parts[0]
    entries = [entry for _, entry in side.entries]
    if side.sole:
        scores = ranking(oracle, side.sole) if answer.kind != "figure" else None
        derive = topic_named(side.sole.run.topic).reason
        if not scores:
            return derive(oracle.result(side.sole.run), side.sole) if derive else ""
        entries = [*scores.values()]
    return [between(", ", [[entry_name(entry), " is ", described(oracle.value(entry))] for entry in entries]), "."]


def _runs(exercise: Exercise, answers: tuple[Answer, ...]) -> Mapping[tuple[Oracle, Run], Run]:
    """Return the runs that the questions are about. Of several numbers of sweeps, the longest has the others in it."""
    longest: dict[tuple[Oracle, Run], Run] = {}
    for problem, answer in zip(exercise.problems, answers, strict=True):
        for run in [] if problem.question.is_in_steps else problem.question.runs or [Run("solution")]:
            key = answer.oracle, with_index(run, None)
            longest[key] = max(
                longest.get(key, run), run, key=lambda each: index_of(each) or (index_of(each) is None) * inf
            )
    return longest


def _focus(variant: Variant, oracle: Oracle, run: Run) -> Focus:
    """In a larger model, write out the sweeps' sums only for the one state that is asked about, if there is one."""
    entries = [entry for answer in variant.worked for part in answer.parts for _, entry in part.side.entries]
    states = {entry.labels[:1] for entry in entries if with_index(entry.run, None) == with_index(run, None)}
    is_narrow = run.topic == "sweeps" and len(states) == 1 and len(oracle.mdp.nonterminal) > SMALL
    return Focus(min(states)[0]) if is_narrow and oracle.mdp.actions(*min(states)) else Focus()


def _sections(exercise: Exercise, variant: Variant) -> Iterator[Document]:
    for (oracle, _), run in _runs(exercise, variant.worked).items():
        if work := topic_named(run.topic).working:
            # A claim about a range may have an answer where the whole result, with its symbols, cannot be written out.
            with suppress(*([ExactMDPError] if oracle.free([run]) else [])):
                heading, *blocks = work(oracle.result(run), _focus(variant, oracle, run))
                changed = [] if oracle is variant.oracle or oracle.mdp.stands_for else [setting(oracle.mdp)]
                yield [heading, *changed, *blocks]


def whole_working(exercise: Exercise, variant: Variant) -> Document:
    """Work through everything that the questions are about."""

    def make() -> Document:
        with footnotes() as notes:
            sections = [*_sections(exercise, variant)]
        return [*(block for section in sections for block in section), *map(Paragraph, sorted(notes))]

    return abridged(make, "'exactmdp explain --full' writes everything.")


def key(exercise: Exercise, variant: Variant, student: str = "") -> Document:
    document = [*_opening(exercise, student, ": the key"), *statement(exercise, variant), Heading("Answers", 2)]
    for problem in exercise.problems:
        document += [Paragraph(prompt(problem, variant, "chosen")), answer_line(problem, variant)]
        slips = [
            f"{text}, if {'; or if '.join(dict.fromkeys(each.text for each in found))}"
            for text, found in wrong_answers(problem, variant).items()
        ]
        document += [Paragraph("Wrong answers to expect:"), Items(slips)] if slips else []
    return [*document, *whole_working(exercise, variant)]
