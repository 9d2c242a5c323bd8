"""Requirements that missing outcomes leave open."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from fairspec.catalog.events import DECISION, OUTCOME, YES, Scope, projected
from fairspec.catalog.expression import COMPARISONS, Amount, scopes_read
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.spec import Grouping
from fairspec.model.values import backticked
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding, judge_parity
from fairspec.table.linear import ONE, Quotient, Variable, value_at
from fairspec.table.worlds import Worlds

if TYPE_CHECKING:
    from fairspec.solve.budget import Budget
    from fairspec.solve.worlds import Asked

_WORK = 2000
_PRECISION = Fraction(1, 20_000)


def doubt_about_outcomes(finding: Finding, table: CountedTable) -> str:
    outcome, reason = table.subject.outcome, "it holds for some of the outcomes that are missing, and fails for others"
    if outcome is None or table.is_at_random:
        return f"{reason}; nobody with their groups and decision has an outcome to stand for them"
    for scope in (each for group in finding.groups for each in scopes_read(finding.claim.expression, group)):
        classes = [event for event, mass in table.classes(scope).items() if mass]
        if any(OUTCOME not in event.values and not any(event < known for known in classes) for event in classes):
            return reason
    belief = f"unknown {backticked(outcome.name)} at random"
    return f"{reason}; only if chance alone chose whose outcomes are known, add `{belief}`"


class Together:
    """Comparisons that read the same people may each do well in some world, and in none together."""

    def __init__(self, findings: Sequence[Finding], given: Grouping, worlds: Worlds) -> None:
        self._worlds = worlds
        self._strata: dict[Scope, list[Finding]] = defaultdict(list)
        for finding in findings:
            if finding.ends and finding.ends[0] != finding.ends[1] and not finding.undefined:
                self._strata[projected(finding.groups[0], given)].append(finding)

    def fail_in_every_world(self) -> bool:
        return self._are_met(lambda finding: finding.claim if finding.doubt else None, _WORK) is False

    def best(self, claim: Parity, reached: Fraction, worst: Fraction) -> Fraction:
        """The least gap or the highest ratio that one world gives them all. Each can reach `reached` by itself.

        It is found by halving. If the work runs out first, the end that is known is returned, so the range is wider.
        """

        def are_met(limit: Fraction) -> bool | None:
            def held_to(finding: Finding) -> Parity | None:
                assert isinstance(finding.claim, Parity) and finding.ends
                tolerance = claim.tolerance_for(limit)
                may_fail = max(map(claim.tolerance_for, finding.ends)) > tolerance
                return finding.claim.with_tolerance(tolerance) if may_fail else None

            return self._are_met(held_to, 1.5 * _WORK)

        if (claim.ratio is not None and reached <= 0) or are_met(reached) is not False:
            return reached
        while abs(worst - reached) > _PRECISION:
            middle = ((worst + reached) / 2).limit_denominator(10**6)
            if (met := are_met(middle)) is None:
                break
            reached, worst = (reached, middle) if met else (middle, worst)
        return reached

    @cached_property
    def _budget(self) -> "Budget":
        from fairspec.solve.budget import Budget

        return Budget()

    def _are_met(self, claim_of: Callable[[Finding], GroupClaim | None], work: float) -> bool | None:
        """Whether one world meets the claim that is made of each finding. `None` if that is not settled."""
        answer: bool | None = True
        for findings in self._strata.values():
            tied = [(each, claim) for each in findings if (claim := claim_of(each))]
            if len({(id(each.claim), each.grouping) for each, _ in tied}) < 2:
                continue
            asked = [
                (each._replace(claim=claim), found) for each, claim in tied if (found := _quotients(each, self._worlds))
            ]
            table = self._worlds.table.view(findings[0].claim.expression, findings[0].groups[0])
            open_ones = _variables_in(each for _, quotients in asked for each in quotients.values())
            masses = {each: table.cells[each.meaning[0]]["mass"] for each in open_ones}
            if len(asked) > 1 and not _plain_world_meets(asked, masses):
                from fairspec.solve.worlds import some_world_meets

                if (met := some_world_meets(asked, masses, self._budget, work)) is False:
                    return False
                answer = answer and met
        return answer


def _quotients(finding: Finding, worlds: Worlds) -> dict[Scope, Quotient] | None:
    """Only of counts. Leaving another kind of figure out can only make a world easier to find."""
    found = {scope: worlds.quotient(finding.claim.expression, scope) for scope in finding.groups}
    counts = {scope: each for scope, each in found.items() if each}
    reads_scores = any(each.meaning[1] == "score" for each in _variables_in(counts.values()))
    return counts if len(counts) == len(found) and not reads_scores else None


def _variables_in(quotients: Iterable[Quotient]) -> set[Variable]:
    return {each for quotient in quotients for form in quotient for each in form} - {ONE}


def _plain_world_meets(asked: Sequence["Asked"], masses: Mapping[Variable, Amount]) -> bool:
    """Most are settled without the solver, by giving the outcome to one share of the selected and one of the rest."""
    for of_selected, of_rest in product((Fraction(0), Fraction(1), Fraction(1, 2)), repeat=2):
        values = {
            each: mass * (of_selected if each.meaning[0].get(DECISION) == YES else of_rest)
            for each, mass in masses.items()
        }
        if all(_holds(finding, quotients, values) for finding, quotients in asked):
            return True
    return False


def _holds(finding: Finding, quotients: Mapping[Scope, Quotient], values: Mapping[Variable, Amount]) -> bool:
    claim = finding.claim
    figures = {scope: value_at(top, values) / value_at(bottom, values) for scope, (top, bottom) in quotients.items()}
    if isinstance(claim, Bound):
        return all(COMPARISONS[claim.symbol](figure, 0) for figure in figures.values())
    return judge_parity(claim, finding.groups, finding.reference, figures).verdict != "fail"
