"""Reads the causal block."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product
from unicodedata import normalize

from fairspec.catalog.criteria import Criterion
from fairspec.catalog.expression import Expression, walk
from fairspec.diagnostics import Label, Span
from fairspec.diagnostics.wording import closest, code_listing
from fairspec.language.declarations import Dimensions
from fairspec.language.expressions import read_arithmetic
from fairspec.language.reading import MOST_EDGES, Errors, error, name_of, repeated, unknown
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.conditions import Ordered, Top, columns_in, tests_in
from fairspec.model.spec import Edge, Equation, Graph, Grouping, NodeValue, Spec
from fairspec.model.values import backticked, fold, quoted, value_of
from fairspec.model.variables import Indicator, Subject


@dataclass(frozen=True)
class SecondAttribute(NodeValue):
    """A group of an attribute that shares its column, and so its node, with an earlier one."""

    attribute: str = ""


class GraphReader:
    def __init__(self, declared: Spec, dimensions: Dimensions, errors: Errors) -> None:
        self._spec, self._dimensions, self._errors = declared, dimensions, errors
        self._nodes: dict[str, None] = {}
        self._edges: dict[tuple[str, str], Edge] = {}
        self._spellings: dict[str, str] = {}
        self._aliases: dict[str, str] = {}
        self._derived: list[tuple[Indicator, list[str]]] = []
        for each in declared.held_in_columns:
            self._aliases[fold(each.name)] = self._aliases.setdefault(fold(each.column), each.name)
        self._aliases |= {fold(each.name): each.name for each in declared.constructs}
        for attribute in declared.attributes:
            # A model that takes any of its columns takes the attribute.
            for column in attribute.columns[1:]:
                if self._aliases.setdefault(fold(column), node := self._aliases[fold(attribute.name)]) != node:
                    advice = "work the group out in the data, and name that one column"
                    message = f"`{attribute.name}` reads `{column}`, which is another node of the graph"
                    errors.add(error("causal-graph", message, attribute.span, help=advice))
        for label in declared.indicators:
            self._place(label)
        self._observed = set(self._aliases.values()) - {each.name for each in declared.constructs}

    def _place(self, label: Indicator) -> None:
        """A label that only renames a column is that column's node. Any other is a child of the columns it reads."""
        node, columns = label.variable, columns_in(label.own)
        words = set(map(fold, columns))
        is_cut = any(isinstance(test, Ordered | Top) for test in tests_in(label.own)) and not label.is_counted
        if len(words) == 1 and not (is_cut and words != {fold(node)}) and words.isdisjoint(self._aliases):
            self._aliases[words.pop()], columns = node, []
        self._derived.append((label, columns))
        self._aliases[fold(label.name)] = self._aliases[fold(node)] = node

    def read(self, statement: Node) -> Graph:
        latents: dict[str, None] = {}
        construct: tuple[str, Span] | None = None
        confounded: list[Edge] = []
        equations: dict[str, Equation] = {}
        for entry in statement.nodes():
            with self._errors.collecting():
                if entry.kind in ("latent", "construct"):
                    names = [self._latent(token) for token in (entry.node("nodes") or entry).names]
                    latents.update(dict.fromkeys(names))
                    if entry.kind == "construct":
                        if construct:
                            raise repeated("the construct", entry.span, construct[1])
                        construct = names[0], entry.span
                elif entry.kind == "equation":
                    equation = self._equation(entry)
                    if equation.node in equations:
                        raise repeated(f"the equation of `{equation.node}`", entry.span, equations[equation.node].span)
                    equations[equation.node] = equation
                else:
                    for edge in self._links(entry):
                        if entry.kind == "confounded":
                            confounded.append(edge)
                        else:
                            self._edges.setdefault((edge.cause, edge.effect), edge)
        self._add_derived_labels()
        for each in self._spec.constructs:
            if construct and len(self._spec.constructs) == 1 and fold(construct[0]) != fold(each.name):
                message = f"the graph's construct is `{construct[0]}`, and the spec's is `{each.name}`"
                self._errors.add(error("causal-graph", message, construct[1], help="give them one name"))
            if (node := self._aliases.get(fold(each.name))) in self._nodes:
                latents[str(node)], construct = None, construct or (str(node), each.span)
                self._add_measure(each, str(node))
        self._refuse_unused_parents(equations)
        self._refuse_cycle()
        for stratum in self._spec.strata:
            if node := self._aliases.get(fold(stratum.column)):
                self._aliases.setdefault(fold(stratum.name), node)
        aliases = tuple((word, node) for word, node in self._aliases.items() if node in self._nodes)
        return Graph(
            statement.span,
            tuple(self._nodes),
            tuple(self._edges.values()),
            tuple(confounded),
            tuple(latents),
            construct[0] if construct else None,
            tuple(equations.values()),
            aliases,
        )

    def _node(self, token: Token) -> str:
        return self._spelt(token.content)

    def _spelt(self, spelling: str) -> str:
        if (node := self._spellings.get(spelling)) is None:
            name = normalize("NFC", spelling)
            node = self._spellings[spelling] = self._aliases.setdefault(fold(name), name)
            self._nodes[node] = None
        return node

    def _latent(self, token: Token) -> str:
        if (node := self._node(token)) in self._observed:
            raise error("causal-graph", f"`{node}` is declared as data, so it cannot be latent", token.span)
        return node

    def _links(self, entry: Node) -> list[Edge]:
        for middle in entry.nodes()[1:-1]:
            if len(middle.names) > 1:
                # `a -> b, c -> d` looks like two edges, and would be read as four.
                advice = "put each chain on a line of its own"
                raise error("causal-graph", "a list stands only at either end of a chain", middle.span, help=advice)
        edges: list[Edge] = []
        for causes, effects in pairwise(entry.nodes()):
            starts, ends = (list(map(self._spelt, side.spellings)) for side in (causes, effects))
            if len(self._edges) + len(edges) + len(starts) * len(ends) > MOST_EDGES:
                raise error("limit", f"a graph may have at most {MOST_EDGES:,} edges", entry.span)
            span = causes.span.to(effects.span)
            edges += [Edge(span, cause, effect) for cause, effect in product(starts, ends)]
        if entry.kind == "confounded" and any(edge.cause == edge.effect for edge in edges):
            raise error("causal-graph", "a node cannot share a hidden cause with itself", entry.span)
        return edges

    def _equation(self, entry: Node) -> Equation:
        node = self._node(entry.first)
        equation = Equation(entry.span, node, read_arithmetic(entry.nodes()[0], self._node_value))
        for parent in _used(equation):
            self._edges.setdefault((parent, node), Edge(entry.span, parent, node))
        return equation

    def _node_value(self, term: Node) -> Expression:
        node = self._node(term.first)
        attribute = self._spec.attribute(name_of(term.first)) or self._spec.attribute(node)
        if attribute and attribute.conditions:
            advice = "work the group out in the data, and name that one column"
            raise error("causal-graph", f"`{attribute.name}` reads several columns", term.span, help=advice)
        if term.kind == "indicator":
            value = value_of(name_of(term.last))
            group = self._dimensions.value(attribute.name, value, term.last.span) if attribute else value.text
            return _indicator(node, attribute.name if attribute else node, group)
        if attribute is None:
            return NodeValue(node)
        if len(attribute.groups) != 2:
            example = f"{term.text} == {quoted(attribute.groups[0].name) if attribute.groups else 'GROUP'}"
            message = f"`{attribute.name}` is a number only when it has exactly two groups"
            raise error("causal-graph", message, term.span, help=f"write `{example}`, which is 1 or 0")
        return _indicator(node, attribute.name, attribute.groups[1].name)

    def _add_derived_labels(self) -> None:
        for label, columns in self._derived:
            if label.stage and {label.variable, label.stage.variable} <= self._nodes.keys():
                pair = label.stage.variable, label.variable
                self._edges.setdefault(pair, Edge(label.span, *pair))
            parents = [self._aliases.get(fold(column), column) for column in columns]
            parents = [parent for parent in dict.fromkeys(parents) if parent != label.variable]
            absent = [parent for parent in parents if parent not in self._nodes]
            if len(absent) == len(parents):
                continue
            if absent and label.variable not in self._nodes:
                message = f"`{label.variable}` depends on {code_listing(absent)}, which the graph leaves out"
                self._errors.add(
                    error("causal-graph", message, label.span, help="add it to the graph, with its causes")
                )
            self._nodes[label.variable] = None
            for parent in parents:
                if parent in self._nodes:
                    self._edges.setdefault((parent, label.variable), Edge(label.span, parent, label.variable))

    def _add_measure(self, construct: Indicator, node: str) -> None:
        """An outcome that nothing ties to its construct would be taken to be independent of it."""
        assert construct.measure is not None
        outcome, reached = self._aliases[fold(construct.measure.name)], {node}
        while more := {effect for cause, effect in self._edges if cause in reached} - reached:
            reached |= more
        if outcome in self._nodes and outcome not in reached:
            self._edges[node, outcome] = Edge(construct.span, node, outcome)

    def _refuse_unused_parents(self, equations: dict[str, Equation]) -> None:
        used = {node: _used(equation) for node, equation in equations.items()}
        for (cause, effect), edge in self._edges.items():
            if effect in used and cause not in used[effect]:
                message = f"`{cause}` points at `{effect}`, whose equation does not use it"
                also = [Label(equations[effect].span, "the equation")]
                advice = f"use `{cause}` in the equation, or remove the edge"
                self._errors.add(error("causal-graph", message, edge.span, also=also, help=advice))

    def _refuse_cycle(self) -> None:
        parents: dict[str, list[str]] = {}
        for cause, effect in self._edges:
            parents.setdefault(effect, []).append(cause)
        try:
            TopologicalSorter(parents).prepare()
        except CycleError as failure:
            cycle = failure.args[1]
            first, *others = dict.fromkeys(self._edges[pair].span for pair in pairwise(cycle))
            message = f"the causes run in a circle: {' -> '.join(cycle)}"
            advice = "if a thing feeds back on itself, give its earlier and later values a node each"
            self._errors.add(error("causal-graph", message, first, also=map(Label, others), help=advice))


