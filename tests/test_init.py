import random

import pandas as pd
import pytest

import fairspec


@pytest.fixture
def drafted(fairspec_command, tmp_path):
    def run(frame, *options):
        frame.to_csv(path := tmp_path / "data.csv", index=False)
        result = fairspec_command("init", path, *options)
        assert result.exit_code == 0, result.stderr
        return result.stdout, path

    return run


def people(seed=0, count=400):
    draw = random.Random(seed)
    return pd.DataFrame(
        {
            "Applicant Sex": draw.choices(["F", "M"], k=count),
            "race": draw.choices(["Asian-Pac-Islander", 'say "x"', "not"], k=count),
            "age": draw.choices(range(18, 70), k=count),
            "agent": draw.choices(["a", "b"], k=count),
            "status": draw.choices(["Hired", "Not hired"], k=count),
            "repaid": draw.choices(["yes", "no"], k=count),
        }
    )


def test_draft_passes_check_and_holds_the_observed_figures(drafted):
    frame = people()
    text, path = drafted(frame)
    spec = fairspec.parse(text)
    assert [attribute.name for attribute in spec.attributes] == ["Applicant Sex", "race", "age"]
    assert all("guessed" in line for line in text.splitlines() if line.startswith(("protected", "decision", "outcome")))
    assert (spec.min_group.size, float(spec.confidence.level), spec.worldviews) == (30, 0.95, ())
    result = fairspec.check(spec)
    assert (result.verdict, [each.rule for each in result.diagnostics]) == ("satisfiable", ["missing-worldview"])

    rates = next(table for table in spec.tables if table.kind == "base_rates" and table.dimensions == ("race",))
    expected = (frame.repaid == "yes").groupby(frame.race).mean().to_dict()
    assert {entry.scope[0][1]: float(entry.low) for entry in rates.entries} == pytest.approx(expected)
    everyone = fairspec.evaluate(spec, path).groups[0]
    assert everyone.metrics["selection_rate"].value == pytest.approx((frame.status == "Hired").mean())


def test_each_offered_choice_is_a_valid_spec(drafted):
    text, _ = drafted(people(), "--protected", "race", "--decision", "status == Hired", "--favorable")
    assert "guessed" not in next(line for line in text.splitlines() if line.startswith("decision"))
    for choice in text.split("\n#\n")[1:]:
        offered = [line[2:] for line in choice.splitlines() if line.startswith(("# worldview", "# require"))]
        assert len(offered) == 2
        assert fairspec.check(fairspec.parse(text + "\n".join(offered))).verdict == "satisfiable"


def test_tables_that_missing_values_set_at_odds_are_commented_out(drafted):
    frame = people()
    frame.loc[frame.index[frame.repaid == "yes"][:150], "race"] = None
    text, _ = drafted(frame)
    assert "# Missing values make these disagree" in text
    assert fairspec.check(fairspec.parse(text)).verdict == "satisfiable"


def test_what_cannot_be_guessed_is_asked_for(fairspec_command, tmp_path):
    people()[["race", "agent"]].to_csv(path := tmp_path / "data.csv", index=False)
    result = fairspec_command("init", path)
    assert result.exit_code == 2
    assert "--decision" in result.stderr
    assert "did you mean `agent`?" in fairspec_command("init", path, "--decision", "agnet").stderr


def test_an_existing_file_is_not_overwritten(fairspec_command, tmp_path):
    people().to_csv(path := tmp_path / "data.csv", index=False)
    (spec := tmp_path / "mine.fair").write_text("# mine")
    assert fairspec_command("init", path, "-o", spec).exit_code == 2
    assert spec.read_text() == "# mine"
