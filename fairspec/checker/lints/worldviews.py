"""Requirements that sit badly with the worldview (Friedler et al., 2016; Yeom and Tschantz, 2021)."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from fairspec.catalog.expression import Scope, needs, scopes_read
from fairspec.catalog.traits import is_about_treatment, reads_outcome
from fairspec.checker.explain.repairs import tolerance_of
from fairspec.checker.extremes import gap_beyond, least_error, widest_gap
from fairspec.checker.lints.open_figures import with_figures
from fairspec.checker.questions import Questions, names_score
from fairspec.checker.unfinished import Unfinished
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import code_listing, percent
from fairspec.model.claims import Individual, Parity
from fairspec.model.spec import Attribute, Requirement, Spec, Worldview
from fairspec.solve.demands import reads_bins

_SUITS_WYSIWYG = "`equalized_odds` suits this worldview: it allows a perfect predictor, and never widens the gap"
_SUITS_BIAS = "`demographic_parity`, `four_fifths` and `counterfactual_fairness` do not rely on the outcome"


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


class Worldviews:
    def __init__(
        self,
        questions: Questions,
        decided: Sequence[Requirement],
        graph_compares: Callable[[str], bool],
        unfinished: Unfinished,
    ) -> None:
        self._questions, self._spec, self._decided = questions, questions.spec, decided
        self._graph_compares, self._unfinished = graph_compares, unfinished

    def review(self) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for attribute in self._spec.attributes:
            worldview = self._spec.worldview_of(attribute.name)
            groups = self._questions.population.judged([attribute.name])
            if worldview is None or len(groups) < 2:
                continue
            jobs = [self._forced_errors, self._amplified] if worldview.measurement == "wysiwyg" else [self._trusting]
            for job in [*jobs, self._unequal_treatment] if worldview.all_equal else jobs:
                with self._unfinished.unless_settled(
                    f"whether the requirements suit the worldview for `{attribute.name}`"
                ):
                    for each in job(attribute, worldview, groups):
                        is_repeat = each.rule == "worldview-mismatch" and any(
                            o.labels[0].span == each.labels[0].span for o in found
                        )
                        found += [] if is_repeat else [each]
        return found

    def _about(self, attribute: Attribute, requirements: Sequence[Requirement]) -> list[Requirement]:
        return [each for each in requirements if any(attribute.name in dict(g) for g in self._questions.groups([each]))]

    def _forced_errors(self, attribute: Attribute, worldview: Worldview, groups: list[Scope]) -> Iterator[Diagnostic]:
        spec = self._spec
        for each in self._about(attribute, self._decided) if spec.outcome and spec.decision else ():
            expressions = [claim.expression for claim in each.group_claims]
            if not any(is_about_treatment(part) and "score" not in needs(part) for part in expressions):
                continue
            # Without the assumptions: the question is what this line costs a predictor that could be perfect.
            ideal = self._questions.believing(self._questions.population.tables)
            error, is_overall = least_error(ideal, each, ideal.groups([each]))
            if error:
                wrong = f"{percent(error)} of {'all decisions' if is_overall else 'the decisions in some group'}"
                yield diagnose(
                    "worldview-mismatch",
                    "this forces errors on an outcome that the worldview takes to be true",
                    each.span,
                    "sets who is selected, whatever their outcome",
                    also=[Label(worldview.span, "claims that the outcome measures what matters")],
                    why=f"at these base rates, even a predictor that knew every outcome would get {wrong} wrong",
                    help=[_SUITS_WYSIWYG, "if you doubt the outcome, the worldview is `structural_bias`"],
                )

    def _amplified(self, attribute: Attribute, worldview: Worldview, groups: list[Scope]) -> Iterator[Diagnostic]:
        questions = self._questions
        if (
            not (self._spec.outcome and self._spec.decision)
            or worldview.all_equal
            or self._graph_compares(attribute.name)
        ):
            return
        parities = (each for each in self._about(attribute, self._decided) if isinstance(each.claims[0], Parity))
        tolerance = max(map(tolerance_of, parities), default=Fraction(0))
        ends = questions.population.extremes(tuple(groups))
        declared = [questions.population.rate(group) for group in ends]
        rates = _telling_rates(questions, ends)
        if is_open := not all(rate and rate[0] == rate[1] for rate in declared):
            questions = with_figures(questions, "base_rates", (attribute.name,), {g: (x, x) for g, x in rates.items()})
        justified = max(rates.values()) - min(rates.values())
        wider = [gap_beyond(questions, ends if is_open else groups, justified + tolerance)]
        if not questions.admits(self._decided, "any", wider, roughly=True):
            return
        # A limit on everyone, or the groups in between, may still rule it out.
        on_decisions = [each for each in self._decided if not any(map(reads_bins, each.group_claims))]
        if questions.ask(on_decisions, "any", wider, aim="relax").status == "unsat":
            return
        why = "selection rates may differ by more than the base rates do"
        if not is_open and (widest := widest_gap(questions, self._decided, groups)) is not None:
            why = (
                f"base rates differ by {_points(justified)}, and selection rates may differ by up to {_points(widest)}"
            )
        yield diagnose(
            "amplification",
            f"the spec lets a predictor widen the gap between the groups of `{attribute.name}`",
            worldview.span,
            "claims that only a difference in outcomes justifies a difference in decisions",
            why=why,
            help=_SUITS_WYSIWYG,
        )

    def _trusting(self, attribute: Attribute, worldview: Worldview, groups: list[Scope]) -> Iterator[Diagnostic]:
        about = self._about(attribute, self._spec.requirements)
        for each in self._spec.requirements:
            by_distance = isinstance(each.claims[0], Individual)
            by_outcome = each.criterion and any(reads_outcome(claim.expression) for claim in each.group_claims)
            if not (by_distance or (by_outcome and each in about)):
                continue
            trusted = "the distances between people" if by_distance else "the outcome"
            why = [f"any skew in {trusted} passes through this criterion as if it were a real difference"]
            is_decided = self._spec.decision and each in self._decided and not names_score(each)
            if is_decided and (widest := widest_gap(self._questions, [each], groups)) is not None:
                why.append(
                    f"by itself, it lets selection rates differ by up to {_points(widest)} across `{attribute.name}`"
                )
            yield diagnose(
                "worldview-mismatch",
                f"this trusts {trusted}, which the worldview says {'are' if by_distance else 'is'} skewed",
                each.span,
                f"judges by {trusted}",
                also=[Label(worldview.span, "claims that measurement differs by group")],
                why=why,
                help=_SUITS_BIAS,
            )

    def _unequal_treatment(
        self, attribute: Attribute, worldview: Worldview, groups: list[Scope]
    ) -> Iterator[Diagnostic]:
        admitted, widest = "", None
        if self._spec.decision:
            # The solver has the graph's facts only for attributes that a table or a requirement uses.
            is_closed = self._graph_compares(attribute.name)
            widest = Fraction(0) if is_closed else widest_gap(self._questions, self._decided, groups)
        if widest is not None:
            admitted = (
                f"the widest gap in selection rates that the spec admits across `{attribute.name}` is {_points(widest)}"
            )
        is_compared = any(_compares_treatment(each, attribute.name) for each in self._spec.requirements)
        if is_compared or widest == 0 or self._graph_compares(attribute.name):
            yield from [diagnose("widest-gap", admitted, worldview.span)] if admitted else []
            return
        yield diagnose(
            "amplification",
            f"nothing compares how often the groups of `{attribute.name}` are selected",
            worldview.span,
            "claims that the groups are equal in what matters, so any gap in decisions is unearned",
            why=admitted,
            help="`demographic_parity` or `four_fifths` suits this worldview",
        )


def _telling_rates(questions: Questions, ends: list[Scope]) -> dict[Scope, Fraction]:
    """For the lowest group and the highest: the middle of what the tables allow, or else a little way apart."""
    tabled = [
        entry.low for table in questions.population.tables if table.kind == "base_rates" for entry in table.entries
    ]
    middle = round(Fraction(sum(tabled), len(tabled)), 2) if tabled else Fraction(9, 20)
    step = min(middle, 1 - middle) / 3
    ranges = (questions.population.rate(g) or (x, x) for g, x in zip(ends, (middle - step, middle + step), strict=True))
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
