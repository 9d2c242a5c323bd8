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
from fairspec.table.beliefs import Region, World
from fairspec.table.believed import PRECISION, BelievedWorlds
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding, judge_parity
from fairspec.table.linear import ONE, Quotient, Variable, added, scaled, value_at
from fairspec.table.polytope import Row
from fairspec.table.worlds import Worlds

if TYPE_CHECKING:
    from fairspec.solve.budget import Budget
    from fairspec.solve.worlds import Asked

_WORK = 2000
_STRICTLY = Fraction(1, 10**9)


def doubt_about_outcomes(finding: Finding, table: CountedTable) -> str:
    outcome, reason = table.subject.outcome, "it holds for some of the outcomes that are missing, and fails for others"
    if outcome and (outcome.measure or ((unknown := table.spec.unknown_of(table.subject)) and unknown.share)):
        return "the data and the beliefs leave room for it to hold, and for it to fail"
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

    def __init__(
        self, findings: Sequence[Finding], given: Grouping, worlds: Worlds, sharing: "Together | None" = None
    ) -> None:
        """It spends from the same budget of work as `sharing`."""
        self._worlds, self._sharing = worlds, sharing
        self.is_best_past_limit = self.gave_up = False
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
        while abs(worst - reached) > PRECISION:
            middle = ((worst + reached) / 2).limit_denominator(10**6)
            if (met := are_met(middle)) is None:
                break
            reached, worst = (reached, middle) if met else (middle, worst)
        self.is_best_past_limit = claim.tolerance_for(reached) >= claim.tolerance
        return reached

    @cached_property
    def _budget(self) -> "Budget":
        from fairspec.solve.budget import Budget

        return self._sharing._budget if self._sharing else Budget()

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

                if (anchors := some_world_meets(asked, masses, self._budget, work)) == []:
                    return False
                answer = None if anchors is None else answer
        return answer


class BelievedTogether(Together):
    """Beliefs tie strata and groups together too, so everything is asked at once."""

    _worlds: BelievedWorlds

    def passing_world(self) -> World | None:
        """One that may pass, as a replay must confirm."""
        return self._search(lambda finding: finding.claim if finding.doubt else None, _WORK)[1]

    def _are_met(self, claim_of: Callable[[Finding], GroupClaim | None], work: float) -> bool | None:
        asked = [each for own in self._strata.values() for each in own if claim_of(each)]
        if len(asked) < 2 and not any(self._worlds.are_tied(each.claim.expression, each.groups) for each in asked):
            return True
        return self._search(claim_of, work)[0]

    def _search(
        self, claim_of: Callable[[Finding], GroupClaim | None], work: float
    ) -> tuple[bool | None, World | None]:
        """With its bands fixed, it is a linear programme. The solver is asked if the likeliest will not do."""
        held = ((each, claim_of(each)) for own in self._strata.values() for each in own)
        asked = [(e._replace(claim=claim), own) for e, claim in held if claim and (own := _quotients(e, self._worlds))]
        if (world := self._in_bands(asked, [_likely_anchor(each) for each, _ in asked])) is not None:
            return True, world
        from fairspec.solve.worlds import some_world_meets

        region = Region(self._worlds.beliefs, [form for _, own in asked for each in own.values() for form in each])
        asked_there = [(e, {s: Quotient(*map(region.linear, each)) for s, each in own.items()}) for e, own in asked]
        anchors = some_world_meets(asked_there, region.limits(), self._budget, work, region.rows)
        self.gave_up |= anchors is None
        return (True, self._in_bands(asked, anchors)) if anchors else (None if anchors is None else False, None)

    def _in_bands(self, asked: Sequence["Asked"], anchors: Sequence[Fraction]) -> World | None:
        beliefs, by_blocks = self._worlds.beliefs, defaultdict[frozenset[Scope], list[Row]](list)
        for (finding, quotients), anchor in zip(asked, anchors, strict=True):
            for scope, quotient in quotients.items():
                blocks = frozenset(beliefs.block_of(each.meaning[0]) for each in _variables_in([quotient]))
                by_blocks[blocks] += _band_rows(finding, scope, quotient, anchor)
        are_apart = all(len(blocks) < 2 for blocks in by_blocks)
        world: World = {}
        for rows in by_blocks.values() if are_apart else [[row for own in by_blocks.values() for row in own]]:
            if (region := Region(beliefs, (), rows)).polytope.is_empty:
                return None
            world |= region.world(region.polytope.best({}))
        return world


def together(findings: Sequence[Finding], given: Grouping, worlds: Worlds) -> Together:
    return (BelievedTogether if isinstance(worlds, BelievedWorlds) else Together)(findings, given, worlds)


def _likely_anchor(finding: Finding) -> Fraction:
    """That of the world which suits this comparison best, with any room to spare shared between the two sides."""
    claim, figures = finding.claim, finding.figures
    if not (isinstance(claim, Parity) and figures):
        return Fraction(0)
    if finding.reference is not None:
        return figures[finding.reference]
    factor, slack = claim.floor
    return (max(figures.values()) + (min(figures.values()) + slack) / factor) / 2 if factor else max(figures.values())


def _band_rows(finding: Finding, scope: Scope, quotient: Quotient, anchor: Fraction) -> list[Row]:
    claim, (top, bottom) = finding.claim, quotient
    if isinstance(claim, Bound):
        room = _STRICTLY if claim.symbol in ("<", ">") else 0
        return [(added(scaled(top, -1 if "<" in claim.symbol else 1), bottom, -room), claim.symbol == "==")]
    sides = claim.band(scope == finding.reference)
    return [(added(scaled(top, own), bottom, anchored * anchor + slack), False) for own, anchored, slack in sides]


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
