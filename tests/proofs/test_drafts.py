"""Model-written first drafts, which a teacher would pass. Do not mend them to suit the checker."""

from pathlib import Path

import pytest

from exactmdp.theorems.library import bundled


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "drafts").glob("*.proof")), ids=lambda path: path.stem)
def test_a_first_draft_is_accepted(path):
    theory = bundled().extended(path.read_text(encoding="utf-8"), path.name)
    assert [name for name, entry in theory.latest.items() if not theory.proof(entry.statement)] == []
