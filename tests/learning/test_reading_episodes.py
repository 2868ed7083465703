"""Episodes as people write them give the same steps, or a question."""

from fractions import Fraction as F

import pytest

import exactmdp as em

STEPS = [[("B", "east", "C", -1), ("C", "exit", "x", F(1, 2))], [("C", "exit", "x", 10)]]
FILES = {
    "tuples.txt": "Episode 1: (B, east, C, −1), (C, exit, x, 0.5)\nEpisode 2: (C, exit, x, +10)",
    "wrapped.txt": "My episodes\n\nEpisode 1\nB, east, C, -1\n\nC, exit, x, 1/2  # half\nEpisode 2\nC, exit, x, 10\n",
    "sars.txt": "⟨B, east, -1, C⟩ → ⟨C, exit, .5, x⟩\n<C, exit, 10, x>",
    "paths.txt": "1. B, east, -1, C, exit, 0.5, x\n2. C, exit, 10, x",
    "spaces.txt": "B east C -1\nC exit x 0.5\nC exit x 10",
    "table.md": "| s | a | r | s' |\n|---|---|---|---|\n| B | east | -1 | C |\n"
    "| C | exit | 0.5 | x |\n| C | exit | 10 | x |",
    "plain.csv": "B,east,C,-1\nC,exit,x,0.5\nC,exit,x,10",
    "german.csv": "Blatt 3;;;;\nEpisode;State;Action;Reward;Next state\n1;B;east;-1;C\n;C;exit;0,5;x\n\n2;C;exit;10;x",
    "gym.csv": ",obs,action,reward,next_obs,done\n0,B,east,-1,C,False\n1,C,exit,0.5,x,True\n2,C,exit,10,x,True",
    "rows.csv": "episode,t,state,action,reward\n1,0,B,east,-1\n1,1,C,exit,0.5\n1,2,x,,\n2,0,C,exit,10\n2,1,x,,",
    "lists.yaml": "terminal: [x]\nepisodes:\n- [[B, east, C, -1], [C, exit, x, 0.5]]\n- [[C, exit, x, 10]]",
    "round.yaml": "- (B, east, C, -1), (C, exit, x, 0.5)\n- - (C, exit, x, 10)",
    "block.yaml": "episodes: |\n  B, east, -1, C, exit, 0.5, x\n  C, exit, 10, x",
    "keys.json": '[{"s":"B","a":"east","next":"C","r":-1},{"s":"C","a":"exit","next":"x","r":0.5},'
    '{"s":"C","a":"exit","next":"x","r":10}]',
}


def steps_of(log):
    return [[step[:4] for step in episode] for episode in log]


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_steps(name, tmp_path):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8")
    log = em.episodes(tmp_path / name)
    assert (steps_of(log), log.terminal, log.unclear_end) == (STEPS, ("x",), None)


def test_python_lists_frames_and_workbooks(tmp_path):
    import openpyxl

    flat = [step for episode in STEPS for step in episode]
    book = openpyxl.Workbook()
    for row in [["Episodes"], [], ["s", "a", "s′", "r"], *([*step[:3], float(step[3])] for step in flat)]:
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    for source in STEPS, flat, iter(flat), [(s, a, r, t) for s, a, t, r in flat], tmp_path / "log.xlsx":
        assert steps_of(em.episodes(source)) == STEPS
    frame = pytest.importorskip("pandas").DataFrame(flat, columns=["state", "action", "next_state", "reward"])
    assert steps_of(em.episodes(frame)) == STEPS


