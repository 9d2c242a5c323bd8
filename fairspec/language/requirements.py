"""Reads `require`, `assume` and `report`."""

from fairspec.catalog.criteria import CLAUSES
from fairspec.catalog.events import EVERYONE
from fairspec.catalog.expression import Expression, Number, needs, scopes_read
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
from fairspec.language.syntax.tree import Node
from fairspec.model.claims import Bound, Claim
from fairspec.model.spec import Grouping, Report, Requirement, Spec

_BOUND_CLAUSES = frozenset({"across", "given", "as", "because"})


class Requirements:
    def __init__(self, declared: Spec, dimensions: Dimensions, metrics: Metrics, errors: Errors) -> None:
        self._dimensions, self._metrics, self._errors = dimensions, metrics, errors
        self._criteria = Criteria(declared, dimensions, metrics, errors)

    def requirement(self, statement: Node) -> Requirement:
        clauses = clauses_of(statement)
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
        return Requirement(
            Node("", core).span,
            Node("", [part for part in core if part not in (clauses.get("as"), clauses.get("because"))]).text,
            self._metrics.subject,
            claims,
            across,
            given,
            name=name_of(clauses["as"].last) if "as" in clauses else None,
            because=clauses["because"].last.content if "because" in clauses else None,
            criterion=criterion.name if criterion else None,
            tolerance_span=tolerance.span if tolerance else None,
        )

    def report(self, statement: Node) -> Report:
        clauses = clauses_of(statement)
        stated = self._dimensions.groupings(clauses["across"]) if "across" in clauses else None
        given = self._given(clauses, stated or ())
        across = stated or ((), *((name,) for name in self._dimensions.attributes if name not in given))
        metrics = []
        for word in statement.nodes("word"):
            with self._errors.collecting():
                metrics.append(self._metrics.named(name_of(word.first), word.span))
                if "reference" in needs(metrics[-1]):
                    with_reference = tuple(
                        grouping for grouping in across if grouping and has_reference(self._dimensions, grouping)
                    )
                    require_reference(
                        self._dimensions, stated or with_reference or across[-1:], word.span, f"`{word.text}`"
                    )
        return Report(statement.span, self._metrics.subject, tuple(metrics), across, given)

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
