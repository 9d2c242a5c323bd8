"""A table of counts whose spec has no `weight`. Each kind of person would count once, and all groups look alike."""

import math
import re
from collections.abc import Collection, Iterator

from fairspec.data.relation import Relation
from fairspec.data.tally import text_of
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.model.values import backticked, fold, value_of

RULE = "unused-counts"
_COUNT = re.compile(
    r"n|cnt|num|number|size|total|weight|((n|num|number|no)[ _.]+(of[ _])?)?(people|persons|applicants|cases|rows)"
    r"|(\w+[ _])?(counts?|freq|frequency)(\(.*\)|_star\(\))?|headcount|len"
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
                RULE,
                f"each row looks like a kind of person, counted in `{name}`, and the spec has no `weight`",
                help=[
                    f"if that is how many people the row stands for, add `weight {backticked(name)}`",
                    f'if each row is one person, add `allow {RULE} because "..."`',
                ],
                path=relation.path,
            )
            return


def _are_figures(column: list[str | None]) -> bool:
    texts = set(filter(None, column))
    return len(texts) > max(2, len(column) / 2) and all(value_of(text).number is not None for text in texts)
