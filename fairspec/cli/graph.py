"""`fairspec graph`."""

import click

from fairspec.cli.output import SpecPath


@click.command("graph", short_help="Draw a spec's causal graph.")
@click.argument("spec_path", metavar="SPEC", type=SpecPath())
@click.option("--format", "output", type=click.Choice(["mermaid", "dot"]), default="mermaid", show_default=True)
def command(spec_path: str, output: str) -> None:
    """Write the causal graph as Mermaid or DOT, with protected, latent and allowed nodes and unfair paths marked."""
    # `fairspec --help` loads this module too, and should not wait for networkx.
    from fairspec.api.graph import picture_of
    from fairspec.language.loading import load
    from fairspec.report.graph import WRITERS

    click.echo(WRITERS[output](picture_of(load(spec_path))))
