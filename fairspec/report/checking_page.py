"""The page for one checked spec: the sections of its report, and what a reviewer needs round them."""

from fairspec.checker.report import FileReport
from fairspec.diagnostics.wording import counted
from fairspec.model.spec import Spec
from fairspec.report.checking import not_tested, proofs, witness
from fairspec.report.document import Badge, Block, Card, Diagnostics, Document, Paragraph, Section
from fairspec.report.pages import SpecFacts, failure_page, frontier_section, introduce, provenance, spec_sections
from fairspec.report.wording import PLAIN

_VERDICTS = {
    "satisfiable": (
        Badge("good", "Can be met"),
        "Some useful way of deciding meets the requirements that were tested, all at once. "
        "That does not show that any real system does.",
    ),
    "degenerate": (
        Badge("bad", "In conflict"),
        "No realistic way of deciding meets these requirements together. "
        "Only an extreme one does, such as tossing a coin or never making one kind of mistake.",
    ),
    "unsatisfiable": (
        Badge("bad", "Cannot be met"),
        "No way of deciding, however well informed, meets these requirements together.",
    ),
    "invalid": (Badge("bad", "Not a valid spec"), "The spec has errors, so its requirements were not judged."),
    "unknown": (Badge("doubt", "Undecided"), "Time ran out before an answer was found. This is not a pass."),
}


def check_page(report: FileReport, facts: SpecFacts | None, strict: bool) -> Document:
    """A spec that could not be loaded has no `facts`."""
    if report.exit_code() == 2:
        return failure_page(report.path, report.diagnostics)
    body: list[Block] = []
    if facts and facts.spec.requirements:
        body.append(_requirements(report, facts.spec))
    if report.diagnostics:
        body.append(Section("Findings", [Diagnostics(report.diagnostics)]))
    body += witness(report, PLAIN)
    if facts:
        body += [*frontier_section(facts.frontier), *proofs(report), *not_tested(report), *spec_sections(facts)]
    body.append(provenance(facts.spec if facts else None))

    verdict, meaning = _verdict(report, strict)
    scope = "This is about the requirements and the stated beliefs. No data was used."
    if report.skipped:
        scope += f" Not tested: {counted(len(report.skipped), 'statement')}."
    summary = [Paragraph(meaning), Paragraph(scope, "note")]
    return Document(report.path, verdict, title=report.title, summary=summary, body=body)


def _verdict(report: FileReport, strict: bool) -> tuple[Badge, str]:
    verdict, meaning = _VERDICTS[report.verdict]
    if report.verdict == "satisfiable" and report.exit_code():
        return Badge("bad", "Has errors"), f"{meaning} The spec also has faults, which are explained below."
    if report.verdict == "satisfiable" and report.exit_code(strict):
        return Badge("doubt", "Can be met, with doubts"), meaning
    if report.verdict == "degenerate" and not report.exit_code():
        return verdict, f"{meaning} The spec accepts this, and gives its reason under “Worldview and beliefs”."
    return verdict, meaning


def _requirements(report: FileReport, spec: Spec) -> Section:
    badges = {(each.path, each.line): Badge("plain", "Not fully tested") for each in report.skipped}
    badges |= {(each.path, each.line): Badge("bad", "Part of the conflict") for each in report.conflict}
    cards = [Card(*introduce(each, spec), badges.get((each.span.path, each.span.line))) for each in spec.requirements]
    return Section("Requirements", cards)
