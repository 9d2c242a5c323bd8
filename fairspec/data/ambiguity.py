"""Data that could be read in two ways: other spellings of a value, percentages, and counts that have no `weight`."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from fairspec.catalog.events import NO
from fairspec.catalog.expression import Number, needs
from fairspec.data.classify import Classifier
from fairspec.data.ledger import Classified
from fairspec.data.refusals import both_readings
from fairspec.data.relation import Relation, places_of
from fairspec.data.spelling import Marks
from fairspec.data.tally import SOME_FIGURE, SOME_WORD, Tally, text_of
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.diagnostics.wording import code_listing, exact, people
from fairspec.model.claims import Bound, Individual, Parity, Sensitivity
from fairspec.model.conditions import OneOf, Truth, columns_in, one_of, tests_in
from fairspec.model.spec import Spec
from fairspec.model.values import Value, backticked, fold, quoted, shortenings, value_of
from fairspec.model.variables import Score

RULE = "ambiguous-value"
_SHORTEST_WORD = 5
_MOST_SHOWN = 5
_MARKS = "[-\\s_./,'\u2019\u2010-\u2015]+"
_LETTER = r"[^\W_]"

_UNUSED_COUNTS = "unused-counts"
_COUNT = re.compile(
    r"n|cnt|num|number|size|total|weight|((n|num|number|no)[ _.]+(of[ _])?)?(people|persons|applicants|cases|rows)"
    r"|(\w+[ _])?(counts?|freq|frequency)(\(.*\)|_star\(\))?|headcount|len"
)


def ambiguous_values(
    classifier: Classifier, filtered: Sequence[tuple[Tally, list[bool | None]]]
) -> Iterator[Diagnostic]:
    """Rows count unless a `where` drops them by some other column."""
    spec = classifier.spec
    dimensions = {spec.column_of(each): each for each in classifier.plan.dimensions}
    for name, values in classifier.columns.items():
        named = {value: span for value, span in spec.named_in(name).items() if value not in spec.missing_in(name)}
        attribute = spec.divider(dimensions.get(name, ""))
        is_unlisted = name in dimensions and not (attribute and (attribute.groups or attribute.period))
        if not (named or is_unlisted) or values.is_yes_or_no:
            continue
        others = [at for at, each in enumerate(spec.filters) if name not in columns_in(each.condition)]
        texts = {tally.texts[name] for tally, results in filtered if all(results[at] is not False for at in others)}
        held = {value: None for text, value in sorted(values.present.items()) if text in texts}
        unnamed = [value for value in held if value not in named]
        unseen = set(named).difference(values.present.values())
        found = list(_respelt(name, named, unseen, unnamed))
        found = found or list(_slips(name, {v: s for v, s in named.items() if v in unseen}, unnamed))
        if is_unlisted and not found:
            found += _split_groups(name, unnamed, classifier.plan.columns[name].span, attribute is not None)
        yield from found[:_MOST_SHOWN]


def outside_stages(classifier: Classifier, kept: Sequence[Classified]) -> Iterator[Diagnostic]:
    """Only for a column of yes and no. A threshold may well be met by someone who never came to it."""
    for decision in classifier.spec.decisions:
        if not (decision.stage and isinstance(decision.own, Truth)) or decision.is_counted:
            continue
        column, stage = decision.own.column, decision.stage.name
        outside = [each for each in kept if each.placed.values[stage] == NO]
        values = ((each, classifier.columns[column].present.get(each.tally.texts[column] or "")) for each in outside)
        if mass := sum(each.placed.mass for each, value in values if value and value.truth):
            yield diagnose(
                "outside-stage",
                f"`{column}` is yes for {people(mass)} for whom `{stage}` is no",
                decision.span,
                why="they would be left out of this stage, so a way round the earlier one would go unseen",
                help=[
                    f"if they did pass it, widen the condition of `{stage}`; if the stages are apart, drop `among`",
                    'if their yes means nothing, add `allow outside-stage because "..."`',
                ],
            )


def values_that_name_columns(classifier: Classifier, names: Sequence[str]) -> Iterator[Diagnostic]:
    """`pred == y` compares with the word y, which is a yes. That is seldom meant where there is a column `y`."""
    for statement in classifier.spec.conditions:
        for test in tests_in(statement.condition):
            if not isinstance(test, OneOf) or test.levels or len(test.values) > 1:
                continue
            (value,), held = test.values, classifier.columns[test.column].present.values()
            is_column = value.number is None and fold(value.text) != fold(test.column) and places_of(value.text, names)
            if is_column and value not in held:
                advice = [
                    f"to compare the two columns, put it in backticks: {backticked(test.column)} == `{value.text}`"
                ]
                if value.truth is not None:
                    advice.append(f"if you mean a {'yes' if value.truth else 'no'}, write `{int(value.truth)}`")
                message = f"`{value.text}` is read as a value here, and the data has a column of that name"
                yield diagnose(RULE, message, statement.span, help=advice)


def _squashed(value: Value) -> str:
    """Without a final full stop or the marks between its words. 1-10 stays apart from 110, though 1,000 does not."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", fold(value.text).removesuffix("."))
    text = re.sub(rf"(?<=\d){_MARKS}(?=\d)", "\0", text)
    return text if text.isalnum() else re.sub(f"(?<={_LETTER}){_MARKS}(?={_LETTER})", "", text)


