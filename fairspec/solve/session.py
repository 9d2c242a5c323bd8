"""Answers questions about one population, by the cheapest route that is sure."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from fairspec.catalog.expression import Scope
from fairspec.model.bins import Bin
from fairspec.solve.backend import Backend
from fairspec.solve.demands import Alike, Demand, Proportional
from fairspec.solve.encoding import Encoder
from fairspec.solve.footprint import ALL_BINS, Footprint, footprint
from fairspec.solve.layout import Joint, Layout, Separate
from fairspec.solve.mixtures import with_unions
from fairspec.solve.pieces import Piece, Problem, Values, independent_parts
from fairspec.solve.population import Population
from fairspec.solve.racing import Entrant, Search, all_of, race
from fairspec.solve.search import guided, search
from fairspec.solve.witness import Witness

_BATCH = 12
_MOST_AT_ONCE = 30
_MOST_HOMES = 6
"""When more groups than this have bounds of their own, those groups too wait to be fitted into the bands."""
_FEW_BINS = -1
"""A level of detail at which most bins stay empty. It makes a solution far quicker to find."""


class Answer(NamedTuple):
    status: Literal["sat", "unsat", "unknown"]
    witness: Witness | None = None


class Session:
    def __init__(self, population: Population, backend: Backend) -> None:
        self.population, self.backend = population, backend
        self._footprint = cache(footprint)
        self._separate = cache(self._new_separate)
        self._joint = cache(self._new_joint)
        self._with_unions = cache(partial(with_unions, population=population))
        self._paused: dict[tuple[tuple[Demand, ...], bool], Generator[None, None, Answer]] = {}
        self._telling: dict[Scope, None] = {}
        """Groups that have been seen to bind, and so are solved together from the start."""

    def decide(self, demands: Sequence[Demand], work: float = math.inf, roughly: bool = False) -> Answer:
        """Raises `OutOfTimeError` at the backend's deadline, and answers `unknown` after this much `work`.
        Asked the same again, it goes on from there.

        With `roughly`, `sat` may be about only some of the groups, and then has no witness. `unsat` is always sure.
        """
        question = (tuple(demands), roughly)
        running = self._paused.pop(question, None) or self._answer(*question)
        limit = self.backend.work + work
        try:
            while self.backend.work < limit:
                next(running)
        except StopIteration as stop:
            answer: Answer = stop.value
            return answer
        self._paused[question] = running
        return Answer("unknown")

    def _answer(self, demands: Sequence[Demand], roughly: bool) -> Generator[None, None, Answer]:
        prints = {demand: self._footprint(demand) for demand in self.backend.in_time(demands)}
        detail = max((each.score_detail for each in prints.values()), default=0)
        partition = self._partition(prints.values())
        entrants = list(self._relaxations(prints, is_joint=partition is None))
        winner: list[Layout] = []

        def using(detail: int, method: Callable[[Problem, Backend], Search]) -> Search:
            encoder = self._encoder(detail, prints.values())
            if solution := (yield from self._whole(encoder, demands, method, partition or ())):
                winner.append(encoder.layout)
            return solution

        is_few = partition is None or (not roughly and 2 < len(self.population.scopes(partition)) <= _MOST_AT_ONCE)
        if partition is None:
            entrants.append(Entrant(using(detail, search), delay=5, share=2))
        else:
            entrants.insert(0, Entrant(self._group_by_group(demands, None if roughly else partition)))
            entrants += [Entrant(using(detail, guided), refutes=False, delay=60)] if is_few else []
        if is_few and detail == ALL_BINS:
            entrants.append(Entrant(using(_FEW_BINS, guided), refutes=False, delay=10, share=3))
        solution = yield from race(self.backend, entrants)
        if solution is None:
            return Answer("unsat")
        if roughly and partition is not None:
            return Answer("sat")
        return Answer("sat", Witness(winner[0] if winner else self._separate(detail).layout, partition, *solution))

    def _encoder(self, detail: int, prints: Collection[Footprint]) -> Encoder:
        return self._joint(detail, self._related(prints)) if self._partition(prints) is None else self._separate(detail)

    def smtlib(self, demands: Sequence[Demand]) -> str:
        """The whole problem, with its products, for any solver of nonlinear real arithmetic."""
        prints = [self._footprint(demand) for demand in demands]
        detail = max((each.score_detail for each in prints), default=0)
        return self._problem(self._encoder(detail, prints), demands).smtlib(multiply=True, notes=True)

    def weighs_groups(self, demands: Sequence[Demand]) -> bool:
        """Whether the sizes of the groups can make a difference."""
        return self._partition([self._footprint(demand) for demand in demands]) is None

    def _partition(self, prints: Collection[Footprint]) -> tuple[str, ...] | None:
        """The one set of groups that everything is about, if there is one and their sizes do not matter."""
        related = self._related(prints) | {tuple(sorted(table.dimensions)) for table in self.population.tables}
        if len(related) > 1 or not all(each.is_local for each in prints):
            return None
        return next(iter(related), ())

    def _related(self, prints: Collection[Footprint]) -> frozenset[tuple[str, ...]]:
        return frozenset[tuple[str, ...]]().union(*(each.dimensions for each in prints))

    def _new_separate(self, detail: int) -> Encoder:
        return Encoder(Separate(self.population, self._segments(detail)))

    def _new_joint(self, detail: int, related: frozenset[tuple[str, ...]]) -> Encoder:
        return Encoder(Joint(self.population, self._segments(detail), sorted(related), self.backend.in_time))

    def _segments(self, detail: int) -> tuple[Bin, ...]:
        spec = self.population.spec
        if detail != _FEW_BINS:
            return spec.segments(spec.bins if detail == ALL_BINS else ()) if detail else ()
        runs = [[each for each in spec.segments(spec.bins) if each.middle in run] for run in spec.segments(())]
        places = (0, 0.5, 1) if len(runs) > 1 else (0, 0.3, 0.7, 1)
        return tuple(dict.fromkeys(run[round(place * (len(run) - 1))] for run in runs for place in places))

    def _problem(self, encoder: Encoder, demands: Iterable[Demand], partition: tuple[str, ...] = ()) -> Problem:
        in_time = self.backend.in_time
        tables = [encoder.layout.piece(scope) for scope in in_time(self.population.scopes(partition))]
        asked = (encoder.piece(d, scope) for d in demands for scope in in_time(self._footprint(d).reads))
        return Problem([*tables, *asked])

    def _whole(
        self,
        encoder: Encoder,
        demands: Sequence[Demand],
        method: Callable[[Problem, Backend], Search],
        partition: tuple[str, ...] = (),
    ) -> Search:
        problem = self._problem(encoder, demands, partition)
        return (yield from method(problem, self.backend)) if method is search or problem.can_be_guided else None

    def _relaxations(self, prints: dict[Demand, Footprint], is_joint: bool) -> Iterator[Entrant]:
        """Parts of the problem that are often enough to refute it, and far quicker to decide."""
        local = [demand for demand, each in prints.items() if each.is_local]
        on_decisions = [demand for demand in local if not prints[demand].score_detail]
        exact = [demand for demand in on_decisions if not prints[demand].is_tolerant]
        tried = [] if is_joint else [list(prints)]
        for part in (exact, on_decisions, local):
            if part not in tried and any(isinstance(demand, Alike | Proportional) for demand in part):
                tried.append(part)
                yield Entrant(
                    self._group_by_group(part, None, is_thorough=True), finds=False, delay=0 if is_joint else 8
                )
        read = tuple(
            dict.fromkeys(scope for demand in on_decisions for scope in prints[demand].linked or prints[demand].reads)
        )
        widened = [self._with_unions(demand, read) for demand in on_decisions] if is_joint else on_decisions
        if widened != on_decisions:
            yield Entrant(self._group_by_group(widened, None, is_thorough=True), finds=False, delay=20)
        without_score = [demand for demand, each in prints.items() if not each.score_detail]
        if is_joint and len(without_score) < len(prints):
            encoder = self._joint(0, self._related(prints.values()))
            yield Entrant(self._whole(encoder, without_score, search), finds=False, delay=100)

    def _group_by_group(
        self, demands: Sequence[Demand], partition: tuple[str, ...] | None, is_thorough: bool = False
    ) -> Search:
        """Solve the groups most likely to bind; then, given a partition, fit each other one into the bands found.

        What is impossible for some groups is impossible for all. A group that does not fit joins the first lot.
        """
        encoder = self._separate(max((self._footprint(demand).score_detail for demand in demands), default=0))
        asked: dict[Scope, list[tuple[Demand, Scope]]] = defaultdict(list)
        first: dict[Scope, None] = {}
        has_many_homes = len({self._footprint(demand).home for demand in demands}) > _MOST_HOMES
        for demand in demands:
            each = self._footprint(demand)
            if has_many_homes and each.home is not None and self.population.is_inhabited(each.home):
                asked[each.home].append((demand, each.reads[0]))
                continue
            for scope in each.reads:
                asked[scope].append((demand, scope))
            first.update(dict.fromkeys(each.linked or self.population.extremes(each.reads)))
            if isinstance(demand, Alike) and demand.reference is not None:
                first[demand.reference] = None
        first.update((scope, None) for scope in self._telling if scope in asked)

        def pieces(scopes: Iterable[Scope]) -> list[Piece]:
            in_time = self.backend.in_time
            tables = [encoder.layout.piece(scope) for scope in in_time(scopes)]
            return tables + [encoder.piece(*each) for scope in scopes for each in in_time(asked.get(scope, ()))]

        while True:
            solution = yield from self._all_parts(pieces(first), {})
            if solution is None or (partition is None and not is_thorough):
                return solution
            yield
            everyone = asked if partition is None else self.population.scopes(partition)
            others = [scope for scope in everyone if scope not in first]
            misfits = others if solution.is_rounded else []
            bands = {name: value for name, value in solution.values.items() if name in encoder.shared}
            size = 1 if encoder.layout.segments else _BATCH
            batches = [others[start : start + size] for start in range(0, len(others), size)]
            while batches and not misfits:
                batch = batches.pop()
                if fitted := (yield from self._all_parts(pieces(batch), bands)):
                    solution |= fitted
                elif len(batch) == 1:
                    misfits = batch
                else:
                    batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            if not misfits:
                return solution
            first.update(dict.fromkeys(misfits))
            self._telling.update(dict.fromkeys(misfits[:1]))

    def _all_parts(self, pieces: list[Piece], fixed: Values) -> Search:
        problem = Problem(pieces, fixed)
        if problem.is_linear:
            return search(problem, self.backend)
        return all_of([search(Problem(part, fixed), self.backend) for part in independent_parts(pieces, fixed)])
