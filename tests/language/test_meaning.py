"""What valid specs mean."""

from fractions import Fraction
from pathlib import Path

import pytest

from fairspec import parse
from fairspec.model.conditions import group_of, holds
from fairspec.model.values import value_of

EVERYTHING = Path(__file__).with_name("everything.fair").read_text(encoding="utf-8")
LENDER = "protected sex { F, M }\noutcome repaid\ndecision approved\n"


def meaning(text):
    return dict(parse(text)) | {"sources": None}


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n  ", "\n\t"),
        lambda text: text.replace(" = ", "\u00a0=\u00a0"),
        lambda text: text.replace("\n", "  # a note {\n\n"),
        lambda text: "    " + text.replace("\n", "\n    "),
        str.rstrip,
    ],
    ids=["bom", "crlf", "cr", "tabs", "no-break spaces", "comments", "indented", "no last line end"],
)
def test_layout_does_not_matter(retype):
    assert meaning(retype(EVERYTHING)) == meaning(EVERYTHING)


def test_order_of_statements_and_clauses_does_not_matter():
    first = meaning(LENDER + "require sufficiency within 0.1 given dept across sex")
    assert first == meaning("require sufficiency across sex given dept within 0.1\n" + LENDER)


@pytest.mark.parametrize("written", ["0.05", "5%", "1/20", "0.5/10"])
def test_numbers_are_exact(written):
    (claim,) = parse(f"{LENDER}require demographic_parity within {written}").requirements[0].claims
    assert claim.within == Fraction(1, 20)


@pytest.mark.parametrize(
    "word", ["score", "outcome", "decision", "weight", "reference", "in", "and", "adverse", "größe"]
)
def test_keywords_can_name_columns(word):
    assert parse(f"protected {word} {{ {word}, other }} reference {word}").attributes[0].reference == word
    assert parse(f"decision {word} adverse").decisions[0].name == word
    assert parse(f"where {word} == {word}").filters[0].condition.column == word


@pytest.mark.parametrize(
    ("condition", "row", "result"),
    [
        ("a or b and c", {"a": "yes", "b": "no", "c": "no"}, True),
        ("(a or b) and c", {"a": "yes", "b": "no", "c": "no"}, False),
        ("not a == 1", {}, None),
        ("a is missing", {}, True),
        ("a == 1 or b", {"b": "T"}, True),
        ("a == 1", {"a": "1.0"}, True),
        ("a == 01", {"a": "1"}, False),
        ("a not in { Female, x }", {"a": " FEMALE"}, False),
        ("a < 10", {"a": "9"}, True),
        ("a >= 2020-02-01", {"a": "2020-01-31"}, False),
    ],
)
def test_conditions(condition, row, result):
    values = {column: value_of(text) for column, text in row.items()}
    read = parse(f"where {condition}").filters[0].condition
    assert holds(read, lambda test: test.test(values.get(test.column))) is result


def test_first_matching_group_wins_and_star_skips_missing():
    groups = (
        parse("protected age { young < 25, just <= 25, middle < 45, older = *, unknown = missing }")
        .attributes[0]
        .groups
    )
    taken = [group_of(groups, age and value_of(age)) for age in ("24", "25", "26", "45", None)]
    assert taken == ["young", "just", "middle", "older", "unknown"]


def test_groups_may_overlap_if_each_keeps_something():
    groups = parse("protected race { A = x, B = x | y, C = *, D = z | missing }").attributes[0].groups
    assert [group_of(groups, text and value_of(text)) for text in ("x", "y", "z", None)] == ["A", "B", "C", "D"]


def test_bins_are_split_at_the_threshold():
    spec = parse("score s bins 2\ndecision d = s > 0.7")
    assert [each.name for each in spec.scores[0].bins] == ["[0, 0.5)", "[0.5, 0.7]", "(0.7, 1]"]


def test_counts_become_shares():
    assert [entry.low for entry in parse(LENDER + "shares sex { F: 1, M: 3 }").tables[0].entries] == [0.25, 0.75]


def test_edges_come_from_chains_equations_and_thresholds():
    graph = parse("score s\ndecision d = s > 0.5\ncausal {\n a, b -> c -> s, e\n f := 2 * a\n}").graph
    assert {edge.cause + edge.effect for edge in graph.edges} == {"ac", "bc", "cs", "ce", "af", "sd"}


@pytest.mark.parametrize(
    "text",
    [
        "where " + "(" * 5000 + "a" + ")" * 5000,
        "where " + "not " * 5000 + "a",
        "min_group " + "9" * 5000,
        "#" * 1_000_001,
    ],
    ids=["brackets", "negations", "digits", "characters"],
)
def test_input_past_a_limit_is_refused(errors_in, text):
    assert [error.rule for error in errors_in(text)] == ["limit"]


def test_threshold_lies_in_the_range_of_the_score(errors_in):
    assert [error.rule for error in errors_in("score s\ndecision d = s >= 5")] == ["out-of-range"]
    assert errors_in("score s in 1..10\ndecision d = s >= 10") == ()
