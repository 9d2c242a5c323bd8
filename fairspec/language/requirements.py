"""Reads `require`, `assume` and `report`."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from fairspec.catalog.criteria import CLAUSES
from fairspec.catalog.events import EVERYONE
from fairspec.catalog.expression import Expression, Named, Number, needs, scopes_read
from fairspec.diagnostics import Span, SpecError
from fairspec.language.criteria import (
    CLAUSE_KINDS,
    Clauses,
    Criteria,
    clauses_of,
    has_reference,
    is_rate,
    refuse_other_clauses,
    require_reference,
)
from fairspec.language.declarations import Dimensions
from fairspec.language.expressions import Metrics
from fairspec.language.reading import Errors, error, name_of, not_a_share
from fairspec.language.subjects import TREATMENT, Subjects
from fairspec.language.syntax.tree import Node
from fairspec.model.claims import Bound, Claim, NoWorse, Parity
from fairspec.model.spec import Grouping, Report, Requirement, Spec
from fairspec.model.variables import Subject

_BOUND_CLAUSES = frozenset({"on", "across", "given", "as", "because"})


class Requirements:
    def __init__(
        self, declared: Spec, dimensions: Dimensions, metrics: Metrics, subjects: Subjects, errors: Errors
    ) -> None:
        self._declared, self._subjects = declared, subjects
        self._dimensions, self._metrics, self._errors = dimensions, metrics, errors
        self._criteria = Criteria(declared, dimensions, metrics, errors)

    def requirements(self, statement: Node) -> list[Requirement]:
        """One for each subject. The line is first read about none, to learn what it needs."""
        clauses, errors_before = clauses_of(statement), len(self._errors.found)
        general = self._requirement(statement, clauses)
        wanted: set[str] = (
            {need for each in general.expressions for need in needs(each)} if general.group_claims else {TREATMENT}
        )
        if any(isinstance(claim, Parity) and claim.in_each_bin for claim in general.claims):
            wanted.add("score")
        if len(self._errors.found) > errors_before:
            return [general]
        found = []
        for subject in self._subjects.of(wanted, clauses.get("on"), general.span):
            with self._metrics.about(subject):
                own = general if subject == general.subject else self._requirement(statement, clauses)
            found += self._no_worse(own, statement, clauses, wanted) if "no_worse" in clauses else [own]
        if not found:
            raise error("misuse", "a decision cannot be compared with itself", clauses["no_worse"].span)
        return found

    def _no_worse(self, new: Requirement, statement: Node, clauses: Clauses, wanted: set[str]) -> list[Requirement]:
        old = self._subjects.old(new.subject if "decision" in wanted else Subject(), clauses["no_worse"])
        if old is None:
            return []
        with self._metrics.about(old):
            if self._requirement(statement, clauses).claims != new.claims:
                raise error(
                    "misuse", "one of these decisions is favorable, and the other adverse", clauses["no_worse"].span
                )
        both = Subject(new.subject.outcome, None, None, new.subject.decision, old.decision)
        parities = (claim for claim in new.claims if isinstance(claim, Parity))
        return [
            replace(
                new,
                claims=tuple(NoWorse(replace(each, within=Fraction(0)), each.within, old, both) for each in parities),
            )
        ]

    def _requirement(self, statement: Node, clauses: Clauses) -> Requirement:
        sides = [node for node in statement.nodes() if node.kind not in CLAUSE_KINDS]
        across = self._dimensions.groupings(clauses["across"]) if "across" in clauses else None
        given = self._given(clauses, across or ())
        criterion = None
        if len(sides) == 2:
            refuse_other_clauses(clauses, _BOUND_CLAUSES, "a bound")
            across = across or ((),)
            claims: tuple[Claim, ...] = (self._bound(statement, sides, across),)
        else:
            criterion = self._criteria.named(sides[0])
            refuse_other_clauses(clauses, CLAUSES[criterion.kind], f"`{criterion.name}`")
            if across is None:
                across = ((),) if criterion.kind == "individual" else self._each_attribute(sides[0].span, given)
            claims = self._criteria.claims(criterion, sides[0], clauses, across)

        core = list(statement.children)
        while isinstance(core[-1], Node) and core[-1].kind in ("as", "because"):
            core.pop()
        tolerance = clauses.get("within") or clauses.get("ratio")
        written = [part for part in core if part not in (clauses.get("as"), clauses.get("because"))]
        return Requirement(
            Node("", core).span,
            Node("", written).text,
            self._metrics.subject,
            claims,
            across,
            given,
            name=name_of(clauses["as"].last) if "as" in clauses else None,
            because=clauses["because"].last.content if "because" in clauses else None,
            criterion=criterion.name if criterion else None,
            tolerance_span=tolerance.span if tolerance else None,
            asks=Node("", [part for part in written if part is not clauses.get("on")]).text,
        )

    def reports(self, statement: Node) -> list[Report]:
        """One for each subject, with the metrics that are about it."""
        clauses = clauses_of(statement)
        stated = self._dimensions.groupings(clauses["across"]) if "across" in clauses else None
        given = self._given(clauses, stated or ())
        across = stated or ((), *((name,) for name in self._dimensions.attributes if name not in given))
        metrics: dict[Subject, list[Named]] = defaultdict(list)
        for word in statement.nodes("word"):
            with self._errors.collecting():
                wanted = needs(self._metrics.named(name_of(word.first), word.span))
                for subject in self._subjects.of(wanted, clauses.get("on"), word.span):
                    with self._metrics.about(subject):
                        metrics[subject].append(self._metrics.named(name_of(word.first), word.span))
                if "reference" in wanted:
                    with_reference = tuple(
                        grouping for grouping in across if grouping and has_reference(self._dimensions, grouping)
                    )
                    require_reference(
                        self._dimensions, stated or with_reference or across[-1:], word.span, f"`{word.text}`"
                    )
        return [Report(statement.span, subject, tuple(own), across, given) for subject, own in metrics.items()]

    def _given(self, clauses: Clauses, across: tuple[Grouping, ...]) -> tuple[str, ...]:
        tokens = clauses["given"].names if "given" in clauses else []
        for token in tokens:
            if any(self._dimensions.declare(token) in grouping for grouping in across):
                raise error("misuse", f"`{token.content}` cannot be both compared and given", token.span)
        return tuple(dict.fromkeys(map(self._dimensions.declare, tokens)))

    def _each_attribute(self, span: Span, given: tuple[str, ...]) -> tuple[Grouping, ...]:
        if across := tuple((name,) for name in self._dimensions.attributes if name not in given):
            return across
        if self._dimensions.attributes:
            advice = "`given` names the column to compare within, and `across` the attribute to compare"
            raise error("misuse", "every attribute is given, so none is left to compare", span, help=advice)
        failure = error("undeclared", "there are no groups to compare", span, help="add `protected COLUMN`")
        raise self._errors.unless_explained("protected", failure)

    def _bound(self, statement: Node, sides: list[Node], across: tuple[Grouping, ...]) -> Bound:
        read: list[Expression] = []
        for side in sides:
            with self._errors.collecting():
                read.append(self._metrics.read(side))
        if len(read) < 2:
            raise SpecError
        bound = Bound(read[0], statement.tokens()[1].text, read[1])
        if not scopes_read(bound.expression, EVERYONE):
            raise error("misuse", "this compares numbers, and names no metric", sides[0].span.to(sides[1].span))
        for metric, limit, node in ((read[0], read[1], sides[1]), (read[1], read[0], sides[0])):
            if is_rate(metric) and node.kind == "literal" and isinstance(limit, Number) and limit.value > 1:
                raise not_a_share("a rate", node)
        if "reference" in needs(bound.expression):
            picked = tuple(tuple(name for name, _ in scope) for scope in scopes_read(bound.expression, EVERYONE))
            require_reference(self._dimensions, picked if across == ((),) else across, sides[0].span, "this metric")
        return bound
