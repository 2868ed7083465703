"""A file of format 1 and a seed give the same variants in every release. If a test here fails, mend the source."""

from dataclasses import replace
from fractions import Fraction
from hashlib import sha256

import pytest

import exactmdp as em
from exactmdp.claims.diagnosis import diagnose, work_estimate
from exactmdp.homework import answers, vetting
from exactmdp.homework.exercise_file import read_exercise
from exactmdp.homework.variants import CandidateSearch
from exactmdp.topics.core.slip_rules import Attempt, misreading
from exactmdp.topics.table import topic_named

VARY = "{R: 1..6, p: [1/4, 1/2], gamma: [1/2, 0.9]}"
POLICY = "policies: {u: {full: deliver, low: deliver}, safe: {full: deliver, low: recharge}}"


def ids(path):
    return [variant.id for variant in em.assign(path, 1, 3, practice=100).practice]


def test_the_rules_that_vet_keep_their_names():
    for topic, names in vetting.RULES.items():
        assert set(names.split()) <= {rule.attempts.__name__ for rule in topic_named(topic).slips}, topic


def test_new_slips_wordings_printers_and_estimates_change_no_variant(exercise, monkeypatch):
    path = exercise("V_2(low)", "V*(low)", vary=VARY, more="places: 1")
    before = ids(path)
    assert 20 < len(before) < 24

    @misreading
    def new_way(mdp, run):
        """Harmless for some numbers only, and under a name that vets."""
        yield Attempt("off-by-one", "", lambda entry, read: [read(entry) + 100 * (int(mdp.given["R"]) % 2)])

    def with_new_way(name):
        topic = topic_named(name)
        slips = (new_way, *topic.slips)
        return topic._replace(slips=slips) if isinstance(topic, tuple) else replace(topic, slips=slips)

    for module in diagnose, vetting:
        monkeypatch.setattr(module, "topic_named", with_new_way)
    monkeypatch.setattr("exactmdp.topics.iterations.slips.Attempt", lambda *given, detail="": Attempt(*given))
    monkeypatch.setattr(answers, "parts_text", lambda *given: "the same")
    monkeypatch.setattr(work_estimate, "MAX_WORK", 0)
    assert ids(path) == before


@pytest.mark.parametrize(
    ("ask", "more", "model", "digest"),
    [
        ("V*(low)", "", "drone.yaml", "eb2db06113"),
        ("Q^u(low, deliver)", POLICY, "drone.yaml", "0ae1646927"),
        ("V_3(low)", "", "drone.yaml", "63a3d488a0"),
        ("V_2(low) in place", "", "drone.yaml", "c200d80ce9"),
        ("V*(full) for horizon 3", "", "drone.yaml", "e9ecbfe04f"),
        ("Var^u(full)", POLICY, "drone.yaml", "523f7a87ad"),
        ("gain^safe", POLICY, "drone.yaml", "3d18a63d14"),
        ("V_2(3,3)", "", "russell-norvig", "3496c96ac9"),
        ("V_2(0.5, 0.5)", "", "tiger", "83737851d7"),
    ],
)
def test_the_slips_that_vet_keep_their_figures(exercise, monkeypatch, ask, more, model, digest):
    """A new way to make a slip needs a rule or a name of its own. The figures themselves are tested with each topic."""
    vary = "{R: [4], p: [1/4], gamma: [0.9]}" if model == "drone.yaml" else "{gamma: [0.9]}"
    read, figures = read_exercise(exercise(ask, more=more, model=model, vary=vary)), []
    monkeypatch.setattr(vetting, "_rounds_to", lambda given, *_: figures.append(Fraction(str(given))))
    ways = [tuple(way) for way, _ in vetting.vetted(read.problems[0], CandidateSearch(read).variant(0).worked[0])]
    assert ways and sha256(repr([*zip(ways, figures, strict=True)]).encode()).hexdigest()[:10] == digest


def test_vetting_a_suspect_question_first_changes_no_variant(exercise, monkeypatch):
    vary = "{R: 1..30, p: [1/4, 1/2, 3/4]}"
    file = exercise("V*(full)", "pi*(low)", "V_2(low)", "V_2(full)", more="tidy: {digits: 4}\nplaces: 0", vary=vary)
    found = []
    for often in 1, 10**9:
        monkeypatch.setattr("exactmdp.homework.variants._OFTEN", often)
        search = CandidateSearch(read_exercise(file))
        found.append([(variant.id, variant.answers) for variant in search.fit(0)])
        assert bool(search._suspect()) == (often == 1)
    assert found[0] == found[1] != []
