"""How models and results show themselves.

This is the one place where a lower layer reaches `render`: by name, and only when something is shown.
"""

from importlib import import_module


class Displayable:
    """Prints as a table, and is typeset in a notebook."""

    __slots__ = ()

    def __str__(self) -> str:
        return str(import_module("exactmdp.topics.show").as_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("exactmdp.topics.show").as_html(self))
