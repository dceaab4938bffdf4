import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.parts.commands import ROOT


def test_no_major_version_is_allowed_but_the_pinned_one_and_the_lowest():
    """Those are the ones that the tests run on."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = (line.split("==") for line in (ROOT / "constraints.txt").read_text().split())
    pinned = {canonicalize_name(name): Version(version).major for name, version in pins}
    extras = project["optional-dependencies"]
    for requirement in map(
        Requirement, project["dependencies"] + extras["analytics"] + extras["otel"] + extras["spark"]
    ):
        bounds = {each.operator: Version(each.version).major for each in requirement.specifier}
        assert "<" in bounds, requirement
        assert {*range(bounds[">="], bounds["<"])} == {bounds[">="], pinned[requirement.name]}, requirement
