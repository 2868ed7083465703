"""The bundled theorems, and `prove`, which checks them or a proof file of your own."""

import re
from dataclasses import replace
from functools import cache
from importlib.resources import files
from os import PathLike, fspath
from os.path import isfile
from threading import Lock
from typing import overload

from exactmdp import interrupts
from exactmdp.errors import FormatError, LabelError, LimitError, quoted, suggestion
from exactmdp.formats.files.text import FilePath, read_text
from exactmdp.formats.models.loading import load
from exactmdp.logic.checking import advice
from exactmdp.logic.checking.records import Counterexample, Failure, PlainModel, Proof, Proposition, Survey
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.memory import collect_recent, collector_paused
from exactmdp.model.mdp import MDP, check_model
from exactmdp.theorems import refuting, vacuity
from exactmdp.theorems.cases import illustrate
from exactmdp.theorems.models import plain_model

TOPICS = (
    "sums", "model", "operators", "limits", "values", "fixed-points", "value-iteration", "policy-iteration", "returns",
    "occupancy", "several-steps", "other-norms", "approximation", "rewards", "termination", "any-solution",
    "counterexamples",
)  # fmt: skip
SUFFIX = ".proof"
_MAX_EXPLAINED = 8  # of the refused steps of one proof. Each search takes seconds.
_reading = Lock()


def bundled(as_far_as: str | None = None) -> Theory:
    """Read the bundled files, or only those up to the one with a given result. Nothing is checked until asked for."""
    heading = re.compile(rf"^(theorem|lemma|counterexample) {re.escape(as_far_as or '')} ", re.MULTILINE)
    last = next((topic for topic in TOPICS if as_far_as and heading.search(_source(topic))), TOPICS[-1])
    with _reading:  # so that all threads get the same theory
        return _read_bundled(TOPICS.index(last))


def _source(topic: str) -> str:
    return files("exactmdp.proofs").joinpath(topic + SUFFIX).read_text(encoding="utf-8")


@cache
def _read_bundled(position: int) -> Theory:
    theory, topic = _read_bundled(position - 1) if position else Theory(), TOPICS[position]
    return theory.extended(_source(topic), topic + SUFFIX, foundation=topic == "model", bundled=True, vetted=True)


@overload
def prove(name: None = None, on: MDP | FilePath | None = None, *, file: FilePath | None = None) -> Survey: ...
@overload
def prove(
    name: FilePath, on: MDP | FilePath | None = None, *, file: FilePath | None = None
) -> Proof | Counterexample | Survey: ...
def prove(
    name: FilePath | None = None, on: MDP | FilePath | None = None, *, file: FilePath | None = None
) -> Proof | Counterexample | Survey:
    """Check the theorem or counterexample called `name`, or without a name all of them.

    `on` is a model, a model file or a bundled example on which to work through the steps. `file` is a proof file to
    check instead of the bundled ones, which it may cite; a `name` that ends in ``.proof`` is such a file too. The
    result prints as a textbook would, and is true only if everything in it was accepted.
    """
    if file is None and name is not None and (not isinstance(name, str) or name.lower().endswith(SUFFIX)):
        name, file = None, name
    source = None if file is None else fspath(file)
    try:
        with interrupts.never_lost(), collector_paused():
            return _prove(None if name is None else fspath(name), on, source)
    except RecursionError:
        raise LimitError("a formula or proof here is too deeply nested. Split it into lemmas.", source) from None


def _prove(name: str | None, on: MDP | FilePath | None, file: str | None) -> Proof | Counterexample | Survey:
    theory = bundled(name) if file is None else bundled().extended(read_text(file), file)
    model = None if on is None else plain_model(check_model(load(on) if isinstance(on, str | PathLike) else on))
    entries = theory.entries if file is None else theory.latest
    if name is not None:
        if (entry := entries.get(name)) is None:
            hint = suggestion(name, entries) or (" `exactmdp prove` lists them." if file is None else "")
            if file is None and isfile(name):
                hint = f" To check that file, end its name in {SUFFIX} or give it with --file."
            raise LabelError(f"there is no theorem called {quoted(name)}.{hint}", file)
        if entry.against and model:
            raise FormatError(f"{quoted(name)} is a counterexample, which has its own model.")
        result = verdict_on(theory, entry, model)
        if isinstance(result, Proof) and result.illustration:
            result.illustration.details()  # one proof is shown with its steps, so any error in them belongs here
        return result
    if not entries:
        raise FormatError("there is no theorem, lemma or counterexample in this file.", file)
    proofs = (
        _proof(theory, entry, model if entry.statement.kind == "theorem" else None)
        for entry in entries.values()
        if not entry.against
    )
    examples = (refuting.confirm(entry) for entry in entries.values() if entry.against)
    return Survey(tuple(proofs), tuple(examples), file)


def verdict_on(theory: Theory, entry: Unchecked, model: PlainModel | None = None) -> Proof | Counterexample:
    """Check one theorem or counterexample of a theory."""
    return refuting.confirm(entry) if entry.against else _proof(theory, entry, model)


def _explained(theory: Theory, statement: Proposition, failure: Failure) -> Failure:
    """Add a counterexample to a refused step, or else the reasons that it lacks."""
    if failure.formula is None or statement.bundled:
        return failure
    found = refuting.search(statement, failure.formula, failure.context)
    checker = theory.checker(statement)
    inference = next((each for each in checker.inferences if each.failure is failure), None)

    def mend(several: bool) -> tuple[str, ...]:
        return advice.mend(checker, inference, several) if inference and (found is None or found.horizon) else ()

    # The slower searches come later, and none is needed once the step is known to be false.
    if not (labels := mend(several=False)):
        found = found or refuting.ask_solver(statement, failure.formula, failure.context)
        labels = mend(several=True)
    return replace(failure, searched=True, mend=labels, refutation=None if labels else found)


def _proof(theory: Theory, entry: Unchecked, model: PlainModel | None) -> Proof:
    collect_recent()  # what the last proof left behind
    statement = entry.statement
    proof = theory.proof(statement)
    if proof.failure:
        first, *later = (_explained(theory, statement, each) for each in proof.failures[:_MAX_EXPLAINED])
        return replace(proof, failure=first, later_failures=(*later, *proof.failures[_MAX_EXPLAINED:]))
    if not statement.bundled:  # the tests find a witness for each bundled one
        proof = vacuity.with_doubt(proof, theory, entry)
    if model and proof.proved:
        proof = replace(proof, illustration=illustrate(proof, model))
    return proof
