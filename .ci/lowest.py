"""Prints pip constraints for the lowest version of each dependency and extra that pyproject.toml declares."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = [requirement for extra in project["optional-dependencies"].values() for requirement in extra]
for requirement in project["dependencies"] + extras:
    if ">=" in requirement:
        print(requirement.partition(",")[0].replace(">=", "=="))
