"""A file means what the tool that wrote it means."""

import gzip
import random
import re
from fractions import Fraction as F

import openpyxl
import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.formats.models.drn import drn_text


def drn(body, rewards="", kind="MDP", head="@value_type: double"):
    size = body.count("state ")
    return f"{head}\n@type: {kind}\n@parameters\n\n@reward_models\n{rewards}\n@nr_states\n{size}\n@model\n{body}"


def value(path, state="0", **options):
    return em.solve(em.load(path, **options)).values[state]


def one_step(rewards):
    return f"state 0 init\naction go [{rewards}]\n1 : 1\nstate 1 goal\naction stay\n1 : 1\n"


def toss(*probabilities):
    ends = range(1, len(probabilities) + 1)
    outcomes = "".join(f"{n} : {p}\n" for n, p in zip(ends, probabilities, strict=True))
    return f"state 0 init\naction 0\n{outcomes}" + "".join(f"state {n} s{n}\naction 0\n{n} : 1\n" for n in ends)


@pytest.mark.parametrize(
    ("names", "rewards", "expected"),
    [
        (" toll ", "5, 6", {"toll": 6, "": 5, "0": 5}),
        ("toll  ", "5, 6", {"toll": 5, "": 6}),
        ("toll", "5, 6", {"toll": 5, "1": 6}),
        ("time  toll ", "4, 5, 6", {"time": 4, "": 5, "toll": 6}),
        ("  time   toll", "4, 6", {"time": 4, "toll": 6}),
        (" ", "5", {"": 5}),
    ],
)
def test_an_unnamed_structure_keeps_its_place(file, names, rewards, expected):
    path = file("m.drn", drn(one_step(rewards), names))
    assert {name: value(path, target="goal", reward=name) for name in expected} == expected


@pytest.mark.parametrize(
    ("head", "probabilities", "expected"),
    [
        ("@value_type: double", ["0.1428571429", "0.8571428571"], F(1, 7)),
        ("// Exported by storm", ["0.380952381", "0.619047619"], F(8, 21)),
        ("@value_type: double", ["1.525878906e-05", "0.9999847412"], F(1, 65536)),
        ("@value_type: double", ["0.333333"] * 3, F(1, 3)),
        ("@value_type: double", ["0.3678794412", "0.6321205588"], F("0.3678794412")),
        ("@value_type: double", ["0.3333", "0.6667"], F("0.3333")),
        ("@value_type: rational", ["0.1428571429", "0.8571428571"], F("0.1428571429")),
        ("// by hand", ["0.3333333333333333", "0.6666666666666667"], F(1, 3)),
        ("// by hand", ["0.1428571429", "0.8571428571"], F("0.1428571429")),
    ],
)
def test_printed_doubles(file, head, probabilities, expected):
    assert value(file("m.drn", drn(toss(*probabilities), head=head)), target="s1") == expected


def test_printed_rewards_and_prisms_twelve_digits(file):
    assert value(file("m.drn", drn(one_step("-3.333333333"), "r "))) == F(-10, 3)
    assert value(file("m.drn", drn(one_step("1234567.891"), "r "))) == F("1234567.891")
    file("m.srew", "2 1\n0 0.666666666667\n")
    assert value(file("m.tra", "2 3\n0 0 0.857142857143\n0 1 0.142857142857\n1 1 1\n")) == F(14, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (drn(toss("0.333", "0.666")), "sum to"),
        (drn(toss(*["0.333333"] * 3), head="@value_type: rational"), "sum to"),
        (drn("state 0 init [3]\naction a\n0 : 1\n", "r"), "'[3]' is not a label"),
        (drn("state 0\naction go left [3]\n0 : 1\n", "r"), "'left [3]' is out of place"),
        (drn("state 0\naction a\n0 : 1\naction b\n0 : 1\n", kind="DTMC"), "this is a second"),
        (drn(one_step("1, 2"), "r r"), "two structures"),
    ],
)
def test_drn_refusals(file, text, message):
    with pytest.raises(em.ExactMDPError, match=re.escape(message)):
        em.load(file("m.drn", text))


FREE_LOOP = "state 0 init\naction wait [0]\n0 : 1\naction go [5]\n1 : 1\nstate 1 goal\naction 0\n1 : 1\n"


def test_a_policy_that_may_miss_the_target_costs_infinity(file):
    path = file("m.drn", drn(FREE_LOOP, "c"))
    assert value(path, target="goal", reward="c", objective="min") == 5
    assert value(path, target="goal", reward="c") == float("inf")
    assert value(path, target="goal", objective="min") == 0  # a probability
    assert value(path, objective="min") == 0  # the total reward


