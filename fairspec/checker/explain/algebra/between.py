"""Reasons that lie between groups: their sizes, and limits on single groups."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fairspec.catalog.events import Scope, dimensions_of, narrowed, projected
from fairspec.catalog.expression import Named, Number, Pick, named_metrics, scopes_read
from fairspec.checker.explain.algebra.identities import is_average, quotient
from fairspec.checker.explain.algebra.printing import figure
from fairspec.diagnostics.wording import exact, listing
from fairspec.model.claims import Bound
from fairspec.model.values import group_words
from fairspec.solve.demands import Alike, InEach
from fairspec.solve.population import Population

Stated = Sequence[InEach | Alike]
MOST_METRICS = 6
_MOST_PARTS = 4


def averages(population: Population, demands: Stated) -> list[str]:
    """A figure for some people is the mean of the figures for their parts, weighted by size."""
    groupings = sorted({dimensions_of(demand.scopes[0]) for demand in demands}, key=lambda key: (-len(key), key))
    for demand in demands:
        whole, expression = dimensions_of(demand.scopes[0]), demand.claim.expression
        finer = next((each for each in groupings if set(whole) < set(each)), None)
        if finer is None or scopes_read(expression, demand.scopes[0]) != [demand.scopes[0]]:
            continue
        for metric in named_metrics(expression)[:MOST_METRICS]:
            if (value := quotient(metric)) is not None and is_average(value):
                scopes = population.extremes(demand.scopes)
                return list(dict.fromkeys(_average(population, metric.name, scope, finer) for scope in scopes))
    return []


def _average(population: Population, name: str, whole: Scope, finer: tuple[str, ...]) -> str:
    extra = [dimension for dimension in finer if dimension not in dimensions_of(whole)]
    parts = [scope for scope in population.scopes(finer) if projected(scope, dimensions_of(whole)) == whole]
    sizes = [share[0] for share in map(population.share, parts) if share and share[0] == share[1]]
    if len(sizes) != len(parts) or len(parts) > _MOST_PARTS or not sum(sizes):
        who = "a group's" if whole else "everyone's"
        return f"{who} {name} is the mean of its values by {listing(extra)}, weighted by their numbers of people"
    terms = (
        f"{figure(size / sum(sizes))} * {name}[{', '.join(' = '.join(pair) for pair in projected(part, extra))}]"
        for part, size in zip(parts, sizes, strict=True)
    )
    return f"for {group_words(whole)}, by the shares, {name} = {' + '.join(terms)}"


def forced_gap(demands: Stated) -> str:
    """A floor for one group that is above the ceiling for another."""
    for demand in demands:
        if isinstance(demand, InEach) or demand.claim.in_each_bin:
            continue
        floors, ceilings = (list(_limits(demands, demand, symbols)) for symbols in ((">=", ">"), ("<=", "<")))
        if floors and ceilings:
            (floor, high), (ceiling, low) = max(floors), min(ceilings)
            if floor > ceiling >= 0 and high != low:
                apart = f"a gap of at least {exact(floor - ceiling)}"
                if demand.claim.ratio is not None:
                    apart = f"a ratio of at most {exact(ceiling / floor)}"
                return (
                    f"{demand.claim.metric.name} is at least {exact(floor)} for {group_words(high)} "
                    f"and at most {exact(ceiling)} for {group_words(low)}: {apart}"
                )
    return ""


def _limits(demands: Stated, parity: Alike, symbols: tuple[str, ...]) -> Iterator[tuple[Fraction, Scope]]:
    compared = quotient(parity.claim.metric)
    for demand in demands:
        match demand.claim:
            case Bound(Pick(picked, Named() as metric), symbol, Number(limit)) if symbol in (*symbols, "=="):
                if metric == parity.claim.metric or (compared is not None and quotient(metric) == compared):
                    scopes = {narrowed(scope, picked) for scope in demand.scopes}
                    yield from ((limit, scope) for scope in scopes.intersection(parity.scopes))
