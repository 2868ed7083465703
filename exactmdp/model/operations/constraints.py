"""Constraints: bounds on the long-run mean, or the discounted total, of a cost by state and action."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Literal, NamedTuple

from exactmdp.arithmetic.reading.literals import plain_signs
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.errors import ExactMDPError, ModelError, quoted
from exactmdp.model.brackets import split, split_labels
from exactmdp.model.labels import label_text
from exactmdp.model.operations.pairs import ANY, Pair, Pairs

_RELATIONS: dict[str, Literal["≤", "≥", "="]] = {"<=": "≤", "≤": "≤", ">=": "≥", "≥": "≥", "==": "=", "=": "="}
_TERM = re.compile(r"(?:(.+?) ?[*·]? ?)??x ?\((.*?)\)(?: ?/ ?([\w.]+))?", re.IGNORECASE)
_HAS_X = re.compile(r"(?<![a-z_])x ?\(", re.IGNORECASE)
_TURNED = str.maketrans("<>≤≥", "><≥≤")
_EXAMPLE = "as in 'x(*, mend) + 2*x(worn, run) <= 0.08'"


class Limit(NamedTuple):
    """Σ costs[s, a]·x(s, a) (relation) bound, where x says how often an action is taken. Other pairs cost 0."""

    name: str | None
    costs: Mapping[Pair, Scalar]
    relation: Literal["≤", "≥", "="]
    bound: Scalar


def read_limits(pairs: Pairs, given: object) -> tuple[Limit, ...]:
    """Read a list of constraints, or a mapping from their names. Each is text, or ``(costs, relation, bound)``.

    A text may start with a name and a colon, and may hold several constraints with ``;`` between them.
    """
    if isinstance(given, str) or (isinstance(given, tuple) and len(given) == 3 and str(given[1]) in _RELATIONS):
        given = [given]
    if not isinstance(given, list | tuple | Mapping):
        raise ModelError(f"constraints must be a list of (costs, relation, bound) or of text, not {quoted(given)}.")
    limits: list[Limit] = []
    for name, entry in given.items() if isinstance(given, Mapping) else ((None, entry) for entry in given):
        for part in filter(None, split(";", entry)) if isinstance(entry, str) else [entry]:
            try:
                limits.append(_limit(pairs, None if name is None else label_text(name), part))
            except ExactMDPError as error:
                which = len(limits) + 1 if name is None else quoted(name)
                raise ModelError(f"constraint {which}: {error.message}", field="constraints") from error
    return tuple(limits)


def _limit(pairs: Pairs, name: str | None, given: object) -> Limit:
    if isinstance(given, str):
        *names, text = split(":", given)
        sides = split("[<>=]=?|[≤≥]", text, keep=True)
        if len(sides) != 3 or len(names) > 1:
            raise ModelError(f"write a sum, one of <=, >= and =, and a bound, {_EXAMPLE}; not {quoted(given)}.")
        name, (costs, relation, bound) = name or "".join(names) or None, _collected(pairs, *sides)
    elif isinstance(given, list | tuple) and len(given) in (3, 4):  # the name may follow
        costs, relation, bound = pairs.numbers(given[0]), given[1], given[2]
        name = name or next((label_text(each) for each in given[3:] if each is not None), None)
    else:
        raise ModelError(f"expected (costs, relation, bound) or text, but found {quoted(given)}.")
    if str(relation) not in _RELATIONS:
        raise ModelError(f"the relation is <=, >= or =, not {quoted(relation)}.")
    return Limit(
        name, {pair: cost for pair, cost in sorted(costs.items()) if cost}, _RELATIONS[relation], scalar(bound)
    )


def _collected(pairs: Pairs, left: str, relation: str, right: str) -> tuple[dict[Pair, Scalar], str, str]:
    """Return the costs, the relation and the bound, with every x on the left."""
    if not _HAS_X.search(right):
        return _sum(pairs, left), relation, right
    if not _HAS_X.search(left):
        return _sum(pairs, right), relation.translate(_TURNED), left
    costs = _sum(pairs, left)
    for pair, cost in _sum(pairs, right).items():
        costs[pair] = scalar(field_element(costs.get(pair, Fraction())) - field_element(cost))
    return costs, relation, "0"


def _sum(pairs: Pairs, text: str) -> dict[Pair, Scalar]:
    """Read ``x(state, action) - 2*x(state) + x(*, action)/2``."""
    parts = split(r"(?<![0-9]e)[-+]", plain_signs(text), keep=True)
    parts = ["+", *parts] if parts[0] or len(parts) == 1 else parts[1:]
    costs: dict[Pair, Scalar] = {}
    for sign, term in zip(parts[::2], parts[1::2], strict=True):
        if not (match := _TERM.fullmatch(term)) or not (labels := split_labels(match[2])):
            raise ModelError(f"cannot read the term {quoted(term)}. Write a sum {_EXAMPLE}.")
        amount = field_element(scalar(match[1] or 1)) * field_element(scalar(f"{sign}1/({match[3] or 1})"))
        is_pair = len(labels) > 1 and (labels[0] == ANY or pairs.is_state(labels[0]) or not pairs.is_state(match[2]))
        for pair in pairs.matching(",".join(labels[:-1]), labels[-1]) if is_pair else pairs.matching(",".join(labels)):
            costs[pair] = scalar(field_element(costs.get(pair, Fraction())) + amount)
    return costs
