"""Question banks for Moodle and Canvas. A variant is one question with several parts, so a student keeps to it.

Both are a few fixed elements of XML. What each importer accepts is said where it decides their shape.
"""

import io
import re
import zipfile
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, count
from math import lcm

from flint import fmpq

from exactmdp.arithmetic.rational import decimal_text
from exactmdp.claims.grading.mark_files import points_text
from exactmdp.document.blocks import Cells, Document, Heading, Inline, Items, Paragraph, Table
from exactmdp.document.maths import printable
from exactmdp.document.writers.terminal import plain
from exactmdp.homework.answers import asked_places
from exactmdp.homework.candidates import drawn
from exactmdp.homework.choices import RIGHT, WRONG, choices, slip_feedback, wrong_answers
from exactmdp.homework.exercise import Exercise, Problem
from exactmdp.homework.papers import PICTURE, answer_reason, prompt, statement
from exactmdp.homework.variants import Variant

_DECLARATION = "<?xml version='1.0' encoding='utf-8'?>\n"
_PICTURE_FILE = "model.png"
_MORE_PLACES = 9  # than are asked for, in the figures that Moodle compares with


def _text(content: Inline) -> str:
    """Write text as HTML in which neither system finds a place for an answer: Moodle's {1:…}, or Canvas's [name]."""
    return _without_brackets(plain(content))


def _entity(sign: re.Match[str]) -> str:
    return f"&#{ord(sign[0])};"


@lru_cache(maxsize=4096)  # the variants share most of their words and numbers
def _without_brackets(text: str) -> str:
    return re.sub(r"[][{}]", _entity, escape(text))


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
    lines = (Paragraph([f"{p.number}. ", answer.shown, ". ", answer_reason(p, variant)]) for p, answer in pairs)
    return variant.oracle.kept("solution in a bank", lambda: _html([*lines], ""))


def _xml(text: str) -> str:
    """Write text, which may be HTML, as the content of an element."""
    return escape(text, quote=False)


@lru_cache(maxsize=4096)
def _cloze(text: str) -> str:
    """Hide the signs of Moodle's embedded answers in HTML. Its importer decodes these entities once."""
    return re.sub(r"[&#~{}\\<>]", _entity, escape(printable(text), quote=False))


def _decimal(value: fmpq, places: int) -> str:
    return decimal_text(value, max(places, 0) + _MORE_PLACES).rstrip("0").rstrip(".")


@lru_cache(maxsize=256)
def _half_unit(places: int) -> str:
    return _decimal(fmpq(10) ** -places / 2, places)


def _window(value: fmpq, problem: Problem) -> str:
    """Write a number and the error that is accepted, as in ``12.8:0.05``."""
    standard = problem.asked_standard
    places = asked_places(value, standard)
    if standard.tolerance is not None:
        room = _decimal(standard.tolerance * abs(value) if standard.relative else standard.tolerance, places)
    else:
        room = _half_unit(places) if value or problem.standard.places is not None else "0"
    return f"{_decimal(value, places)}:{room}"


def _embedded(problem: Problem, variant: Variant, weight: int) -> str:
    """Write one part of a Moodle question. The first answer that fits counts, so the right one comes first."""
    answer = variant.answer_to(problem)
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
    title = printable(exercise.title)
    category = f"<category><text>$course$/top/{_xml(title.replace('/', '//'))}</text></category>"
    file = f'<file name="{_PICTURE_FILE}" path="/" encoding="base64">{b64encode(picture or b"").decode()}</file>'
    scale = lcm(*(problem.points.denominator for problem in exercise.problems))  # the weights must be whole

    def question(variant: Variant) -> str:
        parts = [_embedded(problem, variant, int(problem.points * scale)) for problem in exercise.problems]
        body = "\n".join([_statement(exercise, variant, f"@@PLUGINFILE@@/{_PICTURE_FILE}"), *parts])
        return (
            f'<question type="cloze"><name><text>{_xml(title[:200])}, variant {variant.id}</text></name>'
            f'<questiontext format="html"><text>{_xml(body)}</text>{file if picture else ""}</questiontext>'
            f'<generalfeedback format="html"><text>{_xml(_solution(exercise, variant))}</text></generalfeedback>'
            "<penalty>0</penalty><hidden>0</hidden></question>"
        )

    opening = f'{_DECLARATION}<quiz><question type="category">{category}</question>'
    return b"".join(map(str.encode, chain([opening], map(question, variants), ["</quiz>"])))


def _metadata(**fields: str) -> str:
    written = (
        f"<qtimetadatafield><fieldlabel>{label}</fieldlabel><fieldentry>{entry}</fieldentry></qtimetadatafield>"
        for label, entry in fields.items()
    )
    return f"<qtimetadata>{''.join(written)}</qtimetadata>"


def _material(text: str, kind: str) -> str:
    return f'<material><mattext texttype="text/{kind}">{_xml(text)}</mattext></material>'


