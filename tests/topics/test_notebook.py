"""The tutorial notebook runs in a real kernel, and its results are typeset."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"


def test_the_tutorial_runs(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": str(tmp_path)}}).execute()
    outputs = {cell.source.splitlines()[-1]: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
    assert not [output for shown in outputs.values() for output in shown if output.get("name") == "stderr"]
    for line, shown in outputs.items():
        if line.startswith("em.plot"):
            assert "<svg" in shown[0].data["image/svg+xml"]
        elif line.startswith("em.") or line.isidentifier():
            assert "<math" in shown[0].data["text/html"], line
    # With repairs, V(good) = 4 + 0.9·(0.75·V(good) + 0.25·(0.9·V(good) - 1)) = 1510/49.
    assert "Fraction(1510, 49)" in outputs['solution.values["good"], solution.q["worn", "run"]'][0].data["text/plain"]
    assert "Right as rounded" in outputs['em.check(machine, "V*(good) = 30.8")'][0].data["text/html"]
    assert "sweep 2" in outputs['em.check(machine, "V*(good) = 6.925")'][0].data["text/html"]
    assert outputs["print(em.verify(em.certificate(solution), machine))"][0].text.startswith("Verified.")
    assert "Change γ" in (tmp_path / "machine.html").read_text(encoding="utf-8")