def test_a_deadlock_is_a_loop(file):
    file("m.lab", '0="init" 1="goal"\n0: 0\n1: 1\n')
    file("m.trew", "3 2 2\n0 0 1 5\n0 1 2 1\n")
    path = file("m.tra", "3 2 2\n0 0 1 1\n0 1 2 1\n")
    assert value(path, target="goal", reward="reward", objective="min") == 5
    file("m.srew", "3 1\n2 10\n")
    assert value(path, discount="1/2") == 1 + F(1, 2) * 20


@pytest.mark.parametrize("suffix", ["yaml", "json", "csv", "tsv", "drn"])
@pytest.mark.parametrize("unending", ["inf", "-inf"])
def test_unending_survives_convert(file, tmp_path, suffix, unending):
    source = file("m.yaml", f"unending: {unending}\ndiscount: 1\nterminal: t\ntransitions: {{s: {{a: s, b: t}}}}")
    output = str(tmp_path / f"out.{suffix}")
    assert main(["convert", source, output]) == 0
    assert em.load(output).unending == unending


@pytest.mark.parametrize("seed", range(12))
def test_what_storm_exports_has_storms_exact_values(file, seed):
    stormpy = pytest.importorskip("stormpy")
    chance = random.Random(seed)
    lines = ["mdp", "module m", "s : [0..4] init 0;", "[] s=0 -> 1/7:(s'=1) + 2/7:(s'=2) + 3/7:(s'=3) + 1/7:(s'=4);"]
    for state in range(3):
        for action in "ab":
            p, (x, y) = F(chance.randint(0, 21), 21), chance.choices(range(5), [3, 3, 3, 1, 4], k=2)
            lines.append(f"[{action}] s={state} -> {p}:(s'={x}) + {1 - p}:(s'={y});")
    lines += ["endmodule", 'label "goal" = s=4;', 'rewards "c" [a] true: 2/3; s=1: 1; endrewards']
    program = stormpy.parse_prism_program(file("m.nm", "\n".join([*lines, "rewards true: 9; endrewards"])))
    path = file("m.drn", "")
    stormpy.io.export_to_drn(stormpy.build_model(program), path)
    exact = stormpy.build_model[stormpy.Rational](program)
    for objective in "min", "max":
        for query, reward in (f"P{objective}", None), (f'R{{"c"}}{objective}', "c"):
            result = stormpy.model_checking(exact, stormpy.parse_properties(f'{query}=? [F "goal"]')[0])
            ours = em.solve(em.load(path, target="goal", reward=reward, objective=objective)).values
            for state in range(exact.nr_states):
                theirs = str(result[state]).split()[0]
                assert ours[str(state)] == (float("inf") if "inf" in theirs else F(theirs))


def test_the_query_in_a_written_file_fits_the_setting():
    mdp = em.MDP([("s", "wait", "s", 1, 0), ("s", "go", "t", 1, 5)], ["t"], "min", 1)
    assert "Rmin=? [C]" in drn_text(mdp)
    assert 'Rmin=? [F "done"]' in drn_text(mdp.replace(unending="inf"))


def test_an_edited_file_keeps_its_question(file):
    mdp = em.MDP([("s", "wait", "s", 1, 0), ("s", "go", "t", 1, 5)], ["t"], "min", 1, unending="inf")
    assert value(file("m.drn", drn_text(mdp).replace("go [5]", "go [6]"))) == 6


def test_nothing_follows_a_row_that_ends(file):
    path = file("m.csv", "start: s\ndiscount: 1\nstate,next,p,reward,done\ns,goal,1,-1,true\ngoal,goal,1,-1,true\n")
    assert em.solve(em.load(path)).values == {"s": -1, "goal": -1, "done": 0}


LINE = "3 3\n0 1 1\n1 2 1\n2 2 1\n"


def cost(state, amount):
    return f'# Reward structure "cost"\n# State rewards\n3 1\n{state} {amount}\n'


@pytest.mark.parametrize("other", ["m.b2", "m2", "m.b"])
def test_a_neighbours_rewards_are_left_alone(file, other):
    file("m.srew", cost(0, 2))
    file(f"{other}1.srew", cost(1, 30))
    with pytest.raises(em.FormatError, match="already given"):
        em.load(file("m.tra", LINE))
    assert value(file(f"{other}.tra", LINE)) == 30
    assert value(file("m.tra", LINE)) == 2


def test_an_unnamed_file_goes_with_its_partner(file):
    file("m.srew", cost(0, 2))
    file("m.TREW", "3 1\n1 2 5\n")
    assert value(file("m.tra", LINE), reward="cost") == 7


