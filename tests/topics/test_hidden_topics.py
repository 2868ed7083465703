"""Hidden states from the command line: views, working, pictures, claims and grading."""

import json

import pytest

import exactmdp as em
from exactmdp.cli.main import main


@pytest.fixture
def run(capsys):
    def run(*words, status=0):
        assert main([*map(str, words)]) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.mark.parametrize(
    ("model", "lines", "status"),
    [
        ("tiger", "b(left | listen left, listen left) = 289/298", "exact"),
        ("tiger", "b(left | (listen, left), (open-left, left)) = 0.85", "wrong"),
        ("tiger", "obs(left | listen left, listen) = 0.745", "exact"),
        ("tiger", "history: listen left, listen right\nb_1(left) = 0.85", "exact"),
        ("tiger", "b(left | listen left, listen left) > 0.9 iff p > 3/4", "exact"),
        ("tiger", "b(left | listen left) > 1/2 for all p", "wrong"),
        ("tiger", "start: left=x\nb(left | listen left) >= x for all x", "exact"),
        ("tiger", "start: left=x\nb(left | listen left) = 0.85x for all x", "wrong"),
        ("tiger", "V*(0.5, 0.5) = 1.933439 at γ = 3/4", "rounded"),
        ("tiger", "V*(0.5, 0.5) = -1.95 for horizon 2", "exact"),
        ("tiger", "horizon: 2\nhistory: listen left\nobs(left | listen) = 0.745", "exact"),
        ("tiger", "V_1(left=0.95) = 4.5", "exact"),
        ("tiger", "start: 0.95, 0.05\nV_1(start) = 4.5", "exact"),
        ("tiger", "A*_1(0.1, 0.9) = {listen}", "wrong"),
        ("tiger", "pi*(after listen left, listen left) = open-right", "exact"),
        ("tiger", "listen is optimal at (0.01, 0.99)", "wrong"),
        ("tiger", "Q_1((0.5, 0.5), open-left) = -45", "exact"),
        ("tiger", "switch_1(left, listen, open-left) = 1/10", "exact"),
        ("tiger", "controller: listen\nV(0.5, 0.5) = -1/(1 - γ) for all γ", "exact"),
        ("tiger", "pi_1(0.05, 0.95) = open-left", "exact"),
        ("tiger", "pi_2(0.05, 0.95) = open-left", "wrong"),
        ("tiger", "controller: listen\nhorizon: 2\nb(left | listen left) = 0.85", "exact"),
        ("crying-baby", "switch(hungry) = 1645/5832", "exact"),
        ("crying-baby", "P(crying | ignore) = 0.485", "exact"),
        ("crying-baby", "pi*(hungry=0.28) = feed", "wrong"),
        ("two-state", "final: B=1\nV_1(A) = 0.9", "exact"),
    ],
)
def test_verdicts(model, lines, status):
    assert [verdict.status for verdict in em.check(model, lines.split("\n"))] == [status]


