"""Every result has a topic, and a topic in the table gets its command, JSON and working with no other code."""

import argparse
import json
import sys
from dataclasses import dataclass, field
from fractions import Fraction
from types import SimpleNamespace

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.cli.topic_command import TopicCommand
from exactmdp.document.blocks import Heading, Paragraph
from exactmdp.solvers.results.mappings import Result
from exactmdp.topics.core.options import Holds, Option, read_option
from exactmdp.topics.core.topic import Subject, Topic
from exactmdp.topics.table import TOPICS, Listing, topic_named

RACING = em.load("racing")
RESULTS = {
    "solution": lambda: em.solve(RACING),
    "evaluation": lambda: em.evaluate(RACING, "uniform"),
    "sweeps": lambda: em.value_iteration(RACING, 2),
    "first sweep": lambda: em.value_iteration(RACING, 2).steps[0],
    "sweep": lambda: em.value_iteration(RACING, 2, in_place=True).steps[2],
    "rounds": lambda: em.policy_iteration(RACING),
    "round": lambda: em.policy_iteration(RACING).steps[0],
    "modified": lambda: em.modified_policy_iteration(RACING, 2),
    "regions": lambda: em.regions(em.load("forest")),
    "piece": lambda: em.regions(em.load("forest")).pieces[0],
    "point": lambda: em.regions(em.load("forest")).points[0],
    "conditions": lambda: em.optimality_conditions(RACING.subs(gamma="gamma"), "slow"),
}


@pytest.mark.parametrize("name", RESULTS)
def test_each_result_has_a_view_json_and_a_working(name):
    result = RESULTS[name]()
    assert result.mdp.name in str(result)
    assert json.loads(json.dumps(em.as_data(result)))["model"]["name"] == result.mdp.name
    headings = [block for block in em.explain(result).document if isinstance(block, Heading)]
    assert len(headings) > 2  # the title, the conventions, and then the working


def test_each_topic_is_listed_under_its_name_and_has_a_working():
    assert [topic_named(name).name for name in TOPICS] == [*TOPICS]
    assert [name for name in TOPICS if topic_named(name).working is None] == []


def test_flags_that_topics_share_hold_the_same_kind_of_thing():
    kinds = {}
    for name in TOPICS:
        for option in topic_named(name).options:
            assert kinds.setdefault(option.word, option.holds) is option.holds, (name, option.word)


@pytest.mark.parametrize("function", [str, em.as_data, em.explain, em.certificate])
def test_a_result_of_an_unknown_kind_is_an_error_whatever_its_name(function):
    impostor = dataclass(type("Solution", (Result,), {}))()
    with pytest.raises(em.SolverError, match="the result of a solver"):
        function(impostor)


def test_modified_policy_iteration_is_worked_from_its_own_start():
    # By hand: V₁(cool) = 1 + 4/2 = 3, and V₂(cool) = 1 + 3/2.
    text = str(em.explain(RACING, "modified", sweeps=2, rounds=1, policy="slow", initial=4, state="cool"))
    assert "V₁(cool) = 1 + 0.5·V₀(cool) = 1 + 0.5·4 = 3" in text
    assert "V₂(cool) = 1 + 0.5·V₁(cool) = 1 + 0.5·3 = 2.5" in text


@pytest.mark.parametrize(
    ("words", "line"),
    [
        (["1, 2, 3", "return", "--discount", "1/2"], "G₁ = 2 + (1/2)·G₂ = 7/2"),
        (["racing", "ranges", "--policy", "slow", "--beats", "fast"], "The policy is better than the other"),
        (["forest", "--state", "1", "--action", "cut"], "In state 1, cut is optimal exactly for"),
        (["racing", "--sweeps", "2", "--rounds", "1"], "Modified policy iteration"),
    ],
)
def test_explain_takes_each_topic_with_its_options(words, line, capsys):
    assert main(["explain", *words]) == 0
    assert line in capsys.readouterr().out


@dataclass(frozen=True)
class Count(Result):
    total: Fraction
    source: object = field(repr=False)


def run_new_topic(monkeypatch, capsys, topic, words):
    monkeypatch.setitem(sys.modules, f"exactmdp.topics.{topic.name}", SimpleNamespace(TOPIC=topic))
    monkeypatch.setitem(TOPICS, topic.name, Listing(topic.name, "count"))
    command, parser = TopicCommand(topic.name, topic.name), argparse.ArgumentParser()
    command.add_arguments(parser)
    assert command.run(parser.parse_args(words)) == 0
    return capsys.readouterr().out


def test_a_new_topic_is_a_command_with_json_and_a_working(monkeypatch, capsys):
    topic = Topic(
        "actions",
        Count,
        lambda mdp, of: Count(Fraction(len(mdp.actions(of))), mdp),
        lambda count: [Paragraph(f"{count.total} actions")],
        options=(Option("of", Holds.STATE, "the state", required=True),),
        working=lambda count, focus: [Heading(f"Counting to {count.total}", 2)],
    )
    assert run_new_topic(monkeypatch, capsys, topic, ["racing", "--of", "cool"]) == "2 actions\n"
    assert json.loads(run_new_topic(monkeypatch, capsys, topic, ["racing", "--of", "cool", "--json"])) == {"total": "2"}
    assert "Counting to 2" in str(em.explain(RACING, of="warm"))
    with pytest.raises(em.ExactMDPError, match="give --of STATE"):
        run_new_topic(monkeypatch, capsys, topic, ["racing"])


def test_a_topic_need_not_be_about_a_model(monkeypatch, capsys):
    topic = Topic(
        "letters",
        Count,
        lambda text: Count(Fraction(len(text)), text),
        lambda count: [Paragraph(f"{count.total} letters")],
        subject=Subject("WORD", "a word", lambda words, values: words[0]),
    )
    assert run_new_topic(monkeypatch, capsys, topic, ["episode"]) == "7 letters\n"


@pytest.mark.parametrize(
    ("holds", "text", "expected"),
    [
        (Holds.COUNT, " 3", 3),
        (Holds.SWITCH, "No", False),
        (Holds.RANGE, "-3 0", ("-3", "0")),
        (Holds.START, "warm", "warm"),
        (Holds.START, "cool=1/2, warm=1/2", {"cool": Fraction(1, 2), "warm": Fraction(1, 2)}),
        (Holds.POLICY, "optimal", {"cool": "fast", "warm": "slow"}),
    ],
)
def test_an_option_is_read_by_what_it_holds(holds, text, expected):
    assert read_option(RACING, Option("x", holds, ""), text) == expected


@pytest.mark.parametrize(("holds", "text"), [(Holds.COUNT, "2.5"), (Holds.SWITCH, "maybe"), (Holds.RANGE, "1")])
def test_text_that_does_not_fit_an_option_is_refused(holds, text):
    with pytest.raises(em.SolverError, match=text):
        read_option(RACING, Option("x", holds, ""), text)
