"""An answer that would be too long is refused, with the smaller question."""

import pytest

from exactmdp.cli.main import main


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("variance gambler --policy uniform --discount gamma", "Give γ a number with --discount"),
        ("soft gambler 0.1 --set p=p", "Give p a number with --set"),
        ("evaluate car-rental --policy 0 --discount gamma", "Give γ a number with --discount"),
        ("soft car-rental 0.1", "evaluate the ε-greedy policy"),
        ("stages car-rental --decisions 5", "exactmdp horizon"),
    ],
)
def test_it_is_refused_with_the_smaller_question(line, offer, capsys):
    assert main(line.split()) == 2
    assert offer in capsys.readouterr().err


def test_a_soft_policy_in_several_symbols_is_listed_by_cases(capsys):
    assert main(["soft", "recycling-robot", "0.1"]) == 0
    assert "recharge" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "is_long"),
    [
        ("horizon car-rental 1", False),
        ("horizon car-rental 1 --json", True),
        ("horizon car-rental 1 --json --set cars=5", False),
    ],
)
def test_a_long_answer_is_announced_and_still_given(line, is_long, capsys):
    assert main(line.split()) == 0
    printed = capsys.readouterr()
    assert printed.out
    assert ("--set cars=5" in printed.err and "11,000 digits" in printed.err) if is_long else not printed.err


def test_a_constraint_on_few_states_with_many_transitions_is_met(capsys):
    line = ["constrained", "car-rental", "--constraint", "x((0,0), 0) <= 1.0192", "--start", "(0,0)", "--set", "cars=5"]
    assert main(line) == 0
    assert "≈ 347.2506" in capsys.readouterr().out


def test_a_report_of_two_symbols_offers_only_what_a_report_takes(capsys, tmp_path):
    assert main(["report", "tsitsiklis-van-roy", "-o", str(tmp_path / "page.html")]) == 2
    assert "a report varies one symbol, but ε and γ have no values" in capsys.readouterr().err
