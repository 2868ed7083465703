"""The commands, workings, claims and files of operations research."""

import json
import pickle
from fractions import Fraction as F

import pytest
from generated import small_model

import exactmdp as em
from exactmdp.cli.main import main

FILES = {
    "cost.yaml": em.example_text("maintenance").replace("mend: 7", "mend: w") + "parameters: {w: 7}\n",
    "foreman.yaml": """rates:
  up: {normal: {down: 5}, careful: {down: 2}}
  down: {own: {up: 4}, hired: {up: m}}
reward_rates: {up: {normal: 6, careful: 4}, down: {own: -3, hired: -5}}
parameters: {m: 7}
constraints: {help: "x(down, hired) <= 1/10"}
""",
    "oz.yaml": """chain:
  rain: {rain: 1/2, nice: 1/4, snow: 1/4}
  nice: {rain: 1/2, snow: 1/2}
  snow: {rain: 1/4, nice: 1/4, snow: 1/2}
rewards: {nice: 3, snow: 1}
discount: 0.9
""",
    "sell.yaml": """stages: [{parameters: {price: 3}}, {parameters: {price: 5}}, {parameters: {price: 4}}]
start: own
forbidden: [own]
transitions:
  own: {keep: own, sell: {sold: [1, price]}}
  sold: {keep: sold}
""",
}
AVERAGE = "criterion: average\n"
ROUNDS = AVERAGE + "relative-to: 6\npolicy pi_0: *=run\n"
LIMITED = AVERAGE + "constraint: x(*, mend) + x(*, repair) <= 8%\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path


def verdict(model, text):
    found = em.check(em.load(model), text)
    return found[-1] if isinstance(found, em.Verdicts) else found


