import itertools
import json
import random
import subprocess
from fractions import Fraction

import pytest
from markdown_it import MarkdownIt

import fairspec
from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Cell
from fairspec.table.judge import judge
from fairspec.table.table import CellTable

HEAD = "protected race { A, B, C } reference A\nprotected sex { F, M }\noutcome y\nscore s\ndecision d favorable\n"
GRAPH = "causal {\n race, sex -> x -> z -> d\n}\n"
COUNTERFACTUAL = GRAPH + "require counterfactual_fairness "


def diff(old, new, head=HEAD):
    old, new = (text.replace("; ", "\n") for text in (old, new))
    return fairspec.diff(fairspec.parse(head + old, "old.fair"), fairspec.parse(head + new, "new.fair"))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("require equalized_odds", "require equal_opportunity; require predictive_equality", "equivalent"),
        ("require equal_opportunity within 5%", "require parity(fnr) within 1/20", "equivalent"),
        ("require predictive_parity within 0.1", "require parity(fdr) within 0.1", "equivalent"),
        ("require demographic_parity", "metric m = (tp + fp) / n; require parity(m)", "equivalent"),
        ("require accuracy >= 0.7", "require error_rate <= 0.3", "equivalent"),
        ("require four_fifths", "require demographic_parity", "stricter"),
        ("require accuracy >= 0.7", "require accuracy >= 0.7 across race\nrequire accuracy >= 0.7", "stricter"),
        ("require demographic_parity", "require demographic_parity across race, sex, race * sex", "stricter"),
        ("require equalized_odds within 0.05", "require equalized_odds within 0.0501", "weaker"),
        ("require demographic_parity within 0.1", "require demographic_parity within 0.1 across race", "weaker"),
        (
            "require parity(tpr) across race within 0.1",
            "require parity(tpr) across race within 0.1 versus reference",
            "weaker",
        ),
        ("metric m = fp / n; require m <= 0.1", "metric m = fp / n / 2; require m <= 0.1", "weaker"),
        ("require calibration within 0.02", "require calibration within 0.05", "weaker"),
        ("require demographic_parity", "require demographic_parity given dept", "incomparable"),
        ("require equal_opportunity", "require predictive_parity", "incomparable"),
        ("require auc >= 0.7", "report auc", "weaker"),
        ("require auc >= 0.7", "require auc >= 0.8", "stricter"),
        ("require n >= 30 across race", "require n >= 20 across race", "weaker"),
        (COUNTERFACTUAL, COUNTERFACTUAL + "allowing x", "weaker"),
        (COUNTERFACTUAL + "within 0.1", COUNTERFACTUAL + "within 0.2", "weaker"),
        (COUNTERFACTUAL + "within 0.1", COUNTERFACTUAL, "incomparable"),
        (COUNTERFACTUAL + "within 0", COUNTERFACTUAL, "incomparable"),
        (COUNTERFACTUAL + "within 0.1 allowing x", COUNTERFACTUAL, "incomparable"),
        (COUNTERFACTUAL + "within 0.1; require counterfactual_fairness", COUNTERFACTUAL, "weaker"),
    ],
)
def test_verdict_and_its_mirror(old, new, verdict):
    assert diff(old, new).verdict == verdict
    assert diff(new, old).verdict == {"weaker": "stricter", "stricter": "weaker"}.get(verdict, verdict)


@pytest.mark.parametrize(
    "line",
    [
        "where age > 18",
        "min_group 30",
        'allow narrow because "x"',
        'missing "?"',
        "weight w",
        "confidence 95%",
        "assume accuracy <= 0.9",
        "worldview wysiwyg",
        "base_rates sex { F: 0.5, M: 0.4 }",
    ],
)
def test_a_quiet_way_to_weaken_is_never_equivalent(line):
    for old, new in itertools.permutations(["require four_fifths", f"require four_fifths; {line}"]):
        result = diff(old, new)
        assert (result.verdict, result.exit_code(), len(result.changes)) == ("changed", 1, 1)
    assert diff("require four_fifths", f"require demographic_parity; {line}").verdict == "changed"


def test_merging_groups_or_dropping_an_attribute_is_caught():
    tail = "decision d favorable; require four_fifths"
    assert (
        diff(f"protected g {{ A, B, C }}; {tail}", f"protected g {{ A, B = B | C }}; {tail}", "").verdict == "changed"
    )
    assert diff(f"protected g; protected h; {tail}", f"protected g; {tail}", "").verdict == "weaker"


def test_moving_to_groups_that_min_group_may_excuse_is_not_stricter():
    result = diff("min_group 30; require four_fifths", "min_group 30; require four_fifths across race * sex")
    assert result.verdict == "changed"