def _are_one_answer(first: Value, second: Value) -> bool:
    """In a column that holds more than yes and no, a lone F or N may be a grade."""
    short, long = sorted((fold(first.text), fold(second.text)), key=len)
    if first.truth is None or first.truth != second.truth:
        return False
    return long.startswith(short) or not any(word.isalpha() and len(word) == 1 for word in (short, long))


def _respelt(
    column: str, named: Mapping[Value, Span], unseen: set[Value], unnamed: Sequence[Value]
) -> Iterator[Diagnostic]:
    squashed = {_squashed(value): value for value in named}
    answers = [value for value in named if value.truth is not None]
    for value in unnamed if named else ():
        meant = squashed.get(_squashed(value)) or next((each for each in answers if _are_one_answer(each, value)), None)
        if meant and (meant.number is None or value.number is None):
            in_group = f"{quoted(meant.text)} | {quoted(value.text)}"
            mend = f"name both, as in `{one_of(column, [meant.text, value.text])}`, or `{in_group}` in a group"
            mend = f"write `{quoted(value.text)}` in its place" if meant in unseen else mend
            message = f"column `{column}` holds `{value.text}`, which may be another spelling of `{meant.text}`"
            yield diagnose(RULE, message, named[meant], help=[f"if it is, {mend}", _if_not()])


def _slips(column: str, unseen: Mapping[Value, Span], unnamed: Sequence[Value]) -> Iterator[Diagnostic]:
    def keys(value: Value) -> set[object]:
        if value.number is not None:
            return {value.number}
        word = fold(value.text)
        is_long = sum(map(str.isalpha, word)) >= _SHORTEST_WORD - 1 and len(word) <= 100
        return {(each, re.sub(r"\D", "", word)) for each in shortenings(word)} if is_long else set()

    near = {key: value for value in reversed(unnamed if unseen else ()) for key in keys(value)}
    for meant, span in unseen.items():
        candidates = sorted({near[key] for key in keys(meant) if key in near}, key=lambda value: value.text)
        for value in candidates:
            if (
                meant.number is not None
                or max(sum(map(str.isalpha, each.text)) for each in (meant, value)) >= _SHORTEST_WORD
            ):
                message = f"no row has `{meant.text}` in column `{column}`, and some have `{value.text}`"
                yield diagnose(
                    RULE, message, span, help=[f"if that is what you meant, write `{quoted(value.text)}`", _if_not()]
                )
                break


