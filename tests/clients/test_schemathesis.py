import subprocess
import sys
from pathlib import Path

from tests.parts.commands import ROOT, clean_environment

STATEFUL = """
[phases.stateful]
max-steps = 20
generation.max-examples = 300
inference.algorithms = []  # only the spec's own links
"""


def test_schemathesis_finds_nothing_and_reaches_real_tables(bank, tmp_path):
    server = bank.serve()
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.address}/openapi.json"]
    options = [
        "--header",
        f"Authorization: Bearer {bank.key}",
        "--seed",
        "1",
        "--max-examples",
        "40",
        "--checks",
        "all",
    ]
    # A stream never ends. The hooks replace the one check that is left out.
    options += ["--exclude-path-regex", "/stream$", "--exclude-checks", "positive_data_acceptance", "--no-color"]
    (tmp_path / "schemathesis.toml").write_text(STATEFUL)
    env = clean_environment() | {"SCHEMATHESIS_HOOKS": str(ROOT / "tests/clients/schemathesis_checks.py")}
    done = subprocess.run([*command, *options], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Stateful" in done.stdout
    assert {"table_created", "player_joined", "bank_opened"} <= {row[0] for row in bank.sql("SELECT type FROM events")}
    assert [line for line in server.log_lines() if line["level"] == "error" or line.get("status", 0) >= 500] == []
