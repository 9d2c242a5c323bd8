"""A published table that lists the same people more than once, as by sex and then by race."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

from fairspec.catalog.expression import Amount
from fairspec.data.captions import POSSIBLE_TOTAL, is_labelled
from fairspec.data.ledger import Classified
from fairspec.data.plan import Plan, counted_decisions
from fairspec.data.relation import Relation, places_of
from fairspec.data.tally import text_of
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.diagnostics.wording import code_listing, people
from fairspec.model.conditions import columns_in, one_of
from fairspec.model.spec import Spec
from fairspec.model.values import backticked, fold, value_of
from fairspec.model.variables import Attribute

RULE = "overlapping-rows"
_MOST_PARTS = 20

_SEXES = frozenset({"male", "female", "men", "women", "man", "woman", "males", "females"})
_RACES = frozenset({"white", "black", "asian", "hispanic", "latino", "indian", "native", "caucasian", "races"})
_ATTRIBUTES = {
    "sex": "sex",
    "gender": "sex",
    "race": "race",
    "ethnicity": "race",
    "age": "age",
    "disability": "disability",
}


def overlapping_rows(spec: Spec, plan: Plan, kept: Sequence[Classified], relation: Relation) -> list[Diagnostic]:
    found = [each for pair in combinations(spec.attributes, 2) for each in _in_two_columns(*pair, kept)]
    found += [each for attribute in spec.attributes for each in _in_one_column(attribute, kept)]
    return found or [*_named_in_a_column(spec, plan, relation), *_in_equal_parts(spec, plan, kept, relation)][:1]


def _in_two_columns(first: Attribute, second: Attribute, kept: Sequence[Classified]) -> Iterator[Diagnostic]:
    """Some rows have only one attribute and some only the other, and they are not a few among rows that have both."""

    def has(attribute: Attribute, each: Classified) -> bool:
        text = each.tally.texts[attribute.column]
        return text is not None and text not in ("-", "*") and not is_labelled(text, POSSIBLE_TOTAL)

    def mass(wanted: tuple[bool, bool]) -> Amount:
        return sum(each.placed.mass for each in kept if (has(first, each), has(second, each)) == wanted)

    only_first, only_second, both = mass((True, False)), mass((False, True)), mass((True, True))
    if min(only_first, only_second) and min(only_first, only_second) >= both:
        why = f"the rows by `{first.name}` alone have {people(only_first)}"
        why += f", and those by `{second.name}` {people(only_second)}"
        example = next(each.tally.texts[second.column] for each in kept if has(first, each) and not has(second, each))
        test = (
            one_of(second.column, [example])
            if example not in (None, "-")
            else f"{backticked(second.column)} is missing"
        )
        yield _refusal(second.span, why, f"one with `protected {backticked(first.name)}` and `where {test}`")


def _in_one_column(attribute: Attribute, kept: Sequence[Classified]) -> Iterator[Diagnostic]:
    texts = list(dict.fromkeys(filter(None, (each.tally.texts[attribute.column] for each in kept))))
    sexes = [text for text in texts if fold(text) in _SEXES]
    races = [text for text in texts if _RACES.intersection(fold(text).split())]
    if sexes and races:
        why = f"column `{attribute.column}` holds both {code_listing(sexes)}, and {code_listing(races, most=4)}"
        yield _refusal(attribute.span, why, f"one with `where {one_of(attribute.column, sexes)}`")


def _named_in_a_column(spec: Spec, plan: Plan, relation: Relation) -> Iterator[Diagnostic]:
    """A column that the spec does not read says which attribute each row is about."""
    read = {place for name in plan.columns for place in places_of(name, relation.names)}
    unread = [place for place in range(len(relation.names)) if place not in read]
    if not (unread and spec.attributes):
        return
    rows = relation.rows(lambda selected: selected.sql, unread)
    for at, place in enumerate(unread):
        texts = list(dict.fromkeys(filter(None, (text_of(row[f"c{at}"]) for row in rows))))
        named = {
            text: _ATTRIBUTES.get(fold(text).replace("/", " ").split()[0]) for text in texts if fold(text).strip("/ ")
        }
        if len(set(named.values()) - {None}) > 1 and list(named.values()).count(None) <= 2:
            name, first = relation.names[place].strip(), next(text for text in named if named[text])
            why = f"column `{name}` holds {code_listing(texts)}"
            yield _refusal(spec.attributes[0].span, why, f"one with `where {one_of(name, [first])}`")


def _in_equal_parts(spec: Spec, plan: Plan, kept: Sequence[Classified], relation: Relation) -> Iterator[Diagnostic]:
    """Rows that span different columns, with `All` or a blank, and add up to the same people."""
    read = {places_of(name, relation.names)[0]: name for name in plan.columns}
    counts = {plan.weight, *(columns_in(each.own)[0] for each in counted_decisions(spec))}
    summed, places = [place for place, name in read.items() if name in counts], range(len(relation.names))
    parts: dict[frozenset[int], list[list[str]]] = defaultdict(list)
    for row in relation.rows(lambda selected: selected.sql, places) if spec.attributes else ():
        texts = [text_of(row[f"c{place}"], relation.decimal) or "" for place in places]
        spans = (
            place
            for place, text in enumerate(texts)
            if is_labelled(text, POSSIBLE_TOTAL) or not (text or place in read)
        )
        parts[frozenset(spans)].append(texts)

    def sums(part: frozenset[int], apart: frozenset[int]) -> Counter[tuple[object, ...]]:
        found: Counter[tuple[object, ...]] = Counter()
        for texts, place in product(parts[part], summed):
            shared = (texts[each] for each in read if each not in apart and each not in summed)
            found[read[place], *shared] += value_of(texts[place]).number or 0  # type: ignore[assignment]
        return found

    everyone = sum(each.placed.mass for each in kept)
    for first, second in combinations(list(parts)[:_MOST_PARTS], 2):
        own = sums(first, first | second)
        size = sum(amount for key, amount in own.items() if key[0] == plan.weight)
        if own == sums(second, first | second) and 0 < 2 * size <= everyone and (second - first or first - second):
            place, spanning = (min(second - first), second) if second - first else (min(first - second), first)
            name, text = relation.names[place].strip(), parts[spanning][0][place]
            test = one_of(name, [text]) if text else f"{backticked(name)} is missing"
            why = f"the rows where `{test}` have {people(size)}, and so do some of the others"
            yield _refusal(spec.attributes[0].span, why, f"one with `where {test}`")


def _refusal(span: Span, why: str, example: str) -> Diagnostic:
    advice = [
        f"write a spec for each part, such as {example}",
        f'if nobody is listed twice, add `allow {RULE} because "..."`',
    ]
    return diagnose(RULE, "the table seems to list the same people once for each attribute", span, why=why, help=advice)
