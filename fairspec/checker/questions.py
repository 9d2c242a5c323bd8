"""The questions that can be put to the solver about one spec."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import cache, partial
from itertools import compress, product
from operator import attrgetter
from typing import Literal, TypeVar

from fairspec.catalog.events import EVERYONE, NO, YES, Scope, dimensions_of, projected
from fairspec.catalog.expression import Number, Pick, Total, degree, needs, needs_data, scopes_read, walk
from fairspec.catalog.traits import reads_outcome
from fairspec.checker import tiers
from fairspec.checker.facts import Fact, proportions
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import BeliefTable, ErrorTable, Requirement
from fairspec.model.values import scope_words
from fairspec.model.variables import Subject
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.demands import Alike, Demand, InEach, reads_bins
from fairspec.solve.population import Population
from fairspec.solve.search import Aim
from fairspec.solve.session import Answer, Session
from fairspec.table.table import too_many_figures

T = TypeVar("T")
Tier = Literal["plausible", "useful", "any"]

Falling = frozenset[Subject]
"""Those whose score, to be useful, falls as the outcome gets likelier."""

RISING: Falling = frozenset()

_ONE_OUTCOME = [(Fraction(rate), Fraction(rate)) for rate in (0, 1)]
ANY_SIZE = Bound(Total(), ">=", Number(Fraction(0)))
DEFAULT_TIMEOUT = 60.0
Belief = BeliefTable | ErrorTable | Requirement | Fact
PATIENCE = 1500
"""Work for a question that the verdict does not wait for."""


class UnsettledError(Exception):
    """A question was given up."""


def why_data_only(requirement: Requirement) -> str | None:
    """Why a table of shares cannot settle `requirement`, if it cannot."""
    if requirement.subjects[1:]:
        return "it compares what two decisions did to the same people, which only `eval` has"
    if not requirement.group_claims:
        return "it is about individual rows, which only `eval` has"
    for claim in requirement.group_claims:
        if "rank" in needs(claim.expression):
            return "its metric depends on each person's rank, which only `eval` has"
        if needs_data(claim.expression):
            return "its metric depends on individual scores, which only `eval` has"
        power = degree(claim.expression)
        if power is None or (power and isinstance(claim, Parity) and claim.within):
            return "it depends on the number of people, which only `eval` knows"
    return None


class Questions:
    def __init__(
        self,
        population: Population,
        budget: Budget,
        assumptions: Iterable[Requirement] = (),
        facts: Iterable[Fact] = (),
    ) -> None:
        self.population, self.budget, self.spec = population, budget, population.spec
        self.session = Session(population, budget)
        self.assumptions, self.facts = tuple(assumptions), tuple(facts)
        self._demands: dict[int, tuple[Requirement, list[InEach | Alike], tuple[Scope, ...]]] = {}
        self.proportions = cache(partial(proportions, population=population))
        self._present = cache(self._presence)
        self._tiers = cache(self._tier_demands)
        self._is_mixed = cache(self._has_both_outcomes)
        self._dropped: frozenset[tuple[Subject, Bound]] = frozenset()

    @property
    def beliefs(self) -> list[Belief]:
        return [*self.assumptions, *self.facts, *self.population.tables, *self.population.errors]

    def believing(self, beliefs: Sequence[Belief]) -> "Questions":
        """The same questions, under these beliefs alone."""
        tables = (each for each in beliefs if isinstance(each, BeliefTable))
        population = self.population.with_tables(tables, (each for each in beliefs if isinstance(each, ErrorTable)))
        assumptions = (each for each in beliefs if isinstance(each, Requirement))
        other = Questions(population, self.budget, assumptions, (each for each in beliefs if isinstance(each, Fact)))
        other._dropped = self._dropped
        return other

    def with_tables(self, tables: Iterable[BeliefTable]) -> "Questions":
        return self.believing([*self.assumptions, *self.facts, *tables, *self.population.errors])

    def ask(
        self,
        requirements: Sequence[Requirement],
        tier: Tier,
        extra: Sequence[Demand] = (),
        work: float = PATIENCE,
        aim: Aim = "decide",
        roughly: bool = False,
    ) -> Answer:
        answer = Answer("unsat")
        for falls in self.directions(requirements) if tier != "any" else [RISING]:
            demands = [*self.question(requirements, tier, falls), *extra]
            own = self.session.decide(self.session.with_unions(demands) if roughly else demands, work, aim, roughly)
            if own.status == "sat":
                return own
            answer = own if own.status == "unknown" else answer
        return answer

    def admits(
        self, requirements: Sequence[Requirement], tier: Tier, extra: Sequence[Demand] = (), roughly: bool = False
    ) -> bool:
        return is_sat(self.ask(requirements, tier, extra, roughly=roughly))

    def question(self, requirements: Sequence[Requirement], tier: Tier, falls: Falling = RISING) -> list[Demand]:
        # Sorted, so that the order of a spec's lines cannot change a witness.
        stated = sorted((*self.assumptions, *requirements), key=attrgetter("text"))
        demands: list[Demand] = [
            d for fact in sorted(self.facts, key=attrgetter("text")) for d in self.proportions(fact)
        ]
        demands += [demand for each in stated for demand in self.demands(each)]
        return [*demands, *self.tier(requirements, tier, falls), *(d for each in stated for d in self._present(each))]

    def directions(self, requirements: Sequence[Requirement]) -> list[Falling]:
        """Each way in which the scores may run, and still be useful."""
        scored = list(
            dict.fromkeys(each.subject for each in requirements if each.subject.outcome and names_score(each))
        )
        return [frozenset(compress(scored, ways)) for ways in product(*map(self._may_fall, scored))]

    def _may_fall(self, subject: Subject) -> list[bool]:
        """A threshold says which way a score runs. Without one, it may do either."""
        if not (subject.score and subject.decision):
            return [False, True]
        segments = self.spec.segments(subject.score, ())
        places: dict[str | None, list[int]] = defaultdict(list)
        for kind in self.population.kinds(EVERYONE, ((subject.score.name, segments),)):
            places[kind.event.get(subject.decision.name)] += [segments.index(each) for _, each in kind.segments]
        yes, no = places[YES], places[NO]
        if yes and no and (max(no) < min(yes) or max(yes) < min(no)):
            return [max(yes) < min(no)]
        return [False, True]

    def _presence(self, requirement: Requirement) -> list[InEach]:
        """Groups with nobody to be compared with make no demand, but a witness must still have them."""
        asked = {dimensions_of(demand.scopes[0]) for demand in self.demands(requirement)}
        divisions = {tuple(sorted({*grouping, *requirement.given})) for grouping in requirement.across}
        idle = sorted(divisions - asked - {()}) if requirement.group_claims else []
        return [InEach(requirement.subject, ANY_SIZE, tuple(self.population.scopes(dimensions))) for dimensions in idle]

    def refuse_too_many_figures(self, requirements: Iterable[Requirement]) -> None:
        asked = (
            (grouping + each.given, len(each.subject.bins) if reads_bins(claim) else 1)
            for each in requirements
            for claim in each.group_claims
            for grouping in each.across
        )
        if refusal := too_many_figures(self.spec.path, lambda names: len(self.population.scopes(names)), asked):
            raise SpecError(refusal)

    def demands(self, requirement: Requirement) -> list[InEach | Alike]:
        return self._translated(requirement)[1]

    def groups(self, requirements: Iterable[Requirement]) -> tuple[Scope, ...]:
        """Those in which a predictor must be useful; everyone, if the requirements range over none."""
        return tuple(sorted({s for each in requirements for s in self._translated(each)[2]})) or (EVERYONE,)

    def scales(
        self, requirements: Sequence[Requirement], falls: Falling = RISING
    ) -> list[tuple[tiers.Scale, tuple[Scope, ...]]]:
        """What must be useful, and in which groups. Error rates need some people of each outcome."""
        found = []
        for subject in dict.fromkeys([each.subject for each in requirements] or self.spec.subjects[:1]):
            own = [each for each in requirements if each.subject == subject]
            groups = self.groups(own)
            mixed = tuple(group for group in groups if subject.outcome and self._is_mixed(group, subject.outcome.name))
            others = tuple(sorted(set(groups) - set(mixed)))
            if subject.decision:
                found += [(tiers.error_rates(subject), mixed), (tiers.selection(subject), others)]
            if any(map(names_score, own)):
                found += [(tiers.mean_scores(subject, subject in falls), mixed), (tiers.mean_score(subject), others)]
        return [(scale, scopes) for scale, scopes in found if scopes]

    def _has_both_outcomes(self, group: Scope, outcome: str) -> bool:
        values = {kind.event.get(outcome) for kind in self.population.kinds(group)}
        return len(values) == 2 and self.population.rate(group, outcome) not in _ONE_OUTCOME

    def tier(self, requirements: Sequence[Requirement], tier: Tier, falls: Falling = RISING) -> list[InEach]:
        if tier == "any":
            return []
        demands = []
        for scale, groups in self.scales(requirements, falls):
            useful, plausible = self._tiers(scale, groups)
            kept = [d for d in plausible if (d.subject, d.claim) not in self._dropped] if tier == "plausible" else []
            demands += kept if kept and len(kept) == len(useful) else kept + useful
        return demands

    def relax_plausibility(self, requirements: Sequence[Requirement]) -> None:
        """Stop asking for the marks of plausibility that the spec's own bounds contradict."""
        bounds = [d for each in requirements for d in self.demands(each) if isinstance(d, InEach)]

        def is_impossible(demands: Sequence[Demand]) -> bool:
            return self.ask((), "any", demands, work=100, aim="refute", roughly=True).status == "unsat"

        for falls in self.directions(requirements):
            marks = [d for scale, groups in self.scales(requirements, falls) for d in self._tiers(scale, groups)[1]]
            kept: list[Demand] = [*bounds, *self.tier(requirements, "useful", falls)]
            if not (bounds or self.assumptions or self.facts) or not is_impossible([*kept, *marks]):
                return
            if not is_impossible(kept):
                for mark in reversed(marks):
                    if is_impossible([*kept, mark]):
                        self._dropped |= {(mark.subject, mark.claim)}
                    else:
                        kept.append(mark)
                return

    def _tier_demands(self, scale: tiers.Scale, groups: tuple[Scope, ...]) -> tuple[list[InEach], list[InEach]]:
        by_grouping: dict[tuple[str, ...], list[Scope]] = defaultdict(list)
        for group in groups:
            by_grouping[dimensions_of(group)].append(group)
        useful, plausible = (
            [InEach(scale.subject, bound, tuple(scopes)) for bound in bounds for scopes in by_grouping.values()]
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
                    demands += [InEach(requirement.subject, claim, tuple(scopes))] if scopes else []
                    continue
                for groups in (groups for groups in strata.values() if len(groups) > 1):
                    reference = self.spec.compared_with(claim, groups[0], grouping)
                    if claim.versus_everyone and reference is not None:
                        demands.append(Alike(requirement.subject, claim, (*groups, reference), reference))
                        continue
                    if reference is not None and reference not in groups:
                        message = f"the reference group, {scope_words(reference)}, is empty or too small to be judged"
                        advice = "choose another reference group, or compare all groups with each other"
                        raise SpecError(diagnose("contradictory-beliefs", message, requirement.span, help=advice))
                    demands.append(Alike(requirement.subject, claim, tuple(groups), reference))
        return demands

    def _ranged(self, requirement: Requirement) -> tuple[Scope, ...]:
        """The theorems about outcomes hold in each stratum, so a predictor that they allow is useful in each."""
        population, claims = self.population, requirement.group_claims
        by_outcome = any(reads_outcome(claim.expression) for claim in claims)
        strata = requirement.given if by_outcome else ()
        groups = [scope for grouping in requirement.across for scope in population.judged(grouping, strata)]
        if strata and not all(map(population.has_every_kind, groups)):
            # Such a stratum settles the decision or the outcome by the spec's own conditions.
            groups = [scope for grouping in requirement.across for scope in population.judged(grouping)]
        kept = [*strata, *(attribute.name for attribute in self.spec.attributes)]
        for claim in claims:
            if any(isinstance(part, Pick) for part in walk(claim.expression)):
                groups = [projected(s, kept) for group in groups for s in scopes_read(claim.expression, group)]
        return tuple(group for group in groups if group and population.is_inhabited(group))


def is_sat(answer: Answer) -> bool:
    """Raises `UnsettledError` in place of `unknown`."""
    if answer.status == "unknown":
        raise UnsettledError
    return answer.status == "sat"


def names_score(requirement: Requirement) -> bool:
    return any(
        "score" in needs(claim.expression) or (isinstance(claim, Parity) and claim.in_each_bin)
        for claim in requirement.group_claims
    )


def first_true(is_true: Callable[[int], bool], low: int, high: int) -> int:
    """By halving, from above `low` up to `high`, where it is taken to be true."""
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_true(middle) else (middle, high)
    return high


def minimal(items: Sequence[T], still_fails: Callable[[list[T]], bool]) -> list[T]:
    """Drop each item in turn, for good if the rest still fail."""
    kept = list(items)
    for item in items:
        without = [other for other in kept if other is not item]
        if still_fails(without):
            kept = without
    return kept


class Unfinished(list[str]):
    @contextmanager
    def unless_settled(self, purpose: str) -> Iterator[None]:
        try:
            yield
        except (OutOfTimeError, UnsettledError):
            self.append(purpose)
