'''The grid tests of Berkeley's CS188: lines ``key: "value"``, with the grid between two lines that end in ``"""``.

The course's grid pays a cell's number for the action ``exit``, and counts (x,y) from 0 at the bottom left.
'''

import re
from typing import Unpack

from exactmdp.arithmetic.reading.literals import plain_signs, read_numeral
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.prose import refuse_prose_in_model
from exactmdp.formats.files.text import placed
from exactmdp.model.inputs import ModelOptions
from exactmdp.model.mdp import MDP, Grid

_ENTRY = re.compile(r'[ \t]*(?:#.*|(\w+)[ \t]*:[ \t]*(?:"""[ \t]*\n((?s:.*?))^[ \t]*"""|"(.*)"))?[ \t]*(?:\n|\Z)', re.M)
_FIELDS = {"grid": "drawing", "noise": "slip", "livingreward": "step", "discount": "discount"}  # what each key sets
_DEFAULTS = {"noise": "0.2", "livingreward": "0"}  # those of the course's class Gridworld

# In these questions the student chooses the numbers, so they are symbols. The bridge has no living reward.
_CHOSEN = {"noise": "noise", "livingreward": "livingReward"}


def _entries(text: str, source: str) -> dict[str, tuple[str, str]]:
    """Return the value and the place of each key, in lower case."""
    entries: dict[str, tuple[str, str]] = {}
    position, line = 0, 1
    while position < len(text):
        place = f"{source}:{line}"
        if not (entry := _ENTRY.match(text, position)):
            raise FormatError('expected key: "value", or key: """ with lines below it and then """ again.', place)
        if key := (entry[1] or "").lower():
            if key in entries:
                raise FormatError(f"{quoted(entry[1])} is given twice.", place)
            is_known = key in _FIELDS or key == "gridname"
            if not is_known and (hint := suggestion(key, ["noise", "livingReward", "discount"])):
                raise FormatError(f"{quoted(entry[1])} is not a key of these tests.{hint}", place)
            entries[key] = (entry[2] or entry[3] or "").strip(), place
        position, line = entry.end(), line + entry[0].count("\n")
    return entries


def read_cs188(text: str, source: str, **overrides: Unpack[ModelOptions]) -> MDP:
    """Read the grid world of such a test. Keys that only say how to run the test are passed over."""
    entries = _entries(text, source)
    if "grid" not in entries:
        raise FormatError("this test has no grid. Only the tests on grid worlds hold a model.", source)
    given = {key: value for key, (value, _) in entries.items()}
    unset = _DEFAULTS
    if "parameterfn" in given:
        unset = _CHOSEN | ({"livingreward": "0"} if given.get("question2", "").lower() == "true" else {})
    given = unset | given
    drawing = [line.split() for line in given["grid"].splitlines() if line.strip()]
    for mark in (mark for row in drawing for mark in row):
        if mark not in ("_", "#", "S") and not read_numeral(plain_signs(mark)):
            raise FormatError(f"a cell is _, #, S or a number, not {quoted(mark)}.", entries["grid"][1])
    arguments: ModelOptions = {"discount": given.get("discount"), "name": given.get("gridname"), **overrides}
    written = {field: entries[key] for key, field in _FIELDS.items() if key in entries}
    with placed(source, of_field=lambda field: written[field][1] if field in written else ""):
        grid = Grid(drawing, given["livingreward"], given["noise"], "exit", "x,y from 0", actions="up left down right")
        mdp = grid.to_mdp(**arguments)
    places = dict(written.values())
    refuse_prose_in_model(mdp.symbols, places, places.__getitem__)
    return mdp
