"""The keys of a model file that operations research needs: times, constraints, rates and stages."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import ExactMDPError, quoted
from exactmdp.formats.files.text import Tree, placed
from exactmdp.formats.files.yaml_tree import Node
from exactmdp.formats.models.nodes import flag_of, number_of, numbers_by_pair, numbers_of
from exactmdp.model.builders import with_rewards
from exactmdp.model.inputs import ConstraintLike, ModelOptions
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import read_rows
from exactmdp.model.operations.pairs import Pair, Pairs
from exactmdp.model.operations.rates import from_rates, is_chain_of_rates, refuse_unclear_rewards
from exactmdp.model.operations.stages import MAX_STAGES, from_stages
from exactmdp.model.rows import check_size, substituted

EXTRA_KEYS = ("times", "continuous", "constraints")
RATE_KEYS = ("reward_rates", "discount_rate")
STAGE_KEYS = ("stages", "stage", "first", "final", "forbidden")
_BOUNDS = {"at_most": "≤", "at_least": "≥", "exactly": "="}


def extra_arguments(fields: Mapping[str, Node]) -> ModelOptions:
    """Return the arguments of `MDP` for times and constraints."""
    arguments: ModelOptions = {}
    if node := fields.get("times"):
        arguments["times"] = numbers_by_pair(node)
    if node := fields.get("continuous"):
        arguments["continuous"] = flag_of(node)
    if node := fields.get("constraints"):
        if isinstance(node.value, dict) and "costs" not in map(str.lower, node.value):
            arguments["constraints"] = {name: _constraint(part) for name, part in node.mapping().items()}
        else:
            arguments["constraints"] = [*map(_constraint, node.one_or_more())]
    return arguments


def _constraint(node: Node) -> ConstraintLike:
    if not isinstance(node.value, dict):
        return node.text("a constraint, such as 'x(*, mend) <= 0.08'")
    if len(node.value) == 1 and re.search("[<>=≤≥]", str(*node.value.values())):  # - name: x(s, a) <= 1
        return "{}: {}".format(*next(iter(node.value.items())))
    fields = node.fields(("name", "costs", *_BOUNDS), ["costs"], {})
    if len(words := [word for word in _BOUNDS if word in fields]) != 1:
        raise node.error("a constraint has one of 'at_most', 'at_least' and 'exactly'.")
    name = fields["name"].text() if "name" in fields else None
    return numbers_by_pair(fields["costs"]), _BOUNDS[words[0]], fields[words[0]].text("a number"), name


def extras_document(mdp: MDP, number: Callable[[Scalar], str]) -> dict[str, Tree]:
    """Return those keys for a model that is to be saved."""
    times, continuous, constraints = mdp.extras
    pairs = cache(lambda: Pairs(mdp.structure))

    def nested(numbers: Mapping[Pair, Scalar]) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for pair, value in numbers.items():
            state, action = map(label_text, pairs().labels(pair))
            found.setdefault(state, {})[action] = number(value)
        return found

    words = {relation: word for word, relation in _BOUNDS.items()}
    return {
        "times": nested({(s, a): time for s, of_state in enumerate(times or ()) for a, time in enumerate(of_state)}),
        "continuous": continuous and "true",
        "constraints": [
            ({"name": c.name} if c.name else {}) | {"costs": nested(c.costs), words[c.relation]: number(c.bound)}
            for c in constraints
        ],
    }


def read_rates(fields: Mapping[str, Node], terminal: Mapping[str, Scalar | None], arguments: ModelOptions) -> MDP:
    """Build the model of a file that has the key ``rates``."""
    for key in {"rewards", "paid"} & fields.keys():
        raise fields[key].error("with 'rates', write 'reward_rates' for what is earned per unit of time.")
    node = fields["rates"]
    refuse_unclear_rewards(node.value)
    rows, origin = read_rows(node, terminal, chain=is_chain_of_rates(node.value), rates=True)
    earned = numbers_by_pair(fields["reward_rates"]) if "reward_rates" in fields else None
    discount_rate = number_of(fields["discount_rate"]) if "discount_rate" in fields else None
    arguments["terminal"] = {state: value or 0 for state, value in terminal.items()}
    with placed("", lambda row: origin(row).place):
        return from_rates(rows, earned, discount_rate=discount_rate, **arguments)


def read_stages(fields: Mapping[str, Node], terminal: Mapping[str, Scalar | None], arguments: ModelOptions) -> MDP:
    """Build the model of a file that has the key ``stages``: their number, or for each what is its own."""
    for key in {*EXTRA_KEYS, "unending", "paid"} & fields.keys():
        raise fields[key].error(f"{quoted(key)} has no meaning in a model with 'stages'.")
    node, first = fields["stages"], _whole(fields["first"]) if "first" in fields else 1
    if isinstance(node.value, list):
        own = [part.fields(("transitions", "rewards", "parameters"), (), {}) for part in node.sequence()]
    elif not 0 < (count := _whole(node, "the number of stages, or a list of them")) <= MAX_STAGES:
        raise node.error(f"there must be from 1 to {MAX_STAGES:,} stages.")
    else:
        own = [{}] * count
    stages, size, used = [], 0, set[str]()
    models: dict[object, MDP] = {}
    for number, changes in enumerate(own, first):
        parts = {**fields, **changes}
        if "transitions" not in parts:
            raise node.error(f"stage {number} has no 'transitions', and the model has none for all stages.")
        if (source := (id(parts["transitions"]), id(parts.get("rewards")))) not in models:
            models[source] = _stage(parts, terminal, arguments.get("rescale", False))
        model, values = models[source], numbers_of(changes["parameters"]) if "parameters" in changes else {}
        if not isinstance(values, dict):
            raise changes["parameters"].expected("symbols with their values")
        if "stage" in fields and (symbol := canonical_name(fields["stage"].text())) in model.symbols:
            values[symbol] = scalar(number)
            used.add(symbol)
        try:
            stages.append(list(model.subs(values).exact_transitions()))
        except ExactMDPError as error:
            raise changes.get("parameters", parts["transitions"]).error(f"in stage {number}, {error.message}") from None
        check_size(size := size + len(stages[-1]))
    if "stage" in fields and not used:
        raise fields["stage"].error(f"no probability or reward has the symbol {quoted(fields['stage'].text())}.")
    final = numbers_of(fields["final"]) if "final" in fields else None
    if used and final is not None:  # there, the symbol stands for the stage after the last
        after = dict.fromkeys(used, scalar(first + len(own)))
        if isinstance(final, dict):
            final = {state: substituted(value, after) for state, value in final.items()}
        else:
            final = substituted(final, after)
    barred = fields.get("forbidden")
    forbidden = [*map(Node.label, barred.one_or_more())] if barred else []
    arguments["terminal"] = {s: x for mdp in models.values() for s, x in mdp.exact_terminal.items() if s in terminal}
    return from_stages(stages, final, forbidden, first=first, **arguments)


def _stage(parts: Mapping[str, Node], terminal: Mapping[str, Scalar | None], rescale: bool) -> MDP:
    """Read one stage as a model of its own, which ends in the states that only later stages have."""
    rows, origin = read_rows(parts["transitions"], terminal, chain=False)
    acting = {row[0] for row in rows}
    ends = {row[2]: None for row in rows if row[2] not in acting} | dict(terminal)
    with placed("", lambda row: origin(row).place, lambda key: parts.get(key, parts["transitions"]).place):
        if "rewards" not in parts:
            return MDP(rows, {state: value or 0 for state, value in ends.items()}, rescale=rescale)
        rewards = {state: numbers_of(node) for state, node in parts["rewards"].mapping().items()}
        for state in rewards.keys() & ends.keys() - terminal.keys():
            raise parts["rewards"].error(f"{quoted(state)} has no actions in this stage. Its value goes under 'final'.")
        return with_rewards(rows, rewards, terminal=ends, rescale=rescale)


def _whole(node: Node, wanted: str = "a whole number") -> int:
    if not re.fullmatch(r"-?[0-9]{1,9}", node.text(wanted)):
        raise node.expected(wanted)
    return int(node.text())
