import json
from datetime import UTC, datetime

import pytest

import polish_bank as pb
from polish_bank.records import Head, read_intact, record_hash, seal

[STORED], _ = seal(Head("table"), [pb.TableCreated(pb.Rules(deposit=100), {})], datetime(2026, 1, 1, tzinfo=UTC), "Ła")


def test_what_seal_wrote_is_intact():
    assert read_intact(STORED).record == pb.read_record(STORED)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"deposit":100', '"deposit":100.0'),
        ('"deposit":100', '"deposit":999,"deposit":100'),
        ('"deposit":100', '"deposit": 100'),
        ('"deposit":100', '"deposit":100,"odds":3'),
        ('"pack":52,', ""),
        ("00.000Z", "00Z"),
        ("00.000Z", "00.000+00:00"),
        ("01-01T", "02-30T"),
        ('"version":1', '"version":0'),
    ],
)
def test_anything_else_is_left_to_the_audit_even_with_a_right_hash(old, new):
    text = STORED.decode().replace(old, new)
    assert text != STORED.decode()
    fields = json.loads(text)
    stated = fields.pop("hash")
    assert read_intact(text.encode()) is None
    assert read_intact(text.replace(stated, record_hash(fields)).encode()) is None


def test_a_changed_value_is_not_intact():
    assert read_intact(STORED.replace(b'"deposit":100', b'"deposit":101')) is None
