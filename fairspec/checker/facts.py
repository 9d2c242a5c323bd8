"""An independence that a graph or a worldview implies, and its demands on the cells."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from fairspec.catalog.expression import Expression, Pick, Scope, Total
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics import Span
from fairspec.model.claims import DECISION, OUTCOME, SCORE, Parity
from fairspec.solve.demands import Alike, Proportional
from fairspec.solve.population import Population, projected

_BY_FORMULA = {metric.formula: metric for metric in reversed(METRICS.values())}


@dataclass(frozen=True, eq=False)
class Fact:
    """`target` is independent of `others`. Each variable is a dimension, `OUTCOME`, `DECISION` or `SCORE`."""

    target: str
    others: tuple[str, ...]
    given: tuple[str, ...]
    in_each_bin: bool
    """For the score: whether its bins matter, or only its mean."""
    spans: tuple[Span, ...]
    text: str
    label: str
    """Words for the last of the `spans`."""

    @property
    def strata(self) -> tuple[str, ...]:
        return tuple(name for name in self.given if name not in (OUTCOME, DECISION))

    @property
    def is_about_sizes(self) -> bool:
        """Whether it relates the groups alone."""
        return {OUTCOME, DECISION, SCORE}.isdisjoint((self.target, *self.given))


def proportions(fact: Fact, population: Population) -> list[Proportional]:
    """In each stratum, each value of the target takes the same share of every group."""
    dimensions = [name for name in (*fact.others, *fact.given) if name not in (OUTCOME, DECISION)]
    strata: dict[Scope, list[Scope]] = defaultdict(list)
    for scope in population.scopes(dimensions):
        strata[projected(scope, fact.given)].append(scope)
    demands = []
    for scopes, fixed in product(strata.values(), _classes(fact.given)):
        wholes = [fixed | varied for varied in _classes(fact.others)]
        for parts, bin_name in _parts(fact, wholes, population):
            pairs = tuple(zip(parts, (Total("mass", *_labels(whole)) for whole in wholes), strict=True))
            demands.append(Proportional(pairs, tuple(scopes), bin_name))
    return demands


def _classes(variables: tuple[str, ...]) -> list[dict[str, bool]]:
    labels = [name for name in variables if name in (OUTCOME, DECISION)]
    return [dict(zip(labels, values, strict=True)) for values in product((True, False), repeat=len(labels))]


def _labels(values: dict[str, bool]) -> tuple[bool | None, bool | None]:
    return values.get(OUTCOME), values.get(DECISION)


def _parts(
    fact: Fact, wholes: list[dict[str, bool]], population: Population
) -> Iterator[tuple[list[Expression], str | None]]:
    if fact.target == SCORE:
        for bin_name in [each.name for each in population.spec.bins] if fact.in_each_bin else [None]:
            yield [Total("score", *_labels(whole)) for whole in wholes], bin_name
            if bin_name:
                yield [Total("mass", *_labels(whole)) for whole in wholes], bin_name
    elif fact.target in (OUTCOME, DECISION):
        yield [Total("mass", *_labels(whole | {fact.target: True})) for whole in wholes], None
    else:
        for picked in population.scopes([fact.target])[1:]:
            yield [Pick(picked, Total("mass", *_labels(whole))) for whole in wholes], None


def as_parities(demands: list[Proportional]) -> list[Alike]:
    """The demands that amount to parity of a metric, wherever that metric is defined."""
    single = (each for each in demands if len(each.pairs) == 1 and each.bin is None and len(each.scopes) > 1)
    metrics = ((_BY_FORMULA.get(each.pairs[0][0] / each.pairs[0][1]), each.scopes) for each in single)
    return [Alike(Parity(metric.named), scopes) for metric, scopes in metrics if metric]
