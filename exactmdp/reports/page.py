"""One page that works offline: a model, its solution, pictures, closed forms, a slider and a stepper."""

import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from hashlib import sha256
from html import escape
from importlib.resources import files
from itertools import islice
from pathlib import Path

from exactmdp.arithmetic.algebraic.spans import Span
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.display import Displayable
from exactmdp.document.abridging import ROWS, AbridgementNote, abridged
from exactmdp.document.blocks import Document, Heading, Paragraph, Table
from exactmdp.document.maths import formula, name
from exactmdp.document.phrases import setting
from exactmdp.document.tables import grid
from exactmdp.document.writers import html
from exactmdp.english import listing
from exactmdp.errors import FormatError, LimitError, SolverError
from exactmdp.formats.files.text import FilePath, write_file
from exactmdp.model.inputs import BoundsLike, SymbolLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.pictures.picture import setting_text
from exactmdp.reports.figures import figure, graph_figure, grid_figure, left_out
from exactmdp.reports.frames import LONGEST_EXACT, parameter_frames, stops, sweep_frames
from exactmdp.reports.player import OPEN_ROWS, Controls, folded, has_board, part, player
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.parametric.regions import Regions, regions
from exactmdp.solvers.parametric.walk import free_symbol, freed, valid_span
from exactmdp.solvers.valuations import Solution, solve
from exactmdp.solvers.value_steps import value_iteration
from exactmdp.topics.core.drawing import SWEEPS, curves, given_value
from exactmdp.topics.plot import plot
from exactmdp.topics.show import view

