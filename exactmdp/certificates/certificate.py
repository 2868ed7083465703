"""Certificates: a model, an answer, and evidence that the stand-alone checker can confirm without solving anything."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from flint import fmpq, fmpz_poly

from exactmdp.arithmetic.formulas import expanded
from exactmdp.arithmetic.functions import GAMMA, RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.notation import ForPrograms
from exactmdp.arithmetic.rational import fraction_text, integer_text
from exactmdp.arithmetic.scalars import FieldElement, scalar
from exactmdp.arithmetic.symbols import DISCOUNT, need_numbers
from exactmdp.arithmetic.values import Exact
from exactmdp.certificates.evidence import ending_ranks, progress
from exactmdp.errors import FormatError, SolverError, quoted
from exactmdp.formats.files.text import FilePath, write_file
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.proofs import check_certificate as checker
from exactmdp.solvers.by_components import Optimum
from exactmdp.solvers.results.mappings import Result
from exactmdp.solvers.results.unscaling import signed
from exactmdp.topics.core.topic import Certifiable
from exactmdp.topics.table import topic_of

NumberWriter = Callable[[Exact | FieldElement], str]


def certificate(result: Result) -> dict[str, checker.Json]:
    """Return the certificate of a result of `solve`, `evaluate` or `average_reward`, as JSON data.

    >>> import exactmdp as em
    >>> data = certificate(em.solve(em.load("racing")))
    >>> data["values"], bool(verify(data))
    ({'cool': '7/2', 'warm': '5/2', 'overheated': '0'}, True)
    """
    if not isinstance(result, Result) or (answer_of := topic_of(result).answer) is None:
        raise SolverError("only a result of solve, evaluate or average_reward has a certificate.")
    answer = answer_of(result)
    mdp, criterion = answer.mdp, _criterion(answer)
    names, text = _names(mdp.states, "states"), _writer()
    best = None if criterion == "closed form" else answer.optimal_actions
    data: dict[str, object] = {"format": checker.FORMAT, "version": checker.VERSION, "criterion": criterion}
    data["claim"] = "policy" if best is None else "optimal"
    data["values"] = {name: text(answer.values.exact(state)) for name, state in zip(names, mdp.states, strict=True)}
    mixtures = read_policy(mdp, answer.policy)
    data["policy"] = {
        name: label_text(actions[mixture[0][0]])
        if len(mixture) == 1
        else {label_text(actions[a]): text(share) for a, share in mixture}
        for name, actions, mixture in zip(names, mdp.structure.actions, mixtures, strict=False)
    }
    if best is not None and criterion not in ("total", "unending"):
        data["optimal_actions"] = {label_text(state): list(map(label_text, best[state])) for state in mdp.nonterminal}
    if criterion in ("total", "unending", "average"):
        optimum = answer.optimum
        assert optimum is not None
        policy = {state: 0 if best is None else mixture[0][0] for state, mixture in enumerate(mixtures)}
        if criterion == "unending":
            data["rank"] = {names[state]: str(rank) for state, rank in ending_ranks(optimum, policy).items()}
        else:
            data |= _long_run(answer, optimum, names, text) | {"evidence": _evidence(optimum, policy, names, text)}
    return data | {"model": _model(mdp, criterion, text)}


def write_certificate(result: Result, path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Write the certificate of a result, with a line for each state. `path` must not be one of the `inputs`."""
    write_file(path, _layout(certificate(result)) + "\n", inputs)


def _layout(data: object, depth: int = 0, levels: int = 2) -> str:
    """Write JSON, with a line for each key of the outer `levels` of objects. The model and the evidence get more."""
    if not (isinstance(data, dict) and data and levels):
        return json.dumps(data, ensure_ascii=False)
    deeper = {"model": 1, "evidence": 2} if not depth else {}
    lines = (f"{_layout(k)}: {_layout(v, depth + 1, levels - 1 + deeper.get(k, 0))}" for k, v in data.items())
    indent = "\n" + "  " * depth
    return f"{{{indent}  {f',{indent}  '.join(lines)}{indent}}}"


def _criterion(answer: Certifiable) -> str:
    mdp, average = answer.mdp, answer.bias is not None
    _need_numbers(mdp, average)
    if answer.optimum is None:
        raise SolverError("a certificate of optimality needs a number for γ. Give it with --discount or subs().")
    if not answer.optimum.table.rational:
        raise SolverError("a certificate needs numbers for the probabilities of the policy.")
    if average:
        return "average"
    if mdp.exact_discount == 1:
        return "unending" if mdp.unending else "total"
    return "closed form" if mdp.exact_discount == GAMMA else "discounted"


def _need_numbers(mdp: MDP, average: bool) -> None:
    symbols = mdp.structure.symbols if average or mdp.exact_discount == GAMMA else mdp.symbols
    need_numbers("the model of a certificate", sorted(symbols))


def _names(labels: Sequence[Label], kind: str) -> list[str]:
    names = list(map(label_text, labels))
    if len(set(names)) < len(names):
        raise FormatError(f"two {kind} are both written {quoted(Counter(names).most_common(1)[0][0])}. Rename one.")
    return names


def _writer() -> NumberWriter:
    """Return a function that writes a number. Long values mostly share their denominators."""
    bottom = cache(integer_text)

    def text(number: Exact | FieldElement) -> str:
        if isinstance(number, RationalFunction):
            parts = number.dense()
            sign = 1 if next(filter(None, parts[1].coeffs())) > 0 else -1  # 1 - γ, not γ - 1
            return "/".join(_polynomial(sign * part) for part in parts).removesuffix("/1")
        if isinstance(number, Infinity):
            return "inf" if number > 0 else "-inf"
        assert isinstance(number, Fraction | fmpq)  # piecewise values have no certificate
        return integer_text(number.numerator) + (f"/{bottom(number.denominator)}" if number.denominator != 1 else "")

    return text


