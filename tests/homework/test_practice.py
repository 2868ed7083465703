"""The practice page, driven in headless Chromium at the width of a phone, and compared with `check`."""

from fractions import Fraction
from pathlib import Path

import pytest

import exactmdp as em
from exactmdp.arithmetic.rational import decimal_text

# Gives each answer to one question, and returns the status and the text of each verdict.
ANSWER = """
const form = document.forms[arguments[0]], field = form.querySelector("input, select");
return arguments[1].map((answer) => {
  field.value = field.options ? [...field.options].find((option) => option.text === answer).value : answer;
  form.querySelector("button").click();
  return [form.querySelector("output").dataset.status, form.querySelector("output").textContent];
});
"""
STANDARDS = [{}, {"places": 2}, {"digits": 3}, {"digits": 1}, {"places": 0}, {"tolerance": "1%"}, {"tolerance": "0.05"}]


@pytest.fixture
def visit(browser):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "", "features": []})

    def open_page(path):
        """Open the page, and yield the model of each variant as it is picked."""
        assignment = em.assign(path, 1, practice=2)
        assignment.save("out", "html")
        browser.get(next(Path("out").rglob("practice.html")).resolve().as_uri())
        for variant, option in zip(
            assignment.practice, browser.find_elements("css selector", "#variant option"), strict=True
        ):
            assert option.text == variant.id
            option.click()
            yield em.load("drone.yaml").subs(variant.parameters)

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def typed_forms(value):
    """Return right and wrong ways to type a number."""
    near = [value, -value, value * Fraction(9, 10), *(value + Fraction(k, 1000) for k in (-400, -51, -6, 5, 49, 300))]
    texts = [decimal_text(x, places) for x in near for places in range(5)]
    texts += [str(value), f"{2 * value.numerator}/{2 * value.denominator}", f"({value})*2^2/4", "0", "0.0", "∞", "-inf"]
    texts += [f"≈ {round(value)}", f"~{round(3 * value)}/3", f"~{round(value) + 1}", str(round(value, -1))]
    return [
        *texts,
        *([f"{value // 1} {value % 1}"] if value > 1 and value % 1 else []),
        decimal_text(value, 2).replace(".", ","),
        f"{decimal_text(value / 10, 3)}e1",
        f"{decimal_text(100 * value, 1)}%",
    ]


def test_figures_get_the_verdicts_of_check(browser, visit, exercise):
    asks = [str({"ask": "V*(full)", **standard}) for standard in STANDARDS]
    for mdp in visit(exercise(*asks, more="allow: slips")):
        texts = typed_forms(em.solve(mdp).values["full"])
        for number, standard in enumerate(STANDARDS):
            expected = em.check(mdp, [f"V*(full) = {text}" for text in texts], diagnose=False, **standard)
            shown = [status for status, _ in browser.execute_script(ANSWER, number, texts)]
            assert dict(zip(texts, shown, strict=True)) == {t: v.status for t, v in zip(texts, expected, strict=True)}


def test_formulas_actions_and_ranges_get_the_verdicts_of_check(browser, visit, exercise):
    formulas = [
        "1/(1-γ)",
        "(1+γ)/(1-γ^2)",
        "-(γ-1)^-1",
        "2/(2-2gamma)",
        "γ/(1-γ)",
        "10",
        "1/1-γ",
        "1+γ(1-γ)^(-1)",
        "-γ^2",
    ]
    for mdp in visit(
        exercise(
            "V^{full=wait, low=recharge}(full) for all γ", "pi*(low)", "recharge is optimal at low iff", "V*(full)"
        )
    ):
        ranges = [option.text for option in browser.find_elements("css selector", "form:nth-child(3) option")[1:]]
        claims = [
            "V^{{full=wait, low=recharge}}(full) = {} for all γ",
            "pi*(low) = {}",
            "recharge is optimal at low iff {}",
        ]
        for number, texts in enumerate([formulas, ["deliver", "recharge"], ranges]):
            as_claims = [claims[number].format({"always": "γ ≥ 0", "never": "γ < 0"}.get(t, t)) for t in texts]
            shown = [status for status, _ in browser.execute_script(ANSWER, number, texts)]
            assert shown == [verdict.status for verdict in em.check(mdp, as_claims)] and "exact" in shown


def test_a_student_gets_the_verdict_the_slip_and_then_the_working(browser, visit, exercise):
    story = "story: '</script><img src=x onerror=alert(1)> A parcel pays {R}.'\nshow: [graph, table]"
    for mdp in visit(exercise("V*(full)", "Q*", more=story)):
        value, working = em.solve(mdp).values["full"], browser.find_element("id", "working")
        assert "not for exams" in browser.find_element("tag name", "main").text and not working.is_displayed()
        assert "</script><img" in browser.find_element("id", "statement").text
        field, output = (browser.find_element("tag name", tag) for tag in ("input", "output"))
        field.send_keys("<b>\n")
        assert output.get_attribute("data-status") == "unreadable" and not working.is_displayed()
        field.clear()
        field.send_keys(f"about {decimal_text(value * Fraction(9, 10), 2)}\n")
        assert output.text.startswith("Wrong. Perhaps γ was applied to the first reward too")
        assert len(browser.find_elements("css selector", "form:nth-child(2) input")) == 4
        for summary in browser.find_elements("css selector", "details:not([hidden]) summary"):
            summary.click()
        assert "Bellman" in working.text
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
