"""The statements of a file and its imports, resolved into one `Spec`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from fairspec.catalog.expression import names_outcome, picked_by, scopes_read, totals_in
from fairspec.diagnostics import Fix, Label, SpecError, diagnose
from fairspec.language import settings
from fairspec.language.conditions import Conditions
from fairspec.language.constructs import ERROR_TABLES, as_errors, read_construct, refuse_unfit_worldviews
from fairspec.language.declarations import Dimensions, column_bound, read_attribute, read_rank, read_score
from fairspec.language.expressions import Metrics
from fairspec.language.graph import GraphReader
from fairspec.language.imports import Reach, filled_in, merged, refuse_added_reference
from fairspec.language.reading import (
    MOST_ATTRIBUTES,
    MOST_REQUIREMENTS,
    MOST_STATEMENTS,
    Errors,
    error,
    name_of,
    repeated,
)
from fairspec.language.requirements import Requirements
from fairspec.language.subjects import Subjects
from fairspec.language.syntax.tree import Node, ParsedFile
from fairspec.language.tables import read_table, values_tabled
from fairspec.model.claims import NoWorse
from fairspec.model.conditions import columns_in
from fairspec.model.spec import BeliefTable, Definition, ErrorTable, Filter, Requirement, Spec
from fairspec.model.values import backticked, fold
from fairspec.model.variables import Attribute, Indicator, Located, Score

T = TypeVar("T")
L = TypeVar("L", bound=Located)


def resolve(documents: list[ParsedFile], reach: Reach, incomplete: bool) -> Spec:
    """The last document is the importer. If `incomplete`, an import failed, and may hold any name that is lacking."""
    statements = [statement for document in documents for statement in document.statements]
    if len(statements) > MOST_STATEMENTS:
        message = f"a spec may have at most {MOST_STATEMENTS:,} statements, with those that it imports"
        raise error("limit", message, statements[MOST_STATEMENTS].span)
    return _Resolver(documents, reach, incomplete).resolve()


class _Resolver:
    def __init__(self, documents: list[ParsedFile], reach: Reach, incomplete: bool) -> None:
        self.reach = reach
        self.errors = Errors((tokens for document in documents for tokens in document.broken), incomplete)
        self.statements: dict[str, list[Node]] = defaultdict(list)
        for statement in filled_in(documents, self.errors):
            self.statements[statement.kind].append(statement)
        self.spec = Spec.model_construct(path=documents[-1].path, sources={each.path: each.text for each in documents})
        self.failed = False

    def resolve(self) -> Spec:
        self._declare()
        spec = self.spec
        taken = {fold(each.variable): "outcome" for each in (*spec.outcomes, *spec.continuous_outcomes)}
        taken |= {fold(each.name): "construct" for each in spec.constructs}
        taken |= {fold(each.name): "score" for each in spec.scores}
        taken |= {fold(each.variable): "decision" for each in spec.decisions}
        dimensions = Dimensions(spec.attributes, spec.strata, taken, self.errors)
        self._add(named_values=dimensions.named_values)
        self._subjects = Subjects(self.spec, self.errors)
        self._add(subjects=tuple(dict.fromkeys(self._subjects.declared())))
        self._believe(dimensions)
        if len(dimensions.named_values) > MOST_ATTRIBUTES:
            message = f"a spec may divide people by at most {MOST_ATTRIBUTES} attributes and columns"
            raise SpecError(diagnose("limit", message, path=spec.path))
        self._demand(dimensions)
        self._add(named_values=dimensions.named_values)
        self._refuse_opposite_polarity()
        self._refuse_unfit_for_estimates()
        if not self.failed:
            refuse_unfit_worldviews(self.spec, self.errors)
        if self.errors.found or self.failed:
            raise SpecError(*self.errors.found)
        return self.spec

    def _declare(self) -> None:
        reporting, requiring = ({each.span.path for each in self.statements[kind]} for kind in ("report", "require"))
        protected = self._merged("protected", "attribute")
        for same in self._by_name("protected"):
            refuse_added_reference(same, reporting - requiring, self.reach, self.errors)
        attributes = self._each(protected, self._attribute)
        strata = self._each(self._merged("stratum"), self._attribute)
        scored = self._merged("score") + self._merged("rank")
        read = self._each(scored, lambda each: (each, read_rank(each) if each.kind == "rank" else read_score(each)))
        outcomes, decisions = self._merged("outcome"), self._merged("decision")
        conditions = Conditions([*attributes, *strata], [score for _, score in read], outcomes + decisions, self.errors)
        continuous = [each for each in outcomes if each.node("continuous")]
        self._add(
            attributes=attributes,
            strata=strata,
            outcomes=tuple(
                chain(*self._each([each for each in outcomes if each not in continuous], conditions.indicators))
            ),
            continuous_outcomes=self._each(continuous, conditions.continuous_outcome),
            decisions=tuple(chain(*self._each(decisions, conditions.indicators))),
        )
        scores = self._each(
            [statement for statement, _ in read], lambda each: self._placed(dict(read)[each], each, conditions)
        )
        self._add(
            scores=tuple(each for each in scores if not each.is_rank),
            ranks=tuple(each for each in scores if each.is_rank),
            filters=self._each("where", lambda where: Filter(where.span, conditions.read(where.nodes()[0]))),
            weight=self._only("weight", settings.read_weight),
            min_group=self._only("min_group", settings.read_min_group),
            min_coverage=self._only("min_coverage", settings.read_min_coverage),
            confidence=self._only("confidence", settings.read_confidence),
        )
        constructs = self._each("measured", partial(read_construct, declared=self.spec, errors=self.errors))
        self._add(constructs=self._distinct(constructs))
        listing = self.statements["missing"] + self.statements["not_missing"]
        self._add(missing=self._each(listing, partial(settings.read_missing, declared=self.spec)))
        settings.refuse_both_readings(self.spec.missing, self.errors)
        titles = [title for title in self.statements["title"] if title.span.path == self.spec.path]
        if len(titles) > 1:
            self.errors.add(repeated("the title", titles[1].span, titles[0].span))
        self._add(title=next((title.last.content for title in reversed(self.statements["title"])), None))
        self._refuse_shared_names()
        self._refuse_counts_without_weight()
        self._refuse_conditions_on_counts()

    def _believe(self, dimensions: Dimensions) -> None:
        users = (statement for kind in ("require", "assume", "report") for statement in self.statements[kind])
        given = [token for statement in users for clause in statement.nodes("given") for token in clause.names]
        given_names = {fold(name_of(token)) for token in given}
        read = self._each("table", partial(self._table, dimensions=dimensions, given=given_names))
        tables = tuple(each for each in read if isinstance(each, BeliefTable))
        errors = tuple(each for each in read if isinstance(each, ErrorTable))
        self._refuse_repeats(errors, lambda table: [(table.kind, table.construct.name)], "this table")
        for token in given:
            with self.errors.collecting():
                dimensions.declare(token)
        self._refuse_repeats(tables, lambda table: [(table.outcome, frozenset(table.dimensions))], "this table")
        worldviews = self._each("worldview", partial(settings.read_worldview, dimensions=dimensions))
        worldviews = self._distinct(worldviews)
        self._refuse_repeats(worldviews, lambda worldview: worldview.attributes or [None], "the worldview")
        for general in (worldview for worldview in worldviews if not worldview.attributes):
            for own in worldviews:
                if general.span.path in self.reach[own.span.path][:-1]:
                    self.errors.add(repeated("the worldview", own.span, general.span))
        unknowns = self._distinct(
            self._each("unknown", partial(settings.read_unknown, declared=self.spec, errors=self.errors))
        )
        self._refuse_repeats(unknowns, lambda each: [each.outcome], "`unknown`")
        self._add(
            tables=tables,
            errors=errors,
            worldviews=worldviews,
            unknowns=unknowns,
            graph=self._only("causal", lambda block: GraphReader(self.spec, dimensions, self.errors).read(block)),
            waivers=self._each("allow", settings.read_waiver),
        )

    def _demand(self, dimensions: Dimensions) -> None:
        metrics = Metrics(self.spec, self.statements["metric"], dimensions, self.errors)
        reader = Requirements(self.spec, dimensions, metrics, self._subjects, self.errors)
        defining = list(metrics.statements.values())
        self._add(
            definitions=self._each(defining, lambda s: Definition(s.span, metrics.defined(name_of(s.names[0])))),
            assumptions=tuple(chain(*self._each("assume", reader.requirements))),
            requirements=tuple(chain(*self._each("require", reader.requirements))),
            reports=tuple(chain(*self._each("report", reader.reports))),
        )
        spec = self.spec
        if len(spec.measuring) > MOST_REQUIREMENTS:
            message = f"a spec may have at most {MOST_REQUIREMENTS:,} requirements, counting each decision and class"
            raise SpecError(diagnose("limit", message, path=spec.path))
        compared = [claim for each in spec.requirements for claim in each.claims if isinstance(claim, NoWorse)]
        subjects = [*spec.subjects, *(each.subject for each in spec.measuring)]
        subjects += [subject for each in compared for subject in (each.old, each.both)]
        self._add(subjects=tuple(dict.fromkeys(subjects)))
        self._add(assumptions=self._labelled(spec.assumptions), requirements=self._labelled(spec.requirements))
        named = {requirement.span: requirement for requirement in spec.requirements if requirement.name}.values()
        self._refuse_repeats(named, lambda requirement: [requirement.name], "this requirement's name")

    def _labelled(self, requirements: tuple[Requirement, ...]) -> tuple[Requirement, ...]:
        """Each says what it is about, unless its line is about nothing else and says so itself."""
        lines, labelled = Counter(each.span for each in requirements), []
        for each in requirements:
            is_said = lines[each.span] == 1 and each.written != each.asks
            labelled.append(each if is_said else replace(each, unsaid=self.spec.chosen_by(each.subject)))
        return tuple(labelled)

    def _attribute(self, statement: Node) -> Attribute:
        tabled = values_tabled(self.statements["table"], name_of(statement.names[0]), column_bound(statement))
        return read_attribute(statement, tabled, Conditions((), (), [], self.errors).read)

    def _add(self, **fields: Any) -> None:
        self.spec = self.spec.model_copy(update=fields)

    def _placed(self, score: Score, statement: Node, conditions: Conditions) -> Score:
        """With its stage, and the decisions' thresholds."""
        stage = conditions.stage_of(statement)
        thresholds = tuple(cut for each in self.spec.decisions for cut in score.cuts_in(each.own))
        return replace(score, among=stage.name if stage else None, thresholds=thresholds)

    def _by_name(self, kind: str) -> list[list[Node]]:
        by_name: dict[str, list[Node]] = defaultdict(list)
        for statement in self.statements[kind]:
            by_name[fold(name_of(statement.names[0]))].append(statement)
        return list(by_name.values())

    def _merged(self, kind: str, noun: str = "") -> list[Node]:
        """One statement for each name."""
        named = ((same, f"the {noun or kind} `{same[0].names[0].content}`") for same in self._by_name(kind))
        return [merged(same, what, self.reach, self.errors) for same, what in named]

    def _each(self, statements: str | list[Node], read: Callable[[Node], T]) -> tuple[T, ...]:
        results = []
        for statement in self.statements[statements] if isinstance(statements, str) else statements:
            try:
                results.append(read(statement))
            except SpecError as failure:
                self.errors.add(failure)
                self.errors.doubt(statement.leaves())
                self.failed = True
        return tuple(results)

    def _only(self, kind: str, read: Callable[[Node], L]) -> L | None:
        results = self._distinct(self._each(kind, read))
        self._refuse_repeats(results, lambda _: [kind], f"`{kind}`")
        return results[0] if results else None

    def _distinct(self, results: tuple[L, ...]) -> tuple[L, ...]:
        """Two policies that are imported side by side may say the same thing."""
        kept: list[L] = []
        for result in results:
            if not any(result == other and other.span.path not in self.reach[result.span.path] for other in kept):
                kept.append(result)
        return tuple(kept)

    def _refuse_repeats(self, results: Iterable[L], keys: Callable[[L], Iterable[Hashable]], what: str) -> None:
        first: dict[Hashable, L] = {}
        for result in results:
            for key in keys(result):
                if first.setdefault(key, result) is not result:
                    self.errors.add(repeated(what, result.span, first[key].span))

    def _refuse_shared_names(self) -> None:
        spec = self.spec
        declared = {
            (each.span, each.variable): each for each in (*spec.dividers, *spec.results, *spec.ranks, *spec.constructs)
        }.values()
        self._refuse_repeats(declared, lambda each: [fold(each.variable)], "this name")

    def _table(self, statement: Node, dimensions: Dimensions, given: set[str]) -> BeliefTable | ErrorTable:
        table = read_table(statement, dimensions, given, self.errors)
        if statement.first.text in ERROR_TABLES:
            return as_errors(statement, table, self.spec, dimensions, self.errors)
        on = statement.node("on")
        if statement.first.text == "shares":
            if on:
                raise error("misuse", "shares are of everyone, so they take no `on`", on.span)
            return table
        if not self.spec.outcomes:
            failure = error(
                "undeclared", "base rates need a yes-or-no outcome", table.span, help="add `outcome COLUMN`"
            )
            raise self.errors.unless_explained("outcome", failure)
        named = [each for chosen in on.nodes() for each in self._subjects.chosen(chosen)] if on else self.spec.outcomes
        if len(named) > 1 or named[0] not in self.spec.outcomes:
            advice = f"say which before the `{{`, as in `on {self.spec.outcomes[0].name}`"
            raise error("undeclared", "base rates are of one yes-or-no outcome, or one class", table.span, help=advice)
        return replace(table, outcome=named[0].name)

    def _refuse_counts_without_weight(self) -> None:
        weight = self.spec.weight
        for each in self.spec.decisions:
            if each.is_counted and (weight is None or weight.sampling):
                advice = "add `weight COLUMN`, for the column that holds how many people each row stands for"
                failure = error(
                    "undeclared", "`counts` needs to know how many people there were", each.span, help=advice
                )
                self.errors.add(failure)

    def _refuse_conditions_on_counts(self) -> None:
        """Counts say who has which decisions only where each is a stage of one funnel."""
        spec = self.spec
        counted = [each for each in spec.decisions if each.is_counted]
        if any(all(each in last.stages for each in counted) for last in counted):
            return
        columns = {fold(columns_in(each.own)[0]): each.name for each in counted}
        for each in (each for each in spec.conditions if each not in counted):
            own = each.own if isinstance(each, Indicator) else each.condition
            if name := next((columns[fold(column)] for column in columns_in(own) if fold(column) in columns), None):
                advice = "if the counts are stages of one funnel, say so with `among`"
                self.errors.add(
                    error("misuse", f"counts do not say which people have `{name}`", each.span, help=advice)
                )

    def _refuse_unfit_for_estimates(self) -> None:
        if (first := self.spec.estimated) is None:
            return
        others = [each for each in self.spec.attributes if each.probabilities and each is not first]
        if others or any(each.is_counted for each in self.spec.decisions):
            message = (
                "a spec may have one estimated attribute" if others else "estimated groups need rows, not `counts`"
            )
            self.errors.add(error("misuse", message, (others or [first])[0].span))
        for each in self.spec.measuring:
            named = {*each.given, *chain(*each.across), *chain(*map(picked_by, each.expressions))}
            sums = {total.quantity for expression in each.expressions for total in totals_in(expression)}
            is_of_rows = (
                isinstance(each, Requirement)
                and not each.compared
                and any(getattr(claim, "within", None) is not None for claim in each.claims)
            )
            read = {scope for expression in each.expressions for scope in scopes_read(expression, ())}
            if len({dict(scope).get(first.name) for scope in read}) > 1 and isinstance(each, Requirement):
                message = f"a bound cannot relate the groups of `{first.name}`, which are estimated"
                self.errors.add(error("misuse", message, each.span, help="compare them with `parity( )`"))
            if first.name in named and (is_of_rows or sums - {"mass", "score"} or getattr(each, "subjects", [])[1:]):
                why = "probabilities give estimates of rates and of mean scores, and of nothing else"
                message = f"this cannot be judged on `{first.name}`, whose groups are estimated"
                self.errors.add(error("misuse", message, each.span, why=why))

    def _refuse_opposite_polarity(self) -> None:
        """Where there are several, only those that a statement reads together."""
        spec = self.spec
        together = [each.subject.recorded for each in spec.measuring if any(map(names_outcome, each.expressions))]
        for subject in spec.subjects if len(spec.subjects) == 1 else together:
            outcome, decision = subject.outcome, subject.decision
            if outcome and decision and {outcome.polarity, decision.polarity} == {"favorable", "adverse"}:
                self._refuse_opposites(outcome, decision)

    def _refuse_opposites(self, outcome: Indicator, decision: Indicator) -> None:
        statements = (
            each for each in self._merged("outcome") if fold(name_of(each.names[0])) == fold(outcome.variable)
        )
        definition = next(statements).node("definition")
        opposite = f"({definition.nodes()[0].text})" if definition else backticked(outcome.variable)
        mended = f"outcome {backticked(f'not_{outcome.variable}')} = not {opposite} {decision.polarity}"
        self.errors.add(
            error(
                "opposite-polarity",
                f"`{outcome.name}` is {outcome.polarity}, but `{decision.name}` is {decision.polarity}",
                outcome.span,
                also=[Label(decision.span, "a positive decision must predict a positive outcome")],
                help=f"write `{mended}`, and turn any base rates round with it",
                fixes=[Fix("turn the outcome round", outcome.span, mended, safe=False)],
            )
        )
