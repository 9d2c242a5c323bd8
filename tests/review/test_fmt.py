import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from fairspec import SpecError
from fairspec.language.syntax import formatter
from fairspec.language.syntax.formatter import format_text
from fairspec.language.syntax.grammar import lex
from fairspec.language.syntax.parsing import MOST_CHARACTERS, parse_document

ROOT = Path(__file__).parent.parent.parent
PUBLISHED = sorted([*ROOT.glob("examples/**/*.fair"), *ROOT.glob("specs/*.fair")])
MESSY, TIDY = "protected   sex{F,M}\ndecision hired\n", "protected sex { F, M }\ndecision hired\n"
NAMES = [f"a_long_name_{number}" for number in range(9)]
LONG = f"""\
where {" or ".join(f"not {name} in {{ -1, 2020-01-01, {name} }}" for name in NAMES)}
where x in {{ {", ".join(NAMES)} }} and (y is not missing or z < -1/2)
protected p {{ a = {" | ".join(NAMES)}, b < -3, -4, c = * }} reference a
require abs(-{" - ".join(f"fpr[p = {name}]" for name in NAMES)}) <= 1/20 because "why" across p * q, r as gap
causal {{
  latent {", ".join(NAMES)}
  {" -> ".join(NAMES)}
  y := {" - ".join(f"2 * {name}" for name in NAMES)}
}}
"""
CASES = [ROOT / "tests/language/everything.fair", ROOT / "tests/cases/syntax/layout.fair", *PUBLISHED]
SOURCES = {"long": LONG} | {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in CASES}
each_source = pytest.mark.parametrize("name", SOURCES)


def tidy(text):
    return format_text(text, "a.fair")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("", ""),
        ("\n\n  # only this  \n\n", "# only this\n"),
        ("\n  weight w\n\n\n\nmin_group 2 %#small", "weight w\n\nmin_group 2%  #small\n"),
        ("score s in - 1 .. 010.50 bins 5", "score s in -1..010.50 bins 5\n"),
        ("shares a*`b`{x*y:1 / 3,z*y : 2 %,}", "shares a * `b` { x * y: 1/3, z * y: 2% }\n"),
        ("metric m=( 5*fn+ - fp )/n/2-1 / 2", "metric m = (5 * fn + -fp) / n / 2 - 1/2\n"),
        ("require abs (fpr [ a=b ])<=1\n\n   across a,b", "require abs(fpr[a = b]) <= 1 across a, b\n"),
        ('allow missing - shares because"a  #b"', 'allow missing-shares because "a  #b"\n'),
        ("where not(a==1)and b not in{1}", "where not (a == 1) and b not in { 1 }\n"),
        ("causal{a,b->c}", "causal {\n  a, b -> c\n}\n"),
        ("shares a {\n\nx:1,y:2,\n\n\nz:3\n\n}", "shares a {\n  x: 1\n  y: 2\n\n  z: 3\n}\n"),
        ("shares a {#1\n#2\nx:1,#3\n#4\n}#5\n #6", "shares a {  #1\n  #2\n  x: 1  #3\n  #4\n}  #5\n#6\n"),
        ("require a#1\n#2\n\twithin 1", "require a  #1\n  #2\n  within 1\n"),
        ('require a\n     because "b" as c', 'require a\n  because "b"\n  as c\n'),
        (f'require a because "{"b" * 80}"', f'require a because "{"b" * 80}"\n'),
        (f'require a because "{"b" * 81}"', f'require a\n  because "{"b" * 81}"\n'),
        ("\ufeffweight  w\r\nmin_group 2\n", "\ufeffweight w\r\nmin_group 2\r\n"),
        ("weight  w\nmin_group 2\r\n", "weight w\nmin_group 2\n"),
    ],
)
def test_layout(text, wanted):
    assert tidy(text) == wanted
    assert tidy(wanted) == wanted


def test_long_lines_are_broken():
    assert min(map(len, LONG.splitlines()[:4])) > 100
    assert max(map(len, tidy(LONG).splitlines())) <= 100


def scattered(text, chance, gaps):
    """The same statements, with a random gap between every two tokens. Each comment is numbered."""
    parts = []
    for statement in parse_document(text, "a.fair").statements:
        parts.append("".join(token.text + chance.choice(gaps) for token in statement.leaves()))
    first, *rest = "\n".join(parts).split("\0")
    return first + "".join(f"# note {number} {{{part}" for number, part in enumerate(rest))


def words(text):
    """Straight from the lexer, so that the formatter's own comparison is not trusted. Comments keep their place."""
    return [token.text.strip() for token in lex(text, "a.fair") if token.type not in ("COMMA", "NEWLINE")]


@each_source
def test_any_layout_keeps_every_word_and_comment_and_settles(name):
    chance, tried = random.Random(name), 0
    breaks = ["\n ", "\n\n\n\t", " \0\n ", "\n\0\n ", "\0\n\n \0\n\n "]
    for line in tidy(SOURCES[name]).replace("\n  ", "\1").replace("\n}", "\2").splitlines() * 6:
        source = line.replace("\1", "\n  ").replace("\2", "\n}")
        text = scattered(source, chance, [" "] * chance.choice([2, 20, 200]) + breaks)
        if text and not parse_document(text, "a.fair").errors:  # A line end can cut an entry in two.
            formatted = tidy(text)
            assert words(formatted) == words(text)
            assert tidy(formatted) == formatted, text
            assert "\n\n\n" not in formatted and " \n" not in formatted
            tried += 1
    assert tried >= 6