def test_two_unnamed_structures_are_not_added_up(file):
    unnamed = "# Reward structure\n# State rewards\n3 1\n{} 1\n"
    with pytest.raises(em.FormatError, match="already given"):
        em.load(file("m.pexp", "# Transitions (DTMC)\n" + LINE + unnamed.format(0) + unnamed.format(1)))


def test_a_step_of_a_chain_with_two_actions(file):
    path = file("m.tra", "2 3\n0 1 0.25 bus\n0 1 0.75 tram\n1 1 1\n")
    for rewards, expected in ("1\n0 1 8 bus", 2), ("2\n0 1 4 tram\n0 1 8 bus", 5), ("2\n0 1 8\n0 1 8", 8):
        file("m.trew", f"2 {rewards}\n")
        assert value(path) == expected
    file("m.lab", '0="goal"\n1: 0\n')
    for rewards in "1\n0 1 8", "2\n0 1 8\n0 1 4":
        file("m.trew", f"2 {rewards}\n")
        with pytest.raises(em.FormatError, match="does not say which"):
            em.load(path)
        assert value(path, target="goal") == 1


def test_rewards_in_rows(file):
    path = file("m.tra", "2 3 4\n0 1:1 a\n0 0.5:0 0.5:1 b\n1 1:1\n")
    file("m.trew", "2 3 2\n0\n0 3:0 3:1\n1\n")
    assert value(path) == 6
    file("m.trew", "2 3 1\n0 3:1\n")
    with pytest.raises(em.FormatError, match="more choices than rows"):
        em.load(path)


def test_compressed_files_are_named(file):
    file("m.srew.gz", gzip.compress(cost(0, 2).encode()))
    for path in file("m.drn.gz", gzip.compress(drn(FREE_LOOP).encode())), file("m.tra", LINE):
        with pytest.raises(em.FormatError, match=r"\.gz: this file is compressed"):
            em.load(path)
    file("m.srew", cost(0, 2))
    assert value(path) == 2


HEAD = "discount: 0.5 values: reward states: 2 actions: 1 "


@pytest.mark.parametrize("name", ["m.mdp", "m.MDP", "m.txt"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("discount\t:\t0.5\nvalues\n:\nRewards\nstates\n: 2\nactions : 1\nT: 0 identity R: * : * : * 3", 6),
        (HEAD.replace("reward", "costs") + "T:*identity R:*:*:*-3", -6),
        (HEAD + "T:0identity R:0:0:0- 3", -6),
        (HEAD + "T: 0 identity R: 0 : 0 3-1", 6),
        (HEAD + "T: 0 1 0 0 1R: 0 : * + 3 - 1", 6),
        (HEAD + "start: 0.49999 0.5 T: 0 : * 0.499996 0.499996 R: * : * : * 3", 6),
        ("discount:0.5states:1 actions:a start:0 T:a:0 reset R:a:0:0 3", 6),
    ],
)
def test_all_that_pomdp_solve_reads(file, name, text, expected):
    assert value(file(name, text)) == expected


def test_pomdp_solves_tolerance(file):
    text = "discount: 0.5 states: 7 actions: 1 T: 0 : * : * {} R: * : * : * 3"
    assert value(file("m.mdp", text.format("0.142857"))) == 6
    with pytest.raises(em.ModelError, match="sum to"):
        em.load(file("m.mdp", text.format("0.14285")))


def test_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Title"], ["state", "action", "next", "probability", "reward"]]
    for row in [*rows, ["a", "x", "a", 0.5, 1.125], [None, None, "b"], ["b", "x", "b", 1, 0]]:
        book.active.append(row)
    for cells in "A1:E1", "A3:A4", "B3:B4", "D3:D4", "E3:E4":
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "m.xlsx")
    assert value(path, "a", discount="1/2") == F(3, 2)


@pytest.mark.parametrize("title", ["Racing (discount 0.9)", "discount 0.9", "Racing,γ=0.9", "Maze. Objective: min"])
def test_a_setting_is_not_taken_for_a_title(file, title):
    with pytest.raises(em.FormatError, match=r"m\.csv:1: .*setting"):
        em.load(file("m.csv", f"{title}\nstate,next,probability\na,a,1\n"))


@pytest.mark.parametrize(
    "command", ["solve", "evaluate --policy optimal", "iterate", "horizon 2", "lp", "explain", "check V*(0)=5"]
)
def test_commands_take_the_options_of_load(file, command):
    path = file("m.drn", drn(FREE_LOOP.replace("1 : 1", "1 : 0.9"), "c d"))
    name, *rest = command.split()
    assert main([name, path, *rest, "--rescale", "--target", "goal", "--reward", "c", "--discount", "0.5"]) == 0
