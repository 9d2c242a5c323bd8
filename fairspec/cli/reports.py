"""The CI formats and the page of `check` and `eval`: their options, and printing or saving them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import click

from fairspec import __version__
from fairspec.cli.output import refuse_to_replace, worst, write_file
from fairspec.diagnostics import FairspecError
from fairspec.diagnostics.wording import listing
from fairspec.report.document import Document
from fairspec.report.runs import Judgement, Run, not_run

# Each is a module in `report` with a function `render(run)`, and is imported only when it is asked for.
_FORMATS = ("sarif", "github", "markdown", "junit")
_SUFFIXES = (".sarif", ".md", ".markdown")
_REPORT = (
    rb"### fairspec|::(error|warning|notice)|(pass|report only|satisfiable): |\s*\Z"
    rb'|<\?xml.*<testsuite|\{.*(sarif|"name": "fairspec")'
)
"""How an earlier report starts."""

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", *_FORMATS]),
    default="text",
    metavar="FORMAT",
    help=f"text (the default), json, {', '.join(_FORMATS)}.",
)
save_option = click.option(
    "--save",
    multiple=True,
    metavar="FORMAT=FILE",
    help=f"Also write a {listing(_FORMATS, 'or')} report. Repeatable.",
)
html_option = click.option("--html", metavar="FILE", type=click.Path(), help="Also write a page for a reviewer.")


class Reports:
    """Gathers judgements, since each of these formats is one document for the whole run."""

    def __init__(
        self, command: str, printed: str, saved: Sequence[str], inputs: Iterable[str], html: str | None
    ) -> None:
        taken = set(map(os.path.realpath, inputs)) if saved or html else set()

        def claim(file: str, option: str) -> str:
            target = os.path.realpath(file)
            if target.lower().endswith(".fair") or target in taken:
                raise click.UsageError(f"{option} would overwrite {file!r}, which is a spec, data or another report")
            taken.add(target)
            return target

        if html == "":
            raise click.UsageError("--html needs the name of a file")
        if html:
            target = claim(html, "--html")
            # With its FILE forgotten, the option takes the next argument, which is likely to be data.
            if Path(target).is_file() and not target.lower().endswith((".html", ".htm")):
                raise click.UsageError(f"--html would overwrite {html!r}, whose name does not end in .html")
        self._targets: list[tuple[str, str | None]] = [(printed, None)] if printed in _FORMATS else []
        for name, _, file in (request.partition("=") for request in saved):
            if name not in _FORMATS or not file:
                raise click.UsageError(f"--save takes FORMAT=FILE, where FORMAT is one of {', '.join(_FORMATS)}")
            claim(file, "--save")
            refuse_to_replace(file, "--save", _SUFFIXES, _REPORT)
            self._targets.append((name, file))
        self._command = command
        self.are_wanted = bool(self._targets)
        self.judgements: list[Judgement] = []
        self._html = html
        self.pages: list[Document] = []

    def add_failure(self, spec: str, data: str | None, failure: FairspecError) -> None:
        self.judgements.append(not_run(spec, data, failure))
        if self._html:
            from fairspec.report.pages import failure_page

            self.pages.append(failure_page(data or spec, failure.diagnostics))

    @contextmanager
    def preparing(self, spec: str) -> Iterator[None]:
        """A failure that ends the run before it starts is reported too, or an old report would stand."""
        try:
            yield
        except FairspecError as failure:
            self.add_failure(spec, None, failure)
            self.write()
            raise

    def write(self) -> None:
        exit_code = worst(each.exit_code for each in self.judgements)
        run = Run(__version__, self._command, self.judgements, exit_code, _root())
        for name, file in self._targets:
            text = import_module(f"fairspec.report.{name}").render(run)
            if file is None:
                click.echo(text)
            else:
                write_file(file, text + "\n")
        if self._html:
            from fairspec.report.html import as_page

            write_file(self._html, as_page(self.pages))


def _root() -> Path:
    """GitHub wants paths from the top of the checkout, whichever folder a step runs in."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return workspace if Path.cwd().is_relative_to(workspace) else Path.cwd()
