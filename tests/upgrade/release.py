"""The releases, which the Makefile installs from this repository's history."""

from tests.parts.commands import ROOT

FIRST_RELEASE, SECOND_RELEASE, THIRD_RELEASE = (
    [str(ROOT / f".venv/release-{each}/bin/polish-bank")] for each in ("5248e53", "cbb5449", "465b3ca")
)


def prepare_with_release(bank, release=FIRST_RELEASE):
    """Give an empty `Bank` the released schema, its secrets and a key."""
    bank.run("migrate", program=release)
    bank.key = bank.run("keys", "create", "lobby", "--scope", "play", "manage", program=release).stdout.strip()
    return bank
