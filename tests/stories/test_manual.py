"""Every Python example of the manual runs as it is printed."""

import re
from pathlib import Path

import pytest

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.gate.run import run_gate

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
DEMO = '[dataset]\nformat = "demo"\n'
HAAR = '[detectors.opencv]\nkind = "haar"\nscale_factor = 1.2\n'


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def examples(*, modules):
    """An example that starts with a file name is a module, which a config on its page calls."""
    return [
        pytest.param(page, code, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, "python"), 1)
        if bool(re.match(r"# \w+\.py\n", code)) == modules
    ]


@pytest.mark.parametrize(("page", "code"), examples(modules=False))
def test_a_script(page, code, recorded, request, capsys):
    if "yunet" in code:
        request.getfixturevalue("assets")
    given = {"image": load_dataset(DatasetConfig(format="demo")).samples[0].load()}
    names = dict(given)
    exec(code, names)
    assert names.keys() > {*given, "__builtins__"}
    assert "False" not in capsys.readouterr().out


@pytest.mark.parametrize(("page", "code"), examples(modules=True))
def test_a_module(page, code, project):
    module = re.match(r"# (\w+)\.py", code)[1]
    [table] = [table for table in blocks(page, "toml") if f'"{module}:' in table]
    project.write(f"{module}.py", code)
    rest = "[distortions]\njpeg = [90]\n" if "[detectors." in table else HAAR
    project.write("facegate.toml", DEMO + rest + table)
    assert run_gate("facegate.toml", update=True, workers=1).passed
    results = run_gate("facegate.toml", workers=1)
    assert results.passed
    assert results.levels[0].metrics["recall"] > 0.5
