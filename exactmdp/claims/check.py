"""`check`: from the text of claims to their verdicts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from numbers import Rational, Real
from typing import Any, TypeAlias, TypedDict, Unpack, overload

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import NumberLike
from exactmdp.claims.judging.judge import judge, judge_together
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.lines import FileLine, file_lines, named_model, text_lines
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.verdicts import Diagnosis, Verdict, Verdicts
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.files.text import FilePath, placed
from exactmdp.model.arguments import number_like
from exactmdp.model.frozen import by_label, is_list, is_pandas
from exactmdp.model.inputs import ArrayLike, PolicyLike
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP, OtherSubject
from exactmdp.progress import announce
from exactmdp.topics.core.oracle import Oracle

Policies: TypeAlias = Mapping[str, PolicyLike | FilePath]
SeveralClaims: TypeAlias = Iterable[str] | Mapping[str, object] | ArrayLike | os.PathLike[str]


def as_model(mdp: MDP | OtherSubject | FilePath, **options: Any) -> MDP:
    """Return a model, perhaps from a file; or the one that stands in for another subject."""
    if not isinstance(mdp, MDP | OtherSubject):
        from exactmdp.formats.episodes.signs import holds_episodes
        from exactmdp.formats.models.loading import load

        if holds_episodes(mdp) and options.keys() <= {"constants"}:
            from exactmdp.formats.episodes.reading import episodes

            return episodes(mdp).subs(options.get("constants")).stand_in()
        mdp = load(mdp, **options)
    return mdp if isinstance(mdp, MDP) else mdp.stand_in()


def new_reader(mdp: MDP, policies: Policies | None, fixed: Mapping[str, str] | None = None) -> Reader:
    reader = Reader(Scope(mdp), fixed)
    if not isinstance(policies, Mapping | None):
        raise ClaimError(f"policies maps names to policies, as in {{'lazy': …}}, and is not {quoted(policies)}.")
    for name, policy in (policies or {}).items():
        reader.define(str(name), policy)
    return reader


def refuse_other_model(reader: Reader, lines: Sequence[FileLine], **options: object) -> None:
    """Refuse lines that name another model than the reader's, which was loaded with the `options`."""
    if named := named_model(lines, reader.folder):
        with placed(named.place or ""):
            (given, _), (other, _) = reader.scope.mdp.as_written(), as_model(named.text, **options).as_written()
        if given != other or given.stands_for != other.stands_for:
            raise ClaimError(f"these claims are about {quoted(named.text)}, but another model was given.", named.place)


def read_lines(reader: Reader, lines: Sequence[FileLine], path: FilePath | None = None, **options: object) -> None:
    """Read text, or the lines of the file at `path`. The `options` are those with which the model was loaded."""
    reader.folder = "" if path is None else os.path.dirname(path)
    refuse_other_model(reader, lines, **options)
    if path is None:
        reader.read(lines)
    else:
        reader.read_file(lines)


def file_model(lines: Sequence[FileLine], path: FilePath, **options: object) -> MDP:
    """Load the model that a claims file names, with the `options` of `load`."""
    named = named_model(lines, os.path.dirname(path))
    if named is None:
        raise ClaimError("no model is given, and the file has no line 'model: …'.", os.fspath(path))
    with placed(named.place or ""):
        return as_model(named.text, **options)


def verdicts_on(reader: Reader, standard: Standard, diagnose: bool = True) -> Verdicts:
    """Judge all that a reader has read."""
    reader.finish()
    claims, root = reader.claims, Oracle(reader.scope.mdp)
    if not claims:
        raise ClaimError("there is no claim to check.")
    findings = []
    for claim in claims:
        with placed(claim.place or (quoted(claim.text) if len(claims) > 1 else "")):
            findings.append(judge(claim, root, standard))
    diagnoses: dict[int, Diagnosis] = {}
    if diagnose and any(finding.status == "wrong" for finding in findings):
        from exactmdp.claims.diagnosis import diagnose as diagnosis

        announce("trying the usual slips")
        diagnoses = diagnosis.diagnose(map(diagnosis.exhibit, claims, findings, repeat(root)))
    symbols, verdicts = reader.scope.mdp.own_symbols, []
    for number, (claim, found) in enumerate(zip(claims, findings, strict=True)):
        slips = diagnoses.get(number)
        verdict = Verdict(claim.text, found.status, found.reason, claim.place, slips, found.exact, symbols, claim.entry)
        verdicts.append(verdict)
    right = [claim for claim, verdict in zip(claims, verdicts, strict=True) if verdict]
    for numbers, finding in judge_together(right, root):
        together = " and ".join(right[number].text for number in numbers)
        verdicts.append(Verdict(together, finding.status, finding.reason, right[numbers[0]].place))
    return Verdicts(tuple(verdicts), " ".join(reader.titles), tuple(reader.notes))


