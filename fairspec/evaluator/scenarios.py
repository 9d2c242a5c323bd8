"""What a verdict owes to the beliefs: where it would tip, and worlds that show why it is open."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import chain
from math import ceil, floor

from fairspec.catalog.events import DECISION, OUTCOME, YES, Cell, Scope
from fairspec.catalog.expression import named_metrics
from fairspec.catalog.metrics import BASE_RATE
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import listing, percent
from fairspec.evaluator.figures import group_dict
from fairspec.evaluator.report import BeliefValue, ShownWorld, TippingPoint, WorldCell
from fairspec.evaluator.unknown import BelievedTogether
from fairspec.model.claims import Parity
from fairspec.model.spec import Requirement, Spec
from fairspec.model.values import scope_words
from fairspec.model.variables import Subject
from fairspec.table.beliefs import Belief, Beliefs, Independences, Region, World
from fairspec.table.believed import BelievedWorlds
from fairspec.table.judge import Finding, Verdict, is_judged, judge, overall
from fairspec.table.linear import ONE, added, scaled, value_at
from fairspec.table.polytope import Row
from fairspec.table.table import approximate

STEPS = 10_000
"""A tipping point is found to one part in this many."""
MOST_TRIALS = 2000
"""Beliefs times comparisons."""
_MOST_ROWS = 12_000
"""Of all the linear programmes that the search for tipping points solves."""
_MOST_SHOWN_CELLS = 2000
_MOST_GUESSES = 12


def independences_of(spec: Spec, subject: Subject, with_graph: bool = True) -> Independences:
    construct = subject.construct
    if construct is None or construct.measure is None:
        return Independences()
    worldviews = {each.name: spec.worldview_of(each.name) for each in spec.attributes}
    equal = [name for name, worldview in worldviews.items() if worldview and worldview.all_equal]
    if not (with_graph and spec.graph and spec.graph.node(construct.name)):
        return Independences(tuple(equal))
    from fairspec.causal.independence import among_kept  # networkx is slow to load.
    from fairspec.causal.structure import Structure

    graph, kept = spec.graph, among_kept(spec, Structure.of(spec.graph))

    def are_apart(first: str, second: str, *given: str) -> bool:
        stages = subject.among.values
        one, another, *fixed = nodes = [graph.node(name) or "" for name in (first, second, *given, *stages)]
        return all(nodes) and len(set(nodes)) == len(nodes) and kept.is_separated([one], [another], fixed)

    equal += [name for name in worldviews if name not in equal and are_apart(construct.name, name)]
    groups = dict.fromkeys(name for each in spec.errors if each.construct == construct for name in each.dimensions)
    decision, outcome = subject.decision.name if subject.decision else "", construct.measure.name
    if are_apart(outcome, decision, construct.name, *groups):
        return Independences(tuple(equal), "construct")
    return Independences(tuple(equal), "outcome" if are_apart(construct.name, decision, outcome, *groups) else None)


class _TooMuchWorkError(Exception):
    pass


class Scenarios:
    """Of one requirement. They are about the people in the data, and leave chance aside."""

    def __init__(self, requirement: Requirement, worlds: BelievedWorlds) -> None:
        self._requirement, self._worlds = requirement, worlds
        self._recorded, self._spender = judge(requirement, worlds.table), BelievedTogether((), (), worlds)

    def findings(self, worlds: BelievedWorlds) -> list[Finding]:
        return list(map(worlds.judged, self._recorded))

    def _verdict(self, worlds: BelievedWorlds, findings: list[Finding], jointly: bool) -> Verdict | None:
        """`None` where there is no world."""
        if worlds.empty_blocks:
            return None
        verdict = overall([each.verdict for each in findings])
        together = BelievedTogether(findings, self._requirement.given, worlds, self._spender)
        if jointly and verdict == "inconclusive" and together.fail_in_every_world():
            return "fail"
        if together.gave_up or worlds.beliefs.effort["rows"] > self._last_row:
            raise _TooMuchWorkError
        return verdict

    def tipping_points(self) -> tuple[TippingPoint, ...] | None:
        """`None` if finding them all would take too much work."""
        if len(self._worlds.beliefs.ends) * len(self._recorded) > MOST_TRIALS:
            return None
        self._last_row = self._worlds.beliefs.effort["rows"] + _MOST_ROWS
        with suppress(_TooMuchWorkError):
            return tuple(self._tipping_points())
        return None

    def _tipping_points(self) -> Iterator[TippingPoint]:
        """More worlds can only unsettle a verdict, and fewer can only settle one."""
        declared = self._verdict(self._worlds, self.findings(self._worlds), jointly=True)
        for belief, (low, high) in self._worlds.beliefs.ends.items() if declared else ():
            moves = [(1, low), (0, high)] if declared == "inconclusive" else [(1, Fraction(1)), (0, Fraction(0))]
            found = [point for side, far in moves if (point := self._tipping(belief, side, far, declared))]
            if found:
                yield min(found, key=lambda point: abs(point.value - point.declared))

    def _tipping(self, belief: Belief, side: int, far: Fraction, declared: Verdict | None) -> TippingPoint | None:
        ends = self._worlds.beliefs.ends[belief]
        start, sign = ends[side], 1 if far > ends[side] else -1
        if far == start:
            return None

        def value(step: int) -> Fraction:
            return min(max(Fraction(sign * step, STEPS), min(start, far)), max(start, far))

        @cache
        def judged(step: int) -> tuple[BelievedWorlds, list[Finding]]:
            worlds = self._worlds.with_ends(belief, (ends[0], value(step)) if side else (value(step), ends[1]))
            return worlds, self.findings(worlds)

        def verdict(step: int, jointly: bool) -> Verdict | None:
            return self._verdict(*judged(step), jointly)

        def excess(step: int) -> float:
            return max(approximate(each.most_excess or 0) for each in judged(step)[1]) if declared == "pass" else 0

        first, last = floor(sign * start * STEPS), ceil(sign * far * STEPS)
        # Comparisons seldom fail only together, so that is looked at last.
        step = _first(lambda at: verdict(at, declared == "inconclusive") != declared, first, last, excess)
        if step is not None and declared == "fail" and verdict(step, jointly=True) == declared:
            step = _first(lambda at: verdict(at, jointly=True) != declared, step, last, excess)
        if step is None or (then := verdict(step, jointly=True)) is None:
            return None
        group = group_dict(belief[1], self._worlds.table.dimensions)
        return TippingPoint(
            belief=belief[0], group=group, declared=float(start), value=float(value(step)), verdict=then
        )

    def worlds_shown(self, findings: Sequence[Finding]) -> Iterator[ShownWorld]:
        """One that passes and one that fails. Each has been replayed."""
        if len(self._worlds.beliefs.table.cells) > _MOST_SHOWN_CELLS:
            return
        passing = BelievedTogether(findings, self._requirement.given, self._worlds).passing_world()
        for wanted, worlds in (
            ("pass", chain([passing, {}], self._worst_worlds(findings))),
            ("fail", self._worst_worlds(findings)),
        ):
            replays = (self._shown(world) for world in worlds if world is not None)
            if shown := next((each for each in replays if each.verdict == wanted), None):
                yield shown

    def _worst_worlds(self, findings: Sequence[Finding]) -> Iterator[World]:
        for finding in (each for each in findings if each.doubt == "unknown outcomes"):
            if isinstance(finding.claim, Parity):
                yield from [end.world] if (end := self._worlds.worst(finding)) else []
            elif found := self._worlds.range(finding.claim.expression, finding.groups[0]):
                yield from (found.least.world, found.most.world)

    def _shown(self, partial_world: World) -> ShownWorld:
        worlds = self._worlds
        world, table = worlds.replayed(partial_world)
        findings = judge(self._requirement, table, partial(is_judged, worlds.table))
        worst = max(findings, key=lambda each: (each.excess is not None, each.excess))
        is_possible = all(_fits(worlds, world, block) for block in worlds.beliefs.blocks)
        cells = (self._cell(cell, worlds.share(world, cell)) for cell in worlds.beliefs.table.cells)
        return ShownWorld(
            verdict=overall([each.verdict for each in findings]) if is_possible else "inconclusive",
            value=None if worst.value is None else approximate(worst.value),
            cells=tuple(each for each in cells if each.people),
        )

    def _cell(self, cell: Cell, share: Fraction) -> WorldCell:
        table = self._worlds.beliefs.table
        decision, outcome = (cell.get(role) and cell.get(role) == YES for role in (DECISION, OUTCOME))
        group = tuple(pair for pair in cell if pair[0] not in (DECISION, OUTCOME))
        mass = table.cells[cell]["mass"]
        return WorldCell(
            group=group_dict(group, table.dimensions),
            decision=None if decision is None else bool(decision),
            outcome=None if outcome is None else bool(outcome),
            people=approximate(mass),
            having=approximate(mass * share),
        )

    def curve(self, belief: Belief, values: Sequence[Fraction], metric: str | None) -> list[tuple[float, float, float]]:
        """The least and the most that its worst figure can be, were the belief exactly each of these values."""
        points = []
        for value in values:
            findings = self.findings(self._worlds.with_ends(belief, (value, value)))
            own = [
                e for e in findings if e.ends and metric in (None, *(m.name for m in named_metrics(e.claim.expression)))
            ]
            if own:
                claim = own[0].claim
                is_floor = (
                    claim.ratio is not None
                    if isinstance(claim, Parity)
                    else (">" in claim.symbol) == (claim.shown is claim.left)
                )
                least, most = (
                    (min if is_floor else max)(ends) for ends in zip(*(e.ends or () for e in own), strict=True)
                )
                points.append((float(value), approximate(least), approximate(most)))
        return points


def _first(is_true: Callable[[int], bool], low: int, high: int, excess: Callable[[int], float]) -> int | None:
    """Above `low`, and up to `high`. Where `excess` crosses 0 there, a line through two trials beats halving."""
    if not is_true(high):
        return None
    trials = [high]
    while high - low > 1:
        trial, rise = low + max((high - low) // (8 if len(trials) == 1 else 2), 1), 0.0
        if 1 < len(trials) < _MOST_GUESSES:
            rise = (excess(trials[-1]) - excess(trials[-2])) / (trials[-1] - trials[-2])
        if rise > 0 and low - 1 < (guess := trials[-1] - excess(trials[-1]) / rise) < high + 1:
            trial = min(max(ceil(guess), low + 1), high - 1)
        low, high = (low, trial) if is_true(trial) else (trial, high)
        trials.append(trial)
    return high


def _fits(worlds: BelievedWorlds, world: World, block: Scope) -> bool:
    """A world that was put together from the ends of two figures may spend the same errors twice."""
    beliefs, rows = worlds.beliefs, list[Row]()
    for pool in (each for each in beliefs.blocks[block] if each.is_open):
        having = sum(worlds.share(world, cell) * beliefs.table.cells[cell]["mass"] for cell in pool.cells)
        rows.append(({pool.has: 1, ONE: -having}, True))
    return not Region(beliefs, (), rows, [block]).polytope.is_empty


def errors_for_equality(worlds: BelievedWorlds) -> Iterator[BeliefValue]:
    """The least error in each group that would bring it level with the group that is surely furthest the other way."""
    apart = worlds if worlds.beliefs.independences == Independences() else BelievedWorlds(worlds.table, Independences())
    beliefs = apart.beliefs
    for kind in ("missed", "spurious"):
        scopes = [scope for own, scope in beliefs.ends if own == kind and is_judged(worlds.table, scope)]
        ranges = {scope: found for scope in scopes if (found := apart.range(BASE_RATE, scope))}
        sign = 1 if kind == "missed" else -1
        nearest = {scope: (each.least if sign > 0 else each.most).value for scope, each in ranges.items()}
        target = max(nearest.values(), key=lambda rate: sign * rate, default=0)
        for scope in (each for each in ranges if nearest[each] != target):
            opened = beliefs.with_ends((kind, scope), (Fraction(0), Fraction(1)))
            with suppress(ZeroDivisionError):
                if needed := _least_error(opened, (kind, scope), Fraction(target)):
                    yield BeliefValue(
                        belief=kind, group=group_dict(scope, worlds.table.dimensions), value=float(needed)
                    )


def _least_error(beliefs: Beliefs, belief: Belief, rate: Fraction) -> Fraction | None:
    """With the construct's rate fixed, so is the whole that the error is a share of."""
    pools = beliefs.pools_in(belief[1])
    part, whole = beliefs.share(belief[0], pools)
    surplus = added(beliefs.share("missed", pools)[1], beliefs.share("unknown", pools)[1], -rate)
    region = Region(beliefs, (), [(surplus, True)], dict.fromkeys(beliefs.block_of(pool.values) for pool in pools))
    if region.polytope.is_empty:
        return None
    point = region.polytope.best(scaled(region.linear(part), -1))
    return value_at(region.linear(part), point) / value_at(region.linear(whole), point)


