import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.parts.commands import ROOT, clean_environment
from tests.programs import program

SPEC = json.loads((ROOT / "openapi/openapi.json").read_bytes())
OPERATIONS = {operation["operationId"] for path in SPEC["paths"].values() for operation in path.values()}


def example(tmp_path, name, programs):
    """A copy of the example, and a way to run commands in it."""
    shutil.copytree(ROOT / "openapi", tmp_path / "openapi")
    ignored = shutil.ignore_patterns("generated", "node_modules")
    folder = shutil.copytree(ROOT / "examples" / name, tmp_path / "examples" / name, ignore=ignored)
    env = clean_environment() | {"PATH": f"{programs}:{os.environ['PATH']}"}

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return folder, run


def assert_played(output):
    assert "Handover (" in output
    assert output.endswith("is good.\n")


def test_the_generated_python_client_plays_a_bank_and_checks_a_receipt(tmp_path, shared_bank, listening):
    folder, run = example(tmp_path, "python", Path(sys.executable).parent)
    options = ["--path", "../../openapi/openapi.json", "--meta", "none", "--output-path", "generated"]
    assert "warning" not in run("openapi-python-client", "generate", *options, "--fail-on-warning").lower()
    assert {path.stem for path in folder.glob("generated/api/*/*.py")} == {"__init__", *OPERATIONS}
    assert_played(run(sys.executable, "play.py", listening.address, shared_bank.key))


def test_the_generated_typescript_client_plays_a_bank_and_checks_a_receipt(tmp_path, shared_bank, listening):
    folder, run = example(tmp_path, "typescript", program("npm", "nodejs", 22).parent)
    run("npm", "install", "--no-audit", "--no-fund")
    assert "warn" not in run("npm", "run", "--silent", "generate").lower()
    types = (folder / "generated/api.ts").read_text()
    assert [name for name in OPERATIONS if f'operations["{name}"]' not in types] == []
    assert_played(run("npm", "start", "--silent", "--", listening.address, shared_bank.key))