def _texts(claims: object) -> list[str]:
    if is_pandas(claims, 2) or (is_pandas(claims, 1) and claims.index.dtype.kind not in "iu"):
        claims = claims.to_dict("series") if claims.ndim == 2 else by_label(claims)
    if isinstance(claims, Mapping):
        return [f"{name} = {_written(value)}" for name, value in claims.items()]
    texts = []
    for text in claims if isinstance(claims, Iterable) and not isinstance(claims, str | bytes) else [claims]:
        if not isinstance(text, str):
            raise ClaimError(f"a claim is text, such as 'V*(s) = 3.5', not {quoted(text)}.")
        texts.append(text)
    return texts


def _written(value: object) -> str:
    """Write a value of a mapping, or a table of them. A float of any width keeps the digits that it prints with."""
    if is_pandas(value, 2) and list(value.columns) == ["value"]:  # as `to_frame` gives a table by state
        value = value["value"]
    value = by_label(value)
    if isinstance(value, bool):
        raise ClaimError(f"{value} is not a number.")
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{label_text(key)}: {_written(entry)}' for key, entry in value.items())}}}"
    if is_list(value) and not isinstance(value, tuple):
        return f"[{', '.join(map(_written, value))}]"
    is_decimal = hasattr(value, "as_tuple") or (isinstance(value, Real) and not isinstance(value, Rational))
    has_roots = getattr(value, "is_irrational", False)  # a sympy number such as 2 + sqrt(2)
    return str(value) if isinstance(value, str) or is_decimal or has_roots else number_text(number_like(value))


def read_texts(reader: Reader, texts: Sequence[str], quoting: bool) -> None:
    """Read each text. If `quoting`, an error quotes the one that it is in."""
    for text in texts:
        with placed(quoted(text) if quoting else ""):
            read_lines(reader, text_lines(text, None))


class CheckOptions(TypedDict, total=False):
    """The keywords of `check`."""

    policies: Policies | None
    digits: int | None
    places: int | None
    tolerance: NumberLike | None
    diagnose: bool


# Text is also an iterable of text, so the order of these two counts.
@overload
def check(  # type: ignore[overload-overlap]
    mdp: MDP | OtherSubject | FilePath, claims: str, **options: Unpack[CheckOptions]
) -> Verdict | Verdicts: ...
@overload
def check(mdp: MDP | OtherSubject | FilePath, claims: SeveralClaims, **options: Unpack[CheckOptions]) -> Verdicts: ...
def check(
    mdp: MDP | OtherSubject | FilePath,
    claims: str | SeveralClaims,
    *,
    policies: Policies | None = None,
    digits: int | None = None,
    places: int | None = None,
    tolerance: NumberLike | None = None,
    diagnose: bool = True,
) -> Verdict | Verdicts:
    """Judge claims about a model. The result is true if none is wrong.

    One claim gives a `Verdict`. A table, several claims, a list, or the `Path` of a claims file gives `Verdicts`.
    `policies` names policies for claims such as ``V^lazy(s)``. A figure that is not exact is judged at the digits
    written, of which `digits` must be significant and `places` after the point; or else by a `tolerance`. A claim
    that cannot be read, or could mean two things, raises an error.

    >>> check("racing", "V*(cool) = 3.5")
    <exact: V*(cool) = 3.5>
    >>> check("racing", "pi*(cool) = slow").reason
    'The action fast is better by 0.75: Q*(cool, fast) is 7/2 = 3.5, and Q*(cool, slow) is 11/4 = 2.75.'
    """
    standard, reader = Standard.of(digits, places, tolerance), new_reader(as_model(mdp), policies)
    if isinstance(claims, os.PathLike):
        read_lines(reader, file_lines(claims), claims)
    else:
        texts = _texts(claims)
        read_texts(reader, texts, quoting=len(texts) > 1)
    verdicts = verdicts_on(reader, standard, diagnose)
    is_single = isinstance(claims, str) and len(reader.claims) == 1 and not reader.claims[0].in_table
    return verdicts[0] if is_single else verdicts


def check_file(
    path: FilePath,
    mdp: MDP | OtherSubject | FilePath | None = None,
    *,
    policies: Policies | None = None,
    digits: int | None = None,
    places: int | None = None,
    tolerance: NumberLike | None = None,
    diagnose: bool = True,
) -> Verdicts:
    """Judge the claims in a file, about the model that it names or else `mdp`. The options are those of `check`."""
    lines = file_lines(path)
    reader = new_reader(file_model(lines, path) if mdp is None else as_model(mdp), policies)
    read_lines(reader, lines, path)
    return verdicts_on(reader, Standard.of(digits, places, tolerance), diagnose)
