"""The `fairspec` command. With the language server, the only code that prints or exits."""

import errno
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from fairspec import __version__

# A command's module is imported only when it runs, so that each loads only the libraries that it needs.
_COMMANDS = {
    "check": "check",
    "eval": "evaluate",
    "init": "init",
    "fmt": "fmt",
    "diff": "diff",
    "tradeoff": "tradeoff",
    "graph": "graph",
    "explain": "explain",
    "schema": "schema",
    "completion": "completion",
    "lsp": "lsp",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        found: click.Command = import_module(f"fairspec.cli.{_COMMANDS[cmd_name]}").command
        return found

    def invoke(self, ctx: click.Context) -> Any:
        """Tell a user's error, an interruption and our own crash apart. None may exit as a verdict would."""
        from fairspec.cli.output import refuse_garbled, report_failure
        from fairspec.diagnostics import FairspecError

        try:
            refuse_garbled(ctx.args)
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except FairspecError as failure:
            report_failure(failure)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(141)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(130)
        except OSError:
            raise
        except Exception as failure:
            if os.environ.get("FAIRSPEC_DEBUG"):
                raise
            click.echo(f"error: fairspec failed, and gives no verdict: {failure!r}", err=True)
            click.echo("This is a bug. Please report it, with the output that FAIRSPEC_DEBUG=1 adds.", err=True)
        raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="fairspec")
def command() -> None:
    """Say what fair means in a .fair file, prove that it can be met, and test data against it.

    Exit codes: 0 fine, 1 findings, 2 could not run, 3 undecided.
    """


def _discard_output() -> None:
    """Python would try again to write what is left as it exits, and change the exit code when that fails."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _stop(number: int, _frame: object) -> None:
    """Leave by way of every clean-up, so that no copy of people's rows stays behind."""
    sys.exit(128 + number)


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        # Under `nohup`, a hang-up is ignored already.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _stop)
    # Start-up makes many objects and no garbage; looking for some would take a tenth of a short run.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a pipe may be a spec or JSON, which are UTF-8 in any locale.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "standard output is closed")
        command(prog_name="fairspec")
    except OSError as failure:
        # This may be standard error itself failing. Even so, the exit code must not read as a verdict.
        place = f"cannot use {failure.filename!r}" if failure.filename else "cannot write the output"
        with suppress(OSError):
            click.echo(f"error: {place}: {(failure.strerror or repr(failure)).lower()}", err=True)
        _discard_output()
        sys.exit(2)
    finally:
        gc.freeze()
