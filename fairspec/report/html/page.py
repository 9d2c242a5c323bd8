"""Sections, put together as one page or as a piece of a notebook."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fairspec.diagnostics import Diagnostic
from fairspec.diagnostics.wording import counted
from fairspec.report.terminal import plain

Tone = Literal["bad", "doubt", "plain", "good"]
_WORST_FIRST: tuple[Tone, ...] = ("bad", "doubt", "plain", "good")


class Section(NamedTuple):
    """All that a page says of one spec or one dataset."""

    name: str
    tone: Tone
    verdict: str
    body: Markup


def section(template: str, name: str, tone: Tone, verdict: str, **values: object) -> Section:
    return Section(name, tone, verdict, Markup(_filled(template, name=name, tone=tone, verdict=verdict, **values)))


def failure_section(name: str, diagnostics: Sequence[Diagnostic]) -> Section:
    """Errors in data quote its rows, so the page gives only their kind."""
    return section("failure.html", name, "bad", "Could not run", rules=dict.fromkeys(each.rule for each in diagnostics))


def page(sections: Sequence[Section]) -> str:
    return _filled("page.html", sections=_ordered(sections)) + "\n"


def fragment(sections: Sequence[Section]) -> str:
    return _filled("fragment.html", sections=_ordered(sections))


def fragment_of(template: str, **values: object) -> str:
    """For a result that has no verdict."""
    return fragment([section(template, "", "good", "", **values)])


def _ordered(sections: Sequence[Section]) -> list[Section]:
    return sorted(sections, key=lambda each: _WORST_FIRST.index(each.tone))


def _filled(template: str, **values: object) -> str:
    lines = _environment().get_template(template).render(values).split("\n")
    return "\n".join(filter(None, lines))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters |= {"sentence": _sentence, "coded": _coded, "counted": counted}
    environment.globals["version"] = version("fairspec-lang")
    return environment


def _sentence(message: str) -> Markup:
    """A message as prose: with a capital and a full stop."""
    text = plain(message)
    first = text.partition(" ")[0]
    if first.rstrip(":,").removesuffix("'s").isalpha():
        text = text[0].upper() + text[1:]
    return _coded(text if text.endswith((".", "?")) else text + ".")


def _coded(text: str) -> Markup:
    """What is between backticks is set as code."""
    pieces = plain(text).split("`")
    if len(pieces) % 2 == 0:
        return Markup.escape("`".join(pieces))
    return Markup().join(Markup("<code>{}</code>").format(each) if at % 2 else each for at, each in enumerate(pieces))
