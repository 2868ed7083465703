"""Worked solutions, as a careful teacher would write them. Every result in them comes from a solver's own trace."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.display import Displayable
from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Equations, Format, Heading, Paragraph
from exactmdp.document.numbers import symbol_math
from exactmdp.document.phrases import option_text
from exactmdp.document.writers.terminal import plain
from exactmdp.document.writing import write
from exactmdp.errors import FormatError, LimitError, SolverError, quoted, suggestion
from exactmdp.formats.files.output import write_file
from exactmdp.formats.files.text import FilePath
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.optimal_values import solve
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.policy_steps import PolicyIteration, policy_iteration
from exactmdp.solvers.policy_values import evaluate
from exactmdp.solvers.results.valuations import Evaluation, Solution
from exactmdp.solvers.value_iteration import ValueIteration, value_iteration
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.iterations import working as explain_steps
from exactmdp.topics.iterations.rounds import rounds_working
from exactmdp.topics.iterations.sweeps import sweeps_working
from exactmdp.topics.parametric import working as explain_thresholds
from exactmdp.topics.values import working as explain_values
from exactmdp.topics.values.evaluation import evaluation_working
from exactmdp.topics.values.solution import extraction, solution_working

MAX_DEPTH = 10

# Each topic, and the options that it takes besides `state`.
TOPICS = {
    "solution": (),
    "equations": (),
    "extraction": (),
    "evaluation": ("policy",),
    "sweeps": ("sweeps", "sweep", "in_place", "order", "initial", "policy"),
    "rounds": ("round", "policy"),
    "tree": ("depth", "initial"),
    "thresholds": ("parameter", "bounds"),
}
_NOTES = {
    "≈ [^=≈]*[·{]": "After ≈, numbers are rounded for reading. Every result and comparison uses the exact ones.",
    r"= (?=[^={]*\(-∞\))(?=[^={]*[ ·]∞)": (
        "Where a sum holds both ∞ and -∞, its result is the limit of the discounted sum as γ rises to 1."
    ),
}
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
        format = format_of(path)
        write_file(path, write(self.document, format, **({"whole": True} if format == "html" else {})))


def format_of(path: FilePath, asked: Format | None = None) -> Format:
    """Return the format that a file's suffix stands for. One that is `asked` for must not contradict the suffix."""
    suffix = os.path.splitext(path)[1].lower()
    if (format := _SUFFIXES.get(suffix, asked)) is None:
        raise FormatError(f"the name must end in one of {', '.join(_SUFFIXES)}.", os.fspath(path))
    if asked not in (None, format) and suffix != ".txt":
        raise FormatError(f"a {suffix} file holds {format}, not {asked}.", os.fspath(path))
    return asked or format


def explain(subject: Any, *topics: str, state: Label = None, full: bool = False, **options: Any) -> Explanation:
    """Return a worked solution of some `TOPICS` for a model, or of a result that a solver has returned.

    Without a topic, the options choose one. `state` keeps the working to one state, and `sweep` or `round` to one
    step. Unless `full`, the working of a large model is abridged.

    >>> from exactmdp import load
    >>> "V₂(cool) = max{2, 2.75} = 2.75" in str(explain(load("racing"), sweep=2, state="cool"))
    True
    """

    def make() -> Document:
        return worked(subject, topics, state, options)

    return Explanation(make() if full else abridged(make, "explain(…, full=True) has everything."))


def worked(subject: Any, topics: Iterable[str], state: Label, options: dict[str, Any]) -> Document:
    """Do the work of `explain`."""
    given = {option: value for option, value in options.items() if value is not None and value is not False}
    mdp = getattr(subject, "mdp", subject)
    if not isinstance(mdp, MDP):
        raise SolverError(f"explain takes a model or a result, not {quoted(subject)}.")
    if state is not None and not mdp.actions(state := mdp.states[mdp.index(state)]):
        raise SolverError(f"{quoted(state)} is terminal, so its value is fixed and there is nothing to work out.")
    if not mdp.nonterminal:
        raise SolverError("every state is terminal, so there is nothing to work out.")
    topics = list(topics)
    if subject is mdp:
        topics = topics or [_implied(mdp, given)]
        _check(topics, given)
        if "thresholds" in topics and mdp.symbols and mdp.table.has_choice:  # the thresholds are then the solution
            topics = ["thresholds" if topic == "solution" else topic for topic in topics]
        sections = [
            _topic(mdp, topic, state, {k: v for k, v in given.items() if k in TOPICS[topic]})
            for topic in dict.fromkeys(topics)
        ]
    elif topics or given.keys() - {"sweep", "round"}:
        raise SolverError("a result has its own topic and settings; only state, sweep or round can be chosen.")
    else:
        sections = [_result(subject, state, given)]
    # Thresholds are found with the parameter set free, and then no value of it may be stated.
    model = sections[0][0] if len(sections) == 1 else mdp
    body: Document = []
    written: list[Document] = []
    for own, section in sections:
        # Topics overlap: a solution opens with the equations, and that of a chain is its evaluation.
        new = [part for part in _parts(section) if part not in written]
        written += new
        if not new:
            continue
        heading, *blocks = (block for part in new for block in part)
        freed = [[symbol_math(s), " is left free"] for s in own.symbols if s not in model.symbols]
        body += [heading, *[Paragraph(["In this section ", freed, "."])] * bool(freed), *blocks]
    title = Heading(f"{mdp.name}: a worked solution" if mdp.name else "A worked solution")
    return [title, *explain_values.conventions(model), *body, *_notes(body)]


