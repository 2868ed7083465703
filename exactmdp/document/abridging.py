"""Keeping a document readable: inside `abridged`, long numbers and long tables are cut, and a note says so."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

from exactmdp.document.blocks import Document, Paragraph

ROWS = 120

_cuts: ContextVar[dict[str, None] | None] = ContextVar("cuts", default=None)
_Item = TypeVar("_Item")


class AbridgementNote(Paragraph):
    """The last paragraph of a document from which something was cut."""


def cut(what: str) -> bool:
    """Tell whether to abridge something that is too long, and if so note that `what` was abridged."""
    cuts = _cuts.get()
    if cuts is not None:
        cuts[what] = None
    return cuts is not None


def first(items: Sequence[_Item], what: str | None = "states", limit: int = ROWS) -> Sequence[_Item]:
    """Return as many of the items as are to be shown. `what` names them in the note."""
    note = f"only the first {limit:,} of {len(items):,} {what} are shown" if what else "long lists are cut short"
    if len(items) > limit and cut(note):
        return items[:limit]
    return items


def abridged(make: Callable[[], Document], mend: str) -> Document:
    """Make a document, and end it with what was cut. `mend` says how to see everything."""
    cuts: dict[str, None] = {}
    token = _cuts.set(cuts)
    try:
        document = make()
    finally:
        _cuts.reset(token)
    return [*document, AbridgementNote(f"Abridged: {'; '.join(cuts)}. {mend}")] if cuts else document
