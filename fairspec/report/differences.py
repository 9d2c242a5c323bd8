"""What `diff` found, for the terminal and for a pull request."""

import difflib
from collections.abc import Iterator

from fairspec.checker.diff.report import Change, Difference, DiffReport, SpecDiff
from fairspec.checker.report import Statement
from fairspec.report import markdown
from fairspec.report.checking import witness_rows
from fairspec.report.terminal import Style, grid, plain

MEANINGS = {
    "equivalent": "the same predictors pass, at any base rates",
    "stricter": "whatever passes now passed before",
    "changed": "no requirement was found weaker, but what they apply to has changed",
    "weaker": "something passes now that did not before",
    "incomparable": "it is weaker in one way and stricter in another",
    "unknown": "the work that --timeout allows ran out",
}
MOST_GROUPS = 12


def name_of(file: SpecDiff) -> str:
    if file.old is None or file.new is None:
        return f"{file.new} (added)" if file.new else f"{file.old} (deleted)"
    return file.new if file.old == file.new else f"{file.old} -> {file.new}"


def place_of(statement: Statement, file: SpecDiff) -> str:
    return f"line {statement.line}" if statement.path in (file.old, file.new) else f"{statement.path}:{statement.line}"


def differences(file: SpecDiff) -> Iterator[tuple[str, Difference, str]]:
    yield from (("No longer required", each, "This predictor passes now, and did not before:") for each in file.lost)
    yield from (("Required instead", Difference(requirement=each), "") for each in file.instead)
    # A reviewer needs an example of what was lost. Of what was gained, the line says enough.
    yield from (("Newly required", each.model_copy(update={"predictor": ()}), "") for each in file.gained)


def changed_lines(change: Change) -> list[str]:
    old, new = (each.text.split("\n") if each else [] for each in (change.old, change.new))
    if old == new or (change.note and not new):
        return [f"  {old[0]}"]
    return [f"{line[0]} {line[1:]}" for line in list(difflib.unified_diff(old, new, lineterm="", n=len(old)))[3:]]


def render_diff(report: DiffReport, style: Style) -> str:
    return "\n\n".join(_file_text(file, style) for file in report.files) or "no spec to compare"


def _file_text(file: SpecDiff, style: Style) -> str:
    paint = {0: style.green, 3: style.yellow}.get(file.exit_code(), style.red)
    blocks = [f"{plain(name_of(file))}: {style.bold(paint(file.verdict))}; {MEANINGS[file.verdict]}"]
    for title, each, caption in differences(file):
        place = style.dim(f"({plain(place_of(each.requirement, file))})")
        lines = [f"{title}: {plain(each.requirement.text)}  {place}"]
        lines += [caption, *grid(witness_rows(each.predictor[:MOST_GROUPS]))] if each.predictor else []
        blocks.append("\n  ".join(lines))
    for change in file.changes:
        statement = change.new or change.old
        assert statement is not None
        painted = ({"-": style.red, "+": style.green}.get(line[0], str)(plain(line)) for line in changed_lines(change))
        title = f"Changed {style.dim(f'({plain(place_of(statement, file))})')}: {change.note or ''}".rstrip()
        blocks.append("\n  ".join([title, *painted]))
    blocks += [plain(f"Not decided: {each.text}  ({place_of(each, file)})") for each in file.undecided]
    return "\n\n".join(blocks)


def diff_markdown(report: DiffReport) -> str:
    blocks = [f"## fairspec diff: {report.verdict}"]
    for file in report.files:
        blocks.append(f"{markdown.code(name_of(file))} is **{file.verdict}**: {MEANINGS[file.verdict]}.")
        for title, each, caption in differences(file):
            place = markdown.escaped(place_of(each.requirement, file))
            blocks.append(f"{title}: {markdown.code(each.requirement.text)} ({place})")
            if each.predictor:
                rows = [list(map(markdown.escaped, row)) for row in witness_rows(each.predictor[:MOST_GROUPS])]
                blocks += [caption, "\n".join(markdown.table(rows))]
        if file.changes:
            lines = (line for each in file.changes for line in (*changed_lines(each), each.note and f"# {each.note}"))
            blocks.append("\n".join(markdown.block("\n".join(filter(None, lines)), "diff")))
        blocks += [f"Not decided: {markdown.code(each.text)}" for each in file.undecided]
    return "\n\n".join(blocks)
