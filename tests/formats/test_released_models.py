"""Model files of format 1 open whole.

The first release wrote the files called `saved`, and `released.json` records what it read in each file. Edit neither.
"""

import json
from pathlib import Path

import pytest

import exactmdp as em

FOLDER = Path(__file__).parent / "released"
RECORDED = json.loads(FOLDER.with_suffix(".json").read_text(encoding="utf-8"))


def contents(mdp):
    settings = ("name", "description", "convention", "objective", "discount")
    return {key: str(getattr(mdp, key)) for key in settings} | {
        "states": " ".join(mdp.states),
        "start": {state: str(share) for state, share in (mdp.start or {}).items()},
        "terminal": {state: str(value) for state, value in mdp.terminal.items()},
        "rows": [" | ".join(map(str, row)) for s in mdp.states for a in mdp.actions(s) for row in mdp.outcomes(s, a)],
    }


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_opens_whole(name):
    assert contents(em.load(FOLDER / name)) == RECORDED[name]


@pytest.mark.parametrize("name", [name for name in RECORDED if name.startswith("saved")])
def test_a_saved_symbol_can_still_be_changed(name):
    assert em.load(FOLDER / name).subs(toll=7).outcomes("quay", "cross")[0].reward == 7


TWO_STEPS = "state,action,next,probability\na,x,b,1\nb,x,a,1\n"


def test_a_table_takes_rewards_from_beside_it_only_when_told_to(file, tmp_path):
    import openpyxl

    table, rewards = file("transitions.csv", TWO_STEPS), file("rewards.csv", "state,reward\na,3\nb,0")
    book = openpyxl.Workbook()
    for sheet, path in (book.active, table), (book.create_sheet("Rewards"), rewards):
        for line in Path(path).read_text().split():
            sheet.append(line.split(","))
    book.save(workbook := tmp_path / "m.xlsx")
    for path, name in (table, rewards), (workbook, "rewards"):
        alone = em.solve(em.load(path, discount=0.5))
        assert alone.values["a"] == 0 and "--reward" in str(alone)
        em.save(alone.mdp, saved := tmp_path / "saved.yaml")
        assert "convention" not in saved.read_text(encoding="utf-8")
        assert em.solve(em.load(path, reward=name, discount=0.5)).values["a"] == 4


def test_a_state_of_a_table_keeps_its_moves_though_the_start_leads_there_only_by_ending(file):
    path = file("m.csv", "start: a\nstate,action,next,probability,reward,done\na,x,b,1,1,true\nb,x,a,1,5,false")
    assert em.solve(em.load(path, discount=1)).values == {"a": 1, "b": 6, "done": 0}


@pytest.mark.parametrize("suffix", ["test", "mdp", "txt"])
@pytest.mark.parametrize("name", ["saved.csv", "saved.yaml"])
def test_a_suffix_that_other_formats_have_too(name, suffix, file):
    assert em.load(file(f"m.{suffix}", (FOLDER / name).read_text(encoding="utf-8"))) == em.load(FOLDER / name)
