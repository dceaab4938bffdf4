import base64
import json
import random
import shutil
from pathlib import Path

import pytest

from polish_bank.evidence import read_keys
from tests.parts.waiting import await_projections
from tests.programs import run_go


def test_gos_libraries_verify_the_checkpoints_and_the_proofs(bank, tmp_path):
    server, rng, notes, sizes = bank.app(follows_feed=True), random.Random(1), [], []
    bank.run("simulate", "--rounds", 2, "--database")
    for rounds in 1, 9, 700:
        notes.append(server.http.get("/v1/checkpoint").text)
        sizes += bank.sql("SELECT count(*) FROM events")[0]
        bank.run("simulate", "--rounds", rounds, "--seed", rounds, "--database")
    bank.run("secrets", "rotate")
    keys = read_keys(server.http.get("/.well-known/jwks.json").content)
    await_projections(bank)
    server.table("ada")
    notes.append(server.http.get("/v1/checkpoint").text)
    leaves = [bytes.fromhex(record["hash"]) for record in server.pages("/v1/events", limit=1000)[0]]
    sizes.append(len(leaves))

    interesting = [*sizes, 2, 63, 64, 65, 128, 2048, 4096]
    pairs = [(old, size) for old in interesting for size in interesting if old <= size]
    pairs += [sorted(rng.choices(range(1, len(leaves)), k=2)) for _ in range(100)]
    proofs = [
        {"old": old, "size": size, **server.get("/v1/checkpoint/consistency", old=old, size=size)}
        for old, size in pairs
    ]
    given = {"keys": list(keys.values()), "leaves": leaves, "notes": notes, "proofs": proofs}

    (folder := tmp_path / "src/verify").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("verify_log.go"), folder)

    def verify():
        return run_go(folder, input=json.dumps(given, default=lambda data: base64.b64encode(data).decode()))

    assert list(map(int, verify().split())) == sizes
    proofs[-1]["hashes"].reverse()
    with pytest.raises(AssertionError, match="invalid transparency proof"):
        verify()
