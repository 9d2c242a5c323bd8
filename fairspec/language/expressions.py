"""Reads arithmetic: on metrics, and on the nodes of a graph."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.expression import ARITHMETIC, Apply, Expression, Named, Number, Operation, Pick, needs
from fairspec.catalog.metrics import METRICS, RATE, RESERVED_NAMES, Metric
from fairspec.diagnostics import Fix, Span, SpecError
from fairspec.language.declarations import Dimensions
from fairspec.language.reading import MOST_TERMS, Errors, error, name_of, number_of, repeated, unknown, value_in
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import Spec
from fairspec.model.values import backticked
from fairspec.model.variables import Subject

_HOW_TO_DECLARE = {
    "outcome": ("a yes-or-no outcome", "outcome COLUMN"),
    "decision": ("a decision", "decision COLUMN"),
    "score": ("a score", "score COLUMN"),
    "rank": ("a rank", "rank COLUMN"),
    "continuous outcome": ("a continuous outcome", "outcome COLUMN continuous"),
}
_OTHER_NAMES = {other: metric.name for metric in METRICS.values() for other in metric.other_names}


def read_arithmetic(node: Node, leaf: Callable[[Node], Expression]) -> Expression:
    """Constants are folded. `leaf` reads whatever is not a number or an operation."""
    if sum(token.type in ("NAME", "COLUMN", "NUMBER") for token in node.leaves()) > MOST_TERMS * 3:
        raise _too_long(node.span)
    failures: list[SpecError] = []

    def read(part: Node) -> Expression:
        match part.kind:
            case "literal":
                return Number(number_of(part))
            case "bracketed":
                return read(part.nodes()[0])
            case "minus":
                return _operation("-", Number(Fraction(0)), read(part.nodes()[0]), part.span)
            case "sum" | "product":
                if len(part.nodes()) > MOST_TERMS:
                    raise _too_long(node.span)
                result, *operands = map(read, part.nodes())
                for sign, operand in zip(part.tokens(), operands, strict=True):
                    result = _operation(sign.text, result, operand, sign.span)
                return result
            case "call":
                if part.first.text != "abs" or len(part.nodes()) != 1:
                    raise error("misuse", "the only function is `abs( )`, of one value", part.span)
                operand = read(part.nodes()[0])
                return Number(abs(operand.value)) if isinstance(operand, Number) else Apply("abs", operand)
        try:
            return leaf(part)
        except SpecError as failure:
            failures.append(failure)
            return Expression()

    expression = read(node)
    if failures:
        raise SpecError(*(diagnostic for failure in failures for diagnostic in failure.diagnostics))
    return expression


def _operation(symbol: str, left: Expression, right: Expression, span: Span) -> Expression:
    if symbol == "/" and right == Number(Fraction(0)):
        raise error("out-of-range", "division by zero", span)
    if isinstance(left, Number) and isinstance(right, Number):
        value = ARITHMETIC[symbol](left.value, right.value)
        if max(abs(value.numerator), value.denominator) > 10**150:
            raise error("limit", "this arithmetic gives a number of more than 150 digits", span)
        return Number(value)
    return Operation(symbol, left, right)


def _too_long(span: Span) -> SpecError:
    return error("limit", f"an expression may have at most {MOST_TERMS} terms, with its metrics written out", span)


class Metrics:
    """Looks metrics up, and checks that the spec declares what each one needs."""

    def __init__(self, declared: Spec, statements: list[Node], dimensions: Dimensions, errors: Errors) -> None:
        self._declared, self._dimensions, self._errors = declared, dimensions, errors
        self.subject = declared.subjects[0] if len(declared.subjects) == 1 else Subject()
        """What is being read about. An empty one stands for any."""
        self.statements: dict[str, Node] = {}
        self._own: dict[tuple[str, Subject], tuple[Named, int] | None] = {}
        self._open: list[str] = []
        self._terms = 0
        for statement in statements:
            name = statement.names[0]
            if name.text in RESERVED_NAMES or name.text in CRITERIA:
                errors.add(error("duplicate", f"`{name.text}` is built in", name.span, help="choose another name"))
            elif name_of(name) in self.statements:
                errors.add(repeated(f"the metric `{name.text}`", name.span, self.statements[name_of(name)].span))
            else:
                self.statements[name_of(name)] = statement

    @property
    def names(self) -> list[str]:
        return [*self.statements, *METRICS]

    @contextmanager
    def about(self, subject: Subject) -> Iterator[None]:
        before, self.subject = self.subject, subject
        try:
            yield
        finally:
            self.subject = before

    def read(self, node: Node) -> Expression:
        self._terms = 0
        return read_arithmetic(node, self._leaf)

    def named(self, name: str, span: Span, asked_by: str = "") -> Named:
        """`asked_by` is the criterion that uses the metric, if the user did not name it."""
        if name in self.statements:
            return self._defined(name, span)
        if name in METRICS:
            return self._built_in(METRICS[name], span, asked_by or name)
        if name in CRITERIA:
            advice = f"write `require {name}`, with `within` or `ratio` to give it a tolerance"
            raise error("misuse", f"`{name}` is a criterion, not a metric", span, help=advice)
        raise self._errors.unless_explained(name, unknown("metric", name, span, self.names, _OTHER_NAMES))

    def _leaf(self, node: Node) -> Expression:
        self._count(1, node.span)
        if node.kind == "word":
            return self.named(name_of(node.first), node.span)
        picks: dict[str, str] = {}
        for pick in node.nodes("pick"):
            dimension = self._dimensions.known(pick.first)
            if dimension in picks:
                raise error("duplicate", f"`{dimension}` is picked twice", pick.span)
            value = pick.nodes()[0]
            picks[dimension] = self._dimensions.value(dimension, value_in(value), value.span)
        return Pick(tuple(sorted(picks.items())), read_arithmetic(node.nodes()[0], self._leaf))

    def _count(self, terms: int, span: Span) -> None:
        self._terms += terms
        if self._terms > MOST_TERMS:
            raise _too_long(span) if self._terms - terms <= MOST_TERMS else SpecError()

    def _defined(self, name: str, span: Span) -> Named:
        if name in self._open:
            loop = " -> ".join([*self._open[self._open.index(name) :], name])
            raise error("misuse", f"the metric `{name}` is defined in terms of itself", span, why=loop)
        if (key := (name, self.subject)) not in self._own:
            if len(self._open) > 20:
                raise error("limit", "metrics may be defined through at most 20 others", span)
            terms_outside = self._terms
            self._open.append(name)
            self._own[key] = None
            with self._errors.collecting():
                self._own[key] = Named(name, self.read(self.statements[name].nodes()[0])), self._terms
            self._open.pop()
            self._terms = terms_outside
        if (own := self._own[key]) is None:
            raise SpecError
        if self._terms:
            self._count(own[1], span)
        return own[0]

    def defined(self, name: str) -> Named:
        self._terms = 0
        return self._defined(name, self.statements[name].span)

    def _built_in(self, metric: Metric, span: Span, asked_by: str) -> Named:
        subject, spec = self.subject, self._declared
        present = {
            "outcome": spec.outcomes,
            "decision": spec.decisions,
            "score": spec.scores,
            "rank": spec.ranks,
            "continuous outcome": spec.continuous_outcomes,
        }
        for need, (words, example) in _HOW_TO_DECLARE.items():
            if need in needs(metric.formula) and not present[need]:
                failure = error("undeclared", f"`{asked_by}` needs {words}", span, help=f"add `{example}`")
                raise self._errors.unless_explained(example.split()[0], failure)
        if metric.needs_probability and subject.score and subject.score.extent != RATE:
            message = f"`{asked_by}` needs a score that is a probability, in 0..1"
            advice = "`test_fairness` compares the groups at each level of any other score"
            raise error("misuse", message, span, help=advice)
        if metric.if_adverse is None or subject.decision is None:
            return metric.named
        if subject.decision.polarity is None:
            place, name = subject.decision.span, backticked(subject.decision.variable)
            end = Span(place.path, place.end_line, place.end_column, place.end_line, place.end_column, "")
            raise error(
                "undeclared",
                f"`{asked_by}` needs to know whether `{name}` is good or bad for the person",
                span,
                help="end the `decision` line with `favorable` or `adverse`",
                fixes=[Fix(f"mark it {word}", end, f" {word}", safe=False) for word in ("favorable", "adverse")],
            )
        return Named(metric.name, metric.if_adverse) if subject.decision.polarity == "adverse" else metric.named
