"""The wording of data errors: the column, the values, a row, and the line that would mend it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from fairspec.data.margins import is_totals_label
from fairspec.data.meaning import Meaning, NonconformingError, Problem
from fairspec.data.source import Source
from fairspec.data.tally import Tally, tallies
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing, counted
from fairspec.model.conditions import OneOf, Truth, tests_in
from fairspec.model.spec import Spec
from fairspec.model.values import Value, backticked, fold, quoted, value_of

_SPELLINGS = {
    "a number": "write numbers without units, and with one decimal mark throughout",
    "an ISO date": "write dates as YYYY-MM-DD; other spellings need a full year, and a day above 12 to show the order",
    "a rating": "list every level in the `score` statement",
}


@dataclass
class _Breach:
    first_row: int
    rows: int = 0
    texts: dict[str, None] = field(default_factory=dict)


def faults_in(numbered: list[Tally], meaning: Meaning, path: str | None) -> list[Diagnostic]:
    """One diagnostic for each problem that some row has."""
    breaches: dict[Problem, _Breach] = {}
    for tally in numbered:
        try:
            if meaning.keeps(tally):
                meaning.place(tally)
        except NonconformingError as error:
            breach = breaches.setdefault(error.problem, _Breach(tally.first_row))
            breach.rows += tally.rows
            breach.texts[(error.text or "")[:80]] = None
    found = []
    for problem, breach in breaches.items():
        message, advice = _wording(problem, list(breach.texts), meaning.spec)
        why = _whereabouts(breach.first_row, breach.rows, path)
        found.append(diagnose(problem.rule, message, problem.span, why=why, help=advice, path=path))
    return found


def _whereabouts(first_row: int, rows: int, path: str | None) -> str:
    place = f"data row {first_row:,} of {path or 'the frame'}"
    return f"in {place}" if rows == 1 else f"in {counted(rows, 'row')}, first in {place}"


def refuse_summary_rows(used: list[Tally], meaning: Meaning, source: Source) -> None:
    """Totals or a second header among the rows would pass for people. A value that the spec names is taken as meant."""
    columns = meaning.plan.columns
    for name, column in columns.items():
        held = {tally.texts[name] or "" for tally in used} if column.grain == "text" else set()
        for text in sorted(held):
            # A spreadsheet labels the subtotal of `Black` as `Black Total`.
            group, _, last = text.rpartition(" ")
            is_total = is_totals_label(text) or (bool(group) and group in held and is_totals_label(last))
            if not (is_total or fold(text) == fold(name)) or value_of(text) in (*column.named, *column.missing):
                continue
            if not is_total and not any(_is_header(tally) for tally in used if tally.texts[name] == text):
                continue
            rows = [tally for tally in tallies(meaning.plan, source, numbered=True) if tally.texts[name] == text]
            field, value = backticked(name), quoted(text)
            raise DataError(
                diagnose(
                    "unfit-value",
                    f"column `{name}` holds `{text}`, which looks like a {'total' if is_total else 'header'}",
                    column.span,
                    why=_whereabouts(rows[0].first_row, sum(tally.rows for tally in rows), source.path),
                    help=[
                        f"to leave such rows out, add `where {field} is missing or {field} != {value}`",
                        f"if it is a real value, list it as a group, or in `where {field} in {{ {value}, ... }}`",
                    ],
                    path=source.path,
                )
            )


def _is_header(tally: Tally) -> bool:
    return sum(fold(text or "") == fold(name) for name, text in tally.texts.items()) > 1


def _wording(problem: Problem, texts: list[str], spec: Spec) -> tuple[str, list[str]]:
    column, values = backticked(problem.column), code_listing(texts)
    holds = f"column `{problem.column}` holds {values}"
    as_missing = f"if it means no value, add `missing {quoted(texts[0])} in {column}`"
    match problem.rule:
        case "twin-columns":
            message = f"two columns are called `{problem.column}`, and they disagree: `{texts[0]}`"
            return message, ["rename or remove one of them"]
        case "missing-value":
            message = f"column `{problem.column}` is empty where a {problem.wanted} is needed"
            return message, [f"to leave such rows out, add `where {column} is not missing`"]
        case "undeclared-group":
            advice = f"add `{quoted(texts[0])}` to the list, or `Other = *` to take all the rest"
            return f"{holds}, which no group takes", [advice, as_missing]
        case "score-out-of-range":
            advice = "give the score's real range with `in LOW..HIGH`, or write `in any`"
            return f"{holds}, outside the score's range {problem.wanted}", [advice, as_missing]
    for keyword, label in (("outcome", spec.outcome), ("decision", spec.decision)):
        if label and label.span == problem.span and label.condition == Truth(problem.column):
            line = f"{keyword} {label.name} = {column} == {quoted(texts[0])} {label.polarity or ''}".strip()
            return f"{holds}, not yes or no", [f"say which value is positive, as in `{line}`", as_missing]
    return f"{holds}, not {problem.wanted}", [_SPELLINGS.get(problem.wanted, ""), as_missing]


def values_never_seen(found: list[Tally], meaning: Meaning, path: str | None) -> Iterator[Diagnostic]:
    """A misspelt value in the outcome or decision would make everyone negative without a word."""
    for label in filter(None, (meaning.spec.outcome, meaning.spec.decision)):
        for test in tests_in(label.condition):
            if not isinstance(test, OneOf) or test.levels:
                continue
            texts: Counter[str] = Counter()
            for tally in found:
                if (text := tally.texts[test.column]) is not None:
                    texts[text] += tally.rows
            held = set(map(value_of, texts))
            if unseen := [value.text for value in test.values if _is_unseen(value, held)]:
                commonest = sorted(texts, key=lambda text: (-texts[text], text))
                yield diagnose(
                    "value-never-seen",
                    f"no row has {code_listing(unseen, 'or')} in column `{test.column}`",
                    label.span,
                    why=f"the column holds {code_listing(text[:80] for text in commonest) or 'no values'}",
                    help="write the value as the data spells it",
                    path=path,
                )


def _is_unseen(value: Value, held: set[Value]) -> bool:
    """That no row has some number is an ordinary result, so long as the column holds numbers."""
    if value.number is None:
        return value not in held
    return bool(held) and all(each.number is None for each in held)
