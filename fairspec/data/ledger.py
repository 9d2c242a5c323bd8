"""Where everyone who was read went, and which values put them there. It holds sums, and never a person's row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from fairspec.catalog.events import NO, YES
from fairspec.catalog.expression import Amount
from fairspec.data.classify import Classifier, Placed
from fairspec.data.relation import Origin
from fairspec.data.tally import Tally, day_of
from fairspec.diagnostics import Record
from fairspec.model.conditions import Ordered, Top, columns_in
from fairspec.model.spec import Filter
from fairspec.model.values import Value, canonical, value_of
from fairspec.model.variables import Attribute, ContinuousOutcome, Indicator
from fairspec.table.table import approximate

_MOST_LISTED = 30
_LONGEST_LISTED = 60


class Count(Record):
    """`people` is the sum of the weights. A row that is not judged, and whose weight cannot be read, adds nobody."""

    people: int | float
    rows: int


class GroupCount(Count):
    group: dict[str, str]


class Dropped(Count):
    """Those whom a `where` rules out on their own values, and no earlier one does."""

    path: str
    line: int
    text: str
    groups: tuple[GroupCount, ...]
    held: tuple["Held", ...]
    lacking: tuple[str, ...]
    """The outcome or the attributes that some were dropped for lacking."""


class LeftOut(Count):
    """People with no value in `column`, and what they were therefore left out of. With a `group`, those in it.

    They are out of `everything` if a `where` compares the column. For `intersections`, they lack one of several.
    """

    column: str
    of: Literal["everything", "groups", "intersections", "outcomes", "scores", "ranks"]
    group: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    spellings: tuple[str, ...] = ()
    """The words that were read as no value."""


class Held(Record):
    """What some people have in one column: listed `values`, a stretch of numbers or days, and values not listed."""

    column: str
    values: tuple[str, ...] = ()
    least: float | str | None = None
    greatest: float | str | None = None
    unlisted: int | None = 0
    """How many identifiers or free texts; `None` where the spec asks only whether there is a value."""
    has_missing: bool = False


class Side(Count):
    """Those with a yes, or with a no."""

    of: Literal["outcome", "decision"]
    name: str
    among: str | None = None
    """The stage outside which nobody has this decision."""
    class_of: tuple[str, str] | None = None
    """For a class: the name that was declared, and the class."""
    is_yes: bool
    held: tuple[Held, ...]


class Band(Count):
    """A group that takes a stretch of numbers or days, or that takes the rest with `*`."""

    attribute: str
    group: str
    is_rest: bool
    held: Held


class Ledger(Record):
    """Everyone who was `read` is `kept`, `dropped` by one `where`, or `undecided` for lack of a value to compare."""

    origins: tuple[Origin, ...]
    read: Count
    dropped: tuple[Dropped, ...]
    undecided: Count
    kept: Count
    lacking: tuple[LeftOut, ...]
    sides: tuple[Side, ...]
    bands: tuple[Band, ...]


class Classified(NamedTuple):
    """A tally, with what each `where` said of it, and the name of its group in each dimension."""

    tally: Tally
    filtered: list[bool | None]
    placed: Placed
    groups: tuple[str | None, ...]


def ledger_of(classifier: Classifier, entries: Sequence[Classified], origins: Iterable[Origin]) -> Ledger:
    keeper = _Keeper(classifier)
    kept = [each for each in entries if all(each.filtered)]
    undecided = [each for each in entries if None in each.filtered and False not in each.filtered]
    dropped: list[list[Classified]] = [[] for _ in classifier.spec.filters]
    for each in (each for each in entries if False in each.filtered):
        dropped[each.filtered.index(False)].append(each)
    return Ledger(
        origins=tuple(origins),
        read=_count(entries),
        dropped=tuple(map(keeper.dropped, classifier.spec.filters, dropped)),
        undecided=_count(undecided),
        kept=_count(kept),
        lacking=(*keeper.undecided(undecided), *keeper.lacking(kept)),
        sides=tuple(keeper.sides(kept)),
        bands=tuple(
            band
            for attribute in classifier.spec.dividers
            if attribute.name in classifier.plan.dimensions
            for band in keeper.bands(attribute, kept)
        ),
    )


def _count(entries: Sequence[Classified]) -> Count:
    """The parts of a row of counts are one row."""
    people: Amount = sum([each.placed.mass for each in entries])
    shown = int(people) if people.denominator == 1 else approximate(people)
    return Count(people=shown, rows=sum({each.tally.class_id: each.tally.rows for each in entries}.values()))


def _among(stage: str | None, entries: Sequence[Classified]) -> Sequence[Classified]:
    return [each for each in entries if each.placed.values[stage] == YES] if stage else entries


class _Keeper:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self._spec, self._plan = classifier, classifier.spec, classifier.plan
        truths = dict.fromkeys(each.truth for each in self._plan.measures if each.truth)
        self._outcomes: list[Indicator | ContinuousOutcome] = [*self._spec.outcomes, *truths]

    def dropped(self, where: Filter, entries: Sequence[Classified]) -> Dropped:
        spec, read = self._spec, columns_in(where.condition)
        needed = {each.name: each.columns for each in spec.attributes}
        needed |= {each.variable: each.columns for each in self._outcomes}
        lacking = [
            name
            for name, columns in needed.items()
            if any(
                self._classifier.lacks(column, each.tally) for column in columns if column in read for each in entries
            )
        ]
        span = where.span
        return Dropped(
            **dict(_count(entries)),
            path=span.path,
            line=span.line,
            text=span.first_line.strip() + ("" if span.end_line == span.line else " ..."),
            groups=tuple(GroupCount(**dict(count), group=group) for group, count in self._by_group(entries)),
            held=tuple(self._held(column, entries) for column in read) if entries else (),
            lacking=tuple(lacking),
        )

    def undecided(self, entries: Sequence[Classified]) -> Iterator[LeftOut]:
        compared = [columns_in(each.condition) for each in self._spec.filters]
        for column in dict.fromkeys(column for columns in compared for column in columns):
            asking = [at for at, columns in enumerate(compared) if column in columns]
            lacking = (each for each in entries if any(each.filtered[at] is None for at in asking))
            yield from self._left_out(
                [each for each in lacking if self._classifier.lacks(column, each.tally)], [column], "everything"
            )

    def lacking(self, kept: Sequence[Classified]) -> Iterator[LeftOut]:
        spec, dimensions = self._spec, self._plan.dimensions
        ungrouped = [each for each in kept if None in each.groups]
        for place, dimension in enumerate(dimensions):
            lacking = [each for each in ungrouped if each.groups[place] is None]
            yield from self._left_out(
                lacking, divider.columns if (divider := spec.divider(dimension)) else [dimension], "groups"
            )
        groupings = [grouping for each in (*spec.requirements, *spec.reports) for grouping in each.across]  # type: ignore[attr-defined]
        for grouping in {frozenset(each): each for each in groupings if len(each) > 1}.values():
            places = [dimensions.index(name) for name in grouping]
            lacking = [each for each in ungrouped if any(each.groups[place] is None for place in places)]
            yield from self._left_out(lacking, list(map(spec.column_of, grouping)), "intersections")
        for outcome in {each.variable: each for each in self._outcomes}.values():
            lacking = [each for each in kept if each.placed.values[outcome.name] is None]
            yield from self._left_out(lacking, outcome.columns, "outcomes")
        for score, place in {each.score: at for at, each in enumerate(self._plan.measures) if each.score}.items():
            lacking = [each for each in _among(score.among, kept) if each.placed.measured[place].bin is None]
            yield from self._left_out(lacking, [score.column], "ranks" if score.is_rank else "scores")

    def _left_out(self, entries: Sequence[Classified], columns: Sequence[str], of: str) -> Iterator[LeftOut]:
        if not entries:
            return
        lacks, name = self._classifier.lacks, (" * " if of == "intersections" else ", ").join(columns)
        texts = {each.tally.texts[column] for column in columns for each in entries if lacks(column, each.tally)}
        # Where one container has NaN, another has nothing.
        words = sorted({value_of(text): text for text in sorted(filter(None, texts)) if text.lower() != "nan"}.values())
        spellings = tuple(word[:_LONGEST_LISTED] for word in words[:_MOST_LISTED])
        yield LeftOut(**dict(_count(entries)), column=name, of=of, spellings=spellings)  # type: ignore[arg-type]
        for group, count in self._by_group(entries):
            yield LeftOut(**dict(count), column=name, of=of, group=group)  # type: ignore[arg-type]

    def _by_group(self, entries: Sequence[Classified]) -> Iterator[tuple[dict[str, str], Count]]:
        for attribute in self._spec.attributes:
            for name, members in (
                sorted(self._members(attribute, entries).items()) if not attribute.probabilities else ()
            ):
                yield {attribute.name: name}, _count(members)

    def _members(self, attribute: Attribute, entries: Sequence[Classified]) -> dict[str, list[Classified]]:
        place, members = self._plan.dimensions.index(attribute.name), defaultdict(list)
        for each in entries:
            if (name := each.groups[place]) is not None:
                members[name].append(each)
        return members

    def sides(self, kept: Sequence[Classified]) -> Iterator[Side]:
        counted = {columns_in(each.own)[0] for each in self._spec.decisions if each.is_counted}
        for indicator, value in product(self._spec.indicators, (YES, NO)):
            members = [each for each in _among(indicator.among, kept) if each.placed.values[indicator.name] == value]
            read = [indicator.own.column] if isinstance(indicator.own, Top) else columns_in(indicator.own)
            held = tuple(self._held(column, members) for column in read if column not in counted)
            yield Side(
                **dict(_count(members)),
                of="decision" if indicator in self._spec.decisions else "outcome",
                name=indicator.name,
                among=indicator.among,
                class_of=indicator.class_of,
                is_yes=value == YES,
                held=held,
            )

    def bands(self, attribute: Attribute, kept: Sequence[Classified]) -> Iterator[Band]:
        wide = [
            each for each in attribute.groups if each.tests is None or any(isinstance(t, Ordered) for t in each.tests)
        ]
        members = self._members(attribute, kept) if wide else {}
        for group in (each for each in wide if each.name in members):
            own = members[group.name]
            held = self._held(attribute.column, own)
            yield Band(
                **dict(_count(own)), attribute=attribute.name, group=group.name, is_rest=group.tests is None, held=held
            )

    def _held(self, name: str, entries: Sequence[Classified]) -> Held:
        column, values = self._plan.columns[name], self._classifier.columns[name]
        people: dict[str | None, Amount] = defaultdict(int)
        ends: list[float | str] = []
        for each in entries:
            text = each.tally.texts[name]
            if extent := each.tally.extents.get(name):
                ends += map(day_of, extent) if value_of(text or "").date else extent
            else:
                people[text] += each.placed.mass
        listed: dict[Value, str] = {}
        for text in sorted((each for each in people if each in values.present), key=lambda each: (-people[each], each)):
            value = values.present[text or ""]
            if value.number is not None and (column.numeric or column.grain == "number"):
                ends.append(approximate(value.number))
            elif value.date and column.reads_days:
                ends.append(value.date)
            else:
                listed.setdefault(value, canonical(value))
        has_missing = any(text not in values.present for text in people)
        if column.grain == "presence":
            return Held(column=name, unlisted=None if listed else 0, has_missing=has_missing)
        # Names and identifiers differ from person to person, so listing them would be listing people.
        is_personal = len(listed) > 3 and len(listed) > 0.8 * sum(people.values())
        is_listed = (
            not is_personal and len(listed) <= _MOST_LISTED and all(len(t) <= _LONGEST_LISTED for t in listed.values())
        )
        order = sorted(ends, key=lambda end: (isinstance(end, str), end))
        return Held(
            column=name,
            values=tuple(listed.values()) if is_listed else (),
            least=order[0] if order else None,
            greatest=order[-1] if order else None,
            unlisted=0 if is_listed else len(listed),
            has_missing=has_missing,
        )
