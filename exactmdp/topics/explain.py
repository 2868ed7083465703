"""Worked solutions, as a careful teacher would write them. Every result in them comes from a solver's own trace."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from exactmdp.arithmetic.formulas import writing_for
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.display import Displayable
from exactmdp.document.abridging import abridged
from exactmdp.document.backups import footnotes
from exactmdp.document.blocks import Document, Format, Heading, Paragraph
from exactmdp.document.numbers import symbol_math
from exactmdp.document.writing import write
from exactmdp.errors import FormatError, SolverError, quoted
from exactmdp.formats.files.text import FilePath, write_file
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, HiddenStatesError, OtherSubject
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.results.mappings import Result
from exactmdp.topics.core.options import Holds, Option, read_state
from exactmdp.topics.core.topic import AnyTopic, Focus, Subject
from exactmdp.topics.table import FOR_HIDDEN_STATES, topic_named, topic_of, topic_showing
from exactmdp.topics.table import topics as all_topics
from exactmdp.topics.values.model import conventions

_SUFFIXES: dict[str, Format] = {".tex": "latex", ".md": "markdown", ".html": "html", ".txt": "terminal"}


@dataclass(frozen=True, eq=False)
class Explanation(Displayable):
    """A worked solution. It prints as text, and is typeset in a notebook."""

    document: Document = field(repr=False)

    def as_document(self) -> Document:
        return self.document

    def markdown(self) -> str:
        return write(self.document, "markdown")

    def latex(self) -> str:
        """Return a whole file for pdflatex."""
        return write(self.document, "latex")

    def save(self, path: FilePath) -> None:
        """Write a .tex, .md, .html or .txt file."""
        write_file(path, write(self.document, format_of(path), whole=True))


class Section(NamedTuple):
    """The working of one topic, and the model that its solver worked on."""

    mdp: MDP | None
    working: Document
    discounted: bool


def format_of(path: FilePath, asked: Format | None = None) -> Format:
    """Return the format that a file's suffix stands for. One that is `asked` for must not contradict the suffix."""
    suffix = os.path.splitext(path)[1].lower()
    if (format := _SUFFIXES.get(suffix, asked)) is None:
        raise FormatError(f"the name must end in one of {', '.join(_SUFFIXES)}.", os.fspath(path))
    if asked not in (None, format) and suffix != ".txt":
        raise FormatError(f"a {suffix} file holds {format}, not {asked}.", os.fspath(path))
    return asked or format


def explain(
    subject: MDP | OtherSubject | Result | Iterable[NumberLike],
    *topics: str,
    state: Label = None,
    full: bool = False,
    **options: object,
) -> Explanation:
    """Return a worked solution of some topics for a model, or of a result that a solver has returned.

    `options` are those that the topics declare; without a topic, they choose one. `state` keeps the working to one
    state, and `sweep` or `round` to one step. Unless `full`, the working of a large model is abridged. The topic
    ``return`` takes rewards in the place of a model, and a `discount`.

    >>> from exactmdp import load
    >>> "V₂(cool) = max{2, 2.75} = 2.75" in str(explain(load("racing"), sweep=2, state="cool"))
    True
    """
    given = {name: value for name, value in options.items() if value is not None and value is not False}

    def make() -> Document:
        # Episodes are a result of `sample`, and also what other topics are about.
        is_subject = isinstance(subject, OtherSubject) and any(
            t.is_about(subject) and t.quantities for t in all_topics()
        )
        if isinstance(subject, Result) and not is_subject:
            if topics or given.keys() - _step_words():
                free = ", ".join(["state", *_step_words()])
                raise SolverError(f"a result has its own topic and settings; only {free} can be chosen.")
            mdp = getattr(subject, "mdp", None)
            return _document(mdp, lambda: [_section(topic_of(subject), subject, state, given)])
        about: object = subject
        if not isinstance(subject, MDP | OtherSubject):
            if (kind := subject_of(topics)) is None or kind.read is None:
                raise SolverError(f"explain takes a model or a result, not {quoted(subject)}.")
            about = kind.read(subject, {DISCOUNT: str(given.pop("discount", DISCOUNT))})
        elif isinstance(subject, Episodes) and "discount" in given:
            about = subject.subs(gamma=str(given.pop("discount")))
        chosen = choose_topics(about, topics, [*given], lambda option: option.name)
        settings = [{o.name: given[o.name] for o in lesson_options(topic) if o.name in given} for topic in chosen]
        return worked(about, [*zip(chosen, settings, strict=True)], state)

    return Explanation(make() if full else abridged(make, "explain(…, full=True) has everything."))