@pytest.mark.parametrize(
    ("claim", "slip"),
    [
        ("P(hungry | ignore crying) = 0.44", "not-normalised"),  # 0.8·0.55
        ("P(hungry | ignore quiet) = 29/110", "observed-before-move"),  # 2/11 + 0.1·9/11
        ("P(hungry | ignore quiet) = 2/11", "move-left-out"),
        ("P(hungry | ignore quiet) = 0.55", "observation-left-out"),
        ("V_2(0.5, 0.5) = -10", "discount-dropped"),
        ("Q_2((0.5, 0.5), ignore) = -7.43045", "not-normalised"),  # -5 + 0.9·(0.485·(-4.4) + 0.515·(-1.1))
    ],
)
def test_slips(claim, slip):
    assert slip in [found.name for found in em.check("crying-baby", claim).diagnosis.slips]


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("P(left | listen) = 0.5", "a state and an observation"),
        ("V*(0.5) = 1", "say which state"),
        ("switch(left) = 0.04", "changes at 2 beliefs"),
        ("V*(x, 1 - x) = 1", "made of numbers"),
        ("V*(start) > 0 for all γ", "needs a number"),
        ("V*(b) = 1", "say which belief"),
        ("b(left | listen left) = 0.85 with history = listen left", "both in the brackets and before"),
        ("gain = 1", "no meaning"),
    ],
)
def test_claims_that_are_refused(claim, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.check("tiger", claim)


def test_the_new_names_leave_claims_about_an_mdp_alone(tmp_path):
    mdp = em.MDP([("b", "go", "end", 1, "b*(1 - p)")], ["end"], discount=1)
    (tmp_path / "c.txt").write_text("Part b (hard)\nV*(cool) = 3.5\n")
    assert em.check("racing", tmp_path / "c.txt")
    assert em.check(mdp, "V*(b) = b(1 - p)").status == "exact"


def test_grading(run, tmp_path):
    (tmp_path / "a.csv").write_text(
        'name,P(hungry | ignore crying),"V*(0.5, 0.5)",pi*(hungry=0.3),switch(hungry),'
        "belief with history = ignore quiet\n"
        'Ann,0.907,-24.67,feed,0.282,"[0.786, 0.214]"\nBob,0.44,24.67,ignore,0.718,"[0.405, 0.11]"\n'
    )
    ann, bob = em.grade("crying-baby", tmp_path / "a.csv").students
    assert (ann.score, bob.score) == (5, 0)
    assert "not normalised" in run("grade", "crying-baby", tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("words", "line"),
    [
        (["crying-baby", "--history", "ignore crying"], "m(hungry) = 0.1·0.5 + 1·0.5 = 0.55"),
        (["tiger", "belief", "--history", "listen left, listen left", "--update", "2"], "w(left) = 0.85·0.85 = 0.7225"),
        (["tiger", "horizon", "--stage", "2"], "g(listen, left, 1)(left) = 0.95·1·0.85·10 = 8.075"),
        (["crying-baby"], "so x ≈ 0.2821"),
        (["tiger"], "These are the same vectors again"),
        (["tiger", "--controller", "listen"], "V(listen, left) = -1 + 0.95·V(listen, left)"),
        (["tiger", "equations"], "V(b) = max"),
    ],
)
def test_working(run, words, line):
    assert line in run("explain", *words)
    assert run("explain", *words, "--format", "latex").endswith(r"\end{document}")


def test_the_controller_that_solve_prints_can_be_evaluated(run, tmp_path):
    (tmp_path / "best.json").write_text(printed := run("solve", "tiger", "--json"), encoding="utf-8")
    again = json.loads(run("evaluate", "tiger", "--controller", tmp_path / "best.json", "--json"))
    assert again["value"] == json.loads(printed)["value"] == "4063900/209789"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.pg", "0 1 1 0\n1 0 0 0\n"),
        ("c.txt", "# calm first\ncalm: ignore, crying → fed, * → calm\nfed: feed → calm\n"),
        ("c.yaml", "calm: {action: ignore, next: {crying: fed, quiet: calm}}\nfed: {action: feed, next: calm}\n"),
    ],
)
def test_controllers_from_files(run, tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert "-796050/48821" in run("evaluate", "crying-baby", "--controller", tmp_path / name)


def test_pictures(run, tmp_path):
    run("plot", "crying-baby", "--kind", "vectors", "-o", tmp_path / "v.svg")
    assert "1645/5832" in (tmp_path / "v.svg").read_text("utf-8")
    run("plot", "crying-baby", "-o", tmp_path / "g.svg")
    assert ">quiet<" in (tmp_path / "g.svg").read_text("utf-8")
    assert em.dot(em.load("tiger")).count("shape=box") == 9
    lines = em.plot(em.finite_horizon(em.load("tiger"), 1)).figure.axes[0].lines
    assert [[*line.get_xydata().flat] for line in lines if line.get_linewidth() > 2][1] == [0.1, -1, 0.9, -1]


@pytest.mark.parametrize("words", ["iterate", "regions", "average", "chain", "lp", "variance", "explain sweeps"])
def test_a_command_that_needs_the_state_refuses_by_name(run, words):
    command, *rest = words.split()
    assert "this is a POMDP" in run(command, "tiger", *rest, status=2)


def test_the_underlying_mdp(run):
    assert json.loads(run("solve", "tiger", "--underlying", "--json"))["values"] == {"left": "200", "right": "200"}
    run("check", "tiger", "V*(left) = 200", "--underlying")
    assert "no meaning for a POMDP" in run("solve", "tiger", "--q", status=2)
    assert "without observations" in run("solve", "racing", "--rounds", "2", status=2)


def test_a_paper_states_the_observations(run, tmp_path):
    (tmp_path / "ex.yaml").write_text(
        "exercise: Tiger\nmodel: tiger\nvary: {p: [0.7]}\nquestions:\n"
        '  - ask: "b(left | listen left)"\n  - ask: "V_2(0.9, 0.1)"\n'
    )
    run("assign", tmp_path / "ex.yaml", "--variants", "1", "-o", tmp_path / "out")
    assert "state entered" in (tmp_path / "out" / "all-papers.tex").read_text("utf-8")


@pytest.mark.parametrize("lines", [["horizon: 2", "controller: feed"], ["controller: feed", "horizon: 2"]])
def test_neither_a_horizon_nor_a_controller_is_passed_over(lines):
    with pytest.raises(em.ClaimError, match="a controller takes no horizon"):
        em.check("crying-baby", [*lines, "V(sated) = -9.5"])


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("b = (0.5, 0.5)", "exact"),
        ("b_1 = [0.85, 0.15]", "exact"),
        ("b₁ = (0.85, 0.15)", "exact"),
        ("b2 = (1, 0)", "wrong"),
    ],
)
def test_a_whole_belief_is_claimed_as_b(claim, status):
    verdicts = em.check("tiger", ["history: listen left, listen right", claim])
    assert [verdict.status for verdict in verdicts] == [status, status]
