"""Requirements that sit badly with the worldview (Friedler et al., 2016; Yeom and Tschantz, 2021)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product

from fairspec.catalog.events import EVERYONE, OUTCOME, Scope, dimensions_of
from fairspec.catalog.expression import Number, needs, scopes_read, unnamed
from fairspec.catalog.metrics import METRICS
from fairspec.catalog.traits import is_about_treatment, reads_outcome
from fairspec.checker.explain.repairs import tolerance_of
from fairspec.checker.lints.open_figures import with_figures
from fairspec.checker.questions import PATIENCE, Questions, Unfinished, UnsettledError, first_true, names_score
from fairspec.checker.report import Proof
from fairspec.checker.tiers import FPR, SELECTION_RATE, TPR
from fairspec.checker.verdict import Findings
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import code_listing, percent
from fairspec.model.claims import Bound, Individual, Parity
from fairspec.model.spec import Requirement, Spec, Worldview
from fairspec.model.variables import Attribute, Subject
from fairspec.solve.demands import Alike, Breach, InEach, reads_bins
from fairspec.solve.population import is_exact
from fairspec.solve.search import Aim

_SUITS_WYSIWYG = "`equalized_odds` suits this worldview: it allows a perfect predictor, and never widens the gap"
_SUITS_BIAS = "`demographic_parity`, `four_fifths` and `counterfactual_fairness` do not rely on the outcome"

_ERROR_RATE = METRICS["error_rate"].named
_MOST_COMPARED = 6
_GAP_WORK = 60
_MOST_PAIRED, _PAIRS_WORK = 30, 400


def missing_worldview(spec: Spec) -> Iterator[Diagnostic]:
    lacking = [attribute for attribute in spec.attributes if spec.worldview_of(attribute.name) is None]
    if lacking:
        some = f" for {code_listing(each.name for each in lacking)}" if spec.worldviews else ""
        yield diagnose(
            "missing-worldview",
            f"the spec has no worldview{some}",
            lacking[0].span,
            why="which criteria make sense depends on whether the data measures every group alike",
            help="add `worldview wysiwyg` if it does, or `worldview structural_bias` if it is skewed by group",
        )


def against_worldviews(findings: Findings, unfinished: Unfinished, proofs: list[Proof] | None) -> list[Diagnostic]:
    """What is found to be harmless is added to `proofs`, if they are wanted."""
    found: list[Diagnostic] = []
    spec, questions, decided = findings.premises.spec, findings.questions, findings.premises.requirements
    olds = {old for each in spec.requirements for old in each.subjects[1:]} - {each.subject for each in spec.measuring}
    for subject, attribute in product((each for each in spec.judged_subjects if each not in olds), spec.attributes):
        worldview = spec.worldview_of(attribute.name)
        if worldview is None or len(questions.population.judged([attribute.name])) < 2:
            continue
        is_equal = (subject, attribute.name) in findings.premises.equal_on_graph
        review = _Review(questions, decided, subject, attribute, worldview, is_equal, proofs)
        for lint in review.lints():
            with unfinished.unless_settled(f"whether the requirements suit the worldview for `{attribute.name}`"):
                for each in lint():
                    if not any(_repeats(each, other) for other in found):
                        found.append(each)
    return found


def _repeats(found: Diagnostic, earlier: Diagnostic) -> bool:
    """A line is marked once, for all its attributes and classes."""
    is_alike = found.rule == "worldview-mismatch" or found.message == earlier.message
    return is_alike and found.labels[0].span == earlier.labels[0].span


@dataclass
class _Review:
    """Of how one subject treats the groups of one attribute."""

    questions: Questions
    decided: Sequence[Requirement]
    subject: Subject
    attribute: Attribute
    worldview: Worldview
    is_equal_on_graph: bool
    """Whether the graph alone gives every group the same treatment."""
    proofs: list[Proof] | None

    def lints(self) -> Iterator[Callable[[], Iterator[Diagnostic]]]:
        if self.subject.construct:
            return  # What is asked of the construct itself suits any worldview.
        if self.worldview.measurement == "structural_bias":
            yield self._trusting
        elif self.subject.outcome and self.subject.decision:
            yield self._forced_errors
            yield self._amplified
        if self.worldview.all_equal:
            yield self._unequal_treatment

    @property
    def _groups(self) -> list[Scope]:
        return self.questions.population.judged([self.attribute.name])

    @property
    def _stated(self) -> list[Requirement]:
        return [each for each in self.questions.spec.requirements if each.subject == self.subject]

    @property
    def _on(self) -> str:
        names = [each.variable for each in self.questions.spec.chosen_by(self.subject)]
        return f", on {code_listing(names)}" if names else ""

    def _widest_gap(self, requirements: Sequence[Requirement]) -> Fraction | None:
        return widest_gap(self.questions, self.subject, requirements, self._groups)

    def _about(self, requirements: Sequence[Requirement]) -> list[Requirement]:
        own = (each for each in requirements if each.subject == self.subject)
        return [each for each in own if any(self.attribute.name in dict(g) for g in self.questions.groups([each]))]

    def _forced_errors(self) -> Iterator[Diagnostic]:
        for each in self._about(self.decided):
            if not any(is_about_treatment(part) and "score" not in needs(part) for part in each.expressions):
                continue
            # Without the assumptions: the question is what this line costs a predictor that could be perfect.
            ideal = self.questions.believing(self.questions.population.tables)
            error, is_overall = least_error(ideal, each, ideal.groups([each]))
            if error:
                wrong = f"{percent(error)} of {'all decisions' if is_overall else 'the decisions in some group'}"
                yield diagnose(
                    "worldview-mismatch",
                    "this forces errors on an outcome that the worldview takes to be true",
                    each.span,
                    "sets who is selected, whatever their outcome",
                    also=[Label(self.worldview.span, "claims that the outcome measures what matters")],
                    why=f"at these base rates, even a predictor that knew every outcome would get {wrong} wrong",
                    help=[_SUITS_WYSIWYG, "if you doubt the outcome, the worldview is `structural_bias`"],
                )

    def _amplified(self) -> Iterator[Diagnostic]:
        questions, groups, outcome = self.questions, self._groups, self.subject.roles[OUTCOME]
        # Those who reach a stage have base rates of their own, which the spec does not give.
        if self.worldview.all_equal or self.is_equal_on_graph or self.subject.among:
            return
        parities = (each for each in self._about(self.decided) if isinstance(each.claims[0], Parity))
        tolerance = max(map(tolerance_of, parities), default=Fraction(0))
        if self._cannot_widen(tolerance):
            self._note_no_widening(is_proved=True)
            return
        ends = questions.population.extremes(tuple(groups))
        declared = [questions.population.rate(group, outcome) for group in ends]
        rates = _telling_rates(questions, outcome, ends)
        if is_open := not all(map(is_exact, declared)):
            questions = with_figures(questions, outcome, (self.attribute.name,), {g: (x, x) for g, x in rates.items()})
        justified = max(rates.values()) - min(rates.values())
        wider = [gap_beyond(questions, self.subject, ends if is_open else groups, justified + tolerance)]
        is_proved = not is_open and all(is_exact(questions.population.rate(each, outcome)) for each in groups)
        if not questions.admits(self.decided, "any", wider, roughly=True):
            status = "unsat"
            if is_proved and len(wider[0].demands[0].scopes) < len(groups):
                # The groups in between may be the ones that can be driven apart.
                wider = [Breach((Alike(self.subject, Parity(SELECTION_RATE, justified + tolerance), tuple(groups)),))]
                is_few = len(groups) <= _MOST_PAIRED
                status = (
                    questions.ask(self.decided, "any", wider, _PAIRS_WORK, roughly=True).status if is_few else "unknown"
                )
            if status != "sat":
                self._note_no_widening(is_proved and status == "unsat")
                return
        # A limit on everyone, or the groups in between, may still rule it out.
        on_decisions = [each for each in self.decided if not any(map(reads_bins, each.group_claims))]
        if questions.ask(on_decisions, "any", wider, aim="relax").status == "unsat":
            self._note_no_widening(is_proved and len(wider[0].demands[0].scopes) == len(groups))
            return
        why = "selection rates may differ by more than the base rates do"
        if not is_open and (widest := self._widest_gap(self.decided)) is not None:
            why = (
                f"base rates differ by {_points(justified)}, and selection rates may differ by up to {_points(widest)}"
            )
        yield diagnose(
            "amplification",
            f"the spec lets a predictor widen the gap between the groups of `{self.attribute.name}`{self._on}",
            self.worldview.span,
            "claims that only a difference in outcomes justifies a difference in decisions",
            why=why,
            help=_SUITS_WYSIWYG,
        )

    def _cannot_widen(self, tolerance: Fraction) -> bool:
        """Selection is a mixture of tpr and fpr, so if those are close, it moves less than any base rate does."""
        held = {
            unnamed(claim.metric)
            for each in self._about(self.decided)
            if not each.given and any(self.attribute.name in grouping for grouping in each.across)
            for claim in each.group_claims
            if isinstance(claim, Parity) and claim == Parity(claim.metric, claim.within, claim.ratio)
            if claim.tolerance <= tolerance
            if (self.attribute.name,) in each.across or self.questions.spec.min_group is None
        }
        return unnamed(SELECTION_RATE) in held or {unnamed(TPR), unnamed(FPR)} <= held

    def _note_no_widening(self, is_proved: bool) -> None:
        """Between two groups at known base rates, that goes without saying."""
        population, outcome = self.questions.population, self.subject.roles[OUTCOME]
        rates = [population.rate(each, outcome) for each in self._groups]
        is_plain = len(rates) == 2 and all(each is None or is_exact(each) for each in rates)
        if self.proofs is not None and not (is_plain and is_proved):
            claim = f"no predictor that meets the spec widens the gap between any two groups of `{self.attribute.name}`"
            self.proofs.append(Proof(claim=claim + self._on, is_proved=is_proved))

    def _trusting(self) -> Iterator[Diagnostic]:
        about = self._about(self._stated)
        for each in self._stated:
            by_distance = isinstance(each.claims[0], Individual)
            by_outcome = each.criterion and any(reads_outcome(claim.expression) for claim in each.group_claims)
            if not (by_distance or (by_outcome and each in about)):
                continue
            trusted = "the distances between people" if by_distance else "the outcome"
            why = [f"any skew in {trusted} passes through this criterion as if it were a real difference"]
            is_decided = self.subject.decision and each in self.decided and not names_score(each)
            if is_decided and (widest := self._widest_gap([each])) is not None:
                why.append(
                    f"by itself, it lets selection rates differ by up to {_points(widest)} "
                    f"across `{self.attribute.name}`"
                )
            yield diagnose(
                "worldview-mismatch",
                f"this trusts {trusted}, which the worldview says {'are' if by_distance else 'is'} skewed",
                each.span,
                f"judges by {trusted}",
                also=[Label(self.worldview.span, "claims that measurement differs by group")],
                why=why,
                help=_SUITS_BIAS,
            )

    def _unequal_treatment(self) -> Iterator[Diagnostic]:
        admitted, widest = "", None
        if self.subject.decision:
            # The solver has the graph's facts only for attributes that a table or a requirement uses.
            widest = Fraction(0) if self.is_equal_on_graph else self._widest_gap(self.decided)
        if widest is not None:
            admitted = (
                f"the widest gap in selection rates that the spec admits across `{self.attribute.name}` "
                f"is {_points(widest)}{self._on}"
            )
        is_compared = any(_compares_treatment(each, self.attribute.name) for each in self._stated)
        if is_compared or widest == 0 or self.is_equal_on_graph:
            yield from [diagnose("widest-gap", admitted, self.worldview.span)] if admitted else []
            return
        yield diagnose(
            "amplification",
            f"nothing compares how often the groups of `{self.attribute.name}` are selected{self._on}",
            self.worldview.span,
            "claims that the groups are equal in what matters, so any gap in decisions is unearned",
            why=admitted,
            help="`demographic_parity` or `four_fifths` suits this worldview",
        )


def _telling_rates(questions: Questions, outcome: str, ends: list[Scope]) -> dict[Scope, Fraction]:
    """For the lowest group and the highest: the middle of what the tables allow, or else a little way apart."""
    tabled = [entry.low for table in questions.population.tables if table.outcome == outcome for entry in table.entries]
    middle = round(Fraction(sum(tabled), len(tabled)), 2) if tabled else Fraction(9, 20)
    step = min(middle, 1 - middle) / 3
    ranges = (
        questions.population.rate(g, outcome) or (x, x)
        for g, x in zip(ends, (middle - step, middle + step), strict=True)
    )
    return {group: (low + high) / 2 for group, (low, high) in zip(ends, ranges, strict=True)}


def _compares_treatment(requirement: Requirement, attribute: str) -> bool:
    """A comparison inside strata does not count: it leaves the overall gap open."""
    for claim in requirement.group_claims if not requirement.given else ():
        picked = {dict(scope).get(attribute) for scope in scopes_read(claim.expression, ())}
        is_across = any(attribute in grouping for grouping in requirement.across)
        is_relative = isinstance(claim, Parity) or "reference" in needs(claim.expression)
        if is_about_treatment(claim.expression) and (len(picked) > 1 or (is_relative and is_across)):
            return True
    return False


def _points(gap: Fraction) -> str:
    points = round(float(gap) * 100, 1)
    return f"{points:g} {'point' if points == 1 else 'points'}"


def gap_beyond(questions: Questions, subject: Subject, groups: Sequence[Scope], limit: Fraction) -> Breach:
    """Two groups' selection rates differ by more than `limit`.

    Those with the lowest and highest base rates stand for all, unless there are few and the spec singles some out.
    """
    claims = [claim for each in questions.spec.requirements for claim in each.group_claims]
    singles_out = any(getattr(c, "versus_reference", False) or scopes_read(c.expression, ()) != [()] for c in claims)
    some = groups if singles_out and len(groups) <= _MOST_COMPARED else questions.population.extremes(tuple(groups))
    return Breach((Alike(subject, Parity(SELECTION_RATE, limit), tuple(some)),))


def widest_gap(
    questions: Questions, subject: Subject, requirements: Sequence[Requirement], groups: Sequence[Scope]
) -> Fraction | None:
    """A whole number of points that the gap cannot pass, if a few groups quickly show one."""
    breach = cache(lambda points: gap_beyond(questions, subject, groups, Fraction(points, 100)))

    def status(points: int, aim: Aim) -> str:
        work = _GAP_WORK if points else PATIENCE  # No gap at all is a finding, and not only a figure.
        return questions.ask(requirements, "any", [breach(points)], work, aim, roughly=True).status

    widest = 100 if status(99, "find") == "sat" else first_true(lambda at: status(at, "find") != "sat", -1, 99)
    for points in (min(widest + more, 100) for more in (0, 1, 4)):
        if points == 100 or (answer := status(points, "refute")) == "unsat":
            return Fraction(points, 100)
        if answer == "unknown":
            break
    return None


def least_error(questions: Questions, requirement: Requirement, groups: Sequence[Scope]) -> tuple[Fraction, bool]:
    """The error rate that a requirement forces, rounded up, and whether that is overall or in the worst group."""
    shares = [questions.population.share(group) for group in groups]
    is_few = len(groups) <= _MOST_COMPARED and len(set(map(dimensions_of, groups))) == 1
    is_overall = is_few and all(map(is_exact, shares))

    def status(thousandths: int) -> str:
        limit = Bound(_ERROR_RATE, "<=", Number(Fraction(thousandths, 1000)))
        within = InEach(requirement.subject, limit, (EVERYONE,) if is_overall else tuple(groups))
        return questions.ask([requirement], "any", [within], roughly=not is_overall).status

    if (at_none := status(0)) == "unknown":
        raise UnsettledError
    if at_none == "sat":
        return Fraction(0), is_overall
    return Fraction(first_true(lambda at: status(at) != "unsat", 0, 1000), 1000), is_overall
