"""A diagnostic for the terminal, with its source lines marked."""

from collections.abc import Callable, Iterable
from itertools import groupby

from fairspec.diagnostics import Diagnostic, Label
from fairspec.report.terminal import Style, plain, width

_MOST_SHOWN = 160


def render_diagnostics(diagnostics: Iterable[Diagnostic], style: Style) -> str:
    return "\n\n".join(render_diagnostic(diagnostic, style) for diagnostic in diagnostics)


def render_diagnostic(diagnostic: Diagnostic, style: Style) -> str:
    paint = {"error": style.red, "warning": style.yellow, "note": style.blue}[diagnostic.severity]
    headline = paint(f"{diagnostic.severity}[{diagnostic.rule}]") + style.bold(f": {plain(diagnostic.message)}")
    margin = " " * max((len(str(label.span.line)) for label in diagnostic.labels), default=1)
    lines = [headline]
    if diagnostic.path and not diagnostic.labels:
        lines.append(f"{margin}{style.blue('-->')} {plain(diagnostic.path)}")
    for path in dict.fromkeys(label.span.path for label in diagnostic.labels):
        labels = [label for label in diagnostic.labels if label.span.path == path]
        place = f"{plain(path)}:{labels[0].span.line}:{labels[0].span.column}"
        lines += [f"{margin}{style.blue('-->')} {place}", style.blue(f"{margin} |")]
        labels.sort(key=lambda label: (label.span.line, label.span.column))
        for _, on_line in groupby(labels, key=lambda label: label.span.line):
            lines += _marked_line(list(on_line), margin, style, paint)
    for kind, sentences in (("why", diagnostic.why), ("help", diagnostic.help)):
        lines += [f"{margin} {style.blue('=')} {style.bold(kind)}: {plain(sentence)}" for sentence in sentences]
    return "\n".join(lines)


def _marked_line(labels: list[Label], margin: str, style: Style, paint: Callable[[str], str]) -> list[str]:
    source = labels[0].span.source_line
    start = max(0, labels[0].span.column - _MOST_SHOWN // 2) if len(source) > _MOST_SHOWN else 0
    stop = start + _MOST_SHOWN
    lead = "..." if start else ""
    shown = lead + plain(source[start:stop]) + ("..." if len(source) > stop else "")
    lines = [style.blue(f"{labels[0].span.line:>{len(margin)}} |") + f" {shown}".rstrip()]
    for label in labels:
        span = label.span
        first = min(span.column - 1, stop)
        last = min(span.end_column - 1 if span.end_line == span.line else len(source), stop)
        marks = ("^" if label.primary else "-") * max(1, width(plain(source[first:last])))
        underline = (paint if label.primary else style.blue)(f"{marks} {plain(label.text)}".rstrip())
        lines.append(f"{style.blue(f'{margin} |')} {' ' * width(lead + plain(source[start:first]))}{underline}")
    return lines