MAX_SWEEPS = 200
_REGIONS_UP_TO = {True: (80, 320), False: (30, 150)}  # states and actions, by whether γ is all that varies
_STEPS_UP_TO = {150: 100, 500: 20, 1000: 10, 3000: 5}  # steps of the slider, by states
_REBUILT_UP_TO, _REBUILT_STEPS = 2_000, 20  # transitions, and steps beyond that, where each step makes the rows anew
_ERRORS_UP_TO = 500  # states
_GRAPH_ACTIONS = 24
_FEWEST_PLOTTED = 3  # states with actions, of which the values are drawn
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
    sweeps of value iteration. A model without a name takes that of the page's file.
    """
    check_model(mdp)
    if whole_number(sweeps, "the number of sweeps") > MAX_SWEEPS:
        raise LimitError(f"a report shows at most {MAX_SWEEPS} sweeps.")
    if path is not None and os.path.splitext(path)[1].lower() not in (".html", ".htm", ""):
        raise FormatError("a report is a web page, so its name must end in .html.", os.fspath(path))
    page = _Page(mdp if path is None else mdp.with_default_name(Path(path).stem), parameter, bounds).write(sweeps)
    if path is not None:
        write_file(path, page, inputs)
    return page


def _folding(document: Document, summaries: Sequence[str]) -> str:
    """Write a document with its long tables folded away, under these summaries."""
    names = iter(summaries)
    written = []
    for block in document:
        if isinstance(block, Table) and (summary := next(names, None)) and len(block.rows) > OPEN_ROWS:
            written.append(folded(summary, [block]))
        else:
            written.append(part([block]))
    return "\n".join(written)


class _Page:
    """The sections of a report. `free` is the model with the slider's symbol left free; `fixed` has it as a number."""

    def __init__(self, mdp: MDP, parameter: SymbolLike | None, bounds: BoundsLike | None) -> None:
        self.mdp, self.free = mdp, freed(mdp, parameter)
        if len(symbols := self.free.symbols) > 1:
            raise SolverError(
                f"a report varies one symbol, but {listing([*map(shown_name, symbols)])} have no values. "
                "Give all but one of them a number, with --discount, --set or subs()."
            )
        self.span = valid_span(self.free, free_symbol(self.free, parameter), bounds)
        self.symbol = shown_name(self.span.symbol)
        numbers = [x for *_, p, r in islice(mdp.exact_transitions(), _WHOLE_UP_TO + 1) for x in (p, r)]
        self.unabridged = len(numbers) <= 2 * _WHOLE_UP_TO and all(
            len(number_text(x)) <= LONGEST_EXACT for x in numbers
        )
        self.regions = self._find_regions(parameter, bounds)
        # The solution and the stepper need a number, also where the model leaves its symbol free.
        self.fixed = mdp.subs({self.span.symbol: _usual(self.span, self.regions)}) if mdp.symbols else mdp
        value = given_value(self.fixed, self.span.symbol)
        self.model_value = value if isinstance(value, Fraction) else None
        self.states: Sequence[Label] = mdp.states
        if not has_board(mdp) and len(mdp.states) > ROWS:
            self.states = [mdp.states[k * (len(mdp.states) - 1) // (ROWS - 1)] for k in range(ROWS)]

    def _find_regions(self, parameter: SymbolLike | None, bounds: BoundsLike | None) -> Regions | None:
        states, actions = _REGIONS_UP_TO[self.free.table.rational]
        if len(self.free.nonterminal) <= states and sum(map(len, self.free.structure.actions)) <= actions:
            return regions(self.free, parameter, bounds)
        return None

    def _without_regions(self, what: str) -> str:
        states, actions = _REGIONS_UP_TO[self.free.table.rational]
        return left_out(
            f"{what} are left out: a report finds them for up to {states} states with {actions} actions in all. "
            "The command exactmdp regions finds them for any model."
        )

    def write(self, sweeps: int) -> str:
        sections = {
            "Model": self._model(),
            "Solution": self._solution(),
            f"Change {self.symbol}": self._slider(),
            "Closed forms": self._closed_forms(),
            "Value iteration": self._stepper(sweeps),
        }
        parts = list(enumerate((escape(title), body) for title, body in sections.items()))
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

    def _model(self) -> str:
        text = _folding(self._view(self.mdp, "convert"), ["Transitions"])
        if self.mdp.grid:
            return f'<div class="repeats">{text}</div>'
        if sum(map(len, self.mdp.structure.actions)) > _GRAPH_ACTIONS:
            return text + left_out("The transition graph is too large to draw here. exactmdp plot can write it as DOT.")
        return text + graph_figure(lambda: plot(self.mdp, "graph"))

    def _solution(self) -> str:
        solution = solve(self.fixed)
        # A view of named states draws no grid; the picture takes its place.
        document = self._view(solution, "solve --full", q=self.mdp.table.has_choice, states=self.mdp.states)
        free = [Paragraph(f"The model leaves {self.symbol} free. This is the solution for one value.")]
        opening = part([*free] if self.mdp.symbols else [])
        return opening + self._solution_picture(solution) + _folding(document, ["Exact values", "Q-values"])

    def _solution_picture(self, solution: Solution) -> str:
        if self.mdp.grid:
            best = solution.optimal_actions.__getitem__
            cells = grid(self.fixed, solution.values.exact, best) if has_board(self.mdp) else []
            return grid_figure(lambda: plot(solution, "grid"), part(cells))
        if len(self.mdp.nonterminal) < _FEWEST_PLOTTED:
            return ""
        return figure(lambda: plot(solution, "states"), "The picture of the values")

    def _slider(self) -> str:
        steps = next((steps for size, steps in _STEPS_UP_TO.items() if len(self.mdp.states) <= size), 0)
        if not steps:
            return left_out(f"The slider for {self.symbol} is for models of up to {max(_STEPS_UP_TO):,} states.")
        if not self.free.table.rational and self.free.structure.count_transitions() > _REBUILT_UP_TO:
            steps = min(steps, _REBUILT_STEPS)
        points = stops(self.span, self.regions, steps, self.model_value)
        frames = parameter_frames(self.free, self.span, self.regions, points, self.states)
        start = next((k for k, point in enumerate(points) if point == self.model_value), 0)
        buttons = {"earlier": "‹ Breakpoint", "later": "Breakpoint ›"} if any(f.breakpoint for f in frames) else {}
        controls = Controls(self.symbol, buttons, formula("V*"), "optimal actions")
        if not self.regions:
            missing = self._without_regions(f"The curves against {self.symbol}, and their breakpoints,")
            return missing + player(self.mdp, self.states, controls, frames, start, "")
        kinds = ("values", "q") if self.mdp.table.has_choice else ("values",)
        drawn = [figure(partial(curves, self.regions, kind, (), self.fixed), "A picture of curves") for kind in kinds]
        return player(self.mdp, self.states, controls, frames, start, "".join(drawn))

    def _closed_forms(self) -> str:
        if not self.regions:
            return self._without_regions(f"The closed forms in {self.symbol}")
        document = self._view(self.regions, "regions --full")
        notes = [document.pop()] if isinstance(document[-1], AbridgementNote) else []
        cuts = [k for k, block in enumerate(document) if isinstance(block, Heading)]
        written = [part(document[: min(cuts, default=None)])]
        is_short = len(self.states) <= OPEN_ROWS // 2 and len(cuts) <= 4
        for start, end in zip(cuts, [*cuts[1:], None], strict=True):
            heading, *blocks = document[start:end]
            assert isinstance(heading, Heading)
            written.append(folded(html.inline(heading.content), blocks, is_short))
        return "\n".join([*written, part([*notes])])

    def _stepper(self, sweeps: int) -> str:
        run = value_iteration(self.fixed, sweeps)
        errors = len(self.mdp.states) <= _ERRORS_UP_TO
        frames = sweep_frames(run, self.states, errors)
        words = f"From 0, with terminal states at their values, at {setting_text(self.fixed)}. "
        opening = part([Paragraph(words + "Each sweep backs up every state from the sweep before.")])
        picture = ""
        if not errors:
            opening += left_out(f"The error of each sweep is given for models of up to {_ERRORS_UP_TO} states.")
        elif run.error(0) is not None:
            picture = figure(lambda: plot(run, "error"), "The picture of the error")
        buttons = {"back": "‹ Back", "play": "Play", "forward": "Next ›"}
        controls = Controls("Sweep", buttons, formula("Vₖ"), "best in this sweep")
        return opening + player(self.mdp, self.states, controls, frames, 0, picture)


def _usual(span: Span, found: Regions | None) -> Fraction:
    """Choose a value for a symbol that has none."""
    if span.symbol == DISCOUNT and Fraction(9, 10) in span:
        return Fraction(9, 10)
    return (found.pieces[len(found.pieces) // 2].span if found else span).sample()
