"""Stages, classes, everyone as the reference, and one decision against another."""

import numpy as np
import pandas as pd
import pytest

import fairspec

FUNNEL = "protected g\ndecision screened favorable\ndecision offered favorable among screened\nweight n\n"
TWO = "protected g\noutcome y\ndecision old favorable\ndecision new favorable\nweight n\n"


def run(text, header, *rows):
    return fairspec.evaluate(fairspec.parse(text), pd.DataFrame(rows, columns=header.split()))


def funnel(text, *rows):
    return run(FUNNEL + text, "g screened offered n", *rows)


PASSING = [("a", 0, None, 50), ("a", 1, 0, 25), ("a", 1, 1, 25), ("b", 0, None, 60), ("b", 1, 0, 24), ("b", 1, 1, 16)]


def test_a_funnel_shows_where_each_group_is_lost():
    result = funnel("require four_fifths", *PASSING)
    b = result.funnels[0].groups[2]
    assert [(each.reached, each.passed, each.ratio) for each in (*b.stages, b.end_to_end)] == [
        (100, 40, 0.8),
        (40, 16, 0.8),
        (100, 16, 0.64),
    ]
    assert [(each.on, each.verdict) for each in result.requirements] == [
        (("screened",), "pass"),
        (("offered",), "pass"),
    ]
    (warning,) = (each for each in result.diagnostics if each.rule == "compounding")
    assert "0.64" in warning.why[0]


def test_the_advice_on_compounding_ends_it_and_finds_the_breach():
    (warning,) = (each for each in funnel("require four_fifths", *PASSING).diagnostics if each.rule == "compounding")
    result = funnel("require four_fifths\n" + "\n".join(warning.help[0].split("`")[1::2]), *PASSING)
    assert result.verdict == "fail" and "compounding" not in [each.rule for each in result.diagnostics]


def test_a_group_that_never_reaches_a_stage_does_not_pass_it():
    (result,) = funnel("require four_fifths on offered", *PASSING, ("c", 0, None, 70)).requirements
    assert result.verdict == "inconclusive" and "g = c among `screened`" in result.reason


@pytest.mark.parametrize(
    "lines", ["min_group 5\nrequire four_fifths on offered", "require four_fifths on offered given s"]
)
def test_a_group_that_is_shut_out_is_not_excused(lines):
    rows = [(*row, s) for row in PASSING for s in "xy"] + [("c", 0, None, 70, "x")]
    rows += [("c", 1, 1, 9, "y"), ("c", 1, 0, 9, "y")] if "given" in lines else []
    assert run(FUNNEL + lines, "g screened offered n s", *rows).verdict == "inconclusive"


def test_the_advice_on_a_pending_decision_keeps_those_who_were_turned_away():
    rows, line = (
        [*PASSING, ("b", 1, None, 1)],
        "decision hired = screened and offered favorable\nrequire four_fifths on hired\n",
    )
    with pytest.raises(fairspec.DataError) as failure:
        funnel(line, *rows)
    advice = failure.value.diagnostics[0].help[-1].split("`")[1]
    assert funnel(line + advice, *rows).requirements[0].value == 0.64


def test_moving_towards_a_reference_from_above_is_no_worse():
    text = TWO.replace("g\n", "g reference b\n", 1) + "require four_fifths on new no worse than old versus reference"
    rows = [("a", 1, 1, 1, 70), ("a", 1, 1, 0, 20), ("a", 1, 0, 0, 10), ("b", 1, 1, 1, 60), ("b", 1, 0, 0, 40)]
    assert run(text, "g y old new n", *rows).requirements[0].value == 0


def test_both_sexes_is_a_total():
    rows = [("M", 6, 9), ("F", 2, 5), ("Both sexes", 8, 14)]
    assert run("protected g\ndecision s counts\nweight n\nreport selection_rate", "g s n", *rows).groups[0].n == 14


def test_a_way_round_a_stage_is_refused():
    with pytest.raises(fairspec.DataError, match="`offered` is yes for 30 people for whom `screened` is no"):
        funnel("require four_fifths", *PASSING, ("a", 0, 1, 30))


