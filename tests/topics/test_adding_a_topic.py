"""The topic that docs/architecture.md builds works as the page says."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")

# The page's two files are put in their packages, and its lines in the table, before the command starts.
PROGRAM = """
import sys
import exactmdp.solvers, exactmdp.topics.table as table
exactmdp.solvers.__path__.append("solvers")
exactmdp.topics.__path__.append("topics")
table.TOPICS["duration"] = table.Listing("duration", "find the duration")
table.SPELLINGS["duration"] = "duration"
from exactmdp.cli.main import main
sys.exit(main())
"""


@pytest.fixture
def command(tmp_path):
    for folder, source in re.findall(r'```python title="(\w+)_duration.py"\n(.*?)```', PAGE, re.DOTALL):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "duration.py").write_text(source, encoding="utf-8")

    def run(*words):
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, *words], cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        assert done.stderr == ""
        return done.stdout

    return run


def test_it_has_a_command_and_a_working(command):
    # Fast stays cool for two steps on average, and then overheats from warm in one.
    data = json.loads(command("duration", "racing", "--policy", "fast", "--json"))
    assert data["steps"] == {"cool": "3", "warm": "1", "overheated": "0"}
    assert "N(cool) = 3" in command("explain", "racing", "duration", "--policy", "fast")


def test_it_is_claimed_and_graded_with_its_slip(command, tmp_path):
    assert "the last step was not counted" in command("check", "racing", "duration^fast(cool) = 2")
    (tmp_path / "sheet.csv").write_text("name,duration^fast(cool)\nfirst,3\nsecond,2\n")
    marks = json.loads(command("grade", "racing", "sheet.csv", "--json"))
    assert [student["score"] for student in marks["students"]] == ["1", "0"]
