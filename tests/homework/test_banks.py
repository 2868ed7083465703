"""The question banks, read by the rules of each system's importer, with every answer in them put to `check`."""

import re
import zipfile
from fractions import Fraction
from html import unescape
from xml.etree import ElementTree

import pytest

import exactmdp as em
from exactmdp.homework.choices import choices

QTI = {"": "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"}
ASKS = [
    "V*(full)",
    "{ask: V_2(low), places: 2, points: 1.5}",
    "pi*(low)",
    "V^{full=wait, low=recharge}(full) for all γ",
    "V*",
    "A*(low)",
]
CLAIMS = [
    "V*(full) = {}",
    "V_2(low) = {}",
    "pi*(low) = {}",
    "V^{{full=wait, low=recharge}}(full) = {} for all γ",
    "V* = {}",
    "A*(low) = {}",
]
ASKS += ["recharge is optimal at low iff"]
CLAIMS += ["recharge is optimal at low iff {}"]
STORY = "story: 'Not a gap: {1:SA:=x} ~ # [part1] <script>'\nallow: slips"


@pytest.fixture
def variants(exercise):
    assignment = em.assign(exercise(*ASKS, more=STORY), 2, practice=0)
    assignment.save("out", "markdown")
    return assignment.variants


def is_right(variant, number, answer):
    answer = {"always": "γ ≥ 0", "never": "γ < 0"}.get(answer, answer)
    return bool(em.check(em.load("drone.yaml").subs(variant.parameters), CLAIMS[number].format(answer)))


def embedded_answers(text):
    """Read {weight:TYPE:=right#feedback~%0%wrong#feedback}. A sign ends a part unless an entity holds it."""
    for weight, kind, body in re.findall(r"\{([0-9]*):([A-Z_]+):(.*?)(?<!\\)\}", text, re.DOTALL):
        options = [re.fullmatch(r"(=|%0%)(.+?)(?<!&)#(.*)", option).groups() for option in body.split("~")]
        yield int(weight), kind, [(mark == "=", unescape(unescape(a)), unescape(unescape(b))) for mark, a, b in options]


def test_moodle(variants):
    category, *questions = ElementTree.parse("out/moodle.xml").getroot()
    assert category.get("type") == "category" and category.findtext("category/text").startswith("$course$/")
    for variant, question in zip(variants, questions, strict=True):
        text = question.findtext("questiontext/text")
        assert (
            question.get("type") == "cloze" and variant.id in question.findtext("name/text") and "<script" not in text
        )
        parts = [*embedded_answers(text)]
        assert [weight for weight, _, _ in parts] == [2, 3, 2, 2, 2, 2, 2]
        for number, (_, kind, options) in enumerate(parts):
            assert sum(right for right, _, _ in options) == 1 < len(options)
            if kind == "MULTICHOICE":
                assert [is_right(variant, number, a) for _, a, _ in options] == [right for right, _, _ in options]
        (_, right, _), *slips, (_, other, _) = parts[0][2]
        value, room = map(Fraction, right.split(":"))
        assert abs(value - Fraction(variant.answers[0])) < 1e-9 and room == Fraction(1, 20) and other == "*"
        assert parts[1][2][0][1].endswith(":0.005")
        discounted = next(a for _, a, feedback in slips if "first reward too" in feedback)
        assert abs(Fraction(discounted.split(":")[0]) - value * Fraction(9, 10)) < 1e-6
        assert len({feedback for _, _, feedback in slips}) == len(slips) > 2


def test_canvas(variants):
    with zipfile.ZipFile("out/canvas.zip") as package:
        resource = ElementTree.fromstring(package.read("imsmanifest.xml")).find("{*}resources/{*}resource")
        assert resource.get("type") == "imsqti_xmlv1p2"
        root = ElementTree.fromstring(package.read(resource.find("{*}file").get("href")))
    group = root.find("assessment/section/section", QTI)
    assert group.findtext("selection_ordering/selection/selection_number", namespaces=QTI) == "1"
    for variant, item in zip(variants, group.findall("item", QTI), strict=True):
        assert [field[1].text for field in item.findall(".//qtimetadatafield", QTI)] == [
            "multiple_dropdowns_question",
            "7.5",
        ]
        text = item.findtext("presentation/material/mattext", namespaces=QTI)
        assert re.findall(r"\[(\w+)\]", text) == [f"part{k + 1}" for k in range(len(ASKS))]
        rules = item.findall("resprocessing/respcondition", QTI)
        scored = {
            rule.findtext(".//varequal", namespaces=QTI) for rule in rules if rule.find("setvar", QTI) is not None
        }
        feedback = {
            each.get("ident"): each.findtext(".//mattext", namespaces=QTI) for each in item.findall("itemfeedback", QTI)
        }
        for number, response in enumerate(item.findall("presentation/response_lid", QTI)):
            assert response.get("ident") == f"response_part{number + 1}"
            labels = {each.get("ident"): each[0][0].text for each in response.findall(".//response_label", QTI)}
            assert all(ident.isdigit() and feedback[f"{ident}_fb"] for ident in labels) and len(labels) > 1
            right = [ident for ident, answer in labels.items() if is_right(variant, number, answer)]
            assert right == [ident for ident in labels if ident in scored] and len(right) == 1
        assert any("first reward too" in said for said in feedback.values())


def test_the_right_choice_does_not_stand_out(exercise):
    assignment = em.assign(exercise("V*(1,1)", "pi*", model="russell-norvig", vary="{gamma: [0.9]}"))
    numbers, tables = ([c.text for c in choices(p, assignment.variants[0])] for p in assignment.exercise.problems)
    assert sum(f"-{text}" in numbers for text in numbers) > 2  # and not only the right one, by the slip of its sign
    cells = [table.split(", ") for table in tables]
    neighbours = [sum(sum(a != b for a, b in zip(x, y, strict=True)) == 1 for y in cells) for x in cells]
    assert sum(count >= 3 for count in neighbours) >= 8
