"""What is asked: which requirements to vary, what to maximize, and at which tolerances."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, log10
from typing import NamedTuple

from fairspec.catalog.expression import Expression, Number
from fairspec.diagnostics import Diagnostic, Span, SpecError, diagnose
from fairspec.diagnostics.wording import closest, code_listing
from fairspec.language.declarations import Dimensions
from fairspec.language.expressions import Metrics
from fairspec.language.reading import Errors
from fairspec.language.syntax.parsing import parse_document
from fairspec.language.syntax.tree import Token
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement, Spec
from fairspec.model.values import value_of
from fairspec.model.variables import Subject
from fairspec.optimize.report import Statement

MOST_TOLERANCES = 1000
_STEPS = 20
_HEAD, _PLACE = "metric objective = ", "--maximize"


class Question(NamedTuple):
    spec: Spec
    varied: tuple[Requirement, ...]
    maximize: str
    objective: Expression
    at: list[Fraction]

    @property
    def subject(self) -> Subject:
        return self.varied[0].subject

    def varies(self, requirement: Requirement) -> bool:
        return any(requirement is each for each in self.varied)

    def split(self, kept: Sequence[Requirement], skipped: Sequence[Statement]) -> list[tuple[Statement, ...]]:
        """Those that are varied, and those that are held. Raises `SpecError` if none is left to vary."""
        if not any(map(self.varies, kept)):
            span = self.varied[0].span
            why = [each.reason for each in skipped if each.reason and (each.path, each.line) == (span.path, span.line)]
            raise SpecError(diagnose("misuse", "the tolerance of this requirement cannot be varied", span, why=why))
        return [tuple(statement(each) for each in kept if self.varies(each) is side) for side in (True, False)]


def statement(requirement: Requirement, reason: str | None = None) -> Statement:
    return Statement(path=requirement.span.path, line=requirement.span.line, text=requirement.text, reason=reason)


def ask(spec: Spec, vary: Sequence[str | int], maximize: str, at: Iterable[Fraction]) -> Question:
    words = [str(word).strip() for word in vary]
    names = {word for word in words if any(word in spec.on(each.subject) for each in spec.requirements)}
    varied = [each for word in words if word not in names for each in _named(spec, word)]
    varied = varied or [each for each in spec.requirements if isinstance(each.claims[0], Parity)]
    varied = [each for each in varied if names <= set(spec.on(each.subject))]
    if not varied:
        advice = "add one, such as `require equalized_odds`"
        raise SpecError(diagnose("misuse", "the spec has no parity requirement to vary", path=spec.path, help=advice))
    if len(subjects := dict.fromkeys(", ".join(spec.on(each.subject)) for each in varied)) > 1:
        message = f"a frontier is for one decision, and these requirements are about {code_listing(subjects)}"
        advice = f"say which, as in --vary {shlex.quote(spec.on(varied[0].subject)[0])}"
        raise SpecError(diagnose("misuse", message, path=spec.path, help=advice))
    maximize = " ".join(maximize.splitlines()).strip()
    objective, named_values = _objective(spec, varied[0].subject, maximize)
    spec = spec.model_copy(update={"named_values": named_values})
    return Question(spec, tuple(varied), maximize, objective, sorted(set(at)))


def tolerances_in(values: Iterable[object]) -> list[Fraction]:
    """Numbers, or texts such as `0.05`, `5%` and `1/20`. Raises `ValueError`."""
    tolerances = []
    for text in (str(value).strip() for value in values):
        try:
            number = text.removesuffix("%")
            tolerance = Fraction(number if "/" in number else repr(float(number))) / (100 if number != text else 1)
        except (ValueError, ZeroDivisionError):
            raise ValueError(f"a tolerance is a number such as 0.05 or 5%, and {text!r} is not") from None
        if not 0 <= tolerance <= 10**15:
            raise ValueError(f"a tolerance lies between 0 and 1e15, and {text} does not")
        tolerances.append(tolerance)
    if len(tolerances) > MOST_TOLERANCES:
        raise ValueError(f"a frontier may have at most {MOST_TOLERANCES:,} tolerances")
    return tolerances


def steps_to(slack: float) -> list[Fraction]:
    """Round tolerances from 0 to `slack` or just past it."""
    slack = max(round(slack, 9), 0.02)
    unit = Fraction(10) ** floor(log10(slack / _STEPS))
    step = next(unit * times for times in (1, 2, Fraction(5, 2), 5, 10, 20) if float(unit * times * _STEPS) >= slack)
    return [step * place for place in range(ceil(round(slack / step, 9)) + 1)]


def _named(spec: Spec, word: str) -> list[Requirement]:
    """An `as` name comes before a criterion's, and a line of the spec itself before one that it imports."""
    everything = spec.requirements
    on_line = [each for each in everything if word in map(str, range(each.span.line, each.span.end_line + 1))]
    found = [each for each in everything if each.name == word] or [e for e in everything if e.criterion == word]
    found = found or [each for each in on_line if each.span.path == spec.path] or on_line
    if not found:
        known = dict.fromkeys(name for e in everything if _has_dial(e) for name in (e.name, e.criterion) if name)
        meant = closest(word, known)
        advice = f"did you mean `{meant}`?" if meant else f"give a line number, or {code_listing(known, 'or')}"
        message = f"no requirement is on line {word}" if word.isdigit() else f"no requirement is called `{word}`"
        raise SpecError(diagnose("unknown-name", message, path=spec.path, help=advice if known else ""))
    for each in found:
        if not _has_dial(each):
            raise SpecError(diagnose("misuse", "this requirement has no tolerance to vary", each.span))
    return found


def _has_dial(requirement: Requirement) -> bool:
    return requirement.criterion is not None and isinstance(requirement.claims[0], Parity | Bound)


def _objective(spec: Spec, subject: Subject, text: str) -> tuple[Expression, dict[str, tuple[str, ...]]]:
    """It is read as one more `metric` of the spec. With it, the values that the spec and it name."""
    document, errors = parse_document(_HEAD + text, _PLACE), Errors()
    errors.found += document.errors
    if not errors.found:
        span = document.statements[0].span
        dimensions = Dimensions(spec.attributes, spec.strata, {}, errors)
        for name, values in spec.named_values.items():
            dimensions.declare(Token("NAME", name, span))
            for value in values:
                dimensions.value(name, value_of(value), span)
        documents = (parse_document(source, path) for path, source in spec.sources.items() if spec.definitions)
        own = [node for each in documents for node in each.statements if node.kind == "metric"]
        with errors.collecting():
            metrics = Metrics(spec, own, dimensions, Errors())
            with metrics.about(subject):
                objective = metrics.read(document.statements[0].nodes()[0])
            if isinstance(objective, Number):
                raise SpecError(diagnose("misuse", "the objective names no metric", path=_PLACE))
            return objective, dimensions.named_values
    raise SpecError(*(_as_typed(each, text) for each in errors.found))


def _as_typed(diagnostic: Diagnostic, text: str) -> Diagnostic:
    def shifted(span: Span) -> Span:
        start, end = (max(1, column - len(_HEAD)) for column in (span.column, span.end_column))
        return Span(_PLACE, 1, start, 1, end, text) if span.path == _PLACE else span

    labels = tuple(replace(label, span=shifted(label.span)) for label in diagnostic.labels)
    return diagnostic.model_copy(update={"labels": labels, "fixes": ()})
