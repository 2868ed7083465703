"""How models and results show themselves.

This is the one place where a lower layer reaches a higher one: by name, and only when something is shown.
"""

from collections.abc import Callable
from importlib import import_module


class Displayable:
    """Prints as a table, and is typeset in a notebook.

    A model or a solver's result is shown by its topic. Anything else, such as a verdict or a proof, gives its own view
    by a method ``as_document(**options)``, and its own JSON by a method ``as_json()``.
    """

    __slots__ = ()

    def __str__(self) -> str:
        return str(import_module("exactmdp.topics.show").as_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("exactmdp.topics.show").as_html(self))


def defined_in(module: str, function: str) -> Callable[..., object]:
    """Return a method that calls a function of a module, which is imported only when something is shown.

    This is for a view that is too long to stand in its class: ``as_document = defined_in(module, "proof_view")``.
    """

    def method(self: object, **options: object) -> object:
        return getattr(import_module(module), function)(self, **options)

    return method
