"""The first release, which the Makefile installs from this repository's history."""

from tests.servers import ROOT, run

RELEASE = [str(ROOT / ".venv/release/bin/polish-bank")]


def prepare_with_release(bank):
    """Give an empty `Bank` the released schema, its secrets and a key."""
    run("migrate", env=bank.environment(), program=RELEASE)
    created = run("keys", "create", "lobby", "--scope", "play", "manage", env=bank.environment(), program=RELEASE)
    bank.key = created.stdout.strip()
    return bank
