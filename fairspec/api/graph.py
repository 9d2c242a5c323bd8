"""What a picture of a spec's causal graph is to show, for `fairspec graph` and for a page."""

from fairspec.causal.criteria import judge_on_graph
from fairspec.causal.structure import Structure
from fairspec.diagnostics import FairspecError, diagnose
from fairspec.model.claims import Counterfactual, Unawareness
from fairspec.model.spec import Spec
from fairspec.report.graph import Arrow, Box, Picture, Role
from fairspec.report.terminal import plain


def picture_of(spec: Spec) -> Picture:
    """An arrow is unfair if it lies on a path that breaks one of the spec's requirements."""
    if (graph := spec.graph) is None:
        advice = "add `causal { ... }`, with an edge from each input to the decision"
        raise FairspecError(diagnose("undeclared", "there is no causal graph to draw", path=spec.path, help=advice))
    structure = Structure.of(graph)
    unfair: set[tuple[str, str]] = set()
    allowed: set[str] = set()
    for requirement in spec.requirements:
        for claim in requirement.claims:
            if isinstance(claim, Counterfactual):
                allowed.update(claim.allowing)
            if isinstance(claim, Unawareness) or (isinstance(claim, Counterfactual) and claim.within is None):
                unfair |= judge_on_graph(spec, requirement, structure).unfair_edges
    members: dict[Role, set[str | None]] = {
        "protected": {graph.node(each.name) for each in spec.attributes},
        "allowed": {*allowed},
        "construct": {graph.construct},
        "latent": {node for node in graph.latents if node != graph.construct},
        "outcome": {graph.node(each.name) for each in (*spec.outcomes, *spec.continuous_outcomes)},
        "score": {graph.node(each.name) for each in spec.scores},
        "decision": {graph.node(each.name) for each in spec.decisions},
    }
    keys = {node: f"n{place}" for place, node in enumerate(graph.nodes)}
    boxes = (Box(key, plain(node), tuple(r for r in members if node in members[r])) for node, key in keys.items())
    arrows = [
        Arrow(keys[edge.cause], keys[edge.effect], "unfair" if (edge.cause, edge.effect) in unfair else "cause")
        for edge in graph.edges
    ]
    pairs = dict.fromkeys(tuple(sorted((keys[edge.cause], keys[edge.effect]))) for edge in graph.confounded)
    return Picture(tuple(boxes), (*arrows, *(Arrow(first, second, "confounded") for first, second in pairs)))
