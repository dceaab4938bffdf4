import json
from contextlib import closing

import pytest
from msgspec.structs import replace
from pyspark.sql import functions as sql

from polish_bank import read_record
from polish_bank.records import Head, seal
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.spark import audit_events
from tests.parts.banks import Bank
from tests.test_docs import blocks


@pytest.fixture(scope="module")
def bank(cluster, tmp_path_factory):
    """Sixty tables of all three games, exported."""
    with closing(Bank(cluster, tmp_path_factory.mktemp("spark")).prepare()) as bank:
        for game in "polish_bank/1", "polish_bank/2", "polish_bank/3":
            bank.run("simulate", "--database", "--rounds", 400, "--rounds-per-table", 20, "--game", game)
        (bank.home / "jwks.json").write_text(json.dumps(bank.app().get("/.well-known/jwks.json")))
        bank.run("export", bank.home / "history")
        yield bank


def manuals_findings(spark, folder, export):
    [example] = blocks("docs/audit.md", "python")
    names = {"spark": spark}
    exec(example.replace("history/", f"{export}/").replace("jwks.json", f"{folder}/jwks.json"), names)
    return names["findings"].collect()


def test_two_workers_find_nothing_in_honest_history(bank, spark):
    assert manuals_findings(spark, bank.home, bank.home / "history") == []
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    tasks = {each.id(): each.completedTasks() for each in map(executors.apply, range(executors.size()))}
    assert (tasks["0"] > 0, tasks["1"] > 0) == (True, True)


def sign_again(bank, table_id, lie):
    """What an operator can do, who has the signing key: change an event, and seal every record from there afresh."""
    signer, head, command = Secrets(bank.secrets_file).signer, Head(table_id), []
    for [text] in bank.sql("SELECT record::text FROM events WHERE table_id = %s ORDER BY version", table_id):
        command.append(lie(last := read_record(text)))
        if last.ends_command:
            (records, head), command = seal(head, command, last.occurred_at, last.actor), []
            for record in records:
                receipt = signer.sign(head) if record is records[-1] else None
                update = "UPDATE events SET record = %s, receipt = %s WHERE table_id = %s AND version = %s"
                bank.tamper(update, record.decode(), receipt, table_id, read_record(record).version)


def test_a_signed_lie_at_one_table_among_many_is_found(bank, spark, tmp_path):
    query = "SELECT table_id::text, version FROM events WHERE type = 'round_settled' ORDER BY 1, 2 OFFSET 500 LIMIT 1"
    [(table_id, version)] = bank.sql(query)

    def pocket_a_chip(record):
        return replace(record.event, bank=record.event.bank + 1) if record.version == version else record.event

    sign_again(bank, table_id, pocket_a_chip)
    bank.run("export", tmp_path / "rigged")
    [finding] = manuals_findings(spark, bank.home, tmp_path / "rigged")
    assert (finding.table_id, finding.version, finding.code) == (table_id, version, "bank")
    assert json.loads(finding.recorded) == json.loads(finding.expected) + 1


def test_what_cannot_be_checked_never_passes_for_honest(bank, spark):
    events, keys = spark.read.parquet(str(bank.home / "history/events")), (bank.home / "jwks.json").read_text()
    newer = events.withColumn("record", sql.replace("record", sql.lit("polish_bank/2"), sql.lit("polish_bank/9")))
    assert [row.code for row in audit_events(newer, keys).collect()] == ["unknown_game"] * 20
    assert audit_events(events.where("version > 3"), keys).select("table_id").distinct().count() == 60
    with pytest.raises(ValueError, match="version 2 or later"):
        audit_events(events.drop("receipt"), keys)
