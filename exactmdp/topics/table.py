"""The one table of topics. A topic's module is imported when it is first used."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from exactmdp.errors import SolverError, quoted, suggestion

if TYPE_CHECKING:
    from exactmdp.topics.core.topic import AnyTopic


class Listing(NamedTuple):
    """Where a topic stands: as `variable` in a `module` of this package.

    With a `summary` the topic is also a command, which has the topic's name unless `command` gives another.
    """

    module: str
    summary: str | None = None
    command: str | None = None
    variable: str = "TOPIC"


# Where topics share a type of result, the first of them shows it.
TOPICS = {
    "equations": Listing("values.model"),
    "solution": Listing("values.solution", "find the optimal values and all optimal actions", "solve"),
    "evaluation": Listing("values.evaluation", "find the values of a policy", "evaluate"),
    "sweeps": Listing("iterations.sweeps", "run value iteration or policy iteration, step by step", "iterate"),
    "rounds": Listing("iterations.rounds"),
    "modified": Listing("iterations.rounds", variable="MODIFIED"),
    "tree": Listing("iterations.tree"),
    "extraction": Listing("values.solution", variable="EXTRACTION"),
    "thresholds": Listing(
        "parametric.regions", "find the optimal policy for every γ, or every value of another symbol", "regions"
    ),
    "ranges": Listing("parametric.ranges"),
    "conditions": Listing("parametric.ranges", variable="CONDITIONS"),
    "best": Listing("parametric.best", "find the best value of a symbol in a policy"),
    "horizon": Listing("iterations.horizon", "solve a finite horizon by backward induction"),
    "average": Listing("long_run.average", "find the gain and bias under the average-reward criterion"),
    "blackwell": Listing("long_run.expansion", variable="BLACKWELL"),
    "expansion": Listing("long_run.expansion"),
    "chain": Listing("long_run.chain", "analyse the Markov chain of a policy, or a fixed plan of actions"),
    "course": Listing("long_run.course"),
    "lp": Listing("long_run.programs", "write the primal and dual linear programs with their solutions"),
    "gain-rounds": Listing("operations.rounds"),
    "gain-round": Listing("operations.rounds", variable="ROUND"),
    "relative-sweeps": Listing("operations.sweeps"),
    "gain-thresholds": Listing("operations.regions"),
    "frequencies": Listing("operations.programs"),
    "constrained": Listing("operations.constrained", "find the best policy under constraints, and their prices"),
    "indices": Listing("operations.indices", "find Gittins or Whittle indices, and whether an arm has them"),
    "passage": Listing("operations.passage", "find the mean passage and return times of a chain"),
    "stages": Listing("operations.stages", "solve a finite horizon whose data or policy change by stage"),
    "variance": Listing("values.variance", "find the variance of a policy's return"),
    "return": Listing("values.returns", "find the discounted return of a sequence of rewards"),
    "soft": Listing("learning.soft", "find the best ε-soft policy"),
    "learning": Listing("learning.learning", "learn from episodes by Monte Carlo, TD, Sarsa or Q-learning", "learn"),
    "counts": Listing("learning.counted", "count a model from episodes", "estimate"),
    "sample": Listing("learning.counted", "draw episodes from a model, by a seed", variable="SAMPLE"),
    "greedy": Listing("learning.learning", "find the greedy and ε-greedy policies of a Q table", variable="GREEDY"),
    "approximation": Listing("learning.approximation", "fit linear features, and find where TD goes", "approximate"),
    "improvement": Listing("hidden.vectors", variable="IMPROVEMENT"),
    "vectors": Listing("hidden.vectors"),
    "controller": Listing("hidden.controller"),
    "belief": Listing("hidden.belief", "with hidden states, find the belief after a history"),
    "pomdp": Listing("hidden.subject"),
}

_V, _PI = "v u j value utility", "pi π mu μ µ policy"
SPELLINGS = {
    "solution": f"{_V} q {_PI} a advantage",
    "evaluation": f"{_V} q {_PI} a advantage greedy",
    "sweeps": f"{_V} q {_PI} a advantage greedy",
    "horizon": f"{_V} q {_PI} a advantage",
    "average": f"gain g bias h relative qbias avgaction averageaction {_PI} a",
    "blackwell": "blackwell",
    "expansion": "coefficient coeff",
    "chain": "stationary occupancy steps absorption absorbed period",
    "course": "distribution probability prob return",
    "lp": "lpvalue lpobjective primal dual slack",
    "gain-round": f"{_V} q test greedy",
    "relative-sweeps": f"{_V} {_PI} greedy lower lowerbound upper upperbound span",
    "frequencies": "lpvalue lpobjective primal dual slack",
    "constrained": "constrained constrainedvalue frequency chance price shadowprice",
    "indices": "index gittins whittle indexable",
    "passage": "passage recurrence returntime",
    "stages": "startvalue stagevalue stageaction",
    "variance": "var variance",
    "soft": f"{_V} q {_PI} a",
    "learning": "v u value utility q greedy pi π policy a prob w target error delta δ ratio",
    "counts": "t r",
    "approximation": "wfit wtd vfit vtd w multiplier converges",
    "improvement": f"{_V} q {_PI} a switch",
    "vectors": f"{_V} q {_PI} a switch",
    "controller": _V,
    "belief": "belief b p pr prob probability obs",
}
"""The words for each topic's quantities, in lower case, so that reading a word imports only topics that have it."""

FOR_HIDDEN_STATES = {"solution": "improvement", "horizon": "vectors", "evaluation": "controller", "equations": "pomdp"}
"""The topics that answer in the place of others, where the model is a POMDP."""


@cache
def topic_named(name: str) -> "AnyTopic":
    if name not in TOPICS:
        hint = suggestion(name, TOPICS) or f" There are {', '.join(TOPICS)}."
        raise SolverError(f"there is no topic {quoted(name)}.{hint}")
    listing = TOPICS[name]
    topic: AnyTopic = getattr(import_module(f"exactmdp.topics.{listing.module}"), listing.variable)
    return topic


def topics() -> "Iterator[AnyTopic]":
    """Yield the topics in the table's order, so that a search which ends early imports few of them."""
    return map(topic_named, TOPICS)


def topics_spelling(word: str) -> "Iterator[AnyTopic]":
    """Yield the topics that have a quantity of this spelling, in the table's order."""
    return (topic_named(name) for name in TOPICS if word in SPELLINGS.get(name, "").split())


def topic_showing(topic: "AnyTopic", result: object) -> "AnyTopic":
    """Return the topic that shows what a topic's solver returned: that one, unless it is of another kind."""
    return topic if isinstance(result, topic.result) else topic_of(result)


def topic_of(result: object) -> "AnyTopic":
    """Return the topic of a model or a result. An unknown kind is an error."""
    for topic in topics():
        for candidate in (topic, *topic.parts):
            if isinstance(result, candidate.result):
                return candidate
    raise SolverError(f"expected a model or the result of a solver, but found {quoted(result)}.")
