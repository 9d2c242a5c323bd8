"""The `why` lines of a conflict, worked out from the definitions of its metrics. Importing this loads sympy."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, count, groupby

from fairspec.catalog.criteria import theorem_about
from fairspec.catalog.events import DECISION, OUTCOME, Scope, dimensions_of, narrowed, projected
from fairspec.catalog.expression import Apply, Named, Number, Operation, Pick, named_metrics, scopes_read
from fairspec.catalog.metrics import BASE_RATE, FN, FP, METRICS, SELECTED, TN, TP, N
from fairspec.checker.explain.identities import MOST_TIED, SLOTS, P, identity, is_average, quotient
from fairspec.checker.explain.printing import Example, Identity, Printer, figure, figures, solved
from fairspec.diagnostics.wording import exact, listing
from fairspec.model.claims import Bound
from fairspec.model.values import group_words
from fairspec.model.variables import Subject
from fairspec.solve.demands import Alike, InEach
from fairspec.solve.population import Population

_MEAN = METRICS["mean_score"].named
_MOST_CANDIDATES = 3
_BY_DECISION = METRICS["ppv"].named, METRICS["npv"].named

Stated = Sequence[InEach | Alike]
MOST_METRICS = 6
_MOST_PARTS = 4


def reasons(population: Population, demands: Stated) -> list[str]:
    """Sentences that are true in any population that fits the beliefs. There are none where no short one helps."""
    subjects = dict.fromkeys(demand.subject for demand in demands)
    return [line for each in subjects for line in _reasons(population, [d for d in demands if d.subject == each])]


def _reasons(population: Population, demands: Stated) -> list[str]:
    if gap := forced_gap(demands):
        return [gap]
    lines, demands = _without_bins(population, demands)
    by_grouping: dict[tuple[str, ...], list[InEach | Alike]] = {}
    for demand in demands:
        if isinstance(demand, InEach) or not demand.claim.in_each_bin:
            by_grouping.setdefault(dimensions_of(demand.scopes[0]), []).append(demand)
    # A grouping with the most claims is likeliest to hold the conflict; everyone has no base rates to compare.
    order = sorted(by_grouping, key=lambda key: (not key, -len({d.claim for d in by_grouping[key]}), key))
    found = (_Grouping(population, by_grouping[key], demands).reasons() for key in order[:3])
    lines += [*averages(population, demands), *next(filter(None, found), [])]
    return [line for line in lines if line]


def _follows_bins(subject: Subject) -> bool:
    """Whether the score bin settles the decision."""
    score, decision = subject.score, subject.decision
    if score is None or decision is None or not (score.levels or score.cuts_in(decision.condition)):
        return False
    return score.settles(decision)


def _without_bins(population: Population, demands: Stated) -> tuple[list[str], Stated]:
    """Where there is one bin for each decision, a claim about each bin is a claim about each decision."""
    subject = demands[0].subject
    binned = [d for d in demands if isinstance(d, Alike) and d.claim.in_each_bin and d.claim.metric == BASE_RATE]
    if not (binned and subject.score and len(subject.bins) == 2 and _follows_bins(subject)):
        return [], demands
    kinds = population.kinds(binned[0].scopes[0], ((subject.score.name, subject.bins),))
    if len({kind.event.get(subject.roles[DECISION]) for kind in kinds}) != 2:
        return [], demands
    plain = [replace(d, claim=replace(d.claim, metric=m, in_each_bin=False)) for d in binned for m in _BY_DECISION]
    names = listing(metric.name for metric in _BY_DECISION)
    return [f"each of the two score bins is one decision, so comparing groups in each bin compares {names}"], [
        *demands,
        *plain,
    ]


def _binned_limit(demand: InEach | Alike) -> tuple[Named, Fraction] | None:
    """A limit on a sum of distances over bins, which also limits the distance of mean score from base rate."""
    match demand.claim:
        case Bound(
            Named(_, Operation("/", Apply("sum_over_bins", Apply("abs", gap)), size)) as metric,
            "<=" | "<" | "==",
            Number(limit),
        ) if quotient(gap / size) == quotient(_MEAN - BASE_RATE):
            return metric, limit
    return None


class _Grouping:
    """What can be said inside the groups of one grouping."""

    def __init__(self, population: Population, own: Stated, demands: Stated) -> None:
        first = max(own, key=lambda demand: isinstance(demand, Alike))
        self._own = [demand for demand in own if demand.scopes == first.scopes]
        rates = (
            (scope, population.rate(scope, first.subject.roles.get(OUTCOME, "")))
            for scope in population.extremes(first.scopes)
        )
        examples = (Example(group_words(scope), rate) for scope, rate in rates if rate)
        self._examples = sorted(examples, key=lambda example: example.rate)
        self._rates_differ = len(self._examples) == 2 and self._examples[0].rate[1] < self._examples[1].rate[0]
        self._limit = min(filter(None, map(_binned_limit, self._own)), key=lambda each: each[1], default=None)
        parities = [demand.claim for demand in self._own if isinstance(demand, Alike)]
        self._compared = {claim.metric.name for claim in parities}
        self._equal = {c.metric.name for c in parities if not c.only_downwards and c.ratio is None and not c.within}
        self._bounds = [demand.claim for demand in demands if isinstance(demand, InEach)]
        named = [claim.metric for claim in parities]
        if self._limit:
            named.append(_MEAN)
        named += [metric for claim in self._bounds for metric in named_metrics(claim.expression)]
        metrics = {metric.name: metric for metric in named}
        names = sorted(metrics, key=lambda name: (name not in self._equal, name not in self._compared, name))
        values = ((name, quotient(metrics[name])) for name in names[:MOST_METRICS])
        self._values = {name: value for name, value in values if value is not None}
        self._follows_bins = _follows_bins(first.subject)
        self._rate = next(name for primes in count() if (name := "p" + "'" * primes) not in metrics)

    def reasons(self) -> list[str]:
        lines = list(self._calibration())
        subsets = [each for size in range(2, MOST_TIED + 1) for each in combinations(self._values, size)]
        if (best := self._best(subsets)) is None:
            return lines or list(self._ceilings())
        names, tie = best
        lines += [tie.statement(), *self._consequences(names, tie)]
        # A bound can rule out the exceptions that the first identity leaves.
        left_out = self._values.keys() - self._compared - set(names)
        wider = [each for each in subsets if len(left_out.intersection(each)) == 1 and len(each) < MOST_TIED]
        if (further := self._best(wider)) and further[1].subject in left_out:
            said = self._rate if tie.relation.degree(P) else ""
            lines.append(f"also, {further[1].formula}" if said else further[1].statement())
        return lines

    def _best(self, subsets: list[tuple[str, ...]]) -> tuple[tuple[str, ...], Identity] | None:
        """Metrics held equal come first, then those compared, then those only bounded; then the fewest and shortest."""

        def rank(names: tuple[str, ...]) -> tuple[bool, bool, int]:
            return not self._equal >= set(names), not self._compared >= set(names), len(names)

        for _, alike in groupby(sorted(subsets, key=rank), rank):
            ties = {}
            for names in sorted(alike, key=lambda names: theorem_about(set(names)) is None):
                if (relation := identity(tuple(self._values[name] for name in names))) is not None:
                    ties[names] = Identity(relation, names, self._rate, self._examples)
                    if theorem_about(set(names)):
                        return names, ties[names]
                    if len(ties) == _MOST_CANDIDATES:
                        break
            if readable := [(names, tie) for names, tie in ties.items() if tie.statement()]:
                return min(readable, key=lambda each: len(each[1].formula))
        return None

    def _calibration(self) -> Iterator[str]:
        if not self._limit:
            return
        metric, limit = self._limit
        near = f"within {exact(limit)} of" if limit else "equal to"
        most = f"at most {exact(limit)}" if limit else "0"
        yield f"a {metric.name} of {most} keeps a group's {_MEAN.name} {near} its base rate"
        selected = [name for name, value in self._values.items() if value == quotient(TP / SELECTED)]
        if selected and self._follows_bins and not limit:
            yield f"it does so in each score bin too, so {selected[0]} is the mean score of those selected"
        if _MEAN.name in self._compared and self._rates_differ:
            low, high = self._examples
            if (gap := high.rate[0] - low.rate[1] - 2 * limit) > 0:
                yield f"base rates are {figures(self._examples)}, so {_MEAN.name} differs by at least {figure(gap)}"

    def _consequences(self, names: tuple[str, ...], tie: Identity) -> list[str]:
        held, equal, outcome = set(names), set(self._equal), tie
        if self._limit and not self._limit[1] and _MEAN.name in names:
            pinned = tie.relation.compose(SLOTS[names.index(_MEAN.name)], P)
            if 1 in pinned.degrees()[1:]:
                held = held - {_MEAN.name} | {self._limit[0].name}
                equal.add(self._limit[0].name)
                outcome = Identity(pinned, names, self._rate, self._examples)
        if not (held <= equal and self._rates_differ):
            return [tie.if_others_equal()]
        theorem = theorem_about(held)
        return [outcome.if_all_equal(), f"this is {theorem.name} ({theorem.source})" if theorem else ""]

    def _ceilings(self) -> Iterator[str]:
        """No cell is negative, which limits one average in terms of another."""
        for bound in self._bounds:
            match bound:
                case Bound(Named(name), ">=" | ">" | "<=" | "<" as symbol, Number()) if name in self._values:
                    for other in sorted(self._compared & self._values.keys() - {name}):
                        if limits := self._limits(name, other, is_ceiling=symbol.startswith(">")):
                            side = "at most" if symbol.startswith(">") else "at least"
                            rates = f": {figures(self._examples)}" if self._examples else ""
                            words = listing(f"{side} {limit}" for limit in limits)
                            yield f"in each group {name} is {words}, where {self._rate} is the base rate{rates}"
                            return

    def _limits(self, name: str, other: str, is_ceiling: bool) -> list[str]:
        limits = []
        for cell in (TP, FP, FN, TN):
            relation = identity((self._values[name], self._values[other], quotient(cell / N)))
            if relation is None or not relation.degree(P):
                continue
            top, bottom = solved(relation, SLOTS[0])
            slope = top.diff(SLOTS[2])
            if bottom.is_ground and slope.is_ground and (slope.LC / bottom.LC < 0) == is_ceiling:
                limits.append(Printer([self._rate, name, other]).quotient(top.subs(SLOTS[2], 0), bottom))
        return limits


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
