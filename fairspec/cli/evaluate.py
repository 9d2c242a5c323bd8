"""`fairspec eval`."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from fairspec.api.evaluating import evaluate_with
from fairspec.cli.output import SpecPath, report_failure, style_for, worst
from fairspec.cli.reading import progress, with_read_options
from fairspec.cli.reports import Reports, format_option, html_option, save_option
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, FairspecError, diagnose
from fairspec.language.loading import load
from fairspec.report.evaluation import render_evaluation
from fairspec.report.runs import evaluated


@click.command("eval", short_help="Test data against a spec.")
@click.argument("spec_path", metavar="SPEC", type=SpecPath())
@click.argument("data_paths", metavar="DATA...", nargs=-1, required=True, type=click.Path(readable=False))
@format_option
@save_option
@html_option
@with_read_options
@click.option("--model", metavar="MODULE:NAME", help="Your model, as in scoring:model, for the audits of individuals.")
@click.option("--pool", is_flag=True, help="Judge all the files together, as one dataset.")
@click.option("--spark", metavar="MASTER", help="Have Spark read and count the paths or tables.")
def command(
    spec_path: str,
    data_paths: tuple[str, ...],
    output_format: str,
    save: tuple[str, ...],
    html: str | None,
    reading: ReadOptions,
    model: str | None,
    pool: bool,
    spark: str | None,
) -> None:
    """Check data against a spec. Each DATA is judged by itself: a CSV, Parquet, JSON Lines or Excel
    file, a folder or pattern of Parquet parts, or - for standard input.

    Exits with 0 on a pass, 1 on a fail, 2 if it could not run, and 3 if the result is inconclusive.
    A spec with no `require` only reports figures, and exits with 0.
    """
    if data_paths[-1].lower().endswith(".fair") and not spec_path.lower().endswith(".fair"):
        raise click.UsageError("the spec comes first, and then the data")
    reports = Reports("eval", output_format, save, [spec_path, *data_paths], html)
    with reports.preparing(spec_path):
        spec = load(spec_path)
        predictor = _import_model(model) if model else None
    exit_codes = []
    for paths in [data_paths] if pool else [(path,) for path in data_paths]:
        try:
            with progress(", ".join(paths)) as watch:
                result = evaluate_with(spec, paths, replace(reading, spark=spark, watch=watch), predictor)
        except DataError as failure:
            report_failure(failure)
            exit_codes.append(2)
            reports.add_failure(spec_path, ", ".join(paths), failure)
            continue
        if output_format == "json":
            click.echo(result.model_dump_json())
        elif output_format == "text":
            click.echo(render_evaluation(result, style_for()))
        exit_codes.append({"pass": 0, "fail": 1, "inconclusive": 3}[result.verdict])
        if reports.are_wanted:
            reports.judgements.append(evaluated(result, spec, exit_codes[-1]))
        if html:
            reports.pages.append(result.page(with_frontier=pool or len(data_paths) == 1))
    reports.write()
    raise click.exceptions.Exit(worst(exit_codes))


def _import_model(name: str) -> object:
    """From the working folder. This runs the user's code, so only a command line may name it."""
    from pkgutil import resolve_name

    module, colon, attribute = name.partition(":")
    is_dotted_name = all(part.isidentifier() for part in f"{module}.{attribute}".split("."))
    if not colon or not is_dotted_name or module.endswith(".py"):
        advice = (
            "write a module that loads your model, and name it as in `--model scoring:model`; files are never unpickled"
        )
        raise FairspecError(diagnose("model", f"`{name}` is not of the form `module:attribute`", help=advice))
    sys.path.insert(0, str(Path.cwd()))
    try:
        return resolve_name(name)
    except (Exception, SystemExit) as failure:
        cause = f"{type(failure).__name__}: {failure}"
        raise FairspecError(diagnose("model", f"cannot import `{name}`", why=cause)) from None
