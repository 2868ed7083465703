"""The files of an assignment, by their paths in its folder."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence

from exactmdp.document.blocks import Document, Format
from exactmdp.document.writing import write
from exactmdp.errors import FormatError, quoted
from exactmdp.formats.files.folders import file_stems
from exactmdp.homework.banks import canvas_bank, moodle_bank
from exactmdp.homework.exercise import Exercise
from exactmdp.homework.papers import PICTURE, key, paper
from exactmdp.homework.practice import practice_page
from exactmdp.homework.variants import Variant
from exactmdp.progress import announce
from exactmdp.topics.core.oracle import Oracle

SUFFIXES: dict[str, str] = {"latex": "tex", "html": "html", "markdown": "md"}
_MOST_FOR_PRACTICE = 5  # of the variants that are set, where there are no others
_ANCHOR = re.compile(rb"\\hyper(?:link|target)\{")
_BEGIN, _END = rb"\begin{document}", rb"\end{document}"


def _graph(exercise: Exercise) -> bytes:
    """Draw the model once for all variants, with letters for the numbers that vary, and with no action marked."""
    from exactmdp.pictures.graph import graph_picture
    from exactmdp.pictures.picture import styled

    mdp = Oracle(exercise.mdp).at(exercise.fixed).freed(exercise.candidates.values).mdp
    with styled():
        picture = graph_picture(mdp)
        for axes in picture.figure.axes:
            axes.set_title("")  # which would give a discount that may vary
        picture.figure.suptitle("")
    return picture.data("png")


def _written(document: Document, format: Format, image: str) -> str:
    text = write(document, format, whole=format == "html")
    return text.replace(str(PICTURE.content), image)


def _bound(papers: Sequence[bytes]) -> bytes:
    """Join whole LaTeX files into one, in which each begins on a page 1."""
    bodies = [text.partition(_BEGIN)[2].rpartition(_END)[0] for text in papers]
    bodies = [_ANCHOR.sub(rb"\g<0>%d-" % k, body) for k, body in enumerate(bodies)]  # each has its own contents
    preamble = max((text.partition(_BEGIN)[0] for text in papers), key=len)
    return preamble + _BEGIN + b"\\clearpage\\setcounter{page}{1}\n".join(bodies) + _END + b"\n"


def handouts(
    exercise: Exercise,
    variants: Sequence[Variant],
    practice: Sequence[Variant],
    students: Sequence[tuple[str, Variant]],
    format: Format,
    practice_path: str,
) -> Iterator[tuple[str, str | bytes]]:
    """Yield a paper and a key for each student, or else for each variant; the two banks; and the practice page."""
    if format not in SUFFIXES:
        raise FormatError(f"papers are written as latex, html or markdown, not {quoted(format)}.")
    graph = _graph(exercise) if "graph" in exercise.shown else None
    embedded = (
        f'<img alt="The model" style="max-width:100%" src="data:image/png;base64,{b64encode(graph or b"").decode()}">'
    )
    image = {
        "latex": r"\centerline{\includegraphics[width=0.8\linewidth,height=9cm,keepaspectratio]{model.png}}",
        "markdown": "![The model](model.png)",
    }.get(format, embedded)
    readers = students or [("", variant) for variant in variants]
    stems = file_stems(f"{name[:30]} {variant.id}" for name, variant in readers)
    for folder, make in ("papers", paper), ("keys", key):
        to_bind: list[bytes] = []
        for count, (stem, (name, variant)) in enumerate(zip(stems, readers, strict=True), 1):
            announce(f"writing {folder}: {count:,} of {len(readers):,}")
            text = _written(make(exercise, variant, name), format, image).encode(errors="replace")
            to_bind += [text] if format == "latex" else []
            yield f"{folder}/{stem}.{SUFFIXES[format]}", text
        if to_bind:
            yield f"all-{folder}.tex", _bound(to_bind)
        if graph and format != "html":
            yield f"{folder}/model.png", graph
            yield from [("model.png", graph)] if make is paper else []
    announce("writing the question banks and the practice page")
    yield "moodle.xml", moodle_bank(exercise, variants, graph)
    yield "canvas.zip", canvas_bank(exercise, variants, graph)
    yield practice_path, practice_page(exercise, practice or variants[:_MOST_FOR_PRACTICE], embedded)
