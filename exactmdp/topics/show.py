"""Showing a model or a result as text, HTML or JSON data. Its topic says how, unless it says so itself."""

from exactmdp.arithmetic.formulas import writing_for
from exactmdp.display import Displayable
from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Document, Format
from exactmdp.document.writing import write
from exactmdp.errors import FormatError, quoted
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import Result
from exactmdp.topics.core.data import Data, setting_data
from exactmdp.topics.core.topic import AnyTopic
from exactmdp.topics.table import topic_of


def view(thing: Displayable, **options: object) -> Document:
    """Return the document of a model or result. `options` go to its view, and each topic declares its own."""
    if hasattr(thing, "as_document"):
        return list(thing.as_document(**options))
    return view_by(topic_of(thing), thing, **options)


def view_by(topic: AnyTopic, thing: object, /, **options: object) -> Document:
    """Return a topic's view, with formulas that are collected by the rewards of the model."""
    mdp = getattr(thing, "mdp", thing)
    with writing_for(mdp.symbol_roles if isinstance(mdp, MDP) else ()):
        return topic.view(thing, **options)


def render(thing: Displayable, format: Format = "terminal", full: bool = False, **options: object) -> str:
    """Write a model or result in any format. Unless `full`, what is long is abridged."""
    if full:
        return write(view(thing, **options), format)
    mend = "exactmdp.as_text(result, full=True) has everything."
    return write(abridged(lambda: view(thing, **options), mend), format)


def as_text(thing: Displayable, full: bool = False, **options: object) -> str:
    """Return what `print` shows. `options` are those of the view, such as ``q=True`` and ``states=[…]``."""
    return render(thing, "terminal", full, **options)


def as_html(thing: Displayable, full: bool = False, **options: object) -> str:
    """Return what a notebook shows. `options` are those of the view."""
    return render(thing, "html", full, **options)


def as_data(thing: Displayable, **options: object) -> Data:
    """Return a model or a result as ``--json`` prints it. `options` are those of its view.

    >>> from exactmdp import load, solve
    >>> as_data(solve(load("racing")))["values"]
    {'cool': '7/2', 'warm': '5/2', 'overheated': '0'}
    """
    if hasattr(thing, "as_json"):
        return dict(thing.as_json())
    if not isinstance(thing, MDP | POMDP | Result):
        raise FormatError(f"only a model, a solver's result, verdicts and marks can be data, not {quoted(thing)}.")
    return result_data(topic_of(thing), thing, **options)


def result_data(topic: AnyTopic, result: object, **options: object) -> Data:
    """Return the settings of a result's model, if it has one, and then what its topic writes."""
    mdp = getattr(result, "mdp", result)
    return (setting_data(mdp) if isinstance(mdp, MDP) else {}) | topic.data(result, **options)
