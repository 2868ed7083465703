"""Proof files written for the first release open whole. The samples are frozen: do not bring them up to date."""

import re
from pathlib import Path

import pytest

import exactmdp as em


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "released").glob("*.proof")), ids=lambda p: p.stem)
def test_every_statement_of_a_released_file_is_accepted(path):
    names = re.findall(r"^(?:theorem|lemma|counterexample) (\S+)", path.read_text(encoding="utf-8"), re.M)
    survey = em.prove(path)
    assert sorted(each.name for each in survey.results if each) == sorted(names)
    assert not any(proof.doubtful for proof in survey.theorems)
