"""`check`, as stages that each hand on a value: premises, verdict, conflict, explanation or warnings, report."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from fairspec.causal.spelling import misspelt_nodes
from fairspec.checker.explain.conflict import explained, stated_plainly, with_conflict
from fairspec.checker.lints.review import reviewed
from fairspec.checker.lints.worldviews import against_worldviews, missing_worldview
from fairspec.checker.premises import premises_of
from fairspec.checker.questions import DEFAULT_TIMEOUT, Tier, Unfinished
from fairspec.checker.report import FileReport, Statement
from fairspec.checker.verdict import Findings, decided
from fairspec.checker.witness import replay, tidied, witness_figures, witness_groups
from fairspec.diagnostics import Diagnostic, SpecError
from fairspec.diagnostics.rules.checking import ABOUT_VERDICTS, ABOUT_WORLDVIEWS
from fairspec.language.settings import apply_waivers
from fairspec.model.claims import Parity
from fairspec.model.spec import Spec
from fairspec.solve.budget import OutOfTimeError
from fairspec.table.funnels import compounding


def check(spec: Spec, timeout: float = DEFAULT_TIMEOUT, round_witness: bool = True) -> Findings:
    """Raises `SpecError` where the spec's beliefs contradict each other."""
    return completed(first_findings(spec, timeout), round_witness)


def first_findings(spec: Spec, timeout: float = DEFAULT_TIMEOUT) -> Findings:
    """The verdict, and the lines in conflict."""
    found = decided(premises_of(spec), timeout)
    return with_conflict(found) if found.has_conflict else found


def completed(found: Findings, round_witness: bool = True) -> Findings:
    """With the conflict explained, or else with the warnings."""
    if found.has_conflict:
        return explained(found)
    if not found.is_satisfiable:
        return found
    found = reviewed(found)
    if round_witness and found.witness:
        with suppress(OutOfTimeError):
            tier: Tier = "plausible" if found.is_plausible else "useful"
            return found._replace(witness=tidied(found.witness, found.questions, found.premises.requirements, tier))
    return found


def review_worldviews(spec: Spec) -> list[Diagnostic]:
    """What `check` finds of the worldviews, without the work of its other findings."""
    try:
        found = decided(premises_of(spec), DEFAULT_TIMEOUT)
    except SpecError:
        return []
    return against_worldviews(found, Unfinished(), None) if found.is_satisfiable else []


def invalid(path: str, diagnostics: Sequence[Diagnostic]) -> FileReport:
    return FileReport(path=path, verdict="invalid", diagnostics=tuple(diagnostics))


def report_of(found: Findings, is_complete: bool = True) -> FileReport:
    """A report that is not complete is for an editor to show meanwhile."""
    if found.has_conflict and not is_complete:
        found = stated_plainly(found)
    premises, spec, found = found.premises, found.premises.spec, _overruled_by_graph(found)
    if witness := found.witness:
        replay(witness, found.questions, premises.requirements, "useful" if found.is_satisfiable else "any")
    diagnostics = [*(diagnostic for _, diagnostic in premises.broken), *premises.undecided]
    diagnostics += [*found.diagnostics, *misspelt_nodes(spec), *missing_worldview(spec), *compounding(spec)]
    diagnostics = list(dict.fromkeys(diagnostics))  # Each decision that a line is about may give the same one.
    looked_for = []
    if found.is_satisfiable and is_complete and not found.unfinished:
        looked_for = [rule.name for rule in (*ABOUT_VERDICTS, *ABOUT_WORLDVIEWS)]
    if spec.decisions and any(isinstance(claim, Parity) for each in spec.requirements for claim in each.compared):
        looked_for = [name for name in looked_for if name != "degenerate"]  # Data may still draw it.
    return FileReport(
        path=spec.path,
        title=spec.title,
        verdict=found.verdict,
        conflict=tuple(map(Statement.of, found.conflict)),
        skipped=tuple(premises.skipped),
        witness=witness_groups(witness) if witness else (),
        witness_figures=witness_figures(witness, found.questions, premises.requirements) if witness else (),
        witness_is_rounded=bool(witness and witness.is_rounded),
        proofs=found.proofs,
        unfinished=tuple(dict.fromkeys(found.unfinished)),
        diagnostics=tuple(apply_waivers(spec, diagnostics, looked_for)),
    )


def _overruled_by_graph(found: Findings) -> Findings:
    if broken := [each for each, _ in found.premises.broken]:
        return found._replace(verdict="unsatisfiable", witness=None, conflict=(min(broken, key=attrgetter("text")),))
    if found.premises.undecided and found.verdict != "unsatisfiable":
        return found._replace(verdict="unknown", witness=None, conflict=())
    return found


def as_smtlib(found: Findings) -> str:
    """The question whose answer settled the verdict."""
    from fairspec.solve.smt import smtlib

    questions, premises = found.questions, found.premises
    asked = "a useful predictor" if found.tier == "useful" else "any predictor"
    header = [f"; Is there a population, and {asked} for it, that meets {premises.spec.path!a}?", "(set-logic QF_NRA)"]
    questions.budget.deadline = float("inf")
    directions = questions.directions(premises.requirements)
    ways = [questions.question(premises.requirements, found.tier, falls) for falls in directions]
    broken = [f"; The causal graph breaks {each.text!a}.\n(assert false)" for each, _ in premises.broken]
    return "\n".join([*header, smtlib(questions.session.problem(ways)), *broken, "(check-sat)", ""])