def test_a_stage_needs_a_decision_for_those_who_reach_it():
    with pytest.raises(fairspec.DataError, match="missing-value"):
        funnel("require four_fifths", *PASSING, ("a", 1, None, 30))


def test_a_class_that_nobody_has_is_harmless_and_one_that_all_have_is_not():
    text = "protected g\ndecision t { x, y, z }\nweight n\nrequire demographic_parity within 0.1"
    assert run(text, "g t n", ("a", "x", 5), ("a", "y", 5), ("b", "x", 5), ("b", "y", 5)).verdict == "pass"
    assert run(text, "g t n", ("a", "x", 5), ("b", "x", 5)).verdict == "inconclusive"


def test_versus_everyone_holds_in_each_stratum():
    text = "protected g\ndecision d\nweight n\nrequire demographic_parity given s within 0.1 versus everyone"
    rows = [("a", 1, 1, 30), ("a", 1, 0, 30), ("b", 1, 1, 4), ("b", 1, 0, 16)]
    rows += [("a", 2, 1, 1), ("a", 2, 0, 9), ("b", 2, 1, 1), ("b", 2, 0, 9)]
    (result,) = run(text, "g s d n", *rows).requirements
    assert result.value == pytest.approx(34 / 80 - 4 / 20)
    assert result.comparisons[0].failing == ({"g": "b", "s": "1"},)


CHANGED = [("a", 1, 1, 1, 50), ("a", 1, 0, 0, 50), ("b", 1, 1, 1, 35), ("b", 1, 1, 0, 5), ("b", 1, 0, 0, 60)]


@pytest.mark.parametrize(
    ("line", "verdict", "figures"),
    [
        ("equal_opportunity on new no worse than old within 0.05", "pass", (0.1, 0.15, 0.05)),
        ("equal_opportunity on new no worse than old within 0.04", "fail", (0.1, 0.15, 0.05)),
        ("equal_opportunity on old no worse than new", "pass", (0.15, 0.1, -0.05)),
        ("four_fifths no worse than old within 0.05", "fail", (0.8, 0.7, 0.1)),
    ],
)
def test_no_worse_than(line, verdict, figures):
    (result,) = run(f"{TWO}require {line}", "g y old new n", *CHANGED).requirements
    assert (result.verdict, (result.before, result.after, result.value)) == (verdict, pytest.approx(figures))


def test_a_new_model_that_selects_nobody_is_no_improvement():
    rows = [(g, y, old, 0, n) for g, y, old, _, n in CHANGED]
    assert run(f"{TWO}require demographic_parity on new no worse than old", "g y old new n", *rows).verdict != "pass"


def test_missing_outcomes_that_could_make_it_worse_leave_it_open():
    rows = [*CHANGED, ("b", None, 1, 0, 40)]
    result = run(f"{TWO}require equal_opportunity on new no worse than old within 0.06", "g y old new n", *rows)
    assert result.verdict == "inconclusive" and result.requirements[0].most >= (0.5 - 35 / 140) - (80 / 140 - 0.5)


@pytest.mark.parametrize("rates", [(0.5, 0.4, 0.45), (0.3, 0.3, 0.3)])
def test_the_paired_interval_covers_and_is_narrower_than_two_apart(rates):
    random, spec = np.random.default_rng(3), fairspec.parse(f"{TWO}require demographic_parity on new no worse than old")
    switches = [(0.02, 0.02), (0.04, 0.01), (0.02, 0.02)]
    new_rates = [rate - lost + gained for rate, (lost, gained) in zip(rates, switches, strict=True)]
    truth, covered, widths = np.ptp(new_rates) - np.ptp(rates), 0, []
    for _ in range(60):
        rows = []
        for group, rate, (lost, gained) in zip("abc", rates, switches, strict=True):
            counts = random.multinomial(600, [rate - lost, lost, gained, 1 - rate - gained])
            rows += [(group, 1, *pair, n) for pair, n in zip([(1, 1), (1, 0), (0, 1), (0, 0)], counts, strict=True)]
        (result,) = fairspec.evaluate(spec, pd.DataFrame(rows, columns=["g", "y", "old", "new", "n"])).requirements
        covered += result.low <= truth <= result.high
        widths.append(result.high - result.low)
    # Two gaps that are taken apart each have a standard error of about 0.028, and so a width of over 0.2 together.
    assert covered >= 57 and np.mean(widths) < 0.15


