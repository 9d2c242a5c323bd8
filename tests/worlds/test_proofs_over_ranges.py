"""What `check` proves for every value in a range holds at the values, when each is checked by itself."""

import random

import pytest

import fairspec

HEAD = "protected g\noutcome y\ndecision d\n"


def checked(text):
    return fairspec.check(fairspec.parse(text))


def rates(figures):
    return f"base_rates g {{ {', '.join(f'G{place}: {figure}' for place, figure in enumerate(figures))} }}\n"


@pytest.mark.parametrize("seed", range(10))
def test_a_proof_holds_inside_and_a_warning_has_a_value(seed):
    chance = random.Random(seed)
    lows = [chance.randrange(20, 50) for _ in range(chance.choice([2, 3]))]
    lines = [
        "equalized_odds within 0.02",
        "demographic_parity within 0.05",
        "tpr >= 0.7 across g",
        "fpr <= 0.25 across g",
    ]
    tail = "".join(f"require {line}\n" for line in chance.sample(lines, 3))
    result = checked(HEAD + rates(f"{low}%..{low + 12}%" for low in lows) + tail)
    fragile = [each for each in result.diagnostics if each.rule == "fragile"]
    if fragile:
        figures = [word for word in fragile[0].why[0].split() if word.endswith("%")]
        names = [word.strip(",") for word in fragile[0].why[0].split() if word.startswith("G")]
        assert (
            checked(HEAD + rates(figure for _, figure in sorted(zip(names, figures, strict=True))) + tail).verdict
            != "satisfiable"
        )
    elif result.verdict == "satisfiable":
        assert [each.is_proved for each in result.proofs] == [True]
        for _ in range(3):
            inside = rates(f"{low + chance.randrange(13)}%" for low in lows)
            assert checked(HEAD + inside + tail).verdict == "satisfiable"


def test_a_break_in_the_middle_is_found():
    text = HEAD + rates(["0.2..0.7", 0.4]) + "require equalized_odds\nrequire abs(ppv[g = G0] - ppv[g = G1]) >= 0.02"
    assert "fragile" in [each.rule for each in checked(text).diagnostics]


def test_what_was_only_tried_is_not_called_proved():
    result = checked(HEAD + rates(["0.2..0.7", 0.4]) + "require tpr[g = G0] - fpr[g = G1] >= 0.2")
    assert [each.is_proved for each in result.proofs] == [False] and "not proved" in str(result)


def test_errors_are_ranges_too():
    text = (
        HEAD
        + rates([0.5, 0.4])
        + "construct c measured by y\nmissed g { G0: 0, G1: 0..30% }\nrequire equalized_odds on c\n"
    )
    assert [each.is_proved for each in checked(text + "require predictive_parity on c within 0.05").proofs] == [True]


def test_a_gap_may_widen_between_groups_in_the_middle():
    """Only the two with the furthest base rates are held to the error rates of the first."""
    text = HEAD + "worldview wysiwyg\n" + rates(f"0.{n}" for n in range(40, 48))
    text += "".join(f"require {name}[g = G0] == {name}[g = G7]\n" for name in ("tpr", "fpr"))
    assert "amplification" in [each.rule for each in checked(text).diagnostics]
    assert [each.is_proved for each in checked(text + "require equalized_odds").proofs] == [True]
