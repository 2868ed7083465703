"""A slider with the board, the note and the table that it moves. `report.js` fills them from the frames."""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

from exactmdp.document.blocks import Document, Table
from exactmdp.document.maths import Math, name
from exactmdp.document.tables import grid_cells
from exactmdp.document.writers import html
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.reports.figures import left_out
from exactmdp.reports.frames import LONGEST_EXACT, TOO_LONG, SliderFrame

BOARD_CELLS = 400
OPEN_ROWS = 12  # of a table that is not folded away, or put after the pictures


class Controls(NamedTuple):
    """The name of a slider, its buttons by the move that each makes, and the headers of the columns that it changes."""

    label: str
    buttons: Mapping[str, str]
    value: Math
    best: str


def part(document: Document) -> str:
    """Write some blocks of a section."""
    return html.write(document, top=2, styled=False) if document else ""


def folded(summary: str, document: Document, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n{part(document)}</details>"


def has_board(mdp: MDP) -> bool:
    return mdp.grid is not None and sum(map(len, mdp.grid.cells)) <= BOARD_CELLS


def _board(mdp: MDP, decimals: Mapping[Label, str]) -> tuple[str, list[tuple[int, str, bool]]]:
    """Write a grid that moves. Return also each cell's state, by number and name, and whether a walk ends there."""
    if mdp.grid is None:
        return "", []
    if not has_board(mdp):
        return left_out(f"The grid that moves is left out: it has more than {BOARD_CELLS} cells."), []
    grid = mdp.grid
    boxes = grid_cells(grid, lambda state: [state, decimals[state]], all_marks=True)
    cells = [
        (mdp.index(state), name(state).text, mark in grid.ends or not mdp.actions(state))
        for states, marks in zip(grid.cells, grid.drawing, strict=True)
        for state, mark in zip(states, marks, strict=True)
        if state is not None
    ]
    return f'<div class="board" style="--columns:{len(grid.cells[0])}">{part([boxes])}</div>', cells


def _table(mdp: MDP, states: Sequence[Label], controls: Controls, frames: Sequence[SliderFrame], start: int) -> str:
    rows = [
        [label_text(state), entry.decimal, ", ".join(entry.actions), entry.exact]
        for state, entry in zip(states, frames[start].entries, strict=True)
    ]
    table: Document = [Table(["state", controls.value, controls.best, "exactly"], rows, "lrll")]
    written = []
    if len(states) < len(mdp.states):
        written.append(left_out(f"The table shows {len(states)} of the {len(mdp.states):,} states, evenly spaced."))
    written.append(part(table))
    if any(entry.exact == TOO_LONG for frame in frames for entry in frame.entries):
        written.append(left_out(f"An exact value is shown only if it has at most {LONGEST_EXACT} characters."))
    body = "".join(written)
    if has_board(mdp):
        return f'<div class="figures repeats"><details><summary>Exact values</summary>{body}</details></div>'
    return f'<div class="figures">{body}</div>'


def player(
    mdp: MDP, states: Sequence[Label], controls: Controls, frames: Sequence[SliderFrame], start: int, pictures: str
) -> str:
    """Write a slider at the frame `start`. The frames have figures for the `states`, and mark the `pictures`."""
    board, cells = _board(mdp, {s: entry.decimal for s, entry in zip(states, frames[start].entries, strict=True)})
    table = _table(mdp, states, controls, frames, start)
    written = [html.inline(frame.note) for frame in frames]
    notes = {note: number for number, note in enumerate(dict.fromkeys(written))}
    data = {
        "frames": [frame._asdict() | {"note": notes[note]} for frame, note in zip(frames, written, strict=True)],
        "cells": cells,
    }
    # Nothing in the data can end the element that holds it.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    label = escape(controls.label)
    return "\n".join(
        [
            '<div class="player">\n<div class="controls">',
            f"<output>{escape(frames[start].title)}</output>",
            f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" aria-label="{label}">',
            *(f'<button type="button" data-move="{move}">{words}</button>' for move, words in controls.buttons.items()),
            "</div>\n<noscript><p>The slider needs JavaScript.</p></noscript>",
            f'{board}<div class="notes exactmdp">',
            *(f'<p class="{"note" * (note == written[start])}">{note}</p>' for note in notes),
            "</div>",
            table + pictures if cells or len(states) <= OPEN_ROWS else pictures + table,
            f'<script type="application/json">{text}</script>\n</div>',
        ]
    )
