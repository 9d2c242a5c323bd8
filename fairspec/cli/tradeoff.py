"""`fairspec tradeoff`."""

from dataclasses import replace
from pathlib import Path

import click

from fairspec.cli.output import SpecPath, style_for, write_file
from fairspec.cli.reading import progress, with_read_options
from fairspec.data.options import ReadOptions
from fairspec.language.loading import load
from fairspec.optimize.question import tolerances_in
from fairspec.optimize.run import tradeoff
from fairspec.report.frontier import frontier_document
from fairspec.report.text import as_text


@click.command("tradeoff", short_help="Show what fairness costs.")
@click.argument("spec_path", metavar="SPEC", type=SpecPath())
@click.argument("data_path", metavar="[DATA]", required=False, type=click.Path(readable=False))
@click.option("--vary", multiple=True, metavar="NAME,...", help="Vary only these: `as` names, criteria or lines.")
@click.option("--maximize", default="accuracy", show_default=True, metavar="EXPRESSION", help="The objective.")
@click.option("--at", multiple=True, metavar="X,...", help="The tolerances, in place of a sweep from exact to slack.")
@click.option("--plot", metavar="FILE", help="Draw the frontier in this .svg or .png file.")
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="What to print.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=30,
    metavar="SECONDS",
    help="The time for the whole search; 30 by default.",
)
@with_read_options
def command(
    spec_path: str,
    data_path: str | None,
    vary: tuple[str, ...],
    maximize: str,
    at: tuple[str, ...],
    plot: str | None,
    output_format: str,
    timeout: float,
    reading: ReadOptions,
) -> None:
    """Find the best objective at each tolerance of the parity requirements, while the others are held.

    Without DATA, this is the limit for any predictor at the spec's beliefs. With DATA, it is the best that
    thresholds on the score can reach: one for everyone, or a randomised one for each group.

    Exits with 0, with 2 if it could not run, and with 3 if some tolerance got no answer.
    """
    kind = Path(plot or "").suffix.lower().removeprefix(".")
    if plot is not None and kind not in ("svg", "png"):
        raise click.BadParameter("the file's name must end in .svg or .png", param_hint="--plot")
    try:
        tolerances = tolerances_in(_items(at))
    except ValueError as failure:
        raise click.BadParameter(str(failure), param_hint="--at") from None
    spec = load(spec_path)
    with progress(data_path or spec_path) as watch:
        options = replace(reading, watch=watch)
        report = tradeoff(
            spec, data_path, options, vary=_items(vary), maximize=maximize, at=tolerances, timeout=timeout
        )
    if output_format == "json":
        click.echo(report.model_dump_json())
    else:
        click.echo(as_text(frontier_document(report, all_thresholds=bool(at)), style_for()))
    if plot:
        from fairspec.report.plots import frontier_picture

        write_file(plot, frontier_picture(report, kind))
    is_undecided = any(each.objective is None and not each.proved for each in report.frontier)
    raise click.exceptions.Exit(3 if is_undecided else 0)


def _items(lists: tuple[str, ...]) -> list[str]:
    return [item for each in lists for item in each.split(",")]
