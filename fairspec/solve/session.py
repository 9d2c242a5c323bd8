"""Answers questions about one population: narrowed forms to find a solution, and relaxations to refute one."""

import math
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Literal, NamedTuple

from fairspec.catalog.events import EVERYONE, Scope
from fairspec.model.spec import Spec
from fairspec.model.variables import Bin, Score
from fairspec.solve.budget import Budget, Entrant, Found, Search, all_of, race
from fairspec.solve.demands import ALL_BINS, Alike, Demand, InEach, Proportional, Usage, usage_of
from fairspec.solve.encoding import Encoder
from fairspec.solve.layout import Joint, Separate
from fairspec.solve.pinning import Pinning, pinned
from fairspec.solve.population import Population, Segments
from fairspec.solve.problem import Choice, Piece, Problem, Solution, independent_parts
from fairspec.solve.search import Aim, search
from fairspec.solve.unions import extreme_parts, with_unions, without_unions
from fairspec.solve.witness import Witness

_MOST_SINGLED_OUT = 6
"""When more groups than this have bounds of their own, that does not put them in a relaxation."""
_FEW_BINS = -1
"""A level of detail at which most bins stay empty. It makes a solution far quicker to find."""

Groups = Collection[Scope] | None
"""Those that get a table each; `None` for one joint population."""


class Answer(NamedTuple):
    status: Literal["sat", "unsat", "unknown"]
    witness: Witness | None = None


