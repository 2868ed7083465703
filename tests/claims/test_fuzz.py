"""Whatever is typed, only the package's own errors may come out. FUZZ_ROUNDS=100000 searches harder."""

import os
import random
import re

import pytest

import exactmdp as em

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "400"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
GRID = em.Grid("# . 1\n. . -1", step="r", slip="0.2").to_mdp(discount="0.9", parameters={"r": -1})
COSTS = em.MDP(
    [("cool", "slow", "cool", "p", 1), ("cool", "slow", "warm", "1-p", 0), ("cool", "fast", "warm", 1, 3)],
    ["warm"],
    "min",
    1,
)
SEEDS = [
    "V*(cool) = 3.5",
    "Q^lazy_2(cool, slow) ≈ 11/4 in place",
    "V^{cool=fast, *=slow}(cool) = 2/(1-γ) for all γ",
    "fast is the only optimal action at cool iff 1/4 < γ ≤ √2/2 or γ = 0",
    "lazy is not optimal for p in [0, 0.5) at γ = 1/2",
    "0 < V*(cool) - 2*A*(cool, slow) <= ∞ at γ = 1",
    "breakpoints(γ) = {0.5, 3/4}",
    "pi* = {cool: {fast: 1/2, slow: 1/2}, warm: slow}",
    "pi_0 = *=slow\npi_1(cool) = fast or slow\nV^pi_1(cool) = 3.4 ± 0.1",
    "gain^lazy = 1\nbias = [0.5, -0.5]\nsteps^lazy(cool) = inf",
    "set γ = 0.5\nhorizon: 2\nfinal: 1\nQ*:\nstate slow fast\ncool 1,5 2e0",
    "| state | V_1 | π* |\n| cool | 33% | {fast} |",
    "assume: γ < 1\norder: cool, warm\ninitial: cool=1\nV_1 = {cool: 2.0…}",
]
GRID_SEEDS = [
    "V*:\n# 0.1 1\n-1.0 -0.5 -1",
    "pi* = # > . / > ^ .",
    "policy p:\n# ^> .\n> ^ .\nV^p = [[0, 1.5, 1], [2, 3, -1]]",
    "Q*((2,2), →) = 0.5 at r = -2",
    "up is optimal at (1,1) iff r > ~-0.5 given r < 0",
    "A* = # >^ .; v < .",
]
PIECES = [
    *re.findall(r"\w+|\W", " ".join(SEEDS + GRID_SEEDS)),
    *"\t\0\\$'\"⁻²₀٣½%&ſİ",
    "1e400",
    "0e0",
    "-",
    "^^",
    "((",
    "\\frac{",
]


def mutated(rng, seeds):
    parts = re.findall(r"\w+|\W", rng.choice(seeds))
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 4])):
        at, other = rng.randrange(len(parts) + 1), re.findall(r"\w+|\W", rng.choice(seeds))
        parts[at : at + rng.choice([0, 1, 1, 3])] = rng.choice(
            [[], [rng.choice(PIECES)], other[rng.randrange(len(other)) :]]
        )
    return "".join(parts)


@pytest.mark.parametrize(("mdp", "seeds"), [(em.load("racing"), SEEDS), (COSTS, SEEDS), (GRID, GRID_SEEDS)])
def test_claims(mdp, seeds):
    rng, judged = random.Random(SEED), 0
    for _ in range(ROUNDS):
        text = mutated(rng, seeds)
        try:
            verdicts = em.check(mdp, [text], policies={"lazy": "uniform"})
            judged += bool(str(verdicts) and [(verdict.as_json(), verdict.exact) for verdict in verdicts])
        except em.ExactMDPError:
            continue
        except Exception as error:
            raise AssertionError(repr(text)) from error
    assert judged > ROUNDS // 20


def test_answer_sheets(tmp_path):
    rng, path, rows = random.Random(SEED), tmp_path / "answers.tsv", 0
    headings = [
        "V*(cool)",
        "pi*(cool)",
        "V^slow(cool) for all γ",
        "V*",
        "pi*",
        "fast is optimal at cool iff",
        "gain > 1",
        "breakpoint",
    ]
    answers = [
        "3.5",
        "≈ 4",
        "7/2 = 3.50",
        "fast",
        "1/(1-γ)",
        "{cool: 3.5, warm: 2}",
        "γ ≥ 0",
        "yes",
        "cool=fast, warm=slow",
        "-∞",
    ]
    for _ in range(ROUNDS // 10):
        table = [[mutated(rng, headings) if rng.random() < 0.1 else heading for heading in rng.sample(headings, 3)]]
        table += [[mutated(rng, answers).replace('"', "") for _ in range(3)] for _ in range(5)]
        text = "\n".join("\t".join([f"x{k}", *(f'"{cell}"' for cell in row)]) for k, row in enumerate(table))
        path.write_text(text, encoding="utf-8")
        try:
            grading = em.grade("racing", path)
            grading.save(tmp_path / "marks.csv")
            rows += len(grading.as_json()["students"]) if str(grading) else 0
        except em.ExactMDPError:
            continue
        except Exception as error:
            raise AssertionError(repr(text)) from error
    assert rows > ROUNDS // 10
