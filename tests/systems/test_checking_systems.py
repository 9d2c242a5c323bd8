"""`check`, `diff`, `tradeoff` and `init` on specs with several decisions."""

import pytest

import fairspec

HEAD = "protected g { a, b }\nworldview structural_bias\n"
FUNNEL = (
    f"{HEAD}decision screened favorable\ndecision offered favorable among screened\n"
    "decision hired = screened and offered favorable\n"
)


def checked(text):
    return fairspec.check(fairspec.parse(text))


@pytest.mark.parametrize(("first", "second"), [(80, 80), (90, 50), (100, 70)])
def test_ratios_multiply(first, second):
    text = f"{FUNNEL}require demographic_parity on screened ratio {first}%\n"
    text += f"require demographic_parity on offered ratio {second}%\n"
    text += f"require selection_rate[g = a] SIGN {first * second / 10_000} * selection_rate[g = b] on hired"
    assert checked(text.replace("SIGN", "<=")).verdict == "satisfiable"
    assert checked(text.replace("SIGN", "<")).verdict in ("degenerate", "unsatisfiable")


def test_a_limit_on_the_whole_that_the_stages_imply_is_redundant():
    text = f"{FUNNEL}require four_fifths on screened, offered\nrequire demographic_parity on hired ratio "
    assert [each.rule for each in checked(text + "0.64").diagnostics] == ["redundant"]
    assert not checked(text + "0.65").diagnostics


def test_classes_share_out_everyone():
    text = f"{HEAD}decision t {{ x, y, z }}\nrequire selection_rate >= "
    assert checked(text + "0.33").verdict == "satisfiable"
    assert checked(text + "0.34").verdict == "unsatisfiable"


def test_the_top_tenth_is_at_least_a_tenth():
    assert checked(f"{HEAD}decision d = top 10% by s\nrequire selection_rate < 0.1").verdict == "unsatisfiable"


def test_everyone_is_a_mixture_of_the_groups():
    """A gap of g puts the smaller group 0.9 g from everyone."""
    text = f"{HEAD}decision d\nshares g {{ a: 90%, b: 10% }}\nrequire demographic_parity within 0.09 versus everyone\n"
    text += "require selection_rate[g = a] - selection_rate[g = b] "
    assert checked(text + ">= 0.1").verdict == "satisfiable"
    assert checked(text + "> 0.1").verdict == "unsatisfiable"


def test_a_conflict_names_its_decision_and_offers_one_fix_for_each_line():
    text = "protected g { a, b }\noutcome y\ndecision old\ndecision new\nbase_rates g { a: 0.5, b: 0.3 }\n"
    result = checked(text + "require equalized_odds\nrequire predictive_parity on new")
    assert [each.text for each in result.conflict] == [
        "require equalized_odds on new",
        "require predictive_parity on new",
    ]
    assert sorted(fix.span.line for fix in result.diagnostics[0].fixes) == [6, 7]


@pytest.mark.parametrize(
    "text",
    [
        f"{FUNNEL}require four_fifths",
        f"{HEAD}decision s counts favorable\ndecision o counts favorable among s\nweight n\nrequire four_fifths",
        f"{HEAD}outcome y {{ p, q, r }}\ndecision t {{ p, q, r }}\nrequire equalized_odds within 0.1",
        f"{HEAD}decision d\nscore apr in 1..30 among d\nrank r\nrequire parity(mean_score) within 1\nreport exposure",
        f"{HEAD}decision d\nstratum m = month(day)\nrequire demographic_parity given m within 0.1 versus everyone",
        "protected g { h if e == yes, a, b }\ndecision d\nrequire demographic_parity",
    ],
)
def test_eval_passes_the_witness(text, tmp_path, fairspec_command):
    (spec := tmp_path / "a.fair").write_text(text)
    assert fairspec_command("check", spec, "--witness", tmp_path / "a.csv").exit_code == 0
    assert fairspec.evaluate(spec, tmp_path / "a.csv").verdict == "pass"
    assert fairspec_command("eval", spec, tmp_path / "a.csv", "--html", tmp_path / "a.html").exit_code == 0
    assert fairspec_command("check", spec, "--html", tmp_path / "b.html").exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("four_fifths", "four_fifths on screened, offered", "weaker"),
        ("four_fifths on hired", "four_fifths", "stricter"),
        ("four_fifths on hired", "four_fifths on screened", "incomparable"),
        ("four_fifths on hired", "demographic_parity on screened, offered ratio 0.9", "stricter"),
        (
            "four_fifths on hired no worse than screened",
            "four_fifths on hired no worse than screened within 1%",
            "weaker",
        ),
    ],
)
def test_diff(old, new, verdict):
    assert fairspec.diff(*(fairspec.parse(f"{FUNNEL}require {line}") for line in (old, new))).verdict == verdict


@pytest.mark.parametrize(
    ("old", "new"),
    [(" among screened", ""), ("= month(", "= year("), ("rank r", "rank r = other"), ("x, y }", "x, y = * }")],
)
def test_diff_sees_each_new_kind_of_declaration(old, new):
    text = f"{FUNNEL}stratum m = month(day)\nrank r\ndecision t {{ x, y }}\nrequire demographic_parity given m"
    result = fairspec.diff(fairspec.parse(text), fairspec.parse(text.replace(old, new)))
    assert result.verdict not in ("equivalent", "stricter") and result.changes


def test_a_frontier_is_for_one_decision():
    text = f"{HEAD}outcome y\nbase_rates g {{ a: 0.5, b: 0.3 }}\nshares g {{ a: 50%, b: 50% }}\n"
    spec = fairspec.parse(text + "decision old\ndecision new\nrequire demographic_parity")
    with pytest.raises(fairspec.SpecError, match="--vary old"):
        fairspec.tradeoff(spec)
    assert fairspec.tradeoff(spec, vary=["new"], at=[0]).frontier[0].objective == pytest.approx(0.9, abs=0.001)


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        ("Category,Applicants,Selected\nF,1181,555\nM,1390,667\n", ["decision Selected counts", "weight Applicants"]),
        (
            "sex,label,pred\n" + "F,cat,dog\nM,dog,dog\nF,owl,cat\nM,cat,owl\n" * 9,
            ["decision pred {", "outcome label {"],
        ),
    ],
)
def test_init(table, lines, tmp_path, fairspec_command):
    (data := tmp_path / "a.csv").write_text(table)
    draft = fairspec_command("init", data).stdout
    assert all(line in draft for line in lines)
    assert fairspec.evaluate(fairspec.parse(draft), data).is_report_only
