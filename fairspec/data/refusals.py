"""The wording of data errors: the column, the values, a row, and each reading that would mend it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fairspec.data.classify import Classifier, Fault, NonconformingError
from fairspec.data.plan import Column
from fairspec.data.relation import Relation
from fairspec.data.tally import Tally, text_of
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.diagnostics.wording import closest, code_listing, counted
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    IsMissing,
    Logic,
    OneOf,
    Ordered,
    Truth,
    columns_in,
    one_of,
)
from fairspec.model.spec import Spec
from fairspec.model.values import backticked, quoted, value_of
from fairspec.model.variables import Indicator

_MOST_READINGS = 4
_SPELLINGS = {
    "a number": "write numbers without units, and with one decimal mark throughout",
    "an ISO date": "write dates as YYYY-MM-DD; other spellings need a full year, and a day above 12 to show the order",
    "a class": "list every class in the braces, or give the rest to one with `Other = *`",
    "a number of people": "`counts` takes how many had a yes, not a rate",
    "a rank of 1 or more": "the first place is 1; if these count from 0, add 1 to them",
    "a rating": "list every level in the `score` statement",
}


@dataclass
class _Breach:
    first_row: int
    rows: int = 0
    texts: dict[str, None] = field(default_factory=dict)


def faults_in(numbered: Iterable[Tally], classifier: Classifier, path: str | None) -> list[Diagnostic]:
    """One diagnostic for each problem that some row has."""
    breaches: dict[Fault, _Breach] = {}
    decisions: dict[Span | None, set[str | None]] = defaultdict(set)
    for tally in numbered:
        try:
            if all(classifier.filtered(tally)):
                values = classifier.place(tally).values
                for each in classifier.spec.decisions:
                    decisions[each.span].add(values[each.name])
        except NonconformingError as error:
            breach = breaches.setdefault(error.problem, _Breach(tally.first_row))
            breach.rows += tally.rows
            ends = tally.extents.get(error.problem.column) if value_of(error.text or "").number else None
            breach.texts |= dict.fromkeys(text or "" for text in (map(text_of, ends) if ends else [error.text]))
    found = []
    for problem, breach in breaches.items():
        message, advice = _wording(problem, list(breach.texts), classifier, len(decisions[problem.span]) < 2)
        why = whereabouts(breach.first_row, breach.rows, path)
        found.append(diagnose(problem.rule, message, problem.span, why=why, help=advice, path=path))
    return found


def whereabouts(first_row: int, rows: int, path: str | None) -> str:
    place = f"data row {first_row:,} of {path or 'the frame'}"
    return f"in {place}" if rows == 1 else f"in {counted(rows, 'row')}, first in {place}"


def missing_column(column: Column, relation: Relation) -> Diagnostic:
    names = [name.strip()[:60] for name in relation.names if name.strip()]
    meant = closest(column.name, names)
    advice = ["if the file has no header, name its columns with --columns"] if relation.is_text_file else []
    if len(advice) == len(names):
        advice.append("if its fields are parted by something else, give that with --separator")
    return diagnose(
        "missing-column",
        f"the data has no column `{column.name}`",
        column.span,
        why=f"{relation.path or 'the frame'} has {code_listing(names, most=20) or 'no columns'}",
        help=f"did you mean `{meant}`?" if meant else advice,
        path=relation.path,
    )


def both_readings(text: str, column: str) -> list[str]:
    """For `NA` or `None`."""
    ending = f"missing {quoted(text)} in {backticked(column)}`"
    return [f"if it is a real value, add `not {ending}", f"if it stands for no value, add `{ending}"]


def _wording(
    problem: Fault, texts: list[str], classifier: Classifier, are_decided_alike: bool
) -> tuple[str, list[str]]:
    spec, column = classifier.spec, backticked(problem.column)
    holds = f"column `{problem.column}` holds {code_listing(text[:80] for text in texts if text)}"
    as_missing = f"`missing {', '.join(map(quoted, texts))} in {column}`"
    is_one_code = len(texts) == 1 and len(texts[0]) <= 80
    match problem.rule:
        case "twin-columns":
            message = f"two columns are called `{problem.column}`, and they disagree: `{texts[0][:160]}`"
            return message, ["rename or remove one of them"]
        case "ambiguous-missing":
            return (
                f"column `{problem.column}` holds `{texts[0]}`, which may be a value or the lack of one",
                both_readings(texts[0], problem.column),
            )
        case "missing-value":
            found = f"{holds}, which is no value," if any(texts) else f"column `{problem.column}` is empty"
            return f"{found} where a {problem.wanted} is needed", list(_for_no_value(problem, spec, are_decided_alike))
        case "unfit-probabilities":
            advice = ["list every group that has a probability, with one for all the others if need be"]
            return f"the probabilities of `{problem.wanted}` do not add up to 1", advice
        case "too-many-selected":
            advice = ["check that `counts` is on the smaller column, and that neither holds a running total"]
            return f"{holds}, which is more than the same row has in `{problem.wanted}`", advice
        case "undeclared-group":
            advice = [
                f"if it is a group of its own, add `{quoted(texts[0][:80])}` to the list",
                f"if it spells a listed group, add it there, as in `GROUP = VALUE | {quoted(texts[0][:80])}`",
            ]
            if is_one_code:
                advice.append(f"if it says only that the group is not known, add {as_missing}")
            return f"{holds}, which no group takes", advice
        case "score-out-of-range":
            advice = ["if it is a score, give the real range with `in LOW..HIGH`, or write `in any`"]
            if is_one_code:
                advice.append(f"if it is a code for no score, add {as_missing}")
            return f"{holds}, outside the score's range {problem.wanted}", advice
    for indicator in spec.indicators:
        if indicator.span == problem.span and indicator.own == Truth(problem.column):
            keyword = "decision" if indicator in spec.decisions else "outcome"
            return f"{holds}, not yes or no", list(_for_yes_or_no(keyword, indicator, classifier, as_missing))
    # `45 kg` and `>60` are values, and calling them missing would drop those who have them.
    may_be_codes = len(texts) <= _MOST_READINGS and not any(letter.isdigit() for text in texts for letter in text)
    advice = [
        _SPELLINGS.get(problem.wanted, ""),
        f"if that stands for no value, add {as_missing}" if may_be_codes else "",
    ]
    return f"{holds}, not {problem.wanted}", advice


def _for_yes_or_no(keyword: str, indicator: Indicator, classifier: Classifier, as_missing: str) -> Iterator[str]:
    (column,) = columns_in(indicator.own)
    held = classifier.columns[column]
    values = list(dict.fromkeys(held.present[text] for text in sorted(held.present, key=lambda t: (-held.held[t], t))))
    yes, others = ([each.text for each in values if each.truth is truth] for truth in (True, None))
    has_yes_and_no = bool(yes) and len(yes) + len(others) < len(values)
    readings = [yes, yes + others] if has_yes_and_no else [*filter(None, [yes]), *([each] for each in others)]
    is_count = all(each.number is not None and each.number >= 0 and each.number.denominator == 1 for each in values)
    if keyword == "decision" and is_count and classifier.plan.has_counts:
        line = _declared(keyword, indicator, f"{backticked(column)} counts")
        yield f"if it holds how many of each row's people had a yes, write `{line}`"
        return
    if len(others) > _MOST_READINGS:
        line = _declared(keyword, indicator, f"{backticked(column)} in {{ VALUE, ... }}")
        yield f"say which values are a yes, as in `{line}`"
        return
    for texts in readings:
        line = _declared(keyword, indicator, one_of(column, texts))
        yield f"if {code_listing(texts, 'or')} is a yes, and nothing else is, write `{line}`"
    if has_yes_and_no:
        yield f"if {code_listing(others, 'or')} stands for no value, add {as_missing}"


def _for_no_value(problem: Fault, spec: Spec, are_decided_alike: bool) -> Iterator[str]:
    """A `where` is not offered when the rows that lack a value must be those with the other decision."""
    absent, present = (f"{backticked(problem.column)} is {word}" for word in ("missing", "not missing"))
    if problem.wanted == "weight":
        yield f"fill the weights in; if those rows stand for nobody, add `where {present}`"
        return
    decision = next((each for each in spec.decisions if each.span == problem.span), None)
    if decision and (decision.class_of or not decision.is_of_one_person):
        yield "fill those values in" + (
            ", or give them a class, as in `Unknown = missing`" if decision.class_of else ""
        )
    elif decision and not _has_alternatives(decision.own):
        condition = _written(decision.own, spec)
        yield f"if those people got a no, write `{_declared('decision', decision, f'{present} and {condition}')}`"
        yield f"if they got a yes, write `{_declared('decision', decision, f'{absent} or {condition}')}`"
    elif problem.wanted == "decision":
        yield f"if those people got a decision, say which with `{absent}` in its condition"
    earlier = spec.decisions[: spec.decisions.index(decision)] if decision and not decision.stage else ()
    if decision and earlier and not (decision.class_of and earlier[-1].class_of):
        yield f"if they did not reach this stage, end its line with `among {earlier[-1].name}`, or the right stage"
        return  # A `where` would drop them from the other decisions too.
    if decision and (stage := decision.stage):
        # Those who did not reach the stage have no value either, and must stay.
        outside = stage.name.replace(" = ", " != ", 1) if stage.class_of else f"not {backticked(stage.name)}"
        present = f"{outside} or {present}"
    if not (are_decided_alike and problem.wanted == "decision"):
        yield f"only if nothing was decided about them, add `where {present}`"


def _declared(keyword: str, indicator: Indicator, condition: str) -> str:
    stage = indicator.stage
    among = f"among {stage.name if stage.class_of else backticked(stage.name)}" if stage else None
    return " ".join(filter(None, [keyword, backticked(indicator.name), "=", condition, indicator.polarity, among]))


def _has_alternatives(condition: Condition) -> bool:
    """Whether other columns may settle it."""
    return isinstance(condition, Logic) and (len(condition.operands) > 1 or _has_alternatives(condition.operands[0]))


def _written(condition: Condition, spec: Spec) -> str:
    """One test, or its negation, as a spec would write it."""
    match condition:
        case Logic(_, (operand, *_)):
            return f"not {_written(operand, spec)}"
        case OneOf(column, values):
            return one_of(column, [value.text for value in values])
        case Ordered(column, symbol, limit):
            return f"{backticked(column)} {symbol} {quoted(limit.text)}"
        case ColumnPair(column, symbol, other):
            return f"{backticked(column)} {symbol} `{other}`"
        case InGroups(column, groups, names):
            return one_of(next(each.name for each in spec.dividers if each.groups == groups), names)
    assert isinstance(condition, Truth | IsMissing)
    return backticked(condition.column) + (" is missing" if isinstance(condition, IsMissing) else "")
