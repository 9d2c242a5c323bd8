"""The statements of a file and its imports, resolved into one `Spec`."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from fairspec.diagnostics import Fix, Label, SpecError, diagnose
from fairspec.language import settings
from fairspec.language.conditions import Conditions
from fairspec.language.declarations import Dimensions, column_bound, read_attribute, read_score
from fairspec.language.expressions import Metrics
from fairspec.language.graph import GraphReader
from fairspec.language.imports import Reach, filled_in, merged, refuse_added_reference
from fairspec.language.reading import MOST_ATTRIBUTES, MOST_STATEMENTS, Errors, error, name_of, repeated
from fairspec.language.requirements import Requirements
from fairspec.language.syntax.tree import Node, ParsedFile
from fairspec.language.tables import read_table, values_tabled
from fairspec.model.spec import BeliefTable, Definition, Filter, Spec
from fairspec.model.values import backticked, fold
from fairspec.model.variables import Attribute, Located, Subject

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
        taken = {fold(each.name): "outcome" for each in (*spec.outcomes, *spec.continuous_outcomes)}
        taken |= {fold(each.name): "score" for each in spec.scores}
        taken |= {fold(each.name): "decision" for each in spec.decisions}
        dimensions = Dimensions(list(spec.attributes), taken, self.errors)
        self._believe(dimensions)
        if len(dimensions.named_values) > MOST_ATTRIBUTES:
            message = f"a spec may divide people by at most {MOST_ATTRIBUTES} attributes and columns"
            raise SpecError(diagnose("limit", message, path=spec.path))
        self._demand(dimensions)
        self._add(named_values=dimensions.named_values)
        if self.errors.found or self.failed:
            raise SpecError(*self.errors.found)
        return self.spec

    def _declare(self) -> None:
        by_name: dict[str, list[Node]] = defaultdict(list)
        for statement in self.statements["protected"]:
            by_name[fold(name_of(statement.names[0]))].append(statement)
        protected = [self._merged(same, f"the attribute `{same[0].names[0].content}`")[0] for same in by_name.values()]
        reporting, requiring = ({each.span.path for each in self.statements[kind]} for kind in ("report", "require"))
        for same in by_name.values():
            refuse_added_reference(same, reporting - requiring, self.reach, self.errors)
        attributes = self._each(protected, self._attribute)
        score = self._first(self._merged(self.statements["score"], "the score"), read_score)
        outcomes = self._merged(self.statements["outcome"], "the outcome")
        decisions = self._merged(self.statements["decision"], "the decision")
        conditions = Conditions(list(attributes), score, outcomes + decisions, self.errors)
        continuous = [each for each in outcomes if each.node("continuous")]
        outcome = None if continuous else self._first(outcomes, conditions.indicator)
        continuous_outcome = self._first(continuous, conditions.continuous_outcome)
        decision = self._first(decisions, conditions.indicator)
        if score and decision:
            score = replace(score, thresholds=tuple(score.cuts_in(decision.condition)))
        self._add(
            attributes=attributes,
            outcomes=(outcome,) if outcome else (),
            continuous_outcomes=(continuous_outcome,) if continuous_outcome else (),
            scores=(score,) if score else (),
            decisions=(decision,) if decision else (),
            subjects=(Subject(outcome, continuous_outcome, score, decision),),
            filters=self._each("where", lambda where: Filter(where.span, conditions.read(where.nodes()[0]))),
            weight=self._only("weight", settings.read_weight),
            min_group=self._only("min_group", settings.read_min_group),
            min_coverage=self._only("min_coverage", settings.read_min_coverage),
            confidence=self._only("confidence", settings.read_confidence),
        )
        listing = self.statements["missing"] + self.statements["not_missing"]
        self._add(missing=self._each(listing, partial(settings.read_missing, declared=self.spec)))
        settings.refuse_both_readings(self.spec.missing, self.errors)
        titles = [title for title in self.statements["title"] if title.span.path == self.spec.path]
        if len(titles) > 1:
            self.errors.add(repeated("the title", titles[1].span, titles[0].span))
        self._add(title=next((title.last.content for title in reversed(self.statements["title"])), None))
        self._refuse_shared_names()
        self._refuse_opposite_polarity(outcomes)

    def _believe(self, dimensions: Dimensions) -> None:
        users = (statement for kind in ("require", "assume", "report") for statement in self.statements[kind])
        given = [token for statement in users for clause in statement.nodes("given") for token in clause.names]
        given_names = {fold(name_of(token)) for token in given}
        tables = self._each("table", partial(self._table, dimensions=dimensions, given=given_names))
        for token in given:
            with self.errors.collecting():
                dimensions.declare(token)
        self._refuse_repeats(tables, lambda table: [(table.kind, frozenset(table.dimensions))], "this table")
        worldviews = self._each("worldview", partial(settings.read_worldview, dimensions=dimensions))
        worldviews = self._distinct(worldviews)
        self._refuse_repeats(worldviews, lambda worldview: worldview.attributes or [None], "the worldview")
        for general in (worldview for worldview in worldviews if not worldview.attributes):
            for own in worldviews:
                if general.span.path in self.reach[own.span.path][:-1]:
                    self.errors.add(repeated("the worldview", own.span, general.span))
        at_random = self._only("unknown", partial(settings.read_at_random, declared=self.spec, errors=self.errors))
        self._add(
            tables=tables,
            worldviews=worldviews,
            at_random=(at_random,) if at_random else (),
            graph=self._only("causal", lambda block: GraphReader(self.spec, dimensions, self.errors).read(block)),
            waivers=self._each("allow", settings.read_waiver),
        )

    def _demand(self, dimensions: Dimensions) -> None:
        metrics = Metrics(self.spec.subjects[0], self.statements["metric"], dimensions, self.errors)
        reader = Requirements(self.spec, dimensions, metrics, self.errors)
        defining = list(metrics.statements.values())
        self._add(
            definitions=self._each(defining, lambda s: Definition(s.span, metrics.defined(name_of(s.names[0])))),
            assumptions=self._each("assume", reader.requirement),
            requirements=self._each("require", reader.requirement),
            reports=self._each("report", reader.report),
        )
        named = [requirement for requirement in self.spec.requirements if requirement.name]
        self._refuse_repeats(named, lambda requirement: [requirement.name], "this requirement's name")

    def _attribute(self, statement: Node) -> Attribute:
        tabled = values_tabled(self.statements["table"], name_of(statement.names[0]), column_bound(statement))
        return read_attribute(statement, tabled)

    def _add(self, **fields: Any) -> None:
        self.spec = self.spec.model_copy(update=fields)

    def _merged(self, statements: list[Node], what: str) -> list[Node]:
        return [merged(statements, what, self.reach, self.errors)] if statements else []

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

    def _first(self, statements: list[Node], read: Callable[[Node], T]) -> T | None:
        return next(iter(self._each(statements, read)), None)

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
        declared = [*spec.attributes, *spec.results]
        self._refuse_repeats(declared, lambda each: [fold(each.name)], "this name")

    def _table(self, statement: Node, dimensions: Dimensions, given: set[str]) -> BeliefTable:
        table = read_table(statement, dimensions, given, self.errors)
        if statement.first.text == "shares":
            return table
        if not self.spec.outcomes:
            failure = error(
                "undeclared", "base rates need a yes-or-no outcome", table.span, help="add `outcome COLUMN`"
            )
            raise self.errors.unless_explained("outcome", failure)
        return replace(table, outcome=self.spec.outcomes[0].name)

    def _refuse_opposite_polarity(self, statements: list[Node]) -> None:
        outcome, decision = self.spec.subjects[0].outcome, self.spec.subjects[0].decision
        if not (outcome and decision and {outcome.polarity, decision.polarity} == {"favorable", "adverse"}):
            return
        definition = statements[0].node("definition")
        opposite = f"({definition.nodes()[0].text})" if definition else backticked(outcome.name)
        mended = f"outcome {backticked(f'not_{outcome.name}')} = not {opposite} {decision.polarity}"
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
