"""Claims files that were written for the first release, with the verdicts that it gave."""

from pathlib import Path

import pytest

import exactmdp as em

FOLDER = Path(__file__).parent / "released"
VERDICTS = {
    "ends-in-setting.txt": ["exact", "exact"],
    "numbered-title.txt": ["exact", "wrong"],
    "title-describes-model.txt": ["rounded", "exact"],
    "title-numbers-problem.txt": ["exact", "wrong"],
    "title-repeats-settings.txt": ["exact"],
    "title-with-colon.txt": ["exact", "wrong"],
    "title-with-size.txt": ["exact"],
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_a_released_file_opens_whole(path):
    assert [verdict.status for verdict in em.check_file(path)] == VERDICTS[path.name]


def test_settings_at_the_end_are_named():
    notes = " ".join(em.check_file(FOLDER / "ends-in-setting.txt").notes)
    assert "txt:6: no claim after 'discount: 0.99'" in notes
    assert "txt:7: no claim after 'horizon: 3'" in notes
