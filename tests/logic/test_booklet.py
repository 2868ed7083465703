"""The booklet and the slides."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.topics.show import render

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")

NESTED = """
define [D] (D v)(s) = v(s) - (T v)(s) where v : S -> R; s in S
lemma step "One step" given u, v : S -> R show ||T u - T v|| <= ||u - v|| proof qed by contraction, norm-attained
theorem averages "A policy keeps order"
  given pi : policy; u, v : S -> R
  assume [below] u <= v
  show T_pi u <= T_pi v and ||T u - T v|| <= ||u - v|| and D u = u - T u
proof
  have [order] T_pi u <= T_pi v
  proof
    fix s in S
    have [weights] for all a in A(s): pi(a | s) >= 0   by policy(pi = pi)
    have (T_pi u)(s) = sum_{a in A(s)} pi(a | s) Q_u(s, a)    by T-pi
                    <= sum_{a in A(s)} pi(a | s) Q_v(s, a)    by below, lookahead-monotone, weights, compare-sums
                     = (T_pi v)(s)                            by T-pi
  qed
qed by order, step, D
"""


@pytest.fixture
def booklet(check):
    survey = check(NESTED, name=None)
    assert survey
    return render(survey, proofs=True)


def test_a_booklet_has_a_title_contents_and_definitions_before_its_numbered_results(booklet):
    landmarks = ["Mine", "Contents", "Definitions\n═", "(D v)(s) =", "Lemma 1.1 (step). One step\n-", "Proof."]
    places = [booklet.index(landmark) for landmark in landmarks]
    assert places == sorted(places)
    assert "step (1.1)" in booklet.partition("Theorem 1.2 (averages). A policy keeps order\n-")[2]


def test_a_sub_proof_is_indented_and_its_reasons_line_up(booklet):
    assert "\n    Fix s ∈ S." in booklet
    chain = [line for line in booklet.splitlines() if "by the definition of T_π" in line]
    assert len(chain) == 2
    assert len({line.index("by the") for line in chain}) == 1


def test_a_step_for_the_machine_is_left_out_but_its_reason_is_kept(booklet, check):
    proof = booklet.rpartition("Proof.")[2]
    assert "π(a | s) ≥ 0" not in proof
    assert "the definition of a policy" in " ".join(proof.split())
    assert "π(a | s) ≥ 0" in str(check(NESTED, name="averages")).rpartition("Proof.")[2]


def test_an_unproved_claim_is_never_headed_as_a_theorem(check):
    text = render(check('theorem false "No" given v : S -> R show v <= T v proof qed', name=None), proofs=True)
    assert "Unproved claim 1.1 (false)" in text
    assert "Theorem" not in text
    assert "machine-checked" not in text


def test_every_citation_links_to_the_heading_that_has_its_name_and_number():
    page = ElementTree.fromstring(render(em.prove(), "html", full=True, proofs=True))
    headings = {each.get("id"): "".join(each.itertext()) for each in page.iter() if each.get("id")}
    in_contents = set(page.find(".//nav").iter("a"))
    assert all(headings[link.get("href")[1:]] == "".join(link.itertext()) for link in in_contents)
    citations = [link for link in page.iter("a") if link not in in_contents]
    assert len(citations) > 100
    assert not any("q-written-out" in heading for heading in headings.values())
    for link in citations:
        name, number = re.fullmatch(r"(\S+) \((\S+)\)", link.text).groups()
        assert f" {number} ({name}). " in headings[link.get("href")[1:]]


def compiled(source, folder):
    (folder / "a.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


@needs_latex
def test_the_booklet_compiles_with_nothing_past_the_margin(tmp_path):
    log = compiled(render(em.prove(), "latex", full=True, proofs=True), tmp_path)
    assert [size for size in re.findall(r"Overfull \\hbox \((\d+)", log) if int(size) > 10] == []


@needs_latex
@pytest.mark.parametrize("words", [["contraction"], ["no-repeats"], ["stopping-rule", "--on", "racing"]])
def test_slides_compile_and_each_fits_its_frame(words, tmp_path, capsys):
    assert main(["prove", *words, "--format", "beamer"]) == 0
    source = capsys.readouterr().out
    assert source.count(r"\begin{frame}") >= 4
    assert "Overfull" not in compiled(source, tmp_path)


def test_slides_need_one_theorem(capsys):
    assert main(["prove", "small-change", "--format", "beamer"]) == 2
    assert "one proved theorem" in capsys.readouterr().err
