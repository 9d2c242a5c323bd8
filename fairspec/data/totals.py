"""Rows that are nobody: empty rows, repeated headers, totals and notes. Where a row may be either, it is refused."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fairspec.catalog.expression import Amount
from fairspec.data.captions import POSSIBLE_TOTAL, SUBTOTAL, TOTAL, is_labelled, is_prose
from fairspec.data.classify import Classifier, NonconformingError
from fairspec.data.plan import Plan, counted_decisions
from fairspec.data.refusals import whereabouts
from fairspec.data.relation import PassedOver, Relation, Selected
from fairspec.data.tally import Tally
from fairspec.data.values import texts_held
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.model.conditions import columns_in
from fairspec.model.spec import Spec
from fairspec.model.values import backticked, fold, quoted, value_of

RULE = "ambiguous-row"
_OF_A_VALUE = "total of a value"
_FEW_EMPTY_ROWS = 10
_MOST_LEVELS = 3
"""Of totals under one label, as when each team, each site and the whole firm has a row called Total."""


def may_hold_nobody(plan: Plan, found: Sequence[Tally]) -> bool:
    """Whether rows that were counted by the spec's columns alone call for a close reading."""
    for tally in found:
        filled = sum(map(bool, tally.texts.values()))
        if not filled or (tally.rows == filled == 1 < len(plan.columns)):
            return True
    labels, names = POSSIBLE_TOTAL if plan.has_counts else f"{TOTAL}|.* total", set(map(fold, plan.columns))
    for name, column in plan.columns.items():
        held = texts_held(name, found)
        words = [text for text in held if value_of(text).number is None and value_of(text) not in column.missing.stated]
        if any(
            is_labelled(text, labels) or fold(text) in names or (held[text] == 1 and is_prose(text)) for text in words
        ):
            return True
        if len(words) == 1 < len(held) and held[words[0]] == 1:
            return True
    return False


class _Label(NamedTuple):
    """What may mark some totals. `column` is `None` where the spec does not read the column at `place`."""

    column: str | None
    place: int | None
    word: str


