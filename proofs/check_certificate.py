"""Check an exactmdp certificate: python check_certificate.py FILE

This uses only the standard library, and solves nothing: it puts the stated answer into the Bellman equations, in
whole numbers. Exit status: 0 if the certificate holds, 1 if it is refused, 2 if the file is not a certificate.
The format, and the argument for each criterion in full, are in docs/certificates.md.

Read `check` first, then `Model`, `excess` and `bellman`, which all criteria share. `check_discounted` is then all that
γ < 1 needs. Closed forms add `check_closed_form`; γ = 1 and gain add `check_long_run`. A model that
says what never ending is worth has `check_unending` instead.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from math import lcm, prod
from typing import Any, NamedTuple

FORMAT, VERSION = "exactmdp certificate", 1
MAX_BYTES = 2**30
MAX_FORMULA_BITS = 2**33  # of all closed forms together, at the point where they are compared

Json = Any  # a part of a file, whose type is tested where it is read
Ratio = tuple[int, int]  # numerator and denominator; never reduced, since a gcd costs more than all the checking
Vector = Mapping[str, Ratio]
ZERO, ONE = (0, 1), (1, 1)


class Unreadable(Exception):
    """The file is not a certificate that this checker can read."""


class Refused(Exception):
    """The certificate does not establish what it states."""


class Step(NamedTuple):
    """An action's expected reward and its positive probabilities, all multiplied by `scale`."""

    scale: int
    reward: int
    weights: dict[str, int]


# Reading


