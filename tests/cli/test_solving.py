"""The commands that print a solver's result."""

import json
import shlex
from fractions import Fraction
from importlib.metadata import version

import pytest

import exactmdp as em
from exactmdp.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        assert main(shlex.split(line)) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line and not status else " ".join((out + err).split())

    return command


def test_solve(run):
    data = run("solve racing --json")
    assert data["values"] == {"cool": "7/2", "warm": "5/2", "overheated": "0"} and "q" not in data
    assert data["optimal_actions"] == {"cool": ["fast"], "warm": ["slow"]} and data["start_value"] == "7/2"
    assert run("solve racing --json --q --state COOL")["q"] == {"cool": {"slow": "11/4", "fast": "7/2"}}
    assert run("solve racing --json --discount 1")["values"]["cool"] == "oo"


def test_solve_with_a_free_symbol(run):
    assert "γ = (5√2 - 5)/9 ≈ 0.230119" in run("solve forest --discount gamma")
    data = run("solve forest --discount gamma --json")
    (point,) = data["breakpoints"]
    low, high = map(Fraction, point["between"])
    assert point["minimal_polynomial"] == ["81", "90", "-25"] and 81 * low**2 + 90 * low < 25 < 81 * high**2 + 90 * high
    assert [case["value"] for case in data["optimal_actions"]["1"]["cases"]][:3] == [["cut"], ["wait", "cut"], ["wait"]]


def test_changes_to_the_rewards_follow_the_settings(run):
    assert run("solve racing --scale -2 --json")["optimal_actions"]["warm"] == ["fast"]
    assert run("solve racing --shift c --set c=1 --json")["values"]["cool"] == "11/2"
    shaped = run("solve racing --shape 'cool=1, warm=2' --discount 0.9 --json")["values"]
    assert (shaped["cool"], shaped["warm"]) == ("29/2", "25/2")  # 31/2 and 29/2, less the potential


def test_a_printed_policy_reads_back(run, tmp_path):
    (tmp_path / "best.json").write_text(json.dumps(best := run("solve grid-4x3 --json")))
    assert run("evaluate grid-4x3 --policy best.json --json")["values"] == best["values"]


@pytest.mark.parametrize("line", ["solve racing", "evaluate racing --policy uniform", "average forest"])
def test_certificates(run, line):
    run(f"{line} --certificate c.json")
    assert run("verify c.json").startswith("Verified")


def test_no_input_is_overwritten(run, tmp_path):
    (tmp_path / "m.yaml").write_text(em.example_text("racing"))
    (tmp_path / "p.txt").write_text("slow")
    assert "is an input" in run("solve m.yaml --certificate m.yaml", 2)
    assert "is an input" in run("explain m.yaml --policy p.txt -o p.txt", 2)
    assert (tmp_path / "p.txt").read_text() == "slow"


def test_iterate(run):
    data = run("iterate racing --sweeps 2 --steps --json")
    assert [step["values"]["cool"] for step in data["steps"]] == ["0", "2", "11/4"] and data["error_bound"] == "3/4"
    assert run("iterate racing --sweeps 1 --order warm,cool --json")["values"]["cool"] == "9/4"
    assert run("iterate racing --sweeps 1 --policy slow --initial 4 --json")["values"]["warm"] == "3"
    assert run("iterate racing --tolerance 1e-9 --cap 3 --json")["stopped"] == "cap"
    assert [s["policy"]["cool"] for s in run("iterate racing --method policy --json")["steps"]] == ["slow", "fast"]
    assert run("iterate racing --method modified --sweeps 2 --rounds 1 --policy slow --json")["values"]["cool"] == "3/2"


def test_regions(run):
    assert len(run("regions russell-norvig --parameter r --range -3 0 --json")["breakpoints"]) == 8
    assert "wait is optimal exactly for (5√2 - 5)/9 ≤ γ ≤ 1" in run("regions forest --state 1 --action wait")
    assert run("regions racing --policy fast --json")["ranges"] == []
    (span,) = run("regions racing --policy fast --beats slow --state cool --json")["ranges"]
    assert span["low"]["exact"] == "0" and span["low_closed"] and not span["high_closed"]
    assert len(run("regions recycling-robot --policy 'high=search, low=recharge' --json")["conditions"]) == 3


