"""`verify` on each of the cases. tests/pages holds the page and the client to the same ones."""

import json

import msgspec
import pytest

from polish_bank.receipts import jwks
from tests.parts.commands import run
from tests.verdict_cases import CASES, a_legal_bet_refused

STATUSES = {"verified": 0, "unconfirmed": 0, "unfinished": 1, "failed": 1, None: 2}


def files_of(case, folder):
    (folder / "evidence").write_text(json.dumps(case.evidence))
    (folder / "keys").write_bytes(msgspec.json.encode(jwks(case.keys)))
    arguments = [folder / "evidence", "--keys", folder / "keys"]
    for number, kept in enumerate(case.kept):
        (folder / f"kept{number}").write_text(kept)
        arguments += ["--receipt", folder / f"kept{number}"]
    return arguments


@pytest.mark.parametrize("make", CASES)
def test_the_command_gives_each_verdict(make, tmp_path):
    arguments = files_of(case := make(), tmp_path)
    done = run("verify", *arguments, status=STATUSES[case.verdict])
    assert case.says in done.stdout + done.stderr
    if case.verdict is None:
        assert (done.stdout, f"{tmp_path / case.blames}: " in done.stderr) == ("", True)
    else:
        assert done.stdout.startswith(case.verdict.upper())
        assert [line.rpartition("[")[2][:-1] for line in done.stdout.splitlines() if line.endswith("]")] == case.codes


def test_a_saved_problem_stands_for_its_refusal_unless_its_code_was_changed(tmp_path):
    arguments = files_of(case := a_legal_bet_refused(), tmp_path)
    problem = {"status": 409, "code": "bet_too_large", "detail": "No.", "refusal": case.kept[0]}
    for changed, status, words in [
        ({}, 1, "that the rules accept"),
        ({"code": "wrong_round"}, 2, "changed after it was saved"),
        ({"refusal": None}, 2, "error from the server"),
    ]:
        (tmp_path / "kept0").write_text(json.dumps(problem | changed))
        done = run("verify", *arguments, status=status)
        assert words in done.stdout + done.stderr
