"""The writers: every value is typeset as it reads, and labels stay text in every format."""

import re
import shutil
import subprocess
from fractions import Fraction
from html import unescape
from html.parser import HTMLParser

import pytest
from flint import fmpq, fmpz_poly

import exactmdp as em
from exactmdp.arithmetic.algebraic.numbers import real_roots, value_at
from exactmdp.arithmetic.scalars import scalar
from exactmdp.document.abridging import abridged
from exactmdp.document.blocks import Cells, Equations, Heading, Items, Paragraph, Strong, Table
from exactmdp.document.maths import Math, formula, name
from exactmdp.document.numbers import decimal_math, value_math, with_decimal
from exactmdp.document.writers import latex
from exactmdp.document.writers.terminal import width_of
from exactmdp.document.writing import write

LABELS = [
    r"\input{x}$%#&_^~",
    r"}\end{document}",
    "[1em]*",
    "<script>alert(1)</script>",
    "a|b`c`**d**[e](f)",
    "Zürich Łódź 中文 Ж😀 γ₁",
    "LABEL0",
    r"\UserText{41}",
    "x\ny\x1b[2J\u202e",
]


def everywhere(label):
    math = formula("V(", name(label), ") < 1")
    return [
        Heading(label),
        Paragraph([label, " ", Strong(label), " ", math]),
        Table([label, "b"], [[label, math], [label, label]]),
        Cells([[[label, label], None]]),
        Equations([math]),
        Items([label, Items([math])]),
    ]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags += [tag] * (tag != "span")

    def handle_data(self, data):
        self.text += data.replace("\xa0", " ")


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("-7/2", r"-\frac{7}{2}"),
        ("(4-γ)/(2-2γ)", r"\frac{4-\gamma}{2(1-\gamma)}"),
        ("-(1+γ)/(3-γ)", r"-\frac{1+\gamma}{3-\gamma}"),
        ("1/(1-γ)^12", r"\frac{1}{(1-\gamma)^{12}}"),
        ("r_wait + α1", r"\alpha_{{1}}+{r}_{\text{wait}}"),
    ],
)
def test_latex_of_values(text, source):
    assert value_math(scalar(text)).latex(latex.label).replace(" ", "") == source


def test_breakpoints_come_with_a_decimal():
    def root(*coefficients):
        return real_roots(fmpz_poly(list(coefficients)), "gamma", fmpq(0), fmpq(1))[0]

    assert value_math(root(-1, 3)).text == "1/3 ≈ 0.333333"
    assert value_math(root(-1, 1, 1)).latex(latex.label).replace(" ", "") == r"\frac{\sqrt{5}-1}{2}\approx0.618034"
    assert value_math(root(-1, 1, 0, 1)).text == "the root of γ^3 + γ - 1 near 0.682328"
    assert decimal_math(value_at(scalar("1/(1 - γ)"), root(-1, 1, 1))).text == "2.6180"


def test_a_decimal_is_equal_only_if_it_is_exact():
    assert with_decimal(Fraction(1, 16)).text == "1/16 = 0.0625"
    assert with_decimal(Fraction(1, 128)).text == "1/128 ≈ 0.0078"
    assert " ≈ " in with_decimal(Fraction(10**40 + 1, 10**40)).text


def test_long_numbers_are_cut_only_with_a_note():
    number = Fraction(3**10_000, 2**15_001)

    def make():
        return [Paragraph(value_math(number))]

    assert "…[4772 digits]/" in (text := write(abridged(make, "Ask for all.")))
    assert text.endswith("Abridged: long numbers are cut short. Ask for all.")
    assert scalar(write(make())) == number
    assert abridged(lambda: [Paragraph("short")], "Ask for all.") == [Paragraph("short")]


def test_a_very_long_formula_is_described_unless_all_is_asked_for():
    function = scalar("(1 + γ)^30/(2 - γ)^20")
    assert write(abridged(lambda: [Paragraph(value_math(function))], "")).startswith("[a closed form of degree 30,")
    assert scalar(value_math(function).text) == function


@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text_in_html(label):
    page = Page(write(everywhere(label), "html"))
    assert page.tags == Page(write(everywhere("plain"), "html")).tags
    assert page.text.count(name(label).text) == 14


@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text_in_markdown(label):
    markdown = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    page, clean = (Page(markdown.render(write(everywhere(x), "markdown"))) for x in (label, "plain"))
    assert page.tags == clean.tags
    assert name(label).text in page.text


def test_a_terminal_gets_no_controls_and_straight_columns():
    assert all(line.isprintable() for label in LABELS for line in write(everywhere(label)).split("\n"))
    lines = write([Table(["a", "b"], [["中文", "x"], ["e\u0301", "y"]])]).split("\n")
    assert set(map(width_of, lines)) == {7}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    document = [block for label in LABELS for block in everywhere(label)]
    document += [Paragraph("".join(map(chr, range(32, 0x400)))), Equations([value_math(Fraction(3**900, 2**1500))])]
    document += em.explain(em.load("grid-2x2"), "solution", "sweeps", "rounds", "tree").document
    document += em.explain(em.load("forest").subs(gamma="gamma"), "thresholds", "sweeps").document
    (tmp_path / "a.tex").write_text(write([*document, Paragraph(["TheEnd"])], "latex"), encoding="utf-8")
    source = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert len(re.findall(r"\\end\{document\}", source)) == 1 and r"\input" not in source
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_long_polynomial_can_break_in_a_web_page():
    terms = " + ".join(f"{1234567 + k}γ^{k}" for k in range(2, 9))
    assert write([Paragraph(value_math(terms))], "html").count("<wbr/>") == 6


def test_only_a_long_table_is_split_between_pages_and_keeps_its_header():
    short, long = (write([Table(["n"], [[str(k)] for k in range(size)])], "latex") for size in (3, 90))
    assert r"\begin{longtable}" not in short and r"\endhead" in long


@pytest.mark.parametrize("digits", [1, 2, 9, 28, 29, 45])
def test_formulas_that_share_a_template_keep_their_own_digits_and_labels(digits):
    for first, second in ("1", "2"), ("7", "3"):
        top, bottom, label = first * digits, second * digits, "{0} 12"
        fraction = Math(f"{top}/{bottom}", rf"\frac{{{top}}}{{{bottom}}}")
        line = formula("V₂(", name(label), f") = {top}.{second} + ", fraction, f" + {bottom}·", fraction)
        shown = unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", write([Equations([line])], "html")))
        assert re.sub(r"[^0-9{}.]", "", shown) == re.sub(r"[^0-9{}.]", "", line.text.replace("₂", "2"))
