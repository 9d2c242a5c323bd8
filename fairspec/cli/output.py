"""What the commands share: colour, exit codes, finding specs and writing files."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from fairspec.diagnostics import FairspecError, diagnose
from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.terminal import Style

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class SpecPath(click.Path):
    """An argument that the shell completes with folders and `.fair` files. Reading it is left to the command."""

    def __init__(self) -> None:
        super().__init__(readable=False)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        return [CompletionItem(incomplete, type="spec")]


def style_for(stream: TextIO | None = None) -> Style:
    return Style(
        (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def report_failure(failure: FairspecError) -> None:
    click.echo(render_diagnostics(failure.diagnostics, style_for(sys.stderr)), err=True)


def worst(exit_codes: Iterable[int]) -> int:
    return min(exit_codes, key=(2, 1, 3, 0).index, default=0)


def find_specs(paths: Iterable[str]) -> list[str]:
    """Files as they are, and the `.fair` files under folders, apart from hidden folders and installed packages."""
    found = []
    for path in paths:
        inside = []
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name not in ("site-packages", "node_modules")
            ]
            specs = (Path(folder, name) for name in names if name.lower().endswith(".fair"))
            inside += [str(spec) for spec in specs if not spec.is_fifo()]
        if Path(path).is_dir() and not inside:
            raise FairspecError(diagnose("unreadable", f"there is no `.fair` file in `{path}`"))
        found += sorted(inside) or [path]
    refuse_garbled(found)
    return list(dict.fromkeys(found))


def refuse_garbled(names: Iterable[str]) -> None:
    """Python keeps the bytes that the locale cannot read as lone surrogates, which no report or query can hold."""
    for name in names:
        if any("\udc80" <= letter <= "\udcff" for letter in name):
            message = f"the name {repr(os.fsencode(name))[1:]} is not {sys.getfilesystemencoding()} text"
            advice = "rename it or, if it is UTF-8, set PYTHONUTF8=1"
            raise FairspecError(diagnose("unreadable", message, help=advice))


def refuse_to_replace(path: str, option: str, suffixes: tuple[str, ...], start: bytes) -> None:
    """A file that exists may be someone's data, unless it has one of these endings or starts as such an output does."""
    if Path(path).is_file() and not path.lower().endswith(suffixes):
        with Path(path).open("rb") as stream:
            if not re.match(start, stream.read(4096), re.DOTALL):
                raise click.UsageError(
                    f"{option} would overwrite {path!r}, which holds something else; remove it first"
                )


def write_file(path: str | Path, content: str | bytes) -> None:
    """Write all of it or nothing. An existing file keeps its permissions, and a link keeps its target."""
    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)
            return
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as failure:
        cause = (failure.strerror or str(failure)).lower()
        raise FairspecError(diagnose("unreadable", f"cannot write `{path}`: {cause}")) from None
