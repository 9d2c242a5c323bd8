import pytest
from small_specs import HEADER, checked

from fairspec.diagnostics.rules.checking import ABOUT_VERDICTS

RATES = HEADER + "base_rates g { A: 0.5, B: 0.3 }\n"
CLASH = "require equalized_odds\nrequire predictive_parity\n"


def rules_of(text):
    return {diagnostic.rule for diagnostic in checked(text).diagnostics}


@pytest.mark.parametrize("rule", [rule for rule in ABOUT_VERDICTS if rule.bad], ids=lambda rule: rule.name)
def test_rule_fires_and_stays_quiet(rule):
    assert rule.name in rules_of(rule.bad)
    assert rule.name not in rules_of(rule.good)


@pytest.mark.parametrize(
    ("rule", "fires", "text"),
    [
        ("redundant", True, RATES + "require parity(tpr)\nrequire parity(fnr) within 0.1"),
        ("redundant", False, HEADER + "base_rates g { A: 0.4, B: 0.4 }\n" + CLASH),
        ("redundant", False, RATES + "require demographic_parity given dept\nrequire demographic_parity"),
        ("redundant", True, RATES + "require fpr <= 0.2 across g\nrequire fpr[g = B] <= 0.3"),
        (
            "redundant",
            False,
            RATES + "min_group 5%\nshares g { A: 99, B: 1 }\nrequire fpr <= 0.2 across g\nrequire fpr <= 0.2",
        ),
        ("vacuous", True, RATES + "require tpr <= 1 across g"),
        ("vacuous", False, RATES + "require tpr < 1 across g"),
        ("narrow", False, RATES + "require fpr <= 0.01 across g"),
        ("missing-base-rates", False, HEADER + "require equalized_odds"),
        ("missing-shares", False, RATES + "require equalized_odds\nrequire accuracy >= 0.8"),
    ],
)
def test_borderline_warnings(rule, fires, text):
    assert (rule in rules_of(text)) == fires


def test_strict_fails_on_a_warning_until_it_is_waived():
    text = RATES + "require tpr <= 1 across g\n"
    assert (checked(text).exit_code(), checked(text).exit_code(strict=True)) == (0, 1)
    assert "vacuous" not in rules_of(text + 'allow vacuous because "a placeholder"')


def test_waiving_degenerate_does_not_waive_unsatisfiable():
    text = RATES + CLASH + 'allow degenerate because "a lottery"\n'
    waived, impossible = checked(text), checked(text + "require demographic_parity\nrequire tpr >= 0.5 across g")
    assert (waived.verdict, waived.exit_code()) == ("degenerate", 0)
    assert (impossible.verdict, impossible.exit_code()) == ("unsatisfiable", 1)


def test_a_where_on_the_decision_is_named():
    (error,) = checked(RATES + "where d\nrequire equal_opportunity").diagnostics
    assert (error.rule, error.line) == ("degenerate", 6) and "drop the `where`" in error.help[0]
    (error,) = checked(RATES + "where d\nrequire predictive_parity").diagnostics
    assert 6 in [label.span.line for label in error.labels] and "drop the `where`" in error.help[0]


def test_a_where_on_the_outcome_leaves_equal_opportunity_to_judge():
    assert checked(HEADER + "where y\nrequire equal_opportunity").verdict == "satisfiable"


@pytest.mark.parametrize(("least", "verdict"), [(30, "satisfiable"), (20, "degenerate")])
def test_counts_say_who_is_under_min_group(least, verdict):
    tables = "base_rates g { A: 0.5, B: 0.5, C: 0.2 }\nshares g { A: 500, B: 400, C: 20 }\n"
    assert checked(f"{HEADER}{tables}min_group {least}\n{CLASH}").verdict == verdict


@pytest.mark.parametrize(("coverage", "fires"), [("80%", True), ("70%", False)])
def test_min_group_may_excuse_too_many_for_a_pass(coverage, fires):
    text = HEADER + "shares g { A: 40%, B: 30%, C: 15%, D: 15% }\nmin_group 20%\nrequire demographic_parity\n"
    assert ("never-passes" in rules_of(f"{text}min_coverage {coverage}")) == fires


def test_an_undecided_spec_is_asked_only_for_figures_that_it_lacks():
    def advice(text):
        return " ".join(checked(text + CLASH, timeout=1e-9).diagnostics[0].help)

    assert "`base_rates g" in advice(HEADER) and "base_rates" not in advice(RATES)
