"""A generated table, and specs that use every kind of column in it."""

import numpy as np
import pandas as pd
import pytest

import fairspec

SPECS = {
    "decisions": """
        protected race
        not missing NA
        protected age { young < 30, older = * }
        outcome repaid
        decision approved favorable
        missing "?", "néant" in note
        where note is not missing and day >= "2024-03-01"
        require equalized_odds across race * age within 0.1
    """,
    "scores": """
        protected race
        not missing NA
        outcome repaid
        score risk
        decision flagged = risk > 0.3 adverse
        weight people
        require calibration within 0.1
        report mean_score, auc, brier, scoring_rate
    """,
    "amounts": """
        protected race
        not missing NA
        outcome amount continuous
        score guess in any
        report mae, rmse, mean_error
    """,
}


@pytest.fixture(scope="session")
def table():
    random, size = np.random.default_rng(7), 400

    def with_gaps(values, kind):
        return pd.Series(values).astype(kind).mask(random.random(size) < 0.1)

    return pd.DataFrame(
        {
            "race": with_gaps(random.choice(["Black", "White", "Māori", "NA"], size), "category"),
            "age": with_gaps(random.integers(18, 70, size), "Int16"),
            "repaid": with_gaps(random.random(size) < 0.6, "boolean"),
            "approved": random.random(size) < 0.5,
            "risk": (random.integers(0, 21, size) / 20).astype("float32"),
            "people": random.integers(1, 5, size),
            "note": with_gaps(random.choice(["seen", "?", " ", "\t", "NÉANT", 'a, "b"'], size), "string"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, size), "D"),
            "amount": with_gaps(random.normal(100, 30, size).round(2), "Float64"),
            "guess": random.normal(100, 30, size).round(3),
        }
    )


@pytest.fixture(params=SPECS)
def same_as_file(request, table, tmp_path):
    """Asserts that some data gives the whole report that the table gives as a CSV file."""
    spec = fairspec.parse("\n".join(line.strip() for line in SPECS[request.param].splitlines()))
    table.to_csv(tmp_path / "reference.csv", index=False)
    expected = fairspec.evaluate(spec, tmp_path / "reference.csv")
    assert expected.rows.read == len(table) and len(expected.groups) > 4

    def check(data):
        found = fairspec.evaluate(spec, data)
        own = {"data": True, "diagnostics": True, "ledger": {"origins"}}
        assert found.model_dump(exclude=own) == expected.model_dump(exclude=own)

    return check
