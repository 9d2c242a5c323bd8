"""Requirements that missing outcomes leave open."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product

from fairspec.catalog.expression import COMPARISONS, Scope, scopes_read
from fairspec.model.claims import Bound
from fairspec.model.spec import Grouping
from fairspec.model.values import backticked
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding, judge_parity, stratum_of
from fairspec.table.table import Amount, Cell
from fairspec.table.worlds import Linear, Quotient, Worlds

Asked = tuple[Finding, Mapping[Scope, Quotient]]


def doubt_about_outcomes(finding: Finding, table: CountedTable) -> str:
    spec, reason = table.spec, "it holds for some of the outcomes that are missing, and fails for others"
    if spec.outcome is None or spec.at_random:
        return f"{reason}; nobody with their groups and decision has an outcome to stand for them"
    read = (each for scope in finding.groups for each in scopes_read(finding.claim.expression, scope))
    classes = [{kind for kind, sums in table.classes(scope).items() if sums["mass"]} for scope in read]
    if any({(None, d)} == kinds & {(None, d), (True, d), (False, d)} for kinds in classes for _, d in kinds):
        return reason
    belief = f"unknown {backticked(spec.outcome.name)} at random"
    return f"{reason}; only if chance alone chose whose outcomes are known, add `{belief}`"


def fails_in_every_world(findings: Sequence[Finding], given: Grouping, worlds: Worlds) -> bool:
    """Comparisons that read the same people may each hold in some world, and in none together."""
    strata: dict[Scope, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.doubt == "unknown outcomes":
            strata[stratum_of(finding.groups[0], given)].append(finding)
    for open_findings in strata.values():
        if len({(id(each.claim), each.grouping) for each in open_findings}) < 2:
            continue
        asked = [(each, found) for each in open_findings if (found := _quotients(each, worlds))]
        table = worlds.table.view(open_findings[0].claim.expression, open_findings[0].groups[0])
        masses = {cell: sums["mass"] for cell, sums in table.cells.items()}
        if len(asked) > 1 and not _plain_world_meets(asked, masses):
            from fairspec.solve.worlds import no_world_meets  # It loads the solver.

            if no_world_meets(asked, masses):
                return True
    return False


def _quotients(finding: Finding, worlds: Worlds) -> dict[Scope, Quotient] | None:
    """Only of counts. Leaving another kind of figure out can only make a world easier to find."""
    found = {scope: worlds.quotient(finding.claim.expression, scope) for scope in finding.groups}
    counts = {scope: each for scope, each in found.items() if each}
    reads_scores = any(per_score for each in counts.values() for form in each for _, per_score in form.gains.values())
    return counts if len(counts) == len(found) and not reads_scores else None


def _plain_world_meets(asked: Sequence[Asked], masses: Mapping[Cell, Amount]) -> bool:
    """Most are settled without the solver, by giving the outcome to one share of the selected and one of the rest."""
    for shares in product((Fraction(0), Fraction(1), Fraction(1, 2)), repeat=2):

        def total(form: Linear, shares: Sequence[Fraction] = shares) -> Fraction:
            gains = (each * masses[cell] * shares[bool(cell.decision)] for cell, (each, _) in form.gains.items())
            return sum(gains, Fraction(form.constant))

        def holds(finding: Finding, quotients: Mapping[Scope, Quotient]) -> bool:
            claim, figures = (
                finding.claim,
                {scope: total(top) / total(bottom) for scope, (top, bottom) in quotients.items()},
            )
            if isinstance(claim, Bound):
                return all(COMPARISONS[claim.symbol](figure, 0) for figure in figures.values())
            return judge_parity(claim, finding.groups, finding.reference, figures).verdict != "fail"

        if all(holds(*each) for each in asked):
            return True
    return False