class Sorter:
    """Takes tallies from a close reading, and leaves the `people` among them."""

    def __init__(self, spec: Spec, plan: Plan, relation: Relation, found: Sequence[Tally]) -> None:
        self._spec, self._plan, self._relation = spec, plan, relation
        self.people, self.passed_over = list(found), list[PassedOver]()
        self.doubts: list[Diagnostic] = []
        """About rows that are left among the people."""
        self._classifier = Classifier(spec, plan, found)
        self._group_columns = [spec.column_of(dimension) for dimension in plan.dimensions]
        if len(relation.names) > 1:
            self._empty_rows()
            self._headers()
            self._totals()
            self._footers()

    def _pass_over(self, nobody: Sequence[Tally], kind: str, label: str | None = None) -> None:
        if nobody:
            rows, ids = sum(tally.rows for tally in nobody), {tally.class_id for tally in nobody}
            self.passed_over.append(PassedOver(kind=kind, rows=rows, first=nobody[0].first_row, label=label))  # type: ignore[arg-type]
            self.people = [tally for tally in self.people if tally.class_id not in ids]

    def _doubt(self, rows: Sequence[Tally], message: str, if_nobody: str, span: Span | None = None) -> None:
        """There is none where `where` drops them anyway."""
        if kept := [tally for tally in rows if not self._is_dropped(tally)]:
            path = self._relation.path
            advice = [if_nobody, f'if they are people, add `allow {RULE} because "..."`']
            why = whereabouts(kept[0].first_row, sum(tally.rows for tally in kept), path)
            self.doubts.append(diagnose(RULE, message, span, why=why, help=advice, path=path))

    def _is_dropped(self, tally: Tally) -> bool:
        try:
            return False in self._classifier.filtered(tally)
        except NonconformingError:
            return False

    def _conforms(self, tally: Tally) -> bool:
        try:
            self._classifier.place(tally)
        except NonconformingError:
            return False
        return True

    def _empty_rows(self) -> None:
        """Where the spec asks only whether someone has a value, an empty row may be a person who has none."""
        empty = [tally for tally in self.people if tally.shape == "empty"]
        rows, everyone = (sum(tally.rows for tally in each) for each in (empty, self.people))
        are_many = rows > _FEW_EMPTY_ROWS and rows > (1 - self._spec.coverage_limit) * everyone
        if (
            are_many
            and rows < everyone
            and (self._spec.decisions or self._spec.scores)
            and all(map(self._conforms, empty))
        ):
            tests = " or ".join(f"{backticked(name)} is not missing" for name in self._plan.columns)
            message = "many rows are wholly empty, and may be people of whom nothing is known"
            self._doubt(empty, message, f"if they are only gaps, add `where {tests}`")
            if self.doubts:
                return
        self._pass_over(empty, "empty")

    def _headers(self) -> None:
        """A column called `approved` may hold the word too, so a header is a row of names that no other row has."""
        names, columns = set(map(fold, self._plan.columns)), self._classifier.columns

        def is_header(tally: Tally) -> bool:
            texts = [(name, text) for name, text in tally.texts.items() if fold(text or "") in names]
            has_numbers = any(value_of(text or "").number is not None for text in tally.texts.values())
            is_alone = any(columns[name].held[text or ""] == tally.rows for name, text in texts)
            return len(texts) > 1 and is_alone and not (has_numbers or self._is_named(tally))

        def is_in_order(tally: Tally) -> bool:
            return all(fold(text or "") == fold(name) for name, text in tally.texts.items())

        headers = list(filter(is_header, self.people))
        self._pass_over(list(filter(is_in_order, headers)), "header")
        advice = "if two tables were joined, save each with its own header, and pass them all with --pool"
        self._doubt([each for each in headers if not is_in_order(each)], "a row looks like another header", advice)
        if self.people and self._is_second_header(first := self.people[0]):
            advice = "if it is, remove it, or pass it over with --skip, and name the columns with --columns"
            self._doubt([first], "the first row looks like a second line of the header", advice)

    def _is_named(self, tally: Tally) -> bool:
        columns = self._plan.columns
        return any(text and value_of(text) in columns[name].missing.stated for name, text in tally.texts.items())

    def _is_second_header(self, first: Tally) -> bool:
        """Its cells are words that no other row has, and some stand over nothing but numbers."""
        if first.rows > 1 or first.first_row > 1 or first.label or self._is_named(first):
            return False
        over_numbers = False
        for name, text in first.texts.items():
            values = self._classifier.columns[name]
            if text is None or text not in values.present or values.held[text] > 1 or value_of(text).number is not None:
                return False
            others = [value for other, value in values.present.items() if other != text]
            over_numbers |= len(others) > 1 and all(value.number is not None for value in others)
        return over_numbers and not any(is_labelled(text or "", POSSIBLE_TOTAL) for text in first.texts.values())

    def _totals(self) -> None:
        labelled: dict[_Label, list[Tally]] = defaultdict(list)
        labels = {name: dict(self._labels_in(name)) for name in self._plan.columns}
        labels = {name: found for name, found in labels.items() if found}
        parts = []
        for tally in self.people:
            own = [
                _Label(name, None, found[text])
                for name, found in labels.items()
                if (text := tally.texts[name] or "") in found
            ]
            if tally.label:
                own.append(_Label(None, tally.label[0], _word_of(tally.label[1])))
            if own:
                labelled[own[0]].append(tally)
            else:
                parts.append(tally)
        for label, rows in labelled.items():
            if parts and self._are_totals(label, rows, parts):
                shown = (rows[0].texts[label.column] or "") if label.column else label.word.capitalize()
                self._pass_over(rows, "total", shown if label.word == fold(shown).strip(":*. ") else "Total")

    def _labels_in(self, name: str) -> Iterator[tuple[str, str]]:
        """A value that the spec names is taken as meant. `Black Total` is as sure as `Total` where `Black` is held."""
        values, stated = self._classifier.columns[name], self._plan.columns[name].missing.stated
        for text, value in values.present.items():
            if value.number is None and value not in stated and is_labelled(text, POSSIBLE_TOTAL):
                is_of_a_value = " " in text and _without_total(text) in values.present
                yield text, _OF_A_VALUE if is_of_a_value else _word_of(text)

    def _are_totals(self, label: _Label, rows: list[Tally], parts: list[Tally]) -> bool:
        """False for people. A word that is often something else needs more to go on than `Total` does."""
        if is_labelled(label.word, SUBTOTAL):
            return True
        is_strong, has_counts = is_labelled(label.word, TOTAL) or label.word == _OF_A_VALUE, self._plan.has_counts
        adds_up = has_counts and self._add_up(rows, parts)
        grouping = [name for name in self._group_columns if name != label.column]
        has_no_group = all(tally.texts[name] is None for tally in rows for name in grouping)
        stands_last = rows[0].first_row > max(tally.last_row for tally in parts)
        is_one_row = sum(tally.rows for tally in rows) == 1
        cannot_be_people = not any(map(self._conforms, rows))
        if adds_up and (is_strong or len(rows) > 1 or has_no_group):
            return True
        if label.column is None and label.place is not None:
            if has_no_group and bool(grouping) and (is_strong or cannot_be_people):
                return True
            if not (is_strong or has_counts):
                return False
            if self._holds_identifiers(label.place):
                if not (is_strong or adds_up):
                    return False
                if is_strong and not has_counts:
                    return True
            elif not has_counts:
                return False
            name = self._relation.names[label.place]
        else:
            name = label.column or ""
            if has_no_group and stands_last and is_one_row and (is_strong or cannot_be_people):
                return True
            if not (is_strong or has_counts):
                return False
        self._refuse_total(name, label, rows)
        return False

    def _refuse_total(self, name: str, label: _Label, rows: list[Tally]) -> None:
        texts = list(
            dict.fromkeys((each.texts[name] if label.column else each.label and each.label[1]) or "" for each in rows)
        )
        column, listed = backticked(name), ", ".join(map(quoted, texts))
        test = f"{column} != {listed}" if len(texts) == 1 else f"{column} not in {{ {listed} }}"
        advice = "if such rows are totals, " + (f"add `where {column} is missing or {test}`" if name else "remove them")
        span = self._plan.columns[name].span if label.column else None
        self._doubt(
            rows,
            f"{f'column `{name}`' if name else 'a column'} holds `{texts[0]}`, which looks like a total",
            advice,
            span,
        )

    def _add_up(self, rows: Iterable[Tally], parts: Sequence[Tally]) -> bool:
        """Whether each stands for as many people as the other rows that have the values which it has."""
        plan, people = self._plan, self._classifier.people
        summed = [each.column for measure in plan.measures for each in (measure.score, measure.truth) if each]
        summed += [columns_in(each.own)[0] for each in counted_decisions(self._spec)]
        names = [name for name in plan.columns if name not in (plan.weight, *summed)]
        held = {name: {value_of(part.texts[name] or "") for part in parts} - {value_of("")} for name in names}
        totals: Counter[tuple[tuple[str, object], ...]] = Counter()
        for tally in rows:
            values = ((name, value_of(_without_total(tally.texts[name] or ""))) for name in names)
            totals[tuple((name, value) for name, value in values if value in held[name])] += people(tally)  # type: ignore[assignment]
        sums: dict[tuple[tuple[str, object], ...], Amount] = defaultdict(int)
        for shared in {tuple(name for name, _ in key) for key in totals}:
            for part in parts:
                sums[tuple((name, value_of(part.texts[name] or "")) for name in shared)] += people(part)
        return all(total in [sums[key] * (times + 1) for times in range(_MOST_LEVELS)] for key, total in totals.items())

    def _holds_identifiers(self, place: int) -> bool:
        """Whether nearly every row has a value of its own there, leaving the labels aside."""

        def query(rows: Selected) -> str:
            is_label = rows.dialect.matches("lower(c0)", f"^ *(?:{POSSIBLE_TOTAL})[ :*.]*$")
            counts = "count(*) AS filled, count(DISTINCT c0) AS distinct_values"
            return f"SELECT {counts} FROM ({rows.sql}) AS cells WHERE trim(c0) <> '' AND NOT {is_label}"

        (found,) = self._relation.rows(query, [place])
        return (
            bool(found["distinct_values"] * 2 > found["filled"] and found["distinct_values"] > 2) or not found["filled"]
        )

    def _footers(self) -> None:
        """Notes under the last person. One that is only a word or two must stand apart, and be nobody's value."""
        full = [tally for tally in self.people if tally.shape is None]
        last, notes = max((tally.last_row for tally in full), default=0), []
        for tally in (each for each in self.people if each.shape and each.shape != "empty" and full):
            is_held = any(
                text and any(text == other.texts[name] for other in full) for name, text in tally.texts.items()
            )
            is_apart = tally.first_row > last + 1 and not is_held and not self._is_named(tally)
            if tally.first_row > last and (is_apart or (tally.shape == "note" and not is_held)):
                notes.append(tally)
            else:
                last = max(last, tally.last_row)
        self._pass_over([each for each in notes if each.first_row > last], "footer")


def _word_of(label: str) -> str:
    """Labels such as `Sales Total` and `Total for Sales` are taken together."""
    word = fold(label).strip(":*. ")
    return word if " " not in word or is_labelled(word, SUBTOTAL) else "total of"


def _without_total(text: str) -> str:
    return " ".join(word for word in text.split() if not is_labelled(word, TOTAL))
