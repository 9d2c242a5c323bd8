"""The TextMate grammar names the words that the parser and the catalogue know, and no others."""

import json
import re
from pathlib import Path

import pytest

import fairspec
from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.language.syntax.grammar import keywords, statement_keywords, symbols
from fairspec.lsp.vocabulary import MEASUREMENTS

ROOT = Path(__file__).parents[2]
GRAMMAR = json.loads((ROOT / "grammar/fairspec.tmLanguage.json").read_text(encoding="utf-8"))
RULES = GRAMMAR["repository"]


def words(*rules, key="match"):
    return {word for rule in rules for word in re.search(r"\\b\(([\w|]+)\)\\b", RULES[rule][key])[1].split("|")}


@pytest.mark.parametrize(
    ("rules", "known"),
    [
        (["statement"], statement_keywords()),
        (["statement", "clause", "logic", "reserved"], keywords()),
        (["criterion"], CRITERIA),
        (["metric"], METRICS),
        (["worldview"], [*MEASUREMENTS, "wae"]),
    ],
)
def test_the_words_are_in_step(rules, known):
    assert words(*rules) == set(known)


def test_any_statement_ends_a_requirement():
    assert words("measuring", key="end") == statement_keywords()


def test_every_operator_is_matched_whole():
    signs = set(symbols().values()) - keywords() - set("{}()[],:%")
    assert {re.match(RULES["sign"]["match"], sign)[0] for sign in signs} == signs


def test_every_rule_is_used_and_exists():
    assert set(re.findall(r'"include": "#(\w+)"', json.dumps(GRAMMAR))) == set(RULES)


def test_the_extension_is_in_step():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    assert manifest["version"] == fairspec.__version__
    assert manifest["contributes"]["grammars"][0]["scopeName"] == GRAMMAR["scopeName"]
