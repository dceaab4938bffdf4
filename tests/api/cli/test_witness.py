import json
from contextlib import closing

import pytest

from polish_bank.receipts import Signer
from polish_bank.records import Head, record_hash
from polish_bank_api.access import secrets_file
from tests.parts.banks import Bank
from tests.parts.commands import clean_environment, run
from tests.parts.servers import free_port
from tests.parts.waiting import await_projections

RENUMBER = """
    UPDATE events e SET position = -n FROM (SELECT position, row_number() OVER (ORDER BY position) AS n FROM events) o
    WHERE e.position = o.position; UPDATE events SET position = -position"""


class Witness:
    def __init__(self, server, folder):
        self.server, self.keys, self.state = server, folder / "jwks.json", folder / "kept" / "checkpoint.txt"
        self.fetch_keys()

    def fetch_keys(self):
        self.keys.write_bytes(self.server.http.get("/.well-known/jwks.json").content)

    def look(self, status=0, address=None):
        nothing = clean_environment(home=self.keys.parent / "none", database_url="nonsense")
        arguments = [address or self.server.address, "--keys", self.keys, "--state", self.state]
        done = run("witness", *arguments, status=status, env=nothing)
        return done.stdout + done.stderr


@pytest.fixture
def witnessed(bank, tmp_path):
    """Three tables, more than a stored node's worth of records each, and a checkpoint of them all."""
    server = bank.serve()
    tables = [server.table("ada", "bo") for _ in range(3)]
    for table in tables:
        table.play_at_random(45)
    await_projections(bank)
    witness = Witness(server, tmp_path)
    assert "first checkpoint" in witness.look()
    return tables, witness


def delete_a_table(bank, tables):
    for name in "events", "commands":
        bank.tamper(f"DELETE FROM {name} WHERE table_id = %s", tables[1].id)
    bank.tamper(RENUMBER)
    for _ in range(3):  # so that the feed is no shorter than it was
        tables[0].play_at_random(30)


def cut_the_tail(bank, tables):
    [(version,)] = bank.sql(
        "SELECT max(version) - max(events) FROM (SELECT * FROM commands ORDER BY id DESC LIMIT 1) c"
    )
    for name in "events", "commands":
        bank.tamper(f"DELETE FROM {name} WHERE table_id = %s AND version > %s", tables[2].id, version)


def sign_afresh(bank, tables):
    """The operator relabels the last table, and hashes and signs its whole history again."""
    signer, previous = Signer(secrets_file.read(bank.secrets_file).active().signing_key), None
    records = tables[2].records()
    records[0]["event"]["labels"] = {"room": "another"}
    for record in records:
        del record["hash"]
        record["previous_hash"] = previous
        record["hash"] = previous = record_hash(record)
        receipt = signer.sign(Head(tables[2].id, record["version"], previous)) if record["ends_command"] else None
        update = "UPDATE events SET record = %s::json, receipt = %s WHERE table_id = %s AND version = %s"
        bank.tamper(update, json.dumps(record), receipt, tables[2].id, record["version"])


@pytest.mark.parametrize(
    ("fraud", "words"), [(delete_a_table, "changed"), (cut_the_tail, "cut short"), (sign_afresh, "changed")]
)
def test_a_kept_checkpoint_exposes_what_the_audit_alone_cannot(bank, witnessed, fraud, words):
    tables, witness = witnessed
    kept = witness.state.read_bytes()
    fraud(bank, tables)
    bank.run("audit", "--rebuild")
    assert "No findings" in bank.run("audit").stdout

    findings = json.loads(bank.run("audit", "--checkpoint", witness.state, "--json", status=1).stdout)["findings"]
    assert [finding["code"] for finding in findings["feed"]] == ["checkpoint"]
    assert words in witness.look(status=1)
    [beside] = set(witness.state.parent.iterdir()) - {witness.state}
    assert (witness.state.read_bytes(), beside.read_bytes()) == (
        kept,
        witness.server.http.get("/v1/checkpoint").content,
    )


def test_growth_and_a_rotation_raise_no_alarm(bank, witnessed, tmp_path):
    tables, witness = witnessed
    (mailed := tmp_path / "mailed.txt").write_bytes(witness.state.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert "unchanged" in witness.look()
    bank.run("secrets", "rotate")
    witness.server.get("/.well-known/jwks.json")  # which makes the server load the new keys at once
    tables[0].play_at_random(40)
    before = witness.state.read_bytes()
    assert "not among the keys" in witness.look(status=2)
    assert witness.state.read_bytes() == before

    witness.fetch_keys()
    assert "only grown" in witness.look(address=f"{witness.server.address}/v1/checkpoint")
    for file in mailed, witness.state:
        assert "are all there, unchanged" in bank.run("audit", "--checkpoint", file).stdout


def test_an_outage_or_a_bad_file_is_no_finding_but_another_database_with_the_same_keys_is(bank, witnessed):
    tables, witness = witnessed
    kept = witness.state.read_bytes()
    assert "Nothing was checked" in witness.look(status=2, address=f"http://127.0.0.1:{free_port()}")
    assert "404" in witness.look(status=2, address=f"{witness.server.address}/wrong")
    assert "not a checkpoint" in bank.run("audit", "--checkpoint", witness.keys, status=2).stderr
    assert "every table" in bank.run("audit", "--checkpoint", witness.state, "--table", tables[0].id, status=2).stderr
    with closing(Bank(bank.cluster, bank.home).prepare()) as other:
        assert "replaced" in witness.look(status=1, address=other.serve().address)
    witness.state.write_bytes(kept[:70])
    assert "Cannot use" in witness.look(status=2)
