"""`fairspec schema`."""

import json
from pkgutil import resolve_name

import click

# For each command, the model of what `--format json` prints. docs/schema has a file for each.
MODELS = {
    "check": "fairspec.checker.report:CheckReport",
    "eval": "fairspec.evaluator.report:EvalReport",
    "diff": "fairspec.checker.diff.report:DiffReport",
    "tradeoff": "fairspec.optimize.report:TradeoffReport",
}


@click.command("schema", short_help="Print the JSON Schema of a command's JSON.")
@click.argument("name", type=click.Choice(list(MODELS)))
def command(name: str) -> None:
    """Print the JSON Schema of what a command prints with `--format json`."""
    from pydantic.json_schema import GenerateJsonSchema

    class EveryKeyPresent(GenerateJsonSchema):
        def field_is_required(self, field: object, total: bool) -> bool:
            return True

    schema = resolve_name(MODELS[name]).model_json_schema(mode="serialization", schema_generator=EveryKeyPresent)
    click.echo(json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **schema}, indent=2))
