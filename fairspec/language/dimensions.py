"""The things that divide people into groups: attributes, and the columns that a `given` or a table names."""

from fairspec.diagnostics import Span
from fairspec.language.declarations import group_named
from fairspec.language.reading import Errors, error, name_of, unknown
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.spec import Grouping
from fairspec.model.values import Value, backticked, fold, quoted, value_of
from fairspec.model.variables import Attribute


class Dimensions:
    def __init__(self, attributes: list[Attribute], taken: dict[str, str], errors: Errors) -> None:
        """`taken` maps the folded names of the outcome, score and decision to what each is."""
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self._taken, self._errors = taken, errors
        self._names = {fold(each.column): each.name for each in attributes} | {fold(n): n for n in self.attributes}
        self._values: dict[str, dict[Value, str]] = {}
        self._tabled: set[str] = set()
        for attribute in attributes:
            named = [group.name for group in attribute.groups] or filter(None, [attribute.reference])
            self._values[attribute.name] = {value_of(name): name for name in named}

    @property
    def named_values(self) -> dict[str, tuple[str, ...]]:
        return {dimension: tuple(values.values()) for dimension, values in self._values.items()}

    def attribute(self, token: Token) -> str:
        name = self._names.get(fold(name_of(token)))
        if name not in self.attributes:
            known = map(backticked, self.attributes)
            failure = unknown("attribute", name_of(token), token.span, known, hint=f"add `protected {token.text}`")
            raise self._errors.unless_explained(name_of(token), failure)
        return name

    def groupings(self, across: Node) -> tuple[Grouping, ...]:
        found: dict[frozenset[str], Grouping] = {}
        for grouping in across.nodes():
            names = []
            for token in grouping.names:
                with self._errors.collecting():
                    names.append(self.attribute(token))
            if names:
                found.setdefault(frozenset(names), tuple(dict.fromkeys(names)))
        return tuple(found.values())

    def declare(self, token: Token) -> str:
        """The attribute that `token` names, or else a column."""
        word = fold(name_of(token))
        if word in self._taken and word not in self._names:
            advice = "`equalized_odds`, `sufficiency` and `test_fairness` compare groups given these"
            raise error("misuse", f"the {self._taken[word]} cannot divide people into groups", token.span, help=advice)
        name = self._names.setdefault(word, name_of(token))
        self._values.setdefault(name, {})
        return name

    def known(self, token: Token) -> str:
        if (name := self._names.get(fold(name_of(token)))) is None:
            hint = "pick by a protected attribute, or by a column that a `given` or a table names"
            failure = unknown("attribute", name_of(token), token.span, map(backticked, self._values), hint=hint)
            raise self._errors.unless_explained(name_of(token), failure)
        return name

    def value(self, dimension: str, value: Value, span: Span, in_table: bool = False) -> str:
        """A value in the spelling that the spec first gave it. Tables are read first, and fix a column's values."""
        attribute = self.attributes.get(dimension)
        if attribute and attribute.groups:
            return group_named(value, span, attribute.groups)
        values = self._values[dimension]
        if in_table:
            self._tabled.add(dimension)
        elif dimension in self._tabled and value not in values:
            raise unknown(f"value of `{dimension}`:", value.text, span, map(quoted, values.values()))
        return values.setdefault(value, value.text)
