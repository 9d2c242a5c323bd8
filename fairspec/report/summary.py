"""A run as Markdown, for a pull request or a job's summary."""

from fairspec.report.markdown import block, code, escaped, table
from fairspec.report.outcomes import Outcome, Run, Statement
from fairspec.report.terminal import REPORT_ONLY

_HEADLINES = {0: "passed", 1: "failed", 2: "could not run", 3: "undecided"}


def render(run: Run) -> str:
    is_report_only = {each.verdict for each in run.outcomes} == {REPORT_ONLY}
    blocks = [[f"### fairspec {run.command}: {REPORT_ONLY if is_report_only else _HEADLINES[run.exit_code]}"]]
    is_alone = len(run.outcomes) == 1
    if not is_alone:
        rows = ([_verdict(each.verdict, each.exit_code != 0), _subject(each)] for each in run.outcomes)
        blocks.append(table([["Verdict", "Of"], *rows]))
    for outcome in run.outcomes:
        if is_alone or outcome.statements or outcome.diagnostics:
            blocks += [[f"**{escaped(outcome.verdict)}**: {_subject(outcome)}"], *_details(outcome)]
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _details(outcome: Outcome) -> list[list[str]]:
    if outcome.data and outcome.exit_code != 2:
        rows = [_row(each) for each in outcome.statements]
        overview = table([["Verdict", "Statement", "Finding"], *rows]) if rows else ["The spec has no requirements."]
        remarks = [f"- {each.severity}: {escaped(each.message)}" for each in outcome.diagnostics]
        remarks += [f"- {escaped(line)}" for line in outcome.ledger]
        report = [["<details><summary>Full report</summary>"], block(outcome.text), ["</details>"]]
        return [overview, *filter(None, [remarks]), *report]
    return [block(outcome.text)] if outcome.diagnostics or outcome.statements else []


def _row(statement: Statement) -> list[str]:
    verdict = _verdict(statement.verdict, statement.verdict not in ("pass", "skipped"))
    return [verdict, code(statement.text), escaped(statement.detail)]


def _verdict(verdict: str, blocks: bool) -> str:
    return f"**{verdict}**" if blocks else verdict


def _subject(outcome: Outcome) -> str:
    return " against ".join(map(code, filter(None, (outcome.data, outcome.spec))))