def _parts(section: Document) -> list[Document]:
    """Split a section before each of its main headings."""
    parts: list[Document] = []
    for block in section:
        if not parts or (isinstance(block, Heading) and block.level <= 2):
            parts.append([])
        parts[-1].append(block)
    return parts


def _notes(body: Document) -> Document:
    """Explain each notation that the sums use and that is not plain arithmetic."""
    lines = [plain(line) for block in body if isinstance(block, Equations) for line in block.lines]
    return [Paragraph(note) for pattern, note in _NOTES.items() if any(re.search(pattern, line) for line in lines)]


def _implied(mdp: MDP, given: dict[str, Any]) -> str:
    if not given:
        return "solution" if len(mdp.symbols) < 2 or not mdp.table.has_choice else "equations"
    return max(TOPICS, key=lambda topic: len(given.keys() & TOPICS[topic]))


def _check(topics: list[str], given: dict[str, Any]) -> None:
    for topic in topics:
        if topic not in TOPICS:
            hint = suggestion(topic, TOPICS) or f" There are {', '.join(TOPICS)}."
            raise SolverError(f"there is no topic {quoted(topic)}.{hint}")
    for option in given:
        if not any(option in TOPICS[topic] for topic in topics):
            homes = [topic for topic, known in TOPICS.items() if option in known]
            hint = f" It belongs to {' or '.join(homes)}." if homes else ""
            raise SolverError(f"the option {option_text(option)} has no meaning for {' or '.join(topics)}.{hint}")


def _topic(mdp: MDP, topic: str, state: Label, given: dict[str, Any]) -> tuple[MDP, Document]:
    """Run the topic's solver. Return the model that it worked on, and the working."""
    if topic == "equations":
        return mdp, explain_values.equations(mdp, state)
    if topic == "extraction":
        need_numbers("policy extraction", mdp.symbols)
        return mdp, extraction(solve(mdp), state)
    if topic == "tree":
        depth = whole_number(given.get("depth", 2), "the depth", 1)
        if depth > MAX_DEPTH:
            raise LimitError(f"a tree is drawn to depth {MAX_DEPTH} at most. Sweeps give the same values at any depth.")
        starts = [s for s, share in (mdp.exact_start or {}).items() if share and mdp.actions(s)]
        root = [*starts, *mdp.nonterminal][0] if state is None else state
        return mdp, explain_steps.tree(value_iteration(mdp, depth, initial=given.get("initial")), root)
    step: dict[str, Any] = {option: given.pop(option) for option in ("sweep", "round") if option in given}
    result: Any
    if topic == "sweeps":
        result = value_iteration(mdp, given.pop("sweeps", whole_number(step.get("sweep", 2), "the sweep", 1)), **given)
    elif topic == "rounds":
        result = policy_iteration(mdp, given.get("policy"))
    elif topic == "thresholds":
        result = regions(mdp, **given)
    else:
        result = evaluate(mdp, **given) if topic == "evaluation" else solve(mdp)
    return _result(result, state, step)


def _step(given: dict[str, Any], option: str, count: int) -> int | None:
    if option not in given:
        return None
    if (number := whole_number(given.pop(option), f"the {option}", 1)) > count:
        raise SolverError(f"there is no {option} {number}: the last is {count}.")
    return number


def _result(result: Any, state: Label, given: dict[str, Any]) -> tuple[MDP, Document]:
    if isinstance(result, Solution) and (result.regions or not result.mdp.table.has_choice):
        result = result.regions or evaluate(result.mdp)
    if isinstance(result, ValueIteration):
        document = sweeps_working(result, Focus(state, _step(given, "sweep", result.sweeps)))
    elif isinstance(result, PolicyIteration) and result.sweeps is None:
        document = rounds_working(result, Focus(state, _step(given, "round", len(result.steps))))
    elif isinstance(result, Regions):
        document = explain_thresholds.thresholds(result, state)
    elif isinstance(result, Evaluation):
        document = evaluation_working(result, Focus(state))
    elif isinstance(result, Solution):
        document = solution_working(result, Focus(state))
    else:
        raise SolverError(
            "explain takes the results of solve, evaluate, value_iteration, policy_iteration and regions."
        )
    if given:
        raise SolverError(f"this result has no {next(iter(given))} to choose.")
    return result.mdp, document
