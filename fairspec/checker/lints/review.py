"""What is amiss in a spec that can be met."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fairspec.catalog.expression import Number, Total, walk
from fairspec.checker.describing import demand_words
from fairspec.checker.explain.repairs import least_tolerance
from fairspec.checker.lints.implication import idle_requirements
from fairspec.checker.lints.open_figures import OpenFigures
from fairspec.checker.lints.ranges import over_ranges
from fairspec.checker.lints.worldviews import against_worldviews
from fairspec.checker.questions import Questions, Unfinished, is_sat, minimal
from fairspec.checker.report import Proof
from fairspec.checker.verdict import Findings
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import percent
from fairspec.model.claims import GroupClaim, Parity
from fairspec.model.spec import Requirement
from fairspec.solve.demands import reads_bins


def reviewed(found: Findings) -> Findings:
    """With every warning, and a plausible witness if there is one."""
    questions, requirements, unfinished = found.questions, found.premises.requirements, Unfinished()
    warnings: list[Diagnostic] = []
    proofs: list[Proof] = []
    if not found.is_plausible:
        with unfinished.unless_settled("whether a plausible predictor exists"):
            questions.relax_plausibility(requirements)
            if is_sat(answer := questions.ask(requirements, "plausible")):
                found = found._replace(witness=answer.witness, is_plausible=True)
            else:
                warnings.append(_narrow(questions, requirements, unfinished))
    if requirements:
        figures = OpenFigures(questions, requirements, found.is_plausible)
        with unfinished.unless_settled("whether the verdict holds throughout the declared ranges"):
            fragile, proofs = over_ranges(questions, requirements)
            warnings += fragile
        with unfinished.unless_settled("whether the verdict leans on open base rates"):
            warnings += figures.base_rates()
        with unfinished.unless_settled("whether the verdict leans on open shares"):
            warnings += figures.shares()
    warnings += never_passing(questions, requirements)
    warnings += idle_requirements(questions, [each for each in requirements if each.group_claims], unfinished)
    if any(each.rule == "fragile" for each in warnings):
        proofs = []
    warnings += against_worldviews(found, unfinished, proofs)
    return found._replace(proofs=tuple(dict.fromkeys(proofs))).adding(warnings, unfinished)


def _narrow(questions: Questions, requirements: Sequence[Requirement], unfinished: Unfinished) -> Diagnostic:
    def is_narrow(some: list[Requirement]) -> bool:
        return questions.ask(some, "plausible", work=60, aim="refute").status == "unsat"

    culprits, repair = list(requirements), None
    with unfinished.unless_settled("the least tolerance"):
        culprits = minimal(culprits, is_narrow)
        repair = least_tolerance(questions, requirements, culprits)
    these = {0: "fits the spec's beliefs", 1: "meets this"}.get(len(culprits), "meets these together")
    return diagnose(
        "narrow",
        f"only an extreme predictor {these}",
        also=[Label(each.span, demand_words(each), primary=True) for each in culprits],
        path=questions.spec.path,
        why="in some group it must be almost flawless, select almost nobody or everybody, or barely beat chance",
        help=repair.help if repair else "",
        fixes=repair.fixes if repair else (),
    )


def never_passing(questions: Questions, requirements: Sequence[Requirement]) -> Iterator[Diagnostic]:
    """Requirements that a predictor can meet, and that `eval` could still never pass."""
    spec, population = questions.spec, questions.population
    for each in requirements:
        demands = questions.demands(each)
        if spec.confidence and any(_is_exact(demand.claim) for demand in demands):
            yield diagnose(
                "never-passes",
                "no sample can show that this holds exactly, so under `confidence` it never passes",
                each.span,
                also=[Label(spec.confidence.span, "asks that the whole interval passes")],
                help="give it a tolerance, as in `within 0.05`" if each.criterion else "leave some room past its limit",
            )
        elif spec.min_group and demands and all(Total() in walk(claim.expression) for claim in each.group_claims):
            compared = {scope for demand in demands for scope in demand.scopes}
            for scopes in (population.scopes(grouping + each.given) for grouping in each.across):
                left = sum((population.share(scope) or (0,))[0] for scope in scopes if scope not in compared)
                if 1 - left < spec.coverage_limit:
                    yield diagnose(
                        "never-passes",
                        f"at these shares, this compares at most {percent(Fraction(1 - left))} of people",
                        each.span,
                        also=[Label(spec.min_group.span, "excuses the rest")],
                        help="lower `min_group`, or accept it with `min_coverage`",
                    )
                    break


def _is_exact(claim: GroupClaim) -> bool:
    if isinstance(claim, Parity):
        return not claim.tolerance
    return claim.symbol == "==" or (claim.symbol == "<=" and claim.right == Number(Fraction(0)) and reads_bins(claim))
