"""What the topics say about an entry: its quantity, its subscript, and how its name is written."""

from functools import cache

from exactmdp.document.maths import Math, formula, name
from exactmdp.document.phrases import applied
from exactmdp.errors import ClaimError, quoted
from exactmdp.topics.core.quantities import AnyQuantity, Entry
from exactmdp.topics.core.runs import Run
from exactmdp.topics.table import topic_named


@cache
def quantities_by_name(topic: str) -> dict[str, AnyQuantity]:
    return {quantity.name: quantity for quantity in topic_named(topic).quantities}


def quantity_of(entry: Entry) -> AnyQuantity:
    """Return the declaration of an entry's quantity. One that its topic does not declare is an error."""
    try:
        return quantities_by_name(entry.run.topic)[entry.quantity]
    except KeyError:
        raise ClaimError(f"the topic {entry.run.topic} has no quantity {quoted(entry.quantity)}.") from None


def index_of(run: Run) -> int | None:
    """Return the option that is written as a subscript, such as the number of sweeps."""
    option = topic_named(run.topic).index
    index = run.option(option) if option else None
    return index if isinstance(index, int) else None


def with_index(run: Run, index: int | None) -> Run:
    """Return the run with another subscript, if its topic has one."""
    option = topic_named(run.topic).index
    return run.with_options(**{option: index}) if option else run


def marked_name(entry: Entry) -> Math:
    """Write an entry's quantity with the marks of its run, as in ``V*``, ``V_2`` or ``Q^lazy``."""
    index, policy = index_of(entry.run), entry.run.policy
    parts: list[str | Math] = [entry.quantity]
    if index is not None:
        parts.append(Math(f"_{index}", f"_{{{index}}}"))
    if policy:
        parts.append(Math(f"^{policy.name}", f"^{{{name(policy.name).source}}}"))
    elif index is None and quantity_of(entry).starred:
        parts.append("*")
    return formula(*parts)


def entry_name(entry: Entry) -> Math:
    """Write an entry as a claim names it.

    >>> entry_name(Entry("Q", Run("solution"), ("cool", "fast"))).text
    'Q*(cool, fast)'
    """
    return applied(marked_name(entry), *entry.labels) if entry.labels else marked_name(entry)
