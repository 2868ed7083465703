"""Question banks for Moodle and Canvas. A variant is one question with several parts, so a student keeps to it.

Both are a few fixed elements of XML. What each importer accepts is said where it decides their shape.
"""

import io
import re
import zipfile
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from math import lcm
from xml.etree.ElementTree import Element, SubElement, tostring

from flint import fmpq

from exactmdp.arithmetic.rational import decimal_text, to_fraction
from exactmdp.claims.grading.mark_files import points_text
from exactmdp.document.blocks import Cells, Document, Heading, Inline, Items, Paragraph, Table
from exactmdp.document.maths import printable
from exactmdp.document.writers.terminal import plain
from exactmdp.homework.answers import asked_places, asked_standard
from exactmdp.homework.candidates import drawn
from exactmdp.homework.choices import RIGHT, WRONG, OfferedAnswer, choices, slip_feedback, wrong_answers
from exactmdp.homework.exercise import Exercise, Problem
from exactmdp.homework.papers import PICTURE, answer_reason, prompt, statement
from exactmdp.homework.variants import Variant

_BRACKETS = {ord(sign): f"&#{ord(sign)};" for sign in "{}[]"}
_PICTURE_FILE = "model.png"
_MORE_PLACES = 9  # than are asked for, in the figures that Moodle compares with


def _text(content: Inline) -> str:
    """Write text as HTML in which neither system finds a place for an answer: Moodle's {1:…}, or Canvas's [name]."""
    return escape(printable(plain(content))).translate(_BRACKETS)


