"""Writing for people."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
import msgspec

from polish_bank.files import as_ascii
from polish_bank_api.spreadsheets import FORMULA_START


def say(text: str = "", *, err: bool = False, colour: str | None = None) -> None:
    """Print one line. Names come from strangers, so whatever could steer a terminal is escaped."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    click.secho(text, err=err, fg=colour)


def say_json(value: object) -> None:
    click.echo(as_ascii(msgspec.json.format(msgspec.json.encode(value), indent=2)))


def say_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(
        [f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell for cell in row]
        for row in rows
    )
    sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))  # without the mark, Excel misreads UTF-8


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A function to call with how much is done, and of how much. The bar goes to stderr."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