def test_layout_order_and_reasons_are_no_change():
    old = 'base_rates sex { F: 0.5, M: 0.4 }; require four_fifths because "a"; require fpr <= 0.2'
    assert (
        diff(old, "require fpr<=20%; require four_fifths; base_rates sex { M: 2/5, F: 50% }  # why").verdict
        == "equivalent"
    )


def test_weaker_comes_with_a_predictor_between_the_two_limits():
    (lost,) = diff(
        "require equal_opportunity across sex within 0.05", "require equal_opportunity across sex within 0.1"
    ).lost
    first, second = (row.metrics["tpr"] for row in lost.predictor)
    assert 0.05 < abs(first - second) <= 0.1 + 1e-12


def test_running_out_of_time_is_never_a_pass():
    old, new = (fairspec.parse(HEAD + f"require {each}") for each in ("predictive_parity", "parity(fdr)"))
    result = fairspec.diff(old, new, timeout=1e-9)
    assert (result.verdict, result.exit_code()) == ("unknown", 3)


@pytest.mark.parametrize("seed", range(12))
def test_no_small_table_contradicts_a_claim_of_no_weakening(seed):
    draw = random.Random(seed)
    metrics = draw.sample([("tpr", "fnr"), ("ppv", "fdr"), ("accuracy", "error_rate"), ("fpr", "tnr")], 2)

    def spec():
        lines = (f"require parity({draw.choice(pair)}) within {draw.choice([0, 0.2, 0.5])}" for pair in metrics)
        return fairspec.parse("protected g { A, B }\noutcome y\ndecision d\n" + "\n".join(lines))

    old, new = spec(), spec()
    cells = [Cell({"g": g, OUTCOME: y, DECISION: d}) for g in "AB" for y in (YES, NO) for d in (YES, NO)]
    tables = (
        CellTable(old, old.subjects[0], ("g",), {cell: {"mass": Fraction(draw.choice([1, 1, 2, 5]))} for cell in cells})
        for _ in range(400)
    )

    def passes(spec, table):
        return all(finding.verdict == "pass" for each in spec.requirements for finding in judge(each, table))

    is_weakened = any(passes(new, table) and not passes(old, table) for table in tables)
    assert bool(fairspec.diff(old, new).lost) == is_weakened


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "team a").mkdir()
    (tmp_path / "policy.fair").write_text("protected sex\ndecision d\nrequire demographic_parity within 0.05\n")
    (tmp_path / "team a/loans.fair").write_text('import "../policy.fair"\nprotected sex = `<b>|gender`\n')
    monkeypatch.chdir(tmp_path)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "start"]):
        subprocess.run(["git", *arguments], check=True)
    return tmp_path


def verdicts(fairspec_command, *paths):
    result = fairspec_command("diff", "--base", "HEAD", *paths, "--format", "json")
    return result.exit_code, [file["verdict"] for file in json.loads(result.stdout)["files"]]


def test_base_reads_imports_as_they_were(repository, fairspec_command, monkeypatch):
    assert verdicts(fairspec_command, ".") == (0, ["equivalent", "equivalent"])
    (repository / "policy.fair").write_text("protected sex\ndecision d\nrequire demographic_parity within 0.2\n")
    monkeypatch.chdir("team a")
    assert verdicts(fairspec_command, "loans.fair") == (1, ["weaker"])


def test_base_sees_deleted_and_added_specs(repository, fairspec_command):
    (repository / "team a/loans.fair").rename(repository / "moved.fair")
    assert verdicts(fairspec_command, "team a") == (1, ["weaker"])
    (repository / "moved.fair").write_text('import "policy.fair"\n')
    assert verdicts(fairspec_command, "moved.fair") == (1, ["changed"])


def test_base_calls_a_new_spec_stricter_if_none_is_gone(repository, fairspec_command):
    (repository / "added.fair").write_text('import "policy.fair"\n')
    assert verdicts(fairspec_command, "added.fair") == (0, ["stricter"])


@pytest.mark.parametrize(("revision", "path"), [("nope", "."), ("--output=x", "."), ("HEAD", "mistyped.fair")])
def test_a_wrong_revision_or_path_could_not_run(repository, fairspec_command, revision, path):
    assert fairspec_command("diff", f"--base={revision}", path).exit_code == 2


def test_markdown_keeps_users_text_as_text(repository, fairspec_command):
    (repository / "team a/loans.fair").write_text('protected sex { "<i>|x", y }\ndecision d\nreport selection_rate\n')
    page = fairspec_command("diff", "--base", "HEAD", "team a", "--format", "markdown").stdout
    html = MarkdownIt("commonmark").enable("table").render(page)
    assert "<i>" not in html
    assert "<b>" not in html
    assert "sex = &lt;i&gt;|x</td>" in html
