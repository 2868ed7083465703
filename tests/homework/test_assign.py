"""Exercise files, the search for variants, and the papers."""

import json
import shutil
import subprocess
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from flint import fmpq

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.homework import answers, vetting
from exactmdp.homework.candidates import Candidates
from exactmdp.homework.exercise_file import read_exercise

STAY = "{discount: 1/2, terminal: [end], transitions: [[s, stay, s, 1, r], [s, leave, end, 1, 4]]}"
EVERY_KIND = [
    *("V*(full)", "Q*(low, recharge)", "pi*(low)", "A*(full)", "V_2(full)", "V^safe(full) for all γ", "V*", "pi*"),
    *("Q^safe", "gain", "V*(full) for horizon 3", "Var^safe(full)", "A*(low, deliver)", "breakpoints", "pi_1(low)"),
]
POLICIES = "policies: {safe: {full: deliver, low: recharge}, pi_0: 'full=wait, low=deliver'}\nallow: slips\n"


def values_of(assignment, name):
    return sorted(variant.parameters[name] for variant in assignment.variants)


def test_answers_agree_with_a_closed_form(capsys):
    assert main(["assign", "ex.yaml", "--variants", "6", "--seed", "3", "--json"]) == 0
    variants = json.loads(capsys.readouterr().out)["variants"]
    assert len({variant["id"] for variant in variants}) == 6
    for variant in variants:
        reward, p = (Fraction(variant["parameters"][name]) for name in ("R", "p"))
        assert variant["answers"] == [str(reward / (Fraction(1, 10) * (1 + Fraction(9, 10) * p))), "recharge"]


def test_a_seed_gives_these_variants_in_every_release(exercise):
    assert [variant.id for variant in em.assign("ex.yaml", 4, 1).variants] == ["BPW5", "SRS3", "FDT4", "RKR1"]
    path = exercise(
        "V_2(low)", "pi*(low)", vary="{R: 1..40, p: {from: 0.1, to: 0.9, step: 0.1}}", more="tidy: {digits: 3}"
    )
    assert [variant.id for variant in em.assign(path, 5, 2026).variants] == [
        "VPC219",
        "DNQ36",
        "HVR51",
        "DKV25",
        "WRF160",
    ]


def test_the_shuffle_has_every_candidate_once_and_codes_tell_them():
    candidates = Candidates({"a": [*map(Fraction, range(7))], "b": [*map(Fraction, range(9))]})
    order = [*candidates.shuffled(5)]
    assert sorted(order) == [*range(63)] != order != [*candidates.shuffled(6)]
    assert {tuple(value for _, value in candidates.settings(n)) for n in order} == set(product(range(7), range(9)))
    assert [candidates.number_of(f"Variant {candidates.code(n).lower()}.") for n in order] == order
    changed = Candidates({"a": [*map(Fraction, range(1, 8))], "b": [*map(Fraction, range(9))]})
    assert {changed.number_of(candidates.code(n)) for n in order} == {None}


def test_every_kind_of_answer_passes_check(exercise):
    asks = [*EVERY_KIND, "recharge is optimal at low iff", "V*(full) > 40"]
    for variant in em.assign(exercise(*asks, more=POLICIES), 2, practice=0).variants:
        mdp = em.load("drone.yaml").subs(variant.parameters)
        policies = {"safe": "full=deliver, low=recharge", "pi_0": "full=wait, low=deliver"}
        for ask, answer in zip(EVERY_KIND, variant.answers, strict=False):
            name, word, clause = ask.partition(" for ")
            assert em.check(mdp, f"{name} = {answer}{word}{clause}", policies=policies).status == "exact", ask
        assert em.check(mdp, f"{asks[-2]} {variant.answers[-2]}")
        assert variant.answers[-1] == str(bool(em.check(mdp, asks[-1]))).lower()


def test_ties_and_harmless_slips_are_not_set(exercise):
    # Staying is worth 2r, which ties at r = 2. V_2 is r + max(r, 4)/2 or 4.
    tied = em.assign(exercise("pi*(s)", model=STAY, vary="{r: 1..4}"), 3)
    assert values_of(tied, "r") == [1, 3, 4]
    assert [(each.kind, each.candidates) for each in tied.rejections] == [("tie", 1)]
    assert len(em.assign(exercise("pi*(s)", model=STAY, vary="{r: 1..4}", more="allow: ties"), 4).variants) == 4
    # With r = 0 staying is worth 0, with or without the slips.
    slipping = em.assign(exercise("V^stay(s)", model=STAY, vary="{r: [0, 3, 5]}"), 2)
    assert values_of(slipping, "r") == [3, 5] and slipping.rejections[0].kind == "slip"