@pytest.mark.parametrize(
    ("source", "steps"),
    [
        ("A, 0, B, 0", [("A", "go", "B", 0), ("B", "go", "end", 0)]),
        (["A", 0, "B", 1], [("A", "go", "B", 0), ("B", "go", "end", 1)]),
        ([["A", 0, "B", 1]], [("A", "go", "B", 0), ("B", "go", "end", 1)]),
        ("(A, 0), (B, 1)", [("A", "go", "B", 0), ("B", "go", "end", 1)]),
        ("Episode 1\nA, 0\nB, 1", [("A", "go", "B", 0), ("B", "go", "end", 1)]),
        ("A + 3 → B−4 → terminate", [("A", "go", "B", 3), ("B", "go", "terminate", -4)]),
        ("A, up, 1, B, down\nB, down, 2, x", [("A", "up", "B", 1), ("B", "down", "x", 2)]),
        ("A, 2, B", [("A", "go", "B", 2)]),
        ("C → B → end", [("C", "go", "B", 0), ("B", "go", "end", 0)]),
        ("((1, 1), up, (1,2), -0.04)", [("(1,1)", "up", "(1,2)", F(-1, 25))]),
        ([((1, 1), "up", (1, 2), 3)], [((1, 1), "up", (1, 2), 3)]),
        ([(0, 1, 2, 5), (2, 0, 3, 1)], [(0, 1, 2, 5), (2, 0, 3, 1)]),
        ([[0, 1, 2, 5], [2, 0, 3, 1]], [(0, 1, 2, 5), (2, 0, 3, 1)]),
        ("1, up, 0.5, 2", [("1", "up", "2", F(1, 2))]),
    ],
)
def test_short_forms(source, steps):
    assert steps_of(em.episodes(source)) == [steps]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("1, up, 2, 3\n2, up, 3, 1", {}, "line 1: are the fields"),
        ("A, 0, B, 0\nB, 1, C, 5", {}, "are the fields"),
        ([(0, 1, 0, 2), (2, 0, 7, 3)], {}, "are the fields"),
        ("A, up, B, 1\nB, up, C\nC, up, D, 1", {}, "line 2: .* as other rows are"),
        ("Episode 1\nA, up, B, 1\nC, up, x, 1", {}, "line 3: this step starts in 'C'"),
        ("A, up, x, 1\nx, up, A, 1", {"terminal": ["x"]}, "line 2: 'x' is terminal"),
        ("A, up, goal, 1", {"terminal": ["gaol"]}, "Did you mean 'goal'"),
        ("cool, up, warm, 1\nWarm, up, x, 1", {}, "one state or two"),
        ("cool, slow, cool, 1\ncool, slow, warm, 1", {"model": "racing"}, "line 2: .* never leads to 'warm'"),
        ("cool, slow, cool, 2", {"model": "racing"}, "pays 1"),
        ("cool, fly, cool, 1", {"model": "racing"}, "no action 'fly'"),
        ("Discount of 0.9\nA, up, B, 1", {}, "seems to give a setting"),
        ("discont: 0.9\nA, up, B, 1", {}, "Did you mean 'discount'"),
        ("state, action, next, rewrd\nA, up, B, 1", {}, "'rewrd' is not known"),
        ("A, up, 0\nB, up, 1", {}, "line 2: is this the next step"),
        ("missing.txt", {}, "cannot read the file"),
        ("", {}, "no steps"),
        ([1, 2, 3], {}, "are the fields"),
        (7, {}, "text, a file or a list"),
    ],
)
def test_what_is_unclear_or_wrong_is_refused(source, options, cause):
    with pytest.raises(em.ExactMDPError, match=cause):
        em.episodes(source, **options)


def test_fields_or_a_model_settle_the_order():
    assert steps_of(em.episodes("1, up, 2, 3", fields="s, a, r, s'")) == [[("1", "up", "3", 2)]]
    mdp = em.MDP([(1, "up", 3, 1, 2)], [3])
    assert steps_of(em.episodes("1, up, 2, 3", model=mdp)) == [[(1, "up", 3, 2)]]


def test_an_unclear_end_is_asked_about_only_where_it_matters():
    log = em.episodes("A, up, B, 1\n\nB, up, A, 1\nA, up, x, 0", ["x"])
    assert em.learn(log, "td", discount=1, step_size=1).values["B"] == 2
    with pytest.raises(em.SolverError, match="line 3: does an episode end"):
        em.learn(log, "first-visit", discount=1)


