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
GATE = "facegate.evaluation.gate"
STEPS = ["evidence", "rule", "measure", "outcome", "execution", "run"]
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


def step(module):
    """Of a module of the gate. Its single files are values that every step shares, apart from `run`."""
    name = module.removeprefix(f"{GATE}.").partition(".")[0]
    return STEPS.index(name) if name in STEPS else -1


def test_each_step_of_the_gate_imports_only_from_earlier_ones():
    in_gate = {module for module in FILES if module.startswith(f"{GATE}.")}
    later = [
        (one, other) for one in in_gate for other in in_gate & set(imports(one)) if step(other) > step(one)
    ]
    assert later == []


@pytest.mark.parametrize("module", [module for module in FILES if module.startswith(f"{GATE}.rule.")])
def test_the_rule_touches_no_file_or_process(module):
    imported = {name.rpartition(".")[2] for name in imports(module)}
    assert not imported & {"os", "pathlib", "subprocess", "baselines", "runners", "inference"}


def test_the_core_does_not_name_the_study():
    """The stored results have fields of that name."""
    core = [
        module
        for module in FILES
        if 2 <= HEIGHTS[folder(module)] <= HEIGHTS["gate"] or folder(module) == "plugin"
    ]
    naming = [module for module in core if "study" in FILES[module].read_text(encoding="utf-8").lower()]
    assert naming == ["facegate.evaluation.gate.results"]
