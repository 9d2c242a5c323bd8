"""The criteria that a graph decides by itself: unawareness and counterfactual fairness."""

from collections.abc import Collection
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from fairspec.causal.counterexample import Counterexample, State, find_counterexample
from fairspec.causal.intervention import Expansion, Intervention, Membership, expand, open_path
from fairspec.causal.structure import Structure, edges_along
from fairspec.diagnostics import Diagnostic, Label, Span, diagnose
from fairspec.diagnostics.wording import code_listing, exact, listing
from fairspec.model.claims import Counterfactual
from fairspec.model.spec import Graph, Requirement, Spec
from fairspec.model.variables import Subject

MOST_PATHS = 10
_MOST_MARKS = 30


class GraphFinding(NamedTuple):
    holds: bool | None
    """`None` if it could not be decided."""
    summary: str
    diagnostic: Diagnostic | None = None
    equations_used: frozenset[str] = frozenset()
    unfair_edges: frozenset[tuple[str, str]] = frozenset()
    """Every edge on a path that breaks the requirement."""


class _Breach(NamedTuple):
    """How the attributes of one grouping change the model's result."""

    change: Intervention
    paths: list[list[str]]
    """One that is shown to carry an effect, then the shortest others: more than `MOST_PATHS` if there are more."""
    edges: frozenset[tuple[str, str]]
    why: list[str]
    equations_used: frozenset[str]


def judge_on_graph(spec: Spec, requirement: Requirement, structure: Structure) -> GraphFinding:
    """Judge unawareness or counterfactual fairness, with no tolerance."""
    (claim,) = requirement.claims
    graph, subject = spec.graph, requirement.subject
    model = subject.decision or subject.score
    assert graph is not None and model is not None
    groupings = [[str(graph.node(name)) for name in grouping] for grouping in requirement.across]
    sources = list(dict.fromkeys(node for grouping in groupings for node in grouping))
    if not isinstance(claim, Counterfactual):
        return _unawareness(subject, graph, requirement, structure, sources)
    target = str(graph.node(model.name))
    changes = (Intervention(spec, structure, grouping, target, claim.allowing) for grouping in groupings)
    results = [_counterfactual(change, subject) for change in changes]
    used = frozenset(node for each in results for node in each.equations_used)
    if breaches := [each for each in results if isinstance(each, _Breach)]:
        return _unfair_paths(breaches, subject, requirement, sources)._replace(equations_used=used)
    findings = [each for each in results if isinstance(each, GraphFinding)]
    holds = True if all(each.holds for each in findings) else None
    summary = "; ".join(dict.fromkeys(each.summary for each in findings if each.holds == holds))
    return GraphFinding(holds, summary, equations_used=used)


def _unawareness(
    subject: Subject, graph: Graph, requirement: Requirement, structure: Structure, sources: list[str]
) -> GraphFinding:
    targets = graph.model_nodes(subject)
    direct = [(a, b) for a in sources for b in targets if a == b or structure.dag.has_edge(a, b)]
    if not direct:
        return GraphFinding(True, f"{code_listing(targets)} cannot see {code_listing(sources, 'or')}")
    seen = {}
    for target in targets:
        if inputs := [a for a, b in direct if b == target]:
            verb = "are inputs" if len(inputs) > 1 else "is an input"
            seen[target] = f"{code_listing(inputs, most=MOST_PATHS)} {verb} of `{target}`"
    summary = "; ".join(seen.values())
    unwanted = code_listing(dict.fromkeys(source for source, _ in direct), most=MOST_PATHS)
    parents = {node for target in seen for node in structure.dag.pred[target]}.difference(sources, seen)
    others = [node for node in graph.nodes if node in parents]
    diagnostic = diagnose(
        "protected-input",
        summary,
        requirement.span,
        "the model may not see a protected attribute",
        also=_marks(graph, [list(pair) for pair in direct]),
        help=[
            f"take {unwanted} out of the model" + (f"; it may keep {code_listing(others)}" if others else ""),
            "other inputs may still stand in for it, which `counterfactual_fairness` checks",
        ],
    )
    return GraphFinding(False, summary, diagnostic, unfair_edges=frozenset(direct))


def _counterfactual(change: Intervention, subject: Subject) -> GraphFinding | _Breach:
    structure, target, names = change.structure, change.target, code_listing(change.sources)
    if target not in change.exposed and target not in change.sources:
        allowed = sorted(change.held & change.upstream)
        but = f" except through {code_listing(allowed, 'or')}" if allowed else ""
        return GraphFinding(True, f"no path leads from {names} to `{target}`{but}")
    if path := open_path(change):
        # The verdict needs no algebra, but equations may clear some of the other paths.
        expansion = expand(change) if change.exposed & change.equations.keys() else None
        return _breach(change, expansion, path, [], frozenset())
    expansion = expand(change)
    if expansion and target not in expansion.varying:
        summary = f"the equations show that the effects of {names} on `{target}` cancel"
        return GraphFinding(True, summary, equations_used=frozenset(each.node for each in expansion.used))
    promising = [each for source in change.sources for each in expansion.group_changes(source)] if expansion else []
    person = find_counterexample(change, subject, promising)
    if person is None:
        summary = f"the effects of {names} on `{target}` were neither proved to cancel nor shown to change it"
        return GraphFinding(None, summary)
    moved = {node for node in change.order if person.actual[node] != person.changed[node]}
    path = next(structure.paths([each for each in change.sources if each in moved], target, moved & change.exposed))
    why = _what_is_left(change, subject, expansion, person, path)
    return _breach(change, expansion, path, why, frozenset(change.equations))


