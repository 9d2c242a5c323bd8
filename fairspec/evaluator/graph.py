"""The criteria that the causal graph decides, and whether the data contradicts the graph."""

from collections import defaultdict
from collections.abc import Iterator

from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from fairspec.causal.criteria import judge_on_graph
from fairspec.causal.independence import Implication, among_kept, columns_outside, implications
from fairspec.causal.spelling import misspelt_nodes
from fairspec.causal.structure import Structure
from fairspec.data.sample import Sample
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing, counted, listing, percent
from fairspec.evaluator.dependence import Dependence, UntestableError, dependence
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import unmeasured
from fairspec.model.conditions import columns_in
from fairspec.model.spec import Graph, Requirement, Spec
from fairspec.model.values import backticked
from fairspec.table.judge import Verdict

MOST_PAIRS = 100
MOST_WARNINGS = 10
FALSE_ALARM_RATE = 0.05
"""For the whole graph, by Holm's correction."""

LEAST_STRENGTH = 0.05
LEAST_COVARIANCE = 0.01
"""When the nodes held fixed explain nearly all of both, what is left is mostly the error of the fit."""

_VERDICTS: dict[bool | None, Verdict] = {True: "pass", False: "fail", None: "inconclusive"}


class GraphAudit:
    def __init__(self, spec: Spec, graph: Graph) -> None:
        self._spec, self._graph, self._structure = spec, graph, Structure.of(graph)
        self._kept = among_kept(spec, self._structure)
        self._implied: list[Implication] = []
        self._pairs_left = 0
        self._breaches: list[Diagnostic] = []

    def result_of(self, requirement: Requirement) -> RequirementResult:
        finding = judge_on_graph(self._spec, requirement, self._structure)
        if finding.diagnostic:
            self._breaches.append(finding.diagnostic)
        return unmeasured(
            requirement, _VERDICTS[finding.holds], f"by the causal graph, not the data: {finding.summary}"
        )

    def nodes_to_sample(self, observed: tuple[str, ...]) -> list[str]:
        """Settles which independences to test."""
        observed = tuple(each for each in observed if not (self._spec.estimated and each == self._spec.estimated.name))
        foremost = {each.name for each in (*self._spec.attributes, *self._spec.results)}
        implied, self._pairs_left = implications(self._kept, observed, foremost, MOST_PAIRS)
        self._implied = [each for each in implied if not self._holds_by_definition(each)]
        return list(dict.fromkeys(node for each in self._implied for node in (each.first, each.second, *each.given)))

    def diagnostics(self, sample: Sample) -> Iterator[Diagnostic]:
        yield from self._breaches
        yield from misspelt_nodes(self._spec, sample.absent)
        tested, untested = self._test(sample)
        broken = _contradicted(tested)
        yield from (self._warning(each, found, len(tested)) for each, found in broken[:MOST_WARNINGS])

        if tested:
            finding = counted(len(broken), "contradiction") if broken else "no contradiction"
            message = f"{counted(len(tested), 'test')} of the graph on the data found {finding}"
        else:
            message = "the graph was not tested on the data"
        why = list(self._gaps(sample, untested))
        if not self._implied and not self._pairs_left:
            kept = ", in the rows that `where` keeps" if self._kept.fixed else ""
            why.append(f"it implies no independence among the columns that the data has{kept}")
        if rest := [_pair(each) for each, _ in broken[MOST_WARNINGS:]]:
            why.append(f"also contradicted: {listing(rest)}")
        yield diagnose("graph-tested", message, self._graph.span, why=why)

    def _test(self, sample: Sample) -> tuple[dict[Implication, Dependence], dict[str, list[Implication]]]:
        """What was measured, and what was not, by the reason."""
        tested, untested = {}, defaultdict(list)
        # On matrices this small, threads mostly wait for each other when the machine is busy.
        with threadpool_limits(limits=1, user_api="blas"):
            for each in self._implied:
                if unusable := [node for node in (each.first, each.second, *each.given) if node in sample.unusable]:
                    untested[sample.unusable[unusable[0]]].append(each)
                    continue
                try:
                    tested[each] = dependence(sample, *each)
                except UntestableError as error:
                    untested[str(error)].append(each)
        return tested, untested

    def _holds_by_definition(self, implied: Implication) -> bool:
        """A label cannot vary while every column that its condition reads is fixed."""
        fixed = {*implied.given, *self._kept.fixed}
        return any(
            label.name in (implied.first, implied.second)
            and all(self._graph.node(column) in fixed for column in columns_in(label.condition))
            for label in self._spec.indicators
        )

    def _origin(self, node: str) -> str:
        """A label that is a condition on one other node can have no edge of its own, so that node needs it."""
        for label in self._spec.indicators:
            if label.name == node and len(columns := columns_in(label.condition)) == 1:
                return self._graph.node(columns[0]) or node
        return node

    def _gaps(self, sample: Sample, untested: dict[str, list[Implication]]) -> Iterator[str]:
        if not sample.is_whole:
            yield f"the tests use a random sample of {counted(len(sample.weights), 'row')}"
        if sample.absent:
            yield f"treated as latent: {code_listing(sample.absent)}, which the data lacks"
        for reason, implied in untested.items():
            yield f"not tested: {listing(map(_pair, implied), most=4)}; {reason}"
        if self._pairs_left:
            yield f"not tested: {counted(self._pairs_left, 'pair')} of nodes past the limit of {MOST_PAIRS}"

    def _warning(self, implied: Implication, found: Dependence, tests: int) -> Diagnostic:
        held = f" given {code_listing(implied.given)}" if implied.given else ""
        chance = "p < 0.0001" if found.p_value < 1e-4 else f"p = {found.p_value:.2g}"
        if tests > 1:
            chance += f", corrected for {tests} tests"
        measure = "partial correlation" if held else "correlation"
        why = [f"their {measure} is {found.strength:.2f} ({chance})"]
        if found.incomplete:
            why.append(
                f"{percent(found.incomplete)} lack one of these values; leaving them out can also relate the two"
            )
        if outside := columns_outside(self._spec):
            why.append(
                f"`where` selects on {code_listing(outside)}, which the graph leaves out; that can also relate the two"
            )
        first, second = self._origin(implied.first), self._origin(implied.second)
        is_forwards = self._structure.path(first, second)
        if self._structure.path(second, first) or (self._spec.attribute(second) and not is_forwards):
            first, second = second, first
        first, second = backticked(first), backticked(second)
        return diagnose(
            "graph-contradicted",
            f"`{implied.first}` and `{implied.second}` are related in the data{held}",
            self._graph.span,
            "implies that they are independent",
            why=why,
            help=f"the graph may lack the edge `{first} -> {second}`, or a hidden cause `{first} <-> {second}`",
        )


def _contradicted(tested: dict[Implication, Dependence]) -> list[tuple[Implication, Dependence]]:
    """The strongest first, with p-values by Holm's correction."""
    broken, corrected = [], 0.0
    for rank, (each, found) in enumerate(sorted(tested.items(), key=lambda item: item[1].p_value)):
        corrected = max(corrected, found.p_value * (len(tested) - rank))
        matters = found.strength >= LEAST_STRENGTH and found.covariance >= LEAST_COVARIANCE
        if corrected < FALSE_ALARM_RATE and matters:
            broken.append((each, found._replace(p_value=corrected)))
    return sorted(broken, key=lambda item: -item[1].strength)


def _pair(implied: Implication) -> str:
    return f"`{implied.first}` with `{implied.second}`"
