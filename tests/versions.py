"""Prints constraints for the `oldest` or the `newest` versions that pyproject.toml allows."""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
if sys.argv[1] == "oldest":  # without constraints, pip takes the newest
    extras = project["optional-dependencies"]
    for requirement in map(Requirement, project["dependencies"] + extras["analytics"] + extras["otel"]):
        [lowest] = [each.version for each in requirement.specifier if each.operator == ">="]
        print(f"{requirement.name}=={lowest}")
