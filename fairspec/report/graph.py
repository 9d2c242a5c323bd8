"""What a picture of the causal graph shows, whatever it is drawn with."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from fairspec.causal.criteria import judge_on_graph
from fairspec.causal.structure import Structure
from fairspec.diagnostics import FairspecError, diagnose
from fairspec.model.claims import Counterfactual, Unawareness
from fairspec.model.spec import Spec
from fairspec.report.terminal import plain

Role = Literal["protected", "allowed", "construct", "latent", "outcome", "score", "decision"]

FILLS: dict[Role, str] = {"protected": "#fde2b8", "allowed": "#cdebd3", "score": "#d6e4f7", "decision": "#d6e4f7"}
UNFAIR_COLOUR = "#c62828"


class Box(NamedTuple):
    """`key` is ours, and safe in any format. `name` is the user's, and each writer must escape it."""

    key: str
    name: str
    roles: tuple[Role, ...]

    @property
    def fill(self) -> str:
        return next((FILLS[role] for role in self.roles if role in FILLS), "#ffffff")

    @property
    def is_hidden(self) -> bool:
        return "latent" in self.roles or "construct" in self.roles


class Arrow(NamedTuple):
    start: str
    end: str
    kind: Literal["cause", "unfair", "confounded"]


class Picture(NamedTuple):
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]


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
        "outcome": {graph.node(each.name) for each in (spec.outcome, spec.continuous_outcome) if each},
        "score": {graph.node(spec.score.name) if spec.score else None},
        "decision": {graph.node(spec.decision.name) if spec.decision else None},
    }
    keys = {node: f"n{place}" for place, node in enumerate(graph.nodes)}
    boxes = (Box(key, plain(node), tuple(r for r in members if node in members[r])) for node, key in keys.items())
    arrows = [
        Arrow(keys[edge.cause], keys[edge.effect], "unfair" if (edge.cause, edge.effect) in unfair else "cause")
        for edge in graph.edges
    ]
    pairs = dict.fromkeys(tuple(sorted((keys[edge.cause], keys[edge.effect]))) for edge in graph.confounded)
    return Picture(tuple(boxes), (*arrows, *(Arrow(first, second, "confounded") for first, second in pairs)))


def as_mermaid(picture: Picture) -> str:
    lines = []
    for box in picture.boxes:
        label = _mermaid_text(box.name) + (f"<br>({', '.join(box.roles)})" if box.roles else "")
        lines.append(f'{box.key}(["{label}"])' if box.is_hidden else f'{box.key}["{label}"]')
    signs = {"cause": "-->", "unfair": "==>", "confounded": "<-.->"}
    lines += [f"{arrow.start} {signs[arrow.kind]} {arrow.end}" for arrow in picture.arrows]
    for box in picture.boxes:
        dashes = ",stroke-dasharray:4" if box.is_hidden else ""
        lines.append(f"style {box.key} fill:{box.fill},color:#000,stroke:#555{dashes}")
    if unfair := [str(place) for place, arrow in enumerate(picture.arrows) if arrow.kind == "unfair"]:
        lines.append(f"linkStyle {','.join(unfair)} stroke:{UNFAIR_COLOUR}")
    return "\n  ".join(["flowchart LR", *lines])


def as_dot(picture: Picture) -> str:
    lines = ["rankdir=LR", 'node [shape=box, style=filled, fontname="Helvetica"]']
    for box in picture.boxes:
        label = _dot_text(box.name) + (f"\\n({', '.join(box.roles)})" if box.roles else "")
        shape = ', shape=ellipse, style="filled,dashed"' if box.is_hidden else ""
        lines.append(f'{box.key} [label="{label}", fillcolor="{box.fill}"{shape}]')
    marks = {
        "cause": "",
        "unfair": f' [color="{UNFAIR_COLOUR}", penwidth=2.5]',
        "confounded": " [dir=both, style=dashed, constraint=false]",
    }
    lines += [f"{arrow.start} -> {arrow.end}{marks[arrow.kind]}" for arrow in picture.arrows]
    return "\n  ".join(["digraph causes {", *lines]) + "\n}"


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown and its own directives in a label, so every ASCII sign goes as its code."""
    signs = (not each.isalnum() and each.isascii() and each != " " for each in text)
    is_word = text.isidentifier() and text == text.strip("_")
    return text if is_word else "".join(f"#{ord(e)};" if sign else e for e, sign in zip(text, signs, strict=True))


def _dot_text(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


WRITERS: dict[str, Callable[[Picture], str]] = {"mermaid": as_mermaid, "dot": as_dot}
