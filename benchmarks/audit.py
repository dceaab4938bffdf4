"""`audit` against the first release's on the same rows, and against checking only their signatures."""

import json
import subprocess
from functools import partial

from nacl.signing import VerifyKey

from benchmarks.bench import banks, fill, interleaved, median, seconds, settle
from benchmarks.targets import finish, row
from polish_bank.receipts import from_base64url
from polish_bank_api.access.secrets import Secrets
from polish_bank_api.cores import worker_processes
from tests.servers import POLISH_BANK, Bank, await_followers
from tests.upgrade.release import FIRST_RELEASE, SECOND_RELEASE, prepare_with_release

ROUNDS, REPEATS = 30_000, 5
RELEASED_TABLES = ["events", "commands", "lobby", "deadlines", "rounds", "round_players"]


def copy_history(source: Bank, target: Bank) -> None:
    tables = [f"--table={name}" for name in RELEASED_TABLES]
    target.restore(subprocess.check_output([source.cluster.binaries / "pg_dump", "--data-only", *tables, source.url]))
    settle(target)


def verify_all(public_key: bytes, signed: list[tuple[bytes, bytes]]) -> None:
    for message, signature in signed:
        VerifyKey(public_key).verify(message, signature)


def main() -> None:
    with banks() as new_bank, worker_processes() as workers:
        ours, release = new_bank(), new_bank(prepare_with_release)
        fill(ours, ROUNDS)
        (keys := ours.home / "jwks.json").write_text(json.dumps(ours.serve().get("/.well-known/jwks.json")))
        await_followers(ours, seconds=600)  # so that the audit has their rows to check too
        ours.close()
        settle(ours)
        copy_history(ours, release)
        ours.run("export", export := ours.home / "export")

        [(records,)] = ours.sql("SELECT count(*) FROM events")
        parts = [receipt.rpartition(".") for [receipt] in ours.sql("SELECT receipt FROM events WHERE receipt NOTNULL")]
        signed = [(message.encode(), from_base64url(signature)) for message, _, signature in parts]
        public_key = Secrets(ours.secrets_file).signer.public_key
        signature_jobs = [partial(verify_all, public_key, signed[part::16]) for part in range(16)]
        works = [
            partial(ours.run, "audit", "--keys", keys, program=POLISH_BANK),
            partial(release.run, "audit", "--keys", keys, program=FIRST_RELEASE),
            partial(ours.run, "audit", "--export", export, "--keys", keys, program=POLISH_BANK),
            partial(ours.run, "audit", "--export", export, "--keys", keys, program=SECOND_RELEASE),
            lambda: list(workers.results(signature_jobs)),
        ]
        times = interleaved(REPEATS, *(partial(seconds, work) for work in works))
    us, before, offline, events_only, signatures = (records / median(each) for each in times)
    print(f"{records:,} records, with {len(signed):,} receipts")
    row("records a second audited, against the release", us, before, before, least=2)
    row("  the same, against their signatures alone, on every core", us, signatures, before)
    row("  from an export, against the release", offline, before, before)
    row("  the same, against the second release, which reads only `events`", offline, events_only, before, least=0.6)


if __name__ == "__main__":
    main()
    finish()
