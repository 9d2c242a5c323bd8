"""A witness as a weighted dataset that `eval` passes."""

import csv
import io
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import ceil, floor, lcm, log10, prod

from fairspec.catalog.events import EVERYONE, Event
from fairspec.catalog.expression import Amount
from fairspec.checker.questions import why_data_only
from fairspec.diagnostics import FairspecError, diagnose
from fairspec.diagnostics.wording import exact, listing
from fairspec.model.conditions import Top, columns_in, tests_in
from fairspec.model.spec import WITNESS_WEIGHT, Requirement, Spec
from fairspec.model.values import Value, fold, value_of
from fairspec.model.variables import Bin
from fairspec.solve.population import Population
from fairspec.solve.witness import Crowd, table_about
from fairspec.table.judge import judge
from fairspec.table.rows import RowFinder
from fairspec.table.table import CellTable

_FEWEST_PEOPLE = 1000
MOST_DIGITS = 60
MOST_ROWS = 1_000_000


def witness_csv(spec: Spec, dimensions: tuple[str, ...], people: Sequence[tuple[Event, Crowd]]) -> str:
    if ranked := next((each for each in spec.decisions if any(isinstance(t, Top) for t in tests_in(each.own))), None):
        message = "a witness cannot be written as rows for a decision that ranks them"
        raise FairspecError(diagnose("limit", message, ranked.span, help="read it in `--format json`"))
    finder = RowFinder(spec)
    columns = {name: spelt for name, spelt in finder.columns.items() if not name.startswith("`")}
    probabilities = spec.estimated.probabilities if spec.estimated else ()
    rows, written = [], []
    for event, crowd in sorted(people, key=_in_order):
        for scores, mass in _as_decimals(crowd, spec):
            row = finder.row(crowd.scope, event, scores)
            if row is None:
                needed = listing(exact(total / crowd.mass) for total in crowd.scores.values())
                message = f"this witness needs a score of {needed}, which no decimal can hold"
                raise FairspecError(diagnose("limit", message, path=spec.path, help="read it in `--format json`"))
            written.append((event, Crowd(crowd.scope, mass, {name: mass * each for name, each in scores.items()})))
            rows.append(([*(_cell_text(row[column]) for column in columns), *_as_probabilities(crowd, spec)], mass))
    for subject in spec.judged_subjects:
        _refuse_if_broken(*(table_about(subject, spec, dimensions, each) for each in (people, written)))
    table = table_about(spec.subjects[0], spec, dimensions, people)
    least = spec.min_group.size if spec.min_group and not spec.min_group.is_share else 0
    everyone = _people(table, [weight for _, weight in rows], least)

    if spec.weight and spec.weight.sampling and least:
        # A survey's groups are sized by their rows, whatever the weights.
        if len(rows) * least > MOST_ROWS:
            message = f"a witness that reaches this `min_group` needs more than {MOST_ROWS:,} rows"
            raise FairspecError(diagnose("limit", message, path=spec.path, help="read it in `--format json`"))
        rows *= ceil(least)

    extra = {each.column: "0" for each in spec.continuous_outcomes} | {each.column: "1" for each in spec.ranks}
    extra = {column: text for column, text in extra.items() if fold(column) not in finder.columns}
    counted = {fold(column) for each in spec.decisions if each.is_counted for column in columns_in(each.own)}
    header = [*columns.values(), *probabilities, *extra, spec.weight.column if spec.weight else WITNESS_WEIGHT]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(_inert, header))
    for values, weight in rows:
        size, cells = exact(weight * everyone), zip([*columns, *probabilities], values, strict=True)
        writer.writerow(
            [*(size if name in counted and text == "1" else text for name, text in cells), *extra.values(), size]
        )
    return output.getvalue()


def _as_probabilities(crowd: Crowd, spec: Spec) -> list[str]:
    """Everyone's group is certain."""
    if spec.estimated is None:
        return []
    own = dict(crowd.scope).get(spec.estimated.name, spec.estimated.groups[0].name)
    return [str(int(group.name == own)) for group in spec.estimated.groups]


