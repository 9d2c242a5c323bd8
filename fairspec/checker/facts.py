"""An independence that a graph or a worldview implies, and its demands on the cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from fairspec.catalog.events import NO, YES, Event, Scope, projected
from fairspec.catalog.expression import Expression, Operation, Pick, Total
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics import Span
from fairspec.model.claims import Parity
from fairspec.model.spec import Spec
from fairspec.model.variables import Score, Subject
from fairspec.solve.demands import Alike, Proportional
from fairspec.solve.population import Population


@dataclass(frozen=True, eq=False)
class Fact:
    """`target` is independent of `others`. Each is the name of a dimension, an outcome, a decision or a score."""

    target: str
    others: tuple[str, ...]
    given: tuple[str, ...]
    in_each_bin: bool
    """For a score: whether its bins matter, or only its mean."""
    spans: tuple[Span, ...]
    text: str
    label: str
    """Words for the last of the `spans`."""

    def strata(self, spec: Spec) -> list[str]:
        return [name for name in self.given if name in spec.named_values]

    def is_about_sizes(self, spec: Spec) -> bool:
        """Whether it relates the groups alone."""
        return all(name in spec.named_values for name in (self.target, *self.given))


def proportions(fact: Fact, population: Population) -> list[Proportional]:
    """In each stratum, each value of the target takes the same share of every group."""
    spec = population.spec
    score = next((each for each in spec.scores if each.name == fact.target), None)
    subject = next(
        (each for each in spec.subjects if score in (None, each.score) and not each.among), Subject(score=score)
    )
    strata: dict[Scope, list[Scope]] = defaultdict(list)
    for scope in population.scopes(name for name in (*fact.others, *fact.given) if name in spec.named_values):
        strata[projected(scope, fact.given)].append(scope)
    demands = []
    for scopes, fixed in product(strata.values(), _values_of(fact.given, spec)):
        wholes = [Total("mass", Event(fixed | varied)) for varied in _values_of(fact.others, spec)]
        for parts, bin_name in _score_parts(fact, score, wholes) if score else _parts(fact, wholes, population):
            demands.append(Proportional(subject, tuple(zip(parts, wholes, strict=True)), tuple(scopes), bin_name))
    return demands


def _values_of(variables: tuple[str, ...], spec: Spec) -> list[dict[str, str]]:
    """Each way in which the outcomes and decisions among `variables` can fall."""
    classes: dict[str, list[str]] = defaultdict(list)
    declared = {each.name: each.variable for each in (*spec.truths, *spec.decisions)}
    for name in (name for name in variables if name not in spec.named_values):
        classes[declared[name]].append(name)
    ways = ([*({name: YES} for name in names), dict.fromkeys(names, NO)] for names in classes.values())
    return [{name: value for way in chosen for name, value in way.items()} for chosen in product(*ways)]


_Parts = Iterator[tuple[Sequence[Expression], str | None]]
"""For each value of the target: its part of each whole, and the score bin that it lies in."""


def _score_parts(fact: Fact, score: Score, wholes: list[Total]) -> _Parts:
    totals = [Total("score", whole.event) for whole in wholes]
    if not fact.in_each_bin:
        yield totals, None
        return
    for each in score.bins:
        yield totals, each.name
        yield wholes, each.name


def _parts(fact: Fact, wholes: list[Total], population: Population) -> _Parts:
    if fact.target not in population.spec.named_values:
        yield [Total("mass", whole.event.where(fact.target, YES)) for whole in wholes], None
        return
    for picked in population.scopes([fact.target])[1:]:
        yield [Pick(picked, whole) for whole in wholes], None


def as_parities(demands: list[Proportional], spec: Spec) -> list[Alike]:
    """The demands that amount to parity of a metric, wherever that metric is defined."""
    metrics: dict[tuple[Expression, Expression], tuple[Subject, Parity]] = {}
    for subject, metric in product(spec.judged_subjects, METRICS.values()):
        match metric.formula:
            case Operation("/", Total(quantity, part), Total("mass", whole)):
                pair = Total(quantity, subject.bound(part)), Total("mass", subject.bound(whole))
                metrics.setdefault(pair, (subject, Parity(metric.named)))
    single = (each for each in demands if len(each.pairs) == 1 and each.bin is None and len(each.scopes) > 1)
    found = ((metrics.get(each.pairs[0]), each.scopes) for each in single)
    return [Alike(*parity, scopes) for parity, scopes in found if parity]