def test_the_report_opens_with_a_row_for_each_decision():
    result = run(f"{TWO}require four_fifths\nrequire accuracy >= 0.44 as useful", "g y old new n", *CHANGED)
    assert [line.split() for line in str(result).splitlines()[3:6]] == [
        ["four_fifths", "useful"],
        ["old", "pass", "0.800", "pass", "0.450"],
        ["new", "fail", "0.700", "fail", "0.425"],
    ]
    assert "Side by side" in result.to_html()
    assert result.to_pandas().groupby("on").size().to_dict() == {"new": 3, "old": 3}


def test_metrics_keep_their_keys_when_lines_move():
    lines = ["require four_fifths", "require accuracy >= 0.44 on new"]
    first, second = (run(TWO + "\n".join(own), "g y old new n", *CHANGED).metrics() for own in (lines, lines[::-1]))
    assert first.keys() == second.keys()
    assert (first["passed"], first["four_fifths/new/value"], first["old/selection_rate/g/b"]) == (0, 0.7, 0.4)
    assert first["accuracy_ge_0.44/new/passed"] == 0


@pytest.mark.parametrize(
    ("text", "header", "rows", "words"),
    [
        ("decision s counts\nweight n", "g s n", [("a", 12, 10), ("b", 2, 10)], "too-many-selected"),
        ("decision s counts\nweight n", "g s n", [("a", -1, 10), ("b", 2, 10)], "unfit-value"),
        (
            "decision s counts\nweight n",
            "g race s n",
            [
                ("M", None, 9, 15),
                ("F", None, 5, 12),
                ("M", "W", 6, 9),
                ("F", "W", 3, 7),
                ("M", "B", 3, 6),
                ("F", "B", 2, 5),
            ],
            "overlapping-rows",
        ),
        (
            "decision s counts\nweight n",
            "g race s n",
            [("M", "All", 12, 20), ("F", "All", 11, 21), ("All", "W", 18, 30), ("All", "B", 5, 11)],
            "overlapping-rows",
        ),
        ("decision t { x, y }", "g t", [("a", "x"), ("b", "z")], "`z`"),
        ("decision d\nrank r\nreport exposure", "g d r", [("a", 1, 0), ("b", 0, 2)], "`r`"),
        ("decision d = pred == y", "g pred y", [("a", 1, 1), ("b", 0, 1)], "`y`"),
        (
            "decision s counts\nweight n",
            "g s n",
            [("Male", 30, 60), ("Female", 10, 40), ("White", 25, 50), ("Black", 9, 30), ("Asian", 6, 20)],
            "overlapping-rows",
        ),
    ],
)
def test_bad_data_is_refused(text, header, rows, words):
    with pytest.raises(fairspec.DataError, match=words):
        run(f"protected g\n{text}\nreport selection_rate", header, *rows)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("decision a counts\ndecision b counts\ndecision c = a and b\nweight n", "which people have `a`"),
        ("decision a among b\ndecision b among a", "a.*b"),
        ("decision a\nrequire demographic_parity on c", "unknown decision, score or outcome `c`"),
        ("decision a\noutcome y\noutcome z\nrequire equalized_odds", "needs one outcome"),
        ("decision t { x, y }\nrequire demographic_parity on t = z", "`z`"),
        ("decision a\nrequire demographic_parity no worse than a", "with itself"),
    ],
)
def test_bad_specs_are_refused(text, words):
    with pytest.raises(fairspec.SpecError, match=words):
        fairspec.parse(f"protected g\n{text}")
