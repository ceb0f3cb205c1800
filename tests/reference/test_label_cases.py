"""Small datasets of kinds that users of other tools have reported, each with its right result."""

import json
import tomllib

import numpy as np

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError


def fault(case, with_format):
    """What is wrong with the result. Boxes are required also where a case allows an error."""
    expected = json.loads((case / "expected.json").read_text())
    table = tomllib.loads((case / "facegate.toml").read_text())["dataset"]
    if not with_format:
        table.pop("format", None)
    try:
        dataset = load_dataset(DatasetConfig.model_validate(table, context={"root": case}))
        for sample in dataset.samples:
            sample.load()
    except FacegateError as error:
        if "error_naming" in expected and expected["error_naming"] in str(error):
            return None
        return str(error)
    if "error_naming" in expected:
        return "no error"
    if expected.get("oddity_naming", "") not in " ".join(dataset.oddities):
        return f"oddities: {dataset.oddities}"
    found = {
        sample.name: {
            "faces": np.round(sample.faces, 1).tolist(),
            "ignore": np.round(sample.ignored, 1).tolist(),
        }
        for sample in dataset.samples
    }
    return None if found == expected["images"] else found


def test_every_case_gives_its_result_with_and_without_its_format(reference):
    cases = sorted(path.parent for path in reference.glob("label-cases/*/expected.json"))
    faults = {(case.name, named): fault(case, named) for case in cases for named in (True, False)}
    assert len(cases) >= 24
    assert {key: value for key, value in faults.items() if value is not None} == {}
