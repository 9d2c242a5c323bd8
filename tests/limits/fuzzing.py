"""Odd specs, grown from the grammar or mutated from real ones, and everything that we do with a spec."""

import re
from pathlib import Path

from hypothesis import strategies as st

import fairspec
from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.checker.diff.report import DiffReport
from fairspec.checker.diff.run import compare
from fairspec.diagnostics import FairspecError, SpecError
from fairspec.language.syntax.formatter import format_text
from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.differences import diff_markdown, render_diff
from fairspec.report.terminal import Style

ROOT = Path(__file__).parents[2]
REAL = [
    path.read_text(encoding="utf-8")
    for folder in ("tests/cases", "tests/language", "examples", "specs")
    for path in sorted((ROOT / folder).rglob("*.fair"))
]
LINES = [line for text in REAL for line in text.splitlines() if line[:1].isalpha()]
PIECE = re.compile(r'"[^"\n]*"|\d+\.\d+|\w+|[<>=!:.-]+|\s|.')
NUMBERS = ["0", "1", "0.5", "0.3", "0.8", "0.05", "1/3", "20%", "0.999", "0.000000001"]
ODD_NUMBERS = ["-1", "2", "100%", "1000000", "9" * 45, "1/" + "7" * 40, "1/0"]
ODD_PIECES = [*'{}()[]"`\\,*|#é女\t\r\0\x1b\u202e\n', '""', "``", "\n ", "missing", "any", "not", "..", *ODD_NUMBERS]
ON_COUNTS = ["selection_rate", "tpr", "fpr", "ppv", "npv", "accuracy", "base_rate", "n", "tp", "fn"]


def grown(chance):
    """Mostly valid, so that it reaches the solver."""

    is_system = chance.random() < 0.4

    def one(*choices):
        return chance.choice(choices)

    def maybe(text, odds=0.25):
        return text if chance.random() < odds else ""

    def number():
        return one(*ODD_NUMBERS) if chance.random() < 0.04 else one(*NUMBERS)

    def metric():
        return one(*one(ON_COUNTS, ON_COUNTS, list(METRICS), ["m"]))

    def expression(depth=2):
        if depth == 0 or chance.random() < 0.55:
            return metric() + maybe(one("[g = A]", "[g = B]", "[h = F]", "[g = A, h = M]", "[k = X]"), 0.1)
        left, right = expression(depth - 1), one(number(), expression(depth - 1))
        return one(f"abs({left} - {right})", f"({left} {one(*'+-*/')} {right})", f"{number()} / {left}")

    def condition(depth=1):
        if depth and chance.random() < 0.3:
            return f"{maybe('not ')}({condition(depth - 1)} {one('and', 'or')} {condition(depth - 1)})"
        order = f"{one('s', 's', 'age', 'w')} {one('<', '<=', '>', '>=', '==', '!=')} {one(number(), '`z`')}"
        return one(order, order, "g != A", "h == F", "k in { X, Y }", 'z == "=1"', "z is missing", "y == 1")

    def table(kind):
        name, keys = one(*[("g", "AB")] * 3, ("g", "ABC"), ("h", "FM"), ("g * h", "FM"), ("g * k", "XY"))
        keys = [f"{group} * {key}" for group in "AB" for key in keys] if "*" in name else keys
        entries = (f"{key}: {one(number(), '0.4', '0.6', '0.2..0.5', '0..1')}" for key in keys)
        return f"{kind} {name} {{ {', '.join(entries)} }}"

    def across():
        return maybe(" across " + one("g", "g", "h", "g * h", "g, h"), 0.4)

    def bound():
        return (
            f"{expression()} {one('<=', '>=', '<', '>', '==')} {one(number(), number(), expression(1))}{on()}{across()}"
        )

    def criterion():
        name = one(*CRITERIA)
        name = f"parity({metric()})" if name == "parity" or chance.random() < 0.25 else name
        tolerance = maybe(f" {one('within', 'ratio')} {number()}", 0.6)
        versus = maybe(one(" versus reference", " versus everyone", " no worse than d"), 0.15)
        return name + on() + across() + maybe(" given k", 0.15) + tolerance + versus

    def on():
        return maybe(" on " + one("d", "e", "e", "e = p", "s", "price", "e, y", "c", "c"), 0.4 * is_system)

    def second():
        stage = maybe(" among d", 0.5)
        kinds = ["", "", f" = {condition()}", " { p, q, r }", " = top 10% by s", " = top 3 by x per k", " = not d"]
        others = [f"score price in 1..9{stage}", "rank r", "stratum k = month(day)", "stratum k = s { X < 0.5, Y = * }"]
        return f"decision e{one(*kinds)} favorable{stage}\n{maybe(one(*others, 'outcome y2'), 0.5)}"

    def graph():
        nodes = ["g", "h", "k", "x", "y", "s", "d"]
        edges = [f"{a} {one(*['->'] * 6, '<->')} {b}" for i, a in enumerate(nodes) for b in nodes[i + 1 :]]
        return "causal {\n" + "\n".join(["x -> d", *chance.sample(edges, 4), maybe("x := 2 * (g == A)")]) + "\n}"

    groups = one(
        " { A, B }",
        " { A, B, C }",
        " = age { A < 25, B = * }",
        " = z { A = missing, B = * }",
        " { A }",
        " { A if h == F, B }",
        " estimated { A: pa, B: pb }",
    )
    lines = [
        "protected g" + maybe(groups + maybe(" reference A", 0.6), 0.7),
        "protected h" + one(" { F, M }", " { F, M } reference M", ""),
        "outcome y" + maybe(f" = {condition()}", 0.1),
        "score s" + one("", " bins 2", " bins 3", " bins 1", " in 0..10 bins 2", " in any", " { Low, High }"),
        "decision d" + maybe(f" = {condition()}") + one(" favorable", " adverse"),
        second() if is_system else "",
        maybe(
            f"construct c measured by y\n{table(one('missed', 'spurious'))}\n{maybe(table('spurious'))}",
            0.3 * is_system,
        ),
        maybe(f"unknown y {one('at random', '20%..0.5')}", 0.1),
        f"metric m = {expression().replace('m ', 'tp ')}",
        maybe(table("base_rates"), 0.8),
        maybe(table("base_rates"), 0.15),
        maybe(table("shares"), 0.4),
        maybe(table("shares"), 0.1),
        maybe(f"where {condition()}", 0.15),
        maybe("weight w" + maybe(" sampling"), 0.1),
        maybe("min_group " + one("30", "2%", "45%", "1000000"), 0.15),
        maybe(f"missing {number()}", 0.1),
        maybe("worldview " + one("wysiwyg", "structural_bias") + maybe(" + wae"), 0.6),
        maybe(f"assume {bound()}", 0.15),
        maybe('allow degenerate because "x"', 0.05),
        maybe(graph(), 0.15),
        *(f"require {one(criterion, criterion, bound)()}" for _ in range(chance.randint(1, 3))),
    ]
    return without_errors("\n".join(filter(None, lines)) + "\n")


