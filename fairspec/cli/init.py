"""`fairspec init`."""

from pathlib import Path

import click

from fairspec.cli.output import write_file
from fairspec.cli.reading import with_read_options
from fairspec.data.options import ReadOptions
from fairspec.drafting import Roles, draft


@click.command("init", short_help="Draft a spec from a dataset.")
@click.argument("data", type=click.Path())
@click.option("--protected", multiple=True, metavar="COLUMN", help="A protected attribute. Repeat it for each.")
@click.option("--decision", metavar="COLUMN", help="What the model decided; or a condition, such as 'score >= 5'.")
@click.option("--favorable", "polarity", flag_value="favorable", help="A positive decision is good for the person.")
@click.option("--adverse", "polarity", flag_value="adverse", help="A positive decision is bad for the person.")
@click.option("--outcome", metavar="COLUMN", help="What really happened; or a condition.")
@click.option("--score", metavar="COLUMN", help="The model's score.")
@click.option("--weight", metavar="COLUMN", help="How many people each row stands for.")
@click.option("--output", "-o", type=click.Path(), metavar="FILE", help="Write to a new file, not standard output.")
@with_read_options
def command(data: str, output: str | None, reading: ReadOptions, **roles: str) -> None:
    """Draft a commented spec from a dataset, with its observed base rates and shares.

    A column that no option names is guessed from its name and values, and marked as a guess.
    """
    if output and Path(output).exists():
        raise click.UsageError(f"{output!r} already exists; choose another name, or remove it first")
    if data == "-":
        raise click.UsageError("init reads its data twice, so it needs a file")
    text = draft(data, Roles(**roles), reading)
    if output:
        write_file(output, text)
        click.echo("wrote the draft: check its guesses, choose its requirements, then run `fairspec eval`", err=True)
    else:
        click.echo(text, nl=False)