def read(path: str | os.PathLike[str]) -> Json:
    def unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
        if len(entries := dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return entries

    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_BYTES or len(data := file.read(size or MAX_BYTES + 1)) > MAX_BYTES:
                raise Unreadable(f"the file is larger than {MAX_BYTES // 2**20:,} MB, which is the limit.")
        return json.loads(data, object_pairs_hook=unique)
    except OSError as error:
        raise Unreadable(f"cannot read the file: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"this is not the JSON of a certificate: {error}.") from None


def shown(thing: object) -> str:
    text = repr(thing[:61]) if isinstance(thing, str) else "a " + type(thing).__name__
    return text if len(text) <= 60 else text[:58] + "…'"


def table(data: object, place: str, keys: Collection[str] | None = None, complete: bool = True) -> dict[str, Json]:
    """Return a JSON object. It may have no other `keys`, so that nothing is stated without being checked."""
    if not isinstance(data, dict):
        raise Refused(f"{place} must be an object.")
    for key in data:
        if keys is not None and key not in keys:
            raise Refused(f"{place}: {shown(key)} does not belong here.")
    for key in (keys or ()) if complete else ():
        if key not in data:
            raise Refused(f"{place}: {shown(key)} is missing.")
    return data


@lru_cache(maxsize=256)
def power_of_ten(exponent: int) -> int:
    return int(10**exponent)


@lru_cache(maxsize=1024)
def whole(digits: str) -> int:
    """Convert digits in halves: `int` alone is quadratic, and refuses long numbers."""
    if len(digits) <= 512:
        return int(digits)
    low = 1 << (len(digits) - 1).bit_length() - 1
    return whole.__wrapped__(digits[:-low]) * power_of_ten(low) + whole.__wrapped__(digits[-low:])


def ratio(text: object, place: str) -> Ratio:
    match = re.fullmatch(r"(-?)([0-9]++)(?:/(0*+[1-9][0-9]*+)|\.([0-9]++))?", text) if isinstance(text, str) else None
    if not match:
        raise Refused(f'{place}: {shown(text)} is not a number in quotes, such as "-7/2".')
    minus, top, bottom, decimals = match.groups("")
    return (-1 if minus else 1) * whole(top + decimals), whole(bottom) if bottom else power_of_ten(len(decimals))


def vector(data: object, place: str, states: Collection[str], complete: bool = True) -> dict[str, Ratio]:
    return {s: ratio(text, f"{place} of {shown(s)}") for s, text in table(data, place, states, complete).items()}


def mixture(parts: list[tuple[Ratio, Step]], place: str) -> Step:
    """Return the step that takes each of some steps with its probability."""
    scale = lcm(*(bottom * step.scale for (_, bottom), step in parts))
    reward, weights = 0, dict[str, int]()
    for (top, bottom), step in parts:
        if top < 0:
            raise Refused(f"{place}: a probability is negative.")
        if share := top * (scale // (bottom * step.scale)):
            reward += share * step.reward
            for target, weight in step.weights.items():
                weights[target] = weights.get(target, 0) + share * weight
    if sum(weights.values()) != scale:
        raise Refused(f"{place}: the probabilities do not sum to 1.")
    return Step(scale, reward, weights)


def action(rows: object, place: str, states: Collection[str]) -> Step:
    parts = []
    for row in rows if isinstance(rows, list) else [None]:
        if not (isinstance(row, list) and len(row) == 3 and isinstance(row[0], str) and row[0] in states):
            raise Refused(f"{place}: each outcome must be [a state of the model, probability, reward].")
        top, bottom = ratio(row[2], place)
        parts.append((ratio(row[1], place), Step(bottom, top, {row[0]: bottom})))
    return mixture(parts, place)


class Model:
    """The model of a certificate, and its policy. `rivals` are the actions that must not beat the policy."""

    def __init__(self, data: dict[str, Json]) -> None:
        keys = ["objective", "transitions", "terminal"] + ["discount"] * (data["criterion"] != "average")
        if data["criterion"] == "unending":
            keys.append("unending")
        model = table(data["model"], "model", keys)
        if model["objective"] not in ("max", "min"):
            raise Refused('the objective must be "max" or "min".')
        self.sense = 1 if model["objective"] == "max" else -1
        transitions = table(model["transitions"], "transitions")
        self.terminal = vector(model["terminal"], "terminal", table(model["terminal"], "terminal"))
        self.states = dict.fromkeys([*transitions, *self.terminal])
        self.policy: dict[str, Step] = {}
        self.rivals: dict[str, dict[str, Step]] = {}
        for s, rule in table(data["policy"], "policy", transitions).items():
            if s in self.terminal:
                raise Refused(f"{shown(s)} is terminal, but has actions.")
            at = f"in {shown(s)}"
            steps = {a: action(rows, f"{shown(a)} {at}", self.states) for a, rows in table(transitions[s], at).items()}
            shares = vector({rule: "1"} if isinstance(rule, str) else rule, f"the policy {at}", steps, False)
            self.policy[s] = mixture([(share, steps[a]) for a, share in shares.items()], f"the policy {at}")
            self.rivals[s] = steps if data["claim"] == "optimal" else {}


# Checking


def sign(number: int) -> int:
    return (number > 0) - (number < 0)


def equal(first: Ratio, second: Ratio) -> bool:
    return first[0] * second[1] == second[0] * first[1]


def excess(s: str, steps: list[Step], v: Vector, gamma: Ratio = ONE, paid: int = 1, less: Ratio = ZERO) -> list[int]:
    """Return the sign of paid·r + γ·Pv - v(s) - less, for each step. All the arithmetic on the answer is here."""
    near = {s}.union(*(step.weights for step in steps))
    common = lcm(less[1], *{v[t][1] for t in near})
    top = {t: v[t][0] * (common // v[t][1]) for t in near}
    value, (gamma_top, gamma_bottom) = top[s] + less[0] * (common // less[1]), gamma
    return [
        sign(
            gamma_bottom * (paid * reward * common - scale * value)
            + gamma_top * sum(w * top[t] for t, w in ahead.items())
        )
        for scale, reward, ahead in steps
    ]


def bellman(
    model: Model, among: dict[str, dict[str, Step]], name: str, v: Vector, gamma: Ratio, paid: int, less: Vector
) -> dict[str, dict[str, Step]]:
    """Check that paid·r + γ·Pv = v + less for the policy, and that no rival does better. Return the tied rivals."""
    signs = {s: excess(s, [model.policy[s], *among[s].values()], v, gamma, paid, less.get(s, ZERO)) for s in among}
    if wrong := [s for s in signs if signs[s][0]]:
        # One changed number breaks every equation that it stands in, so a state that all of them share comes first.
        shared = set.intersection(*({s, *model.policy[s].weights} for s in wrong))
        places = ", ".join(map(shown, sorted(wrong, key=lambda s: s not in shared)[:5]))
        more = f" and {len(wrong) - 5:,} more" if len(wrong) > 5 else ""
        raise Refused(f"the policy's equation for the {name} fails in {places}{more}.")
    for s, (_, *others) in signs.items():
        if model.sense in others:
            better = list(among[s])[others.index(model.sense)]
            raise Refused(f"in {shown(s)}, {shown(better)} gives a better {name} than the policy.")
    return {s: {a: step for (a, step), x in zip(among[s].items(), signs[s][1:], strict=True) if not x} for s in signs}


def same_at_terminals(name: str, stated: Vector, fixed: Vector) -> None:
    for s in fixed:
        if not equal(stated[s], fixed[s]):
            raise Refused(f"the {name} of the terminal state {shown(s)} is not the one that the model gives it.")


def check_actions(data: dict[str, Json], tied: Mapping[str, Collection[str]]) -> None:
    for s, listed in table(data["optimal_actions"], "optimal_actions", tied).items():
        if not isinstance(listed, list) or len(listed) != len(tied[s]) or any(a not in listed for a in tied[s]):
            raise Refused(f"the best actions in {shown(s)} are {', '.join(map(shown, tied[s]))}, not those listed.")


def check_discounted(data: dict[str, Json], model: Model) -> Iterator[str]:
    """Below γ = 1, the policy's equations have one solution, and so have the optimality equations."""
    gamma, values = ratio(data["model"]["discount"], "discount"), vector(data["values"], "the value", model.states)
    if not 0 <= gamma[0] < gamma[1]:
        raise Refused("the discount must be at least 0 and below 1.")
    same_at_terminals("value", values, model.terminal)
    tied = bellman(model, model.rivals, "value", values, gamma, 1, {})
    yield f"At γ = {data['model']['discount']}, the stated values are exactly those of the stated policy."
    if data["claim"] == "optimal":
        check_actions(data, tied)
        yield "No policy does better from any state, and the listed actions are all the optimal ones."


def polynomial(text: str, place: str) -> list[tuple[int, int]]:
    """Read ``-3`` or ``(1 - 2*gamma^3)`` as pairs of a coefficient and an exponent."""
    terms = []
    for term in text[1:-1].replace(" - ", " + -").split(" + ") if text[:1] + text[-1:] == "()" else [text]:
        if not (match := re.fullmatch(r"(-?)(?:([0-9]+)|(?:([0-9]+)\*)?(gamma)(?:\^([0-9]{1,9}))?)", term)):
            raise Refused(f"{place}: {shown(term)} is not a term such as 3*gamma^2.")
        minus, constant, factor, gamma, exponent = match.groups()
        if gamma and term == text:
            raise Refused(f"{place}: a polynomial must stand in brackets.")
        terms.append(((-1 if minus else 1) * whole(constant or factor or "1"), int(exponent or 1) if gamma else 0))
    return terms


def check_closed_form(data: dict[str, Json], model: Model) -> Iterator[str]:
    """Cleared of denominators, each equation says that a polynomial with whole coefficients is 0.

    A whole root of such a polynomial divides its lowest nonzero coefficient. So if it vanishes at one whole γ
    greater than all its coefficients, then it is 0 for every γ.
    """
    if data["model"]["discount"] != "gamma":
        raise Refused('the discount must be "gamma".')
    forms = {}
    for s, text in table(data["values"], "the value", model.states).items():
        if not isinstance(text, str) or text.count("/") > 1:
            raise Refused(f"the value of {shown(s)} must be a polynomial, or a quotient of two.")
        forms[s] = [tuple(polynomial(part, f"the value of {shown(s)}")) for part in [*text.split("/"), "1"][:2]]
    # The sum of the absolute coefficients bounds each of them, and is subadditive and submultiplicative.
    norm = {s: [max(1, sum(abs(c) for c, _ in part)) for part in form] for s, form in forms.items()}
    bounds = [(abs(top) + bottom) * prod(norm[s]) for s, (top, bottom) in model.terminal.items()]
    bits = max(bounds, default=1).bit_length()
    for s, (scale, reward, weights) in model.policy.items():
        bottoms = {forms[t][1]: norm[t][1] for t in (s, *weights)}.values()
        factors = [2 * scale + abs(reward), max(norm[t][0] for t in (s, *weights)), *bottoms]
        bits = max(bits, sum(factor.bit_length() for factor in factors))
    degrees = [max(k for _, k in part) for form in forms.values() for part in form]
    # In lowest terms, no value has a degree above the number of states.
    if max(degrees, default=0) > len(forms) or bits * (sum(degrees) + len(degrees)) > MAX_FORMULA_BITS:
        raise Unreadable("the closed forms are too long to check. Write them in lowest terms.")
    values = {s: (at_power(top, bits), at_power(bottom, bits)) for s, (top, bottom) in forms.items()}
    for s in values:
        if not values[s][1]:
            raise Refused(f"the value of {shown(s)} divides by zero.")
    same_at_terminals("value", values, model.terminal)
    bellman(model, model.rivals, "value", values, (1 << bits, 1), 1, {})
    yield "As rational functions of γ, the stated formulas are exactly the values of the stated policy."
    yield "So each holds for every γ with 0 ≤ γ < 1 at which its denominator is not 0."


def at_power(terms: Iterable[tuple[int, int]], bits: int) -> int:
    """Return the value of a polynomial at γ = 2^bits."""
    return sum(coefficient << bits * exponent for coefficient, exponent in terms)


def check_long_run(data: dict[str, Json], model: Model, gain: Vector, bias: Vector) -> dict[str, dict[str, Step]]:
    """Establish that V = gain/(1 - γ) + bias + O(1 - γ), for the policy and, if it has rivals, for the optimum.

    The equations fix the gain, but the bias only up to its mean on each loop that is never left. That mean must be
    0 for the policy, and no loop of tied actions may do better by it. A loop is made of steps that stay at one
    rank, since its lowest state cannot go lower. On those, Pw - w - bias has one sign, and its mean is -mean(bias).
    """
    same_at_terminals("gain", gain, dict.fromkeys(model.terminal, ZERO))
    same_at_terminals("value", bias, model.terminal)
    tied = bellman(model, model.rivals, "gain", gain, ONE, 0, {})
    tied = bellman(model, tied, "bias" if data["criterion"] == "average" else "value", bias, ONE, 1, gain)
    for side, direction in ("upper", 1), ("lower", -1):
        evidence = table(table(data["evidence"], "evidence", ["upper", "lower"])[side], side, ["rank", "potential"])
        ranks = vector(evidence["rank"], "the rank", model.policy)
        w = dict.fromkeys(model.policy, ZERO) | vector(evidence["potential"], "the potential", model.policy, False)
        rank = {s: top // bottom for s, (top, bottom) in ranks.items()}
        for s, chosen in model.policy.items():
            rivals = [(shown(a), step) for a, step in tied[s].items() if direction == model.sense]
            for name, step in [("the policy", chosen), *rivals]:
                if any(t in model.terminal or rank[t] < rank[s] for t in step.weights):
                    continue
                if any(rank[t] > rank[s] for t in step.weights) or direction in excess(s, [step], w, ONE, 0, bias[s]):
                    raise Refused(
                        f"in {shown(s)}, {name} may loop for ever, and the evidence does not show that the stated "
                        "numbers allow for that. At γ = 1, solving the equations is not enough."
                    )
    return tied


def check_loops(loops: object, model: Model, gain: Vector) -> None:
    """Check that the policy never leaves a loop, and that each infinite value leads to a loop of its sign."""
    sources: dict[str, list[str]] = {s: [] for s in model.states}
    for s, step in model.policy.items():
        for t in step.weights:
            sources[t].append(s)
    explained: set[tuple[str, int]] = set()
    for loop in loops if isinstance(loops, list) else [None]:
        stated = table(loop, "a loop", ["states", "gain"])
        members, paid = stated["states"], ratio(stated["gain"], "the gain of a loop")
        if not (isinstance(members, list) and members and all(isinstance(s, str) for s in members)):
            raise Refused("the states of a loop must be a list of names.")
        for s in (inside := dict.fromkeys(members)):
            if s not in model.policy or not inside.keys() >= model.policy[s].weights.keys() or not equal(gain[s], paid):
                raise Refused(f"in {shown(s)}, the policy leaves the stated loop, or has another gain.")
            explained.add((s, sign(paid[0])))
    for t, side in (pending := list(explained)):
        fresh = {(s, side) for s in sources[t]} - explained
        explained |= fresh
        pending += fresh
    for s in gain:
        if gain[s][0] and (s, sign(gain[s][0])) not in explained:
            raise Refused(f"no stated loop explains the infinite value of {shown(s)}.")


def check_total(data: dict[str, Json], model: Model) -> Iterator[str]:
    """At γ = 1 a value is the limit of gain/(1 - γ) + bias: infinite with the sign of the gain, or else the bias."""
    if data["model"]["discount"] != "1":
        raise Refused('the discount must be "1".')
    stated = table(data["values"], "the value", model.states)
    infinite = {s: 1 if text == "inf" else -1 for s, text in stated.items() if text in ("inf", "-inf")}
    finite = {s: text for s, text in stated.items() if s not in infinite}
    gain = dict.fromkeys(finite, ZERO) | vector(data["gain"], "the gain", infinite)
    for s in infinite:
        if sign(gain[s][0]) != infinite[s]:
            raise Refused(f"the value of {shown(s)} does not have the sign of its gain.")
    check_long_run(data, model, gain, vector(finite, "the value", finite) | vector(data["bias"], "the bias", infinite))
    check_loops(data["loops"], model, gain)
    yield "The stated values are exactly the limits of the stated policy's values as γ rises to 1."
    if data["claim"] == "optimal":
        yield "They are also the limits of the optimal values: no policy does better from any state."
    if infinite:
        yield f"Infinite values: {len(infinite):,}. Each has the stated gain and bias, and leads to a loop of its sign."
    if data["loops"]:
        yield "The policy never leaves a stated loop, and has the stated gain per step in it."


def check_unending(data: dict[str, Json], model: Model) -> Iterator[str]:
    """A policy is worth the model's `unending` where it may never end, and its expected total elsewhere.

    Ranks show which is which. Among policies that surely end, the Bellman equations then settle the values.
    """
    infinity = data["model"]["unending"]
    if data["model"]["discount"] != "1" or infinity not in ("inf", "-inf"):
        raise Refused('the discount must be "1", and unending must be "inf" or "-inf".')
    stated = table(data["values"], "the value", model.states)
    infinite = {s for s in model.policy if stated[s] == infinity}
    values = vector(stated | dict.fromkeys(infinite, "0"), "the value", model.states)
    same_at_terminals("value", values, model.terminal)
    rank = {s: top // bottom for s, (top, bottom) in vector(data["rank"], "the rank", model.policy).items()}

    def ends(s: str, step: Step) -> bool:
        nearer = any(t in model.terminal or rank[t] < rank[s] for t in step.weights)
        return nearer and infinite.isdisjoint(step.weights)

    def lasts(s: str, step: Step) -> bool:
        ranks = [rank[t] for t in step.weights if t in infinite]
        return any(r < rank[s] for r in ranks) or ranks == [rank[s]] * len(step.weights)

    ending_is_worse = (infinity == "inf") == (model.sense > 0)
    for s, chosen in model.policy.items():
        # The better outcome is shown by the policy; the worse one must hold whatever is done.
        rivals = model.rivals[s].values() if ending_is_worse == (s not in infinite) else ()
        if not all((lasts if s in infinite else ends)(s, step) for step in [chosen, *rivals]):
            outcome = "may never end" if s in infinite else "surely ends"
            raise Refused(f"the ranks do not show that the process {outcome} from {shown(s)}.")
    among = {
        s: {a: step for a, step in model.rivals[s].items() if infinite.isdisjoint(step.weights)}
        for s in model.policy
        if s not in infinite
    }
    bellman(model, among, "value", values, ONE, 1, {})
    yield f"At γ = 1, with never ending worth {infinity}, the stated values are exactly those of the stated policy."
    if data["claim"] == "optimal":
        yield "No policy does better from any state."


def check_average(data: dict[str, Json], model: Model) -> Iterator[str]:
    gain, bias = vector(data["values"], "the gain", model.states), vector(data["bias"], "the bias", model.states)
    tied = check_long_run(data, model, gain, bias)
    yield "The stated values are exactly the stated policy's gains (long-run averages), and the bias is its bias."
    if data["claim"] == "optimal":
        check_actions(data, tied)
        yield "No policy has a better gain anywhere, and no stationary policy with these gains has a better bias."
        yield "The listed actions are all those that attain both optimality equations."


# The check, the keys that it needs, and the claims that it can establish with their further keys.
CRITERIA: dict[str, tuple[Callable[[dict[str, Json], Model], Iterator[str]], list[str], dict[str, list[str]]]] = {
    "discounted": (check_discounted, [], {"policy": [], "optimal": ["optimal_actions"]}),
    "closed form": (check_closed_form, [], {"policy": []}),
    "total": (check_total, ["gain", "bias", "loops", "evidence"], {"policy": [], "optimal": []}),
    "unending": (check_unending, ["rank"], {"policy": [], "optimal": []}),
    "average": (check_average, ["bias", "evidence"], {"policy": [], "optimal": ["optimal_actions"]}),
}


def check(data: object) -> list[str]:
    """Return what a certificate establishes, a sentence at a time; or raise `Refused` or `Unreadable`."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Unreadable(f'this is not a certificate: it lacks "format": "{FORMAT}".')
    if data.get("version") != VERSION:
        raise Unreadable(f"this checker reads certificates of version {VERSION}. A later release may read this one.")
    if data.get("criterion") not in list(CRITERIA) or data.get("claim") not in list(CRITERIA[data["criterion"]][2]):
        raise Refused("the criterion and the claim are not a pair that can be certified.")
    checker, keys, claims = CRITERIA[data["criterion"]]
    shared = ["format", "version", "criterion", "claim", "values", "policy", "model"]
    model = Model(table(data, "the certificate", shared + keys + claims[data["claim"]]))
    aim = "rewards are maximised" if model.sense > 0 else "costs are minimised"
    size = f"states: {len(model.states):,}, of which terminal: {len(model.terminal):,}"
    return [f"The model in the certificate is a valid MDP in which {aim} ({size}).", *checker(data, model)]


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] in ("-h", "--help"):
        print(__doc__, file=sys.stderr)
        return 2
    try:
        print("Verified.", *check(read(arguments[0])), sep="\n")
    except Refused as error:
        print(f"Refused: {error}")
        return 1
    except Unreadable as error:
        print(f"{arguments[0]}: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))
