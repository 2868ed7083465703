import csv

import pytest

DRONE = """\
discount: 0.9
terminal: [crashed]
transitions:
  - [full, deliver, full, 1-p, R]
  - [full, deliver, low, p, R]
  - [full, wait, full, 1, 1]
  - [low, deliver, low, 1/2, R]
  - [low, deliver, crashed, 1/2, -10]
  - [low, recharge, full, 1, 0]
"""
EXERCISE = """\
exercise: The delivery drone
model: drone.yaml
vary: {R: [4, 6, 8], p: [1/4, 1/2]}
questions:
  - {ask: "V*(full)", points: 2, text: What is a full battery worth?}
  - ask: "pi*(low)"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a folder with the model drone.yaml and the exercise ex.yaml."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drone.yaml").write_text(DRONE)
    (tmp_path / "ex.yaml").write_text(EXERCISE)
    return tmp_path


@pytest.fixture
def exercise(folder):
    """Write an exercise with some questions and further lines, and return its name."""

    def write(*asks, more="", model="drone.yaml", vary="{R: [4, 6, 8], p: [1/4, 1/2]}"):
        questions = "".join(f"  - {ask if ask[0] == '{' else repr(ask)}\n" for ask in asks)
        text = f"model: {model}\n{f'vary: {vary}' if vary else ''}\n{more}\nquestions:\n{questions}"
        (folder / "own.yaml").write_text(text, encoding="utf-8")
        return "own.yaml"

    return write


@pytest.fixture
def sheet(folder):
    """Write rows as a CSV file, and return its name."""

    def write(*rows, name="answers.csv"):
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return name

    return write