def contradiction(worlds: BelievedWorlds) -> Diagnostic:
    """For beliefs that leave no world."""
    spec, subject = worlds.table.spec, worlds.table.subject
    plain, graph = BelievedWorlds(worlds.table, Independences()), spec.graph
    tables = [Label(each.span) for each in spec.errors if each.construct == subject.construct]
    if plain.empty_blocks or not subject.construct:
        whom = listing((scope_words(each) or "everyone" for each in plain.empty_blocks), most=4)
        why = f"there are not enough people with {whom} for that many errors"
        return diagnose(
            "belief-contradicted", "the data leaves no room for these errors", also=tables, path=spec.path, why=why
        )
    if graph and not BelievedWorlds(worlds.table, independences_of(spec, subject, with_graph=False)).empty_blocks:
        message = "with these errors, the data contradicts an independence in the graph"
        return diagnose(
            "belief-contradicted",
            message,
            graph.span,
            also=tables,
            help="widen the errors, or add the edge that is lacking",
        )
    needed = [
        f"`{each.belief}` of {percent(each.value)} for {scope_words(tuple(each.group.items()))}"
        for each in errors_for_equality(plain)
    ]
    return diagnose(
        "belief-contradicted",
        f"with {'these' if tables else 'no'} errors, the groups cannot be equal in `{subject.construct.name}`",
        next(each.span for each in spec.worldviews if each.all_equal),
        also=tables,
        why=f"equality would take {listing(needed, most=6)}" if needed else "",
        help="widen the errors, or drop `+ wae`",
    )
