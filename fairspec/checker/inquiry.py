"""The questions that can be put to the solver about one spec."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import Literal

from fairspec.catalog.expression import (
    EVERYONE,
    Number,
    Pick,
    Scope,
    Total,
    degree,
    needs,
    needs_data,
    scopes_read,
    walk,
)
from fairspec.checker import tiers
from fairspec.checker.independences import proportions
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.claims import Bound, Independent, Parity
from fairspec.model.spec import BeliefTable, Requirement
from fairspec.model.values import scope_words
from fairspec.solve.backend import Backend
from fairspec.solve.demands import Alike, Demand, InEach, Proportional
from fairspec.solve.footprint import reads_bins
from fairspec.solve.population import Population, dimensions_of, projected
from fairspec.solve.session import Answer, Session
from fairspec.table.limits import too_many_figures

Tier = Literal["plausible", "useful", "any"]

_ONE_OUTCOME = [(Fraction(rate), Fraction(rate)) for rate in (0, 1)]
_ANY_SIZE = Bound(Total(), ">=", Number(Fraction(0)))
PATIENCE = 2000
"""Work for a question that the verdict does not wait for."""


class UnsettledError(Exception):
    """A side question was given up."""


def why_data_only(requirement: Requirement) -> str | None:
    """Why a table of shares cannot settle `requirement`, if it cannot."""
    if not requirement.group_claims:
        return "it is about individual rows, which only `eval` has"
    for claim in requirement.group_claims:
        if needs_data(claim.expression):
            return "its metric depends on individual scores, which only `eval` has"
        power = degree(claim.expression)
        if power is None or (power and isinstance(claim, Parity) and claim.within):
            return "it depends on the number of people, which only `eval` knows"
    return None


class Inquiry:
    def __init__(self, population: Population, backend: Backend, assumptions: Iterable[Requirement]) -> None:
        self.population, self.backend, self.spec = population, backend, population.spec
        self.session = Session(population, backend)
        self.assumptions = tuple(assumptions)
        self._demands: dict[int, tuple[Requirement, list[InEach | Alike], tuple[Scope, ...]]] = {}
        self._facts = cache(self._proportions)
        self._present = cache(self._presence)
        self._tiers = cache(self._tier_demands)
        self._dropped: frozenset[Bound] = frozenset()

    def with_beliefs(
        self, tables: Iterable[BeliefTable], assumptions: Iterable[Requirement] | None = None
    ) -> "Inquiry":
        other = Inquiry(self.population.with_tables(tables), self.backend, self.assumptions)
        other.assumptions = self.assumptions if assumptions is None else tuple(assumptions)
        other._dropped = self._dropped
        return other

    def ask(
        self,
        requirements: Sequence[Requirement],
        tier: Tier,
        extra: Iterable[Demand] = (),
        work: float = PATIENCE,
        roughly: bool = False,
    ) -> Answer:
        return self.session.decide([*self.question(requirements, tier), *extra], work, roughly)

    def admits(
        self, requirements: Sequence[Requirement], tier: Tier, extra: Iterable[Demand] = (), roughly: bool = False
    ) -> bool:
        """Like `ask`, but raises `UnsettledError` in place of answering `unknown`."""
        status = self.ask(requirements, tier, extra, roughly=roughly).status
        if status == "unknown":
            raise UnsettledError
        return status == "sat"

    def question(self, requirements: Sequence[Requirement], tier: Tier) -> list[Demand]:
        # Sorted, so that the order of a spec's lines cannot change a witness.
        stated = sorted((*self.assumptions, *requirements), key=lambda requirement: requirement.text)
        demands = (d for each in self.backend.in_time(stated) for d in (*self.demands(each), *self.proportions(each)))
        return [*demands, *self.tier(requirements, tier), *(d for each in stated for d in self._present(each))]

    def _presence(self, requirement: Requirement) -> list[InEach]:
        """Groups with nobody to be compared with make no demand, but a witness must still have them."""
        asked = {dimensions_of(demand.scopes[0]) for demand in self.demands(requirement)}
        divisions = {tuple(sorted({*grouping, *requirement.given})) for grouping in requirement.across}
        idle = sorted(divisions - asked - {()}) if requirement.group_claims else []
        return [InEach(_ANY_SIZE, tuple(self.population.scopes(dimensions))) for dimensions in idle]

    def refuse_too_many_figures(self, requirements: Iterable[Requirement]) -> None:
        asked = (
            (grouping + each.given, len(self.spec.bins) if reads_bins(claim) else 1)
            for each in requirements
            for claim in each.group_claims
            for grouping in each.across
        )
        if refusal := too_many_figures(self.spec.path, lambda names: len(self.population.scopes(names)), asked):
            raise SpecError(refusal)

    def _proportions(self, fact: Requirement) -> list[Proportional]:
        claims = (claim for claim in fact.claims if isinstance(claim, Independent))
        return [demand for claim in claims for demand in proportions(claim, self.population)]

    def proportions(self, requirement: Requirement) -> list[Proportional]:
        return self._facts(requirement) if isinstance(requirement.claims[0], Independent) else []

    def demands(self, requirement: Requirement) -> list[InEach | Alike]:
        return self._translated(requirement)[1]

    def groups(self, requirements: Iterable[Requirement]) -> tuple[Scope, ...]:
        """The groups that the requirements range over, without their strata; everyone, if there are none."""
        return tuple(sorted({s for each in requirements for s in self._translated(each)[2]})) or (EVERYONE,)

    def scales(self, requirements: Sequence[Requirement]) -> list[tuple[tiers.Scale, tuple[Scope, ...]]]:
        """What must be useful, and in which groups. Error rates need some people of each outcome."""
        spec, groups = self.spec, self.groups(requirements)
        mixed = tuple(group for group in groups if spec.outcome and self.population.rate(group) not in _ONE_OUTCOME)
        found = []
        if spec.decision:
            found += [(tiers.ERROR_RATES, mixed), (tiers.SELECTION, tuple(sorted(set(groups) - set(mixed))))]
        if any(names_score(requirement) for requirement in requirements):
            found.append((tiers.mean_scores(spec), mixed))
        return [(scale, scopes) for scale, scopes in found if scopes]

    def tier(self, requirements: Sequence[Requirement], tier: Tier) -> list[InEach]:
        if tier == "any":
            return []
        demands = []
        for scale, groups in self.scales(requirements):
            useful, plausible = self._tiers(scale, groups)
            kept = [demand for demand in plausible if demand.claim not in self._dropped] if tier == "plausible" else []
            demands += kept if kept and len(kept) == len(useful) else kept + useful
        return demands

    def relax_plausibility(self, requirements: Sequence[Requirement]) -> bool:
        """Stop asking for the marks of plausibility that the spec's own bounds contradict. True if there were any."""
        bounds = [d for each in requirements for d in self.demands(each) if isinstance(d, InEach)]
        marks = [demand for scale, groups in self.scales(requirements) for demand in self._tiers(scale, groups)[1]]
        kept: list[Demand] = [*bounds, *self.tier(requirements, "useful")]
        if self.ask((), "any", [*kept, *marks], roughly=True).status != "unsat":
            return False
        for mark in reversed(marks):
            if self.ask((), "any", [*kept, mark], roughly=True).status == "unsat":
                self._dropped |= {mark.claim}
            else:
                kept.append(mark)
        return True

    def _tier_demands(self, scale: tiers.Scale, groups: tuple[Scope, ...]) -> tuple[list[InEach], list[InEach]]:
        by_grouping: dict[tuple[str, ...], list[Scope]] = defaultdict(list)
        for group in groups:
            by_grouping[dimensions_of(group)].append(group)
        useful, plausible = (
            [InEach(bound, tuple(scopes)) for bound in bounds for scopes in by_grouping.values()]
            for bounds in (scale.useful(), scale.plausible())
        )
        return useful, plausible

    def _translated(self, requirement: Requirement) -> tuple[Requirement, list[InEach | Alike], tuple[Scope, ...]]:
        if id(requirement) not in self._demands:
            self._demands[id(requirement)] = requirement, self._translate(requirement), self._ranged(requirement)
        return self._demands[id(requirement)]

    def _translate(self, requirement: Requirement) -> list[InEach | Alike]:
        demands: list[InEach | Alike] = []
        for grouping in requirement.across:
            scopes = self.population.judged(grouping, requirement.given)
            strata: dict[Scope, list[Scope]] = defaultdict(list)
            for scope in scopes:
                strata[projected(scope, requirement.given)].append(scope)
            for claim in requirement.group_claims:
                if isinstance(claim, Bound):
                    demands += [InEach(claim, tuple(scopes))] if scopes else []
                    continue
                for groups in (groups for groups in strata.values() if len(groups) > 1):
                    reference = self.spec.reference_of(groups[0], grouping) if claim.versus_reference else None
                    if reference is not None and reference not in groups:
                        message = f"the reference group, {scope_words(reference)}, is empty or too small to be judged"
                        advice = "choose another reference group, or compare all groups with each other"
                        raise SpecError(diagnose("contradictory-beliefs", message, requirement.span, help=advice))
                    demands.append(Alike(claim, tuple(groups), reference))
        return demands

    def _ranged(self, requirement: Requirement) -> tuple[Scope, ...]:
        attributes = [attribute.name for attribute in self.spec.attributes]
        groups = [scope for grouping in requirement.across for scope in self.population.judged(grouping)]
        for claim in requirement.group_claims:
            if any(isinstance(part, Pick) for part in walk(claim.expression)):
                groups = [projected(s, attributes) for group in groups for s in scopes_read(claim.expression, group)]
        return tuple(group for group in groups if group and self.population.is_inhabited(group))


def names_score(requirement: Requirement) -> bool:
    return any(
        "score" in needs(claim.expression) or (isinstance(claim, Parity) and claim.in_each_bin)
        for claim in requirement.group_claims
    )
