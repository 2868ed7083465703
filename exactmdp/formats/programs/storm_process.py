"""Builds a PRISM-language or JANI program with Storm. It is run as a script, in a process of its own.

Storm ends its process on a division by zero, and prints to the real standard output; neither may reach a user's
program. The one argument is a folder, with ``request.json`` and ``program``. It gets ``answer.json`` and ``model.drn``.
"""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypedDict

MAX_BYTES = 2 * 2**30


StormObject: TypeAlias = Any  # stormpy has no types


class BuildRequest(TypedDict):
    is_jani: bool
    target: str | None
    constants: dict[str, str]
    limit: int  # of states


class BuildAnswer(TypedDict, total=False):
    used: list[str]  # the constants that got a value
    states: list[str]
    goals: list[int]
    unsupported: str  # this, or any key below it, says why there is no model
    too_large: bool
    refusal: str
    error: str


class Refusal(Exception):
    """The message is for the user."""


def _with_constants(
    stormpy: ModuleType, program: StormObject, given: dict[str, str]
) -> tuple[StormObject, list[str], list[str]]:
    """Return the program with values for its constants, the names of those that got one, and of those left free."""
    values, free = {}, []
    for constant in program.constants:
        name = constant.name
        if name in given and constant.defined:
            raise Refusal(f"the constant {name} has a value in the file. To set it from outside, take that away.")
        if name in given:
            if constant.type.is_integer and not re.fullmatch(r"-?[0-9]{1,18}", given[name]):
                raise Refusal(f"the constant {name} is a whole number, and cannot be {given[name]}.")
            values[name] = given[name]
        elif not constant.defined:
            free.append(constant)
    if values:
        program, _ = stormpy.instantiate_constants(program, ",".join(f"{name}={x}" for name, x in values.items()))
    needed = [constant.name for constant in free if not constant.type.is_rational]
    if free and not needed and not program.undefined_constants_are_graph_preserving:
        needed = [constant.name for constant in free]
    if needed:
        mend = f"Use --set {needed[0]}=…, or load(..., constants={{{needed[0]!r}: …}})."
        raise Refusal(f"the states depend on constants that have no value: {', '.join(needed)}. {mend}")
    return program, list(values), [constant.name for constant in free]


def _built(stormpy: ModuleType, program: StormObject, numbers: type, condition: StormObject = None) -> StormObject:
    options = stormpy.BuilderOptions(condition, build_full=True)
    options.set_build_choice_origins(False)
    options.set_exploration_checks()  # without them, a variable that leaves its range wraps round in silence
    return stormpy.build_model[numbers](program, options=options)


def build(folder: Path, request: BuildRequest) -> BuildAnswer:
    """Write the model as DRN, and return what that leaves out."""
    import stormpy

    path, target = str(folder / "program"), request["target"]
    if request["is_jani"]:
        program, _ = stormpy.parse_jani_model(path, property_filter=set())
    else:
        program = stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)
    try:
        kind = program.model_type.name
    except ValueError:  # stormpy has no name for the type of a game
        kind = "SMG"
    if kind not in ("DTMC", "MDP"):
        return {"unsupported": kind}
    program, used, free = _with_constants(stormpy, program, request["constants"])
    program = program.substitute_constants()
    if request["is_jani"]:
        program.substitute_functions()
    else:
        program = program.substitute_formulas()
    numbers = stormpy.RationalFunction if free else stormpy.Rational
    model = _built(stormpy, program, numbers)
    if model.nr_states > request["limit"]:
        return {"too_large": True}
    answer: BuildAnswer = {"used": used}
    if target is not None and model.labeling.contains_label(target):
        answer["goals"] = list(model.labeling.get_states(target))  # DRN leaves out a label that no state has
    elif target is not None:
        try:
            condition = stormpy.parse_property(target, program)
        except RuntimeError:
            if not re.fullmatch(r"\w+", target):
                raise
        else:
            model = _built(stormpy, program, numbers, condition)
            holds = stormpy.model_checking(model, condition)
            if not holds.is_qualitative:
                raise Refusal("the target is a label, or a condition on the variables such as 's=7 & d=1'.")
            answer["goals"] = list(holds.get_truth_values_vector())
            if not answer["goals"]:
                raise Refusal("the target holds in no state that can be reached.")
    answer["states"] = [model.state_valuations.to_string(state) for state in range(model.nr_states)]
    stormpy.io.export_to_drn(model, str(folder / "model.drn"))
    return answer


def main(folder: Path) -> None:
    if sys.platform == "linux":  # Storm has no limit of states, and a program may have infinitely many
        import resource

        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    try:
        answer = build(folder, json.loads((folder / "request.json").read_text(encoding="utf-8")))
    except MemoryError:
        answer = {"too_large": True}
    except Refusal as refusal:
        answer = {"refusal": str(refusal)}
    except Exception as error:  # Storm's own errors come as several of Python's types
        answer = {"error": str(error)}
    (folder / "answer.json").write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