@each_source
def test_spacing_makes_no_difference(name):
    one, other = (scattered(SOURCES[name], random.Random(seed), [" ", "\t", "    "]) for seed in (1, 2))
    assert one != other
    assert tidy(one) == tidy(other)


def test_published_specs_are_formatted(fairspec_command):
    result = fairspec_command("fmt", "--diff", *PUBLISHED)
    assert (result.exit_code, result.output) == (0, "")


def test_a_draft_is_formatted(fairspec_command, tmp_path):
    data = tmp_path / "hires.csv"
    data.write_text("sex,hired,good\n" + "F,1,1\nF,0,0\nM,1,0\nM,0,1\n" * 20)
    draft = fairspec_command("init", data, "--protected", "sex", "--decision", "hired", "--outcome", "good").stdout
    assert "base_rates" in draft
    assert tidy(draft) == draft


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.fair").write_text(MESSY)
    return Path("a.fair")


@pytest.mark.parametrize("wrong", ["weight v  # why\n", "weight w\n", "weight w  # why\n}\n", "weight w  # who\n"])
def test_a_faulty_layout_is_never_written(fairspec_command, spec, monkeypatch, wrong):
    spec.write_text("weight  w # why")
    monkeypatch.setattr(formatter, "lay_out", lambda document: wrong)
    result = fairspec_command("fmt", spec)
    assert result.exit_code == 1 and "would change what this spec says" in result.stderr
    assert spec.read_text() == "weight  w # why"


def test_check_then_write_then_quiet(fairspec_command, spec):
    spec.chmod(0o640)
    result = fairspec_command("fmt", "--check", ".")
    assert (result.exit_code, result.stdout, spec.read_text()) == (1, "would format a.fair\n", MESSY)
    result = fairspec_command("fmt", ".")
    assert (result.exit_code, result.stdout, spec.read_text()) == (0, "formatted a.fair\n", TIDY)
    written = spec.stat()
    assert written.st_mode & 0o777 == 0o640
    for options in ([], ["--check"], ["--diff"]):
        result = fairspec_command("fmt", *options, spec)
        assert (result.exit_code, result.output, spec.stat().st_ino) == (0, "", written.st_ino)


@pytest.mark.parametrize("text", [MESSY, MESSY.strip(), MESSY.replace("\n", "\r\n"), f"\ufeff# a\fb\u2028c\n{MESSY}"])
def test_git_can_apply_the_diff(fairspec_command, spec, text):
    spec.write_bytes(text.encode())
    result = fairspec_command("fmt", "--diff", spec)
    assert (result.exit_code, spec.read_bytes()) == (1, text.encode())
    subprocess.run(["git", "apply", "-p0"], input=result.stdout_bytes, check=True)
    assert spec.read_bytes() == tidy(text).encode()


def test_standard_input(fairspec_command, spec):
    result = fairspec_command("fmt", "-", input=MESSY.replace("\n", "\r\n").encode())
    assert (result.exit_code, result.stdout_bytes) == (0, TIDY.replace("\n", "\r\n").encode())
    assert fairspec_command("fmt", "--check", "-", input=MESSY).exit_code == 1
    assert fairspec_command("fmt", "--check", "-", input=TIDY).exit_code == 0
    result = fairspec_command("fmt", "-", input="protected {")
    assert (result.exit_code, result.stdout) == (1, "") and "<stdin>:1" in result.stderr
    assert fairspec_command("fmt", "-", spec).exit_code == 2


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (b"weight   w\nprotected {\n", 1, "0.fair:2"),
        (MESSY.encode("utf-16"), 2, "not UTF-8"),
        (b"weight   w" + b"\r\n" * MOST_CHARACTERS + b"min_group 2", 1, "at most 1,000,000 characters"),
    ],
    ids=["syntax", "encoding", "size"],
)
def test_a_bad_file_is_left_alone_and_stops_no_other(fairspec_command, spec, content, code, cause):
    Path("0.fair").write_bytes(content)
    result = fairspec_command("fmt", ".")
    assert result.exit_code == code and cause in result.stderr
    assert (Path("0.fair").read_bytes(), spec.read_text()) == (content, TIDY)


def test_the_end_of_a_long_file_is_kept(fairspec_command, spec):
    spec.write_bytes(b"weight   w" + (b"#" * 998 + b"\r\n") * 1000 + b"min_group 2")
    assert fairspec_command("fmt", spec).exit_code == 0
    assert spec.read_bytes().endswith(b"#\r\nmin_group 2\r\n")


def test_a_layout_past_the_limit_is_refused():
    with pytest.raises(SpecError, match="once formatted"):
        tidy("weight w".ljust(MOST_CHARACTERS, "#"))


def test_neither_the_solver_nor_the_resolver_is_loaded(spec):
    command = [Path(sys.executable).with_name("fairspec"), "fmt", spec]
    done = subprocess.run(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "lark" in loaded
    assert not loaded & {"z3", "fairspec.language.resolve", "pandas", "numpy"}
