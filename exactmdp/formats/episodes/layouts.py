"""Finding the order of the fields in rows that have no header. Where two orders fit, we ask."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from exactmdp.arithmetic.symbols import GREEK
from exactmdp.errors import FormatError, quoted
from exactmdp.formats.episodes.rows import LogRows, StepCells, field_named, is_true
from exactmdp.formats.tables.gathering import cell_value
from exactmdp.model.arguments import listed
from exactmdp.model.brackets import unwrapped
from exactmdp.model.labels import Label, label_text, loose_spelling

END_WORDS = ("end", "terminal", "terminate", "done")
"""A state of such a name that nothing leaves is terminal."""

_LETTERS = {"state": "s", "action": "a", "next": "s′", "reward": "r", "next_action": "a′", "done": "done"}
_NUMERAL = re.compile(r"[-+−–]? ?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+|/[0-9]+|%)?")
_SYMBOL = re.compile(rf"[rRc{GREEK}](?:_\w+|[0-9₀-₉]*)|.*[-+−*/].*|[0-9.]+ ?\w")


class Layout(NamedTuple):
    """The fields of a step. Without ``next`` they repeat along an episode, as in ``s, a, r, s, a, r``."""

    fields: tuple[str, ...]

    @property
    def repeats(self) -> bool:
        return "next" not in self.fields

    def __str__(self) -> str:
        return ", ".join([*(_LETTERS[name] for name in self.fields), *["…"] * self.repeats])

    def named(self, cells: StepCells) -> dict[str, Label]:
        return dict(zip(self.fields, cells, strict=False))

    def columns(self, cells: StepCells) -> Iterator[tuple[str, object]]:
        return ((self.fields[k % len(self.fields)], cell) for k, cell in enumerate(cells))


def read_layout(written: object) -> Layout:
    """Read an order such as ``s, a, r, s'``.

    >>> read_layout("state, action, reward, s'").fields, read_layout("sarsa").fields[3:]
    (('state', 'action', 'reward', 'next'), ('next', 'next_action'))
    """
    if isinstance(written, str) and re.fullmatch(r"(?:[sar]['′]?)+", written.strip().lower()):
        written = re.findall(r"[sar]['′]?", written.lower())
    elif isinstance(written, str):
        written = re.split(r"\s*,\s*" if "," in written else r"\s+", unwrapped(written.strip()))
    fields: list[str] = []
    for word in (word for word in listed(written, "the fields") if word not in ("…", "...", "")):
        name = field_named(word)
        name = {"state": "next", "action": "next_action"}.get(name or "") if name in fields else name
        if name not in _LETTERS or name in fields:
            raise FormatError(f'cannot read {quoted(word)} among the fields. Write them as in "s, a, r, s\'".')
        fields.append(name or "")
    if "state" not in fields or ("next" not in fields and fields[0] != "state"):
        raise FormatError('the fields need the state, as in "s, a, r, s\'" or "s, r".')
    return Layout(tuple(fields))


_STEPS = tuple(map(read_layout, ["sasr", "sars", "sarsa", "srs", "ssr", "s a s r done", "s a r s done", "sas"]))
_CYCLES = tuple(map(read_layout, ["sr", "sar", "s"]))


@lru_cache(maxsize=4096, typed=True)
def is_numeral(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NUMERAL.fullmatch(cell)) or cell in tuple("½¼¾⅓⅔")
    return hasattr(cell, "__float__") and not isinstance(cell, bool) and not getattr(cell, "free_symbols", None)


def _shape(cell: object) -> str | None:
    """Return what the names of one family have in common, as A and B do, or s1 and s2."""
    text = label_text(cell)
    numbered = re.fullmatch(r"([^\W\d]+)_?[0-9₀-₉]+", text)
    return "A" if re.fullmatch("[A-Z]", text) else f"{numbered[1]}0" if numbered else None


class Evidence:
    """What the rows show about which cells are states: those that begin a row, and those that were declared."""

    def __init__(self, rows: LogRows, declared: Collection[object]) -> None:
        self.distinct = list(dict.fromkeys(rows.cells))
        self._widest = max(map(len, self.distinct))
        self.has_arrows = rows.has_arrows
        states = {cells[0] for cells in self.distinct if cells}.union(declared)
        self._known = {*map(loose_spelling, states), *END_WORDS}
        self._shapes = set(map(_shape, states)) - {None}
        self._are_numbered = any(map(is_numeral, states))
        self.is_known, self._fits = cache(self._is_known), cache(self._cell_fits)

    def _is_known(self, cell: object) -> bool:
        return loose_spelling(cell) in self._known

    def is_like_state(self, cell: object) -> bool:
        is_number = self._are_numbered and label_text(cell).isdecimal()
        return self.is_known(cell) or _shape(cell) in self._shapes or is_number or cell == ""

    def _cell_fits(self, name: str, cell: object) -> bool:
        if name == "done":
            may_be_label = re.fullmatch("[a-z]|on|off", str(cell), re.IGNORECASE)
            return is_true(cell) is not None and not may_be_label
        if name in ("state", "next"):
            is_whole = bool(re.fullmatch(r"-?[0-9]+", label_text(cell)))
            return not is_numeral(cell) or self.is_known(cell) or (self._are_numbered and is_whole)
        if name == "reward" and not is_numeral(cell):
            if not isinstance(cell, str):
                return hasattr(cell, "free_symbols")
            has_state = any(map(self.is_like_state, re.findall(r"[^\W\d]\w*", cell)))
            return bool(_SYMBOL.fullmatch(cell)) and not has_state and cell_value(cell) is not None
        return not isinstance(cell, bool) if name == "next_action" else cell != ""

    def column(self, layout: Layout, *names: str) -> set[object]:
        return {cell for cells in self.distinct for name, cell in layout.columns(cells) if name in names}

    def misfits(self, layout: Layout) -> Iterator[StepCells]:
        """Yield the rows that cannot be read in a layout."""
        for cells in self.distinct:
            least = len(layout.fields) + ("reward" not in layout.fields and layout.repeats)
            has_width = len(cells) >= least if layout.repeats else len(cells) == least
            if layout.fields[-1] == "next_action" and len(cells) == least - 1:  # none follows a terminal state
                has_width = self._widest == least
            if not has_width or not all(self._fits(name, cell) for name, cell in layout.columns(cells)):
                yield cells

    def allows(self, layout: Layout) -> bool:
        if next(self.misfits(layout), None) is not None:
            return False
        if "done" in layout.fields or "next_action" in layout.fields:
            last = self.column(layout, layout.fields[-1])
            if all(str(cell).lower() in ("true", "false") for cell in last) and "done" not in layout.fields:
                return False
        if "reward" in layout.fields:
            return True
        # Rows with no rewards are read so only where nothing else can be meant.
        states = self.column(layout, "state", "next")
        if layout.repeats and self.has_arrows and not any(map(is_numeral, states)):
            return True
        actions = self.column(layout, "action")
        return (
            all(map(self.is_like_state, states))
            and not any(map(self.is_like_state, actions))
            and not any(map(is_numeral, states))
        )


def _links(rows: LogRows, layout: Layout, after: Collection[object] | None = None) -> list[bool]:
    """Tell of each step whether it starts where the one before it ended; if given, only `after` some states."""
    position = layout.fields.index("next")
    pairs = zip(pairwise(rows.cells), rows.breaks[1:], strict=True)
    return [
        one[position] == two[0]
        for (one, two), before in pairs
        if not before and (after is None or one[position] in after)
    ]


def possible_layouts(rows: LogRows, states: Collection[object], terminal: Collection[object]) -> list[Layout]:
    """Return the layouts that the rows may have. There is at least one."""
    evidence = Evidence(rows, [*states, *terminal])
    fitting = [layout for layout in (*_STEPS, *_CYCLES) if evidence.allows(layout)]
    # In Python the order is fixed, so another is taken only on evidence.
    is_in_order = rows.from_python and {*map(len, evidence.distinct)} == {4}
    is_in_order = is_in_order and (rows.are_steps or _CYCLES[0] not in fitting or is_numeral(rows.cells[0][0]))
    if is_in_order and _STEPS[1] not in fitting:
        return [_STEPS[0]]
    if is_in_order and _STEPS[0] in fitting:
        left = {cells[0] for cells in evidence.distinct}
        is_broken = not all(_links(rows, _STEPS[0], left)) and all(_links(rows, _STEPS[1]))
        return list(_STEPS[:2]) if is_broken else [_STEPS[0]]
    if not fitting:
        raise _no_layout(rows, evidence)
    fitting = [layout for layout in fitting if "reward" in layout.fields] or fitting
    steps = [layout for layout in fitting if not layout.repeats]
    # A step s, a, r, s′ is also the start of s, a, r, s, a, r. It is read as a step, which the next may continue.
    starts = {layout.fields[: layout.fields.index("next")] for layout in steps if layout.fields[-1].startswith("next")}
    fitting = [layout for layout in fitting if layout.fields not in starts]
    if {*fitting} == {_STEPS[0], _CYCLES[0]} and not rows.are_steps:  # A, 0, B, 0: is the first 0 an action?
        ends = {*END_WORDS, *map(loose_spelling, terminal)}
        has_ends = any(loose_spelling(cell) in ends for cell in evidence.column(_STEPS[0], "next"))
        is_path = not any(_links(rows, _STEPS[0]))
        fitting = [_STEPS[0]] if has_ends else [_CYCLES[0]] if is_path else fitting

    def is_strained(layout: Layout) -> bool:
        """Tell whether its actions would all be states, or none of its next states would be like one."""
        actions, following = evidence.column(layout, "action"), evidence.column(layout, "next")
        are_states = bool(actions) and all(evidence.is_known(a) and not is_numeral(a) for a in actions)
        return are_states or (bool(following) and not any(map(evidence.is_like_state, following)))

    return [layout for layout in fitting if not is_strained(layout)] or fitting


def _no_layout(rows: LogRows, evidence: Evidence) -> FormatError:
    """Blame the first row that does not fit the layout of most rows."""
    layouts = [layout for layout in (*_STEPS, *_CYCLES) if "reward" in layout.fields]
    misfits, layout = min(((list(evidence.misfits(each)), each) for each in layouts), key=lambda pair: len(pair[0]))
    mend = 'If the rows are right, name their fields in a header, or as with --fields "s, a, r, s\'".'
    if not misfits or len(misfits) == len(evidence.distinct):
        return rows.error(0, f"cannot tell the states, actions and rewards apart in {quoted(rows.cells[0])}. {mend}")
    return rows.error(
        rows.cells.index(misfits[0]), f"{quoted(misfits[0])} is not ({layout}), as other rows are. {mend}"
    )
