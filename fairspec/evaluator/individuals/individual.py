"""`individual_fairness`: rows that are close are treated alike (Dwork et al., 2012)."""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from fairspec.data.people import People
from fairspec.data.variables import UnusableColumnError, neither
from fairspec.diagnostics.wording import code_listing, counted, exact
from fairspec.evaluator.individuals.columns import variable_in
from fairspec.evaluator.individuals.neighbours import (
    Axis,
    Indices,
    NeighbourTree,
    batches,
    equal_only,
    exact_sum,
    within_deviations,
    within_gap,
)
from fairspec.evaluator.individuals.result import AuditResult
from fairspec.evaluator.report import Part
from fairspec.model.claims import Individual
from fairspec.model.spec import Spec
from fairspec.model.values import backticked
from fairspec.model.variables import Subject
from fairspec.table.judge import Verdict
from fairspec.table.ranks import Floats

WORST_PAIRS = 5


def audit_individuals(spec: Spec, subject: Subject, claim: Individual, people: People) -> AuditResult:
    if absent := [name for name in claim.columns if name in people.absent]:
        return AuditResult("inconclusive", f"the data has no column {code_listing(absent, 'or')}")
    has_score, given = subject.score is not None, subject.score or subject.decision
    assert given is not None
    treatment = people.values[given.name]
    counts = (people.weight > 0) & ~np.isnan(treatment)
    if not counts.any():
        return AuditResult("inconclusive", "nobody has a score")
    try:
        read = {name: _read(spec, name, people.columns[name][counts]) for name in claim.columns}
    except UnusableColumnError as error:
        return AuditResult("inconclusive", str(error))
    treatment, weight, numbers = treatment[counts], people.weight[counts], people.row[counts]
    known = {name: ~np.isnan(values) for name, (values, _) in read.items()}
    whole = np.flatnonzero(np.logical_and.reduce(list(known.values())))
    numeric = [name for name, (_, is_numeric) in read.items() if is_numeric]
    others = [name for name in read if name not in numeric]

    is_wronged, is_compared, parts = np.zeros(len(weight), bool), np.zeros(len(weight), bool), []
    if len(whole):
        axes = [_numeric_axis(read[name][0], weight, known[name], whole, claim.distance) for name in numeric]
        if others:
            labels = pd.DataFrame({name: read[name][0][whole] for name in others})
            axes.append(equal_only(labels.groupby(others).ngroup().to_numpy().astype(np.int64)))
        tree = NeighbourTree(axes)
        wronged, pairs = _compare(tree, treatment[whole], claim.within)
        is_wronged[whole[wronged]] = True
        is_compared[whole] = tree.has_neighbour(known=wronged)
        for low, high, gap in pairs:
            first, second = sorted(numbers[whole[[low, high]]].tolist())
            differ = f"their scores differ by {gap:.6g}" if has_score else "their decisions differ"
            words = f"data rows {first:,} and {second:,} are close, and {differ}"
            parts.append(Part(words=words, value=gap, rows=(first, second)))

    share = float(weight[is_wronged].sum() / weight.sum())
    is_over = share > claim.excepted
    if is_wronged.any() and abs(share - claim.excepted) < 1e-12:
        is_over = exact_sum(weight[is_wronged]) > claim.excepted * exact_sum(weight)
    verdict: Verdict = "fail" if is_over else "pass"
    differs = f"whose score differs by more than {exact(claim.within)}" if has_score else "with another decision"
    weighted = " by weight" if (weight != 1).any() else ""
    found = f"{int(is_wronged.sum()):,} of {counted(len(weight), 'row')} ({share * 100:.3g}%{weighted})"
    summary = f"{found} have a close neighbour {differs}"
    if lacking := [name for name in read if not known[name].all()]:
        # Such a row might be close to any number of others, so no `except` covers it.
        verdict = "fail" if is_over else "inconclusive"
        tests = " and ".join(f"{backticked(name)} is not missing" for name in lacking)
        summary += f", but {counted(len(weight) - len(whole), 'row')} with no {code_listing(lacking, 'or')}"
        summary += f" could not be compared; to judge only the others, add `where {tests}`"
    return AuditResult(
        verdict,
        summary,
        value=share,
        limit=float(claim.excepted),
        parts=tuple(parts),
        assumptions=(_likeness(claim, numeric, others),),
        coverage=float(weight[is_compared].sum() / weight.sum()),
    )


