"""`make test-clients`: other people's tools against the spec and the server. It needs Java, Go and nginx."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.parts.commands import clean_environment
from tests.programs import program


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    """A folder with this one's npm packages, and an environment that has Node.js."""
    folder = tmp_path_factory.mktemp("node")
    for name in "package.json", ".npmrc", "follow.js":
        shutil.copy(Path(__file__).with_name(name), folder)
    env = clean_environment() | {"PATH": f"{program('npm', 'nodejs', 22).parent}:{os.environ['PATH']}"}
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--no-fund"], cwd=folder, env=env, check=True)
    return folder, env