class Session:
    def __init__(self, population: Population, budget: Budget) -> None:
        self.population, self.budget = population, budget
        self._usage = cache(usage_of)
        self._separate = cache(self._new_separate)
        self._pinned = cache(self._new_pinned)
        self._joint = cache(self._new_joint)
        self._with_unions = cache(partial(with_unions, population=population))
        self._paused: dict[tuple[tuple[Demand, ...], Aim, bool], Generator[None, None, Answer]] = {}
        self._parts: dict[frozenset[Piece], Found] = {}
        self._settled: list[tuple[frozenset[Demand], Answer]] = []

    def decide(
        self, demands: Sequence[Demand], work: float = math.inf, aim: Aim = "decide", roughly: bool = False
    ) -> Answer:
        """`unknown` after this much `work`, or when the budget is spent. Asked the same again, it goes on from there.

        `roughly` asks only about the two groups of each demand whose base rates are furthest apart, and ignores how
        groups overlap. Then `sat` and its witness are only about those. `unsat` is always sure.
        """
        asked = frozenset(demands)
        for earlier, known in self._settled if aim != "centre" else ():
            if earlier <= asked if known.status == "unsat" else earlier >= asked:
                return known
        question = (tuple(demands), aim, roughly)
        running = self._paused.pop(question, None) or self._answer(*question)
        limit = min(self.budget.spent + work, self.budget.limit)
        try:
            self.budget.spend(0.05)
            while self.budget.spent < limit:
                next(running)
        except StopIteration as stop:
            answer: Answer = stop.value
            if answer.status == "unsat" or (answer.witness and not roughly):
                self._settled.append((asked, answer))
            self._paused[question] = _repeating(answer)
            return answer
        self._paused[question] = running
        return Answer("unknown")

    def problem(self, ways: Sequence[Sequence[Demand]]) -> Problem:
        """Whether the demands of any one of these ways can be met. What only some have must be bounds."""
        shared = [demand for demand in ways[0] if all(demand in way for way in ways)]
        encoder, groups = self._encoder(ways[0], self._detail(ways[0])), self._all_groups(ways[0])
        own = [[encoder.piece(d, s) for d in way if d not in shared for s in self._usage(d).groups] for way in ways]
        # Only their rows are optional. What those rows are written in must be declared whichever way is taken.
        either = Piece(uses=[replace(piece, rows=[]) for pieces in own for piece in pieces])
        if any(own):
            either.choices.append(Choice(tuple(tuple(row for p in pieces for row in p.rows) for pieces in own)))
        return Problem([*self._pieces(encoder, shared, groups), either])

    def weighs_groups(self, demands: Sequence[Demand]) -> bool:
        """Whether the sizes of the groups can make a difference."""
        return self._partition(demands) is None

    def with_unions(self, demands: Sequence[Demand]) -> list[Demand]:
        """Each is also asked of the coarser groups that another, or a table of base rates, is about."""
        read = [scope for each in map(self._usage, demands) for scope in each.linked or each.groups]
        read += [e.scope for table in self.population.tables if table.kind == "base_rates" for e in table.entries]
        unions = tuple(dict.fromkeys(read))
        return [d if self._usage(d).score_detail == ALL_BINS else self._with_unions(d, unions) for d in demands]

    def _answer(self, demands: Sequence[Demand], aim: Aim, roughly: bool) -> Generator[None, None, Answer]:
        local = [demand for demand in demands if self._usage(demand).is_local]
        witnesses: list[Witness] = []

        def attempt(detail: int, choice: Pinning | None = None) -> Search:
            session = self._pinned(self._related(demands), self.weighs_groups(demands), choice) if choice else self
            if session is None:
                return None
            encoder = self._separate(detail) if roughly else session._encoder(demands, detail)
            groups = self._few(local, 2) if roughly else session._all_groups(demands)
            asked = local if roughly else without_unions(demands, self.population)
            found = yield from self._search(self._pieces(encoder, asked, groups), aim)
            if isinstance(found, Solution):
                witnesses.append(Witness(encoder.layout, groups or (), found))
            return found

        if aim == "find" and self._size(demands) > 4 and not roughly:
            # Two groups fail far sooner than all of them, and otherwise show where to start.
            on_decisions = [demand for demand in local if not self._usage(demand).score_detail]
            if not (yield from self._relaxed(on_decisions, self._few(on_decisions, 2), aim)):
                return Answer("unknown")
        entrants = list(self._attempts(demands, aim, roughly, attempt))
        if aim in ("decide", "refute"):
            entrants += self._relaxations(demands, local, roughly)
        found = yield from race(self.budget, entrants)
        return Answer("sat", witnesses[-1]) if isinstance(found, Solution) else Answer(found or "unknown")

    def _attempts(
        self, demands: Sequence[Demand], aim: Aim, roughly: bool, attempt: Callable[[int, Pinning | None], Search]
    ) -> Iterator[Entrant]:
        """The whole problem, and its narrowed forms: with one population pinned and few bins, most of it is linear."""
        detail, size, is_joint = self._detail(demands), self._size(demands), self.weighs_groups(demands)
        coarse = _FEW_BINS if detail == ALL_BINS else detail
        if aim in ("find", "centre"):
            is_open = not roughly and self._pinned(self._related(demands), is_joint, "ordinary")
            yield Entrant(attempt(coarse, "ordinary" if is_open else None), refutes=False)
            return
        if aim == "relax":
            yield Entrant(attempt(detail, None))
            return
        choices: list[Pinning | None] = []
        if aim == "decide" and not roughly:
            choices += ["ordinary", "even"]
        if aim == "decide" and coarse != detail:
            choices.append(None)
        delay = 0 if roughly else 3 + size / (2 if aim == "refute" else 10)
        for place, choice in enumerate(choices):
            yield Entrant(
                attempt(coarse, choice), refutes=False, delay=delay + 30 * place, share=2, prime=100 + 10 * size
            )
        is_hard = coarse != detail or is_joint
        yield Entrant(attempt(detail, None), delay=delay + (30 * len(choices) if is_hard else 1))

    def _size(self, demands: Sequence[Demand]) -> int:
        return max((len(self._usage(demand).groups) for demand in demands), default=0)

    def _new_pinned(self, related: frozenset[tuple[str, ...]], is_joint: bool, choice: Pinning) -> "Session | None":
        layout = (self._joint(0, related) if is_joint else self._separate(0)).layout
        population = pinned(layout, related, choice)
        return None if population is None else Session(population, self.budget)

    def _relaxations(self, demands: Sequence[Demand], local: list[Demand], roughly: bool) -> Iterator[Entrant]:
        """Parts of the problem that are often enough to refute it, and far quicker to decide."""
        is_joint = self.weighs_groups(demands) and not roughly
        on_decisions = [demand for demand in local if not self._usage(demand).score_detail]
        exact = [demand for demand in on_decisions if not isinstance(demand, Alike) or not demand.claim.tolerance]
        most = max([2, *(len(self._usage(demand).groups) for demand in local)])
        parts = [(on_decisions, 2, -5), (exact, 2, 10), (local, 2, 10)]
        if any(isinstance(demand, Proportional) for demand in local):
            parts.append((on_decisions, 1, 5))
        if not roughly:
            parts += [(exact, 3, 20), (on_decisions, 3, 20), (local, 3, 40), (on_decisions, 6, 80)]
        if is_joint and (widened := self.with_unions(on_decisions)) != on_decisions:
            parts += [(widened, 2, 15), (widened, 6, 40)]
        tried = [] if is_joint else [(local, 2 if roughly else most)]
        for part, count, delay in parts:
            if part and (key := (part, min(count, most))) not in tried:
                tried.append(key)
                yield Entrant(
                    self._relaxed(part, self._few(part, count)), finds=False, delay=delay, share=8 if count < 3 else 1
                )
        plain = [d for d in on_decisions if isinstance(d, InEach | Alike) and not self._usage(d).linked]
        for population, part in extreme_parts(plain, self.population) if is_joint else ():
            other = Session(population, self.budget)
            yield Entrant(other._relaxed(part, other._few(part, 2)), finds=False, delay=10, share=4)
        if is_joint and len(unscored := [d for d in demands if not self._usage(d).score_detail]) < len(demands):
            yield Entrant(self._relaxed(unscored, self._all_groups(unscored)), finds=False, delay=20)

    def _relaxed(self, demands: Sequence[Demand], groups: Groups, aim: Aim = "decide") -> Search:
        detail = self._detail(demands)
        encoder = self._encoder(demands, detail) if groups is None else self._separate(detail)
        return (yield from self._search(self._pieces(encoder, demands, groups), aim))

    def _few(self, demands: Sequence[Demand], count: int) -> Groups:
        """What is impossible for some groups is impossible for all."""
        chosen: dict[Scope, None] = {}
        are_many = len({self._usage(demand).only_group for demand in demands}) > _MOST_SINGLED_OUT
        for demand in demands:
            usage = self._usage(demand)
            if are_many and usage.only_group:
                continue
            chosen.update(dict.fromkeys(usage.linked or self.population.extremes(usage.groups, count)))
            if isinstance(demand, Alike) and demand.reference is not None:
                chosen[demand.reference] = None
        return chosen

    def _all_groups(self, demands: Sequence[Demand]) -> Groups:
        partition = self._partition(demands)
        return None if partition is None else dict.fromkeys(self.population.scopes(partition))

    def _search(self, pieces: list[Piece], aim: Aim) -> Search:
        return all_of([self._remembered(part, aim) for part in independent_parts(pieces)])

    def _remembered(self, problem: Problem, aim: Aim) -> Search:
        """One question after another often differ in only one of their parts."""
        key = frozenset(problem.pieces)
        if aim == "centre" or self._parts.get(key) is None:
            found = yield from search(problem, self.budget, aim)
            self._parts[key] = found or self._parts.get(key)
        return self._parts[key]

    def _pieces(self, encoder: Encoder, demands: Sequence[Demand], groups: Groups) -> list[Piece]:
        pieces = [encoder.layout.piece(scope) for scope in ([EVERYONE] if groups is None else groups)]
        for demand in demands:
            usage = self._usage(demand)
            if groups is not None and usage.only_group and usage.only_group not in groups and self._is_there(usage):
                continue
            asked = (scope for scope in usage.groups if groups is None or usage.linked or scope in groups)
            pieces += [encoder.piece(demand, scope) for scope in asked]
        return pieces

    def _is_there(self, usage: Usage) -> bool:
        """A bound on a group that nobody is in cannot be met, and so is never left out."""
        return self.population.is_inhabited(usage.only_group or EVERYONE)

    def _encoder(self, demands: Sequence[Demand], detail: int) -> Encoder:
        return self._joint(detail, self._related(demands)) if self.weighs_groups(demands) else self._separate(detail)

    def _detail(self, demands: Sequence[Demand]) -> int:
        return max((self._usage(demand).score_detail for demand in demands), default=0)

    def _partition(self, demands: Sequence[Demand]) -> tuple[str, ...] | None:
        """The one set of groups that everything is about, if there is one and their sizes do not matter."""
        related = self._related(demands) | {tuple(sorted(each)) for each in self.population.tabled}
        if len(related) > 1 or not all(self._usage(demand).is_local for demand in demands):
            return None
        return next(iter(related), ())

    def _related(self, demands: Sequence[Demand]) -> frozenset[tuple[str, ...]]:
        return frozenset[tuple[str, ...]]().union(*(self._usage(demand).dimensions for demand in demands))

    def _new_separate(self, detail: int) -> Encoder:
        return Encoder(Separate(self.population, self._segments(detail), self.budget))

    def _new_joint(self, detail: int, related: frozenset[tuple[str, ...]]) -> Encoder:
        return Encoder(Joint(self.population, self._segments(detail), self.budget, sorted(related)))

    def _segments(self, detail: int) -> Segments:
        spec = self.population.spec
        return tuple((score.name, _segments_of(score, spec, detail)) for score in spec.scores if detail)


def _segments_of(score: Score, spec: Spec, detail: int) -> tuple[Bin, ...]:
    if detail != _FEW_BINS:
        return spec.segments(score, score.bins if detail == ALL_BINS else ())
    finest = spec.segments(score, score.bins)
    runs = [[each for each in finest if each.middle in run] for run in spec.segments(score, ())]
    places = (0, 1) if len(runs) > 1 else (0, 0.3, 0.7, 1)
    return tuple(dict.fromkeys(run[round(place * (len(run) - 1))] for run in runs for place in places))


def _repeating(answer: Answer) -> Generator[None, None, Answer]:
    yield
    return answer
