"""Several files as one dataset. Their columns are matched by name."""

from collections.abc import Collection, Sequence
from itertools import product

from fairspec.data.engines import QueryError
from fairspec.data.relation import Field, Origin, Relation, places_of, selection, unreadable
from fairspec.model.values import fold


class Pool(Relation):
    def __init__(self, members: Sequence[Relation], path: str, wanted: Collection[str]) -> None:
        self.engine, self.path, self._members = members[0].engine, path, members
        self.is_text_file = any(member.is_text_file for member in members)
        self.decimal = "," if all(member.decimal == "," for member in members) else "."
        sizes = [member.most_rows for member in members if member.most_rows is not None]
        self.most_rows = sum(sizes) if len(sizes) == len(members) else None
        spellings = {fold(name): name for member in members for name in member.names}
        spellings |= {fold(name): name for name in wanted if fold(name) in spellings}
        # A column is listed as often as some file has it, so that twins are still compared.
        self._columns: list[tuple[str, int]] = []
        for name in dict.fromkeys([*spellings.values(), *wanted]):
            twins = max(len(places_of(name, member.names)) for member in members)
            self._columns += [(name, twin) for twin in range(twins)]
        self.names = [name for name, _ in self._columns]
        for name, member in product(wanted, members):
            if name in self.names and not places_of(name, member.names):
                raise unreadable(member.path, f"the file has no column `{name}`, which others pooled with it have")

    @property
    def origins(self) -> list[Origin]:
        return [origin for member in self._members for origin in member.origins]

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        parts = []
        for member in self._members:
            own = self._places_in(member, places)
            fields, table = member.table(list(own.values()))
            texts = {place: self._as_text(field, member) for place, field in zip(own, fields, strict=True)}
            parts.append(selection([Field(texts.get(place, "NULL")) for place in places], table, "1 AS present"))
        return [Field(f"CAST(c{index} AS STRING)") for index in range(len(places))], f"({' UNION ALL '.join(parts)})"

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        """Each file is read through by itself, so that the one at fault is mended or named."""
        before = self.table(places)
        for member in self._members:
            own = list(self._places_in(member, places).values())
            member.rows(lambda rows: f"SELECT count(COLUMNS(*)) FROM ({rows.sql})", own)
        if self.table(places) == before:
            super().explain(error, places)

    def _places_in(self, member: Relation, places: Sequence[int]) -> dict[int, int]:
        found = {}
        for place in places:
            name, twin = self._columns[place]
            if own := places_of(name, member.names):
                found[place] = own[min(twin, len(own) - 1)]
        return found

    def _as_text(self, field: Field, member: Relation) -> str:
        """With the pool's decimal mark. Among decimal commas, 1.234 leaves the doubt that 1,234 does among points."""
        text = f"CAST({field.sql} AS STRING)"
        if field.is_number:
            return f"replace({text}, '.', '{self.decimal}')"
        if member.decimal == self.decimal:
            return text
        with_comma = r"([0-9]*,[0-9]+([eE][+-]?[0-9]+)?|[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?)"
        is_number = f"regexp_full_match({text}, '[^\\w.,]*{with_comma}[^\\w.,]*')"
        return f"CASE WHEN {is_number} THEN translate({text}, ',.', '.,') ELSE {text} END"
