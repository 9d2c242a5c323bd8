"""`fairspec.scorer` in scikit-learn's searches."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import fairspec

HEAD = "protected g\noutcome y\ndecision d\n"


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(1)
    group, skill = random.integers(0, 2, 3000), random.normal(size=3000)
    frame = pd.DataFrame({"g": group, "skill": skill, "proxy": group + random.normal(0, 0.1, 3000)})
    return frame.assign(y=(3 * skill + 2 * group + random.normal(size=3000) > 1).astype(int))


def best(people, line):
    models = [
        DummyClassifier(strategy="constant", constant=0),
        DecisionTreeClassifier(max_depth=1),
        LogisticRegression(),
    ]
    scorer = pickle.loads(pickle.dumps(fairspec.scorer(fairspec.parse(HEAD + line), data=people)))
    search = GridSearchCV(Pipeline([("m", models[0])]), {"m": models}, scoring=scorer, cv=2, error_score="raise")
    return search.fit(people[["skill", "proxy"]], people.y)


def test_the_best_model_that_passes_wins(people):
    assert best(people, "require demographic_parity within 0.1").best_index_ == 1
    assert best(people, "require demographic_parity within 0.9").best_index_ == 2


@pytest.mark.parametrize("waiver", ["", '\nallow degenerate because "a test"'])
def test_selecting_nobody_is_last_even_when_all_else_fails(people, waiver):
    assert best(people, f"require demographic_parity{waiver}").cv_results_["rank_test_score"].tolist() == [3, 1, 2]


def test_a_loss_still_ranks_above_a_failure(people):
    model = LogisticRegression().fit(people[["skill"]], people.y)
    scorer = fairspec.scorer(fairspec.parse(f"{HEAD}require demographic_parity within 0.1"), lambda *_: -99.0)
    assert scorer(model, people[["skill", "g"]], people.y) == pytest.approx(-0.99)


def test_the_top_of_a_models_scores(people):
    model = LogisticRegression().fit(people[["skill"]], people.y)
    spec = fairspec.parse("protected g\noutcome y\nscore p\ndecision d = top 30% by p\nreport selection_rate")
    assert fairspec.evaluate(spec, people, model=model).groups[0].metrics["selection_rate"].value == 0.3


def test_classes(people):
    truth = pd.cut(people.skill, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(str)
    model = DecisionTreeClassifier(max_depth=2).fit(people[["skill"]], truth)
    text = "protected g\noutcome t { low, mid, high }\ndecision d { low, mid, high }\nrequire equalized_odds"
    assert fairspec.scorer(fairspec.parse(text), data=people[["g"]])(model, people[["skill"]], truth) == 1