def _split_groups(column: str, values: Sequence[Value], span: Span | None, is_attribute: bool) -> Iterator[Diagnostic]:
    """Two spellings would make two groups, each smaller and perhaps not judged."""
    alike: dict[str, list[Value]] = defaultdict(list)
    for value in values:
        if value.number is None:
            alike[_squashed(value)].append(value)
    for first, second, *_ in (each for each in alike.values() if len(each) > 1):
        one, other = quoted(first.text), quoted(second.text)
        mend = f"list the groups, with `{one} = {one} | {other}` among them" if is_attribute else "spell them alike"
        message = f"column `{column}` holds `{first.text}` and `{second.text}`, which may be one value"
        yield diagnose(RULE, message, span, help=[f"if they are, {mend}", _if_not()])


def _if_not() -> str:
    return f'if they are different values, add `allow {RULE} because "..."`'


def words_among_figures(classifier: Classifier, kept: Sequence[Tally], path: str | None) -> Iterator[Diagnostic]:
    """Under `started is not missing`, `No offer` among dates would be a hire. Many different words are free text."""
    found: dict[str, set[Value]] = defaultdict(set)
    for name, word in (each for tally in kept for each in tally.words):
        found[name].add(value_of(word))
    for name, words in found.items():
        column, held = classifier.plan.columns[name], classifier.columns[name].held
        unstated = sorted(word.text for word in words if word not in column.missing.stated)
        if (
            unstated
            and not column.is_a_label
            and len(unstated) <= _MOST_SHOWN
            and held.get(SOME_FIGURE, 0) * 10 > held[SOME_WORD]
        ):
            word = unstated[0][:80]
            message = f"column `{name}` holds `{word}` among numbers or dates, which may be a value or the lack of one"
            yield diagnose("ambiguous-missing", message, column.span, help=both_readings(word, name), path=path)


def values_never_seen(classifier: Classifier, path: str | None) -> Iterator[Diagnostic]:
    """A misspelt value in the outcome or decision would make everyone negative without a word."""
    spec = classifier.spec
    for indicator in spec.indicators:
        for test in tests_in(indicator.condition):
            if not isinstance(test, OneOf) or test.levels:
                continue
            values = classifier.columns[test.column]
            held = {values.as_spelt_in(test.values, value) or value for value in values.present.values()}
            unseen = [value for value in test.values if _is_unseen(value, held, values.is_yes_or_no)]
            # The spec has already said that it means a value which is nearly another.
            unseen = [each for each in unseen if _squashed(each) not in map(_squashed, held)]
            unseen = [each for each in unseen if not any(_slips(test.column, {each: indicator.span}, list(held)))]
            if unseen:
                commonest = sorted(values.present, key=lambda text: (-values.held[text], text))
                yield diagnose(
                    "value-never-seen",
                    f"no row has {code_listing((value.text for value in unseen), 'or')} in column `{test.column}`",
                    indicator.span,
                    why=f"the column holds {code_listing(text[:80] for text in commonest) or 'no values'}",
                    help="write the value as the data spells it",
                    path=path,
                )


def _is_unseen(value: Value, held: set[Value], is_yes_or_no: bool) -> bool:
    """That no row has some number, day or yes is an ordinary result, so long as the column holds others like it."""
    if is_yes_or_no and value.truth is not None:
        return False
    if value.date:
        return not any(each.date for each in held)
    if value.number is None:
        return value not in held
    return bool(held) and all(each.number is None for each in held)


