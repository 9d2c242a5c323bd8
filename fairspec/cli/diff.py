"""`fairspec diff`."""

import os
from pathlib import Path

import click

from fairspec.checker.diff.report import DiffReport, SpecDiff
from fairspec.checker.diff.run import added_or_deleted, compare
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.cli.git import Revision
from fairspec.cli.moves import versions_of
from fairspec.cli.output import SpecPath, find_specs, refuse_garbled, style_for
from fairspec.diagnostics import FairspecError, SpecError, diagnose
from fairspec.language.loading import load
from fairspec.report.differences import diff_markdown, render_diff
from fairspec.report.terminal import plain


@click.command("diff", short_help="Prove what a change to a spec means.")
@click.argument("paths", metavar="OLD NEW | --base REV PATH...", nargs=-1, required=True, type=SpecPath())
@click.option("--base", metavar="REV", help="Compare each spec, with its imports, with itself at this git revision.")
@click.option("--format", "output", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help="Most time for each spec. It sets the work allowed.",
)
def command(paths: tuple[str, ...], base: str | None, output: str, timeout: float) -> None:
    """Prove whether a spec has become weaker, at any base rates.

    The verdict is equivalent or stricter (exit 0); weaker, incomparable or changed (1); or unknown (3).
    """
    if base is not None:
        files = _since(Revision(base), base, paths, timeout)
    elif len(paths) == 2:
        files = [compare(load(paths[0]), load(paths[1]), timeout)]
    else:
        raise click.UsageError("give two specs, or --base REV and any number of specs or folders")
    report = DiffReport.of(files)
    if output == "json":
        click.echo(report.model_dump_json())
    else:
        click.echo(diff_markdown(report) if output == "markdown" else render_diff(report, style_for()))
    raise click.exceptions.Exit(report.exit_code())


def _since(revision: Revision, name: str, paths: tuple[str, ...], timeout: float) -> list[SpecDiff]:
    specs: set[str] = set()
    for path in paths:
        earlier = revision.specs_under(path)
        # A folder whose specs have all been deleted is no mistake, but one that never had any is.
        specs.update(earlier, find_specs([path]) if not earlier or any(Path(path).rglob("*.fair")) else ())
    specs = set(map(os.path.normpath, specs))
    files = []
    for old_path, new_path in versions_of(sorted(specs), revision):
        refuse_garbled(filter(None, (old_path, new_path)))
        if old_path and old_path not in specs:
            note = f"note: `{old_path}` is gone since {name}, and a spec that you named may have replaced it"
            click.echo(plain(note), err=True)
        try:
            old = load(old_path, revision.read) if old_path else None
        except SpecError as failure:
            raise FairspecError(
                diagnose("unreadable", f"`{old_path}` was invalid at {name}"), *failure.diagnostics
            ) from None
        if new_path is None:
            assert old is not None
            files.append(added_or_deleted(old, is_added=False))
        else:
            new = load(new_path)
            files.append(compare(old, new, timeout) if old else added_or_deleted(new, is_added=True))
    return files
