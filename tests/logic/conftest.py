import pytest

import exactmdp as em
from exactmdp.theorems.library import bundled


@pytest.fixture
def check(tmp_path):
    """Check a proof file. Text without a title is the rest of a theorem called "mine"."""

    def check(text, name="mine", **options):
        path = tmp_path / "mine.proof"
        path.write_text(text if name != "mine" or '"' in text else f'theorem mine "Mine" {text}', encoding="utf-8")
        return em.prove(name, file=path, **options)

    return check


@pytest.fixture
def checked():
    """Check a theorem called "mine", with no search for counterexamples or missing reasons."""

    def checked(text):
        theory = bundled().extended(text if '"' in text else f'theorem mine "Mine" {text}', "mine.proof")
        return theory.proof(theory.latest["mine"].statement)

    return checked
