"""Each folder imports only from those below it, and no modules import each other in a circle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = [
    {"detectors", "distortions"},
    {"shared"},  # the single files in evaluation/
    {"config"},
    {"datasets", "metrics", "runners"},
    {"inference"},
    {"baselines"},
    {"gate"},
    {"study"},
    {"report"},
    {"plugin", "cli"},
]
HEIGHTS = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
FILES = {
    ".".join(("facegate", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for top in ("detectors", "distortions", "evaluation")
    for path in (ROOT / top).rglob("*.py")
}


def imports(module):
    """Also those inside functions, and those for type checkers."""
    path = FILES[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (name if (name := f"{base}.{alias.name}") in FILES else base for alias in node.names)


def folder(module):
    parts = FILES[module].relative_to(ROOT).parts
    if parts[0] != "evaluation":
        return parts[0]
    return parts[1] if len(parts) > 2 else "shared"


def test_each_folder_imports_only_from_lower_ones():
    upward = [
        (module, imported)
        for module in FILES
        for imported in imports(module)
        if imported in FILES
        and folder(imported) != folder(module)
        and HEIGHTS[folder(imported)] >= HEIGHTS[folder(module)]
    ]
    assert upward == []


def test_there_is_no_import_cycle():
    graph = {module: set(imports(module)) & FILES.keys() for module in FILES}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_only_the_plugin_imports_pytest():
    assert {folder(module) for module in FILES if "pytest" in imports(module)} == {"plugin"}


@pytest.mark.parametrize("name", ["compare", "evidence", "chance", "decide", "release", "cause"])
def test_comparing_and_deciding_touch_no_file_or_process(name):
    imported = {module.rpartition(".")[2] for module in imports(f"facegate.evaluation.gate.{name}")}
    assert not imported & {"os", "pathlib", "subprocess", "files", "baselines", "runners", "inference"}


def test_the_core_does_not_name_the_study():
    """The stored results have fields of that name."""
    core = [
        module
        for module in FILES
        if 2 <= HEIGHTS[folder(module)] <= HEIGHTS["gate"] or folder(module) == "plugin"
    ]
    naming = [module for module in core if "study" in FILES[module].read_text(encoding="utf-8").lower()]
    assert naming == ["facegate.evaluation.gate.results"]