def without_errors(text):
    for _ in range(4):
        try:
            fairspec.parse(text)
            break
        except SpecError as failure:
            wrong = {each.line for each in failure.diagnostics}
            text = "".join(line for place, line in enumerate(text.splitlines(True), 1) if place not in wrong)
    return text


def mutated(text, chance):
    lines, pieces = text.splitlines(True) or [""], PIECE.findall(text) or [""]
    numbers = [place for place, piece in enumerate(pieces) if piece[:1].isdigit()]
    kind = chance.randrange(5)
    if kind == 0:
        lines[chance.randrange(len(lines))] = chance.choice(["", chance.choice(LINES) + "\n"])
        return "".join(lines)
    if kind == 1:
        return without_errors(text + "\n".join(["", *chance.sample(LINES, 6), ""]))
    if kind == 2 or not numbers:
        pieces[chance.randrange(len(pieces))] = chance.choice(chance.choice([pieces, ODD_PIECES]))
    else:
        pieces[chance.choice(numbers)] = chance.choice(NUMBERS + ODD_NUMBERS)
    return "".join(pieces)


@st.composite
def pairs(draw):
    """A spec, and a small change to it."""
    chance = draw(st.randoms(use_true_random=True))
    old = grown(chance) if chance.random() < 0.65 else mutated(chance.choice(REAL), chance)
    return old, mutated(old, chance)


def exercise(old, new, folder, timeout):
    """Anything that this raises is a bug. Gives the verdict on the first spec."""
    verdict, specs = "invalid", []
    for text in (old, new):
        try:
            formatted = format_text(text, "spec.fair")
            assert format_text(formatted, "spec.fair") == formatted, "formatting twice changes the text"
            specs.append(fairspec.parse(text))
        except SpecError as failure:
            assert "bug" not in render_diagnostics(failure.diagnostics, Style()).replace(text, "")
    try:
        if specs:
            result = fairspec.check(specs[0], timeout=timeout)
            verdict = result.verdict
            assert verdict in str(result) + result.report().model_dump_json()
            if verdict != "invalid":
                assert result.smtlib().endswith("(check-sat)\n")
            if verdict == "satisfiable" and result.witness:
                _evaluate_witness(specs[0], result, folder / "witness.csv")
        if len(specs) == 2:
            report = DiffReport.of([compare(*specs, timeout)])
            assert render_diff(report, Style()) and diff_markdown(report)
    except FairspecError as refusal:
        assert refusal.diagnostics
    return verdict


def _evaluate_witness(spec, result, path):
    path.write_text(result.witness_csv(), encoding="utf-8")
    evaluation = fairspec.evaluate(spec, path)
    assert str(evaluation)
    if not (result.skipped or result.witness_is_rounded):
        assert evaluation.verdict != "fail", "the witness fails `eval`"