def _grid(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> str:
    head = f"<tr>{''.join(f'<th>{cell}</th>' for cell in header)}</tr>" if header else ""
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table border="1" cellpadding="4">{head}{body}</table>'


def _html(document: Document, picture: str) -> str:
    """Write blocks with no style sheet and no MathML, so that they also read well in the exports of answers."""
    written = []
    for block in document:
        match block:
            case Paragraph(content) | Heading(content):
                is_picture = block is PICTURE
                written.append(
                    f'<p><img src="{picture}" alt="The model"></p>' if is_picture else f"<p>{_text(content)}</p>"
                )
            case Table(header, rows):
                written.append(_grid([[*map(_text, row)] for row in rows], [*map(_text, header)]))
            case Cells():
                boxes = [["<br>".join(map(_text, box or ["▒"])) for box in row] for row in block.boxes]
                walls = [
                    f"{_text(block.boxes[r][c] or '')} and {_text(block.boxes[s][d] or '')}"
                    for (r, c), (s, d) in sorted(block.walls)
                ]
                written += [_grid(boxes), *([f"<p>Walls stand between {'; '.join(walls)}.</p>"] if walls else [])]
            case Items():
                written.append(f"<ul>{''.join(f'<li>{_text(item)}</li>' for _, item in block.flat())}</ul>")
            case _:
                raise TypeError(f"a question cannot hold {type(block).__name__}")
    return "\n".join(written)


def _statement(exercise: Exercise, variant: Variant, picture: str) -> str:
    """Write what the questions rest on. Without a picture it is the same in both banks, and is written once."""
    key = "statement in a bank", picture if "graph" in exercise.shown else None
    return variant.oracle.kept(key, lambda: _html(statement(exercise, variant), picture))


def _solution(exercise: Exercise, variant: Variant) -> str:
    pairs = zip(exercise.problems, variant.worked, strict=True)
    return _html(
        [Paragraph([f"{p.number}. ", answer.shown, ". ", answer_reason(p, variant)]) for p, answer in pairs], ""
    )


def _child(parent: Element, path: str, text: str | None = None, /, **attributes: str) -> Element:
    """Add the elements of a path such as ``name/text``, and return the last, which gets the text and attributes."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = text
    parent.attrib.update(attributes)
    return parent


def _xml(root: Element) -> bytes:
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _cloze(text: str) -> str:
    """Hide the signs of Moodle's embedded answers in HTML. Its importer decodes these entities once."""
    return re.sub(r"[&#~{}\\<>]", lambda sign: f"&#{ord(sign[0])};", escape(printable(text), quote=False))


def _window(value: fmpq, problem: Problem) -> str:
    """Write a number and the error that is accepted, as in ``12.8:0.05``."""
    standard = asked_standard(problem)
    places = asked_places(value, standard)
    room = fmpq(10) ** -places / 2 if value or problem.standard.places is not None else fmpq()
    if standard.tolerance is not None:
        room = standard.tolerance * abs(value) if standard.relative else standard.tolerance
    texts = (decimal_text(to_fraction(number), max(places, 0) + _MORE_PLACES) for number in (value, room))
    return ":".join(text.rstrip("0").rstrip(".") for text in texts)


def _embedded(problem: Problem, variant: Variant, weight: int) -> str:
    """Write one part of a Moodle question. The first answer that fits counts, so the right one comes first."""
    answer = variant.worked[problem.number - 1]
    value = answer.parts[0].value if answer.parts and not answer.is_table and not answer.symbols else None
    if isinstance(value, fmpq) and problem.standard.tolerance != 0:
        kind, form, options = "NUMERICAL", "decimal", [f"={_window(value, problem)}#{RIGHT}"]
        for slips in wrong_answers(problem, variant).values():
            if isinstance(wrong := slips[0].values[0], fmpq):
                options.append(f"%0%{_window(wrong, problem)}#{_cloze(slip_feedback(slips))}")
        options.append(f"%0%*#{WRONG}")
    else:  # Moodle could compare a typed formula or range only letter by letter
        kind, form = "MULTICHOICE", "chosen"
        options = [
            f"{'=' if c.is_right else '%0%'}{_cloze(c.text)}#{_cloze(c.feedback)}" for c in choices(problem, variant)
        ]
    return f"<p>{_text(prompt(problem, variant, form))} {{{weight}:{kind}:{'~'.join(options)}}}</p>"


def moodle_bank(exercise: Exercise, variants: Sequence[Variant], picture: bytes | None) -> bytes:
    """Return a file in Moodle's XML format: a category, with a question of embedded answers for each variant."""
    quiz, title = Element("quiz"), printable(exercise.title)
    _child(_child(quiz, "question", type="category"), "category/text", f"$course$/top/{title.replace('/', '//')}")
    scale = lcm(*(problem.points.denominator for problem in exercise.problems))  # the weights must be whole
    for variant in variants:
        question = _child(quiz, "question", type="cloze")
        _child(question, "name/text", f"{title[:200]}, variant {variant.id}")
        parts = [_embedded(problem, variant, int(problem.points * scale)) for problem in exercise.problems]
        body = _child(question, "questiontext", format="html")
        _child(body, "text", "\n".join([_statement(exercise, variant, f"@@PLUGINFILE@@/{_PICTURE_FILE}"), *parts]))
        if picture:
            _child(body, "file", b64encode(picture).decode(), name=_PICTURE_FILE, path="/", encoding="base64")
        _child(_child(question, "generalfeedback", format="html"), "text", _solution(exercise, variant))
        _child(question, "penalty", "0")
        _child(question, "hidden", "0")
    return _xml(quiz)


def _metadata(parent: Element, **fields: str) -> None:
    for label, entry in fields.items():
        field = _child(parent, "qtimetadatafield")
        _child(field, "fieldlabel", label)
        _child(field, "fieldentry", entry)


def _shows(processing: Element, feedback: str) -> Element:
    """Add a rule that shows some feedback, and return its condition."""
    rule = _child(processing, "respcondition", None, **{"continue": "Yes"})
    condition = _child(rule, "conditionvar")
    _child(rule, "displayfeedback", feedbacktype="Response", linkrefid=feedback)
    return condition


def _canvas_item(group: Element, exercise: Exercise, variant: Variant, ident: str) -> None:
    """Add a question with a list to choose from in each part.

    Canvas's importer counts every answer that is listed for a typed question as right, so only a list can hold a slip.
    It finds an answer's feedback only if the answer is known by a number.
    """
    item = _child(group, "item", ident=ident, title=f"Variant {variant.id}")
    total = points_text(exercise.total)
    _metadata(
        _child(item, "itemmetadata/qtimetadata"), question_type="multiple_dropdowns_question", points_possible=total
    )
    parts = [
        f"<p>{_text(prompt(problem, variant, 'chosen'))} [part{problem.number}]</p>" for problem in exercise.problems
    ]
    body = "\n".join([_statement(exercise, variant, _PICTURE_FILE), *parts])
    presentation = _child(item, "presentation")
    _child(presentation, "material/mattext", f"<div>{body}</div>", texttype="text/html")
    offered: list[tuple[str, str, OfferedAnswer]] = []
    for problem in exercise.problems:
        response = _child(presentation, "response_lid", ident=(blank := f"response_part{problem.number}"))
        _child(response, "material/mattext", f"part{problem.number}")
        labels = _child(response, "render_choice")
        for choice in choices(problem, variant):
            offered.append((blank, number := str(1000 + len(offered)), choice))
            label = _child(labels, "response_label", ident=number)
            _child(label, "material/mattext", printable(choice.text), texttype="text/plain")
    processing = _child(item, "resprocessing")
    _child(processing, "outcomes/decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal")
    _child(_shows(processing, "general_fb"), "other")
    for blank, number, _ in offered:
        _child(_shows(processing, f"{number}_fb"), "varequal", number, respident=blank)
    for blank, number, choice in offered:
        if choice.is_right:
            rule = _child(processing, "respcondition")
            _child(rule, "conditionvar/varequal", number, respident=blank)
            _child(rule, "setvar", f"{100 / len(exercise.problems):.2f}", varname="SCORE", action="Add")
    feedback = {"general": _solution(exercise, variant)} | {number: _text(c.feedback) for _, number, c in offered}
    for name, text in feedback.items():
        _child(
            _child(item, "itemfeedback", ident=f"{name}_fb"), "flow_mat/material/mattext", text, texttype="text/html"
        )


def canvas_bank(exercise: Exercise, variants: Sequence[Variant], picture: bytes | None) -> bytes:
    """Return a QTI 1.2 package: a quiz with one group, from which each student is given one variant."""
    name = f"exactmdp{drawn(exercise.title, *(variant.id for variant in variants)) % 16**20:020x}"
    root = Element("questestinterop", xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2")
    quiz = _child(root, "assessment", ident=name, title=printable(exercise.title))
    _metadata(_child(quiz, "qtimetadata"), cc_maxattempts="1")
    group = _child(_child(quiz, "section", ident="root_section"), "section", ident=f"{name}_group", title="Variants")
    selection = _child(group, "selection_ordering/selection")
    _child(selection, "selection_number", "1")
    _child(selection, "selection_extension/points_per_item", points_text(exercise.total))
    for variant in variants:
        _canvas_item(group, exercise, variant, f"{name}_{variant.id}")

    manifest = Element(
        "manifest", identifier=f"{name}_manifest", xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
    )
    about = _child(manifest, "metadata")
    _child(about, "schema", "IMS Content")
    _child(about, "schemaversion", "1.1.3")
    _child(manifest, "organizations")
    resources = _child(manifest, "resources")
    _child(_child(resources, "resource", identifier=name, type="imsqti_xmlv1p2"), "file", href="quiz.xml")
    if picture:
        resource = _child(resources, "resource", identifier=f"{name}_picture", type="webcontent", href=_PICTURE_FILE)
        _child(resource, "file", href=_PICTURE_FILE)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as package:
        for path, content in {
            "imsmanifest.xml": _xml(manifest),
            "quiz.xml": _xml(root),
            _PICTURE_FILE: picture,
        }.items():
            if content:  # without a date, the same bank is the same file
                package.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()
