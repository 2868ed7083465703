"""Showing any model or result: its view makes a document, and a writer prints it."""

from importlib import import_module
from typing import Any

from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Format, Paragraph, write

# The name of a type, and the function in this package that takes such an object and returns a document.
VIEWS = {
    "MDP": "topics.model_view.model_view",
    "Solution": "topics.values.views.solution_view",
    "Evaluation": "topics.values.views.evaluation_view",
    "Sweep": "topics.iterations.views.sweep_view",
    "ValueIteration": "topics.iterations.views.value_iteration_view",
    "PolicyStep": "topics.iterations.views.policy_step_view",
    "PolicyIteration": "topics.iterations.views.policy_iteration_view",
    "FiniteHorizon": "topics.iterations.views.horizon_view",
    "Piece": "topics.parametric.views.piece_view",
    "Regions": "topics.parametric.views.regions_view",
    "Conditions": "topics.parametric.views.conditions_view",
    "AverageReward": "topics.long_run.average.average_view",
    "Blackwell": "topics.long_run.blackwell.blackwell_view",
    "Expansion": "topics.long_run.expansion.expansion_view",
    "Chain": "topics.long_run.chain.chain_view",
    "Course": "topics.long_run.course.course_view",
    "Explanation": "topics.explain.explanation_view",
    "LinearPrograms": "topics.long_run.programs.programs_view",
    "Verdict": "claims.views.verdict_view",
    "Verdicts": "claims.views.verdicts_view",
    "Grading": "claims.views.grading_view",
    "Accuracy": "claims.views.accuracy_view",
    "Proof": "logic.printing.views.proof_view",
    "Counterexample": "logic.printing.views.counterexample_view",
    "Survey": "logic.printing.views.survey_view",
}


def view(thing: Any, **options: Any) -> Document:
    """Return the document of a model or result. `options` go to its view."""
    for kind in type(thing).__mro__:
        if kind.__name__ in VIEWS:
            module, _, function = VIEWS[kind.__name__].rpartition(".")
            return list(getattr(import_module(f"exactmdp.{module}"), function)(thing, **options))
    return [Paragraph(repr(thing))]


def render(thing: Any, format: Format = "terminal", full: bool = False, **options: Any) -> str:
    """Write a model or result in any format. Unless `full`, what is long is abridged."""
    if full:
        return write(view(thing, **options), format)
    return write(
        abridged(lambda: view(thing, **options), "exactmdp.as_text(result, full=True) has everything."), format
    )


def as_text(thing: Any, full: bool = False, **options: Any) -> str:
    """Return what `print` shows."""
    return render(thing, "terminal", full, **options)


def as_html(thing: Any, full: bool = False, **options: Any) -> str:
    """Return what a notebook shows."""
    return render(thing, "html", full, **options)
