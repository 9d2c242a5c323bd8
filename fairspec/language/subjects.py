"""Works out which decisions, scores and outcomes a statement is about, from its `on` and what its metrics read."""

from collections.abc import Sequence, Set
from dataclasses import replace

from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import code_listing
from fairspec.language.conditions import chosen_from
from fairspec.language.reading import Errors, error, name_of, unknown
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.conditions import columns_in
from fairspec.model.spec import Spec
from fairspec.model.values import backticked, fold, value_of
from fairspec.model.variables import ContinuousOutcome, Declared, Indicator, Score, Subject

Outcome = Indicator | ContinuousOutcome

TREATMENT = "treatment"
"""What a causal or an individual criterion needs: a decision, or else a score."""


class Subjects:
    def __init__(self, declared: Spec, errors: Errors) -> None:
        self._spec, self._errors = declared, errors
        self._outcomes: list[Outcome] = [*declared.outcomes, *declared.continuous_outcomes]
        by_decision = [Subject(score=self._score_of(each), decision=each) for each in declared.decisions]
        with_decision = [each.score for each in by_decision]
        self._treatments = by_decision + [Subject(score=each) for each in declared.scores if each not in with_decision]
        self._everyone = next((each for each in self._treatments if not each.among), Subject())

    def declared(self) -> list[Subject]:
        """Everyone's, then one for each decision, score and rank, and one for the base rates of each outcome."""
        treatments = [self._everyone, *self._treatments, *(Subject(score=each) for each in self._spec.ranks)]
        subjects = [self._with(each, self._usual_outcome(each, self._outcomes)) for each in treatments]
        tabled = {each.outcome for each in subjects if not each.among}
        return subjects + [Subject(outcome) for outcome in self._spec.outcomes if outcome not in tabled]

    def of(self, needs: Set[str], on: Node | None, span: Span) -> list[Subject]:
        """Without `on`, each decision or score that it can be about."""
        named = [each for chosen in (on.nodes() if on else ()) for each in self.chosen(chosen)]
        outcomes = [each for each in (*self._outcomes, *self._spec.constructs) if each in named]
        subjects = []
        for treatment in self._treatments_for(needs, [each for each in named if each not in outcomes], span):
            if outcomes or not needs.isdisjoint(("outcome", "continuous outcome")):
                subjects += [
                    self._with(treatment, each) for each in self._outcomes_for(treatment, needs, outcomes, span)
                ]
            else:
                subjects.append(self._with(treatment, self._usual_outcome(treatment, self._outcomes)))
        if not subjects:
            raise error("misuse", "the decision and the outcome that this names have no class in common", span)
        return list(dict.fromkeys(subjects))

    def chosen(self, chosen: Node) -> Sequence[Declared]:
        """What `offered`, `tier` or `tier = high` names."""
        found = self._named(chosen.first)
        if indicators := [each for each in found if isinstance(each, Indicator)]:
            return chosen_from(indicators, chosen)
        if chosen.nodes():
            raise error("misuse", f"`{found[0].name}` has no classes", chosen.span, help=f"write `{chosen.first.text}`")
        return found

    def old(self, new: Subject, clause: Node) -> Subject | None:
        """The subject that `no worse than` names, for the same class. `None` if that is `new` itself."""
        name, decision = clause.last, new.decision
        found = [each for each in self._named(name) if isinstance(each, Indicator) and each in self._spec.decisions]
        if decision is None or not found:
            advice = "to compare two scores, give each a decision, as in `decision old = old_score >= 0.5`"
            raise error(
                "misuse",
                "`no worse than` compares two decisions, on a metric that reads them",
                clause.span,
                help=advice,
            )
        if found[0].variable == decision.variable:
            return None
        alike = [each for each in found if _class_of(each) == _class_of(decision)]
        if not alike:
            raise error(
                "misuse", f"`{found[0].variable}` and `{decision.variable}` have different classes", clause.span
            )
        if alike[0].stage != decision.stage or alike[0].is_counted or decision.is_counted:
            why = "a paired comparison needs both decisions of each person"
            message = f"`{found[0].variable}` and `{decision.variable}` are not known for the same people"
            raise error("misuse", message, clause.span, why=why)
        return Subject(new.outcome, new.continuous_outcome, self._score_of(alike[0]) or new.score, alike[0])

    def _named(self, name: Token) -> list[Declared]:
        declared = [*self._spec.results, *self._spec.ranks, *self._spec.constructs]
        if found := [each for each in declared if fold(each.variable) == fold(name_of(name))]:
            return found
        known = dict.fromkeys(backticked(each.variable) for each in declared)
        hint = "" if fold(name_of(name)) not in map(fold, self._spec.named_values) else f"write `across {name.text}`"
        failure = unknown("decision, score or outcome", name_of(name), name.span, known, hint=hint)
        raise self._errors.unless_explained(name_of(name), failure)

    def _score_of(self, decision: Indicator) -> Score | None:
        """The one that it reads, or the spec's only score if it is the only decision."""
        scores = [each for each in self._spec.scores if each.among in (None, *(s.name for s in decision.stages[:-1]))]
        read = [each for each in scores if fold(each.column) in map(fold, columns_in(decision.own))]
        if len(self._spec.scores) == 1 and {each.variable for each in self._spec.decisions} == {decision.variable}:
            read = scores
        return read[0] if len(read) == 1 else None

    def _treatments_for(self, needs: Set[str], named: list[Declared], span: Span) -> list[Subject]:
        decisions = [each for each in self._treatments if each.decision in named]
        scores = [each for each in (*self._spec.scores, *self._spec.ranks) if each in named]
        if "rank" in needs:
            if not needs.isdisjoint(("score", "decision")) or decisions or not all(each.is_rank for each in scores):
                raise error(
                    "misuse", "`exposure` is about a rank, and cannot be mixed with a score or a decision", span
                )
            return [Subject(score=each) for each in scores or self._spec.ranks]
        if rank := next((each for each in scores if each.is_rank), None):
            raise error("misuse", f"`{rank.name}` is a rank, which only `exposure` reads", span)
        if "decision" in needs:
            if scores and not decisions:
                decisions = [each for each in self._treatments if each.decision and each.score in scores]
                if not decisions:
                    advice = "name a decision, or compare the score, as in `parity(mean_score)`"
                    raise error(
                        "misuse", f"this needs a decision, and `{scores[0].name}` is a score", span, help=advice
                    )
            decisions = decisions or [each for each in self._treatments if each.decision]
            return (
                [each for own in decisions for each in self._with_scores(own, scores, span)]
                if "score" in needs
                else decisions
            )
        if "score" in needs and decisions:
            return [each for own in decisions for each in self._with_scores(own, scores, span)]
        if "score" in needs or scores:
            return decisions + [self._about_score(each) for each in scores or self._spec.scores]
        return decisions or (self._treatments if TREATMENT in needs else [self._everyone])

    def _with_scores(self, subject: Subject, named: list[Score], span: Span) -> list[Subject]:
        scores = named or ([subject.score] if subject.score else self._spec.scores)
        if len(scores) > 1 and not named:
            assert subject.decision is not None
            advice = f"say which, as in `on {backticked(subject.decision.variable)}, {backticked(scores[0].name)}`"
            raise error("undeclared", "this needs a score, and the spec has several", span, help=advice)
        return [Subject(score=each, decision=subject.decision) for each in scores]

    def _about_score(self, score: Score) -> Subject:
        """With the decision that goes with it, if there is just one, and it is about the same people."""
        own = [each for each in self._treatments if each.score == score and each.among == Subject(score=score).among]
        return own[0] if len(own) == 1 else Subject(score=score)

    def _outcomes_for(self, treatment: Subject, needs: Set[str], named: list[Outcome], span: Span) -> list[Outcome]:
        fitting: Sequence[Outcome] = self._outcomes
        if "continuous outcome" in needs:
            fitting = self._spec.continuous_outcomes
        elif "outcome" in needs:
            fitting = self._spec.outcomes
        if wrong := [each for each in named if (getattr(each, "measure", None) or each) not in fitting]:
            kind = "a continuous" if "continuous outcome" in needs else "a yes-or-no"
            raise error("misuse", f"this needs {kind} outcome, and `{wrong[0].variable}` is not one", span)
        if not named and len(variables := list(dict.fromkeys(each.variable for each in fitting))) > 1:
            advice = f"say which, as in `on {backticked(variables[0])}`"
            raise error(
                "undeclared", f"this needs one outcome, and the spec has {code_listing(variables)}", span, help=advice
            )
        paired = [each for each in named or fitting if _go_together(treatment, each)]
        if not paired and not named:
            assert treatment.decision is not None
            message = f"the outcome has no class for `{treatment.decision.name}`"
            raise error("misuse", message, span, help="give the decision and the outcome the same classes")
        return paired

    def _usual_outcome(self, treatment: Subject, outcomes: Sequence[Outcome]) -> Outcome | None:
        """The one whose base rate is shown beside it, where there is no choice."""
        paired = [each for each in outcomes if _go_together(treatment, each)]
        return paired[0] if len(paired) == 1 else None

    @staticmethod
    def _with(treatment: Subject, outcome: Outcome | None) -> Subject:
        if isinstance(outcome, ContinuousOutcome):
            return replace(treatment, continuous_outcome=outcome)
        return replace(treatment, outcome=outcome)


def _class_of(declared: Declared | None) -> object:
    return value_of(declared.class_of[1]) if isinstance(declared, Indicator) and declared.class_of else None


def _go_together(treatment: Subject, outcome: Outcome) -> bool:
    """A class of the decision predicts the outcome's class of the same name."""
    classes = _class_of(treatment.decision), _class_of(outcome)
    return None in classes or classes[0] == classes[1]
