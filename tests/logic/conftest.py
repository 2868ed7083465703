import pytest

import exactmdp as em


@pytest.fixture
def check(tmp_path):
    """Check a proof file. Text without a title is the rest of a theorem called "mine"."""

    def check(text, name="mine", **options):
        path = tmp_path / "mine.proof"
        path.write_text(text if name != "mine" or '"' in text else f'theorem mine "Mine" {text}', encoding="utf-8")
        return em.prove(name, file=path, **options)

    return check
