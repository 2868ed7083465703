"""One page that works offline: a model, its solution, pictures, closed forms, a slider and a stepper."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import islice

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.display import Displayable
from exactmdp.document.abridging import ROWS, AbridgementNote, abridged
from exactmdp.document.blocks import Document, Heading, Paragraph, Table
from exactmdp.document.maths import Math, formula, name
from exactmdp.document.phrases import setting
from exactmdp.document.tables import grid_cells
from exactmdp.document.writers import html
from exactmdp.errors import FormatError, LimitError
from exactmdp.formats.files.text import FilePath, write_file
from exactmdp.model.inputs import BoundsLike, SymbolLike
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.pictures.curves import FRAME
from exactmdp.pictures.picture import Picture, setting_text
from exactmdp.reports.frames import LONGEST_EXACT, TOO_LONG, SliderFrame, parameter_frames, stops, sweep_frames
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.parametric.walk import free_symbol, freed, valid_span
from exactmdp.solvers.valuations import solve
from exactmdp.solvers.value_steps import value_iteration
from exactmdp.topics.core.drawing import SWEEPS, curves, given_value
from exactmdp.topics.plot import plot
from exactmdp.topics.show import view

MAX_SWEEPS = 200
_REGIONS_UP_TO = {True: (50, 250), False: (30, 150)}  # states and actions, by whether γ is all that varies
_STEPS_UP_TO = {150: 100, 500: 20, 1000: 10, 3000: 5}  # steps of the slider, by states
_ERRORS_UP_TO = 500  # states
_BOARD_CELLS = 400
_GRAPH_ACTIONS = 24
_OPEN_ROWS = 12
_WHOLE_UP_TO = 120  # transitions of a model of which nothing is abridged, if its numbers are short


def report(
    mdp: MDP,
    path: FilePath | None = None,
    *,
    parameter: SymbolLike | None = None,
    bounds: BoundsLike | None = None,
    sweeps: int = SWEEPS,
    inputs: Iterable[FilePath | None] = (),
) -> str:
    """Return the page, and write it to `path` if that is given and is not one of the `inputs`.

    The slider moves a `parameter` between two `bounds`, with the defaults of `regions`. The stepper shows `sweeps`
    sweeps of value iteration.
    """
    if whole_number(sweeps, "the number of sweeps") > MAX_SWEEPS:
        raise LimitError(f"a report shows at most {MAX_SWEEPS} sweeps.")
    if path is not None and os.path.splitext(path)[1].lower() not in (".html", ".htm", ""):
        raise FormatError("a report is a web page, so its name must end in .html.", os.fspath(path))
    page = _Page(mdp, parameter, bounds).write(sweeps)
    if path is not None:
        write_file(path, page, inputs)
    return page


def _html(document: Document) -> str:
    return html.write(document, top=2, styled=False) if document else ""


def _folded(summary: str, document: Document) -> str:
    return f"<details><summary>{summary}</summary>\n{_html(document)}</details>"


def _folding(document: Document, summaries: Sequence[str]) -> str:
    """Write a document with its long tables folded away, under these summaries."""
    names = iter(summaries)
    written = []
    for block in document:
        if isinstance(block, Table) and (summary := next(names, None)) and len(block.rows) > _OPEN_ROWS:
            written.append(_folded(summary, [block]))
        else:
            written.append(_html([block]))
    return "\n".join(written)


class _Page:
    """The sections of a report. `free` is the model with the slider's symbol left free; `fixed` has it as a number."""

    def __init__(self, mdp: MDP, parameter: SymbolLike | None, bounds: BoundsLike | None) -> None:
        self.mdp, self.free = mdp, freed(mdp, parameter)
        self.span = valid_span(self.free, free_symbol(self.free, parameter), bounds)
        self.symbol = shown_name(self.span.symbol)
        self.left_out: list[str] = []
        numbers = [x for *_, p, r in islice(mdp.exact_transitions(), _WHOLE_UP_TO + 1) for x in (p, r)]
        self.unabridged = len(numbers) <= 2 * _WHOLE_UP_TO and all(
            len(number_text(x)) <= LONGEST_EXACT for x in numbers
        )
        self.regions = self._find_regions(parameter, bounds)
        # The solution and the stepper need a number, also where the model leaves its symbol free.
        self.fixed = mdp.subs({self.span.symbol: _usual(self.span, self.regions)}) if mdp.symbols else mdp
        value = given_value(self.fixed, self.span.symbol)
        self.model_value = value if isinstance(value, Fraction) else None
        cells = mdp.grid.cells if mdp.grid else ()
        self.board = cells if sum(map(len, cells)) <= _BOARD_CELLS else ()
        self.states: Sequence[Label] = mdp.states
        if not self.board and len(mdp.states) > ROWS:
            self.states = [mdp.states[k * (len(mdp.states) - 1) // (ROWS - 1)] for k in range(ROWS)]
            self.left_out.append(f"The sliders show {ROWS} of the {len(mdp.states):,} states, evenly spaced.")

    def _find_regions(self, parameter: SymbolLike | None, bounds: BoundsLike | None) -> Regions | None:
        states, actions = _REGIONS_UP_TO[self.free.table.rational]
        if len(self.free.nonterminal) <= states and sum(map(len, self.free.structure.actions)) <= actions:
            return regions(self.free, parameter, bounds)
        self.left_out.append(
            f"Breakpoints, closed forms and curves in {self.symbol} are left out: a report finds them for up to "
            f"{states} states with {actions} actions in all. The command exactmdp regions finds them for any model."
        )
        return None

    def write(self, sweeps: int) -> str:
        sections = {
            "Model": self._model(),
            "Solution": self._solution(),
            f"Change {self.symbol}": self._slider(),
            "Closed forms": self._closed_forms(),
            "Value iteration": self._stepper(sweeps),
        }
        sections["Left out"] = _html([Paragraph(text) for text in dict.fromkeys(self.left_out)])
        parts = list(enumerate((escape(title), body) for title, body in sections.items() if body))
        assets = files("exactmdp.reports")
        script, style = (assets.joinpath(f"report.{kind}").read_text(encoding="utf-8") for kind in ("js", "css"))
        digest = b64encode(sha256(script.encode()).digest()).decode()
        allowed = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        title = name(self.mdp.name or "Markov decision process").text
        body = [
            f"<h1>{escape(title)}</h1>\n<nav>",
            *(f'<a href="#part-{k}">{heading}</a>' for k, (heading, _) in parts),
            "</nav>",
            *(f'<section id="part-{k}">\n<h2>{heading}</h2>\n{body}\n</section>' for k, (heading, body) in parts),
            "<footer>Computed in exact arithmetic by exactmdp. Decimals are the exact values, rounded.</footer>",
            f"<script>{script}</script>",
        ]
        policy = f'<meta http-equiv="Content-Security-Policy" content="{allowed}">'
        return html.page(title, "\n".join(body), style, policy)

    def _view(self, thing: Displayable, command: str, **options: object) -> Document:
        """Return a view without its title, and without the setting if the page has given that already."""
        make = partial(view, thing, **options)
        document = make() if self.unabridged else abridged(make, f"The command exactmdp {command} has everything.")
        return [block for block in document[1:] if thing is self.mdp or block != setting(self.mdp)]

    def _figure(self, draw: Callable[[], Picture], kind: str = "") -> str:
        try:
            picture = draw()
        except LimitError as error:
            self.left_out.append(f"A picture is left out: {error}")
            return ""
        svg = picture.data("svg").decode()
        # matplotlib gives the groups of every picture the same ids.
        svg = re.sub(r'<g id="([^"]*)"', lambda m: f'<g class="{FRAME}"' if m[1] == FRAME else "<g", svg)
        label = f'<svg role="img" aria-label="{escape(picture.description)}"'
        return f'<figure class="{kind}">{label}{svg.partition("<svg")[2]}</figure>'

    def _model(self) -> str:
        text = _folding(self._view(self.mdp, "convert"), ["Transitions"])
        if self.mdp.grid:
            return text
        if sum(map(len, self.mdp.structure.actions)) > _GRAPH_ACTIONS:
            self.left_out.append("The transition graph is too large to draw here. exactmdp plot can write it as DOT.")
            return text
        return text + self._figure(lambda: plot(self.mdp, "graph"), "graph")

    def _solution(self) -> str:
        solution = solve(self.fixed)
        # A view of named states draws no grid; the picture takes its place.
        document = self._view(solution, "solve --full", q=self.mdp.table.has_choice, states=self.mdp.states)
        if self.mdp.symbols:
            document.insert(0, Paragraph(f"The model leaves {self.symbol} free. This is the solution for one value."))
        picture = self._figure(lambda: plot(solution, "grid")) if self.mdp.grid else ""
        return picture + _folding(document, ["Exact values", "Q-values"])

    def _slider(self) -> str:
        steps = next((steps for size, steps in _STEPS_UP_TO.items() if len(self.mdp.states) <= size), 0)
        if not steps:
            self.left_out.append(f"The slider for {self.symbol} is for models of up to {max(_STEPS_UP_TO):,} states.")
            return ""
        points = stops(self.span, self.regions, steps, self.model_value)
        frames = parameter_frames(self.free, self.span, self.regions, points, self.states)
        start = next((k for k, point in enumerate(points) if point == self.model_value), 0)
        buttons = {"earlier": "‹ Breakpoint", "later": "Breakpoint ›"} if any(f.breakpoint for f in frames) else {}
        kinds = ("values", "q") if self.mdp.table.has_choice else ("values",)
        drawn = "".join(
            self._figure(partial(curves, self.regions, kind, (), self.fixed)) for kind in kinds if self.regions
        )
        return self._player(self.symbol, frames, start, buttons, formula("V*"), "optimal actions", drawn)

    def _closed_forms(self) -> str:
        if not self.regions:
            return ""
        document = self._view(self.regions, "regions --full")
        notes = [document.pop()] if isinstance(document[-1], AbridgementNote) else []
        cuts = [k for k, block in enumerate(document) if isinstance(block, Heading)]
        written = [_html(document[: min(cuts, default=None)])]
        for start, end in zip(cuts, [*cuts[1:], None], strict=True):
            heading, *blocks = document[start:end]
            assert isinstance(heading, Heading)
            written.append(_folded(html.inline(heading.content), blocks))
        if len(self.states) <= _OPEN_ROWS // 2 and len(cuts) <= 4:
            written = [part.replace("<details>", "<details open>") for part in written]
        return "\n".join([*written, _html([*notes])])

    def _stepper(self, sweeps: int) -> str:
        run = value_iteration(self.fixed, sweeps)
        if not (errors := len(self.mdp.states) <= _ERRORS_UP_TO):
            self.left_out.append(f"The error of each sweep is given for models of up to {_ERRORS_UP_TO} states.")
        frames = sweep_frames(run, self.states, errors)
        words = f"From 0, with terminal states at their values, at {setting_text(self.fixed)}. "
        opening = _html([Paragraph(words + "Each sweep backs up every state from the sweep before.")])
        picture = self._figure(lambda: plot(run, "error")) if errors and run.error(0) is not None else ""
        buttons = {"back": "‹ Back", "play": "Play", "forward": "Next ›"}
        return opening + self._player("Sweep", frames, 0, buttons, formula("Vₖ"), "best in this sweep", picture)

    def _player(
        self,
        label: str,
        frames: list[SliderFrame],
        start: int,
        buttons: dict[str, str],
        value: Math,
        best: str,
        after: str,
    ) -> str:
        """Write a slider with the board and the table that it moves. The script fills them from the `frames`."""
        if any(entry.exact == TOO_LONG for frame in frames for entry in frame.entries):
            self.left_out.append(f"The sliders show an exact value only if it has at most {LONGEST_EXACT} characters.")
        now = dict(zip(self.states, frames[start].entries, strict=True))
        rows = [[label_text(s), entry.decimal, ", ".join(entry.actions), entry.exact] for s, entry in now.items()]
        table: Document = [Table(["state", value, best, "exactly"], rows, "lrll")]
        shown = f'<div class="figures">{_folded("Exact values", table) if self.board else _html(table)}</div>'
        if self.board and self.mdp.grid:
            boxes = grid_cells(self.mdp.grid, lambda state: [state, now[state].decimal])
            columns = len(self.board[0])
            shown = f'<div class="board" style="--columns:{columns}">{_html([boxes])}</div>{shown}'
        data = {
            "frames": [frame._asdict() for frame in frames],
            "cells": [(self.mdp.index(s), name(s).text) for row in self.board for s in row if s is not None],
        }
        # Nothing in the data can end the element that holds it.
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
        return "\n".join(
            [
                '<div class="player">\n<div class="controls">',
                f"<output>{escape(frames[start].title)}</output>",
                f'<input type="range" min="0" max="{len(frames) - 1}" value="{start}" aria-label="{escape(label)}">',
                *(f'<button type="button" data-move="{move}">{words}</button>' for move, words in buttons.items()),
                f'</div>\n<p class="note">{escape(frames[start].note)}</p>',
                "<noscript><p>The slider needs JavaScript.</p></noscript>",
                f'{shown}{after}\n<script type="application/json">{text}</script>\n</div>',
            ]
        )


def _usual(span: Span, found: Regions | None) -> Fraction:
    """Choose a value for a symbol that has none."""
    if span.symbol == DISCOUNT and Fraction(9, 10) in span:
        return Fraction(9, 10)
    return (found.pieces[len(found.pieces) // 2].span if found else span).sample()
