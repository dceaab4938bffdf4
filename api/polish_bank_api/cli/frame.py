"""What holds for every command: no input is dropped, and exit 1 means a finding and nothing else."""

import ast
import os
import sys
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path

import click

from polish_bank_api.cli.interrupts import quiet_interrupts

FINDING, NO_VERDICT, BROKEN_PIPE = 1, 2, 141
_COMMANDS = Path(__file__).with_name("commands")


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last value of an option that is given twice."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{option.opts[0]} takes one value, and was given {times} times.", ctx)
        return super().parse_args(ctx, args)


class Group(click.Group):
    command_class = Command


class Main(Group):
    """It imports only the command that is run, so that --help is quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(each.stem for each in _COMMANDS.glob("[a-z]*.py"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{__package__}.commands.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sources = {name: (_COMMANDS / f"{name}.py").read_bytes() for name in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(name, ast.get_docstring(ast.parse(each)) or "") for name, each in sources.items()])

    def invoke(self, ctx: click.Context) -> None:
        """Run a command. One that gives False has made a finding."""
        try:
            with quiet_interrupts():
                passed = super().invoke(ctx)
        except (click.UsageError, click.exceptions.Exit):
            raise
        except SystemExit as leaving:  # a library's own way out, which is often 1
            sys.exit(leaving.code if leaving.code in (None, 0, 130, 143) else NO_VERDICT)
        except BrokenPipeError:  # as with `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(BROKEN_PIPE)
        except BaseException as error:  # a panic in a Rust library is no Exception
            try:
                _tell(error)
            finally:
                sys.exit(NO_VERDICT)
        sys.exit(FINDING if passed is False else 0)


def _tell(error: BaseException) -> None:
    from polish_bank_api.cli.terminal import say
    from polish_bank_api.errors import ProblemError, UnusableError

    match error:
        case UnusableError() | ProblemError():
            words = str(error)
        case OSError():
            words = f"{error.filename or 'Failed'}: {error.strerror or error}."
        case UnicodeEncodeError():
            words = f"Cannot encode {error.object[error.start : error.end]!a} as {error.encoding}."
        case click.Abort():
            words = "Nothing was changed."
        case MemoryError():
            words = "There is not enough memory, so there is no result."
        case _:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}, line {place.lineno}"
            words = f"polish-bank broke down, so there is no result. Please report this: {error!r} in {where}."
    say(words, err=True)
