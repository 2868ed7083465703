import json

import pytest

from exactmdp.cli.main import main


@pytest.fixture
def prove(capsys):
    def prove(*words):
        status = main(["prove", *map(str, words)])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return prove


def test_json_lists_every_theorem(prove):
    status, text = prove("--json")
    theorems = {each["name"]: each for each in json.loads(text)["theorems"]}
    assert status == 0
    assert all(each["proved"] is True for each in theorems.values())
    assert theorems["uniqueness"]["hypotheses"] == ["γ < 1", "u = T u", "v = T v"]
    assert theorems["uniqueness"]["variables"] == ["u, v : S → ℝ"]
    assert theorems["uniqueness"]["definitions"][1] == "(T v)(s) = max_{a∈A(s)} Q_v(s, a)"


def test_json_on_a_model(prove):
    (theorem,) = json.loads(prove("contraction", "--on", "racing", "--discount", "0.5", "--json")[1])["theorems"]
    assert theorem["on"]["tightness"] == "not tight"
    assert theorem["on"]["cases"] == [{"at": {}, "numbers": ["3/4", "1"], "relations": ["≤"], "holds": True}]


def test_all_theorems_on_a_model(prove):
    status, text = prove("--on", "racing", "--discount", "0.5")
    assert status == 0
    assert "proved; tight" in text and "One is quicker" in text
    assert "proved; does not apply" in next(line for line in text.splitlines() if "episodic-uniqueness" in line)


@pytest.mark.parametrize(
    ("style", "piece"), [("markdown", "**Proof.**"), ("latex", r"\begin{document}"), ("html", "<math")]
)
def test_formats(prove, style, piece):
    assert piece in prove("contraction", "--format", style)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_failed_proof_exits_with_1(prove, tmp_path, encoding):
    path = tmp_path / "wrong.proof"
    path.write_text('theorem wrong "No"\r\n show γ < 1\r\nproof\r\nqed\r\n', encoding=encoding, newline="")
    status, text = prove(path, "--json")
    (theorem,) = json.loads(text)["theorems"]
    assert (status, theorem["proved"], theorem["failure"]["place"]) == (1, False, f"{path}:4")
    assert theorem["failure"]["counterexample"]["numbers"] == ["1", "1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["contractoin"], "Did you mean 'contraction'?"),
        (["contraction", "--on", "racing", "--discount", "gamma"], "--discount 0.9"),
        (["--discount", "0.9"], "go with --on"),
        (["small-change", "--on", "racing", "--discount", "0.9"], "has its own model"),
        (["missing.proof"], "cannot read the file"),
        ([__file__], "give it with --file"),
    ],
)
def test_bad_input_exits_with_2(prove, words, message):
    status, text = prove(*words)
    assert status == 2
    assert message in text
