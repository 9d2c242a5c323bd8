"""Looks a criterion up, and turns it and its clauses into claims."""

from fractions import Fraction

from fairspec.catalog.criteria import CLAUSES, CRITERIA, Criterion
from fairspec.catalog.expression import Expression, Named, Number, Pick, needs
from fairspec.catalog.metrics import METRICS, RATE
from fairspec.diagnostics import Fix, Span
from fairspec.diagnostics.wording import code_listing, exact
from fairspec.language.declarations import Dimensions
from fairspec.language.expressions import Metrics
from fairspec.language.graph import allowed_nodes, require_nodes
from fairspec.language.reading import Errors, error, name_of, not_a_share, number_of, repeated, share_of, unknown
from fairspec.language.syntax.tree import Node
from fairspec.model.claims import Bound, Claim, Counterfactual, Individual, Parity, Sensitivity, Unawareness
from fairspec.model.spec import Grouping, Spec

Clauses = dict[str, Node]
CLAUSE_KINDS = frozenset().union(*CLAUSES.values())

_OTHER_NAMES = {other: criterion.name for criterion in CRITERIA.values() for other in criterion.other_names}


def clauses_of(statement: Node) -> Clauses:
    clauses: Clauses = {}
    for node in statement.nodes(*CLAUSE_KINDS):
        if node.kind in clauses:
            raise repeated(f"`{_as_written(node.kind)}`", node.span, clauses[node.kind].span)
        clauses[node.kind] = node
    return clauses


def refuse_other_clauses(clauses: Clauses, allowed: frozenset[str], who: str) -> None:
    for kind, node in clauses.items():
        if kind not in allowed:
            advice = f"it takes {code_listing(map(_as_written, sorted(allowed)), most=12)}"
            raise error("misuse", f"{who} does not take `{_as_written(kind)}`", node.span, help=advice)


def _as_written(clause: str) -> str:
    return clause.replace("no_worse", "no worse than")


def amount_of(clauses: Clauses, kind: str) -> Fraction | None:
    amount = number_of(clauses[kind].nodes()[0]) if kind in clauses else None
    if amount is not None and amount < 0:
        raise error("out-of-range", f"`{kind}` cannot be negative", clauses[kind].span)
    return amount


def has_reference(dimensions: Dimensions, grouping: Grouping) -> bool:
    attributes = dimensions.attributes
    return all(attributes[name].reference for name in grouping if name in attributes)


def require_reference(dimensions: Dimensions, across: tuple[Grouping, ...], span: Span, who: str) -> None:
    for grouping in across:
        if not grouping:
            advice = "add `across ATTRIBUTE`, for an attribute that has a `reference`"
            raise error("undeclared", f"{who} compares a group with its reference", span, help=advice)
        if lacking := [name for name in grouping if not has_reference(dimensions, (name,))]:
            advice = f"end `protected {lacking[0]}` with `reference GROUP`"
            raise error("undeclared", f"{who} needs a reference group for `{lacking[0]}`", span, help=advice)


