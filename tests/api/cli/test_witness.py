import json
import signal
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from polish_bank.receipts import Signer
from polish_bank.records import Head, record_hash
from polish_bank_api.access import secrets_file
from tests.parts.banks import Bank
from tests.parts.commands import clean_environment, run
from tests.parts.forks import Forked
from tests.parts.servers import free_port
from tests.parts.waiting import await_projections, eventually

RENUMBER = """
    UPDATE events e SET position = -n FROM (SELECT position, row_number() OVER (ORDER BY position) AS n FROM events) o
    WHERE e.position = o.position; UPDATE events SET position = -position"""
QUICKLY = """
from polish_bank_api.audit import witness as checking
from polish_bank_api.cli import main
from polish_bank_api.cli.commands import witness
witness.CHECK_SECONDS, witness.REPEAT_SECONDS, checking.OLDEST_SECONDS = 0.05, {repeat}, 0.05
main()"""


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


def test_with_a_journal_it_runs_through_outages_rotations_and_kills_until_history_is_changed(bank, tmp_path):
    server, journal, told = bank.serve(), tmp_path / "journal", tmp_path / "told"
    table, witness = server.table("ada", "bo"), Witness(server, tmp_path)
    arguments = ["witness", server.address, "--keys", witness.keys, "--journal", journal]

    def start():
        with told.open("a") as output:
            return Forked(
                ["-c", QUICKLY.format(repeat=600), *arguments], clean_environment(), stdout=output, stderr=output
            )

    def await_size():
        [(size,)] = bank.sql("SELECT count(*) FROM events")
        eventually(lambda: journal.exists() and f"\\n{size}\\n" in journal.read_text())

    process = start()
    try:
        await_size()
        assert "Another witness" in run(*arguments, status=2).stderr
        bank.run("secrets", "rotate")
        eventually(lambda: "not among the keys" in told.read_text())
        witness.fetch_keys()
        table.round(bo=1)
        await_size()
        process.send_signal(signal.SIGKILL)
        process.wait()
        journal.write_text(journal.read_text() + journal.read_text()[:50])
        table.round(bo=1)
        process = start()
        await_size()
        lines = list(map(json.loads, journal.read_text().splitlines()))
        assert {tuple(line) for line in lines} == {("seen_at", "checkpoint")}
        assert "are all there, unchanged." in bank.run("audit", "--journal", journal).stdout

        bank.tamper("DELETE FROM events WHERE version > 11")
        assert process.wait(30) == 1
    finally:
        if process.poll() is None:
            process.send_signal(signal.SIGKILL)
    assert "cut short" in told.read_text()
    assert list(map(json.loads, journal.read_text().splitlines())) == lines


def test_an_unchanged_checkpoint_gets_a_line_now_and_then_but_one_from_a_cache_gets_none(bank, tmp_path):
    server, journal, age = bank.app(), tmp_path / "journal", ["0"]
    note, witness, asked = server.http.get("/v1/checkpoint").content, Witness(server, tmp_path), []

    class Cache(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(age[0])
            self.send_response_only(200)
            self.send_header("Age", age[0])
            self.end_headers()
            self.wfile.write(note)

    with HTTPServer(("127.0.0.1", 0), Cache) as cache, (tmp_path / "told").open("w") as told:
        threading.Thread(target=cache.serve_forever, args=[0.02], daemon=True).start()
        arguments = ["witness", f"http://127.0.0.1:{cache.server_port}", "--keys", witness.keys, "--journal", journal]
        process = Forked(["-c", QUICKLY.format(repeat=0), *arguments], clean_environment(), stderr=told)
        try:
            eventually(lambda: asked.count("0") > 2)
            age[0] = "11"
            eventually(lambda: asked.count("11") > 2)
        finally:
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 143
            cache.shutdown()
    assert len(journal.read_text().splitlines()) == asked.count("0")
    assert (tmp_path / "told").read_text().count("came from a cache") == 1
