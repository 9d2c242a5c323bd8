"""Effects that cancel, effects that are left, and those that cannot be decided."""

from itertools import product

import pytest

import fairspec
from fairspec.causal.criteria import judge_on_graph
from fairspec.causal.intervention import cancelling_equations
from fairspec.causal.structure import Structure

RACE = "protected race { Black, White }\n"
TWO = RACE + "protected sex { F, M }\n"
AGES = "protected band = age { young < 25, old = * }\nprotected senior = age { young < 65, old = * }\n"
MANY = "".join(f"protected {name} {{ no, yes }}\n" for name in "abcefghij")
SQUARINGS = "x0 := race + u + 2; " + "".join(f"x{n + 1} := x{n} * x{n}; " for n in range(60))


def parsed(head, body, clauses=""):
    lines = body.replace("; ", "\n")
    return fairspec.parse(f"{head}score y in any\ncausal {{\n{lines}\n}}\nrequire counterfactual_fairness {clauses}")


def judged(*parts):
    spec = parsed(*parts)
    return judge_on_graph(spec, spec.requirements[0], Structure.of(spec.graph))


@pytest.mark.parametrize(
    ("head", "body", "clauses", "holds"),
    [
        (RACE, "y := race * race - race + u", "", True),
        (RACE, "y := abs(race - 1/2) * u", "", True),
        (RACE, "x := race + u; y := abs(x) - abs(0 - x)", "", True),
        (RACE, "x := race + u; y := abs(x) - x", "", False),
        (RACE, "x := (race + u) * v; y := x / (race + u)", "", True),
        (RACE, "y := u / (race + 1)", "", False),
        (RACE, "y := u / race", "", None),
        (RACE, "k := 2; x := 2 * race + u; y := x - k * race", "", True),
        (RACE, "race -> m; x := m + u; z := x - m; z -> y", "", True),
        (RACE, "race -> m; y := m - race", "", False),
        (RACE, "race := z; x := race; y := x - z", "", False),
        (RACE, "x := race + u; y := x - race", "allowing x", False),
        (RACE, "x := race + u; z := race + x; y := z - race", "allowing x", True),
        ("protected race { A, B, C }\n", "y := (race == A) + (race == B)", "", False),
        ("protected race { A, B, C }\n", "y := (race == A) + (race == B) + (race == C)", "", True),
        ("protected race\n", "y := (race == A) + (race == B)", "", False),
        (TWO, "y := race * sex", "across race * sex", False),
        (TWO, "y := race + sex - 2 * race * sex", "across race * sex", False),
        (TWO, "y := race + sex - 2 * race * sex", "across race", False),
        (TWO, "y := race - sex", "across race * sex", False),
        (TWO, "x := race - sex; y := x + sex", "across race * sex", False),
        (TWO + "decision d = y >= 700\n", "y := u + abs(race - sex) / 1000", "across race * sex", False),
        (
            MANY,
            "y := a * (1 - b) * c * (1 - e) * f * (1 - g) * h * i * (1 - j)",
            f"across {' * '.join('abcefghij')}",
            False,
        ),
        (TWO, "x := race * sex + u; y := x - sex * race", "across race * sex", True),
        (TWO, "y := race * ((sex == F) + (sex == M)) - race", "across race", True),
        (AGES, "y := (band == old) - (senior == old)", "", False),
        (AGES, "x := senior + u; y := x - (senior == old)", "across senior", True),
        (RACE, SQUARINGS + "y := x60", "", False),
        (RACE, SQUARINGS + "y := x60 + v - x60", "", True),
        (RACE + "decision d = y >= 700\n", "y := u + race / 1000000", "", False),
        (RACE + "decision d = y >= 700\n", "x := u + race; y := x - race", "", True),
        (RACE + "outcome o\ndecision d = y >= 0.5\n", "y := o + race * o * (1 - o)", "", None),
        (RACE + "decision d = y >= 0\n", "y := abs(u) + race", "", None),
    ],
)
def test_verdict(head, body, clauses, holds):
    assert judged(head, body, clauses).holds is holds


def test_a_violation_gives_the_effect_a_person_and_the_safe_inputs():
    diagnostic = judged(RACE + "decision d = y >= 600\n", "x := u - 20 * race; y := x + 5 * race").diagnostic
    assert diagnostic.why[0] in (
        "going from Black to White changes `y` by -15",
        "going from White to Black changes `y` by 15",
    )
    assert 600 <= float(diagnostic.why[1].split("u = ")[1].split(",")[0]) < 615
    assert diagnostic.help[0] == "safe inputs: `u`"


def test_cancelling_equations_are_those_on_the_paths():
    spec = parsed(RACE, "x := race + u; y := x - race; z := x - race / 2")
    structure = Structure.of(spec.graph)
    assert [each.node for each in cancelling_equations(spec, "race", "y", structure)] == ["x", "y"]
    assert cancelling_equations(spec, "race", "z", structure) is None


def test_every_function_of_three_attributes_is_unfair_unless_it_is_constant():
    corners = [" * ".join(each) for each in product(*((name, f"(1 - {name})") for name in "abc"))]
    head = "".join(f"protected {name} {{ no, yes }}\n" for name in "abc")
    for values in list(product((0, 1), repeat=8))[::5]:
        terms = " + ".join(f"{value} * {corner}" for value, corner in zip(values, corners, strict=True))
        assert judged(head, f"y := {terms}", "across a * b * c").holds is (len(set(values)) == 1), values


@pytest.mark.parametrize(
    ("where", "body", "holds"),
    [
        ("dept == law", "y := u + race * (dept == law)", False),
        ("dept == art", "y := u + race * (dept == law)", None),
        ("dept == art", "y := u + race * (1 - (dept == law))", False),
        ("dept == art\nprotected dept", "y := u + race * (1 - (dept == law))", False),
        ("dept == art\nprotected dept { law, math, art }", "y := u + race * (1 - (dept == law))", False),
        ("dept != law\nprotected dept { law, math, art }", "y := u + race * (dept == law)", None),
        ("not flag", "y := u + race * flag", None),
        ("flag", "y := u + race * flag", False),
        ("u >= 0", "y := race * (abs(u) - u)", None),
        ("u < 0", "y := race * (abs(u) - u)", False),
        ("u > 50000 and v >= 18 and v <= 19 and year == 2020", "y := u + race * v * year", False),
        ("race == White and u != unknown and other > 3", "y := u + race", False),
        ("x > 100", "x := u + race; y := x + race", False),
        ('day > "2020-01-01" and u is not missing', "day -> u; y := u + race", False),
        ("age > 30\nprotected age { young < 25, old = * }", "y := race * (age == old)", False),
        ("o\noutcome o = status == paid", "y := race * o", False),
    ],
)
def test_only_a_person_whom_where_keeps_shows_an_effect(where, body, holds):
    assert judged(f"{RACE}where {where}\n", body, "across race").holds is holds
