"""Dots with intervals, and calibration curves. Shape and hatching carry the meaning, and colour only repeats it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, MaxNLocator

from fairspec.evaluator.evidence import Curve
from fairspec.report.html.svg import FAINT, GREY, INK, RED, WIDTH
from fairspec.report.html.words import shortened
from fairspec.report.terminal import plain

DRAWABLE = 1e100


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
    start, end = _frame(axes, [dot], [limit, *[0.0] * from_zero], scale, "")
    for barred, is_barred in (((limit, end), ">" not in must_be), ((start, limit), "<" not in must_be)):
        if is_barred:
            axes.axvspan(*barred, facecolor="#fdf3f2", edgecolor="#e3aaa5", hatch="////", linewidth=0)
    axes.axvline(limit, color=RED, linewidth=1.5)
    axes.set(ylim=(-0.6, 1.1), yticks=[])

    def side(at: float) -> str:
        return ("left", "center", "right")[sum((at - start) / (end - start) > mark for mark in (0.2, 0.8))]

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
    _frame(axes, dots, [0.0] * (is_rate and len(dots) < 9), 100 if is_rate else 1, "%" * is_rate)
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


def calibration_plot(curve: Curve, everyone: Curve, extent: tuple[float, float], is_probability: bool) -> Figure:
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
    return next(short for most in range(30, 2, -1) if _inches(short := shortened(text, most)) <= inches or most == 3)


@lru_cache(maxsize=1024)
def _inches(text: str) -> float:
    """In matplotlib's own bold face, which is as wide as any that a browser is likely to use."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(weight="bold"), False)[0] / 72
