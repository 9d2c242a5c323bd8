"""`require prediction_sensitivity within X except P%`."""

from fractions import Fraction

import numpy as np
import pandas as pd

from fairspec.data.people import People
from fairspec.diagnostics import DataError
from fairspec.diagnostics.wording import exact, listing, percent
from fairspec.evaluator.individuals.finding import AuditFinding
from fairspec.evaluator.individuals.model import Model
from fairspec.evaluator.individuals.sensitivity.gauge import Gauge, Protected
from fairspec.evaluator.individuals.sensitivity.inputs import Floats
from fairspec.evaluator.report import Part
from fairspec.model.claims import Sensitivity
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.model.values import fold

ROUNDING = 1e-12
MOST_SHOWN = 5


def audit(spec: Spec, requirement: Requirement, people: People, model: Model | None) -> AuditFinding:
    """The value is the share of people over the tolerance, for the attribute that is worst for each."""
    claim = requirement.claims[0]
    assert isinstance(claim, Sensitivity)
    if model is None:
        return AuditFinding(
            "inconclusive", "it needs the model: pass `--model module:attribute`, or `model=` in Python"
        )
    used = np.flatnonzero(people.weight > 0)
    frame, weight = people.columns[list(model.inputs)].iloc[used], people.weight[used]
    protected, obstacles = [], []
    for grouping in requirement.across:
        each = _protected(spec, grouping, people, model)
        each = each._replace(group=each.group[used])
        if obstacle := each.obstacle():
            obstacles.append(obstacle)
        else:
            protected.append(each)
    if not protected:
        return AuditFinding("inconclusive", listing(obstacles))
    try:
        gauge = Gauge.fit(frame, protected, weight)
    except DataError as refusal:
        return AuditFinding("inconclusive", refusal.diagnostics[0].message)
    parts = np.concatenate([batch.worst() for batch in gauge.batches(model, frame)])
    sensitivity = parts.sum(axis=1)
    over, flat = sensitivity > float(claim.within) + ROUNDING, np.isnan(sensitivity)
    share, unknown = (Fraction(weight[rows].sum()) / Fraction(weight.sum()) for rows in (over, flat))
    summary = f"{percent(share)} of people have a sensitivity over {exact(claim.within)}"
    if not flat.all():
        summary += f"; the highest is {np.nanmax(sensitivity):.3g}"
    if share + unknown > claim.excepted and unknown:
        obstacles.append(f"no single input moves the score of {percent(unknown)} of people, so theirs is not known")
    is_undecided = bool(obstacles) and share <= claim.excepted
    worst = np.flatnonzero(over)[np.argsort(-sensitivity[over], kind="stable")[:MOST_SHOWN]]
    rows = tuple(people.row[used[worst]].tolist())
    breakdown = _inputs_responsible(model, parts[over], weight[over])
    if rows:
        words = f"the most sensitive {'rows are' if len(rows) > 1 else 'row is'} {listing(map(str, rows))}"
        breakdown.append(Part(words=words, value=sensitivity[worst[0]], rows=rows))
    return AuditFinding(
        "inconclusive" if is_undecided else "fail" if share > claim.excepted else "pass",
        "; ".join(obstacles if is_undecided else [summary, *obstacles]),
        value=None if is_undecided else float(share),
        limit=float(claim.excepted),
        parts=tuple(breakdown),
        assumptions=("each input reveals the group by itself: a proxy made only by combining inputs is not seen",),
    )


def _protected(spec: Spec, grouping: Grouping, people: People, model: Model) -> Protected:
    names = {fold(name) for attribute in grouping for name in (attribute, spec.column_of(attribute))}
    groups = pd.DataFrame({attribute: people.groups[attribute] for attribute in grouping})
    numbered = groups.groupby(list(grouping), observed=True).ngroup().fillna(-1).to_numpy(dtype=int)
    return Protected(" * ".join(grouping), tuple(name for name in model.inputs if fold(name) in names), numbered)


def _inputs_responsible(model: Model, parts: Floats, weight: Floats) -> list[Part]:
    totals = weight @ parts
    ranked = [place for place in np.argsort(-totals, kind="stable")[:MOST_SHOWN] if totals[place] > totals.sum() / 100]
    shares = {model.inputs[place]: totals[place] / totals.sum() for place in ranked}
    return [
        Part(words=f"`{name}` accounts for {percent(share)} of their sensitivity", value=share)
        for name, share in shares.items()
    ]
