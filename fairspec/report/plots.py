"""Every drawing, and the only user of matplotlib. Shape and hatching carry the meaning, and colour only repeats it."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256
from html import escape
from io import BytesIO, StringIO
from statistics import fmean
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from fairspec.optimize.report import Point, TradeoffReport
from fairspec.report.graph import UNFAIR_COLOUR, Picture
from fairspec.report.terminal import plain

if TYPE_CHECKING:
    from fairspec.evaluator.evidence import CalibrationCurve, ErrorCurve

DRAWABLE = 1e100
"""A larger figure would overflow an axis."""
_BOXES_IN_A_ROW = 3
"""A fuller layer of a graph takes more rows."""
INK, GREY, FAINT, RED = "#1c2430", "#5b6572", "#dfe3e8", "#b3261e"
WIDTH = 5.0
"""In inches: narrow enough that its text can be read on a phone."""

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairspec",
    "text.parse_math": False,
    "font.size": 11.5,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "hatch.linewidth": 0.6,
}


def inline_svg(draw: Callable[[], Figure], description: str) -> str:
    """The user's own matplotlib settings neither affect it nor are changed."""
    text = StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # The browser sets the text.
        draw().savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    opening, body = re.split(r"(?<=>)", text.getvalue()[text.getvalue().index("<svg") :], maxsplit=1)
    (box,) = re.findall(r'viewBox="([^"]*)"', opening)
    # Its style sheet would apply to the whole document, and its ids must differ from those of other figures.
    body = re.sub(r"<style.*?</style>", "", re.sub(r'<g id="[^"]*"', "<g", body), flags=re.DOTALL)
    prefix = "f" + sha256((description + body).encode(errors="replace")).hexdigest()[:8]
    body = re.sub(r"<[^>]*>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", tag[0]), body)
    body = re.sub(r"\s*\n\s*", " ", body)
    return f'<svg viewBox="{box}" role="img" aria-label="{escape(plain(description))}">{body}'


class Dot(NamedTuple):
    """An end that is `None` is open."""

    label: str
    value: float
    low: float | None
    high: float | None
    text: str
    is_worst: bool = False


def limit_plot(dot: Dot, limit: float, must_be: str, limit_text: str, scale: float, from_zero: bool) -> Figure:
    figure = Figure(figsize=(WIDTH, 1.25))
    axes = figure.add_axes((0.04, 0.24, 0.92, 0.54))
    start, end = _frame(axes, [dot], [limit, 0.0] if from_zero else [limit], scale, "")
    for barred, is_barred in (((limit, end), ">" not in must_be), ((start, limit), "<" not in must_be)):
        if is_barred:
            axes.axvspan(*barred, facecolor="#fdf3f2", edgecolor="#e3aaa5", hatch="////", linewidth=0)
    axes.axvline(limit, color=RED, linewidth=1.5)
    axes.set(ylim=(-0.6, 1.1), yticks=[])

    def side(at: float) -> str:
        along = (at - start) / (end - start)
        return "right" if along > 0.8 else "center" if along > 0.2 else "left"

    axes.text(limit, 1.22, limit_text, color=RED, ha=side(limit))
    backing = {"facecolor": "white", "linewidth": 0, "pad": 1.5}
    axes.text(dot.value, 0.42, dot.text, weight="bold", ha=side(dot.value), bbox=backing)
    return figure


