import csv
import os
import random

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.formats.files.text import write_file

KINDS = ["yaml", "json", "csv", "tsv", "drn"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["russell-norvig", "recycling-robot", "gridworld-4x4", "student"])
def test_round_trip(tmp_path, name, kind):
    path = tmp_path / f"m.{kind}"
    assert main(["convert", name, str(path)]) == 0
    mdp, back = em.load(name), em.load(path)
    assert (back.transitions, back.states, back.parameters, back) == (mdp.transitions, mdp.states, mdp.parameters, mdp)


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_names_and_long_numbers(tmp_path, kind):
    names = [
        "no",
        "null",
        "~",
        "=1+1",
        "'=x",
        "-x",
        "a,b",
        'say "hi"',
        "(1",
        "2)",
        "a;b",
        "#",
        "x: y",
        "010",
        "γ\x85é",
        "a\nb",
    ]
    long = "3" * 100_000 + "/" + "7" * 99_999
    rows = [(s, t, t, 1, "1.125") for s, t in zip(names, [*names[1:], "terminal"], strict=True)]
    mdp = em.MDP(rows, {"terminal": long}, "min", "1 - p", start={"no": "1/3", "#": "2/3"}, parameters={"p": "q/2"})
    em.save(mdp, tmp_path / f"m.{kind}")
    assert em.load(tmp_path / f"m.{kind}") == mdp


def test_random_names_read_back_or_are_refused(tmp_path):
    rng, kept = random.Random(4), 0
    for _ in range(150):
        s, a, t = ("".join(rng.choices("ab1 ,;'\"()[]#:-=*&!|\t\n\r\u2028", k=rng.randint(0, 3))) for _ in range(3))
        mdp, path = em.MDP([(s, a, t + "z", 1, 0)], [t + "z"]), tmp_path / f"m.{rng.choice(KINDS)}"
        try:
            em.save(mdp, path)
        except em.FormatError:
            assert path.suffix in (".csv", ".tsv")
        else:
            kept += 1
            assert em.load(path) == mdp
    assert kept > 90


def test_a_name_is_never_a_formula(tmp_path):
    em.save(em.MDP([("=A1", "@x", "=A1", 1, -2)]), tmp_path / "m.csv")
    assert list(csv.reader((tmp_path / "m.csv").read_text().splitlines()))[1] == ["'=A1", "'@x", "'=A1", "1", "-2"]


@pytest.mark.parametrize(
    ("rows", "name", "cause"),
    [
        ([(1, "a", "1", 1, 0), ("1", "a", 1, 1, 0)], "m.json", "would be the same"),
        ([(" s", "a", " s", 1, 0)], "m.csv", "CSV cannot hold"),
        ([("s", "a", "s", 1, 0)], "m.xlsx", "is written as"),
    ],
)
def test_refusals_write_nothing(tmp_path, rows, name, cause):
    with pytest.raises(em.FormatError, match=cause):
        em.save(em.MDP(rows), tmp_path / name)
    assert not os.listdir(tmp_path)


def test_an_input_is_never_overwritten(tmp_path, file, capsys):
    source = file("m.yaml", em.example_text("racing"))
    os.link(source, tmp_path / "other.yaml")
    for output in source, str(tmp_path / "other.yaml"):
        assert main(["convert", source, output]) == 2
        assert "is an input" in capsys.readouterr().err
    assert (tmp_path / "m.yaml").read_text(encoding="utf-8") == em.example_text("racing")


def test_a_failed_write_leaves_the_old_file(tmp_path, file, monkeypatch):
    path = file("out.txt", "old")
    os.chmod(path, 0o600)
    write_file(path, "kept")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(em.FormatError, match="No space"):
        write_file(path, "new")
    assert [(p.name, p.read_text(), p.stat().st_mode & 0o777) for p in tmp_path.iterdir()] == [
        ("out.txt", "kept", 0o600)
    ]


def test_convert_applies_its_options(tmp_path, file):
    source = file("m.csv", "s,s',p,r\n" + "a,a,0.33,x\n" * 3)
    output = str(tmp_path / "m.json")
    assert main(["convert", source, output, "--rescale", "--objective", "min", "--set", "x=2", "--discount", ".5"]) == 0
    assert em.load(output) == em.markov_chain([("a", "a", 1, 2)], objective="min", discount=0.5)
