"""The frontier's part of a page. It is an extra, so its cost is bounded and its failure never loses the page."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from fairspec.data.options import ReadOptions
from fairspec.diagnostics import FairspecError, SpecError
from fairspec.evaluator.evidence import Evidence
from fairspec.model.claims import Parity
from fairspec.model.spec import Spec
from fairspec.optimize.report import TradeoffReport
from fairspec.report.frontier_plot import frontier_figure
from fairspec.report.html.page import fragment_of
from fairspec.report.html.svg import inline_svg

SECONDS = 5
_TIMEOUT_WITHOUT_DATA = 30
"""The solver then counts its work, and this allows about `SECONDS` of it."""
MOST_GROUPS = 50
_ELSEWHERE = "`fairspec tradeoff` works it out by itself"


class Frontier(NamedTuple):
    drawing: Markup | None
    notes: list[str]


def frontier_of_data(evidence: Evidence) -> Frontier | None:
    """Without a score there are no thresholds to try, and the limit at the spec's beliefs stands in."""
    spec, table = evidence.spec, evidence.counts.table
    if not spec.score:
        return frontier_of_beliefs(spec)
    if not _applies(spec):
        return None
    if not evidence.can_reread:
        return Frontier(None, ["this is not shown, because the data cannot be read a second time", _ELSEWHERE])
    if len({tuple(map(cell.get, table.dimensions)) for cell in table.cells}) > MOST_GROUPS:
        return Frontier(None, [f"this is not shown for more than {MOST_GROUPS} groups", _ELSEWHERE])
    return _swept(spec, list(evidence.paths), evidence.options)


def frontier_of_beliefs(spec: Spec) -> Frontier | None:
    return _swept(spec, None, None) if _applies(spec) and spec.tables else None


def frontier_fragment(report: TradeoffReport) -> str:
    """The notebook display of a frontier."""
    return fragment_of("tradeoff.html", frontier=_shown(report))


def _applies(spec: Spec) -> bool:
    claims = (claim for each in spec.requirements for claim in each.claims)
    return bool(spec.outcome and spec.decision) and any(isinstance(claim, Parity) for claim in claims)


def _swept(spec: Spec, data: object, options: ReadOptions | None) -> Frontier | None:
    with suppress(Exception):
        from fairspec.optimize.run import tradeoff

        try:
            return _shown(tradeoff(spec, data, options, timeout=_TIMEOUT_WITHOUT_DATA if data is None else SECONDS))
        except SpecError:  # The spec has no frontier.
            return None
        except FairspecError:
            pass
    return Frontier(None, ["this could not be worked out here; `fairspec tradeoff` gives it, or says why not"])


def _shown(report: TradeoffReport) -> Frontier:
    is_perfect = all(each.objective is not None and each.objective > 1 - 1e-6 for each in report.frontier)
    if report.basis == "beliefs" and report.maximize == "accuracy" and is_perfect:
        # A flat line at 100% would tell a reviewer that fairness is free.
        perfect = "a system that never made a mistake would meet these requirements, so the spec alone sets no price"
        return Frontier(None, [perfect, "for a real system's price, run `fairspec tradeoff` on data with its scores"])
    reach = "a threshold on the score" if report.basis == "data" else "any way of deciding, at the spec's beliefs,"
    lead = f"the plot shows the best `{report.maximize}` that {reach} can reach, as more difference between groups is "
    notes = [lead + "allowed"]
    notes += [f"relaxed: `{' '.join(each.text.split())}`" for each in report.varied]
    notes += [f"left out: `{' '.join(each.text.split())}`" for each in report.skipped]
    if report.today and report.today.dominated:
        notes.append("today's decision is dominated: thresholds by group do better, and are no less fair by this test")
    drawing = inline_svg(partial(_figure, report), f"The best {report.maximize} at each tolerance")
    return Frontier(drawing, [*notes, *report.notes])


def _figure(report: TradeoffReport) -> Figure:
    figure = frontier_figure(report)
    figure.set_size_inches(5.8, 4)
    figure.axes[0].set_title("", loc="left")
    return figure
