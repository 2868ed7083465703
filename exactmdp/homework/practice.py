"""The practice page: one file that works offline. Its script only compares what is typed with figures from here."""

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from html import escape
from importlib.resources import files

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.rational import fraction_text
from exactmdp.arithmetic.symbols import shown_name
from exactmdp.arithmetic.values import Value
from exactmdp.document.blocks import Document, Paragraph
from exactmdp.document.maths import printable
from exactmdp.document.writers import html
from exactmdp.homework.answers import Actions, Answer, AnswerPart, Slipped, actions_for
from exactmdp.homework.candidates import drawn
from exactmdp.homework.choices import choices
from exactmdp.homework.exercise import Exercise, Problem
from exactmdp.homework.papers import PICTURE, answer_line, prompt, statement, whole_working
from exactmdp.homework.variants import Variant
from exactmdp.model.labels import label_text

# A formula is compared at so many points. Each has a denominator of ten digits, so no other agrees by chance.
_POINTS = 3
_NOTICE = "For practice, and not for exams: the answers are inside this page, and anyone can read them."


def _points(symbols: Sequence[str]) -> list[dict[str, Fraction]]:
    return [{name: Fraction(1 + drawn(name, k) % 10**9, 10**9 + 7) for name in symbols} for k in range(_POINTS)]


def _figures(value: Value | Actions, points: Sequence[dict[str, Fraction]]) -> list[str] | None:
    """Return a number, or a formula's value at each of the points; None for anything else."""
    if isinstance(value, Infinity):
        return ["inf" if value.sign > 0 else "-inf"] * len(points)
    if isinstance(value, fmpq):
        return [fraction_text(value)] * len(points)
    if not isinstance(value, RationalFunction):
        return None
    numbers = [value.subs(point) for point in points]
    return [fraction_text(x) for x in numbers if isinstance(x, Fraction)] if {*value.symbols} <= {*points[0]} else None


def _field(answer: Answer, position: int, part: AnswerPart, slips: Sequence[Slipped]) -> dict[str, object] | None:
    """Describe the place for one figure or action, with what is right and what each slip gives."""
    label = ", ".join(map(label_text, part.labels))
    if isinstance(part.value, tuple) and part.side.sole:
        offered = []
        for action in actions_for(answer.oracle, part.side.sole):
            texts = dict.fromkeys(each.text for each in slips if each.values[position] == (action,))
            offered.append({"text": label_text(action), "right": action in part.value, "slips": [*texts]})
        return {"label": label, "options": offered}
    points = _points(sorted(answer.symbols)) if answer.symbols else [{}]
    if (right := _figures(part.value, points)) is None:
        return None
    wrong = [{"figures": _figures(each.values[position], points), "text": each.text} for each in slips]
    return {
        "label": label,
        "points": [{shown_name(name): fraction_text(x) for name, x in point.items()} for point in points],
        "figures": right,
        "slips": [slip for slip in wrong if slip["figures"] not in (None, right)],
    }


def _fields(problem: Problem, variant: Variant) -> list[dict[str, object]]:
    answer, slips = variant.answer_to(problem), variant.slipped[problem.number - 1]
    parts = answer.parts if answer.kind in ("figure", "action") else ()
    fields = [field for k, part in enumerate(parts) if (field := _field(answer, k, part, slips))]
    if parts and len(fields) == len(parts):
        return fields
    # To compare a typed range or set would take a second judge, so these are chosen from a list that ours has marked.
    offered = [{"text": c.text, "right": c.is_right, "feedback": c.feedback} for c in choices(problem, variant)]
    return [{"label": "", "options": offered}]


def _fragment(document: Document, image: str = "") -> str:
    return html.write(document, top=2, styled=False).replace(str(PICTURE.content), image)


def _questions(exercise: Exercise, variant: Variant) -> Iterator[dict[str, object]]:
    for problem in exercise.problems:
        fields, standard = _fields(problem, variant), problem.standard
        tolerance = None if standard.tolerance is None else fraction_text(standard.tolerance)
        yield {
            "prompt": _fragment(
                [Paragraph(prompt(problem, variant, "chosen" if "options" in fields[0] else "written"))]
            ),
            "fields": fields,
            "standard": {**vars(standard), "tolerance": tolerance},
            "solution": _fragment([answer_line(problem, variant)]),
        }


def practice_page(exercise: Exercise, variants: Sequence[Variant], image: str) -> str:
    """Return the page. `image` is the HTML of the model's graph."""
    data = [
        {
            "id": variant.id,
            "statement": _fragment(statement(exercise, variant), "<span class='graph'></span>"),
            "questions": [*_questions(exercise, variant)],
            "working": _fragment(whole_working(exercise, variant)),
        }
        for variant in variants
    ]
    style, script = (
        files("exactmdp.homework").joinpath(f"practice.{kind}").read_text("utf-8") for kind in ("css", "js")
    )
    title, stored = escape(printable(exercise.title)), json.dumps(data).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: practice</title>
<style>{html.STYLE}{style}</style>
<main><h1>{title}</h1>
<p class="notice">{_NOTICE}</p>
<noscript><p>This page needs JavaScript.</p></noscript>
<p><label>Variant <select id="variant"></select></label></p>
<div id="statement"></div>
<div id="questions"></div>
<details id="working" hidden><summary>The whole working</summary><div></div></details>
</main>
<template id="graph">{image if "graph" in exercise.shown else ""}</template>
<script type="application/json" id="variants">{stored}</script>
<script>{script}</script>
</html>
"""
