"""The TextMate grammar names the words that the parser and the catalogue know, and no others."""

import json
import os
import re
from pathlib import Path

import pytest

import fairspec
from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.language.syntax.grammar import keywords, statement_keywords, symbols
from fairspec.lsp.navigation import MEASUREMENTS

ROOT = Path(__file__).parents[2]
PATH = ROOT / "grammar/fairspec.tmLanguage.json"
GRAMMAR = json.loads(PATH.read_text(encoding="utf-8"))
RULES = GRAMMAR["repository"]
WORDS = re.compile(r"(?<=\\b\()[\w|]+(?=\)\\b)")


def words(*rules):
    return {word for rule in rules for word in WORDS.search(RULES[rule]["match"])[0].split("|")}


@pytest.mark.parametrize(
    ("rule", "key", "known"),
    [
        ("statement", "match", statement_keywords()),
        ("measuring", "end", statement_keywords()),
        ("clause", "match", keywords() - statement_keywords() - words("logic", "reserved")),
        ("criterion", "match", CRITERIA),
        ("metric", "match", METRICS),
        ("worldview", "match", [*MEASUREMENTS, "wae"]),
    ],
)
def test_the_words_are_in_step(rule, key, known):
    """`make docs` writes them."""
    old = RULES[rule][key]
    new = WORDS.sub("|".join(sorted(known)), old, count=1)
    if os.environ.get("FAIRSPEC_REFRESH"):
        text = PATH.read_text(encoding="utf-8")
        PATH.write_text(text.replace(json.dumps(old), json.dumps(new)), encoding="utf-8")
    else:
        assert old == new, "run `make docs`"


def test_every_keyword_is_marked():
    assert words("statement", "clause", "logic", "reserved") == keywords()


def test_every_operator_is_matched_whole():
    signs = set(symbols().values()) - keywords() - set("{}()[],:%")
    assert {re.match(RULES["sign"]["match"], sign)[0] for sign in signs} == signs


def test_every_rule_is_used_and_exists():
    assert set(re.findall(r'"include": "#(\w+)"', json.dumps(GRAMMAR))) == set(RULES)


def test_the_extension_is_in_step():
    manifest = json.loads((ROOT / "editors/vscode/package.json").read_text(encoding="utf-8"))
    assert manifest["version"] == fairspec.__version__
    assert manifest["contributes"]["grammars"][0]["scopeName"] == GRAMMAR["scopeName"]