def _feedback(name: int | str, condition: str, html: str) -> tuple[str, str]:
    """Return a rule that shows some feedback under a condition, and that feedback."""
    rule = (
        f'<respcondition continue="Yes"><conditionvar>{condition}</conditionvar>'
        f'<displayfeedback feedbacktype="Response" linkrefid="{name}_fb" /></respcondition>'
    )
    return rule, f'<itemfeedback ident="{name}_fb"><flow_mat>{_material(html, "html")}</flow_mat></itemfeedback>'


def _canvas_item(exercise: Exercise, variant: Variant, ident: str) -> str:
    """Write a question with a list to choose from in each part.

    Canvas's importer counts every answer that is listed for a typed question as right, so only a list can hold a slip.
    It finds an answer's feedback only if the answer is known by a number.
    """
    body, lists, scoring, numbers = [_statement(exercise, variant, _PICTURE_FILE)], "", "", count(1000)
    feedback = [_feedback("general", "<other />", _solution(exercise, variant))]
    add_points = f'<setvar varname="SCORE" action="Add">{100 / len(exercise.problems):.2f}</setvar>'
    for problem in exercise.problems:
        blank, labels = f"part{problem.number}", ""
        body.append(f"<p>{_text(prompt(problem, variant, 'chosen'))} [{blank}]</p>")
        for choice, number in zip(choices(problem, variant), numbers, strict=False):
            labels += f'<response_label ident="{number}">{_material(printable(choice.text), "plain")}</response_label>'
            is_chosen = f'<varequal respident="response_{blank}">{number}</varequal>'
            feedback.append(_feedback(number, is_chosen, _text(choice.feedback)))
            if choice.is_right:
                scoring += f"<respcondition><conditionvar>{is_chosen}</conditionvar>{add_points}</respcondition>"
        lists += (
            f'<response_lid ident="response_{blank}"><material><mattext>{blank}</mattext></material>'
            f"<render_choice>{labels}</render_choice></response_lid>"
        )
    about = _metadata(question_type="multiple_dropdowns_question", points_possible=points_text(exercise.total))
    question = _material("<div>" + "\n".join(body) + "</div>", "html")
    rules, texts = map("".join, zip(*feedback, strict=True))
    return (
        f'<item ident="{ident}" title="Variant {variant.id}"><itemmetadata>{about}</itemmetadata>'
        f"<presentation>{question}{lists}</presentation><resprocessing>"
        '<outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal" /></outcomes>'
        f"{rules}{scoring}</resprocessing>{texts}</item>"
    )


def _manifest(name: str, has_picture: bool) -> str:
    picture = (
        f'<resource identifier="{name}_picture" type="webcontent" href="{_PICTURE_FILE}">'
        f'<file href="{_PICTURE_FILE}" /></resource>'
    )
    return (
        f'{_DECLARATION}<manifest identifier="{name}_manifest" xmlns="http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1">'
        "<metadata><schema>IMS Content</schema><schemaversion>1.1.3</schemaversion></metadata><organizations />"
        f'<resources><resource identifier="{name}" type="imsqti_xmlv1p2"><file href="quiz.xml" /></resource>'
        f"{picture if has_picture else ''}</resources></manifest>"
    )


def canvas_bank(exercise: Exercise, variants: Sequence[Variant], picture: bytes | None) -> bytes:
    """Return a QTI 1.2 package: a quiz with one group, from which each student is given one variant."""
    name = f"exactmdp{drawn(exercise.title, *(variant.id for variant in variants)) % 16**20:020x}"
    title = _xml(printable(exercise.title)).replace('"', "&quot;")
    items = (_canvas_item(exercise, variant, f"{name}_{variant.id}") for variant in variants)
    opening = (
        f'{_DECLARATION}<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">'
        f'<assessment ident="{name}" title="{title}">{_metadata(cc_maxattempts="1")}'
        f'<section ident="root_section"><section ident="{name}_group" title="Variants">'
        "<selection_ordering><selection><selection_number>1</selection_number>"
        f"<selection_extension><points_per_item>{points_text(exercise.total)}</points_per_item></selection_extension>"
        "</selection></selection_ordering>"
    )
    quiz = chain([opening], items, ["</section></section></assessment></questestinterop>"])
    files: dict[str, Iterable[bytes]] = {
        "imsmanifest.xml": [_manifest(name, bool(picture)).encode()],
        "quiz.xml": map(str.encode, quiz),  # piece by piece, since a class's has many megabytes
        **({_PICTURE_FILE: [picture]} if picture else {}),
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as package:
        for path, pieces in files.items():
            entry = zipfile.ZipInfo(path)  # without a date, the same bank is the same file
            entry.compress_type = zipfile.ZIP_DEFLATED
            with package.open(entry, "w") as file:
                file.writelines(pieces)
    return data.getvalue()
