"""The format can grow: a later release reads this one's evidence, and this one knows when it is too old."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import polish_bank as pb
from polish_bank.files import UnusableFileError
from polish_bank.games import UnknownGameError
from tests.game import KEYS
from tests.lies import check, last_round, one_round, resign

FROZEN = Path(__file__).parents[1] / "frozen/format-1"
VERIFY = """
import pathlib, sys, polish_bank as pb
evidence, keys = (pathlib.Path(path).read_bytes() for path in sys.argv[1:])
print(pb.verify(pb.read_evidence(evidence), pb.read_keys(keys)).verdict, "jokers" in pb.Rules.__struct_fields__)
"""


def test_released_evidence_verifies_once_rules_and_an_event_have_gained_a_field(tmp_path):
    kernel = shutil.copytree(Path(pb.__file__).parent, tmp_path / "polish_bank")
    for name, last_field in (
        ("rules.py", "    turn_seconds: TurnSeconds | None = None\n"),
        ("events.py", "    seed_ref: str\n"),
    ):
        source = (kernel / name).read_text().replace("from msgspec import", "import msgspec\nfrom msgspec import")
        (kernel / name).write_text(source.replace(last_field, f"{last_field}    jokers: int = msgspec.UNSET\n"))
    command = [sys.executable, "-c", VERIFY, FROZEN / "evidence.json", FROZEN / "jwks.json"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "verified True\n"


def test_an_unknown_game_is_neither_verified_nor_failed():
    for records in one_round()["records"], last_round(one_round())["records"]:
        records[0]["event"]["rules"]["game"] = "polish_bank/99"
        evidence = resign(records)
        with pytest.raises(UnusableFileError, match="this verifier is too old to know the game 'polish_bank/99'"):
            pb.read_evidence(json.dumps(evidence).encode())
        with pytest.raises(UnknownGameError):
            pb.verify(pb.Evidence(**evidence), KEYS)


def test_a_table_that_changes_its_game_midway_fails():
    records = one_round()["records"]
    next(each for each in records if "commitment" in each["event"])["event"]["rules"]["game"] = "polish_bank/99"
    assert check(resign(records)).verdict == "failed"
