"""The one table of topics. A topic's module is imported when it is first used."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from exactmdp.errors import SolverError, quoted, suggestion

if TYPE_CHECKING:
    from exactmdp.topics.core.topic import Topic


class Listing(NamedTuple):
    """Where a topic's `TOPIC` stands in this package. With a `summary`, the topic is also a command of its name."""

    module: str
    summary: str | None = None


TOPICS = {
    "solution": Listing("values.solution"),
    "evaluation": Listing("values.evaluation"),
    "sweeps": Listing("iterations.sweeps"),
    "rounds": Listing("iterations.rounds"),
    "horizon": Listing("iterations.horizon", "solve a finite horizon by backward induction"),
    "average": Listing("long_run.average"),
    "blackwell": Listing("long_run.blackwell"),
    "expansion": Listing("long_run.expansion"),
    "chain": Listing("long_run.chain"),
    "course": Listing("long_run.course"),
    "lp": Listing("long_run.programs", "write the primal and dual linear programs with their solutions"),
    "thresholds": Listing("parametric.regions"),
}


def topic_named(name: str) -> "Topic[Any]":
    if name not in TOPICS:
        hint = suggestion(name, TOPICS) or f" There are {', '.join(TOPICS)}."
        raise SolverError(f"there is no topic {quoted(name)}.{hint}")
    topic: Topic[Any] = import_module(f"exactmdp.topics.{TOPICS[name].module}").TOPIC
    return topic


def topics() -> "Iterator[Topic[Any]]":
    """Yield the topics in the table's order, so that a search which ends early imports few of them."""
    return map(topic_named, TOPICS)


def topic_of(result: object) -> "Topic[Any]":
    """Return the topic of a result. An unknown kind is an error."""
    for topic in topics():
        if isinstance(result, topic.result):
            return topic
    raise SolverError(f"expected the result of a solver, but found {quoted(result)}.")
