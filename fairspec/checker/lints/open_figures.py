"""Whether a `satisfiable` verdict leans on base rates or shares that the spec leaves open."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import TypeVar

from fairspec.catalog.events import Scope, dimensions_of
from fairspec.catalog.expression import denominators, needs, picked_by
from fairspec.checker.questions import Questions, Tier, UnsettledError
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.diagnostics.wording import listing, percent
from fairspec.model.spec import Grouping, Requirement
from fairspec.model.values import group_words, grouping_words
from fairspec.solve.demands import reads_bins
from fairspec.solve.population import Interval, is_exact, table_of

Key = TypeVar("Key")
Trial = dict[Scope, Interval]
_ORDINARY, _EXTREME = (Fraction(3, 10), Fraction(6, 10)), (Fraction(1, 10), Fraction(9, 10))
_MOSTLY = Fraction(9, 10)


class OpenFigures:
    def __init__(self, questions: Questions, requirements: Sequence[Requirement], is_plausible: bool) -> None:
        self._questions, self._requirements, self._is_plausible = questions, requirements, is_plausible
        self._population = questions.population
        self._groupings: dict[Grouping, Span] = {}
        for each in requirements:
            scopes = [*questions.groups([each]), *(demand.scopes[0] for demand in questions.demands(each))]
            self._groupings |= {dimensions_of(s): each.span for s in scopes if dimensions_of(s) not in self._groupings}
        self._unsettled = False
        stated = (*requirements, *questions.assumptions)
        self._has_picks = any(picked_by(expression) for each in stated for expression in each.expressions)
        self._mixes_groups = (
            self._has_picks
            or bool(questions.facts)
            or any(each.given or () in each.across or not each.across for each in stated)
        )
        """Whether something is asked of everyone, or of strata, so that groups are weighed against each other."""

    def base_rates(self) -> Iterator[Diagnostic]:
        for outcome in (each.name for each in self._questions.spec.outcomes):
            is_tabled = any(table.outcome == outcome for table in self._population.tables)
            groupings = (grouping for grouping in self._groupings if grouping or not is_tabled)
            yield from islice(filter(None, (self._missing_base_rates(outcome, each) for each in groupings)), 1)
        if self._unsettled:
            raise UnsettledError

    def _missing_base_rates(self, outcome: str, grouping: Grouping) -> Diagnostic | None:
        lacking = [
            scope for scope in self._population.scopes(grouping) if self._population.rate(scope, outcome) is None
        ]
        finer = (t for t in self._population.tables if t.outcome == outcome and set(grouping) < set(t.dimensions))
        if not lacking or any(finer):
            return None
        attempts: list[tuple[Interval, Tier]] = [(_ORDINARY, "useful"), (_EXTREME, "useful")]
        for ends, tier in [*attempts, (_ORDINARY, "plausible")] if self._is_plausible else attempts:
            for trial in telling_corners(dict.fromkeys(lacking, ends))[: 2 if self._has_picks else 1]:
                if self._turns(outcome, grouping, trial, tier):
                    table = f"`base_rates {grouping_words(grouping)} {{ ... }}`" if grouping else "`base_rates`"
                    return diagnose(
                        "missing-base-rates",
                        "the verdict leans on base rates that the spec does not give",
                        self._groupings[grouping],
                        why=f"no {tier} predictor meets the requirements at {_words(trial)}",
                        help=f"add {table}; a range will do where you are unsure",
                    )
        return None

    def shares(self) -> Iterator[Diagnostic]:
        question = self._questions.question(self._requirements, "useful")
        if not (self._mixes_groups and self._questions.session.weighs_groups(question)):
            return
        tabled = {tuple(sorted(table.dimensions)): table.span for table in self._population.tables}
        for grouping, span in (tabled | self._groupings).items():
            known = {scope: self._population.share(scope) for scope in self._population.scopes(grouping)}
            if all(map(is_exact, known.values())):
                continue
            for trial in self._share_trials(known):
                if self._turns(None, grouping, trial, "useful"):
                    why = f"no useful predictor meets the requirements at shares of {_words(trial)}"
                    if all(known.values()):
                        yield diagnose(
                            "fragile",
                            "the verdict holds at some of the declared shares, and not at others",
                            span,
                            why=why,
                        )
                    else:
                        advice = f"add `shares {grouping_words(grouping)} {{ ... }}`, as counts or percentages"
                        message = "the verdict leans on group sizes that the spec does not give"
                        yield diagnose("missing-shares", message, span, why=why, help=advice)
                    return

    def _share_trials(self, known: dict[Scope, Interval | None]) -> Iterator[Trial]:
        scopes = list(known)
        ranges = {scope: share or (Fraction(0), Fraction(1)) for scope, share in known.items()}
        if not all(known.values()):
            ranks = {pair: self._population.values(pair[0]).index(pair[1]) for scope in scopes for pair in scope}
            # In the second, the dimensions go together, as they do in Simpson's paradox.
            for heavy in dict.fromkeys((1, 9 if len(scopes[0]) > 1 else 1)):
                weights = {scope: heavy if len({ranks[pair] % 2 for pair in scope}) == 1 else 1 for scope in scopes}
                yield {
                    scope: (share := Fraction(weight, sum(weights.values())), share)
                    for scope, weight in weights.items()
                }
        for scope in self._population.extremes(tuple(scopes)):
            most = (
                min(ranges[scope][1], 1 - sum(low for s, (low, _) in ranges.items() if s != scope))
                if known[scope]
                else _MOSTLY
            )
            yield ranges | {scope: (Fraction(most), Fraction(most))}

    def _turns(self, outcome: str | None, grouping: Grouping, trial: Trial, tier: Tier) -> bool:
        """Whether these figures fit the other beliefs, and leave no predictor of the tier."""
        other = with_figures(self._questions, outcome, grouping, trial)
        if not other.admits((), "any"):
            return False
        if outcome:
            own = (_confined(each, grouping) for each in self._requirements)
            status = other.ask([each for each in own if each.across], tier, roughly=True).status
            self._unsettled |= status == "unknown"
            if status == "unsat":
                return True
        linear = [_linear_part(each) for each in self._requirements]
        linear = [each for each in linear if each.claims]
        return self._mixes_groups and other.ask(linear, tier, aim="relax").status == "unsat"


def _confined(requirement: Requirement, grouping: Grouping) -> Requirement:
    """What it asks of these groups or, failing that, of their parts."""
    finer = tuple(each for each in requirement.across if {*each, *requirement.given} >= {*grouping})
    same = tuple(each for each in finer if {*each, *requirement.given} == {*grouping})
    return replace(requirement, across=same or finer)


def _linear_part(requirement: Requirement) -> Requirement:
    """The claims that are linear once the population is known: no score bin or decision is in a denominator."""
    claims = (claim for claim in requirement.group_claims if not reads_bins(claim))
    return replace(
        requirement,
        claims=tuple(c for c in claims if not any("decision" in needs(d) for d in denominators(c.expression))),
    )


def with_figures(questions: Questions, outcome: str | None, grouping: Grouping, trial: Trial) -> Questions:
    """With these base rates or shares in place of any that the spec declares."""
    tables = questions.population.tables
    same = [t for t in tables if t.outcome == outcome and set(t.dimensions) == set(grouping)]
    figures = {entry.scope: (entry.low, entry.high) for table in same for entry in table.entries} | trial
    return questions.with_tables(
        [*(t for t in tables if t not in same), table_of(questions.spec, outcome, grouping, figures)]
    )


def telling_corners(ranges: dict[Key, Interval]) -> list[dict[Key, Interval]]:
    """Figures far apart, both ways round, and then all low and all high."""
    ranked = sorted(ranges, key=lambda scope: sum(ranges[scope]))
    half = (len(ranked) + 1) // 2
    patterns = [[0] * half + [1] * half, [1] * half + [0] * half, [0] * len(ranked), [1] * len(ranked)]
    corners = [tuple(ranges[scope][end] for scope, end in zip(ranked, pattern, strict=False)) for pattern in patterns]
    return [{s: (value, value) for s, value in zip(ranked, corner, strict=True)} for corner in dict.fromkeys(corners)]


def _words(trial: Trial) -> str:
    fixed = {scope: low for scope, (low, high) in trial.items() if low == high}
    return listing((f"{percent(value)} for {group_words(scope)}" for scope, value in fixed.items()), most=6)
