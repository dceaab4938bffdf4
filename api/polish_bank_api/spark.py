"""The audit of an export's histories, on Spark. This is public, and needs the `spark` extra on every executor."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial

import msgspec
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from polish_bank.audit import UnknownEventError
from polish_bank.evidence import read_keys
from polish_bank.games import UnknownGameError
from polish_bank_api.audit.given import Trust
from polish_bank_api.audit.histories import by_table, check_history
from polish_bank_api.log.history import EventRow

__all__ = ["audit_events"]

_FINDINGS = pa.schema(
    {
        "table_id": pa.string(),
        "version": pa.int64(),
        "code": pa.string(),
        "message": pa.string(),
        "recorded": pa.string(),
        "expected": pa.string(),
    }
)
_FINDINGS_IN_SPARK = "table_id string, version long, code string, message string, recorded string, expected string"


def audit_events(events: DataFrame, jwks: bytes | str) -> DataFrame:
    """Check each table's history in the `events` of an export of version 2 or later. No rows means that all is well.

    `jwks` is the text of /.well-known/jwks.json. A row has `table_id`, `version`, `code` and `message`, and what was
    `recorded` and `expected`, as JSON. A table that this release is too old to judge gets the code `unknown_game`
    or `unknown_event`. One that `jwks` lacks a key for, or that is dated in the future, gets `no_verdict`.
    """
    keys = read_keys(jwks.encode() if isinstance(jwks, str) else jwks)
    if "receipt" not in events.columns:
        raise ValueError("These events have no `receipt` column. Give the `events` of an export of version 2 or later.")
    # The fields of an EventRow. A null becomes a value that no record has, so that it is a finding.
    rows = events.select(
        sql.coalesce(sql.col("feed_position").cast("long"), sql.lit(0)).alias("position"),
        sql.coalesce("table_id", sql.lit("")).alias("table_id"),
        sql.coalesce(sql.col("version").cast("long"), sql.lit(0)).alias("version"),
        sql.coalesce("type", sql.lit("")).alias("type"),
        sql.coalesce("record", sql.lit("")).cast("binary").alias("record"),
        sql.col("receipt").cast("string"),
        sql.coalesce(sql.unix_millis(sql.col("occurred_at").cast("timestamp")), sql.lit(-1)).alias("occurred_at_ms"),
    )
    in_order = rows.repartition("table_id").sortWithinPartitions("table_id", "version", "position")
    return in_order.mapInArrow(partial(_check_partition, Trust(keys=keys, now=datetime.now(UTC))), _FINDINGS_IN_SPARK)


def _check_partition(trust: Trust, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows = (EventRow(**row) for batch in batches for row in batch.to_pylist())
    for table_id, its_rows in by_table(rows):
        result = check_history(table_id, its_rows, trust)
        found = [
            {
                "table_id": table_id,
                "version": each.version if each.version.bit_length() < 64 else None,
                "code": each.code,
                "message": each.message,
                "recorded": _json(each.recorded),
                "expected": _json(each.expected),
            }
            for each in result.findings.get(table_id, ())
        ]
        for game in result.unknown_games.values():
            message = f"The table was not checked: {UnknownGameError(game)}."
            found.append({"table_id": table_id, "version": 1, "code": "unknown_game", "message": message})
        for type in result.unknown_events.values():
            message = f"The table was not checked from here on: {UnknownEventError(type)}."
            found.append(
                {"table_id": table_id, "version": result.records + 1, "code": "unknown_event", "message": message}
            )
        for obstacle in result.obstacles:
            message = f"There is no verdict, because of the {obstacle.file}: {obstacle.reason}."
            found.append({"table_id": table_id, "version": None, "code": "no_verdict", "message": message})
        if found:
            yield pa.RecordBatch.from_pylist(found, _FINDINGS)


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