def _indicator(node: str, attribute: str, group: str) -> NodeValue:
    return NodeValue(node, group) if attribute == node else SecondAttribute(node, group, attribute)


def _used(equation: Equation) -> dict[str, None]:
    return dict.fromkeys(part.node for part in walk(equation.expression) if isinstance(part, NodeValue))


def require_nodes(
    spec: Spec, subject: Subject, criterion: Criterion, across: tuple[Grouping, ...], span: Span, errors: Errors
) -> None:
    """Nothing passes by being left out of the graph."""
    if spec.graph is None:
        advice = "add `causal { ... }`, with an edge from each input to the decision"
        failure = error("undeclared", f"`{criterion.name}` needs a causal graph", span, help=advice)
        raise errors.unless_explained("causal", failure)
    target = [subject.treatment.variable] if subject.treatment else []
    for name in dict.fromkeys([*(name for grouping in across for name in grouping), *target]):
        if spec.graph.node(name) is None:
            meant = closest(name, spec.graph.nodes)
            advice = f"did you mean `{name}` where the graph has `{meant}`?" if meant else "add it, with its edges"
            message = f"`{criterion.name}` needs `{name}` in the causal graph"
            errors.add(error("causal-graph", message, span, also=[Label(spec.graph.span, "not in here")], help=advice))


def allowed_nodes(spec: Spec, subject: Subject, clause: Node | None, across: tuple[Grouping, ...]) -> tuple[str, ...]:
    graph = spec.graph
    assert graph is not None
    targets = [each.variable for each in (subject.decision, subject.score) if each]
    ends = {graph.node(name) for name in (*targets, *(name for grouping in across for name in grouping))}
    allowed = []
    for token in clause.names if clause else ():
        if (node := graph.node(name_of(token))) is None:
            raise unknown("node", name_of(token), token.span, map(backticked, graph.nodes))
        if node in ends:
            advice = "allow only a node that lies between the attribute and the model"
            raise error("misuse", f"allowing `{node}` would excuse every path", token.span, help=advice)
        allowed.append(node)
    return tuple(allowed)