def test_horizon_average_chain_and_lp(run):
    assert [stage["values"]["cool"] for stage in run("horizon racing 2 --discount 1 --json")["stages"]] == ["7/2", "2"]
    assert run("horizon racing 1 --final 10 --policy slow --json")["values"]["cool"] == "6"
    average = run("average racing --relative-to warm --json")
    assert average["gain"]["cool"] == "3/2" and average["relative_values"]["cool"] == "1"
    assert run("average racing --blackwell --json")["policy"] == {"cool": "fast", "warm": "slow"}
    assert run("average racing --expand 0 --json")["coefficients"]["0"]["cool"] == "1/2"
    assert run("chain racing --policy fast --json")["expected_steps"]["cool"] == "3"
    assert run("chain racing --policy fast --start cool=1/2,warm=1/2 --steps 1 --json")["expected_return"] == "-4"
    # Russell and Norvig's 0.32776
    assert (
        run("chain russell-norvig --plan up,up,right,right,right --json")["distributions"][-1]["(4,3)"] == "4097/12500"
    )
    programs = run("lp racing --weights 1 --json")
    assert programs["primal"]["value"] == programs["dual"]["value"] == "6"


def test_return(run):
    assert run("return -1 2 6 3 2 --discount 0.5 --json")["returns"] == ["2", "6", "8", "4", "2"]
    assert run("return 2 --forever 7 --discount 0.9 --json")["return"] == "65"
    assert run("return --forever 2 --json")["return"] == "2/(1 - gamma)"
    assert "oscillates" in run("return --forever 1 -1 --discount 1")


def test_options_may_stand_between_positional_arguments(run):
    assert run("explain racing --state warm tree") == run("explain racing tree --state warm")


def test_explain_writes_by_suffix(run, tmp_path):
    run("explain racing --sweep 2 -o a.tex")
    assert (tmp_path / "a.tex").read_text(encoding="utf-8") == em.explain(em.load("racing"), sweep=2).latex()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate racing", "give a policy"),
        ("solve racing --state hot", "no state 'hot'"),
        ("solve racing --json --format latex", "--format has no meaning"),
        ("regions recycling-robot", "Give a value to all but one"),
        ("iterate racing --method policy --sweeps 0", "--sweeps has no meaning"),
        ("iterate racing --method modified", "how many sweeps"),
        ("regions racing --action fast", "one --state"),
        ("regions racing --beats fast", "without --policy"),
        ("horizon racing -1", "whole number"),
        ("chain forest --policy wait --plan wait --start 0", "--policy has no meaning"),
        ("return 1,5 2", "decimals with a point"),
        ("explain racing -o a.pdf", "must end in"),
    ],
)
def test_bad_input(run, line, message):
    assert message in run(line, 2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("explain racing --state cool --state warm", "--state is given two values"),
        ("solve racing --scale 2 --scale 3", "--scale is given two values"),
        ("solve racing --shift ''", "exactmdp: "),
        ("regions russell-norvig --discount 0.9", "name another symbol with --parameter"),
        ("explain russell-norvig thresholds --parameter r --set r=1", "r is the symbol that varies"),
        ("iterate racing --method modified --sweeps 2 --rounds 2 --cap 1", "--cap has no meaning"),
        ("iterate racing --cap -1", "--cap must be"),
        ("explain racing -o a.tex --format markdown", "holds latex, not markdown"),
        ("report racing -o a.pdf", "must end in .html"),
        ("plot racing -o a.svg --kind graph --range 0 1", "--range"),
        ("evaluate forest --discount gamma --policy optimal", "no one policy is optimal for every γ"),
    ],
)
def test_no_option_is_passed_over(run, tmp_path, line, message):
    assert message in run(line, 2) and not any(tmp_path.iterdir())


def test_a_value_may_be_a_negative_symbol(run):
    assert run("return -c 1 --discount 1/2 --json")["return"] == run("return 1/2-c --json")["return"]
    assert run("solve racing --shift -c --set c=1 --json")["values"]["cool"] == "3/2"


def test_formulas_come_with_their_conditions(run, tmp_path):
    (tmp_path / "m.yaml").write_text("{discount: 1, terminal: [e], chain: [[s, e, p, 1], [s, s, 1 - p, 1]]}")
    for command in "solve", "evaluate":
        assert "The formulas hold where p ≠ 0." in run(f"{command} m.yaml")
        assert run(f"{command} m.yaml --json")["nonzero"] == ["p"]
    mixed = "racing --policy 'cool={fast: q, slow: 1 - q}, warm=slow'"
    for line in "average m.yaml", "average m.yaml --expand 1", "chain m.yaml", f"chain {mixed}", f"average {mixed}":
        assert "every probability that has a symbol in it is above 0" in run(line)
    assert "above 0" not in run("average racing")


def test_regions_say_where_a_total_oscillates(run, tmp_path):
    (tmp_path / "m.yaml").write_text("chain: [[a, b, 1, 1], [b, a, 1, -1]]")
    assert "oscillates" in run("regions m.yaml")


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"exactmdp {version('exactmdp')}\n"


def test_a_numbered_state_is_not_taken_for_an_amount(run):
    assert "The value is infinite in states 0, 1, 2" in run("solve forest --discount 1")