def test_sarsa_needs_the_action_after_an_unfinished_episode():
    options = {"discount": 1, "step_size": 1, "initial": {"B": {"up": 3, "down": 5}}}
    assert em.learn(em.episodes("A, up, 1, B, up", []), "sarsa", **options).q["A", "up"] == 4
    with pytest.raises(em.SolverError, match="needs the action that came next"):
        em.learn(em.episodes("A, up, 1, B", []), "sarsa", **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "Q(A, up) = 1, Q(A, down) = 2\nQ(B, up) = 0.5; Q[B][down] = -4"),
        ("q.txt", "A, up = 1, A, down = 2, (B, up) = 1/2, (b, Down) = -4"),
        ("q.txt", "   up  down\nA  1  2\nB  0.5  -4"),
        ("q.csv", "Table 1\nstate;up;down\nA;1;2\nB;0,5;-4"),
        ("q.csv", ",A,B\nup,1,0.5\ndown,2,-4"),
        ("q.csv", "state,action,Q\nA,up,1\nA,down,2\nB,up,0.5\nB,down,-4"),
        ("q.csv", "up,state,down,notes\n1,A,2,checked\n0.5,B,-4,"),
        ("q.yaml", "A: {up: 1, down: 2}\nB: {up: 0.5, down: -4}"),
    ],
)
def test_tables_of_initial_values(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    (tmp_path / "log.txt").write_text(f"initial: {name}\nterminal: none\nα = 1\nA, up, B, 0\nB, down, A, 0")
    q = em.learn(em.episodes(tmp_path / "log.txt"), "q-learning", discount=1).steps[0].q
    assert q.copy() == {"A": {"up": 1, "down": 2}, "B": {"up": F(1, 2), "down": -4}}


@pytest.mark.parametrize("name", ["log.yaml", "log.json", "log.csv"])
@pytest.mark.parametrize(("model", "start"), [("racing", "cool"), ("russell-norvig", "(1,1)"), ("forest", "0")])
def test_drawn_episodes_are_read_back(name, model, start, tmp_path):
    log = em.sample(em.load(model), "uniform", 5, seed=2, length=6, start=start)
    em.save_episodes(log, tmp_path / name)
    assert em.episodes(tmp_path / name, model=model) == log
    assert [*map(len, em.episodes(tmp_path / name))] == [*map(len, log)]


@pytest.mark.parametrize(
    "text",
    [
        "(s=A, a=up, r=-1, s'=B), (s=B, a=down, r=2, s'=end)",
        "s = A, a = up, s' = B, r = -1\ns = B, a = down, s' = end, r = 2",
        "A --up, -1--> B --down,+2--> end",
    ],
)
def test_steps_with_named_fields_or_labelled_arrows(text):
    assert em.episodes(text) == em.episodes([("A", "up", "B", -1), ("B", "down", "end", 2)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A -> B (r=5) -> C (r=1)", "seems to hold a reward"),
        ("(s=A, a=up, r=1, s'=B), (s=B, a=up, s'=A, r=0)", "in the same order"),
    ],
)
def test_a_named_reward_is_not_misread(text, cause):
    with pytest.raises(em.FormatError, match=cause):
        em.episodes(text)


@pytest.mark.parametrize(
    ("table", "cause"),
    [("state,left,right\n", "has no entries"), ("state,action,q\nA,left,\nA,right,1\n", "this row has no entry")],
)
def test_initial_values_that_are_missing_are_not_taken_for_zeros(tmp_path, table, cause):
    (tmp_path / "q.csv").write_text(table)
    (tmp_path / "log.txt").write_text("initial: q.csv\n(A, left, end, 1)\n")
    with pytest.raises(em.FormatError, match=cause):
        em.episodes(tmp_path / "log.txt")


HEADER = "state,action,reward,next\nA,left,1,2\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        *(("e.csv", f"{HEADER}2,left,{cell},end", "remark") for cell in ("about -1.5", "2 points", "10 (goal)")),
        ("e.csv", HEADER + "2,left.,1,end", "one action or two"),
        ("e.csv", HEADER + "2.0,left,1,end", "one state or two"),
        ("e.csv", "terminal: x\n" + HEADER + "2,left,1,x.", "one state or two"),
        ("e.csv", "state,reward\nA,1\nB,1\nTotal,2", "head a sum"),
        ("e.csv", "state,reward,notes\nA,1,5\nB,2,", "decimal commas"),
        ("e.csv", "t,state,reward\n3.0,B,1\n2.0,A,2", "in order"),
        ("e.csv", "state,reward,truncated\nA,1,maybe", "true or false"),
        ("e.csv", "All values start at 5\n" + HEADER, "setting"),
        ("e.csv", "Sarsa with epsilon 0.1\n" + HEADER, "setting"),
        ("e.txt", "A, 0, B, 0\nB, 1 *6\nB, 0", "count episodes"),
        ("e.txt", "A, 0, B, 0\n6 x B, 1\nB, 0", "count episodes"),
        ("e.txt", "A, 0, B, 1, ...\nB, 0", "leaves steps out"),
        ("e.txt", "Episode 1 (γ = 0.9): A, 0, B, 1", "remark"),
    ],
)
def test_what_may_mean_something_else_is_refused_with_its_line(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(em.ExactMDPError, match=rf"{name}:\d: .*{cause}"):
        em.episodes(tmp_path / name)


def test_formulas_and_listed_labels_are_still_read():
    log = em.episodes("state, reward\nTotal, bonus - 1\nB, 2*bonus", states=["Total", "B"], discount=1)
    assert str(em.learn(log, "first-visit").values["Total"]) == "3*bonus - 1"


@pytest.mark.parametrize("name", ["table.md", "table.csv", "plain.csv", "paths.txt"])
def test_a_fence_of_markdown_is_passed_over(name, tmp_path):
    (tmp_path / name).write_text(f"```text\n{FILES.get(name, FILES['table.md'])}\n```\n", encoding="utf-8")
    assert steps_of(em.episodes(tmp_path / name)) == STEPS


def test_a_frame_is_read_with_its_index_and_its_types():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"episode": [1, 1, 2], "state": [1, 2, 1], "reward": [0.1, 0.2, 3], "next": [2, None, None]})
    steps = [[(1, "go", 2, F(1, 10)), (2, "go", "end", F(1, 5))], [(1, "go", "end", 3)]]
    indexed = frame.drop(columns="next").set_index("episode")
    for same in frame, indexed, frame.astype({"reward": "float32"}), frame.convert_dtypes():
        log = em.episodes(same)
        assert (steps_of(log), str(log.states)) == (steps, "(1, 2)")
        assert steps_of(em.episodes(em.to_frame(log))) == steps


def test_a_table_of_episodes_tells_a_spreadsheet_that_it_is_utf_8(tmp_path):
    em.save_episodes(em.episodes("α, 1, β, 2"), tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert em.episodes(tmp_path / "log.csv").episodes[0][0].state == "α"
