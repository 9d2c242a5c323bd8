"""The criteria that a graph decides by itself: unawareness and counterfactual fairness."""

from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

from fairspec.causal.equations import Expansion, expand, open_path
from fairspec.causal.individuals import Individual, State, find_individual
from fairspec.causal.structure import Structure, edges_along
from fairspec.causal.worlds import Intervention, Membership
from fairspec.diagnostics import Diagnostic, Label, Span, diagnose
from fairspec.diagnostics.wording import code_listing, exact, listing
from fairspec.model.claims import Counterfactual
from fairspec.model.spec import Graph, Requirement, Spec

_MOST_MARKS = 12


class GraphFinding(NamedTuple):
    holds: bool | None
    """`None` if it could not be decided."""
    summary: str
    diagnostic: Diagnostic | None = None
    equations_used: frozenset[str] = frozenset()
    unfair_edges: frozenset[tuple[str, str]] = frozenset()
    """Every edge on a path that breaks the requirement."""


def judge_on_graph(spec: Spec, requirement: Requirement, structure: Structure) -> GraphFinding:
    """Judge unawareness or counterfactual fairness, with no tolerance."""
    graph, model, (claim,) = spec.graph, spec.decision or spec.score, requirement.claims
    assert graph is not None and model is not None
    groupings = [[str(graph.node(name)) for name in grouping] for grouping in requirement.across]
    sources = list(dict.fromkeys(node for grouping in groupings for node in grouping))
    if not isinstance(claim, Counterfactual):
        return _unawareness(spec, graph, requirement, structure, sources)
    target = str(graph.node(model.name))
    changes = (Intervention(spec, structure, grouping, target, claim.allowing) for grouping in groupings)
    findings = [_counterfactual(change, requirement, sources) for change in changes]
    worst = min(findings, key=lambda finding: (False, None, True).index(finding.holds))
    return worst._replace(
        summary="; ".join(dict.fromkeys(each.summary for each in findings if each.holds == worst.holds)),
        equations_used=frozenset(node for each in findings for node in each.equations_used),
        unfair_edges=frozenset().union(*(each.unfair_edges for each in findings)),
    )


def _unawareness(
    spec: Spec, graph: Graph, requirement: Requirement, structure: Structure, sources: list[str]
) -> GraphFinding:
    targets = [node for each in (spec.score, spec.decision) if each and (node := graph.node(each.name))]
    direct = [(a, b) for a in sources for b in targets if a == b or structure.dag.has_edge(a, b)]
    if not direct:
        return GraphFinding(True, f"{code_listing(targets)} cannot see {code_listing(sources, 'or')}")
    source, target = direct[0]
    summary = f"`{source}` is an input of `{target}`"
    others = [node for node in graph.nodes if node in structure.dag.pred[target] and node not in sources]
    diagnostic = diagnose(
        "protected-input",
        summary,
        requirement.span,
        "the model may not see a protected attribute",
        also=[mark for pair in direct[:_MOST_MARKS] for mark in _marks(graph, list(pair))],
        help=[
            f"take `{source}` out of the model" + (f"; it may keep {code_listing(others)}" if others else ""),
            "other inputs may still stand in for it, which `counterfactual_fairness` checks",
        ],
    )
    return GraphFinding(False, summary, diagnostic, unfair_edges=frozenset(direct))


