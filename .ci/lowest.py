"""Prints pip constraints for the lowest version of each dependency that pyproject.toml declares."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    print(requirement.partition(",")[0].replace(">=", "=="))
