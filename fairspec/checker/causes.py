"""What a spec's graph adds to its check: facts for the solver, and verdicts on the causal criteria."""

from collections.abc import Iterator, Sequence

from fairspec.catalog.expression import picked_by
from fairspec.causal.criteria import GraphFinding, judge_on_graph
from fairspec.causal.independence import among_kept, is_unconfounded, separations
from fairspec.causal.intervention import cancelling_equations
from fairspec.causal.structure import Structure, edges_along
from fairspec.checker.facts import Fact
from fairspec.checker.questions import names_score
from fairspec.diagnostics import Diagnostic, Label, Span, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.conditions import Ordered
from fairspec.model.spec import Equation, Graph, Requirement, Spec
from fairspec.model.variables import Attribute, Subject
from fairspec.solve.demands import reads_bins

_MOST_MARKED = 3


class Causes:
    def __init__(self, spec: Spec, graph: Graph) -> None:
        self._spec, self._graph, self.structure = spec, graph, Structure.of(graph)
        self._kept = among_kept(spec, self.structure)
        """Tables and requirements describe the rows that `where` keeps, so every independence is read from this."""
        self._among = " among the rows that `where` keeps" if spec.filters else ""
        self._used: set[str] = set()

    def judge(self, requirement: Requirement) -> GraphFinding:
        finding = judge_on_graph(self._spec, requirement, self.structure)
        self._used |= finding.equations_used
        return finding

    def unused_equations(self) -> list[Equation]:
        return [equation for equation in self._graph.equations if equation.node not in self._used]

    def facts(self, stated: Sequence[Requirement]) -> list[Fact]:
        """The graph's independences among all that the tables and `stated` speak of, the strongest first."""
        variables = self._variables(stated)
        in_each_bin = any(reads_bins(claim) for each in stated for claim in each.group_claims)
        # People in one bin still differ in the number itself, so holding the bin fixed blocks no path.
        binned = {each.name for each in (*self._spec.scores, *filter(_is_binned, self._spec.dividers))}
        never_given = [node for node, names in variables.items() if binned.issuperset(names)]
        facts = list(self._cancellations(variables, in_each_bin))
        for target, others, given in separations(self._graph, self._kept, list(variables), never_given):
            words = f"`{target}` is independent of {code_listing(sorted(others))}"
            words += f" given {code_listing(sorted(given))}" if given else ""
            causes = [edge for edge in self._graph.edges if edge.effect == target]
            spans = list(dict.fromkeys(edge.span for edge in causes))[:_MOST_MARKED] or [self._graph.span]
            parents = [code_listing(edge.cause for edge in causes)] if causes else []
            if any(target in (edge.cause, edge.effect) for edge in self._graph.confounded):
                parents.append("a hidden cause")
            origin = f"depends only on {' and '.join(parents)}" if parents else "has no cause"
            others_names, given_names = (
                tuple(n for node in sorted(each) for n in variables[node]) for each in (others, given)
            )
            for name in variables[target]:
                text, label = f"in the graph, {words}{self._among}", f"`{target}` {origin}"
                facts.append(Fact(name, others_names, given_names, in_each_bin, tuple(spans), text, label))
        return facts[::-1]

    def _variables(self, stated: Sequence[Requirement]) -> dict[str, list[str]]:
        """For each node, what it is in the cells. Two attributes on one column are one node."""
        spec = self._spec
        used = {name for table in spec.tables for name in table.dimensions}
        for each in stated:
            used.update(each.given, *each.across)
            used.update(*map(picked_by, each.expressions))
        # What the graph says of everyone need not hold among those who passed a stage.
        read = (each.subject.score for each in stated if names_score(each))
        scores = dict.fromkeys(score.name for score in read if score and not score.among)
        variables: dict[str, list[str]] = {}
        for name in (*sorted(used), *(each.name for each in (*spec.indicators, *spec.constructs)), *scores):
            if (node := self._graph.node(name)) and node not in self._kept.fixed:
                variables.setdefault(node, []).append(name)
        return variables

    def _cancellations(self, variables: dict[str, list[str]], in_each_bin: bool) -> Iterator[Fact]:
        treatments = {each.name for each in (*self._spec.decisions, *self._spec.scores)}
        targets = [(node, name) for node, names in variables.items() for name in names if name in treatments]
        nodes = {name: node for node, names in variables.items() for name in names if self._spec.attribute(name)}
        for node, target in targets if self._graph.equations else ():
            cancelled: dict[str, Sequence[Equation]] = {}
            apart = []
            for name, source in nodes.items():
                if source == node or not is_unconfounded(self._kept, source, node):
                    continue
                if not self.structure.path(source, node):
                    apart.append(name)
                elif equations := cancelling_equations(self._spec, name, node, self.structure):
                    cancelled[name] = equations
                    self._used.update(equation.node for equation in equations)
            # The target ignores all that lies behind each of these attributes, and so behind their intersections.
            together = [(*cancelled, *apart)] if cancelled and len(cancelled) + len(apart) > 1 else []
            for names in [*((name,) for name in cancelled), *together]:
                spans = tuple(dict.fromkeys(each.span for name in names for each in cancelled.get(name, ())))
                text = f"by the equations, `{node}` is independent of {code_listing(names)}{self._among}"
                label = f"the effect of {code_listing(n for n in names if n in cancelled)} cancels"
                yield Fact(target, names, (), in_each_bin, spans[-_MOST_MARKED:], text, label)

    def compares(self, subject: Subject, attribute: str) -> bool:
        """Whether the graph alone gives every group of `attribute` the same treatment."""
        target = None if subject.among else subject.treatment
        ends = self._graph.node(attribute), self._graph.node(target.name) if target else None
        return bool(ends[0] and ends[1] and ends[0] != ends[1] and self._kept.is_separated([ends[0]], [ends[1]]))

    def is_skewed_by_where(self, outcome: str, attribute: str) -> bool:
        """Whether `where` may relate it to the outcome among those kept, whatever holds of everyone."""
        ends = [self._graph.node(name) for name in (attribute, outcome)]
        return bool(ends[0] and ends[1] and self._kept.fixed and not self._kept.is_separated([ends[0]], [ends[1]]))

    def against_worldviews(self) -> Iterator[Diagnostic]:
        spec, construct = self._spec, self._graph.construct
        nodes = (self._graph.node(each.name) for each in (*spec.outcomes, *spec.continuous_outcomes))
        targets = list(filter(None, nodes))
        for attribute in spec.attributes:
            worldview, source = spec.worldview_of(attribute.name), self._graph.node(attribute.name)
            if not (construct and worldview and source):
                continue
            if worldview.all_equal and (path := self._open_path(source, construct)):
                claim = f"the groups of `{attribute.name}` are equal in `{construct}`"
                advice = "drop `+ wae`, or make the construct something that comes before these causes"
                yield self._contradiction(worldview.span, claim, path, advice)
            for target in targets if worldview.measurement == "wysiwyg" else ():
                if path := self._open_path(source, target, construct):
                    claim = f"`{target}` measures `{construct}` alike for every group"
                    advice = "an outcome that is skewed by group is what `worldview structural_bias` describes"
                    yield self._contradiction(worldview.span, claim, path, advice)

    def _open_path(self, source: str, target: str, *avoiding: str) -> list[str] | None:
        """Nothing passes through a node that `where` pins to one value."""
        fixed = self._kept.fixed
        return None if fixed & {source, target} else self.structure.path(source, target, {*avoiding, *fixed})

    def _contradiction(self, span: Span, claim: str, path: list[str], advice: str) -> Diagnostic:
        return diagnose(
            "contradictory-beliefs",
            "the graph contradicts the worldview",
            span,
            f"claims that {claim}",
            also=[Label(edge.span, f"{edge.cause} -> {edge.effect}") for edge in edges_along(self._graph, path)],
            why=f"the graph has the path {' -> '.join(path)}",
            help=advice,
        )


def _is_binned(attribute: Attribute) -> bool:
    is_derived = bool(attribute.period or attribute.conditions)
    return is_derived or any(isinstance(test, Ordered) for group in attribute.groups for test in group.tests or ())
