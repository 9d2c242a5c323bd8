"""An importer may bind a policy to its data, and may not change it."""

import pytest

import fairspec

POLICY = """protected sex { F, M } reference M
score risk in 1..10
decision hired favorable
min_group 30
worldview wysiwyg
require four_fifths as screen
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "policy.fair").write_text(POLICY)

    def loaded(text, **others):
        for name, content in {"main": text, **others}.items():
            (tmp_path / f"{name}.fair").write_text(content)
        return fairspec.load(tmp_path / "main.fair")

    return loaded


def test_rebinding_keeps_what_the_policy_states(load):
    spec = load(
        'import "policy.fair"\nprotected sex = gender { F = female, M = male }\ndecision hired = stage == offer'
    )
    assert (spec.attributes[0].column, spec.attributes[0].reference) == ("gender", "M")
    assert (spec.decisions[0].condition.column, spec.decisions[0].polarity) == ("stage", "favorable")


def test_file_reached_twice_counts_once(load):
    spec = load(
        'import "left.fair"\nimport "right.fair"',
        left='import "policy.fair"\nprotected sex = gender',
        right='import "./policy.fair"\nscore risk = decile',
    )
    assert (len(spec.requirements), spec.attributes[0].column, spec.scores[0].column) == (1, "gender", "decile")


@pytest.mark.parametrize(
    "change",
    [
        "protected sex { F, M, X }",
        "protected sex reference F",
        "score risk in 0..100",
        "decision hired adverse",
        "min_group 1000",
        "worldview structural_bias across sex",
        "require demographic_parity as screen",
        'import "main.fair"',
        'import "absent.fair"',
        'import "notes.txt"',
    ],
)
def test_importer_is_refused(load, change):
    with pytest.raises(fairspec.SpecError) as failure:
        load(f'import "policy.fair"\n{change}')
    assert {(error.rule, error.line) for error in failure.value.diagnostics} == {("import", 2)}


def test_a_second_decision_is_held_to_the_policy_too(load):
    spec = load('import "policy.fair"\ndecision promoted favorable')
    assert {each.subject.decision.name for each in spec.requirements} == {"hired", "promoted"}


def test_two_imports_cannot_bind_one_name_differently(load):
    with pytest.raises(fairspec.SpecError, match="the column of the attribute `sex`"):
        load(
            'import "left.fair"\nimport "right.fair"',
            left='import "policy.fair"\nprotected sex = gender',
            right='import "policy.fair"\nprotected sex = legal_sex',
        )


def test_imported_file_is_a_whole_spec(load):
    with pytest.raises(fairspec.SpecError, match=r"part\.fair:1:9"):
        load('import "part.fair"\nprotected sex\ndecision hired', part="require demographic_parity")


@pytest.mark.parametrize("text", ["", "# to do\n", 'import "empty.fair"\nprotected sex'])
def test_empty_file_never_passes(load, text):
    with pytest.raises(fairspec.SpecError, match="no statements"):
        load(text, empty="")
