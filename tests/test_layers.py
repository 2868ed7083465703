"""Layers import one way, and start-up loads no more than it needs."""

import ast
import subprocess
import sys
from pathlib import Path

import exactmdp
from exactmdp import proofs

PACKAGE = Path(exactmdp.__file__).parent
LAYERS = ["english", "errors", "progress", "memory", "display", "arithmetic", "model", "bellman", "solvers", "examples"]
LAYERS += ["formats", "document", "pictures", "topics", "claims", "certificates", "logic", "proofs", "reports", "cli"]
LAYERS += ["__main__"]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{prefix}{alias.name}".split(".") for alias in node.names)
            yield from (parts[1] for parts in names if parts[0] == "exactmdp" and len(parts) > 1)


def test_each_layer_imports_only_from_those_below_it():
    layers = {path: path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
    layers |= dict.fromkeys(Path(proofs.__file__).parent.glob("*.py"), "proofs")  # in a checkout it lies outside
    for path, layer in layers.items():
        if layer != "__init__":
            allowed = set(LAYERS[: LAYERS.index(layer) + 1])
            if layer == "logic":
                allowed -= {"bellman", "solvers", "topics", "claims"}
            assert set(imported_layers(path)) <= allowed, path


def test_every_public_name_exists():
    assert all(getattr(exactmdp, name) is not None for name in exactmdp.__all__)


def loaded_by(*words):
    script = "import sys, atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    script += "from exactmdp.cli.main import main; sys.exit(main())"
    return set(
        subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=True).stderr.decode().split()
    )


def test_start_up_is_light():
    heavy = {"scipy", "numpy", "matplotlib", "z3", "openpyxl"}
    assert not loaded_by("--help") & (heavy | {"sympy", "flint"})
    assert not loaded_by("solve", "racing") & heavy
    assert not loaded_by("solve", "gambler") & (heavy - {"numpy"} | {"sympy"})
    assert not loaded_by("check", "racing", "V*(cool) = 3.5") & heavy
