"""Programs in the PRISM language and in JANI. Storm builds their states exactly, and hands them over as DRN."""

import json
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import NumberLike, scalar, symbols_of
from exactmdp.arithmetic.symbols import canonical_name
from exactmdp.errors import FormatError, LimitError
from exactmdp.formats.files.text import placed
from exactmdp.formats.models.drn import drn_space
from exactmdp.formats.models.state_space import unsupported
from exactmdp.formats.programs.storm_process import BuildAnswer, BuildRequest
from exactmdp.model.conventions import CONVENTIONS
from exactmdp.model.inputs import ModelSettings
from exactmdp.model.mdp import MDP

MAX_STATES, MAX_SECONDS = 500_000, 60


def _constant_text(value: NumberLike) -> str | None:
    """Write a value as Storm reads it; None if it has a symbol, and so can only be given to the finished model."""
    if str(value).lower() in ("true", "false"):
        return str(value).lower()
    number = scalar(value)
    return None if symbols_of(number) else number_text(number)


def _ask_storm(text: str, request: BuildRequest) -> tuple[BuildAnswer, str]:
    """Return the answer of `storm_process`, and the model as DRN if it made one."""
    if find_spec("stormpy") is None:
        raise FormatError(
            "this is a program, and Storm must build its states. Install that with: pip install 'exactmdp[storm]'. "
            "Or export the model from Storm as .drn, or from PRISM as .tra."
        )
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "program").write_text(text, encoding="utf-8")
        (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        script = Path(__file__).with_name("storm_process.py")
        try:
            command = [sys.executable, "-P", str(script), name]
            ended = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=MAX_SECONDS)
        except subprocess.TimeoutExpired:
            raise LimitError(f"Storm did not build the model in {MAX_SECONDS} seconds, which is the limit.") from None
        if ended.returncode:
            raise FormatError(
                "Storm stopped while it built the model. It does so where the program divides by zero, "
                "and when it runs out of memory."
            )
        drn = folder / "model.drn"
        answer = json.loads((folder / "answer.json").read_text(encoding="utf-8"))
        return answer, drn.read_text(encoding="utf-8") if drn.exists() else ""


def _storm_error(message: str, source: str, is_about_file: bool) -> FormatError:
    words = " ".join(re.sub(r"^\w+Exception: |\s*\^\s*$", "", message).split())[:400]
    words = re.sub(r"\S*[/\\]program\b", "the program", "".join(filter(str.isprintable, words)))
    line = re.search(r"(?:Parsing error at|[Ll]ine) (\d+)", words) if is_about_file else None
    return FormatError(f"Storm cannot build this model: {words}", f"{source}:{line[1]}" if line else source)


def _state_name(valuation: str) -> str:
    """Write the values of the variables as a name.

    >>> _state_name("[s=7\\t& !full\\t& done]")
    '(s=7,full=false,done=true)'
    """
    parts = [part.strip() for part in valuation.strip("[]").split("&")]
    pairs = (x if "=" in x else f"{x[1:]}=false" if x[0] == "!" else f"{x}=true" for x in parts if x)
    return f"({','.join(pairs)})"


def read_program(
    text: str,
    source: str,
    target: str | None,
    reward: str | None,
    constants: dict[str, NumberLike],
    **arguments: Unpack[ModelSettings],
) -> MDP:
    """Build an MDP or a DTMC, and take out of `constants` those that it has. Others that it leaves open are symbols.

    `target` is a label or a condition on the variables. See `StateSpace.to_mdp` for it and for `reward`.
    """
    words = {canonical_name(word): word for word in re.findall(r"(?a)\b[A-Za-z_]\w*", text)}
    with placed(source):
        names = {name: name if name in words.values() else words.get(name, name) for name in constants}
        values = {names[name]: x for name, value in constants.items() if (x := _constant_text(value)) is not None}
        request = BuildRequest(is_jani=text.lstrip()[:1] == "{", target=target, constants=values, limit=MAX_STATES)
        answer, drn = _ask_storm(text, request)
        if "unsupported" in answer:
            raise unsupported(answer["unsupported"])
        if "too_large" in answer:
            raise LimitError(f"the program has more than {MAX_STATES:,} states, which is the limit.")
        if "refusal" in answer:
            raise FormatError(answer["refusal"])
        if "error" in answer:
            raise _storm_error(answer["error"], source, is_about_file=not (target and target in answer["error"]))
        if answer["states"] == ["[]"]:
            raise FormatError("the program has no variables. Is a module missing?")
        space = drn_space(drn, source)
        space.lines, space.names = [], list(map(_state_name, answer["states"]))
        for place in re.findall(r"\b_loc_\w+=0,", space.names[0]):  # an automaton of JANI may have just one location
            if all(place in name for name in space.names):
                space.names = [name.replace(place, "") for name in space.names]
        if len(set(space.names)) < len(space.names):  # they differ in something that is no variable
            space.names = [f"{name}#{state}" for state, name in enumerate(space.names)]
        if target is not None and "goals" in answer:
            space.labels[target] = set(answer["goals"])
    for name in [name for name in constants if names[name] in answer["used"]]:
        del constants[name]
    convention = CONVENTIONS["action"]
    if answer["used"]:
        convention = convention.followed_by("built with " + ", ".join(f"{k} = {values[k]}" for k in answer["used"]))
    arguments.setdefault("convention", convention)
    return space.to_mdp(target, reward, **arguments)
