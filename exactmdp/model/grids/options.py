"""The options of a grid, as users give them and as the grid keeps them. Mappings are kept as tuples of pairs."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import ModelError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.distributions import as_distribution
from exactmdp.model.grids.moves import DIAGONAL, MOVES, SIDES, STRAIGHT
from exactmdp.model.labels import MOVE_OF, Label, label_text
from exactmdp.model.nested import python_rows
from exactmdp.model.rows import distribution_fault, short

PAID = {  # how rewards are paid, and what then becomes of a terminal cell
    "leaving": ("rewards R(s) are paid on leaving a cell", "a terminal cell is worth its number"),
    "entering": ("rewards R(s′) are paid on entering a cell", "a terminal cell is then worth 0"),
    "exit": ("rewards R(s) are paid on leaving a cell", "a terminal cell pays its number for the action exit"),
}
COORDINATES = {
    "x,y from 1": "cells are (x,y) from (1,1) at the bottom left",
    "x,y from 0": "cells are (x,y) from (0,0) at the bottom left",
    "row,column from 1": "cells are (row,column) from (1,1) at the top left",
    "row,column from 0": "cells are (row,column) from (0,0) at the top left",
    "index from 1": "cells are numbered by rows from 1 at the top left",
    "index from 0": "cells are numbered by rows from 0 at the top left",
    "names": "cells are named as drawn",
}
OTHERWISE = "otherwise"  # in a reward by side, all the sides that are not named

_SLIPS = ("left", "right", "back", "stay")
_GROUPS = {"king": [*STRAIGHT, *DIAGONAL], "diagonal": [*DIAGONAL], "straight": [*STRAIGHT]}

Slipping: TypeAlias = Scalar | tuple[tuple[str, Scalar], ...]
Reward: TypeAlias = Scalar | tuple[tuple[str, Scalar], ...]
"""One number, or one for each side of entry."""

Strengths: TypeAlias = tuple[tuple[int, Scalar], ...]
"""Numbers of cells, each with its probability."""

Wind: TypeAlias = tuple[tuple[str, tuple[Strengths, ...]], ...]
"""For each way that it blows, its strengths in each column or row; or one entry for them all."""

ExtraRow: TypeAlias = tuple[str, str, str, Scalar, Scalar | None]
"""A row that is added to a grid's own. With None for its reward, it pays as a move of the grid would."""


def _each(given: object) -> list[object]:
    """Return the entries of a list. The grid reports a `TypeError` as an option of the wrong shape."""
    if not isinstance(given, Iterable):
        raise TypeError
    return list(given)


def _pairs(given: object) -> dict[Label, object]:
    """Return a mapping, which may be given as its pairs."""
    if not isinstance(given, Iterable):
        raise TypeError
    return dict(given)


def _one_of(word: object, known: Iterable[str]) -> str:
    spellings = {re.sub(r"\W|umn", "", option): option for option in known}
    try:
        return spellings[re.sub(r"^on |[\W_]|umn", "", str(word).lower())]
    except KeyError:
        raise ModelError(f"{quoted(word)} is not one of {', '.join(map(quoted, known))}.") from None


def _move(word: object, known: Iterable[str]) -> str:
    return _one_of(MOVE_OF.get(str(word).lower(), word), known)


def slips(slip: Slipping) -> dict[str, Scalar]:
    """Return the probability of each way to slip."""
    return dict(slip) if isinstance(slip, tuple) else dict.fromkeys(("left", "right"), scalar(slip / 2))


def _slip(given: object) -> Slipping:
    slip: Slipping
    if isinstance(given, Mapping | tuple):
        slip = tuple((_one_of(way, _SLIPS), scalar(p)) for way, p in dict(given).items())
        # Slips that leave nothing for the intended move may sum to 1 only up to the noise of floats.
        exact = as_distribution({k: p for k, (_, p) in enumerate(slip)})
        slip = tuple((way, exact[k]) for k, (way, _) in enumerate(slip))
    else:
        slip = read_number(given)
    shares = list(slips(slip).values())
    if distribution_fault([scalar(1 - sum(shares)), *shares]):
        raise ModelError(f"its probabilities, {' + '.join(map(short, shares))}, must be from 0 to 1 in all.")
    return slip


def _side(word: object) -> str:
    text = re.sub(r"[\s_]+", " ", str(word).lower()).replace(" the ", " ")
    if text in (OTHERWISE, "else", "*"):
        return OTHERWISE
    if not text.startswith("from "):
        raise ModelError(
            f"{quoted(word)} does not say from where the cell is entered. "
            "Write 'from left', 'from right', 'from above', 'from below' or 'otherwise'."
        )
    place = text.removeprefix("from ").replace("top", "up").replace("bottom", "down")
    place = MOVE_OF.get(place, place).replace("up", "above").replace("down", "below")
    return _one_of(f"from {place}", SIDES.values())


