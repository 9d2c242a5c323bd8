"""`fairspec explain`."""

import shutil
import textwrap
from collections.abc import Iterator

import click

from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.cli.output import style_for
from fairspec.diagnostics import FairspecError, diagnose
from fairspec.diagnostics.rules import RULES
from fairspec.diagnostics.wording import closest
from fairspec.language.loading import POLICY_PREFIX, policies
from fairspec.report.reference import STATEMENTS, VERDICTS, WORLDVIEWS, entry, word_entry


def _topics() -> dict[str, list[str]]:
    return {
        "criteria": list(CRITERIA),
        "metrics": list(METRICS),
        "rules": sorted(RULES),
        "policies": list(policies()),
        "statements": list(STATEMENTS),
        "worldviews": list(WORLDVIEWS),
        "verdicts": list(VERDICTS),
    }


def _names() -> list[str]:
    return list(dict.fromkeys(name for names in _topics().values() for name in names))


@click.command("explain", short_help="Explain a rule, criterion, metric or policy.")
@click.argument(
    "name", required=False, shell_complete=lambda _, __, typed: [n for n in _names() if n.startswith(typed)]
)
@click.option("--format", "output", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
def command(name: str | None, output: str) -> None:
    """Explain a rule, criterion, metric, policy, statement, worldview or verdict. With no NAME, list them all."""
    if name is None:
        markdown = "\n\n".join(f"## {topic}\n\n{', '.join(names)}" for topic, names in _topics().items())
    else:
        markdown = _explanation(name)
    click.echo(markdown if output == "markdown" else "\n".join(_for_terminal(markdown)))


def _explanation(name: str) -> str:
    policy = POLICY_PREFIX + name.removeprefix(POLICY_PREFIX)
    if found := "\n\n".join(filter(None, (word_entry(name), entry(name)))):
        return f"{found}\n\nThere is also a policy, `{policy}`." if policy in policies() else found
    if path := policies().get(policy):
        return f"## `{policy}` (policy)\n\n```fair\n{path.read_text(encoding='utf-8')}```"
    others = {
        other: each.name for known in (METRICS, CRITERIA) for each in known.values() for other in each.other_names
    }
    others |= {each.removeprefix(POLICY_PREFIX): each for each in policies()} | {each: each for each in CRITERIA}
    meant = closest(name, _names(), others)
    advice = f"did you mean `{meant}`?" if meant else "`fairspec explain` lists every name"
    raise FairspecError(diagnose("unknown-name", f"there is nothing called `{name}` to explain", help=advice))


def _for_terminal(markdown: str) -> Iterator[str]:
    style, width = style_for(), min(shutil.get_terminal_size().columns, 100)
    is_code = False
    for line in markdown.splitlines():
        if line.startswith("```"):
            is_code = not is_code
        elif is_code:
            yield f"    {line}".rstrip()
        elif line.startswith("## "):
            yield style.bold(line.removeprefix("## ").replace("`", ""))
        else:
            indent = "  " if line.startswith("- ") else ""
            yield textwrap.fill(line.replace("**", ""), width, subsequent_indent=indent, break_on_hyphens=False)
