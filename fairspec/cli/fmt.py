"""`fairspec fmt`."""

import difflib
import io
import sys
from pathlib import Path

import click

from fairspec.cli.output import SpecPath, find_specs, report_failure, style_for, worst, write_file
from fairspec.diagnostics import FairspecError, SpecError, cannot_read
from fairspec.language.syntax.formatter import format_text
from fairspec.language.syntax.parsing import MOST_CHARACTERS
from fairspec.report.terminal import plain

_STANDARD_INPUT = "-"


@click.command("fmt", short_help="Give specs one layout.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=SpecPath())
@click.option("--check", is_flag=True, help="Write nothing, and name the files that would change.")
@click.option("--diff", is_flag=True, help="Write nothing, and show what would change.")
def command(paths: tuple[str, ...], check: bool, diff: bool) -> None:
    """Give specs one layout, and keep their comments. Folders are searched for *.fair, and - is standard input.

    A file with a syntax error is left alone (exit 1). With --check or --diff, a file that would change exits 1 too.
    """
    if _STANDARD_INPUT in paths and len(paths) > 1:
        raise click.UsageError("`-` stands for standard input, and cannot be mixed with other paths")
    raise click.exceptions.Exit(worst(_format(path, check or diff, diff) for path in find_specs(paths)))


def _format(path: str, is_dry: bool, shows_diff: bool) -> int:
    name = "<stdin>" if path == _STANDARD_INPUT else path
    try:
        text = _read(path, name)
        formatted = format_text(text, name)
        if shows_diff:
            _show(_diff(text, formatted, name), is_diff=True)
        elif path == _STANDARD_INPUT and not is_dry:
            _show(formatted)
        elif formatted != text:
            if not is_dry:
                write_file(path, formatted)
            click.echo(f"{'would format' if is_dry else 'formatted'} {plain(name)}")
    except FairspecError as failure:
        report_failure(failure)
        return 1 if isinstance(failure, SpecError) else 2
    return int(is_dry and formatted != text)


def _read(path: str, name: str) -> str:
    """With its line ends as they are. Enough is read that a file cut short is past the limit, whatever they are."""
    try:
        source = sys.stdin.buffer if path == _STANDARD_INPUT else Path(path).open("rb")  # noqa: SIM115
        with io.TextIOWrapper(source, encoding="utf-8", newline="") as file:
            return file.read(2 * MOST_CHARACTERS + 2)
    except (OSError, ValueError) as failure:
        raise FairspecError(cannot_read(name, failure)) from None


def _diff(old: str, new: str, name: str) -> str:
    before, after = (io.StringIO(text, newline="\n").readlines() for text in (old, new))
    lines = difflib.unified_diff(before, after, plain(name), plain(name))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _show(text: str, is_diff: bool = False) -> None:
    """A file or a pipe gets the exact bytes. A terminal gets nothing that could drive it."""
    if not sys.stdout.isatty():
        click.echo(text.encode(), nl=False)
        return
    style = style_for()
    paints = {"+": style.green, "-": style.red, "@": style.blue} if is_diff else {}
    for line in io.StringIO(text, newline=None):
        click.echo(paints.get(line[0], str)(plain(line.removesuffix("\n"))))