def test_a_tie_that_is_no_accident_is_set(exercise):
    assignment = em.assign(exercise("pi*(s)", model=STAY, vary="{r: 1..4}", more="require: A*(s) = {stay, leave}"))
    assert assignment.variants[0].answers == ("stay or leave",) and "tie" in assignment.notes[0]


@pytest.mark.parametrize(
    ("more", "fit"),
    [
        ("tidy: {denominator: 1}", [Fraction(1, 2), 3, 617]),
        ("tidy: {digits: 3}", [Fraction(1, 3), Fraction(1, 2), Fraction(5, 4), 3]),
        ("tidy: {places: 1}", [Fraction(1, 2), Fraction(5, 4), 3, 617]),
        ("require: ['pi*(s) = leave', 'V^stay(s) ≥ 1']", [Fraction(1, 2), Fraction(5, 4)]),
    ],
)
def test_tidiness_and_conditions(exercise, more, fit):
    path = exercise("V^stay(s)", model=STAY, vary="{r: [1/3, 1/2, 5/4, 3, 617]}", more=more)
    assignment = em.assign(path, len(fit))
    assert values_of(assignment, "r") == fit
    assert (assignment.tried, assignment.passed) == (5, len(fit))
    with pytest.raises(em.ExactMDPError, match=f"{len(fit)} of 5, where 5 are needed. The others failed"):
        em.assign(path, 5)


def test_invalid_models_are_counted_and_repeated_answers_come_last(exercise):
    assignment = em.assign(
        exercise("V^{full=wait, low=recharge}(full)", "V_1(full)", vary="{R: [4, 6], p: [1/4, 1/2, 3/2]}"), 2
    )
    assert values_of(assignment, "R") == [4, 6] and not assignment.practice
    assert [(each.kind, each.candidates) for each in assignment.rejections] == [("invalid", 2)]


@pytest.mark.parametrize("format", ["latex", "html", "markdown"])
def test_a_paper_gives_nothing_away(exercise, format):
    path = exercise(
        "V*(full)", "pi*(low)", vary="{R: [7], p: [1/4]}", more="story: A parcel pays {R}, or {2R} for two."
    )
    files = em.assign(path).save("out", format)
    paper, key = (Path("out", next(f for f in files if f.startswith(kind))).read_text() for kind in ("papers", "keys"))
    assert "57.14" in key and "400" in key and "14" in paper
    assert not [word for word in ("57.1", "400", "51.4", "Answer:") if word in paper]
    assert "keys/practice.html" in files  # it has the answers of the only variant


def test_the_picture_marks_no_action(exercise):
    pictures = {}
    for discount in "0.1", "0.9":
        path = exercise("pi*(low)", vary="{R: [14], p: [1/4]}", more=f"show: graph\ndiscount: {discount}")
        assignment = em.assign(path)
        assignment.save(discount)
        pictures[assignment.variants[0].answers] = Path(discount, "papers/model.png").read_bytes()
    assert pictures["deliver",] == pictures["recharge",]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_papers_and_keys_compile(exercise, sheet):
    roster = sheet(["name", "email"], [r"\input{x} & Zoë_100%", "z@x.org"], ["../Bo", "b@x.org"])
    more = POLICIES + "show: [graph, table]\nstory: '$5 & 10% of {R} \\bye #1'"
    files = em.assign(exercise(*EVERY_KIND, more=more), roster=roster, practice=0).save("out")
    assert sum(name.startswith("papers/") and name.endswith(".tex") for name in files) == 2
    for name in "all-papers", "all-keys":
        command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", name]
        assert subprocess.run(command, cwd="out", capture_output=True).returncode == 0