def _breach(
    change: Intervention, expansion: Expansion | None, path: list[str], why: list[str], used: frozenset[str]
) -> _Breach:
    """What the equations prove to stay the same starts no unfair path, and carries none."""
    structure, target = change.structure, change.target
    sources = [source for source in change.sources if expansion is None or expansion.group_changes(source)]
    carriers = change.exposed & expansion.varying if expansion else change.exposed
    others = (each for each in structure.paths(sources, target, carriers) if each != path)
    # Only the nodes that lead on to the target through other carriers lie on a path.
    carriers = carriers & {target, *structure.sources(target, set(structure.dag) - carriers)}
    causes = carriers.union(sources)
    edges = frozenset((cause, node) for node in carriers for cause in causes.intersection(structure.dag.pred[node]))
    return _Breach(change, [path, *islice(others, MOST_PATHS)], edges, why, used)


def _unfair_paths(
    breaches: list[_Breach], subject: Subject, requirement: Requirement, protected: list[str]
) -> GraphFinding:
    change = breaches[0].change
    # Each grouping has its first path named before any has a second.
    firsts = [each.paths[0] for each in breaches]
    rest = sorted((path for each in breaches for path in each.paths[1:]), key=len)
    found = [list(path) for path in dict.fromkeys(map(tuple, [*firsts, *rest]))]
    paths, target = found[:MOST_PATHS], change.target
    names = code_listing(dict.fromkeys(source for each in breaches for source in each.change.sources))
    starts = code_listing(dict.fromkeys(path[0] for path in paths), "or")
    why = list(dict.fromkeys(line for each in breaches for line in each.why))
    why = why or [f"someone of another {starts}, and otherwise the same, could get another `{target}`"]
    why += [f"another unfair path: {_arrows(path)}" for path in paths[1:]]
    if len(found) > MOST_PATHS:
        why.append(f"there are more paths than these {MOST_PATHS}; `fairspec graph` marks them all")
    diagnostic = diagnose(
        "unfair-path",
        _reaches(paths[0]),
        requirement.span,
        f"`{target}` may not change with {names}",
        also=_marks(change.graph, paths),
        why=why,
        help=_advice(change, subject, protected, paths),
    )
    summary = "; ".join(dict.fromkeys(map(_reaches, firsts)))
    return GraphFinding(False, summary, diagnostic, unfair_edges=frozenset().union(*(each.edges for each in breaches)))


def _reaches(path: list[str]) -> str:
    return f"`{path[0]}` reaches `{path[-1]}`: {_arrows(path)}"


def _arrows(path: list[str]) -> str:
    return " -> ".join(path if len(path) < 12 else [*path[:5], "...", *path[-5:]])


def _marks(graph: Graph, paths: list[list[str]]) -> list[Label]:
    steps: dict[Span, list[str]] = {}
    for edge in edges_along(graph, *paths)[:_MOST_MARKS]:
        steps.setdefault(edge.span, []).append(f"{edge.cause} -> {edge.effect}")
    return [Label(span, ", ".join(texts)) for span, texts in steps.items()]


def _advice(change: Intervention, subject: Subject, protected: Collection[str], paths: list[list[str]]) -> list[str]:
    graph, structure = change.graph, change.structure
    model = graph.model_nodes(subject)
    unusable = {*model, *(each.name for each in (*change.spec.outcomes, *change.spec.continuous_outcomes)), *protected}
    unusable |= structure.effects(change.target) | structure.downstream(protected, change.held)
    safe = [node for node in graph.nodes if node not in unusable]
    observed = [node for node in safe if node not in graph.latents]
    latent = [node for node in safe if node in graph.latents]
    advice = [f"safe inputs: {code_listing(observed)}" if observed else "no observed node in the graph is a safe input"]
    if latent:
        advice.append(f"the latent {code_listing(latent)} would be safe, if it can be inferred")
    between = ([node for node in path[1:-1] if node not in model and node not in protected] for path in paths)
    if last := dict.fromkeys(nodes[-1] for nodes in between if nodes):
        through = code_listing(last, "or", MOST_PATHS)
        advice.append(f"if the effect through {through} is legitimate, list it after `allowing`")
    return advice


def _what_is_left(
    change: Intervention, subject: Subject, expansion: Expansion | None, person: Counterexample, path: list[str]
) -> list[str]:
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
    steps = []
    for node in moved[-4:]:
        is_decision = subject.decision is not None and node == subject.decision.name
        old, new = (_shown(world[node], is_decision) for world in person)
        steps.append(f"{node} from {old} to {new}")
    whose = f" with {listing(steady)}" if steady else ""
    return [*lines, f"for someone{whose}, going from {first} to {second} takes {listing(steps)}"]


def _groups(change: Intervention, world: dict[str, State]) -> Membership:
    states = [world[source] for source in change.sources]
    return sum((state for state in states if isinstance(state, tuple)), ())


def _shown(state: State, is_decision: bool = False) -> str:
    if not isinstance(state, Fraction):
        return (state if isinstance(state, str) else state[0][1]).rstrip("`")
    if is_decision and state in (0, 1):
        return "yes" if state else "no"
    text = exact(state)
    return text if len(text) <= 30 else f"{text[:12]}..."
