"""cvc5 must answer the emitted SMT-LIB as `check` did."""

from pathlib import Path

import cvc5
import pytest

import fairspec

CASES = Path(__file__).parents[1] / "cases"
NAMES = [
    *(
        f"decisions/{name}"
        for name in ("chouldechova", "equal_base_rates", "parity_and_odds", "parity_and_sufficiency")
    ),
    *(f"decisions/{name}" for name in ("overall_accuracy_missed", "overall_accuracy_reached", "rounded_tables")),
    *(f"scores/{name}" for name in ("kleinberg", "kleinberg_two_of_three", "calibrated_equal_means")),
]


def cvc5_answer(path):
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", "20000")
    parser = cvc5.InputParser(solver)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, str(path))
    printed = ""
    while not (command := parser.nextCommand()).isNull():
        printed += command.invoke(solver, parser.getSymbolManager())
    return printed.strip()


@pytest.mark.parametrize("name", NAMES)
def test_cvc5_agrees(name, tmp_path, fairspec_command):
    spec, problem = CASES / f"{name}.fair", tmp_path / "problem.smt2"
    fairspec_command("check", spec, "--emit-smt", problem)
    assert cvc5_answer(problem) == ("sat" if fairspec.check(spec).verdict == "satisfiable" else "unsat")


def test_a_score_that_may_rise_or_fall_at_open_base_rates(tmp_path):
    spec = fairspec.parse("protected g { A, B }\noutcome y\nscore s\nrequire balance_positive within 0.1")
    (problem := tmp_path / "problem.smt2").write_text(fairspec.check(spec).smtlib())
    assert cvc5_answer(problem) == "sat"
