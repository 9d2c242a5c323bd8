"""The causal graph, in layers from causes down to effects."""

from statistics import fmean

import networkx as nx
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from fairspec.report.graph import UNFAIR_COLOUR, Picture
from fairspec.report.html.svg import GREY, INK, WIDTH
from fairspec.report.html.words import shortened

_ACROSS = 3
"""Boxes in a row. A fuller layer takes more rows."""
_ROW = 1.0


def graph_plot(picture: Picture) -> Figure:
    places = _places(picture)
    depth = max(y for _, y in places.values()) + 0.8
    figure = Figure(figsize=(WIDTH, depth))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(depth - 0.4, -0.4))
    axes.set_axis_off()
    patches = {}
    for box in picture.boxes:
        x, y = places[box.key]
        patches[box.key] = patch = FancyBboxPatch(
            (x - 0.68, y - 0.19), 1.36, 0.38, "round,pad=0.06", facecolor=box.fill, edgecolor=INK, zorder=2
        )
        patch.set_linestyle("--" if box.is_hidden else "-")
        axes.add_patch(patch)
        axes.text(x, y - 0.07 * bool(box.roles), shortened(box.name, 16), ha="center", va="center")
        axes.text(x, y + 0.13, shortened(", ".join(box.roles), 22), ha="center", va="center", size=9, color=GREY)
    for arrow in picture.arrows:
        start, end = places[arrow.start], places[arrow.end]
        is_unfair, is_confounded = arrow.kind == "unfair", arrow.kind == "confounded"
        bend = 0.35 if is_confounded else 0.0
        if _is_blocked(start, end, list(places.values())):
            bend = (1 if start[0] + end[0] <= WIDTH else -1) * (-0.9 if is_confounded else 1) * 0.5
            bend *= min(1.9, 4.6 / max(abs(end[1] - start[1]), 1)) if start[1] != end[1] else 0.5
        axes.add_patch(
            FancyArrowPatch(
                start,
                end,
                patchA=patches[arrow.start],
                patchB=patches[arrow.end],
                arrowstyle="<|-|>" if is_confounded else "-|>",
                connectionstyle=f"arc3,rad={bend}",
                mutation_scale=14,
                color=UNFAIR_COLOUR if is_unfair else GREY,
                linewidth=3 if is_unfair else 1.1,
                linestyle=":" if is_confounded else "-",
            )
        )
    return figure


def _places(picture: Picture) -> dict[str, tuple[float, float]]:
    """Within a layer, each box stands as near as it can to its causes."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(box.key for box in picture.boxes)
    graph.add_edges_from((each.start, each.end) for each in picture.arrows if each.kind != "confounded")
    places: dict[str, tuple[float, float]] = {}
    y = 0.0
    for layer in nx.topological_generations(graph):
        layer.sort(key=lambda key: fmean([places[cause][0] for cause in graph.predecessors(key)] or [0]))
        for first in range(0, len(layer), _ACROSS):
            row = layer[first : first + _ACROSS]
            places |= {key: (WIDTH * (at + 0.5) / len(row), y) for at, key in enumerate(row)}
            y += _ROW
    return places


def _is_blocked(start: tuple[float, float], end: tuple[float, float], boxes: list[tuple[float, float]]) -> bool:
    """Whether a straight arrow would pass behind another box."""
    steps = [(start[0] + (end[0] - start[0]) * at / 40, start[1] + (end[1] - start[1]) * at / 40) for at in range(40)]
    others = [box for box in boxes if box not in (start, end)]
    return any(abs(x - box[0]) < 0.8 and abs(y - box[1]) < 0.3 for box in others for x, y in steps)