def _step_words() -> list[str]:
    return [*dict.fromkeys(topic.steps.word for topic in all_topics() if topic.steps)]


def subject_of(names: Sequence[str]) -> Subject | None:
    """Return what the named topics work on, if that is not a model."""
    declared = (topic_named(name).subject for name in names)
    subjects = {subject if subject and subject.read else None for subject in declared} or {None}
    if len(subjects) > 1:
        raise SolverError(f"{' and '.join(names)} are not about the same kind of input. Explain each by itself.")
    return subjects.pop()


def lesson_options(topic: AnyTopic) -> list[Option]:
    """Return the options of a topic's working, besides the state: those of its solver, and the choice of a step."""
    options = [option for option in topic.options if option.name != "state"]
    if topic.steps:
        options.append(Option(topic.steps.word, Holds.COUNT, f"work through only {topic.steps.word} N"))
    return options


def choose_topics(
    subject: object, names: Sequence[str], given: Sequence[str], key: Callable[[Option], str]
) -> list[AnyTopic]:
    """Return the named topics, or else the one that fits the `given` options best, and refuse an option left over.

    `key` says how an option is known in `given`: by its keyword, or by its flag.
    """

    def fit(topic: AnyTopic) -> tuple[int, bool]:
        return len(takes(topic).intersection(given)), "criterion" in given and topic.name == "rounds"

    def takes(topic: AnyTopic) -> set[str]:
        return set(map(key, lesson_options(topic)))

    if not names and (given or not isinstance(subject, MDP)):
        fitting = (
            topic for topic in all_topics() if topic.is_about(subject) and (not topic.subject or topic.subject.kind)
        )
        names = [max(fitting, key=fit).name]
    if isinstance(subject, MDP) and subject.symbols and subject.table.has_choice:
        if "thresholds" in names:  # these are the solution already
            names = ["thresholds" if name == "solution" else name for name in names]
        elif not names and len(subject.symbols) > 1:
            names = ["equations"]
    if isinstance(subject, POMDP):
        names = [FOR_HIDDEN_STATES.get(name, name) for name in names]
        if not all(topic_named(name).subject for name in names):
            raise HiddenStatesError
    chosen = [topic_named(name) for name in dict.fromkeys(names or ["solution"])]
    if unfit := [topic.name for topic in chosen if not topic.is_about(subject)]:
        kind = "a model" if isinstance(subject, MDP) else "this kind of input"
        raise SolverError(f"the topic {quoted(unfit[0])} is not about {kind}.")
    for option in given:
        if not any(option in takes(topic) for topic in chosen):
            homes = [topic for topic in all_topics() if option in takes(topic)]
            hint = f" It belongs to {' or '.join(topic.name for topic in homes)}." if homes else ""
            declared = (each for topic in homes for each in lesson_options(topic) if key(each) == option)
            written = next((each.title for each in declared), quoted(option))
            raise SolverError(f"the option {written} has no meaning for {' or '.join(t.name for t in chosen)}.{hint}")
    return chosen