def _counterfactual(change: Intervention, requirement: Requirement, protected: list[str]) -> GraphFinding:
    structure, target, names = change.structure, change.target, code_listing(change.sources)
    if target not in change.exposed and target not in change.sources:
        allowed = sorted(change.held & change.upstream)
        but = f" except through {code_listing(allowed, 'or')}" if allowed else ""
        return GraphFinding(True, f"no path leads from {names} to `{target}`{but}")
    carriers, why, used = change.exposed | set(change.sources), [], frozenset[str]()
    if not (path := open_path(change)):
        expansion = expand(change)
        if expansion and target not in expansion.varying:
            summary = f"the equations show that the effects of {names} on `{target}` cancel"
            return GraphFinding(True, summary, equations_used=frozenset(each.node for each in expansion.used))
        if not (individual := find_individual(change)):
            summary = f"the effects of {names} on `{target}` were neither proved to cancel nor shown to change it"
            return GraphFinding(None, summary)
        carriers = expansion.varying if expansion else carriers
        still = {node for node in change.order if individual.actual[node] == individual.changed[node]}
        path = min(filter(None, (structure.path(each, target, still) for each in set(change.sources) - still)), key=len)
        why, used = _what_is_left(change, expansion, individual, path), frozenset(change.equations)
    blocked = set(structure.dag) - carriers
    carriers &= structure.sources(target, blocked) | {target}
    edges = frozenset((cause, node) for node in carriers for cause in carriers.intersection(structure.dag.pred[node]))
    summary = (
        f"`{path[0]}` reaches `{target}`: {' -> '.join(path if len(path) < 12 else [*path[:5], '...', *path[-5:]])}"
    )
    diagnostic = diagnose(
        "unfair-path",
        summary,
        requirement.span,
        f"`{target}` may not change with {names}",
        also=_marks(change.graph, path),
        why=why or [f"someone of another `{path[0]}`, and otherwise the same, could get another `{target}`"],
        help=_advice(change, protected, path),
    )
    return GraphFinding(False, summary, diagnostic, used, edges)


def _marks(graph: Graph, path: list[str]) -> list[Label]:
    steps: dict[Span, list[str]] = {}
    for edge in edges_along(graph, path)[:_MOST_MARKS]:
        steps.setdefault(edge.span, []).append(f"{edge.cause} -> {edge.effect}")
    return [Label(span, ", ".join(texts)) for span, texts in steps.items()]


def _advice(change: Intervention, protected: Collection[str], path: list[str]) -> list[str]:
    spec, graph, structure = change.spec, change.graph, change.structure
    model = {graph.node(each.name) for each in (spec.score, spec.decision) if each}
    unusable = {*model, *(each.name for each in (spec.outcome, spec.continuous_outcome) if each), *protected}
    unusable |= structure.effects(change.target)
    for source in protected:
        unusable |= structure.effects(source, change.held) - change.held
    safe = [node for node in graph.nodes if node not in unusable]
    observed, latent = ([node for node in safe if (node in graph.latents) == side] for side in (False, True))
    advice = [f"safe inputs: {code_listing(observed)}" if observed else "no observed node in the graph is a safe input"]
    if latent:
        advice.append(f"the latent {code_listing(latent)} would be safe, if it can be inferred")
    if between := [node for node in path[1:-1] if node not in model and node not in protected]:
        advice.append(f"if the effect through `{between[-1]}` is legitimate, list it after `allowing`")
    return advice


def _what_is_left(change: Intervention, expansion: Expansion | None, person: Individual, path: list[str]) -> list[str]:
    before, after = (_groups(change, world) for world in person)
    first, second = (listing(group.rstrip("`") for _, group in each) for each in (before, after))
    lines = []
    last = next((node for node in reversed(path) if node in change.equations), None)
    if expansion and last and (effect := expansion.effect(last, before, after)):
        lines.append(f"going from {first} to {second} changes `{last}` by {effect}")
    inputs = [node for node in change.order if node not in (*change.equations, *change.sources, change.target)]
    steady = [f"{n} = {_shown(person.actual[n])}" for n in inputs if person.actual[n] == person.changed[n]]
    moved = [
        node for node in change.order if node not in change.sources and person.actual[node] != person.changed[node]
    ]
    decision = change.spec.decision.name if change.spec.decision else None
    steps = [
        f"{node} from {' to '.join(_shown(world[node], node == decision) for world in person)}" for node in moved[-4:]
    ]
    whose = f" with {listing(steady)}" if steady else ""
    return [*lines, f"for someone{whose}, going from {first} to {second} takes {listing(steps)}"]


def _groups(change: Intervention, world: dict[str, State]) -> Membership:
    return tuple(pair for source in change.sources if isinstance(state := world[source], tuple) for pair in state)


def _shown(state: State, is_decision: bool = False) -> str:
    if not isinstance(state, Fraction):
        return (state if isinstance(state, str) else state[0][1]).rstrip("`")
    if is_decision and state in (0, 1):
        return "yes" if state else "no"
    return text if len(text := exact(state)) <= 30 else f"{text[:12]}..."