def misread_percentages(classifier: Classifier, marks: Mapping[str, int], path: str | None) -> Iterator[Diagnostic]:
    """45% is 0.45, so every such value is below a bare 43."""
    spec, plan = classifier.spec, classifier.plan
    for name, column in plan.columns.items():
        held = classifier.columns[name].present.values()
        if not (marks.get(name, 0) & Marks.PERCENT or any(value.is_percentage for value in held)):
            continue
        stated = (value for value in (*column.limits, *column.named) if not value.is_percentage)
        bare = [value.text for value in stated if value.number is not None and abs(value.number) > 1]
        bare += [number for each in spec.scores if each.column == name for number in _bare_numbers_for(each, spec)]
        partners = [other for pair in plan.pairs if name in pair for other in pair if other != name]
        message = f"column `{name}` holds percentages, and "
        if bare:
            message += f"the spec compares it with `{bare[0]}`"
            yield diagnose(
                "unfit-value", message, column.span, why="45% is read as 0.45", help=f"write `{bare[0]}%`", path=path
            )
        elif others := [
            each
            for each in partners
            if marks.get(each, Marks.ABOVE_ONE) & Marks.ABOVE_ONE and _exceeds_one(classifier, each)
        ]:
            message += f"`{others[0]}` holds bare numbers above 1"
            yield diagnose("unfit-value", message, column.span, help="write both with `%`, or both without", path=path)


def _exceeds_one(classifier: Classifier, column: str) -> bool:
    return any(
        value.number is not None and abs(value.number) > 1 for value in classifier.columns[column].present.values()
    )


def _bare_numbers_for(score: Score, spec: Spec) -> Iterator[str]:
    """The top of the score's range, and limits on figures that are in its units."""
    if score.extent and score.extent[1] > 1 and not score.is_in_percent:
        yield exact(score.extent[1])
    own = (each for each in spec.requirements if each.subject.score == score and "%" not in each.text)
    for claim in (claim for each in own for claim in each.claims):
        if isinstance(claim, Individual | Sensitivity) or (
            isinstance(claim, Parity) and "score" in needs(claim.metric)
        ):
            if claim.within > 1:
                yield exact(claim.within)
        elif isinstance(claim, Bound) and "score" in needs(claim.expression):
            yield from (
                exact(side.value) for side in (claim.left, claim.right) if isinstance(side, Number) and side.value > 1
            )


def is_named_like_a_count(name: str) -> bool:
    return _COUNT.fullmatch(fold(name)) is not None


def unused_counts(relation: Relation, used: Collection[int]) -> Iterator[Diagnostic]:
    """`relation` is small, and `used` are the places of the spec's columns."""
    places = range(len(relation.names))
    candidates = [place for place in places if place not in used and is_named_like_a_count(relation.names[place])]
    if not candidates:
        return
    found = relation.rows(lambda rows: rows.sql, places)
    rows = [row for each in found if any(row := [text_of(each[f"c{at}"], relation.decimal) for at in places])]
    columns = [[row[at] for row in rows] for at in places]
    for place in candidates:
        numbers = [value_of(text.replace(",", "")).number for text in columns[place] if text]
        counts = [number for number in numbers if number is not None and number >= 0 and number.denominator == 1]
        # Row numbers and other figures tell rows apart too, but are not what the table is broken down by.
        keys = [columns[at] for at in places if at != place and (at in used or not _are_figures(columns[at]))]
        kinds, possible = len(set(zip(*keys, strict=True))), math.prod(len(set(column)) for column in keys)
        is_cross_table = kinds == len(rows) and possible <= 4 * len(rows)
        if is_cross_table and len(counts) >= 0.9 * len(rows) and max(counts, default=0) > 1:
            name = relation.names[place].strip()
            yield diagnose(
                _UNUSED_COUNTS,
                f"each row looks like a kind of person, counted in `{name}`, and the spec has no `weight`",
                help=[
                    f"if that is how many people the row stands for, add `weight {backticked(name)}`",
                    f'if each row is one person, add `allow {_UNUSED_COUNTS} because "..."`',
                ],
                path=relation.path,
            )
            return


def _are_figures(column: list[str | None]) -> bool:
    texts = set(filter(None, column))
    return len(texts) > max(2, len(column) / 2) and all(value_of(text).number is not None for text in texts)