def group_plot(dots: Sequence[Dot], is_rate: bool) -> Figure:
    labels = [_fitted(plain(dot.label), 2.2) for dot in dots]
    left, right = max(map(_inches, labels)) + 0.2, min(max(_inches(dot.text) for dot in dots) + 0.2, 1.6)
    height = 0.35 + len(dots) * (0.3 if len(dots) < 9 else 0.22)
    figure = Figure(figsize=(WIDTH, height))
    axes = figure.add_axes((left / WIDTH, 0.3 / height, 1 - (left + right) / WIDTH, 1 - 0.35 / height))
    scale, unit = (100, "%") if is_rate else (1, "")
    _frame(axes, dots, [0.0] if is_rate and len(dots) < 9 else [], scale, unit)
    axes.set(ylim=(len(dots) - 0.5, -0.5), yticks=[])
    axes.grid(axis="x", color=FAINT, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.hlines(range(len(dots)), *axes.get_xlim(), color=FAINT, linewidth=0.5, zorder=1)
    across = axes.get_yaxis_transform()
    for row, (dot, label) in enumerate(zip(dots, labels, strict=True)):
        weight = "bold" if dot.is_worst else "normal"
        axes.text(-0.03, row, label, transform=across, ha="right", va="center", weight=weight)
        axes.text(1.04, row, dot.text, transform=across, va="center", weight=weight)
    return figure


def calibration_plot(
    curve: "CalibrationCurve", everyone: "CalibrationCurve", extent: tuple[float, float], is_probability: bool
) -> Figure:
    figure = Figure(figsize=(2.7, 2.4))
    axes = figure.add_axes((0.21, 0.21, 0.73, 0.74))
    if is_probability:
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    axes.plot(*list(zip(*everyone.points, strict=True))[:2], color=GREY, linestyle="--", linewidth=1.2)
    scores, rates, lows, highs = zip(*curve.points, strict=True)
    axes.vlines(scores, lows, highs, color=INK, linewidth=0.8)
    axes.plot(scores, rates, "o-", color=INK, markersize=4, linewidth=1.4)
    margin = (extent[1] - extent[0]) * 0.04 or 1
    axes.set(xlim=(extent[0] - margin, extent[1] + margin), ylim=(-0.03, 1.03), xlabel="score")
    axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def _frame(axes: Axes, dots: Sequence[Dot], marks: Sequence[float], scale: float, unit: str) -> tuple[float, float]:
    """Draw the dots, a row each, on an axis that also holds `marks`."""
    ends = [x for dot in dots for x in (dot.value, dot.low, dot.high) if x is not None and abs(x) < DRAWABLE]
    least, most = min([*ends, *marks]), max([*ends, *marks])
    margin = max((most - least) * 0.07, abs(most) * 1e-6) or 0.05
    start, end = least - margin, most + margin
    lows = [start if dot.low is None else max(dot.low, start) for dot in dots]
    highs = [end if dot.high is None else min(dot.high, end) for dot in dots]
    axes.hlines(range(len(dots)), lows, highs, color=INK, linewidth=1.6, zorder=3)
    for is_worst, marker in ((False, "o"), (True, "D")):
        rows = [row for row, dot in enumerate(dots) if dot.is_worst == is_worst]
        fill = INK if is_worst else "white"
        axes.plot([dots[row].value for row in rows], rows, marker, color=INK, markerfacecolor=fill, zorder=4)
    axes.set_xlim(start, end)
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(3 if len(dots) > 8 else 5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x * scale + 0:.6g}{unit}"))
    return start, end


def _fitted(text: str, inches: float) -> str:
    return next(short for most in range(30, 2, -1) if _inches(short := _shortened(text, most)) <= inches or most == 3)


@lru_cache(maxsize=1024)
def _inches(text: str) -> float:
    """In matplotlib's own bold face, which is as wide as any that a browser is likely to use."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(weight="bold"), False)[0] / 72


def _shortened(text: str, most: int) -> str:
    """The middle goes, since long names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def graph_plot(picture: Picture) -> Figure:
    """In layers, from causes down to effects."""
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
        axes.text(x, y - 0.07 * bool(box.roles), _shortened(box.name, 16), ha="center", va="center")
        axes.text(x, y + 0.13, _shortened(", ".join(box.roles), 22), ha="center", va="center", size=9, color=GREY)
    for arrow in picture.arrows:
        start, end = places[arrow.start], places[arrow.end]
        is_unfair, is_confounded = arrow.kind == "unfair", arrow.kind == "confounded"
        if _is_blocked(start, end, list(places.values())):
            bend = _detour(start, end) * (-0.9 if is_confounded else 1)
        else:
            bend = 0.35 if is_confounded else 0.0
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
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(box.key for box in picture.boxes)
    graph.add_edges_from((each.start, each.end) for each in picture.arrows if each.kind != "confounded")
    places: dict[str, tuple[float, float]] = {}
    y = 0.0
    for layer in nx.topological_generations(graph):
        layer.sort(key=lambda key: fmean([places[cause][0] for cause in graph.predecessors(key)] or [0]))
        for first in range(0, len(layer), _BOXES_IN_A_ROW):
            row = layer[first : first + _BOXES_IN_A_ROW]
            places |= {key: (WIDTH * (at + 0.5) / len(row), y) for at, key in enumerate(row)}
            y += 1
    return places


def _is_blocked(start: tuple[float, float], end: tuple[float, float], boxes: list[tuple[float, float]]) -> bool:
    """Whether a straight arrow would pass behind another box."""
    steps = [(start[0] + (end[0] - start[0]) * at / 40, start[1] + (end[1] - start[1]) * at / 40) for at in range(40)]
    others = [box for box in boxes if box not in (start, end)]
    return any(abs(x - box[0]) < 0.8 and abs(y - box[1]) < 0.3 for box in others for x, y in steps)


def _detour(start: tuple[float, float], end: tuple[float, float]) -> float:
    """How far an arrow bends to pass round the boxes. A long one bends less, to stay inside the figure."""
    side = 1 if start[0] + end[0] <= WIDTH else -1
    rows = abs(end[1] - start[1])
    return side * (min(0.95, 2.3 / rows) if rows else 0.25)


def frontier_figure(report: TradeoffReport) -> Figure:
    """Lines differ in dash and marker as well as in colour. The caller shows `report.notes` beside it."""
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()

    def draw(points: tuple[Point, ...], label: str, **style: object) -> None:
        heights = [float("nan") if each.objective is None else each.objective for each in points]
        if not any(each.objective is not None for each in points):
            label += " (none meets the requirements)"
        axes.plot([each.tolerance for each in points], heights, label=label, markersize=4, **style)  # type: ignore[arg-type]

    if report.basis == "data":
        draw(report.frontier, "a threshold for each group", color="#0b5cad", marker="o")
        draw(report.single_threshold, "one threshold for everyone", color="#b35900", marker="s", linestyle="--")
    else:
        draw(report.frontier, "the limit for any predictor", color="#0b5cad", marker="o")
    if (today := report.today) and today.tolerance is not None and today.objective is not None:
        label = "today's decision" + (" (dominated)" if today.dominated else "")
        axes.plot([today.tolerance], [today.objective], "*", color="black", markersize=13, label=label)
    axes.update_datalim([(each.tolerance, 0) for each in report.frontier], updatey=False)
    axes.autoscale_view()
    axes.set_xlabel("tolerance (0 is exact; further right allows more unfairness)")
    axes.set_ylabel(_truncated(report.maximize, 45), parse_math=False)
    axes.set_title(_truncated(report.title or "What fairness costs", 70), parse_math=False, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e4e4")
    axes.legend(frameon=False, loc="best")
    return figure


def _truncated(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def frontier_picture(report: TradeoffReport, kind: str) -> bytes:
    """An `svg` or `png` file that can travel alone: it carries the notes, and what was not held."""
    figure = frontier_figure(report)
    notes = [*(f"Not held: {_truncated(each.text, 90)}" for each in report.skipped[:5]), *report.notes]
    lines = [line for note in notes for line in wrap(_truncated(note, 300), 125)]
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7, color="#444444", parse_math=False)
    figure.set_figheight(figure.get_figheight() + 0.12 * len(lines))
    picture = BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "fairspec"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(picture, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    return picture.getvalue()


def error_plot(curve: "ErrorCurve", factor: int, measure: str) -> Figure:
    figure = Figure(figsize=(WIDTH, 3.2), layout="constrained")
    axes = figure.add_subplot()
    errors = [100 * each[0] for each in curve.points]
    least, most = ([factor * each[side] for each in curve.points] for side in (1, 2))
    axes.fill_between(errors, least, most, facecolor=FAINT, edgecolor=INK, linewidth=1.2)
    axes.axhline(factor * curve.limit, color=RED, linestyle="--", linewidth=1.2)
    on_right, on_top = axes.get_yaxis_transform(), axes.get_xaxis_transform()
    axes.text(0.99, factor * curve.limit, "limit", transform=on_right, color=RED, ha="right", va="bottom")
    axes.plot(
        [100 * end for end in curve.declared],
        [0, 0],
        transform=on_top,
        color=INK,
        linewidth=6,
        marker="|",
        clip_on=False,
        solid_capstyle="butt",
    )
    if curve.tipping is not None:
        axes.axvline(100 * curve.tipping, color=INK, linestyle=":", linewidth=1.2)
        axes.text(100 * curve.tipping, 1.02, f"tips at {curve.tipping:.1%}", transform=on_top, ha="center")
    axes.set_xlabel("assumed error" if curve.belief.belief != "unknown" else "assumed share")
    axes.set_ylabel(
        f"{measure}, in points"
        if factor == 100 and measure == "gap"
        else f"{measure}, in %"
        if factor == 100
        else measure
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}%"))
    return figure


def frontier_plot(report: TradeoffReport) -> Figure:
    """For a page, which gives it a heading of its own."""
    figure = frontier_figure(report)
    figure.set_size_inches(5.8, 4)
    figure.axes[0].set_title("", loc="left")
    return figure
