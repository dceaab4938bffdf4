"""Check an evidence file, with no database, network or secret."""

import json
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

import click
import msgspec

from polish_bank import evidence
from polish_bank.caveats import Caveat
from polish_bank.evidence import Report
from polish_bank.kept import read_kept, require_true_table
from polish_bank.verdicts import NoVerdictError
from polish_bank_api.cli.files import parse, read_bytes
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option
from polish_bank_api.cli.terminal import say
from polish_bank_api.cli.verdicts import blame, grave_doubts, period, tell_findings, tell_open_rounds
from polish_bank_api.errors import UnusableError
from polish_bank_api.web.files import verifier_page
from polish_bank_api.words import counted

_VERDICTS = {
    "verified": ("green", "VERIFIED. The records are signed by these keys, and cards and chips follow from them."),
    "unconfirmed": ("yellow", "UNCONFIRMED. The records are signed by these keys, and follow the rules."),
    "unfinished": ("yellow", "UNFINISHED. The evidence stops inside a round, so that round is not verified."),
    "failed": ("red", "FAILED. The evidence did not pass every check."),
}
_ABOUT_THE_RECORDS = ("malformed", "hash", "chain", "receipt", "kept_receipt")


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option(
    "--keys", "keys_file", required=True, type=FILE, metavar="JWKS", help="Your copy of /.well-known/jwks.json."
)
@click.option(
    "--receipt",
    "receipt_files",
    multiple=True,
    type=FILE,
    help="A receipt, a signed refusal or a saved response, which the evidence must bear out. Repeat for several.",
)
@click.option("--html", type=FILE, metavar="OUT", help="Also write a page that shows the round, and checks it again.")
@json_option
def verify(file: Path, keys_file: Path, receipt_files: tuple[Path, ...], html: Path | None, as_json: bool) -> bool:
    """Check an evidence file, with no database, network or secret.

    It checks the hash chain, the receipts, the seed and the shuffle, and decides every command again. Exit 1 means
    that it failed, or stops inside a round. A file may be up to 64 MiB.
    """
    data, keys_data, receipts_data = read_bytes(file), read_bytes(keys_file), list(map(read_bytes, receipt_files))
    given, keys = parse(file, data, evidence.read_evidence), parse(keys_file, keys_data, evidence.read_keys)

    def read_receipt(saved: bytes) -> str:
        require_true_table(kept := read_kept(saved), given.records)
        return kept.receipt

    receipts = [parse(path, kept, read_receipt) for path, kept in zip(receipt_files, receipts_data, strict=True)]

    def check(_: bytes) -> Report:
        try:
            return evidence.verify(given, keys, receipts, datetime.now(UTC))
        except NoVerdictError as error:
            causes = [blame(each, file, keys_file, receipt_files) for each in error.obstacles]
            raise UnusableError(" ".join(["There is no verdict.", *causes])) from None

    report = parse(file, data, check)
    for obstacle in report.obstacles:
        say(blame(obstacle, file, keys_file, receipt_files), err=True)
    if html:
        if html.exists() and any(map(html.samefile, [file, keys_file, *receipt_files])):
            raise UnusableError(f"--html {html} would overwrite a file that is being checked.")
        html.write_text(verifier_page(evidence=data, keys=keys_data, receipts=receipts_data), encoding="utf-8")
        say(f"Wrote {html}.", err=True)
    if as_json:
        print(json.dumps(msgspec.to_builtins(report), indent=2))
    else:
        _tell(report, has_beacon=_has_beacon(given))
    return report.verdict in ("verified", "unconfirmed")


def _has_beacon(given: evidence.Evidence) -> bool:
    match given.records[0]:
        case {"event": {"rules": {"beacon": _}}}:
            return True
    return False


def _round_of(caveat: Caveat) -> str:
    return f"{caveat.round} (cut by {caveat.protects})" if caveat.protects else str(caveat.round)


def _tell(report: Report, *, has_beacon: bool) -> None:
    colour, verdict = _VERDICTS[report.verdict]
    doubts = grave_doubts(caveat.code for caveat in report.caveats)
    say(verdict + doubts, colour=colour)
    versions = f"versions {report.first_version} to {report.last_version}"
    say(f"Table {report.table_id}, {versions}, {counted(report.rounds, 'ended round')}, {report.voids:,} voided.")
    say(f"It has {counted(report.records, 'record')}{period(report.first_record_at, report.last_record_at)}.")
    if report.open_rounds:
        tell_open_rounds(report.open_rounds)
    if any(finding.code == "hash" for finding in report.findings):
        tell_findings(finding for finding in report.findings if finding.code in _ABOUT_THE_RECORDS)
        say("  The rules cannot be judged from records that were changed. --json has every finding.")
    else:
        tell_findings(report.findings)
    if report.kept_receipts and not (
        report.obstacles or any(each.code in _ABOUT_THE_RECORDS for each in report.findings)
    ):
        say(f"It holds the record of every kept receipt ({report.kept_receipts}).")
    say()
    say("What this file cannot prove:")
    for message, same in groupby(sorted(report.caveats, key=lambda each: each.code), lambda each: each.message):
        rounds = list(dict.fromkeys(_round_of(caveat) for caveat in same))
        listed = ", ".join(rounds[:8])
        if len(rounds) > 8:
            listed += f" and {len(rounds) - 8} more"
        say(f"  {'Round' if len(rounds) == 1 else 'Rounds'} {listed}: {message}")
    if has_beacon:
        say("  That the bets were fixed before the beacon was public. That takes a live client, or a journal.")
    else:
        say("  That a cut's entropy was the cutter's own, and fresh. Only the cutter knows.")
    say("  That no other table or record was deleted. That takes a kept checkpoint, and `polish-bank audit`.")
    if not report.kept_receipts:
        say("  That the operator signed no other history. A receipt kept at the time tests that: see --receipt.")
    say()
    say("Key fingerprints, to compare with a copy that you trust:")
    for fingerprint in report.key_fingerprints.values():
        say(f"  {fingerprint}")
