"""The frontier as a picture."""

import warnings
from io import BytesIO
from textwrap import wrap

from matplotlib import rc_context
from matplotlib.figure import Figure

from fairspec.optimize.report import Point, TradeoffReport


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
    axes.set_ylabel(_short(report.maximize, 45), parse_math=False)
    axes.set_title(_short(report.title or "What fairness costs", 70), parse_math=False, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e4e4e4")
    axes.legend(frameon=False, loc="best")
    return figure


def _short(text: str, most: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def frontier_picture(report: TradeoffReport, kind: str) -> bytes:
    """An `svg` or `png` file that can travel alone: it carries the notes, and what was not held."""
    figure = frontier_figure(report)
    notes = [*(f"Not held: {_short(each.text, 90)}" for each in report.skipped[:5]), *report.notes]
    lines = [line for note in notes for line in wrap(_short(note, 300), 125)]
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=7, color="#444444", parse_math=False)
    figure.set_figheight(figure.get_figheight() + 0.12 * len(lines))
    picture = BytesIO()
    with rc_context({"svg.hashsalt": "fairspec"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(picture, format=kind, dpi=150, metadata={"Date": None} if kind == "svg" else None)
    return picture.getvalue()