def test_a_roster_is_written_back_and_late_students_change_nobody(sheet):
    roster = sheet(["Class of 2027"], ["Student", "ID"], ["Points Possible", ""], ["Ada", "1"], ["=Bo", "2"])
    first = em.assign("ex.yaml", seed=4, roster=roster)
    first.save("out")
    written = Path("out/roster.csv").read_text("utf-8-sig")
    assert written == f"Student,ID,variant\nAda,1,{first.given[0].id}\n'=Bo,2,{first.given[1].id}\n"
    Path("later.csv").write_text(written + "Cy,3,\n")
    second = [variant.id for variant in em.assign("ex.yaml", seed=9, roster="later.csv").given]
    assert second[:2] == [variant.id for variant in first.given] and len(set(second)) == 3
    assert not {variant.id for variant in first.practice} & {variant.id for variant in first.variants}


def test_nothing_is_overwritten(capsys):
    assert main(["assign", "ex.yaml", "-o", "out"]) == 0
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert [main(["assign", "ex.yaml", "--seed", "2", "-o", name]) for name in ("out", ".", "ex.yaml")] == [2, 2, 2]
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("ask", "more", "vary", "message"),
    [
        ("V*(ful)", "", "{R: [4], p: [0.5]}", "own.yaml:5: question 1: .*Did you mean 'full'"),
        ("V*(full)", "format: 2\nnew: 1", "{R: [4]}", "own.yaml:3: .*format 1"),
        ("V*(full)", "", "{r: [4]}", "own.yaml:2: the model has no symbol 'r'"),
        ("V*(full)", "", "{R: [4, 4]}", "only once"),
        ("V*(full)", "", "{R: [x]}", "expected a number"),
        ("V*(full)", "", "{R: 1..99999999999}", "limit"),
        ("V*(full)", "", "{R: {from: 0, to: 1, step: 0.3}}", "steps must lead"),
        ("V*(full)", "", "{R: [4], p: [2, 3]}", "valid model"),
        ("V*(full)", "discount: 0.5", "{R: [4], gamma: [0.3]}", "twice"),
        ("V*(full)", "story: pays {Q}", "{R: [4], p: [0.5]}", "Q is no symbol"),
        ("V*(full)", "settings: ['start: full']", "{R: [4], p: [0.5]}", "no question depends on 'start'"),
        ("V*(full)", "settings: V*(full) > 0", "{R: [4], p: [0.5]}", "under 'require'"),
        ("V*(full)", "follow_through: 2", "{R: [4], p: [0.5]}", "share from 0 to 1"),
        ("V*(full)", "places: 2\ntolerance: 1%", "{R: [4], p: [0.5]}", "not both"),
        ("{ask: V*(full), text: One, two}", "", "{R: [4], p: [0.5]}", "in quotes"),
        ("{ask: V*(full), points: -1}", "", "{R: [4], p: [0.5]}", "from 0 up"),
        ("pi*(full)", "", "{p: [0.5]}", "own.yaml:5: question 1: the answer is not the same"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(exercise, ask, more, vary, message):
    with pytest.raises(em.ExactMDPError, match=message):
        em.assign(exercise(ask, more=more, vary=vary))


def test_a_paper_states_its_conventions_but_no_policy_that_only_a_condition_names(exercise):
    more = "policies: {lazy: slow, best: {cool: fast, warm: slow}}\nrequire: [best is optimal, V^lazy(cool) > 1]"
    path = exercise("V^lazy(cool) for all γ", "V_2(cool)", model="racing", vary="{gamma: [0.5, 0.9]}", more=more)
    files = em.assign(path).save("out", "markdown")
    paper = Path("out", files[0]).read_text("utf-8")
    assert "**lazy**" in paper and "best" not in paper and "Sweeps start from the value 0" in paper
    assert r"$V^{\text{lazy}}(\text{cool})$ for all γ" in paper
    assert "keys/practice.html" in files and "practice.html" not in files  # the formula is everyone's answer


def test_an_answer_that_is_rounded_as_the_paper_asks_is_right(exercise, sheet):
    path = exercise("V*(s)", model="{discount: 0.7, transitions: [[s, a, s, 1, 1000]]}", vary="")
    paper = Path("out", em.assign(path).save("out", "markdown")[0]).read_text("utf-8")
    assert "3 significant digits and 1 decimal place" in paper  # 3330 would be marked wrong
    assert em.grade(path, sheet(["name", "Q1"], ["Ada", "3333.3"])).students[0].score == 1


def test_formulas_in_n_are_told_apart_and_must_be_tidy(exercise):
    model = "{discount: 1/2, transitions: [[s, a, s, 1, r]]}"  # V_n = 2r - 2r/2^n
    assignment = em.assign(exercise("V_n(s)", model=model, vary="{r: [1, 2, 3, 1/7]}", more="tidy: {denominator: 4}"))
    assert (assignment.passed, len(assignment.practice)) == (3, 2) and "practice.html" in assignment.save("out")


@pytest.mark.parametrize("precision", ["", "digits: 1", "digits: 2", "places: 0", "places: 2", "digits: 2\nplaces: 1"])
def test_no_value_that_passes_is_called_far(exercise, precision, monkeypatch):
    (problem,) = read_exercise(exercise("V*(full)", more=precision)).problems
    values = [fmpq(top, 100) * fmpq(10) ** k for top in (0, 94, 96, 100, 104, 149, 151, -149) for k in range(-3, 4)]
    far = [pair for pair in product(values, repeat=2) if answers.is_far(*pair, problem.asked_standard)]
    assert len(far) > len(values) ** 2 // 3
    for module in answers, vetting:
        monkeypatch.setattr(module, "is_far", lambda *_: False)
    assert not any(answers.passes_for(*x, problem) or vetting._rounds_to(*x, problem.asked_standard) for x in far)


@pytest.mark.parametrize("ask", ["What is V*(full)?", "optimal action in low", "for which gamma is wait optimal"])
def test_a_question_in_words_is_told_where_the_words_go(exercise, ask):
    with pytest.raises(em.ExactMDPError, match=r"question 1: cannot read .* goes under 'text'"):
        em.assign(exercise(ask))


def test_a_range_of_decimals_is_told_to_give_its_step(exercise):
    with pytest.raises(em.FormatError, match=r"from: 0\.2, to: 0\.6, step"):
        em.assign(exercise("V*(full)", vary="{R: [4], p: 0.2..0.6}"))


def test_an_exercise_is_not_taken_for_a_model():
    with pytest.raises(em.FormatError, match="this is an exercise"):
        em.load("ex.yaml")


def test_the_summary_says_that_it_leaves_out_questions(exercise, capsys):
    assert main(["assign", exercise("V*(full)", "V*(low)", "pi*(low)", "pi*(full)", "Q*(full, wait)")]) == 0
    assert "only the first 4 of 5 questions" in capsys.readouterr().out


def test_the_key_has_the_decimal_of_an_irrational_end(exercise):
    # Going on pays 2γ², which equals the 1 for stopping at γ = 0.7071…
    rows = "[[a, stop, end, 1, 1], [a, go, b, 1, 0], [b, go, c, 1, 0], [c, go, end, 1, 2]]"
    model = f"{{discount: 0.9, terminal: [end], transitions: {rows}}}"
    em.assign(exercise("go is optimal at a iff", model=model, vary="")).save("out", "markdown")
    (key,) = Path("out/keys").glob("*.md")
    assert "0.707107" in key.read_text("utf-8").partition("**Answer:**")[2].partition("\n")[0]


def test_a_roster_keeps_its_semicolons_and_is_found_in_its_folder(sheet):
    Path("class.csv").write_text("name;id\nLi, Wei;007\n")
    assignment = em.assign("ex.yaml", roster="class.csv")
    assignment.save("out", "markdown")
    (variant,) = assignment.given
    assert Path("out/roster.csv").read_text("utf-8-sig").splitlines()[1] == f"Li, Wei;007;{variant.id}"
    grading = em.grade("ex.yaml", sheet(["id", "Q1", "Q2"], ["007", *variant.answers]), roster="out")
    assert grading.students[0].score == 3
    with pytest.raises(em.FormatError, match="is an input"):
        grading.save("out/roster.csv")


def test_a_fault_while_the_files_are_made_leaves_no_folder(monkeypatch):
    def fail(*_):
        raise ValueError("not a fault of the disk")

    monkeypatch.setattr("exactmdp.homework.handouts.canvas_bank", fail)
    with pytest.raises(ValueError, match=r"^not a fault"):
        em.assign("ex.yaml").save("out")
    assert not Path("out").exists()
