"""`check`, from a spec to its report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from fairspec.causal.spelling import misspelt_nodes
from fairspec.checker.beliefs import reconciled
from fairspec.checker.explain.conflict import explain_conflict, failing_tier, minimal_conflict, unexplained
from fairspec.checker.lints.review import warnings, with_plausible_witness
from fairspec.checker.lints.worldviews import against_worldviews, missing_worldview
from fairspec.checker.premises import Premises
from fairspec.checker.questions import DEFAULT_TIMEOUT, Questions, Tier, UnsettledError
from fairspec.checker.report import FileReport, Statement, Verdict
from fairspec.checker.unfinished import Unfinished
from fairspec.checker.verdict import Decision, decide, undecided
from fairspec.checker.witness import replay, tidied, witness_figures, witness_groups
from fairspec.diagnostics import Diagnostic, SpecError
from fairspec.diagnostics.rules import checking, worldviews
from fairspec.language.waivers import apply_waivers
from fairspec.model.claims import Parity
from fairspec.model.spec import Requirement, Spec
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.population import Population
from fairspec.solve.witness import Witness


def invalid(path: str, diagnostics: Sequence[Diagnostic]) -> FileReport:
    return FileReport(path=path, verdict="invalid", diagnostics=tuple(diagnostics))


def review_worldviews(spec: Spec) -> list[Diagnostic]:
    """What `check` finds of the worldviews, without the work of its other findings."""
    try:
        return Check(spec).worldviews()
    except SpecError:
        return []


class Check:
    """One run. Afterwards it can also give the witness as a table, and the problem as SMT-LIB.

    Raises `SpecError` where the spec's beliefs contradict each other.
    """

    def __init__(self, spec: Spec, timeout: float = DEFAULT_TIMEOUT, round_witness: bool = True) -> None:
        self.spec, self._timeout, self._round_witness = spec, timeout, round_witness
        self._premises = Premises(spec)
        self._requirements = self._premises.requirements
        self._unfinished = Unfinished()
        self._questions = Questions(
            Population(spec, spec.tables), Budget(timeout), self._premises.assumptions, self._premises.facts
        )
        self._diagnostics: list[Diagnostic] = []
        self._conflict: list[Requirement] = []
        self._witness: Witness | None = None
        self._tier: Tier = "useful"

    def run(self) -> FileReport:
        return next(self.reports(with_first=False))[0]

    def reports(self, with_first: bool = True) -> Iterator[tuple[FileReport, bool]]:
        """First the verdict and the lines in conflict, for an editor; then the whole report, marked as the last."""
        questions, decision = self._decide()
        requirements, unfinished = self._requirements, self._unfinished
        verdict: Verdict = decision.verdict if decision else "unknown"
        self._witness = decision.witness if decision else None
        if decision and decision.verdict != "satisfiable":
            self._tier = failing_tier(decision.verdict)
            self._conflict = conflict = minimal_conflict(questions, requirements, decision.verdict, unfinished)
            if with_first:
                yield self._report(verdict, [unexplained(questions, conflict, decision.verdict)]), False
            self._diagnostics.append(explain_conflict(questions, requirements, conflict, decision.verdict, unfinished))
        elif decision and not (self._premises.broken or self._premises.undecided):
            if with_first:
                yield self._report(verdict, []), False
            self._review(decision)
        yield self._report(verdict), True

    def worldviews(self) -> list[Diagnostic]:
        premises, (questions, decision) = self._premises, self._decide()
        if premises.broken or premises.undecided or decision is None or decision.verdict != "satisfiable":
            return []
        return against_worldviews(questions, self._requirements, premises.graph_compares, self._unfinished)

    @property
    def witness(self) -> Witness | None:
        return self._witness

    def smtlib(self) -> str:
        """The question whose answer settled the verdict."""
        from fairspec.solve.smt import smtlib

        questions, requirements = self._questions, self._requirements
        asked = "a useful predictor" if self._tier == "useful" else "any predictor"
        header = [f"; Is there a population, and {asked} for it, that meets {self.spec.path!a}?", "(set-logic QF_NRA)"]
        questions.budget.deadline = float("inf")
        ways = (questions.question(requirements, self._tier, falls) for falls in questions.directions(requirements))
        problem = smtlib(questions.session.problem(list(ways)))
        broken = [f"; The causal graph breaks {each.text!a}.\n(assert false)" for each, _ in self._premises.broken]
        return "\n".join([*header, problem, *broken, "(check-sat)", ""])

    def _decide(self) -> tuple[Questions, Decision | None]:
        self._questions.refuse_too_many_figures([*self._questions.assumptions, *self._requirements])
        try:
            self._questions, self._diagnostics = reconciled(self._questions)
            return self._questions, decide(self._questions, self._requirements)
        except (OutOfTimeError, UnsettledError):
            self._diagnostics.append(undecided(self._questions, self._requirements, self._timeout))
            return self._questions, None

    def _review(self, decision: Decision) -> None:
        questions, requirements, unfinished = self._questions, self._requirements, self._unfinished
        decision, narrow = with_plausible_witness(questions, requirements, decision, unfinished)
        self._diagnostics += narrow
        self._diagnostics += warnings(
            questions, requirements, decision.is_plausible, self._premises.graph_compares, unfinished
        )
        self._witness = decision.witness
        if self._round_witness and decision.witness:
            with suppress(OutOfTimeError):
                tier: Tier = "plausible" if decision.is_plausible else "useful"
                self._witness = tidied(decision.witness, questions, requirements, tier)

    def _report(self, verdict: Verdict, so_far: Sequence[Diagnostic] | None = None) -> FileReport:
        spec, premises = self.spec, self._premises
        if premises.broken:
            verdict, self._witness = "unsatisfiable", None
            self._conflict = [min((each for each, _ in premises.broken), key=lambda each: each.text)]
        elif premises.undecided and verdict != "unsatisfiable":
            verdict, self._witness, self._conflict = "unknown", None, []
        if witness := self._witness:
            replay(witness, self._questions, self._requirements, "useful" if verdict == "satisfiable" else "any")
        diagnostics = [*(diagnostic for _, diagnostic in premises.broken), *premises.undecided]
        diagnostics += [*self._diagnostics, *(so_far or ()), *misspelt_nodes(spec), *missing_worldview(spec)]
        is_complete = verdict == "satisfiable" and so_far is None and not self._unfinished
        looked_for = [rule.name for rule in (*checking.RULES, *worldviews.RULES)] if is_complete else []
        if spec.decisions and any(isinstance(claim, Parity) for each in spec.requirements for claim in each.claims):
            looked_for = [name for name in looked_for if name != "degenerate"]  # Data may still draw it.
        return FileReport(
            path=spec.path,
            title=spec.title,
            verdict=verdict,
            conflict=tuple(map(Statement.of, self._conflict)),
            skipped=tuple(premises.skipped),
            witness=witness_groups(witness) if witness else (),
            witness_figures=witness_figures(witness, self._questions, self._requirements) if witness else (),
            witness_is_rounded=bool(witness and witness.is_rounded),
            unfinished=tuple(dict.fromkeys(self._unfinished)),
            diagnostics=tuple(apply_waivers(spec, diagnostics, looked_for)),
        )
