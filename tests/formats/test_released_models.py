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