class Criteria:
    def __init__(self, declared: Spec, dimensions: Dimensions, metrics: Metrics, errors: Errors) -> None:
        self._declared, self._dimensions, self._metrics, self._errors = declared, dimensions, metrics, errors

    def named(self, node: Node) -> Criterion:
        name = node.first.text
        if (joined := node.text.replace("-", "_")) != node.text and joined in CRITERIA | _OTHER_NAMES:
            raise unknown("criterion", node.text, node.span, [], {node.text: _OTHER_NAMES.get(joined, joined)})
        if node.kind not in ("word", "call") or name in self._metrics.names or name == "abs":
            advice = f"write `parity({name})` to compare groups, or " if name in self._metrics.names else ""
            message = "a requirement is a criterion or a comparison"
            raise error("misuse", message, node.span, help=f"{advice}add a limit, such as `{node.text} <= 0.1`")
        if name not in CRITERIA:
            metrics = {word: f"parity({m.name})" for m in METRICS.values() for word in (*m.other_names, m.name)}
            others = {**metrics, **{f"{word}_parity": meant for word, meant in metrics.items()}}
            others = (others if node.kind == "word" else {}) | _OTHER_NAMES
            raise unknown("criterion", name, node.first.span, CRITERIA, others)
        criterion, arguments = CRITERIA[name], node.nodes()
        most = {"": 0, "METRIC": 1}.get(criterion.arguments, len(arguments))
        if (
            len(arguments) != most
            or (criterion.arguments and not arguments)
            or any(a.kind != "word" for a in arguments)
        ):
            usage = f"{name}({criterion.arguments})" if criterion.arguments else name
            advice = "name an expression first, with `metric NAME = ...`" if criterion.arguments == "METRIC" else ""
            if advice and len(arguments) > 1:
                advice = "write one `require` for each metric"
            raise error("misuse", f"this criterion is written `{usage}`", node.span, help=advice)
        return criterion

    def claims(
        self, criterion: Criterion, node: Node, clauses: Clauses, across: tuple[Grouping, ...]
    ) -> tuple[Claim, ...]:
        spec, subject, within = self._declared, self._metrics.subject, amount_of(clauses, "within")
        if criterion.kind in ("parity", "ceiling"):
            return self._comparisons(criterion, node, clauses, across)
        if not (spec.decisions or spec.scores):
            message = f"`{criterion.name}` needs a decision or a score"
            failure = error("undeclared", message, node.span, help="add `decision COLUMN` or `score COLUMN`")
            raise self._errors.unless_explained("decision", self._errors.unless_explained("score", failure))
        is_audit = criterion.kind in ("individual", "sensitivity") or within is not None
        if is_audit and any(each.is_counted for each in spec.decisions):
            raise error("misuse", f"`{criterion.name}` needs a row for each person, not `counts`", node.span)
        if is_audit and criterion.kind != "individual" and subject.decision and not subject.decision.is_of_one_person:
            advice = "audit the score behind it, with `on SCORE`"
            raise error(
                "misuse",
                "a place in the `top` rests on other people, so one cannot be audited alone",
                node.span,
                help=advice,
            )
        if criterion.kind != "individual" and (spec.graph or criterion.kind != "sensitivity"):
            require_nodes(spec, subject, criterion, across, node.span, self._errors)
        if criterion.kind == "unawareness":
            return (Unawareness(),)
        if criterion.kind == "counterfactual":
            if within is not None and subject.decision:
                share_of(clauses["within"].nodes()[0], "the share of decisions that flip")
            return (Counterfactual(allowed_nodes(spec, subject, clauses.get("allowing"), across), within),)
        excepted = share_of(clauses["except"].nodes()[0], "a share") if "except" in clauses else Fraction(0)
        distance = amount_of(clauses, "distance")
        if within is None or (criterion.kind == "individual" and distance is None):
            usage = "`distance D within X`" if criterion.kind == "individual" else "`within X`"
            raise error("misuse", f"`{criterion.name}` needs {usage}", node.span)
        if distance is None:
            return (Sensitivity(within, excepted),)
        columns = dict.fromkeys(spec.column_of(name_of(word.first)) for word in node.nodes())
        return (Individual(tuple(columns), distance, within, excepted),)

    def _comparisons(
        self, criterion: Criterion, node: Node, clauses: Clauses, across: tuple[Grouping, ...]
    ) -> tuple[Claim, ...]:
        metrics = [self._metrics.named(name, node.span, criterion.name) for name in criterion.metrics]
        metrics += [self._metrics.named(name_of(word.first), word.span) for word in node.nodes()]
        within, ratio = amount_of(clauses, "within") or Fraction(0), criterion.ratio
        tolerances = [clauses[kind] for kind in ("within", "ratio") if kind in clauses]
        is_relative = "no_worse" in clauses
        if is_relative and "ratio" in clauses:
            advice = "write `within X` for how much worse it may be, and limit the ratio on a line of its own"
            raise error("misuse", "`no worse than` does not take `ratio`", clauses["ratio"].span, help=advice)
        if tolerances and ratio and not is_relative:
            instead = f"parity({criterion.metrics[0]})"
            fixes = [Fix(f"write `{instead}`", node.span, instead)]
            message = f"`{criterion.name}` has its own ratio"
            raise error("misuse", message, tolerances[0].span, help=f"write `{instead}` to choose another", fixes=fixes)
        if len(tolerances) == 2:
            advice = "write two requirements to ask for both"
            raise error("misuse", "a requirement takes `within` or `ratio`, not both", tolerances[1].span, help=advice)
        if within > 1 and all(map(is_rate, metrics)):
            raise not_a_share("a gap between rates", clauses["within"].nodes()[0])
        if "ratio" in clauses and 1 < (upside_down := number_of(clauses["ratio"].nodes()[0])) <= 2:
            advice = f"it is the smallest value over the largest: did you mean `{exact(1 / upside_down)}`?"
            raise error("out-of-range", "a ratio is at most 1", clauses["ratio"].span, help=advice)
        if "ratio" in clauses and not (ratio := share_of(clauses["ratio"].nodes()[0], "a ratio")):
            raise error("out-of-range", "a ratio of 0 demands nothing", clauses["ratio"].span)
        if criterion.kind == "ceiling":
            return tuple(Bound(metric, "<=", Number(within)) for metric in metrics)
        is_versus_everyone = "versus" in clauses and clauses["versus"].has("everyone")
        if "versus" in clauses and not is_versus_everyone:
            require_reference(self._dimensions, across, clauses["versus"].span, "`versus reference`")
        if any("reference" in needs(metric) for metric in metrics):
            require_reference(self._dimensions, across, node.span, "this metric")
        score = self._metrics.subject.score
        if criterion.in_each_bin and not (score.extent if score else self._declared.scores):
            advice = "declare it as `score COLUMN in LOW..HIGH`, or as a rating"
            failure = error("undeclared", f"`{criterion.name}` needs a score with bins", node.span, help=advice)
            raise self._errors.unless_explained("score", failure)
        versus = "versus" in clauses
        downwards = versus and criterion.only_downwards
        return tuple(
            Parity(metric, within, ratio, versus, downwards, criterion.in_each_bin, is_versus_everyone)
            for metric in metrics
        )


def is_rate(expression: Expression) -> bool:
    if isinstance(expression, Pick):
        return is_rate(expression.operand)
    return isinstance(expression, Named) and expression.name in METRICS and METRICS[expression.name].range == RATE