@pytest.mark.parametrize(
    ("model", "lines", "right", "wrong", "slip"),
    [
        ("maintenance", ROUNDS, "V^pi_0(2) = 220/39", "V^pi_0(2) = 200/39", "other-reference"),
        ("maintenance", ROUNDS, "V^pi_0(2) = 220/39", "V^pi_0(2) = 11170/4563", "bias-for-relative"),
        ("maintenance", ROUNDS, "test^pi_0(3, run) = 310/39", "test^pi_0(3, run) = 290/39", "other-test"),
        ("maintenance", ROUNDS + "tests: tijms\n", "Q^pi_1(3, run) = 2231/325", "Q^pi_1(3, run) = 7", None),
        ("maintenance", ROUNDS, "h^pi_0(2) = 220/39", "h^pi_0(2) = 11170/4563", "bias-for-relative"),
        ("maintenance", ROUNDS, "h(4) = 5", "bias(4) = 5", None),
        ("maintenance", ROUNDS, "pi_1(3) = mend", "pi_2(3) = mend", None),
        ("maintenance", ROUNDS, "gain^pi_1 = 29/65", "gain^pi_2 = 29/65", None),
        ("maintenance", ROUNDS, "pi_2 is optimal", "pi_1 is optimal", None),
        ("maintenance", AVERAGE, "pi* = {2: run, 3: run, 4: mend}", "pi* = {2: run, 3: mend, 4: mend}", None),
        ("toymaker", AVERAGE, "V_3(good) = 10.22", "V_3(good) = 8.2", "off-by-one"),
        ("toymaker", AVERAGE + "relative-to: poor\n", "V_3(good) = 9.99", "V_3(good) = 10.22", "not-relative"),
        ("toymaker", "", "lower_3 = 1.93", "lower_3 = 2.02", "bounds-swapped"),
        ("toymaker", AVERAGE, "pi*_2(good) = advertise", "pi*_1(good) = advertise", None),
        ("maintenance", AVERAGE, "dual(4, mend) = 5/219", "dual(4, mend) = 1", "probability-for-frequency"),
        ("maintenance", AVERAGE, "frequency(1, run) = 40/73", "lpvalue = 20/39", None),
        ("maintenance", LIMITED, "constrained = 387/875", "constrained = 95/219", "constraints-ignored"),
        ("maintenance", LIMITED, "chance(3, run) = 50/87", "chance(3, run) = 1/35", "frequency-for-probability"),
        ("maintenance", LIMITED, "price(1) = 44/35", "shadowprice = -44/35", "sign"),
        ("cost.yaml", AVERAGE, "run is optimal at 3 iff w >= 1445/219", "run is optimal at 3 iff w > 1445/219", None),
        ("cost.yaml", "", "gain = 95/219 for w >= 7", "gain = 95/219 for w >= 6", None),
        ("cost.yaml", AVERAGE, "breakpoint(w) = 1445/219", "breakpoint(w) = 7", None),
        ("cost.yaml", ROUNDS, "pi_0 is not optimal for all w", "pi_0 is optimal for w > 9", None),
        ("foreman.yaml", "", "pi*(up) = careful", "normal is optimal at up", None),
        ("maintenance", "criterion: discounted\n", "gain = 95/219", "gain = 0", None),
        ("foreman.yaml", "", "gain = 2", "gain = 9/14", "times-ignored"),
        ("foreman.yaml", "", "gain^{up=careful, down=hired} = (4m - 10)/(m + 2) for all m", "gain = 2 for m > 6", None),
        ("foreman.yaml", "", "passage^{up=careful, down=own}(up, up) = 3/4", "bias(up) = 1", None),
        ("oz.yaml", "", "passage(rain, nice) = 4", "passage(rain, nice) = 8/3", "direction-reversed"),
        ("oz.yaml", "", "recurrence(rain) = 5/2", "recurrence(rain) = 2/5", "share-for-time"),
        ("oz.yaml", "", "index(snow) = 67/49", "gittins(snow) = 670/49", "retirement-index"),
        ("oz.yaml", "", "indexable = yes", "indexable = No", None),
        ("sell.yaml", "", "startvalue = 5", "V*(3,own) = 0", None),
        (
            "racing",
            "decisions: 3\nforbidden: warm\n",
            "stagevalue_3(cool) = 1",
            "stagevalue_3(cool) = 2",
            "forbidden-allowed",
        ),
        ("racing", "decisions: 3\n", "stagevalue_1(cool) = 25/8", "stagevalue_1(cool) = 2", "stages-left"),
    ],
)
def test_claims_and_their_slips(model, lines, right, wrong, slip):
    assert verdict(model, lines + right).status == "exact"
    found = verdict(model, lines + wrong)
    assert found.status == "wrong" and (slip is None or slip in found.diagnosis.names)


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        ("maintenance", AVERAGE + "V*(2) = 5", "relative-to"),
        ("maintenance", "policy pi_0: *=run\ngain^pi_1 = 29/65", "criterion: average"),
        ("maintenance", AVERAGE + "advantage(2, run) = 0", "average criterion"),
        ("maintenance", AVERAGE + "constrained = 0.44", "no constraints"),
        ("maintenance", AVERAGE + "constraint: x(*, mend) + x(*, repair) <= 19/219\nprice(1) = 0", "several prices"),
        ("maintenance", AVERAGE + "constraint: x(1) >= 0\nprice(2) = 0", "no constraint"),
        ("oz.yaml", "indexable = 3", "yes or no"),
    ],
)
def test_what_has_no_one_answer_is_refused(model, text, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        verdict(model, text)


def test_a_figure_that_differs_between_optimal_solutions_gets_no_verdict():
    twins = em.MDP([("s", "a", "s", 1, 1), ("s", "b", "s", 1, 1), ("s", "c", "s", 1, 2)])
    for claim in "frequency(s, a) = 1/2", "chance(s, b) = 0":
        with pytest.raises(em.ClaimError, match="differs between them"):
            em.check(twins, f"{AVERAGE}constraint: x(s, c) <= 1/2\n{claim}")
    assert em.check(twins, f"{AVERAGE}constraint: x(s, c) <= 1/2\nchance(s, c) = 1/2")


def test_a_sheet_is_graded(folder, capsys):
    header = 'name,gain^pi_1,pi_1(3),"test^pi_0(3, run)",constrained,price(1)'
    settings = (
        'criterion: average\nrelative-to: 6\npolicy pi_0: *=run\n"constraint: x(*, mend) + x(*, repair) <= 0.08"\n'
    )
    (folder / "class.csv").write_text(
        f"{settings}{header}\nAda,0.4462,mend,7.949,0.4423,44/35\nBo,0.51,run,7.436,0.4338,0\n"
    )
    main(["grade", "maintenance", "class.csv", "--json"])
    students = json.loads(capsys.readouterr().out)["students"]
    assert [student["score"] for student in students] == ["5", "0"]


@pytest.mark.parametrize(
    "words",
    [
        "iterate cost.yaml --criterion average --method policy --tests hillier",
        "iterate foreman.yaml --criterion average --sweeps 3 --steps --q",
        "iterate toymaker --criterion average --policy uniform --tolerance 0.01",
        "lp foreman.yaml --criterion average --relative-to up",
        "regions foreman.yaml --criterion average --q",
        "regions cost.yaml --criterion average --policy *=run --beats *=mend",
        "average cost.yaml --set w=w --relative-to 6",
        "constrained foreman.yaml --criterion average",
        "indices oz.yaml",
        "passage foreman.yaml --policy optimal --to up",
        "stages sell.yaml --start sold",
    ],
)
def test_each_command_in_each_form(words, capsys):
    assert main([*words.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["model"]
    assert main([*words.split(), "--format", "latex"]) == 0


def test_every_result_has_a_view_and_a_working():
    for seed in range(24):
        mdp = small_model(seed, ["1"]).replace(times={"s0": 2} if seed % 2 else None)
        free = small_model(seed, rewards=[0, 1, "w"], states=2)
        results = [
            em.policy_iteration(mdp, "uniform", criterion="average"),
            em.value_iteration(mdp, 2, criterion="average"),
            em.linear_programs(mdp, criterion="average"),
            em.constrained(mdp, "x(s0) <= 1", "average", start="s0"),
            em.average_reward(mdp),
            em.chain(mdp, "uniform"),
            em.indices(small_model(seed, actions=1)),
            em.solve_stages(small_model(seed), 2, forbidden=["s0"] * (seed % 2 and small_model(seed).discount > 0)),
            *([em.regions(free, "w", criterion="average")] if "w" in free.symbols else []),
        ]
        for result in results:
            assert json.dumps(em.as_data(result)) and len(em.explain(result).latex()) > len(str(result)) / 4
        assert "Mean passage times" in str(em.explain(mdp, "passage", policy="uniform"))


def test_pictures_are_about_the_long_run(capsys):
    assert (
        main(["plot", "cost.yaml", "--criterion", "average", "--parameter", "w", "--range", "0", "9", "-o", "gain.svg"])
        == 0
    )
    assert "gain against w" in capsys.readouterr().out
    rows = [("s", "grab", "t", 1, 9), ("s", "stay", "s", 1, 1), ("t", "-", "t", 1, 0)]
    mdp = em.MDP(rows, discount="1/2")
    staying = em.dot(mdp, "stay")
    assert em.dot(mdp) != staying == em.dot(mdp, criterion="average")
    assert em.dot(em.policy_iteration(mdp, criterion="average")) == staying
    assert em.dot(em.constrained(mdp, "x(s, grab) <= 0", start="s")) == staying


def test_results_can_be_stored():
    machine = em.load("maintenance")
    for result in em.policy_iteration(machine, criterion="average"), em.constrained(machine, "x(1) <= 0.8", "average"):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize("suffix", ["yaml", "json"])
@pytest.mark.parametrize("name", ["foreman.yaml", "sell.yaml"])
def test_a_saved_model_is_the_same(name, suffix):
    em.save(mdp := em.load(name), f"copy.{suffix}")
    assert str(copy := em.load(f"copy.{suffix}")) == str(mdp) and copy.extras == mdp.extras
    assert name != "sell.yaml" or em.solve_stages(copy).start_value == 5


def test_symbols_reach_times_and_bounds():
    mdp = em.MDP([("s", "a", "s", 1, 6), ("s", "b", "s", 1, 1)], times={"s": {"a": "t"}}, constraints="x(s, a) <= b")
    assert em.constrained(mdp.subs(t=2, b="1/4"), criterion="average").value == 2
    assert em.average_reward(mdp.subs(t=4, b=0)).gain["s"] == F(3, 2)


ROWS = "transitions: {a: {go: b}, b: {go: a}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS + "times: {a: 0}", "bad.yaml:2: the mean time of 'go' in 'a' is 0"),
        (ROWS + "times: {a: {og: 1}}", "bad.yaml:2: .*no action 'og'"),
        (ROWS + "times: 2\ndiscount: 0.9", "bad.yaml:3: .*no discount per step"),
        (ROWS + "constraints: ['x(a) + 1 <= 2']", "bad.yaml:2: constraint 1: cannot read the term '1'"),
        (ROWS + "constraints: {c: x(a) < 2}", "the relation is <=, >= or ="),
        (ROWS + "constraints: {c: {costs: {a: 1}}}", "one of 'at_most'"),
        (ROWS + "constraints:\n - x(c) <= 1", "no state 'c'"),
        (ROWS + "final: 3", "belongs to a model that has 'stages'"),
        (ROWS + "stages: 2\nforbidden: [c]", "bad.yaml:3: .*no state 'c'"),
        (ROWS + "stages: 2\nstage: t", "no probability or reward has the symbol 't'"),
        (ROWS + "stages: 99999999", "from 1 to 10,000"),
        ("stages: [{transitions: {a: {go: b}}}, {transitions: {c: {go: d}}}]", "stage 1 leads to 'b'"),
        ("rates: {a: {b: -1}, b: {a: 1}}", "bad.yaml:1: the rates of 'go' in 'a' include -1"),
        ("rates: {a: {go: {a: 1, reward: 2}}}", "per unit of time, or per jump"),
        ("rates: {a: {a: 1}}\nrewards: {a: 1}", "bad.yaml:2: .*'reward_rates'"),
    ],
)
def test_bad_files(folder, text, message):
    (folder / "bad.yaml").write_text(text)
    with pytest.raises(em.ExactMDPError, match=message):
        em.load("bad.yaml")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("solve sell.yaml --discount 0.9", "takes its discount as it is built"),
        ("horizon sell.yaml 3", "its own stages"),
        ("convert foreman.yaml out.csv", "cannot hold times"),
        ("iterate toymaker --criterion avg", "'average' or 'discounted'"),
        ("iterate racing --relative-to cool", "only with criterion"),
        ("iterate racing --policy slow --sweeps n --steps --json", "stand for all the sweeps"),
        ("regions toymaker --criterion average", "γ plays no part"),
        ("indices taxicab --discount 0.9 --passive cruise", "one other action"),
        ("constrained toymaker --discount 0.9 --constraint x(good)<=1", "--start"),
    ],
)
def test_questions_that_cannot_be_answered(words, message, capsys):
    assert main(words.split()) == 2
    assert message in " ".join(capsys.readouterr().err.split())


def test_json_gives_the_relative_values_of_each_piece(folder, capsys):
    (folder / "loop.yaml").write_text("transitions: [[a, go, b, 1, r], [a, stay, a, 1, 1], [b, go, a, 1, 0]]")
    assert main(["average", "loop.yaml", "--relative-to", "b", "--json"]) == 0
    pieces = json.loads(capsys.readouterr().out)["pieces"]
    assert [piece["relative_values"] for piece in pieces] == [{"a": "1", "b": "0"}, {"a": "r/2", "b": "0"}]
