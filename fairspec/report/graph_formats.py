"""A picture as Mermaid or as Graphviz's DOT. No mark relies on colour alone."""

from collections.abc import Callable

from fairspec.report.graph import UNFAIR_COLOUR, Picture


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
