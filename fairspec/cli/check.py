"""`fairspec check`."""

import os
import re
import signal
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import click

from fairspec.api.checking import CheckResult, check
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.checker.report import CheckReport, FileReport
from fairspec.cli.output import SpecPath, find_specs, refuse_to_replace, report_failure, style_for, worst, write_file
from fairspec.cli.reports import Reports, format_option, html_option, save_option
from fairspec.diagnostics import FairspecError
from fairspec.model.spec import WITNESS_WEIGHT
from fairspec.report.checking import check_document, tally
from fairspec.report.document import Document
from fairspec.report.runs import checked
from fairspec.report.text import as_text

T = TypeVar("T")
_FILES_PER_WORKER = 12


@click.command("check", short_help="Decide whether specs can be met.")
@click.argument("paths", metavar="PATH...", nargs=-1, type=SpecPath())
@format_option
@save_option
@html_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing for a spec with no errors or warnings.")
@click.option("--with-importers", is_flag=True, help="Also check the specs in git that import these or a deleted one.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Most time for each spec. It sets the work allowed.",
)
@click.option(
    "--witness", metavar="FILE.csv", type=click.Path(), help="Write the witness as data that `eval` can read."
)
@click.option("--emit-smt", metavar="FILE", type=click.Path(), help="Write the problem as SMT-LIB.")
def command(
    paths: tuple[str, ...],
    output_format: str,
    save: tuple[str, ...],
    html: str | None,
    strict: bool,
    quiet: bool,
    with_importers: bool,
    timeout: float,
    witness: str | None,
    emit_smt: str | None,
) -> None:
    """Decide whether any predictor can meet each spec, and say why not. Folders are searched for *.fair.

    The verdict is satisfiable (exit 0); degenerate, unsatisfiable or invalid (1); or unknown (3).
    """
    reports = Reports("check", output_format, save, [*paths, *filter(None, (witness, emit_smt))], html)
    with reports.preparing(paths[0] if paths else "."):
        if not (paths or with_importers):
            raise click.MissingParameter(param_hint="'PATH...'", param_type="argument")
        files = find_specs(paths)
        if with_importers:
            from fairspec.cli.git import add_importers

            files = add_importers(files)
    if len(files) > 1 and (witness or emit_smt):
        raise click.UsageError("--witness and --emit-smt take one spec at a time")
    for output in filter(None, (witness, emit_smt)):
        if output.lower().endswith(".fair") or os.path.realpath(output) in map(os.path.realpath, files):
            raise click.UsageError("--witness and --emit-smt name the file to write, which cannot be a spec")
    if emit_smt:
        refuse_to_replace(emit_smt, "--emit-smt", (".smt2", ".smt"), rb"; Is there|\s*\Z")
    job = partial(
        _check,
        timeout=timeout,
        round_witness=len(files) == 1 or output_format == "json",
        witness=witness,
        emit_smt=emit_smt,
        page=partial(CheckResult.page, with_frontier=len(files) == 1, strict=strict) if html else None,
    )
    results = []
    for report, page in _on_every_core(job, files):
        results.append(report)
        if page:
            reports.pages.append(page)
        if reports.are_wanted:
            reports.judgements.append(checked(report, strict))
        if report.exit_code() == 2:
            report_failure(FairspecError(*report.diagnostics))
        elif output_format == "text" and (not quiet or report.exit_code(strict=True)):
            spacing = "\n" if len(files) > 1 and report.diagnostics else ""
            document = check_document(report, with_witness=len(files) == 1 and not quiet)
            click.echo(as_text(document, style_for()) + spacing)
    if output_format == "json":
        click.echo(CheckReport(files=tuple(results)).model_dump_json())
    elif output_format == "text" and len(files) > 1 and not quiet:
        click.echo(tally(results))
    reports.write()
    raise click.exceptions.Exit(worst(report.exit_code(strict) for report in results))


def _check(
    path: str,
    timeout: float,
    round_witness: bool,
    witness: str | None,
    emit_smt: str | None,
    page: Callable[[CheckResult], Document] | None,
) -> tuple[FileReport, Document | None]:
    result = check(path, timeout=timeout, round_witness=round_witness)
    if emit_smt and result.verdict != "invalid":
        write_file(emit_smt, result.smtlib())
    if witness and result.witness:
        rows = result.witness_csv()
        # An earlier witness has our own column of weights or, if the spec names its own, the same rows.
        earlier = rb"[^\n]*%b|\s*\Z|%b" % (WITNESS_WEIGHT.encode(), re.escape(rows.encode()[:4096]))
        refuse_to_replace(witness, "--witness", (), earlier)
        write_file(witness, rows)
    elif witness:
        click.echo(f"the verdict is {result.verdict}, so there is no witness to write", err=True)
    return result.report(), page(result) if page else None


def _on_every_core(job: Callable[[str], T], paths: Sequence[str]) -> Iterator[T]:
    """Results come in the order of `paths`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths) // _FILES_PER_WORKER)
    if workers < 2:
        yield from map(job, paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C reaches the workers too. They leave it to this process to say so.
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    try:
        yield from pool.map(job, paths, chunksize=2)
    finally:
        pool.shutdown(cancel_futures=True)