def _in_order(people: tuple[Event, Crowd]) -> tuple[object, ...]:
    event, crowd = people
    return crowd.scope, list(event.values.values()), [total / crowd.mass for total in crowd.scores.values()]


def _as_decimals(crowd: Crowd, spec: Spec) -> Iterator[tuple[dict[str, Fraction], Fraction]]:
    """Its people, split among scores that a file can hold."""
    scores = [score for score in spec.scores if score.name in crowd.scores]
    splits = (_decimal_scores(crowd.scores[each.name] / crowd.mass, spec.segments(each, each.bins)) for each in scores)
    for chosen in product(*splits):
        values = {score.name: value for score, (value, _) in zip(scores, chosen, strict=True)}
        yield values, prod((share for _, share in chosen), start=crowd.mass)


def _people(table: CellTable, weights: list[Fraction], least: Amount) -> Amount:
    """How many to write in all: enough for whole counts, and for `eval` to judge the groups that `check` did."""
    spec, population = table.spec, Population(table.spec, table.spec.tables)
    divisions = (grouping + each.given for each in spec.requirements for grouping in each.across if each.group_claims)
    scopes = (scope for names in divisions for scope in table.scopes(names)) if least else ()
    people = lcm(*(weight.denominator for weight in weights))
    if excused := [table.size(scope) for scope in scopes if not population.is_judged(scope, EVERYONE)]:
        # With more people these groups would be judged, so the weights are decimals.
        most = least / Fraction(max(excused)) / people
        step = Fraction(10) ** (floor(log10(most)) - 2)
        return people * step * (ceil(most / step) - 1)
    while people < _FEWEST_PEOPLE or people * min(sums["mass"] for sums in table.cells.values()) < least:
        people *= 10
    if people > 10**MOST_DIGITS:
        message = f"an exact witness for this spec needs counts of more than {MOST_DIGITS} digits"
        advice = "declare `shares`, or read the fractions in `--format json`"
        raise FairspecError(diagnose("limit", message, path=spec.path, help=advice))
    return people


def _refuse_if_broken(meant: CellTable, written: CellTable) -> None:
    """A score on an edge such as 1/3 is written a hair away from it, which an exact requirement notices."""
    for each in meant.spec.requirements if written.cells != meant.cells else ():
        if (
            each.subject == meant.subject
            and not why_data_only(each)
            and _fails(each, written)
            and not _fails(each, meant)
        ):
            message = "this witness has scores that no decimal can hold, and rounding them breaks this requirement"
            advice = "choose `bins` whose edges are decimals, or allow a tolerance"
            raise FairspecError(diagnose("limit", message, each.span, help=advice))


def _fails(requirement: Requirement, table: CellTable) -> bool:
    return any(finding.verdict == "fail" for finding in judge(requirement, table, lambda *_: True))


def _decimal_scores(mean: Fraction, segments: tuple[Bin, ...]) -> Iterator[tuple[Fraction, Fraction]]:
    """Scores that a file can hold, in the segment of `mean`, and the shares of them that give that mean."""
    segment = next(each for each in segments if mean in each)
    for places in range(1, 15):
        low, high = (Fraction(rounded(mean * 10**places), 10**places) for rounded in (floor, ceil))
        if low in segment and high in segment:
            break
    else:
        # No decimal lies on an edge such as 1/3. Staying in the bin matters more than the last place of the mean.
        low = high = low if low in segment else high
    if low == high:
        yield low, Fraction(1)
    else:
        yield from ((low, (high - mean) / (high - low)), (high, (mean - low) / (high - low)))


def _cell_text(value: Value | None) -> str:
    if value is None:
        return ""
    return exact(value.key) if isinstance(value.key, Fraction) else _inert(value.text)


def _inert(text: str) -> str:
    """A leading space stops a spreadsheet from running the text as a formula, and `eval` ignores it."""
    return f" {text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) and value_of(text).number is None else text
