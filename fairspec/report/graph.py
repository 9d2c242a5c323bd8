"""A picture of the causal graph, and that picture as Mermaid or Graphviz's DOT. No mark relies on colour alone."""

from collections.abc import Callable
from string import punctuation
from typing import Literal, NamedTuple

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
    if text.isidentifier() and text == text.strip("_"):
        return text
    return "".join(f"#{ord(letter)};" if letter in punctuation else letter for letter in text)


def _dot_text(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


WRITERS: dict[str, Callable[[Picture], str]] = {"mermaid": as_mermaid, "dot": as_dot}