def _reward(given: object) -> Reward:
    if not isinstance(given, Mapping | tuple):
        return read_number(given)
    by_side = {_side(side): scalar(reward) for side, reward in dict(given).items()}
    if not by_side or len(by_side) < len(given):
        raise ModelError("name at least one side, and each only once.")
    return tuple(by_side.items())


def _terminal(terminal: object) -> tuple[tuple[str, Reward | None], ...]:
    given = [terminal] if isinstance(terminal, str) else terminal
    entries = given.items() if isinstance(given, Mapping) else _each(given)
    pairs = (entry if isinstance(entry, tuple) else (entry, None) for entry in entries)
    return tuple((label_text(mark), None if value is None else _reward(value)) for mark, value in pairs)


def _words(given: object) -> Sequence[object]:
    return given.replace(",", " ").split() if isinstance(given, str) else _each(given)


def _actions(actions: object) -> tuple[str, ...]:
    words = [_move(word, [*MOVES, *_GROUPS]) for word in _words(actions)]
    names = tuple(name for word in words for name in _GROUPS.get(word, [word]))
    if not names or len(set(names)) < len(names):
        raise ModelError("list at least one, and each only once.")
    return names


def _strengths(given: object) -> Strengths:
    """Read a whole number of cells, or a mapping from such numbers to their probabilities."""
    strengths = []
    for written, p in dict(given).items() if isinstance(given, Mapping | tuple) else [(given, 1)]:
        if not isinstance(cells := read_number(written), Fraction) or cells.denominator != 1:
            raise ModelError(f"{quoted(written)} is not a whole number of cells.")
        strengths.append((int(cells), read_number(p)))
    if fault := distribution_fault([p for _, p in strengths]):
        raise ModelError(f"its probabilities {fault}")
    if len(dict(strengths)) < len(strengths):
        raise ModelError("a strength is given twice.")
    return tuple(strengths)


def _wind(given: object) -> Wind:
    is_kept = isinstance(given, tuple) and all(isinstance(entry, tuple) for entry in given)
    if isinstance(given, Mapping) or is_kept:
        ways = _pairs(given)
    elif isinstance(given, Iterable) and len(strengths := _words(given)) > 1:
        ways = {"up": strengths}
    else:
        raise ModelError("list its strength in each column, or say which way it blows, as in {left: 1}.")
    wind = {}
    for way, blown in ways.items():
        is_one = isinstance(blown, Mapping) or not isinstance(blown, Iterable)
        wind[_move(way, STRAIGHT)] = tuple(map(_strengths, [blown] if is_one else _words(blown)))
    if len(wind) < len(ways):
        raise ModelError("a way is given twice.")
    return tuple(wind.items())


def _leading_to(given: object) -> tuple[tuple[str, tuple[str, Scalar]], ...]:
    ways = ((mark, _each(way)) for mark, way in _pairs(given).items())
    return tuple((label_text(mark), (label_text(target), read_number(reward))) for mark, (target, reward) in ways)


def _extra_rows(given: object) -> tuple[ExtraRow, ...]:
    if not isinstance(given, tuple) or any(len(row) != 5 for row in given):
        given = tuple(python_rows(given if isinstance(given, Mapping) else _each(given), (), unpaid=None))
    return tuple(
        (label_text(s), label_text(a), label_text(t), read_number(p), None if r is None else read_number(r))
        for s, a, t, p, r in given
    )


READERS: dict[str, Callable[[object], object]] = {
    "step": read_number,
    "slip": _slip,
    "paid": lambda word: _one_of(word, PAID),
    "coordinates": lambda word: _one_of(word, COORDINATES),
    "terminal": _terminal,
    "rewards": lambda rewards: tuple((label_text(mark), _reward(r)) for mark, r in _pairs(rewards).items()),
    "bump": lambda bump: None if bump is None else read_number(bump),
    "jumps": _leading_to,
    "actions": _actions,
    "walls": lambda walls: tuple((label_text(one), label_text(other)) for one, other in map(_each, _each(walls))),
    "wind": _wind,
    "gusts": lambda gusts: _strengths(_pairs(gusts)) if gusts else (),
    "traps": _leading_to,
    "names": lambda marks: tuple(map(label_text, _words(marks))),
    "symbols": lambda marks: tuple(map(label_text, _words(marks))),
    "transitions": _extra_rows,
}
"""The function that reads each option."""