def _polynomial(polynomial: fmpz_poly) -> str:
    if polynomial.degree() < 1:
        return str(polynomial[0])
    return f"({ForPrograms('^').write(expanded(polynomial, DISCOUNT, highest_first=False))})"


def _model(mdp: MDP, criterion: str, text: NumberWriter) -> dict[str, object]:
    names = _names(mdp.states, "states")
    model: dict[str, object] = {"objective": mdp.objective}
    if criterion != "average":
        model["discount"] = DISCOUNT if mdp.exact_discount == GAMMA else text(mdp.exact_discount)
    if mdp.unending and criterion in ("total", "unending"):
        model["unending"] = mdp.unending
    model["terminal"] = {label_text(state): text(value) for state, value in mdp.exact_terminal.items()}
    model["transitions"] = {
        name: {
            action: [[names[target], text(p), text(r)] for target, p, r in rows]
            for action, rows in zip(_names(actions, "actions"), outcomes, strict=True)
        }
        for name, actions, outcomes in zip(names, mdp.structure.actions, mdp.structure.rows, strict=False)
    }
    return model


def _long_run(answer: Certifiable, optimum: Optimum, names: list[str], text: NumberWriter) -> dict[str, object]:
    if answer.bias is not None:
        return {"bias": {label_text(state): text(answer.bias.exact(state)) for state in answer.mdp.states}}
    sense, infinite = optimum.table.sense, sorted(optimum.gains)
    return {
        "gain": {names[state]: text(signed(optimum.gains[state], sense)) for state in infinite},
        "bias": {names[state]: text(signed(optimum.values[state], sense)) for state in infinite},
        "loops": [
            {"states": list(map(label_text, loop.states)), "gain": text(scalar(loop.gain))} for loop in answer.loops
        ],
    }


def _evidence(optimum: Optimum, policy: Mapping[int, int], names: list[str], text: NumberWriter) -> dict[str, object]:
    sense = optimum.table.sense
    # The solver maximises rewards, so for costs its upper bound is the model's lower one.
    return {
        side: {
            "rank": {names[state]: str(found.ranks[state]) for state in policy},
            "potential": {names[state]: text(sense * w) for state, w in found.potential.items() if w},
        }
        for side, found in zip(("upper", "lower"), progress(optimum, policy)[::sense], strict=True)
    }


@dataclass(frozen=True)
class Verification:
    """The checker's verdict: true with what was `established`, or false with the `reason`."""

    established: tuple[str, ...] = ()
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.reason is None

    def __str__(self) -> str:
        return "\n".join(["Verified.", *self.established]) if self else f"Refused: {self.reason}"


def verify(source: FilePath | Mapping[str, object], model: MDP | FilePath | None = None) -> Verification:
    """Run the stand-alone checker on a certificate's file or data, and confirm that it is about `model` if given.

    A model whose discount is the symbol γ takes the certificate's discount.
    """
    if model is not None and not isinstance(model, MDP):
        from exactmdp.formats.models.loading import load

        model = check_model(load(model) if isinstance(model, str | os.PathLike) else model)
    place = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    try:
        data = source if place is None else checker.read(place)
        established = checker.check(data)
        if model is not None:
            established.append(_same_model(data, model))
    except checker.Refused as error:
        return Verification(reason=str(error))
    except checker.Unreadable as error:
        raise FormatError(str(error), place) from None
    return Verification(tuple(established))


def _same_model(data: checker.Json, mdp: MDP) -> str:
    """Compare a checked certificate's model with another, whatever their order and however rows are split."""
    stated, given = data["model"], ""
    if mdp.exact_discount == GAMMA and stated.get("discount", DISCOUNT) != DISCOUNT:
        mdp, given = mdp.subs(gamma=stated["discount"]), f", at γ = {stated['discount']}"
    _need_numbers(mdp, data["criterion"] == "average")
    ours, theirs = _facts(_model(mdp, data["criterion"], _writer())), _facts(stated)
    for fact in ours | theirs:
        if ours.get(fact) != theirs.get(fact):
            what = fact[0].format(*map(quoted, fact[1:]))
            if isinstance(theirs.get(fact), str) and fact in ours:
                what += f" ({quoted(theirs[fact])} in the certificate, {quoted(ours[fact])} in the model)"
            raise checker.Refused(f"the certificate is about another model: they differ in {what}.")
    return f"The model in the certificate is the given one{given}."


def _facts(model: checker.Json) -> dict[tuple[str, ...], object]:
    @cache
    def number(text: str) -> fmpq:
        return fmpq(*checker.ratio(text, "the model"))

    facts: dict[tuple[str, ...], object] = {("the objective",): model["objective"]}
    facts["the setting 'unending'",] = model.get("unending", "not set")
    if discount := model.get("discount"):
        facts["the discount",] = discount if discount == DISCOUNT else fraction_text(number(discount))
    for state, value in model["terminal"].items():
        facts["the terminal state {}", state] = fraction_text(number(value))
    for state, actions in model["transitions"].items():
        for action, rows in actions.items():
            masses: dict[tuple[str, fmpq], fmpq] = {}
            for target, probability, reward in rows:
                masses[target, number(reward)] = masses.get((target, number(reward)), 0) + number(probability)
            facts["the action {} in {}", action, state] = {outcome: mass for outcome, mass in masses.items() if mass}
    return facts
