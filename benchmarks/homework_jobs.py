"""A week's homework for a large class: an exercise on a model of ten states, a roster, and Moodle's export."""

import csv
import json
import random
import shutil
import tempfile
from fractions import Fraction
from pathlib import Path

from measuring import process

import exactmdp as em

STATES = 10
OPTIMAL = ["V*(s0)", "V*(s5)", "Q*(s4, walk)", "pi*(s4)"]
WITH_SWEEPS = [*OPTIMAL, "V_2(s8)"]  # on which half of the candidates fail, since some slip does no harm


def write_exercise(questions):
    """A corridor, in which running is quicker than walking, but costs more and may slip back."""
    rows = []
    for k in range(STATES):
        here, back, on, far = (f"s{max(j, 0)}" if j < STATES else "home" for j in (k, k - 1, k + 1, k + 2))
        rows += [[here, "walk", on, 1, -1], [here, "run", far, "1 - p", "-c"], [here, "run", back, "p", "-c"]]
    exercise = {
        "exercise": "The corridor",
        "model": {"discount": "0.9", "terminal": {"home": "R"}, "transitions": rows},
        "vary": {"R": "10..60", "c": ["1", "3/2", "2"], "p": ["0.05", "0.1", "0.15", "0.2", "0.25"]},
        "questions": questions,
    }
    Path("corridor.json").write_text(json.dumps(exercise))
    return "corridor.json"


def write_queue():
    """A queue that is served slowly, or fast at a cost. Its discount and all its rows vary."""
    rows = []
    for k in range(STATES):
        here, longer, shorter = (f"queue {j}" for j in (k, min(k + 1, STATES - 1), max(k - 1, 0)))
        for action, served, cost in ("slow", "0.3", 0), ("fast", "0.6", "c"):
            moves = (shorter, served), (longer, "l"), (here, f"1 - l - {served}")
            rows += [[here, action, target, share, f"-{k}*h - {cost}"] for target, share in moves]
    exercise = {
        "story": "Jobs arrive with probability {l}. Each waiting job costs {h}.",
        "model": {"transitions": rows},
        "vary": {"c": "2..25", "h": [1, 2, 3], "l": ["0.2", "0.25", "0.3", "0.35"], "gamma": ["0.8", "0.9", "0.95"]},
        "questions": ["V*(queue 0)", "V*(queue 6)", "V_2(queue 3)", "Q*(queue 2, fast)", "pi*(queue 2)"],
    }
    Path("queue.json").write_text(json.dumps(exercise))
    return "queue.json"


def write_rows(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_class(exercise, students):
    """Write a roster without variants, one with them, and answers of which a fifth are wrong."""
    people = [[f"Student {k}", f"s{k}@example.org"] for k in range(students)]
    roster = write_rows("class.csv", [["name", "email"], *people])
    given, rng = em.assign(exercise, roster=roster).given, random.Random(0)
    assert len({variant.id for variant in given}) == students

    def typed(answer):
        if answer in ("walk", "run"):
            return rng.choice(["walk", "run"]) if rng.random() < 0.4 else answer
        return f"<p>{float(Fraction(answer)) + (rng.random() < 0.2) * rng.uniform(-2, 2):.2f}</p>"

    pairs = list(zip(people, given, strict=True))
    header = ["Name", "Email address", "Grade/5.00", *(f"Response {k + 1}" for k in range(len(given[0].answers)))]
    answers = write_rows("export.csv", [header, *([*who, "0", *map(typed, v.answers)] for who, v in pairs)])
    return (
        roster,
        write_rows("roster.csv", [["name", "email", "variant"], *([*who, v.id] for who, v in pairs)]),
        answers,
    )


def setting(exercise, roster, format):
    """Time `assign`, with a new folder for each run."""
    folder = tempfile.mkdtemp(dir=".")
    run = f"sys.argv.append(tempfile.mkdtemp(dir={folder!r})); sys.exit(main())"
    words = "assign", exercise, "--roster", roster, "--format", format, "-o"
    try:
        return process(f"import tempfile; from exactmdp.cli.main import main; {run}", *words)
    finally:
        shutil.rmtree(folder)
