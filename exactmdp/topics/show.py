"""Showing any model or result: its view makes a document, and a writer prints it."""

from importlib import import_module
from typing import Any

from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Format
from exactmdp.document.writing import write
from exactmdp.topics.table import topic_of

# The name of a type, and the function in this package that takes such an object and returns a document.
VIEWS = {
    "MDP": "topics.model_view.model_view",
    "Sweep": "topics.iterations.sweeps.sweep_view",
    "PolicyStep": "topics.iterations.rounds.policy_step_view",
    "Piece": "topics.parametric.views.piece_view",
    "Regions": "topics.parametric.views.regions_view",
    "Conditions": "topics.parametric.views.conditions_view",
}


def view(thing: Any, **options: Any) -> Document:
    """Return the document of a model or result. `options` go to its view."""
    if hasattr(thing, "as_document"):
        return list(thing.as_document(**options))
    for kind in type(thing).__mro__:
        if kind.__name__ in VIEWS:
            module, _, function = VIEWS[kind.__name__].rpartition(".")
            return list(getattr(import_module(f"exactmdp.{module}"), function)(thing, **options))
    return topic_of(thing).view(thing, **options)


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
