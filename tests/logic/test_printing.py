import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import exactmdp as em
from exactmdp.logic.language.notation import formula_text
from exactmdp.topics.show import render

HOSTILE = r"$\input{x} <script>_a_ *b* 50% #1"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("proofs") / "mine.proof"
    path.write_text(
        f'''theorem my_own "{HOSTILE}" given vee, v*′ : S → ℝ show vee ≤ vee + |v*′|^2 idea "{HOSTILE}"
            proof note "{HOSTILE}" qed''',
        encoding="utf-8",
    )
    model = em.MDP([(HOSTILE, HOSTILE, HOSTILE, 1, 1)], discount="1/2", name=HOSTILE)
    return em.prove("my_own", on=model, file=path)


def test_a_proof_in_the_terminal():
    text = str(em.prove("uniqueness"))
    assert text[text.index("Theorem.") :] == (
        "Theorem. Let u, v : S → ℝ. Suppose that γ < 1, and that\n\n"
        "  (i)   u = T u,\n"
        "  (ii)  v = T v.\n\n"
        "Then\n\n"
        "  u = v.\n\n"
        "Idea. T would bring two solutions closer together, yet it moves neither.\n\n"
        "Proof. We have\n\n"
        "  ‖u − v‖ = ‖T u − T v‖   by (i), (ii) and substitution\n"
        "          ≤ γ ‖u − v‖     by contraction.\n\n"
        "Hence ‖u − v‖ ≤ 0. So, since the norm bounds each entry, u = v. ∎\n\n"
        "Every step is machine-checked. It rests on: equal-norms, contraction, norm-bound."
    )


def test_every_assumption_and_definition_is_printed():
    for proof in em.prove().theorems:
        statement, printed = proof.statement, "".join(str(proof).split()).partition("Proof.")[0]
        definitions = [fact.formula for fact in statement.definitions_in(statement.formula)]
        for formula in (*proof.theorem.hypotheses, *statement.assumed, statement.claim, *definitions):
            assert "".join(formula_text(formula).split()) in printed


def test_the_booklet_fits_a_terminal_and_its_markdown_is_well_formed():
    survey = em.prove()
    assert max(map(len, render(survey, proofs=True).splitlines())) <= 100
    markdown = render(survey, "markdown", proofs=True)
    assert "$$" not in markdown
    assert not re.search(r"\w\$|\$\w", re.sub(r"\$[^$\n]+\$", "$$", markdown))
    assert all(line.count("$") % 2 == 0 for line in markdown.splitlines())


def test_a_notebook_gets_well_formed_mathml():
    for name in "contraction", "sweeps-are-returns", "deterministic-policy", "greedy-loss", "episodic-shift":
        page = ElementTree.fromstring(em.prove(name)._repr_html_())
        assert page.findall(".//math")
        assert "\\" not in "".join(page.itertext())


def test_no_page_shows_a_latex_command(tmp_path):
    path = tmp_path / "tall.proof"
    tall = "‖v/2‖ + |Σ_{i<n} |x_i/2|| + (1/2 + γ)^n + (‖v/2‖ if |γ/2| ≠ 1 or not (0 ∈ S) else alpha*′ · 2)"
    path.write_text(
        f'theorem tall "" given v : S → ℝ; x : ℕ → ℝ; n ∈ ℕ; alpha*′ ∈ ℝ show {tall} = {tall} proof qed', "utf-8"
    )
    for survey in em.prove(), em.prove(on="racing"), em.prove(path):
        assert survey
        assert not re.findall(r"\\.{,9}", render(survey, "html", proofs=True))


def test_bars_are_grouped_with_what_they_enclose():
    """Else a browser stretches them to the tallest thing in the line."""
    page = ElementTree.fromstring(em.prove("greedy-loss")._repr_html_())
    groups = [[part.text for part in group] for group in page.iter() if any(part.text == "‖" for part in group)]
    assert groups
    assert all(group[0] == group[-1] == "‖" and group.count("‖") == 2 for group in groups)


def test_an_authors_words_stay_text(hostile):
    assert "<script>" not in hostile._repr_html_()
    assert r"\input" not in render(hostile, "latex")
    assert "<script>" not in render(hostile, "markdown")
    assert HOSTILE in str(hostile)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path, hostile):
    worked = em.prove("error-bound", on=em.load("racing").subs(gamma="9/10"))
    for text in render(em.prove(), "latex", proofs=True), render(worked, "latex"), render(hostile, "latex"):
        (tmp_path / "proof.tex").write_text(text, encoding="utf-8")
        command = ["pdflatex", "-halt-on-error", "-draftmode", "-interaction=nonstopmode", "proof.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
        assert run.returncode == 0, run.stdout[-800:]
        assert r"\Glyph{" not in text.partition(r"\begin{document}")[2]
