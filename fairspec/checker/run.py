"""`check`, from a spec to its report."""

import time
from collections.abc import Sequence

from fairspec.causal.spelling import misspelt_nodes
from fairspec.checker.beliefs import reconciled
from fairspec.checker.budget import Budget
from fairspec.checker.conflict import explain_conflict, failing_tier, minimal_conflict
from fairspec.checker.inquiry import Inquiry, Tier
from fairspec.checker.premises import Premises
from fairspec.checker.report import FileReport, Statement, Verdict
from fairspec.checker.review import warnings, with_plausible_witness
from fairspec.checker.verdict import Decision, decide
from fairspec.checker.witness import replay, rounder, witness_figures, witness_groups
from fairspec.checker.worldviews import Worldviews, missing_worldview
from fairspec.diagnostics import Diagnostic, SpecError, diagnose
from fairspec.diagnostics.rules import checking, worldviews
from fairspec.language.waivers import apply_waivers
from fairspec.model.claims import Parity
from fairspec.model.spec import Requirement, Spec
from fairspec.solve.backend import Backend, OutOfTimeError
from fairspec.solve.population import Population
from fairspec.solve.witness import Witness
from fairspec.table.table import CellTable

DEFAULT_TIMEOUT = 10.0
_EXPLANATIONS = 0.6
"""Time for explanations and warnings, as a share of the timeout. It comes on top of the verdict's."""


def invalid(path: str, diagnostics: Sequence[Diagnostic]) -> FileReport:
    return FileReport(path=path, verdict="invalid", diagnostics=tuple(diagnostics))


def review_worldviews(spec: Spec) -> list[Diagnostic]:
    """What `check` finds of the worldviews, without the work of its other findings."""
    backend = Backend()
    backend.deadline = time.monotonic() + DEFAULT_TIMEOUT
    try:
        premises = Premises(spec)
        inquiry = Inquiry(Population(spec, spec.tables), backend, premises.beliefs)
        inquiry.refuse_too_many_figures([*inquiry.assumptions, *premises.requirements])
        inquiry, _ = reconciled(inquiry)
        if premises.broken or premises.undecided or decide(inquiry, premises.requirements).verdict != "satisfiable":
            return []
    except (OutOfTimeError, SpecError):
        return []
    budget = Budget(backend, DEFAULT_TIMEOUT * _EXPLANATIONS)
    return Worldviews(inquiry, premises.requirements, premises.graph_compares, budget).review()


class Check:
    """One run. Afterwards it can also give the witness as a table, and the problem as SMT-LIB.

    Raises `SpecError` where the spec's beliefs contradict each other.
    """

    def __init__(self, spec: Spec, timeout: float = DEFAULT_TIMEOUT, round_witness: bool = True) -> None:
        self.spec, self._timeout, self._round_witness = spec, timeout, round_witness
        self._premises = Premises(spec)
        self._requirements = self._premises.requirements
        self._backend = Backend()
        self._budget = Budget(self._backend, 0)
        self._inquiry = Inquiry(Population(spec, spec.tables), self._backend, self._premises.beliefs)
        self._diagnostics: list[Diagnostic] = []
        self._conflict: list[Requirement] = []
        self._witness: Witness | None = None
        self._tier: Tier = "useful"

    def run(self) -> FileReport:
        premises, decision = self._premises, self._decide()
        verdict: Verdict = decision.verdict if decision else "unknown"
        self._budget = Budget(self._backend, self._timeout * _EXPLANATIONS)
        if decision and decision.verdict != "satisfiable":
            self._tier, self._witness = failing_tier(decision.verdict), decision.witness
            asked = (self._inquiry, self._requirements)
            self._conflict = minimal_conflict(*asked, decision.verdict, self._budget)
            self._diagnostics.append(explain_conflict(*asked, self._conflict, decision.verdict, self._budget))
        elif decision and not (premises.broken or premises.undecided):
            self._review(decision)
        if premises.broken:
            verdict, self._witness = "unsatisfiable", None
            self._conflict = [min((each for each, _ in premises.broken), key=lambda each: each.text)]
        elif premises.undecided and verdict != "unsatisfiable":
            verdict, self._witness, self._conflict = "unknown", None, []
        self._diagnostics[:0] = [*(diagnostic for _, diagnostic in premises.broken), *premises.undecided]
        self._diagnostics += [*misspelt_nodes(self.spec), *missing_worldview(self.spec)]
        return self._report(verdict)

    @property
    def witness(self) -> CellTable | None:
        return self._witness.table if self._witness else None

    def smtlib(self) -> str:
        """The question whose answer settled the verdict."""
        asked = "a useful predictor" if self._tier == "useful" else "any predictor"
        header = [f"; Is there a population, and {asked} for it, that meets {self.spec.path!a}?", "(set-logic QF_NRA)"]
        self._backend.deadline = float("inf")
        problem = self._inquiry.session.smtlib(self._inquiry.question(self._requirements, self._tier))
        broken = [f"; The causal graph breaks {each.text!a}.\n(assert false)" for each, _ in self._premises.broken]
        return "\n".join([*header, problem, *broken, "(check-sat)", ""])

    def _decide(self) -> Decision | None:
        self._backend.deadline = time.monotonic() + self._timeout
        self._inquiry.refuse_too_many_figures([*self._inquiry.assumptions, *self._requirements])
        try:
            self._inquiry, self._diagnostics = reconciled(self._inquiry)
            return decide(self._inquiry, self._requirements)
        except OutOfTimeError:
            advice = "raise `--timeout`, or declare base rates and shares to narrow the search"
            message = f"the spec was not decided in {self._timeout:g} s"
            self._diagnostics.append(diagnose("undecided", message, path=self.spec.path, help=advice))
            return None

    def _review(self, decision: Decision) -> None:
        inquiry, requirements, budget = self._inquiry, self._requirements, self._budget
        decision, narrow = with_plausible_witness(inquiry, requirements, decision, budget)
        self._diagnostics += narrow
        self._diagnostics += warnings(
            inquiry, requirements, decision.is_plausible, self._premises.graph_compares, budget
        )
        self._witness = decision.witness
        if self._round_witness:
            with Budget(self._backend, 1).spending("round numbers"):
                tier: Tier = "plausible" if decision.is_plausible else "useful"
                self._witness = rounder(inquiry, requirements, tier) or self._witness

    def _report(self, verdict: Verdict) -> FileReport:
        spec, witness = self.spec, self._witness
        if witness:
            replay(witness, self._inquiry, self._requirements, "useful" if verdict == "satisfiable" else "any")
        is_complete = verdict == "satisfiable" and not self._budget.unfinished
        looked_for = [rule.name for rule in (*checking.RULES, *worldviews.RULES)] if is_complete else []
        if spec.decision and any(isinstance(claim, Parity) for each in spec.requirements for claim in each.claims):
            looked_for = [name for name in looked_for if name != "degenerate"]  # Data may still draw it.
        return FileReport(
            path=spec.path,
            title=spec.title,
            verdict=verdict,
            conflict=tuple(map(Statement.of, self._conflict)),
            skipped=tuple(self._premises.skipped),
            witness=witness_groups(witness) if witness else (),
            witness_figures=witness_figures(witness, self._inquiry, self._requirements) if witness else (),
            witness_is_rounded=bool(witness and witness.is_rounded),
            unfinished=tuple(dict.fromkeys(self._budget.unfinished)),
            diagnostics=tuple(apply_waivers(spec, self._diagnostics, looked_for)),
        )
