"""The bundled theorems, and `prove`, which checks them or a proof file of your own."""

from dataclasses import replace
from functools import cache
from importlib.resources import files
from os import PathLike, fspath
from os.path import isfile
from threading import Lock
from typing import overload

from exactmdp.errors import FormatError, LabelError, LimitError, quoted, suggestion
from exactmdp.formats.files.text import FilePath, read_text
from exactmdp.formats.models.loading import load
from exactmdp.logic.checking.records import Counterexample, PlainModel, Proof, Survey
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.logic.kernel import interrupts
from exactmdp.model.mdp import MDP, check_model
from exactmdp.theorems import refuting, vacuity
from exactmdp.theorems.cases import illustrate
from exactmdp.theorems.models import plain_model

TOPICS = (
    "sums", "model", "operators", "fixed-points", "value-iteration", "policy-iteration", "returns", "rewards",
    "termination", "counterexamples",
)  # fmt: skip
SUFFIX = ".proof"
_reading = Lock()


def bundled() -> Theory:
    """Read the bundled files. Nothing is checked until it is asked for."""
    with _reading:  # so that all threads get the same theory
        return _read_bundled()


@cache
def _read_bundled() -> Theory:
    theory = Theory()
    for topic in TOPICS:
        text = files("exactmdp.proofs").joinpath(topic + SUFFIX).read_text(encoding="utf-8")
        theory = theory.extended(text, topic + SUFFIX, foundation=topic == "model", bundled=True, vetted=True)
    return theory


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
        with interrupts.never_lost():
            return _prove(None if name is None else fspath(name), on, source)
    except RecursionError:
        raise LimitError("a formula or proof here is too deeply nested. Split it into lemmas.", source) from None


def _prove(name: str | None, on: MDP | FilePath | None, file: str | None) -> Proof | Counterexample | Survey:
    theory = bundled() if file is None else bundled().extended(read_text(file), file)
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
        return refuting.confirm(entry) if entry.against else _proof(theory, entry, model)
    if not entries:
        raise FormatError("there is no theorem, lemma or counterexample in this file.", file)
    proofs = (
        _proof(theory, entry, model if entry.statement.kind == "theorem" else None)
        for entry in entries.values()
        if not entry.against
    )
    examples = (refuting.confirm(entry) for entry in entries.values() if entry.against)
    return Survey(tuple(proofs), tuple(examples), file)


def verdict_on(theory: Theory, entry: Unchecked) -> Proof | Counterexample:
    """Check one theorem or counterexample of a theory."""
    return refuting.confirm(entry) if entry.against else _proof(theory, entry, None)


def _proof(theory: Theory, entry: Unchecked, model: PlainModel | None) -> Proof:
    statement = entry.statement
    proof = theory.proof(statement)
    if failure := proof.failure:
        if failure.formula is None:
            return proof
        found = refuting.search(statement, failure.formula, failure.context)
        return replace(proof, failure=replace(failure, searched=True, refutation=found))
    if theory is not bundled():  # the tests find a witness for each bundled one
        proof = vacuity.vetted(proof, theory, entry)
    if model and proof.proved:
        proof = replace(proof, illustration=illustrate(proof, model))
    return proof
