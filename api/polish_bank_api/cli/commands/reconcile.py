"""Compare a wallet's own ledger with the transfers."""

import codecs
from collections import Counter
from contextlib import ExitStack, closing
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polish_bank_api.cli.extras import require_analytics
from polish_bank_api.cli.frame import Command
from polish_bank_api.cli.options import FILE, json_option, period_options
from polish_bank_api.cli.periods import AskedPeriod, ask_period, local
from polish_bank_api.cli.terminal import say, say_json
from polish_bank_api.errors import UnusableError
from polish_bank_api.feed.transfers import Transfer
from polish_bank_api.log.cursors import EARLIEST, LATEST
from polish_bank_api.reconciling import history
from polish_bank_api.reconciling.comparison import Comparison, Difference, Kind, compare
from polish_bank_api.reconciling.ledger import Entry, read_ledger
from polish_bank_api.reconciling.pairing import amount_of
from polish_bank_api.settings import database
from polish_bank_api.words import counted

if TYPE_CHECKING:
    from polish_bank_api.analytics.export.reader import Export

_HEADINGS: dict[Kind, str] = {
    "missing_from_log": "In the ledger, but not in the log",
    "missing_from_ledger": "In the log, but not in the ledger",
    "doubled_in_ledger": "In the ledger more often than in the log",
    "doubled_in_log": "In the log more often than in the ledger",
    "other_amount": "Of another amount",
    "other_player": "Of another player",
    "other_unit": "In another unit",
    "other_reference": "With another reference",
    "other_period": "Of another period. If the ledger covers more than this one, leave the period out",
}


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option("--export", "given", metavar="DIR", help="Compare it with this export, in place of the database.")
@click.option("--encoding", help="The file's, if it is neither UTF-8 nor UTF-16, such as cp1250.")
@period_options
@json_option
def reconcile(file: Path, given: str | None, encoding: str | None, as_json: bool, **times: str | None) -> bool:
    """Compare a wallet's own ledger with the transfers.

    FILE is a CSV with the columns player, amount (negative for a buy-in) and optionally unit, and either reference, or
    table_id and version. Exit 0 means that they agree, 1 that they differ, and 2 that it cannot tell.
    """
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise click.BadParameter(f"{encoding!a} is not known.", param_hint="--encoding") from None
    period = ask_period(**times, aside=as_json)
    entries = read_ledger(file, encoding)
    export = None if given is None else _find_export(given, period)
    with ExitStack() as stack:
        transfers = history.in_export(export) if export else history.in_database(stack.enter_context(database()))
        result = compare(
            entries, stack.enter_context(closing(transfers)), period.since or EARLIEST, period.until or LATEST
        )
    if export and export.missing() and any(each.kind == "missing_from_log" for each in result.differences):
        raise UnusableError(
            f"{given} lacks some of the ledger's rows, but they or their stays may be in its archived dates. "
            "Put those back, or reconcile with the database."
        )
    if as_json:
        say_json(result)
    else:
        _tell(result, period, given)
    return result.verdict == "agree"


def _find_export(given: str, period: AskedPeriod) -> "Export":
    require_analytics()
    from polish_bank_api.analytics.export.places import parse_place
    from polish_bank_api.analytics.export.reader import find_export, span_of

    export = find_export(parse_place(given))
    export.require_as_written(span_of(period.since, period.until))
    return export


def _tell(result: Comparison, period: AskedPeriod, export: str | None) -> None:
    say(f"{period.in_words()}:")
    say(f"The ledger has {counted(result.entries, 'row')}, and the log {counted(result.transfers, 'transfer')}.")
    if result.refunds:
        say(f"Not in the log, but taken back by another row: {counted(result.refunds, 'row')}.")
    if result.outside_period:
        say(f"In the log, but just outside the period: {counted(result.outside_period, 'row')}.")
    counts = Counter(each.kind for each in result.differences)
    for kind in filter(counts.get, _HEADINGS):
        say()
        say(f"{_HEADINGS[kind]} ({counts[kind]:,}):", colour="red")
        for difference in result.differences:
            if difference.kind == kind:
                _tell_difference(difference, period.zone)
    say()
    if not result.differences:
        say("They agree.", colour="green")
        return
    say(
        f"They differ: {counted(len(result.differences), 'difference')}, beside {result.matched:,} that agree.",
        colour="red",
    )
    if export and counts["missing_from_log"]:
        say(f"If the ledger is newer than {export}, export again.")


def _tell_difference(difference: Difference, zone: tzinfo) -> None:
    if entry := difference.ledger:
        say(f"  row {entry.row}: {_in_words(entry, entry.amount)}")
    if transfer := difference.transfer:
        lead = "    but at" if entry else "  at"
        stay = f"  stay {transfer.stay}" if transfer.stay not in (None, transfer.reference) else ""
        say(f"{lead} {local(transfer.occurred_at, zone)}: {_in_words(transfer, amount_of(transfer))}{stay}")


def _in_words(item: Entry | Transfer, amount: int) -> str:
    parts = [
        item.player,
        f"{amount:+,} {item.unit or ''}".strip(),
        item.table_id and f"table {item.table_id}  version {item.version}",
        item.reference and f"reference {item.reference}",
    ]
    return "  ".join(filter(None, parts))
