"""A topic that only declares its quantities can be claimed, explained, diagnosed and graded."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

import exactmdp as em
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.claims.reading.names import quantity_spelled
from exactmdp.topics.core.options import policy_option
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.runs import OPTIMUM
from exactmdp.topics.core.slips import MISREADINGS, MODEL_SLIPS
from exactmdp.topics.core.topic import Topic
from exactmdp.topics.table import SPELLINGS, TOPICS, Listing, topics


@dataclass
class Doubled:
    evaluation: object


def twice(result, state):
    value = result.evaluation.values.exact(state)
    return value if isinstance(value, Infinity) else 2 * value


DOUBLED = Topic(
    "doubled",
    Doubled,
    lambda mdp, policy=None: Doubled(em.evaluate(mdp, policy)),
    lambda result: [],
    options=(policy_option("the policy", required=True),),
    quantities=(Quantity("twice", Arguments.STATE, twice),),
    reason=lambda result, entry: f"It doubles the value of {entry.labels[0]}.",
    slips=(*MISREADINGS, *MODEL_SLIPS),
)


@pytest.fixture
def doubled(monkeypatch):
    monkeypatch.setitem(sys.modules, "exactmdp.topics.doubled", SimpleNamespace(TOPIC=DOUBLED))
    monkeypatch.setitem(TOPICS, "doubled", Listing("doubled"))
    monkeypatch.setitem(SPELLINGS, "doubled", "twice")
    quantity_spelled.cache_clear()
    yield
    quantity_spelled.cache_clear()


def test_a_new_quantity_is_judged_at_numbers_over_ranges_and_as_a_formula(doubled):
    right = ["twice^slow(cool) = 4", "twice^slow(cool) = 2/(1-γ)", "twice^slow(cool) > 4 iff γ > 1/2"]
    assert em.check("racing", right).counts["exact"] == 3
    assert not em.check("racing", "twice^slow(cool) = 2/(1-γ^2) for all γ")


def test_a_new_quantity_gets_its_reason_and_its_slips(doubled):
    verdict = em.check("racing", "twice^slow(cool) = 2")
    assert verdict.reason == "twice^slow(cool) is 4. It doubles the value of cool."
    assert "first-reward-discounted" in verdict.diagnosis.names


def test_a_new_quantity_is_graded(doubled, tmp_path):
    sheet = tmp_path / "answers.csv"
    sheet.write_text("name,twice^slow(cool)\nAda,4\nBob,-4\n")
    grading = em.grade("racing", sheet)
    assert [student.score for student in grading.students] == [1, 0]
    assert [mistake.name for mistake in grading.mistakes] == ["sign"]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("twice(cool) = 4", "is about a policy"),
        ("twice_2^slow(cool) = 4", "takes no index"),
        ("twice^slow(cool) = 4 for horizon 2", "takes no horizon"),
    ],
)
def test_marks_that_fit_no_topic_are_refused(doubled, claim, message):
    with pytest.raises(em.ClaimError, match=message):
        em.check("racing", claim)


def test_an_unknown_quantity_is_an_error():
    with pytest.raises(em.ClaimError, match="no quantity 'gain'"):
        Oracle(em.load("racing")).value(Entry("gain", OPTIMUM))


def test_the_manual_lists_every_quantity():
    manual = (Path(__file__).parents[2] / "docs" / "claims.md").read_text(encoding="utf-8")
    table = manual.partition("## Quantities")[2].partition("\n## ")[0]
    listed = set(re.findall(r"`([A-Za-z]+)", table))
    assert {quantity.name for topic in topics() for quantity in topic.quantities} <= listed


def test_the_table_lists_the_spellings_that_the_topics_declare():
    declared = {t.name: {word for q in t.quantities for word in (q.name.lower(), *q.spellings)} for t in topics()}
    assert {name: set(SPELLINGS.get(name, "").split()) for name in TOPICS} == declared


def test_a_word_that_is_no_quantity_imports_no_topic(monkeypatch):
    monkeypatch.setitem(TOPICS, "absent", Listing("absent"))  # importing it would fail
    assert quantity_spelled.__wrapped__("student") is None