def _likeness(claim: Individual, numeric: list[str], categories: list[str]) -> str:
    rules = []
    if numeric:
        rules.append(f"within {exact(claim.distance)} standard deviations on {code_listing(numeric)}")
    if categories:
        rules.append(f"equal on {code_listing(categories)}")
    return f"rows are alike when they are {', and '.join(rules)}"


def _read(spec: Spec, name: str, column: "pd.Series[Any]") -> tuple[Floats, bool]:
    """Numbers, or else codes, and which of the two."""
    variable = variable_in(spec, name, column)
    if column.dtype.kind == "f" and np.isinf(column.to_numpy(float, na_value=np.nan)).any():
        raise neither(name, "inf")
    if variable.stray_word:
        # Compared as text, close numbers would never be neighbours, and the requirement would pass for that reason.
        raise neither(name, variable.stray_word)
    return variable.values, variable.numeric


def _numeric_axis(values: Floats, weight: Floats, known: Any, whole: Indices, distance: Fraction) -> Axis:
    """The deviation is over every row that has this value, even one that lacks another."""
    axis = within_deviations(values[known], weight[known], distance)
    return axis._replace(rank=axis.rank[(np.cumsum(known) - 1)[whole]])


def _compare(tree: NeighbourTree, scores: Floats, within: Fraction) -> tuple[Indices, list[tuple[int, int, float]]]:
    """The rows that have a neighbour more than `within` away in score, and the worst pairs."""
    level, first, last, _ = within_gap(scores, within)
    top = len(last) - 1

    above = tree.any_above(level, tree.order, last[level[tree.order]] + 1)
    lower, higher = tree.order[above >= 0], above[above >= 0]
    is_wronged = np.zeros(len(scores), bool)
    is_wronged[lower] = True
    # Only a row that has a neighbour above it can be the one below another.
    downwards = np.where(is_wronged, top - level, -1)
    is_wronged[higher] = True
    rest = tree.order[~is_wronged[tree.order]]
    is_wronged[rest[tree.any_above(downwards, rest, top - first[level[rest]] + 1) >= 0]] = True
    return np.flatnonzero(is_wronged), _worst(tree, scores, level, lower, higher)


def _worst(
    tree: NeighbourTree, scores: Floats, level: Indices, lower: Indices, higher: Indices
) -> list[tuple[int, int, float]]:
    """The rows that are furthest below a neighbour, each with that neighbour. `higher` has one for each of `lower`."""
    if not len(lower):
        return []
    peaks, distinct = tree.peaks(level), np.unique(scores)
    gaps = scores[higher] - scores[lower]
    widest = np.argsort(-gaps, kind="stable")[:WORST_PAIRS]
    # A few rows from all over set a high bar early, which ends most later searches near the root.
    few = np.arange(0, len(lower), len(lower) // 256 + 1)
    for batch in (few, *batches(np.arange(len(lower)))):
        bar = gaps[widest[-1]]
        least = np.maximum(np.searchsorted(distinct, scores[lower[batch]] + bar, "right"), level[higher[batch]] + 1)
        found = tree.search(peaks, lower[batch], least, highest=True)
        better = batch[found >= 0]
        higher[better] = found[found >= 0]
        gaps[better] = scores[higher[better]] - scores[lower[better]]
        widest = np.union1d(widest, better)
        widest = widest[np.lexsort((lower[widest], -gaps[widest]))[:WORST_PAIRS]]
    return [(int(lower[at]), int(higher[at]), float(f"{gaps[at]:.15g}")) for at in widest]
