"""An audit's verdict, for people and for programs."""

from collections.abc import Sequence
from pathlib import Path

from polish_bank.caveats import MESSAGES
from polish_bank_api.audit.result import Audit
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.cli.verdicts import blame, grave_doubts, period, tell_findings, tell_open_rounds
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.pages import FEED
from polish_bank_api.words import counted


def conclude(result: Audit, *, records: str, keys_file: Path, receipt_files: Sequence[Path], as_json: bool) -> bool:
    """Whether it passed. Without a verdict, it raises."""
    result.open_rounds.sort()
    result.give_verdict()
    if as_json:
        say_json(result)
    else:
        _tell(result, keys_file)
    unchecked = [blame(each, records, keys_file, receipt_files) for each in result.obstacles]
    if result.too_new:
        unknown = {f"the game {game!a}" for game in result.unknown_games.values()}
        unknown |= {f"the event {type!a}" for type in result.unknown_events.values()}
        names, tables = ", ".join(sorted(unknown)), counted(len(result.too_new), "table")
        unchecked.append(f"This verifier is too old to know {names}, so it did not check {tables}. Upgrade it.")
    if result.verdict is None:
        raise UnusableError(" ".join(["There is no verdict.", *unchecked]))
    for words in unchecked:
        say(words, err=True)
    return result.verdict != "failed"


def _tell(result: Audit, keys_file: Path) -> None:
    for source, findings in result.findings.items():
        say("The feed:" if source == FEED else f"Table {source}:", colour="red")
        tell_findings(findings)
    scope = [counted(result.tables, "table"), counted(result.rounds, "round"), counted(result.records, "record")]
    say(f"Audited {', '.join(scope)}{period(result.first_record_at, result.last_record_at)}.")
    say(f"It trusted the keys in {keys_file}.")
    returned = " and ".join(f"{total:,} {unit}" for unit, total in sorted(result.voided_stakes.items()))
    say(f"Voided: {counted(result.voids, 'round')}{f', whose stakes were {returned}' if returned else ''}.")
    tell_open_rounds(result.open_rounds)
    _tell_what_was_kept(result)
    if result.caveats:
        say("What the records cannot prove:")
    for code, times in result.caveats.items():
        say(f"  {counted(times, 'round')}: {MESSAGES[code]}")
    for name in result.underived_datasets:
        say(f"The dataset `{name}` cannot be derived from the records. Only its signed refusals were checked.")
    if result.rebuildable():
        say("FAILED. `audit --rebuild` repairs what was derived.", colour="red")
    elif result.findings:
        say("FAILED.", colour="red")
    elif result.verdict == "unconfirmed":
        say(f"UNCONFIRMED. No findings.{grave_doubts(result.caveats)} {_protection(result)}", colour="yellow")
    elif result.verdict == "verified":
        say(f"No findings. {_protection(result)}", colour="green")


def _tell_what_was_kept(result: Audit) -> None:
    if result.signed_refusals or result.unsigned_refusals:
        unsigned = f", and {result.unsigned_refusals:,} unsigned and not checked" if result.unsigned_refusals else ""
        say(f"Refusals: {result.signed_refusals:,} signed and decided again{unsigned}.")
    if result.kept_receipts:
        say(f"Kept receipts and refusals that were found in the log: {result.kept_receipts:,}.")
    if result.witnessed_rounds or result.unwitnessed_rounds:
        say(
            f"Dealt rounds of game 3: {result.witnessed_rounds:,} witnessed, and {result.unwitnessed_rounds:,} with no "
            "journal to show that the bets came before the cards."
        )


def _protection(result: Audit) -> str:
    protected, later = result.records_under_checkpoint, result.records - result.records_under_checkpoint
    if not protected:
        return (
            "No checkpoint protects any record, and only a kept one can show that history was deleted or signed afresh."
        )
    rest = f" No checkpoint protects the {later:,} after them." if later else ""
    return f"The checkpoint's {counted(protected, 'record')} are all there, unchanged.{rest}"
