"""The rows that `where` keeps, one by one, with columns that the spec does not declare."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairspec.data.cells import Census
from fairspec.data.engines import Arrays
from fairspec.data.ledger import Classified
from fairspec.data.query import Listing, listing_query
from fairspec.data.spelling import Marks, settled
from fairspec.data.tally import text_of
from fairspec.model.missing import MissingRule, missing_rule
from fairspec.model.values import value_of
from fairspec.table.ranks import Floats

Coded = tuple[NDArray[Any], list[str | None]]
"""Each row's place among some texts."""


class RowListing:
    """In the data's order or, for a sample, by falling priority. `places` are the other columns to read."""

    def __init__(self, census: Census, places: Sequence[int], is_sample: bool = False) -> None:
        self._census, self._places, self._is_sample = census, list(dict.fromkeys(places)), is_sample
        self.entries: list[Classified] = [each for each in census.entries if all(each.filtered)]
        self.arrays = self._fetch(self._places, [census.first_spelling.decimal] * len(self._places), is_sample)

    def column(self, name: str, place: int) -> Floats | Coded:
        """Numbers, if every value is one. Otherwise text."""
        census, at, spelling = self._census, self._places.index(place), self._census.first_spelling
        rule, rows = missing_rule(census.classifier.spec, name), self.arrays
        while True:
            numbers, marks = rows[f"number{at}"].astype(float), rows[f"marks{at}"].astype(np.int64)
            is_number = np.isfinite(numbers) | (marks & int(Marks.DECIMAL_OTHER) > 0)
            if not is_number.any() or _has_words(set(rows[f"text{at}"][~is_number].tolist()), rule):
                if is_number.any() and not self._is_sample:
                    rows, at = self._fetch([place], [spelling.decimal], as_text=True), 0
                codes: dict[object, int] = {}
                places = np.array([codes.setdefault(raw, len(codes)) for raw in rows[f"text{at}"].tolist()])
                return places, [text_of(raw, spelling.decimal) for raw in codes]
            better = settled(spelling, int(np.bitwise_or.reduce(marks)), name, place, census.relation)
            if better == spelling:
                return np.asarray(numbers, float)
            spelling, rows, at = better, self._fetch([place], [better.decimal], self._is_sample), 0

    def _fetch(self, places: Sequence[int], decimals: Sequence[str], as_text: bool) -> Arrays:
        census = self._census
        # Spark must not send the rows that are dropped. Here it is quicker to drop them afterwards.
        classes = census.classes if self._is_sample or not census.relation.engine.is_local else None
        listing = Listing(classes, decimals, as_text, self._is_sample)
        query = partial(listing_query, census.classifier.plan, census.reading, listing=listing)
        arrays = census.relation.arrays(query, [*census.reading.places, *places])
        found = arrays.pop("class_id")
        ids = np.array([each.tally.class_id for each in self.entries], dtype=found.dtype)
        by_id = np.argsort(ids)
        arrays["entry"] = by_id[np.searchsorted(ids, found, sorter=by_id).clip(max=len(ids) - 1)]
        kept = np.flatnonzero(ids[arrays["entry"]] == found)
        order = -arrays["priority"][kept] if self._is_sample else arrays["row_place"][kept]
        kept = kept[np.argsort(order, kind="stable")]
        return {name: values[kept] for name, values in arrays.items()}


def _has_words(raws: set[object], rule: MissingRule) -> bool:
    return any(not rule.is_missing(value_of(text_of(raw) or ""), among_figures=True) for raw in raws)