def worked(subject: object, lessons: Sequence[tuple[AnyTopic, Mapping[str, object]]], state: Label) -> Document:
    """Run each topic's solver with its `lesson_options`, and write the workings as one solution."""

    def section(topic: AnyTopic, given: Mapping[str, object]) -> Section:
        options, picked = dict(given), {}
        if topic.steps:
            word, step = topic.steps.word, None
            if word in options:
                step = picked[word] = whole_number(options.pop(word), f"the {word}", 1)
            options = dict(topic.steps.long_enough(options, step))
        for option in topic.options:
            if option.name == "state" and state is not None:
                options["state"] = state
            if option.required and option.name not in options and option.holds is not Holds.POLICY:
                raise SolverError(f"the topic {topic.name} needs the option {quoted(option.word)}: {option.help}.")
        if isinstance(subject, MDP):
            _focused_state(topic, subject, state)  # before any long solving
        result = topic.run(subject, **options)
        return _section(topic_showing(topic, result), result, state, picked)

    return _document(subject, lambda: [section(*lesson) for lesson in lessons])


def _focused_state(topic: AnyTopic, mdp: MDP | None, state: Label) -> Label:
    """Return the model's own label of the state to work through, and refuse if there is nothing to work out."""
    if mdp is None:
        if state is not None:
            raise SolverError(f"the topic {topic.name} has no state to choose.")
        return None
    if state is not None and not mdp.actions(state := read_state(mdp, state)) and not topic.explains_terminals:
        raise SolverError(f"{quoted(state)} is terminal, so its value is fixed and there is nothing to work out.")
    if not mdp.nonterminal:
        raise SolverError("every state is terminal, so there is nothing to work out.")
    return state


def _section(topic: AnyTopic, result: object, state: Label, picked: Mapping[str, object]) -> Section:
    """Write the working of one result. `picked` may choose a step, under the topic's word for one."""
    if topic.working is None:
        raise SolverError(f"the topic {topic.name} has no working.")
    mdp = result if isinstance(result, MDP) else None if isinstance(result, POMDP) else getattr(result, "mdp", None)
    step = None
    for word, number in picked.items():
        if topic.steps is None or word != topic.steps.word:
            raise SolverError(f"this result has no {word} to choose.")
        if (step := whole_number(number, f"the {word}", 1)) > (count := topic.steps.count(result)):
            raise SolverError(f"there is no {word} {step}: the last is {count}.")
    names = mdp or getattr(result, "names", None)  # a result that is about no model may still have states
    with writing_for(mdp.symbol_roles if isinstance(mdp, MDP) else ()):
        return Section(mdp, topic.working(result, Focus(_focused_state(topic, names, state), step)), topic.discounted)


def _document(subject: object, make_sections: Callable[[], list[Section]]) -> Document:
    """Put the sections between the model's conventions and the notes on notation."""
    with footnotes() as notes:
        sections = make_sections()
    # Thresholds are found with the parameter set free, and then no value of it may be stated.
    model = sections[0].mdp if len(sections) == 1 else subject if isinstance(subject, MDP) else None
    title = f"{name}: a worked solution" if (name := getattr(subject, "name", None)) else "A worked solution"
    discounted = any(section.discounted for section in sections)
    document: Document = [Heading(title), *(conventions(model, discounted) if model is not None else [])]
    written: list[Document] = []
    for section in sections:
        # Topics overlap: a solution opens with the equations, and that of a chain is its evaluation.
        new = [part for part in _parts(section.working) if part not in written]
        written += new
        blocks = [block for part in new for block in part]
        freed = [s for s in section.mdp.symbols if s not in model.symbols] if section.mdp and model else []
        if blocks and freed:
            blocks.insert(1, Paragraph(["In this section ", [[symbol_math(s), " is left free"] for s in freed], "."]))
        document += blocks
    return [*document, *map(Paragraph, sorted(notes))]


def _parts(section: Document) -> list[Document]:
    """Split a section before each of its main headings."""
    parts: list[Document] = []
    for block in section:
        if not parts or (isinstance(block, Heading) and block.level <= 2):
            parts.append([])
        parts[-1].append(block)
    return parts
