"""Certificates that the first release wrote still verify. These files are never to be written again."""

import json
from pathlib import Path

import pytest

import exactmdp as em

STORED = Path(__file__).parent / "version1"


@pytest.mark.parametrize(
    ("name", "discount"), [("discounted", "1/2"), ("closed-form", "gamma"), ("total", 1), ("average", "1/2")]
)
def test_a_certificate_of_version_1_verifies_and_a_changed_one_does_not(name, discount):
    path = STORED / f"{name}.json"
    assert em.verify(path, em.load("racing").subs(gamma=discount))
    data = json.loads(path.read_text(encoding="utf-8"))
    assert data["version"] == 1
    data["values"]["cool"] = "17"
    assert not em.verify(data)
