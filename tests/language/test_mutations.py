"""However a spec is mangled, the answer is a spec or a well-placed error in our own words."""

import random
import re
from pathlib import Path

import pytest

from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.terminal import Style

VALID = Path(__file__).with_name("everything.fair").read_text(encoding="utf-8")
PIECES = re.findall(r'"[^"\n]*"|[\w.]+|[<>=!:-]+|\s|.', VALID)
STRANGERS = [
    *"{}()[]\"'`\\;@é女\t\r\0\u200b\u201c",
    "0",
    "-1",
    "1/0",
    '""',
    "any",
    "continuous",
    "import",
    "smd",
    "\n ",
]
LIBRARY_WORDING = re.compile(r"lark|pydantic|__ANON|\$END|NEWLINE|Token\(|Fraction\(|[LR](BRACE|PAR|SQB)|\bNone\b")


def mangled(chance):
    pieces = list(PIECES)
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(pieces))
        other = chance.choice(chance.choice([PIECES, PIECES, STRANGERS]))
        pieces[place] = chance.choice(["", other, other, f"{other} {pieces[place]}"])
    return "".join(pieces[: chance.randrange(len(pieces))] if chance.random() < 0.1 else pieces)


def test_the_original_is_valid(errors_in):
    assert errors_in(VALID) == ()


@pytest.mark.parametrize("seed", range(4))
def test_mangled_spec_gets_a_clear_answer(errors_in, seed):
    chance, refused = random.Random(seed), 0
    for text in (mangled(chance) for _ in range(100)):
        errors = errors_in(text)
        refused += bool(errors)
        assert not LIBRARY_WORDING.search(render_diagnostics(errors, Style())), text
        for error in errors:
            assert not error.message[0].isupper() and not error.message.endswith("."), error.message
            if error.message != "this spec has no statements":
                assert 1 <= error.column <= len(error.labels[0].span.source_line) + 1, text
    assert refused > 50
