"""Layers import one way, no files import each other in a circle, and start-up loads no more than it needs."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

import exactmdp
from exactmdp import proofs

LAYERS = [
    "english",
    "small_print",
    "interrupts",
    "errors",
    "progress",
    "memory",
    "display",
    "proofs",
    "arithmetic",
    "model",
    "bellman",
    "solvers",
    "examples",
]
LAYERS += ["formats", "document", "pictures", "topics", "claims", "certificates", "logic", "theorems", "reports"]
LAYERS += ["homework", "cli", "__main__"]
MOST_FILES_IN_A_FOLDER = 20

# The functions that each command, writer or topic has its own of.
ROLES = {"main", "add_arguments", "run", "write", "view", "data", "working", "reason"}

# The only files that import by a name in a string, which would hide an import from these tests.
LATE_IMPORTERS = {
    "exactmdp.cli.main",  # the module of the one command that is run, in its own layer
    "exactmdp",  # a public name is imported when it is first used
    "exactmdp.display",  # a result shows itself through its topic
    "exactmdp.topics.table",  # a topic is imported when it is first used
}


def source_files(package):
    folder = Path(package.__file__).parent
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        yield ".".join([package.__name__, *parts]).removesuffix(".__init__"), path


FILES = dict(source_files(exactmdp)) | dict(source_files(proofs))  # in a checkout, proofs/ lies outside the package
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in FILES.items()}


def imports(module):
    """Yield our modules that one imports anywhere: at the top, in a function, or only for its types."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                if f"{node.module}.{alias.name}" in FILES:
                    yield f"{node.module}.{alias.name}"
                elif node.module in FILES:
                    yield node.module


def may_import(module, other):
    if other == "exactmdp":  # its lazy names reach every layer
        return False
    layer, lower = module.split(".")[1], other.split(".")[1]
    if layer == "proofs":  # the certificate checker shares no code with what it checks
        return False
    if layer == "logic" and lower in ("bellman", "solvers", "topics", "claims"):  # proofs do not rest on the solvers
        return False
    return LAYERS.index(lower) <= LAYERS.index(layer)


def test_each_layer_imports_only_from_those_below_it():
    pairs = {(module, other) for module in FILES for other in imports(module)}
    assert sorted(pair for pair in pairs if not may_import(*pair)) == []


def test_the_kernel_rests_on_no_other_part_of_the_logic_or_the_printing():
    used = {other for module in FILES if module.startswith("exactmdp.logic.kernel") for other in imports(module)}
    allowed = ("exactmdp.logic.kernel", "exactmdp.arithmetic", "exactmdp.errors", "exactmdp.interrupts")
    assert sorted(other for other in used if not other.startswith(allowed)) == []


def test_imports_are_not_hidden_in_strings():
    def imports_by_string(tree):
        names = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree)}
        return names & {"import_module", "__import__", "resolve_name"}

    assert sorted({module for module, tree in TREES.items() if imports_by_string(tree)} - LATE_IMPORTERS) == []


def test_no_files_import_each_other_in_a_circle():
    modules = list(FILES)
    imported = [set(imports(module)) for module in modules]
    graph = csr_array([[other in others for other in modules] for others in imported])
    groups = {}
    for module, group in zip(modules, connected_components(graph, connection="strong")[1], strict=True):
        groups.setdefault(group, []).append(module)
    assert [group for group in groups.values() if len(group) > 1] == []


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in FILES.values() if path.name != "__init__.py")
    assert {folder.name: count for folder, count in counts.items() if count > MOST_FILES_IN_A_FOLDER} == {}


def name_of(node):
    """The name that a statement defines, if it defines one."""
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return getattr(node, "name", None) or getattr(target, "id", "")


def shared_names(is_counted):
    homes = {}
    for module, tree in TREES.items():
        if module != "exactmdp.proofs.check_certificate":  # the one deliberate second copy
            for node in filter(is_counted, tree.body):
                homes.setdefault(name_of(node), set()).add(module)
    return {name: modules for name, modules in homes.items() if len(modules) > 1}


def is_type(node):
    is_alias = re.match(r"[A-Z][a-z]", name_of(node)) and "TypeVar(" not in ast.unparse(node)
    return isinstance(node, ast.ClassDef) or is_alias


def test_no_two_classes_or_types_share_a_name():
    assert shared_names(is_type) == {}


def test_no_two_public_functions_share_a_name():
    shared = shared_names(lambda node: isinstance(node, ast.FunctionDef) and not node.name.startswith("_"))
    assert {name: modules for name, modules in shared.items() if name not in ROLES} == {}


def test_every_public_name_exists():
    assert {"MDP", "solve", "prove", "gamma"} <= set(exactmdp.__all__)
    assert all(getattr(exactmdp, name) is not None for name in exactmdp.__all__)
    with pytest.raises(AttributeError, match="solv"):
        _ = exactmdp.solv


def loaded_by(*words, program="from exactmdp.cli.main import main; sys.exit(main())"):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n{program}"
    return set(
        subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=True).stderr.decode().split()
    )


def test_importing_the_package_loads_none_of_its_modules():
    assert {name for name in loaded_by(program="import exactmdp") if name.startswith("exactmdp")} == {"exactmdp"}


def test_start_up_is_light():
    heavy = {"scipy", "numpy", "matplotlib", "z3", "openpyxl"}
    assert not loaded_by("--help") & (heavy | {"sympy", "flint"})
    assert not loaded_by("solve", "racing") & heavy
    assert not loaded_by("solve", "gambler") & (heavy - {"numpy"} | {"sympy"})
    assert not loaded_by("check", "racing", "V*(cool) = 3.5") & heavy
